"""One module for each tool's annotation files. ``volumes`` holds masks, and is read as such."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from cad.errors import CadError, DatasetError
from cad.io.annotations.formats import coco, imagej, labelme, osirix, slicer, voc, yolo
from cad.io.annotations.shapes import Drawing
from cad.io.zip_folders import is_file

_START_BYTES = 1 << 16


class Format(Protocol):
    """A module that reads one tool's files.

    Attributes:
        NAME: The tool, for people to read.
        SUFFIXES: How the files' names end, in lower case.
        SIGN: Found in the start of such a file, once NUL bytes are taken out for UTF-16's sake.
    """

    NAME: str
    SUFFIXES: tuple[str, ...]
    SIGN: re.Pattern[bytes]

    def read(self, path: Path, /) -> list[Drawing]:
        """Return a drawing for each image that the file speaks of."""


FORMATS: tuple[Format, ...] = (slicer, labelme, coco, osirix, voc, imagej, yolo)


def format_of(path: Path) -> Format | None:
    """Return the format of a file, if its name and its start agree on one."""
    named = [each for each in FORMATS if path.name.lower().endswith(each.SUFFIXES)]
    if not named or not is_file(path):
        return None
    start = start_of(path)
    return next((each for each in named if each.SIGN.search(start)), None)


def start_of(path: Path) -> bytes:
    """Return the start of a file without NUL bytes, or nothing if it cannot be read."""
    with suppress(OSError):
        if path.is_file():  # a pipe would never open
            with path.open("rb") as file:
                return file.read(_START_BYTES).replace(b"\0", b"")
    return b""


def read_drawings(path: Path, tool: Format) -> list[Drawing]:
    """Read a file, and turn whatever a parser raises into one line that names it."""
    try:
        return [_of_one_slice(path, drawing) for drawing in tool.read(path)]
    except CadError:
        raise
    except Exception as error:  # each parser has its own errors, and none lists them
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise DatasetError(
            f"{path}: cannot be read as {tool.NAME} annotations ({cause or type(error).__name__}). "
            "Export or copy it again."
        ) from error


def _of_one_slice(path: Path, drawing: Drawing) -> Drawing:
    """A stack or a series is several images, and the file does not say which is which."""
    slices = sorted({shape.slice for shape in drawing.shapes} - {0})
    if len(slices) > 1:
        raise DatasetError(
            f"{path}: holds annotations of {len(slices)} slices or images of a series, "
            f"numbers {slices[0]} to {slices[-1]}, and does not name their files. Save those of "
            "each image in a file of its own, named as that image, or give them in a marks.csv."
        )
    if not slices or slices == [1]:
        return drawing
    doubt = "Annotations of a later slice of a stack or series are taken as those of their image."
    shapes = [shape._replace(doubt=shape.doubt or doubt) for shape in drawing.shapes]
    return replace(drawing, shapes=shapes)
