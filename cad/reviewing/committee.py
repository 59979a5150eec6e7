"""Choosing the unlabelled regions whose answers teach a model most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cad.core.geometry import PixelBox
from cad.core.marks import Case
from cad.detection.blocks import Blocks
from cad.forest import Forest
from cad.training.labels import POSITIVE, UNLABELLED, label_blocks

_LOWEST_SHARE = 0.5  # of the threshold: below that lies plain tissue, which teaches nothing
# In score, for each region already taken from a patient. One breast full of benign calcium could
# otherwise take every question.
_SAME_PATIENT_COST = 0.1
_GOLDEN_STEP = (5**0.5 - 1) / 2  # whose multiples spread evenly, however few are taken


@dataclass(frozen=True)
class Query:
    """A region that a reader could be asked about.

    Attributes:
        case: Its image.
        box: Its block, in the stored grid.
        score: The mean of the trees' votes for a cluster.
        disagreement: Twice their standard deviation: 0 if all agree, 1 if they split evenly
            between sure yes and sure no.
    """

    case: Case
    box: PixelBox
    score: float
    disagreement: float


def open_queries(case: Case, blocks: Blocks, forest: Forest) -> list[Query]:
    """Return an image's unlabelled regions, none overlapping another, the likeliest first."""
    votes = forest.tree_proba(blocks.measured_points.features)[:, :, POSITIVE].astype(np.float64)
    scores, disagreements = votes.mean(axis=1).round(4), (2 * votes.std(axis=1)).round(4)
    boxes, is_open = blocks.boxes, label_blocks(blocks, case) == UNLABELLED
    return [
        Query(case, tuple(boxes[i].tolist()), float(scores[i]), float(disagreements[i]))
        for i in _peaks(boxes, scores)
        if is_open[i]
    ]


def spread_over_scores(queries: Sequence[Query], count: int, threshold: float) -> list[Query]:
    """Pick regions whose scores spread evenly, from the best down to well below the threshold.

    Doubtful regions alone would show a model few plain clusters, and none of the false positives
    of which it is sure. A reader who stops early has answered such a spread too.
    """
    if not queries:
        return []
    scores = np.array([query.score for query in queries])
    _, patients = np.unique([query.case.patient for query in queries], return_inverse=True)
    best, costs, picked = scores.max(), np.zeros(len(queries)), []
    span = max(best - _LOWEST_SHARE * threshold, 0)
    for place in range(min(count, len(queries))):
        aim = best - span * (place * _GOLDEN_STEP % 1)
        index = int(np.argmin(np.abs(scores - aim) + costs))
        picked.append(queries[index])
        costs[patients == patients[index]] += _SAME_PATIENT_COST
        costs[index] = np.inf
    return picked


def _peaks(boxes: NDArray[np.int64], scores: NDArray[np.float64]) -> list[int]:
    """Return the best block of each place: nobody needs to be asked about a cluster's rim."""
    free = np.ones(len(boxes), dtype=bool)
    peaks = []
    for index in np.argsort(-scores, kind="stable").tolist():
        if free[index]:
            peaks.append(index)
            near, far = boxes[index, :2], boxes[index, 2:]
            free &= ((boxes[:, :2] >= far) | (boxes[:, 2:] <= near)).any(axis=1)
    return peaks
