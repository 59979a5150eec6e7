"""NIfTI masks, whose space is RAS."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.io.annotations.formats.volumes.stored import (
    MAX_HEADER_BYTES,
    Stored,
    check_size,
    grid_of,
    read_array,
)
from cad.io.annotations.grids import Grid, MisfitError, Orientation
from cad.io.annotations.shapes import Points

_GZIP = b"\x1f\x8b"
_TO_LPS = np.array([-1, -1, 1])
_MM = {"meter": 1000.0, "micron": 0.001}


def read(path: Path) -> Stored:
    """Read the header."""
    header = _header(path)
    shape, dtype, offset = header.get_data_shape(), header.get_data_dtype(), header["vox_offset"]
    check_size(shape, dtype.itemsize)
    if offset > MAX_HEADER_BYTES:
        raise ValueError(f"its header is over the limit of {MAX_HEADER_BYTES >> 20} MB")
    if dtype.kind not in "uif":
        raise ValueError("its pixels are no plain numbers")
    grid = _grid(header)

    def planes() -> NDArray[Any]:
        with _open(path) as stream:
            stream.seek(max(int(offset), header.single_vox_offset))
            return read_array(stream, (1, *grid.size), dtype)

    slope, intercept = header.get_slope_inter()
    return Stored(grid, planes, scaling=(slope or 1, intercept or 0))


@contextmanager
def _open(path: Path) -> Iterator[io.BufferedIOBase]:
    with path.open("rb") as file:
        is_packed = file.read(len(_GZIP)) == _GZIP
        file.seek(0)
        yield gzip.GzipFile(fileobj=file) if is_packed else file


def _header(path: Path) -> Any:
    """Leave out the extensions, which nibabel would read at whatever size they claim."""
    import nibabel

    kinds: list[Any] = [nibabel.Nifti1Header, nibabel.Nifti2Header]
    with _open(path) as stream:
        start = stream.read(kinds[-1].sizeof_hdr)
    for kind in kinds:
        if kind.may_contain_header(start):
            return kind(start[: kind.sizeof_hdr], check=False)
    raise ValueError("it has no NIfTI header")


def _grid(header: Any) -> Grid:
    shape, unit_mm = header.get_data_shape(), _MM.get(header.get_xyzt_units()[0], 1.0)
    if not header["pixdim"][0]:
        header["pixdim"][0] = 1  # as the standard says to read it
    coded = (header.get_sform(coded=True), header.get_qform(coded=True))
    grids = [
        grid_of(shape, *_in_lps(to_ras * unit_mm, len(shape)))
        for to_ras, code in coded
        if code and not np.array_equal(to_ras, np.eye(4))  # what scripts give for "no geometry"
    ]
    if not grids:
        sides_mm = abs(header["pixdim"][1:3]).astype(float) * unit_mm
        size = grid_of(shape, np.eye(3), np.zeros(3)).size
        steps_mm = np.eye(3)[:2] * np.where(sides_mm > 0, sides_mm, 1)[:, None]
        return Grid(size, steps_mm, np.zeros(3), orientation=Orientation.MISSING)
    if abs(grids[0].corners - grids[-1].corners).max() > abs(grids[0].steps_mm).max():
        raise MisfitError(
            "has an sform and a qform that give two places, and tools differ in which they "
            "believe. Save it again from ITK-SNAP or 3D Slicer, over its image."
        )
    return grids[0]._replace(orientation=Orientation.MAY_BE_A_COPYS)


def _in_lps(to_ras: Points, axes: int) -> tuple[Points, Points]:
    return (to_ras[:3, :3].T * _TO_LPS)[:axes], to_ras[:3, 3] * _TO_LPS
