"""3D Slicer's markups, ``.mrk.json``: millimetres, at the spacing that Slicer gave the image."""

import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cad.io.annotations.shapes import Drawing, Form, Points, Shape, Target, shape_of
from cad.io.delimited import read_text
from cad.io.images.formats import Format, first_bytes, image_format

NAME = "3D Slicer"
SUFFIXES: tuple[str, ...] = (".mrk.json", ".json")
SIGN = re.compile(rb'"markups"\s*:')

_TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1)}
_MM = {"mm": 1.0, "um": 0.001}
_OUTLINES = ("Line", "Curve", "ClosedCurve")
_CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) / 2
_AXES = np.eye(3)[:2]
_INCH_MM = 25.4


def read(path: Path) -> list[Drawing]:
    """Read the markups. The file does not name its image."""
    markups = json.loads(read_text(path))["markups"]
    return [Drawing([each for one in markups for each in _shapes(one)], to_pixels=_to_pixels)]


def _shapes(markup: dict[str, Any]) -> Iterator[Shape]:
    units = markup.get("coordinateUnits", "mm")
    unit_mm = _MM[units if isinstance(units, str) else units[0]]
    scale = np.multiply(_TO_LPS[markup.get("coordinateSystem", "LPS")], unit_mm)
    listed = markup.get("controlPoints", [])
    placed = [each for each in listed if each.get("positionStatus", "defined") == "defined"]
    points = np.reshape([each["position"] for each in placed], (len(placed), 3)) * scale
    name = markup.get("name") or next((each.get("label") for each in placed), "")
    if markup["type"] in ("ROI", "Plane") and "size" in markup:
        turn = np.reshape(markup.get("orientation", np.eye(3)), (3, 3))
        corners = (markup["center"] + (_CORNERS * markup["size"]) @ turn.T) * scale
        is_upright = np.allclose(abs(turn), np.eye(3))
        yield shape_of(Form.BOX if is_upright else Form.POLYGON, corners, name, axes=3)
    elif markup["type"] == "Fiducial":
        for point, about in zip(points, placed, strict=True):
            yield shape_of(Form.POINT, point, markup.get("name") or about.get("label"), axes=3)
    elif placed:
        form = Form.POLYGON if markup["type"] in _OUTLINES else Form.UNREAD
        yield shape_of(form, points, name, axes=3)


def _to_pixels(points_mm: Points, target: Target) -> tuple[Points, list[str]]:
    """Use the first spacing that puts the markups on the image.

    Slicer takes the file's spacing where it understands it, or else 1 mm, which users may correct.
    At 1 mm, markups that also fit the true spacing would all lie in the image's very corner.
    """
    origin, axes, stated = _geometry(target.path)
    in_plane = (points_mm - origin) @ axes.T
    half = np.array([target.width, target.height]) / 2

    def fits(spacing: Points | float) -> bool:
        return bool((abs(in_plane.mean(axis=0) / spacing - half) <= half).all())

    spacing, doubts = next(filter(fits, stated), None), []
    if spacing is None and not target.is_assumed and fits(target.spacing_mm):
        spacing = np.full(2, target.spacing_mm)
        doubts.append(
            "Slicer's markups are read at the image's true spacing, not at the 1 mm that Slicer "
            "gives a file with none. Check them with `cad info --out`."
        )
    pixels = in_plane / (1.0 if spacing is None else spacing) + 0.5  # from the pixel's centre
    return np.round(pixels, 2), doubts


def _geometry(image: Path) -> tuple[Points, Points, list[Points]]:
    """Return an image's origin, its x and y axes, and the (x, y) spacings that Slicer may use."""
    with warnings.catch_warnings(action="ignore"):  # they may quote a patient's tags
        match image_format(first_bytes(image)):
            case Format.DICOM:
                import pydicom

                tags = pydicom.dcmread(image, stop_before_pixels=True, force=True)
                spacings = (
                    _numbers(tags, key, 2) for key in ("ImagerPixelSpacing", "PixelSpacing")
                )
                origin = _numbers(tags, "ImagePositionPatient", 3)
                axes = _numbers(tags, "ImageOrientationPatient", 6)
                return (
                    np.zeros(3) if origin is None else origin,
                    _AXES if axes is None else axes.reshape(2, 3),
                    [each[::-1] for each in spacings if each is not None and each.all()],
                )
            case Format.TIFF | Format.JPEG:
                return np.zeros(3), _AXES, _from_dots_per_inch(image)
    return np.zeros(3), _AXES, []


def _numbers(tags: Any, keyword: str, count: int) -> Points | None:
    try:
        return np.array(tags[keyword].value, dtype=np.float64).reshape(count)
    except (KeyError, TypeError, ValueError):
        return None


def _from_dots_per_inch(image: Path) -> list[Points]:
    from PIL import Image

    try:
        with Image.open(image) as picture:
            dots = np.array(picture.info.get("dpi", (1, 1)), dtype=np.float64)
    except OSError:
        return []
    return [_INCH_MM / dots] if (dots > 1).all() else []
