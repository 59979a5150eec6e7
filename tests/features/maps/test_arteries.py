import numpy as np
import pytest

from cad.features.maps.arteries import find_arteries
from cad.features.maps.network import Maps

CELLS, PLACES = 30, 240
PLACE_MM2 = 0.14**2


def maps_with(cells, walls, cluster=None, logit=3):
    """Return maps that say yes within some slices, and no everywhere else."""
    arterial, clusters = np.full((2, CELLS, CELLS), -6, np.float32)
    calcium, wall = np.full((2, PLACES, PLACES), -6, np.float32)
    for each in cells:
        arterial[each] = logit
    for each in walls:
        wall[each] = 3
    if cluster:
        clusters[cluster] = 5
    unused = np.zeros((2, 1, CELLS, CELLS), np.float32)
    return Maps(calcium, clusters, *unused, {"arterial": arterial, "walls": wall})


def test_an_arterys_area_is_that_of_its_calcium():
    [artery] = find_arteries(maps_with([np.s_[10:12, 5:25]], [np.s_[85:92, 40:200]]))
    assert artery.area_mm2 == pytest.approx(7 * 160 * PLACE_MM2)


def test_the_lumen_within_a_calcified_rim_counts():
    rim = [np.s_[85, 40:100], np.s_[91, 40:100], np.s_[85:92, 40], np.s_[85:92, 99]]
    [artery] = find_arteries(maps_with([np.s_[10:12, 5:25]], rim))
    assert artery.area_mm2 == pytest.approx(7 * 60 * PLACE_MM2)


def test_the_tissue_within_a_loop_does_not_count():
    loop = [
        np.s_[80:84, 80:140],
        np.s_[136:140, 80:140],
        np.s_[80:140, 80:84],
        np.s_[80:140, 136:140],
    ]
    [artery] = find_arteries(maps_with([np.s_[10:18, 10:18]], loop))
    assert artery.area_mm2 == pytest.approx((60**2 - 52**2) * PLACE_MM2, rel=0.01)


def test_calcium_far_from_an_artery_is_not_its_own():
    walls = [np.s_[85:92, 40:200], np.s_[200:210, 40:50]]
    [artery] = find_arteries(maps_with([np.s_[10:12, 5:25]], walls))
    assert artery.area_mm2 == pytest.approx(7 * 160 * PLACE_MM2)


def test_one_cell_is_no_artery():
    assert find_arteries(maps_with([np.s_[10, 10]], [np.s_[82:86, 82:86]])) == []


def test_what_is_more_like_a_cluster_is_no_artery():
    where = np.s_[10:12, 5:25]
    assert find_arteries(maps_with([where], [np.s_[85:92, 40:200]], cluster=where)) == []


@pytest.mark.parametrize(("logit", "places", "count"), [(2.6, 9, 1), (2.4, 9, 0), (2.6, 8, 0)])
def test_an_artery_needs_a_score_of_092_and_half_a_square_millimetre(logit, places, count):
    maps = maps_with([np.s_[10:12, 5:25]], [np.s_[85:88, 60 : 60 + places]], logit=logit)
    assert len(find_arteries(maps)) == count


def test_a_speck_on_a_ligament_is_no_artery():
    assert find_arteries(maps_with([np.s_[10:12, 5:25]], [np.s_[85:88, 40:44]])) == []


def test_an_artery_holds_its_calcium_even_beyond_its_cells():
    [artery] = find_arteries(maps_with([np.s_[10:12, 5:25]], [np.s_[90:100, 40:200]]))
    on_wall, beside, in_cell = (200, 196), (200, 204), (200, 165)
    assert artery.holds(np.array([on_wall, beside, in_cell], float)).tolist() == [True, False, True]
