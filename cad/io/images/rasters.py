"""PNG, TIFF, JPEG, PGM and BMP files, at their full depth.

A resolution in dots per inch is never believed: most software writes one of its own.
"""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from cad.io.images import codestreams
from cad.io.images.formats import Format
from cad.io.images.header import Header, UnusableError, lossy_warning

if TYPE_CHECKING:
    import tifffile

_JPEG_HEAD_BYTES = 4 << 20  # thumbnails and colour profiles come before the size
_MAX_CHANNELS = 4
_PNG_SIGNATURE_BYTES = 8
_TIFF_WHITE_IS_ZERO, _TIFF_PALETTE = 0, 3
_TIFF_JPEG = (6, 7)

# With no handler, what these log about an odd file is printed beside our own message.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def _png_header(path: Path) -> Header:
    # Only the first chunk: Pillow refuses some notes and colour profiles that libpng passes over.
    from PIL.PngImagePlugin import PngStream

    with path.open("rb") as file:
        file.seek(_PNG_SIGNATURE_BYTES)
        png = PngStream(file)
        png.call(*png.read())
    if not png.im_mode:
        raise ValueError("the PNG data has no header")
    depth = re.search(r"\d+", png.im_rawmode)  # as in "L;4" and "RGB;16B"
    return Header("PNG", *png.im_size, int(depth[0]) if depth else 8)


def _png_pixels(path: Path) -> NDArray[Any]:
    data = path.read_bytes()
    if data.rfind(b"IEND") < 0:
        raise ValueError("the PNG data has no end marker")
    return imagecodecs.png_decode(data)


def _jpeg_header(path: Path) -> Header:
    with path.open("rb") as file:
        frame = codestreams.read_frame(file.read(_JPEG_HEAD_BYTES))
    return Header("JPEG", frame.width, frame.height, frame.bits, warnings=(lossy_warning("JPEG"),))


def _jpeg_pixels(path: Path) -> NDArray[Any]:
    data = path.read_bytes()
    return codestreams.decode(data, codestreams.read_frame(data))


def _pgm_header(path: Path) -> Header:
    from netpbmfile import NetpbmFile  # Pillow and OpenCV stretch some depths to the full range

    with path.open("rb") as file, NetpbmFile(file) as pgm:
        return Header("PGM", pgm.width, pgm.height, pgm.maxval.bit_length())


def _pgm_pixels(path: Path) -> NDArray[Any]:
    from netpbmfile import NetpbmFile

    with path.open("rb") as file, NetpbmFile(file) as pgm:
        first = pgm.asarray().reshape(-1, pgm.height, pgm.width, pgm.depth)[0]
    return np.array(first, first.dtype.newbyteorder("="))


def _bmp_header(path: Path) -> Header:
    from PIL.BmpImagePlugin import BmpImageFile

    with path.open("rb") as file, BmpImageFile(file) as image:
        return Header("BMP", image.width, image.height, 8)


def _bmp_pixels(path: Path) -> NDArray[Any]:
    from PIL.BmpImagePlugin import BmpImageFile

    with path.open("rb") as file, BmpImageFile(file) as image:
        return np.array(image if image.mode == "L" else image.convert("RGB"))


def _tiff_page(tiff: "tifffile.TiffFile") -> "tifffile.TiffPage":
    """Return the one image of a file that may also hold thumbnails."""
    if not tiff.pages:
        raise ValueError("the TIFF file holds no image")
    page = tiff.pages.first
    if page.imagedepth > 1 or (tiff.pages.is_multipage and tiff.pages[1].shape == page.shape):
        raise UnusableError("is a stack of images, not one mammogram. Save each on its own.")
    if page.samplesperpixel > _MAX_CHANNELS:
        raise UnusableError(f"has {page.samplesperpixel} channels. Save it as one grey image.")
    return page


def _tiff_header(path: Path) -> Header:
    import tifffile

    with path.open("rb") as file, tifffile.TiffFile(file) as tiff:
        page = _tiff_page(tiff)
    is_negative = page.photometric == _TIFF_WHITE_IS_ZERO
    return Header(
        "TIFF",
        int(page.imagewidth),
        int(page.imagelength),
        int(np.max(page.bitspersample)),
        polarity="inverted (WhiteIsZero)" if is_negative else "as stored",
        warnings=(lossy_warning("JPEG"),) if page.compression in _TIFF_JPEG else (),
    )


def _tiff_pixels(path: Path) -> NDArray[Any]:
    import tifffile

    with path.open("rb") as file, tifffile.TiffFile(file) as tiff:
        page = _tiff_page(tiff)
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > tiff.filehandle.size:
            raise ValueError("the file ends before its pixels do")
        pixels = page.asarray(maxworkers=1)
        if page.photometric == _TIFF_PALETTE and page.colormap is not None:
            return np.asarray(page.colormap.T[pixels])
    if page.axes.startswith("S"):
        pixels = np.moveaxis(pixels, 0, -1)
    if page.photometric != _TIFF_WHITE_IS_ZERO:
        return pixels
    if pixels.dtype.kind == "u":
        return np.asarray((1 << page.bitspersample) - 1 - pixels)
    return -pixels if pixels.dtype.kind == "f" else ~pixels


class Reader(NamedTuple):
    """How to read one format. Its pixels may have channels, and any type."""

    header: Callable[[Path], Header]
    pixels: Callable[[Path], NDArray[Any]]


READERS = {
    Format.PNG: Reader(_png_header, _png_pixels),
    Format.JPEG: Reader(_jpeg_header, _jpeg_pixels),
    Format.PGM: Reader(_pgm_header, _pgm_pixels),
    Format.BMP: Reader(_bmp_header, _bmp_pixels),
    Format.TIFF: Reader(_tiff_header, _tiff_pixels),
}
