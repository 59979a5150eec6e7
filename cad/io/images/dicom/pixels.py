"""The pixels of a DICOM file, with calcium bright.

No window, sigmoid or VOI table is applied: each is one way to show the image, and may clip the
specks away. A rescale only shifts and scales, so all that counts of it is its sign, and its
zero where a logarithm follows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import as_pixel_options

from cad.io.images.dicom import plugin, tags
from cad.io.images.dicom.file import transfer_syntax
from cad.io.images.dicom.header import bits_stored
from cad.io.images.dicom.padding import fill_padding
from cad.io.images.dicom.polarity import inverting_tags, is_linear, rises_with_beam
from cad.io.images.header import UnusableError
from cad.io.images.levels import WHITE, unsigned
from cad.mammogram import Pixels

_MAX_BITS = 16


def read_pixels(dataset: Dataset) -> NDArray[Any]:
    """Decode a file whose header has been accepted. A file in colour keeps its channels."""
    stored = read_stored(dataset)
    if tags.text(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
        return apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return stored
    if stored.itemsize * 8 > _MAX_BITS:
        return unsigned(~stored if _is_negative(dataset) else stored)
    bits = _bits(dataset, stored)
    lowest = -(1 << (bits - 1)) if stored.dtype.kind == "i" else 0
    pixels: Pixels = stored.view(f"u{stored.itemsize}")
    if lowest:
        pixels += pixels.dtype.type(-lowest)  # wraps, as two's complement needs
    padding = _padding(dataset, pixels, bits, lowest)
    if is_linear(dataset) or tags.items(dataset, "ModalityLUTSequence"):
        pixels = _curve(dataset, np.arange(lowest, lowest + (1 << bits)))[pixels]
    elif _is_negative(dataset):
        np.subtract(pixels.dtype.type((1 << bits) - 1), pixels, out=pixels)
    if padding is not None:
        fill_padding(pixels, padding)
    return pixels


def read_stored(dataset: Dataset) -> NDArray[Any]:
    """Return the stored values, in an array of their own."""
    stored = _decode(dataset)
    if stored.ndim == 3 or stored.itemsize * 8 > _MAX_BITS:
        return stored
    native = np.require(stored, stored.dtype.newbyteorder("="), ["C", "W"])
    if unused := native.itemsize * 8 - _bits(dataset, native):
        native <<= max(0, unused - _unused_low_bits(dataset, native))
        native >>= unused  # fills with the sign
    return native


def _bits(dataset: Dataset, stored: NDArray[Any]) -> int:
    return min(bits_stored(dataset), stored.itemsize * 8)


def _decode(dataset: Dataset) -> NDArray[Any]:
    syntax = transfer_syntax(dataset)
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        raise UnusableError(
            f"is in the transfer syntax {syntax.name}, which cannot be decoded. "
            "Export it uncompressed."
        ) from None
    defaults = {
        "samples_per_pixel": 1,
        "photometric_interpretation": "MONOCHROME2",
        "pixel_representation": 0,
        "planar_configuration": 0,
    }
    stated = {key: value for key, value in as_pixel_options(dataset).items() if value}
    ours = {
        "bits_stored": bits_stored(dataset),
        "number_of_frames": 1,
        "pixel_keyword": "PixelData",
        "pixel_vr": dataset["PixelData"].VR,
        "correct_unused_bits": False,  # pydicom takes no account of HighBit
    }
    options: dict[str, Any] = defaults | stated | ours
    try:
        pixels, _ = decoder.as_array(
            dataset.PixelData, index=0, decoding_plugin=plugin.register(decoder), **options
        )
    except RuntimeError as error:  # pydicom's preface lists its plugins; the cause comes last
        raise ValueError(str(error).splitlines()[-1].partition(": ")[2]) from error
    return pixels


def _unused_low_bits(dataset: Dataset, words: NDArray[Any]) -> int:
    """Old files may keep their bits at the top of each word. If the top is empty, they do not."""
    bits, high_bit = bits_stored(dataset), int(tags.number(dataset, "HighBit", 0))
    if not bits <= high_bit < words.itemsize * 8 or int(words.max()) < 1 << bits:
        return 0
    return high_bit + 1 - bits


def _is_negative(dataset: Dataset) -> bool:
    return bool(inverting_tags(dataset)) != (tags.number(dataset, "RescaleSlope", 1) < 0)


def _curve(dataset: Dataset, stored: NDArray[Any]) -> Pixels:
    """Return the brightness of every stored value, where that is no straight line."""
    if tags.items(dataset, "ModalityLUTSequence"):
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


def _padding(dataset: Dataset, pixels: Pixels, bits: int, lowest: int) -> NDArray[np.bool_] | None:
    """Return where the pixels have a padding value (PS3.3, C.7.5.1.1.2), if the file has one."""
    ends = [
        _as_stored(value, lowest < 0) - lowest
        for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")
        for value in tags.values(dataset, keyword)[:1]
    ]
    if not ends or min(ends) >= 1 << bits or max(ends) < 0:
        return None
    padding = pixels >= max(min(ends), 0)
    padding &= pixels <= min(max(ends), (1 << bits) - 1)
    return padding


def _as_stored(value: int | bytes, is_signed: bool) -> int:
    """Read a US or SS value with the sign of the pixels: writers often give it the other VR."""
    word = int.from_bytes(value[:2], "little") if isinstance(value, bytes) else int(value) & WHITE
    return word - (WHITE + 1) if is_signed and word > WHITE // 2 else word
