"""Comparing the modes of a reader study: by the AUC, by the readers' calls, and by their time."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cad.evaluation.intervals import Floats
from cad.evaluation.readers.obuchowski_rockette import Analysis, Figures, Interval, Test
from cad.evaluation.readers.ratings import Crossed, Rating, in_order

Patients = NDArray[np.intp]

_DIGITS = 6
_CURVE = np.linspace(0, 1, 501)


def compare_modes(study: Crossed) -> dict[str, Any]:
    """Return the comparison as ``readers.json`` holds it."""
    figures = auc_figures(study.ratings, study.truth, study.patients)
    auc = _compared(figures, study.modes, study.readers, most=1)
    measures = {"auc": auc}
    is_called = ~np.isnan(study.calls).any(axis=(0, 1))
    for name, truth in (("sensitivity", True), ("specificity", False)):
        among = is_called & (study.truth == truth)
        if len(set(study.patients[among])) > 1:
            right = mean_figures(study.calls[..., among] == truth, study.patients[among])
            measures[name] = _compared(right, study.modes, study.readers, most=1)
            measures[name]["cases"] = int(among.sum())
    return {
        "modes": list(study.modes),
        "readers": list(study.readers),
        "cases": {
            "positive": int(study.truth.sum()),
            "negative": int((~study.truth).sum()),
            "patients": int(study.patients.max()) + 1,
            "left_out": study.left_out,
        },
        "auc": {mode: mean["value"] for mode, mean in auc["means"].items()},
        **_test_fields(Analysis(figures).test() if len(study.readers) > 1 else None),
        "fixed_readers": _test_fields(Analysis(figures, fixed_readers=True).test()),
        "measures": measures,
    }


def reading_times(ratings: Sequence[Rating]) -> dict[str, Any]:
    """Describe the seconds of each mode, and compare them on the cases timed in every reading."""
    seconds = {each[:3]: each.seconds for each in ratings if each.seconds}
    modes = in_order(mode for _, mode, _ in seconds)
    by_mode = {}
    for mode in modes:
        own = [value for key, value in seconds.items() if key[1] == mode]
        low, median, high = np.percentile(own, [25, 50, 75]).round(1).tolist()
        mean = round(float(np.mean(own)), 1)
        by_mode[mode] = {
            "readings": len(own),
            "median": median,
            "q1": low,
            "q3": high,
            "mean": mean,
        }
    sittings = {key[:2] for key in seconds}
    readers = sorted({r for r, _ in sittings if all((r, mode) in sittings for mode in modes)})
    patients = {each.case: each.patient for each in ratings}
    cases = [c for c in patients if all(key in seconds for key in product(readers, modes, [c]))]
    names, numbers = np.unique([patients[case] for case in cases], return_inverse=True)
    paired = None
    if readers and len(modes) > 1 and len(names) > 1:
        grid = [[[seconds[r, mode, case] for case in cases] for r in readers] for mode in modes]
        paired = _compared(mean_figures(np.array(grid), numbers), modes, readers, most=math.inf)
        paired["cases"] = len(cases)
    return {"by_mode": by_mode, "paired": paired}


def auc_figures(ratings: Floats, truth: NDArray[np.bool_], patients: Patients) -> Figures:
    """Return the empirical AUCs of ratings that are modes by readers by cases."""
    positive, negative = (np.bincount(patients, side) for side in (truth, ~truth))
    pairs_without = (positive.sum() - positive) * (negative.sum() - negative)
    values, without = np.empty(ratings.shape[:2]), np.empty((*ratings.shape[:2], len(positive)))
    for at in np.ndindex(values.shape):
        ranks = np.unique(ratings[at], return_inverse=True)[1]
        high, low = ranks[truth], ranks[~truth]
        wins, losses = _below(high, low), len(high) - _below(low, high)
        # Each patient's ranks are lifted above the last one's, to count the pairs within her.
        floors = patients * len(ranks)
        lifted = low + floors[~truth]
        own = _below(high + floors[truth], lifted) - _below(floors[truth] - 0.5, lifted)
        hers = np.empty(len(ranks))
        hers[truth], hers[~truth] = wins - own, losses
        values[at] = wins.sum() / (len(high) * len(low))
        without[at] = (wins.sum() - np.bincount(patients, hers)) / pairs_without
    return Figures(values, without)


def mean_figures(outcomes: NDArray[Any], patients: Patients) -> Figures:
    """Return the means over cases of outcomes that are modes by readers by cases."""
    numbers = np.unique(patients, return_inverse=True)[1]
    hers = np.apply_along_axis(lambda own: np.bincount(numbers, own), 2, outcomes)
    rest = hers.sum(axis=2, keepdims=True) - hers
    return Figures(outcomes.mean(axis=2), rest / (len(numbers) - np.bincount(numbers)))


def mean_curves(study: Crossed) -> Iterator[Floats]:
    """Yield each mode's ROC curve as (1 - specificity, sensitivity): the mean of its readers'."""
    for readers in study.ratings:
        curves = []
        for ratings in readers:
            ranks = np.unique(-ratings, return_inverse=True)[1]
            x, y = (
                np.cumsum([0, *np.bincount(ranks, side)]) / side.sum()
                for side in (~study.truth, study.truth)
            )
            curves.append(np.interp(_CURVE, x, y))
        yield np.vstack([[0, 0], np.column_stack([_CURVE, np.mean(curves, axis=0)])])


def _below(values: NDArray[Any], others: NDArray[Any]) -> Floats:
    """Count the others that lie below each value. A tie counts half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _compared(
    figures: Figures, modes: Sequence[str], readers: Sequence[str], most: float
) -> dict[str, Any]:
    """Return a measure from 0 to ``most``: by reader, by mode and for each pair of modes."""
    analysis, differences = Analysis(figures), []
    for baseline, mode in combinations(range(len(modes)), 2):
        difference, p = analysis.difference(mode, baseline)
        names = {"mode": modes[mode], "minus": modes[baseline]}
        differences.append({**names, **_within(difference, -most, most), "p": p})
    return {
        "by_reader": {
            reader: dict(zip(modes, values, strict=True))
            for reader, values in zip(
                readers, figures.values.T.round(_DIGITS).tolist(), strict=True
            )
        },
        "means": {mode: _within(analysis.mean(at), 0, most) for at, mode in enumerate(modes)},
        "differences": differences,
    }


def _within(interval: Interval, least: float, most: float) -> dict[str, float | None]:
    return {
        key: None if value is None else round(min(max(value, least), most), _DIGITS)
        for key, value in interval._asdict().items()
    }


def _test_fields(test: Test | None) -> dict[str, float | None]:
    """JSON has no infinity, so such degrees of freedom are null."""
    if test is None:
        return dict.fromkeys(Test._fields)
    return {**test._asdict(), "df": test.df if math.isfinite(test.df) else None}
