"""What there is to judge in an exam: its detections, and its data set's annotations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cad.core.findings import CLUSTER_MEASURES, DESCRIPTORS, Cluster, ClusterIndex, Result
from cad.core.geometry import Box, along_edges
from cad.core.marks import Case, Mark
from cad.core.study import PLAIN
from cad.errors import CadError
from cad.exams.pairing import nipple_mm
from cad.exams.stage import with_partners
from cad.figures.drawing.elements import outlines
from cad.io.results.folder import load_result
from cad.io.results.manifest import Filed
from cad.reviewing.answers import DISPUTED, origin_of
from cad.reviewing.modes import Mode
from cad.reviewing.sources import Listed
from cad.reviewing.worklist import Worklist

Json = dict[str, Any]

_NO_RESULT = "It has not been searched, so it has no detections."  # the cause may hold a path


def describe_images(worklist: Worklist, images: Sequence[int]) -> list[Json]:
    """Return an exam's images as the viewer takes them.

    Coordinates are in the stored grid, and a whole number is the edge of a pixel.

    Args:
        worklist: Of the review.
        images: The exam's, as indices into the work list's images.
    """
    listed = {index: _verified(worklist.images[index]) for index in images}
    described: dict[int, dict[str, Any]] = {}
    searched = {}
    for index, (case, filed, _) in listed.items():
        unsearched = listed[index].why_unsearched if worklist.has_results else ""
        described[index] = {
            "id": index,
            "name": worklist.names[index],
            "laterality": case.laterality,
            "view": case.view,
            "variant": case.variant,
            "findings": [],
            "others": [],
            "notes": list(_notes(case)),
            "positive": case.positive,
        }
        own = described[index]
        try:
            if filed and filed.is_done:
                result = load_result(Path(), filed)
                own |= _from_result(result)
                said = [*result.warnings, *(() if worklist.mode.is_masked else filed.warnings)]
                # The advice to give a spacing no longer holds once one is given.
                own["notes"] += [e for e in said if not (case.spacing_mm and "--spacing" in e)]
                searched[index] = filed if filed.search else replace(filed, case=case)
        except CadError as error:
            unsearched = str(error)
        if unsearched:
            own["notes"].insert(0, _NO_RESULT if worklist.mode.is_masked else unsearched)
        own["unsearched"] = bool(unsearched)
        own["findings"] += _annotations(case, worklist.mode)
    for (image, cluster), (other, partner) in _partners(searched):
        origin = described[other]["findings"][partner]["origin"]
        described[image]["findings"][cluster]["partner"] = {"image": other, "origin": origin}
    return list(described.values())


def _verified(image: Listed) -> Listed:
    """Its file may have been replaced while the viewer was running."""
    return image._replace(filed=image.filed and image.filed.checked())


def _partners(searched: dict[int, Filed]) -> Iterator[tuple[ClusterIndex, ClusterIndex]]:
    """Yield the image and cluster of each paired cluster, with those of its partner."""
    images = list(searched.values())
    if not all(each.search for each in images):  # with no manifest, no pairs were stored
        images = with_partners(images, partial(load_result, Path()))
    by_name = {each.case.name: index for index, each in zip(searched, images, strict=True)}
    for index, filed in zip(searched, images, strict=True):
        for cluster, (other, partner) in filed.partners.items():
            if other in by_name and partner < searched[by_name[other]].clusters:
                yield (index, cluster), (by_name[other], partner)


def _from_result(result: Result) -> Json:
    others = [
        {
            "kind": each.kind,
            "box": each.box,
            "slice": each.slice,
            "outlines": [along_edges(outline).tolist() for outline in each.outlines],
        }
        for each in result.others or ()
    ]
    return {
        "resultSize": (result.width, result.height),
        "resultSpacingMm": result.spacing_mm,
        "findings": list(_detections(result)),
        "others": others,
    }


def _detections(result: Result) -> Iterator[Json]:
    for rank, cluster in enumerate(result.clusters, start=1):
        measures = {name: getattr(cluster, name) for name in (*CLUSTER_MEASURES, *DESCRIPTORS)}
        measures["nipple_mm"] = nipple_mm(result, cluster)
        yield {
            **_finding("detection", rank, Box(*cluster.box), cluster.slice),
            "sliceRange": cluster.slice_range,
            "score": cluster.score,
            "measures": {name: value for name, value in measures.items() if value is not None},
            "calcifications": _calcifications(cluster),
        }


def _calcifications(cluster: Cluster) -> list[Json]:
    """Return their centres, with their outlines if the model gives any."""
    outlined = [
        {
            "centre": along_edges((each.x, each.y)).tolist(),
            "outline": along_edges(each.outline).tolist(),
            "slice": each.slice,
        }
        for each in cluster.calcifications
    ]
    return outlined or [{"centre": along_edges(point).tolist()} for point in cluster.specks]


def _annotations(case: Case, mode: Mode) -> Iterator[Json]:
    """Who drew a disputed finding, and what they said of it, would sway the one who settles it."""
    kind, marks = (DISPUTED, case.disputed) if mode.disputed else ("annotation", case.clusters)
    for number, mark in enumerate(marks, start=1):
        yield {
            **_finding(kind, number, mark.region.bounds, slice_of(mark, case)),
            "outlines": [path.round(1).tolist() for path in outlines(mark.region)],
            "columns": {} if mode.disputed else dict(mark.extra),
        }


def slice_of(mark: Mark, case: Case) -> int | None:
    """Return an annotation's slice. Some tools number one in a 2D image too."""
    return None if case.kind == PLAIN else mark.slice


def _finding(kind: str, number: int, box: Box, at: int | None) -> Json:
    place = {"box": list(map(float, box))} | ({"slice": at} if at else {})
    return {"kind": kind, "number": number, "origin": origin_of(kind, box, at), **place}


def _notes(case: Case) -> Iterator[str]:
    if case.is_normal:
        yield "The data set calls this image normal."
    if case.positive:
        yield "The data set says that this image holds a cluster, but not where."
