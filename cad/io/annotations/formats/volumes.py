"""Masks as NRRD or NIfTI, from 3D Slicer and ITK-SNAP. Their arrays run x, y, z."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.errors import CadError, DatasetError
from cad.io.images.header import MAX_PIXELS

SUFFIXES = (".seg.nrrd", ".nrrd", ".nii.gz", ".nii")

Plane = tuple[NDArray[Any], dict[float, str]]

_SEGMENT_NAME = re.compile(r"(Segment[0-9]+)_Name")


def read(path: Path, size: tuple[int, int]) -> list[Plane]:
    """Return each layer in rows by columns, with the names of its levels.

    Args:
        path: The mask.
        size: The (width, height) of its image.
    """
    try:
        return (_nrrd if path.suffix.lower() == ".nrrd" else _nifti)(path, size)
    except CadError:
        raise
    except Exception as error:  # each library has its own errors, and neither lists them
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DatasetError(
            f"{path}: cannot be read as a mask ({cause}). Export or copy it again."
        ) from error


def _nifti(path: Path, size: tuple[int, int]) -> list[Plane]:
    import nibabel

    volume: Any = nibabel.load(path, mmap=False)
    _check(path, _flat(volume.shape), size)
    return [(np.asarray(volume.dataobj).reshape(size).T, {})]


def _nrrd(path: Path, size: tuple[int, int]) -> list[Plane]:
    import nrrd

    with path.open("rb") as file:
        header = nrrd.read_header(file)
        if header.keys() & {"data file", "datafile"}:
            raise ValueError("its pixels are in another file")
        shape = header["sizes"].tolist()
        if math.prod(shape) > MAX_PIXELS:
            raise ValueError(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels")
        # Slicer puts segments that overlap on layers, and may crop them all to what is drawn.
        layers = shape.pop(0) if header.get("kinds", [""])[0] == "list" else 1
        offset = header.get("Segmentation_ReferenceImageExtentOffset", "").split()
        near = np.array(offset[:2] or [0, 0], dtype=int)
        spare = size - near - shape[:2]
        is_crop = bool(offset) and min(*near, *spare) >= 0 and math.prod(shape[2:]) == 1
        if not is_crop:
            _check(path, _flat(shape), size)
        planes = nrrd.read_data(header, file).reshape(layers, *(shape[:2] if is_crop else size))
    if is_crop:
        planes = np.pad(planes, [(0, 0), *zip(near, spare, strict=True)])
    names = _segment_names(header)
    return [(plane.T, names[layer]) for layer, plane in enumerate(planes)]


def _segment_names(header: dict[str, Any]) -> dict[int, dict[float, str]]:
    names: dict[int, dict[float, str]] = defaultdict(dict)
    for order, found in enumerate(filter(None, map(_SEGMENT_NAME.fullmatch, header))):
        layer = int(header.get(f"{found[1]}_Layer", order))
        names[layer][int(header.get(f"{found[1]}_LabelValue", 1))] = header[found[0]]
    return names


def _flat(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(side for side in shape if side != 1)


def _check(path: Path, shape: tuple[int, ...], size: tuple[int, int]) -> None:
    if shape != size:
        advice = "with x as the first axis" if shape == size[::-1] else "at the image's size"
        raise DatasetError(
            f"{path}: is {' x '.join(map(str, shape))} pixels, but its image is "
            f"{size[0]} x {size[1]}. Save the mask {advice}."
        )
