"""What sums up a results folder: its tables, its failures and its page."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cad.exams.tables import COLUMNS, Tables
from cad.io.results.csv_files import FailedInput, is_other_table, write_failures, write_table
from cad.io.results.folder import CLUSTERS, FAILURES, INDEX, load_result
from cad.workflows.detect_files import remove

_OUR_PAGE = b'<meta name="generator" content="mammo-cad'


def remove_summaries(out: Path) -> None:
    """Remove them before any result changes, so that a run that is stopped leaves none outdated."""
    remove([out / FAILURES, *(out / f"{table}.csv" for table in COLUMNS if _is_ours(out, table))])
    with suppress(OSError):
        if _OUR_PAGE in (out / INDEX).read_bytes():
            remove([out / INDEX])


def write_summaries(out: Path, tables: Tables, failures: Sequence[FailedInput]) -> list[str]:
    """Write them, and return a warning for each table whose name a user's own has taken."""
    warnings = []
    for table in COLUMNS:
        path = out / f"{table}.csv"
        if _is_ours(out, table):
            write_table(path, tables.columns(table), tables.rows(table))
        else:
            warnings.append(
                f"{path}: is not a table of cad, so it is left alone and the table of {table} "
                "is not written. Move it, or choose another --out."
            )
    if failures:
        write_failures(out / FAILURES, failures)
    if len(tables.done) + len(failures) > 1:
        from cad.reports.index import IndexPage

        page = IndexPage(out)
        for filed in tables.done:  # one by one, so that they are never all in memory
            page.add(filed.stem, load_result(out, filed))
        for failure in failures:
            page.add_failure(*failure)
        page.write()
    return warnings


def _is_ours(out: Path, table: str) -> bool:
    path = out / f"{table}.csv"
    return path.name == CLUSTERS or not is_other_table(path, COLUMNS[table])
