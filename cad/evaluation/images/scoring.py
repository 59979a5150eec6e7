"""Scoring one test image with the model of its fold, in every repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.core.findings import Result
from cad.core.marks import Case
from cad.detection.blocks import Blocks
from cad.detection.matching import DEFAULT_HIT, HitRule
from cad.detection.model import Model
from cad.evaluation.images.block_tally import Verdicts, flag
from cad.evaluation.images.outcomes import ImageOutcome, judge
from cad.evaluation.images.patient_folds import Repeat
from cad.training.fitting import Fit
from cad.training.labels import POSITIVE, Labels, label_blocks
from cad.training.measured_cases import MeasuredCase, Measurer


class Change(NamedTuple):
    """A positive block on which the last iteration and the supervised start disagree."""

    image: str
    x0: int
    y0: int
    x1: int
    y1: int
    score_start: float
    score_final: float
    change: str


@dataclass(frozen=True, eq=False)
class Tested:
    """One test image. The lists have an entry for each repeat; the rest are the first repeat's."""

    case: Case
    fingerprint: str
    mark_warnings: tuple[str, ...]
    result: Result
    changes: list[Change]
    outcomes: list[ImageOutcome]
    verdicts: list[Verdicts]
    sha256: str = ""


@dataclass(frozen=True, eq=False)
class Tester:
    """Tests a case. Workers call it."""

    repeats: Sequence[Repeat]
    hit: HitRule = DEFAULT_HIT
    min_calcifications: int = 0

    def __call__(self, case: Case) -> Tested:
        measured: dict[str, MeasuredCase] = {}  # by network, since each fold may have its own
        # The case keeps any annotation outside our outline of the breast: that is a miss.
        results, changes, outcomes, verdicts = [], [], [], []
        for number, repeat in enumerate(self.repeats):
            fold = repeat.fold_of[case.patient]
            scorer, threshold = repeat.judges[fold].scorer, repeat.judges[fold].threshold
            if (digest := scorer.method.measuring_digest) not in measured:
                measured[digest] = Measurer(scorer.method)(case)
            measured_case = measured[digest]
            search = repeat.judges[fold].search(measured_case.measurement)
            labels, result = (
                label_blocks(search.blocks, case),
                search.result(0.0, *_identity(scorer, fold)),
            )
            results.append(result.with_at_least(self.min_calcifications))
            changes.append(_changes(search.blocks, labels, search.staged, threshold))
            outcomes.append(judge(case, results[-1], threshold, self.hit))
            verdicts.append(Verdicts(number, fold, labels, flag(search.by_learner, threshold)))
        return Tested(
            case,
            measured_case.fingerprint,
            measured_case.warnings,
            results[0],
            changes[0],
            outcomes,
            verdicts,
            measured_case.sha256,
        )


def _identity(scorer: Fit | Model, fold: int) -> tuple[str, str]:
    """Return a name and a digest for results. A fold's model has no file, and so no digest."""
    return (scorer.name, scorer.sha256) if isinstance(scorer, Model) else (f"fold {fold + 1}", "")


def _changes(
    blocks: Blocks, labels: Labels, scores: NDArray[np.float64], threshold: float
) -> list[Change]:
    start, final = scores[0], scores[-1]
    changed = (labels == POSITIVE) & ((start >= threshold) != (final >= threshold))
    return [
        Change(
            blocks.frame.name, x0, y0, x1, y1, before, after, "gained" if after > before else "lost"
        )
        for (x0, y0, x1, y1), before, after in zip(
            blocks.boxes[changed].tolist(),
            start[changed].tolist(),
            final[changed].tolist(),
            strict=True,
        )
    ]
