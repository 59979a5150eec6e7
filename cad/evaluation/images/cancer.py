"""Cancer as the endpoint, where the data set gives a pathology."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cad.core.marks import Case
from cad.evaluation.images.detection_summary import DetectionSummary
from cad.evaluation.images.diagnosis import diagnose
from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.roc import LEVELS, roc_rows, summarise_level
from cad.evaluation.pathology import has_cancer, lesion_cancers

SUSPICION = "suspicion"


class CancerSummary:
    """The outcomes of some cases, judged by their pathology.

    Attributes:
        repeats: The same detections, on images that are positive only if they show a cancer.
    """

    def __init__(self, cases: Sequence[Case], repeats: Repeats) -> None:
        truths = list(map(has_cancer, cases))
        self.repeats = [list(map(_relabelled, outcomes, truths)) for outcomes in repeats]
        by_case = list(map(lesion_cancers, cases))
        self._lesions = [cancer for own in by_case for cancer in own]
        self._suspected = [
            _as_a_unit(outcome, place, suspicion, cancer)
            for outcome, cancers in zip(repeats[0], by_case, strict=True)
            for place, (score, suspicion, cancer) in enumerate(
                zip(outcome.lesion_scores, outcome.lesion_suspicions, cancers, strict=True)
            )
            if outcome.reports(score) and suspicion is not None
        ]

    def metrics(self, clusters: DetectionSummary, protocol: Protocol) -> dict[str, Any]:
        """Return the ``cancer`` of ``metrics.json``."""
        kinds = {"malignant": True, "benign": False, "unknown": None}
        among = {name: np.array([c is kind for c in self._lesions]) for name, kind in kinds.items()}
        return {
            "clusters": {name: clusters.of_some(own) for name, own in among.items() if own.any()},
            "classification": {level: diagnose(self.repeats, level, protocol) for level in LEVELS},
            SUSPICION: self._suspicion(),
        }

    def curves(self) -> list[dict[str, Any]]:
        """Return the rows of ``cancer_roc.csv``."""
        rows = [row for level in LEVELS for row in roc_rows(self.repeats, level)]
        return rows + [row | {"level": SUSPICION} for row in roc_rows([self._suspected], "image")]

    def _suspicion(self) -> dict[str, Any] | None:
        if not self._suspected:
            return None
        level = summarise_level([self._suspected], "image")
        known = [each for each in self._suspected if each.positive or each.complete]
        return {
            "malignant": level["positive"],
            "benign": level["negative"],
            "unknown": level["unknown"],
            "patients": len({each.patient for each in known}),
            "auc": level["auc"],
        }


def _relabelled(outcome: ImageOutcome, cancer: bool | None) -> ImageOutcome:
    bare = replace(outcome, lesion_scores=(), lesion_suspicions=(), disputed_scores=())
    scores = tuple(outcome.scores)
    return replace(bare, other_scores=scores, positive=cancer is True, complete=cancer is False)


def _as_a_unit(of: ImageOutcome, place: int, suspicion: float, cancer: bool | None) -> ImageOutcome:
    """Return a found cluster as an image of its own, whose one score is its suspicion."""
    name = f"{of.image} {place}"
    return ImageOutcome(name, of.patient, cancer is False, (), (suspicion,), 0.0, cancer is True)
