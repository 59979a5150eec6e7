"""Between the network that PyTorch fits and the plain arrays that detection runs."""

import numpy as np
import torch

from cad.features.maps.layers import PARTS
from cad.features.maps.network import MapNetwork
from cad.training.network.architecture import Network


def export_network(network: Network) -> MapNetwork:
    """Return the network with its normalisation folded into its weights."""
    arrays = {}
    for convolution in (each for part in PARTS for each in network.parts[part]):
        for name, values in zip(("weights", "biases"), convolution.folded(), strict=True):
            arrays[f"{convolution.layer.name}_{name}"] = np.array(values.cpu().numpy())
    return MapNetwork(network.design, arrays)


def import_network(stored: MapNetwork) -> Network:
    """Undo ``export_network``. The normalisation stays folded in."""
    network = Network(stored.design, normalised=False)
    network.load_state_dict(
        {
            name: torch.tensor(stored.arrays[name.replace(".", "_")]).reshape(values.shape)
            for name, values in network.state_dict().items()
        }
    )
    return network
