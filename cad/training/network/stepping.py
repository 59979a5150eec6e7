"""One step of fitting, on a CPU or a GPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from cad.errors import SettingsError
from cad.training.network.architecture import Network
from cad.training.network.loss import BothMaps

_LARGEST_GRADIENT = 2.0
_TYPICAL_WEIGHT = 0.1  # the size of those for which a learning rate is stated


def find_device(name: str) -> torch.device:
    """Return the device of that name, once it has done a sum."""
    try:
        device = torch.device(name)
        torch.ones(1, device=device).add(1).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise SettingsError(
            f"--device is {name!r}, which PyTorch cannot use here: {cause}. Leave out --device to "
            "use the CPU, or install a build of PyTorch for your GPU and give cuda."
        ) from None
    return device


class Stepper:
    """A network's optimisers. Muon suits its inner layers, and needs far fewer steps than Adam.

    Args:
        network: What learns.
        decay: Of its inner weights.
        momentum: Likewise.
        to_scale: Whether each layer moves in proportion to its weights, which have no common
            scale once the normalisation has been folded into them.
    """

    def __init__(
        self, network: Network, decay: float, momentum: float, *, to_scale: bool = False
    ) -> None:
        def group(values: Tensor) -> dict[str, Any]:
            is_scaled = to_scale and values.ndim > 1
            scale = values.detach().std().item() / _TYPICAL_WEIGHT if is_scaled else 1.0
            return {"params": [values], "scale": scale}

        rest = [p for p in network.parameters() if all(p is not each for each in network.inner)]
        self._network = network
        self.optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(
                map(group, network.inner),
                weight_decay=decay,
                momentum=momentum,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(map(group, rest), weight_decay=0),
        )

    def step(self, contrast: Tensor, loss: Callable[[BothMaps], Tensor], rate: float) -> float:
        """Move the network against the ``loss`` of its maps of a batch, and return that loss."""
        self._network.zero_grad()
        error = loss(draw_maps(self._network, contrast))
        error.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["scale"]
            optimiser.step()
        return error.item()


def draw_maps(network: Network, contrast: Tensor) -> BothMaps:
    """Run a network, in half precision on a CPU that has it. The others emulate it, slowly."""
    halves = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with torch.autocast("cpu", torch.bfloat16, enabled=halves):
        maps: BothMaps = network(contrast)
    return maps
