"""YOLO: a text file for each image, with a class and a box or an outline on each line."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.errors import DatasetError
from cad.io.annotations.shapes import Drawing, Form, Points, Shape, Target, shape_of
from cad.io.delimited import read_text
from cad.io.names import file_named

NAME = "YOLO"
SUFFIXES: tuple[str, ...] = (".txt",)
SIGN = re.compile(rb"\A[\s\x80-\xff]*(\Z|[0-9]+(\.0*)?([ \t,]+[-+.0-9eE]+){4})")
CLASS_FILES: tuple[str, ...] = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
CLASS_FILES += ("data.yaml", "dataset.yaml", "data.yml")

_FOLDERS_UP = 3  # from labels/train/ to the data set
_SLACK = 0.05  # tools let a box hang a little over the edge
_YAML = (".yaml", ".yml")


class _Classes(NamedTuple):
    names: dict[int, str]
    has_keypoints: bool = False  # which follow the box, and would pass for an outline


def read(path: Path) -> list[Drawing]:
    """Read the lines. An empty file says that the image holds nothing."""
    folders = path.absolute().parents[:_FOLDERS_UP]
    file = next(filter(None, (_class_file(up, up.stat().st_mtime_ns) for up in folders)), None)
    classes = _read_classes(file, file.stat().st_mtime_ns) if file else _Classes({})
    shapes = [
        _shape(line.split(), classes, f"{path}, line {number}")
        for number, line in enumerate(read_text(path).splitlines(), start=1)
        if line.strip()
    ]
    return [Drawing(shapes, classes=[*classes.names.values()], to_pixels=_to_pixels)]


def _shape(words: list[str], classes: _Classes, where: str) -> Shape:
    index, *shares = map(float, words[:5] if classes.has_keypoints else words)
    name = classes.names.get(int(index), f"class {index:g}")
    is_outline = len(shares) > 4 and len(shares) % 2 == 0
    if not (is_outline or len(shares) == 4) or max(abs(np.subtract(shares, 0.5))) > 0.5 + _SLACK:
        raise DatasetError(
            f"{where}: is no YOLO box or outline. Give a class, then the centre's x and y, the "
            "width and the height, as shares of the image from 0 to 1."
        )
    if is_outline:
        return shape_of(Form.POLYGON, shares, name)
    centre, size = np.reshape(shares, (2, 2))
    return shape_of(Form.BOX, [centre - size / 2, centre + size / 2], name)


def _to_pixels(shares: Points, target: Target) -> tuple[Points, list[str]]:
    return np.round(shares * (target.width, target.height), 2), []  # six digits leave dust


@lru_cache(maxsize=8)
def _class_file(folder: Path, _changed_ns: int) -> Path | None:
    """Beside ``labels/``, the one YAML file may have any name."""
    if (file := file_named(folder, CLASS_FILES)) or not file_named(folder, ["labels"]):
        return file
    settings = [path for path in folder.iterdir() if path.suffix.lower() in _YAML]
    return settings[0] if len(settings) == 1 else None


@lru_cache(maxsize=8)
def _read_classes(file: Path, _changed_ns: int) -> _Classes:
    text = read_text(file)
    if file.suffix.lower() not in _YAML:
        return _Classes(dict(enumerate(filter(None, map(str.strip, text.splitlines())))))
    import yaml

    try:
        fields = yaml.safe_load(text)
        names = fields.get("names", [])
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return _Classes({int(index): str(name) for index, name in pairs}, "kpt_shape" in fields)
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise DatasetError(
            f"{file}: does not give YOLO's class names ({cause}). Write names: [calcification]."
        ) from error
