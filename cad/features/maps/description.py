"""The features of the block around each candidate lesion."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.grid import five
from cad.features.maps.candidates import Calcium, Candidates
from cad.features.maps.contrast import SPACING_MM, Plane, blur, resample
from cad.features.maps.layers import N_SUMMARY
from cad.features.maps.network import Maps

_RANKS = (1, 2, 3, 5, 8)
_ABSENT = -2.0  # the log odds of a calcification that is not there
_ARTERY_REACH_CELLS = 4.0  # a stretch of artery shows what the flecks in line with it are
_FIVE_SIDE_PX = 48  # blocks are brought to this size, so that their side does not set the cost

NAMES = (
    "cluster_logit",
    "peak_logit",
    "wide_logit",
    "lesion_area",
    *(f"calcium_logit_{rank}" for rank in _RANKS),
    "calcium_count",
    "largest_area",
    "highest_contrast",
    *five.NAMES,
    *(f"summary_{number}" for number in range(N_SUMMARY)),
)
KIND_NAMES = ("arterial_logit", "arteries_around", "benign_logit")


def describe(
    candidates: Candidates, calcium: Calcium, maps: Maps, half_contrast: Plane, side_mm: float
) -> NDArray[np.float32]:
    """Return a row of ``NAMES`` for each candidate."""
    row, column = candidates.peaks.T
    side = max(1, round(side_mm / (2 * SPACING_MM)))
    squares = [
        cv2.getRectSubPix(half_contrast, (side, side), np.rint(point / 2).tolist())
        for point in candidates.points
    ]
    size = (_FIVE_SIDE_PX, _FIVE_SIDE_PX)
    blocks = np.stack([resample(np.asarray(each, np.float32), size) for each in squares])
    columns = [
        candidates.logits,
        maps.clusters[row, column],
        blur(np.maximum(maps.clusters, -7), 1.5)[row, column],
        np.log(candidates.areas_mm2),
        [_calcium_near(point, calcium, side_mm / 2) for point in candidates.points],
        np.arcsinh(five.five_features(blocks)),  # random cuts want no long tails
        maps.summary[:, row, column].T,
    ]
    return np.column_stack(columns).astype(np.float32)


def _calcium_near(point: NDArray[np.float64], calcium: Calcium, reach_mm: float) -> list[float]:
    near = np.hypot(*(calcium.points - point).T) * SPACING_MM < reach_mm
    ranked = [*np.sort(calcium.logits[near])[::-1].tolist(), *[_ABSENT] * max(_RANKS)]
    return [
        *(ranked[rank - 1] for rank in _RANKS),
        np.log1p(np.sum(calcium.logits[near] > 0)),
        np.sqrt(calcium.areas_mm2[near].max(initial=0)),
        np.log1p(calcium.contrasts[near].max(initial=0)),
    ]


def describe_kinds(candidates: Candidates, maps: Maps) -> NDArray[np.float32]:
    """Return a row of ``KIND_NAMES`` for each candidate."""
    arterial, benign = (np.maximum(maps.kinds[kind], -7) for kind in ("arterial", "benign"))
    arteries_around = np.log(blur(1 / (1 + np.exp(-arterial)), _ARTERY_REACH_CELLS))
    columns = blur(arterial, 0.6), arteries_around, blur(benign, 0.6)
    return np.column_stack([each[tuple(candidates.peaks.T)] for each in columns])
