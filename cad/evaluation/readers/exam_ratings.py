"""A rating of each exam by each reader in each mode, from the viewer's marks files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cad.core.marks import Case
from cad.core.study import group_exams
from cad.errors import DatasetError
from cad.evaluation.readers.agreement import Readings
from cad.evaluation.readers.ratings import BIRADS, Rating, birads_rank
from cad.io.annotations.labels import Label
from cad.io.datasets.listing import Entry
from cad.io.datasets.readings import Reading, Sitting
from cad.io.delimited import parse_number

CALLS = "calls"  # the scale of readers who gave no ratings: a cluster, or none

_OF_A_NORMAL = {"confidence": 0.0, "birads": BIRADS["1"]}  # the finer scale first
_WANTED = {
    "confidence": "a number from 0 to 100",
    "birads": "0 to 6, 4A, 4B or 4C",
    "seconds": "a number from 0",
}


class ExamRatings(NamedTuple):
    """What the readers said of whole exams.

    Attributes:
        timed: For every exam that was read. Their truth and rating mean nothing.
        rated: For those whose truth is known.
        scale: ``confidence``, ``birads`` or ``calls``.
        unknown: The exams whose truth is not.
        images: An image of each exam, by which a user can find it.
    """

    timed: list[Rating]
    rated: list[Rating]
    scale: str
    unknown: list[str]
    images: dict[str, str]


class _Said(NamedTuple):
    """One reading of an exam, and the ratings that the reader gave on each scale."""

    rating: Rating
    stated: Mapping[str, float | None]


def rate_exams(cases: Sequence[Case], readings: Sequence[Readings]) -> ExamRatings:
    """Rate each exam. The cases hold the truth, and only readings with a mode are rated."""
    names = {key.reader: each.reader for own in reversed(readings) for key, each in own.items()}
    said, unknown, images = [], set(), {}
    visits: dict[str, int] = defaultdict(int)
    for exam in group_exams(cases):
        own, first = [cases[image] for image in exam.images], cases[exam.images[0]]
        visits[first.pseudonym] += 1
        name = f"{first.pseudonym} exam {visits[first.pseudonym]}"
        images[name] = first.name
        truth = any(case.has_cluster for case in own)
        if not (truth or all(case.is_normal for case in own)):
            unknown.add(name)
        for sitting, views in _by_sitting([readings[image] for image in exam.images]):
            read = [entry for each in filter(None, views) for entry in each.entries]
            rating = Rating(names[sitting.reader], sitting.mode, name, truth, None, first.pseudonym)
            rating = rating._replace(seconds=_highest(read, "seconds"), called=_call(views))
            said.append(_Said(rating, {scale: _stated(read, scale) for scale in _OF_A_NORMAL}))
    known = [each for each in said if each.rating.case not in unknown]
    scale = _common_scale(known)
    return ExamRatings(
        [each.rating for each in said],
        [each.rating._replace(rating=_on_scale(each, scale)) for each in known],
        scale,
        sorted(unknown & {each.rating.case for each in said}),
        images,
    )


def _by_sitting(images: Sequence[Readings]) -> Iterator[tuple[Sitting, list[Reading | None]]]:
    """Yield each sitting's readings of the images that were read in any."""
    images = [own for own in images if any(key.mode for key in own)]
    for sitting in dict.fromkeys(key for own in images for key in own if key.mode):
        yield sitting, [own.get(sitting) for own in images]


def _call(views: Sequence[Reading | None]) -> bool | None:
    if any(each and each.has_cluster for each in views):
        return True
    return False if all(each and each.complete for each in views) else None


def _stated(entries: Sequence[Entry], scale: str) -> float | None:
    """The rating of a rejected finding does not speak for a cluster that was left unrated."""
    of_exam, of_findings = _highest(entries, f"exam_{scale}"), _highest(entries, scale)
    if of_exam is not None:
        return of_exam
    kept = [each for each in entries if each.label is not Label.CLEAR]
    has_cluster = any(each.label in (Label.CLUSTER, Label.POSITIVE) for each in kept)
    return None if has_cluster and _highest(kept, scale) is None else of_findings


def _highest(entries: Sequence[Entry], column: str) -> float | None:
    kind, values = column.removeprefix("exam_"), []
    for entry in entries:
        if cell := entry.extra.get(column):
            value = birads_rank(cell) if kind == "birads" else parse_number(cell.removesuffix("%"))
            if value is None or value < 0 or (kind == "confidence" and value > 100):
                raise DatasetError(
                    f"{entry.where}, column {column}: {cell!r} is not used. Write {_WANTED[kind]}."
                )
            values.append(value)
    return max(values, default=None)


def _common_scale(said: Sequence[_Said]) -> str:
    """Return the scale that leaves the fewest readings unrated, if every sitting mostly uses it."""
    sittings = defaultdict(list)
    for each in said:
        sittings[each.rating[:2]].append(each)
    modes = {mode for _, mode in sittings}
    compared = [own for (r, _), own in sittings.items() if all((r, m) in sittings for m in modes)]

    def unrated(own: Sequence[_Said], scale: str) -> int:
        return sum(each.rating.called is True and each.stated[scale] is None for each in own)

    def is_used(own: Sequence[_Said], scale: str) -> bool:
        return sum(each.stated[scale] is not None for each in own) >= unrated(own, scale)

    scales = [
        scale
        for scale in _OF_A_NORMAL
        if any(each.stated[scale] is not None for own in compared for each in own)
        if all(is_used(own, scale) for own in compared)
    ]
    return min(scales, key=lambda s: sum(unrated(own, s) for own in compared), default=CALLS)


def _on_scale(said: _Said, scale: str) -> float | None:
    called = said.rating.called
    if scale == CALLS:
        return None if called is None else float(called)
    if (stated := said.stated[scale]) is not None:
        return stated
    return _OF_A_NORMAL[scale] if called is False else None
