"""Opening a volume: one object, or the files of its series that lie in one folder."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset

from cad.core.study import PLAIN, VOLUME
from cad.core.volume import Slice
from cad.io.images.dicom import tags, tomosynthesis
from cad.io.images.dicom.ends import check_ends, neighbours
from cad.io.images.dicom.file import open_dicom
from cad.io.images.dicom.frames import Frames
from cad.io.images.dicom.header import read_header, read_identity
from cad.io.images.dicom.stack import planes_of, stack
from cad.io.images.dicom.views import MAY_BE_A_SLICE
from cad.io.images.header import (
    Decoded,
    Header,
    Plane,
    StoredVolume,
    UnusableError,
)
from cad.io.images.spacing import is_believable

_LEAST_FILES = 3
_ONLY_BY_NUMBER = (
    "The files do not say that they are slices, and are taken for them since one series has so "
    "many. If they are 2D images, put them in folders of fewer than twelve."
)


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
        numbers = range(found[0].plane.number, found[-1].plane.number + 1)
        warnings += tuple(check_ends(dataset, path, numbers, len(parts), depths_mm))
        found, order = [found[i] for i in sorted(order)], [sorted(order).index(i) for i in order]
    middle = found[order[len(order) // 2]]
    header = read_header(found[0].frames.dataset)
    if not (header.is_slice or middle.plane.position):
        warnings += (_ONLY_BY_NUMBER,)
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
    return header, StoredVolume(slices, decode, files, tuple(each.plane for each in found))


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
    for each in neighbours(path):
        if each.volume == key:
            own = open_dicom(each.path)
            place = (tags.text(own, k) for k in ("SOPInstanceUID", "InstanceNumber"))
            objects.setdefault((*place, tags.text(own, "ImagePositionPatient")), (each.path, own))
    return list(objects.values())
