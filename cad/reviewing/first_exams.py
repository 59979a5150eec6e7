"""Whole exams to read while the rest of a large folder is listed."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cad.core.marks import Case
from cad.core.study import group_exams
from cad.io.datasets import survey_dataset
from cad.io.datasets.folders import is_image
from cad.io.results.folder import ResultsFolder
from cad.reviewing.answers import Answer
from cad.reviewing.glance import Glimpse, glance_at
from cad.reviewing.marks_file import MarksFile
from cad.reviewing.modes import Mode
from cad.reviewing.shuffling import code_of
from cad.reviewing.sources import Listed, joined

LEAST_FILES = 300  # fewer are listed in about a second
FIRST_EXAMS = 16  # more than anyone reads while 20,000 files are listed
_ENOUGH_FILES = 96  # which are twelve whole parts of an exam that hangs in parts
_MOST_FILES = 600  # of one study, with a file for each slice. With more it is no real exam


def first_images(paths: Sequence[Path], marks: MarksFile, mode: Mode) -> list[Listed]:
    """Return the images of the first unfinished exams, or none if all must be listed first."""
    if len(paths) > 1 or not paths[0].is_dir() or mode.aided or mode.disputed:
        return []
    folder = paths[0].absolute()
    glimpses = glance_at(folder, LEAST_FILES)
    # Such a file could belong to any exam, by a name, an accession number or its source image.
    strays = [each for each in glimpses if not (each.study or each.patient)]
    if not glimpses or len(strays) > _ENOUGH_FILES:
        return []
    chosen = _first_groups(_grouped(glimpses), marks, mode)
    files = {each.path for group in chosen for each in group}
    # A woman who has been answered about has her pseudonym already.
    women = {each.patient for group in chosen for each in group}
    answered = {e.patient: e.path for e in glimpses if e.patient in women and _said(e, marks)}
    wanted = files | {each.path for each in strays} | set(answered.values())
    if not (in_order := [e.path for e in glimpses if e.path in wanted and is_image(e.path)]):
        return []
    marks.is_all_listed = False
    images = joined(ResultsFolder(Path()), survey_dataset(*in_order).anonymous(), marks)
    marks.is_all_listed = True
    exams = (exam.images for exam in group_exams([each.case for each in images]))
    whole = [i for exam in exams if any(images[i].case.path in files for i in exam) for i in exam]
    return [images[i]._replace(case=_named(images[i].case, folder)) for i in sorted(whole)]


def _grouped(glimpses: Sequence[Glimpse]) -> list[list[Glimpse]]:
    """Return sets of files such that no exam lies in two, in the order of their first files."""
    unplaced = {each.patient for each in glimpses if each.patient and not each.study}
    # A view with no study may join any of its patient's, so hers are all read together.
    owner = {e.study: e.patient for e in glimpses if e.study and e.patient in unplaced}
    sizes = Counter(each.study for each in glimpses)
    groups = defaultdict(list)
    for each in glimpses:
        if each.patient in unplaced or each.study in owner:
            groups["", owner.get(each.study, each.patient)].append(each)
        elif each.study:  # an anonymiser may give one UID to every woman
            groups[each.study, each.patient * (sizes[each.study] > _MOST_FILES)].append(each)
    return [group for (study, _), group in groups.items() if study or len(group) <= _MOST_FILES]


def _first_groups(groups: list[list[Glimpse]], marks: MarksFile, mode: Mode) -> list[list[Glimpse]]:
    def code(group: list[Glimpse]) -> str:
        return code_of(marks.reader, mode, group[0].study or f"{group[0].patient} ")

    chosen: list[list[Glimpse]] = []
    for group in sorted(groups, key=code) if mode.is_masked else groups:
        first = group if len(group) <= _MOST_FILES else group[:_ENOUGH_FILES]
        if not all((answer := _said(each, marks)) and answer.complete for each in first):
            chosen.append(first)
        if len(chosen) == FIRST_EXAMS or sum(map(len, chosen)) >= _ENOUGH_FILES:
            break
    return chosen


def _said(glimpse: Glimpse, marks: MarksFile) -> Answer | None:
    return marks.answers.get(os.path.realpath(glimpse.path)) if marks.answers else None


def _named(case: Case, folder: Path) -> Case:
    """Call an image what the full listing will: by its path within the folder."""
    return case if case.alias else replace(case, name=case.path.relative_to(folder).as_posix())
