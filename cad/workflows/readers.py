"""``cad readers``: how well readers agree, and whether they read better in one mode."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

from cad.core import NOTICE
from cad.errors import DatasetError, SettingsError
from cad.evaluation.readers.agreement import measure_agreement
from cad.evaluation.readers.exam_ratings import CALLS, rate_exams
from cad.evaluation.readers.modes import compare_modes, mean_curves, reading_times
from cad.evaluation.readers.ratings import COLUMNS, Crossed, Rating, cross, read_ratings
from cad.figures.charts.publication import FORMATS, save_figure
from cad.figures.charts.readers import agreement_figure, modes_figure
from cad.io.datasets.listing import warning_about
from cad.io.datasets.progress import Progress
from cad.io.delimited import write_csv
from cad.io.files import write_text
from cad.io.lock import hold_folder
from cad.reports.reader_tables import pair_name, reader_tables
from cad.reports.tables import write_tables
from cad.versions import library_versions
from cad.workflows.detect_files import check_folder
from cad.workflows.paths import AnyPath, as_paths
from cad.workflows.readers_inputs import open_study

RESULTS, EXAM_RATINGS = "readers.json", "exam-ratings.csv"
FORMAT_VERSION = 1
_MOST_ROWS = 45  # of the figure of agreement, which then fills a page


@dataclass
class _Found:
    """The results, and what their figures and the table of ratings are made from."""

    results: dict[str, Any]
    warnings: list[str]
    crossed: Crossed | None = None
    rated: Sequence[Rating] = field(default_factory=list)

    def compare(
        self, ratings: Sequence[Rating], source: str, called: Callable[[str], str] = str
    ) -> None:
        self.crossed, left_out = cross(ratings, source, called)
        self.results |= compare_modes(self.crossed)
        self.warnings += [*left_out, *_doubts(self.results)]


def readers(
    marks: AnyPath | Sequence[AnyPath] = (),
    *,
    out: AnyPath,
    truth: AnyPath | Sequence[AnyPath] = (),
    ratings: AnyPath | None = None,
) -> dict[str, Any]:
    """Measure readers' agreement and compare their modes. It prints nothing.

    Args:
        marks: The viewer's marks files, folders that hold them, or data sets with readers.
        out: The folder for the results, the tables and the figures.
        truth: The reference standard, against which the modes of ``marks`` are compared.
        ratings: In place of both, a table of ``reader,mode,case,truth,rating``.

    Returns:
        The content of ``readers.json``.
    """
    table = None if ratings is None else Path(ratings)
    return run_readers(as_paths(marks), as_paths(truth), table, Path(out))


def run_readers(
    marks: Sequence[Path],
    truth: Sequence[Path],
    ratings: Path | None,
    out: Path,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Do the work of ``readers``."""
    if bool(marks) == bool(ratings) or (ratings and truth):
        raise SettingsError(
            "Name the readers' marks files, with any --truth; or else give --ratings alone."
        )
    check_folder(out.absolute())
    if os.path.realpath(out / EXAM_RATINGS) in map(os.path.realpath, (*marks, *truth)):
        raise SettingsError(f"{out / EXAM_RATINGS}: would be overwritten. Choose another --out.")
    found = _from_table(ratings) if ratings else _from_marks(marks, truth, progress)
    heading = {"format_version": FORMAT_VERSION, "notice": NOTICE, "versions": library_versions()}
    results = {**heading, **found.results, "warnings": found.warnings}
    with hold_folder(out):
        (out / RESULTS).unlink(missing_ok=True)
        _draw(found, out)
        if found.rated:
            rows = ((*r[:3], int(r.truth), r.rating, r.patient, r.seconds) for r in found.rated)
            write_csv(out / EXAM_RATINGS, [*COLUMNS, "patient", "seconds"], rows)
        write_tables(out / "readers", reader_tables(results))
        write_text(out / RESULTS, json.dumps(results, indent=1, allow_nan=False) + "\n")
    return results


def _from_table(path: Path) -> _Found:
    ratings, warnings = read_ratings(path)
    found = _Found({}, warnings)
    found.compare(ratings, str(path))
    found.results["seconds"] = reading_times(ratings)
    return found


def _from_marks(marks: Sequence[Path], truth: Sequence[Path], progress: Progress | None) -> _Found:
    cases, readings, warnings = open_study(marks, truth, progress)
    source, exams = ", ".join(map(str, marks)), rate_exams(cases, readings)
    agreement = measure_agreement(cases, readings)
    found = _Found({"agreement": agreement, "seconds": reading_times(exams.timed)}, warnings)
    sittings = {each[:2] for each in exams.timed}
    has_modes = len(sittings) > len({reader for reader, _ in sittings})
    if agreement["pairs"]:
        was_read = (bool(own) for own in readings)
        found.warnings += warning_about(
            "An image whose side is unknown counts as a breast of its own. Give its laterality. In",
            [case.name for case in compress(cases, was_read) if not case.laterality],
        )
    if truth:
        if not sittings:
            raise DatasetError(
                f"{source}: no reading has a mode. Name files of `cad review`, or add a column "
                "mode that says unaided or aided."
            )
        unknown = [exams.images[exam] for exam in exams.unknown]
        found.warnings += warning_about("Exams of unknown truth are left out. They hold", unknown)
        found.compare(exams.rated, source, lambda exam: f"the exam of {exams.images[exam]}")
        found.results["cases"]["unknown_truth"] = len(unknown)
        found.results["scale"], found.rated = exams.scale, exams.rated
        if exams.scale == CALLS:
            found.warnings.append(
                "The readers share no scale of confidence or BI-RADS, so each exam is rated only "
                "by whether a cluster was marked."
            )
    elif has_modes:
        found.warnings.append(
            "To compare the accuracy of the modes, name a reference standard with --truth."
        )
    if not (truth or agreement["pairs"] or (has_modes and found.results["seconds"]["by_mode"])):
        names = sorted({each.reader for own in readings for each in own.values()})
        raise DatasetError(
            f"{source}: no two readers have read the same image whole (the readers are: "
            f"{', '.join(names) or 'none'}). Name each reader's file, or add a column named reader."
            + " To compare one reader's modes, give --truth."
            * has_modes
        )
    return found


def _doubts(results: dict[str, Any]) -> Iterator[str]:
    if len(results["modes"]) == 1:
        yield f"There is only one mode, {results['modes'][0]}, so nothing is compared."
    elif len(results["readers"]) == 1:
        yield "There is only one reader, so the results hold for that reader and no other."
    elif results["f"] is None:
        yield "The modes differ by the same amount for every reader, so there is no P value."


def _draw(found: _Found, out: Path) -> None:
    """Draw the figures, and remove an earlier run's that this one does not have."""
    results, figures = found.results, {}
    if found.crossed:
        curves, seconds = list(mean_curves(found.crossed)), results["seconds"]["paired"]
        figures["modes"] = modes_figure(curves, results["measures"]["auc"], seconds)
    if rows := [row for rows in results.get("agreement", {}).values() for row in rows]:
        rows = rows if len(rows) <= _MOST_ROWS else results["agreement"]["means"]
        figures["agreement"] = agreement_figure([(pair_name(row), row) for row in rows])
    for name in ("modes", "agreement"):
        for path in (out / f"readers-{name}.{form}" for form in FORMATS):
            if name in figures:
                save_figure(figures[name], path)
            else:
                path.unlink(missing_ok=True)
