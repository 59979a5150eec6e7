"""How specks group: blocks centred on the strongest, described by their neighbours' strength."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cad.features.points import MeasuredPoints, distances_mm
from cad.features.specks.finding import depth_mm, speck_columns

# Strengths are log odds of calcium above the image's own background.
NOTABLE = 1.0  # a block is laid on every speck above this
CLEAR = 2.5  # above this a speck adds its full weight, and is shown to the user
_ABSENT = -3.0  # the strength of a neighbour that is not there
_HEAVIEST = 3.0  # one dense benign calcification must not outweigh a few faint ones
_BACKGROUND_CELL_MM = 10.0
_BACKGROUND_PERCENTILE = 70
_FEWEST_CELLS = 20  # a crop smaller than this is padded out with quiet cells
_QUIET_LOG_ODDS = -3.0
# Pores, ligaments and the frame's edge mimic calcium, so a speck there needs more evidence.
_RIM_MM = 6.0
_RIM_LOG_ODDS = 2.0
_BLOCKS = (20, 400)  # the fewest and the most in an image
_NEIGHBOURS = 800
# A radius as a share of the block's side; the ranks read within it; how many ranks are averaged.
_RINGS = {
    "inner": (1 / 6, (2, 3, 4), 3),
    "middle": (1 / 3, (2, 3, 4, 6), 4),
    "outer": (1 / 2, (3, 5, 8), 5),
}
_SPREADS = {"narrow": 1 / 12, "medium": 1 / 6, "wide": 1 / 3}
_LOOKS = ("middle_contrast_at_level", "coarse_height", "breadth", "middle_grain_wide")

GROUP_FEATURES = (
    "strength",
    *(
        f"{ring}_{name}"
        for ring, (_, ranks, _) in _RINGS.items()
        for name in (*(f"rank_{rank}" for rank in ranks), "runners_up", "mean")
    ),
    *(f"{spread}_mass{part}" for spread in _SPREADS for part in ("", "_of_others", "_less_best")),
    *_LOOKS,
    "width",
    "length",
)


def above_background(specks: MeasuredPoints, log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return strengths: log odds less those of the best speck in a typical square centimetre.

    Each scanner's noise and each breast's fibres mimic calcium to their own degree. Taking that
    off is what lets one threshold serve them all.
    """
    nearness = np.maximum(1 - depth_mm(specks) / _RIM_MM, 0)
    log_odds = np.asarray(log_odds - _RIM_LOG_ODDS * nearness, np.float32)
    cells = (specks.posed_mm // _BACKGROUND_CELL_MM).astype(np.int64) @ np.array([1, 1 << 20])
    occupied, cell = np.unique(cells, return_inverse=True)
    best = np.full(len(occupied), -np.inf, np.float32)
    np.maximum.at(best, cell, log_odds)
    best = np.pad(best, (0, max(0, _FEWEST_CELLS - len(best))), constant_values=_QUIET_LOG_ODDS)
    return np.asarray(log_odds - np.percentile(best, _BACKGROUND_PERCENTILE), np.float32)


def speck_weight(strength: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return how much each speck counts towards a cluster."""
    return np.asarray(np.minimum(np.logaddexp(0, strength - CLEAR), _HEAVIEST), np.float32)


def group_specks(
    specks: MeasuredPoints, strength: NDArray[np.float32], side_mm: float
) -> tuple[MeasuredPoints, NDArray[np.intp]]:
    """Return blocks on the strongest specks, and the index of the speck at each one's centre."""
    ranked = np.argsort(-strength, kind="stable")[:_NEIGHBOURS]
    centres = ranked[: int(np.clip((strength > NOTABLE).sum(), *_BLOCKS))]
    features = np.empty((0, len(GROUP_FEATURES)), np.float32)
    if len(centres):
        distance = distances_mm(specks.posed_mm[centres], specks.posed_mm[ranked]) / side_mm
        columns = _group_features(distance, np.maximum(strength[ranked], _ABSENT))
        looks = _appearance(distance, speck_weight(strength[ranked]), specks[ranked])
        features = np.column_stack([*columns, *looks]).astype(np.float32)
    return MeasuredPoints(specks.points[centres], specks.posed_mm[centres], features), centres


def _group_features(
    distance: NDArray[np.float32], strength: NDArray[np.float32]
) -> Iterator[NDArray[np.float32]]:
    """Yield columns. Distances are blocks by specks, in block sides; block i is on speck i."""
    blocks = len(distance)
    yield strength[:blocks]
    for radius, ranks, averaged in _RINGS.values():
        near = np.where(distance < radius, strength, np.float32(_ABSENT))
        near = np.pad(near, ((0, 0), (0, max(ranks))), constant_values=_ABSENT)
        best = np.sort(near, axis=1)[:, ::-1]
        yield from (best[:, rank - 1] for rank in ranks)
        yield best[:, 1:averaged].mean(axis=1)  # without the first: one speck is no cluster
        yield best[:, : 2 * averaged - 3].mean(axis=1)
    weight = speck_weight(strength)
    for spread in _SPREADS.values():
        shares = _closeness(distance, spread) * weight
        mass = shares.sum(axis=1)
        yield from (mass, mass - weight[:blocks], mass - shares.max(axis=1))


def _appearance(
    distance: NDArray[np.float32], weight: NDArray[np.float32], specks: MeasuredPoints
) -> Iterator[NDArray[np.floating]]:
    """Yield what the nearby specks look like, then the width and length of their spread."""

    def mean_of(values: NDArray[np.floating], spread: float) -> NDArray[np.float64]:
        shares = _closeness(distance, spread).astype(np.float64) * (weight + 1e-4)
        return np.asarray(shares @ values / shares.sum(axis=1, keepdims=True))

    yield from mean_of(speck_columns(specks, *_LOOKS).astype(np.float64), spread=1 / 6).T
    x, y = specks.posed_mm.T.astype(np.float64)
    x, y, xx, yy, xy = mean_of(np.column_stack([x, y, x * x, y * y, x * y]), spread=1 / 4).T
    across, down = xx - x * x, yy - y * y
    middle, skew = (across + down) / 2, np.hypot((across - down) / 2, xy - x * y)
    yield from (np.sqrt(np.maximum(middle + sign * skew, 0)) for sign in (-1, 1))


def _closeness(distance: NDArray[np.float32], spread: float) -> NDArray[np.float32]:
    """Return a Gaussian of the distance, cut off before it underflows, which is slow."""
    return np.asarray(np.exp(-0.5 * np.minimum(distance / spread, 10) ** 2))
