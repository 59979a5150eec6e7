"""Running the network over every picture, to choose where the next round's windows lie.

An annotation's outline is loose, so its windows go where the network finds the most evidence.
Everywhere else, that same evidence marks the false positives to learn from.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.candidates import find_calcium
from cad.features.maps.contrast import CELL_PX, Plane, blur, enlarge, shrink
from cad.features.maps.network import MapNetwork, Maps
from cad.features.maps.plane import padded_contrast
from cad.simulation.sketch import Deposit
from cad.training.network.pictures import Cells, Content, Picture

Chances = NDArray[np.floating]

_OFF_CENTRE = 0.3  # of an outline's side: the sigma of where its calcium is expected
# Nobody listed some real clusters and arteries in the negative pictures, and those score highest
# of all. So no false positive is drawn more often than a doubtful one, and a sure artery, or a
# sure cluster of several calcifications in an unread image, is not drawn at all.
_DOUBTFUL_LOGIT = 0.0
_SURE_LOGIT = 1.0
_SURE_ARTERY_LOGIT = 3.0
_SEVERAL = 4
_AROUND_CELLS = 7
_MINING_POWER = 1.0
_SKIN_WEIGHT = 3.0  # the breast's edge is a small part of it, and much unlike the rest
_GRAFT_SIDE_PX = 128


class Site(Enum):
    """A kind of place on which a window may lie."""

    LESION = auto()
    ARTERY = auto()
    BENIGN = auto()
    LIKELY_LESION = auto()  # by a committee's word
    # Any place that holds no cluster: in a crop, in a whole image that was read, and in any other.
    CROP = auto()
    READ = auto()
    UNREAD = auto()
    # The places among those which the network takes for clusters.
    FALSE_IN_CROP = auto()
    FALSE_IN_READ = auto()
    FALSE_IN_UNREAD = auto()
    # Those which it takes for arteries, in a crop and in a whole image.
    FALSE_ARTERY_IN_CROP = auto()
    FALSE_ARTERY = auto()


FALSE_ARTERIES = frozenset({Site.FALSE_ARTERY_IN_CROP, Site.FALSE_ARTERY})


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
        places: For each kind of site that the pictures have.
        grafts: The calcium of the plainer lesions, cut out of its tissue.
        plain: The pictures of those lesions.
    """

    places: dict[Site, Places]
    grafts: list[Deposit]
    plain: set[Picture]


def survey(pictures: Sequence[Picture], network: MapNetwork | None) -> Survey:
    """Survey the pictures. With no network yet, there is only their tissue."""
    chances: dict[Site, list[tuple[Picture, Chances]]] = defaultdict(list)
    grafts, plain = [], set()
    for picture in pictures:
        negative = picture.contents >= Content.CLEAR
        found: list[tuple[Site, Chances]] = []
        if network:
            contrast = padded_contrast(picture.plane)
            maps = network.maps(contrast, picture.contents != Content.UNKNOWN)
            negative &= ~((picture.contents == Content.UNREAD) & _sure_clusters(maps, contrast))
            found += [*_findings(picture, maps), *_false_positives(picture, maps, negative)]
            for content, cells in picture.findings:
                clusters = np.where(cells, maps.clusters, -np.inf)
                if content is Content.LESION and clusters.max() > _SURE_LOGIT:
                    grafts.append(_graft(contrast, maps.calcium, clusters))
                    plain.add(picture)
        for site, each in (*found, *_tissue(picture, negative)):
            if each.any():
                weights = 1 if picture.confidence is None else picture.confidence
                chances[site].append((picture, each * weights))
    # A network that has seen no real artery doubts them all, and would learn to deny them.
    sites = [site for site in chances if Site.ARTERY in chances or site not in FALSE_ARTERIES]
    return Survey({site: Places.of(chances[site]) for site in sites}, grafts, plain)


def _tissue(picture: Picture, negative: Cells) -> Iterator[tuple[Site, Chances]]:
    at_edge = nearby_best((picture.contents == Content.UNKNOWN).astype(np.float32), 5)
    chances = negative * (1 + (_SKIN_WEIGHT - 1) * at_edge)
    clear = picture.contents == Content.CLEAR
    yield Site.CROP if picture.is_crop else Site.READ, chances * clear
    yield Site.UNREAD, chances * ~clear


def _findings(picture: Picture, maps: Maps) -> Iterator[tuple[Site, Chances]]:
    """Yield where each annotation's calcium seems to be. Every annotation weighs the same."""
    for content, cells in picture.findings:
        logits = maps.clusters
        if content is not Content.LESION:
            kind = "arterial" if content is Content.ARTERY else "benign"
            logits = np.maximum(logits, maps.kinds[kind])
        chances = cells * np.exp(1.5 * np.minimum(logits.astype(np.float64), _SURE_LOGIT))
        if content is not Content.ARTERY:  # which runs from one end of its box to the other
            left, top, width, height = cv2.boundingRect(cells.view(np.uint8))
            row, column = np.indices(cells.shape) + 0.5
            off_centre = np.hypot((row - top) / height - 0.5, (column - left) / width - 0.5)
            chances *= np.exp(-0.5 * (off_centre / _OFF_CENTRE) ** 2)
        site = Site[content.name] if picture.confidence is None else Site.LIKELY_LESION
        yield site, chances / chances.sum()


def _false_positives(
    picture: Picture, maps: Maps, negative: Cells
) -> Iterator[tuple[Site, Chances]]:
    chances, clear = _mined(maps.clusters) * negative, picture.contents == Content.CLEAR
    yield Site.FALSE_IN_CROP if picture.is_crop else Site.FALSE_IN_READ, chances * clear
    yield Site.FALSE_IN_UNREAD, chances * ~clear
    arterial = maps.kinds["arterial"]
    doubtful = nearby_best(arterial, 2 * _AROUND_CELLS + 1) < _SURE_ARTERY_LOGIT
    site = Site.FALSE_ARTERY_IN_CROP if picture.is_crop else Site.FALSE_ARTERY
    yield site, _mined(arterial) * negative * doubtful


def _mined(logits: Plane) -> Chances:
    peaks = logits >= nearby_best(logits, 3)
    return np.asarray(peaks * np.exp(_MINING_POWER * np.minimum(logits, _DOUBTFUL_LOGIT)))


def _sure_clusters(maps: Maps, contrast: Plane) -> Cells:
    """Tell which cells are near a place that is surely a cluster, of several calcifications."""
    calcium, counts = find_calcium(maps, shrink(contrast, 2)), np.zeros_like(maps.clusters)
    column, row = (calcium.points[calcium.logits > 0] // CELL_PX).astype(int).T
    np.add.at(counts, (row, column), 1)
    around = cv2.boxFilter(counts, -1, (_AROUND_CELLS,) * 2, normalize=False)
    sure = (maps.clusters > _SURE_LOGIT) & (around >= _SEVERAL)
    return nearby_best(sure.astype(np.float32), 2 * _AROUND_CELLS + 1) > 0


def nearby_best(cells: Plane, side: int) -> Plane:
    return np.asarray(cv2.dilate(cells, np.ones((side, side), np.uint8)), np.float32)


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
