"""A result's calcifications as a label image, and as an NRRD file that lies on the source."""

import gzip
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Calcification, Result
from cad.core.geometry import along_edges
from cad.core.volume import Slice
from cad.io.annotations.frames import itk_frame
from cad.io.files import whole_file
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.images.header import StoredVolume


def label_image(
    result: Result, labelled: Iterable[tuple[int, Calcification]]
) -> NDArray[np.uint16]:
    """Return the stored grid of a ``result``, with each ``labelled`` calcification painted."""
    labels = np.zeros((result.height, result.width), np.uint16)
    for label, calcification in labelled:
        corners = np.rint(along_edges(calcification.outline)).astype(int)
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        # A pixel is inside if an odd number of the outline's corners lie above and to its left.
        passed = np.zeros((bottom - top + 1, right - left + 1), int)
        np.add.at(passed, (corners[:, 1] - top, corners[:, 0] - left), 1)
        inside = passed.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] % 2 == 1
        labels[top:bottom, left:right][inside] = label
    return labels


def write_mask(path: Path, result: Result, source: Path) -> None:
    """Write the label image, whole or not at all.

    Args:
        path: The NRRD file to write.
        result: What was found. Its calcifications are numbered from 1, as in their table.
        source: The image's file, whose geometry the mask takes if it is DICOM.
    """
    import nrrd

    labels = label_image(result, enumerate((each for _, each in result.calcifications()), start=1))
    if image_format(first_bytes(source)) is Format.DICOM:
        labels, header = labels[None], _dicom_geometry(source)
    else:
        header = {"spacings": [result.spacing_mm] * 2}
    header["kinds"] = ["domain"] * labels.ndim
    with whole_file(path) as file:
        nrrd.write(file, labels, header, compression_level=1, index_order="C")


def write_volume_mask(path: Path, result: Result, stored: StoredVolume) -> None:
    """Write a volume's label image a slice at a time, which pynrrd cannot.

    Each calcification lies in its sharpest slice. The slices go by depth, from the end that is
    stored first, so that they keep their stored order unless that is shuffled.
    """
    slices = stored.slices[:: 1 if stored.slices[0].number < stored.slices[-1].number else -1]
    held = defaultdict(list)
    for label, (_, each) in enumerate(result.calcifications(), start=1):
        held[each.slice].append((label, each))
    origin, *steps = (
        f"({','.join(f'{x:.17g}' for x in each)})" for each in _volume_geometry(stored, slices)
    )
    header = (
        *("NRRD0004", "type: uint16", "dimension: 3", "space: left-posterior-superior"),
        f"sizes: {result.width} {result.height} {len(slices)}",
        f"space directions: {' '.join(steps)}",
        *("kinds: domain domain domain", "endian: little", "encoding: gzip"),
        f"space origin: {origin}",
    )
    with whole_file(path) as file:
        file.write("\n".join([*header, "", ""]).encode())
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
            for at in slices:
                packed.write(label_image(result, held[at.number]).astype("<u2").tobytes())


def _volume_geometry(stored: StoredVolume, slices: Sequence[Slice]) -> list[NDArray[Any]]:
    """Return the origin and the three steps. As ITK does, take all from the first slice."""
    first, last = (stored.planes[at.number - 1] for at in (slices[0], slices[-1]))
    axes = np.reshape(first.orientation, (2, 3)) if len(first.orientation) == 6 else np.eye(3)[:2]
    if not np.cross(*axes).any():
        axes = np.eye(3)[:2]
    normal = np.cross(*axes)
    is_placed = first.position and last.position
    is_against = is_placed and np.subtract(last.position, first.position) @ normal < 0
    step_mm = abs(slices[-1].depth_mm - slices[0].depth_mm) / (len(slices) - 1)
    origin = np.array(first.position or [0, 0, 0])
    return [origin, *axes * (first.spacing_mm or 1), normal * (-step_mm if is_against else step_mm)]


def _dicom_geometry(source: Path) -> dict[str, Any]:
    frame = itk_frame(source)
    steps = [*frame.axes * frame.spacing_mm[:, None], frame.normal * frame.thickness_mm]
    return {
        "space": "left-posterior-superior",
        "space directions": np.array(steps),
        "space origin": frame.origin,
    }
