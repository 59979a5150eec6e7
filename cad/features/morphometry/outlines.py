"""An image's outlined calcifications as flat arrays, which are small enough to keep and cache."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import CALCIFICATION_MEASURES, Calcification
from cad.core.mammogram import Mammogram
from cad.features.morphometry.measures import measure_calcification
from cad.features.morphometry.segmentation import Segment, segment


@dataclass(frozen=True, eq=False)
class Outlines:
    """Calcifications, in the order in which they were outlined.

    Attributes:
        owners: The owner of the seed from which each grew.
        measures: A row for each, with the ``CALCIFICATION_MEASURES``.
        corners: The (x, y) of all their outlines, one after another.
        ends: Where in those each outline ends.
    """

    owners: NDArray[np.intp]
    measures: NDArray[np.float64]
    corners: NDArray[np.float32]
    ends: NDArray[np.intp]

    @classmethod
    def around(
        cls,
        image: Mammogram,
        seeds: NDArray[np.float64],
        areas_mm2: NDArray[np.float64],
        owners: NDArray[np.intp],
    ) -> "Outlines":
        """Outline and measure, in the image's own pixels, what grows from the ``seeds``."""
        return cls.of(list(segment(image, seeds, areas_mm2)), owners, image.spacing_mm)

    @classmethod
    def of(
        cls, segments: Sequence[Segment], owners: NDArray[np.intp], spacing_mm: float
    ) -> "Outlines":
        """Measure segments, given the owner of each seed."""
        found = [measure_calcification(each, spacing_mm) for each in segments]
        return cls(
            owners[[each.seed for each in segments]],
            np.array([[getattr(each, name) for name in CALCIFICATION_MEASURES] for each in found]),
            np.array([corner for each in found for corner in each.outline], np.float32),
            np.cumsum([len(each.outline) for each in found], dtype=np.intp),
        )

    def by_owner(self) -> dict[int, list[Calcification]]:
        """Return the calcifications of each owner."""
        owned = defaultdict(list)
        for owner, calcification in zip(self.owners.tolist(), self, strict=True):
            owned[owner].append(calcification)
        return owned

    def column(self, measure: str) -> NDArray[np.float64]:
        """Return one of the measures of each."""
        by_measure = self.measures.reshape(-1, len(CALCIFICATION_MEASURES))
        return by_measure[:, CALCIFICATION_MEASURES.index(measure)]

    def __iter__(self) -> Iterator[Calcification]:
        start = 0
        for row, end in zip(self.measures.tolist(), self.ends, strict=True):
            measures = dict(zip(CALCIFICATION_MEASURES, row, strict=True))
            outline = tuple(map(tuple, self.corners[start:end].tolist()))
            yield Calcification(**measures, outline=outline)
            start = end
