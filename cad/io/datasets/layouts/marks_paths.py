"""Finding the file that a table's cell names, though another tool or machine wrote the table."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from cad.io.datasets.folders import is_hidden, is_image
from cad.io.names import IMAGE_SUFFIXES, folded, image_stem

_Parts = tuple[str, ...]


class Files:
    """The images and masks below a table's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, cell: str, usual_folder: str) -> tuple[Path, bool]:
        """Return a cell's file, and whether it had to be sought. It may not exist.

        Args:
            cell: A path, perhaps without its suffix.
            usual_folder: A first folder that the cell may leave out, such as ``images``.
        """
        cell = cell.replace("\\", "/")
        # A file copied from macOS may have its accents coded in the other way than the table does.
        forms = (cell, unicodedata.normalize("NFC", cell), unicodedata.normalize("NFD", cell))
        paths = (
            self._folder / f"{below}{form}{suffix}"
            for suffix in ("", *sorted(IMAGE_SUFFIXES))  # other tools list an image by its stem
            for below in ("", f"{usual_folder}/")
            for form in dict.fromkeys(forms)
        )
        if path := next(filter(os.path.isfile, paths), None):
            return path, False
        fitting = self._ending_like(cell, usual_folder)
        return (fitting[0], True) if len(fitting) == 1 else (self._folder / cell, False)

    def _ending_like(self, cell: str, usual_folder: str) -> list[Path]:
        """A relative path may lack its first folders, and an absolute one may have others."""
        *above, name = PurePosixPath(folded(cell)).parts or [""]
        return [
            path
            for folders, path in self._by_name.get(name, [])
            if usual_folder == "masks" or "masks" not in folders
            if _ends_in(folders, tuple(above))
            or (PureWindowsPath(cell).root and _ends_in(tuple(above), folders))
            if is_image(path)
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[_Parts, Path]]]:
        found = defaultdict(list)
        for top, below, names in os.walk(self._folder):  # opens no file, and never raises
            below[:] = [name for name in below if not is_hidden(Path(name))]
            folders = tuple(map(folded, Path(top).relative_to(self._folder).parts))
            for name in names:
                for spelling in {name, image_stem(name)}:
                    found[folded(spelling)].append((folders, Path(top, name)))
        return found


def _ends_in(whole: _Parts, end: _Parts) -> bool:
    return not end or whole[-len(end) :] == end
