"""INbreast (Moreira et al. 2012): ``AllDICOMs/``, and OsiriX outlines in ``AllXML/<id>.xml``."""

import plistlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.errors import DatasetError, ImageError
from cad.io.annotations.regions import LINK_MM, MAX_PARTS, box_around, group_specks, outlined
from cad.io.datasets.folders import children, images_below
from cad.io.datasets.listing import Entry, Label, Listing
from cad.io.delimited import read_text
from cad.io.images import read_header
from cad.io.images.header import MAX_PIXELS
from cad.marks import Box, Region

NAME = "INbreast"

LEAST_CALCIFICATIONS = 3  # in a group that counts as a cluster
_SPACING_MM = 0.07  # the publisher's, for files that state none
_FILE_NAME = re.compile(
    r"(?P<id>[0-9]+)_(?P<patient>[0-9a-z]+)_(MG_(?P<side>[LR])_(?P<view>[a-z]+))?", re.IGNORECASE
)
_POINT = re.compile(r"\s*\(([^,]+),([^,]+)\)\s*")
_OTHER_LESIONS = re.compile(r"mass|spiculated|distortion|as+ym+etry")  # with their misspellings
_FARTHEST_PX = 10_000  # INbreast's images are at most 4084 pixels long


class _Outline(NamedTuple):
    name: str
    points: NDArray[np.float64]

    @property
    def bounds(self) -> Box:
        near, far = np.floor(self.points.min(axis=0)), np.floor(self.points.max(axis=0)) + 1
        return Box(*near.tolist(), *far.tolist())


def is_source(path: Path) -> bool:
    """Tell whether this is the folder of outlines."""
    return path.name.lower() == "allxml" and path.is_dir()


def read(folder: Path) -> Listing:
    """List the images beside the outlines. One with no XML file has no finding."""
    listing = Listing(NAME, folder.parent)
    beside = [path for path in children(folder.parent) if path.name.lower() == "alldicoms"]
    if not beside:
        raise DatasetError(f"{folder}: has no AllDICOMs folder beside it. Unpack all of INbreast.")
    files = {path.stem: path for path in children(folder) if path.suffix.lower() == ".xml"}
    for path in images_below(beside[0]):
        if not (name := _FILE_NAME.match(path.name)):
            listing.problems.append(
                f"{path}: is not named <id>_<patient>_..., as in INbreast. Restore its name."
            )
            continue
        spacing_mm = None if _stated_spacing_mm(path) else _SPACING_MM
        xml = files.get(name["id"])
        view = "MLO" if name["view"] == "ML" else name["view"]  # as the names shorten it
        extra = {"laterality": name["side"], "view": view} if view else {}
        image = Entry(
            path, str(xml or ""), patient=name["patient"], spacing_mm=spacing_mm, extra=extra
        )
        listing.entries.append(image)
        with listing.noting_problems():
            outlines = _read_outlines(xml) if xml else []
            marks = _marks(outlines, spacing_mm or _stated_spacing_mm(path))
            listing.entries += [replace(image, label=label, region=at) for label, at in marks]
    return listing


def _stated_spacing_mm(path: Path) -> float:
    try:
        spacing = read_header(path).spacing
    except ImageError:
        return 0  # reported when the image is joined with its marks
    return spacing.mm if spacing else 0


def _read_outlines(xml: Path) -> list[_Outline]:
    text = read_text(xml)
    try:
        images = plistlib.loads(text.encode(), fmt=plistlib.FMT_XML)["Images"]
        rois = [roi for image in images for roi in image["ROIs"]]
        outlines = [
            _Outline(roi.get("Name", "").strip().lower(), np.array(list(map(_point, points))))
            for roi in rois
            if (points := roi["Point_px"])
        ]
    except Exception as error:  # plistlib passes on whatever a value's parser raises
        raise DatasetError(
            f"{xml}: is not an OsiriX list of outlines ({type(error).__name__}: {error}). "
            "Download it again."
        ) from error
    area_px = sum(np.ptp(outline.points, axis=0).prod() for outline in outlines)
    if len(outlines) > MAX_PARTS or area_px > MAX_PIXELS:
        raise DatasetError(
            f"{xml}: is over the limit of {MAX_PARTS:,} outlines, or of {MAX_PIXELS // 10**6} "
            "megapixels in them. Download it again."
        )
    return outlines


def _point(text: str) -> tuple[float, float]:
    found = _POINT.fullmatch(text)
    if not found or not all(abs(float(value)) < _FARTHEST_PX for value in found.groups()):
        raise ValueError(f"{text[:40]!r} is no point in an image")
    return float(found[1]), float(found[2])


def _marks(outlines: list[_Outline], spacing_mm: float) -> Iterator[tuple[Label, Region | None]]:
    """Yield the outlined clusters, and the groups among the calcifications outside them."""
    clusters: list[Region] = []
    singles: list[Region] = []
    for outline in outlines:
        x0, y0, x1, y1 = box = outline.bounds
        is_wide = max(x1 - x0, y1 - y0) * spacing_mm > LINK_MM
        if outline.name == "cluster" or (outline.name == "calcifications" and is_wide):
            clusters.append(outlined(outline.points))
        elif outline.name.startswith("calc") or not (
            is_wide or _OTHER_LESIONS.search(outline.name)
        ):
            singles.append(box)  # a few small ones were left unnamed
    singles = [box for box in singles if not any(each.contains(*box.centre) for each in clusters)]
    clusters += [
        box_around(group, spacing_mm)
        for group in group_specks(singles, spacing_mm)
        if len(group) >= LEAST_CALCIFICATIONS
    ]
    yield from ((Label.CLUSTER, region) for region in clusters)
    if not clusters:
        yield Label.UNMARKED if singles else Label.NORMAL, None
