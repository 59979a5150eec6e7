"""Opening a file, an array or a DICOM data set as far as its header."""

import os
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.errors import ImageError
from cad.io.images import rasters
from cad.io.images.formats import Format, first_bytes, image_format, other_format
from cad.io.images.header import (
    MAX_FILE_BYTES,
    MAX_VOLUME_BYTES,
    Decoded,
    Header,
    StoredVolume,
    UnusableError,
    damaged,
)
from cad.io.zip_folders import through_zips

if TYPE_CHECKING:
    import pydicom

_MAX_CHANNELS = 4


class Opened(NamedTuple):
    """An image whose pixels are yet to be decoded. Only DICOM has ``tags``, or a volume."""

    header: Header
    decode: Callable[[], Decoded]
    tags: "pydicom.Dataset | None" = None
    volume: StoredVolume | None = None


@contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the source.

    Decoders' warnings are silenced: they quote header values, which may be a patient's.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnusableError as error:
        raise ImageError(f"{source}: {error}") from error
    except FileNotFoundError as error:
        raise ImageError(f"{source}: does not exist. Check the path.") from error
    except MemoryError as error:
        raise ImageError(f"{source}: does not fit in memory. Use fewer --jobs.") from error
    except Exception as error:  # each decoder has its own errors, and none lists them
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(
                f"{source}: cannot be read ({error.strerror}). Check the path and its permissions."
            ) from error
        raise ImageError(f"{source}: {damaged(error)}") from error


def open_file(path: Path, as_volume: bool | None = None) -> Opened:
    """Open a file by its content, whatever it is called.

    Args:
        path: The file. One slice of a series stands for all those in its folder.
        as_volume: Whether it is part of a volume. By default, the file says.
    """
    path = through_zips(path)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not an ordinary file"
        raise UnusableError(f"is {kind}. Name an image file.")
    if not status.st_size:
        raise UnusableError("is empty. Copy or export it again.")
    start = first_bytes(path)
    found = image_format(start)
    if found is None:
        if path.suffix.lower() == ".zip" and not os.path.lexists(path):
            raise UnusableError("is a ZIP file within another. Unpack the outer one.")
        other = other_format(start)
        raise UnusableError(
            f"is {f'{other}, ' if other else ''}not an image that can be read. "
            "Use DICOM, PNG, TIFF, PGM, JPEG or BMP."
        )
    if found is Format.DICOM:
        from cad.io.images.dicom.file import open_dicom

        if status.st_size > MAX_VOLUME_BYTES:
            raise UnusableError(
                f"is over the limit of {MAX_FILE_BYTES >> 20} MB for an image, and of "
                f"{MAX_VOLUME_BYTES >> 30} GB for a volume. Reduce it first."
            )
        opened = _open_dicom(open_dicom(path), path, as_volume)
    else:
        reader = rasters.READERS[found]
        opened = Opened(reader.header(path), lambda: Decoded(reader.pixels(path)))
    if status.st_size > MAX_FILE_BYTES and opened.header.frames == 1:
        raise UnusableError(f"is over the limit of {MAX_FILE_BYTES >> 20} MB. Reduce it first.")
    return opened


def _open_dicom(
    dataset: "pydicom.Dataset", path: Path | None = None, as_volume: bool | None = None
) -> Opened:
    from cad.io.images.dicom import pixels, series
    from cad.io.images.dicom.header import read_header

    header = read_header(dataset)
    if as_volume is False or not (header.is_slice or (as_volume and header.series)):
        return Opened(header, lambda: pixels.read_pixels(dataset), dataset)
    header, volume = series.open_volume(dataset, path)
    return Opened(header, _refuse_volume, dataset, volume)


def _refuse_volume() -> Decoded:
    raise UnusableError(
        "is a tomosynthesis volume, not a 2D mammogram, so it is left out here. "
        "Search it with `cad detect`."
    )


def open_object(source: object) -> Opened:
    """Open an array or a DICOM data set, which is left as it was."""
    if isinstance(source, np.ndarray):
        return _open_array(source)
    import pydicom

    if isinstance(source, pydicom.Dataset):
        return _open_dicom(source)
    raise UnusableError("is no image. Pass a path, a NumPy array or a pydicom Dataset.")


def _open_array(array: NDArray[Any]) -> Opened:
    has_channels = array.ndim == 3 and 0 < array.shape[2] <= _MAX_CHANNELS
    if not (array.ndim == 2 or has_channels) or array.dtype.kind not in "uif":
        raise UnusableError(
            f"has the shape {array.shape} and the type {array.dtype}. "
            "Pass numbers, in rows by columns."
        )
    height, width = array.shape[:2]
    header = Header("array", width, height, 8 * array.itemsize)
    return Opened(header, lambda: Decoded(np.asarray(array)))
