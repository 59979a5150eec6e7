"""Our own layout: a table with one row for each annotation."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cad.core.geometry import Box, Region
from cad.errors import DatasetError, SettingsError
from cad.io.annotations.labels import (
    MEANINGS_FILE,
    NO_CLASS,
    Kind,
    Label,
    Meaning,
    Vocabulary,
    class_name,
    kind_of,
    refined,
)
from cad.io.annotations.masks import MaskFile
from cad.io.annotations.meanings import read_meanings
from cad.io.annotations.shapes import Drawing, Form, shape_of
from cad.io.datasets.folders import TABLE_SUFFIXES
from cad.io.datasets.layouts.marks_cells import Record, Separators, records_of
from cad.io.datasets.layouts.marks_columns import (
    IMAGE_KEYS,
    REGIONS,
    Columns,
    Geometry,
    Place,
    columns_of,
    unused_column_warnings,
)
from cad.io.datasets.layouts.marks_paths import Files
from cad.io.datasets.listing import UNPLACED_CALCIUM, Entry, Listing, number_in
from cad.io.datasets.moved import FILE_ID
from cad.io.datasets.progress import Progress, tracked
from cad.io.delimited import Row, Sheet, column_key, parse_number, read_sheet
from cad.io.images.spacing import given_spacing
from cad.io.zip_folders import is_file

NAME = "marks.csv"
REVIEW_SIGNATURE = ("reader", "origin")  # no table but that of `cad review` has both

_NAMES = frozenset(f"marks{suffix}" for suffix in TABLE_SUFFIXES)
_LABELS = {label.value: label for label in Label}
_UNDERSTOOD = (Kind.CLUSTER, Kind.CALCIFICATION, Kind.NORMAL, Kind.OTHER)
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_SPACE = re.compile(r"\s")  # a no-break space looks like any other
_ROUNDING_PX = 2  # tools differ in how they round a box, and in whether its far edge counts


def is_source(path: Path) -> bool:
    """Tell whether this is the table, as text or as a workbook."""
    return path.name.lower() in _NAMES


def read(table: Path, progress: Progress | None = None) -> Listing:
    """List a table's rows."""
    sheet = read_sheet(table, required=[IMAGE_KEYS], check=False)
    columns = columns_of(sheet)
    records = records_of(sheet, columns)
    reader = _Reader(sheet, columns, records)
    listing = Listing(NAME, table.parent, warnings=[f"{table}: {each}" for each in sheet.warnings])
    silent = []
    for row, record in tracked(list(zip(sheet.rows, records, strict=True)), "Listing", progress):
        try:
            listing.entries.append(entry := reader.entry(row, record))
            silent += [record] * entry.is_blank
        except DatasetError as error:
            listing.problems.append(str(error))
            listing.entries += reader.unread_row(record)
    listing.warnings += unused_column_warnings(sheet, columns, silent)
    return listing


