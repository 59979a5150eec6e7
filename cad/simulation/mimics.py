"""What detectors mistake for clusters: fibres, calcified arteries, dust, tape and lettering."""

import string

import cv2
import numpy as np

from cad.simulation.sketch import Sketch, log_uniform


def draw_fibres(sketch: Sketch) -> None:
    """Draw sharp, grainy ligaments that cross one another, as digital images show them."""
    random = sketch.random
    knot = sketch.anywhere(0.6)
    for _ in range(int(log_uniform(random, 1, 14))):
        through = knot + random.normal(0, 0.6, 2) if random.random() < 0.4 else sketch.anywhere()
        course = sketch.wander(through, log_uniform(random, 3, 22), log_uniform(random, 0.02, 0.4))
        sketch.line(course, log_uniform(random, 0.06, 0.35), log_uniform(random, 3, 15))
    sketch.roughen(random.uniform(0.1, 0.3), grain_mm=log_uniform(random, 0.3, 2))


def draw_artery(sketch: Sketch) -> None:
    """Draw the patchy tram lines of a calcified artery: right across the window, or a stretch."""
    random = sketch.random
    length_mm = log_uniform(random, 5, 35)
    course = sketch.wander(sketch.anywhere(0.5), length_mm, log_uniform(random, 0.03, 0.3))
    width_mm, peak = log_uniform(random, 0.4, 1.8), log_uniform(random, 7, 50)
    sketch.line(course, width_mm, peak)
    sketch.line(course, width_mm - random.uniform(0.15, 0.35), random.uniform(0.2, 0.8) * peak)
    sketch.roughen(random.uniform(0.15, 0.5), grain_mm=log_uniform(random, 0.2, 0.5))
    sketch.roughen(random.uniform(0.1, 0.5), grain_mm=log_uniform(random, 1.5, 4))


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
