"""The cells of an Excel or OpenDocument workbook, as text."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from cad.errors import DatasetError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_UNPACKED_BYTES = 256 << 20

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DIGITS = 15  # as many as a spreadsheet shows, so that 0.1 + 0.2 reads as 0.3


def is_workbook(path: Path) -> bool:
    """Tell whether a file starts as a workbook does, whatever its name."""
    try:
        with path.open("rb") as file:
            return file.read(len(_ZIP)) in (_ZIP, _OLD_EXCEL)
    except OSError:
        return False  # reading it as text says why


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet, from cell A1. A merged cell fills all its rows."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"over the limit of {MAX_UNPACKED_BYTES >> 20} MB unpacked")
        return dict(_sheets(path))
    except Exception as error:  # each kind of workbook has its own errors
        raise DatasetError(
            f"{path}: cannot be read as a workbook ({error}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from error


def _sheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name)
            rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            yield about.name, rows


def _text(cell: object) -> str:
    return f"{cell:.{_DIGITS}g}" if isinstance(cell, float) else str(cell)
