"""Cross-validating learners on a table while a share of its training labels is hidden."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cad.batch.workers import Workers, map_images
from cad.errors import DatasetError, SettingsError
from cad.io.tables import Table
from cad.models.inputs import UNLABELLED, Indices, Mask
from cad.training.learners import find_learner, fit_learner, staged_proba

Errors = dict[tuple[str, float], NDArray[np.float64]]
"""For a learner and an unlabelled rate, the test error of each trial at each iteration."""


class Trial(NamedTuple):
    """One test set, and the percentage of the training labels that is hidden."""

    rate: float
    repeat: int
    fold: int

    def __str__(self) -> str:
        return f"{self.rate:g}% unlabelled, repeat {self.repeat + 1}, fold {self.fold + 1}"


@dataclass(frozen=True)
class Design:
    """Stratified cross-validation, repeated.

    Attributes:
        rates: The percentages of the training labels to hide.
        holdout: If given, each repeat tests on this share of the rows, once, in place of folds.
    """

    rates: Sequence[float]
    folds: int = 10
    repeats: int = 1
    seed: int = 0
    holdout: float | None = None

    def __post_init__(self) -> None:
        if not self.rates or not all(0 <= rate < 100 for rate in self.rates):
            raise SettingsError("An unlabelled rate is a percentage, from 0 to below 100.")
        if fractions := [rate for rate in self.rates if 0 < rate < 1]:
            raise SettingsError(
                f"An unlabelled rate is a percentage: write {100 * fractions[0]:g}, "
                f"not {fractions[0]:g}."
            )
        if self.folds < 2 or self.repeats < 1:
            raise SettingsError("Give 2 or more folds, and 1 or more repeats.")

    @property
    def test_to_training(self) -> float:
        share = self.holdout or 1 / self.folds
        return share / (1 - share)

    def trials(self) -> list[Trial]:
        folds = range(1 if self.holdout else self.folds)
        return [Trial(*each) for each in product(self.rates, range(self.repeats), folds)]

    def split(self, y: Indices, trial: Trial) -> tuple[Mask, Indices]:
        """Return the test rows, and the labels that a learner is shown of the other rows.

        Rows that never had a label are always among those. Every class keeps a labelled row.
        """
        random = np.random.default_rng([self.seed, trial.repeat])
        by_class = _by_class(y, random)
        test = np.zeros(len(y), dtype=bool)
        if self.holdout:
            for rows in by_class:
                test[rows[: round(self.holdout * len(rows))]] = True
        else:
            test[np.concatenate(by_class)[trial.fold :: self.folds]] = True
        shown = y[~test]
        for rows in _by_class(shown, random.spawn(trial.fold + 1)[-1]):
            shown[rows[max(1, round(len(rows) * (1 - trial.rate / 100))) :]] = UNLABELLED
        return test, shown


def run_trials(
    table: Table,
    learners: Sequence[str],
    design: Design,
    workers: Workers,
    parameters: Mapping[str, Any] | None = None,
) -> Errors:
    """Run every learner on the same trials. One that stops early keeps its last error."""
    for name in learners:
        find_learner(name)
    trials, work = design.trials(), _Work(table, learners, design, parameters or {})
    runs: dict[tuple[str, float], list[list[float]]] = {}
    for outcome in map_images(work, trials, workers=workers, title="Trials"):
        if outcome.value is None:
            raise DatasetError(f"A learner failed. {outcome.error}")
        for name, errors in zip(learners, outcome.value, strict=True):
            runs.setdefault((name, outcome.item.rate), []).append(errors)
    return {key: padded(errors) for key, errors in runs.items()}


def padded(curves: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """Stack curves, each continued at its last value to the length of the longest."""
    length = max(map(len, curves))
    return np.array([np.pad(curve, (0, length - len(curve)), "edge") for curve in curves])


@dataclass(frozen=True)
class _Work:
    table: Table
    learners: Sequence[str]
    design: Design
    parameters: Mapping[str, Any]

    def __call__(self, trial: Trial) -> list[list[float]]:
        X, y = self.table.X, self.table.y
        test, shown = self.design.split(y, trial)
        entropy = [self.design.seed, trial.repeat, trial.fold]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        settings = {"categorical_features": self.table.categorical, **self.parameters}
        errors = []
        for name in self.learners:
            model = fit_learner(name, X[~test], shown, seed=seed, **settings)
            stages = (model.likeliest(proba) for proba in staged_proba(model, X[test]))
            errors.append([float(np.mean(stage != y[test])) for stage in stages])
        return errors


def _by_class(y: Indices, random: np.random.Generator) -> list[Indices]:
    """Return each class's rows, shuffled."""
    return [random.permutation(np.flatnonzero(y == c)) for c in np.unique(y[y != UNLABELLED])]
