"""LabelMe: one JSON file for each image."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cad.io.annotations.labels import Kind, kind_of
from cad.io.annotations.shapes import MAX_JSON_BYTES, Drawing, Form, Shape, shape_of
from cad.io.delimited import read_text

NAME = "LabelMe"
SUFFIXES: tuple[str, ...] = (".json",)
SIGN = re.compile(rb'"(shapes|imagePath|imageData)"\s*:')

_BOXES = ("rectangle", "mask")  # a mask's points are the corners of its box
_OUTLINES = ("polygon", "line", "linestrip", "oriented_rectangle", "rotation")


def read(path: Path) -> list[Drawing]:
    """Read the shapes. Where none can be a cluster, the flags that are set speak for the image."""
    fields = json.loads(read_text(path, MAX_JSON_BYTES))
    flags = fields.get("flags") or {}
    shapes = [shape for drawn in fields["shapes"] for shape in _shapes(drawn)]
    if all(kind_of(shape.name) in (Kind.NORMAL, Kind.OTHER) for shape in shapes):
        shapes += [shape_of(Form.WHOLE_IMAGE, [], flag) for flag in flags if flags[flag]]
    width, height = fields.get("imageWidth"), fields.get("imageHeight")
    size = (int(width), int(height)) if width and height else None
    return [Drawing(shapes, str(fields.get("imagePath") or ""), size, list(flags))]


def _shapes(drawn: dict[str, Any]) -> Iterator[Shape]:
    kind, name, points = drawn.get("shape_type") or "polygon", drawn["label"], drawn["points"]
    if kind == "circle" and len(points) == 2:
        centre, rim = np.array(points, dtype=np.float64)
        yield shape_of(Form.DIAMETER, [rim, 2 * centre - rim], name)
    elif kind in ("point", "points"):
        yield from (shape_of(Form.POINT, point, name) for point in points)
    elif kind in _BOXES + _OUTLINES:
        yield shape_of(Form.BOX if kind in _BOXES else Form.POLYGON, points, name)
    else:
        yield shape_of(Form.UNREAD, [], name)
