import numpy as np
import pytest

from cad.features.maps.candidates import CELL_MM, NO_LESION, find_calcium, find_candidates
from cad.features.maps.contrast import CELL_PX
from cad.features.maps.network import NOTHING, Maps

CELLS = 60
PLAIN = -8.0


def found(hills=(), grains=(), searched=np.s_[:]):
    """Hills are cells with their log odds, and grains the (x, y) of 4 by 4 pixels of calcium."""
    clusters = np.full((CELLS, CELLS), NOTHING, np.float32)
    clusters[searched] = PLAIN
    for cells, logit in hills:
        clusters[cells] = logit
    calcium = np.full((CELLS * CELL_PX // 2,) * 2, PLAIN, np.float32)
    for x, y in grains:
        calcium[y // 2 : y // 2 + 2, x // 2 : x // 2 + 2] = 3
    maps = Maps(calcium, clusters, *np.zeros((2, 1, CELLS, CELLS), np.float32))
    grains = find_calcium(maps, np.zeros_like(calcium))
    return find_candidates(maps, grains), grains


def test_a_31_mm_lesion_with_two_peaks_is_one_candidate():
    length = round(31 / CELL_MM)
    ends = [(np.s_[20:25, 10:14], 5), (np.s_[20:25, 6 + length : 10 + length], 4)]
    lesions, _ = found([(np.s_[20:25, 10 : 10 + length], 1), *ends])
    assert len(lesions.peaks) == 1


def test_lesions_apart_are_candidates_of_their_own_the_stronger_first():
    lesions, _ = found([(np.s_[9:12, 9:12], 2), (np.s_[39:42, 29:32], 4)])
    assert lesions.peaks.tolist() == [[40, 30], [10, 10]]


def test_plain_tissue_still_has_a_best_candidate():
    lesions, _ = found()
    assert len(lesions.peaks) >= 1
    assert lesions.logits.max() < -4


def test_a_lesion_owns_the_calcifications_in_it_and_points_at_them():
    lesions, grains = found([(np.s_[9:12, 9:12], 4)], [(176, 170), (180, 180), (700, 700)])
    assert grains.points.tolist() == [[177.5, 171.5], [181.5, 181.5], [701.5, 701.5]]
    assert lesions.owners.tolist() == [0, 0, NO_LESION]
    assert lesions.points[0] == pytest.approx([179.5, 176.5], abs=2)


def test_calcium_outside_the_search_area_is_not_listed():
    _, grains = found(grains=[(100, 100), (100, 800)], searched=np.s_[:30])
    assert grains.points.tolist() == [[101.5, 101.5]]


def test_a_trail_of_calcifications_joins_two_hills_into_one_lesion():
    hills = [(np.s_[9:12, 9:12], 4), (np.s_[9:12, 29:32], 3)]
    trail = [(x, 168) for x in range(176, 490, 40)]
    assert [len(found(hills, grains)[0].peaks) for grains in ((), trail)] == [2, 1]
