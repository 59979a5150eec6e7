"""From what was drawn to clusters, once the image's size and spacing are known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cad.core.findings import BENIGN
from cad.core.geometry import Box, Circle, Region
from cad.errors import CadError, DatasetError
from cad.io.annotations.filling import filled_spans, region_of
from cad.io.annotations.labels import MEANINGS_FILE, Kind, Label, Meaning, kind_of, telling
from cad.io.annotations.lesions import Outline, look_alikes, same_lesions
from cad.io.annotations.masks import Layer, Layers, MaskFile, mask_layers
from cad.io.annotations.readers import pooled, reader_in, reader_named
from cad.io.annotations.regions import (
    LEAST_CALCIFICATIONS,
    LINK_MM,
    MAX_PARTS,
    SPECK_MM,
    box_around,
    group_specks,
    length_px,
)
from cad.io.annotations.shapes import Drawing, Form, Shape, Target
from cad.io.datasets.listing import UNPLACED_CALCIUM, Entry
from cad.io.datasets.readings import source_of
from cad.io.images.header import MAX_PIXELS

POINT_RADIUS_MM = 5.0  # of the cluster that a lone point stands for: most are about 1 cm across

_OF_A_REGION = {Label.NORMAL: Label.CLEAR, Label.POSITIVE: Label.CLUSTER}
_OF_THE_IMAGE = {Label.CLUSTER: Label.POSITIVE, Label.CALCIFICATION: Label.POSITIVE}
_PLACED = (Label.CLUSTER, Label.CALCIFICATION, Label.CLEAR)
_COUNTED_ONCE = "A cluster that another table or file outlines too is counted once."
_COUNTED_TWICE = (
    "Two outlines in one table or file are nearly the same, and count as two clusters. If two "
    "readers drew them, add a column named reader, or give each reader a file."
)


def placed(entry: Entry, target: Target) -> list[Entry]:
    """Check an entry against its image, and replace a mask or a drawing by its regions."""
    size = target.width, target.height
    if entry.size and entry.size != size:
        raise DatasetError(
            f"{entry.where}: was drawn on an image of {entry.size[0]} x {entry.size[1]} pixels, "
            f"but {target.name} is {size[0]} x {size[1]}. Use the image at the size it was read at."
        )
    if entry.calcium is not None:
        return _of_calcium(entry, entry.calcium, target)
    if isinstance(entry.region, MaskFile):
        return list(_of_mask(entry, entry.region, target))
    if isinstance(entry.region, Drawing):
        return list(_of_drawing(entry, entry.region, target))
    if entry.region is not None:
        _check_inside(entry.region.bounds, entry.where, target)
        _check_size(entry.region, entry.where)
    return [entry]


def grouped(entries: Sequence[Entry], spacing_mm: float) -> list[Entry]:
    """Replace a reader's points and single calcifications by the clusters that they form.

    Each source's are grouped apart, or two marks of one calcification would count as two.
    """
    kept = [entry for entry in entries if not entry.is_speck]
    outlines = [e.region for e in kept if e.label is Label.CLUSTER and isinstance(e.region, Region)]
    by_source: dict[str, list[tuple[Entry, Region]]] = defaultdict(list)
    for entry in entries:
        speck = entry.region if entry.is_speck and isinstance(entry.region, Region) else None
        if speck and not any(outline.contains(*speck.centre) for outline in outlines):
            by_source[source_of(entry)].append((entry, speck))
    scattered = []
    for specks in by_source.values():
        for group in group_specks([region for _, region in specks], spacing_mm):
            members = [specks[index] for index in group]
            is_calcium = all(entry.label is Label.CALCIFICATION for entry, _ in members)
            if is_calcium and len(group) < LEAST_CALCIFICATIONS:
                scattered.append(members[0][0])
                kept += [
                    replace(entry, label=None, region=None, calcium=region, kind=BENIGN)
                    for entry, region in members
                ]
            else:
                kept.append(_cluster_of(members, spacing_mm))
    if scattered and not any(entry.label is Label.CLUSTER for entry in kept):
        doubt = (
            f"Fewer than {LEAST_CALCIFICATIONS} calcifications within {LINK_MM:g} mm of each other "
            "are no cluster, so the image stays unmarked."
        )
        kept.append(replace(scattered[0], label=Label.UNMARKED, region=None, doubts=(doubt,)))
    return kept


def without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    """Keep once a lesion that several of one reader's tables or files outline."""
    outlined = {
        index: Outline(entry.region, source_of(entry), entry.file, entry.slice)
        for index, entry in enumerate(entries)
        if entry.label is Label.CLUSTER and isinstance(entry.region, Region)
    }
    kept, indices = list(entries), list(outlined)
    for lesion in same_lesions(list(outlined.values())):
        best, *repeats = members = [indices[member] for member in lesion]
        kept[best] = replace(kept[best], extra=pooled([entries[at].extra for at in members]))
        for index in repeats:
            entry = entries[index]
            is_news = (
                outlined[index].source != outlined[best].source
            )  # rather than a row given twice
            doubts = (*entry.doubts, *[_COUNTED_ONCE] * is_news)
            kept[index] = replace(entry, label=None, region=None, doubts=doubts)
    unsigned = [
        index
        for index in indices
        if kept[index].region and (kept[index].table or kept[index].file)
        if not reader_in(kept[index].extra)
    ]
    for member in look_alikes([outlined[index] for index in unsigned]):
        kept[unsigned[member]] = _doubting(kept[unsigned[member]], _COUNTED_TWICE)
    return kept


