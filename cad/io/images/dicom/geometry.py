"""What the tags say of the size of a pixel in the breast, and of magnification."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from pydicom import Dataset

from cad.io.images.dicom import tags
from cad.io.images.header import Spacing

FACTOR = "EstimatedRadiographicMagnificationFactor"
DISTANCES = ("DistanceSourceToDetector", "DistanceSourceToPatient")

_SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
_CONTACT = 1.15  # a breast that lies on the detector is magnified less than this
_MAGNIFIED = 1.3  # and one on a magnification stand 1.5 times or more
_MOST_MAGNIFICATION = 3.0  # beyond it, one of the distances is in another unit
_SQUARE_TOLERANCE = 0.02


class StatedSpacing(NamedTuple):
    """One of a file's figures, and the sides that it came from."""

    spacing: Spacing
    sides_mm: list[float]


def stated_spacings(dataset: Dataset) -> Iterator[StatedSpacing]:
    """Yield the file's figures, the best first.

    PixelSpacing is in the breast if it says how it was calibrated, or differs from the
    detector's; otherwise it only repeats the detector's (PS3.3, 10.7.1.1).
    """
    pixel, imager, scanned = (_sides(dataset, keyword) for keyword in _SPACINGS)
    repeats = bool(pixel and imager) and math.isclose(fmean(pixel), fmean(imager), rel_tol=1e-3)
    if pixel and (not repeats or tags.text(dataset, "PixelSpacingCalibrationType")):
        yield StatedSpacing(Spacing(fmean(pixel), "PixelSpacing"), pixel)
    if imager:
        factor, by = _magnification(dataset)
        source = f"ImagerPixelSpacing / {by}" if factor > 1 else "ImagerPixelSpacing"
        yield StatedSpacing(Spacing(fmean(imager) / factor, source), imager)
    if scanned:
        yield StatedSpacing(Spacing(fmean(scanned), "NominalScannedPixelSpacing"), scanned)


def is_magnified(dataset: Dataset) -> bool:
    """Tell whether the factor or the distances put the breast on a magnification stand."""
    return max(tags.number(dataset, FACTOR, 1), _by_distances(dataset)) >= _MAGNIFIED


def unreadable_spacings(dataset: Dataset) -> list[str]:
    """Return a warning for each spacing that is written but is no pair of sides."""
    return [
        tags.unreadable_warning(holder, keyword)
        for keyword in _SPACINGS
        for holder in _holders(dataset, keyword)
        if not _is_pair(tags.numbers(holder, keyword))
    ]


def geometry_warnings(dataset: Dataset, used: StatedSpacing) -> Iterator[str]:
    """Yield the doubts about the spacing that is used."""
    least, most = min(used.sides_mm), max(used.sides_mm)
    if not math.isclose(least, most, rel_tol=_SQUARE_TOLERANCE):
        yield (
            f"The pixels are {least:g} by {most:g} mm, and are treated as square; "
            "sizes are approximate."
        )
    factor, ratio = _magnification(dataset)[0], _by_distances(dataset)
    if used.spacing.source.startswith("Imager") and ratio / factor >= _MAGNIFIED:
        yield (
            f"{FACTOR} is {factor:g}, but the distances from the source give {ratio:.2g}. "
            "The factor was used, so sizes may be too large."
        )


def _magnification(dataset: Dataset) -> tuple[float, str]:
    """Return what the detector's spacing is divided by, and the tags that state it."""
    if (factor := tags.number(dataset, FACTOR, 0)) >= 1:
        return factor, FACTOR
    ratio = _by_distances(dataset)
    return ratio if ratio > _CONTACT else 1.0, f"({' / '.join(DISTANCES)})"


def _by_distances(dataset: Dataset) -> float:
    to_detector, to_patient = (tags.number(dataset, keyword, 0) for keyword in DISTANCES)
    is_sound = 0 < to_patient < to_detector <= _MOST_MAGNIFICATION * to_patient
    return to_detector / to_patient if is_sound else 1.0


def _holders(dataset: Dataset, keyword: str) -> list[Dataset]:
    """Return where a spacing is written: the tomosynthesis class keeps it with the frames."""
    places = [dataset, *tags.frame_items(dataset, "PixelMeasuresSequence")]
    return [place for place in places if tags.is_written(place, keyword)]


def _sides(dataset: Dataset, keyword: str) -> list[float]:
    found = (tags.numbers(holder, keyword) for holder in _holders(dataset, keyword))
    return next(filter(_is_pair, found), [])


def _is_pair(sides: list[float]) -> bool:
    return len(set(sides)) == 1 or (len(sides) == 2 and min(sides) > 0)
