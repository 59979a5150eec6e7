"""Drawing figures from saved results, without detecting again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.core.marks import MAJORITY, Dataset
from cad.core.study import counted, scorable
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.evaluation.folder import (
    DETECTIONS,
    METRICS,
    FrocPoint,
    is_evaluation,
    read_evaluation,
    understanding,
)
from cad.evaluation.images.detection_summary import DetectionSummary
from cad.evaluation.images.outcomes import judge
from cad.figures.charts.publication import FORMATS
from cad.figures.drawing import gallery
from cad.figures.drawing.overlay import write_overlay
from cad.figures.saved import Entry, read_entries, with_annotations
from cad.io.datasets import problem_list, read_dataset, survey_dataset
from cad.io.datasets.listing import gathered
from cad.io.lock import hold_folder
from cad.io.results.folder import ResultsFolder, revived
from cad.io.results.manifest import GONE, Filed, Status
from cad.reports.evaluation import Drawn, Report, froc_chart, in_depth
from cad.reports.wording import model_label
from cad.workflows.detect_files import check_folder
from cad.workflows.paths import AnyPath, as_paths


def draw_figures(
    results: AnyPath,
    out: AnyPath,
    *,
    marks: AnyPath | Sequence[AnyPath] = (),
    threshold: float | None = None,
    overlay: str | None = "png",
    invert: bool | None = None,
    names: bool = False,
    jobs: int | None = None,
) -> Drawn:
    """Draw the figures of a folder that ``cad detect`` or ``cad evaluate`` wrote.

    Args:
        results: That folder.
        out: The folder to write to.
        marks: The data sets with the images and their annotations. An evaluation knows its own.
        threshold: The lowest score to draw from a detection run, if above the run's own.
        overlay: The format of each image's overlay, ``png``, ``pdf`` or ``svg``; None for none.
        invert: Whether the images were searched as negatives, for results that do not say.
        names: Show the images' names in figures and overlays, in place of pseudonyms.
        jobs: How many processes to use. By default, one a core.

    Returns:
        The ``files`` written, and the ``problems`` that kept anything from being drawn.
    """
    choices = Choices(Path(out).absolute(), as_paths(marks), threshold, overlay, invert, names)
    return draw(Path(results).absolute(), choices, Workers(jobs))


@dataclass(frozen=True)
class Choices:
    """What to draw and where; ``draw_figures`` describes them."""

    out: Path
    marks: Sequence[Path]
    threshold: float | None
    overlay: str | None
    invert: bool | None
    names: bool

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
    with hold_folder(choices.out):
        return _draw_all(results, choices, workers)


def _draw_all(results: Path, choices: Choices, workers: Workers) -> Drawn:
    drawn = Drawn()
    draw_run = _draw_evaluation if is_evaluation(results) else _draw_detections
    entries = draw_run(results, choices, workers, drawn)
    if choices.overlay:
        work = _Overlays(choices.out / "overlays", choices.overlay, choices.names)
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
            f"For another threshold, draw {folder / DETECTIONS} with --marks."
        )
    evaluation = read_evaluation(folder)
    results = ResultsFolder.open(folder / DETECTIONS, workers.progress)
    with understanding(folder / METRICS):
        settings = evaluation.metrics["settings"]
        paths = choices.marks or results.manifest.datasets or as_paths(settings["datasets"])
    try:
        reading = {key: settings.get(key) for key in ("spacing_mm", "invert")}
        dataset = read_dataset(*paths, **reading, readers=settings.get("readers", MAJORITY))
    except DatasetError as error:
        if choices.marks:
            raise
        drawn.problems.append(f"No images are shown; name the data set with --marks. {error}")
        dataset = Dataset(())
    report = Report(evaluation, results, dataset, workers, drawn, choices.names)
    report.write(choices.out, choices.out)
    return report.entries


def _draw_detections(folder: Path, choices: Choices, workers: Workers, drawn: Drawn) -> list[Entry]:
    dataset = None
    if choices.marks:  # a file that cannot be read has no result, and is named below
        survey = survey_dataset(*choices.marks, progress=workers.progress)
        if survey.mark_problems:
            raise DatasetError(problem_list(survey.mark_problems))
        dataset = survey.dataset
    results = ResultsFolder.holding(folder, workers.progress)
    drawn.problems += results.problems
    images, shared = with_annotations(results, dataset.cases if dataset else ())
    if dataset and images and not shared:
        raise DatasetError(
            f"{choices.marks[0]}: has none of the images of {folder}. Name their data set."
        )
    current = _current(results.path, images, drawn)
    saved = [
        in_depth(replace(entry, case=entry.case.read_with(None, choices.invert)))
        for entry in read_entries(results.path, current, drawn.problems)
    ]
    if not saved:
        cause = next(iter([*drawn.problems, *drawn.warnings]), None)
        raise ResultsError(
            cause
            or f"{folder}: holds no results of cad. "
            "Name the --out of `cad detect` or `cad evaluate`."
        )
    entries = [entry.at(choices.threshold) for entry in saved]
    is_marked = any(entry.case.clusters or entry.case.complete for entry in entries)
    counts = (scorable if is_marked else counted)([entry.case for entry in entries])
    choose = gallery.outcome_sections if is_marked else gallery.best_sections
    sections = choose(list(compress(entries, counts)) or entries)
    thresholds = sorted({f"{entry.result.threshold:.3g}" for entry in entries})
    drawn.add_gallery(
        choices.out / "gallery",
        gallery.cropped(sections, workers, drawn.problems),
        f"Results of {_source(entries)}, at threshold {', '.join(thresholds[:3])}.",
        names=choices.names,
    )
    if dataset and any(entry.case.clusters for entry in saved):
        for unit in ("image", "volume"):
            own = [entry for entry in saved if bool(entry.result.slices) == (unit == "volume")]
            if any(entry.case.clusters for entry in own):
                scored = compress(own, scorable([entry.case for entry in own]))
                _draw_froc(list(scored), unit, choices, drawn)
        searched = {entry.path for entry in saved}
        if unsearched := sum(case.path not in searched for case in dataset.cases):
            drawn.warnings.append(f"Images with no result are left out: {unsearched}.")
    return entries


def _current(folder: Path, images: Sequence[Filed], drawn: Drawn) -> list[Filed]:
    """Return the images whose results still hold, and were made as the folder's latest was."""
    checked = [(revived(folder, e) if e.status is Status.STALE else e).checked() for e in images]
    latest = next((each.search for each in reversed(checked) if each.is_done), {})
    current = []
    left_out: list[tuple[str, str]] = []
    lost: list[tuple[str, str]] = []
    for before, each in zip(images, checked, strict=True):
        if each.is_done and each.search == latest:
            current.append(each)
        elif each.is_done:
            left_out.append(("was searched with other settings", each.case.name))
        elif each.status is Status.STALE:
            way_out = " (name its new place with --marks)" * (each.error == GONE)
            (lost if before.is_done else left_out).append((each.error + way_out, each.case.name))
        else:
            left_out.append(("has no result", each.case.name))
    for said, lines in ((left_out, drawn.warnings), (lost, drawn.problems)):
        lines += gathered((f"An image that {why} is left out.", name) for why, name in said)
    return current


