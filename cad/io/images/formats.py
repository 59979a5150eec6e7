"""Knowing a file by its first bytes, whatever it is called."""

import re
from enum import Enum
from pathlib import Path

from cad.io.zip_folders import through_zips

_BYTES_NEEDED = 132  # DICOM's mark follows a preamble of 128 bytes


class Format(Enum):
    """The kinds of image file that are read."""

    DICOM = "DICOM"
    PNG = "PNG"
    TIFF = "TIFF"
    JPEG = "JPEG"
    PGM = "PGM"
    BMP = "BMP"


_SIGNATURES = (
    (Format.DICOM, rb".{128}DICM"),  # first, as the preamble may be a TIFF header
    (Format.PNG, rb"\x89PNG\r\n\x1a\n"),
    (Format.TIFF, rb"II[*+]\0|MM\0[*+]"),
    (Format.JPEG, rb"\xff\xd8\xff"),
    (Format.PGM, rb"P[2356]\s+[#0-9]"),
    (Format.BMP, rb"BM.{12}[\x0c\x28\x38\x6c\x7c]\0\0\0"),
    # With no preamble: an element of group 2 or 8, then a VR or a short length.
    (Format.DICOM, rb"(DICM)?([\x02\x08]\0.[\0-\x11]|\0\x08[\0-\x11].)([A-Z]{2}|..\0\0)"),
)
_OTHER_FILES = (
    ("a PDF document", rb"%PDF"),
    ("a zip archive", rb"PK\x03\x04"),
    ("an NRRD file, which is read only as a mask", rb"NRRD000"),
    ("a NIfTI file, which is read only as a mask", rb"\x5c\x01\0\0|\0\0\x01\x5c|.{4}n\+2\0"),
    ("a gzip archive", rb"\x1f\x8b"),
    ("a GIF picture", rb"GIF8"),
    ("a WebP picture", rb"RIFF.{4}WEBP"),
    ("a bare JPEG 2000 picture", rb"\xff\x4f\xff\x51|.{4}jP  "),
    ("a Git LFS pointer to an image that was never fetched", rb"version https://git-lfs"),
    ("text", rb"[^\0-\x08\x0e-\x1f]+\Z"),
)


def first_bytes(path: Path) -> bytes:
    """Read enough of a file to know its kind."""
    with through_zips(path).open("rb") as file:
        return file.read(_BYTES_NEEDED)


def image_format(start: bytes) -> Format | None:
    """Return the kind of image that starts with these bytes, if any."""
    return next((kind for kind, mark in _SIGNATURES if re.match(mark, start, re.DOTALL)), None)


def other_format(start: bytes) -> str | None:
    """Say what a file that is no image seems to be."""
    return next((kind for kind, mark in _OTHER_FILES if re.match(mark, start, re.DOTALL)), None)
