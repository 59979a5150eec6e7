"""Telling a stray spot from the calcifications of the cluster beside it."""

import numpy as np
from numpy.typing import NDArray

_LEAST_GROUP = 3
_ALWAYS_NEAR_MM = 1.5
# A spot is a stray if it lies this many of the group's usual gaps from it: any spot, and one that
# is fainter than a share of the group's usual contrast.
_GAPS, _FAINT_GAPS, _FAINT_SHARE = 4.0, 1.0, 0.6
_FARTHEST_MM = 4.0  # nearer than this, a spot that is as bright as the rest is never a stray


def strays(points_mm: NDArray[np.float64], contrasts: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell which of a lesion's calcifications lie apart from the rest, alone or as faint spots."""
    if len(points_mm) <= _LEAST_GROUP:
        return np.zeros(len(points_mm), bool)
    distances = np.hypot(*(points_mm[:, None] - points_mm).T)
    np.fill_diagonal(distances, np.inf)
    usual = np.median(contrasts[contrasts >= np.median(contrasts)])
    plain = contrasts >= _FAINT_SHARE * usual
    gaps = distances.min(axis=1)
    gap = float(np.median(gaps[plain]))
    alone = gaps > max(_GAPS * gap, _FARTHEST_MM)
    # Faint ones belong if they lie near a plain one, or crowd together as amorphous calcium does.
    reach = max(_FAINT_GAPS * gap, _ALWAYS_NEAR_MM)
    near = (distances[:, plain] < reach).any(axis=1) | ((distances < reach).sum(axis=1) >= 2)
    return np.asarray(alone | ~(plain | near))
