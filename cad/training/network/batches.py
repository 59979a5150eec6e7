"""What one step of fitting is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Mix:
    """The windows of a batch.

    Attributes:
        simulated: How many there are of each kind of simulated calcium.
        real: How many lie on each kind of site, if the pictures have it.
        as_they_are: The share of a site's windows that keep their very pixels.
    """

    simulated: Mapping[Content, int]
    real: Mapping[Site, int]
    as_they_are: Mapping[Site, float] = field(default_factory=dict)


FOR_ANY_SCANNER = Mix(
    {Content.LESION: 6, Content.BENIGN: 4, Content.ARTERY: 1},
    {
        Site.LESION: 7,
        Site.ARTERY: 3,
        Site.BENIGN: 2,
        Site.FALSE_IN_CROP: 3,
        Site.FALSE_IN_READ: 2,
        Site.FALSE_IN_UNREAD: 3,
        Site.FALSE_ARTERY_IN_CROP: 1,
        Site.FALSE_ARTERY: 2,
    },
)
# Simulated groups on the user's own tissue keep the network from forgetting what a few real
# lesions do not show. What fools it on one scanner seldom survives being turned or blurred.
FOR_ONE_SCANNER = Mix(
    {Content.LESION: 4, Content.BENIGN: 1},
    {
        Site.LESION: 4,
        Site.ARTERY: 1,
        Site.BENIGN: 1,
        Site.FALSE_IN_READ: 6,
        Site.LIKELY_LESION: 2,
        Site.FALSE_IN_UNREAD: 3,
    },
    {Site.LESION: 0.3, Site.FALSE_IN_READ: 0.7, Site.FALSE_IN_UNREAD: 0.7},
)


class Batches(Dataset[tuple[Tensor, ...]]):
    """A round's batches. Each has a seed of its own, so a resumed run draws the same ones."""

    def __init__(self, survey: Survey, mix: Mix, steps: int, seed: Sequence[int]) -> None:
        self._survey, self._mix, self._steps, self._seed = survey, mix, steps, seed
        self._real = _each({site: n for site, n in mix.real.items() if site in survey.places})
        self._simulated = _each(mix.simulated) * (1 if self._real else 2)

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        random = np.random.default_rng([*self._seed, step])
        windows = [simulated_window(each, self._survey, random) for each in self._simulated]
        for site in self._real:
            shares = self._mix.as_they_are
            as_it_is = site in shares and random.random() < shares[site]
            windows.append(real_window(site, self._survey, random, as_it_is=as_it_is))
        return tuple(torch.from_numpy(np.stack(each)) for each in zip(*windows, strict=True))


def _each(counts: Mapping[Kind, int]) -> list[Kind]:
    return [kind for kind, count in counts.items() for _ in range(count)]
