"""The network, as PyTorch fits it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

PRIOR_LOGIT = -4.0  # where both maps start: nearly everything is plain tissue


class Layer(nn.Module):
    """A convolution, batch normalisation and a rectifier."""

    def __init__(
        self, inputs: int, outputs: int, side: int, *, stride: int = 1, dilation: int = 1
    ) -> None:
        super().__init__()
        padding = (dilation * (side - 1) + 1 - stride) // 2
        self.convolution = nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False)
        self.normalisation = nn.BatchNorm2d(outputs)

    def forward(self, signal: Tensor) -> Tensor:
        """Return the layer's output."""
        return functional.relu(self.normalisation(self.convolution(signal)), inplace=True)


class Network(nn.Module):
    """Maps calcifications every 2 pixels, and clusters every 16."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 16, 6, 2, 2)
        self.grain = Layer(16, 16, 3)
        self.shape = Layer(16, 32, 3)
        self.surround = Layer(32, 32, 3)
        self.calcium = nn.Conv2d(32, 4, 1)
        self.neighbours = Layer(32, 48, 3)
        self.near = Layer(48, 64, 3)
        self.far = Layer(64, 64, 3, dilation=2)
        self.summary = Layer(64, 16, 3)
        self.cluster = nn.Conv2d(16, 1, 1)
        for output in (self.calcium, self.cluster):
            nn.init.constant_(output.get_parameter("bias"), PRIOR_LOGIT)

    def wrap_around(self, wrap: bool) -> None:
        """Let a training window's far context be its own tissue, so that no border shows."""
        layers: Sequence[Layer] = (self.near, self.far, self.summary)
        for layer in layers:
            layer.convolution.padding_mode = "circular" if wrap else "zeros"

    def forward(self, contrast: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log odds of a calcification, and of a cluster: windows by rows by columns."""
        signal = contrast[:, None].contiguous(memory_format=torch.channels_last)
        signal = self.grain(functional.relu(self.stem(signal), inplace=True))
        signal = self.surround(self.shape(functional.max_pool2d(signal, 2)))
        calcium = functional.pixel_shuffle(self.calcium(signal), 2)
        # The mean, unlike the maximum, lets the last layers count.
        signal = functional.avg_pool2d(self.neighbours(functional.max_pool2d(signal, 2)), 2)
        signal = self.near(signal)
        return calcium[:, 0], self.cluster(self.summary(signal + self.far(signal)))[:, 0]
