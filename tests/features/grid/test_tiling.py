import numpy as np
import pytest

from cad.detection.methods.grid import Grid
from cad.errors import SettingsError
from cad.features.breast.tissue import cut_tissue
from cad.features.grid.tiling import grid_boxes
from cad.features.points import block_boxes
from cad.features.settings import FeatureSettings
from tests.features.films import FILMS, film
from tests.phantoms import TURNS, phantom, turned, with_pixels

GRID = FeatureSettings("grid", block_mm=10)


def measure(image, settings):
    return Grid(settings).measure(image)


def test_a_box_surrounds_its_centre():
    assert block_boxes(np.array([[1.5, 11.5]]), 4).tolist() == [[0, 10, 4, 14]]
    assert block_boxes(np.array([[2.0, 12.0]]), 5).tolist() == [[0, 10, 5, 15]]


@pytest.mark.parametrize("kind", FILMS)
def test_10_mm_blocks_cover_most_of_the_breast_once_and_little_else(kind):
    image, breast = film(kind)
    cover = np.zeros(breast.shape, int)
    for x0, y0, x1, y1 in grid_boxes(image):
        cover[y0:y1, x0:x1] += 1
        assert (x1 - x0, y1 - y0) == (50, 50)
        assert breast[y0:y1, x0:x1].mean() > 2 / 3
    assert cover.max() == 1
    assert cover[breast].mean() > 0.8


@pytest.mark.parametrize("turn", TURNS)
def test_a_blocks_features_are_those_of_the_stored_pixels_in_its_box(turn):
    image = with_pixels(phantom().image, turned(phantom().image.pixels, turn))
    measured_points, breast = measure(image, GRID).measured_points, cut_tissue(image).breast
    level = (image.pixels - breast.dark) / (breast.bright - breast.dark)
    blocks = [level[y0:y1, x0:x1] for x0, y0, x1, y1 in block_boxes(measured_points.points, 50)]
    expected = [(block.mean(), block.var()) for block in blocks]
    np.testing.assert_allclose(measured_points.features[:, :2], expected, rtol=1e-4)


@pytest.mark.parametrize("turn", TURNS)
def test_a_point_of_the_resampled_plane_maps_back_to_its_stored_pixel(turn):
    pixels = phantom().image.pixels.copy()
    pixels[230, 70] = 60_000
    image = with_pixels(phantom().image, turned(pixels, turn))
    tissue = cut_tissue(image, finest_mm=0.5)
    row, column = np.unravel_index(tissue.plane.argmax(), tissue.plane.shape)
    [(y, x)] = np.argwhere(image.pixels == 60_000)
    assert tissue.spacing_mm == 0.5
    assert tissue.to_stored(column, row) == pytest.approx((x, y), abs=1.25)


def test_a_size_in_mm_follows_the_spacing_and_one_in_pixels_does_not():
    assert [GRID.block_side_px(mm) for mm in (0.1, 0.07)] == [100, 143]
    assert [FeatureSettings("grid", block_px=64).block_side_px(mm) for mm in (0.1, 0.07)] == [
        64
    ] * 2


def test_a_block_of_too_few_pixels_is_refused_with_the_least_that_would_do():
    with pytest.raises(SettingsError, match=r"only 2 pixels .* 2\.0 mm or more"):
        FeatureSettings("grid", block_mm=1).block_side_px(0.5)


@pytest.mark.parametrize("side_px", [250, 5000])
def test_a_block_larger_than_the_breast_earns_a_warning(side_px):
    found = measure(phantom().image, FeatureSettings("grid", block_px=side_px))
    assert found.measured_points.features.shape == (0, 5)
    assert "nothing was examined" in found.frame.warnings[0]


def test_coarse_pixels_earn_a_warning():
    assert measure(phantom().image, GRID).frame.warnings == ()
    [warning] = measure(phantom(spacing_mm=0.4).image, GRID).frame.warnings
    assert "full-size image" in warning
