"""Storing one object (STOW-RS), and believing it stored only on the archive's word."""

import warnings
from contextlib import nullcontext, suppress
from functools import partial
from http import HTTPStatus
from xml.etree.ElementTree import ParseError

from pydicom import Dataset

from cad.io.dicomweb.access import ItemError
from cad.io.dicomweb.connection import Connection

_NO_SERVICE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ParseError)
_DUPLICATE = 0x0111
# PS3.18, Annex I, and PS3.7, Annex C. A reason is known by these bits of it.
_REASONS = (
    (0xFFFF, 0x0110, "it failed while processing it"),
    (0xFFFF, 0x0122, "it does not take this kind of object"),
    (0xFFFF, 0x0124, "we are not allowed to store it"),
    (0xFFFF, 0xC122, "it does not take this transfer syntax"),
    (0xFF00, 0xA700, "it is out of space or other resources"),
    (0xFF00, 0xA900, "it finds that the object does not match its class"),
    (0xF000, 0xC000, "it cannot understand the object"),
)


def store(connection: Connection, dataset: Dataset) -> str:
    """Send an object, and return why the archive did not take it, or nothing if it has it now.

    Raises:
        ArchiveError: It would take no other either.
    """
    fault, has_answered = "", bool(connection.session.latest.status_code)
    try:
        with connection.bearing_outages("storage") if has_answered else nullcontext():
            reply = connection.ask(partial(_send, connection, dataset))
    except ItemError as error:
        if error.status in _NO_SERVICE:
            raise connection.fatal(error, "storage") from None
        reply, fault = Dataset(), str(error)
        with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
            reply = Dataset.from_json(connection.session.latest.json()) if error.status else reply
    failed = [*reply.get("FailedSOPSequence", ()), *reply.get("OtherFailuresSequence", ())]
    if failed:
        code = failed[0].get("FailureReason")
        return "" if code == _DUPLICATE else _why(code)
    stored = [e.get("ReferencedSOPInstanceUID") for e in reply.get("ReferencedSOPSequence", ())]
    answer = connection.session.latest
    is_plain_yes = answer.status_code == HTTPStatus.OK and not answer.content
    if fault or is_plain_yes or dataset.SOPInstanceUID in stored:
        return fault
    return "the archive does not say that it stored it"


def _send(connection: Connection, dataset: Dataset) -> Dataset:
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        return connection.client.store_instances([dataset])
    return Dataset()


def _why(code: object) -> str:
    if not isinstance(code, int):
        return "the archive refused it, and gave no reason"
    known = (f": {words}" for mask, value, words in _REASONS if code & mask == value)
    return f"the archive refused it{next(known, '')} (reason {code:04X})"
