"""A pydicom decoding plugin for the JPEG family, on imagecodecs.

pydicom finds ``is_available``, ``DECODER_DEPENDENCIES`` and ``decode_frame`` here by name.
"""

from contextlib import suppress

import numpy as np
from pydicom import uid
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

from cad.io.images import codestreams

NAME = "mammo-cad"
DECODER_DEPENDENCIES = dict.fromkeys(
    (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes),
    ("imagecodecs",),
)


def is_available(syntax: str) -> bool:
    """Tell whether this plugin decodes a transfer syntax."""
    return syntax in DECODER_DEPENDENCIES


def register(decoder: Decoder) -> str:
    """Return the plugin to ask a decoder for, so that what else is installed changes nothing."""
    if not is_available(decoder.UID):
        return "pydicom" if decoder.is_encapsulated else ""
    with suppress(ValueError):  # it is there already
        decoder.add_plugin(NAME, (__name__, decode_frame.__name__))
    return NAME


def decode_frame(stream: bytes, runner: DecodeRunner) -> memoryview:
    """Decode one frame into the container that the tags describe."""
    frame = codestreams.read_frame(stream)
    held = frame.width, frame.height, frame.channels
    stated = runner.columns, runner.rows, runner.samples_per_pixel
    if held != stated:
        raise ValueError(f"its tags give columns, rows and channels of {stated}, its data {held}")
    pixels = codestreams.decode(stream, frame, runner.get_option("threads", 1))
    if frame.channels > 1:
        runner.set_option("planar_configuration", 0)
        runner.set_option("photometric_interpretation", "RGB")
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    runner.set_option("bits_stored", min(runner.bits_stored, 8 * pixels.itemsize))
    return np.ascontiguousarray(pixels).data.cast("B")
