"""How wrong the network's maps are, given what is known of each window."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from cad.training.network.truth import NO, SOMEWHERE, YES

_PIXEL_WEIGHTS = (0.5, 0.25)  # of the maps of calcifications and of arteries' walls
_CELL_WEIGHTS = (1.0, 0.5, 0.2)  # of the maps of clusters, arteries and benign calcium
_MISSED_PIXEL_WEIGHTS = (4.0, 1.0)  # a wall's area is reported, so its two errors weigh the same
_LEAST_PIXELS = 300  # keeps a batch with hardly any calcium from weighing more than the others
_BEST_CELLS = 3  # a window is judged by these, since most of a lesion's outline is plain tissue
_MISLABELLED = 0.03  # the share of windows whose lesion cannot be seen, or was never listed
_EXCLUDED = -30.0


def loss(pixels: Tensor, cells: Tensor, pixel_truth: Tensor, cell_truth: Tensor) -> Tensor:
    """Return the mean loss of a batch. Each argument is windows by maps by rows by columns."""
    by_cell = _cell_losses(cells.flatten(2), cell_truth.flatten(2)).mean(0)
    missed, found = pixels.new_tensor(_MISSED_PIXEL_WEIGHTS), pixel_truth == YES
    weights = found * missed[:, None, None] + (pixel_truth == NO)
    errors = (weights * softplus(torch.where(found, -pixels, pixels))).sum((0, 2, 3))
    by_pixel = errors / (missed * found.sum((0, 2, 3)) + _LEAST_PIXELS)
    return by_cell @ cells.new_tensor(_CELL_WEIGHTS) + by_pixel @ cells.new_tensor(_PIXEL_WEIGHTS)


def _cell_losses(logits: Tensor, truth: Tensor) -> Tensor:
    present, clear = (truth == YES) | (truth == SOMEWHERE), truth == NO
    missed = _doubting(_best(logits, present)) * (present.sum(-1) >= _BEST_CELLS)
    false = _doubting(-_best(logits, clear)) * clear.any(-1)
    everywhere = _mean(softplus(-logits), truth == YES) / 4 + _mean(softplus(logits), clear)
    return missed + false + everywhere


def _best(logits: Tensor, among: Tensor) -> Tensor:
    return logits.masked_fill(~among, _EXCLUDED).topk(_BEST_CELLS).values.mean(-1)


def _doubting(logits: Tensor) -> Tensor:
    """Return a cross-entropy that gives up on a window whose label seems to be wrong."""
    return -torch.log(_MISLABELLED + (1 - _MISLABELLED) * torch.sigmoid(logits))


def _mean(values: Tensor, among: Tensor) -> Tensor:
    return (values * among).sum(-1) / among.sum(-1).clamp(min=1)
