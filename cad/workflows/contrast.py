"""Comparing two evaluations of the same patients."""

from dataclasses import replace
from pathlib import Path

from cad.errors import ResultsError
from cad.evaluation.folder import METRICS, read_metrics, read_outcomes, understanding
from cad.evaluation.images.contrast import Contrast, contrast_outcomes
from cad.io.delimited import write_csv
from cad.io.lock import hold_folder
from cad.reports.evaluation_tables import contrast_table
from cad.reports.tables import write_tables
from cad.reports.wording import credit_of, unit_of
from cad.workflows.paths import AnyPath


def contrast(a: AnyPath, b: AnyPath, *, out: AnyPath | None = None, seed: int = 0) -> Contrast:
    """Tell how much better or worse evaluation B is than A, with paired intervals and P values.

    Args:
        a: A folder that ``cad evaluate`` wrote.
        b: Another, for the same data set.
        out: A folder for the table and a figure of both curves. By default nothing is written.
        seed: Fixes the random swaps of the permutation test.

    Raises:
        ResultsError: A folder is no evaluation, or the two do not share their images and labels.
    """
    folders = Path(a), Path(b)
    (first, rule_a), (second, rule_b) = map(read_outcomes, folders)
    try:
        found = contrast_outcomes(first, second, seed)
    except ResultsError as error:
        raise ResultsError(f"{a} (A) and {b} (B) cannot be compared. {error}") from error
    described = {side: f for side, f in zip("AB", folders, strict=True) if (f / METRICS).exists()}
    if "A" in described:
        found = replace(found, unit=unit_of(read_metrics(described["A"])))
    if rule_a != rule_b:
        unlike = f"A was judged by --hit {rule_a} and B by --hit {rule_b}, so they are not alike."
        found = replace(found, warnings=(*found.warnings, unlike))
    if out is not None:
        with hold_folder(Path(out)):
            rows = found.rows()
            write_csv(Path(out) / "contrast.csv", list(rows[0]), ([*r.values()] for r in rows))
            table, sources = contrast_table(found), [_source(*each) for each in described.items()]
            credited = table._replace(note=" ".join([table.note, *sources]))
            write_tables(Path(out) / "contrast", [credited])
            if found.curve:
                _draw(found, [folder.resolve().name for folder in folders], sources, Path(out))
    return found


def _source(side: str, folder: Path) -> str:
    """Say what gave one side's results. A supplied table's name is not for publishing."""
    metrics = read_metrics(folder)
    with understanding(folder / METRICS):
        return f"{side} is {credit_of({'settings': metrics['settings'] | {'detections': None}})}."


def _draw(found: Contrast, names: list[str], sources: list[str], out: Path) -> None:
    from cad.figures.charts.curves import contrast_figure
    from cad.figures.charts.publication import FORMATS, credit, save_figure

    figure = contrast_figure(found.curve, names, f"{found.false_marks_on} {found.unit}")
    credit(figure, "\n".join(sources))
    for form in FORMATS:
        save_figure(figure, out / f"contrast.{form}")
