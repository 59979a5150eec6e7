"""Opening the marks files of a reader study, and keeping its truth apart from its readings."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from cad.core.marks import Case
from cad.core.study import scorable
from cad.errors import DatasetError, SettingsError
from cad.evaluation.readers.agreement import Readings
from cad.io.datasets import problem_list, survey_dataset
from cad.io.datasets.folders import children
from cad.io.datasets.layouts import marks_csv
from cad.io.datasets.listing import warning_about
from cad.io.datasets.progress import Progress
from cad.io.datasets.readings import Reading
from cad.io.datasets.votes import dispute_warnings, settled
from cad.io.delimited import read_sheet
from cad.io.zip_folders import is_folder


class Study(NamedTuple):
    """Images with the truth of the reference standard, and for each the readings under study."""

    cases: list[Case]
    readings: list[Readings]
    warnings: list[str]


def open_study(marks: Sequence[Path], truth: Sequence[Path], progress: Progress | None) -> Study:
    """Read the marks and the truth as one data set, so that they name images and patients alike."""
    named = {os.path.realpath(path) for path in truth}
    paths = [file for path in marks for file in _expanded(path, named)]
    studied = {os.path.realpath(path) for path in paths}
    if both := [path for path in truth if os.path.realpath(path) in studied]:
        raise SettingsError(
            f"{both[0]}: is among the readings, so it cannot be their truth. Give --truth a "
            "reference standard that was made apart from them."
        )
    survey = survey_dataset(
        *truth,
        *paths,
        progress=progress,
        is_known=lambda file: os.path.realpath(file) in studied | named,
    ).anonymous()
    if survey.problems:
        raise DatasetError(problem_list(survey.problems))
    pooled = dispute_warnings(survey.dataset.cases)  # of a truth that is not used here
    warnings = [each for each in survey.dataset.warnings if each not in pooled]
    cases, readings, judges = [], [], set()
    for case, own in zip(survey.dataset.cases, survey.readings, strict=True):
        under_study = [each for each in own if not truth or _is_among(each, studied)]
        reference = [each for each in own if truth and not _is_among(each, studied)]
        cases.append(settled(case.without_annotations(), reference))
        readings.append({e.sitting: e for e in under_study if _is_own(e)})
        judges |= {each.sitting.reader for each in reference if not each.is_silent}
    if truth and not judges:
        raise DatasetError(
            f"{', '.join(map(str, truth))}: has no labels of its own. Give --truth a data set "
            "whose images are labelled cluster, positive or normal."
        )
    warnings += warning_about(
        "These readers also made the truth, which flatters their accuracy",
        [each.reader for own in readings for each in own.values() if each.sitting.reader in judges],
    )
    counts = scorable(cases if truth else survey.dataset.cases)
    return Study(list(compress(cases, counts)), list(compress(readings, counts)), warnings)


def _expanded(path: Path, truth: set[str]) -> Iterator[Path]:
    """A folder stands for the viewer's files in it, and with no truth for its own marks too."""
    if not is_folder(path):
        yield path
        return
    held = [file for file in children(path) if os.path.realpath(file) not in truth]
    answers, tables = list(filter(_holds_answers, held)), list(filter(marks_csv.is_source, held))
    if truth and not (answers or tables):
        raise DatasetError(f"{path}: holds no marks file. Name the readers' files.")
    yield from (answers or tables) if truth else [path] * bool(tables or not answers) + answers


def _holds_answers(path: Path) -> bool:
    with suppress(DatasetError):
        required = ("image", *marks_csv.REVIEW_SIGNATURE)
        return path.suffix.lower() == ".csv" and bool(read_sheet(path, required=required).rows)
    return False


def _is_own(reading: Reading) -> bool:
    """One who settles disputes sees other readers' findings, and so takes no part in a study."""
    origins = (entry.extra.get("origin", "") for entry in reading.entries if entry.is_answer)
    is_settling = not reading.complete and any(each.startswith("disputed") for each in origins)
    return any(entry.label for entry in reading.entries) and not is_settling


def _is_among(reading: Reading, files: set[str]) -> bool:
    """Tell whether a reading is under study. The truth may have no share in one that is."""
    said = [entry for entry in reading.entries if entry.label]
    sources = {(entry.table or entry.file): entry.where for entry in said}
    sides = {
        bool(file) and os.path.realpath(file or "") in files: at for file, at in sources.items()
    }
    if len(sides) > 1:
        raise SettingsError(
            f"{sides[False]}: is by the same reader, in the same mode, as {sides[True]}. Give "
            "--truth a reference standard that was made apart from the readings."
        )
    return True in sides
