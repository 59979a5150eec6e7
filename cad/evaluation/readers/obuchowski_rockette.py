"""The analysis of variance of a study in which every reader reads every case in every mode.

Obuchowski and Rockette (1995), with Hillis's (2007) degrees of freedom. The covariances are the
jackknife's, which leaves out one patient at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from cad.evaluation.intervals import Floats

_NOTHING = 1e-14  # a variance that is only rounding


class Figures(NamedTuple):
    """A figure of merit, such as the AUC.

    Attributes:
        values: Modes by readers.
        without: Modes by readers by patients: the same, with that patient left out.
    """

    values: Floats
    without: Floats


class Test(NamedTuple):
    """That all modes are alike. ``df`` is the denominator's, and may be infinite."""

    f: float
    df: float
    p: float


class Interval(NamedTuple):
    """A value with its 95% interval, which is None where nothing varies to measure it by."""

    value: float
    low: float | None
    high: float | None


class Analysis:
    """Compares modes, taking patients as a random sample, and readers too unless they are fixed.

    One reader can only be fixed.
    """

    def __init__(self, figures: Figures, *, fixed_readers: bool = False) -> None:
        self._figures = figures
        theta = figures.values
        t, r = theta.shape
        self._is_fixed = fixed_readers or r == 1
        self._means = theta.mean(axis=1)
        if t == 1:
            return
        var, cov1, cov2, cov3 = _covariances(figures.without)
        shared = max(cov2 - cov3, 0.0)
        if self._is_fixed:
            self._error, self._df = var - cov1 + (r - 1) * shared, math.inf
        else:
            interaction = theta - self._means[:, None] - theta.mean(axis=0) + theta.mean()
            df = (t - 1) * (r - 1)
            ms_tr = float((interaction**2).sum()) / df
            self._error = ms_tr + r * shared
            self._df = _hillis_df(self._error, ms_tr, df)

    def test(self) -> Test | None:
        """Return the test of all modes, or None if there is one mode or no variance."""
        t, r = self._figures.values.shape
        if t == 1 or self._error <= _NOTHING:
            return None
        return _tested(r * float(self._means.var(ddof=1)) / self._error, t - 1, self._df)

    def difference(self, mode: int, baseline: int) -> tuple[Interval, float | None]:
        """Return one mode's mean less another's, and its P value."""
        value = float(self._means[mode] - self._means[baseline])
        variance = 2 * self._error / self._figures.values.shape[1]
        p = _tested(value**2 / variance, 1, self._df).p if self._error > _NOTHING else None
        return _interval(value, variance, self._df), p

    def mean(self, mode: int) -> Interval:
        """Return the readers' mean in a mode. Its interval rests on that mode's readings alone."""
        theta, value = self._figures.values[mode], float(self._means[mode])
        var, _, cov2, _ = _covariances(self._figures.without[mode][None])
        r, shared = len(theta), max(cov2, 0.0)
        if self._is_fixed:
            return _interval(value, (var + (r - 1) * shared) / r, math.inf)
        ms_r = float(theta.var(ddof=1))
        error = ms_r + r * shared
        return _interval(value, error / r, _hillis_df(error, ms_r, r - 1))


def _covariances(without: Floats) -> tuple[float, float, float, float]:
    """Return the mean variance, then the covariance within a reader, a mode, and neither."""
    t, r, n = without.shape
    centred = without - without.mean(axis=2, keepdims=True)
    alone, by_reader, by_mode, by_all = (
        float((centred.sum(axis=axes) ** 2).sum()) * (n - 1) / n for axes in ((), 0, 1, (0, 1))
    )
    sums = alone, by_reader - alone, by_mode - alone, by_all - by_reader - by_mode + alone
    pairs = 1, t - 1, r - 1, (t - 1) * (r - 1)
    var, cov1, cov2, cov3 = (
        s / (t * r * k) if k else 0.0 for s, k in zip(sums, pairs, strict=True)
    )
    return var, cov1, cov2, cov3


def _hillis_df(error: float, mean_square: float, df: int) -> float:
    return df * (error / mean_square) ** 2 if mean_square > _NOTHING else math.inf


def _tested(f: float, numerator_df: int, df: float) -> Test:
    if math.isinf(df):
        return Test(f, df, float(stats.chi2.sf(f * numerator_df, numerator_df)))
    return Test(f, df, float(stats.f.sf(f, numerator_df, df)))


def _interval(value: float, variance: float, df: float) -> Interval:
    if variance <= _NOTHING:
        return Interval(value, None, None)
    reach = float(stats.t.ppf(0.975, df) * np.sqrt(variance))
    return Interval(value, value - reach, value + reach)
