"""What detectors mistake for calcium: fibres, vessels, metal, edges, dust, tape and lettering."""

import string

import cv2
import numpy as np

from cad.features.maps.contrast import SPACING_MM, Plane
from cad.simulation.sketch import Sketch, log_uniform


def draw_fibres(sketch: Sketch) -> None:
    """Draw sharp, grainy ligaments that cross one another, as digital images show them."""
    random = sketch.random
    knot, brightest = sketch.anywhere(0.6), log_uniform(random, 10, 35)
    for _ in range(int(log_uniform(random, 1, 14))):
        through = knot + random.normal(0, 0.6, 2) if random.random() < 0.4 else sketch.anywhere()
        course = sketch.wander(through, log_uniform(random, 3, 22), log_uniform(random, 0.02, 0.4))
        sketch.line(course, log_uniform(random, 0.06, 0.4), log_uniform(random, 3, brightest))
    sketch.roughen(random.uniform(0.1, 0.3), grain_mm=log_uniform(random, 0.3, 2))


def draw_bundle(sketch: Sketch) -> None:
    """Draw long ligaments that run side by side and cross at a shallow angle, like tram lines."""
    random = sketch.random
    course = sketch.wander(sketch.anywhere(0.5), 2 * sketch.side_mm, log_uniform(random, 0.01, 0.1))
    peak, along = log_uniform(random, 5, 25), np.linspace(-1, 1, len(course))[:, None]
    for _ in range(random.integers(2, 6)):
        fibre = course + random.normal(0, 0.4, 2) + along * random.normal(0, 1.2, 2)
        beneath, sketch.canvas = sketch.canvas, np.zeros_like(sketch.canvas)
        sketch.line(fibre, log_uniform(random, 0.08, 0.4), peak * random.uniform(0.4, 1))
        sketch.canvas += beneath
    sketch.roughen(random.uniform(0.05, 0.25), grain_mm=log_uniform(random, 0.8, 4))


def draw_vessel(sketch: Sketch) -> None:
    """Draw a vessel with no calcium, or a fold of skin."""
    random = sketch.random
    course = sketch.wander(sketch.anywhere(0.5), 2 * sketch.side_mm, log_uniform(random, 0.02, 0.3))
    width_mm, peak = log_uniform(random, 0.5, 3), log_uniform(random, 4, 30)
    for share in np.linspace(1, 0.2, 6):  # a solid cylinder is thickest along its middle
        sketch.line(course, share * width_mm, peak * np.sqrt(1.05 - share**2))


def draw_knot(sketch: Sketch) -> None:
    """Draw a vessel seen end on, or a small node: bright, but with a soft edge."""
    random = sketch.random
    width_mm, peak = log_uniform(random, 0.9, 3), log_uniform(random, 6, 25)
    place = sketch.anywhere(0.7)
    sketch.line(sketch.wander(place, 10, bend=0.3), width_mm / 4, 3)
    for share in np.linspace(1.5, 0.2, 10):
        sketch.line(np.array([place, place]), share * width_mm, peak * np.exp(-(share**2.5)))


def draw_metal(sketch: Sketch) -> None:
    """Draw a skin marker's pellet or ring, or a clip: smoother and denser than any calcium."""
    random, place = sketch.random, sketch.anywhere(0.7)
    peak, form = log_uniform(random, 45, 800), random.random()
    if form < 0.5:
        sketch.line(np.array([place, place]), random.uniform(1.3, 3), peak)
    else:
        wire = sketch.wander(place, log_uniform(random, 3, 20), bend=random.choice([0.01, 1.0]))
        sketch.line(wire, random.uniform(0.25, 0.7), 150 + peak)


def with_edge(plane: Plane, noise: float, random: np.random.Generator) -> tuple[Plane, Plane]:
    """Return a square of tissue that ends at the skin or at a plate, and 1 where it is left."""
    x = (np.arange(len(plane), dtype=np.float32) - len(plane) / 2) * SPACING_MM
    y = x[:, None]

    def depth_mm(angle: float, curvature: float) -> Plane:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        return np.asarray(random.uniform(0, 4) - across - curvature * along**2, np.float32)

    angle, usual = random.uniform(0, 2 * np.pi), float(np.median(plane[::4, ::4]))
    depth, step = depth_mm(angle, random.uniform(0, 0.04)), noise * log_uniform(random, 20, 400)
    if random.random() < 0.3:  # a plate or the film's border, often with a corner
        turn = random.choice([0, 1, 2]) * random.uniform(0.7, 1.2)
        join = np.minimum if random.random() < 0.5 else np.maximum
        depth = join(depth, depth_mm(angle + turn, 0))
        beyond = usual + step
    else:
        # Some makers' processing leaves the air as bright as fat, and the skin a thin line.
        skin_mm, beyond = log_uniform(random, 0.15, 1.0), usual - step * random.choice([0.05, 1])
        ridge = np.exp(-(np.minimum(np.abs(depth / skin_mm - 0.7), 3) ** 3))
        grain = (plane - usual) / np.float32(noise) * np.float32(random.uniform(0, 0.025))
        plane = plane + np.float32(noise * log_uniform(random, 8, 150)) * ridge * (
            1 + grain.clip(-1, 1)
        )
    kept = np.clip(depth / np.float32(log_uniform(random, 0.07, 0.6)), 0, 1)
    return np.asarray(kept * plane + (1 - kept) * beyond, np.float32), np.floor(kept)


def draw_dust(sketch: Sketch) -> None:
    """Draw dust, hairs and scratches on a film, which are sharper than anything in a breast."""
    random = sketch.random
    for _ in range(int(log_uniform(random, 1, 9))):
        peak = log_uniform(random, 15, 150) * (-1 if random.random() < 0.25 else 1)
        if random.random() < 0.15:
            hair = sketch.wander(sketch.anywhere(), log_uniform(random, 1, 10), bend=0.4)
            sketch.line(hair, 0.04, peak / 2)
        else:
            sketch.oval(sketch.anywhere(), random.uniform(0.03, 0.09), 1, peak)


def draw_tape(sketch: Sketch) -> None:
    """Draw the straight edge of tape, a paddle or the film, or a wire."""
    random = sketch.random
    edge = sketch.wander(sketch.anywhere(), 3 * sketch.side_mm, bend=0.003)
    sketch.line(edge, log_uniform(random, 0.1, 8), log_uniform(random, 8, 200))
    sketch.roughen(random.uniform(0, 0.1), grain_mm=0.4)


def draw_lettering(sketch: Sketch) -> None:
    """Draw a label that was burned in or flashed on the film."""
    random = sketch.random
    text = "".join(random.choice(list(string.ascii_uppercase + string.digits + ".-:"), 6))
    corner = (random.uniform([-0.3, 0.2], [0.4, 0.9]) * len(sketch.canvas)).astype(int).tolist()
    size = log_uniform(random, 2, 7)
    ink = np.zeros(sketch.canvas.shape, np.uint8)
    cv2.putText(ink, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (1,), round(2.5 * size))
    sketch.canvas += np.float32(log_uniform(random, 30, 400)) * ink
