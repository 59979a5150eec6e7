"""Who was studied, in counts and aggregates alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cad.core.marks import Case
from cad.core.study import group_exams, scorable
from cad.evaluation.images.detection_summary import MOST_GROUPS
from cad.io.datasets import Survey
from cad.io.datasets.votes import count_annotations
from cad.io.images.header import Header
from cad.training.trainer import count_cohort

_FEWEST_AGES = 5  # the median and quartiles of fewer would give a patient's own age away
_YEARS = re.compile(r"(\d{1,3}(?:\.\d*)?)\s*(?:y|years?)?", re.IGNORECASE)  # DICOM writes 057Y


class Member(NamedTuple):
    """An image of the study: its labels, its header, and its breast's and exam's numbers."""

    case: Case
    header: Header
    breast: int
    exam: int


def gather_members(survey: Survey) -> dict[str, dict[str, Member]]:
    """Return what is to be scored of a survey, by name: each ``image``, and apart each ``volume``.

    A view that was taken both ways is in both, since the two are never counted together.
    """
    cases = survey.dataset.cases
    breasts = [(n, breast) for n, exam in enumerate(group_exams(cases)) for breast in exam.breasts]
    numbers = {i: (n, exam) for n, (exam, own) in enumerate(breasts) for i in own}
    parts: dict[str, list[Member]] = {"image": [], "volume": []}
    for index, (case, header) in enumerate(zip(cases, survey.headers, strict=True)):
        if header:
            parts[_unit(header)].append(Member(case, header, *numbers[index]))
    return {
        unit: {m.case.name: m for m in compress(own, scorable([each.case for each in own]))}
        for unit, own in parts.items()
        if own
    }


def uncounted_beside(members: Container[str], survey: Survey, unit: str) -> list[Case]:
    """Return a unit's specimens, biopsy views and second copies, which are no ``members``."""
    listed = zip(survey.dataset.cases, survey.headers, strict=True)
    return [c for c, header in listed if header and _unit(header) == unit and c.name not in members]


def _unit(header: Header) -> str:
    return "volume" if header.frames > 1 else "image"


def describe_flow(
    listed: Sequence[Case], tested: Sequence[Case], uncounted: Sequence[Case] = ()
) -> dict[str, dict[str, int]]:
    """Return the ``flow`` of ``metrics.json``: what became of the images that were listed.

    A patient is left out only with her last image, so that patients add up as images do.
    """
    read = {case.name for case in tested}
    unscored = [case for case in tested if not (case.has_cluster or case.complete)]
    steps = {
        "listed": [*listed, *uncounted],
        "uncounted": uncounted,
        "unreadable": [case for case in listed if case.name not in read],
        "unmarked": [case for case in unscored if not case.is_disputed],
        "disputed": [case for case in unscored if case.is_disputed],
        "scored": [case for case in tested if case.has_cluster or case.complete],
        "annotated": [case for case in tested if case.clusters],
        "positive": [case for case in tested if case.positive and not case.clusters],
        "normal": [case for case in tested if case.is_normal],
    }
    patients = {step: {case.patient for case in cases} for step, cases in steps.items()}
    patients["uncounted"] -= {case.patient for case in listed}
    patients["unreadable"] -= {case.patient for case in tested}
    patients["disputed"] -= patients["scored"]
    patients["unmarked"] -= patients["scored"] | patients["disputed"]
    return {step: {"images": len(steps[step]), "patients": len(patients[step])} for step in steps}


def describe_cohort(members: Sequence[Member]) -> dict[str, Any]:
    """Return the ``cohort`` of ``metrics.json``: counts of images, and ``groups`` of exams."""
    cases = [member.case for member in members]
    exams: dict[tuple[str, str], list[Member]] = defaultdict(list)
    for member in members:
        exams[member.case.patient, member.case.exam].append(member)
    groups: dict[str, list[list[Member]]] = {"positive": [], "negative": [], "unknown": []}
    for exam in exams.values():
        own = [each.case for each in exam]
        known = "negative" if all(case.is_normal for case in own) else "unknown"
        groups["positive" if any(case.has_cluster for case in own) else known].append(exam)
    unscored = [case for case in cases if not (case.has_cluster or case.complete)]
    groups["all"] = list(exams.values())
    return {
        **count_cohort(cases),
        "positive_images": sum(case.positive and not case.clusters for case in cases),
        "unmarked_images": sum(not case.is_disputed for case in unscored),
        "disputed_images": sum(case.is_disputed for case in unscored),
        **count_annotations(cases),
        "groups": {name: _describe_exams(own) for name, own in groups.items()},
    }


def _describe_exams(exams: Sequence[Sequence[Member]]) -> dict[str, Any]:
    members = [member for exam in exams for member in exam]
    ages = [years for exam in exams if (years := next(filter(None, map(_age, exam)), None))]
    age = None
    if len(ages) >= _FEWEST_AGES:
        low, median, high = np.percentile(ages, [25, 50, 75]).round(1).tolist()
        age = {"exams": len(ages), "median": median, "q1": low, "q3": high}
    return {
        "patients": len({member.case.patient for member in members}),
        "exams": len(exams),
        "breasts": len({member.breast for member in members}),
        "images": len(members),
        "clusters": sum(len(member.case.clusters) for member in members),
        "age": age,
        "density": _tally(_stated(each.case, "density") or each.header.density for each in members),
        "vendor": _tally(_stated(each.case, "vendor") or each.header.vendor for each in members),
    }


def _stated(case: Case, column: str) -> str:
    rows = case.extra, *(mark.extra for mark in case.clusters)
    return next((row[column] for row in rows if row.get(column)), "")


def _age(member: Member) -> float | None:
    stated = _YEARS.fullmatch(_stated(member.case, "age").replace(",", "."))
    return float(stated[1]) if stated else member.header.age_years


def _tally(values: Iterable[str]) -> dict[str, int]:
    counts = Counter(filter(None, values))
    return dict(sorted(counts.items())) if len(counts) <= MOST_GROUPS else {}
