"""Reading the answers to a search (QIDO-RS), from an archive that may not page them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydicom.datadict import tag_for_keyword

from cad.io.dicomweb.connection import Connection

PAGE = 200

Record = Mapping[str, Any]


class Pages:
    """What is new on each page of a search, until a page has nothing new."""

    def __init__(self, connection: Connection, search: Callable[..., Any], key: str) -> None:
        self._connection, self._search, self._key = connection, search, key
        self.is_cut = self.is_repeated = False

    def __iter__(self) -> Iterator[list[Record]]:
        seen: set[str] = set()
        session, offset = self._connection.session, 0
        while True:
            was_promised, session.has_more = session.has_more and bool(offset), False
            page = records_from(self._connection, partial(self._search, limit=PAGE, offset=offset))
            new = {k: each for each in page if (k := text_in(each, self._key)) not in seen}
            if not new:
                self.is_cut, self.is_repeated = was_promised, bool(page)
                return
            seen.update(new)
            offset += len(page)
            yield list(new.values())


def records_from(connection: Connection, request: Callable[[], Any]) -> list[Record]:
    """Make a request whose answer is a list in DICOM JSON."""
    records = connection.ask(request) or []
    if not isinstance(records, list) or not all(map(_is_record, records)):
        raise connection.not_dicomweb("does not answer in DICOM JSON")
    return records


def _is_record(value: object) -> bool:
    return isinstance(value, dict) and any(re.fullmatch(r"[0-9A-Fa-f]{8}", key) for key in value)


def text_in(record: Record, keyword: str) -> str:
    """Return an attribute's values, joined by backslashes, or nothing."""
    tag = f"{tag_for_keyword(keyword):08X}"
    with suppress(LookupError, TypeError):
        values = (record.get(tag) or record[tag.lower()])["Value"]
        return "\\".join(str(each).strip(" \0") for each in values if each is not None)
    return ""
