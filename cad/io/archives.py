"""Opening ZIP files, which must not unpack to more than a limit."""

import errno
import io
import os
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

Member = tuple[str, ...]  # the parts of a path within a ZIP file

# Mammograms pack about 3 to 1, and empty masks 1,000 to 1. So a small export may be all masks.
MAX_INFLATION = 100
ALWAYS_ALLOWED_BYTES = 512 << 20
MAX_DEPTH = 64
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the other methods unpack all at once
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
# The suffix that tells another kind of ZIP file, and those that may lie beside it.
_OTHER_KINDS = ((".roi", (".txt", "")), (".npy", (".json",)))
_FIRST_NAME_BYTES = 512
_COMPARED_BYTES = 1 << 16
_UNPACKED_AT_ONCE = 1 << 20
_KEPT_BYTES = 1 << 18  # a buffered reader runs ahead, and then steps back


@contextmanager
def open_zip(path: Path, max_bytes: int) -> Iterator[zipfile.ZipFile]:
    """Open an archive, or raise ``ValueError``. Read its members by a size: they may lie."""
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        if cause := _fault(archive, max_bytes):
            raise ValueError(cause)
        yield archive


def _fault(archive: zipfile.ZipFile, max_bytes: int) -> str:
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > max_bytes:
        return f"it is over the limit of {max_bytes >> 20} MB unpacked"
    if any(part.compress_type not in _BOUNDED for part in parts):
        return "it is not packed by the usual method, deflate"
    return "it has a password" if any(part.flag_bits & _ENCRYPTED for part in parts) else ""


def is_export(path: Path) -> bool:
    """Tell a ZIP file of images from a model, and from ImageJ's selections even if damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [PurePosixPath(name.lower()) for name in archive.namelist()]
    except (*_DAMAGE, OSError):
        with path.open("rb") as file:
            start = file.read(_FIRST_NAME_BYTES)
        return start.startswith(b"PK") and b".roi" not in start.lower()
    suffixes = {name.suffix for name in names}
    return not any(sign in suffixes and suffixes <= {sign, *rest} for sign, rest in _OTHER_KINDS)


def start_of_largest(path: Path, size: int) -> bytes:
    """Return the first bytes of a ZIP file's largest member, or raise ``OSError``."""
    try:
        with open_zip(path, sys.maxsize) as archive:
            largest = max(archive.infolist(), key=lambda each: each.file_size, default=None)
            return archive.open(largest).read(size) if largest else b""
    except _DAMAGE as error:
        raise ExportError(str(error)) from error


class ExportError(OSError):
    """A ZIP file cannot be read as a folder. Its ``strerror`` says why."""

    def __init__(self, cause: str) -> None:
        super().__init__(errno.EIO, cause)


