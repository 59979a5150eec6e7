"""Fitting one model for each fold of patients. Nothing of a test patient gets past here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, logit

from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.detection.methods import SCORE_DIGITS
from cad.detection.model import Model
from cad.detection.pipeline import Search
from cad.errors import DatasetError
from cad.evaluation.images.protocol import Protocol
from cad.features.measurement import Measurement
from cad.training.fitting import MAJORITY, Fit, fit
from cad.training.folds import deal_folds, patients_to_hide
from cad.training.measured_cases import MeasuredCase
from cad.training.presets import Preset
from cad.training.teaching import teach
from cad.training.validation import validate

_EVEN_ODDS = 0.5
_LEAST = 10.0**-SCORE_DIGITS  # a threshold of 0 or 1 has no odds


@dataclass(frozen=True, eq=False)
class Judge:
    """What scores a test image, a fold's learners or a finished model, and its threshold.

    Attributes:
        network: How the fold's network was fitted again, if it was.
        own_threshold: The scorer's, if its scores are to be moved so that this meets ``threshold``.
            Each network has a scale of its own, and a curve pools the scores of all the folds.
    """

    scorer: Fit | Model
    threshold: float
    threshold_rule: str = ""
    network: dict[str, Any] | None = None
    own_threshold: float | None = None

    def search(self, measurement: Measurement) -> Search:
        """Score an image's blocks, on the scale of ``threshold``."""
        search = Search.of(measurement, self.scorer)
        if self.own_threshold is None:
            return search
        own, shared = logit(np.clip([self.own_threshold, self.threshold], _LEAST, 1 - _LEAST))
        moved = expit(logit(search.staged) - own + shared).round(SCORE_DIGITS)
        return replace(
            search, by_learner=search.by_learner | {next(iter(search.by_learner)): moved}
        )


@dataclass(frozen=True, eq=False)
class Repeat:
    """One division of the patients: each one's fold, and the judge that never saw that fold."""

    fold_of: dict[str, int]
    judges: list[Judge]


def fit_folds(
    cases: Sequence[Case],
    measured_cases: Sequence[MeasuredCase],
    preset: Preset,
    protocol: Protocol,
    workers: Workers,
) -> list[Repeat]:
    """Deal the cases' patients, and fit each fold on the measured cases of the other folds."""
    dealings = [
        deal_folds(cases, protocol.folds, protocol.random(r)) for r in range(protocol.repeats)
    ]
    work = _FoldWork(measured_cases, preset, protocol, dealings)
    folds = product(range(protocol.repeats), range(protocol.folds))
    repeats = [Repeat(dealing, []) for dealing in dealings]
    if preset.device:  # then one fold keeps every core busy
        for number, (repeat, fold) in enumerate(folds, 1):
            name = f"Fold {number} of {protocol.repeats * protocol.folds}"
            try:
                repeats[repeat].judges.append(work((repeat, fold), workers.within(name)))
            except DatasetError as error:
                raise DatasetError(f"Fold {fold + 1} cannot be fitted. {error}") from error
        return repeats
    here = replace(workers, scheduler=None)  # a cluster is for the work on images
    for outcome in map_images(work, folds, workers=here, title="Fitting folds"):
        if outcome.value is None:
            raise DatasetError(f"Fold {outcome.item[1] + 1} cannot be fitted. {outcome.error}")
        repeats[outcome.item[0]].judges.append(outcome.value)
    return repeats


def training_cases(
    measured_cases: Sequence[MeasuredCase],
    fold_of: dict[str, int],
    fold: int,
    hide_marks: float,
    random: np.random.Generator,
) -> list[MeasuredCase]:
    """Return the other folds' images, with the marks of a share of their patients hidden."""
    training = [each for each in measured_cases if fold_of[each.case.patient] != fold]
    hidden = patients_to_hide((each.case for each in training), hide_marks, random)
    return [each.unmarked() if each.case.patient in hidden else each for each in training]


@dataclass(frozen=True, eq=False)
class _FoldWork:
    measured_cases: Sequence[MeasuredCase]
    preset: Preset
    protocol: Protocol
    dealings: list[dict[str, int]]

    def __call__(self, which: tuple[int, int], workers: Workers | None = None) -> Judge:
        repeat, fold = which
        random, seed = self.protocol.random(repeat, fold), self.protocol.fold_seed(repeat, fold)
        training = training_cases(
            self.measured_cases, self.dealings[repeat], fold, self.protocol.hide_marks, random
        )
        given, account = self.protocol.threshold, None
        if workers:
            validation, account = teach(training, self.preset, seed, workers)
        else:
            fitted = fit(training, self.preset, seed)
            if not self.preset.start and given is not None:
                return Judge(fitted, given)
            if not self.preset.start and self.preset.as_in_paper:
                return Judge(fitted, MAJORITY, "a majority of the votes")
            validation = validate(training, self.preset, fitted, seed)
        if given is not None:
            return Judge(validation.fitted, given, network=account)
        fitted, own, rule = validation.fitted, validation.threshold, validation.threshold_rule
        return (
            Judge(fitted, _EVEN_ODDS, rule, account, own) if account else Judge(fitted, own, rule)
        )
