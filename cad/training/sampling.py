"""Which blocks a learner sees, and how much each counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cad.detection.blocks import Blocks
from cad.detection.methods import Method
from cad.detection.methods.specks import SpeckBlocks, Specks
from cad.features.specks.groups import GROUP_FEATURES, NOTABLE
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
from cad.training.simulated_copies import SimulatedCopy

PAPER_BLOCKS = {POSITIVE: 69, NEGATIVE: 100, UNLABELLED: 506}  # Li and Zhou, section V

_BLOCKS_PER_MARK = 6
_BLOCKS_PER_SIMULATED = 2
_SIMULATED_WEIGHT = 0.2  # of a positive block
_COPY_NEGATIVE_WEIGHT = 0.5  # its tissue is there more than once
_VISIBLE_SPECKS = 3  # a simulated cluster that shows fewer is not a fair example
_CLEAR_OF_SIMULATED_MM = 8.0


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
        return cls(features, every, np.full(count, weight), np.full(count, patient))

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


def speck_rows(measured_cases: Sequence[MeasuredCase], method: Specks) -> Rows:
    """Take the heart of each real and simulated cluster, and every block that is clear of them.

    Blocks lie only on an image's strongest specks, so the negatives are all hard ones.
    """
    parts: list[Rows] = []
    for measured_case in measured_cases:
        parts += _real_rows(measured_case, method.blocks(measured_case.measurement))
        for copy in measured_case.copies:
            parts += _simulated_rows(measured_case, copy, method.blocks(copy.measurement))
    return Rows.joined(parts)


def _real_rows(measured_case: MeasuredCase, blocks: Blocks) -> Iterator[Rows]:
    features, case = blocks.measured_points.features, measured_case.case
    labels = label_blocks(blocks, case)
    rest = ~np.isin(labels, (POSITIVE, GRAZING))
    yield Rows.of(features[rest], labels[rest], 1, case.patient)
    for mark in case.clusters:
        heart = _heart(features[in_region(blocks, mark.region)], _BLOCKS_PER_MARK)
        yield Rows.of(heart, POSITIVE, max(1, len(heart)) ** -0.5, case.patient)


def _simulated_rows(
    measured_case: MeasuredCase, copy: SimulatedCopy, blocks: SpeckBlocks
) -> Iterator[Rows]:
    features, patient = blocks.measured_points.features, measured_case.case.patient
    owner = copy.owner[blocks.specks]
    visible = np.bincount(owner[(owner >= 0) & (blocks.strength > NOTABLE)])
    for cluster in np.flatnonzero(visible >= _VISIBLE_SPECKS):
        heart = _heart(features[owner == cluster], _BLOCKS_PER_SIMULATED)
        yield Rows.of(heart, POSITIVE, _SIMULATED_WEIGHT, patient)
    clear = label_blocks(blocks, measured_case.case) == NEGATIVE
    clear &= copy.gap_mm[blocks.specks] > _CLEAR_OF_SIMULATED_MM
    yield Rows.of(features[clear], NEGATIVE, _COPY_NEGATIVE_WEIGHT, patient)


def _heart(features: NDArray[np.floating], most: int) -> NDArray[np.floating]:
    """Return the blocks with the most calcium around them: a mark also takes in bare tissue."""
    mass = features[:, GROUP_FEATURES.index("medium_mass")]
    best = np.argsort(-mass, kind="stable")[:most]
    return np.asarray(features[best[mass[best] >= mass.max(initial=0) / 2]])
