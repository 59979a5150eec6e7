"""Decoding the pixel data, with what the tags say of it checked against what it is."""

from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, generate_fragments, get_frame
from pydicom.pixels.decoders.base import get_decoder

from cad.io.images import codestreams
from cad.io.images.dicom import plugin, tags
from cad.io.images.dicom.file import transfer_syntax, wrong_syntax
from cad.io.images.dicom.header import bits_stored
from cad.io.images.header import UnusableError, lossy_warning

ITEM = b"\xfe\xff\x00\xe0"  # compressed data lies in items (PS3.5, A.4)
STREAM_STARTS = (b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  ")
_FRAME_START_BYTES = 8  # alike in all frames of one file
_RLE_HEAD_BYTES = 64  # a count of segments, then their offsets (PS3.5, G.5)
_SAMPLES_COMPARED = 1 << 20
# Each kind of data, and the transfer syntaxes that state it. The first can decode it.
_SYNTAXES: dict[str, tuple[uid.UID, ...]] = {
    "uncompressed": (uid.ExplicitVRLittleEndian, *uid.UncompressedTransferSyntaxes),
    "RLE": (uid.RLELossless,),
    "lossy JPEG": (uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit),
    "lossless JPEG": (uid.JPEGLossless, uid.JPEGLosslessSV1),
    "JPEG-LS": tuple(uid.JPEGLSTransferSyntaxes),
    "JPEG 2000": (uid.JPEG2000, *uid.JPEG2000TransferSyntaxes),
}


class Layout(NamedTuple):
    """The fields have the names of pydicom's options."""

    rows: int
    columns: int
    samples_per_pixel: int
    bits_allocated: int

    @property
    def n_bytes(self) -> int:
        """The length of a frame that is not compressed."""
        return self.rows * self.columns * self.samples_per_pixel * self.bits_allocated // 8


def stated_layout(dataset: Dataset) -> Layout:
    """Return the size of one frame, as the tags have it."""
    word_bits = 8 * -(-bits_stored(dataset) // 8)
    defaults = {"Rows": 0, "Columns": 0, "SamplesPerPixel": 1, "BitsAllocated": word_bits}
    return Layout(*(int(tags.number(dataset, key, 0)) or each for key, each in defaults.items()))


def decode(dataset: Dataset, threads: int = 1) -> tuple[NDArray[Any], uid.UID, list[str]]:
    """Return the words that hold the pixels, the syntax that they were in, and any warnings."""
    stated, bits = transfer_syntax(dataset), bits_stored(dataset)
    if not any(stated in syntaxes for syntaxes in _SYNTAXES.values()):
        raise UnusableError(
            f"is in the transfer syntax {stated.name}, which cannot be decoded. "
            "Export it uncompressed."
        )
    layout, data = stated_layout(dataset), dataset.PixelData or b""
    if len(data) < layout.n_bytes and bytes(data[:8]).startswith(STREAM_STARTS):
        data = encapsulate([bytes(data)])
    kind, layout = _examine(data, layout, stated)
    syntax = stated
    warnings: list[str] = []
    if stated not in _SYNTAXES[kind]:
        syntax = _SYNTAXES[kind][0]
        warnings = [f"The transfer syntax is wrong: the pixels are {kind}, not {stated.name}."]
        warnings += [lossy_warning("JPEG")] * (kind == "lossy JPEG")
    options: dict[str, Any] = layout._asdict() | {
        "bits_stored": min(bits, layout.bits_allocated),
        "photometric_interpretation": tags.photometric(dataset) or "MONOCHROME2",
        "pixel_representation": int(tags.number(dataset, "PixelRepresentation", 0)),
        "planar_configuration": int(tags.number(dataset, "PlanarConfiguration", 0)),
        "number_of_frames": 1,
        "threads": threads,
        "pixel_keyword": "PixelData",
        "pixel_vr": dataset["PixelData"].VR,
        "correct_unused_bits": False,  # pydicom takes no account of HighBit
    }
    decoder = get_decoder(syntax)
    try:
        words, _ = decoder.as_array(
            data, index=0, decoding_plugin=plugin.register(decoder), **options
        )
    except RuntimeError as error:  # pydicom's preface lists its plugins; the cause comes last
        raise ValueError(str(error).splitlines()[-1].partition(": ")[2]) from error
    return words, syntax, warnings


def _examine(data: bytes, layout: Layout, stated: uid.UID) -> tuple[str, Layout]:
    """Return what kind of data this is, and a layout whose words are wide enough for it."""
    if data[:4] != ITEM or (len(data) == layout.n_bytes and not stated.is_encapsulated):
        if stated.is_encapsulated and len(data) < layout.n_bytes:
            raise wrong_syntax(stated, "its pixel data is not in that form")
        _check_length(data, layout)
        return "uncompressed", layout
    stream = get_frame(data, 0, number_of_frames=1)
    frames = sum(part.startswith(stream[:_FRAME_START_BYTES]) for part in generate_fragments(data))
    if stream and frames > 1:
        raise UnusableError(
            f"holds {frames} frames of pixel data, but its tags describe one. Export it again."
        )
    is_jpeg = stream.startswith(STREAM_STARTS)
    if not is_jpeg and int.from_bytes(stream[4:8], "little") == _RLE_HEAD_BYTES:
        end = int.from_bytes(stream[8:12], "little") or len(stream)
        segment = imagecodecs.packbits_decode(stream[_RLE_HEAD_BYTES:end])  # a byte of each pixel
        _check_length(bytes(segment), layout._replace(samples_per_pixel=1, bits_allocated=8))
        return "RLE", layout
    frame = codestreams.read_frame(stream)
    needed = next(bits for bits in (8, 16, 32, 64) if bits >= frame.bits)
    return frame.kind, layout._replace(bits_allocated=max(needed, layout.bits_allocated))


def _check_length(data: bytes, layout: Layout) -> None:
    """Refuse data that is longer than its tags say, unless the rest is only padding."""
    excess = len(data) - layout.n_bytes
    if excess < min(layout.rows, layout.columns):  # too little for another row or column
        return
    rest = np.frombuffer(data, np.uint8, offset=layout.n_bytes)
    is_slight = excess < layout.n_bytes // layout.rows
    if not ((is_slight or rest.min() == rest.max()) and _rows_line_up(data, layout)):
        raise UnusableError(
            f"has {len(data):,} bytes of pixel data, but its tags ({layout.columns} x "
            f"{layout.rows} pixels of {layout.samples_per_pixel * layout.bits_allocated} bits) "
            f"describe {layout.n_bytes:,}. Correct Rows and Columns, or export it again."
        )


def _rows_line_up(data: bytes, layout: Layout) -> bool:
    """Tell whether each pixel is as like the one below it as true neighbours are."""
    word_bytes, step = max(1, layout.bits_allocated // 8), layout.samples_per_pixel
    words = np.frombuffer(data, f"<u{word_bytes}", layout.n_bytes // word_bytes)
    start = max(0, len(words) - _SAMPLES_COMPARED) // 2
    middle = words[start : start + _SAMPLES_COMPARED].astype(np.float32)
    beside, before, below, after = (
        np.abs(middle[lag * step :] - middle[: -lag * step]).mean()
        for lag in (1, layout.columns - 1, layout.columns, layout.columns + 1)
    )
    return bool(below <= min(before, after, 2 * beside))
