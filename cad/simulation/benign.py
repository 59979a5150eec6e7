"""Simulated calcium that is no cluster. Peaks are in units of the tissue's noise."""

import numpy as np

from cad.simulation.lesions import COARSE_CONTRAST, coarse, scatter
from cad.simulation.sketch import Points, Sketch, log_uniform

_FINE_MM = (0.13, 0.7)
_PLAIN_RIM_MM = 1.4  # a few smaller ones could not be told from a cluster
_APART_MM = 5.5  # scattered calcifications are at least this far from each other


def draw_single(sketch: Sketch) -> None:
    """Draw one fine calcification."""
    scatter(sketch, sketch.anywhere(0.7)[None], _FINE_MM, log_uniform(sketch.random, 10, 70))


def draw_pair(sketch: Sketch) -> None:
    """Draw two calcifications near each other, which is one too few for a group."""
    random = sketch.random
    first = sketch.anywhere(0.4)
    second = first + _step(sketch, log_uniform(random, 0.4, 5))
    contrast = log_uniform(random, 12, 70)
    scatter(sketch, first[None], _FINE_MM, contrast)
    scatter(sketch, second[None], (0.13, 0.45), contrast * random.uniform(0.4, 1))


def draw_scattered(sketch: Sketch) -> None:
    """Draw a few calcifications that are all far apart."""
    places = [sketch.anywhere(0.85)]
    for place in (sketch.anywhere(0.85) for _ in range(8)):
        if np.hypot(*(places - place).T).min() > _APART_MM:
            places.append(place)
    scatter(sketch, np.array(places), (0.18, 0.7), log_uniform(sketch.random, 10, 60))


def draw_lobed(sketch: Sketch) -> None:
    """Draw one irregular calcification of under a millimetre, whose lobes run together."""
    random = sketch.random
    place, peak = sketch.anywhere(0.6), log_uniform(random, 10, 60)
    width_mm = random.uniform(0.2, 0.55)
    for _ in range(random.integers(2, 5)):
        lobe = place + random.uniform(-0.55, 0.55, 2) * width_mm
        sketch.oval(lobe, width_mm, random.uniform(1, 2), peak * random.lognormal(0, 0.2))
    sketch.count(place)


def draw_coarse(sketch: Sketch) -> None:
    """Draw one coarse calcification, whose rough surface could pass for a tight group."""
    random = sketch.random
    place, width_mm = sketch.anywhere(0.6), log_uniform(random, 0.5, 5.0)
    peak = log_uniform(random, *COARSE_CONTRAST)
    coarse(sketch, place, width_mm, peak)
    for _ in range(random.integers(3)):  # as popcorn has
        sketch.oval(place + _step(sketch, 0.35 * width_mm), 0.5 * width_mm, 1.3, peak)
    sketch.roughen(random.uniform(0.03, 0.2), grain_mm=0.25)


def draw_popcorn(sketch: Sketch) -> None:
    """Draw a calcified fibroadenoma: as dense as metal, but larger than a pellet, and lobed."""
    random = sketch.random
    place, width_mm = sketch.anywhere(0.5), log_uniform(random, 2.5, 7.0)
    peak = log_uniform(random, 60, 600)
    for _ in range(random.integers(2, 12)):
        lobe = place + _step(sketch, random.uniform(0.2, 0.45) * width_mm)
        sketch.oval(lobe, log_uniform(random, 0.15, 0.55) * width_mm, 1.3, peak)
    sketch.oval(place, 0.8 * width_mm, random.uniform(1, 1.5), peak)
    sketch.roughen(random.uniform(0.04, 0.2), grain_mm=0.4)
    sketch.canvas.clip(max=log_uniform(random, 0.25, 1.2) * peak, out=sketch.canvas)  # often white
    sketch.count(place)


def draw_rim(sketch: Sketch) -> None:
    """Draw the eggshell of an oil cyst, which is often broken, or a few side by side."""
    random, place = sketch.random, sketch.anywhere(0.5)
    width_mm, peak = log_uniform(random, 0.8, 6), log_uniform(random, 12, 110)
    for _ in range(random.choice([1, 1, 2, 3]) if width_mm > _PLAIN_RIM_MM else 1):
        _ring(sketch, place, width_mm * random.uniform(0.8, 1.2), peak)
        place = place + _step(sketch, width_mm + log_uniform(random, 0.2, 2))
    sketch.roughen(log_uniform(random, 0.04, 0.45), grain_mm=log_uniform(random, 0.25, 1))


def draw_rod(sketch: Sketch) -> None:
    """Draw one smooth, thick rod of secretory disease."""
    random, place = sketch.random, sketch.anywhere(0.5)
    rod = sketch.wander(place, log_uniform(random, 1, 8), bend=0.1)
    sketch.line(rod, log_uniform(random, 0.25, 1.0), log_uniform(random, 16, 100))
    sketch.count(place)
    sketch.roughen(0.1, grain_mm=0.4)


def draw_skin_rings(sketch: Sketch) -> None:
    """Draw calcified glands of the skin: small rings, often several together."""
    random = sketch.random
    peak, middle = log_uniform(random, 10, 40), sketch.anywhere(0.4)
    for _ in range(int(log_uniform(random, 1, 7))):
        _ring(sketch, middle + random.normal(0, 1.8, 2), random.uniform(0.55, 1.2), peak)
    sketch.roughen(random.uniform(0.1, 0.3), grain_mm=0.3)


def _ring(sketch: Sketch, place: Points, width_mm: float, peak: float) -> None:
    random = sketch.random
    angles = np.linspace(0, 2 * np.pi, 25) + random.uniform(0, np.pi)
    radii = width_mm / 2 * (1 + random.uniform(0, 0.15) * np.cos(2 * (angles - angles[0])))
    sketch.oval(place, 0.9 * width_mm, 1, random.uniform(0.15, 0.75) * peak)
    rim = place + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    sketch.line(rim, random.uniform(0.1, 0.25), peak)
    sketch.count(place)


def _step(sketch: Sketch, length_mm: float) -> Points:
    heading = sketch.random.uniform(0, 2 * np.pi)
    return np.array([length_mm * np.cos(heading), length_mm * np.sin(heading)])
