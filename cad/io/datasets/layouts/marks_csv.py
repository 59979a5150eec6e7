"""Our own layout: a table with one row for each mark."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from cad.errors import DatasetError, SettingsError
from cad.io.annotations.regions import MaskFile
from cad.io.datasets.listing import Entry, Label, Listing, number_in
from cad.io.delimited import Sheet, column_key, read_sheet
from cad.io.images.spacing import given_spacing
from cad.marks import Box, Circle, Region

NAME = "marks.csv"

_BOX, _CIRCLE, _MASK = ("x0", "y0", "x1", "y1"), ("x", "y", "radius"), ("mask",)
_COLUMNS = ("image", "patient", "spacing_mm", "label", *_BOX, *_CIRCLE, *_MASK)
_NO_VALUE = ("na", "nan", "n/a", "null")  # how R, MATLAB and databases write an empty cell
_MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]?([.,])[0-9]{3}")
# Carried along under these names, they would be silently without effect.
_NEAR_MISSES = {
    "patient_id": "patient",
    "patientid": "patient",
    "spacing": "spacing_mm",
    "pixel_spacing": "spacing_mm",
    "labels": "label",
}


def is_source(path: Path) -> bool:
    """Tell whether this is the table."""
    return path.name.lower() == NAME


def read(table: Path) -> Listing:
    """List a table's rows."""
    sheet = read_sheet(table, required=["image"])
    keys = _checked_keys(sheet)
    listing = Listing(NAME, table.parent)
    for wrong, right in _NEAR_MISSES.items():
        if wrong in keys and right not in keys:
            listing.warnings.append(f"{table}: the column {wrong} is not used; name it {right}.")
    records = [_without_placeholders(record) for _, record in sheet.records()]
    decimal_marks, undecided = _decimal_marks(records), []
    for row, record in zip(sheet.rows, records, strict=True):
        where = f"{table}, row {row.number}"
        with listing.noting_problems():
            if len(row.cells) > len(keys):
                raise DatasetError(
                    f"{where}: has {len(row.cells)} cells under a header of {len(keys)}. "
                    f"Put quotation marks around any cell that holds {sheet.delimiter!r}."
                )
            _check_separators(record, decimal_marks, where)
            listing.entries.append(_entry(record, table.parent, where))
            if record.get("label") == "" and any(map(record.get, _BOX + _CIRCLE + _MASK)):
                undecided.append(f"row {row.number}")
    listing.warn(f"{table}: regions with no label are left unmarked", undecided)
    return listing


def _checked_keys(sheet: Sheet) -> list[str]:
    keys = [column_key(name) for name in sheet.header]
    for key, count in Counter(keys).items():
        if count > 1 and key in _COLUMNS:
            raise DatasetError(f"{sheet.path}: has {count} columns named {key}. Keep one.")
    return keys


def _without_placeholders(record: Mapping[str, str]) -> dict[str, str]:
    return {key: "" if cell.lower() in _NO_VALUE else cell for key, cell in record.items()}


def _decimal_marks(records: Iterable[Mapping[str, str]]) -> set[str]:
    """Return the signs that some coordinate proves to be decimal, as in 12.5 or 812,125."""
    cells = (record.get(column, "") for record in records for column in _BOX + _CIRCLE)
    sure = (cell for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
    return {mark for cell in sure for mark in ".," if mark in cell}


def _check_separators(record: Mapping[str, str], decimal_marks: set[str], where: str) -> None:
    for column in _BOX + _CIRCLE:
        found = _MAYBE_THOUSANDS.fullmatch(record.get(column, ""))
        if found and found[1] not in decimal_marks:
            raise DatasetError(
                f"{where}, column {column}: {found[0]} could be a fraction or thousands. "
                f"Write {found[0].replace(found[1], '')}, or {found[0]}0 for the fraction."
            )


def _entry(record: Mapping[str, str], folder: Path, where: str) -> Entry:
    label = _label(record, where)
    is_region = label in (Label.CLUSTER, Label.CLEAR)
    region = _region(record, folder, where) if is_region else None
    if label is Label.POSITIVE and any(
        record.get(key, "").strip("0.,") for key in _BOX + _CIRCLE + _MASK
    ):
        label, region = (
            Label.CLUSTER,
            _region(record, folder, where),
        )  # its place is known after all
    if label is Label.NORMAL and any(record.get(key, "").strip("0.,") for key in _BOX + _CIRCLE):
        raise DatasetError(
            f"{where}, column label: normal is said of a whole image, but the row has a region. "
            "Label it clear, or empty the region."
        )
    return Entry(
        _path(record, "image", folder, where),
        where,
        label,
        region,
        patient=record.get("patient", ""),
        spacing_mm=_spacing_mm(record, where),
        extra={key: cell for key, cell in record.items() if cell and key not in _COLUMNS},
    )


def _label(record: Mapping[str, str], where: str) -> Label | None:
    if "label" not in record:
        return Label.CLUSTER if any(map(record.get, _BOX + _CIRCLE + _MASK)) else None
    try:
        return Label(record["label"].lower() or Label.UNMARKED)
    except ValueError:
        raise DatasetError(
            f"{where}, column label: {record['label']!r} is no label. "
            "Use cluster, clear, normal, positive or unmarked."
        ) from None


def _region(record: Mapping[str, str], folder: Path, where: str) -> Region | MaskFile:
    if record.get("mask"):
        return MaskFile(_path(record, "mask", folder, where), empty_is_normal="label" not in record)
    if any(map(record.get, _BOX)):
        box = Box(*(number_in(record, column, where) for column in _BOX))
        for near, far in (("x0", "x1"), ("y0", "y1")):
            if getattr(box, far) <= getattr(box, near):
                raise DatasetError(
                    f"{where}, column {far}: {record[far]} is not past {near}, {record[near]}. "
                    "Give the far corner, not a width or height."
                )
        return box
    if any(map(record.get, _CIRCLE)):
        circle = Circle(*(number_in(record, column, where) for column in _CIRCLE))
        if circle.radius <= 0:
            raise DatasetError(f"{where}, column radius: must be above 0. Give it in pixels.")
        return circle
    raise DatasetError(f"{where}: has no region. Fill in x0, y0, x1, y1, or x, y, radius, or mask.")


def _spacing_mm(record: Mapping[str, str], where: str) -> float | None:
    if not record.get("spacing_mm"):
        return None
    spacing_mm = number_in(record, "spacing_mm", where)
    try:
        given_spacing(spacing_mm)
    except SettingsError as error:
        raise DatasetError(f"{where}, column spacing_mm: {error}") from None
    return spacing_mm


def _path(record: Mapping[str, str], column: str, folder: Path, where: str) -> Path:
    cell = record[column].replace("\\", "/")
    if not cell:
        raise DatasetError(f"{where}, column {column}: is empty. Give the file's path.")
    # A file copied from macOS may have its accents coded in the other way than the table does.
    spellings = (cell, unicodedata.normalize("NFC", cell), unicodedata.normalize("NFD", cell))
    paths = [folder / spelling for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])
