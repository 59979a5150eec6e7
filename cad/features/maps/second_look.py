"""Looking again, from other sides, at the places of which the network is unsure.

The network's strides make its answer depend on where its grid happens to fall. The mean of
several turned and shifted views depends on that much less.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.candidates import smoothed
from cad.features.maps.contrast import CELL_PX, Plane
from cad.features.maps.network import MapNetwork, Maps

_DOUBTFUL = (-2.5, 4.0)  # the log odds of a peak that another view could carry over a threshold
_MOST_PLACES = 8
_TURNS = (1, 2, 3)  # in quarters. Each view is also shifted by that many pixels
# In cells: what is redrawn around a peak, and what is seen beyond that. For speed the context is
# a little short of the network's, which moves a score by 0.05 at most.
_REACH, _CONTEXT = 2, 5
_SIDE = 2 * (_REACH + _CONTEXT) + 1


def look_again(network: MapNetwork, contrast: Plane, maps: Maps, wanted: NDArray[np.bool_]) -> None:
    """Redraw the ``wanted`` cells around each doubtful peak of ``maps``, as a mean of views."""
    peaks = _doubtful_peaks(maps.clusters)
    if not peaks:
        return
    offsets = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    rows, columns = (np.array(peaks)[:, :, None, None] + offsets).swapaxes(0, 1)
    kept = np.pad(wanted, _REACH)[rows + _REACH, columns + _REACH]
    cells, middle = (rows[kept], columns[kept]), slice(_CONTEXT, -_CONTEXT)

    sheet = np.block([[_view(contrast, peak, turns) for turns in _TURNS] for peak in peaks])
    for first, again in zip(_of_cells(maps), _of_cells(network.maps(sheet)), strict=True):
        views = again.reshape(len(peaks), _SIDE, len(_TURNS), _SIDE)[:, middle, :, middle]
        upright = [np.rot90(views[:, :, n], -turns, (1, 2)) for n, turns in enumerate(_TURNS)]
        first[cells] = (first[cells] + np.sum(upright, axis=0)[kept]) / (1 + len(_TURNS))


def _doubtful_peaks(clusters: Plane) -> list[list[int]]:
    smooth, (low, high) = smoothed(clusters), _DOUBTFUL
    around = cv2.dilate(smooth, np.ones((2 * _REACH + 1,) * 2, np.uint8))
    is_doubtful = (smooth >= around) & (low < smooth) & (smooth < high)
    best_first = np.argsort(-smooth[is_doubtful], kind="stable")
    peaks: list[list[int]] = np.argwhere(is_doubtful)[best_first[:_MOST_PLACES]].tolist()
    return peaks


def _view(contrast: Plane, peak: list[int], turns: int) -> Plane:
    """Return the square around a peak, with zeros beyond the plane."""
    y, x = ((at - _SIDE // 2) * CELL_PX + turns for at in peak)
    shift, size = np.array([[1.0, 0, -x], [0, 1, -y]]), (_SIDE * CELL_PX,) * 2
    square = cv2.warpAffine(contrast, shift, size, flags=cv2.INTER_NEAREST)
    return np.rot90(np.asarray(square, np.float32), turns)


def _of_cells(maps: Maps) -> list[Plane]:
    return [maps.clusters, maps.kinds["arterial"], maps.kinds["benign"], *maps.summary]
