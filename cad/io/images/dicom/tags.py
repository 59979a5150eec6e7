"""Values of tags, as scanners and anonymisers leave them: absent, empty, repeated or garbled."""

import math
import re
from collections.abc import Sequence
from typing import Any

from pydicom import Dataset, uid

_MOST_QUOTED = 40  # characters


def values(dataset: Dataset, keyword: str) -> list[Any]:
    """Return a tag's values, or a sequence's items; none if it cannot be parsed."""
    try:
        value = dataset.get(keyword)
    except Exception:  # pydicom parses on first use, and fails in many ways
        return []
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None or value == "" else [value]


def verbatim(dataset: Dataset, keyword: str) -> str:
    """Return a tag's values, joined as they are in the file."""
    return "\\".join(
        (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip(" \0")
        for value in values(dataset, keyword)
        if value is not None
    )


def text(dataset: Dataset, keyword: str) -> str:
    """Return a tag's values in upper case, joined as they are in the file."""
    return verbatim(dataset, keyword).upper()


def words(dataset: Dataset, *keywords: str) -> str:
    """Return the letters and digits of some tags in upper case, with one space between words."""
    return " ".join(re.findall(r"[^\W_]+", " ".join(text(dataset, key) for key in keywords)))


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Return a tag's values if all are finite numbers.

    A comma is a decimal point, as some locales write it, unless the tag has true points too.
    """
    written = verbatim(dataset, keyword)
    parts = written.replace(",", "\\" if "." in written else ".").split("\\")
    try:
        found = [float(part) for part in parts if part.strip()]
    except ValueError:
        return []
    return found if all(map(math.isfinite, found)) else []


def is_written(dataset: Dataset, keyword: str) -> bool:
    """Tell whether a tag holds anything, even what cannot be parsed."""
    try:
        dataset.get(keyword)
    except Exception:  # as in values()
        return True
    return bool(verbatim(dataset, keyword).strip("\\ "))


def unreadable_warning(dataset: Dataset, keyword: str) -> str:
    """Return the warning for a number that cannot be read. The tag must be no patient's detail."""
    written = verbatim(dataset, keyword)[:_MOST_QUOTED]
    quoted = f' is "{written}", which' if written and written.isprintable() else ""
    return f"{keyword}{quoted} cannot be read, so it was not used."


def number(dataset: Dataset, keyword: str, default: float) -> float:
    """Return a tag's first number."""
    return next(iter(numbers(dataset, keyword)), default)


def frame_count(dataset: Dataset) -> int:
    """Return the number of frames that a file states."""
    return max(1, int(number(dataset, "NumberOfFrames", 1)))


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """Return a sequence's items, but for empty ones."""
    return [item for item in values(dataset, keyword) if isinstance(item, Dataset) and len(item)]


def frame_items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """Return a sequence's items from where the tomosynthesis class keeps its first frame's."""
    groups = items(dataset, "SharedFunctionalGroupsSequence")
    groups += items(dataset, "PerFrameFunctionalGroupsSequence")[:1]
    return [item for group in groups for item in items(group, keyword)]


def codes(coded: list[Dataset], within: str | None = None) -> set[str]:
    """Return the code values of some items, and of the items of a sequence ``within`` them."""
    inner = [item for each in coded for item in items(each, within)] if within else []
    return {text(item, "CodeValue") for item in coded + inner}


def photometric(dataset: Dataset) -> str:
    """Return the photometric interpretation, as the standard spells it."""
    stated = text(dataset, "PhotometricInterpretation")
    return re.sub(r"^MONOCHROME[ _]", "MONOCHROME", stated)


def storage_class(dataset: Dataset) -> str:
    """Return the name of the SOP class, or nothing if it is absent or private."""
    meta = getattr(dataset, "file_meta", Dataset())
    stated = text(dataset, "SOPClassUID") or text(meta, "MediaStorageSOPClassUID")
    name = uid.UID(stated).name
    return "" if name == stated else name
