"""OpenDocument spreadsheets, as LibreOffice saves them."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from cad.io.workbook.cells import UNCALCULATED, Cells, attributes, elements, local, number_text

CONTENT = "content.xml"

_MOST_SPACES = 100  # in a run, which the file gives by its length


def read(archive: ZipFile, cells: Cells) -> None:
    """Read each visible sheet."""
    hidden, is_visible, row = set(), False, 1
    merged: list[tuple[int, int, int]] = []
    with archive.open(CONTENT) as file:
        for tag, element in elements(file, ("style", "table-row"), opening=("table",)):
            said = attributes(element)
            if tag == "style":
                if any(attributes(part).get("display") == "false" for part in element):
                    hidden.add(said["name"])
            elif tag == "table":
                cells.merge(merged)
                is_visible, row, merged = said.get("style-name") not in hidden, 1, []
                if is_visible:
                    cells.begin(said.get("name", ""))
            elif is_visible:
                rows = range(row, row := row + int(said.get("number-rows-repeated", 1)))
                for column, text, span in _filled(element):
                    merged += [(rows.start, rows.start + span - 1, column)] * (span > 1)
                    for number in rows:
                        cells.put(number, column, text)
    cells.merge(merged)


def _filled(row: Element) -> Iterator[tuple[int, str, int]]:
    """Yield the column, the text and the height in rows of each cell that holds something."""
    column = 0
    for cell in row:
        said = attributes(cell)
        columns = range(column, column := column + int(said.get("number-columns-repeated", 1)))
        if (text := _text(cell, said)).strip():
            yield from ((each, text, int(said.get("number-rows-spanned", 1))) for each in columns)


def _text(cell: Element, said: dict[str, str]) -> str:
    lines = [_line(part) for part in cell if local(part.tag) == "p"]  # a comment is no line
    if said.get("value-type") != "error":
        if "value" in said:
            shown = "".join(lines)
            return number_text(float(said["value"]), "0" * len(shown) * shown.isdecimal())
        if "date-value" in said:
            return said["date-value"].removesuffix("T00:00:00").replace("T", " ")
        if "boolean-value" in said:
            return said["boolean-value"].capitalize()
    if lines or "string-value" in said:
        return said.get("string-value") or "\n".join(lines)
    return UNCALCULATED if "formula" in said else ""


def _line(element: Element) -> str:
    spaces = min(int(attributes(element).get("c", 1)), _MOST_SPACES)
    blank = {"s": " " * spaces, "tab": "\t", "line-break": "\n"}.get(local(element.tag), "")
    return blank + (element.text or "") + "".join(_line(at) + (at.tail or "") for at in element)
