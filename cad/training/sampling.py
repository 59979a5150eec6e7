"""Which blocks a learner sees, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight

from cad.detection.methods import Method
from cad.training.labels import (
    GRAZING,
    NEGATIVE,
    POSITIVE,
    UNLABELLED,
    Labels,
    in_region,
    label_blocks,
)
from cad.training.measured_cases import MeasuredCase
from cad.training.pool import is_annotated

PAPER_BLOCKS = {POSITIVE: 69, NEGATIVE: 100, UNLABELLED: 506}  # Li and Zhou, section V
_TUTORED_ROWS, _TUTORED_LOGITS = 1000, (-5.0, 6.0)


@dataclass(frozen=True, eq=False)
class Rows:
    """Blocks as a learner takes them."""

    features: NDArray[np.floating]
    labels: Labels
    weights: NDArray[np.float64]
    patients: NDArray[np.str_]

    @classmethod
    def of(
        cls, features: NDArray[np.floating], labels: ArrayLike, weight: float, patient: str
    ) -> "Rows":
        """Make rows of one weight and one patient."""
        count = len(features)
        every = np.broadcast_to(labels, count).astype(np.int8)
        return cls(features, every, np.full(count, float(weight)), np.full(count, patient))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """Return all the parts' rows."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Rows":
        return Rows(*(column[chosen] for column in vars(self).values()))


def paper_sample(labels: Labels, random: np.random.Generator) -> NDArray[np.bool_]:
    """Choose every positive block, and others in the paper's proportions, as far as they go."""
    chosen = labels == POSITIVE
    scale = chosen.sum() / PAPER_BLOCKS[POSITIVE]
    for label in (NEGATIVE, UNLABELLED):
        shuffled = random.permutation(np.flatnonzero(labels == label))
        chosen[shuffled[: round(scale * PAPER_BLOCKS[label])]] = True
    return np.asarray(chosen)


def paper_rows(
    measured_cases: Sequence[MeasuredCase], method: Method, random: np.random.Generator
) -> Rows:
    """Sample as the paper does. It has no class of normal images, so those are unlabelled."""
    parts = []
    for measured_case in measured_cases:
        blocks, case = method.blocks(measured_case.measurement), measured_case.case
        labels = label_blocks(blocks, case) if is_annotated(case) else UNLABELLED
        parts.append(Rows.of(blocks.measured_points.features, labels, 1, case.patient))
    rows = Rows.joined(parts)
    return rows[paper_sample(rows.labels, random)]


def candidate_rows(measured_cases: Sequence[MeasuredCase], method: Method) -> Rows:
    """Take the best block of each annotation, and every block that is clear of them all.

    Blocks lie only where the method suspects a lesion, so the negatives are all hard ones. The
    two classes weigh the same in all.
    """
    lead = method.feature_names.index(method.lead_feature)
    parts = []
    for measured_case in measured_cases:
        blocks, case = method.blocks(measured_case.measurement), measured_case.case
        features, labels = blocks.measured_points.features, label_blocks(blocks, case)
        kept = ~np.isin(labels, (POSITIVE, GRAZING))
        for mark in case.clusters:  # an outline also takes in plain tissue
            inside = np.flatnonzero(in_region(blocks, mark.region))
            kept[inside[np.argsort(-features[inside, lead], kind="stable")[:1]]] = True
        parts.append(Rows.of(features[kept], labels[kept], 1, case.patient))
    rows = Rows.joined(parts)
    known = rows.labels != UNLABELLED
    if known.any():
        rows.weights[known] = compute_sample_weight("balanced", rows.labels[known])
    return rows


def tutored(rows: Rows, method: Method, random: np.random.Generator) -> Rows:
    """Add unlabelled copies of rows, in each of which the network's log odds are drawn anew.

    The network labels those for the trees, which so learn to follow it through its whole range.
    From a few lesions alone they would rank clusters worse than it does.
    """
    drawn = random.integers(len(rows.labels), size=_TUTORED_ROWS)
    features = rows.features[drawn]
    lead = method.feature_names.index(method.lead_feature)
    features[:, lead] = random.uniform(*_TUTORED_LOGITS, _TUTORED_ROWS)
    copies = replace(Rows.of(features, UNLABELLED, 1, ""), patients=rows.patients[drawn])
    return Rows.joined([rows, copies])