class _Reader:
    """Reads rows, knowing what the whole table shows."""

    def __init__(self, sheet: Sheet, columns: Columns, records: Sequence[Record]) -> None:
        self.sheet, self.columns, self.coordinates = sheet, columns, columns.coordinates
        self.separators = Separators(sheet, columns, records)
        label = columns.roles.get("label", "label")  # a `class` may be a pathology too
        self.carried = [*columns.others, *[label] * (label != "label")]
        self.unread_places, self.image_size = columns.unread_places, columns.image_size
        self.unread_extents = columns.unread_extents
        self.files = Files(sheet.path.parent)
        names = set(map(self.name, records)) - {""}
        self.vocabulary = Vocabulary(names, read_meanings(sheet.path.parent))

    def cell(self, record: Record, role: str) -> str:
        return record.get(self.columns.roles.get(role, ""), "")

    def entry(self, row: Row, record: Record) -> Entry:
        where = f"{self.sheet.path}, row {row.number}"
        self.sheet.check(row)
        self.separators.check(row, record, where)
        meaning = self.meaning(record, where)
        if meaning.label in (None, Label.UNMARKED) and self.lacks_a_lookup(row):
            meaning = Meaning(Label.UNMARKED, "A row of #N/A leaves its image unmarked.")
        image, doubts = self.path(record, "image", where)
        entry = Entry(
            image,
            where,
            meaning.label,
            patient=_SPACE.sub(" ", unicodedata.normalize("NFC", self.cell(record, "patient"))),
            spacing_mm=self.spacing_mm(record, where),
            extra={key: record[key] for key in self.carried if record[key]},
            table=self.sheet.path,
            is_answer=all(key in record for key in REVIEW_SIGNATURE),
            vocabulary=self.vocabulary,
            is_blank=not (self.cell(record, "label") or self.is_placed(record)),
            doubts=(*doubts, meaning.doubt) if meaning.doubt else doubts,
        )
        if meaning.kind and self.is_placed(record):
            entry = self.with_calcium(replace(entry, kind=meaning.kind), record)
        return self.with_slice(self.with_region(entry, record), record)

    def with_calcium(self, entry: Entry, record: Record) -> Entry:
        """Keep the outline of calcium that is no cluster. No result hangs on it."""
        try:
            if self.cell(record, "mask"):
                return replace(entry, calcium=MaskFile(self.path(record, "mask", entry.where)[0]))
            place = self.place(record, entry.where)
            x, y, *rest = numbers = [number_in(record, key, entry.where) for key in place.keys]
            region = place.region(numbers, entry.where) if rest else Box(x, y, x + 1, y + 1)
        except DatasetError:
            return replace(entry, doubts=(*entry.doubts, UNPLACED_CALCIUM))
        return replace(entry, calcium=region)

    def with_slice(self, entry: Entry, record: Record) -> Entry:
        cell = record.get(self.columns.slice, "")
        if not cell or (entry.region is None and entry.calcium is None):
            return entry
        number = parse_number(cell)
        if number is not None and number >= 1 and number.is_integer():
            return replace(entry, slice=int(number))
        doubt = "A slice that is no whole number from 1 is not used. If yours count from 0, add 1."
        return replace(entry, doubts=(*entry.doubts, doubt))

    def unread_row(self, record: Record) -> list[Entry]:
        """A row that cannot be read is not absent: its image is not fully annotated."""
        path, _ = self.files.find(self.cell(record, "image"), "images")
        return [Entry(path, label=Label.UNMARKED, table=self.sheet.path)] * is_file(path)

    def lacks_a_lookup(self, row: Row) -> bool:
        """Tell whether a spreadsheet failed to look up a row's label or region."""
        keys = {*self.coordinates, *map(self.columns.roles.get, ("label", "mask"))}
        cells = zip(self.sheet.header, row.cells, strict=False)
        return any(cell.upper() == "#N/A" and column_key(name) in keys for name, cell in cells)

    def unheeded(self, record: Record) -> tuple[str, ...]:
        """Return a doubt for each cell that would turn a region, or put it on another slice."""
        return tuple(
            f"The column {key} is not used, so its regions are read upright and on their image."
            for key, plain in self.columns.unheeded.items()
            if parse_number(record[key]) not in (None, *plain)
        )

    def has_region(self, record: Record) -> bool:
        """Zeros stand for no region, as does a size alone, which may be the image's."""
        rows = ([record[key] for key in place.keys] for place in self.columns.places)
        return any(
            cell.strip("0.,") for cells in rows for cell in (cells if all(cells) else cells[:2])
        )

    def is_placed(self, record: Record) -> bool:
        return bool(self.has_region(record) or self.cell(record, "mask") or self.unread(record))

    def unread(self, record: Record) -> list[str]:
        """Return the columns that seem to give a row's region in a way that is not understood."""
        numbers = {key: _NUMBER.findall(record[key]) for key in self.unread_places}
        return (
            [key for key in numbers if numbers[key]] if sum(map(len, numbers.values())) > 1 else []
        )

    def name(self, record: Record) -> str:
        """Return a row's label. In another column than ours, it is the name of a class."""
        cell = self.cell(record, "label")
        if self.columns.roles.get("label", "label") == "label" or column_key(cell) in _LABELS:
            return cell
        name = class_name(cell, is_one_of_several=True)
        if not self.is_placed(record):
            return name if cell else ""
        return refined(name, (record[key] for key in self.columns.notes))

    def meaning(self, record: Record, where: str) -> Meaning:
        name, column = self.name(record), self.columns.roles.get("label")
        is_placed = self.is_placed(record)
        if not name and column == "label":
            doubt = "Regions with no label are left unmarked." if is_placed else ""
            return Meaning(Label.UNMARKED, doubt)
        if not name:
            return Meaning(Label.CLUSTER if is_placed else None)
        if self.vocabulary.stated(name):
            return _for_a_row(self.vocabulary.meaning(name), is_placed, name)
        if label := _LABELS.get(column_key(name)):
            return _for_a_row(Meaning(label), is_placed, name)
        if kind_of(name) in _UNDERSTOOD:
            return _for_a_row(self.vocabulary.meaning(name), is_placed, name)
        if column == "label":
            raise DatasetError(
                f"{where}, column label: {name!r} is no label. Use cluster, clear, normal, "
                f"positive or unmarked, or say what it means in {MEANINGS_FILE}."
            )
        if is_placed and kind_of(name) is Kind.VAGUE:
            return self.vocabulary.meaning(name)
        cell = self.cell(record, "label") or NO_CLASS
        doubt = f"The {column} {cell!r} does not say whether it is a cluster, so its images stay"
        return Meaning(Label.UNMARKED, f"{doubt} unmarked. Say what it means in {MEANINGS_FILE}.")

    def with_region(self, entry: Entry, record: Record) -> Entry:
        where = entry.where
        if entry.label is Label.NORMAL and self.has_region(record):
            raise DatasetError(
                f"{where}, column {self.columns.roles['label']}: normal is said of a whole image, "
                "but the row has a region. Label it clear, or empty the region."
            )
        if entry.label not in (Label.CLUSTER, Label.CALCIFICATION, Label.CLEAR):
            return entry
        said, entry = entry.label, replace(entry, doubts=entry.doubts + self.unheeded(record))
        label = Label.CLEAR if entry.label is Label.CLEAR else Label.CLUSTER
        if self.cell(record, "mask"):
            is_labelled = self.columns.roles.get("label") == "label"
            path, doubts = self.path(record, "mask", where)
            mask = MaskFile(path, empty_is_normal=not is_labelled)
            return replace(entry, label=label, region=mask, doubts=entry.doubts + doubts)
        place = self.place(record, where)
        numbers = [number_in(record, key, where) for key in place.keys]
        if place.geometry is not Geometry.POINT:
            region = place.region(numbers, where)
            return replace(entry, label=label, region=region, size=self.drawn_at(record, region))
        if label is Label.CLEAR or max(numbers) <= 1:
            raise DatasetError(f"{where}: has only a point. Give {REGIONS}, in pixels.")
        point = shape_of(Form.POINT, numbers, said.value)
        doubts = tuple(
            f"The column {key} is not understood, so x and y are read as a point. For a region, "
            f"give {REGIONS}, in pixels."
            for key in self.unread_extents
            if parse_number(record[key])
        )
        return replace(
            entry, region=Drawing([point]), vocabulary=Vocabulary(), doubts=entry.doubts + doubts
        )

    def drawn_at(self, record: Record, region: Region) -> tuple[int, int] | None:
        """Return the image's size if the row gives it. A width and height may be the box's own."""
        width, height = (round(parse_number(record.get(key, "")) or 0) for key in self.image_size)
        (x0, y0, x1, y1), (x, y) = region.bounds, region.centre
        is_own = max(abs(x1 - x0 - width), abs(y1 - y0 - height)) <= _ROUNDING_PX
        return (width, height) if x < width and y < height and not is_own else None

    def place(self, record: Record, where: str) -> Place:
        """Return the first region that a row fills, or else the one that it comes nearest to."""
        begun = [place for place in self.columns.places if any(map(record.get, place.keys))]
        if begun:
            return max(begun, key=lambda at: sum(bool(record[k]) for k in at.keys) / len(at.keys))
        if unread := self.unread(record):
            raise DatasetError(
                f"{where}: the region in {', '.join(unread)} is not understood. "
                f"Give it in columns named {REGIONS}."
            )
        raise DatasetError(f"{where}: has no region. Fill in {REGIONS}; or label it positive.")

    def spacing_mm(self, record: Record, where: str) -> float | None:
        if not self.cell(record, "spacing_mm"):
            return None
        column = self.columns.roles["spacing_mm"]
        spacing_mm = number_in(record, column, where)
        try:
            given_spacing(spacing_mm)
        except SettingsError as error:
            raise DatasetError(f"{where}, column {column}: {error}") from None
        return spacing_mm

    def path(self, record: Record, role: str, where: str) -> tuple[Path, tuple[str, ...]]:
        """Return the image or the mask of a row, and any doubt about it."""
        if not (cell := self.cell(record, role)):
            raise DatasetError(
                f"{where}, column {self.columns.roles[role]}: is empty. Give the file's path."
            )
        path, was_sought = self.files.find(
            cell, f"{role}s", record.get(FILE_ID, "") * (role == "image")
        )
        doubt = (
            "A file is not at the path given, so the only one of that name below the table is used."
        )
        return path, (doubt,) * was_sought


def _for_a_row(meaning: Meaning, is_placed: bool, name: str) -> Meaning:
    """With a region, what is positive is a cluster; with none, a calcification is positive."""
    is_ours = name.lower() == Label.CLUSTER.value  # which promises a region
    if meaning.label is Label.POSITIVE and is_placed:
        return Meaning(Label.CLUSTER)
    if meaning.label in (Label.CLUSTER, Label.CALCIFICATION) and not (is_placed or is_ours):
        return Meaning(Label.POSITIVE, "Calcifications with no region make their image positive.")
    return meaning
