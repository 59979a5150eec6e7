"""ImageJ and Fiji: one selection in a ``.roi`` file, or the ROI Manager's in a ``.zip``."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cad.io.annotations.shapes import Drawing, Form, Shape, shape_of
from cad.io.delimited import MAX_TEXT_BYTES

NAME = "ImageJ"
SUFFIXES: tuple[str, ...] = (".roi", ".zip")
SIGN = re.compile(rb"\AIout|\APK.{0,400}?\.roi", re.DOTALL | re.IGNORECASE)

_PIXEL_CENTRE = 0.5  # ImageJ counts points and lines from there, and areas from the corner


def read(path: Path) -> list[Drawing]:
    """Read the selections. The file does not name its image."""
    return [Drawing([shape for name, data in _members(path) for shape in _shapes(name, data)])]


def _members(path: Path) -> list[tuple[str, bytes]]:
    if path.suffix.lower() == ".roi":
        with path.open("rb") as file:
            return [("", file.read(MAX_TEXT_BYTES))]
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_TEXT_BYTES:
            raise ValueError(f"over the limit of {MAX_TEXT_BYTES >> 20} MB unpacked")
        return [
            (name.stem, archive.read(part))
            for part in archive.infolist()
            if (name := PurePosixPath(part.filename)).suffix.lower() == ".roi"
            and not name.name.startswith(".")  # macOS adds one for each file
        ]


def _shapes(file_name: str, data: bytes) -> Iterator[Shape]:
    from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi

    roi = ImagejRoi.frombytes(data)
    name = roi.name or file_name
    is_sign = roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
    if is_sign or roi.roitype in (ROI_TYPE.ANGLE, ROI_TYPE.NOROI):
        yield shape_of(Form.UNREAD, [], name)
    elif roi.roitype == ROI_TYPE.POINT:
        for point in roi.coordinates():
            yield shape_of(Form.POINT, point + _PIXEL_CENTRE, name)
    elif roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL) and not roi.composite:
        form = Form.BOX if roi.roitype == ROI_TYPE.RECT else Form.OVAL
        yield shape_of(form, [roi.left, roi.top, roi.right, roi.bottom], name)
    else:
        yield from (shape_of(Form.POLYGON, part, name) for part in roi.coordinates(multi=True))
