"""The exams to read, in the order of reading and under the names that the reader may see."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cad.core.study import MAX_EXAM_IMAGES, group_exams
from cad.exams.stage import counting
from cad.io.results.manifest import Filed
from cad.reviewing.modes import Mode
from cad.reviewing.shuffling import Visit, code_of
from cad.reviewing.sources import Listed

# As many as fit a screen. An anonymiser can put a whole archive under one patient and study.
MOST_HUNG = 8


class Reading(NamedTuple):
    """Images that hang together: an exam, or a part of a very large one.

    ``score`` and ``clusters`` are of the images that count, and ``unsearched`` have no result.
    ``exam`` holds the images that share its rating and its time.
    """

    title: str
    detail: str
    images: tuple[int, ...]
    score: float | None
    clusters: int
    unsearched: int
    exam: tuple[int, ...]
    id: int = -1


class Worklist:
    """The images under review, which go by their index, and the order in which to read them.

    Args:
        images: In the order of their data set, which exams of equal score keep.
        mode: What the reader may not see is forgotten, so that nothing can give it away.
        reader: Whose order it is, if it is shuffled.
        earlier: The list that the page has had so far, whose indices and ids stay valid.

    Attributes:
        readings: In the order of reading.
        by_id: The same and any earlier ones, each at its ``id``.
        files: The real path of each image.
        names: What the page calls each.
        exam_of: For each image that can be answered, all those of its exam.
    """

    def __init__(
        self, images: Sequence[Listed], mode: Mode, reader: str, earlier: "Worklist | None" = None
    ) -> None:
        self.mode, self._reader = mode, reader
        images = [_as_shown(each, mode) for each in images]
        self.has_results = any(each.filed for each in images)
        self.images: list[Listed] = list(earlier.images) if earlier else []
        self.files: list[str] = list(earlier.files) if earlier else []
        self.names: list[str] = list(earlier.names) if earlier else []
        self.by_id: list[Reading] = list(earlier.by_id) if earlier else []
        self.exam_of: dict[int, tuple[int, ...]] = dict(earlier.exam_of) if earlier else {}
        self.readings: list[Reading] = []
        self._add(images, self._ordered(images))

    def _ordered(self, images: Sequence[Listed]) -> list[Reading]:
        counts = counting([each.filed or Filed(each.case, "") for each in images])
        exams = [exam.images for exam in group_exams([each.case for each in images])]
        if self.mode.disputed:
            exams = [exam for exam in exams if any(images[i].case.disputed for i in exam)]
        if not self.mode.is_masked:
            readings = [each for exam in exams for each in self._parts(images, exam, counts)]
            return sorted(readings, key=lambda each: -(each.score or 0))
        visits = [_visit([images[index] for index in exam]) for exam in exams]
        sharing = Counter(visit.clue for visit in visits)
        readings = []
        for exam, visit in zip(exams, visits, strict=True):
            clues = [visit.clue, *[visit.patient] * (sharing[visit.clue] > 1)]
            for part in self._parts(images, exam, counts):
                is_alone = len(exam) > MAX_EXAM_IMAGES
                own = [images[part.images[0]].case.name] * is_alone
                title = f"Case {code_of(self._reader, self.mode, *clues, *own)}"
                detail = "" if is_alone else _part_name(exam, part.images)
                readings.append(part._replace(title=title, detail=detail))
        return sorted(readings, key=lambda each: each.title)

    def _parts(
        self, images: Sequence[Listed], exam: tuple[int, ...], counts: Sequence[bool]
    ) -> Iterator[Reading]:
        first = images[exam[0]].case
        for start in range(0, len(exam), MOST_HUNG):
            part = exam[start : start + MOST_HUNG]
            if self.mode.disputed and not any(images[index].case.disputed for index in part):
                continue
            results = [images[index].filed for index in part if counts[index]]
            found = [each for each in results if each and each.clusters]
            detail = ", ".join(filter(None, [first.exam, _part_name(exam, part)]))
            yield Reading(
                first.patient,
                first.name if len(exam) == 1 else detail,
                part,
                max((each.score for each in found), default=None),
                sum(each.clusters for each in found),
                sum(bool(images[index].why_unsearched) for index in part),
                exam if len(exam) <= MAX_EXAM_IMAGES else part,
            )

    def _add(self, images: Sequence[Listed], readings: Sequence[Reading]) -> None:
        """Number the images. For a masked reader, even that must not follow the data set."""
        in_turn = [index for reading in readings for index in reading.images]
        in_turn += sorted({index for each in readings for index in each.exam} - set(in_turn))
        known, numbers = {file: number for number, file in enumerate(self.files)}, {}
        for index in in_turn if self.mode.is_masked else sorted(in_turn):
            file = os.path.realpath(images[index].case.path)
            number = numbers[index] = known.get(file, len(self.files))
            self.images[number : number + 1] = [images[index]]
            self.files[number : number + 1] = [file]
            self.names[number : number + 1] = [images[index].case.name]
        ids = {each.images: each.id for each in self.by_id}
        for reading in readings:
            own, exam = (tuple(map(numbers.__getitem__, e)) for e in (reading.images, reading.exam))
            reading = reading._replace(images=own, exam=exam, id=ids.get(own, len(self.by_id)))
            self.by_id[reading.id : reading.id + 1] = [reading]
            self.readings.append(reading)
            self.exam_of |= dict.fromkeys(own, exam)
            for place, number in enumerate(exam if self.mode.is_masked else (), start=1):
                self.names[number] = f"{reading.title}, image {place}"


def _as_shown(image: Listed, mode: Mode) -> Listed:
    if not mode.is_masked:
        return image
    disputed = image.case.disputed if mode.disputed else ()
    case = replace(image.case.without_annotations(), disputed=disputed)
    return Listed(case, image.filed if mode.aided else None, image.visit)


def _visit(exam: Sequence[Listed]) -> Visit:
    """A results folder keeps its pseudonyms for good, so they serve where no header was read."""
    first = exam[0].case
    visits = filter(None, (each.visit for each in exam))
    return min(visits, default=Visit(0, f"{first.patient} {first.exam}"))


def _part_name(exam: Sequence[int], part: Sequence[int]) -> str:
    if len(exam) <= MOST_HUNG:
        return ""
    # One that is no real exam may still be growing, while its folder is listed.
    total = f" of {-(-len(exam) // MOST_HUNG)}" if len(exam) <= MAX_EXAM_IMAGES else ""
    return f"part {bisect_left(exam, part[0]) // MOST_HUNG + 1}{total}"
