"""The summits of the network's calcium. Close calcifications share a patch of it, and so a seed."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import Point
from cad.features.breast.tissue import Tissue
from cad.features.maps.arteries import Artery
from cad.features.maps.contrast import CELL_PX
from cad.features.maps.network import Maps
from cad.features.maps.plane import skin_cells

_SURE = 0.5  # log odds
_NEAR_SEED_PX = 2 * CELL_PX  # on the plane


def summits_in_clusters(
    maps: Maps, tissue: Tissue, seeds: NDArray[np.float64], arteries: Sequence[Artery]
) -> Iterator[tuple[Point, int]]:
    """Yield each one's place in the stored grid, with the nearest of the ``seeds``; surest first.

    Args:
        maps: The network's.
        tissue: The plane that they map.
        seeds: The (x, y) on that plane of the patches that are outlined.
        arteries: A summit in one of these is left out, as is one in the skin.
    """
    square = np.ones((3, 3), np.uint8)
    in_cluster = (cv2.dilate(maps.clusters, square) > 0) & ~skin_cells(tissue)
    if not (len(seeds) and in_cluster.any()):
        return
    is_summit = maps.calcium >= np.maximum(cv2.dilate(maps.calcium, square), _SURE)
    rows, columns = np.divmod(np.flatnonzero(is_summit), is_summit.shape[1])
    places = 2 * np.column_stack([columns, rows]) + 0.5
    last = np.subtract(tissue.plane.shape[::-1], 1)  # the maps run on into the padding
    for place in places[np.argsort(-maps.calcium[rows, columns], kind="stable")]:
        column, row = (place // CELL_PX).astype(int)
        if in_cluster[row, column] and (place < last).all():
            distances_px = np.hypot(*(seeds - place).T)
            in_artery = any(each.holds(place[None]) for each in arteries)
            if distances_px.min() < _NEAR_SEED_PX and not in_artery:
                x, y = tissue.to_stored(*place)
                yield (float(x), float(y)), int(distances_px.argmin())
