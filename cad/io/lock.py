"""Keeping a second run out of a folder that a first is writing to."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from cad.errors import ResultsError

LOCK = ".cad-lock"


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
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock file, or raise ``BlockingIOError``."""
    if sys.platform == "win32":
        try:  # Windows deletes a temporary file when its process ends
            handle = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise BlockingIOError from None
        try:
            yield
        finally:
            os.close(handle)
    else:
        import fcntl

        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:  # some network disks have no locks, which must not bar their use
                pass
            if not os.fstat(file.fileno()).st_nlink:  # its holder ended while we opened it
                raise BlockingIOError
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
