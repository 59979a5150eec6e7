"""What a user asks an archive for: a list of accession numbers, or a range of dates."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from cad.errors import DatasetError, SettingsError
from cad.io.delimited import Row, Sheet, column_key, read_sheet, read_text
from cad.io.workbook import is_workbook

_COLUMNS = (
    *(
        f"{word}{gap}{ending}"
        for word in ("accession", "acc")
        for ending in ("number", "numbers", "no", "nr", "num", "nbr", "id")
        for gap in ("_", "")
    ),
    *("accession", "accessions", "acc"),
)
_WILDCARD = re.compile(r"[*?\\\x00-\x1f]")  # one would fetch other women's studies
# How an export guards leading zeros from a spreadsheet, and what a column with gaps is in pandas.
_DRESSED = re.compile(r"""="(.*)"|'(.*?)'?|(\d+)\.0""")
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff]")  # copied from a page
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def read_accessions(path: Path, column: str | None = None) -> dict[str, int]:
    """Return each accession number of a list or a table, as text, with the row where it first is.

    Args:
        path: One number to a line, or a table.
        column: The table's column, if its name is no usual one.
    """
    return _first_rows(((row, _bare(cell)) for row, cell in _cells(path, column)), str(path))


def _bare(cell: str) -> str:
    text = _INVISIBLE.sub("", cell).strip()
    return "".join(found.groups("")) if (found := _DRESSED.fullmatch(text)) else text


def accession_rows(accessions: Iterable[str]) -> dict[str, int]:
    """Do the same for a program's list, whose rows count from 1."""
    listed = list(accessions)
    if not all(isinstance(each, str) for each in listed):
        raise SettingsError("Give accession numbers as text, in which leading zeros are kept.")
    return _first_rows(enumerate(map(str.strip, listed), start=1), "The list")


def _first_rows(cells: Iterable[tuple[int, str]], source: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for number, cell in cells:
        if fault := _fault(cell):
            raise DatasetError(f"{source}, row {number}: {fault}")
        if cell:
            found.setdefault(cell, number)
    if not found:
        raise DatasetError(f"{source}: holds no accession number. Write one on each line.")
    return found


def _fault(text: str) -> str:
    """Say why a text cannot be searched for as an accession number, if it cannot."""
    if _WILDCARD.search(text):
        return f"{text!r} holds a wildcard, a backslash or a line break. Write each number in full."
    if _ROUNDED.fullmatch(text):
        return f"a spreadsheet has rounded {text!r}. Export the column again, formatted as text."
    return ""


def read_days(dates: Sequence[date | str]) -> tuple[date, date]:
    """Return the ends of a range of dates."""
    if len(dates) != 2:
        raise SettingsError("--dates takes two days, the first and the last.")
    start, end = map(_day, dates)
    if start > end:
        raise SettingsError(f"--dates runs backwards, from {start} to {end}. Give the first first.")
    return start, end


def _day(value: date | str) -> date:
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if found := re.fullmatch(r"([12]\d{3})[-/.]?(\d\d)[-/.]?(\d\d)", str(value).strip()):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    raise SettingsError(f"--dates: {value!r} is no date with its year first. Write 2024-03-31.")


def _cells(path: Path, column: str | None) -> list[tuple[int, str]]:
    keys = (column_key(column),) if column else _COLUMNS
    try:
        sheet = read_sheet(path, required=[keys], check=False)
    except DatasetError:
        if column:
            raise
        return _listed(_only(read_sheet(path)))
    names = list(map(column_key, sheet.header))
    index = next(names.index(key) for key in keys if key in names)
    for row in _only(sheet).rows:
        if len(row.cells) > len(names):
            raise DatasetError(
                f"{path}, row {row.number}: has more cells than the header. Write one accession "
                "number in each row."
            )
        sheet.check(Row(row.number, ("",) * index + (row.cells[index],)))
    return [(row.number, row.cells[index]) for row in sheet.rows]


def _only(sheet: Sheet) -> Sheet:
    if sheet.warnings:
        raise DatasetError(
            f"{sheet.path}: may have accession numbers on several sheets. Put them on one, under "
            "the heading accession."
        )
    return sheet


def _listed(sheet: Sheet) -> list[tuple[int, str]]:
    """With no header, the first row is a number too."""
    if any(len(cells) > 1 for cells in (sheet.header, *(row.cells for row in sheet.rows))):
        raise DatasetError(
            f"{sheet.path}: has several columns, and none is called accession. Name the right "
            "one with --column, or write one number on each line."
        )
    if is_workbook(sheet.path):
        first = sheet.rows[0].number - 1 if sheet.rows else 1
    else:
        first = read_text(sheet.path).partition(sheet.header[0])[0].count("\n") + 1
    return [(first, sheet.header[0]), *((row.number, row.cells[0]) for row in sheet.rows)]
