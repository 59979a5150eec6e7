import numpy as np
import pytest

from cad.core.mammogram import Mammogram
from cad.features.morphometry.parting import parted
from cad.features.morphometry.pellets import is_pellet
from cad.features.morphometry.segmentation import segment
from cad.features.morphometry.strays import strays

SPACING_MM = 0.05
Y, X = np.indices((160, 160))


def outlined(shadow, seed, voucher=None):
    noise = np.random.default_rng(0).normal(0, 2, shadow.shape)
    image = Mammogram((1000 + shadow + noise).astype(np.uint16), SPACING_MM)
    grown = segment(image, np.array([seed], float), np.array([0.1]), voucher)
    return [part for each in grown for part in parted(each, SPACING_MM)]


def grain(x, y, sigma_px=2.2):
    return 100 * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / (2 * sigma_px**2))


def test_six_calcifications_that_touch_are_counted_apart():
    centres = [(72, 80), (80, 80), (88, 80), (76, 87), (84, 87), (80, 73)]
    parts = outlined(sum(grain(*each) for each in centres), (80, 80))
    holding = [[bool(part.mask.contains(*each)) for each in centres] for part in parts]
    assert np.sum(holding, axis=0).tolist() == np.sum(holding, axis=1).tolist() == [1] * 6


def test_a_coarse_calcification_with_a_rough_surface_stays_one():
    rough = 1 + 0.3 * np.sin(X / 1.5) * np.sin(Y / 1.5)
    [part] = outlined(100 * rough * (np.hypot(X - 80, Y - 80) < 15), (80, 80))
    assert part.mask.inside.sum() == pytest.approx(np.pi * 15**2, rel=0.15)


def test_an_outline_does_not_run_on_along_the_fold_that_it_lies_on():
    shadow = grain(80, 80) + 70 * (np.abs(Y - 80) < 3) * (np.abs(X - 80) < 40)
    [free] = outlined(shadow, (80, 80))
    [held] = outlined(shadow, (80, 80), lambda x, y: np.hypot(x - 80, y - 80) < 8)
    assert free.mask.inside.shape[1] > 70
    assert held.mask.inside.shape[1] < 16


@pytest.mark.parametrize(
    ("width_mm", "stretch", "centre", "is_metal"),
    [
        (1.5, 1, 1, True),
        (2.5, 1, 1, True),
        (2, 1.3, 1, False),
        (2, 1, 0.7, False),
        (1, 1, 1, False),
    ],
)
def test_a_pellet_is_rounder_and_more_even_than_calcium(width_mm, stretch, centre, is_metal):
    radii = np.hypot(X - 80, (Y - 80) * stretch) * SPACING_MM / (width_mm / 2)
    rim = (80 + 0.4 * width_mm / SPACING_MM, 80)
    [body] = outlined(300 * np.select([radii < 0.4, radii < 1], [centre, 1]), rim)
    assert is_pellet(body, SPACING_MM) == is_metal


GROUP = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1), (1, 2)]


def strays_among(points, contrasts, last_logit=6):
    logits = np.array([6] * (len(points) - 1) + [last_logit], np.float32)
    return strays(np.array(points, float), np.array(contrasts, float), logits).tolist()


@pytest.mark.parametrize(
    ("place", "contrast", "is_stray"),
    [((7, 1), 10, True), ((5, 1), 3, True), ((5, 1), 10, False), ((2.8, 1), 3, False)],
)
def test_a_spot_is_a_stray_if_it_is_far_off_or_both_apart_and_faint(place, contrast, is_stray):
    assert strays_among([*GROUP, place], [10] * 6 + [contrast]) == [False] * 6 + [is_stray]


@pytest.mark.parametrize(
    ("place", "logit", "is_stray"), [((5, 1), 1, True), ((5, 1), 3, False), ((2.8, 1), 1, False)]
)
def test_a_bright_spot_that_the_network_doubts_counts_as_faint(place, logit, is_stray):
    assert strays_among([*GROUP, place], [10] * 7, logit) == [False] * 6 + [is_stray]


def test_a_faint_spot_counts_amid_the_plain_ones_and_does_not_stretch_them_from_outside():
    ring = [(0, 0), (4, 0), (8, 0), (8, 4), (8, 8), (4, 8), (0, 8), (0, 4)]

    assert strays_among([*ring, (4, 4), (10, 4)], [10] * 8 + [3, 3]) == [False] * 9 + [True]


def test_a_haze_of_faint_calcium_beside_the_plain_belongs_to_it():
    haze = [(4, 1), (5, 1), (4.5, 2)]

    assert not any(strays_among([*GROUP, *haze], [10] * 6 + [3] * 3))


def with_summits(shadow, seed, summits):
    noise = np.random.default_rng(0).normal(0, 2, shadow.shape)
    image = Mammogram((1000 + shadow + noise).astype(np.uint16), SPACING_MM)
    beside = [(each, 0) for each in summits]
    return list(segment(image, np.array([seed], float), np.array([0.1]), summits=beside))


def test_a_faint_neighbour_that_shares_a_seed_is_found_at_its_summit_and_no_other_twice():
    shadow = grain(70, 80) + 0.25 * grain(84, 80)
    bright, faint = with_summits(shadow, (70, 80), [(70, 80), (84, 80), (85, 80)])

    assert bright.mask.centre == pytest.approx((70, 80), abs=1)
    assert faint.mask.centre == pytest.approx((84, 80), abs=1)


def test_a_calcification_at_the_foot_of_dense_tissue_is_found_and_bare_tissue_is_not():
    slope = 4.0 * X
    summits = [(100, 40), (40, 120), (120, 120)]
    _, found = with_summits(slope + 3 * grain(40, 40) + 0.3 * grain(100, 40), (40, 40), summits)

    assert found.mask.centre == pytest.approx((100, 40), abs=1)
