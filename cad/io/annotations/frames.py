"""Where an image lies in the patient's space, for the tools that save millimetres.

3D Slicer, ITK-SNAP and PyRadiomics all read an image with ITK. Space is LPS, and the origin is the
centre of the first pixel.
"""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.io.annotations.shapes import Points, Target
from cad.io.images.formats import Format, first_bytes, image_format

_RADIOGRAPH_CLASSES = "1.2.840.10008.5.1.4.1.1.1."  # CR, DX and MG begin so
_SPACINGS = ("ImagerPixelSpacing", "PixelSpacing", "NominalScannedPixelSpacing")
_PNG_SCALE = re.compile(rb"sCAL[\x01\x02]([0-9]*\.?[0-9]+)\0([0-9]*\.?[0-9]+)")
_PNG_START_BYTES = 1024
_INCH_MM = 25.4


class Frame(NamedTuple):
    """An image's place. With no arguments, that of a file which states none.

    Attributes:
        spacing_mm: Along x and y.
        origin: The centre of the first pixel.
        axes: The directions of x and y, one to a row.
        thickness_mm: Of the slice that the image is taken for.
    """

    spacing_mm: Points = np.ones(2)
    origin: Points = np.zeros(3)
    axes: Points = np.eye(3)[:2]
    thickness_mm: float = 1.0

    @property
    def has_spacing(self) -> bool:
        """Whether the spacing is a true one, not the 1 mm that stands for none."""
        return bool((self.spacing_mm != 1).any())

    @property
    def normal(self) -> Points:
        """The direction across the slice."""
        return np.cross(*self.axes)

    def at(self, spacing_mm: Points | float) -> "Frame":
        """Return the same place with another spacing."""
        return self._replace(spacing_mm=np.ones(2) * spacing_mm)

    def pixels(self, points_mm: Points) -> Points:
        """Return points as (x, y), counted from the image's outer corner."""
        return np.asarray((points_mm - self.origin) @ self.axes.T / self.spacing_mm + 0.5)

    def distance_mm(self, points_mm: Points) -> float:
        """Return how far some points stay from the image's plane: 0 if they lie on both sides."""
        depths = (points_mm - self.origin) @ self.normal
        return float(max(depths.min(), -depths.max(), 0))


def itk_frame(image: Path) -> Frame:
    """Return the slice that ITK makes of an image.

    Its spacing can differ from ours: ITK ignores magnification, and takes 1 mm if it finds none.
    """
    return _in_the_file(image)[0]


def frames_of(target: Target) -> list[Frame]:
    """Return ITK's frame, then the same at each other spacing that a tool or its user may give."""
    itk, stated = _in_the_file(target.path)
    true = [] if target.is_assumed else [itk.at(target.spacing_mm)]
    return [itk, *map(itk.at, stated), *true, itk.at(1)]


def _in_the_file(image: Path) -> tuple[Frame, list[Points]]:
    with warnings.catch_warnings(action="ignore"):  # they may quote a patient's tags
        match image_format(first_bytes(image)):
            case Format.DICOM:
                return _of_dicom(image)
            case Format.TIFF | Format.JPEG:
                return _from_dots_per_inch(image), []
            case Format.PNG:
                return _of_png(image), []
    return Frame(), []


def _of_dicom(image: Path) -> tuple[Frame, list[Points]]:
    from cad.io.images.dicom import tags
    from cad.io.images.dicom.file import open_dicom

    dicom = open_dicom(image)

    def numbers(keyword: str, *default: float) -> Points:
        stated = tags.numbers(dicom, keyword)
        return np.array(stated if len(stated) == len(default) and any(stated) else default, float)

    imager, *others = spacings = [numbers(keyword, 0, 0)[::-1] for keyword in _SPACINGS]
    is_radiograph = f"{tags.text(dicom, 'SOPClassUID')}.".startswith(_RADIOGRAPH_CLASSES)
    frame = Frame(
        next(filter(np.all, [imager] if is_radiograph else others), np.ones(2)),
        numbers("ImagePositionPatient", 0, 0, 0),
        numbers("ImageOrientationPatient", 1, 0, 0, 0, 1, 0).reshape(2, 3),
        float(numbers("SpacingBetweenSlices", 1)[0]),
    )
    return frame, list(filter(np.all, spacings))


def _from_dots_per_inch(image: Path) -> Frame:
    from PIL import Image

    try:
        with image.open("rb") as file, Image.open(file) as picture:
            dots = np.array(picture.info.get("dpi", (1, 1)), dtype=np.float64)
    except OSError:
        return Frame()
    return Frame(_INCH_MM / dots) if (dots > 1).all() else Frame()


def _of_png(image: Path) -> Frame:
    """ITK passes over a PNG's dots per inch, but reads the scale that it writes itself."""
    with image.open("rb") as file:
        found = _PNG_SCALE.search(file.read(_PNG_START_BYTES))
    scale = np.array([float(side) for side in found.groups()] if found else [0])
    return Frame(scale) if scale.all() else Frame()
