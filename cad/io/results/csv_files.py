"""The tables that sum up a run of detection. docs/detect.md describes their columns."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cad.findings import CLUSTER_COLUMNS, Result
from cad.io.delimited import write_csv


class FailedInput(NamedTuple):
    """An input that gave no result.

    Attributes:
        image: Its name in the run. Empty when the fault is a table's or a folder's.
        error: One line that names the file, the cause and the way out.
    """

    image: str
    error: str


def write_clusters(path: Path, results: Iterable[Result]) -> None:
    """Write one row for each cluster, taking the results one at a time."""
    write_csv(path, CLUSTER_COLUMNS, ([*row.values()] for each in results for row in each.rows()))


def write_failures(path: Path, failures: Iterable[FailedInput]) -> None:
    """Write one row for each input that failed."""
    write_csv(path, FailedInput._fields, failures)
