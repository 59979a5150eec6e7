"""Reading back the files that ``cad evaluate`` writes. docs/evaluation.md describes them."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import UndefinedError

from cad.errors import ResultsError
from cad.figures.charts.curves import FrocPoint, Rates
from cad.io.delimited import parse_number, read_sheet
from cad.marks import Box, Case, Dataset

METRICS = "metrics.json"
FORMAT_VERSION = 1

Row = Mapping[str, str]

_LESION_COLUMNS = {"image", "patient", "score", "threshold", "found", *Box._fields}
_SAME_BOX_PX = 1.0  # tables round their coordinates


class Lesion(NamedTuple):
    """A marked cluster's outcome in the first repeat. Its score is NaN if nothing ever hit it."""

    image: str
    patient: str
    box: Box
    score: float
    threshold: float
    found: bool
    extra: Row


class Change(NamedTuple):
    """A positive block that was ``gained`` or ``lost`` between the first and last iteration."""

    image: str
    box: Box
    score_start: float
    score_final: float
    change: str


@dataclass(frozen=True)
class Evaluation:
    """A saved evaluation. ``thresholds`` are those of the first repeat, by image."""

    folder: Path
    metrics: dict[str, Any]
    froc: list[FrocPoint]
    rates: list[Rates]
    lesions: list[Lesion]
    changes: list[Change]
    thresholds: dict[str, float]

    def as_judged(self, dataset: Dataset) -> Dataset:
        """Return the data set without the marks that the evaluation left out."""
        boxes: dict[str, list[Box]] = {}
        for lesion in self.lesions:
            boxes.setdefault(lesion.image, []).append(lesion.box)
        cases = (_keep_marks(case, boxes.get(case.name, [])) for case in dataset.cases)
        return replace(dataset, cases=tuple(cases))


def read_evaluation(folder: Path) -> Evaluation:
    """Read an evaluation's folder."""
    with understanding(folder):
        metrics = json.loads((folder / METRICS).read_bytes())
        if metrics["format_version"] > FORMAT_VERSION:
            raise ResultsError(
                f"{folder / METRICS}: is in format {metrics['format_version']}, and this version "
                f"of cad reads up to {FORMAT_VERSION}. Upgrade mammo-cad."
            )
        return Evaluation(
            folder,
            metrics,
            froc=[froc_point(row) for row in _rows(folder / "froc.csv", "false_marks")],
            rates=[_rates(row) for row in _rows(folder / "iterations.csv", "learner")],
            lesions=[_lesion(row) for row in _rows(folder / "lesions.csv", "image")],
            changes=[_change(row) for row in _rows(folder / "changes.csv", "image")],
            thresholds={
                row["image"]: _number(row["threshold"])
                for row in _rows(folder / "folds.csv", "image")
                if row["repeat"] == "1"
            },
        )


@contextmanager
def understanding(folder: Path) -> Iterator[None]:
    """Turn a missing file, field or column into one line that names the folder."""
    try:
        yield
    except OSError as error:
        raise ResultsError(f"{error.filename}: cannot be read ({error.strerror}).") from error
    except (ValueError, LookupError, TypeError, UndefinedError) as error:
        raise ResultsError(
            f"{folder}: its evaluation is damaged ({type(error).__name__}: {error}). "
            "Run `cad evaluate` to make it again."
        ) from error


def froc_point(row: Mapping[str, Any]) -> FrocPoint:
    """Return a row of froc.csv as a point."""
    return FrocPoint(*(_number(str(row[column])) for column in FrocPoint._fields))


def _rows(path: Path, first_column: str) -> list[Row]:
    return [row for _, row in read_sheet(path, required=[first_column]).records()]


def _number(cell: str) -> float:
    """Return a cell's number, or NaN for an empty one, which stands for an undefined value."""
    return _required(cell) if cell else math.nan


def _required(cell: str) -> float:
    number = parse_number(cell)
    if number is None:
        raise ValueError(f"{cell!r} is not a number")
    return number


def _box(row: Row) -> Box:
    return Box(*(_required(row[edge]) for edge in Box._fields))


def _rates(row: Row) -> Rates:
    numbers = (_number(row[column]) for column in Rates._fields[3:])
    return Rates(row["learner"], row["blocks"], int(_required(row["iteration"])), *numbers)


def _lesion(row: Row) -> Lesion:
    score, threshold = _number(row["score"]), _number(row["threshold"])
    found = _required(row["found"]) == 1
    extra = {column: cell for column, cell in row.items() if column not in _LESION_COLUMNS}
    return Lesion(row["image"], row["patient"], _box(row), score, threshold, found, extra)


def _change(row: Row) -> Change:
    scores = _number(row["score_start"]), _number(row["score_final"])
    return Change(row["image"], _box(row), *scores, row["change"])


def _keep_marks(case: Case, boxes: list[Box]) -> Case:
    kept = tuple(
        mark
        for mark in case.clusters
        if any(math.dist(mark.region.bounds, box) <= 2 * _SAME_BOX_PX for box in boxes)
    )
    return replace(case, clusters=kept, complete=case.complete and kept == case.clusters)
