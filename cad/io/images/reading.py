"""From a file, an array or a DICOM data set to a ``Mammogram`` or a ``Volume``."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from cad.core.mammogram import ASSUMED, Mammogram
from cad.core.marks import Case
from cad.core.study import VOLUME
from cad.core.volume import Volume
from cad.errors import ImageError
from cad.io.files import file_sha256, fingerprint
from cad.io.images import levels
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.images.header import Decoded, Header, Identity, Spacing, StoredVolume, UnusableError
from cad.io.images.negatives import upright
from cad.io.images.opening import Opened, blaming, open_file, open_object
from cad.io.images.spacing import check_extent, choose_spacing, given_spacing
from cad.io.images.volumes import prepare_volume

if TYPE_CHECKING:
    import pydicom

Readable: TypeAlias = "str | os.PathLike[str] | NDArray[Any] | pydicom.Dataset | Mammogram"

_UNNAMED = "image"


class Source:
    """A case's file, of which each part is read when it is first wanted, and only once.

    Attributes:
        case: Says where the file is, and at what spacing and polarity to read it.
        stored_sample: Once a DICOM file is decoded, some of its values as they are stored.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        self.stored_sample: NDArray[Any] | None = None

    @classmethod
    def of_volume(cls, path: Path) -> "Source":
        """Return the source of the volume to which a file belongs."""
        return cls(Case(path, path.name, patient="", kind=VOLUME))

    @cached_property
    def key(self) -> str | None:
        """The digest of the file's content, or None if it cannot be read."""
        return file_sha256(self.case.path)

    @cached_property
    def series_key(self) -> str:
        """The digest of all the files of a volume that has several; or else nothing."""
        files = dict.fromkeys(self.files)
        return fingerprint({"files": list(map(file_sha256, files))}) if len(files) > 1 else ""

    @property
    def files(self) -> tuple[Path, ...]:
        """The file that holds each slice of a volume, by the slice's number; or an image's one."""
        return self._opened.volume.files if self._opened.volume else (self.case.path,)

    @property
    def is_volume(self) -> bool:
        """Whether it has a ``volume``, and so no ``image``."""
        return self._opened.volume is not None

    @property
    def stored(self) -> StoredVolume | None:
        """Where a volume's slices are kept, and what is said of each."""
        return self._opened.volume

    @property
    def header(self) -> Header:
        """What the file says of its image."""
        return self._opened.header

    @property
    def tags(self) -> "pydicom.Dataset | None":
        """The file's tags, if it is DICOM."""
        return self._opened.tags

    @cached_property
    def image(self) -> Mammogram:
        """The pixels, under the case's name."""
        case, opened = self.case, self._opened
        spacing = given_spacing(case.spacing_mm, case.spacing_source)
        with blaming(case.path):
            image, decoded = _decode(opened, spacing, case.invert, case.name)
        self.stored_sample = decoded.stored_sample
        if opened.tags is not None:
            del opened.tags.PixelData  # the tags outlive the search, which needs the memory
        return image

    @cached_property
    def volume(self) -> Volume:
        """The slices of a volume, under the case's name. Each is decoded when it is asked for."""
        case = self.case
        spacing = given_spacing(case.spacing_mm, case.spacing_source)
        with blaming(case.path):
            return _volume(self._opened, spacing, case.invert, case.name, case.path)

    @cached_property
    def _opened(self) -> Opened:
        with blaming(self.case.path):
            return open_file(self.case.path, self.case.kind == VOLUME or None)


def read_mammogram(
    source: Readable, *, spacing_mm: float | None = None, invert: bool | None = None
) -> Mammogram:
    """Read a mammogram in its stored pixel grid, with calcium bright.

    Args:
        source: The path of a DICOM, PNG, TIFF, PGM, JPEG or BMP file; an array of rows by
            columns; a ``pydicom.Dataset``; or a ``Mammogram``. It is left as it was.
        spacing_mm: The side of a pixel, which overrides the file's.
        invert: Whether it is a negative, after whatever the file's own tags ask for. By default,
            a picture with a bright background is taken for one.

    Raises:
        ImageError: The source is unreadable, blank, or not a mammogram.
        SettingsError: ``spacing_mm`` cannot be in millimetres.
    """
    spacing = given_spacing(spacing_mm)
    if isinstance(source, Mammogram):
        return _changed(source, spacing, invert)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with blaming(path):
            return _decode(open_file(path), spacing, invert, path.name)[0]
    with blaming(f"The {type(source).__name__}"):
        return _decode(open_object(source), spacing, invert, _UNNAMED)[0]


