from types import SimpleNamespace

import numpy as np
import pytest

from cad.features.maps.contrast import CELL_PX
from cad.features.maps.network import Maps
from cad.features.maps.second_look import look_again

SHAPE = (30, 40)
EVERYWHERE = np.ones(SHAPE, bool)


def maps_of(cells):
    """Each map is the cells' values plus a number of its own."""
    kinds = {"arterial": cells + 1, "benign": cells + 2}
    return Maps(None, cells.copy(), np.stack([cells + 3, cells + 4]), None, kinds)


def of_cells(maps):
    return np.stack([maps.clusters, *maps.kinds.values(), *maps.summary])


def reading_the_middle_of_each_cell(contrast):
    return maps_of(contrast[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX])


def looked_again(first, truth, wanted=EVERYWHERE):
    maps, network = maps_of(first), SimpleNamespace(maps=reading_the_middle_of_each_cell)
    look_again(network, truth.repeat(CELL_PX, 0).repeat(CELL_PX, 1), maps, wanted)
    return maps


def with_peaks(*peaks):
    cells = np.full(SHAPE, -6, np.float32)
    for row, column, height in peaks:
        cells[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = height - 0.1
        cells[row, column] = height
    return cells


@pytest.mark.parametrize(("row", "column"), [(12, 20), (0, 0), (29, 39), (0, 39), (29, 10)])
def test_every_map_near_a_doubtful_peak_is_the_mean_of_four_upright_views(row, column):
    first = with_peaks((row, column, 1))
    truth = np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)
    near = np.abs(np.indices(SHAPE).T - (row, column)).max(axis=2).T <= 2

    expected = maps_of(np.where(near, (first + 3 * truth) / 4, first))
    np.testing.assert_allclose(of_cells(looked_again(first, truth)), of_cells(expected), atol=1e-5)


@pytest.mark.parametrize("height", [-4, 8])
def test_what_is_sure_either_way_is_left_alone(height):
    first = with_peaks((12, 20, height))
    np.testing.assert_array_equal(looked_again(first, np.zeros_like(first)).clusters, first)


def test_skin_and_unsearched_cells_stay_as_they_were():
    first, wanted = with_peaks((12, 20, 1)), np.indices(SHAPE)[1] <= 20
    changed = looked_again(first, np.full_like(first, 5), wanted).clusters != first
    assert (changed[wanted].sum(), changed[~wanted].sum()) == (5 * 3, 0)


def test_in_a_crowd_only_the_best_eight_are_looked_at():
    peaks = [(5 + 10 * (n // 4), 5 + 10 * (n % 4), n / 4) for n in range(12)]
    first = with_peaks(*peaks)
    changed = looked_again(first, np.full_like(first, 9)).clusters != first
    assert [changed[row, column] for row, column, _ in peaks] == [False] * 4 + [True] * 8
