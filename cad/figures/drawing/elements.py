"""Outlines, scale bars, legends and close-ups, as overlays and galleries both draw them."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from cad.core.findings import ARTERIAL, Cluster, Other
from cad.core.geometry import Box, Circle, Mask, Region, along_edges
from cad.figures import style
from cad.figures.drawing.spots import Spot
from cad.figures.drawing.surface import OVERSAMPLING, Points, Surface, text_width
from cad.figures.drawing.views import View

TEXT_PX = 20  # 7 points on a page-wide figure
BAR_LENGTHS_MM = (1, 2, 5, 10, 20, 50)
BAR_SHARE = 0.3  # of the picture's width, at most
CLEARANCE_PX = 4  # between a box and its outline, which would otherwise hide the outermost calcium
HALO_PX = 3.5  # between a calcification and its outline, so that its edge can be seen
RING_MM = 0.3  # the radius taken for a calcification that was located but not outlined
SHADOW_PX = 1.2
KEY_PX = 44  # the length of a line in a legend


def outlines(region: Region) -> list[Points]:
    """Return the closed paths around a region, whole numbers being the edges of stored pixels."""
    if isinstance(region, Circle):
        turn = np.linspace(0, 2 * np.pi, 65)
        rim = region.radius * np.column_stack([np.cos(turn), np.sin(turn)])
        return [rim + along_edges(region.centre)]
    if isinstance(region, Mask):
        rims, _ = cv2.findContours(
            region.inside.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        corner = along_edges((region.x0, region.y0))
        return [np.vstack([rim[:, 0], rim[0]]) + corner for rim in rims]
    x0, y0, x1, y1 = region
    top = (x0 + x1) / 2  # starting mid-side gives all four corners a proper joint
    return [np.array([(top, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), (top, y0)], float)]


def grown(box: Box, by: float) -> Box:
    """Return the box with each side moved outwards."""
    return Box(box.x0 - by, box.y0 - by, box.x1 + by, box.y1 + by)


def draw_spot(surface: Surface, view: View, frame: Box, spot: Spot) -> None:
    """Outline a spot, and the mark that it finds, on a view that fills the frame."""
    region = spot.region
    if isinstance(region, Box):
        region = grown(region, CLEARANCE_PX / view.zoom(frame))
    for outlined, stroke in ((spot.mark, style.MARK), (region, spot.stroke)):
        for path in outlines(outlined) if outlined else ():
            if stroke.width_px > 1:  # black beneath sets a colour off from dense tissue
                shadow = style.Stroke("", style.BLACK, None, stroke.width_px + SHADOW_PX)
                surface.line(view.place(path, frame), shadow, frame)
            surface.line(view.place(path, frame), stroke, frame)


def draw_other(surface: Surface, view: View, frame: Box, other: Other) -> None:
    """Trace an artery's calcium, or box benign calcium, on a view that fills the frame."""
    paths = [along_edges((*outline, outline[0])) for outline in other.outlines]
    if other.kind != ARTERIAL or not paths:
        paths = outlines(Box(*other.box))
    for path in paths:
        surface.line(view.place(path, frame), style.OTHERS[other.kind], frame)


def draw_calcifications(surface: Surface, view: View, frame: Box, cluster: Cluster) -> None:
    """Draw a line around each calcification that a cluster counts, a little clear of it."""
    for path in _calcification_paths(cluster, view.spacing_mm):
        surface.line(_widened(view.place(path, frame)), style.CALCIFICATION, frame)


def _calcification_paths(cluster: Cluster, spacing_mm: float) -> Iterator[Points]:
    if cluster.calcifications:
        yield from (along_edges(each.outline) for each in cluster.calcifications)
    else:
        for x, y in cluster.specks:
            yield from outlines(Circle(x, y, RING_MM / spacing_mm))


def _widened(path: Points) -> Points:
    """Return the closed path that runs ``HALO_PX`` outside a polygon."""
    corner = path.min(axis=0) - HALO_PX - 1
    polygon = [np.rint((path - corner) * OVERSAMPLING).astype(np.int32)]
    width, height = ((path.max(axis=0) - corner + HALO_PX + 1) * OVERSAMPLING).astype(int)
    ink = np.zeros((height, width), np.uint8)
    cv2.polylines(ink, polygon, True, (1,), round(2 * HALO_PX * OVERSAMPLING))
    (rim,), _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = cv2.approxPolyDP(rim, 1.0, closed=True)[:, 0]
    return np.asarray(np.vstack([points, points[0]]) / OVERSAMPLING + corner)


def draw_scale_bar(surface: Surface, view: View, frame: Box, *, right: bool = True) -> Box:
    """Draw a bar of a round length in a bottom corner, and return the room that it takes."""
    px_per_mm = view.zoom(frame) / view.spacing_mm
    room_mm = BAR_SHARE * (frame.x1 - frame.x0) / px_per_mm
    length_mm = max((mm for mm in BAR_LENGTHS_MM if mm <= room_mm), default=BAR_LENGTHS_MM[0])
    words, length_px = f"{length_mm} mm", length_mm * px_per_mm
    width = max(length_px, text_width(words, TEXT_PX - 2)) + 12
    x0 = frame.x1 - width if right else frame.x0
    plate = Box(x0, frame.y1 - TEXT_PX - 14, x0 + width, frame.y1)
    middle = plate.centre[0]
    surface.fill(plate, style.BLACK)
    bar = Box(middle - length_px / 2, plate.y1 - 9, middle + length_px / 2, plate.y1 - 5)
    surface.fill(bar, style.WHITE)
    surface.text(middle, bar.y0 - 5, words, TEXT_PX - 2, style.WHITE, "center")
    return plate


def draw_close_up(surface: Surface, view: View, frame: Box, spot: Spot) -> None:
    """Draw an enlarged crop with its outlines and scale bar."""
    surface.picture(view.grey, frame)
    if not view.grey.any():
        surface.text(frame.x0 + 10, frame.y0 + 28, "outside the breast", TEXT_PX, style.GREY)
    if spot.cluster:
        draw_calcifications(surface, view, frame, spot.cluster)
    draw_spot(surface, view, frame, spot)
    draw_scale_bar(surface, view, frame)


def draw_legend(
    surface: Surface, x: float, y: float, strokes: Iterable[style.Stroke], colour: str
) -> None:
    """Name the strokes in a row, each beside a sample on black."""
    for stroke in strokes:
        middle = y - 0.35 * TEXT_PX
        surface.fill(Box(x, middle - 10, x + KEY_PX + 12, middle + 10), style.BLACK)
        surface.line(np.array([(x + 6, middle), (x + 6 + KEY_PX, middle)]), stroke)
        surface.text(x + KEY_PX + 20, y, stroke.name, TEXT_PX, colour)
        x += legend_width([stroke])


def legend_width(strokes: Iterable[style.Stroke]) -> int:
    """Return the room that a legend takes, with the space after its last name."""
    return sum(KEY_PX + 44 + round(text_width(stroke.name, TEXT_PX)) for stroke in strokes)
