"""Writing a file so that it appears whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cad.errors import ResultsError, way_out

PARTIAL_SUFFIX = ".cad-partial"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden file that takes the place of ``path`` once the block ends without error."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise ResultsError(
            f"{path}: cannot be written ({error.strerror or error}). {way_out(error)}"
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with whole_file(path) as file:
        file.write(text.encode("utf-8", errors="backslashreplace"))
