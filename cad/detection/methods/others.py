"""The findings that are no cluster: calcified arteries, and benign calcium."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import ARTERIAL, BENIGN, Calcification, Other
from cad.core.geometry import Mask, Point
from cad.detection.methods.maps import box_around
from cad.features.breast.tissue import Tissue
from cad.features.maps.arteries import WALL_PX, Artery
from cad.features.measurement import Frame
from cad.features.morphometry.measures import outlines_of

_TOGETHER_MM = 3.0  # benign calcifications nearer than this to a surer one are one finding with it
_SCORE_DIGITS = 3


@dataclass(frozen=True, eq=False)
class Arteries:
    """An image's arteries as flat arrays, which the cache can hold.

    Attributes:
        logits: The log odds of each stretch of artery.
        areas_mm2: The area of its calcium.
        corners: The (x, y) of all outlines in the stored grid, one after another.
        ends: Where in those each outline ends.
        owners: The stretch to which each outline belongs.
    """

    logits: NDArray[np.float64]
    areas_mm2: NDArray[np.float64]
    corners: NDArray[np.float64]
    ends: NDArray[np.intp]
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, arteries: Sequence[Artery], tissue: Tissue) -> "Arteries":
        """Outline the arteries that were found on a plane."""
        pieces = [outlines_of(Mask(*each.corner, each.calcium)) for each in arteries]
        outlines = [outline for own in pieces for outline in own]
        places = np.reshape([corner for outline in outlines for corner in outline], (-1, 2))
        last = np.subtract(tissue.plane.shape[::-1], 0.5)  # the maps run on into the padding
        x, y = np.minimum((places + 0.5) * WALL_PX - 0.5, last).T
        return cls(
            np.array([each.logit for each in arteries]),
            np.array([each.area_mm2 for each in arteries]),
            np.column_stack(tissue.to_stored(x, y)).round(1),
            np.cumsum([len(outline) for outline in outlines], dtype=np.intp),
            np.arange(len(arteries)).repeat(np.array([len(own) for own in pieces], np.intp)),
        )

    def findings(self, frame: Frame) -> Iterator[Other]:
        """Yield a finding for each stretch."""
        outlines = [tuple(map(tuple, each.tolist())) for each in np.split(self.corners, self.ends)]
        for index, (logit, area_mm2) in enumerate(zip(self.logits, self.areas_mm2, strict=True)):
            own = [outlines[each] for each in np.flatnonzero(self.owners == index)]
            yield _other(ARTERIAL, logit, area_mm2, own, frame)


def benign_findings(
    calcifications: Sequence[Calcification], logits: NDArray[np.floating], frame: Frame
) -> Iterator[Other]:
    """Yield the calcifications whose log odds of being benign calcium are positive, best first."""
    points_mm = np.reshape([(c.x, c.y) for c in calcifications], (-1, 2)) * frame.spacing_mm
    waiting = logits > 0
    for best in np.argsort(-logits, kind="stable")[: waiting.sum()]:
        if waiting[best]:
            together = waiting & (np.hypot(*(points_mm - points_mm[best]).T) < _TOGETHER_MM)
            waiting &= ~together
            own = [calcifications[index] for index in np.flatnonzero(together).tolist()]
            area_mm2 = sum(each.area_mm2 for each in own)
            yield _other(BENIGN, logits[best], area_mm2, [each.outline for each in own], frame)


def _other(
    kind: str, logit: float, area_mm2: float, outlines: Sequence[tuple[Point, ...]], frame: Frame
) -> Other:
    x0, y0, x1, y1 = map(int, box_around(np.concatenate(outlines), frame))
    score = round(float(1 / (1 + np.exp(-logit))), _SCORE_DIGITS)
    return Other(kind, (x0, y0, x1, y1), score, round(float(area_mm2), 2), tuple(outlines))
