"""Training windows: real lesions, real false positives, and simulated calcium in real tissue."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.features.maps.contrast import (
    CELL_PX,
    SPACING_MM,
    Plane,
    band,
    compress,
    local_contrast,
    local_noise,
    shrink,
)
from cad.simulation import lesions, mimics
from cad.simulation.scanner import Scanner, typical_noise
from cad.simulation.sketch import Deposit, Points, Sketch, log_uniform
from cad.training.network.pictures import Content
from cad.training.network.survey import Places, Survey

Drawing = Callable[[Sketch], None]
_Choice = TypeVar("_Choice")

SIDE_PX = 160  # 11 mm
_CELLS = SIDE_PX // CELL_PX

# What a map should say at a place. Of the places that are SOMEWHERE, a few must say yes.
NO, YES, SOMEWHERE, UNKNOWN = range(4)

# Each of these tables gives relative chances.
_GROUPS: dict[Drawing, float] = {
    lesions.draw_fine_group: 8,
    lesions.draw_loose_group: 3,
    lesions.draw_linear_group: 1.5,
    lesions.draw_amorphous_dust: 2,
    lesions.draw_carpet: 1,
    lesions.draw_casts: 3,
    lesions.draw_rods: 2.5,
    lesions.draw_coarse_group: 3,
}
_LONE: dict[Drawing, float] = {
    lesions.draw_lone_fine: 4,
    lesions.draw_lone_lobed: 2,
    lesions.draw_lone_coarse: 1.5,
}
_MIMICS: dict[Drawing | None, float] = {
    None: 6,
    mimics.draw_fibres: 6,
    mimics.draw_artery: 2.5,
    mimics.draw_dust: 2.5,
    mimics.draw_tape: 0.7,
    mimics.draw_lettering: 0.2,
}
_TISSUE = {Content.DIGITAL: 5.0, Content.FILM: 2.0, Content.MASS: 3.0}
_FALSE_POSITIVES = {Content.DIGITAL: 2.5, Content.FILM: 2.0, Content.MASS: 4.5, Content.BENIGN: 1.0}

_GRAFT_SHARE = 0.4
_OVERLAID_SHARE = 0.25
_CUT_SHARE = 0.25
_VISIBLE = 4.0  # the band's response to a calcification that can be seen, in units of noise
_NEAR_MM, _CLEAR_MM = 2.0, 4.0
_CROWD = 4  # this many visible calcifications near a cell make it part of a cluster


class Window(NamedTuple):
    """The network's input, and what each of its maps should say."""

    contrast: Plane
    calcium: NDArray[np.uint8]
    clusters: NDArray[np.uint8]


def lesion_window(survey: Survey, random: np.random.Generator) -> Window:
    """Return a window on a real lesion."""
    return _real(survey.suspects[Content.LESION], SOMEWHERE, survey, random)


def false_positive_window(survey: Survey, random: np.random.Generator) -> Window:
    """Return a window on something that the network has wrongly suspected."""
    return _real(_among(survey.suspects, _FALSE_POSITIVES, random), NO, survey, random)


def simulated_window(survey: Survey, random: np.random.Generator, *, group: bool) -> Window:
    """Return real tissue with a group of calcifications added, or with a lone one."""
    tissue, inside = _cut_out(_among(survey.tissue, _TISSUE, random), random)
    drawing = _choose(_GROUPS if group else _LONE, random)
    if group and survey.grafts and random.random() < _GRAFT_SHARE:
        deposit, enough = _turned(survey.grafts[random.integers(len(survey.grafts))], random), 2
    else:
        deposit = _drawn(drawing, random)
        enough = 2 if drawing is lesions.draw_coarse_group else 3
    mimic = _choose(_MIMICS, random)
    other = _drawn(mimic, random).layer if mimic else np.zeros_like(tissue)

    scanner, noise = Scanner.draw(random, harsh=True), typical_noise(tissue)
    unit = np.float32(noise * np.hypot(1, scanner.noise / 2))
    recorded = scanner.record(tissue + unit * (deposit.layer + other), noise, random)
    step = scanner.grey_step * noise or 1.0
    added = shrink(scanner.view(deposit.layer), 2) * np.float32(unit / step)
    added *= shrink(inside, 2) / local_noise(shrink(recorded, 2))

    body = shrink(deposit.layer, 2)
    calcium = _calcium_truth(body, added)
    if mimic is mimics.draw_artery:  # calcium, but in no separate grains
        calcium[shrink(other, 2) > 1] = UNKNOWN
    clusters = _cluster_truth(deposit.points_px, added, enough) if group else _everywhere(NO)
    return Window(compress(local_contrast(recorded)) * inside, calcium, clusters)


