"""Decoding the JPEG family, with the checks that its decoders leave out.

They take whatever memory a stream asks for, and fill in what a stream cut short lacks.
"""

import struct
from typing import Any, NamedTuple

import imagecodecs
from numpy.typing import NDArray

_JPEG_START = b"\xff\xd8"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
END = b"\xff\xd9"  # in all of the family; no coded data can hold it
_START_OF_SCAN = 0xDA
_JPEG_LS_FRAME = 0xF7
_LOSSLESS_FRAMES = {0xC3, 0xC7, 0xCB, 0xCF}
_FRAMES = {*range(0xC0, 0xD0), _JPEG_LS_FRAME} - {0xC4, 0xC8, 0xCC}  # ITU-T T.81, table B.1
_CODECS = {
    "lossy JPEG": "jpeg",
    "lossless JPEG": "jpeg",
    "JPEG-LS": "jpegls",
    "JPEG 2000": "jpeg2k",
}


class Frame(NamedTuple):
    """What a stream says that it holds."""

    width: int
    height: int
    channels: int
    bits: int
    kind: str
    data_start: int


def read_frame(stream: bytes) -> Frame:
    """Read the head of a JPEG, JPEG-LS or JPEG 2000 stream; raise ``ValueError`` if it has none."""
    try:
        return _jpeg_frame(stream) if stream.startswith(_JPEG_START) else _jpeg_2000_frame(stream)
    except (IndexError, struct.error):
        raise ValueError("the compressed data ends within its header") from None


def decode(stream: bytes, frame: Frame, threads: int = 1) -> NDArray[Any]:
    """Decode a whole stream, whose frame the caller has found to be of a fit size."""
    if stream.rfind(END) < frame.data_start:
        raise ValueError("the compressed data has no end marker")
    options = {"numthreads": threads} if frame.kind == "JPEG 2000" else {}
    pixels: NDArray[Any] = getattr(imagecodecs, f"{_CODECS[frame.kind]}_decode")(stream, **options)
    return pixels


def _jpeg_frame(stream: bytes) -> Frame:
    position, found = len(_JPEG_START), None
    while True:
        position = stream.index(b"\xff", position) if stream[position] != 0xFF else position
        marker = stream[position + 1]
        if marker == 0xFF:  # a fill byte
            position += 1
            continue
        if marker == _START_OF_SCAN:
            break
        if marker in _FRAMES and found is None:
            found = marker, struct.unpack_from(">BHHB", stream, position + 4)
        position += 2 + struct.unpack_from(">H", stream, position + 2)[0]
    if found is None:
        raise ValueError("the JPEG data has no frame header")
    marker, (bits, height, width, channels) = found
    kind = "lossless JPEG" if marker in _LOSSLESS_FRAMES else "lossy JPEG"
    kind = "JPEG-LS" if marker == _JPEG_LS_FRAME else kind
    return Frame(width, height, channels, bits, kind, position)


def _jpeg_2000_frame(stream: bytes) -> Frame:
    start = stream.find(_JPEG_2000_START)  # some writers wrap it in the boxes of a .jp2 file
    if start < 0:
        raise ValueError("the compressed data is of no known kind")
    right, bottom, left, top = struct.unpack_from(">4I", stream, start + 8)
    channels, depth = struct.unpack_from(">HB", stream, start + 40)
    return Frame(right - left, bottom - top, channels, (depth & 0x7F) + 1, "JPEG 2000", start + 43)
