"""Simulated calcified arteries. Peaks are in units of the tissue's noise."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from cad.features.maps.contrast import Plane
from cad.simulation.sketch import Deposit, Points, Sketch, log_uniform

_SPECKLED_SHARE = 0.35
_UNBROKEN_SHARE = 0.35


class Artery(NamedTuple):
    """An artery's calcium, its soft tissue, and the share of each pixel that is calcified."""

    calcium: Deposit
    soft: Plane
    calcified: Plane


def draw_artery(side_px: int, random: np.random.Generator) -> Artery:
    """Draw a vessel across a square, with tram lines or early flecks along stretches of it."""
    calcium, soft, calcified = (Sketch(side_px, random) for _ in range(3))
    course = soft.wander(soft.anywhere(0.4), 1.6 * soft.side_mm, log_uniform(random, 0.03, 0.45))
    width_mm, peak = log_uniform(random, 0.4, 2.3), log_uniform(random, 7, 100)
    soft.line(course, width_mm, log_uniform(random, 1, 7))
    speckled, hollow = random.random() < _SPECKLED_SHARE, random.uniform(0.25, 1.0)
    for stretch in _stretches(course, random):
        if speckled:
            _flecks(calcium, calcified, stretch, width_mm, min(peak + 4, 35))
            continue
        calcified.line(stretch, width_mm, 1)
        calcium.line(stretch, width_mm, peak)
        calcium.line(stretch, width_mm - random.uniform(0.15, 0.4), hollow * peak)
    calcium.roughen(
        random.uniform(0.25, 0.6) * min(1, 15 / peak) ** 0.6,
        grain_mm=log_uniform(random, 0.18, 0.5),
    )
    calcium.roughen(random.uniform(0.05, 0.3), grain_mm=log_uniform(random, 1.5, 4))
    layers = calcium.finish(random.uniform(0.035, 0.09)).layer, calcified.finish(0.02).layer
    layer, share = _ragged(layers, random)
    return Artery(Deposit(layer, np.empty((0, 2))), soft.finish(0.2).layer, share)


def _ragged(layers: Sequence[Plane], random: np.random.Generator) -> list[Plane]:
    """Push the layers about alike, by a pixel or so, since no wall is straight."""
    side = len(layers[0])
    cells = round(side / random.uniform(6, 16))
    push = random.normal(0, random.uniform(0.3, 1.3), (cells, cells, 2)).astype(np.float32)
    places = np.dstack(np.meshgrid(*[np.arange(side, dtype=np.float32)] * 2))
    x, y = cv2.split(places + cv2.resize(push, (side, side), interpolation=cv2.INTER_CUBIC))
    return [np.asarray(cv2.remap(each, x, y, cv2.INTER_LINEAR), np.float32) for each in layers]


def _stretches(course: Points, random: np.random.Generator) -> list[Points]:
    """Return the calcified parts of a course, one of which is at its middle."""
    if random.random() < _UNBROKEN_SHARE:
        return [course]
    middle, half = len(course) // 2, int(random.integers(3, 11))
    stretches = [course[middle - half : middle + half]]
    for rest in (course[middle + half :], course[: middle - half][::-1]):
        gap, length = random.integers(3, 12, 2)
        stretches.append(rest[gap : gap + length])
    return [each for each in stretches if len(each) > 1]


def _flecks(
    calcium: Sketch, calcified: Sketch, stretch: Points, width_mm: float, peak: float
) -> None:
    """Draw the first flecks of calcium, which show where the beam runs along the wall."""
    random, steps = calcium.random, np.diff(stretch, axis=0)
    lengths = np.hypot(*steps.T)
    one_sided = random.uniform(0.5, 0.95)
    for index in random.integers(len(steps), size=round(lengths.sum() * random.uniform(1.5, 5))):
        along = steps[index] / lengths[index]
        side = np.sin(random.normal(np.pi / 2, 0.6)) * (1 if random.random() < one_sided else -1)
        place = stretch[index] + random.random() * steps[index]
        place += 0.45 * side * width_mm * np.array([-along[1], along[0]])
        fleck = place + np.outer([-0.5, 0.5], along) * log_uniform(random, 0.05, 0.7)
        thickness_mm = random.uniform(0.1, 0.25)
        calcium.line(fleck, thickness_mm, peak * random.lognormal(0, 0.3))
        calcified.line(fleck, thickness_mm + 0.1, 1)
