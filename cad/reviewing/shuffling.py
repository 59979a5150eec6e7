"""The codes under which a masked reader sees exams, and whose order is the order of reading.

A code is a digest of the reader, the mode and the exam alone. So it is the same when she returns,
whatever else the study has gained, and it does not tell where the exam lies in the data set, as a
running number would.
"""

import hashlib
from typing import NamedTuple

from cad.io.datasets.file_names import read_name
from cad.io.datasets.study import Sighting
from cad.io.delimited import column_key
from cad.reviewing.modes import Mode

_CODE_DIGITS = 8


class Visit(NamedTuple):
    """What tells an image's exam from others. Of an exam's images, the least speaks for all.

    Attributes:
        doubt: 0 for the surest kind of clue.
        clue: Such as the study's UID.
        patient: Tells apart the exams to which an anonymiser gave one clue.
    """

    doubt: int
    clue: str
    patient: str = ""


def visit_of(sighting: Sighting) -> Visit:
    """Return what a data set and a header say of an image's exam."""
    case, header = sighting.case, sighting.identity
    patient = case.stated_patient or header.patient.casefold() or read_name(case.path).patient
    if case.stated_exam:
        return Visit(0, f"{patient} {case.stated_exam} {sighting.visit}")
    if header.study:
        return Visit(1, header.study, patient)
    if patient:
        return Visit(2, f"{patient} {header.accession or sighting.taken_on or ''}")
    return Visit(3, case.own_name or case.name)


def code_of(reader: str, mode: Mode, *clues: str) -> str:
    """Return the code of an exam for one reader in one mode."""
    text = "\0".join([column_key(reader), mode.name, *clues])
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_CODE_DIGITS].upper()
