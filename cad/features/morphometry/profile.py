"""The numbers from which a cluster's descriptors are learnt.

All are measured on calcium. None sees the plain tissue, which would tell the film's digitiser, or
the picture's size, which in a crop tells the lesion's.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Calcification, Cluster
from cad.features.maps.layers import N_TRAITS

_N_SHAPES, _N_ARRANGEMENT = 14, 7
N_FEATURES = 2 * _N_SHAPES + _N_ARRANGEMENT + N_TRAITS

# A radiologist describes the whole lesion, of which a cluster may be only the densest part.
NEAR_MM, _WIDE_MM = 10.0, 20.0
_TYPICAL_MM, _TYPICAL_CONTRAST = 0.3, 4.0  # so that a cluster with no calcification is average
_FINE_MM, _COARSE_MM = 0.5, 0.8


def profile(
    cluster: Cluster,
    everywhere: Sequence[Calcification],
    traits: NDArray[np.floating],
    spacing_mm: float,
) -> NDArray[np.float64]:
    """Return a cluster's ``N_FEATURES``.

    Args:
        cluster: With its calcifications and measures.
        everywhere: All the calcifications of its image.
        traits: The network's features of shape, summed over the calcium within ``NEAR_MM``.
        spacing_mm: The side of a stored pixel.
    """
    places = np.reshape([(each.x, each.y) for each in everywhere], (-1, 2))
    offsets_mm = (places - (cluster.x, cluster.y)) * spacing_mm
    distances_mm = np.hypot(*offsets_mm.T)
    near = [everywhere[index] for index in np.flatnonzero(distances_mm < NEAR_MM).tolist()]
    return np.concatenate(
        [
            _shapes(cluster.calcifications, spacing_mm),
            _shapes(near, spacing_mm),
            _arrangement(cluster, offsets_mm[distances_mm < _WIDE_MM]),
            np.log1p(traits),
        ]
    )


def _shapes(calcifications: Sequence[Calcification], spacing_mm: float) -> list[float]:
    """Return how many, large, long, ragged and dense they are, and how unlike each other."""
    if not calcifications:
        return [0.0] * _N_SHAPES
    area, diameter, length, width, contrast, hull = np.transpose(
        [
            (c.area_mm2, c.diameter_mm, c.length_mm, c.width_mm, c.contrast, _hull_px(c))
            for c in calcifications
        ]
    )
    size, elongation = np.log(diameter / _TYPICAL_MM), np.log(length / width)
    density = np.log(np.maximum(contrast, 1) / _TYPICAL_CONTRAST)
    return [
        *np.log1p([len(size), np.sum(diameter < _FINE_MM), np.sum(length > 2 * width)]),
        *(np.median(size), size.max(), size.std(), np.mean(diameter > _COARSE_MM)),
        *(elongation.mean(), elongation.max(), 1 - area.sum() / (hull.sum() * spacing_mm**2)),
        *(density.mean(), density.max(), density.std()),
        np.log1p(area.sum() / _TYPICAL_MM**2),
    ]


def _hull_px(calcification: Calcification) -> float:
    return cv2.contourArea(cv2.convexHull(np.array(calcification.outline, np.float32)))


def _arrangement(cluster: Cluster, around_mm: NDArray[np.float64]) -> list[float]:
    """Return the cluster's own spread, and that of the calcifications around it."""
    linearity = cluster.linearity or 0.0
    variances = np.linalg.eigvalsh(np.cov(around_mm.T)) if len(around_mm) > 2 else np.zeros(2)
    return [
        *np.log1p([cluster.extent_mm or 0.0, cluster.hull_area_mm2 or 0.0, len(around_mm)]),
        *(linearity, linearity * np.log1p(len(cluster.specks))),
        *np.log1p(np.sqrt(variances.clip(0))),
    ]
