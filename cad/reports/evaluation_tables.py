"""The tables of an evaluation and of a contrast, worded once for every place that shows them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cad.evaluation.folder import Rates, pooled_rates
from cad.evaluation.images.contrast import Contrast, Difference
from cad.reports.pages import counted, fixed
from cad.reports.tables import Table

Metrics = Mapping[str, Any]

_NONE = fixed(None)
_INTERVALS = "Brackets hold 95% intervals over patients."
_TIED_LAST = (
    " Those with no listed detection tie for last place, so the AUC is that of the table: if it "
    "was cut at a threshold, the tool's own AUC may be higher."
)
_RATES = ("fnr", "fpr", "fdr")
_GROUPS = {"all": "All", "positive": "Positive", "negative": "Normal", "unknown": "Unknown"}
_TRAITS = ("density", "vendor")
_BLOCKS = {"sampled": "Sampled blocks of the marked test images", "all": "All test blocks"}
_MEASURES = {
    "mean sensitivity": "mean sensitivity, 0.25 to 2",
    "sensitivity at the threshold": "sensitivity at the operating point",
    "false marks at the threshold": "false positives at the operating point",
}
_POINT_COLUMNS = ("Threshold", "Found", "Sensitivity", "By patient", "Extra detections")
_LEAST_P = 0.001
_TRUTHS = {"majority": "most", "any": "any", "all": "all"}


def evaluation_tables(metrics: Metrics, rates: Sequence[Rates]) -> dict[str, Table]:
    """Return each table that an evaluation has rows for, by name.

    Args:
        metrics: The content of ``metrics.json``.
        rates: The rows of ``iterations.csv``.
    """
    tables = {"cohort": _cohort(metrics["cohort"].get("groups", {}))}
    if detection := metrics["detection"]:
        tables["at-rates"] = _at_rates(detection, metrics["cohort"]["clusters"])
        of_table = bool(metrics["settings"].get("detections"))
        tables |= _classification(metrics.get("classification") or {}, of_table)
        tables["by-subgroup"] = _subgroups(detection["subgroups"])
    for blocks in _BLOCKS:
        if own := [row for row in rates if row.blocks == blocks]:
            tables[f"blocks-{blocks}"] = _block_counts(own, metrics["learner_titles"])
            if metrics["settings"]["preset"]:
                tables[f"folds-{blocks}"] = _fold_means(own, metrics["learner_titles"])
    return {name: table for name, table in tables.items() if table.rows}


def headlines(metrics: Metrics) -> list[tuple[str, str]]:
    """Return the chief results, each with the words that follow it, from ``metrics.json``."""
    if not (detection := metrics["detection"]):
        return []
    point, at = detection["at_threshold"], "at the operating point"
    found = f"{_count(point['found'])} of {metrics['cohort']['clusters']:,}"
    results = {
        f"sensitivity {at} ({found} found)": point["sensitivity"],
        f"false positives per {detection['false_marks_on']} image {at}": point["false_marks"],
        "mean sensitivity over 0.25 to 2 false positives per image": detection["mean_sensitivity"],
        "area under the ROC curve (AUC) of images": detection["image_auc"],
    }
    if not metrics["cohort"]["clusters"]:
        images = metrics["classification"]["image"]
        results |= {f"{n} for images {at}": images[n] for n in ("sensitivity", "specificity")}
    return [(interval(result), words) for words, result in results.items() if result]


def reference_standard(metrics: Metrics) -> str:
    """Say how several readers made the truth, or nothing if there was one reading."""
    cohort, rule = metrics["cohort"], metrics["settings"].get("readers", "majority").strip()
    if rule.lower() not in _TRUTHS:
        return f"The truth is the reading of {rule} alone."
    if not cohort.get("images_read_twice"):
        return ""
    return (
        f"The truth is what {_TRUTHS[rule.lower()]} of an image's readers marked: "
        f"{counted(cohort['readers'], 'reader')} in all, and more than one on "
        f"{counted(cohort['images_read_twice'], 'image')}. Disputed findings, on which they tie, "
        f"are neither misses nor false positives: {cohort['disputed']:,}. "
        f"Outvoted findings are no clusters: {cohort['outvoted']:,}."
    )


def interval(estimate: Mapping[str, float] | None) -> str:
    """Return an estimate's value with its interval, or a dash where it is undefined."""
    return "{value:.2f} ({low:.2f} to {high:.2f})".format(**estimate) if estimate else _NONE


