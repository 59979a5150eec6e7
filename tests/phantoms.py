"""Small phantoms, data sets of them, and presets that fit quickly."""

from dataclasses import replace
from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest

from cad.batch.workers import Workers
from cad.io.datasets import read_dataset
from cad.simulation.phantom import make_phantom
from cad.training.pool import gather_pool
from cad.training.presets import PRESETS

HERE = Workers(jobs=1)
SPACING_MM = 0.2
TURNS = list(product((False, True), repeat=3))  # transpose, mirror x, mirror y

QUICK = {
    "default": replace(
        PRESETS["default"],
        parameters={
            name: {**parameters, "n_members": 2}
            for name, parameters in PRESETS["default"].parameters.items()
        },
    ),
    "paper": replace(PRESETS["paper"], learners=("co-forest",)),
}

# Image, patient and label. Each marked image holds one cluster, and A and B have two images each.
COHORT = (
    ("a1", "A", "cluster"),
    ("a2", "A", "normal"),
    ("b1", "B", "cluster"),
    ("b2", "B", "unmarked"),
    ("c", "C", "cluster"),
    ("d", "D", "cluster"),
    ("e", "E", "normal"),
    ("f", "F", "normal"),
    ("g", "G", "unmarked"),
    ("h", "H", "unmarked"),
)


@cache
def phantom(seed=0, clusters=1, height_mm=80, **options):
    return make_phantom(seed, clusters=clusters, height_mm=height_mm, **options)


def turned(array, turn):
    transpose, mirror_x, mirror_y = turn
    array = array.T if transpose else array
    return np.ascontiguousarray(array[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1])


def with_pixels(image, pixels):
    return replace(image, pixels=pixels)


def write_cohort(folder, rows=COHORT, seeds=None):
    """Write a data set. An image's name fixes its picture, unless ``seeds`` gives it another."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["image,patient,spacing_mm,label,x0,y0,x1,y1"]
    for name, patient, label in rows:
        drawn = phantom((seeds or {}).get(name, int(name, 36)), int(label == "cluster"))
        cv2.imwrite(str(folder / f"{name}.png"), drawn.image.pixels)
        box = drawn.clusters[0].box if drawn.clusters else [""] * 4
        lines.append(",".join(map(str, [f"{name}.png", patient, SPACING_MM, label, *box])))
    (folder / "marks.csv").write_text("\n".join(lines) + "\n")
    return folder


@cache
def measured_cases_of(folder, preset):
    return gather_pool(read_dataset(folder).cases, QUICK[preset], 0, HERE).measured_cases


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """The folder of ``COHORT``."""
    return write_cohort(tmp_path_factory.mktemp("cohort"))
