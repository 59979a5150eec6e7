"""Running the network over every picture, to choose where the next round's windows lie.

A lesion's outline is loose, so its windows go where the network finds the most evidence. In all
other pictures, that same evidence marks the false positives to learn from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import CELL_PX, Plane, blur, enlarge, local_contrast
from cad.simulation.sketch import Deposit
from cad.training.network.pictures import Content, Picture

# From a contrast plane to the log odds of calcifications and of clusters.
Mapper = Callable[[Plane], tuple[Plane, Plane]]

_OFF_CENTRE = 0.3  # of a crop's side: the sigma of where its lesion is expected
_LINEAR_WEIGHT = 1.5
# Nobody listed some real clusters in the negative pictures, and those score highest of all. So
# no false positive is drawn more often than a doubtful one, and in an unread image a sure one is
# not drawn at all.
_DOUBTFUL_LOGIT = -1.0
_SURE_LOGIT = 1.5
_MINING_POWER = 0.7
_GRAFT_SIDE_PX = 128


@dataclass(frozen=True, eq=False)
class Places:
    """Cells of pictures, with the running total of their chances of being drawn."""

    pictures: Sequence[Picture]
    cells: NDArray[np.int64]  # the picture's index, the row and the column
    cumulative: NDArray[np.float64]

    @classmethod
    def of(cls, chances: Sequence[tuple[Picture, NDArray[np.floating]]]) -> "Places":
        """Gather each picture's map of chances."""
        cells = [np.insert(np.argwhere(each), 0, i, axis=1) for i, (_, each) in enumerate(chances)]
        total = np.cumsum(np.concatenate([each[each != 0] for _, each in chances]), dtype=float)
        return cls([picture for picture, _ in chances], np.concatenate(cells), total / total[-1])

    def draw(self, random: np.random.Generator) -> tuple[Picture, NDArray[np.float64]]:
        """Return a picture, and the (x, y) of a cell's centre in it."""
        index, row, column = self.cells[np.searchsorted(self.cumulative, random.random())]
        return self.pictures[index], (np.array([column, row]) + 0.5) * CELL_PX


@dataclass(frozen=True, eq=False)
class Survey:
    """Where windows are drawn from.

    Attributes:
        tissue: For each kind of negative picture, any place in the breast.
        suspects: For each kind of picture, the places that the network suspects.
        grafts: The calcium of the plainer lesions, cut out of its tissue.
    """

    tissue: dict[Content, Places]
    suspects: dict[Content, Places]
    grafts: list[Deposit]


def survey(pictures: Sequence[Picture], mapper: Mapper | None) -> Survey:
    """Survey the pictures. With no network yet, there are no suspects and no grafts."""
    tissue: dict[Content, list[tuple[Picture, NDArray[np.floating]]]] = {}
    suspects: dict[Content, list[tuple[Picture, NDArray[np.floating]]]] = {}
    grafts = []
    for picture in pictures:
        open_cells = picture.usable
        if mapper:
            padding = [(0, -side % CELL_PX) for side in picture.plane.shape]
            contrast = local_contrast(np.pad(picture.plane, padding, "reflect"))
            calcium, clusters = mapper(contrast)
            if picture.content is Content.DIGITAL:
                open_cells = open_cells & (_nearby_best(clusters, 11) < _SURE_LOGIT)
            chances = _chances(picture, clusters) * open_cells
            suspects.setdefault(picture.content, []).append((picture, chances))
            if picture.content is Content.LESION and clusters.max() > _SURE_LOGIT:
                grafts.append(_graft(contrast, calcium, clusters))
        if picture.content is not Content.LESION:
            plain = (picture.tissue & open_cells).astype(np.float32)
            tissue.setdefault(picture.content, []).append((picture, plain))
    return Survey(
        {content: Places.of(each) for content, each in tissue.items()},
        {content: Places.of(each) for content, each in suspects.items()},
        grafts,
    )


def _nearby_best(clusters: Plane, side: int) -> Plane:
    return np.asarray(cv2.dilate(clusters, np.ones((side, side), np.uint8)), np.float32)


def _chances(picture: Picture, clusters: Plane) -> NDArray[np.float64]:
    logits, peaks = clusters.astype(np.float64), clusters >= _nearby_best(clusters, 3)
    if picture.content is not Content.LESION:
        return np.asarray(peaks * np.exp(_MINING_POWER * np.minimum(logits, _DOUBTFUL_LOGIT)))
    y, x = ((np.arange(side) + 0.5) / side - 0.5 for side in logits.shape)
    central = np.exp(-(y[:, None] ** 2 + x**2) / (2 * _OFF_CENTRE**2))
    chances = central * np.exp(1.5 * np.minimum(logits, _SURE_LOGIT))
    return np.asarray(chances / chances.sum() * (_LINEAR_WEIGHT if picture.linear else 1))


def _graft(contrast: Plane, calcium: Plane, clusters: Plane) -> Deposit:
    """Cut out the calcium around a lesion's best cell."""
    found = (calcium > -1).astype(np.uint8)
    around = blur(enlarge(cv2.dilate(found, np.ones((3, 3), np.uint8)).astype(np.float32), 2), 0.8)
    # An opening keeps what is wider than calcium, such as the fibre that it lies on.
    beneath = cv2.morphologyEx(blur(contrast, 1.5), cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
    layer = (contrast - blur(np.asarray(beneath, np.float32), 2) - 1.5) * around
    row, column = np.unravel_index(clusters.argmax(), clusters.shape)
    centre = (np.array([column, row]) + 0.5) * CELL_PX - 0.5
    cut = cv2.getRectSubPix(np.pad(layer, 1), (_GRAFT_SIDE_PX,) * 2, (centre + 1).tolist())
    points = 2 * np.asarray(cv2.connectedComponentsWithStats(found)[3][1:], np.float64) + 0.5
    points += (_GRAFT_SIDE_PX - 1) / 2 - centre
    within = ((points >= 0) & (points < _GRAFT_SIDE_PX)).all(axis=1)
    return Deposit(np.asarray(cut, np.float32), points[within])
