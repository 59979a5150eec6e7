import numpy as np

from cad.features.maps.shoulder import without_shoulder

# Tissue that thickens from left to right, with an even grain.
TISSUE = np.linspace(-6, 6, 900) + np.random.default_rng(0).normal(0, 0.08, (600, 900))


def test_a_calcification_in_the_shoulder_of_a_sigmoid_regains_its_height():
    tissue = TISSUE.copy()
    tissue[300, 600:602] = 2, 3.5
    windowed = np.rint(255 / (1 + np.exp(-tissue))).astype(np.float32)

    def height_over_grain(plane):
        return (plane[300, 601] - plane[300, 600]) / plane[:, 600].std()

    true = height_over_grain(tissue)
    assert height_over_grain(windowed) < 0.6 * true
    assert 0.85 * true < height_over_grain(without_shoulder(windowed, 0.1)) < 1.1 * true


def test_a_linear_window_and_a_deeper_picture_are_left_alone():
    linear = np.rint(np.clip(128 + 25 * TISSUE, 0, 255)).astype(np.float32)
    deep = np.rint(4095 / (1 + np.exp(-TISSUE))).astype(np.float32)
    assert without_shoulder(linear, 0.1) is linear
    assert without_shoulder(deep, 0.1) is deep
