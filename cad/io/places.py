"""Writing down where a file is, so that it is found again when a study is moved or copied."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cad.io.zip_folders import is_there, through_zips


class Place(NamedTuple):
    """A file's path from a folder, which holds if both move, and whole, if only the folder does."""

    relative: str
    absolute: str

    @classmethod
    def of(cls, file: Path, folder: Path) -> "Place":
        """Return where ``file`` is, as seen from ``folder``."""
        return cls(relative_path(file, folder), file.absolute().as_posix())

    def find(self, folder: Path) -> Path:
        """Return the file, as seen from where ``folder`` is now. It may not exist."""
        walked = folder.absolute() / self.relative
        near = Path(os.path.normpath(walked))
        if ".." in self.relative and os.path.realpath(near) != os.path.realpath(walked):
            near = Path(os.path.normpath(folder.resolve() / self.relative))
        is_elsewhere = not is_there(near) and is_there(self.absolute)
        return through_zips(self.absolute if is_elsewhere else near)


def relative_path(file: Path, folder: Path) -> str:
    """Return a path that leads from ``folder`` to ``file``, through the user's links if it can."""
    real = os.path.realpath(file)
    with suppress(ValueError):  # on Windows, none leads to another drive
        for route in (os.path.relpath(file, folder), os.path.relpath(real, folder.resolve())):
            if os.path.realpath(folder / route) == real:
                return Path(route).as_posix()
    return file.absolute().as_posix()
