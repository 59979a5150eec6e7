"""From a stored volume to one whose slices come with calcium bright."""

from pathlib import Path

from cad.core.mammogram import ASSUMED, Pixels
from cad.core.volume import ACCURACY_UNKNOWN, Volume
from cad.io.images import levels
from cad.io.images.header import Header, Spacing, StoredVolume, UnusableError
from cad.io.images.negatives import upright
from cad.io.images.opening import blaming
from cad.io.images.spacing import check_extent, choose_spacing

_EMPTY_ENDS_MM = 5.0  # a reconstruction may run this far beyond the breast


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
    known_mm = None if spacing.source == ASSUMED else spacing.mm
    pixels, inverted, about_polarity = upright(pixels, known_mm, invert)
    decoded_already = {middle: pixels}

    def read(number: int, threads: int) -> Pixels:
        if (held := decoded_already.pop(number, None)) is not None:
            return held
        with blaming(blamed):
            pixels, _ = decode(number, threads)
        return levels.inverted(pixels) if inverted else pixels

    about = *header.warnings, *about_pixels, *about_spacing, *about_polarity, ACCURACY_UNKNOWN
    return Volume(slices, read, header.width, header.height, spacing.source, name, about, inverted)
