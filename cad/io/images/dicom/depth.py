"""Which bits of each word are the pixel, when the values do not keep to BitsStored.

The bits above it may be junk, such as an old overlay, or the top of a picture that is deeper
than its tag. Dropping those would turn the brightest calcium black.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from cad.io.images.dicom import tags
from cad.io.images.dicom.header import bits_stored

_TORN = 1 / 8  # of the range: true neighbours seldom differ by more, and wrapped ones usually do
_OVERSHOOT = 1 / 4  # of the range: how far lossy compression may ring beyond it
_PAIRS_COMPARED = 100_000


class Stored(NamedTuple):
    """The values, the number of bits that they use, and what a user should know."""

    values: NDArray[Any]
    bits: int
    warnings: tuple[str, ...] = ()


def stored_values(dataset: Dataset, words: NDArray[Any], may_be_lossy: bool) -> Stored:
    """Take the pixels out of grey words of 8 or 16 bits, in this machine's byte order."""
    word_bits, is_signed = 8 * words.itemsize, words.dtype.kind == "i"
    bits = min(bits_stored(dataset), word_bits)
    lowest = -(1 << (bits - 1)) if is_signed else 0
    highest = lowest + (1 << bits) - 1
    low, high = int(words.min()), int(words.max())
    if lowest <= low and high <= highest:
        return Stored(words, bits)
    unused = word_bits - bits
    high_bit = int(tags.number(dataset, "HighBit", 0))
    if bits <= high_bit < word_bits and high >= 1 << bits:  # old files keep them at the top
        return Stored(words << (word_bits - 1 - high_bit) >> unused, bits)
    kept = words << unused >> unused  # fills with the sign
    if (kept[kept != words] == highest).all() or not _is_torn(kept, words, bits):
        return Stored(kept, bits)  # the first is a label or a border with every bit set
    if may_be_lossy and max(high - highest, lowest - low) <= _OVERSHOOT * (1 << bits):
        return Stored(words.clip(lowest, highest), bits)
    needed = max(high, ~low).bit_length() + is_signed
    warning = f"BitsStored is {bits}, but the values need {needed} bits; all of them were used."
    return Stored(words, needed, (warning,))


def _is_torn(kept: NDArray[Any], words: NDArray[Any], bits: int) -> bool:
    """Tell whether the picture jumps where the dropped bits change. Junk leaves it smooth."""
    dropped = words - kept
    changes = dropped[:, 1:] != dropped[:, :-1]
    rows = slice(None, None, 1 + int(changes.sum()) // _PAIRS_COMPARED)
    jumps = np.abs(np.diff(kept[rows].astype(np.int32)))[changes[rows]]
    is_blank = kept.min() == kept.max()
    return bool(is_blank or (jumps.size and np.median(jumps) > _TORN * (1 << bits)))
