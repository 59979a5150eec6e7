"""Another tool's detections, read from a table so that they can be judged like ours."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cad.core.findings import Cluster, Result
from cad.core.geometry import Box, middle_of
from cad.core.marks import Case
from cad.errors import DatasetError
from cad.io.datasets import problem_list
from cad.io.datasets.layouts.marks_cells import Record, Separators, records_of
from cad.io.datasets.layouts.marks_columns import IMAGE_KEYS, Geometry, Place, columns_of
from cad.io.datasets.listing import number_in, warning_about
from cad.io.delimited import parse_number, read_sheet
from cad.io.images.header import Header
from cad.io.images.spacing import choose_spacing, given_spacing
from cad.io.path_matching import Image, Matches, match_paths
from cad.io.results.manifest import recorded_paths

_SCORE_KEYS = ("score", "confidence", "conf", "probability", "prob", "likelihood")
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
    suspicion: float | None
    slice: float | None


def read_detections(
    path: Path, cases: Sequence[Case], headers: Sequence[Header], *, need_boxes: bool = False
) -> Supplied:
    """Read ``image,x,y,score``, or ``x0,y0,x1,y1`` in place of the point. No image is decoded.

    The columns may have the other names that a table of annotations may. A detection in a
    volume may have a ``slice``, and any a ``suspicion``.
    An image with no row, or with a row that holds only its name, has no detection.

    Args:
        path: The table. Its scores may have any scale, the higher the more suspicious.
        cases: The images that the tool was run on.
        headers: Each one's size and spacing.
        need_boxes: Refuse a row that has only a point.

    Raises:
        DatasetError: With every row that cannot be understood.
    """
    table = _Table(path, need_boxes)
    rows, strangers = table.rows_by_case(cases)
    if strangers and not rows:
        raise DatasetError(
            f"{path}: names none of the data set's images. It has {strangers[0]!r}, "
            f"and the data set has names such as {cases[0].name!r}."
        )
    every = [row for own in rows.values() for row in own]
    if every and all(max(abs(row.x), abs(row.y)) <= 1 for row in every):
        raise DatasetError(
            f"{path}: every x and y is between 0 and 1. Give pixels, not shares of the image."
        )
    astray = [
        f"{path}: has a detection on slice {row.slice:g} of {case.name}, whose slices are 1 to "
        f"{header.frames}. Give the stored frame's number; if yours count from 0, add 1."
        for case, header in zip(cases, headers, strict=True)
        for row in rows.get(case.name, [])
        if header.frames > 1
        and row.slice is not None
        and row.slice not in range(1, header.frames + 1)
    ]
    if astray:
        raise DatasetError(problem_list(astray))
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
        "Check that x is the column and y the row of the stored pixels, since detections lie "
        "outside": outside,
    }
    warnings = [line for doubt, names in doubts.items() for line in warning_about(doubt, names)]
    return Supplied(results, [f"{path}: {each}" for each in (*table.doubts(), *warnings)])


class _Table:
    """Reads the rows of a table of detections."""

    def __init__(self, path: Path, need_boxes: bool) -> None:
        self._sheet = read_sheet(path, required=[IMAGE_KEYS, _SCORE_KEYS])
        self._columns, self._need_boxes = columns_of(self._sheet), need_boxes
        self._records = records_of(self._sheet, self._columns)
        self._image = self._columns.roles["image"]
        self._score = next(filter(self._columns.others.__contains__, _SCORE_KEYS))
        if self._columns.others.count(self._score) > 1:
            raise DatasetError(f"{path}: has several columns named {self._score}. Keep one.")

    def rows_by_case(self, cases: Sequence[Case]) -> tuple[dict[str, list[_Row]], list[str]]:
        """Return the rows under their case's name, and the names that fit no case."""
        separators = Separators(self._sheet, self._columns, self._records)
        rows: dict[str, list[_Row]] = defaultdict(list)
        problems, strangers = [], []
        written = dict.fromkeys(filter(None, (record[self._image] for record in self._records)))
        found, doubtful = _find_cases(written, cases, self._sheet.path.parent)
        for row, record in zip(self._sheet.rows, self._records, strict=True):
            where = f"{self._sheet.path}, row {row.number}"
            try:
                separators.check(row, record, where)
                detections = list(self._detection(record, where))
                if (cell := record[self._image]) in found:
                    rows[cases[found[cell]].name] += detections
                elif cell in doubtful:
                    raise DatasetError(f"{where}: {cell} {doubtful[cell]}. Give its whole name.")
                elif cell:
                    strangers.append(cell)
            except DatasetError as error:
                problems.append(str(error))
        if problems:
            raise DatasetError(problem_list(problems))
        return rows, strangers

    def doubts(self) -> Iterator[str]:
        """Yield what may have been understood otherwise than it was meant."""
        yield from self._sheet.warnings
        if not any(record[self._score] for record in self._records):
            yield "holds no detection, so every image counts as negative."
        for geometry, keys in self._columns.places:
            if geometry is Geometry.CORNER_AND_SIZE and keys[:2] == ("x", "y"):
                yield "x and y are taken as a box's top left corner. Name a centre cx and cy."
        label = self._columns.roles.get("label", "")
        if len(kinds := sorted({record.get(label, "") for record in self._records} - {""})) > 1:
            every = f"Every row counts as a detection of a cluster, whatever its {label}"
            yield from warning_about(every, kinds)

    def _detection(self, record: Record, where: str) -> Iterator[_Row]:
        """Yield the row's detection, unless it only names an image."""

        def numbers(place: Place) -> list[float]:
            return [number_in(record, key, where) for key in place.keys]

        begun = [place for place in self._columns.places if any(map(record.get, place.keys))]
        if not (begun or record[self._score]):
            return
        if not (begun and record[self._image]):
            raise DatasetError(
                f"{where}: a detection needs an image, a score, and x,y or x0,y0,x1,y1."
            )
        score = number_in(record, self._score, where)
        suspicion = parse_number(record.get("suspicion", ""))  # a tool may give it in words
        key = self._columns.slice
        number = number_in(record, key, where) if record.get(key) else None
        point = next((numbers(at) for at in begun if at.geometry is Geometry.POINT), None)
        if point and len(begun) == 1:
            if self._need_boxes:
                raise DatasetError(
                    f"{where}: has no box, which --hit overlap needs. Add x0,y0,x1,y1."
                )
            yield _Row(point[0], point[1], None, score, suspicion, number)
            return
        region = begun[0].region(numbers(begun[0]), where)
        x, y = point or middle_of(region)
        yield _Row(x, y, region.bounds, score, suspicion, number)


