"""The real pictures that the network learns from, and what each is known to hold."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cad.features.breast import find_breast
from cad.features.maps.contrast import CELL_PX, SPACING_MM, Plane, grey_step, resample
from cad.io.images import read_mammogram
from cad.training.fingerprints import picture_fingerprint

_LARGEST_LONE_CM2 = 1.5  # a larger crop of typically benign calcium usually holds a group
_CLEARANCE_MM = 6.0


class Content(Enum):
    """What a picture holds."""

    LESION = auto()  # a crop of fine calcifications that were worked up
    MASS = auto()  # a crop from a breast with no listed calcification
    BENIGN = auto()  # a crop of a calcified artery, or of one coarse calcification
    FILM = auto()  # a whole film, free of clusters outside its annotations
    DIGITAL = auto()  # a whole digital image that nobody has read


@dataclass(frozen=True, eq=False)
class Picture:
    """A crop or a whole image, at the network's spacing.

    Attributes:
        path: Its file.
        patient: Whose it is.
        fingerprint: Of its stored pixels.
        content: What it holds.
        plane: Its pixels, in steps of its grey scale.
        usable: The cells of the cluster map on which a window may be centred.
        tissue: Those of them that lie in the breast.
        linear: Whether it holds fine linear or branching calcifications, which are few.
    """

    path: Path
    patient: str
    fingerprint: str
    content: Content
    plane: Plane
    usable: NDArray[np.bool_]
    tissue: NDArray[np.bool_]
    linear: bool


def read_pictures(folder: Path) -> Iterator[Picture]:
    """Read a folder by its marks.csv, leaving out the rows whose ``may_ship`` is no."""
    images: dict[str, list[dict[str, str]]] = {}
    with (folder / "marks.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            images.setdefault(row["image"], []).append(row)
    for name, rows in images.items():
        content = _content(rows[0])
        if content and all(row.get("may_ship") != "no" for row in rows):
            yield _read(folder / name, rows, content)


def _content(row: dict[str, str]) -> Content | None:
    match row.get("kind"):
        case None:
            return Content.DIGITAL if row["label"] == "unmarked" else Content.FILM
        case "fine":
            return Content.LESION
        case "mass":
            return Content.MASS
    lone = not row["calc_distribution"] and float(row["area_cm2"]) < _LARGEST_LONE_CM2
    return Content.BENIGN if lone or row["calc_type"] == "VASCULAR" else None


def _read(path: Path, rows: list[dict[str, str]], content: Content) -> Picture:
    image = read_mammogram(path, spacing_mm=float(rows[0]["spacing_mm"]))
    scale = image.spacing_mm / SPACING_MM
    size = round(image.width * scale), round(image.height * scale)
    steps = image.pixels.astype(np.float32) / np.float32(grey_step(image.pixels))
    plane = resample(steps, size)
    cells = tuple(slice(-(-side // CELL_PX)) for side in plane.shape)
    y, x = (np.mgrid[cells] + 0.5) * CELL_PX / scale
    usable = np.ones(x.shape, bool)
    tissue = usable
    if content in (Content.FILM, Content.DIGITAL):
        reach = _CLEARANCE_MM / image.spacing_mm
        for row in rows:
            if row["label"] == "cluster":
                x0, y0, x1, y1 = (float(row[key]) for key in ("x0", "y0", "x1", "y1"))
                usable &= (x < x0 - reach) | (x > x1 + reach) | (y < y0 - reach) | (y > y1 + reach)
        tissue = usable & find_breast(image).contains(x, y)
    linear = "FINE_LINEAR" in rows[0].get("calc_type", "")
    fingerprint = picture_fingerprint(image.pixels)
    return Picture(path, rows[0]["patient"], fingerprint, content, plane, usable, tissue, linear)
