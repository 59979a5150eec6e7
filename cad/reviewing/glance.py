"""A glance at every file of a plain folder of DICOM files, to know which belong to one study.

Reading a header takes about 4 ms. Finding two of its tags by their bytes takes a hundredth of that.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cad.io.annotations.formats import format_of, volumes
from cad.io.datasets.annotation_files.pairing import is_annotation_folder
from cad.io.datasets.folders import TABLE_SUFFIXES, is_hidden, is_image, is_our_picture
from cad.io.datasets.layouts import cbis_ddsm, inbreast, marks_csv, mias, vindr
from cad.io.images import read_identity
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.results.manifest import MANIFEST
from cad.io.zip_folders import is_folder

_HEAD_BYTES = (1 << 14, 1 << 18)  # the second, for a header that is longer than the first
_MOST_READ_IN_FULL = 500  # of the files that a glance cannot read, as when they are deflated
# A little-endian tag, its length with or without a VR, and as much as its value can be.
_STUDY = re.compile(rb"\x20\x00\x0d\x00(?:UI(.)\0|(.)\0\0\0)(.{0,64})", re.DOTALL)
_PATIENT = re.compile(rb"\x10\x00\x20\x00(?:LO(.)\0|(.)\0\0\0)(.{0,255})", re.DOTALL)
_ROWS = re.compile(rb"\x28\x00\x10\x00(?:US\x02\0|\x02\0\0\0)")  # which comes after both
_LAYOUTS = (marks_csv, mias, inbreast, cbis_ddsm, vindr)


class Glimpse(NamedTuple):
    """A DICOM file, with its study's UID and its patient's ID. Either may be empty."""

    path: Path
    study: str
    patient: str


def glance_at(folder: Path, least: int) -> list[Glimpse]:
    """Return a folder's DICOM files in the order of a data set.

    There are none if it has under ``least`` files, or if it holds annotations, results, ZIP
    files or other images, since only a full listing can say what those mean.
    """
    glimpses, read_in_full = [], 0
    try:
        paths = list(_below(folder, set()))
        for path in paths if len(paths) >= least else ():
            if glimpse := _glimpse(path):
                glimpses.append(glimpse)
            elif not is_image(path):
                if _may_say_more(path):
                    return []
            elif _is_raster(path) or (read_in_full := read_in_full + 1) > _MOST_READ_IN_FULL:
                return []
            elif identity := read_identity(path):
                glimpses.append(Glimpse(path, identity.study, identity.patient_id.casefold()))
    except OSError:  # the full listing says what cannot be read
        return []
    return glimpses


def _below(folder: Path, seen: set[str]) -> Iterator[Path]:
    """Yield a folder's files, and then those of its folders. One of annotations is not entered."""
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as entries:
        held = sorted((each.name, each.is_dir(), each.is_file()) for each in entries)
    folders = []
    for name, is_dir, is_file in held:
        path = folder / name
        if is_hidden(path) or is_our_picture(path):
            continue
        if is_dir and not _may_say_more(path):
            folders.append(path)
        elif is_dir or is_file:
            yield path
    for each in folders:
        yield from _below(each, seen)


def _may_say_more(path: Path) -> bool:
    if path.name == MANIFEST or any(layout.is_source(path) for layout in _LAYOUTS):
        return True
    if path.is_dir():
        return is_annotation_folder(path.name)
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    return is_folder(path) or (
        not is_table and (volumes.is_volume(path) or format_of(path) is not None)
    )


def _is_raster(path: Path) -> bool:
    return image_format(first_bytes(path)) not in (None, Format.DICOM)


def _glimpse(path: Path) -> Glimpse | None:
    head = b""
    with path.open("rb", buffering=0) as file:
        for size in _HEAD_BYTES:
            head += file.read(size - len(head))
            if image_format(head) is not Format.DICOM:
                return None
            rows = _ROWS.search(head)
            if rows or len(head) < size:  # a report has no rows, and is short
                end = rows.start() if rows else len(head)
                studies = {_value(each) for each in _STUDY.finditer(head, 0, end)}
                # A sequence may name another study, and only a full reading tells which is which.
                if len(studies) > 1 or not (rows or studies):
                    return None
                patient = _PATIENT.search(head, 0, end)
                return Glimpse(
                    path, "".join(studies), _value(patient).casefold() if patient else ""
                )
    return None


def _value(found: re.Match[bytes]) -> str:
    return found[3][: ord(found[1] or found[2])].strip(b" \0").decode("latin-1")
