"""The pixels of a DICOM file, with calcium bright.

No window, sigmoid or VOI table is applied: each is one way to show the image, and may clip the
calcifications away. A rescale only shifts and scales, so all that counts of it is its sign, and its
zero where a logarithm follows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

from cad.core.mammogram import Pixels
from cad.io.images.dicom import tags
from cad.io.images.dicom.decoding import decode
from cad.io.images.dicom.depth import Stored, stored_values
from cad.io.images.dicom.header import ALWAYS_LOSSY, SOMETIMES_LOSSY
from cad.io.images.dicom.padding import fill_padding, find_padding
from cad.io.images.dicom.polarity import inverting_tags, is_linear, rises_with_beam
from cad.io.images.header import Decoded
from cad.io.images.levels import WHITE, unsigned

_MAX_BITS = 16
_SAMPLE_STEP_PX = 8  # every eighth row and column is plenty for a histogram


def read_pixels(dataset: Dataset, threads: int = 1) -> Decoded:
    """Decode a file whose header has been accepted. A file in colour keeps its channels."""
    stored, bits, warnings = _stored(dataset, threads)
    sample = stored[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX].copy()
    if tags.photometric(dataset) == "PALETTE COLOR":
        return Decoded(apply_color_lut(stored, dataset), warnings, sample)
    pixels = stored if stored.ndim == 3 else _brightness(dataset, stored, bits)
    return Decoded(pixels, warnings, sample)


def _stored(dataset: Dataset, threads: int) -> Stored:
    words, syntax, warnings = decode(dataset, threads)
    if words.ndim == 3 or words.itemsize * 8 > _MAX_BITS:
        return Stored(words, words.itemsize * 8, tuple(warnings))
    native = np.require(words, words.dtype.newbyteorder("="), ["C", "W"])
    stored = stored_values(dataset, native, syntax in ALWAYS_LOSSY + SOMETIMES_LOSSY)
    return stored._replace(warnings=(*warnings, *stored.warnings))


def _brightness(dataset: Dataset, stored: NDArray[Any], bits: int) -> Pixels:
    if bits > _MAX_BITS:
        if is_linear(dataset):
            return _curve(dataset, stored)
        return unsigned(~stored if _is_negative(dataset) else stored)
    lowest = -(1 << (bits - 1)) if stored.dtype.kind == "i" else 0
    pixels: Pixels = stored.view(f"u{stored.itemsize}")
    if lowest:
        pixels += pixels.dtype.type(-lowest)  # wraps, as two's complement needs
    padding = find_padding(dataset, pixels, bits, lowest)
    if is_linear(dataset) or _has_table(dataset):
        pixels = _curve(dataset, np.arange(lowest, lowest + (1 << bits)))[pixels]
    elif _is_negative(dataset):
        np.subtract(pixels.dtype.type((1 << bits) - 1), pixels, out=pixels)
    if padding is not None:
        fill_padding(pixels, padding)
    return pixels


def _has_table(dataset: Dataset) -> bool:
    return any(tags.values(each, "LUTData") for each in tags.items(dataset, "ModalityLUTSequence"))


def _is_negative(dataset: Dataset) -> bool:
    return bool(inverting_tags(dataset)) != (tags.number(dataset, "RescaleSlope", 1) < 0)


def _curve(dataset: Dataset, stored: NDArray[Any]) -> Pixels:
    """Return the brightness of every stored value, where that is no straight line."""
    if _has_table(dataset):
        levels = apply_modality_lut(stored, dataset).astype(np.float64)
    else:
        slope = tags.number(dataset, "RescaleSlope", 1) or 1
        levels = (stored * slope + tags.number(dataset, "RescaleIntercept", 0)) / abs(slope)
    if not is_linear(dataset):
        return unsigned(levels.max() - levels if inverting_tags(dataset) else levels)
    beam = levels if rises_with_beam(dataset) else levels.max() - levels
    attenuation = -np.log(np.maximum(beam, 1))
    attenuation -= attenuation.min()
    return np.asarray(np.rint(attenuation * (WHITE / (attenuation.max() or 1))), dtype=np.uint16)