def _real(places: Places, truth: int, survey: Survey, random: np.random.Generator) -> Window:
    tissue, inside = _cut_out(places, random, may_cut=truth == NO)
    noise = typical_noise(tissue)
    # Shadows add, so digital tissue can lie over a lesion on film. Otherwise the network would
    # learn that real calcium is only ever found on film.
    if random.random() < _OVERLAID_SHARE:
        digital, _ = _cut_out(survey.tissue[Content.DIGITAL], random)
        tissue += np.float32(random.uniform(0.3, 0.9) * noise / typical_noise(digital)) * digital
    contrast = compress(local_contrast(Scanner.draw(random).record(tissue, noise, random)))
    clusters = np.where(shrink(inside, CELL_PX) > 0, truth, NO).astype(np.uint8)
    return Window(contrast * inside, np.full((SIDE_PX // 2,) * 2, UNKNOWN, np.uint8), clusters)


def _cut_out(
    places: Places, random: np.random.Generator, *, may_cut: bool = True
) -> tuple[Plane, Plane]:
    """Return a turned and scaled window near a place, and 1 where it lies within its picture."""
    picture, centre = places.draw(random)
    to_picture = _placement(centre, random.uniform(-2, 2, 2) * CELL_PX, random)
    how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    size = (SIDE_PX, SIDE_PX)
    window = cv2.warpAffine(picture.plane, to_picture, size, None, how, cv2.BORDER_REFLECT_101)
    down, across = np.arange(SIDE_PX, dtype=np.float32)[:, None], np.arange(SIDE_PX)
    inside = np.ones(size, bool)
    for (a, b, c), length in zip(to_picture.tolist(), picture.plane.shape[::-1], strict=True):
        inside &= np.abs(a * across + (b * down + c - length / 2)) <= length / 2
    if may_cut and random.random() < _CUT_SHARE:  # so that a near border says nothing
        top, left, bottom, right = random.integers(0, SIDE_PX // 3, 4) * (random.random(4) < 0.6)
        inside[:top] = inside[SIDE_PX - bottom :] = False
        inside[:, :left] = inside[:, SIDE_PX - right :] = False
    return np.asarray(window, np.float32), inside.astype(np.float32)


def _placement(centre: Points, offset_px: Points, random: np.random.Generator) -> Points:
    """Return the affine map from a window to a picture, whose ``centre`` lands near its middle."""
    if random.random() < 0.3:  # untouched by interpolation, which smooths the noise
        angle, scale = int(random.integers(4)) * np.pi / 2, 1.0
        centre, offset_px = np.rint(centre), np.rint(offset_px)
    else:
        angle, scale = random.uniform(0, 2 * np.pi), log_uniform(random, 0.8, 1.25)
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= random.choice([-1, 1])
    return np.column_stack([turn, centre - turn @ (SIDE_PX // 2 + offset_px)])


def _drawn(drawing: Drawing, random: np.random.Generator) -> Deposit:
    sketch = Sketch(SIDE_PX, random)
    drawing(sketch)
    return sketch.finish(0.02 if drawing is mimics.draw_dust else random.uniform(0.035, 0.09))


def _turned(graft: Deposit, random: np.random.Generator) -> Deposit:
    middle = np.full(2, len(graft.layer) / 2)
    to_window = cv2.invertAffineTransform(_placement(middle, random.normal(0, 10, 2), random))
    layer = cv2.warpAffine(graft.layer, to_window, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC)
    points = graft.points_px @ to_window[:, :2].T + to_window[:, 2]
    return Deposit(np.asarray(layer * log_uniform(random, 0.8, 2), np.float32), points)


def _calcium_truth(body: Plane, added: Plane) -> NDArray[np.uint8]:
    """Say yes within each visible calcification's half maximum, and no away from all of them."""
    square = np.ones((3, 3), np.uint8)
    truth = np.where(body > 0.25 * cv2.dilate(body, square) + 0.3, UNKNOWN, NO).astype(np.uint8)
    truth[(body > 0.5 * cv2.dilate(body, square)) & (added > 1.5 * _VISIBLE)] = YES
    return truth


def _cluster_truth(points_px: Points, added: Plane, enough: int) -> NDArray[np.uint8]:
    """Say what the cluster map should, given how many of the calcifications can be seen."""
    points_px = points_px[((points_px >= 0) & (points_px < SIDE_PX)).all(axis=1)]
    column, row = (points_px // 2).astype(int).T
    response = np.maximum(band(added), added / 3)  # the band passes little of a coarse one
    visible = response[row, column] > _VISIBLE
    y, x = (np.mgrid[:_CELLS, :_CELLS, :1][:2] + 0.5) * CELL_PX
    distance_mm = np.hypot(x - points_px[:, 0], y - points_px[:, 1]) * SPACING_MM
    truth = _everywhere(NO)
    truth[(distance_mm < _CLEAR_MM).any(axis=2)] = UNKNOWN
    if visible.sum() >= enough:
        near = (distance_mm[:, :, visible] < _NEAR_MM).sum(axis=2)
        truth[near > 0] = SOMEWHERE
        truth[near >= _CROWD] = YES
    return truth


def _everywhere(truth: int) -> NDArray[np.uint8]:
    return np.full((_CELLS, _CELLS), truth, np.uint8)


def _among(
    places: Mapping[Content, Places], chances: Mapping[Content, float], random: np.random.Generator
) -> Places:
    """Choose one kind of picture, of those that there are."""
    return places[_choose({kind: chances[kind] for kind in chances if kind in places}, random)]


def _choose(chances: Mapping[_Choice, float], random: np.random.Generator) -> _Choice:
    totals = np.cumsum(list(chances.values()))
    return list(chances)[int(np.searchsorted(totals, random.random() * totals[-1]))]
