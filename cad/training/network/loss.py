"""How wrong the network's maps are, given what is known of each window."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from cad.training.network.windows import NO, SOMEWHERE, YES

_BEST_CELLS = 3  # a window is judged by these, since most of a lesion's outline is plain tissue
_MISLABELLED = 0.02  # the share of windows whose lesion cannot be seen, or was never listed
_CALCIUM_WEIGHT = 0.5
_MISSED_CALCIUM_WEIGHT = 4.0
_EXCLUDED = -30.0


def loss(calcium: Tensor, clusters: Tensor, calcium_truth: Tensor, cluster_truth: Tensor) -> Tensor:
    """Return the mean loss of a batch of windows."""
    clusters, truth = clusters.flatten(1), cluster_truth.flatten(1)
    lesion, clear = (truth == YES) | (truth == SOMEWHERE), truth == NO
    missed = _doubting(_best(clusters, lesion)) * (lesion.sum(1) >= _BEST_CELLS)
    false = _doubting(-_best(clusters, clear)) * clear.any(1)
    by_cell = _mean(softplus(-clusters), truth == YES) / 4 + _mean(softplus(clusters), clear)

    found = calcium_truth == YES
    errors = _MISSED_CALCIUM_WEIGHT * softplus(-calcium[found]).sum()
    errors = errors + softplus(calcium[calcium_truth == NO]).sum()
    by_pixel = errors / (_MISSED_CALCIUM_WEIGHT * found.sum() + 300)
    return (missed + false + by_cell).mean() + _CALCIUM_WEIGHT * by_pixel


def _best(logits: Tensor, among: Tensor) -> Tensor:
    return logits.masked_fill(~among, _EXCLUDED).topk(_BEST_CELLS, dim=1).values.mean(1)


def _doubting(logits: Tensor) -> Tensor:
    """Return a cross-entropy that gives up on a window whose label seems to be wrong."""
    return -torch.log(_MISLABELLED + (1 - _MISLABELLED) * torch.sigmoid(logits))


def _mean(values: Tensor, among: Tensor) -> Tensor:
    return (values * among).sum(1) / among.sum(1).clamp(min=1)
