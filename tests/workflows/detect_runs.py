"""A stand-in detector whose findings are known, and the means to read what a run wrote."""

import csv
import os
from dataclasses import dataclass

import numpy as np

from cad.core.findings import Cluster, Result
from cad.features.breast.nipple import find_nipple


@dataclass
class BrightestPixel:
    """Finds the brightest pixel with a score of 0.9, and the corner with 0.2."""

    sha256: str = "1"
    crashes_on: str = ""
    threshold = volume_threshold = 0.5

    def _open(self):
        """It has no network to load."""

    def detect(self, image, *, threshold):
        if image.name == self.crashes_on:
            os._exit(9)
        row, column = map(int, np.unravel_index(image.pixels.argmax(), image.pixels.shape))
        clusters = tuple(
            Cluster(x, y, (x, y, x + 10, y + 10), score, 2.0)
            for x, y, score in [(column, row, 0.9), (0, 0, 0.2)]
            if score >= threshold
        )
        about = image.name, image.width, image.height, image.spacing_mm, image.spacing_source
        return Result(
            *about, "test", self.sha256, threshold, clusters, (), image.warnings, find_nipple(image)
        )


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
