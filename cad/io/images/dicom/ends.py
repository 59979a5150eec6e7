"""Telling that a series has lost its first or last files, which leaves no gap."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset

from cad.io.images.dicom import tags
from cad.io.images.dicom.file import open_dicom
from cad.io.images.dicom.header import is_stump, read_identity
from cad.io.images.dicom.tomosynthesis import slab_mm
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.images.header import MAX_FRAMES, UnusableError, damaged

_LEAST_COVERED = 0.75  # of the breast's thickness; whole volumes reach a little beyond it
_THINNEST_BREAST_MM = 10.0
_PREVIEWS = 1  # a series may hold so many files that are no slice
_FILES_REMEMBERED = 1 << 16
# The tags that count a volume's files; and a series', which may hold a preview or another view too.
_OF_VOLUME = ("InConcatenationTotalNumber", "ImagesInAcquisition")
_OF_SERIES = ("NumberOfSeriesRelatedInstances", "ImagesInSeries", "NumberOfSlices")


class Neighbour(NamedTuple):
    """A file, its ``Identity.series``, its series' UID and its number, as far as it says them."""

    path: Path
    volume: str = ""
    series: str = ""
    number: int = 0
    is_stump: bool = False


def neighbours(path: Path) -> Iterator[Neighbour]:
    """Yield the files of a file's folder, by name."""
    for each in sorted(path.parent.iterdir()):
        found = None
        with suppress(Exception):  # a slice that cannot be read leaves a gap, which is refused
            if each.is_file() and not each.name.startswith("."):
                status = each.stat()
                found = _remembered(each, status.st_size, status.st_mtime_ns)
        if found:
            yield found


@lru_cache(_FILES_REMEMBERED)
def _remembered(path: Path, size: int, _time_ns: int) -> Neighbour:
    """One folder may hold many series, and is read through only once for them all."""
    if not size or image_format(first_bytes(path)) is not Format.DICOM:
        return Neighbour(path, is_stump=not size)
    dataset = open_dicom(path)
    identity, series = read_identity(dataset), tags.text(dataset, "SeriesInstanceUID")
    return Neighbour(path, identity.series, series, identity.number, is_stump(dataset))


def check_ends(
    dataset: Dataset, path: Path | None, numbers: range, files: int, depths_mm: Sequence[float]
) -> Iterator[str]:
    """Refuse a series that is known to have lost an end, and yield any doubts.

    Args:
        dataset: The tags of one of its files.
        path: That file.
        numbers: From the lowest of their InstanceNumbers to the highest.
        files: How many there are.
        depths_mm: Of their slices.
    """
    stated = _most(dataset, _OF_VOLUME)
    if files < stated:
        raise _incomplete(f"its series has {stated} files, of which {files} are in the folder")
    step_mm = depths_mm[1]
    covered_mm = depths_mm[-1] + max(step_mm, slab_mm(dataset))  # slabs may overlap
    if covered_mm < _LEAST_COVERED * (breast_mm := _thickness_mm(dataset)):
        raise _incomplete(f"its slices span {covered_mm:.0f} mm of a {breast_mm:.0f} mm breast")
    if files == stated > 1:
        return
    held = list(neighbours(path)) if path else []
    own = [each for each in held if each.series == tags.text(dataset, "SeriesInstanceUID")]
    if any(each.is_stump for each in own):
        raise damaged("a file of its series ends within its tags")
    if path and any(e.is_stump and not e.series and e.path.suffix == path.suffix for e in held):
        yield "A file beside the slices is empty or cut short; check that it is not one of them."
    if covered_mm + step_mm < (breast_mm or _THINNEST_BREAST_MM):
        yield f"The slices span only {covered_mm:.0f} mm; check that none is missing at either end."
    present = [each.number for each in own] or numbers
    is_covered = 0 < breast_mm < covered_mm + step_mm  # it has no room for one more slice
    yield from _check_numbers(numbers, present, _most(dataset, _OF_SERIES), is_covered)


def _check_numbers(
    numbers: range, present: Collection[int], in_series: int, is_covered: bool
) -> Iterator[str]:
    """Hold a volume's numbers against those of its series that are ``present``, and its count.

    Where the slices cover the breast, what is missing is only a doubt.
    """
    first, last = numbers[0], numbers[-1]
    if len(present) < in_series:
        lack = f"its series has {in_series} files, of which {len(present)} are in the folder"
        if in_series - len(present) > _PREVIEWS and not is_covered:
            raise _incomplete(lack)
        yield f"{lack.capitalize()}; check that no slice is missing at either end."
    # Another view of the series may have the earlier or later numbers.
    following = min((each for each in present if each > last), default=0)
    if last + 1 < following <= MAX_FRAMES and not is_covered:
        yield (
            f"The slices' numbers stop at {last}, and their series goes on at {following}; "
            "check that the last are not missing."
        )
    if first > 1 and first - 1 not in present:
        if 1 + _PREVIEWS < first <= MAX_FRAMES and not is_covered:  # some makers count from 1000
            raise _incomplete(f"it starts at number {first}, so the first files are missing")
        yield "The slices' numbers do not start at 1; check that the first are not missing."


def _incomplete(cause: str) -> UnusableError:
    """Exporting it again is no help if the series has been sorted into several folders."""
    return UnusableError(
        f"is a volume that is cut short ({cause}). Put all the files of its series in one folder, "
        "those of any other view too, or export it again."
    )


def _most(dataset: Dataset, keywords: Sequence[str]) -> int:
    return int(max(tags.number(dataset, keyword, 0) for keyword in keywords))


def _thickness_mm(dataset: Dataset) -> float:
    """Return the breast's, which the tomosynthesis class keeps with its sweep; or 0."""
    holders = dataset, *tags.items(dataset, "XRay3DAcquisitionSequence")
    return next(filter(None, (tags.number(each, "BodyPartThickness", 0) for each in holders)), 0)
