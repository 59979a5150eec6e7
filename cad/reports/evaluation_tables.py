"""The tables of an evaluation and of a contrast, worded once for every place that shows them."""

from collections.abc import Iterator, Mapping, Sequence

from cad.evaluation.folder import Rates, pooled_rates
from cad.evaluation.images.contrast import Contrast, Difference
from cad.reports.accuracy_tables import cancer_tables, classification_tables
from cad.reports.network import network_table, networks_of
from cad.reports.pages import counted, fixed
from cad.reports.tables import Table
from cad.reports.wording import (
    INTERVALS,
    NONE,
    Metrics,
    credit_of,
    interval,
    mean_count,
    p_value,
    unit_of,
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


def evaluation_tables(metrics: Metrics, rates: Sequence[Rates]) -> dict[str, Table]:
    """Return each table that an evaluation has rows for, by name.

    Args:
        metrics: The content of ``metrics.json``.
        rates: The rows of ``iterations.csv``.
    """
    unit = unit_of(metrics)
    tables = {"cohort": _cohort(metrics["cohort"].get("groups", {}), unit)}
    if detection := metrics["detection"]:
        tables["at-rates"] = _at_rates(detection, metrics["cohort"]["clusters"], unit)
        tables |= classification_tables(metrics) | cancer_tables(metrics)
        tables["by-subgroup"] = _subgroups(detection["subgroups"])
    for blocks in _BLOCKS:
        if own := [row for row in rates if row.blocks == blocks]:
            tables[f"blocks-{blocks}"] = _block_counts(own, metrics["learner_titles"])
            if metrics["settings"]["preset"]:
                tables[f"folds-{blocks}"] = _fold_means(own, metrics["learner_titles"])
    tables["network"] = network_table(networks_of(metrics))
    return {name: table for name, table in tables.items() if table.rows}


def reports_blocks(metrics: Metrics) -> bool:
    """Tell whether the rates of blocks are results: where learners were fitted, or on the grid."""
    method = (metrics.get("detector") or {}).get("method")
    return bool(metrics["settings"]["preset"]) or method == "grid"


def manuscript_tables(metrics: Metrics, tables: Mapping[str, Table]) -> list[Table]:
    """Return the tables for a paper. They travel alone, so each says what gave its results."""
    credit = f" Results of {credit_of(metrics)}."
    return [
        table if name == "cohort" else table._replace(note=table.note + credit)
        for name, table in tables.items()
        if reports_blocks(metrics) or not name.startswith("blocks-")
    ]


def headlines(metrics: Metrics) -> list[tuple[str, str]]:
    """Return the chief results, each with the words that follow it, from ``metrics.json``."""
    if not (detection := metrics["detection"]):
        return []
    point, at, unit = detection["at_threshold"], "at the operating point", unit_of(metrics)
    found = f"{mean_count(point['found'])} of {metrics['cohort']['clusters']:,}"
    levels = metrics.get("classification") or {}
    results = {
        f"sensitivity for clusters {at} ({found} found)": point["sensitivity"],
        f"false positives per {detection['false_marks_on']} {unit} {at}": point["false_marks"],
    }
    if exams := levels.get("exam"):
        for name, right, of in (
            ("sensitivity", "tp", "positive"),
            ("specificity", "tn", "negative"),
        ):
            counts = f"{mean_count(exams[right])} of {exams[of]:,}"
            results[f"{name} for exams {at} ({counts})"] = exams[name]
    mean = f"mean sensitivity over 0.25 to 2 false positives per {unit}"
    results[mean] = detection["mean_sensitivity"]
    results[f"area under the ROC curve (AUC) of {unit}s"] = detection["image_auc"]
    if not metrics["cohort"]["clusters"]:
        images = levels["image"]
        results |= {f"{n} for {unit}s {at}": images[n] for n in ("sensitivity", "specificity")}
    return [(interval(result), words) for words, result in results.items() if result]


def _cohort(groups: Mapping[str, Metrics], unit: str) -> Table:
    shown = {title: groups[name] for name, title in _GROUPS.items() if name in groups}
    shown = {title: group for title, group in shown.items() if group["exams"]}
    everyone = groups.get("all", {})
    return Table(
        "The cohort, by what is known of each exam",
        ["", *shown],
        list(_cohort_rows(list(shown.values()), unit)) if shown else [],
        "An exam is positive if any of its images holds a cluster, and normal if all are normal. "
        "A patient with several exams can be in several columns."
        + " Ages are given for five exams or more." * bool(everyone.get("age"))
        + " Shares are of all the images in the column." * any(map(everyone.get, _TRAITS)),
    )


def _cohort_rows(groups: Sequence[Metrics], unit: str) -> Iterator[list[str]]:
    for name in ("patients", "exams", "breasts", "images"):
        yield [name.replace("image", unit).capitalize(), *(f"{group[name]:,}" for group in groups)]
    if groups[0]["clusters"]:
        yield ["Annotated clusters", *(f"{group['clusters']:,}" for group in groups)]
    if any(ages := [group["age"] for group in groups]):
        spans = ("{median:g} ({q1:g} to {q3:g})".format(**age) if age else NONE for age in ages)
        yield ["Age in years, median (quartiles)", *spans]
        yield ["Exams with a known age", *(f"{age['exams']:,}" if age else NONE for age in ages)]
    for name in _TRAITS:
        for value in groups[0][name]:
            counts = ((group[name].get(value, 0), group["images"]) for group in groups)
            shares = (f"{count:,} ({count / images:.0%})" for count, images in counts)
            yield [f"Images of {name} {value}", *shares]


def _at_rates(detection: Metrics, clusters: int, unit: str) -> Table:
    own, kind = detection["at_threshold"], detection["false_marks_on"]
    points = [(f"{point['rate']:g}", point) for point in detection["at_rates"]]
    points.append((f"{fixed(own['false_marks'] and own['false_marks']['value'])}*", own))
    rows = [
        [
            rate,
            NONE if point.get("threshold") is None else f"{point['threshold']:g}",
            mean_count(point["found"]) + _range(point.get("found_by_repeat") or [0]),
            interval(point["sensitivity"]),
            interval(point["patient_sensitivity"]),
            fixed(point.get("spare_marks")),
        ]
        for rate, point in points
    ]
    return Table(
        f"Clusters found, of {clusters:,}",
        (f"False positives per {kind} {unit}", *_POINT_COLUMNS),
        rows if clusters else [],
        "* The operating point; the other rows are read off the FROC curve. A patient counts when "
        "any of her clusters is found. Extra detections find no new cluster, and are per "
        f"{unit} with annotated clusters. {INTERVALS}"
        + (" Square brackets hold the range over repeats." * any("[" in row[2] for row in rows))
        + _unreached(detection, unit),
    )


def _unreached(detection: Metrics, unit: str) -> str:
    """Say why the rates beyond the last detection, and their mean, have no value."""
    if all(point["sensitivity"] for point in detection["at_rates"]):
        return ""
    return (
        f" The listed detections end at {detection['highest_rate']:.3g} false positives per "
        f"{unit}, so higher rates and the mean sensitivity have no value. For those, list the "
        "detections of lower score too, as `cad detect --threshold 0` does."
    )


def _range(counts: Sequence[int]) -> str:
    return f" [{min(counts)}\N{EN DASH}{max(counts)}]" if len(set(counts)) > 1 else ""


def _subgroups(groups: Sequence[Metrics]) -> Table:
    return Table(
        "Clusters found at the operating point, by the data set's other columns",
        ("Column", "Value", "Patients", "Clusters", "Found", "Sensitivity"),
        [
            [
                group["column"],
                group["value"],
                *(mean_count(group[key]) for key in ("patients", "clusters", "found")),
                interval(group["sensitivity"]),
            ]
            for group in groups
        ],
        INTERVALS,
        left=2,
    )


def _block_counts(rows: Sequence[Rates], titles: Mapping[str, str]) -> Table:
    first = rows[0]
    return Table(
        f"{_BLOCKS[first.blocks]}: {mean_count(first.tp + first.fn)} positive and "
        f"{mean_count(first.fp + first.tn)} negative",
        ("Learner", "Iteration", "TP", "FN", "FP", "TN", *map(str.upper, _RATES)),
        [
            [
                titles.get(row.learner, row.learner),
                str(row.iteration),
                *map(mean_count, counts := (row.tp, row.fn, row.fp, row.tn)),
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
        return mean if deviation == NONE else f"{mean} ± {deviation}"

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
        f"B against A on {counted(contrast.images, contrast.unit)}, with "
        f"{counted(contrast.clusters, 'annotated cluster')}; "
        f"{counted(contrast.patients_with_clusters, 'patient')} positive",
        ("Measure", "A", "B", "B - A", "95% interval", "P"),
        list(map(_difference, contrast.measures)),
        f"Rates are false positives per {contrast.false_marks_on} {contrast.unit}. "
        "Intervals and two-sided P values are from a paired permutation test by patient, and are "
        "not corrected for the number of rows. Where an interval holds 0, these patients "
        "cannot tell A from B.",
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
