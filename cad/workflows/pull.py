"""``cad pull``: from a hospital's archive to folders of mammograms that name nobody."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue

from cad.batch.workers import Progress
from cad.errors import ResultsError, SettingsError
from cad.io.delimited import read_sheet, write_csv
from cad.io.dicomweb import Access, ItemError, require_client
from cad.io.dicomweb.access import TIMEOUT_S
from cad.io.dicomweb.wanted import accession_rows, read_accessions, read_days
from cad.io.files import PARTIAL_SUFFIX
from cad.io.lock import hold_folder
from cad.workflows.paths import AnyPath
from cad.workflows.pull_study import (
    Pulled,
    Status,
    Task,
    fetch_study,
    incomplete,
    matched,
    task_for,
)

TABLE = "pull.csv"
AT_ONCE = 3  # enough to hide the waits between requests, and few enough for a clinical archive
_COLUMNS = ("row", "status", "folder", "images", "note")


@dataclass
class PullSummary:
    """What a pull did.

    Attributes:
        out: The folder.
        studies: All that was asked for or found, in order.
        fetched: How many images this run downloaded. The others were there already.
        failures: A line for each thing that was asked for and is not all there.
        warnings: About the connection and the archive.
    """

    out: Path
    studies: list[Pulled] = field(default_factory=list)
    fetched: int = 0
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def images(self) -> int:
        """How many images of these studies are in the folder."""
        return sum(each.images for each in self.studies)


def pull(
    url: str,
    *,
    out: AnyPath,
    accessions: AnyPath | Sequence[str] | None = None,
    dates: Sequence[date | str] | None = None,
    column: str | None = None,
    identifiers: bool = False,
    ca_file: AnyPath | None = None,
    timeout_s: float = TIMEOUT_S,
) -> PullSummary:
    """Fetch mammograms from an archive, as ``cad pull`` does. It prints nothing.

    What was not found, was ambiguous or is not whole is listed in the summary's ``failures``.
    The secret is in ``CAD_PACS_TOKEN``, or in ``CAD_PACS_USER`` and ``CAD_PACS_PASSWORD``.

    Args:
        url: The archive's DICOMweb root.
        out: The folder to write to. Images that are there already are kept.
        accessions: A file of accession numbers, or a list of them as text.
        dates: In their place, the first and the last day, as dates or as ``2024-03-31``.
        column: The column of ``accessions``, if it is a table with no usual name for it.
        identifiers: Put the accession numbers in ``pull.csv``.
        ca_file: The certificate of the authority that signed the archive's.
        timeout_s: How long the archive may stay silent.

    Raises:
        CadError: A setting is wrong, the archive cannot be used, or ``out`` cannot be written.
    """
    run = Pull(Access.to(url, ca_file, timeout_s), Path(out), accessions, dates, column)
    return run.carry_out(identifiers=identifiers)


class Pull:
    """One pull. Making it checks all that can be checked without the archive."""

    def __init__(
        self,
        access: Access,
        out: Path,
        accessions: AnyPath | Sequence[str] | None,
        dates: Sequence[date | str] | None,
        column: str | None,
    ) -> None:
        require_client()
        if (accessions is None) == (dates is None):
            raise SettingsError("Say what to fetch, with either --accessions or --dates.")
        self._days = None if dates is None else read_days(dates)
        if isinstance(accessions, str | os.PathLike):
            self._rows = read_accessions(Path(accessions), column)
        else:
            self._rows = {} if accessions is None else accession_rows(accessions)
        self._access, self._out = access, out
        self.summary = PullSummary(out, warnings=access.warnings)
        with suppress(OSError), (out / TABLE).open("rb") as table:
            if not table.readline().startswith(",".join(_COLUMNS).encode()):
                raise ResultsError(f"{out / TABLE}: is not a table of cad. Choose another --out.")

    def carry_out(
        self, progress: Progress = lambda *_: nullcontext(lambda: None), *, identifiers: bool
    ) -> PullSummary:
        """Search, fetch, and write the table of what became of each study."""
        summary = self.summary
        with hold_folder(self._out):
            tasks = self._search(progress)
            for scrap in self._out.glob(f"study-*/.*{PARTIAL_SUFFIX}"):  # of a killed run
                scrap.unlink(missing_ok=True)
            self._keep_earlier_table(tasks)
            self._write_table(tasks, identifiers)  # in case this run is killed
            try:
                with progress("Fetching studies", len(tasks)) as advance:
                    for entry, fetched, is_as_stored in self._fetch_all(tasks):
                        self._record(entry, fetched, is_as_stored)
                        advance()
            finally:
                self._write_table(tasks, identifiers)
        return summary

    def _keep_earlier_table(self, tasks: Sequence[Task]) -> None:
        """Another list's table is all that tells whose its folders are."""
        if (table := self._out / TABLE).is_file():
            earlier = {cells["folder"] for _, cells in read_sheet(table, check=False).records()}
            if earlier - {"", *(task.entry.folder for task in tasks)}:
                names = (table.with_stem(f"{table.stem}-{number}") for number in count(1))
                kept = table.rename(next(name for name in names if not os.path.lexists(name)))
                self.summary.warnings.append(f"The table of an earlier pull is now {kept}.")

    def _write_table(self, tasks: Sequence[Task], identifiers: bool) -> None:
        done = self.summary.studies
        left = (
            incomplete(entry, "the pull has not finished") if study else entry
            for entry, study in tasks[len(done) :]
        )
        write_csv(
            self._out / TABLE,
            (*_COLUMNS, *["accession"] * identifiers),
            ((*each[1:], *[each.accession] * identifiers) for each in (*done, *left)),
        )

    def _search(self, progress: Progress) -> list[Task]:
        from cad.io.dicomweb.connection import MAX_IN_A_ROW, Connection
        from cad.io.dicomweb.search import StudySearch

        tasks: list[Task] = []
        with Connection(self._access) as connection:
            search = StudySearch(connection)
            if self._days:
                studies = sorted(search.between(*self._days), key=lambda e: (e.day, e.uid))
                tasks += (task_for(each.accession, None, each) for each in studies)
                if not studies:
                    days = "from {} to {}".format(*self._days)
                    search.doubts.append(f"The archive lists no mammography study {days}.")
            failed = 0  # in a row. An archive may refuse just one number, as too long
            with progress("Searching", len(self._rows)) as advance:
                for accession, row in self._rows.items():
                    try:
                        tasks += matched(accession, row, search.with_accession(accession))
                        failed = 0
                    except ItemError as error:
                        if (failed := failed + 1) == min(MAX_IN_A_ROW, len(self._rows)):
                            raise connection.fatal(error, "search") from None
                        note = f"the search for it failed: {error}"
                        tasks.append(Task(Pulled(accession, row, Status.INCOMPLETE, note=note)))
                    advance()
        self.summary.failures += search.doubts
        return tasks

    def _fetch_all(self, tasks: Sequence[Task]) -> Iterator[tuple[Pulled, int, bool]]:
        from cad.io.dicomweb.connection import Connection

        stop, idle = threading.Event(), SimpleQueue[Connection]()
        connections = [Connection(self._access, stop) for _ in range(AT_ONCE)]
        for each in connections:
            idle.put(each)

        def fetch(task: Task) -> tuple[Pulled, int, bool]:
            connection = idle.get()
            try:
                return fetch_study(connection, task, self._out)
            finally:
                idle.put(connection)

        try:
            with ThreadPool(AT_ONCE) as pool:  # whose threads do not hold up Ctrl-C
                yield from pool.imap(fetch, tasks)
        finally:
            stop.set()
            for each in connections:
                each.session.close()

    def _record(self, entry: Pulled, fetched: int, is_as_stored: bool) -> None:
        summary = self.summary
        summary.studies.append(entry)
        summary.fetched += fetched
        name = f"{entry.accession} (row {entry.row})" if entry.row else entry.folder or "A study"
        line = f"{name}: {entry.status}{entry.note and ': '}{entry.note}."
        if entry.status is Status.WHOLE or (entry.status is Status.NO_MAMMOGRAMS and not entry.row):
            summary.warnings += [line] * bool(entry.note)
        else:
            summary.failures.append(line)
        recoded = "The archive does not send images as stored, so it may have recoded them."
        if not (is_as_stored or recoded in summary.warnings):
            summary.warnings.append(recoded)
