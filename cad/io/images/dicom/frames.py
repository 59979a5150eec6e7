"""The frames of a DICOM object, each found without reading the others."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydicom import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate, parse_basic_offsets, parse_fragments
from pydicom.tag import Tag

from cad.io.images.codestreams import END
from cad.io.images.dicom import tags
from cad.io.images.dicom.decoding import ITEM, STREAM_STARTS, stated_layout
from cad.io.images.dicom.pixels import read_pixels
from cad.io.images.header import Decoded, UnusableError, damaged
from cad.io.zip_folders import through_zips

_ITEM_HEAD_BYTES = 8
_TAIL_BYTES = 64  # the end marker is last, but for padding
_JPEG_2000 = b"\xff\x4f\xff\x51"
_HOLE = bytes(1 << 14)  # as a broken download leaves; the decoder would make noise of it
_NOT_OF_A_FRAME = {Tag("PixelData"), Tag("PerFrameFunctionalGroupsSequence")}

Span = tuple[int, int]  # an offset and a length, in bytes


@dataclass(frozen=True, eq=False)
class Frames:
    """Where an object's frames lie. Any thread may decode one.

    Attributes:
        dataset: The object's tags.
        store: The file that holds its pixel data, or that data if it is in memory already.
        spans: The pieces of each frame.
        is_encapsulated: Whether they are compressed.
    """

    dataset: Dataset
    store: Path | bytes
    spans: list[list[Span]]
    is_encapsulated: bool

    @classmethod
    def of(cls, dataset: Dataset) -> "Frames":
        """Find the frames, and refuse an object that has not as many whole ones as it states."""
        count = tags.frame_count(dataset)
        element = dataset.get_item("PixelData", keep_deferred=True)
        if element is None:
            raise damaged("it has no pixel data")
        store: Path | bytes
        if element.value is None and (start := getattr(element, "value_tell", 0)):
            store = through_zips(getattr(dataset, "filename", "")).absolute()
            length = min(getattr(element, "length", 0), store.stat().st_size - start)
        else:
            store, start = bytes(element.value or b""), 0
            length = len(store)
        with _opened(store) as file:
            is_encapsulated = _read(file, (start, len(ITEM))) == ITEM
            if is_encapsulated:
                spans = _compressed(file, start)
            else:
                size = stated_layout(dataset).n_bytes
                spans = [[(start + n * size, size)] for n in range(length // size)]
        if len(spans) != count:
            raise damaged(f"its tags describe {count} frames, but it holds {len(spans)}")
        return cls(dataset, store, spans, is_encapsulated)

    def decode(self, index: int, threads: int = 1) -> Decoded:
        """Decode the frame at ``index`` as if it were a file of its own."""
        with _opened(self.store) as file:
            data = b"".join(_read(file, span) for span in self.spans[index])
        if data.startswith(_JPEG_2000) and data.find(_HOLE, 0, data.rfind(END)) >= 0:
            raise damaged(f"part of frame {index + 1} is only zeros")
        kept = self.dataset.keys() - _NOT_OF_A_FRAME
        frame = Dataset({t: self.dataset.get_item(t, keep_deferred=True) for t in kept})
        frame.file_meta = getattr(self.dataset, "file_meta", FileMetaDataset())
        is_implicit, is_little_endian = self.dataset.original_encoding
        frame.set_original_encoding(is_implicit, is_little_endian, "iso8859")
        vr = self.dataset.get_item("PixelData", keep_deferred=True).VR or "OW"
        frame.add_new("PixelData", vr, encapsulate([data]) if self.is_encapsulated else data)
        return read_pixels(frame, threads)


def _opened(store: Path | bytes) -> BinaryIO:
    return store.open("rb") if isinstance(store, Path) else io.BytesIO(store)


def _read(file: BinaryIO, span: Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1])


def _compressed(file: BinaryIO, start: int) -> list[list[Span]]:
    """Group the fragments by where a stream starts, since offset tables are often empty."""
    file.seek(start)
    parse_basic_offsets(file)
    fragments = [
        (item + _ITEM_HEAD_BYTES, struct.unpack("<4xI", _read(file, (item, _ITEM_HEAD_BYTES)))[0])
        for item in parse_fragments(file)[1]
    ]
    begins = [_read(file, (offset, 8)).startswith(STREAM_STARTS) for offset, _ in fragments]
    if not any(begins[:1]):  # RLE has a fragment for each frame
        return [[each] for each in fragments if each[1]]
    frames: list[list[Span]] = []
    for fragment, is_first in zip(fragments, begins, strict=True):
        frames += [[]] * is_first
        frames[-1].append(fragment)
    for number, spans in enumerate(frames, start=1):
        offset, length = spans[-1]
        tail = _read(file, (offset + max(0, length - _TAIL_BYTES), min(length, _TAIL_BYTES)))
        if END not in tail and END not in b"".join(_read(file, span) for span in spans):
            raise UnusableError(f"is cut short in frame {number}. Copy or export it again.")
    return frames
