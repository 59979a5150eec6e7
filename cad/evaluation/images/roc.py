"""Telling the images, breasts and exams that hold a cluster from those that do not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cad.evaluation.images.outcomes import ImageOutcome, Repeats
from cad.evaluation.intervals import DIGITS, Floats, Unseen, Weights, estimate, ratio

LEVELS = ("image", "breast", "exam")
MEASURES = ("auc", "sensitivity", "specificity")


class Unit(NamedTuple):
    """An image, a breast or an exam.

    Attributes:
        images: Their outcomes.
        truth: Whether any holds a cluster; None if none is known to, but not all are normal.
        score: That of its best detection, or None if it has none.
        flagged: Whether any detection is reported at the operating point.
    """

    images: Sequence[ImageOutcome]
    truth: bool | None
    score: float | None
    flagged: bool


def units(outcomes: Sequence[ImageOutcome], level: str) -> Iterator[Unit]:
    """Gather images by one of the ``LEVELS``."""
    groups = defaultdict(list)
    for each in outcomes:
        if (key := getattr(each, level)) is not None:
            groups[key].append(each)
    for images in groups.values():
        truth = any(each.has_cluster for each in images)
        known = truth or all(each.is_normal for each in images)
        best = max((score for each in images for score in each.scores), default=None)
        flagged = any(each.reports(score) for each in images for score in each.scores)
        yield Unit(images, truth if known else None, best, flagged)


class Ranking:
    """The units of known truth in one pass over a set. Measures take a weight for each patient."""

    def __init__(self, outcomes: Sequence[ImageOutcome], level: str) -> None:
        known = [unit for unit in units(outcomes, level) if unit.truth is not None]
        names, self.patient = np.unique([u.images[0].patient for u in known], return_inverse=True)
        self.n_patients = len(names)
        self.truth = np.array([unit.truth for unit in known], bool)
        self.flagged = np.array([unit.flagged for unit in known], bool)
        self.scores = np.array([-np.inf if u.score is None else u.score for u in known])
        self._rank = np.unique(self.scores, return_inverse=True)[1]
        from_the_top = np.argsort(-self._rank)
        self.negatives_from_the_top = from_the_top[~self.truth[from_the_top]]

    @property
    def everyone(self) -> Weights:
        """The weights of the set as it is."""
        return np.ones(self.n_patients)

    def auc(self, weights: Weights) -> Floats:
        """Return the chance that a positive unit outscores a negative one; a tie counts half."""
        counts = weights[self.patient]
        positive, negative = (
            np.bincount(self._rank, counts * s) for s in (self.truth, ~self.truth)
        )
        beaten = np.cumsum(negative) - negative / 2
        return ratio([positive @ beaten], positive.sum() * negative.sum())

    def sensitivity(self, weights: Weights) -> Floats:
        """Return the share of the positive units that are flagged."""
        counts = weights[self.patient] * self.truth
        return ratio([counts @ self.flagged], counts.sum())

    def specificity(self, weights: Weights) -> Floats:
        """Return the share of the negative units that are not."""
        counts = weights[self.patient] * ~self.truth
        return ratio([counts @ ~self.flagged], counts.sum())

    def unseen(self, measure: str) -> Unseen:
        """Return what the interval of one of the ``MEASURES`` allows for."""
        positive, negative = (Unseen(self.patient[side]) for side in (self.truth, ~self.truth))
        fewer = min(positive, negative, key=lambda unseen: unseen.patients)
        return {"sensitivity": positive, "specificity": negative, "auc": fewer}[measure]


def _mean_of(rankings: Sequence[Ranking], measure: str, weights: Weights) -> Floats:
    """Return one of the ``MEASURES``, averaged over repeats."""
    return np.asarray(np.mean([getattr(each, measure)(weights) for each in rankings], axis=0))


def summarise_level(repeats: Repeats, level: str) -> dict[str, Any]:
    """Return a level's counts, confusion matrix and ``MEASURES``, as means over repeats."""
    rankings = [Ranking(outcomes, level) for outcomes in repeats]
    first, flagged = rankings[0], np.array([each.flagged for each in rankings], bool)
    patients, truth = first.n_patients, first.truth
    cells = {"tp": flagged & truth, "fn": ~flagged & truth}
    cells |= {"fp": flagged & ~truth, "tn": ~flagged & ~truth}
    return {
        "positive": int(truth.sum()),
        "negative": int((~truth).sum()),
        "unknown": sum(unit.truth is None for unit in units(repeats[0], level)),
        **{name: round(float(cell.sum()) / len(rankings), 2) for name, cell in cells.items()},
        **{
            name: estimate(partial(_mean_of, rankings, name), patients, first.unseen(name))[0]
            for name in MEASURES
        },
    }


def roc_rows(repeats: Repeats, level: str) -> list[dict[str, Any]]:
    """Return the curve of all the repeats' scores together, from the highest threshold down."""
    rankings = [Ranking(outcomes, level) for outcomes in repeats]
    truth = np.concatenate([each.truth for each in rankings])
    if truth.all() or not truth.any():
        return []
    negated, rank = np.unique(-np.concatenate([r.scores for r in rankings]), return_inverse=True)
    found, false = (
        (np.cumsum([0, *np.bincount(rank, side)]) / side.sum()).round(DIGITS).tolist()
        for side in (truth, ~truth)
    )
    # No score gives the first point, nor the last if some units have no detection.
    thresholds = [None, *(-score if np.isfinite(score) else None for score in negated.tolist())]
    return [
        {"level": level, "threshold": threshold, "false_positive_rate": x, "sensitivity": y}
        for threshold, x, y in zip(thresholds, false, found, strict=True)
    ]
