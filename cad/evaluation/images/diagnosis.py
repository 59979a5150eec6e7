"""A level's accuracy as a diagnostic test: predictive values, and a fixed specificity."""

from collections.abc import Sequence
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np

from cad.evaluation.images.outcomes import Repeats
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.roc import Ranking, summarise_level
from cad.evaluation.intervals import (
    DIGITS,
    Estimate,
    Floats,
    Unseen,
    Weights,
    estimate,
    estimate_from_shares,
    ratio,
)

_ROUNDING = 1e-9  # one of ten is within a specificity of 0.9


def diagnose(repeats: Repeats, level: str, protocol: Protocol) -> dict[str, Any]:
    """Return all the results of one level. What needs both kinds of unit is None without them."""
    rankings = [Ranking(outcomes, level) for outcomes in repeats]
    results = summarise_level(repeats, level)
    if not (results["positive"] and results["negative"]):
        return results | {"predictive": [], "at_specificity": None}
    may_be_cut = any(each.may_be_cut for each in repeats[0])
    return results | {
        "predictive": [_in_the_set(rankings), *(_at(rankings, p) for p in protocol.prevalences)],
        "at_specificity": _at_specificity(rankings, protocol.specificity, may_be_cut),
    }


def _in_the_set(rankings: Sequence[Ranking]) -> dict[str, Any]:
    """Each value is a plain share: of the units that were called so, those that are so."""
    first = rankings[0]

    def right_among(verdict: bool) -> Estimate | None:
        called = [each.flagged == verdict for each in rankings]
        times = np.sum(called, axis=0)

        def share(weights: Weights) -> Floats:
            counts = weights[first.patient] * times
            return ratio([counts @ (first.truth == verdict)], counts.sum())

        peers = (Unseen(first.patient[own]) for own in called if own.any())
        fewest = min(peers, key=lambda unseen: unseen.patients, default=None)
        return None if fewest is None else estimate(share, first.n_patients, fewest)[0]

    prevalence = round(float(first.truth.mean()), DIGITS)
    values = {"ppv": right_among(True), "npv": right_among(False)}
    return {"prevalence": prevalence, "stated": False, **values}


def _at(rankings: Sequence[Ranking], prevalence: float) -> dict[str, Any]:
    """Apply Bayes' rule to the sensitivity and the specificity."""
    first = rankings[0]

    def both(weights: Weights) -> Floats:
        pairs = [(*each.sensitivity(weights), *each.specificity(weights)) for each in rankings]
        return np.asarray(np.mean(pairs, axis=0))

    def values(sensitivity: Floats, specificity: Floats) -> Floats:
        tp, fn = prevalence * sensitivity, prevalence * (1 - sensitivity)
        tn, fp = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
        return np.stack([tp / (tp + fp), tn / (tn + fn)], axis=-1)

    unseen = first.unseen("sensitivity"), first.unseen("specificity")
    ppv, npv = estimate_from_shares(values, both, first.n_patients, unseen)
    return {"prevalence": prevalence, "stated": True, "ppv": ppv, "npv": npv}


def _at_specificity(
    rankings: Sequence[Ranking], specificity: float, may_be_cut: bool
) -> dict[str, Any]:
    """Read the curve where its specificity is that or more. A cut list may end before there."""
    first = rankings[0]

    def sensitivity(weights: Weights, at_best: bool) -> Floats:
        shares = []
        for each in rankings:
            cut, counts = _cut(each, weights, specificity), weights[each.patient] * each.truth
            found = (each.scores > cut) | (at_best and np.isinf(cut))
            shares.append(ratio([counts @ found], counts.sum()))
        return np.asarray(np.mean(shares, axis=0))

    cuts = [_cut(each, each.everyone, specificity) for each in rankings]
    if may_be_cut and np.isinf(cuts[0]) and np.isinf(first.scores[first.truth]).any():
        return {"target": specificity, **dict.fromkeys(("threshold", "specificity", "sensitivity"))}
    least, most = (
        estimate(partial(sensitivity, at_best=end), first.n_patients, first.unseen("sensitivity"))
        for end in (False, may_be_cut)
    )
    kept = [(each, each.scores > cut) for each, cut in zip(rankings, cuts, strict=True)]
    thresholds = [float(each.scores[above].min()) for each, above in kept if above.any()]
    reached = np.mean([1 - above[~each.truth].mean() for each, above in kept])
    return {
        "target": specificity,
        "threshold": median_low(thresholds) if thresholds else None,
        "specificity": round(float(reached), DIGITS),
        "sensitivity": least[0] and most[0] and {**least[0], "high": most[0]["high"]},
    }


def _cut(ranking: Ranking, weights: Weights, specificity: float) -> float:
    """Return the score of the best negative unit that may not be called positive."""
    negatives = ranking.negatives_from_the_top
    spent = np.cumsum(weights[ranking.patient[negatives]])
    allowed = (1 - specificity + _ROUNDING) * spent[-1]
    first_refused = min(int(np.searchsorted(spent, allowed, side="right")), len(negatives) - 1)
    return float(ranking.scores[negatives[first_refused]])
