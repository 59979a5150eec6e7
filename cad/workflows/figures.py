"""Drawing figures from saved results, without detecting again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.evaluation.images.froc import Cohort, froc_rows
from cad.evaluation.images.outcomes import judge
from cad.figures.charts.curves import froc_figure
from cad.figures.charts.publication import FORMATS
from cad.figures.drawing import gallery
from cad.figures.drawing.overlay import write_overlay
from cad.figures.evaluation import METRICS, froc_point, read_evaluation, understanding
from cad.figures.saved import Entry, read_entries
from cad.io.datasets import read_dataset
from cad.marks import Dataset
from cad.reports.evaluation import REPORT, Drawn, Report, evaluated_entries, froc_subject
from cad.workflows.detect_files import check_folder
from cad.workflows.paths import AnyPath


def draw_figures(
    results: AnyPath,
    out: AnyPath,
    *,
    marks: AnyPath | Sequence[AnyPath] = (),
    threshold: float | None = None,
    overlay: str | None = "png",
    invert: bool = False,
    jobs: int | None = None,
) -> Drawn:
    """Draw the figures of a folder that ``cad detect`` or ``cad evaluate`` wrote.

    Args:
        results: That folder.
        out: The folder to write to.
        marks: The data sets with the images and their marks. An evaluation knows its own.
        threshold: The lowest score to draw from a detection run, if above the run's own.
        overlay: The format of each image's overlay, ``png``, ``pdf`` or ``svg``; None for none.
        invert: The images are negatives, and were searched as such.
        jobs: How many processes to use. By default, one a core.

    Returns:
        The ``files`` written, and the ``problems`` that kept anything from being drawn.
    """
    paths = [marks] if isinstance(marks, str | os.PathLike) else marks
    choices = Choices(Path(out).absolute(), tuple(map(Path, paths)), threshold, overlay, invert)
    return draw(Path(results).absolute(), choices, Workers(jobs))


@dataclass(frozen=True)
class Choices:
    """What to draw and where; ``draw_figures`` describes them."""

    out: Path
    marks: tuple[Path, ...]
    threshold: float | None
    overlay: str | None
    invert: bool

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise SettingsError(f"A threshold of {self.threshold} is not a score from 0 to 1.")
        if self.overlay not in (None, *FORMATS):
            raise SettingsError(f"Overlays cannot be {self.overlay!r}; use png, pdf or svg.")


def draw(results: Path, choices: Choices, workers: Workers) -> Drawn:
    """Draw all that the folder's results allow."""
    if not results.is_dir():
        raise ResultsError(
            f"{results}: is not a folder. Name the --out of `cad detect` or `cad evaluate`."
        )
    check_folder(choices.out)
    drawn = Drawn()
    draw_run = _draw_evaluation if (results / METRICS).exists() else _draw_detections
    entries = draw_run(results, choices, workers, drawn)
    if choices.overlay:
        work = _Overlays(choices.out / "overlays", choices.overlay)
        for outcome in map_images(work, entries, workers=workers, title="Drawing overlays"):
            if outcome.value:
                drawn.files.append(outcome.value)
            else:
                drawn.problems.append(str(outcome.error))
    drawn.problems[:] = dict.fromkeys(drawn.problems)  # the gallery may have met the same image
    return drawn


def _draw_evaluation(folder: Path, choices: Choices, workers: Workers, drawn: Drawn) -> list[Entry]:
    if choices.threshold is not None or choices.invert:
        raise SettingsError(
            "An evaluation is drawn as it was judged, so --threshold and --invert do not apply. "
            f"For another threshold, draw {folder / 'detections'} with --marks."
        )
    evaluation = read_evaluation(folder)
    if choices.marks:
        dataset = read_dataset(*choices.marks)
    else:
        with understanding(folder):
            paths = [Path(path) for path in evaluation.metrics["settings"]["datasets"]]
        try:
            dataset = read_dataset(*paths)
        except DatasetError as error:
            drawn.problems.append(f"No images are shown; name the data set with --marks. {error}")
            dataset = Dataset(())
    entries = list(evaluated_entries(evaluation, dataset, drawn.problems))
    Report(evaluation, dataset, entries, workers, drawn).write(choices.out, choices.out / REPORT)
    return entries


def _draw_detections(folder: Path, choices: Choices, workers: Workers, drawn: Drawn) -> list[Entry]:
    dataset = read_dataset(*choices.marks) if choices.marks else None
    saved = list(read_entries(folder, dataset, drawn.problems, invert=choices.invert))
    if not saved:
        cause = drawn.problems[0] if drawn.problems else f"{folder}: holds no results of cad."
        raise ResultsError(f"{cause} Name the --out of `cad detect` or `cad evaluate`.")
    if dataset and not {entry.path for entry in saved} & {case.path for case in dataset.cases}:
        raise DatasetError(
            f"{choices.marks[0]}: has none of the images of {folder}. Name their data set."
        )
    entries = [entry.at(choices.threshold) for entry in saved]
    is_marked = any(entry.case.clusters or entry.case.complete for entry in entries)
    sections = (gallery.outcome_sections if is_marked else gallery.best_sections)(entries)
    thresholds = sorted({f"{entry.result.threshold:.3g}" for entry in entries})
    drawn.add_gallery(
        choices.out / "gallery",
        gallery.cropped(sections, workers, drawn.problems),
        f"Threshold {', '.join(thresholds[:3])}.",
    )
    if dataset and any(entry.case.clusters for entry in saved):
        _draw_froc(saved, choices, drawn)
        searched = {entry.path for entry in saved}
        if unsearched := sum(case.path not in searched for case in dataset.cases):
            drawn.warnings.append(f"Images with no result are left out: {unsearched}.")
    return entries


def _draw_froc(entries: Sequence[Entry], choices: Choices, drawn: Drawn) -> None:
    if any(entry.result.threshold for entry in entries):
        drawn.warnings.append("A FROC curve needs every candidate: detect with --threshold 0.")
        return
    outcomes = [judge(entry.case, entry.result, choices.threshold) for entry in entries]
    points = [froc_point(row) for row in froc_rows(outcomes)]
    if not points:
        drawn.warnings.append("A FROC curve needs normal or fully marked images for false marks.")
        return
    cohort, operating = Cohort(outcomes), None
    if choices.threshold:
        operating = cohort.false_marks(cohort.everyone)[0], cohort.sensitivity(cohort.everyone)[0]
    subject = froc_subject(len(cohort.lesion_patient), len(set(cohort.lesion_patient)))
    drawn.add_chart(
        choices.out / "froc", froc_figure(points, subject, cohort.false_marks_on, operating)
    )


@dataclass(frozen=True)
class _Overlays:
    folder: Path
    form: str

    def __call__(self, entry: Entry) -> Path:
        path, case = self.folder / f"{entry.stem}.overlay.{self.form}", entry.case
        image = entry.picture.read()
        write_overlay(path, image, entry.result, case.clusters, complete=case.complete)
        return path
