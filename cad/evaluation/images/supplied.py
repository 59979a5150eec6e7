"""Another tool's detections, read from a table so that they can be judged like ours."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cad.errors import DatasetError
from cad.findings import Cluster, Result
from cad.io.datasets import problem_list
from cad.io.delimited import parse_number, read_sheet
from cad.io.images.header import Header
from cad.io.images.spacing import choose_spacing, given_spacing
from cad.io.names import folded, image_stem
from cad.marks import Box, Case

_POINT = ("x", "y")
_DRAWN_MM = 5.0  # the side of the box that stands for a bare point in a picture


class Supplied(NamedTuple):
    """A result for each case, listing all its rows, and what a user should know about the table."""

    results: list[Result]
    warnings: list[str]


class _Row(NamedTuple):
    x: float
    y: float
    box: Box | None
    score: float


def read_detections(
    path: Path, cases: Sequence[Case], headers: Sequence[Header], *, need_boxes: bool = False
) -> Supplied:
    """Read ``image,x,y,score``, or ``x0,y0,x1,y1`` in place of the point. No image is decoded.

    An image with no row, or with a row that holds only its name, has no detection.

    Args:
        path: The table. Its scores may have any scale, the higher the more suspicious.
        cases: The images that the tool was run on.
        headers: Each one's size and spacing.
        need_boxes: Refuse a row that has only a point.

    Raises:
        DatasetError: With every row that cannot be understood.
    """
    rows, strangers = _rows_by_case(path, cases, need_boxes)
    every = [row for own in rows.values() for row in own]
    if every and all(0 <= row.x <= 1 and 0 <= row.y <= 1 for row in every):
        raise DatasetError(
            f"{path}: every x and y is between 0 and 1. Give pixels, not shares of the image."
        )
    lowest = min((row.score for row in every), default=0.0)
    results = [
        _result(case, header, rows.get(case.name, []), path.stem, lowest)
        for case, header in zip(cases, headers, strict=True)
    ]
    outside = [
        result.image
        for result in results
        for each in result.clusters
        if not Box(-1, -1, result.width + 1, result.height + 1).contains(each.x, each.y)
    ]
    doubts = {
        "Images that the data set lacks are passed over": strangers,
        "Detections lie outside their image, so check that x is the column and y the row of the "
        "stored pixels": outside,
    }
    warnings = [
        f"{path}: {doubt} ({len(names):,}, such as {names[0]})."
        for doubt, names in doubts.items()
        if names
    ]
    return Supplied(results, warnings)


def _rows_by_case(
    path: Path, cases: Sequence[Case], need_boxes: bool
) -> tuple[dict[str, list[_Row]], list[str]]:
    """Return the rows under their case's name, and the names that fit no case."""
    finder = _Finder(cases, path.parent)
    rows: dict[str, list[_Row]] = defaultdict(list)
    problems, strangers = [], {}
    for number, cells in read_sheet(path, required=["image", "score"]).records():
        try:
            row = _row(cells, need_boxes)
            if name := finder.find(cells["image"]):
                rows[name] += [row] if row else []
            else:
                strangers[cells["image"]] = None
        except ValueError as error:
            problems.append(f"{path}, row {number}: {error}")
    if strangers and not rows and not problems:
        problems.append(
            f"{path}: names none of the data set's images. It has {next(iter(strangers))!r}, "
            f"and the data set has names such as {cases[0].name!r}."
        )
    if problems:
        raise DatasetError(problem_list(problems))
    return rows, list(strangers)


def _row(cells: Mapping[str, str], need_boxes: bool) -> _Row | None:
    def numbers(columns: Sequence[str]) -> list[float]:
        if not any(cells.get(column) for column in columns):
            return []
        parsed = {column: parse_number(cells.get(column, "")) for column in columns}
        for column, number in parsed.items():
            if number is None:
                raise ValueError(f"{column} is {cells.get(column, '')!r}. Give a number.")
        return [number for number in parsed.values() if number is not None]

    point, edges, score = numbers(_POINT), numbers(Box._fields), numbers(["score"])
    if not (point or edges or score):
        return None
    if not (cells["image"] and score and (point or edges)):
        raise ValueError("a detection needs an image, a score, and x,y or x0,y0,x1,y1.")
    if not edges:
        if need_boxes:
            raise ValueError("has no box, which --hit overlap needs. Add x0,y0,x1,y1.")
        return _Row(point[0], point[1], None, score[0])
    box = Box(*edges)
    if box.x1 <= box.x0 or box.y1 <= box.y0:
        raise ValueError("the box is empty. x1 and y1 are its far edges, not its size.")
    x, y = point or (middle - 0.5 for middle in box.centre)  # from pixels' corners to centres
    return _Row(x, y, box, score[0])


def _result(case: Case, header: Header, rows: Sequence[_Row], tool: str, lowest: float) -> Result:
    spacing, warnings = choose_spacing(header, given_spacing(case.spacing_mm, case.spacing_source))
    reach = math.ceil(_DRAWN_MM / 2 / spacing.mm)
    clusters = []
    for x, y, box, score in sorted(rows, key=lambda row: -row.score):
        x0, y0, x1, y1 = map(round, box or (x - reach, y - reach, x + reach + 1, y + reach + 1))
        size_mm = round(max(x1 - x0, y1 - y0) * spacing.mm, 1)
        clusters.append(Cluster(x, y, (x0, y0, x1, y1), score, size_mm))
    size = header.width, header.height
    return Result(case.name, *size, *spacing, tool, "", lowest, tuple(clusters), (), warnings)


class _Finder:
    """Finds the case that a table means: tools give other folders, and drop or change suffixes."""

    def __init__(self, cases: Sequence[Case], folder: Path) -> None:
        self._folder = folder
        self._names = {case.name for case in cases}
        self._by_path = {os.path.realpath(case.path): case.name for case in cases}
        self._by_stem: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for case in cases:
            parts = _parts(case.name)
            self._by_stem[parts[0]].append((parts, case.name))

    def find(self, written: str) -> str | None:
        if written in self._names:
            return written
        if name := self._by_path.get(os.path.realpath(self._folder / written)):
            return name
        given = _parts(written)
        fitting = [
            name
            for parts, name in self._by_stem.get(given[0], ())
            if all(a == b for a, b in zip(parts, given, strict=False))
        ]
        if len(fitting) > 1:
            raise ValueError(
                f"{written} could be {fitting[0]} or {fitting[1]}. Give its whole name."
            )
        return fitting[0] if fitting else None


def _parts(name: str) -> list[str]:
    """Return the file's stem, then its folders from the innermost out."""
    return folded(image_stem(name.replace("\\", "/").removeprefix("./"))).split("/")[::-1]
