"""Finding studies, on archives that may cap a search without saying so."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from cad.io.dicomweb.access import ArchiveError, ItemError
from cad.io.dicomweb.connection import Connection
from cad.io.dicomweb.paging import Pages, Record, text_in

LEAST_CAP = 10  # archives are known to stop silently at 12. Fewer answers are taken to be all
_DAY, _AROUND = timedelta(days=1), timedelta(days=31)
_LAST_SECOND = 24 * 3600 - 1
_PATIENT = ("PatientID", "IssuerOfPatientID", "PatientBirthDate")
_OF_A_STUDY = (
    *_PATIENT,
    "AccessionNumber",
    "StudyDate",
    "StudyTime",
    "ModalitiesInStudy",
    "NumberOfStudyRelatedInstances",
)


@dataclass(frozen=True, slots=True)
class Study:
    """A study as the archive lists it. ``instances`` is None if it does not count them."""

    uid: str
    accession: str
    day: str
    time: str
    patient: tuple[str, ...]
    instances: int | None
    may_be_mammography: bool


class _Found(NamedTuple):
    studies: list[Study]
    number: int  # of answers, of any modality
    is_cut: bool  # the archive says that there are more, and does not give them
    is_paged: bool


class _UnsearchableError(ArchiveError):
    """The archive fails a search, or ignores what it asks for."""


class StudySearch:
    """Searches for studies.

    Attributes:
        doubts: Why some studies may not have been found.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._most = 0  # no silent cap is below the most that one search has given
        self.doubts: list[str] = []

    def with_accession(self, accession: str) -> list[Study]:
        """Return the studies that have this very number, though an archive may match loosely.

        Raises:
            ItemError: The archive fails the search for this number.
        """
        key = accession.casefold()
        found = self._search(
            {"AccessionNumber": accession}, lambda e: key in e.accession.casefold()
        )
        if found.is_cut:
            self.doubts.append(f"The archive lists only some of the matches of {accession}.")
        exact = [each for each in found.studies if each.accession == accession]
        return exact or [each for each in found.studies if each.accession.casefold() == key]

    def between(self, first: date, last: date) -> list[Study]:
        """Return the mammography studies of some days, halving any range that may be capped.

        The archive is not left to choose by modality: Orthanc would then cap the images instead,
        and no number of answers would show that it had.
        """
        found = self._dated(first, last)
        if self._is_all(found):
            return found.studies
        if first == last:
            return self._of_a_full_day(found, first)
        middle = first + (last - first) // 2
        return _once(self.between(first, middle), self.between(middle + _DAY, last), found.studies)

    def _is_all(self, found: _Found) -> bool:
        return not found.is_cut and found.number < max(self._most, 2)

    def _of_a_full_day(self, found: _Found, day: date) -> list[Study]:
        """It gave the longest answer so far. See if its neighbours lengthen that, or halve it."""
        around = day - _AROUND, day + _AROUND
        if not found.is_cut and self._dated(*around, found.number + 1).number > found.number:
            return found.studies
        timed: dict[str, Study] = {}
        is_settled = self._gather(day, 0, _LAST_SECOND, timed)
        studies = _once(found.studies, timed.values())
        with suppress(_UnsearchableError):  # a shorter list, which may reach studies with no time
            studies = _once(studies, self._dated(day, day, ModalitiesInStudy="MG").studies)
        if is_settled and all(each.uid in timed for each in found.studies):
            return studies
        neighbours = (around[0], day - _DAY), (day + _DAY, around[1])
        if (
            found.is_cut
            or len(studies) > len(found.studies)
            or (found.number >= LEAST_CAP and not found.is_paged)
            or any(
                self._dated(*days, 1).number for days in neighbours
            )  # the wider search lost them
        ):
            self.doubts.append(
                f"The archive lists {found.number} studies of {day}, and may have more that it "
                "does not list. Pull that day by accession numbers, or have its limit raised."
            )
        return studies

    def _gather(self, day: date, start: int, end: int, timed: dict[str, Study]) -> bool:
        """Add the studies of each half of a span of seconds, and tell whether that is all."""
        middle = (start + end) // 2
        for first, last in ((start, middle), (middle + 1, end)) if start < end else ():
            low, high = (f"{s // 3600:02}{s // 60 % 60:02}{s % 60:02}" for s in (first, last))
            try:
                found = self._dated(day, day, StudyTime=f"{low}-{high}.999999")
            except _UnsearchableError:
                return False
            timed |= {each.uid: each for each in found.studies}
            if not (self._is_all(found) or self._gather(day, first, last, timed)):
                return False
        return start < end

    def _dated(self, first: date, last: date, enough: int = 0, **more: str) -> _Found:
        low, high = (day.isoformat().replace("-", "") for day in (first, last))
        start, _, end = more.get("StudyTime", "").partition("-")

        def fits(study: Study) -> bool:
            if end and not (study.time and start <= study.time <= end):
                raise _UnsearchableError(f"{self._connection.access.url}: ignores StudyTime.")
            return low <= study.day <= high

        days = {"StudyDate": low if low == high else f"{low}-{high}"}
        try:
            return self._search(days | more, fits, enough, only_mammography=True)
        except ItemError as error:
            raise _UnsearchableError(self._connection.fatal(error, "search")) from None

    def _search(
        self,
        filters: dict[str, str],
        fits: Callable[[Study], bool],
        enough: int = 0,
        *,
        only_mammography: bool = False,
    ) -> _Found:
        connection, studies, number = self._connection, list[Study](), 0
        search = partial(
            connection.client.search_for_studies, fields=_OF_A_STUDY, search_filters=filters
        )
        pages = Pages(connection, search, "StudyInstanceUID")
        for page in pages:
            fitting = list(filter(fits, map(_study, page)))
            number += len(page)
            if number == len(page) >= LEAST_CAP and not fitting:
                raise _UnsearchableError(
                    f"{connection.access.url}: answers a search by {next(iter(filters))} with "
                    "other studies. Ask its administrator whether it can be searched so."
                )
            studies += (each for each in fitting if each.may_be_mammography or not only_mammography)
            if 0 < enough <= number:
                break
        self._most = max(self._most, number)
        return _Found(studies, number, pages.is_cut, not pages.is_repeated)


def _once(*groups: Iterable[Study]) -> list[Study]:
    return list({each.uid: each for group in groups for each in group}.values())


def _study(record: Record) -> Study:
    patient = tuple(text_in(record, name) for name in _PATIENT)
    count = text_in(record, "NumberOfStudyRelatedInstances")
    time = re.sub(r"\D", "", text_in(record, "StudyTime"))
    modalities = text_in(record, "ModalitiesInStudy")
    return Study(
        text_in(record, "StudyInstanceUID"),
        text_in(record, "AccessionNumber"),
        re.sub(r"\D", "", text_in(record, "StudyDate")),
        time and time[:6].ljust(6, "0"),
        (*patient, "" if patient[0] else text_in(record, "PatientName")),
        int(count) if count.isdecimal() and int(count) else None,
        "MG" in modalities or not modalities,
    )
