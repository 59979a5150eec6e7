"""Telling each calcification from its second sightings, and from its echoes at other depths.

Out of focus, calcium smears along the tube's travel, which runs along the rows or the columns.
Parts of that faint streak can pass for calcifications of their own.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cad.core.volume import Volume
from cad.detection.volumes.sightings import Grain, Sighting
from cad.detection.volumes.slabs import SLAB_MM, slab_spans

_SAME_PLACE_MM = 0.25
_STREAK_SLOPE = 0.55  # how far a streak reaches for each mm of depth, on the widest arc
_STREAK_HEIGHT = 0.35  # of its source's
_FAINT = 2.5  # in deviations of the tissue, which reach this by chance


def distinct(volume: Volume, grains: Sequence[Grain]) -> dict[int, Grain]:
    """Return, by each grain's identity, its calcification's sharpest sighting. Echoes have none."""
    spacing_mm, stands_for = volume.middle.spacing_mm, {}
    kept: list[Grain] = []
    known = np.empty((5, len(grains)))
    for grain in sorted(grains, key=lambda each: -each.focus.height):
        found, (at, height) = grain.calcification, grain.focus
        place = found.x * spacing_mm, found.y * spacing_mm, volume.slices[at].depth_mm
        radius_mm = max(_SAME_PLACE_MM, found.width_mm / 2)
        radii_mm, heights = known[3:, : len(kept)]
        apart_mm = np.abs(known[:3, : len(kept)].T - place)
        (across_mm, along_mm), deep_mm = np.sort(apart_mm[:, :2]).T, apart_mm[:, 2]
        is_twin = np.hypot(across_mm, along_mm) <= np.maximum(radii_mm, found.length_mm / 2)
        is_twin &= deep_mm <= max(SLAB_MM, volume.step_mm)
        is_source = (across_mm <= radii_mm) & (along_mm <= radii_mm + _STREAK_SLOPE * deep_mm)
        if (is_source & (height < _STREAK_HEIGHT * heights)).any():
            continue
        if not is_twin.any():
            known[:, len(kept)] = *place, radius_mm, height
            kept.append(grain)
        stands_for[id(grain)] = kept[is_twin.argmax()] if is_twin.any() else grain
    return stands_for


def confirmed(volume: Volume, stands_for: dict[int, Grain]) -> dict[int, Grain]:
    """Leave out each faint spot that lies within two slabs, of which only one shows it."""
    sightings = Counter(id(grain) for grain in stands_for.values())
    slabs = Counter(index for span in slab_spans(volume) for index in span[1:-1])
    return {
        key: grain
        for key, grain in stands_for.items()
        if grain.calcification.contrast >= _FAINT or sightings[id(grain)] >= slabs[grain.focus.at]
    }


def without_echoes(sightings: Sequence[Sighting], stands_for: dict[int, Grain]) -> list[Sighting]:
    """Take the echoes out of sightings, and leave out those whose calcium is mostly echoes."""
    left = []
    for each in sightings:
        true = [grain for grain in each.grains if id(grain) in stands_for]
        if 2 * _height(true) >= _height(each.grains):
            left.append(each._replace(grains=true))
    return left


def _height(grains: Sequence[Grain]) -> float:
    return sum(grain.focus.height for grain in grains)
