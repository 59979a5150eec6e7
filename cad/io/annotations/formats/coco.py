"""COCO: one JSON file for a whole data set."""

import json
import re
from pathlib import Path
from typing import Any

from cad.io.annotations.shapes import MAX_JSON_BYTES, Drawing, Form, Shape, shape_of
from cad.io.delimited import read_text

NAME = "COCO"
SUFFIXES: tuple[str, ...] = (".json",)
SIGN = re.compile(
    rb'(?s)"(images|annotations|categories)"\s*:\s*\[\s*\{.*?'
    rb'"(file_name|category_id|supercategory|segmentation|iscrowd)"\s*:'
)


def read(path: Path) -> list[Drawing]:
    """Return a drawing for each image that is listed, an empty one if nothing is on it."""
    fields = json.loads(read_text(path, MAX_JSON_BYTES))
    names = {str(each["id"]): str(each["name"]) for each in fields.get("categories") or []}
    shapes: dict[str, list[Shape]] = {str(image["id"]): [] for image in fields["images"]}
    if len(shapes) < len(fields["images"]):
        raise ValueError("two images have one id")
    for each in fields["annotations"]:
        if str(each["image_id"]) not in shapes:
            raise ValueError(f"an annotation is of image {each['image_id']}, which is not listed")
        category = str(each.get("category_id", 0))
        shapes[str(each["image_id"])].append(_shape(each, names.get(category, f"class {category}")))
    return [
        Drawing(shapes[str(image["id"])], str(image["file_name"]), _size(image), [*names.values()])
        for image in fields["images"]
    ]


def _shape(annotation: dict[str, Any], name: str) -> Shape:
    """One outline is used as it is. For several, or for run lengths, the box stands."""
    outlines, box = annotation.get("segmentation"), annotation.get("bbox")
    if isinstance(outlines, list) and len(outlines) == 1 and len(outlines[0]) > 4:
        return shape_of(Form.POLYGON, outlines[0], name)
    if not box and isinstance(outlines, list) and outlines:
        return shape_of(Form.BOX, [number for outline in outlines for number in outline], name)
    x, y, width, height = map(float, annotation["bbox"])
    return shape_of(Form.BOX, [x, y, x + width, y + height], name)


def _size(image: dict[str, Any]) -> tuple[int, int] | None:
    width, height = image.get("width"), image.get("height")
    return (int(width), int(height)) if width and height else None
