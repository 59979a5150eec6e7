"""Knowing a DICOM object of ours by its tags, once an archive has renamed or re-encoded it."""

from pathlib import Path
from typing import TYPE_CHECKING

from cad.errors import ImageError

if TYPE_CHECKING:
    from pydicom import Dataset

PRODUCT = "mammo-cad"

_MAKER_WITHIN_BYTES = 4096  # Manufacturer is among a file's first tags
_DEFLATED = b"1.2.840.10008.1.2.1.99"  # the one transfer syntax that hides them


def is_our_object(dataset: "Dataset") -> bool:
    """Tell whether ``cad detect --dicom``, of any release, made an object.

    The sample mammograms have our name as their maker too, but as no model's name.
    """
    from cad.io.images.dicom import tags

    return all(
        tags.verbatim(dataset, keyword) == PRODUCT
        for keyword in ("Manufacturer", "ManufacturerModelName")
    )


def holds_our_object(path: Path) -> bool:
    """Tell the same of a file. Other makers' files are not parsed, and nothing is raised."""
    try:
        if not path.is_file():  # a pipe may never end
            return False
        with path.open("rb") as file:
            start = file.read(_MAKER_WITHIN_BYTES)
        if PRODUCT.encode() not in start and _DEFLATED not in start:
            return False
        from cad.io.images.dicom.file import open_dicom
        from cad.io.images.opening import blaming

        with blaming(path):
            return is_our_object(open_dicom(path))
    except (OSError, ImageError):  # reading it as an image will say what is wrong
        return False
