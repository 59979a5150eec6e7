"""Excel's workbooks until 2003."""

import io
from pathlib import Path
from typing import Any

from cad.io.workbook.cells import Cells, date_text, number_text


def read(path: Path, cells: Cells) -> None:
    """Read each visible sheet."""
    import xlrd

    options = {"formatting_info": True, "ragged_rows": True}  # the first brings the merged cells
    book = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), **options)
    for sheet in book.sheets():
        if not sheet.visibility:
            cells.begin(sheet.name)
            for number, row in enumerate(sheet.get_rows(), start=1):
                for column, cell in enumerate(row):
                    cells.put(number, column, _text(cell, book))
            cells.merge((top + 1, end, left) for top, end, left, _ in sheet.merged_cells)


def _text(cell: Any, book: Any) -> str:
    import xlrd

    match cell.ctype:
        case xlrd.XL_CELL_NUMBER:
            shown = book.format_map.get(book.xf_list[cell.xf_index].format_key)
            return number_text(cell.value, getattr(shown, "format_str", None) or "")
        case xlrd.XL_CELL_DATE:
            return date_text(cell.value, from_1904=bool(book.datemode))
        case xlrd.XL_CELL_BOOLEAN:
            return str(bool(cell.value))
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
    return str(cell.value)
