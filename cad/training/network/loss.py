"""How wrong the network's maps are, given what is known of each window."""

import torch
from torch import Tensor
from torch.nn.functional import relu, smooth_l1_loss, softplus

from cad.training.network.truth import NO, SOMEWHERE, UNKNOWN, YES

_PIXEL_WEIGHTS = (0.5, 0.25)  # of the maps of calcifications and of arteries' walls
_CELL_WEIGHTS = (1.0, 0.5, 0.2)  # of the maps of clusters, arteries and benign calcium
_MISSED_PIXEL_WEIGHTS = (4.0, 1.0)  # a wall's area is reported, so its two errors weigh the same
_LEAST_PIXELS = 300  # keeps a batch with hardly any calcium from weighing more than the others
_BEST_CELLS = 3  # a window is judged by these, since most of a lesion's outline is plain tissue
_MISLABELLED = 0.03  # the share of windows whose lesion cannot be seen, or was never listed
_EXCLUDED = -30.0

# A trained network is sure of its worst mistakes on a new scanner, and must not give up on them.
_MISLABELLED_BY_USERS = 1e-4
_HOLD = 0.6  # the weight of staying near the start
_NOTICED_LOGIT, _ABSENT_LOGIT = -3.0, -6.0  # a map counts little below the one, and not the other

BothMaps = tuple[Tensor, Tensor]  # of pixels and of cells


def loss(maps: BothMaps, pixel_truth: Tensor, cell_truth: Tensor) -> Tensor:
    """Return the mean loss of a batch. Each tensor is windows by maps by rows by columns."""
    pixels, cells = maps
    by_cell = _cell_losses(cells.flatten(2), cell_truth.flatten(2), _MISLABELLED).mean(0)
    missed, found = pixels.new_tensor(_MISSED_PIXEL_WEIGHTS), pixel_truth == YES
    weights = found * missed[:, None, None] + (pixel_truth == NO)
    errors = (weights * softplus(torch.where(found, -pixels, pixels))).sum((0, 2, 3))
    by_pixel = errors / (missed * found.sum((0, 2, 3)) + _LEAST_PIXELS)
    return by_cell @ cells.new_tensor(_CELL_WEIGHTS) + by_pixel @ cells.new_tensor(_PIXEL_WEIGHTS)


def held_loss(maps: BothMaps, start: BothMaps, cell_truth: Tensor) -> Tensor:
    """Return the loss of a network that goes on from a ``start``, and must not forget it.

    Readers pass over arteries and benign calcium, and nobody outlines every calcification. So
    only clusters can be known to be absent, and the start says all that the truth leaves open.
    """
    (pixels, cells), truth = maps, cell_truth.clone()
    truth[:, 1:].masked_fill_(truth[:, 1:] != SOMEWHERE, UNKNOWN)
    by_cell = _cell_losses(cells.flatten(2), truth.flatten(2), _MISLABELLED_BY_USERS).mean(0)
    drift = _drift(cells, start[1], truth) + _drift(pixels, start[0], truth.new_tensor(UNKNOWN))
    return by_cell @ cells.new_tensor(_CELL_WEIGHTS) + _HOLD * drift


def _drift(logits: Tensor, start: Tensor, truth: Tensor) -> Tensor:
    """Return how far maps have moved where either shows something, unless towards the truth."""
    change = logits.clamp(min=_ABSENT_LOGIT) - start.clamp(min=_ABSENT_LOGIT)
    change = torch.where(truth == NO, relu(change), change)
    change = torch.where((truth == YES) | (truth == SOMEWHERE), relu(-change), change)
    weights = torch.sigmoid(torch.maximum(logits.detach(), start) - _NOTICED_LOGIT)
    errors = smooth_l1_loss(change, torch.zeros_like(change), reduction="none")
    return (weights * errors).sum() / weights.sum()


def _cell_losses(logits: Tensor, truth: Tensor, mislabelled: float) -> Tensor:
    present, clear = (truth == YES) | (truth == SOMEWHERE), truth == NO
    missed = _doubting(_best(logits, present), mislabelled) * (present.sum(-1) >= _BEST_CELLS)
    false = _doubting(-_best(logits, clear), mislabelled) * clear.any(-1)
    everywhere = _mean(softplus(-logits), truth == YES) / 4 + _mean(softplus(logits), clear)
    return missed + false + everywhere


def _best(logits: Tensor, among: Tensor) -> Tensor:
    return logits.masked_fill(~among, _EXCLUDED).topk(_BEST_CELLS).values.mean(-1)


def _doubting(logits: Tensor, mislabelled: float) -> Tensor:
    """Return a cross-entropy that gives up on a window whose label seems to be wrong."""
    return -torch.log(mislabelled + (1 - mislabelled) * torch.sigmoid(logits))


def _mean(values: Tensor, among: Tensor) -> Tensor:
    return (values * among).sum(-1) / among.sum(-1).clamp(min=1)