def p_value(p: float) -> str:
    """Return a P value as journals print it."""
    return f"<{_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"


def _count(mean: float | None) -> str:
    """Return a count, which has decimals only as a mean over repeats."""
    return fixed(mean).rstrip("0").rstrip(".")


def _cohort(groups: Mapping[str, Metrics]) -> Table:
    shown = {title: groups[name] for name, title in _GROUPS.items() if name in groups}
    shown = {title: group for title, group in shown.items() if group["exams"]}
    everyone = groups.get("all", {})
    return Table(
        "The cohort, by what is known of each exam",
        ["", *shown],
        list(_cohort_rows(list(shown.values()))) if shown else [],
        "An exam is positive if any of its images holds a cluster, and normal if all are normal. "
        "A patient with several exams can be in several columns."
        + " Ages are given for five exams or more." * bool(everyone.get("age"))
        + " Shares are of all the images in the column." * any(map(everyone.get, _TRAITS)),
    )


def _cohort_rows(groups: Sequence[Metrics]) -> Iterator[list[str]]:
    for name in ("patients", "exams", "breasts", "images"):
        yield [name.capitalize(), *(f"{group[name]:,}" for group in groups)]
    if groups[0]["clusters"]:
        yield ["Annotated clusters", *(f"{group['clusters']:,}" for group in groups)]
    if any(ages := [group["age"] for group in groups]):
        spans = ("{median:g} ({q1:g} to {q3:g})".format(**age) if age else _NONE for age in ages)
        yield ["Age in years, median (quartiles)", *spans]
        yield ["Exams with a known age", *(f"{age['exams']:,}" if age else _NONE for age in ages)]
    for name in _TRAITS:
        for value in groups[0][name]:
            counts = ((group[name].get(value, 0), group["images"]) for group in groups)
            shares = (f"{count:,} ({count / images:.0%})" for count, images in counts)
            yield [f"Images of {name} {value}", *shares]


def _at_rates(detection: Metrics, clusters: int) -> Table:
    own, kind = detection["at_threshold"], detection["false_marks_on"]
    points = [(f"{point['rate']:g}", point) for point in detection["at_rates"]]
    points.append((f"{fixed(own['false_marks'] and own['false_marks']['value'])}*", own))
    rows = [
        [
            rate,
            _NONE if point.get("threshold") is None else f"{point['threshold']:g}",
            _count(point["found"]) + _range(point.get("found_by_repeat") or [0]),
            interval(point["sensitivity"]),
            interval(point["patient_sensitivity"]),
            fixed(point.get("spare_marks")),
        ]
        for rate, point in points
    ]
    return Table(
        f"Clusters found, of {clusters:,}",
        (f"False positives per {kind} image", *_POINT_COLUMNS),
        rows if clusters else [],
        "* The operating point; the other rows are read off the FROC curve. A patient counts when "
        "any of her clusters is found. Extra detections find no new cluster, and are per image "
        f"with annotated clusters. {_INTERVALS}"
        + (" Square brackets hold the range over repeats." * any("[" in row[2] for row in rows))
        + _unreached(detection),
    )


def _unreached(detection: Metrics) -> str:
    """Say why the rates beyond the last detection, and their mean, have no value."""
    if all(point["sensitivity"] for point in detection["at_rates"]):
        return ""
    return (
        f" The listed detections end at {detection['highest_rate']:.3g} false positives per image, "
        "so higher rates and the mean sensitivity have no value. For those, list the detections "
        "of lower score too, as `cad detect --threshold 0` does."
    )


def _range(counts: Sequence[int]) -> str:
    return f" [{min(counts)}\N{EN DASH}{max(counts)}]" if len(set(counts)) > 1 else ""


