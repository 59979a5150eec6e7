"""How tables and tools say who drew an annotation."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cad.io.delimited import column_key

READER_WORDS = "annotator|expert|labell?er|observer|radiologist|rater|reader|reviewer"

_KEY = re.compile(
    rf"({READER_WORDS}|author|user)(_?(id|initials|name|no|number))?"
    r"|(annotated|created|drawn|labell?ed|marked|read)_?by"
)
# Not after a hyphen, where tools put a shape's serial number.
_IN_A_NAME = re.compile(rf"(?:{READER_WORDS})[ _]?([0-9]+|[a-z](?![a-z]))", re.IGNORECASE)


def reader_key(keys: Iterable[str]) -> str:
    """Return the first of some columns or attributes that holds a reader, if any does."""
    return next((key for key in keys if _KEY.fullmatch(column_key(key))), "")


def reader_in(fields: Mapping[str, object]) -> str:
    """Return the reader whom a row or a shape's attributes name, if they name one."""
    key = reader_key(fields)
    return str(fields[key]) if key and fields[key] is not None else ""


def pooled(rows: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Join one lesion's rows. The first's cells prevail, but the lesion is all its readers'."""
    cells = {key: cell for row in reversed(rows) for key, cell in row.items()}
    readers = " + ".join(sorted(set(map(reader_in, rows)) - {""}))
    return cells | dict.fromkeys(filter(None, map(reader_key, rows)), readers)


def reader_named(name: str) -> str:
    """Return the reader in the name of a shape or a segment, such as ``cluster reader 2``."""
    return found[1] if (found := _IN_A_NAME.search(name)) else ""
