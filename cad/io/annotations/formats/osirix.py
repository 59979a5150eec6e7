"""Horos and OsiriX: the property list of their Export ROIs plug-in, as INbreast has it too."""

import plistlib
import re
from pathlib import Path
from typing import Any

from cad.io.annotations.shapes import Drawing, Form, Shape, shape_of
from cad.io.delimited import read_text

NAME = "Horos or OsiriX"
SUFFIXES: tuple[str, ...] = (".xml", ".plist")
SIGN = re.compile(rb"<key>(Images|ROIs)</key>")

_POINT = re.compile(r"\s*[({]([^,]+),([^,]+)[)}]\s*")
_SIGNS = (12, 13, 14)  # the types of an angle, a text and an arrow


def read(path: Path) -> list[Drawing]:
    """Read the outlines. The file does not name its image."""
    images = plistlib.loads(read_text(path).encode(), fmt=plistlib.FMT_XML)["Images"]
    drawn_on = [image for image in images if image["ROIs"]]
    if len(drawn_on) > 1:
        raise ValueError(f"it holds the outlines of {len(drawn_on)} images, not of one")
    return [
        Drawing([_shape(roi) for image in drawn_on for roi in image["ROIs"] if roi["Point_px"]])
    ]


def _shape(roi: dict[str, Any]) -> Shape:
    form = Form.UNREAD if roi.get("Type") in _SIGNS else Form.POLYGON
    shape = shape_of(form, list(map(_point, roi["Point_px"])), roi.get("Name"))
    return shape._replace(single=shape.name.lower() == "calcification")


def _point(text: str) -> tuple[float, float]:
    if not (found := _POINT.fullmatch(text)):
        raise ValueError(f"{text[:40]!r} is no point")
    return float(found[1]), float(found[2])
