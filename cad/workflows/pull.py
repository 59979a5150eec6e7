"""``cad pull``: from a hospital's archive to folders of mammograms that name nobody."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

from cad.batch.workers import Progress
from cad.errors import ResultsError, SettingsError
from cad.io.delimited import write_csv
from cad.io.dicomweb import Access, ItemError, require_client
from cad.io.dicomweb.access import TIMEOUT_S
from cad.io.dicomweb.wanted import accession_rows, read_accessions, read_days
from cad.io.files import PARTIAL_SUFFIX
from cad.io.lock import hold_folder
from cad.workflows.paths import AnyPath

if TYPE_CHECKING:
    from cad.io.dicomweb.connection import Connection
    from cad.io.dicomweb.search import Study

TABLE = "pull.csv"
AT_ONCE = 3  # enough to hide the waits between requests, and few enough for a clinical archive
_COLUMNS = ("row", "status", "folder", "images", "note")
_DIGITS = 15  # and no letters, which might spell a name


class Status(StrEnum):
    """What became of a study, or of an accession number."""

    WHOLE = "whole"
    INCOMPLETE = "incomplete"
    NO_MAMMOGRAMS = "no mammograms"
    NOT_FOUND = "not found"
    AMBIGUOUS = "ambiguous"


class Pulled(NamedTuple):
    """A study, or an accession number that led to none.

    Attributes:
        accession: As it was asked for. In a pull by dates, as the archive has it.
        row: Its row in the list of accession numbers, if there is one.
        status: What became of it.
        folder: Where its images are, within the output folder, if it has any.
        images: How many are there.
        note: What went wrong, or what else the user should know.
    """

    accession: str
    row: int | None
    status: Status
    folder: str = ""
    images: int = 0
    note: str = ""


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


class _Task(NamedTuple):
    entry: Pulled
    study: "Study | None" = None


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
            (self._out / TABLE).unlink(missing_ok=True)
            with progress("Fetching studies", len(tasks)) as advance:
                for entry, fetched, is_as_stored in self._fetch_all(tasks):
                    self._record(entry, fetched, is_as_stored)
                    advance()
            write_csv(
                self._out / TABLE,
                (*_COLUMNS, *["accession"] * identifiers),
                ((*each[1:], *[each.accession] * identifiers) for each in summary.studies),
            )
        return summary

    def _search(self, progress: Progress) -> list[_Task]:
        from cad.io.dicomweb.connection import Connection
        from cad.io.dicomweb.search import StudySearch

        tasks: list[_Task] = []
        with Connection(self._access) as connection:
            search = StudySearch(connection)
            if self._days:
                studies = sorted(search.between(*self._days), key=lambda e: (e.day, e.uid))
                tasks += (_Task(Pulled(e.accession, None, Status.WHOLE), e) for e in studies)
                if not studies:
                    days = "from {} to {}".format(*self._days)
                    search.doubts.append(f"The archive lists no mammography study {days}.")
            with progress("Searching", len(self._rows)) as advance:
                for accession, row in self._rows.items():
                    tasks += _matched(accession, row, search.with_accession(accession))
                    advance()
        self.summary.failures += search.doubts
        return tasks

    def _fetch_all(self, tasks: Sequence[_Task]) -> Iterator[tuple[Pulled, int, bool]]:
        from cad.io.dicomweb.connection import Connection

        stop, idle = threading.Event(), SimpleQueue[Connection]()
        connections = [Connection(self._access, stop) for _ in range(AT_ONCE)]
        for each in connections:
            idle.put(each)

        def fetch(task: _Task) -> tuple[Pulled, int, bool]:
            connection = idle.get()
            try:
                return _fetch(connection, task, self._out)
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


def _matched(accession: str, row: int, studies: Sequence["Study"]) -> list[_Task]:
    """One woman's studies under one number are all hers to fetch. Two women's are nobody's."""
    if not studies:
        return [_Task(Pulled(accession, row, Status.NOT_FOUND))]
    patients = {each.patient if any(each.patient) else each.uid for each in studies}
    if len(patients) > 1:
        note = f"studies of {len(patients)} patients have this number, so none was fetched"
        return [_Task(Pulled(accession, row, Status.AMBIGUOUS, note=note))]
    note = f"one of {len(studies)} studies of a patient under this number" * (len(studies) > 1)
    return [_Task(Pulled(accession, row, Status.WHOLE, note=note), each) for each in studies]


def _fetch(connection: "Connection", task: _Task, out: Path) -> tuple[Pulled, int, bool]:
    """Return what became of a study, how many images were fetched, and if all came as stored."""
    from cad.io.dicomweb.download import download, fault_in
    from cad.io.dicomweb.instances import instances_of, mammograms_among

    entry, study = task
    if study is None:
        return entry, 0, True
    folder, faults, as_stored = out / f"study-{_code(study.uid)}", [], []
    try:
        listed = instances_of(connection, study)
    except ItemError as error:
        note = f"its images cannot be listed: {error}"
        return entry._replace(status=Status.INCOMPLETE, folder=folder.name, note=note), 0, True
    wanted = mammograms_among(listed)
    for instance in wanted:
        path = folder / f"{_code(instance.uid)}.dcm"
        try:
            if fault_in(path, instance):
                as_stored.append(download(connection, instance, path))
        except ItemError as error:
            faults.append(str(error))
    notes = []
    if faults:
        causes = ", and ".join(dict.fromkeys(faults))
        notes.append(f"it lacks {len(faults)} of {len(wanted)} images: {causes}")
    if len(listed) < (study.instances or 0):
        notes.append(f"the archive counts {study.instances} objects in it, but lists {len(listed)}")
    entry = entry._replace(folder=folder.name if wanted else "", images=len(wanted) - len(faults))
    if notes:
        entry = entry._replace(status=Status.INCOMPLETE, note="; ".join(notes))
    elif not wanted:
        entry = entry._replace(status=Status.NO_MAMMOGRAMS)
    return entry, len(as_stored), all(as_stored)


def _code(uid: str) -> str:
    """A UID is no name for a file: it may hold a date or a patient's number."""
    digest = hashlib.sha256(uid.encode(errors="replace")).digest()
    return f"{int.from_bytes(digest) % 10**_DIGITS:0{_DIGITS}}"
