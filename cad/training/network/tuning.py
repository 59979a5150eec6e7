"""Going on fitting a trained network, held near to where it started."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from cad.features.maps.network import MapNetwork
from cad.training.network.batches import FOR_ONE_SCANNER, Batches
from cad.training.network.export import export_network, import_network
from cad.training.network.loss import held_loss
from cad.training.network.pictures import Picture
from cad.training.network.stepping import Stepper, draw_maps, find_device
from cad.training.network.survey import survey

_RATE, _MOMENTUM = 2e-3, 0.9
_WARMING_STEPS = 5  # in which the rate rises, while the optimisers know little of the gradients


@dataclass(frozen=True, eq=False)
class Tuning:
    """Rounds that are all held to one start. Several threads may each run one.

    Attributes:
        start: What a network must not forget.
        steps: The number of batches in a round.
        device: Where PyTorch works.
        advance: Called after each step.
    """

    start: MapNetwork
    steps: int
    device: str
    advance: Callable[[], None]

    def run(
        self, network: MapNetwork, pictures: Sequence[Picture], seed: Sequence[int]
    ) -> MapNetwork:
        """Return the network after one more round."""
        torch.set_num_threads(1)  # the cores are shared among rounds, and sums keep their order
        device = find_device(self.device)
        learner, start = (import_network(each).to(device) for each in (network, self.start))
        learner.wrap = start.wrap = True
        start.requires_grad_(False)
        stepper = Stepper(learner, 0.0, _MOMENTUM, to_scale=True)
        batches = Batches(survey(pictures, network), FOR_ONE_SCANNER, self.steps, seed)
        for step in range(self.steps):
            contrast, _, truth = (each.to(device) for each in batches[step])
            error = partial(held_loss, start=draw_maps(start, contrast), cell_truth=truth)
            share = min((step + 1) / _WARMING_STEPS, 1 - step / self.steps)
            stepper.step(contrast, error, _RATE * share)
            self.advance()
        return export_network(learner)
