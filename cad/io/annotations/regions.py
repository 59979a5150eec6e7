"""From masks, outlines and single calcifications to the regions of clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.errors import DatasetError
from cad.io.images import read_header, read_mask
from cad.io.images.header import MAX_PIXELS
from cad.marks import Box, Mask, Region

LINK_MM = 5.0  # calcifications this near to each other are of one group
SPECK_MM = 1.5  # a mark no longer than this is one calcification, not a cluster
MARGIN_MM = 0.5  # around a group's outermost calcifications
MAX_PARTS = 5_000  # of one mask; more is a picture of something else

_MOST_LABELS = 32  # a mask whose levels go higher is black and white, perhaps with blurred edges


@dataclass(frozen=True)
class MaskFile:
    """A picture whose bright regions are marks.

    Attributes:
        path: Where it is.
        empty_is_normal: Whether a blank one says that the image has no cluster.
        one_mark: Whether all its parts are one mark.
        stretch: Whether one of another size than its image is scaled to fit.
    """

    path: Path
    empty_is_normal: bool = False
    one_mark: bool = False
    stretch: bool = False


def mask_regions(mask: MaskFile, size: tuple[int, int], spacing_mm: float) -> list[Region]:
    """Return the marks of a mask for an image of ``size`` (width, height).

    Each connected part is a mark, but parts as small as one calcification are grouped.
    """
    header = read_header(mask.path)
    found = header.width, header.height
    if found != size and not mask.stretch:
        raise DatasetError(
            f"{mask.path}: is {found[0]} x {found[1]} pixels, but its image is "
            f"{size[0]} x {size[1]}. Save the mask at the image's size."
        )
    marked = _marked(read_mask(mask.path))
    if found != size:
        marked = np.asarray(cv2.resize(marked, size, interpolation=cv2.INTER_NEAREST_EXACT))
    x0, y0, width, height = cv2.boundingRect(marked)
    if not width:
        return []
    marked = marked[y0 : y0 + height, x0 : x0 + width]
    if mask.one_mark:
        return [Mask(x0, y0, marked.astype(bool))]
    if (width, height) == size and marked.mean() > 0.5:
        raise DatasetError(f"{mask.path}: marks most of its image. Draw marks white on black.")
    count, labels = cv2.connectedComponents(marked)
    if count - 1 > MAX_PARTS:
        raise DatasetError(
            f"{mask.path}: has {count - 1:,} parts, over the limit of {MAX_PARTS:,}. "
            "Draw marks white on black, and save without loss."
        )
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(marked, ltype=cv2.CV_16U)
    if boxes[1:, 2:4].prod(axis=1, dtype=np.int64).sum() > MAX_PIXELS:
        raise DatasetError(f"{mask.path}: has parts nested in one another. Fill the marks in.")
    parts = [
        Mask(x0 + x, y0 + y, labels[y : y + rows, x : x + columns] == label)
        for label, (x, y, columns, rows, _) in enumerate(boxes[1:].tolist(), start=1)
    ]
    specks = [part for part in parts if _is_speck(part, spacing_mm)]
    return [
        *(part for part in parts if not _is_speck(part, spacing_mm)),
        *(
            box_around(group, spacing_mm) if len(group) > 1 else group[0]
            for group in group_specks(specks, spacing_mm)
        ),
    ]


def outlined(points: NDArray[np.float64]) -> Mask:
    """Return the inside of a polygon of (x, y) points."""
    corners = np.floor(points).astype(np.int32)
    x0, y0, width, height = cv2.boundingRect(corners)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [corners], (1,), offset=(-x0, -y0))
    return Mask(x0, y0, inside.view(np.bool_))


def _is_speck(region: Region, spacing_mm: float) -> bool:
    """Tell whether a mark is as small as one calcification."""
    x0, y0, x1, y1 = region.bounds
    return max(x1 - x0, y1 - y0) * spacing_mm <= SPECK_MM


def group_specks(specks: Sequence[Region], spacing_mm: float) -> list[list[Region]]:
    """Group calcifications that are joined by steps of at most ``LINK_MM``."""
    centres_mm = np.array([speck.centre for speck in specks]).reshape(-1, 2) * spacing_mm
    free, groups = np.ones(len(specks), dtype=bool), []
    while free.any():
        members = [int(free.argmax())]
        free[members[0]] = False
        for member in members:  # grows as it is walked
            near = free & (np.hypot(*(centres_mm - centres_mm[member]).T) <= LINK_MM)
            members += np.flatnonzero(near).tolist()
            free &= ~near
        groups.append([specks[member] for member in members])
    return groups


def box_around(regions: Iterable[Region], spacing_mm: float) -> Box:
    """Return the box around regions, with a margin."""
    corners, margin = np.array([region.bounds for region in regions]), MARGIN_MM / spacing_mm
    near, far = corners[:, :2].min(axis=0) - margin, corners[:, 2:].max(axis=0) + margin
    return Box(*np.floor(near).tolist(), *np.ceil(far).tolist())


def _marked(picture: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Return 1 where a picture is marked: bright, in colour, or drawn on a clear layer."""
    if picture.ndim == 3:
        has_alpha = picture.shape[2] in (2, 4)
        if has_alpha and not picture[..., -1].all():
            picture = picture[..., -1]
        else:
            picture = picture[..., : picture.shape[2] - has_alpha].max(axis=2)
    top = float(picture.max())
    floor = top / 8 if top > _MOST_LABELS or picture.dtype.kind == "f" else 0
    return np.asarray(np.greater(picture, picture.dtype.type(floor))).view(np.uint8)
