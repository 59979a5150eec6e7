"""Fitting the network in rounds, each of which starts by surveying the pictures anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from cad.features.maps.contrast import Plane, compress
from cad.training.network.architecture import Network
from cad.training.network.loss import loss
from cad.training.network.pictures import Picture
from cad.training.network.survey import Survey, survey
from cad.training.network.windows import (
    false_positive_window,
    lesion_window,
    simulated_window,
)

_WEIGHT_DECAY = 0.05
_AVERAGING = 0.99  # the weights that are kept average about the last hundred steps
_LARGEST_GRADIENT = 2.0


@dataclass(frozen=True)
class Round:
    """A stretch of training.

    Attributes:
        steps: Its number of batches.
        rates: The learning rate at its start and at its end.
        real: Whether it has real lesions and mined false positives, or simulation alone.
    """

    steps: int
    rates: tuple[float, float]
    real: bool = True


class _Batches(Dataset[tuple[Tensor, ...]]):
    """A round's batches. Each has a seed of its own, so a resumed run draws the same ones."""

    def __init__(self, places: Survey, plan: Round, seed: Sequence[int]) -> None:
        self._places, self._plan, self._seed = places, plan, seed

    def __len__(self) -> int:
        return self._plan.steps

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        random, places = np.random.default_rng([*self._seed, step]), self._places
        groups = [True] * 6 + [False] * 5 if self._plan.real else [True, False] * 8
        windows = [simulated_window(places, random, group=group) for group in groups]
        if self._plan.real:
            windows += [lesion_window(places, random) for _ in range(6)]
            windows += [false_positive_window(places, random) for _ in range(7)]
        return tuple(torch.from_numpy(np.stack(each)) for each in zip(*windows, strict=True))


class Fitting:
    """A network part of the way through its rounds."""

    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # the other core draws windows, and sums keep their order
        cv2.setNumThreads(0)  # its threads would not survive the fork of that other process
        self._seed = seed
        self._network = Network()
        self._network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = AveragedModel(
            self._network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING), use_buffers=True
        )
        self._network.wrap_around(True)
        self._optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=_WEIGHT_DECAY)

    @property
    def network(self) -> Network:
        """The network to use: the running average of the one that learns."""
        assert isinstance(self._average.module, Network)
        return self._average.module.eval()

    def run(self, number: int, plan: Round, pictures: Sequence[Picture]) -> float:
        """Fit one round, and return its mean loss."""
        places = survey(pictures, self.map if plan.real else None)
        batches = DataLoader(_Batches(places, plan, (self._seed, number)), None, num_workers=1)
        total = 0.0
        for rate, batch in zip(np.linspace(*plan.rates, plan.steps), batches, strict=True):
            contrast, *truths = batch
            self._optimiser.param_groups[0]["lr"] = float(rate)
            self._optimiser.zero_grad()
            error = loss(*self._network(contrast), *truths)
            error.backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
            self._optimiser.step()
            self._average.update_parameters(self._network)
            total += error.item()
        return total / plan.steps

    def map(self, contrast: Plane) -> tuple[Plane, Plane]:
        """Return the two maps of a whole picture."""
        with torch.inference_mode():
            calcium, clusters = self.network(torch.from_numpy(compress(contrast))[None])
        return calcium[0].numpy(), clusters[0].numpy()

    def save(self, path: Path) -> None:
        """Write a checkpoint, whole or not at all."""
        parts = (self._network, self._average, self._optimiser)
        unfinished = path.with_suffix(".part")
        torch.save([part.state_dict() for part in parts], unfinished)
        unfinished.replace(path)

    def load(self, path: Path) -> None:
        """Go on from a checkpoint."""
        network, average, optimiser = torch.load(path, weights_only=True)
        self._network.load_state_dict(network)
        self._average.load_state_dict(average)
        self._optimiser.load_state_dict(optimiser)
