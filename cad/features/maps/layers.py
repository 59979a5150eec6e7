"""The one description of the network's layers, which fitting, export and loading all follow.

The network has two parts. ``grains`` looks at single calcifications, and is run in strips.
``groups`` looks at their arrangement. Each ends in a head, which draws that part's maps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

PARTS = ("grains", "groups")
PIXELS_PER_SIDE = 2  # for each of its places, the head of ``grains`` draws a square of this side


class Layer(NamedTuple):
    """A convolution and a rectifier.

    Attributes:
        name: Of its arrays in a model file.
        outputs: Its number of channels.
        side: Of its kernel.
        stride: Of the convolution.
        dilation: Likewise.
        added: Whether its output is added to its input.
        halved_by: How its output is then brought to half the size, if it is.
    """

    name: str
    outputs: int
    side: int = 3
    stride: int = 1
    dilation: int = 1
    added: bool = False
    halved_by: Literal["max", "mean", None] = None

    @property
    def padding(self) -> int:
        """The border that keeps the output aligned with the input."""
        return (self.dilation * (self.side - 1) + 1 - self.stride) // 2


@dataclass(frozen=True)
class Design:
    """A network's layers. A released design never changes, since stored models hold its weights.

    Attributes:
        version: That of the method which uses it.
        grains: From the contrast to a place every 4 pixels. ``groups`` takes its halved output.
        pixel_maps: What the head of ``grains`` draws, every 2 pixels.
        groups: From a place every 8 pixels to one for each cell.
        cell_maps: What the head of ``groups`` draws, for each cell.
        margin_cells: How much blank plane ``groups`` sees around a picture, as it did around
            those that it was fitted on. Without that it misjudges what lies near a border.
    """

    version: int
    grains: tuple[Layer, ...]
    pixel_maps: tuple[str, ...]
    groups: tuple[Layer, ...]
    cell_maps: tuple[str, ...]
    margin_cells: int = 0

    def layers(self, part: str) -> Iterator[tuple[Layer, int]]:
        """Yield a part's layers, its head last, each with its number of inputs."""
        if part == "grains":
            head = Layer("calcium", PIXELS_PER_SIDE**2 * len(self.pixel_maps), side=1)
            layers, inputs = (*self.grains, head), 1
        else:
            layers, inputs = (*self.groups, Layer("cluster", len(self.cell_maps), side=1)), N_TRAITS
        for layer in layers:
            yield layer, inputs
            inputs = layer.outputs

    def weight_shapes(self, part: str) -> dict[str, tuple[int, ...]]:
        """Return the shape of each array that a part needs."""
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, inputs in self.layers(part):
            shapes[f"{layer.name}_weights"] = (layer.outputs, inputs, layer.side, layer.side)
            shapes[f"{layer.name}_biases"] = (layer.outputs,)
        return shapes


N_TRAITS = 32  # the features of shape that ``grains`` hands to ``groups``
N_SUMMARY = 16  # the features from which the maps of cells are drawn

_GRAINS = (
    Layer("stem", 16, side=6, stride=2),
    Layer("grain", 16, halved_by="max"),
    Layer("shape", 32),
    Layer("surround", N_TRAITS),
)
CLUSTERS_ONLY = Design(
    version=1,
    grains=_GRAINS,
    pixel_maps=("calcium",),
    groups=(
        Layer("neighbours", 48, halved_by="mean"),  # a mean, unlike a maximum, lets it count
        Layer("near", 64),
        Layer("far", 64, dilation=2, added=True),
        Layer("summary", N_SUMMARY),
    ),
    cell_maps=("clusters",),
)
WITH_KINDS = Design(
    version=2,
    grains=_GRAINS,
    pixel_maps=("calcium", "walls"),
    groups=(
        Layer("pairs", 40),
        Layer("neighbours", 48, halved_by="mean"),
        Layer("near", 64),
        Layer("close", 64, added=True),
        Layer("far", 64, dilation=2, added=True),
        Layer("summary", N_SUMMARY),
    ),
    cell_maps=("clusters", "arterial", "benign"),
    margin_cells=4,
)
