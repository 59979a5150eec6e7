"""From the network's maps to calcified arteries, with the outlines and area of their calcium."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Mask
from cad.features.maps.contrast import CELL_PX, SPACING_MM, blur
from cad.features.maps.network import Maps

WALL_PX = 2  # the side of a place of the map of walls

# A stretch of artery runs on through cells above these log odds, and across gaps of two cells.
_JOINING_LOGIT = -1.5
_FLOOR = -6.0
_JUDGED_CELLS = 4  # it is judged by so many of its best cells, so one speck is no artery
_LEAST_LOGIT = 2.5  # below this, most stretches in whole digital images are veins or ligaments
_WALL_LOGIT = -1.5  # within an artery calcium is likelier. At 0, 40% of its area is lost
_LEAST_MM2, _LEAST_PIECE_MM2 = 0.5, 0.05  # of a stretch's calcium, and of one piece of it
_WIDEST_MM = 2.5
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Artery:
    """One stretch of a calcified artery, on the plane.

    Attributes:
        logit: The log odds that it is one.
        cells: The row and column of each of its cells.
        corner: The (x, y) of its calcium's mask, in places of the map of walls.
        calcium: That mask.
    """

    logit: float
    cells: NDArray[np.intp]
    corner: tuple[int, int]
    calcium: NDArray[np.bool_]

    @property
    def area_mm2(self) -> float:
        """The area of its calcium."""
        return float(self.calcium.sum() * (WALL_PX * SPACING_MM) ** 2)

    def holds(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Tell which (x, y) of the plane lie in its cells, or on its calcium."""
        in_cell = (points[:, None, ::-1] // CELL_PX == self.cells).all(axis=2).any(axis=1)
        on_wall = Mask(*self.corner, self.calcium).contains(*(points // WALL_PX).T)
        return np.asarray(in_cell | on_wall)


def find_arteries(maps: Maps) -> list[Artery]:
    """Return the stretches of artery, best first. A cell that is more like a cluster is in none."""
    logits = np.where(maps.kinds["arterial"] > maps.clusters, maps.kinds["arterial"], _FLOOR)
    likely = blur(np.maximum(logits, _FLOOR), 0.4) > _JOINING_LOGIT
    _, stretches = cv2.connectedComponents(cv2.dilate(likely.view(np.uint8), _SQUARE))
    arteries = []
    for label in np.unique(stretches[logits > _LEAST_LOGIT]).tolist():
        own = stretches == label
        logit = float(np.sort(logits[own])[-_JUDGED_CELLS:].mean())
        if label and logit > _LEAST_LOGIT:
            arteries.append(Artery(logit, np.argwhere(own & likely), *_calcium(maps, own)))
    large = (each for each in arteries if each.area_mm2 >= _LEAST_MM2)
    return sorted(large, key=lambda each: -each.logit)


def _calcium(maps: Maps, cells: NDArray[np.bool_]) -> tuple[tuple[int, int], NDArray[np.bool_]]:
    """Return the calcified walls within some cells, with the lumen between them."""
    per_cell = CELL_PX // WALL_PX
    x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
    within = cells[y : y + height, x : x + width].repeat(per_cell, 0).repeat(per_cell, 1)
    x, y = x * per_cell, y * per_cell
    box = np.s_[y : y + within.shape[0], x : x + within.shape[1]]
    calcified = np.maximum(maps.kinds["walls"][box], maps.calcium[box]) > _WALL_LOGIT
    walls = cv2.morphologyEx((calcified & within).view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
    rims, _ = cv2.findContours(walls, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    # The network sees little more than the rim of thick calcium. A loop's inside is far wider.
    hollows = [rim for rim in rims if _width_mm(rim) < _WIDEST_MM / 2]
    cv2.drawContours(walls, hollows, -1, (1,), cv2.FILLED)
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(walls, connectivity=4)
    kept = statistics[:, cv2.CC_STAT_AREA] * (WALL_PX * SPACING_MM) ** 2 >= _LEAST_PIECE_MM2
    return (x, y), kept[np.asarray(pieces, np.intp)] & (walls > 0)


def _width_mm(rim: NDArray[Any]) -> float:
    """Return the width of a long shape, or half that of a round one."""
    return cv2.contourArea(rim) / max(cv2.arcLength(rim, True), 1) * WALL_PX * SPACING_MM * 2