def _cluster_of(members: Sequence[tuple[Entry, Region]], spacing_mm: float) -> Entry:
    first, region = members[0]
    if len(members) > 1:
        box = box_around((each for _, each in members), spacing_mm)
        return replace(first, label=Label.CLUSTER, region=box)
    if isinstance(region, Box) and length_px(region) <= 1:
        disc = Circle(*region.centre, POINT_RADIUS_MM / spacing_mm)
        doubt = f"A lone point is taken as a cluster {2 * POINT_RADIUS_MM:g} mm across."
        return replace(first, region=disc, doubts=(*first.doubts, doubt))
    return first


def _doubting(entry: Entry, doubt: str) -> Entry:
    return replace(entry, doubts=(*entry.doubts, doubt)) if doubt else entry


def _by(entry: Entry, reader: str) -> Entry:
    return replace(entry, extra={"reader": reader, **entry.extra}) if reader else entry


def _said(entry: Entry, meaning: Meaning, region: Region | None = None) -> Entry:
    entry = _doubting(entry, meaning.doubt)
    label = _OF_A_REGION.get(meaning.label, meaning.label) if meaning.label and region else None
    if label not in _PLACED:
        calcium = region if meaning.kind else None
        return replace(entry, label=meaning.label, region=None, calcium=calcium, kind=meaning.kind)
    return replace(entry, label=label, region=region)


def _sized(entry: Entry, target: Target, *, single: bool = False) -> Entry:
    """Tell a single calcification from a cluster by its length."""
    if entry.label is Label.CLEAR or not isinstance(entry.region, Region):
        return entry
    length = length_px(entry.region)
    if length <= 1 or length * target.spacing_mm <= (LINK_MM if single else SPECK_MM):
        return replace(entry, is_speck=True)
    return replace(entry, label=Label.CLUSTER)


def _of_drawing(entry: Entry, drawing: Drawing, target: Target) -> Iterator[Entry]:
    try:
        shapes = drawing.placed(target)
    except ValueError as error:
        raise DatasetError(f"{entry.where}: {error}") from error
    if not shapes:
        yield _said(entry, Meaning(None) if drawing.is_unused else entry.vocabulary.of_nothing())
    _check_limits(shapes, entry.where, target)
    for shape in shapes:
        meaning, signed = entry.vocabulary.meaning(shape.name), _by(entry, shape.reader)
        if shape.form is Form.UNREAD:
            yield _said(entry, Meaning(Label.UNMARKED, shape.doubt))
        elif shape.form is Form.WHOLE_IMAGE:
            label = meaning.label and _OF_THE_IMAGE.get(meaning.label, meaning.label)
            yield _said(signed, meaning._replace(label=label))
        elif meaning.kind:
            try:
                yield _said(signed, meaning, _region(shape, entry.where, target))
            except DatasetError:
                yield _said(_doubting(signed, UNPLACED_CALCIUM), meaning)
        elif meaning.label not in (*_PLACED, *_OF_A_REGION):
            yield _said(signed, meaning)
        else:
            own = _doubting(signed, shape.doubt)
            said = _said(own, meaning, _region(shape, entry.where, target))
            yield _sized(said, target, single=shape.single)


def _of_calcium(entry: Entry, outline: Region | MaskFile, target: Target) -> list[Entry]:
    bare = replace(entry, calcium=None)
    try:
        if isinstance(outline, MaskFile):
            parts = (part for layer in mask_layers(outline, target).drawn for part in layer.parts)
            return [replace(entry, calcium=part) for part in parts] or [bare]
        _check_inside(outline.bounds, entry.where, target)
        _check_size(outline, entry.where)
    except CadError:
        return [_doubting(bare, UNPLACED_CALCIUM)]
    return [entry]


