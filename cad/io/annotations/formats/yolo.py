"""YOLO: a text file for each image, with a class and a box or an outline on each line."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from cad.errors import DatasetError
from cad.io.annotations.shapes import Drawing, Form, Points, Shape, Target, shape_of
from cad.io.delimited import read_text

NAME = "YOLO"
SUFFIXES: tuple[str, ...] = (".txt",)
SIGN = re.compile(rb"\A[\s\x80-\xff]*(\Z|[0-9]+(\.0*)?([ \t,]+[-+.0-9eE]+){4})")
CLASS_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml", "data.yml")

_FOLDERS_UP = 3  # from labels/train/ to the data set
_SLACK = 0.05  # tools let a box hang a little over the edge


def read(path: Path) -> list[Drawing]:
    """Read the lines. An empty file says that the image holds nothing."""
    files = (up / name for up in path.absolute().parents[:_FOLDERS_UP] for name in CLASS_FILES)
    file = next(filter(Path.is_file, files), None)
    names = _class_names(file, file.stat().st_mtime_ns) if file else {}
    shapes = [
        _shape(line.split(), names, f"{path}, line {number}")
        for number, line in enumerate(read_text(path).splitlines(), start=1)
        if line.strip()
    ]
    return [Drawing(shapes, classes=[*names.values()], to_pixels=_to_pixels)]


def _shape(words: list[str], names: dict[int, str], where: str) -> Shape:
    index, *shares = map(float, words)
    name = names.get(int(index), f"class {index:g}")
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
def _class_names(file: Path, _changed_ns: int) -> dict[int, str]:
    text = read_text(file)
    if file.suffix not in (".yaml", ".yml"):
        return dict(enumerate(filter(None, map(str.strip, text.splitlines()))))
    import yaml

    names = yaml.safe_load(text).get("names", [])
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(index): str(name) for index, name in pairs}