def read_view(
    source: "Readable | Volume",
    *,
    spacing_mm: float | None = None,
    invert: bool | None = None,
) -> Mammogram | Volume:
    """Read as ``read_mammogram`` does, but return tomosynthesis as a volume.

    Args:
        source: Also a ``Volume``, which is returned as it is. One file of a series of slices
            stands for all those in its folder.
        spacing_mm: The side of a pixel, which overrides the file's.
        invert: Whether it is a negative.
    """
    spacing = given_spacing(spacing_mm)
    if isinstance(source, Volume):
        return source
    if isinstance(source, Mammogram):
        return _changed(source, spacing, invert)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name, blamed = (path.name, path) if path else (_UNNAMED, f"The {type(source).__name__}")
    with blaming(blamed):
        opened = open_file(path) if path else open_object(source)
        if opened.volume:
            return _volume(opened, spacing, invert, name, blamed)
        return _decode(opened, spacing, invert, name)[0]


def read_case(
    case: Case, *, spacing_mm: float | None = None, invert: bool | None = None
) -> Mammogram:
    """Read an image of a data set, under its name there. The keywords override the set's."""
    given_spacing(spacing_mm)
    return Source(case.read_with(spacing_mm, invert)).image


def read_header(path: Path) -> Header:
    """Read what a file says about its image, without decoding it or opening any other file."""
    with blaming(path):
        return open_file(path, as_volume=False).header


def read_identity(path: Path) -> Identity | None:
    """Read whose image a DICOM file holds, though it may be refused. Nothing is raised."""
    with suppress(ImageError), blaming(path):
        if path.is_file() and image_format(first_bytes(path)) is Format.DICOM:
            from cad.io.images.dicom import file, header

            return header.read_identity(file.open_dicom(path))
    return None


def read_mask(path: Path) -> NDArray[Any]:
    """Read a picture of marks as it is stored: it may be blank, and may have channels."""
    with blaming(path):
        return open_file(path).decode().pixels


def _decode(
    opened: Opened, override: Spacing | None, invert: bool | None, name: str
) -> tuple[Mammogram, Decoded]:
    header = opened.header
    spacing, about_spacing = choose_spacing(header, override)
    check_extent(header.width, header.height, spacing)
    decoded = opened.decode()
    grey, about_colour = levels.one_channel(decoded.pixels)
    pixels = levels.unsigned(grey)
    if pixels.min() == pixels.max():
        raise UnusableError("is blank: all its pixels are the same. Export it again.")
    known_mm = None if spacing.source == ASSUMED else spacing.mm
    pixels, inverted, about_polarity = upright(pixels, known_mm, invert)
    warnings = *header.warnings, *decoded.warnings, *about_colour, *about_spacing, *about_polarity
    return Mammogram(pixels, *spacing, name, warnings, inverted), decoded


def _volume(
    opened: Opened,
    override: Spacing | None,
    invert: bool | None,
    name: str,
    blamed: Path | str,
) -> Volume:
    if opened.volume is None:
        raise UnusableError("is a 2D image, not a tomosynthesis volume. Name a volume.")
    return prepare_volume(opened.header, opened.volume, override, invert, name, blamed)


def _changed(image: Mammogram, spacing: Spacing | None, invert: bool | None) -> Mammogram:
    if spacing:
        with blaming(image.name):
            check_extent(image.width, image.height, spacing)
        image = replace(image, spacing_mm=spacing.mm, spacing_source=spacing.source)
    if invert:
        image = replace(image, pixels=levels.inverted(image.pixels), inverted=not image.inverted)
    return image
