"""Writing a file so that it appears whole or not at all, and knowing one by its content."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cad.errors import ResultsError, way_out
from cad.io.zip_folders import through_zips

PARTIAL_SUFFIX = ".cad-partial"


@contextmanager
def whole_file(path: Path, check: Callable[[Path], None] = lambda _: None) -> Iterator[BinaryIO]:
    """Open a hidden file that takes the place of ``path`` unless the block or ``check`` raises."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
        check(partial)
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


def file_sha256(path: Path) -> str | None:
    """Return the digest of a file's content, or None if it cannot be read."""
    path = through_zips(path)
    try:
        if not path.is_file():  # a pipe or a device may never end
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def file_id(size: int, sha256: str) -> str:
    """Return a short name for a file's content, which begins with its size."""
    return f"{size}-{sha256[:16]}"


def file_id_of(path: Path) -> str:
    """Return a file's, or nothing if it cannot be read."""
    path = through_zips(path)
    return file_id(path.stat().st_size, sha256) if (sha256 := file_sha256(path)) else ""


def fingerprint(values: Mapping[str, object]) -> str:
    """Return a digest of JSON values that does not depend on the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
