"""``cad suggest``: from unmarked images to the regions most worth a reader's time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cad.batch.workers import Workers, map_images
from cad.core.geometry import PixelBox
from cad.core.marks import Case, Dataset
from cad.detection.model import DEFAULT_MODEL, Model
from cad.detection.pipeline import Search
from cad.errors import DatasetError, SettingsError
from cad.io.datasets import problem_list, survey_dataset
from cad.io.datasets.layouts import marks_csv
from cad.io.delimited import read_sheet, write_csv
from cad.io.images import read_case
from cad.io.lock import hold_folder
from cad.io.results.sources import add_sources
from cad.reports.questions import Question, draw_questions, write_questions
from cad.reviewing.committee import Query, open_queries, spread_over_scores
from cad.training.measured_cases import Measurer
from cad.training.pool import Notes
from cad.workflows.paths import AnyPath, as_paths

TABLE_FILE, PAGE_FILE = "suggestions.csv", "suggestions.html"
MOST_REGIONS = 500  # the page holds every crop, at up to 300 kB each
_MOST_AN_IMAGE = 20  # bounds the memory that an archive takes
_COLUMNS = ("image", "patient", "spacing_mm", "label", "x0", "y0", "x1", "y1")


class Suggestion(NamedTuple):
    """A region to ask about. ``score`` and ``disagreement`` run from 0 to 1."""

    image: Path
    patient: str
    box: PixelBox
    score: float
    disagreement: float


@dataclass(frozen=True)
class Suggested:
    """What ``suggest`` gave.

    Attributes:
        regions: In the order in which they are asked.
        table: The same, as a file in the columns of a data set.
        page: Where a reader answers them.
        failures: The ``(image, error)`` of each image that could not be used.
        warnings: About the data sets and their images.
        answers: Where a browser on this computer will first save the page's answers.
    """

    regions: list[Suggestion]
    table: Path
    page: Path
    failures: list[tuple[str, str]]
    warnings: list[str]
    answers: Path | None = None


def suggest(
    datasets: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath,
    model: AnyPath | None = None,
    count: int = 40,
    jobs: int | None = None,
    scheduler: str | None = None,
    spacing_mm: float | None = None,
    invert: bool | None = None,
) -> Suggested:
    """Pick the unmarked regions whose answers would teach a model most. It prints nothing.

    Args:
        datasets: A data set, or several. Name the answers of every earlier round among them.
        out: The folder for the table and the page.
        model: The model that scores the regions, in place of the default model.
        count: How many regions to ask about.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        spacing_mm: The side of a pixel, which overrides the files' and the data sets'.
        invert: Whether the images are negatives. By default, those with a bright background are.
    """
    model_file = None if model is None else Path(model)
    workers = Workers(jobs, scheduler)
    return run_suggest(
        as_paths(datasets), Path(out), model_file, count, workers, spacing_mm, invert
    )


def run_suggest(
    paths: Sequence[Path],
    out: Path,
    model_file: Path | None,
    count: int,
    workers: Workers,
    spacing_mm: float | None,
    invert: bool | None,
) -> Suggested:
    """Do the work of ``suggest``."""
    if not 1 <= count <= MOST_REGIONS:
        raise SettingsError(f"--count is {count}; use 1 to {MOST_REGIONS}.")
    _check_out(out)
    model = Model.load(model_file or DEFAULT_MODEL)
    dataset = _open(paths, spacing_mm, invert)
    with hold_folder(out):
        return _ask(paths, dataset, out, model, count, workers, invert)


def _ask(
    paths: Sequence[Path],
    dataset: Dataset,
    out: Path,
    model: Model,
    count: int,
    workers: Workers,
    invert: bool | None,
) -> Suggested:
    notes = Notes()
    failures: list[tuple[str, str]] = []
    queries: list[Query] = []
    unmarked = [case for case in dataset.cases if not case.complete]
    for outcome in map_images(_Search(model), unmarked, workers=workers, title="Searching"):
        if outcome.value is None:
            failures.append((outcome.item.name, str(outcome.error)))
        else:
            queries += outcome.value.queries
            notes.add(outcome.item.name, (), outcome.value.warnings)

    asked = _illustrate(spread_over_scores(queries, count, model.threshold), workers, failures)
    if not asked:
        nothing = (
            f"{', '.join(map(str, paths))}: has no unmarked region to ask about. "
            "Add a folder of images, or rows labelled `unmarked`."
        )
        raise DatasetError(problem_list([*(error for _, error in failures), nothing]))
    chosen = [query for query, _ in asked]
    add_sources(out, (query.case for query in chosen))
    _write_table(out / TABLE_FILE, chosen, dataset)
    shown = [Path("DATASET")] if any(case.alias for case in dataset.cases) else paths
    answers = write_questions(out / PAGE_FILE, [question for _, question in asked], shown, invert)
    regions = [
        Suggestion(each.case.path, each.case.patient, each.box, each.score, each.disagreement)
        for each in chosen
    ]
    warnings = [*dataset.warnings, *notes.lines()]
    return Suggested(regions, out / TABLE_FILE, out / PAGE_FILE, failures, warnings, answers)


def _check_out(out: Path) -> None:
    """Refuse, before the long work, to write over answers that were typed into the table."""
    if out.exists() and not out.is_dir():
        raise SettingsError(f"{out}: is a file. Give --out a folder.")
    table = out / TABLE_FILE
    if table.is_file() and table.stat().st_size:
        labels = {row["label"] for _, row in read_sheet(table, required=["label"]).records()}
        if labels - {"", "unmarked"}:
            raise SettingsError(f"{table}: holds answers. Give --out another folder.")


def _open(paths: Sequence[Path], spacing_mm: float | None, invert: bool | None) -> Dataset:
    """Read the data sets. An unreadable image fails later, alone; a wrong mark stops the run."""
    survey = survey_dataset(*paths, spacing_mm=spacing_mm, invert=invert)
    if survey.mark_problems:
        raise DatasetError(problem_list(survey.problems))
    return survey.anonymous().dataset


class _Found(NamedTuple):
    queries: list[Query]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Search:
    model: Model

    def __call__(self, case: Case) -> _Found:
        blocks = Search.of(Measurer(self.model.method)(case).measurement, self.model).blocks
        queries = open_queries(case, blocks, self.model.forest)
        return _Found(queries[:_MOST_AN_IMAGE], blocks.frame.warnings)


class _Crops(NamedTuple):
    path: Path  # by which an error calls it
    queries: list[Query]


def _draw(crops: _Crops) -> list[Question]:
    case = crops.queries[0].case
    return draw_questions(case, read_case(case), [query.box for query in crops.queries])


def _illustrate(
    queries: Sequence[Query], workers: Workers, failures: list[tuple[str, str]]
) -> list[tuple[Query, Question]]:
    """Give each query its pictures, reading each image once. Those that fail join ``failures``."""
    by_image: dict[Path, _Crops] = {}
    for query in queries:
        by_image.setdefault(query.case.path, _Crops(query.case.path, [])).queries.append(query)
    drawn = {}
    for outcome in map_images(_draw, by_image.values(), workers=workers, title="Cropping"):
        if outcome.value is None:
            failures.append((outcome.item.queries[0].case.name, str(outcome.error)))
        else:
            drawn[outcome.item.path] = iter(outcome.value)
    return [(each, next(drawn[each.case.path])) for each in queries if each.case.path in drawn]


def _write_table(path: Path, queries: Sequence[Query], dataset: Dataset) -> None:
    def about(case: Case) -> tuple[object, ...]:
        return case.alias or str(case.path), case.stated_patient, case.spacing_mm

    rows = [(*about(q.case), None, *q.box, q.score, q.disagreement) for q in queries]
    if dataset.layout != marks_csv.NAME:
        # No row of the data set need say so, and a typed `cluster` would make the rest clear.
        images = dict.fromkeys(about(query.case) for query in queries)
        rows += [(*image, "unmarked", *[None] * 6) for image in images]
    write_csv(path, (*_COLUMNS, "score", "disagreement"), rows)
