"""What became of one item of work. Workers import this module, so it stays light."""

import errno
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cad.errors import CadError, way_out

Item = TypeVar("Item")
Value = TypeVar("Value")


class RunError(CadError):
    """The whole run cannot go on, as when the disk is full or the cluster is gone."""


@dataclass(frozen=True)
class Outcome(Generic[Item, Value]):
    """An item with either the ``value`` computed from it or an ``error`` that names it."""

    item: Item
    value: Value | None = None
    error: str | None = None


@dataclass(frozen=True)
class Failure:
    """Takes the place of a value on the way back from a worker.

    Attributes:
        message: One line that names the item.
        traceback: Where it went wrong, if the fault is ours.
    """

    message: str
    traceback: str = ""


def attempt(function: Callable[[Item], Value], item: Item) -> Value | Failure:
    """Call ``function``, so that one bad item never ends the work on the others."""
    try:
        return function(item)
    except RunError:
        raise
    except CadError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure(f"{_name(item)}: ran out of memory. Try fewer --jobs.")
    except OSError as error:
        advice = f". {way_out(error)}" if error.errno == errno.ENAMETOOLONG else ""
        return Failure(f"{_name(item)}: {error}{advice}")
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        message = f"{_name(item)}: failed unexpectedly ({cause}). Please report this."
        return Failure(message, traceback.format_exc())


def crashed(item: object) -> Failure:
    """Describe an item whose worker died each time it was tried."""
    return Failure(
        f"{_name(item)}: its worker crashed. The file may be damaged; "
        "if memory is short, try fewer --jobs."
    )


def _name(item: object) -> str:
    return str(getattr(item, "path", item))
