"""Simulated clusters of each BI-RADS morphology. Peaks are in units of the tissue's noise."""

import numpy as np

from cad.simulation.sketch import Points, Sketch, log_uniform

_TYPICAL_MM = 0.28  # the width of the calcification whose peak a lesion's contrast gives
_CONTRAST = (9.0, 45.0)  # from barely visible to obvious
COARSE_CONTRAST = (20.0, 160.0)


def draw_fine_group(sketch: Sketch) -> None:
    """Draw a few punctate or pleomorphic calcifications, or dozens."""
    random = sketch.random
    count = int(log_uniform(random, *((12, 70) if random.random() < 0.3 else (4, 13))))
    scatter(sketch, _grouped(sketch, count, log_uniform(random, 0.3, 1.1)), (0.16, 0.5))


def draw_loose_group(sketch: Sketch) -> None:
    """Draw three to six plain calcifications a few millimetres apart."""
    random = sketch.random
    places = _grouped(sketch, int(random.integers(3, 7)), random.uniform(0.9, 1.7))
    scatter(sketch, places, (0.25, 0.65), log_uniform(random, 14, 50))


def draw_linear_group(sketch: Sketch) -> None:
    """Draw calcifications strung along a duct."""
    random = sketch.random
    duct = sketch.wander(sketch.anywhere(0.3), random.uniform(3, 10), bend=0.2)
    places = duct[random.integers(len(duct), size=random.integers(5, 16))]
    scatter(sketch, places + random.normal(0, random.uniform(0.15, 0.5), places.shape), (0.2, 0.45))


def draw_amorphous_dust(sketch: Sketch) -> None:
    """Draw many grains so small and faint that they merge into a haze."""
    random = sketch.random
    places = _grouped(sketch, int(log_uniform(random, 15, 120)), log_uniform(random, 0.18, 0.45))
    scatter(sketch, places, (0.13, 0.24), contrast=log_uniform(random, 10, 26))


def draw_carpet(sketch: Sketch) -> None:
    """Draw the inside of a large lesion, so crowded that it raises its own measure of noise."""
    count = int(log_uniform(sketch.random, 40, 500))
    scatter(sketch, np.array([sketch.anywhere() for _ in range(count)]), (0.18, 0.4))


def draw_casts(sketch: Sketch) -> None:
    """Draw thin, broken, branching casts of ducts, with a few grains among them."""
    random = sketch.random
    contrast = log_uniform(random, *_CONTRAST)
    for place in _grouped(sketch, int(random.integers(3, 10)), log_uniform(random, 0.6, 1.4)):
        cast = sketch.wander(place, log_uniform(random, 0.5, 2.5), bend=0.9)
        width_mm, peak = random.uniform(0.1, 0.3), contrast * random.lognormal(0, 0.3)
        sketch.line(cast, width_mm, peak)
        sketch.count(place)
        if random.random() < 0.35:
            branch = sketch.wander(place, random.uniform(0.6, 1.8), bend=0.9)
            sketch.line(branch[len(branch) // 2 :], width_mm, peak)
    sketch.roughen(0.35, grain_mm=0.25)
    scatter(sketch, _grouped(sketch, int(random.integers(0, 8)), 1.0), (0.18, 0.35), contrast)


def draw_rods(sketch: Sketch) -> None:
    """Draw the smooth, thick rods of secretory disease."""
    random = sketch.random
    contrast = log_uniform(random, 14, 70)
    for place in _grouped(sketch, int(random.integers(3, 8)), log_uniform(random, 1.2, 2.6)):
        rod = sketch.wander(place, log_uniform(random, 0.8, 6), bend=0.1)
        sketch.line(rod, log_uniform(random, 0.14, 0.8), contrast * random.lognormal(0, 0.3))
        sketch.count(place)
    sketch.roughen(0.12, grain_mm=0.4)


def draw_coarse_group(sketch: Sketch) -> None:
    """Draw a few coarse calcifications side by side."""
    random = sketch.random
    contrast, place = log_uniform(random, *COARSE_CONTRAST), sketch.anywhere(0.3)
    for _ in range(int(log_uniform(random, 2, 8))):
        width_mm = log_uniform(random, 0.5, 2.6)
        coarse(sketch, place, width_mm, contrast * random.lognormal(0, 0.25))
        heading = random.uniform(0, 2 * np.pi)
        step_mm = width_mm + log_uniform(random, 0.05, 1.5)
        place = place + step_mm * np.array([np.cos(heading), np.sin(heading)])
    sketch.roughen(random.uniform(0.05, 0.25), grain_mm=0.25)


def _grouped(sketch: Sketch, count: int, gap_mm: float) -> Points:
    random = sketch.random
    spread_mm, stretch = 0.75 * gap_mm * count**0.45, random.uniform(1, 1.6)
    angle = random.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    offsets = random.normal(size=(count, 2)) * [spread_mm * stretch, spread_mm / stretch]
    return np.asarray(sketch.anywhere(0.3) + offsets @ turn)


def scatter(
    sketch: Sketch, places: Points, typical_mm: tuple[float, float], contrast: float | None = None
) -> None:
    """Draw a grain at each place. The grains of one lesion are alike, some more than others."""
    random = sketch.random
    contrast = contrast or log_uniform(random, *_CONTRAST)
    width_mm, variety = log_uniform(random, *typical_mm), random.uniform(0.1, 0.45)
    for place in places:
        size_mm = min(width_mm * random.lognormal(0, variety), 1.0)
        # A thicker grain stops more of the beam.
        peak = contrast * (size_mm / _TYPICAL_MM) ** 0.6 * random.lognormal(0, 0.25)
        if random.random() < variety:
            sketch.oval(place + random.normal(0, size_mm / 3, 2), 0.7 * size_mm, 2, 0.8 * peak)
        sketch.oval(place, size_mm, np.exp(abs(random.normal(0, 1.5 * variety))), peak)
        sketch.count(place)


def coarse(sketch: Sketch, place: Points, width_mm: float, peak: float) -> None:
    """Draw one coarse calcification."""
    random = sketch.random
    sketch.oval(place, width_mm, random.uniform(1, 1.5), peak)
    if width_mm > 1 and random.random() < 0.4:  # a lucent centre
        sketch.oval(place, 0.65 * width_mm, 1, random.uniform(0.3, 0.7) * peak)
    sketch.count(place)
