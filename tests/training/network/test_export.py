from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from cad.detection.model import Model
from cad.features.maps.contrast import compress
from cad.features.maps.layers import CLUSTERS_ONLY, PARTS, WITH_KINDS
from cad.features.maps.network import NOTHING, graph_path
from cad.training.network.architecture import Network
from cad.training.network.export import export_network, import_network
from cad.training.network.graphs import graph_bytes
from tests.detection.test_stored_models import FIXTURES

CONTRAST = np.random.default_rng(0).normal(0, 3, (720, 208)).astype(np.float32)  # three strips


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = Network(WITH_KINDS)
    for _ in range(20):  # gives the normalisation something to fold
        network(torch.randn(2, 64, 64))
    return network.eval()


@pytest.mark.parametrize("design", [CLUSTERS_ONLY, WITH_KINDS])
@pytest.mark.parametrize("part", PARTS)
def test_the_shipped_graphs_are_those_that_the_code_writes(design, part):
    assert graph_path(design, part).read_bytes() == graph_bytes(design, part)


def test_detection_in_strips_gives_what_pytorch_gives_at_once(network):
    with torch.no_grad():
        [pixels], [cells] = network(torch.from_numpy(compress(CONTRAST))[None])
    unframed = replace(export_network(network), design=replace(WITH_KINDS, margin_cells=0))
    maps = unframed.maps(CONTRAST)
    np.testing.assert_allclose([maps.calcium, maps.kinds["walls"]], pixels, atol=1e-3)
    kinds = [maps.kinds["arterial"], maps.kinds["benign"]]
    np.testing.assert_allclose([maps.clusters, *kinds], cells, atol=1e-3)


def test_a_small_crop_is_seen_on_a_blank_plane_as_it_was_in_fitting():
    stored, crop = Model.load(FIXTURES / "maps-2.cadmodel").method.network, np.zeros((96, 96), "f")
    crop[32:64, 32:64] = CONTRAST[:32, :32] + 5
    with torch.no_grad():
        _, [cells] = import_network(stored)(torch.from_numpy(compress(np.pad(crop, 64)))[None])
    maps = stored.maps(crop)
    drawn = [maps.clusters, maps.kinds["arterial"], maps.kinds["benign"]]
    np.testing.assert_allclose(drawn, cells[:, 4:-4, 4:-4], atol=0.25)  # its own rim differs


def test_cells_that_are_not_searched_hold_nothing(network):
    searched = np.zeros((45, 13), bool)
    searched[:10, :5] = True
    clusters = export_network(network).maps(CONTRAST, searched).clusters
    assert ((clusters == NOTHING) == ~searched).all()


def test_a_stored_network_loads_back_with_every_weight_in_its_place():
    stored = Model.load(Path("default")).method.network
    assert export_network(import_network(stored)).digest == stored.digest
