"""The tables of a reader study, worded once for the terminal and for a manuscript."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cad.reports.pages import counted, fixed
from cad.reports.tables import Table
from cad.reports.wording import interval, p_value

Results = Mapping[str, Any]

_NONE = fixed(None)
_SCALES = {
    "confidence": " Each exam is rated by the reader's confidence.",
    "birads": " Each exam is rated by its BI-RADS category, with 0 between 3 and 4.",
    "calls": " The rating is whether the reader marked a cluster, so each curve has one point.",
}


def reader_tables(results: Results) -> list[Table]:
    """Return the tables that the content of ``readers.json`` has rows for."""
    tables = []
    if results.get("agreement"):
        tables.append(_agreement(results["agreement"]))
    if "measures" in results:
        tables.append(_modes(results))
    if results["seconds"]["by_mode"]:
        tables.append(_times(results["seconds"]))
    return [table for table in tables if table.rows]


def pair_name(row: Results) -> str:
    """Return what a table or a figure calls a pair of readers, or the mean of some pairs."""
    who = (
        f"{row['first']} and {row['second']}" if "first" in row else f"Mean of {row['pairs']} pairs"
    )
    return f"{who}, {row['mode']}" if row["mode"] else who


def _agreement(agreement: Results) -> Table:
    def cells(row: Results) -> list[str]:
        breasts, lesions = row.get("breasts"), row.get("lesions")
        return [
            pair_name(row),
            f"{row['patients']:,}",
            _of(breasts["both"] + breasts["neither"], breasts) if breasts else "",
            interval(row["kappa"]),
            _of(lesions["both"], lesions) if lesions else "",
            interval(row["matched"]),
        ]

    return Table(
        "Agreement between readers",
        ("Readers", "Patients", "Breasts agreed", "Kappa", "Lesions matched", "Share matched"),
        [cells(row) for row in (*agreement["pairs"], *agreement["means"])],
        "Cohen's kappa is for whether a breast holds a cluster, and is undefined if both readers "
        "call every breast alike. The share is of the lesions that either reader outlined, on the "
        "images that both read whole. Brackets hold 95% intervals over patients.",
    )


def _of(part: int, counts: Mapping[str, int]) -> str:
    return f"{part:,} of {sum(counts.values()):,}"


def _modes(results: Results) -> Table:
    modes, measures, cases = results["modes"], results["measures"], results["cases"]
    auc, unknown = measures["auc"], cases.get("unknown_truth", 0)
    rows = [
        [
            f"AUC of reader {reader}",
            *(fixed(own[mode], 3) for mode in modes),
            *(
                c
                for d in auc["differences"]
                for c in (fixed(own[d["mode"]] - own[d["minus"]], 3), "")
            ),
        ]
        for reader, own in auc["by_reader"].items()
    ]
    rows += [_mean_row(f"Mean {n.replace('auc', 'AUC')}", own, 3) for n, own in measures.items()]
    return Table(
        "Accuracy of the readers in each mode",
        ["", *modes, *_difference_titles(auc)],
        rows,
        f"{counted(len(results['readers']), 'reader')} rated {cases['positive']:,} positive and "
        f"{cases['negative']:,} negative cases of {counted(cases['patients'], 'patient')}."
        + f" Left out for a missing rating: {counted(cases['left_out'], 'case')}."
        * bool(cases["left_out"])
        + f" Left out as their truth is unknown: {counted(unknown, 'case')}." * bool(unknown)
        + _SCALES.get(results.get("scale", ""), "")
        + " AUC is the area under the empirical ROC curve."
        + " Sensitivity and specificity are by whether a cluster was marked anywhere in the exam."
        * ("sensitivity" in measures)
        + _method(results),
    )


def _method(results: Results) -> str:
    is_alone, modes = len(results["readers"]) == 1, len(results["modes"])
    sample = "this one reader and random cases" if is_alone else "random readers and cases"
    words = (
        " The 95% intervals and P values are by Obuchowski and Rockette's method, with Hillis's "
        f"degrees of freedom and a jackknife of patients, for {sample}."
    )
    if results["f"] is not None:
        df = "infinite" if results["df"] is None else f"{results['df']:.2f}"
        p = f"{results['p']:.4f}" if results["p"] >= 1e-4 else "<0.0001"
        words += f" For the AUC, F is {results['f']:.2f} on {modes - 1} and {df} degrees of "
        words += f"freedom, and P is {p}."
    return words + " No P value is adjusted for the number of comparisons." * (modes > 2)


def _times(seconds: Results) -> Table:
    by_mode, paired = seconds["by_mode"], seconds["paired"]
    titles = list(_difference_titles(paired)) if paired else []
    blank, spread = [""] * len(titles), "{median:g} ({q1:g} to {q3:g})"
    rows: list[Sequence[str]] = [
        ["Readings", *(f"{own['readings']:,}" for own in by_mode.values()), *blank],
        ["Median (quartiles)", *map(spread.format_map, by_mode.values()), *blank],
    ]
    note = "The time is that on a whole case."
    if paired:
        rows.append(_mean_row("Mean", paired, 1))
        note += (
            f" The means are over the {counted(paired['cases'], 'case')} on which "
            f"{counted(len(paired['by_reader']), 'reader')} had a time in every mode, with 95% "
            "intervals by Obuchowski and Rockette's method."
        )
    return Table("Reading time in seconds", ["", *by_mode, *titles], rows, note)


def _difference_titles(measure: Results) -> Iterator[str]:
    for each in measure["differences"]:
        yield from (f"{each['mode']} minus {each['minus']}", "P")


def _mean_row(title: str, measure: Results, digits: int) -> list[str]:
    row = [title, *(_estimate(mean, digits) for mean in measure["means"].values())]
    for each in measure["differences"]:
        row += _estimate(each, digits), _NONE if each["p"] is None else p_value(each["p"])
    return row


def _estimate(estimate: Results, digits: int) -> str:
    """A limit just short of zero gets the digit that shows on which side it lies."""
    value, low, high = (estimate[key] for key in ("value", "low", "high"))
    if low is None:
        return fixed(value, digits)
    low, high = (fixed(end, digits + bool(end and not round(end, digits))) for end in (low, high))
    return f"{fixed(value, digits)} ({low} to {high})"
