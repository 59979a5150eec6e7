"""The tables that tell images, breasts and exams apart: by their clusters, and by cancer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from cad.reports.pages import counted, fixed
from cad.reports.tables import Table
from cad.reports.wording import (
    INTERVALS,
    NONE,
    Metrics,
    interval,
    level_name,
    mean_count,
    unit_of,
)

_TIED_LAST = (
    " Those with no listed detection tie for last place, so the AUC is that of the table: if it "
    "was cut at a threshold, the tool's own AUC may be higher."
)
_PREDICTIVE_DIGITS = 3  # in screening, one of the two is near 0 and the other near 1


class _Endpoint(NamedTuple):
    """What makes a unit positive, as the tables' names, titles and notes say it."""

    prefix: str
    contrast: str
    suffix: str
    meaning: str
    unknown: str
    prevalent: str


_CLUSTER = _Endpoint(
    "",
    "positive from normal",
    "",
    "",
    "The truth is unknown where no image is positive and not all are normal.",
    "clusters, benign ones included",
)
_CANCER = _Endpoint(
    "cancer-",
    "cancer from benign or normal",
    ", for cancer",
    "A detection of a benign cluster counts against the specificity. ",
    "The truth is unknown where no image shows a cancer and not all are benign or normal.",
    "cancer",
)


def classification_tables(metrics: Metrics) -> dict[str, Table]:
    """Return the tables in which a unit is positive if it holds a cluster."""
    return _levels(metrics, metrics.get("classification") or {}, _CLUSTER)


def cancer_tables(metrics: Metrics) -> dict[str, Table]:
    """Return those in which it is positive if it holds a cancer, if the pathology is known."""
    if not (cancer := metrics.get("cancer")):
        return {}
    return {
        "cancer-clusters": _by_pathology(metrics),
        **_levels(metrics, cancer["classification"], _CANCER),
        "suspicion": _suspicion(cancer["suspicion"], metrics["settings"]["repeats"]),
    }


def _levels(metrics: Metrics, levels: Mapping[str, Metrics], end: _Endpoint) -> dict[str, Table]:
    named = {f"{level_name(n, unit_of(metrics)).capitalize()}s": own for n, own in levels.items()}
    of_table = not (metrics["settings"]["model"] or metrics["settings"]["preset"])

    def rows(columns: Sequence[str], text: Callable[[Any], str]) -> list[list[str]]:
        return [[name, *(text(own[column]) for column in columns)] for name, own in named.items()]

    tables = {
        "accuracy": Table(
            f"Telling {end.contrast}",
            ("", "AUC", "Sensitivity", "Specificity"),
            rows(("auc", "sensitivity", "specificity"), interval),
            "Each is ranked by its best score, and is called positive if it has a detection at the "
            f"operating point, wherever that lies. {end.meaning}{INTERVALS}"
            + _TIED_LAST
            * of_table,
        ),
        "confusion": Table(
            f"Confusion matrix at the operating point{end.suffix}",
            ("", "True positive", "False negative", "False positive", "True negative", "Unknown"),
            rows(("tp", "fn", "fp", "tn", "unknown"), mean_count),
            end.unknown,
        ),
        "predictive": _predictive(named, end),
        "at-specificity": _at_specificity(named, end),
    }
    return {end.prefix + name: table for name, table in tables.items()}


def _predictive(levels: Mapping[str, Metrics], end: _Endpoint) -> Table:
    points = [(name, point) for name, own in levels.items() for point in own.get("predictive", ())]
    stated = (
        " At a stated prevalence they follow by Bayes' rule, if the sensitivity and specificity "
        "carry over; read the row whose unit that prevalence counts."
    )
    return Table(
        f"Predictive values at the operating point{end.suffix}",
        ("", "Prevalence", "PPV", "NPV"),
        [
            [
                name,
                f"{point['prevalence']:g}, stated"
                if point["stated"]
                else f"{point['prevalence']:.3g}, in this set",
                *(_predictive_value(point[key]) for key in ("ppv", "npv")),
            ]
            for name, point in points
        ],
        "The positive and negative predictive values (PPV, NPV) hold only at their prevalence, "
        f"which here is that of {end.prevalent}."
        + stated * any(point["stated"] for _, point in points)
        + f" {INTERVALS}",
        left=2,
    )


def _predictive_value(estimate: Mapping[str, float] | None) -> str:
    """Return it with one more digit where rounding would claim that a call is never wrong."""
    value = estimate["value"] if estimate else 0
    hidden = 0 < value < 1 and round(value, _PREDICTIVE_DIGITS) in (0, 1)
    return interval(estimate, _PREDICTIVE_DIGITS + hidden)


def _at_specificity(levels: Mapping[str, Metrics], end: _Endpoint) -> Table:
    points = {name: point for name, own in levels.items() if (point := own.get("at_specificity"))}
    target = next((point["target"] for point in points.values()), 0)
    unreached = " A dash means that the listed detections end before that specificity."
    return Table(
        f"Sensitivity at a specificity of {target:g} or more{end.suffix}",
        ("", "Threshold", "Specificity reached", "Sensitivity"),
        [
            [
                name,
                NONE if point["threshold"] is None else f"{point['threshold']:g}",
                fixed(point["specificity"]),
                interval(point["sensitivity"]),
            ]
            for name, point in points.items()
        ],
        "These thresholds are read off the ROC curves of the test set, and are found anew in each "
        f"resample. {INTERVALS}" + unreached * any(not p["sensitivity"] for p in points.values()),
    )


def _by_pathology(metrics: Metrics) -> Table:
    kinds, detection = metrics["cancer"]["clusters"], metrics["detection"]
    own = detection["at_threshold"]["false_marks"]
    rates = [*(f"{p['rate']:g}" for p in detection["at_rates"]), f"{fixed(own and own['value'])}*"]
    columns = [[*each["at_rates"], each["sensitivity"]] for each in kinds.values()]
    counts = "; ".join(
        f"{name}, {counted(each['clusters'], 'cluster')} of {counted(each['patients'], 'patient')}"
        for name, each in kinds.items()
    )
    return Table(
        "Sensitivity for clusters, by their pathology",
        (
            f"False positives per {detection['false_marks_on']} {unit_of(metrics)}",
            *map(str.capitalize, kinds),
        ),
        [[rate, *map(interval, row)] for rate, *row in zip(rates, *columns, strict=True) if row],
        f"* The operating point. {counts[:1].upper()}{counts[1:]}. {INTERVALS}",
    )


def _suspicion(found: Metrics | None, repeats: int) -> Table:
    counts = ("patients", "malignant", "benign", "unknown")
    of_first = " of the first repeat" * (repeats > 1)
    return Table(
        "Telling malignant from benign by suspicion, among the clusters found",
        (*map(str.capitalize, counts), "AUC"),
        [[*(f"{found[key]:,}" for key in counts), interval(found["auc"])]] if found else [],
        f"These are the clusters found at the operating point{of_first}, each counted in every "
        "view that shows it. Those of unknown pathology are left out of the patients and the AUC. "
        f"Suspicion is no probability of cancer. {INTERVALS}",
        left=0,
    )
