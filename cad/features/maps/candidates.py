"""From the network's maps to calcifications, and to candidate lesions that own them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import CELL_PX, SPACING_MM, Plane, blur
from cad.features.maps.network import NOTHING, Maps

CELL_MM = CELL_PX * SPACING_MM
NO_LESION = -1
LIKELY_CALCIUM = 0.0  # the log odds above which a candidate counts as a calcification

LEAST_CALCIUM = -1.0  # the log odds above which a pixel may be calcium
_SMOOTHING_CELLS = 0.6
_FLOOR = -7.0  # all plain tissue is alike below these log odds
_FAINTEST = -4.5  # a peak below this is no candidate, unless it is the image's best
_MOST_LESIONS = 60
# A lesion is what stays above a level around its peak. The level is the lower of these two.
_JOINING_LOGIT = -0.5
_BELOW_PEAK = 1.0
_OWN_MM = 10.0  # two detections nearer than this would point at the same place
# A peak near to a stronger lesion's edge is part of it. Near is the greater of these two.
_GAP_CELLS = 4
_GAP_SHARE = 0.25  # of that lesion's width
_FOCUS_MM = 2.0


@dataclass(frozen=True, eq=False)
class Calcium:
    """What the network takes for separate calcifications, on the plane.

    Attributes:
        points: Each one's (x, y).
        logits: Its highest log odds.
        areas_mm2: Its area.
        contrasts: Its peak, in units of noise.
    """

    points: NDArray[np.float64]
    logits: NDArray[np.float32]
    areas_mm2: NDArray[np.float64]
    contrasts: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Possible lesions, the network's favourite first.

    Attributes:
        peaks: The row and column of each one's best cell.
        points: The (x, y) on the plane of its densest part.
        logits: The smoothed log odds at its peak.
        areas_mm2: The area of its cells.
        owners: For each calcification, its lesion or ``NO_LESION``.
    """

    peaks: NDArray[np.intp]
    points: NDArray[np.float64]
    logits: NDArray[np.float32]
    areas_mm2: NDArray[np.float64]
    owners: NDArray[np.intp]


def find_calcium(maps: Maps, half_contrast: Plane, least: float = LEAST_CALCIUM) -> Calcium:
    """Return the patches of the calcification map that lie in the search area."""
    found = maps.calcium > least
    count, patches = cv2.connectedComponents(found.view(np.uint8), connectivity=4)
    pixels = np.flatnonzero(found)
    patch = np.asarray(patches, np.intp).ravel()[pixels] - 1
    logits, contrasts = np.full((2, count - 1), -np.inf, np.float32)
    np.maximum.at(logits, patch, maps.calcium.ravel()[pixels])
    np.maximum.at(contrasts, patch, half_contrast.ravel()[pixels])
    weights = maps.calcium.ravel()[pixels] - least
    y, x = (
        2 * np.bincount(patch, weights * along) / np.bincount(patch, weights) + 0.5
        for along in np.divmod(pixels, found.shape[1])
    )
    areas_mm2 = np.bincount(patch) * (2 * SPACING_MM) ** 2
    kept = maps.clusters[(y // CELL_PX).astype(int), (x // CELL_PX).astype(int)] > NOTHING
    return Calcium(np.column_stack([x, y])[kept], logits[kept], areas_mm2[kept], contrasts[kept])


def find_candidates(maps: Maps, calcium: Calcium) -> Candidates:
    """Return one candidate for each hill of the cluster map, however many peaks it has."""
    smooth = smoothed(maps.clusters)
    smooth[maps.clusters <= NOTHING] = NOTHING
    column, row = (calcium.points // CELL_PX).astype(int).T
    calcified = np.zeros(smooth.shape, np.uint8)
    np.maximum.at(calcified, (row, column), calcium.logits > LIKELY_CALCIUM)
    peaks, lesion_of = _hills(smooth, cv2.dilate(calcified, _square(1)) > 0)
    logits = smooth[peaks[:, 0], peaks[:, 1]]
    cells = np.bincount(lesion_of[lesion_of != NO_LESION], minlength=len(peaks))

    # The outermost calcifications of a lesion lie just beyond its cells.
    best_near = cv2.erode(np.where(lesion_of < 0, 255, lesion_of).astype(np.uint8), _square(1))
    owners = np.where(best_near[row, column] == 255, NO_LESION, best_near[row, column].astype(int))
    centres = (peaks[:, ::-1] + 0.5) * CELL_PX - 0.5
    points = [_focus(centre, calcium, owners == i) for i, centre in enumerate(centres)]
    return Candidates(peaks, np.array(points), logits, np.asarray(cells * CELL_MM**2), owners)


def smoothed(clusters: Plane) -> Plane:
    """Return the map of clusters as candidates are ranked by it."""
    return blur(np.maximum(clusters, _FLOOR), _SMOOTHING_CELLS)


def _hills(
    smooth: Plane, calcified: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each hill's best cell, and a map of the hill to which each cell belongs.

    A hill runs on through ``calcified`` cells, since the map can dip within a dense carpet.
    """
    is_peak = smooth >= np.maximum(cv2.dilate(smooth, _square(1)), min(_FAINTEST, smooth.max()))
    ranked = np.argwhere(is_peak)[np.argsort(-smooth[is_peak], kind="stable")]
    lesion_of = np.full(smooth.shape, NO_LESION, np.intp)
    taken = np.zeros(smooth.shape, np.uint8)
    peaks: list[tuple[int, int]] = []
    for row, column in ranked.tolist():
        if taken[row, column]:
            continue
        level = min(_JOINING_LOGIT, smooth[row, column] - _BELOW_PEAK)
        above = (((smooth > level) | calcified) & (lesion_of == NO_LESION)).astype(np.uint8)
        cv2.floodFill(above, None, (column, row), (2,), flags=8)
        hill = above == 2
        lesion_of[hill] = len(peaks)
        peaks.append((row, column))
        if len(peaks) == _MOST_LESIONS:
            break
        gap = max(_GAP_CELLS, round(_GAP_SHARE * np.sqrt(hill.sum())))
        taken |= cv2.dilate(hill.view(np.uint8), _square(gap)).astype(np.uint8)
        cv2.circle(taken, (column, row), round(_OWN_MM / CELL_MM), (1,), cv2.FILLED)
    return np.array(peaks), lesion_of


def _focus(
    centre: NDArray[np.float64], calcium: Calcium, own: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Move from a cell's centre onto the calcifications nearby."""
    points = np.vstack([centre, calcium.points[own]])
    distances_mm = np.hypot(*(points - centre).T) * SPACING_MM
    belief = np.append(0.1, 1 / (1 + np.exp(-calcium.logits[own])))
    weights = belief * np.exp(-0.5 * (distances_mm / _FOCUS_MM) ** 2)
    return np.asarray(np.average(points, axis=0, weights=weights))


def _square(reach: int) -> NDArray[np.uint8]:
    return np.ones((2 * reach + 1,) * 2, np.uint8)
