"""Values of tags, as scanners and anonymisers leave them: absent, empty, repeated or garbled."""

import math
from collections.abc import Sequence
from typing import Any

from pydicom import Dataset


def values(dataset: Dataset, keyword: str) -> list[Any]:
    """Return a tag's values, or a sequence's items; none if it cannot be parsed."""
    try:
        value = dataset.get(keyword)
    except Exception:  # pydicom parses on first use, and fails in many ways
        return []
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None or value == "" else [value]


def text(dataset: Dataset, keyword: str) -> str:
    """Return a tag's values in upper case, joined as they are in the file."""
    return "\\".join(str(value).strip() for value in values(dataset, keyword)).upper()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Return a tag's values if all are finite numbers."""
    try:
        found = [float(value) for value in values(dataset, keyword)]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str, default: float) -> float:
    """Return a tag's first number."""
    return next(iter(numbers(dataset, keyword)), default)


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """Return a sequence's items."""
    return [item for item in values(dataset, keyword) if isinstance(item, Dataset)]
