"""Galleries of close-ups: choosing them by a stated rule, cropping them, and laying them out."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cad.batch.workers import Workers, map_images
from cad.core import NOTICE
from cad.core.geometry import Box
from cad.core.volume import Volume
from cad.detection.matching import match
from cad.detection.volumes.pictures import slab_at
from cad.figures import style
from cad.figures.charts.publication import VectorSurface
from cad.figures.drawing.elements import TEXT_PX, draw_close_up, draw_legend
from cad.figures.drawing.spots import Spot, find_spots
from cad.figures.drawing.surface import RasterSurface, shortened, text_width
from cad.figures.drawing.views import View, Viewer
from cad.figures.saved import Entry, Picture
from cad.io.names import image_stem

COLUMNS = 6
MAX_TILES = 2 * COLUMNS  # in a section: three sections then fill a page
TILE_PX, GAP_PX, CAPTION_PX, HEADING_PX, FOOTER_PX = 236, 12, 54, 46, 46
LINE_PX = 24
WIDTH_PX = COLUMNS * (TILE_PX + GAP_PX) + GAP_PX
CROP_PX = 320  # stored pixels: what a tile holds without loss when printed at 300 dpi
JPEG_QUALITY = 92


@dataclass(frozen=True)
class Tile:
    """A spot in an image, and its close-up once that has been cropped."""

    picture: Picture
    spot: Spot
    caption: str
    view: View | None = field(default=None, repr=False)


class Section(NamedTuple):
    """Tiles under a title, and a note on how many they are of how many, and how chosen."""

    title: str
    note: str
    tiles: Sequence[Tile]


def outcome_sections(entries: Sequence[Entry]) -> list[Section]:
    """Choose found and missed clusters, and false positives. Nothing is picked for looking good."""
    tiles = defaultdict(list)
    has_normals = any(entry.case.is_normal for entry in entries)
    for entry in entries:
        spots = find_spots(entry.result, entry.case.clusters, entry.case.complete, entry.hit)
        for spot in spots:
            # False positives come from the same images as the FROC counts them on.
            if spot.stroke != style.FALSE or entry.case.is_normal or not has_normals:
                tiles[spot.stroke].append(_tile(entry, spot))
    found = sorted(tiles[style.FOUND], key=_score, reverse=True)
    kind = "normal" if has_normals else "marked"
    unit = "volume" if all(entry.result.slices for entry in entries) else "image"
    false = _top_section(f"False positives on {kind} {unit}s", tiles[style.FALSE])
    if not (found or tiles[style.MISSED]):  # labels without regions
        return [
            *best_sections([e for e in entries if e.case.positive], "On positive images"),
            false,
        ]
    return [
        spread_section("Found", found, "from the highest score to the lowest"),
        spread_section("Missed", tiles[style.MISSED], "through the data set"),
        false,
    ]


def best_sections(entries: Sequence[Entry], title: str = "Clusters") -> list[Section]:
    """Choose the highest-scoring clusters, where there are no annotations to judge them by."""
    tiles = [_tile(entry, spot) for entry in entries for spot in find_spots(entry.result)]
    return [_top_section(title, tiles)] if entries else []


def _tile(entry: Entry, spot: Spot) -> Tile:
    caption = f"score {spot.cluster.score:.4g}" if spot.cluster else _why_missed(entry, spot)
    if entry.result.slices and spot.slice:
        caption = f"slice {spot.slice}: {caption.removeprefix('score ')}"
    return Tile(entry.picture, spot, caption)


def _why_missed(entry: Entry, spot: Spot) -> str:
    marks, clusters = entry.case.clusters, entry.result.clusters + entry.weaker
    finders = match(marks, clusters, entry.result.spacing_mm, entry.hit)
    for mark, index in zip(marks, finders, strict=True):
        if mark.region is spot.region and index is not None:
            return f"score {clusters[index].score:.4g}, too low"
    return "not detected"


def _top_section(title: str, tiles: Sequence[Tile]) -> Section:
    best = sorted(tiles, key=_score, reverse=True)[:MAX_TILES]
    return Section(title, _note(len(tiles), "with the highest scores"), best)


def spread_section(title: str, tiles: Sequence[Tile], order: str) -> Section:
    """Return a section of all the tiles, or of some taken at even steps."""
    chosen = np.linspace(0, len(tiles) - 1, min(len(tiles), MAX_TILES)).round().astype(int)
    return Section(title, _note(len(tiles), f"at even steps {order}"), [tiles[i] for i in chosen])


def _note(total: int, rule: str) -> str:
    if total > MAX_TILES:
        return f"{MAX_TILES} of {total:,}, {rule}"
    return f"all {total}" if total > 1 else "the only one" if total else "none"


def _score(tile: Tile) -> float:
    return tile.spot.cluster.score if tile.spot.cluster else 0


class _Crops(NamedTuple):
    """The tiles of one image, as an item of work."""

    picture: Picture
    spots: list[Spot]

    @property
    def path(self) -> Path:
        return self.picture.case.path


def _crop(work: _Crops) -> list[View]:
    image = work.picture.read()
    if isinstance(image, Volume):
        viewers: Iterable[Viewer] = (Viewer(slab_at(image, spot.slice)) for spot in work.spots)
    else:
        viewers = repeat(Viewer(image))
    pairs = zip(work.spots, viewers, strict=False)
    return [viewer.close_up(spot.bounds, spot.focus, CROP_PX) for spot, viewer in pairs]


def cropped(sections: Sequence[Section], workers: Workers, problems: list[str]) -> list[Section]:
    """Give each tile its view, reading each image once. One that cannot be read has none."""
    work: dict[Path, _Crops] = {}
    for tile in (tile for section in sections for tile in section.tiles):
        work.setdefault(tile.picture.case.path, _Crops(tile.picture, [])).spots.append(tile.spot)
    views = {}
    for outcome in map_images(_crop, work.values(), workers=workers, title="Cropping"):
        views[outcome.item.path] = iter(outcome.value or ())
        if outcome.error:
            problems.append(outcome.error)
    return [
        section._replace(
            tiles=[replace(t, view=next(views[t.picture.case.path], None)) for t in section.tiles]
        )
        for section in sections
    ]


def draw_gallery(sections: Sequence[Section], remark: str, *, names: bool) -> VectorSurface:
    """Lay the sections out as lettered panels, under pseudonyms or the files' ``names``."""
    pitch = TILE_PX + CAPTION_PX
    heights = [HEADING_PX + -(-len(section.tiles) // COLUMNS) * pitch for section in sections]
    lines = _wrapped(f"{remark} {NOTICE}")
    surface = VectorSurface(WIDTH_PX, sum(heights) + FOOTER_PX + LINE_PX * len(lines), style.WHITE)
    top = 0
    for letter, section, height in zip("abc", sections, heights, strict=False):
        heading = f"{f'({letter}) ' if len(sections) > 1 else ''}{section.title}: {section.note}"
        surface.text(GAP_PX, top + HEADING_PX - 14, heading, TEXT_PX + 3, style.BLACK)
        for number, tile in enumerate(section.tiles):
            row, column = divmod(number, COLUMNS)
            x, y = GAP_PX + column * (TILE_PX + GAP_PX), top + HEADING_PX + row * pitch
            _draw_tile(surface, Box(x, y, x + TILE_PX, y + TILE_PX), tile, names)
        top += height
    draw_legend(surface, GAP_PX, top + 26, _strokes(sections), style.BLACK)
    for number, line in enumerate(lines):
        y = top + 58 + LINE_PX * number
        surface.text(WIDTH_PX - GAP_PX, y, line, TEXT_PX, style.DARK_GREY, "right")
    return surface


def _wrapped(words: str) -> list[str]:
    """Break a text into the longest lines that fit the gallery."""
    ways = (textwrap.wrap(words, letters) for letters in range(len(words), 0, -1))
    room_px = WIDTH_PX - 2 * GAP_PX
    return next(way for way in ways if all(text_width(line, TEXT_PX) <= room_px for line in way))


def _strokes(sections: Sequence[Section]) -> list[style.Stroke]:
    """Return the kinds of line in a gallery, in the order in which they first appear."""
    spots = [tile.spot for section in sections for tile in section.tiles]
    strokes = (each for spot in spots for each in (spot.stroke, style.MARK if spot.mark else None))
    counted = (style.CALCIFICATION for spot in spots if spot.cluster and spot.cluster.specks)
    return list(dict.fromkeys(filter(None, (*strokes, *counted))))


def _draw_tile(surface: VectorSurface, frame: Box, tile: Tile, named: bool) -> None:
    if tile.view:
        draw_close_up(surface, tile.view, frame, tile.spot)
    else:
        surface.fill(frame, style.PANEL)
        surface.text(*frame.centre, "image not read", TEXT_PX, style.GREY, "center")
    surface.text(frame.x0, frame.y1 + 21, tile.caption, TEXT_PX, style.BLACK)
    case = tile.picture.case
    name = shortened(
        image_stem(case.alias or case.name) if named else case.caption, TEXT_PX - 2, TILE_PX
    )
    surface.text(frame.x0, frame.y1 + 42, name, TEXT_PX - 2, style.DARK_GREY)


def tile_jpeg(view: View, spot: Spot) -> bytes:
    """Return one close-up, for a page."""
    surface, file = RasterSurface(CROP_PX, CROP_PX, style.BLACK), BytesIO()
    draw_close_up(surface, view, Box(0, 0, CROP_PX, CROP_PX), spot)
    surface.image.save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return file.getvalue()
