"""What the columns of a table of annotations hold, under our names or the usual other ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import product
from typing import NamedTuple

from cad.core.geometry import Box, Circle, Region
from cad.errors import DatasetError
from cad.io.annotations.labels import Kind, is_bare_calcium, kind_of
from cad.io.datasets.listing import warning_about
from cad.io.datasets.pathology import PATHOLOGY_KEYS
from cad.io.delimited import Sheet, column_key

REGIONS = "x0, y0, x1, y1, or x, y, width, height, or x, y, radius, or mask"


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
    "label": _spellings(
        "label labels label_name class class_name category category_name class_id category_id"
    ),
    "mask": _spellings("mask mask_path mask_file mask_file_path mask_filename mask_name"),
}
# These hold the label only if their values say so: a `type` may be anything.
_MAYBE_LABEL = _spellings(
    "type finding findings finding_type finding_category finding_categories lesion lesion_type "
    "abnormality abnormality_type"
)
_TELLING = (Kind.NORMAL, Kind.OTHER)
_LIKE_A_LABEL = (Kind.NORMAL, Kind.CLUSTER, Kind.CALCIFICATION)
_DESCRIPTIONS = re.compile(
    r"age|density|exam|study|side|lateral|view|split|fold|site|scanner|vendor|date|reader|origin|"
    r"invert|file_id|slice|^mode$|^seconds$"
)
_PLACE = re.compile(
    r"(.*_)?(b?box(es)?|rect|rectangle|roi|coords?|coordinates|points?|polygon|outline|contour|"
    r"segmentation|region|region_shape_attributes|cent(er|re)|centroid|location|position|radius|"
    r"left|top|row|col|column|c?[xy](_?(min|max|start|end|px|mm|pos|[0-9]|cent(er|re)|coord\w*))?)"
)
_EXTENT = re.compile(r"(d?[xy][0-9]?|[whr]|width|height|radius|diameter|size|side|length)(_.*)?")
_TURN = re.compile(r"((b?box|roi)_)?(rotation|rot|angle|theta)(_?(deg|degrees|rad))?")
_SLICE = re.compile(r"(slice|frame|z)(_?(no|number|index|idx))?")
_FROM_ONE = _spellings("slice slice_no slice_number")  # an index or a z may count from 0
_IMAGE_SIZES = ("imagewidth imageheight", "imgwidth imgheight", "imgw imgh", "width height")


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

    def region(self, numbers: Sequence[float], where: str) -> Region:
        """Return the region that a row's numbers give. They must give more than a point."""
        x, y, *rest = numbers
        if self.geometry is Geometry.CORNERS:
            for near, far in ((0, 2), (1, 3)):
                if numbers[far] <= numbers[near]:
                    raise DatasetError(
                        f"{where}, column {self.keys[far]}: {numbers[far]:g} is not past "
                        f"{self.keys[near]}, {numbers[near]:g}. "
                        "Give the far corner, not a width or height."
                    )
            return Box(*numbers)
        for key, number in zip(self.keys[2:], rest, strict=True):
            if number <= 0:
                raise DatasetError(f"{where}, column {key}: must be above 0. Give it in pixels.")
        if self.geometry in (Geometry.CIRCLE, Geometry.DIAMETER):
            return Circle(x, y, rest[0] / (2 if self.geometry is Geometry.DIAMETER else 1))
        width, height = rest
        if self.geometry is Geometry.CENTRE_AND_SIZE:
            x, y = x - width / 2, y - height / 2
        return Box(x, y, x + width, y + height)


