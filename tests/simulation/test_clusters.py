import numpy as np
import pytest
from scipy.spatial import KDTree

from cad.features.breast.tissue import cut_tissue
from cad.features.specks.bands import split_bands
from cad.simulation.calcium import Grain, add_speck, draw_cluster
from cad.simulation.clusters import LONE, simulate
from cad.simulation.strands import add_strand, draw_course
from tests.phantoms import phantom

GRAIN = Grain(contrast=10, sigma_mm=0.15, blur_px=0.5)


@pytest.fixture(scope="module")
def tissue():
    return cut_tissue(phantom(clusters=0, height_mm=120).image)


def copy_of(tissue, seed, digital=False):
    return simulate(tissue, split_bands(tissue), np.random.default_rng(seed), digital=digital)


@pytest.mark.parametrize("seed", range(5))
def test_a_speck_is_bright_small_and_centred_on_its_point(seed):
    canvas = np.zeros((60, 80), np.float32)
    add_speck(canvas, np.array([50.3, 20.6]), GRAIN, 0.1, np.random.default_rng(seed))
    y, x = np.indices(canvas.shape)
    centroid = [np.average(each, weights=canvas) for each in (x, y)]
    assert centroid == pytest.approx([50.3, 20.6], abs=0.15)
    assert canvas.min() == 0
    assert not canvas[np.hypot(x - 50, y - 21) > 15].any()


@pytest.mark.parametrize(("x", "y"), [(0, 0), (79, 59)])
def test_a_speck_in_a_corner_does_not_wrap_round(x, y):
    canvas = np.zeros((60, 80), np.float32)
    add_speck(canvas, np.array([x, y], float), GRAIN, 0.1, np.random.default_rng(0))
    assert canvas[y, x] == canvas.max() > 0
    assert canvas[59 - y].sum() == canvas[:, 79 - x].sum() == 0


def test_clusters_have_three_specks_or_more_and_are_mostly_under_2_cm():
    random = np.random.default_rng(0)
    clusters = [draw_cluster(random)[0] for _ in range(200)]
    assert min(map(len, clusters)) >= 3
    assert np.mean([np.ptp(offsets_mm, axis=0).max() < 20 for offsets_mm in clusters]) > 0.75


@pytest.mark.parametrize("artery", [False, True])
@pytest.mark.parametrize("centre", [(300, 250), (0, 0), (599, 499)])
def test_a_strand_brightens_only_the_pixels_along_its_course(artery, centre):
    random, canvas = np.random.default_rng(1), np.zeros((500, 600), np.float32)
    course = draw_course(np.array(centre, float), 0.1, random, artery=artery)
    add_strand(canvas, course, 0.1, random, artery=artery)
    offsets_px, _ = KDTree(course).query(np.argwhere(canvas > 0.1)[:, ::-1])
    assert list(centre) in course.round(6).tolist()
    assert canvas.min() >= 0
    assert offsets_px.max() < 25


@pytest.mark.parametrize("digital", [False, True])
def test_a_seed_fixes_the_copy_and_the_original_is_untouched(tissue, digital):
    before = tissue.plane.copy()
    first, again, other = (copy_of(tissue, seed, digital).tissue.plane for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_array_equal(tissue.plane, before)


@pytest.mark.parametrize("seed", range(4))
def test_the_listed_specks_are_in_the_breast_and_in_the_picture(tissue, seed):
    copy = copy_of(tissue, seed)
    x, y = np.rint(copy.specks[:, :2]).astype(int).T
    assert (copy.specks[:, 3] != LONE).sum() >= 3
    assert tissue.contains(x, y).mean() > 0.95  # the two masks differ by a cell at the skin
    assert (copy.tissue.plane[y, x] > tissue.plane[y, x]).all()


def test_a_digital_look_has_finer_pixels_and_more_noise(tissue):
    film, digital = (copy_of(tissue, 0, digital).tissue for digital in (False, True))
    assert digital.spacing_mm < film.spacing_mm == tissue.spacing_mm
    assert np.median(split_bands(digital).noise[0]) > np.median(split_bands(film).noise[0])
