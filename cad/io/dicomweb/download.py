"""Fetching one object as it is stored (WADO-RS), straight to a file.

dicomweb-client would hold the whole object in memory, and a tomosynthesis volume reaches 1 GB.
"""

from collections.abc import Iterable, Iterator
from email.message import Message
from functools import partial
from http import HTTPStatus
from itertools import chain
from pathlib import Path

import requests
from pydicom.dataelem import RawDataElement

from cad.errors import ImageError
from cad.io.dicomweb.access import ItemError
from cad.io.dicomweb.connection import BrokenAnswerError, Connection
from cad.io.dicomweb.instances import Instance, is_uid
from cad.io.files import whole_file
from cad.io.images.dicom.file import open_dicom
from cad.io.images.opening import blaming

MAX_OBJECT_BYTES = 16 << 30  # an answer that never ends must not fill the disk
_ANY_WAY = 'multipart/related; type="application/dicom"'
_AS_STORED = f"{_ANY_WAY}; transfer-syntax=*"
_CHUNK_BYTES = 1 << 20
_MAX_HEADING_BYTES = 1 << 16
_UNDEFINED_LENGTH = 0xFFFFFFFF
_CUT_SHORT = "the archive's answer was cut short"
_ENDS_EARLY = "what the archive sent ends before its pixels do"


def download(connection: Connection, instance: Instance, path: Path) -> bool:
    """Write an object to a file, which appears only if whole. Tell whether it came as stored."""
    if not all(map(is_uid, instance[:3])):
        raise ItemError("the archive gives it a UID that is not valid")
    try:
        connection.ask(partial(_fetch, connection, instance, path, _AS_STORED))
    except ItemError as error:
        if error.status != HTTPStatus.NOT_ACCEPTABLE:
            raise
        connection.ask(partial(_fetch, connection, instance, path, _ANY_WAY))
        return False
    return True


def fault_in(path: Path, instance: Instance) -> str:
    """Say why a file is not the whole of an image, or nothing if it is."""
    try:
        with blaming(path):
            tags = open_dicom(path)
            found = tags.get("SOPInstanceUID"), tags.get("StudyInstanceUID", instance.study)
            pixels = tags.get_item("PixelData", keep_deferred=True)
            size = path.stat().st_size
    except ImageError:
        return "what the archive sent is damaged, or is not DICOM"
    if not tags:  # as pydicom leaves a file whose compressed pixels are cut short
        return _ENDS_EARLY
    if found != (instance.uid, instance.study):
        return "what the archive sent is not the object that was asked for"
    if isinstance(pixels, RawDataElement) and pixels.length != _UNDEFINED_LENGTH:
        held = size - pixels.value_tell if pixels.value is None else len(pixels.value)
        pixels = pixels if held >= pixels.length else None
    return _ENDS_EARLY if pixels is None else ""


def _fetch(connection: Connection, instance: Instance, path: Path, accept: str) -> None:
    def check(written: Path) -> None:
        if fault := fault_in(written, instance):
            raise BrokenAnswerError(fault)

    access = connection.access
    url = "{}/studies/{}/series/{}/instances/{}".format(access.url, *instance[:3])
    # Packing an image for the journey takes an archive longer than sending it.
    headers = {"Accept": accept, "Accept-Encoding": "identity"}
    answer = connection.session.get(url, headers=headers, stream=True, timeout=access.timeout_s)
    with answer:
        answer.raise_for_status()
        kind = Message()
        kind["Content-Type"] = answer.headers.get("Content-Type", "")
        chunks = _chunks(connection, answer)
        if kind.get_content_maintype() == "multipart":
            chunks = first_part(chunks, kind.get_boundary("").encode())
        with whole_file(path, check) as file:
            file.writelines(chunks)


def _chunks(connection: Connection, answer: requests.Response) -> Iterator[bytes]:
    size = 0
    try:
        for chunk in answer.iter_content(_CHUNK_BYTES):
            connection.check_stop()
            if (size := size + len(chunk)) > MAX_OBJECT_BYTES:
                raise ItemError(f"it is over the limit of {MAX_OBJECT_BYTES >> 30} GB")
            yield chunk
    except requests.RequestException as error:  # an OSError, which would be blamed on the disk
        silent = "the archive fell silent while sending it (see --timeout)"
        raise BrokenAnswerError(silent if "timed out" in str(error) else _CUT_SHORT) from None


def first_part(chunks: Iterable[bytes], boundary: bytes) -> Iterator[bytes]:
    """Yield the content of a multipart message's first part (RFC 2046), holding little of it."""
    chunks, held, mark = iter(chunks), b"", b"--" + boundary
    while (start := held.find(mark)) < 0 or (end := held.find(b"\r\n\r\n", start)) < 0:
        if len(held) > _MAX_HEADING_BYTES or (chunk := next(chunks, None)) is None:
            raise BrokenAnswerError("the archive's answer holds no object")
        held += chunk
    closing = b"\r\n" + held[start:].partition(b"\r\n")[0].rstrip()
    rest, held = held[end + 4 :], b""
    for chunk in chain([rest], chunks):
        held += chunk
        if (end := held.find(closing)) >= 0:
            yield held[:end]
            for _ in chunks:  # a connection is used again only once it is read to its end
                pass
            return
        yield held[: -len(closing)]
        held = held[-len(closing) :]
    raise BrokenAnswerError(_CUT_SHORT)
