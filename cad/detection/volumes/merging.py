"""From what overlapping slabs show to one result, in which each thing stands once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cad.core.findings import Calcification, Cluster, Result, in_reading_order
from cad.core.volume import Volume
from cad.detection.volumes.echoes import without_echoes
from cad.detection.volumes.sightings import (
    Grain,
    Seen,
    Sighting,
    apart_mm,
    box_around,
    is_echo,
    overlap,
)
from cad.detection.volumes.slabs import SLAB_MM
from cad.features.morphometry.measures import measure_cluster

_NEAR_MM = SLAB_MM / 2  # in depth: sightings with less between them are of one lesion
_STRONG = 0.5  # of a lesion's best score: a sighting with less adds nothing to it
_MARGIN_MM = 1.0


def merge(volume: Volume, slabs: Sequence[Seen], stands_for: dict[int, Grain]) -> Result:
    """Return every candidate of a volume, best first. ``stands_for`` is from ``distinct``."""
    free = {id(grain): grain for grain in stands_for.values()}
    clusters = []
    sightings = [each for slab in slabs for each in slab.sightings]
    for members in _lesions(volume, without_echoes(sightings, stands_for)):
        kept = (stands_for[id(grain)] for each in members for grain in each.grains)
        own = [free.pop(id(grain)) for grain in kept if id(grain) in free]
        own += [free.pop(id(grain)) for grain in _amid(volume, own, list(free.values()))]
        clusters.append(_cluster(volume, members, own))
    middle = slabs[len(slabs) // 2].result
    results = [slab.result for slab in slabs]
    lone = in_reading_order(_calcification(volume, grain) for grain in free.values())
    blocks = {
        b.box: b for b in sorted((b for r in results for b in r.blocks), key=lambda b: b.score)
    }
    return replace(
        middle,
        spacing_mm=volume.middle.spacing_mm,
        slices=len(volume.slices),
        clusters=tuple(clusters),
        blocks=tuple(sorted(blocks.values(), key=lambda block: -block.score)),
        unclustered=None if middle.unclustered is None else lone,
        others=None if middle.others is None else (),
    )


def _amid(volume: Volume, own: Sequence[Grain], others: Sequence[Grain]) -> list[Grain]:
    """Return those in a lesion's box and at its depth, which another slab showed best."""
    places = np.reshape([(g.calcification.x, g.calcification.y) for g in own], (-1, 2))
    margin_px = _MARGIN_MM / volume.middle.spacing_mm
    low = places.min(axis=0, initial=np.inf) - margin_px
    high = places.max(axis=0, initial=-np.inf) + margin_px

    def is_amid(grain: Grain) -> bool:
        place = grain.calcification.x, grain.calcification.y
        is_in_box = bool(((low <= place) & (place <= high)).all())
        return (
            is_in_box and apart_mm(volume, [g.focus.at for g in own], [grain.focus.at]) <= _NEAR_MM
        )

    return list(filter(is_amid, others))


def _lesions(volume: Volume, sightings: Sequence[Sighting]) -> Iterator[list[Sighting]]:
    """Yield each lesion's strong sightings, the best lesion first and its best sighting first."""

    def is_same(one: Sighting, other: Sighting) -> bool:
        return overlap(one.cluster.box, other.cluster.box) and (
            apart_mm(volume, one.indices, other.indices) <= _NEAR_MM
            or is_echo(one.focus, other.focus)
        )

    free = sorted(sightings, key=lambda each: -each.cluster.score)
    while free:
        members = [free.pop(0)]
        for member in members:  # which grows, as a long lesion runs on through the slabs
            linked = [each for each in free if is_same(member, each)]
            free = [each for each in free if not any(each is one for one in linked)]
            members += [e for e in linked if e.cluster.score > _STRONG * members[0].cluster.score]
        yield members


def _cluster(volume: Volume, members: Sequence[Sighting], grains: Sequence[Grain]) -> Cluster:
    """A blur may score as high as the lesion, so the sighting with most calcium in focus leads."""
    lead = max(members, key=lambda m: (sum(g.focus.height for g in m.grains), m.focus.height))
    indices = [grain.focus.at for grain in grains] or [lead.focus.at]
    # Of the few that a faint cluster shows, the brightest is no nearer to its middle than the rest.
    at = volume.slices[round(float(np.mean(indices)))]
    top, bottom = volume.slices[min(indices)], volume.slices[max(indices)]
    first, last = sorted((top.number, bottom.number))
    margin_px = _MARGIN_MM / at.spacing_mm
    centres = np.reshape([(g.calcification.x, g.calcification.y) for g in grains], (-1, 2))
    boxes = np.rint(np.hstack([centres - margin_px, centres + margin_px + 1])).astype(int)
    boxes = boxes.clip(0, [volume.width, volume.height] * 2)
    x0, y0, x1, y1 = box = box_around([lead.cluster.box, *map(tuple, boxes.tolist())])
    cluster = replace(
        lead.cluster,
        box=box,
        score=members[0].cluster.score,
        size_mm=round(max(x1 - x0, y1 - y0) * at.spacing_mm, 1),
        slice=at.number,
        slice_range=(first, last),
        depth_range_mm=(top.depth_mm, bottom.depth_mm),
    )
    if cluster.extent_mm is None:  # the model outlines nothing
        return cluster
    own = in_reading_order(_calcification(volume, grain) for grain in grains)
    cluster = measure_cluster(replace(cluster, per_cm2=None, linearity=None), own, at.spacing_mm)
    return cluster.described_if_outlined()


def _calcification(volume: Volume, grain: Grain) -> Calcification:
    """Return it with its slice, and measured at that slice's spacing."""
    at, found = volume.slices[grain.focus.at], grain.calcification
    scale = at.spacing_mm / grain.spacing_mm
    return replace(
        found,
        area_mm2=round(found.area_mm2 * scale**2, 4),
        diameter_mm=round(found.diameter_mm * scale, 3),
        length_mm=round(found.length_mm * scale, 3),
        width_mm=round(found.width_mm * scale, 3),
        slice=at.number,
    )
