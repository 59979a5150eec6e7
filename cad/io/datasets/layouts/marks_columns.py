"""What the columns of a table of annotations hold, under our names or the usual other ones."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from cad.errors import DatasetError
from cad.io.annotations.labels import Kind, kind_of
from cad.io.delimited import Sheet, column_key


def _spellings(names: str) -> tuple[str, ...]:
    """Return each name with its underscores and without, for ``FileName`` and ``file name``."""
    return tuple(dict.fromkeys(s for name in names.split() for s in (name, name.replace("_", ""))))


# In each, ours comes first, and the first that a table has is used.
IMAGE_KEYS = _spellings(
    "image image_path image_file_path file_path path image_file image_file_name image_filename "
    "file_name image_name file img img_path img_name dicom_path dicom image_id"
)
_ROLES = {
    "image": IMAGE_KEYS,
    "patient": _spellings("patient patient_id subject subject_id pid patient_no patient_number"),
    "spacing_mm": _spellings(
        "spacing_mm pixel_spacing_mm pixel_size_mm pixel_spacing spacing pixel_size mm_per_pixel"
    ),
    "label": _spellings("label labels class class_name category category_name class_id"),
    "mask": _spellings("mask mask_path mask_file mask_file_path mask_filename mask_name"),
}
# These hold the label only if their values say so: a `type` may be anything.
_MAYBE_LABEL = _spellings("type finding findings finding_type lesion lesion_type abnormality_type")
_TELLING = (Kind.NORMAL, Kind.OTHER)
_DESCRIPTIONS = re.compile(
    r"age|density|exam|study|side|lateral|view|split|fold|site|scanner|vendor|date|reader|origin"
)
_PLACE = re.compile(
    r"(.*_)?(b?box(es)?|rect|rectangle|roi|coords?|coordinates|points?|polygon|outline|contour|"
    r"segmentation|region|region_shape_attributes|cent(er|re)|centroid|location|position|radius|"
    r"left|top|row|col|column|c?[xy](_?(min|max|start|end|px|mm|pos|[0-9]|cent(er|re)|coord\w*))?)"
)


class Geometry(Enum):
    """What a row's numbers are."""

    CORNERS = auto()
    CIRCLE = auto()
    DIAMETER = auto()
    CORNER_AND_SIZE = auto()
    CENTRE_AND_SIZE = auto()
    POINT = auto()


class Place(NamedTuple):
    """The columns that give a region. The first two are an x and a y."""

    geometry: Geometry
    keys: tuple[str, ...]


_NEAR = ("x0 y0", "xmin ymin", "minx miny", "x1 y1", "left top", "xstart ystart", "startx starty")
_CENTRES = ("cx cy", "xc yc", "xcenter ycenter", "centerx centery", "xcentre ycentre")
_CENTRES += ("centrex centrey",)
_FAR = ("x1 y1", "xmax ymax", "maxx maxy", "x2 y2", "right bottom", "xend yend", "endx endy")
_SIZES = ("w h", "width height")
_PLACES = (  # a row's region is the first that it fills
    (Geometry.CORNERS, [f"{near} {far}" for near, far in zip(_NEAR, _FAR, strict=True)]),
    (Geometry.CIRCLE, list(map(" ".join, product(("x y", *_CENTRES), ("radius", "r"))))),
    (Geometry.DIAMETER, [f"{centre} diameter" for centre in ("x y", *_CENTRES)]),
    (Geometry.CENTRE_AND_SIZE, list(map(" ".join, product(_CENTRES, _SIZES)))),
    (Geometry.CORNER_AND_SIZE, list(map(" ".join, product(("x y", *_NEAR), _SIZES)))),
    (Geometry.POINT, ["x y", *_CENTRES]),
)
_ORNAMENTS = re.compile(r"^(bbox|box|roi|rect)_?(?=.)|_(px|pixels?)$|_")


@dataclass(frozen=True)
class Columns:
    """The keys of a table's columns, by what they hold.

    Attributes:
        roles: For ``image``, ``patient``, ``spacing_mm``, ``label`` and ``mask``, if it has them.
        places: Each set of columns that gives a region.
        others: All the rest, which are carried along.
    """

    roles: Mapping[str, str]
    places: Sequence[Place]
    others: Sequence[str]

    @property
    def coordinates(self) -> list[str]:
        """The columns that hold pixels."""
        return [key for place in self.places for key in place.keys]

    @property
    def unread_places(self) -> list[str]:
        """The columns that seem to say where something is, in a way that is not understood."""
        return [key for key in self.others if _PLACE.fullmatch(key) and "view" not in key]

    @property
    def unknown(self) -> list[str]:
        """The columns that are not known to merely describe an image."""
        return [key for key in self.others if not _DESCRIPTIONS.search(key.replace("image", ""))]


def columns_of(sheet: Sheet) -> Columns:
    """Tell what each column of a table holds."""
    keys = [key for key in map(column_key, sheet.header) if key]
    found = {role: next(filter(keys.__contains__, names), "") for role, names in _ROLES.items()}
    found["label"] = found["label"] or next(_labelling(sheet, keys), "")
    roles = {role: key for role, key in found.items() if key}
    places = list(_places(keys))
    used = {*roles.values(), *(key for place in places for key in place.keys)}
    for key, count in Counter(keys).items():
        if count > 1 and key in used:
            raise DatasetError(f"{sheet.path}: has {count} columns named {key}. Keep one.")
    return Columns(roles, places, [key for key in keys if key not in used])


def _labelling(sheet: Sheet, keys: Sequence[str]) -> Iterator[str]:
    for key in filter(keys.__contains__, _MAYBE_LABEL):
        if any(kind_of(record[key]) in _TELLING for _, record in sheet.records()):
            yield key


def _places(keys: Sequence[str]) -> Iterator[Place]:
    """A column serves one kind of region, but ``x`` and ``y`` may serve all."""
    plain = {_ORNAMENTS.sub("", key): key for key in sorted(keys, key=len)}
    used: set[str] = set()
    for geometry, spellings in _PLACES:
        for names in map(str.split, spellings):
            shared = set() if geometry is Geometry.POINT else {"x", "y"}
            if plain.keys() >= set(names) and not (used - shared) & set(names):
                used.update(names)
                yield Place(geometry, tuple(plain[name] for name in names))
