"""Pascal VOC, as LabelImg writes it: one XML file of boxes for each image."""

import re
from pathlib import Path
from xml.etree import ElementTree

from cad.io.annotations.shapes import Drawing, Form, shape_of
from cad.io.delimited import read_text

NAME = "Pascal VOC"
SUFFIXES: tuple[str, ...] = (".xml",)
SIGN = re.compile(rb"(?s)<annotation[ >].*<(bndbox|size)>")

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(path: Path) -> list[Drawing]:
    """Read the boxes."""
    root = ElementTree.fromstring(read_text(path))
    shapes = [
        shape_of(
            Form.BOX,
            [float(each.findtext(f"bndbox/{corner}", "")) for corner in _CORNERS],
            each.findtext("name"),
        )
        for each in root.iter("object")
    ]
    width, height = (round(float(root.findtext(f"size/{s}") or 0)) for s in ("width", "height"))
    size = (width, height) if width and height else None
    return [Drawing(shapes, root.findtext("filename", ""), size)]