def _result(case: Case, header: Header, rows: Sequence[_Row], tool: str, lowest: float) -> Result:
    spacing, warnings = choose_spacing(header, given_spacing(case.spacing_mm, case.spacing_source))
    reach = math.ceil(_DRAWN_MM / 2 / spacing.mm)
    clusters, slices = [], header.frames if header.frames > 1 else None
    for x, y, box, score, suspicion, number in sorted(rows, key=lambda row: -row.score):
        x0, y0, x1, y1 = map(round, box or (x - reach, y - reach, x + reach + 1, y + reach + 1))
        size_mm = round(max(x1 - x0, y1 - y0) * spacing.mm, 1)
        at = int(number) if number and slices else None
        box_px = x0, y0, x1, y1
        clusters.append(Cluster(x, y, box_px, score, size_mm, suspicion=suspicion, slice=at))
    size = header.width, header.height
    found = tuple(clusters)
    return Result(case.name, *size, *spacing, tool, "", lowest, found, (), warnings, slices=slices)


def _find_cases(written: Collection[str], cases: Sequence[Case], folder: Path) -> Matches:
    """Find the case that each cell means: tools give other folders, and drop or change suffixes."""
    by_file = {os.path.realpath(case.path): index for index, case in enumerate(cases)}
    recorded, names = recorded_paths(folder), {case.name for case in cases}
    # What a results folder has on record needs no guess, even if the data set lacks that image.
    files = {cell: os.path.realpath(recorded.get(cell, folder / cell)) for cell in written}
    sure = {
        cell: by_file[file]
        for cell, file in files.items()
        if file in by_file and (cell in recorded or cell not in names)
    }
    spelt = {cell: str(recorded.get(cell, cell)) for cell in written if cell not in sure}
    images = [Image(case.path, case.name) for case in cases]
    rivals = (cases[index].path.as_posix() for index in sure.values())
    found, doubtful = match_paths([*spelt.values(), *rivals], images)
    return Matches(
        sure | {cell: found[text] for cell, text in spelt.items() if text in found},
        {cell: doubtful[text] for cell, text in spelt.items() if text in doubtful},
    )
