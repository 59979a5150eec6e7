import numpy as np
import pytest
from scipy.spatial import KDTree

from cad.features.breast.tissue import cut_tissue
from cad.features.specks import find_specks
from cad.features.specks.bands import split_bands
from cad.simulation.clusters import simulate
from cad.training.simulated_copies import NOT_ADDED, measure_copy
from tests.phantoms import phantom


@pytest.mark.parametrize("digital", [False, True])
def test_a_candidate_is_a_clusters_only_if_one_of_its_specks_was_drawn_there(digital):
    tissue = cut_tissue(phantom(clusters=0, height_mm=120, side="right").image)
    bands, real = split_bands(tissue), find_specks(tissue)
    drawn = simulate(tissue, bands, np.random.default_rng(0), digital=digital).specks
    copy = measure_copy(tissue, bands, real, np.random.default_rng(0), digital=digital)

    stored = np.column_stack(tissue.to_stored(drawn[:, 0], drawn[:, 1]))
    offset_px, nearest = KDTree(stored).query(copy["points"])
    claimed = copy["owner"] >= 0
    assert claimed.sum() >= 3
    assert offset_px[claimed].max() < 3
    assert (copy["owner"] == drawn[nearest, 3])[claimed].all()
    assert offset_px[copy["owner"] == NOT_ADDED].min() >= 3
