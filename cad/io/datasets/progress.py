"""Showing that a long listing is under way."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
Item = TypeVar("Item")

_LEAST_SHOWN = 100  # fewer items pass before a display could be read


def tracked(items: Collection[Item], title: str, progress: Progress | None) -> Iterator[Item]:
    """Yield the items, and count them off on a display if there are many."""
    if progress is None or len(items) < _LEAST_SHOWN:
        yield from items
        return
    with progress(title, len(items)) as advance:
        for item in items:
            yield item
            advance()
