"""A pull's work on one accession number and on one study."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cad.io.dicomweb import ItemError

if TYPE_CHECKING:
    from cad.io.dicomweb.connection import Connection
    from cad.io.dicomweb.search import Study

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


class Task(NamedTuple):
    """A row of the table, and the study that is to be fetched for it, if any."""

    entry: Pulled
    study: "Study | None" = None


def matched(accession: str, row: int, studies: Sequence["Study"]) -> list[Task]:
    """One woman's studies under one number are all hers to fetch. Two women's are nobody's."""
    if not studies:
        return [Task(Pulled(accession, row, Status.NOT_FOUND))]
    patients = {each.patient if any(each.patient) else each.uid for each in studies}
    if len(patients) > 1:
        note = f"studies of {len(patients)} patients have this number, so none was fetched"
        return [Task(Pulled(accession, row, Status.AMBIGUOUS, note=note))]
    # An ultrasound of the same visit often has the same number, and is not missed.
    studies = [each for each in studies if each.may_be_mammography] or studies
    note = f"one of {len(studies)} studies of a patient under this number" * (len(studies) > 1)
    return [task_for(accession, row, each, note) for each in studies]


def task_for(accession: str, row: int | None, study: "Study", note: str = "") -> Task:
    """Name a study's folder. It is taken to be whole until it is found not to be."""
    folder = f"study-{_code(study.uid)}"
    return Task(Pulled(accession, row, Status.WHOLE, folder, note=note), study)


def incomplete(entry: Pulled, note: str) -> Pulled:
    """Return an entry that says why it is not whole."""
    return entry._replace(status=Status.INCOMPLETE, note=note)


def fetch_study(connection: "Connection", task: Task, out: Path) -> tuple[Pulled, int, bool]:
    """Return what became of a study, how many images were fetched, and if all came as stored."""
    from cad.io.dicomweb.download import download, fault_in
    from cad.io.dicomweb.instances import instances_of, mammograms_among

    entry, study = task
    if study is None:
        return entry, 0, True
    folder, faults, as_stored = out / entry.folder, [], []
    try:
        with connection.bearing_outages("listing"):
            listed = instances_of(connection, study)
    except ItemError as error:
        return incomplete(entry, f"its images cannot be listed: {error}"), 0, True
    wanted = mammograms_among(listed)
    for instance in wanted:
        path = folder / f"{_code(instance.uid)}.dcm"
        try:
            if fault_in(path, instance):
                with connection.bearing_outages("download"):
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
        entry = incomplete(entry, "; ".join(notes))
    elif not wanted:
        entry = entry._replace(status=Status.NO_MAMMOGRAMS)
    return entry, len(as_stored), all(as_stored)


def _code(uid: str) -> str:
    """A UID is no name for a file: it may hold a date or a patient's number."""
    digest = hashlib.sha256(uid.encode(errors="replace")).digest()
    return f"{int.from_bytes(digest) % 10**_DIGITS:0{_DIGITS}}"
