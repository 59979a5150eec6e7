"""The columns of a CSV file or a workbook."""

import re
from pathlib import Path

from cad.errors import DatasetError
from cad.io.delimited import Row, Sheet, read_sheet
from cad.io.tables.columns import Column, RawTable
from cad.io.tables.numbers import is_number

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
UNNAMED = "(unnamed)"
_WITH_UNIT = re.compile(r"([-+]?\d[\d.,]*)\s*((?:[^\W\d]|°)[^\s\d]*)")


def read_spreadsheet(path: Path) -> RawTable:
    """Return the columns that hold anything."""
    sheet = read_sheet(path)
    header, warnings = sheet.header, list(sheet.warnings)
    rows = [row for row in sheet.rows if row.cells != header]
    if notes := [row for row in rows if _is_note(row)]:
        rows = [row for row in rows if not _is_note(row)]
        warnings.append(
            f"{len(notes)} row(s) with only a first cell, of text, were passed over as notes, "
            f"beginning with row {notes[0].number}."
        )
    if not rows:
        raise DatasetError(f"{path}: has no rows below its header. Add a row for each example.")
    _refuse_long_rows(sheet, rows)
    if _is_data(header, rows):
        rows = [Row(sheet.rows[0].number - 1, header), *sheet.rows]
        header = tuple(f"column {i + 1}" for i in range(len(header)))
        warnings.append("The first row looks like data, not names, and was read as data.")
    columns = [
        Column(name or UNNAMED, _without_unit([_value(row.cells[i]) for row in rows]))
        for i, name in enumerate(header)
    ]
    return RawTable(
        path,
        [column for column in columns if column.name != UNNAMED or column.filled],
        [f"row {row.number}" for row in rows],
        decimal_mark="," if sheet.delimiter == ";" else None,
        warnings=warnings,
    )


def _value(cell: str) -> str | None:
    return None if cell.casefold() in MISSING else cell


def _without_unit(cells: list[str | None]) -> tuple[str | None, ...]:
    """Drop a unit, such as mm, that most of a column's values end in, if none has another."""
    matches = {cell: _WITH_UNIT.fullmatch(cell) for cell in set(cells) if cell is not None}
    numbers: dict[str | None, str] = {cell: match[1] for cell, match in matches.items() if match}
    units = {match[2] for match in matches.values() if match}
    if len(units) != 1 or 2 * len(numbers) <= len(matches):
        return tuple(cells)
    return tuple(numbers.get(cell, cell) for cell in cells)


def _is_note(row: Row) -> bool:
    first, *rest = row.cells
    return len(rest) > 1 and not any(rest) and not is_number(first)


def _refuse_long_rows(sheet: Sheet, rows: list[Row]) -> None:
    for row in rows:
        if len(row.cells) > len(sheet.header):
            raise DatasetError(
                f"{sheet.path}, row {row.number}: has {len(row.cells)} cells under a header of "
                f"{len(sheet.header)}. Name every column, and quote a cell that holds a "
                f"{sheet.delimiter or ','!r}."
            )


def _is_data(header: tuple[str, ...], rows: list[Row]) -> bool:
    """Names are neither numbers nor values of their own column, bar pandas' 0, 1, 2."""
    if header == tuple(map(str, range(len(header)))):
        return False
    return all(
        is_number(name) or _value(name) is None or any(row.cells[i] == name for row in rows)
        for i, name in enumerate(header)
    )
