"""Training windows, cut out of real pictures, turned, and passed through a made-up scanner."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import CELL_PX, Plane, compress, local_contrast, shrink
from cad.simulation.scanner import Scanner, typical_noise
from cad.simulation.sketch import Points, log_uniform
from cad.training.network.pictures import Content, Picture
from cad.training.network.survey import FALSE_ARTERIES, Site, Survey
from cad.training.network.truth import CELLS, NO, SIDE_PX, UNKNOWN, Truth, real_truth

_Choice = TypeVar("_Choice")

_OVERLAID_SHARE = 0.3
_AS_SCANNED_SHARE = 0.3  # what fools the network may not survive another scanner
_UNTURNED_SHARE = 0.3  # likewise interpolation, which smooths the noise
_CUT_SHARE, _UNCUT_PX = 0.25, 24  # a cut leaves 1.7 mm around the site


class Window(NamedTuple):
    """The network's input, and what its maps of pixels and of cells should say."""

    contrast: Plane
    pixels: Truth
    cells: Truth


class Cutting(NamedTuple):
    """A window's tissue, 1 where that lies within its picture, and what its cells hold."""

    tissue: Plane
    inside: Plane
    contents: NDArray[np.uint8]
    centred_on: int
    picture: Picture


def real_window(
    site: Site, survey: Survey, random: np.random.Generator, *, as_it_is: bool = False
) -> Window:
    """Return a window on a real finding, or on a false positive. ``as_it_is`` keeps its pixels."""
    tissue, inside, contents, centred_on, picture = cut_out(site, survey, random, as_it_is=as_it_is)
    if not as_it_is and random.random() > _AS_SCANNED_SHARE:
        noise = typical_noise(tissue)
        # Shadows add, so other tissue can lie over a lesion. Otherwise the network would learn
        # that real calcium is only ever found on the scanner of the annotated pictures.
        # A faint lesion would vanish, and teach it to see clusters where there are none.
        is_faint = centred_on == Content.LESION and picture not in survey.plain
        if Site.UNREAD in survey.places and not is_faint and random.random() < _OVERLAID_SHARE:
            other = cut_out(Site.UNREAD, survey, random).tissue
            tissue += np.float32(random.uniform(0.3, 0.9) * noise / typical_noise(other)) * other
        tissue = Scanner.draw(random).record(tissue, noise, random)
    cells = real_truth(contents, centred_on)
    if site not in FALSE_ARTERIES:  # readers pass over arteries, so one may lie in any other
        cells[1, contents >= Content.CLEAR] = UNKNOWN
    cells[:, shrink(inside, CELL_PX) == 0] = NO
    pixels = np.full((2, SIDE_PX // 2, SIDE_PX // 2), UNKNOWN, np.uint8)
    return Window(compress(local_contrast(tissue)) * inside, pixels, cells)


def cut_out(
    site: Site, survey: Survey, random: np.random.Generator, *, as_it_is: bool = False
) -> Cutting:
    """Return a turned and scaled window near one of a kind of site."""
    picture, centre = survey.places[site].draw(random)
    offset_px = random.uniform(-2, 2, 2) * CELL_PX
    to_picture = placement(centre, offset_px, random, unturned=as_it_is)
    how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    size = (SIDE_PX, SIDE_PX)
    window = cv2.warpAffine(picture.plane, to_picture, size, None, how, cv2.BORDER_REFLECT_101)
    down, across = np.arange(SIDE_PX, dtype=np.float32)[:, None], np.arange(SIDE_PX)
    inside = np.ones(size, bool)
    for (a, b, c), length in zip(to_picture.tolist(), picture.plane.shape[::-1], strict=True):
        inside &= np.abs(a * across + (b * down + c - length / 2)) <= length / 2
    centred_on = int(picture.contents[tuple((centre[::-1] // CELL_PX).astype(int))])
    if random.random() < _CUT_SHARE:  # at every kind of site, so that a near border says nothing
        room_px = SIDE_PX // 2 - _UNCUT_PX + np.r_[offset_px, -offset_px]
        left, top, right, bottom = random.integers(room_px.astype(int)) * (random.random(4) < 0.6)
        inside[:top] = inside[SIDE_PX - bottom :] = False
        inside[:, :left] = inside[:, SIDE_PX - right :] = False
    to_cells = np.column_stack([to_picture[:, :2], to_picture @ (0.5, 0.5, 1 / CELL_PX) - 0.5])
    how = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    contents = cv2.warpAffine(picture.contents, to_cells, (CELLS, CELLS), None, how)
    tissue = np.asarray(window, np.float32)
    cells = np.asarray(contents, np.uint8)
    return Cutting(tissue, inside.astype(np.float32), cells, centred_on, picture)


def placement(
    centre: Points, offset_px: Points, random: np.random.Generator, *, unturned: bool = False
) -> Points:
    """Return the affine map from a window to a picture, whose ``centre`` lands near its middle."""
    if unturned or random.random() < _UNTURNED_SHARE:
        angle, scale = int(random.integers(4)) * np.pi / 2, 1.0
        centre, offset_px = np.rint(centre), np.rint(offset_px)
    else:
        angle, scale = random.uniform(0, 2 * np.pi), log_uniform(random, 0.8, 1.25)
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= random.choice([-1, 1])
    return np.column_stack([turn, centre - turn @ (SIDE_PX // 2 + offset_px)])


def choose_site(chances: Mapping[Site, float], survey: Survey, random: np.random.Generator) -> Site:
    """Choose one kind of site, of those that the pictures have."""
    return choose({site: chances[site] for site in chances if site in survey.places}, random)


def choose(chances: Mapping[_Choice, float], random: np.random.Generator) -> _Choice:
    """Choose a key by its relative chance."""
    totals = np.cumsum(list(chances.values()))
    return list(chances)[int(np.searchsorted(totals, random.random() * totals[-1]))]
