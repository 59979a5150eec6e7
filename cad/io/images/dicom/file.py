"""Opening a DICOM file, with or without its preamble and file meta information."""

import io
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pydicom import Dataset, FileMetaDataset, uid
from pydicom.datadict import dictionary_has_tag
from pydicom.filereader import read_dataset, read_partial, read_preamble
from pydicom.tag import BaseTag, Tag

from cad.io.images.header import MAX_FILE_BYTES, UnusableError
from cad.io.zip_folders import through_zips

MAX_INFLATED_BYTES = 256 << 20
# pydicom reads a tag in two or three steps. It would take a stretch of zeros, as a broken
# download leaves, for millions of empty tags.
_MAX_READS = 300_000
_DEFERRED_BYTES = 1 << 16  # longer values, the pixels among them, are read when first used
_INFLATED_AT_ONCE = 1 << 14  # deflate packs about 1000 to 1 at most
_FILE_META_GROUP = 2
_FIRST_GROUP = 8  # every image has one
_PIXEL_DATA = Tag("PixelData")
_PREAMBLE_BYTES, _MARK = 128, b"DICM"


class _BoundedReader(io.BufferedReader):
    """A file that gives up when it is read in too many pieces, or asked for an absurd one."""

    reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads += 1
        if self.reads > _MAX_READS:
            raise UnusableError("is damaged: it is over the limit for tags. Copy it again.")
        if size and size > MAX_FILE_BYTES:  # the memory would be taken before the end is met
            raise ValueError(f"a tag claims {size:,} bytes")
        return super().read(size)


def open_dicom(path: Path) -> Dataset:
    """Read a file's tags, and leave its pixels on disk until they are needed."""
    with _BoundedReader(through_zips(path).open("rb", buffering=0)) as file:
        start = file.read(_PREAMBLE_BYTES + len(_MARK))
        file.seek(0)
        if start.startswith(_MARK) and not start.endswith(_MARK):  # only the preamble is gone
            file.seek(len(_MARK))
            return _parse(_in_memory(file.read(MAX_FILE_BYTES)), defer_size=None)
        dataset = _parse(file, defer_size=_DEFERRED_BYTES)
    if not os.path.lexists(path):  # it is in a ZIP file, where pydicom cannot come back to it
        dataset.buffer = through_zips(path).open("rb")
    return dataset


def transfer_syntax(dataset: Dataset) -> uid.UID:
    """Return the stated transfer syntax, or else the one that the tags were found to be in."""
    if stated := getattr(dataset, "file_meta", {}).get("TransferSyntaxUID"):
        return uid.UID(stated)
    _, is_little_endian = dataset.original_encoding
    return uid.ExplicitVRBigEndian if is_little_endian is False else uid.ExplicitVRLittleEndian


def wrong_syntax(stated: uid.UID, fact: str) -> UnusableError:
    """Return the error for a file that is not encoded as it says."""
    return UnusableError(
        f"has the wrong transfer syntax: it states {stated.name}, but {fact}. Export it again."
    )


def _parse(file: BinaryIO, defer_size: int | None) -> Dataset:
    read_preamble(file, force=True)
    meta = read_dataset(
        file,
        is_implicit_VR=False,
        is_little_endian=True,
        stop_when=lambda tag, _vr, _length: tag.group != _FILE_META_GROUP,
    )
    stated = uid.UID(meta.get("TransferSyntaxUID") or "")
    if stated in uid.AllTransferSyntaxes:
        _check_encoding(file, stated)
    if stated != uid.DeflatedExplicitVRLittleEndian:
        file.seek(0)
        return read_partial(file, _after_the_pixels(), defer_size=defer_size, force=True)
    dataset = read_dataset(
        _in_memory(_inflated(file)),
        is_implicit_VR=False,
        is_little_endian=True,
        stop_when=_after_the_pixels(),
    )
    dataset.file_meta = FileMetaDataset(meta)
    return dataset


def _check_encoding(file: BinaryIO, stated: uid.UID) -> None:
    """Check the byte order and the deflation by the first tag. pydicom sees to the VRs."""
    start = file.read(_INFLATED_AT_ONCE)
    file.seek(-len(start), io.SEEK_CUR)
    little, big = _FIRST_GROUP.to_bytes(2, "little"), _FIRST_GROUP.to_bytes(2, "big")
    found = {little: "little endian", big: "big endian"}.get(start[:2])
    with suppress(zlib.error):
        if zlib.decompressobj(-zlib.MAX_WBITS).decompress(start, 2) == little:
            found = "deflated"
    order = "little endian" if stated.is_little_endian else "big endian"
    if found and found != ("deflated" if stated.is_deflated else order):
        raise wrong_syntax(stated, f"its tags are {found}")


def _after_the_pixels() -> Callable[[BaseTag, str | None, int], bool]:
    """Return a test that ends the reading where bytes that are no tag follow the pixels."""
    has_pixels = False

    def is_stray(tag: BaseTag, _vr: str | None, _length: int) -> bool:
        nonlocal has_pixels
        if has_pixels:
            return tag == _PIXEL_DATA or tag.group < _FIRST_GROUP or not dictionary_has_tag(tag)
        has_pixels = tag == _PIXEL_DATA
        return False

    return is_stray


def _in_memory(data: bytes) -> _BoundedReader:
    buffer = io.BytesIO(data)
    buffer.name = ""  # pydicom asks a buffered reader for one
    return _BoundedReader(buffer)


def _inflated(file: BinaryIO) -> bytes:
    """Inflate the rest of a file, which pydicom would do whatever its size."""
    inflater, whole = zlib.decompressobj(-zlib.MAX_WBITS), io.BytesIO()
    while not inflater.eof and (packed := file.read(_INFLATED_AT_ONCE)):
        whole.write(inflater.decompress(packed))
        if whole.tell() > MAX_INFLATED_BYTES:
            raise UnusableError(
                f"inflates to over the limit of {MAX_INFLATED_BYTES >> 20} MB. "
                "Save it uncompressed."
            )
    return whole.getvalue()
