"""Small volumes, and the means to store them as scanners do."""

from copy import deepcopy
from functools import cache

import numpy as np
from pydicom import uid

from cad.core.volume import Slice, Volume
from cad.simulation.breast_3d import draw_breast, with_cluster
from cad.simulation.tomosynthesis import ARCS, sweep
from cad.simulation.volume_file import as_dicom
from tests.io.pictures import PICTURE, dicom

CENTRE = (110, 210)
COUNT = 14
FRAMES = [np.where(PICTURE, (PICTURE >> 2) + n, 0).astype(np.uint16) for n in range(COUNT)]


def volume_of(frames, spacing_mm=0.1, step_mm=1.0, name="volume"):
    slices = tuple(Slice(n + 1, n * step_mm, spacing_mm) for n in range(len(frames)))
    return Volume(slices, lambda number, _: frames[number - 1], *frames[0].shape[::-1], name=name)


@cache
def swept(*depths_mm, arc="narrow", thickness_mm=20):
    """Return the slices of a breast with a plain cluster at each depth, and those clusters."""
    breast, lesions = draw_breast(
        3, clusters=0, spacing_mm=0.12, height_mm=50, thickness_mm=thickness_mm
    )
    for depth_mm in depths_mm:
        breast, lesion = with_cluster(breast, (*CENTRE, depth_mm), np.random.default_rng(depth_mm))
        lesions.append(lesion)
    volume = sweep(breast, ARCS[arc], 0)
    return [volume.read(each.number) for each in volume.slices], lesions


def tomo_object(frames=FRAMES, *, compressed=False, spacing_mm=0.1, step_mm=1.0, **tags):
    volume = volume_of(frames, spacing_mm, step_mm, name=uid.generate_uid())
    dataset = as_dicom(volume, compressed=compressed)
    dataset.update({"StudyInstanceUID": "1.2.3", **tags})
    return dataset


def save(path, dataset):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def save_series(folder, frames=FRAMES, *, prefix="s", spacing_mm=0.1, placed=True, **tags):
    """Write a file for each slice, under names in another order; return them in that of depth."""
    shared = {
        "SOPClassUID": uid.CTImageStorage,
        "ImageType": ["DERIVED", "PRIMARY", "AXIAL"],
        "PatientID": "SYNTHETIC-V1",
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.3.4",
        "ImageLaterality": "L",
        "ViewPosition": "CC",
        "ImagerPixelSpacing": None,
        "PixelSpacing": [spacing_mm] * 2,
    }
    paths = []
    for n, pixels in enumerate(frames):
        own = {"InstanceNumber": n + 1, "ImagePositionPatient": [0, n, 0] if placed else None}
        dataset = dicom(pixels, bits=10, **deepcopy(shared | own | tags))
        paths.append(save(folder / f"{prefix}{(n + 5) % len(frames):02}.dcm", dataset))
    return paths
