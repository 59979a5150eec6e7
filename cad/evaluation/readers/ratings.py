"""Readers' ratings of cases in several modes, and the table that holds them."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.errors import DatasetError
from cad.evaluation.intervals import Floats
from cad.io.datasets import problem_list
from cad.io.datasets.listing import warning_about
from cad.io.datasets.readings import UNAIDED
from cad.io.delimited import column_key, parse_number, read_sheet

MAX_MODES, MAX_READERS = 7, 200  # a figure has a look for each mode
# In order of suspicion. Category 0 is a recall, and so lies between 3 and 4.
BIRADS = {"1": 1, "2": 2, "3": 3, "0": 3.4, "4a": 3.7, "4": 4, "4b": 4, "4c": 4.3, "5": 5, "6": 6}

COLUMNS = {  # ours first
    "reader": ("reader", "reader_id", "readerid", "rater", "observer"),
    "mode": ("mode", "modality", "modality_id", "modalityid", "treatment", "condition"),
    "case": ("case", "case_id", "caseid"),
    "truth": ("truth",),
    "rating": ("rating", "score", "confidence"),
}
_OPTIONAL = {"patient": ("patient", "patient_id"), "seconds": ("seconds",)}
_NO_VALUE = ("", "na", "nan", "n/a", "#n/a", "null")
_TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "positive", "abnormal"), True),
    **dict.fromkeys(("no", "n", "false", "negative", "normal"), False),
}
_FEWEST_PATIENTS = 2  # with the finding and without, so that any one can be left out


class Rating(NamedTuple):
    """One reader's word on one case in one mode. ``called`` is whether she marked a cluster."""

    reader: str
    mode: str
    case: str
    truth: bool
    rating: float | None
    patient: str
    seconds: float | None = None
    called: bool | None = None


@dataclass(frozen=True)
class Crossed:
    """The cases that every reader rated in every mode.

    Attributes:
        modes: The first is the baseline.
        readers: Their names.
        truth: Of each case.
        patients: The number of each case's patient, from 0.
        ratings: Modes by readers by cases.
        calls: Likewise 1 where a cluster was marked, 0 where none was, and NaN if that is unknown.
        left_out: The number of other cases.
    """

    modes: Sequence[str]
    readers: Sequence[str]
    truth: NDArray[np.bool_]
    patients: NDArray[np.intp]
    ratings: Floats
    calls: Floats
    left_out: int


def cross(
    ratings: Sequence[Rating], source: str, called: Callable[[str], str] = str
) -> tuple[Crossed, list[str]]:
    """Keep the readers who read in every mode, and the cases that they all rated. Warn of the rest.

    Args:
        ratings: No two are of one reader, mode and case.
        source: Where they come from, for messages.
        called: Gives what a message calls a case.
    """
    rated = {each[:3]: each for each in ratings if each.rating is not None}
    modes = in_order(mode for _, mode, _ in rated)
    sittings = {key[:2] for key in rated}
    everyone = sorted({each.reader for each in ratings})
    if len(modes) > MAX_MODES or len(everyone) > MAX_READERS:
        raise DatasetError(
            f"{source}: has {len(modes):,} modes and {len(everyone):,} readers, and the limits are "
            f"{MAX_MODES} and {MAX_READERS}. Check the columns mode and reader."
        )
    readers = [name for name in everyone if all((name, mode) in sittings for mode in modes)]
    if not (readers and rated):
        raise DatasetError(
            f"{source}: no reader has ratings in every mode ({', '.join(modes) or 'none'}). "
            "Each reader must rate each case in each mode, under one name."
        )
    listed = {each.case: each for each in ratings if each.reader in readers}
    cases = [c for c in listed if all(key in rated for key in product(readers, modes, [c]))]
    for truth, kind in ((True, "positive"), (False, "negative")):
        count = len({listed[case].patient for case in cases if listed[case].truth == truth})
        if count < _FEWEST_PATIENTS:
            raise DatasetError(
                f"{source}: needs {kind} cases of {_FEWEST_PATIENTS} patients or more that every "
                f"reader rated in every mode, and has {count}. Complete the readings, or check "
                "the truth."
            )
    grid = [[[rated[reader, mode, case] for case in cases] for reader in readers] for mode in modes]
    crossed = Crossed(
        modes,
        readers,
        np.array([listed[case].truth for case in cases]),
        np.unique([listed[case].patient for case in cases], return_inverse=True)[1],
        np.array([[[each.rating for each in row] for row in rows] for rows in grid], float),
        np.array([[[each.called for each in row] for row in rows] for rows in grid], float),
        len(listed) - len(cases),
    )
    return crossed, [
        *warning_about(
            "Readers who did not read in every mode are left out of the comparison",
            [name for name in everyone if name not in readers],
        ),
        *warning_about(
            "Cases that lack a rating by some reader in some mode are left out of the comparison",
            sorted(map(called, listed.keys() - set(cases))),
        ),
    ]


