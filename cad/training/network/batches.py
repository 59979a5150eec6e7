"""What one step of fitting is shown."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from cad.training.network.pictures import Content
from cad.training.network.simulated import simulated_window
from cad.training.network.survey import Site, Survey
from cad.training.network.windows import real_window

Kind = TypeVar("Kind")

# The number of windows of each kind in a batch.
_SIMULATED = {Content.LESION: 6, Content.BENIGN: 4, Content.ARTERY: 1}
_REAL = {
    Site.LESION: 7,
    Site.ARTERY: 3,
    Site.BENIGN: 1,
    Site.FALSE_IN_CROP: 3,
    Site.FALSE_IN_READ: 2,
    Site.FALSE_IN_UNREAD: 2,
    Site.FALSE_ARTERY_IN_CROP: 1,
    Site.FALSE_ARTERY: 1,
}


class Batches(Dataset[tuple[Tensor, ...]]):
    """A round's batches. Each has a seed of its own, so a resumed run draws the same ones."""

    def __init__(self, survey: Survey, steps: int, seed: Sequence[int]) -> None:
        self._survey, self._steps, self._seed = survey, steps, seed
        self._real = _each({site: n for site, n in _REAL.items() if site in survey.places})
        self._simulated = _each(_SIMULATED) * (1 if self._real else 2)

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        random = np.random.default_rng([*self._seed, step])
        windows = [simulated_window(each, self._survey, random) for each in self._simulated]
        windows += [real_window(each, self._survey, random) for each in self._real]
        return tuple(torch.from_numpy(np.stack(each)) for each in zip(*windows, strict=True))


def _each(counts: Mapping[Kind, int]) -> list[Kind]:
    return [kind for kind, count in counts.items() for _ in range(count)]
