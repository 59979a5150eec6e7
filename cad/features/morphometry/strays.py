"""Telling a stray spot from the calcifications of the cluster beside it."""

import cv2
import numpy as np
from numpy.typing import NDArray

_LEAST_GROUP = 3
# A spot is a stray if it is far from all others: by so many of the group's usual gaps, and by so
# many millimetres.
_FAR_GAPS, _FAR_MM = 4.0, 4.0
# So is one that has under this share of the group's usual contrast, unless it lies among the plain
# calcifications or just beyond them, or near to two faint ones as in amorphous calcium.
_FAINT_SHARE, _BEYOND_MM, _NEAR_MM = 0.4, 1.0, 2.5
# A knot in a fibre is bright. It counts as faint if its log odds are this far below the group's.
_DOUBTED = 4.0


def strays(
    points_mm: NDArray[np.float64], contrasts: NDArray[np.float64], logits: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """Tell which of a lesion's calcifications lie apart from the rest, given their log odds."""
    if len(points_mm) <= _LEAST_GROUP:
        return np.zeros(len(points_mm), bool)
    distances = np.hypot(*(points_mm[:, None] - points_mm).T)
    np.fill_diagonal(distances, np.inf)
    plain = contrasts >= _FAINT_SHARE * np.quantile(contrasts, 0.75)
    plain &= logits > np.median(logits[plain]) - _DOUBTED
    gaps = distances.min(axis=1)
    far = gaps > max(_FAR_GAPS * float(np.median(gaps[plain])), _FAR_MM)
    hull = cv2.convexHull(points_mm[plain & ~far].astype(np.float32))
    beyond_mm = -np.array([cv2.pointPolygonTest(hull, each, True) for each in points_mm.tolist()])
    in_haze = (distances[:, ~plain] < _NEAR_MM).sum(axis=1) >= 2
    return np.asarray(far | ~(plain | (beyond_mm < _BEYOND_MM) | in_haze))