def _classification(levels: Mapping[str, Metrics], of_table: bool) -> dict[str, Table]:
    def rows(columns: Sequence[str], text: Any) -> list[list[str]]:
        return [
            [f"{name.capitalize()}s", *(text(level[column]) for column in columns)]
            for name, level in levels.items()
        ]

    return {
        "accuracy": Table(
            "Telling positive from normal",
            ("", "AUC", "Sensitivity", "Specificity"),
            rows(("auc", "sensitivity", "specificity"), interval),
            "Each is ranked by its best score, and is called positive if it has a detection at the "
            f"operating point, wherever that lies. {_INTERVALS}" + _TIED_LAST * of_table,
        ),
        "confusion": Table(
            "Confusion matrix at the operating point",
            ("", "True positive", "False negative", "False positive", "True negative", "Unknown"),
            rows(("tp", "fn", "fp", "tn", "unknown"), _count),
            "The truth is unknown where no image is positive and not all are normal.",
        ),
    }


def _subgroups(groups: Sequence[Metrics]) -> Table:
    return Table(
        "Clusters found at the operating point, by the data set's other columns",
        ("Column", "Value", "Patients", "Clusters", "Found", "Sensitivity"),
        [
            [
                group["column"],
                group["value"],
                *(_count(group[key]) for key in ("patients", "clusters", "found")),
                interval(group["sensitivity"]),
            ]
            for group in groups
        ],
        _INTERVALS,
        left=2,
    )


def _block_counts(rows: Sequence[Rates], titles: Mapping[str, str]) -> Table:
    first = rows[0]
    return Table(
        f"{_BLOCKS[first.blocks]}: {_count(first.tp + first.fn)} positive and "
        f"{_count(first.fp + first.tn)} negative",
        ("Learner", "Iteration", "TP", "FN", "FP", "TN", *map(str.upper, _RATES)),
        [
            [
                titles.get(row.learner, row.learner),
                str(row.iteration),
                *map(_count, counts := (row.tp, row.fn, row.fp, row.tn)),
                *(fixed(rate, 3) for rate in pooled_rates(*counts).values()),
            ]
            for row in rows
        ],
        "The rates are those of these counts: FNR is FN / (TP + FN), FPR is FP / (FP + TN), and "
        "FDR is FP / (FP + TP), which is what the paper calls the false positive rate.",
    )


def _fold_means(rows: Sequence[Rates], titles: Mapping[str, str]) -> Table:
    def spread(row: Rates, rate: str) -> str:
        mean, deviation = fixed(getattr(row, rate), 3), fixed(getattr(row, f"{rate}_sd"), 3)
        return mean if deviation == _NONE else f"{mean} ± {deviation}"

    return Table(
        f"{_BLOCKS[rows[0].blocks]}: the mean and standard deviation over folds",
        ("Learner", "Iteration", *map(str.upper, _RATES)),
        [
            [titles.get(row.learner, row.learner), str(row.iteration)]
            + [spread(row, rate) for rate in _RATES]
            for row in rows
        ],
        "Each fold counts alike however many blocks it has, so these differ from the rates of the "
        "summed counts.",
    )


def contrast_table(contrast: Contrast) -> Table:
    """Return the table of a ``contrast`` of two evaluations."""
    return Table(
        f"B against A on {counted(contrast.images, 'image')}, with "
        f"{counted(contrast.clusters, 'annotated cluster')}; "
        f"{counted(contrast.patients_with_clusters, 'patient')} positive",
        ("Measure", "A", "B", "B - A", "95% interval", "P"),
        list(map(_difference, contrast.measures)),
        f"Rates are false positives per {contrast.false_marks_on} image. Intervals and two-sided "
        "P values are from a paired permutation test by patient, and are not corrected for the "
        "number of rows. Where an interval holds 0, these patients cannot tell A from B.",
    )


def _difference(row: Difference) -> list[str]:
    name = _MEASURES.get(row.measure, row.measure)
    return [
        name[0].upper()
        + name[1:]
        + ("" if row.false_marks is None else f" at {row.false_marks:g}"),
        f"{row.a:.3f}",
        f"{row.b:.3f}",
        f"{row.difference:+.3f}",
        f"{row.low:+.3f} to {row.high:+.3f}",
        p_value(row.p),
    ]
