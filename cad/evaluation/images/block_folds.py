"""The paper's protocol: folds of blocks. It leaks, since one patient is on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cad.detection.methods import Method
from cad.errors import DatasetError
from cad.evaluation.images.block_tally import BlockTally, Verdicts, flag
from cad.evaluation.images.protocol import Protocol
from cad.training.fitting import MAJORITY, fit_rows
from cad.training.labels import NEGATIVE, POSITIVE, UNLABELLED, label_blocks
from cad.training.measured_cases import MeasuredCase
from cad.training.pool import is_annotated
from cad.training.presets import Preset
from cad.training.sampling import Rows, paper_sample

LEAK_WARNING = (
    "--split block leaks: blocks of one patient, and of one cluster, are on both sides of a fold, "
    "so its rates flatter. Use it only to compare with the paper."
)


def tally_block_folds(
    measured_cases: Sequence[MeasuredCase], preset: Preset, protocol: Protocol
) -> BlockTally:
    """Cross-validate the paper's sample of blocks, and test the other blocks beside it."""
    method = preset.method()
    truth, annotated = _every_block(measured_cases, method)
    if (positives := int((truth.labels == POSITIVE).sum())) < protocol.folds:
        raise DatasetError(
            f"Only {positives} blocks are positive. Mark more, or use fewer --folds."
        )
    as_in_paper = replace(truth, labels=np.where(annotated, truth.labels, np.int8(UNLABELLED)))
    tally = BlockTally(protocol)
    threshold = MAJORITY if protocol.threshold is None else protocol.threshold
    for repeat in range(protocol.repeats):
        random = protocol.random(repeat)
        sampled = paper_sample(as_in_paper.labels, random)
        labelled = sampled & (as_in_paper.labels != UNLABELLED)
        strata = [
            labelled & (truth.labels == POSITIVE),
            labelled & (truth.labels == NEGATIVE),
            ~sampled,
        ]
        for fold, held in enumerate(_deal(strata, protocol.folds, random)):
            fitted = fit_rows(
                as_in_paper[sampled & ~held], method, preset, protocol.fold_seed(repeat, fold)
            )
            flags = flag(fitted.staged_scores(truth.features[held]), threshold)
            in_sample = np.where(labelled[held], truth.labels[held], np.int8(UNLABELLED))
            tally.add("sampled", Verdicts(repeat, fold, in_sample, flags))
            tally.add("all", Verdicts(repeat, fold, truth.labels[held], flags))
    return tally


def _every_block(
    measured_cases: Sequence[MeasuredCase], method: Method
) -> tuple[Rows, NDArray[np.bool_]]:
    """Return all blocks with their true labels, and which of them lie on annotated images."""
    parts = []
    for measured_case in measured_cases:
        blocks, case = method.blocks(measured_case.measurement), measured_case.case
        parts.append(
            Rows.of(blocks.measured_points.features, label_blocks(blocks, case), 1, case.patient)
        )
    annotated = [is_annotated(measured_case.case) for measured_case in measured_cases]
    return Rows.joined(parts), np.repeat(annotated, [len(part.labels) for part in parts])


def _deal(
    strata: Sequence[NDArray[np.bool_]], folds: int, random: np.random.Generator
) -> Iterator[NDArray[np.bool_]]:
    """Yield each fold's blocks. Those in no stratum, the unlabelled sample, are never tested."""
    order = np.concatenate([random.permutation(np.flatnonzero(stratum)) for stratum in strata])
    for fold in range(folds):
        held = np.zeros(len(strata[0]), dtype=bool)
        held[order[fold::folds]] = True
        yield held
