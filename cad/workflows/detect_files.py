"""Keeping a results folder tidy, and the files that detection must leave alone."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cad.batch.outcome import RunError
from cad.errors import ResultsError, SettingsError
from cad.io.files import PARTIAL_SUFFIX, whole_file
from cad.io.names import folded
from cad.io.results.folder import (
    BOXES_SUFFIX,
    EXAM_SUFFIX,
    EXAMS,
    FAILURES,
    INDEX,
    SUFFIXES,
    TABLES,
    ImageFiles,
)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)  # every later image would fail


@contextmanager
def stopping_when_full() -> Iterator[None]:
    """Let a full disk end the whole run, rather than fail one item after another."""
    try:
        yield
    except ResultsError as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.errno in _NO_ROOM:
            raise RunError(f"{error} The same command then does what is missing.") from error
        raise


def check_folder(out: Path) -> None:
    """Refuse at once a folder in which every image would fail, without making it."""
    nearest = next(folder for folder in (out, *out.parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        raise SettingsError(f"{nearest}: is not a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ResultsError(f"{nearest}: cannot be written to. Choose another --out.")


def check_inputs_are_safe(inputs: Iterable[Path], out: Path, stems: Sequence[str]) -> None:
    """Refuse a run in which a result would take the place of an input."""
    endings = (*SUFFIXES, EXAM_SUFFIX, BOXES_SUFFIX, *TABLES, FAILURES, INDEX)
    at_risk = {
        real: path
        for path in inputs
        if (real := _real(path)).endswith(endings) or folded(path.name).endswith(endings)
    }
    if not at_risk:
        return
    outputs = [out / name for name in (*TABLES, FAILURES, INDEX)]
    outputs += (path for stem in stems for path in ImageFiles.at(out, stem))
    for output in outputs:
        if victim := at_risk.get(_real(output)):
            raise SettingsError(
                f"{victim}: is an input, and a result would overwrite it. Choose another --out."
            )


def remove(paths: Iterable[Path]) -> None:
    """Remove those of the files that exist."""
    for path in filter(os.path.lexists, paths):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise ResultsError(
                f"{path}: cannot be replaced ({error.strerror}). Move it, or choose another --out."
            ) from error


def remove_all_about(out: Path, stem: str) -> None:
    """Remove an image's files, and the folders that this empties, whose names may be hers."""
    files = ImageFiles.at(out, stem)
    remove(files)
    for file in (files.result, files.exam_report):
        with suppress(OSError):
            for folder in file.relative_to(out).parents[:-1]:
                (out / folder).rmdir()


def set_aside(out: Path, stem: str, below: Path) -> None:
    """Move an image's files to the same names ``below`` the results folder."""
    for file in filter(os.path.lexists, ImageFiles.at(out, stem)):
        with whole_file(out / below / file.relative_to(out)) as copy:
            copy.write(file.read_bytes())
    remove(ImageFiles.at(out, stem))


def sweep(out: Path, stems: Iterable[str], *, older_than: float) -> None:
    """Remove what killed runs left half written. Newer files may be a live run's."""
    mirrored = {"", *(stem.rpartition("/")[0] for stem in stems)}
    for below in mirrored | {f"{EXAMS}/{folder}" for folder in mirrored}:
        with suppress(OSError):
            for partial in (out / below).glob(f".*{PARTIAL_SUFFIX}"):
                if partial.stat().st_mtime < older_than:
                    partial.unlink()


def _real(path: Path) -> str:
    return folded(os.path.realpath(path))
