"""Parting calcifications that lie so close that one outline took them all in."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Mask
from cad.features.maps.contrast import Plane
from cad.features.morphometry.segmentation import Segment

# Two peaks are two calcifications if the dip between them is this deep: as a share of the lower
# peak, and in deviations of the tissue.
_DIP_SHARE, _DIP_DEVIATIONS = 0.22, 1.0
_LEAST_MM2 = 0.08  # less than this is one calcification
_LARGEST_PART_MM2 = 0.7  # the bumps of a coarse calcification are larger, or
_FULLEST = 0.9  # they fill nearly all of their convex hull, as a ring's do with its centre


def parted(segment: Segment, spacing_mm: float) -> Iterator[Segment]:
    """Yield the separate calcifications of a segment, which are mostly just itself."""
    inside = segment.mask.inside
    area_mm2 = inside.sum() * spacing_mm**2
    heights = np.where(inside, segment.heights, np.float32(0))
    peaks = _peaks(heights) if area_mm2 > _LEAST_MM2 else []
    if (
        len(peaks) < 2
        or area_mm2 > len(peaks) * _LARGEST_PART_MM2
        or _is_one_body(segment, area_mm2)
    ):
        yield segment
        return
    rows, columns = np.indices(inside.shape)
    nearest = np.argmin([np.hypot(rows - row, columns - column) for row, column in peaks], axis=0)
    for number, (row, column) in enumerate(peaks):
        patch = np.pad(inside & (nearest == number), 1).astype(np.uint8)
        cv2.floodFill(patch, None, (column + 1, row + 1), (2,), flags=4)
        own = patch[1:-1, 1:-1] == 2
        x, y, width, height = cv2.boundingRect(own.view(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        mask = Mask(segment.mask.x0 + x, segment.mask.y0 + y, own[box])
        yield Segment(segment.seed, mask, float(heights[row, column]), heights[box])


def _peaks(heights: Plane) -> list[tuple[int, int]]:
    """Return the row and column of each peak that a deep enough dip cuts off from higher ones."""
    summits = np.argwhere((heights > 0) & (heights >= cv2.dilate(heights, np.ones((3, 3)))))
    if len(summits) < 2:
        return []
    summits = summits[np.argsort(-heights[tuple(summits.T)], kind="stable")]
    kept = [(int(summits[0, 0]), int(summits[0, 1]))]
    for row, column in summits[1:].tolist():
        height = heights[row, column]
        above = heights > height - max(_DIP_SHARE * height, _DIP_DEVIATIONS)
        _, hills = cv2.connectedComponents(above.view(np.uint8), connectivity=4)
        hill = hills == hills[row, column]
        if heights[hill].max() <= height and not any(hill[each] for each in kept):
            kept.append((row, column))
    return kept


def _is_one_body(segment: Segment, area_mm2: float) -> bool:
    inside: NDArray[np.uint8] = segment.mask.inside.astype(np.uint8)
    (rim,), _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    is_full = cv2.contourArea(rim) > _FULLEST * cv2.contourArea(cv2.convexHull(rim))
    return is_full and area_mm2 > _LARGEST_PART_MM2 / 2
