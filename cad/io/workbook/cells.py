"""What the readers of all kinds of workbook share."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, time, timedelta
from typing import IO
from xml.etree.ElementTree import Element, iterparse

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its value

Rows = dict[int, list[str]]  # by their number from 1, each from column A

_DIGITS = 15  # as many as a spreadsheet shows, so that 0.1 + 0.2 reads as 0.3
_DAY_ZERO = {False: datetime(1899, 12, 30), True: datetime(1904, 1, 1)}
_DAY_S = 86_400
_LONGEST_TEXT_BYTES = 1 << 20  # Excel's longest cell has 32,767 characters
_MOST_HELD = 500_000  # XML elements in memory; a row of 16,384 cells has far fewer


class Cells:
    """A workbook's sheets as they are read. Only rows that hold something take room."""

    def __init__(self, max_rows: int, max_cells: int) -> None:
        self.sheets: dict[str, Rows] = {}
        self._max_rows, self._max_cells = max_rows, max_cells
        self._row_count = self._cell_count = 0
        self._rows: Rows = {}

    def begin(self, sheet: str) -> None:
        """Start on another sheet."""
        self._rows = self.sheets[sheet] = {}

    def put(self, row: int, column: int, text: str) -> None:
        """Fill a cell of the row with this number, in a column counted from 0."""
        if text.strip():
            cells = self._rows.setdefault(row, [])
            missing = column + 1 - len(cells)
            self._row_count += not cells
            self._cell_count += max(missing, 1)
            if self._row_count > self._max_rows or self._cell_count > self._max_cells:
                limit = f"{self._max_rows:,} rows or {self._max_cells:,} cells"
                raise ValueError(f"it is over the limit of {limit}")
            cells += [""] * missing
            cells[column] = text

    def merge(self, ranges: Iterable[tuple[int, int, int]]) -> None:
        """Copy the first cell of each (first row, last row, column) to the rows in use below."""
        used = sorted(self._rows)
        for first, last, column in ranges:
            for text in filter(None, self._rows.get(first, [])[column : column + 1]):
                for row in used[bisect_right(used, first) : bisect_right(used, last)]:
                    self.put(row, column, text)


def number_text(number: float, code: str = "") -> str:
    """Return a number in full, with the leading zeros of a format's ``code`` such as 00000."""
    is_padded = set(code) == {"0"} and number.is_integer()
    return f"{number:.{_DIGITS}g}".zfill(len(code) * is_padded)


def date_text(days: float, *, from_1904: bool) -> str:
    """Return Excel's count of days as a date, a time of day, or both."""
    try:
        moment = _DAY_ZERO[from_1904] + timedelta(seconds=round(days * _DAY_S))
    except OverflowError:  # a long number in a column that was once formatted for dates
        return number_text(days)
    if 0 <= days < 1:
        return str(moment.time())
    return str(moment.date() if moment.time() == time() else moment)


def local(name: str) -> str:
    """Return an XML name without its namespace, which differs between a format's editions."""
    return name.rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """Return an element's attributes by their local names."""
    return {local(name): value for name, value in element.items()}


class _Metered:
    """A file that gives up on one endless text, which the parser would gather whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.unparsed = file, 0

    def read(self, size: int = -1, /) -> bytes:
        self.unparsed += size
        if self.unparsed > _LONGEST_TEXT_BYTES:
            raise ValueError(f"a cell is over the limit of {_LONGEST_TEXT_BYTES >> 20} MB")
        return self._file.read(size)


def elements(
    file: IO[bytes], whole: Collection[str], opening: Collection[str] = ()
) -> Iterator[tuple[str, Element]]:
    """Yield some elements of an XML file with their local names, and keep none.

    Args:
        file: The XML.
        whole: The names of those to yield with all that they hold.
        opening: The names of those to yield as they open, for their attributes.
    """
    above: list[Element] = []
    wanted: Element | None = None
    held = 0
    source = _Metered(file)
    for event, element in iterparse(source, ("start", "end")):
        source.unparsed = 0
        if event == "start":
            held += 1
            if held > _MOST_HELD:
                raise ValueError(f"a row is over the limit of {_MOST_HELD:,} parts")
            if wanted is None:
                above.append(element)
                if (name := local(element.tag)) in whole:
                    wanted = element
                elif name in opening:
                    yield name, element
        elif wanted is None or element is wanted:
            if wanted is not None:
                yield local(wanted.tag), wanted
            above.pop()
            wanted, held = None, len(above)
            if above:
                del above[-1][:]