class Export:
    """The files and folders in a ZIP file. Its methods raise ``OSError``, as a disk's would."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def find(self, member: Member) -> zipfile.ZipInfo | None:
        """Return a file's entry, or None for a folder."""
        if member and member[-1] not in self._folders.get(member[:-1], ()):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), str(self.path.joinpath(*member)))
        return self._folders[member[:-1]][member[-1]] if member else None

    def names_in(self, member: Member) -> list[str]:
        """Return what a folder holds."""
        if self.find(member):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        return list(self._folders[member])

    def open(self, info: zipfile.ZipInfo, name: str) -> io.RawIOBase:
        """Open a file to be read, under a ``name``."""
        return _Unpacking(self._archive, info, name)

    def is_unpacked_in(self, folder: Path) -> bool:
        """Tell whether a folder has each of the files."""
        with suppress(OSError, *_DAMAGE):
            return all(
                self._is_copy(info, folder.joinpath(*above, name))
                for above, held in self._folders.items()
                for name, info in held.items()
                if info and not name.startswith(".")
            )
        return False

    def _is_copy(self, info: zipfile.ZipInfo, path: Path) -> bool:
        """One scanner's exports have the same names and sizes, but never the same UIDs."""
        if path.stat().st_size != info.file_size:
            return False
        with self._archive.open(info) as packed, path.open("rb") as file:
            return packed.read(_COMPARED_BYTES) == file.read(_COMPARED_BYTES)

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        limit = max(ALWAYS_ALLOWED_BYTES, MAX_INFLATION * self.path.stat().st_size)
        try:
            archive = zipfile.ZipFile(self.path)
        except _DAMAGE as error:
            raise ExportError("it is damaged or cut short") from error
        if cause := _fault(archive, limit):
            archive.close()
            raise ExportError(cause)
        return archive

    @cached_property
    def _folders(self) -> dict[Member, dict[str, zipfile.ZipInfo | None]]:
        files = [(_parts(info), info) for info in self._archive.infolist()]
        files = [(parts, info) for parts, info in files if parts]
        if files and all(parts[-1].lower().endswith(".zip") for parts, _ in files):
            raise ExportError("it holds only other ZIP files")
        folders: dict[Member, dict[str, zipfile.ZipInfo | None]] = {(): {}}
        for parts, _ in files:
            if len(parts) > MAX_DEPTH:
                raise ExportError(f"it is over the limit of {MAX_DEPTH} folders deep")
            for depth, name in enumerate(parts[:-1]):
                folders[parts[:depth]][name] = None
                folders.setdefault(parts[: depth + 1], {})
        numbers = count(2)
        for parts, info in files:
            held, name = folders[parts[:-1]], parts[-1]
            while name in held:  # some archives give every series the same file names
                name = f"{next(numbers)}-{parts[-1]}"
            held[name] = info
        return folders


def _parts(info: zipfile.ZipInfo) -> Member:
    """Return a file's path, which cannot lead out of the ZIP file; for a folder, nothing."""
    name = info.filename
    if not info.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    parts = name.replace("\\", "/").split("/")
    kept = (part for part in parts if part not in ("", ".", "..") and not part.endswith(":"))
    return tuple(kept) if parts[-1] else ()


class _Cursor:
    """A place in a member, which can be unpacked only from its start onwards."""

    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        self.info, self._stream = info, archive.open(info)
        self.start, self._held = 0, b""

    def read(self, place: int, size: int) -> bytes:
        """Return some bytes from a place at or after ``start``. None is skipped unchecked."""
        while (ahead := place - self.start - len(self._held)) >= 0:
            if not (data := self._stream.read(min(ahead + size, _UNPACKED_AT_ONCE))):
                raise EOFError
            kept = self._held[-_KEPT_BYTES:]
            self.start += len(self._held) - len(kept)
            self._held = kept + data
        return self._held[place - self.start : place - self.start + size]


class _Unpacking(io.RawIOBase):
    """A member that is unpacked only as far as it is read: a seek past its pixels costs nothing.

    It leaves its cursor parked, so that a volume opened for each slice is unpacked once.
    """

    _parked: ClassVar[deque[_Cursor]] = deque(maxlen=8)

    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> None:
        self.name, self.mode = name, "rb"
        self._archive, self._info = archive, info
        self._cursor: _Cursor | None = None
        self._place = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._place = max(0, offset + (0, self._place, self._info.file_size)[whence])
        return self._place

    def readinto(self, buffer: Any, /) -> int:
        if self._place >= self._info.file_size or not len(buffer):
            return 0
        cursor, self._cursor = self._cursor, None
        try:
            if not cursor or self._place < cursor.start:
                cursor = self._nearest_cursor()
            data = cursor.read(self._place, len(buffer))
        except _DAMAGE as error:
            raise ExportError("its ZIP file is damaged") from error
        memoryview(buffer).cast("B")[: len(data)] = data
        self._cursor = cursor
        self._place += len(data)
        return len(data)

    def _nearest_cursor(self) -> _Cursor:
        for cursor in sorted(self._parked.copy(), key=lambda each: -each.start):
            if cursor.info is self._info and cursor.start <= self._place:
                with suppress(ValueError):  # another thread has taken it
                    self._parked.remove(cursor)
                    return cursor
        return _Cursor(self._archive, self._info)

    def close(self) -> None:
        if self._cursor and not self.closed:
            self._parked.append(self._cursor)
        super().close()
