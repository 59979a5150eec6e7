"""The network as PyTorch fits it, built from the description of its layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cad.features.maps.layers import PARTS, PIXELS_PER_SIDE, Design, Layer

PRIOR_LOGIT = -4.0  # where every map starts: nearly everything is plain tissue


class Convolution(nn.Module):
    """One layer's weights, a row for each output as in a model file."""

    def __init__(self, layer: Layer, inputs: int, *, normalised: bool) -> None:
        super().__init__()
        self.layer = layer
        self.weights = nn.Parameter(torch.empty(layer.outputs, inputs * layer.side**2))
        nn.init.kaiming_uniform_(self.weights, nonlinearity="linear")
        self.biases = nn.Parameter(torch.zeros(layer.outputs))
        # It learns no scale. One that turned negative could not be folded in before a maximum.
        self.normalisation = nn.BatchNorm2d(layer.outputs, affine=False) if normalised else None

    def forward(self, signal: Tensor, *, wrap: bool = False) -> Tensor:
        """Return the layer's sums, before its rectifier. A maximum is taken first, to save work."""
        layer, padding, norm = self.layer, self.layer.padding, self.normalisation
        if wrap and padding:
            signal, padding = functional.pad(signal, (padding,) * 4, "circular"), 0
        kernel = self.weights.view(layer.outputs, -1, layer.side, layer.side)
        signal = signal.contiguous(memory_format=torch.channels_last)
        biases = None if norm else self.biases
        sums = functional.conv2d(signal, kernel, biases, layer.stride, padding, layer.dilation)
        if layer.halved_by == "max":
            sums = functional.max_pool2d(sums, 2)
        if norm is None:
            return sums
        ones = torch.ones_like(self.biases)
        return functional.batch_norm(
            sums, norm.running_mean, norm.running_var, ones, self.biases, self.training
        )

    def folded(self) -> tuple[Tensor, Tensor]:
        """Return the weights and biases that give the same sums with no normalisation."""
        weights, biases, norm = self.weights.detach(), self.biases.detach(), self.normalisation
        if norm is None:
            return weights, biases
        scale = torch.rsqrt(norm.get_buffer("running_var") + norm.eps)
        return weights * scale[:, None], biases - norm.get_buffer("running_mean") * scale


class Network(nn.Module):
    """Draws a design's maps. With ``wrap``, a window's far context is its own tissue."""

    def __init__(self, design: Design, *, normalised: bool = True) -> None:
        super().__init__()
        self.design, self.wrap = design, False
        self.inner: list[nn.Parameter] = []  # the weights of all but the first layer and the heads
        self.parts: dict[str, list[Convolution]] = {part: [] for part in PARTS}
        for part, convolutions in self.parts.items():
            layers = list(design.layers(part))
            for layer, inputs in layers:
                is_inner = inputs > 1 and layer is not layers[-1][0]
                convolution = Convolution(layer, inputs, normalised=normalised and is_inner)
                self.inner += [convolution.weights] * is_inner
                self.add_module(layer.name, convolution)
                convolutions.append(convolution)
            nn.init.constant_(convolutions[-1].biases, PRIOR_LOGIT)

    def forward(self, contrast: Tensor) -> tuple[Tensor, Tensor]:
        """Return the maps of pixels and of cells, each as windows by maps by rows by columns."""
        planes = contrast[..., None].permute(0, 3, 1, 2)  # channels last, which is faster
        signal, pixels = self._through("grains", planes)
        _, cells = self._through("groups", functional.max_pool2d(signal, 2))
        return functional.pixel_shuffle(pixels, PIXELS_PER_SIDE).float(), cells.float()

    def _through(self, part: str, signal: Tensor) -> tuple[Tensor, Tensor]:
        *body, head = self.parts[part]
        wrap = False
        for convolution in body:
            output = functional.relu(convolution(signal, wrap=wrap), inplace=True)
            signal = signal + output if convolution.layer.added else output
            if convolution.layer.halved_by == "mean":
                signal, wrap = functional.avg_pool2d(signal, 2), self.wrap
        return signal, head(signal)