def _draw_froc(entries: Sequence[Entry], unit: str, choices: Choices, drawn: Drawn) -> None:
    if any(entry.result.threshold for entry in entries):
        drawn.warnings.append("A FROC curve needs every candidate: detect with --threshold 0.")
        return
    outcomes = [judge(e.case, e.result, choices.threshold, e.hit) for e in entries]
    summary = DetectionSummary([outcomes])
    if not (points := list(map(FrocPoint.of, summary.curve()))):
        drawn.warnings.append(
            "A FROC curve needs normal or fully annotated images, to count false positives on."
        )
        return
    owners, kind = summary.first.lesion_patient, summary.first.false_marks_on
    operating = summary.operating_point() if choices.threshold else None
    chart = froc_chart(points, len(owners), len(set(owners)), f"{kind} {unit}", operating)
    stem = "froc-volumes" if unit == "volume" else "froc"
    drawn.add_chart(choices.out / stem, chart, _source(entries))


def _source(entries: Sequence[Entry]) -> str:
    """Name the model. Results with no digest are of the models of folds, or of another tool."""
    models = {(each.result.model_name, each.result.model_sha256) for each in entries}
    if all(sha256 for _, sha256 in models):
        return " and ".join(model_label(*model) for model in sorted(models))
    are_folds = all(name.startswith("fold ") for name, _ in models)
    return "the models of a cross-validation" if are_folds else "a supplied table of detections"


@dataclass(frozen=True)
class _Overlays:
    folder: Path
    form: str
    names: bool

    def __call__(self, entry: Entry) -> Path:
        path, case = (
            self.folder / f"{entry.case.alias or entry.stem}.overlay.{self.form}",
            entry.case,
        )
        image = entry.picture.read()
        result = replace(
            entry.result, image=(case.alias or case.name) if self.names else case.caption
        )
        write_overlay(path, image, result, case.clusters, complete=case.complete, hit=entry.hit)
        return path
