"""Fitting a preset's learners on measured images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.detection.methods import SCORE_DIGITS, Method
from cad.errors import DatasetError
from cad.forest import Forest
from cad.models.staged import StagedTrees
from cad.training.labels import NEGATIVE, POSITIVE
from cad.training.learners import export_forest, fit_learner, staged_proba
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from cad.training.sampling import Rows, candidate_rows, paper_rows, tutored

MAJORITY = 0.501  # scores reach a threshold, so this makes a tied vote negative


@dataclass(frozen=True, eq=False)
class Fit:
    """A method, and what was fitted on its blocks.

    Attributes:
        method: How images are measured.
        learners: By name. The first makes the model.
        n_rows: How many rows had each label.
        start: The trees of the model that training started from, if it did.
        new_share: The first learner's share of the votes beside those.
    """

    method: Method
    learners: dict[str, Any]
    n_rows: dict[int, int]
    start: Forest | None = None
    new_share: float = 1.0

    @property
    def first(self) -> Any:
        """The learner that makes the model."""
        return next(iter(self.learners.values()))

    def forest(self, iteration: int | None = None) -> Forest:
        """Return the model's trees as of an iteration, by default the last."""
        new = export_forest(self.first, iteration)
        return self.start.beside(new, self.new_share) if self.start else new

    def staged_scores(self, features: NDArray[np.floating]) -> dict[str, NDArray[np.float64]]:
        """Return each learner's scores, iterations by blocks."""
        rows = features if len(features) else np.zeros((1, features.shape[1]))  # none is an error
        return {
            name: np.array(self._votes(learner, rows))[:, : len(features), 1].round(SCORE_DIGITS)
            for name, learner in self.learners.items()
        }

    def _votes(self, learner: Any, rows: NDArray[np.floating]) -> list[NDArray[np.float64]]:
        if learner is self.first and isinstance(learner, StagedTrees):
            return [forest.predict_proba(rows) for forest in self._forests]
        return staged_proba(learner, rows)

    @cached_property
    def _forests(self) -> list[Forest]:
        """The very trees that a model would hold, which also score a few rows much faster."""
        return [self.forest(iteration) for iteration in range(self.first.n_iter_ + 1)]


def fit(measured_cases: Sequence[MeasuredCase], preset: Preset, seed: int) -> Fit:
    """Fit everything on these images, and nothing else."""
    method = preset.method()
    if preset.as_in_paper:
        rows = paper_rows(measured_cases, method, np.random.default_rng(seed))
    else:
        rows = candidate_rows(measured_cases, method)
    return fit_rows(rows, method, preset, seed)


def fit_rows(rows: Rows, method: Method, preset: Preset, seed: int) -> Fit:
    """Fit the preset's learners on the same rows."""
    labels, counts = np.unique(rows.labels, return_counts=True)
    if POSITIVE not in labels:
        raise DatasetError(
            "No block of the training images lies on a marked cluster. "
            "Check the marks with `cad info --out`, or use smaller blocks."
        )
    if NEGATIVE not in labels:
        raise DatasetError(
            "No block of the training images is known to be clear. Add `clear` regions, or a "
            "marked image with no `unmarked` row."
        )
    if preset.tutored:
        rows = tutored(rows, method, np.random.default_rng(seed))
    weights = None if (rows.weights == 1).all() else rows.weights
    learners = {
        name: fit_learner(
            name,
            rows.features,
            rows.labels,
            seed=seed,
            sample_weight=weights,
            groups=rows.patients,
            beliefs=method.beliefs(rows.features),
            **preset.parameters.get(name, {}),
        )
        for name in preset.learners
    }
    n_rows = dict(zip(labels.tolist(), counts.tolist(), strict=True))
    return Fit(method, learners, n_rows, preset.start.model.forest if preset.start else None)
