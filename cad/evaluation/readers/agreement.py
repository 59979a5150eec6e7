"""How well readers agree with each other: on breasts, and on lesions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from cad.core.marks import Case
from cad.core.study import group_exams
from cad.evaluation.intervals import DIGITS, Estimate, Floats, Unseen, Weights, estimate, ratio
from cad.evaluation.readers.ratings import in_order
from cad.io.annotations.lesions import Outline, same_lesions
from cad.io.datasets.readings import Reading, Sitting

Readings = Mapping[Sitting, Reading]  # of one image

_RESAMPLES = 2000
_CELLS = ("neither", "second_only", "first_only", "both")


class _Pair(NamedTuple):
    """Two readers' counts of breasts and of lesions, each patients by ``_CELLS``."""

    first: Sitting
    second: Sitting
    breasts: Floats
    lesions: Floats

    @property
    def mode(self) -> str:
        return " / ".join(dict.fromkeys(filter(None, (self.first.mode, self.second.mode))))


def measure_agreement(cases: Sequence[Case], readings: Sequence[Readings]) -> dict[str, Any]:
    """Return the ``agreement`` of ``readers.json``: each pair of readers, and the pairs' means.

    A reading counts only if it is of the whole image. One who settles disputes chose nothing.
    """
    whole = [{k: r for k, r in own.items() if r.complete or r.positive} for own in readings]
    names = {key.reader: each.reader for own in reversed(whole) for key, each in own.items()}
    patients = np.unique([case.patient for case in cases], return_inverse=True)[1]
    breasts = [breast for exam in group_exams(cases) for breast in exam.breasts]
    pairs = []
    for first, second in _paired({key for own in whole for key in own}):
        pair = _Pair(first, second, *np.zeros((2, patients.max() + 1, len(_CELLS))))
        for breast in breasts:
            _count(pair, patients[breast[0]], [whole[image] for image in breast])
        pairs += [pair] * bool(pair.breasts.any() or pair.lesions.any())
    by_mode = {
        mode: [p for p in pairs if p.mode == mode] for mode in in_order(p.mode for p in pairs)
    }
    return {
        "pairs": [
            {"first": names[pair.first.reader], "second": names[pair.second.reader], "mode": mode}
            | _summary([pair])
            | {
                "breasts": _totals(pair.breasts, _CELLS),
                "lesions": _totals(pair.lesions, _CELLS[1:]),
            }
            for mode, own in by_mode.items()
            for pair in own
        ],
        "means": [
            {"mode": mode, "pairs": len(own), **_summary(own)}
            for mode, own in by_mode.items()
            if len(own) > 1
        ],
    }


def _paired(sittings: set[Sitting]) -> Iterator[tuple[Sitting, Sitting]]:
    """Pair different readers within each mode that they share, or else across their modes."""
    modes = defaultdict(list)
    for reader, mode in sorted(sittings):
        modes[reader].append(mode)
    for first, second in combinations(modes, 2):
        shared = [(mode, mode) for mode in modes[first] if mode in modes[second]]
        for one, other in shared or product(modes[first], modes[second]):
            yield Sitting(first, one), Sitting(second, other)


def _count(pair: _Pair, patient: int, images: Sequence[Readings]) -> None:
    """Add one breast. A reader calls it negative only by reading each view that the other did."""
    views = [(own.get(pair.first), own.get(pair.second)) for own in images]
    views = [both for both in views if any(both)]
    first, second = (_call([both[side] for both in views]) for side in (0, 1))
    if views and first is not None and second is not None:
        pair.breasts[patient, 2 * first + second] += 1
    for one, other in views:
        if one and other and one.complete and other.complete:
            drawn = [
                Outline(m.region, r.sitting, slice=m.slice)
                for r in (one, other)
                for m in r.clusters
            ]
            both = len(same_lesions(drawn))
            pair.lesions[patient] += 0, len(other.clusters) - both, len(one.clusters) - both, both


def _call(views: Sequence[Reading | None]) -> bool | None:
    if any(each and each.has_cluster for each in views):
        return True
    return False if all(views) else None


def _totals(counts: Floats, cells: Sequence[str]) -> dict[str, int]:
    return {cell: int(counts[:, _CELLS.index(cell)].sum()) for cell in cells}


def _summary(pairs: Sequence[_Pair]) -> dict[str, Any]:
    breasts, lesions = np.stack([p.breasts for p in pairs]), np.stack([p.lesions for p in pairs])
    return {
        "patients": int((breasts + lesions).any(axis=(0, 2)).sum()),
        "kappa": _kappa_estimate(breasts),
        "agreed": _share(breasts[..., 0] + breasts[..., -1], breasts.sum(axis=2)),
        "matched": _share(lesions[..., -1], lesions.sum(axis=2)),
    }


def _share(parts: Floats, wholes: Floats) -> Estimate | None:
    """Return the mean of the pairs' shares, from counts that are pairs by patients."""
    parts, wholes = parts[wholes.any(axis=1)], wholes[wholes.any(axis=1)]
    if not len(wholes):
        return None

    def measure(weights: Weights) -> Floats:
        return ratio([((parts @ weights) / (wholes @ weights)).sum()], len(wholes))

    patients = wholes.shape[1]
    return estimate(
        measure, patients, Unseen(np.arange(patients).repeat(wholes.max(axis=0).astype(int)))
    )[0]


def _kappa(tables: Floats) -> Floats:
    """Return Cohen's kappa of tables whose last axis holds the ``_CELLS``."""
    neither, second, first, both = np.moveaxis(tables, -1, 0)
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return np.asarray(
        2 * (both * neither - first * second) / np.where(by_chance, by_chance, np.nan)
    )


def _kappa_estimate(counts: Floats) -> Estimate | None:
    """Return the mean of the pairs' kappas, from counts that are pairs by patients by cells.

    The interval is that of ``intervals``. The unseen patient is one on whom the readers differ for
    the lower limit, and one of the rarer kind on whom they agree for the upper.
    """
    counts = counts[~np.isnan(_kappa(counts.sum(axis=1)))]
    if not len(counts):
        return None
    totals, random = counts.sum(axis=1), np.random.default_rng(0)
    tables = np.array(
        [random.exponential(size=counts.shape[1]) @ counts for _ in range(_RESAMPLES)]
    )
    unseen = random.exponential(size=(_RESAMPLES, 1, 1)) * _per_patient(counts)
    worst, best = (
        pick([_kappa(tables + unseen * np.eye(len(_CELLS))[cell]) for cell in cells], axis=0)
        for pick, cells in ((np.fmin.reduce, (1, 2)), (np.fmax.reduce, (0, 3)))
    )
    value = float(_kappa(totals).mean())
    low = min(value, float(np.percentile(worst.mean(axis=1), 2.5)))
    high = max(value, float(np.percentile(best.mean(axis=1), 97.5)))
    return {"value": round(value, DIGITS), "low": round(low, DIGITS), "high": round(high, DIGITS)}


def _per_patient(counts: Floats) -> float:
    """Return how many breasts a patient has on average, which an unseen one would have too."""
    return float(counts.sum() / counts.any(axis=2).sum())