_CORNERS = (
    "x0 y0 x1 y1",
    "xmin ymin xmax ymax",
    "minx miny maxx maxy",
    "x1 y1 x2 y2",
    "left top right bottom",
    "xstart ystart xend yend",
    "startx starty endx endy",
    "xtl ytl xbr ybr",
    "xleft ytop xright ybottom",
    "topleftx toplefty bottomrightx bottomrighty",
    "colmin rowmin colmax rowmax",
    "mincol minrow maxcol maxrow",
    "x y x2 y2",
)
# ImageJ's BX and BY come first, since its X and Y are the centroid.
_NEAR = ("bx by", "x y", *(" ".join(corners.split()[:2]) for corners in _CORNERS))
_CENTRES = (
    "cx cy",
    "xc yc",
    "xcenter ycenter",
    "centerx centery",
    "xcentre ycentre",
    "centrex centrey",
)
_SIZES = ("w h", "width height")
_PLACES = (  # a row's region is the first that it fills
    (Geometry.CORNERS, list(_CORNERS)),
    (Geometry.CIRCLE, list(map(" ".join, product(("x y", *_CENTRES), ("radius", "r"))))),
    (Geometry.DIAMETER, [f"{centre} diameter" for centre in ("x y", *_CENTRES)]),
    (Geometry.CENTRE_AND_SIZE, list(map(" ".join, product(_CENTRES, _SIZES)))),
    (Geometry.CORNER_AND_SIZE, list(map(" ".join, product(_NEAR, _SIZES)))),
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

    @cached_property
    def notes(self) -> list[str]:
        """The columns that may say what kind of lesion a row is, where its class does not."""
        return [key for key in self.others if key in (*_MAYBE_LABEL, *_ROLES["label"])]

    @cached_property
    def unheeded(self) -> dict[str, tuple[int, ...]]:
        """The columns of a rotation or a slice, each with the values that change nothing."""
        turns = dict.fromkeys(filter(_TURN.fullmatch, self.others), (0, 180, 360))
        slices = (key for key in self.others if _SLICE.fullmatch(key) and key != self.slice)
        return {**turns, **dict.fromkeys(slices, (0, 1))}

    @cached_property
    def slice(self) -> str:
        """The column that gives a region's frame in a volume, if there is one."""
        return next(filter(self.others.__contains__, _FROM_ONE), "")

    @property
    def unread_extents(self) -> list[str]:
        """The columns that seem to give a size or a far corner, but are not understood."""
        return list(filter(_EXTENT.fullmatch, self.others))

    @property
    def image_size(self) -> list[str]:
        """The two columns that may give the width and height of the image, or two empty keys."""
        plain = {key.replace("_", ""): key for key in self.others}
        pairs = (names for names in map(str.split, _IMAGE_SIZES) if plain.keys() >= set(names))
        return [plain.get(name, "") for name in next(pairs, ["", ""])]

    @property
    def unknown(self) -> list[str]:
        """The columns that are not known to merely describe an image."""
        return [key for key in self.others if not _DESCRIPTIONS.search(key.replace("image", ""))]


def columns_of(sheet: Sheet) -> Columns:
    """Tell what each column of a table holds."""
    keys = [key for key in map(column_key, sheet.header) if key]
    found = {role: next(filter(keys.__contains__, names), "") for role, names in _ROLES.items()}
    maybe = _like_labels(sheet, filter(keys.__contains__, _MAYBE_LABEL))
    found["label"] = found["label"] or next(maybe, "")
    roles = {role: key for role, key in found.items() if key}
    places = list(_places(keys))
    used = {*roles.values(), *(key for place in places for key in place.keys)}
    for key, count in Counter(keys).items():
        if count > 1 and key in used:
            raise DatasetError(f"{sheet.path}: has {count} columns named {key}. Keep one.")
    return Columns(roles, places, [key for key in keys if key not in used])


def unused_column_warnings(
    sheet: Sheet, columns: Columns, silent: Sequence[Mapping[str, str]]
) -> Iterator[str]:
    """Name the unused columns that may hold what a table seems to lack.

    Args:
        sheet: The table.
        columns: What its columns hold.
        silent: Its rows that give neither a label nor a region.
    """
    unknown = columns.unknown
    filled = [key for key in unknown if any(_may_be_label(key, record[key]) for record in silent)]
    yield from warning_about(
        f"{sheet.path}: has rows with no label or region, in which these columns are not "
        f"understood (name them label, or {REGIONS})",
        [", ".join(filled)] if filled else [],
    )
    near = {
        "patient": (key for key in unknown if "patient" in key),
        "spacing_mm": (key for key in unknown if "spacing" in key),
        "label": _like_labels(sheet, (key for key in unknown if key not in filled)),
    }
    for role, keys in near.items():
        if role not in columns.roles:
            what = f"{sheet.path}: a column gives the {role} only if it is named {role}, so not"
            yield from warning_about(what, list(keys))


def _may_be_label(key: str, cell: str) -> bool:
    """A pathology is read as one, so it is in doubt only where it sounds like a label."""
    return bool(cell) and (key not in PATHOLOGY_KEYS or kind_of(cell) in _LIKE_A_LABEL)


def _like_labels(sheet: Sheet, keys: Iterable[str]) -> Iterator[str]:
    """Yield the columns in which some cell speaks of a normal image or of another lesion."""
    for key in keys:
        cells = {record[key] for _, record in sheet.records()}
        if any(kind_of(cell) in _TELLING and not is_bare_calcium(cell) for cell in cells):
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
