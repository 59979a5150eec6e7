"""Opening a volume: one object, or the files of its series that lie in one folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset

from cad.core.study import PLAIN, VOLUME
from cad.core.volume import Slice
from cad.io.images.dicom import tags, tomosynthesis
from cad.io.images.dicom.file import open_dicom
from cad.io.images.dicom.frames import Frames
from cad.io.images.dicom.header import read_header, read_identity
from cad.io.images.dicom.stack import Plane, planes_of, stack
from cad.io.images.dicom.views import MAY_BE_A_SLICE
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.images.header import (
    Decoded,
    Header,
    Identity,
    StoredVolume,
    UnusableError,
    damaged,
)
from cad.io.images.spacing import is_believable

_LEAST_FILES = 3
_LEAST_COVERED = 0.75  # of the breast's thickness; whole volumes reach a little beyond it
_FILES_REMEMBERED = 1 << 16


class _Frame(NamedTuple):
    path: Path | None
    frames: Frames
    index_in_file: int
    plane: Plane


def open_volume(dataset: Dataset, path: Path | None) -> tuple[Header, StoredVolume]:
    """Check a whole volume, given any of its files, without decoding it."""
    is_whole = tags.frame_count(dataset) > 1 and not tomosynthesis.series_key(dataset)
    parts = [(path, dataset)] if is_whole or path is None else _series(dataset, path)
    found = sorted(
        (f for part in parts for f in _frames(*part, path)), key=lambda f: f.plane.number
    )
    if len(found) < (2 if is_whole else _LEAST_FILES):
        raise UnusableError(
            "is one slice of tomosynthesis, not a 2D mammogram or a whole volume. "
            "Put all the files of its series in one folder."
        )
    order, depths_mm, warnings = stack([each.plane for each in found])
    if not is_whole:
        warnings += _check_ends(dataset, [each.plane for each in found], len(parts), depths_mm)
        found, order = [found[i] for i in sorted(order)], [sorted(order).index(i) for i in order]
    middle = found[order[len(order) // 2]]
    header = read_header(found[0].frames.dataset)
    longest_px = max(header.width, header.height)
    is_scaled = all(is_believable(each.plane.spacing_mm, longest_px) for each in found)
    spacing = header.spacing
    if spacing and is_scaled and spacing.source == "PixelSpacing":
        spacing = spacing._replace(mm=middle.plane.spacing_mm)
    header = replace(
        header,
        frames=len(order),
        spacing=spacing,
        kind=VOLUME if header.kind == PLAIN else header.kind,
        lesser=header.lesser or int(not is_whole),
        warnings=(*(each for each in header.warnings if each != MAY_BE_A_SLICE), *warnings),
    )
    slices = tuple(
        Slice(
            index + 1,
            depth_mm,
            found[index].plane.spacing_mm / middle.plane.spacing_mm if is_scaled else 1.0,
            tags.verbatim(found[index].frames.dataset, "SOPInstanceUID"),
            found[index].index_in_file + 1 if len(found[index].frames.spans) > 1 else None,
        )
        for index, depth_mm in zip(order, depths_mm, strict=True)
    )

    def decode(number: int, threads: int) -> Decoded:
        return found[number - 1].frames.decode(found[number - 1].index_in_file, threads)

    files = tuple(each.path for each in found if each.path)
    return header, StoredVolume(slices, decode, files)


def _frames(path: Path | None, dataset: Dataset, named: Path | None) -> list[_Frame]:
    try:
        frames, planes = Frames.of(dataset), planes_of(dataset)
    except UnusableError as error:
        if path is None or path == named:
            raise
        number = tags.number(dataset, "InstanceNumber", 0)  # its name may be the patient's
        raise UnusableError(f"is of a series whose slice {number:g} {error}") from error
    return [_Frame(path, frames, index, plane) for index, plane in enumerate(planes)]


def _series(dataset: Dataset, path: Path) -> list[tuple[Path | None, Dataset]]:
    """Return the files of a series, each object once."""
    key = read_identity(dataset).series
    if not key:
        return [(path, dataset)]
    objects: dict[object, tuple[Path | None, Dataset]] = {}
    for each in sorted(path.parent.iterdir()):
        if not each.name.startswith(".") and _identity(each).series == key:
            own = open_dicom(each)
            place = (tags.text(own, k) for k in ("SOPInstanceUID", "InstanceNumber"))
            objects.setdefault((*place, tags.text(own, "ImagePositionPatient")), (each, own))
    return list(objects.values())


def _identity(path: Path) -> Identity:
    with suppress(Exception):  # a slice that cannot be read leaves a gap, which is refused
        status = path.stat()
        return _remembered(path, status.st_size, status.st_mtime_ns)
    return Identity()


@lru_cache(_FILES_REMEMBERED)
def _remembered(path: Path, *_stamp: int) -> Identity:
    """One folder may hold many series, and is read through only once for them all."""
    is_dicom = path.is_file() and image_format(first_bytes(path)) is Format.DICOM
    return read_identity(open_dicom(path)) if is_dicom else Identity()


def _check_ends(
    dataset: Dataset, planes: Sequence[Plane], files: int, depths_mm: Sequence[float]
) -> tuple[str, ...]:
    """Refuse a series that is known to have lost its first or last files, which leaves no gap."""
    counts = ("InConcatenationTotalNumber", "ImagesInAcquisition")
    stated = int(max(tags.number(dataset, keyword, 0) for keyword in counts))
    if files < stated:
        raise damaged(f"its series has {stated} files, of which {files} are in the folder")
    covered_mm = depths_mm[-1] + depths_mm[1]
    if covered_mm < _LEAST_COVERED * (breast_mm := tags.number(dataset, "BodyPartThickness", 0)):
        raise damaged(f"its series' slices span {covered_mm:.0f} mm of a {breast_mm:.0f} mm breast")
    if planes[0].number > 1:
        return ("The slices' numbers do not start at 1; check that the first are not missing.",)
    return ()
