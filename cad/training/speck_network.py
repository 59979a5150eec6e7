"""Fitting the speck network on simulated calcium in the training patients' own tissue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from sklearn.neural_network import MLPClassifier

from cad.errors import DatasetError
from cad.features.specks.bands import as_plane
from cad.features.specks.network import SpeckNetwork
from cad.marks import Case
from cad.training.measured_cases import MeasuredCase
from cad.training.simulated_copies import COARSE, NOT_ADDED, SimulatedCopy

_MEMBERS = 2  # one alone varies with its seed; a wider one carries over worse to digital images
_HIDDEN = (64, 32)
_DECAY = 2e-2
_BATCH = 512
_LEARNING_RATE = 2e-3
_PILOT_EPOCHS = 3
_EPOCHS = 12
_AVERAGED_EPOCHS = 6  # the mean of the last few sets of weights is steadier than any one

# Candidates come roundest first, and nearly all the hard negatives are among the first.
_HARD_SHARE = 0.04
_EASY_KEPT = 0.06
# "Normal" tissue holds real calcifications that nobody marked. Taught as negatives, they would
# make the network tell real calcium from simulated. The pilot drops those above these log odds;
# on film the bar is higher, since dust must stay a negative there.
_REAL_CALCIUM = {"film": 2.0, "digital": -1.0}
_SAME_SCANNER = 1.25  # the most that two pixel spacings differ by, as a ratio


@dataclass(frozen=True)
class _Examples:
    features: NDArray[np.float32]
    is_calcium: NDArray[np.bool_]
    weight: NDArray[np.float32]
    most_log_odds: NDArray[np.float32]  # a negative that the pilot puts above this is dropped


def fit_speck_network(measured_cases: Sequence[MeasuredCase], seed: int) -> SpeckNetwork:
    """Fit a few networks on the cases' simulated copies, and join them into their mean."""
    measured_cases = of_read_scanners(measured_cases)
    streams = np.random.default_rng(seed).spawn(_MEMBERS)
    first, *middle, last = zip(
        *(_fit_member(measured_cases, each).layers for each in streams), strict=True
    )
    return SpeckNetwork(
        (
            (np.hstack([w for w, _ in first]), np.hstack([b for _, b in first])),
            *(
                (block_diag(*(w for w, _ in same)), np.hstack([b for _, b in same]))
                for same in middle
            ),
            (np.vstack([w for w, _ in last]) / _MEMBERS, np.mean([b for _, b in last], axis=0)),
        )
    )


def of_read_scanners(measured_cases: Sequence[MeasuredCase]) -> list[MeasuredCase]:
    """Return the images whose spacing is like that of a wholly read one, or all if none was read.

    Unmarked tissue from another scanner made the network worse, even for that scanner.
    """
    spacings = np.array([each.measurement.frame.spacing_mm for each in measured_cases])
    read = np.unique(spacings[[each.case.complete for each in measured_cases]])
    alike = (np.abs(np.log(spacings[:, None] / read)) <= np.log(_SAME_SCANNER)).any(axis=1)
    return [each for each, kept in zip(measured_cases, alike, strict=True) if kept or not len(read)]


def _fit_member(
    measured_cases: Sequence[MeasuredCase], random: np.random.Generator
) -> SpeckNetwork:
    parts = [_examples(copy, each.case, random) for each in measured_cases for copy in each.copies]
    if len({bool(value) for part in parts for value in np.unique(part.is_calcium)}) < 2:
        raise DatasetError("The images hold too little tissue to learn from. Add whole mammograms.")
    pooled = _Examples(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
    mean, scale = pooled.features.mean(axis=0), pooled.features.std(axis=0) + np.float32(1e-3)
    rows = (pooled.features - mean) / scale

    mlp = MLPClassifier(
        _HIDDEN,
        alpha=_DECAY,
        batch_size=min(_BATCH, len(rows) // 2),
        learning_rate_init=_LEARNING_RATE,
        shuffle=False,  # its own shuffle gathers each batch apart, at a quarter of the whole cost
        random_state=int(random.integers(2**32)),
    )
    kept = np.arange(len(rows))
    snapshots: list[list[NDArray[np.float32]]] = []
    for epoch in range(_EPOCHS):
        if epoch == _PILOT_EPOCHS:
            pilot = _as_network(snapshots[-1:], mean, scale)
            kept = np.flatnonzero(pilot.log_odds(pooled.features) < pooled.most_log_odds)
        random.shuffle(kept)
        mlp.partial_fit(rows[kept], pooled.is_calcium[kept], pooled.weight[kept], [False, True])
        snapshots.append([array.copy() for array in (*mlp.coefs_, *mlp.intercepts_)])
    return _as_network(snapshots[-_AVERAGED_EPOCHS:], mean, scale)


def _examples(copy: SimulatedCopy, case: Case, random: np.random.Generator) -> _Examples:
    measured_points = copy.measurement.measured_points
    # Film blurs a coarse calcification into what looks like a tight cluster, so there the network
    # must learn the difference. With a digital look, that is left to the trees.
    negative = (copy.owner == NOT_ADDED) | ((copy.owner == COARSE) & (not copy.digital))
    for mark in case.clusters:
        negative &= ~mark.region.contains(*measured_points.points.T)
    place = (np.arange(len(measured_points)) + 1) / max(1, len(measured_points))
    chance = np.where(copy.is_calcium, 1, np.clip(_HARD_SHARE / place, _EASY_KEPT, 1) * negative)
    kept = random.random(len(measured_points)) < chance
    bar = _REAL_CALCIUM["digital" if copy.digital else "film"]
    return _Examples(
        measured_points.features[kept].astype(np.float32),
        copy.is_calcium[kept],
        (1 / chance[kept]).astype(np.float32),
        np.where(negative & copy.native, bar, np.inf)[kept].astype(np.float32),
    )


def _as_network(
    snapshots: Sequence[Sequence[NDArray[np.float32]]],
    mean: NDArray[np.float32],
    scale: NDArray[np.float32],
) -> SpeckNetwork:
    """Average the snapshots, and fold the inputs' standardisation into the first layer."""
    arrays = [as_plane(np.mean(same, axis=0)) for same in zip(*snapshots, strict=True)]
    weights, biases = arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]
    weights[0] = weights[0] / scale[:, None]
    biases[0] = biases[0] - mean @ weights[0]
    return SpeckNetwork(tuple(zip(weights, biases, strict=True)))
