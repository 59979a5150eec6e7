"""Keeping a second program from writing where a first is at work."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from cad.errors import ResultsError, way_out

LOCK = ".cad-lock"
_TURN_LOCK = ".cad-turn"
_PATIENCE_S, _RETRY_S = 10.0, 0.005


@contextmanager
def hold_folder(folder: Path) -> Iterator[None]:
    """Have a folder to ourselves until the block ends.

    The system lets go for a run that is killed, so there is never a stale lock to remove.

    Args:
        folder: Where results go. It is made if need be, and removed again if nothing was written.

    Raises:
        ResultsError: Another run holds the folder, or it cannot be written to.
    """
    missing = list(takewhile(lambda each: not os.path.lexists(each), (folder, *folder.parents)))
    with ExitStack() as undo:
        for made in reversed(missing):
            undo.callback(_remove_if_empty, made)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            undo.enter_context(_locked(folder / LOCK))
        except BlockingIOError:
            raise ResultsError(
                f"{folder}: is in use by another run of cad. "
                "Wait for that run to end, or choose another --out."
            ) from None
        except OSError as error:
            raise ResultsError(
                f"{folder}: cannot be written to ({error.strerror}). Choose another --out."
            ) from error
        yield


@contextmanager
def take_turn(file: Path) -> Iterator[None]:
    """Wait until no other program is changing a file in this file's folder, and keep them out.

    Raises:
        ResultsError: The wait is too long, or the folder cannot be written to.
    """
    deadline = time.monotonic() + _PATIENCE_S
    with ExitStack() as held:
        while True:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                held.enter_context(_locked(file.with_name(_TURN_LOCK)))
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise ResultsError(
                        f"{file}: another run of cad is writing beside it. Stop that run."
                    ) from None
                time.sleep(_RETRY_S)
            except OSError as error:
                raise ResultsError(
                    f"{file}: cannot be written ({error.strerror}). {way_out(error)}"
                ) from error
        yield


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock on a file, or raise ``BlockingIOError``. A file alone locks nothing."""
    with path.open("ab") as file:
        try:
            _lock(file.fileno())
        except (BlockingIOError, PermissionError):  # the second is how Windows says it
            raise BlockingIOError from None
        except OSError:  # some network disks have no locks, which must not bar their use
            pass
        try:
            yield
        finally:
            if sys.platform == "win32":  # which deletes no file that is open
                file.close()
            with suppress(OSError):
                path.unlink()


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        os.lseek(descriptor, 0, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not os.fstat(descriptor).st_nlink:  # its holder ended while we opened it
            raise BlockingIOError


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
