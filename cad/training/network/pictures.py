"""The real pictures that the network learns from, and what each part of them is known to hold."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from cad.core.findings import ARTERIAL
from cad.core.geometry import Region
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.features.breast import find_search_area
from cad.features.breast.tissue import Tissue
from cad.features.maps.candidates import CELL_MM
from cad.features.maps.contrast import CELL_PX, Plane
from cad.features.maps.plane import cut_plane, searched_cells
from cad.io.images import read_case
from cad.training.fingerprints import picture_fingerprint

Cells = NDArray[np.bool_]

_CLEARANCE_MM = 6.0  # around an annotation, since calcifications stray beyond it


class Content(IntEnum):
    """What a cell of a picture is known to hold."""

    UNKNOWN = 0  # nothing may be said: it is near an annotation, or outside the breast
    LESION = 1  # it is within the outline of a cluster
    ARTERY = 2  # likewise of a calcified artery
    BENIGN = 3  # likewise of typically benign calcium
    CLEAR = 4  # a reader found no cluster here
    UNREAD = 5  # nobody has looked


@dataclass(frozen=True, eq=False)
class Picture:
    """A crop or a whole image, at the network's spacing.

    Attributes:
        patient: Whose it is.
        fingerprint: Of its stored pixels.
        plane: Its pixels, in steps of its grey scale.
        contents: The ``Content`` of each cell.
        findings: For each annotation, its content and its cells.
        is_crop: Whether it is searched whole, as a picture with no outline of a breast is.
        confidence: In each cell's content, where that is a committee's word and no reader's.
    """

    patient: str
    fingerprint: str
    plane: Plane
    contents: NDArray[np.uint8]
    findings: tuple[tuple[Content, Cells], ...]
    is_crop: bool
    confidence: Plane | None = None


def read_picture(case: Case) -> Picture:
    """Read a case's image as detection does, and lay its annotations on it."""
    image = read_case(case)
    return annotated(case, image, cut_plane(image, find_search_area(image)))


def annotated(case: Case, image: Mammogram, tissue: Tissue) -> Picture:
    """Lay a case's annotations on the tissue that was cut from its image."""
    searched = searched_cells(tissue)
    row, column = (np.indices(searched.shape) + 0.5) * CELL_PX - 0.5
    x, y = tissue.to_stored(column, row)

    def cells_of(region: Region) -> Cells:
        """A region that is smaller than a cell still has the nearest one."""
        distances = np.hypot(x - region.centre[0], y - region.centre[1])
        nearest = (distances == distances.min()) & (distances * image.spacing_mm < CELL_MM)
        return np.asarray((region.contains(x, y) | nearest) & searched)

    rest = Content.CLEAR if case.complete else Content.UNREAD
    contents = np.full(searched.shape, Content.UNKNOWN if case.positive else rest, np.uint8)
    for region in case.clear:
        contents[cells_of(region)] = Content.CLEAR
    marked = [(Content.ARTERY if m.kind == ARTERIAL else Content.BENIGN, m) for m in case.others]
    marked += [(Content.LESION, mark) for mark in case.clusters]
    marked += [(Content.UNKNOWN, mark) for mark in case.disputed]
    findings = [(content, cells_of(mark.region)) for content, mark in marked]
    side = 2 * round(_CLEARANCE_MM / CELL_MM) + 1
    for _, cells in findings:
        contents[cv2.dilate(cells.view(np.uint8), np.ones((side, side))) > 0] = Content.UNKNOWN
    for content, cells in findings:
        contents[cells] = content
    contents[~searched] = Content.UNKNOWN
    return Picture(
        case.patient,
        picture_fingerprint(image.pixels),
        tissue.plane,
        contents,
        tuple((content, cells) for content, cells in findings if content and cells.any()),
        bool(searched.all()),
    )
