"""Fitting the network in rounds, each of which starts by surveying the pictures anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from cad.features.maps.layers import WITH_KINDS
from cad.features.maps.network import MapNetwork
from cad.training.network.architecture import Network
from cad.training.network.batches import Batches
from cad.training.network.export import export_network
from cad.training.network.loss import loss
from cad.training.network.pictures import Picture
from cad.training.network.survey import survey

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
        # Muon, which suits the inner layers alone, needs far fewer steps than Adam does.
        layers = [each for part in self._network.parts.values() for each in part]
        inner = [each.weights for each in layers if each.normalisation]
        rest = [each for each in self._network.parameters() if all(each is not i for i in inner)]
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(inner, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=0),
        )

    @property
    def network(self) -> MapNetwork:
        """The network to use: the running average of the one that learns."""
        assert isinstance(self._average.module, Network)
        return export_network(self._average.module)

    def run(self, number: int, plan: Round, pictures: Sequence[Picture]) -> float:
        """Fit one round, and return its mean loss."""
        places = survey(pictures, self.network if plan.real else None)
        batches = DataLoader(Batches(places, plan.steps, (self._seed, number)), None, num_workers=1)
        halves = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # others emulate it, slowly
        total = 0.0
        for rate, batch in zip(np.linspace(*plan.rates, plan.steps), batches, strict=True):
            contrast, *truths = batch
            self._network.zero_grad()
            with torch.autocast("cpu", torch.bfloat16, enabled=halves):
                maps = self._network(contrast)
            error = loss(*maps, *truths)
            error.backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = float(rate)
                optimiser.step()
            self._average.update_parameters(self._network)
            total += error.item()
        return total / plan.steps

    def save(self, path: Path) -> None:
        """Write a checkpoint, whole or not at all."""
        unfinished = path.with_suffix(".part")
        states = [self._network.state_dict(), self._average.state_dict()]
        torch.save(states + [each.state_dict() for each in self._optimisers], unfinished)
        unfinished.replace(path)

    def load(self, path: Path) -> None:
        """Go on from a checkpoint."""
        network, average, *optimisers = torch.load(path, weights_only=True)
        self._network.load_state_dict(network)
        self._average.load_state_dict(average)
        for optimiser, state in zip(self._optimisers, optimisers, strict=True):
            optimiser.load_state_dict(state)
