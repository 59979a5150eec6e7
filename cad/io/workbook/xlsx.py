"""Excel's workbooks since 2007 (ECMA-376).

openpyxl's read-only mode gives no merged cells, finds no sheet in a Strict workbook, and refuses a
whole file over a font or a fill that Excel accepts.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from cad.io.workbook.cells import (
    UNCALCULATED,
    Cells,
    attributes,
    date_text,
    elements,
    local,
    number_text,
)

_DATE_FORMATS = frozenset(map(str, (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59))))
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')  # of a number's format, as the "mm" in 0 "mm"
_ESCAPE = re.compile(r"_x(00[0-9A-F]{2})_")


@dataclass
class _Book:
    """What a cell may refer to."""

    strings: list[str]
    formats: list[str]  # the code of each style's
    from_1904: bool


def read(archive: ZipFile, cells: Cells) -> None:
    """Read each visible sheet."""
    main = dict(_links(archive, "").values())["officeDocument"]
    if main.endswith(".bin"):
        raise ValueError("binary .xlsb workbooks are not read")
    links = _links(archive, main)
    parts = dict(links.values())
    about = [(tag, attributes(each)) for tag, each in _of(archive, main, "sheet", "workbookPr")]
    book = _Book(
        [_string(each) for _, each in _of(archive, parts.get("sharedStrings"), "si")],
        _formats(archive, parts.get("styles")),
        any(said.get("date1904") in ("1", "true") for _, said in about),
    )
    for tag, said in about:
        if tag == "sheet" and said.get("state", "visible") == "visible":
            cells.begin(said["name"])
            _read_sheet(_of(archive, links[said["id"]][1], "row", "mergeCell"), book, cells)


def _read_sheet(parts: Iterator[tuple[str, Element]], book: _Book, cells: Cells) -> None:
    row, merged = 0, []
    for tag, element in parts:
        if tag == "mergeCell":
            first, _, last = element.attrib["ref"].partition(":")
            merged.append((_row(first), _row(last or first), _column(first)))
            continue
        row, column = int(element.get("r", row + 1)), -1
        for cell in element:
            column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if len(cell):
                cells.put(row, column, _text(cell, book))
    cells.merge(merged)


def _text(cell: Element, book: _Book) -> str:
    parts = {local(part.tag): part for part in cell}
    kind, value = cell.get("t", "n"), parts["v"].text if "v" in parts else None
    if "is" in parts:
        return _string(parts["is"])
    if not value:  # a formula may well give an empty string
        return UNCALCULATED if "f" in parts and not (kind == "str" and "v" in parts) else ""
    if kind == "s":
        return book.strings[int(value)]
    if kind == "b":
        return str(value in ("1", "true"))
    if kind != "n":  # an error, a formula's string, or a date as ISO writes it
        return value
    style = int(cell.get("s", 0))
    code = "".join(book.formats[style : style + 1])
    if re.search("[dmyhs]", code):
        return date_text(float(value), from_1904=book.from_1904)
    return number_text(float(value), code)


def _string(item: Element) -> str:
    """Join the runs of a text, without the guides to its pronunciation."""
    runs = (part for part in item if local(part.tag) != "rPh")
    text = "".join(each.text or "" for run in runs for each in run.iter() if local(each.tag) == "t")
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _formats(archive: ZipFile, part: str | None) -> list[str]:
    codes, styles = dict.fromkeys(_DATE_FORMATS, "d"), []
    for tag, listed in _of(archive, part, "numFmts", "cellXfs"):
        for each in listed:
            if tag == "cellXfs":
                styles.append(codes.get(each.get("numFmtId", ""), ""))
            else:
                code = _LITERAL.sub("", each.get("formatCode", "")).lower()
                codes[each.attrib["numFmtId"]] = code
    return styles


def _links(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """Return the kind and the name of each part that a part refers to, by the link's id."""
    folder, name = posixpath.split(part)
    listed = _of(archive, posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for _, link in listed
    }


def _of(archive: ZipFile, part: str | None, *names: str) -> Iterator[tuple[str, Element]]:
    """Yield some elements of a part. Writers differ in the case and the slashes of its name."""
    if part:
        members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        with archive.open(members.get(part.lower(), part)) as file:
            yield from elements(file, names)


def _row(reference: str) -> int:
    return int(reference.lstrip("$ABCDEFGHIJKLMNOPQRSTUVWXYZ"))


def _column(reference: str) -> int:
    return _column_of(reference.rstrip("$0123456789"))


@lru_cache(maxsize=1024)
def _column_of(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"{letters!r} is no column")
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("@"), letters, 0) - 1
