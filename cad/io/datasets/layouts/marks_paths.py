"""Finding the file that a table's cell names, though another tool or machine wrote the table."""

import unicodedata
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

from cad.io.datasets.folders import is_hidden, is_image
from cad.io.files import file_id_of
from cad.io.names import IMAGE_SUFFIXES, folded, image_stem
from cad.io.path_matching import Tails, parts_of
from cad.io.results.manifest import recorded_paths
from cad.io.zip_folders import is_file, through_zips, walk


class Files:
    """The images and masks below a table's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._below: dict[str, tuple[list[Path], Tails]] = {}

    def find(self, cell: str, usual_folder: str, file_id: str = "") -> tuple[Path, bool]:
        """Return a cell's file, and whether it had to be sought. It may not exist.

        Args:
            cell: A path, perhaps without its suffix.
            usual_folder: A first folder that the cell may leave out, such as ``images``.
            file_id: What the file held when it was answered, if that is known.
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
        path = next(filter(is_file, map(through_zips, paths)), None) or self._recorded.get(cell)
        elsewhere = self._recorded.get(file_id) if file_id else None
        if elsewhere and not (path and (path.samefile(elsewhere) or file_id_of(path) == file_id)):
            return elsewhere, False
        if path:
            return path, False
        fitting = self._ending_like(cell, usual_folder)
        return (fitting[0], True) if len(fitting) == 1 else (self._folder / cell, False)

    def _ending_like(self, cell: str, usual_folder: str) -> list[Path]:
        """A relative path may lack its first folders, and an absolute one may have others."""
        if usual_folder not in self._below:
            files = [each for each in self._files if usual_folder == "masks" or _is_no_mask(each)]
            files = [each for each in files if is_image(self._folder / each)]
            self._below[usual_folder] = files, Tails(map(parts_of, files))
        files, tails = self._below[usual_folder]
        fitting = tails.ending_in(parts_of(cell))
        if not fitting and PureWindowsPath(cell).root:
            fitting = tails.ending(parts_of(cell))
        name = folded(PurePosixPath(cell).name)
        found = (files[index] for index in fitting)
        spelt = (file for file in found if name in map(folded, (file.name, image_stem(file.name))))
        return [self._folder / file for file in islice(spelt, 2)]

    @cached_property
    def _files(self) -> list[Path]:
        found = []
        for top, below, names in walk(self._folder):  # opens no file, and never raises
            below[:] = [name for name in below if not is_hidden(Path(name))]
            found += [Path(top, name).relative_to(self._folder) for name in names]
        return found

    @cached_property
    def _recorded(self) -> dict[str, Path]:
        return recorded_paths(self._folder)


def _is_no_mask(file: Path) -> bool:
    return "masks" not in parts_of(file)[1:]
