"""Fitting a new network in rounds, each of which starts by surveying the pictures anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from cad.features.maps.layers import WITH_KINDS
from cad.features.maps.network import MapNetwork
from cad.training.network.architecture import Network
from cad.training.network.batches import FOR_ANY_SCANNER, Batches
from cad.training.network.export import export_network
from cad.training.network.loss import loss
from cad.training.network.pictures import Picture
from cad.training.network.stepping import Stepper
from cad.training.network.survey import survey

_WEIGHT_DECAY, _MOMENTUM = 0.05, 0.95
_AVERAGING = 0.99  # the weights that are kept average about the last hundred steps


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


class Fitting:
    """A network part of the way through its rounds."""

    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # the other core draws windows, and sums keep their order
        cv2.setNumThreads(0)  # its threads would not survive the fork of that other process
        self._seed = seed
        self._network = Network(WITH_KINDS)
        self._network.wrap = True
        self._average = AveragedModel(
            self._network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING), use_buffers=True
        )
        self._stepper = Stepper(self._network, _WEIGHT_DECAY, _MOMENTUM)

    @property
    def network(self) -> MapNetwork:
        """The network to use: the running average of the one that learns."""
        assert isinstance(self._average.module, Network)
        return export_network(self._average.module)

    def run(self, number: int, plan: Round, pictures: Sequence[Picture]) -> float:
        """Fit one round, and return its mean loss."""
        places = survey(pictures, self.network if plan.real else None)
        batches = Batches(places, FOR_ANY_SCANNER, plan.steps, (self._seed, number))
        drawn, total = DataLoader(batches, None, num_workers=1), 0.0
        rates = np.linspace(*plan.rates, plan.steps).tolist()
        for rate, (contrast, pixels, cells) in zip(rates, drawn, strict=True):
            error = partial(loss, pixel_truth=pixels, cell_truth=cells)
            total += self._stepper.step(contrast, error, rate)
            self._average.update_parameters(self._network)
        return total / plan.steps

    def save(self, path: Path) -> None:
        """Write a checkpoint, whole or not at all."""
        unfinished = path.with_suffix(".part")
        states = [self._network.state_dict(), self._average.state_dict()]
        torch.save(states + [each.state_dict() for each in self._stepper.optimisers], unfinished)
        unfinished.replace(path)

    def load(self, path: Path) -> None:
        """Go on from a checkpoint."""
        network, average, *optimisers = torch.load(path, weights_only=True)
        self._network.load_state_dict(network)
        self._average.load_state_dict(average)
        for optimiser, state in zip(self._stepper.optimisers, optimisers, strict=True):
            optimiser.load_state_dict(state)