def in_order(modes: Iterable[str]) -> list[str]:
    """Return each mode once, as they come, but with ``unaided`` first."""
    return sorted(dict.fromkeys(modes), key=lambda mode: mode.lower() != UNAIDED)


def birads_rank(cell: str) -> float | None:
    """Return the place of a BI-RADS category in the order of suspicion, or None if it is none."""
    number = parse_number(cell)
    return BIRADS.get(column_key(cell).replace("_", "") if number is None else f"{number:g}")


def read_ratings(path: Path) -> tuple[list[Rating], list[str]]:
    """Read a table of ``reader,mode,case,truth,rating``, and return any warnings too."""
    sheet = read_sheet(path, required=list(COLUMNS.values()))
    keys = list(map(column_key, sheet.header))
    found = {
        ours: next(filter(keys.__contains__, names), "")
        for ours, names in (COLUMNS | _OPTIONAL).items()
    }
    if twice := [key for key in found.values() if key and keys.count(key) > 1]:
        raise DatasetError(f"{path}: has two columns named {twice[0]}. Keep one.")
    problems = [
        f"{path}, row {row.number}: has more cells than the header. Quote a decimal comma."
        for row in sheet.rows
        if len(row.cells) > len(keys)
    ]
    rows = [(n, {ours: r.get(key, "") for ours, key in found.items()}) for n, r in sheet.records()]
    parser = _Parser(any(row["rating"].lower() in ("4a", "4b", "4c") for _, row in rows))
    ratings = {}
    for number, row in rows:
        try:
            ratings[number] = parser.rating(row, f"{path}, row {number}")
        except DatasetError as error:
            problems.append(str(error))
    if problems := [*problems, *_contradictions(path, ratings)]:
        raise DatasetError(problem_list(problems))
    return list(dict.fromkeys(ratings.values())), [f"{path}: {each}" for each in sheet.warnings]


class _Parser:
    """Reads rows. A name in another letter case is the same name."""

    def __init__(self, is_birads: bool) -> None:
        self._is_birads = is_birads
        self._spellings: dict[tuple[str, str], str] = {}

    def rating(self, row: Mapping[str, str], where: str) -> Rating:
        reader, mode, case = (self._name(row, key, where) for key in ("reader", "mode", "case"))
        number = parse_number(row["truth"])
        truth = bool(number) if number in (0, 1) else _TRUTHS.get(row["truth"].lower())
        if truth is None:
            raise DatasetError(
                f"{where}, column truth: {row['truth']!r} is not understood. "
                "Write 1 for a positive case and 0 for a negative one."
            )
        patient = f"patient {row['patient'].casefold()}" if row["patient"] else f"case {case}"
        rating, seconds = (self._number(row, key, where) for key in ("rating", "seconds"))
        return Rating(reader, mode, case, truth, rating, patient, seconds)

    def _name(self, row: Mapping[str, str], column: str, where: str) -> str:
        if not (cell := " ".join(row[column].split())):
            raise DatasetError(f"{where}, column {column}: is empty. Fill it in on every row.")
        key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".")
        return self._spellings.setdefault((column, key), cell)

    def _number(self, row: Mapping[str, str], column: str, where: str) -> float | None:
        if (cell := row[column]).lower() in _NO_VALUE:
            return None
        is_birads = self._is_birads and column == "rating"
        number = birads_rank(cell) if is_birads else parse_number(cell.removesuffix("%"))
        if number is None or (column == "seconds" and number < 0):
            wanted = "a BI-RADS category, as other rows have" if is_birads else "a number such as 4"
            raise DatasetError(f"{where}, column {column}: {cell!r} is not used. Write {wanted}.")
        return number


def _contradictions(path: Path, ratings: Mapping[int, Rating]) -> Iterator[str]:
    of_case: dict[str, int] = {}
    of_reading: dict[object, int] = {}
    for number, each in ratings.items():
        first, same = of_case.setdefault(each.case, number), of_reading.setdefault(each[:3], number)
        for column in ("truth", "patient"):
            if getattr(each, column) != getattr(ratings[first], column):
                yield (
                    f"{path}, row {number}, column {column}: differs from row {first}, which is "
                    f"also of case {each.case}. Give each case a name of its own, and one {column}."
                )
        if (each.rating, each.seconds) != (ratings[same].rating, ratings[same].seconds):
            yield (
                f"{path}, row {number}: reader {each.reader} rated case {each.case} in mode "
                f"{each.mode} in row {same} already. Keep one."
            )