def _region(shape: Shape, where: str, target: Target) -> Region:
    for each in (shape, *shape.parts):
        _check_inside(Box(*each.points.min(axis=0), *each.points.max(axis=0)), where, target)
    if shape.holes and (np.ptp(shape.points, axis=0) >= (target.width, target.height)).all():
        raise DatasetError(f"{where}: selects all but its holes. Invert the selection.")
    try:
        region = region_of(shape, target.spacing_mm)
    except ValueError as error:
        raise DatasetError(f"{where}: a shape's mask {error}. Draw it again.") from error
    _check_size(region, where)
    return region


def _of_mask(entry: Entry, mask: MaskFile, target: Target) -> Iterator[Entry]:
    layers = mask_layers(mask, target)
    if not layers.drawn:
        yield _said(entry, _of_a_blank(layers, entry, mask))
    entry = _doubting(entry, layers.doubt)
    for layer in layers.drawn:
        meaning = _meaning_of(layer, layers.drawn, entry, mask)
        if not layer.parts:
            yield _said(entry, Meaning(None, meaning.doubt))
        for part in layer.parts:
            said = _said(_by(entry, reader_named(layer.name)), meaning, part)
            yield said if mask.one_mark else _sized(said, target)


def _of_a_blank(layers: Layers, entry: Entry, mask: MaskFile) -> Meaning:
    if not mask.empty_is_normal:
        raise DatasetError(
            f"{entry.where}: the mask {mask.path} is blank. "
            "Draw the cluster, or label the row normal."
        )
    if not layers.is_whole:
        return Meaning(None, "A blank mask of only a part of its image does not make it normal.")
    names = (telling(name, mask.name) for name in layers.names or [""])
    if not any(entry.vocabulary.meaning(name).label in _PLACED for name in names):
        return Meaning(None)
    return entry.vocabulary.of_nothing()


def _meaning_of(layer: Layer, layers: Sequence[Layer], entry: Entry, mask: MaskFile) -> Meaning:
    """A level means what the user, the mask or its file's name says; else what its row does."""
    if stated := entry.vocabulary.stated(layer.level):
        return Meaning(stated)
    meaning = Meaning(entry.label)
    names = (name for name in (layer.name, mask.name) if kind_of(name) is not Kind.UNNAMED)
    if entry.label is Label.CLUSTER and (name := next(names, "")):
        meaning = entry.vocabulary.meaning(name)
        # A mask of a mass does not say that anyone looked for calcifications.
        meaning = meaning._replace(label=None) if meaning.label is Label.OTHER else meaning
    if len(layers) > 1 and kind_of(layer.name) is Kind.UNNAMED and not meaning.doubt:
        levels = ", ".join(each.level for each in layers[:4]) + ", ..." * (len(layers) > 4)
        doubt = f"A mask has several levels ({levels}), and all count alike. If one is no cluster, "
        return meaning._replace(doubt=f"{doubt}remove it, or say so in {MEANINGS_FILE}.")
    return meaning


def _check_limits(shapes: Sequence[Shape], where: str, target: Target) -> None:
    size = target.width, target.height
    count = sum(len(shape.parts) or 1 for shape in shapes)
    areas = (np.minimum(span, size).prod() for span in filled_spans(shapes))
    if count > MAX_PARTS or sum(areas) > MAX_PIXELS:
        raise DatasetError(
            f"{where}: is over the limit of {MAX_PARTS:,} shapes, or of {MAX_PIXELS // 10**6} "
            "megapixels in them. Keep only the calcifications."
        )


def _check_inside(bounds: Box, where: str, target: Target) -> None:
    """An annotation may hang over the edge, as at the chest wall, but its middle may not."""
    x, y = bounds.centre
    fits = length_px(bounds) <= 2 * max(target.width, target.height)
    if not (fits and 0 <= x <= target.width and 0 <= y <= target.height):
        raise DatasetError(
            f"{where}: the annotation at ({x:g}, {y:g}) is outside {target.name}, which is "
            f"{target.width} x {target.height} pixels. "
            "Give x as the column and y as the row, from the top left."
        )


def _check_size(region: Region, where: str) -> None:
    x0, y0, x1, y1 = region.bounds
    if round(min(x1 - x0, y1 - y0), 6) < 1:
        raise DatasetError(
            f"{where}: the {'circle' if isinstance(region, Circle) else 'box'} is under a pixel "
            f"wide ({x1 - x0:.3g} x {y1 - y0:.3g}). Coordinates are pixels, not shares of the "
            "image or millimetres."
        )
