"""The overlay: a breast with its numbered clusters, beside enlarged crops."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from cad.core import NOTICE
from cad.core.findings import Block, Cluster, Result
from cad.core.geometry import Box
from cad.core.mammogram import ASSUMED, Mammogram
from cad.core.marks import Mark
from cad.core.volume import Volume
from cad.detection.matching import DEFAULT_HIT, HitRule
from cad.detection.volumes import SlabPictures
from cad.errors import SettingsError
from cad.figures import style
from cad.figures.drawing.elements import (
    CLEARANCE_PX,
    TEXT_PX,
    draw_close_up,
    draw_legend,
    draw_other,
    draw_scale_bar,
    draw_spot,
    grown,
    legend_width,
)
from cad.figures.drawing.spots import Spot, find_spots
from cad.figures.drawing.surface import RasterSurface, Surface, shortened, text_width
from cad.figures.drawing.views import View, Viewer
from cad.figures.saved import check_size
from cad.io.images import Readable, read_view

GAP_PX = 16
HEADER_PX = 84
FOOTER_PX = 48
BODY_PX = 1040
MAX_BREAST_WIDTH_PX = 860
MIN_WIDTH_PX = 900  # for the header's text
CAPTION_PX = 54
LONE_CLOSE_UP_PX = 680
MAX_CLOSE_UPS = 6
MAX_NUMBERED = 10  # with more, the labels hide the breast; the rest get thin outlines
BLOCK_TINT, BLOCK_RIM = 0.16, 0.9  # opacities at a score of 1

_Surface = TypeVar("_Surface", bound=Surface)


def write_overlay(
    path: Path,
    image: Mammogram | Volume | SlabPictures,
    result: Result,
    marks: Sequence[Mark] = (),
    *,
    complete: bool | None = None,
    hit: HitRule = DEFAULT_HIT,
) -> None:
    """Draw what was found in an image.

    Args:
        path: The file to write: ``.png``, or ``.pdf`` or ``.svg`` for text and lines as vectors.
        image: The image that ``result`` describes. Of a volume, the breast is shown through all
            its slices, and each cluster in its own slab.
        result: What to draw.
        marks: The true clusters, by which detections are told apart as found, missed and false.
        complete: Whether the image holds no cluster beyond ``marks``; only then is a detection
            called false. By default, it is taken to be so when there are marks.
        hit: When a detection finds one of them.
    """
    spots = find_spots(result, marks, bool(marks) if complete is None else complete, hit)
    _draw(partial(_surface, Path(path)), image, result, spots).save(Path(path))


def overlay_png(image: "Readable | Volume | SlabPictures", result: Result) -> bytes:
    """Return an overlay as the bytes of a PNG file.

    Args:
        image: The image that ``result`` describes, or anything that ``read_mammogram`` takes.
        result: What to draw.
    """
    raster = partial(RasterSurface, background=style.PANEL)
    shown = image if isinstance(image, SlabPictures) else read_view(image)
    return _draw(raster, shown, result, find_spots(result, (), False)).png()


def _draw(
    new_surface: Callable[[int, int], _Surface],
    image: Mammogram | Volume | SlabPictures,
    result: Result,
    spots: Sequence[Spot],
) -> _Surface:
    shown = SlabPictures.of(image) if isinstance(image, Volume) else image
    picture = shown if isinstance(shown, Mammogram) else shown.whole
    check_size(picture, result)
    viewer = Viewer(picture)
    whole = viewer.whole(MAX_BREAST_WIDTH_PX, BODY_PX)
    height, width = whole.grey.shape
    enlarged = sorted(spots, key=lambda spot: not _is_marked(spot))[:MAX_CLOSE_UPS]
    frames = _close_up_frames(len(enlarged), left=width + 2 * GAP_PX)

    content_width = round(max([width + GAP_PX, *(frame.x1 for frame in frames)])) + GAP_PX
    # Blocks are all that the paper's preset locates. Elsewhere they would only hide calcifications.
    is_located = result.unclustered is not None or any(each.specks for each in result.clusters)
    blocks = () if is_located else result.blocks
    others = [each for each in result.others or () if each.kind in style.OTHERS]
    strokes = _strokes(spots, enlarged, blocks)
    strokes += dict.fromkeys(style.OTHERS[each.kind] for each in others)
    page_width = max(content_width, MIN_WIDTH_PX, GAP_PX + legend_width(strokes))
    bottom = round(max([HEADER_PX + height, *(frame.y1 for frame in frames)]))
    surface = new_surface(page_width, bottom + FOOTER_PX)
    left = GAP_PX + (page_width - content_width) // 2
    frame = Box(left, HEADER_PX, left + width, HEADER_PX + height)

    _draw_header(surface, page_width, result, spots)
    surface.picture(_with_blocks(whole, blocks), frame)
    for other in others:
        draw_other(surface, whole, frame, other)
    _draw_spots(surface, whole, frame, spots)
    for spot, tile in zip(enlarged, frames, strict=True):
        tile = tile._replace(x0=tile.x0 + left - GAP_PX, x1=tile.x1 + left - GAP_PX)
        near = viewer
        if spot.cluster and isinstance(shown, SlabPictures):
            near = Viewer(shown.around(spot.cluster))
        view = near.close_up(spot.bounds, spot.focus, round(tile.x1 - tile.x0))
        draw_close_up(surface, view, tile, spot)
        _draw_caption(surface, tile, spot)
    draw_legend(surface, GAP_PX, bottom + 31, strokes, style.GREY)
    return surface


def _surface(path: Path, width: int, height: int) -> Surface:
    if path.suffix.lower() == ".png":
        return RasterSurface(width, height, style.PANEL)
    if path.suffix.lower() not in (".pdf", ".svg"):
        raise SettingsError(f"{path}: an overlay's name must end in .png, .pdf or .svg.")
    from cad.figures.charts.publication import VectorSurface  # matplotlib is slow to import

    return VectorSurface(width, height, style.PANEL)


def _is_marked(spot: Spot) -> bool:
    return spot.stroke in (style.FOUND, style.MISSED)


def _close_up_frames(count: int, left: int) -> list[Box]:
    """Lay out squares in one column or two: the fewer, the larger."""
    if count == 1:
        top = HEADER_PX + (BODY_PX - LONE_CLOSE_UP_PX) // 2
        return [Box(left, top, left + LONE_CLOSE_UP_PX, top + LONE_CLOSE_UP_PX)]
    rows, columns = (2, 1) if count == 2 else (2, 2) if count <= 4 else (3, 2)
    pitch = (BODY_PX + GAP_PX) // rows
    side = pitch - GAP_PX - CAPTION_PX
    corners = (
        (left + n % columns * (side + GAP_PX), HEADER_PX + CAPTION_PX + n // columns * pitch)
        for n in range(count)
    )
    return [Box(x, y, x + side, y + side) for x, y in corners]


def _draw_header(surface: Surface, width: int, result: Result, spots: Sequence[Spot]) -> None:
    right = width - GAP_PX
    surface.text(right, 36, NOTICE, TEXT_PX, style.WHITE, "right")
    room = right - 3 * GAP_PX - text_width(NOTICE, TEXT_PX)
    surface.text(GAP_PX, 36, shortened(result.image, 26, room), 26, style.WHITE)

    count = len(result.clusters)
    facts = [
        f"{count or 'No'} cluster{'' if count == 1 else 's'} at threshold {result.threshold:.3g}"
    ]
    if count > MAX_NUMBERED:
        facts[0] += f", the best {MAX_NUMBERED} numbered"
    if marked := [spot for spot in spots if _is_marked(spot)]:
        facts.append(f"{sum(spot.stroke == style.FOUND for spot in marked)} of {len(marked)} found")
    if result.slices:
        facts.append(f"{result.slices} slices: accuracy not known")
    assumed = " (assumed)" if result.spacing_source == ASSUMED else ""
    facts += [f"{result.spacing_mm:.3g} mm pixels{assumed}", f"model {result.model_name}"]
    line = shortened("  ·  ".join(facts), TEXT_PX, right - GAP_PX)
    surface.text(GAP_PX, 67, line, TEXT_PX, style.GREY)


def _draw_spots(surface: Surface, view: View, frame: Box, spots: Sequence[Spot]) -> None:
    numbered = [s for rank, s in enumerate(spots) if rank < MAX_NUMBERED or _is_marked(s)]
    for spot in reversed(spots):
        thin = replace(spot, stroke=spot.stroke._replace(width_px=0.7))
        draw_spot(surface, view, frame, spot if spot in numbered else thin)
    left_half, right_half = np.array_split(view.grey[-len(view.grey) // 8 :], 2, axis=1)
    taken = [draw_scale_bar(surface, view, frame, right=right_half.sum() <= left_half.sum())]
    corners = [view.place(np.reshape(spot.region.bounds, (2, 2)), frame) for spot in numbered]
    boxes = [grown(Box(*corner.ravel()), CLEARANCE_PX + 3) for corner in corners]
    for spot, box in zip(numbered, boxes, strict=True):
        words = f"{spot.label}: {spot.cluster.score:.2f}" if spot.cluster else spot.label
        plate = _free_place(box, text_width(words, TEXT_PX) + 8, frame, taken + boxes)
        taken.append(plate)
        surface.fill(plate, style.BLACK)
        surface.text(plate.x0 + 4, plate.y1 - 4, words, TEXT_PX, spot.stroke.colour)


def _with_blocks(view: View, blocks: Sequence[Block]) -> NDArray[np.uint8]:
    """Tint and rim the blocks, the more strongly the higher they score."""
    if not blocks:
        return view.grey
    height, width = view.grey.shape
    boxes = np.reshape([block.box for block in blocks], (-1, 2))
    placed = np.rint(view.place(boxes, Box(0, 0, width, height))).clip(0).astype(int).reshape(-1, 4)
    scores = np.zeros((height, width), np.float32)
    for (x0, y0, x1, y1), block in zip(placed.tolist(), blocks, strict=True):
        np.maximum(scores[y0:y1, x0:x1], block.score, out=scores[y0:y1, x0:x1])
    step = scores - cv2.erode(scores, np.ones((5, 5), np.uint8))
    opacity = np.maximum(BLOCK_TINT * scores, BLOCK_RIM * step)
    tissue = cv2.cvtColor(view.grey, cv2.COLOR_GRAY2RGB)
    colour = cv2.merge([np.full_like(view.grey, c) for c in ImageColor.getrgb(style.BLOCK.colour)])
    return np.asarray(cv2.blendLinear(colour, tissue, opacity, 1 - opacity), np.uint8)


def _free_place(box: Box, width: float, frame: Box, taken: Sequence[Box]) -> Box:
    """Return the place beside the box where a label covers least of what is already there."""
    height = TEXT_PX + 3
    corners = [(x, y) for y in (box.y0 - height, box.y1) for x in (box.x0, box.x1 - width)]
    corners += [(x, y) for x in (box.x1, box.x0 - width) for y in (box.y0, box.y1 - height)]
    inside = np.clip(corners, frame[:2], (frame.x1 - width, frame.y1 - height))
    places = np.hstack([inside, np.add(inside, (width, height))])[:, None]
    others = np.array(taken)
    shared = np.minimum(places[..., 2:], others[:, 2:]) - np.maximum(places[..., :2], others[:, :2])
    return Box(*places[shared.clip(0).prod(axis=2).sum(axis=1).round().argmin(), 0])


def _draw_caption(surface: Surface, tile: Box, spot: Spot) -> None:
    title = f"{spot.label}: {spot.stroke.name}"
    if spot.cluster and spot.cluster.slice:
        title = f"{spot.label}: slice {spot.cluster.slice}"  # the colour still tells the outcome
    above = tile.y0 - (33 if spot.cluster else 9)
    surface.text(tile.x0, above, title, TEXT_PX, spot.stroke.colour)
    if spot.cluster:
        words = f"score {spot.cluster.score:.2f}"
        fits = text_width(f"{title}  {words}", TEXT_PX) < tile.x1 - tile.x0
        words = words if fits else words.removeprefix("score ")
        surface.text(tile.x1, above, words, TEXT_PX, style.WHITE, "right")
        surface.text(tile.x0, tile.y0 - 9, _size(spot.cluster), TEXT_PX - 2, style.GREY)


def _size(cluster: Cluster) -> str:
    count = len(cluster.specks)
    counted = f"{count or 'no'} calcification{'' if count == 1 else 's'}"
    if cluster.extent_mm is not None:
        return f"{counted} over {cluster.extent_mm:.1f} mm" if count else f"{counted} outlined"
    return f"{f'{counted}, ' if count else ''}box of {cluster.size_mm:.0f} mm"


def _strokes(
    spots: Sequence[Spot], enlarged: Sequence[Spot], blocks: Sequence[Block]
) -> list[style.Stroke]:
    """Return the strokes that the legend must name."""
    used = {spot.stroke for spot in spots}
    used |= {style.MARK} if style.FOUND in used else set()
    used |= {style.BLOCK} if blocks else set()
    used |= {style.CALCIFICATION for spot in enlarged if spot.cluster and spot.cluster.specks}
    order = (style.FOUND, style.MARK, style.MISSED, style.FALSE, style.DETECTED, style.BLOCK)
    return [stroke for stroke in (*order, style.CALCIFICATION) if stroke in used]
