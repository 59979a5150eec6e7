"""The exams to read, most suspicious first."""

from collections.abc import Sequence
from typing import NamedTuple

from cad.exams import Placement, group_exams, place_images
from cad.reviewing.sources import Listed

# As many as fit a screen. An anonymiser can put a whole archive under one patient and study.
MOST_HUNG = 8


class Reading(NamedTuple):
    """Images that hang together: an exam, or a part of a very large one."""

    title: str
    detail: str
    images: tuple[int, ...]
    score: float | None
    clusters: int


class Worklist:
    """The images under review, which go by their index, and the order in which to read them.

    Args:
        images: In the order of their data set, which exams of equal score keep.
        blind: Forget the results and the annotations, so that nothing can give them away.
    """

    def __init__(self, images: Sequence[Listed], *, blind: bool) -> None:
        if blind:
            images = [each.without_annotations()._replace(detected=None) for each in images]
        self.images = images
        self.placements: list[Placement] = place_images(
            [each.case for each in images], [each.identity for each in images]
        )
        readings = [
            reading
            for exam in group_exams(self.placements)
            for reading in self._readings(exam.images)
        ]
        self.readings = sorted(readings, key=lambda each: -(each.score or 0))

    def _readings(self, images: Sequence[int]) -> list[Reading]:
        first = self.placements[images[0]]
        parts = [images[start : start + MOST_HUNG] for start in range(0, len(images), MOST_HUNG)]
        readings = []
        for number, part in enumerate(parts, start=1):
            results = [found for index in part if (found := self.images[index].detected)]
            score = max((each.score for each in results if each.score is not None), default=None)
            detail = first.exam + (f", part {number} of {len(parts)}" if len(parts) > 1 else "")
            if len(images) == 1:
                detail = self.images[images[0]].case.name
            clusters = sum(each.clusters for each in results)
            readings.append(Reading(first.patient, detail, tuple(part), score, clusters))
        return readings
