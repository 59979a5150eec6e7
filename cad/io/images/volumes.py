"""From a stored volume to one whose slices come with calcium bright."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cad.core.mammogram import ASSUMED, Pixels
from cad.core.volume import ACCURACY_UNKNOWN, Volume
from cad.io.images import levels
from cad.io.images.header import Header, Spacing, StoredVolume, UnusableError
from cad.io.images.negatives import upright
from cad.io.images.opening import blaming
from cad.io.images.spacing import check_extent, choose_spacing

_EMPTY_ENDS_MM = 5.0  # a reconstruction may run this far beyond the breast
_MOST_ROWS_LOST = 0.1  # of the breast's: the beam's edge moves less from slice to slice
_COLUMN_STEP = 8
_LEAST_TISSUE = 8  # changes along a row; a drawn phantom with no noise has fewer


def prepare_volume(
    header: Header,
    stored: StoredVolume,
    override: Spacing | None,
    invert: bool | None,
    name: str,
    blamed: Path | str,
) -> Volume:
    """Settle the spacing, and by the middle slice the polarity. Errors name what is ``blamed``."""
    spacing, about_spacing = choose_spacing(header, override)
    check_extent(header.width, header.height, spacing)
    slices = tuple(
        each._replace(spacing_mm=spacing.mm if override else each.spacing_mm * spacing.mm)
        for each in stored.slices
    )
    margin_mm = min(_EMPTY_ENDS_MM, slices[-1].depth_mm / 4)
    inner = {s.number for s in slices if margin_mm <= s.depth_mm <= slices[-1].depth_mm - margin_mm}

    def decode(number: int, threads: int = 1) -> tuple[Pixels, tuple[str, ...]]:
        decoded = stored.decode(number, threads)
        pixels = levels.unsigned(levels.one_channel(decoded.pixels)[0])
        if number in inner and pixels.min() == pixels.max():
            raise UnusableError(f"is damaged: its slice {number} is blank. Export it again.")
        return pixels, decoded.warnings

    middle = slices[len(slices) // 2].number
    pixels, about_pixels = decode(middle)
    middle_widths = _widths(pixels)
    known_mm = None if spacing.source == ASSUMED else spacing.mm
    pixels, inverted, about_polarity = upright(pixels, known_mm, invert)
    decoded_already = {middle: pixels}

    def read(number: int, threads: int) -> Pixels:
        if (held := decoded_already.pop(number, None)) is not None:
            return held
        with blaming(blamed):
            pixels, _ = decode(number, threads)
            widths = _widths(pixels)
            for own, one, other in (number, widths, middle_widths), (middle, middle_widths, widths):
                if _breaks_off(one, other):
                    raise UnusableError(
                        f"is damaged: part of its slice {own} is blank. Copy or export it again."
                    )
        return levels.inverted(pixels) if inverted else pixels

    about = *header.warnings, *about_pixels, *about_spacing, *about_polarity, ACCURACY_UNKNOWN
    return Volume(slices, read, header.width, header.height, spacing.source, name, about, inverted)


def _widths(pixels: Pixels) -> NDArray[np.intp]:
    """Return how much of each row shows anything."""
    sample = pixels[:, ::_COLUMN_STEP]
    return np.asarray(np.count_nonzero(sample[:, 1:] != sample[:, :-1], axis=1))


def _breaks_off(widths: NDArray[np.intp], whole: NDArray[np.intp]) -> bool:
    """Tell a slice that stops dead within the breast, as a broken copy does. A breast tapers."""
    is_lost = (widths == 0) & (whole > 0)
    is_full = (2 * widths > whole) & (whole > max(whole.max() / 4, _LEAST_TISSUE))
    # The row between the two may be written in part.
    is_abrupt = (is_full[:-2] & is_lost[2:]) | (is_lost[:-2] & is_full[2:])
    return bool(is_abrupt.any() and is_lost.sum() > _MOST_ROWS_LOST * np.count_nonzero(whole))
