"""Telling the metal pellet of a skin marker from a round calcification."""

import numpy as np

from cad.features.morphometry.segmentation import Segment

_DIAMETERS_MM = (1.3, 3.2)  # pellets are made from 1.5 mm, and are a little magnified
_ROUND = 0.97  # the share of it that lies within the circle of the same area
_CORE, _OPAQUE = 0.6, 0.92  # within that share of its radius, it keeps this share of its peak


def is_pellet(segment: Segment, spacing_mm: float) -> bool:
    """Tell whether it is a perfect, evenly white disc. Round calcium passes if it is clipped."""
    inside = segment.mask.inside
    radius_px = np.sqrt(inside.sum() / np.pi)
    if not _DIAMETERS_MM[0] < 2 * radius_px * spacing_mm < _DIAMETERS_MM[1]:
        return False
    places = np.moveaxis(np.indices(inside.shape), 0, -1)
    radii = np.linalg.norm(places - places[inside].mean(axis=0), axis=-1) / radius_px
    is_round = np.mean(radii[inside] <= 1) > _ROUND
    return bool(
        is_round and np.quantile(segment.heights[radii < _CORE], 0.05) > _OPAQUE * segment.contrast
    )
