"""Reading a ZIP file as a folder, where it lies, so that no copy of its files is ever made.

A file in it has a path such as ``export.zip/DICOM/IM0001``. Such a path's own methods read it;
``os`` and other libraries cannot, so they are handed the open file.
"""

import errno
import io
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from cad.io.archives import Export, Member, is_export

if TYPE_CHECKING:
    _SystemPath = Path
else:
    _SystemPath = type(Path())  # before Python 3.12, Path itself cannot be subclassed

_SUFFIX = ".zip"
_KEPT_OPEN = 16


def through_zips(path: str | os.PathLike[str]) -> Path:
    """Return a path that can be read, though it is a ZIP file or leads into one."""
    return ZipPath(path) if _SUFFIX in os.fspath(path).lower() else Path(path)


def is_there(path: str | os.PathLike[str]) -> bool:
    """Do as ``os.path.lexists``, in a ZIP file too."""
    return os.path.lexists(path) or bool(_mode(through_zips(path)))


def is_file(path: Path) -> bool:
    """Do as ``os.path.isfile``, in a ZIP file too."""
    return stat.S_ISREG(_mode(through_zips(path)))


def is_folder(path: Path) -> bool:
    """Tell a folder, a ZIP file that is read as one, or a folder in that. Nothing is raised."""
    return stat.S_ISDIR(_mode(through_zips(path)))


def is_unpacked_beside(path: Path) -> bool:
    """Tell a ZIP file all of whose files lie beside it too, or in a folder of its name."""
    with suppress(OSError):
        if path.suffix.lower() == _SUFFIX and (export := _export_at(Path(path))):
            return any(map(export.is_unpacked_in, (Path(path.parent), Path(path.with_suffix("")))))
    return False


def walk(top: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Do as ``os.walk``, from a ZIP file or a folder in one too."""
    if os.path.isdir(top):  # noqa: PTH112 - only the system's own folders
        yield from os.walk(top)
        return
    with suppress(OSError):
        held = {each.name: each.is_dir() for each in through_zips(top).iterdir()}
        below = [name for name in held if held[name]]
        yield str(top), below, [name for name in held if not held[name]]
        for name in below:
            yield from walk(top / name)


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except (OSError, ValueError):
        return 0


class ZipPath(_SystemPath):
    """A path for which a ZIP file is a folder. Outside one, it is an ordinary path."""

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        """Return a member's kind and size, with the time of the ZIP file."""
        if not (found := self._inside()):
            return super().stat(follow_symlinks=follow_symlinks)
        export, member = found
        info, own = export.find(member) if member else None, export.path.stat()
        mode, size = (stat.S_IFREG, info.file_size) if info else (stat.S_IFDIR, 0)
        fields = (mode | 0o555, hash((own.st_ino, member)), *own[2:6], size, *own[7:10])
        return os.stat_result(fields, {"st_mtime": own.st_mtime, "st_mtime_ns": own.st_mtime_ns})

    def exists(self, *, follow_symlinks: bool = True) -> bool:
        """Tell whether anything has this path."""
        return bool(_mode(self))

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        """Tell whether this is a file."""
        return stat.S_ISREG(_mode(self))

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        """Tell whether this is a folder, or is read as one."""
        return stat.S_ISDIR(_mode(self))

    def iterdir(self) -> Generator[Self, None, None]:
        """Yield what this folder holds."""
        found = self._inside()
        names = found[0].names_in(found[1]) if found else [p.name for p in Path(self).iterdir()]
        yield from (self / name for name in names)

    def open(self, mode: str = "r", *args: Any, **options: Any) -> IO[Any]:  # type: ignore[override]
        """Open the file. One in a ZIP file can only be read, as bytes."""
        if mode != "rb" or not (found := self._inside()):
            return Path(self).open(mode, *args, **options)
        export, member = found
        if not (info := export.find(member)):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(self))
        raw = export.open(info, str(self))
        return raw if options.get("buffering") == 0 else io.BufferedReader(raw)  # type: ignore[return-value]

    def _inside(self) -> tuple[Export, Member] | None:
        """Return the ZIP file that the path ends in, and the way on from there."""
        parts = self.parts
        for end, part in enumerate(parts, start=1):
            if part.lower().endswith(_SUFFIX) and (export := _export_at(Path(*parts[:end]))):
                member = Path(os.path.normpath(Path(*parts[end:]))).parts
                return export, member
        return None


def _export_at(path: Path) -> Export | None:
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        return None
    status = path.stat()
    # A forked process would share its parent's place in the open file.
    return _export(path.absolute(), (status.st_size, status.st_mtime_ns, os.getpid()))


@lru_cache(_KEPT_OPEN)
def _export(path: Path, _version: tuple[int, ...]) -> Export | None:
    return Export(path) if is_export(path) else None
