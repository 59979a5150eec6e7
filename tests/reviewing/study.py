"""Three exams of phantoms, with results written out so that no detector is needed."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2

from cad.core.findings import Calcification
from cad.io.results import write_result
from cad.io.results.json_file import read_result
from tests.figures.made_up import cluster_at, result_for
from tests.phantoms import SPACING_MM, phantom

# Each image's side as it is stored, and its detections as (x, y, score). The least suspicious
# exam comes first. P1's left views show one lesion, and P2's left breast is stored as a right one.
IMAGES = {
    "P3_L_MLO": ("left", []),
    "P2_L_CC": ("right", [(170, 200, 0.7)]),
    "P1_L_MLO": ("left", [(70, 220, 0.6)]),
    "P1_R_MLO": ("right", []),
    "P1_L_CC": ("left", [(60, 200, 0.9)]),
    "P1_R_CC": ("right", [(180, 180, 0.8)]),
}
HEIGHT = 400
# P1's right CC alone has the measures of a newer model: one calcification, of 3 x 2 pixels.
_OUTLINE = ((178.5, 179.5), (181.5, 179.5), (181.5, 181.5), (178.5, 181.5))
MEASURED = {
    "specks": ((180, 180.5),),
    "calcifications": (Calcification(180, 180.5, 0.24, 0.55, 0.7, 0.4, 5.0, _OUTLINE),),
    "extent_mm": 0.72,
    "hull_area_mm2": 0.24,
    "morphology": "amorphous",
    "suspicion": 0.31,
}


class Study(NamedTuple):
    results: Path
    images: Path

    @property
    def marks(self):
        return self.results / "review.csv"


def image_of(name):
    side, _ = IMAGES[name]
    return phantom(list(IMAGES).index(name), 0, side=side, view=name.split("_")[2]).image


def write_study(folder):
    study = Study(folder / "results", folder / "my scans, é")
    study.images.mkdir()
    rows = ["image,patient,spacing_mm,label,x0,y0,x1,y1"]
    for name, (_, spots) in IMAGES.items():
        file, image = study.images / f"{name}.png", image_of(name)
        file.write_bytes(cv2.imencode(".png", image.pixels)[1])
        rows.append(f"{file.name},{name[:2]},{SPACING_MM},unmarked")
        clusters = [
            replace(cluster_at(x, y, score), specks=((x, y), (x + 8, y), (x, y + 8)))
            for x, y, score in spots
        ]
        if name == "P1_R_CC":
            clusters = [replace(clusters[0], **MEASURED)]
        result = replace(result_for(image, clusters), image=file.name, nipple=(200.0, 200.0))
        write_result(study.results / f"{name}.json", result, file)
    (study.images / "marks.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return study


def rows_of(marks):
    with marks.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rerun(study, name, **changes):
    """Replace an image's result, as another run of the detector would."""
    file = study.results / f"{name}.json"
    write_result(file, replace(read_result(file).result, **changes), study.images / f"{name}.png")


def said(marks):
    """Return a marks file as a set of (image's stem, label, edges...)."""
    with marks.open(encoding="utf-8", newline="") as file:
        return {
            (
                Path(row["image"]).stem,
                row["label"],
                *(int(row[key]) for key in ("x0", "y0", "x1", "y1") if row[key]),
            )
            for row in csv.DictReader(file)
        }
