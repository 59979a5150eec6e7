"""The tables that sum up a run of detection. docs/results.md describes their columns."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cad.core.findings import Row
from cad.io.delimited import write_csv

_TELLING_COLUMNS = 7  # later releases may add columns after these


class FailedInput(NamedTuple):
    """An input that gave no result.

    Attributes:
        image: Its name in the run. Empty when the fault is a table's or a folder's.
        error: One line that names the file, the cause and the way out.
    """

    image: str
    error: str


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write the ``columns`` of the ``rows`` to ``path``, taking the rows one at a time."""
    write_csv(path, columns, ([row[column] for column in columns] for row in rows))


def is_other_table(path: Path, columns: Sequence[str]) -> bool:
    """Tell whether ``path`` holds a user's own table, not ours with these ``columns``."""
    heading = ",".join(columns[:_TELLING_COLUMNS]).encode()
    try:
        with path.open("rb") as file:
            return not heading.startswith(file.read(len(heading)).rstrip(b"\0"))
    except OSError:
        return False


def write_failures(path: Path, failures: Iterable[FailedInput]) -> None:
    """Write a row to ``path`` for each of the ``failures``."""
    write_csv(path, FailedInput._fields, failures)
