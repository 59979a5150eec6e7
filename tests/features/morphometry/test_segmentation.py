from dataclasses import replace

import numpy as np
import pytest

from tests.features.morphometry.grains import X, Y, measured, picture, sphere


@pytest.mark.parametrize("diameter_mm", [0.3, 0.5, 0.8, 2.0])
def test_a_sphere_gets_its_diameter_and_centre_from_a_seed_beside_the_centre(diameter_mm):
    [found] = measured(picture(sphere(100.3, 90.6, diameter_mm)), [(101, 90)])
    assert found.diameter_mm == pytest.approx(diameter_mm, abs=0.05, rel=0.12)
    assert (found.x, found.y) == pytest.approx((100.3, 90.6), abs=0.5)


def test_a_coarse_calcification_is_outlined_whole_from_a_seed_of_half_its_width():
    [found] = measured(picture(sphere(100, 90, 4.0)), [(100, 90)], area_mm2=3.1)
    assert found.diameter_mm == pytest.approx(4.0, rel=0.1)


def test_seeds_in_one_rod_give_one_calcification_of_its_length():
    rod = 300 * ((abs(X - 120) <= 20) & (abs(Y - 80) <= 1))
    [found] = measured(picture(rod), [(105, 80), (120, 80), (136, 80)])
    assert np.ptp(found.outline, axis=0).tolist() == [41, 3]


def test_a_faint_grain_beside_a_bright_one_keeps_its_own_pixels():
    image = picture(sphere(100, 90, 0.8, 900) + sphere(111, 90, 0.35, 200))
    bright, faint = measured(image, [(100, 90), (111, 90)])
    assert (bright.diameter_mm, faint.diameter_mm) == pytest.approx((0.8, 0.35), abs=0.08)
    assert bright.contrast > faint.contrast > 5


@pytest.mark.parametrize("unevenness", [0, 20])
def test_a_lucent_centre_is_part_of_its_calcification_even_if_one_side_is_faint(unevenness):
    ring = (400 + unevenness * (X - 100)) * (abs(np.hypot(X - 100, Y - 90) - 12) < 2)
    [found] = measured(picture(ring), [(112, 90), (88, 90)])
    assert found.diameter_mm == pytest.approx(28 * 0.07, abs=0.1)


@pytest.mark.parametrize(("x", "y"), [(0, 0), (239, 199), (0, 100)])
def test_a_grain_on_the_edge_is_outlined_within_the_image(x, y):
    [found] = measured(picture(sphere(x, y, 0.6)), [(x, y)])
    assert (np.min(found.outline, axis=0) >= -0.5).all()
    assert (np.max(found.outline, axis=0) <= (239.5, 199.5)).all()
    assert 0.25 < found.diameter_mm < 0.5


def test_gain_and_offset_change_no_measure():
    image = picture(sphere(100, 90, 0.5))
    brighter = replace(image, pixels=image.pixels * 16 + 1000)
    assert measured(brighter, [(100, 90)]) == measured(image, [(100, 90)])


def test_a_blank_picture_has_no_calcification():
    blank = replace(picture(0), pixels=np.full(X.shape, 700, np.uint16))
    assert measured(blank, [(50, 50)]) == []
