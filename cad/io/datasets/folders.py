"""Walking a folder, and telling its images from its other files."""

import os
from collections.abc import Iterator
from pathlib import Path

from cad.errors import DatasetError
from cad.io.archives import ExportError, start_of_largest
from cad.io.images.formats import first_bytes, image_format
from cad.io.names import IMAGE_SUFFIXES
from cad.io.own_objects import holds_our_object
from cad.io.workbook import WORKBOOK_SUFFIXES
from cad.io.zip_folders import is_there, is_unpacked_beside, through_zips

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

_OUR_RESULTS = (
    ".overlay.png",
    ".info.png",
    ".sr.dcm",
    ".pr.dcm",
    ".cad.dcm",
    ".seg.dcm",
    ".calcifications.nrrd",
)
_CHART_TWINS = (".svg", ".pdf")  # we save each chart in all three; nobody so saves a mammogram
_NEVER_IMAGES = (".csv", ".html", ".json", ".md", ".txt", ".xml")  # not worth opening
# IHE_PDI is where a patient's disc has its web pages, with a reduced JPEG of each image.
_SYSTEM_NAMES = ("dicomdir", "ihe_pdi", "thumbs.db", "__macosx", "__pycache__")
_SIGNATURE_BYTES = 132


def children(folder: Path) -> list[Path]:
    """Return what a folder or a ZIP file holds, in the order of the names."""
    try:
        held = map(through_zips, through_zips(folder).iterdir())
        return sorted(held, key=lambda child: child.name)
    except ExportError as error:
        raise DatasetError(
            f"{folder}: cannot be read as a folder, since {error.strerror}. "
            "Unpack it yourself, or export it again."
        ) from error
    except OSError as error:
        raise DatasetError(
            f"{folder}: cannot be listed ({error.strerror}). Check its permissions."
        ) from error


def is_hidden(path: Path) -> bool:
    """Tell whether a file or folder belongs to the system, or is a ZIP file already unpacked."""
    name = path.name.lower()
    return name.startswith(".") or name in _SYSTEM_NAMES or is_unpacked_beside(path)


def is_our_picture(path: Path) -> bool:
    """Tell whether a file is a picture or a DICOM object that we wrote about an image."""
    return path.name.lower().endswith(_OUR_RESULTS)


def is_image(path: Path) -> bool:
    """Tell whether a file is meant as an image, by its name or else by its content.

    A broken file with an image's name counts, so that it is reported rather than passed over.
    So does a ZIP file of images within another, which is not read.
    """
    if is_hidden(path) or is_our_picture(path) or path.name.lower().endswith(_NEVER_IMAGES):
        return False
    if path.suffix == ".png" and all(map(is_there, map(path.with_suffix, _CHART_TWINS))):
        return False
    if holds_our_object(path):
        return False
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        is_nested = path.suffix.lower() == ".zip" and not os.path.lexists(path)
        start = start_of_largest(path, _SIGNATURE_BYTES) if is_nested else first_bytes(path)
        return image_format(start) is not None
    except OSError:
        return True


def files_below(folder: Path) -> Iterator[Path]:
    """Yield every file below a folder. Links are followed, to each folder once."""
    pending, seen = [folder], set()
    while pending:
        current = pending.pop()
        if (real := current.resolve()) not in seen:
            seen.add(real)
            held = {child: child.is_dir() for child in children(current)}
            yield from (child for child, is_dir in held.items() if not is_dir)
            pending += [child for child in reversed(held) if held[child] and not is_hidden(child)]


def images_below(folder: Path) -> list[Path]:
    """Return every image below a folder."""
    return [path for path in files_below(folder) if is_image(path)]
