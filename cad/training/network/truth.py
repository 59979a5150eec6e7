"""What each of the network's maps should say of a window."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import CELL_PX, SPACING_MM, Plane, band, blur, shrink
from cad.simulation.sketch import Points
from cad.training.network.pictures import Content

Truth = NDArray[np.uint8]

SIDE_PX = 160  # 11 mm
CELLS = SIDE_PX // CELL_PX

# What a map should say at a place. Of the places that are SOMEWHERE, a few must say yes.
NO, YES, SOMEWHERE, UNKNOWN = range(4)

# For the maps of clusters, arteries and benign calcium. Readers pass over benign calcium.
_OF_CONTENT = {
    Content.UNKNOWN: (UNKNOWN, UNKNOWN, UNKNOWN),
    Content.LESION: (SOMEWHERE, NO, NO),
    Content.ARTERY: (NO, SOMEWHERE, UNKNOWN),
    Content.BENIGN: (NO, NO, SOMEWHERE),
    Content.CLEAR: (NO, NO, UNKNOWN),
    Content.UNREAD: (NO, NO, UNKNOWN),
}
_BY_CONTENT = np.array([_OF_CONTENT[content] for content in Content], np.uint8).T

_VISIBLE = 4.0  # the band's response to a calcification that can be seen, in units of noise
_PLAIN = 7.0  # and to one that nobody could miss
_NEAR_MM, _CLEAR_MM = 2.0, 4.0
_CROWD = 4  # this many visible calcifications near a cell make it part of a cluster
_VISIBLE_WALL = 3.5  # an artery's mean height, in units of noise
_LEAST_WALL_MM2 = 1.5
_COVERED = 0.15  # the share of a cell that a wall or a lump must cover
_SQUARE = np.ones((3, 3), np.uint8)


def real_truth(contents: NDArray[np.uint8], centred_on: int) -> Truth:
    """Return the maps of cells. A finding at the window's rim may have all its calcium outside."""
    truth = _BY_CONTENT[:, contents]
    truth[(truth == SOMEWHERE) & (contents != centred_on)] = UNKNOWN
    return truth


def calcium_truth(body: Plane, added: Plane) -> Truth:
    """Say yes within each visible calcification's half maximum, and no away from all of them.

    Args:
        body: The drawn calcium, every two pixels.
        added: What it adds to the recorded picture, in units of that picture's noise.
    """
    highest = cv2.dilate(body, _SQUARE)
    truth = np.where(body > 0.25 * highest + 0.3, UNKNOWN, NO).astype(np.uint8)
    truth[(body > 0.5 * highest) & (added > 1.5 * _VISIBLE)] = YES
    return truth


def cluster_truth(points_px: Points, added: Plane, enough: int) -> Truth:
    """Call a group a cluster if four of its calcifications are visible, or ``enough`` are plain."""
    distance_mm, response = _seen(points_px, added)
    visible = response > _VISIBLE
    truth = np.where((distance_mm < _CLEAR_MM).any(axis=2), UNKNOWN, NO).astype(np.uint8)
    if visible.sum() >= _CROWD or (response > _PLAIN).sum() >= enough:
        near = (distance_mm[:, :, visible] < _NEAR_MM).sum(axis=2)
        truth[near > 0] = SOMEWHERE
        truth[near >= _CROWD] = YES
    return truth


def benign_truth(points_px: Points, added: Plane) -> Truth:
    """Say yes on each plain calcification that is in no group, out to a large one's rim."""
    distance_mm, response = _seen(points_px, added)
    near = cv2.dilate(shrink(added, CELL_PX // 2), _SQUARE) > 0.01
    truth = np.where(near, UNKNOWN, NO).astype(np.uint8)
    truth[(distance_mm[:, :, response > _PLAIN] < _NEAR_MM / 2).any(axis=2)] = YES
    truth[_covers(_response(added) > _VISIBLE)] = YES
    return truth


def artery_truth(calcified: Plane, added: Plane) -> tuple[Truth, Truth]:
    """Return the maps of walls and of arteries, given the share of each place that is calcified."""
    wall = calcified > 0.5
    visible = wall & (blur(added * wall, 4) > _VISIBLE_WALL * blur(wall.astype(np.float32), 4))
    walls = np.where(wall, UNKNOWN, NO).astype(np.uint8)
    walls[visible] = YES
    near = cv2.dilate(shrink(calcified, CELL_PX // 2), _SQUARE) > 0
    cells = np.where(near, UNKNOWN, NO).astype(np.uint8)
    if visible.sum() * (2 * SPACING_MM) ** 2 > _LEAST_WALL_MM2:
        cells[_covers(visible)] = YES
    return walls, cells


def everywhere(truth: int, side: int = CELLS) -> Truth:
    """Return a map that says the same at every place."""
    return np.full((side, side), truth, np.uint8)


def _seen(points_px: Points, added: Plane) -> tuple[NDArray[np.float64], Plane]:
    """Return each cell's distance from each calcification, and how well each one can be seen."""
    points_px = points_px[((points_px >= 0) & (points_px < SIDE_PX)).all(axis=1)]
    column, row = (points_px // 2).astype(int).T
    y, x = (np.mgrid[:CELLS, :CELLS, :1][:2] + 0.5) * CELL_PX
    distance_mm = np.hypot(x - points_px[:, 0], y - points_px[:, 1]) * SPACING_MM
    return distance_mm, _response(added)[row, column]


def _covers(calcium: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return shrink(calcium.astype(np.float32), CELL_PX // 2) > _COVERED


def _response(added: Plane) -> Plane:
    return np.maximum(band(added), added / 3)  # the band passes little of a coarse calcification
