import numpy as np
import pytest
from scipy.fft import dctn, idctn
from scipy.stats import entropy

from cad.features.grid.five import NAMES, five_features


def features_of(block):
    return dict(zip(NAMES, five_features(np.array([block], float))[0], strict=True))


def test_a_block_worked_by_hand():
    # Less the mean of 3, the pixels are -2, -1, 0, 3 and their squares 4, 1, 0, 9.
    # The DCT's terms are (1-2+3-6)/2 = -2, (1+2-3-6)/2 = -3 and (1-2-3+6)/2 = 1.
    assert features_of([[1, 2], [3, 6]]) == pytest.approx(
        {
            "average_density": 3,
            "density_variance": 14 / 4,
            "energy_variance": 98 / 4 - 3.5**2,
            "block_activity": 6,
            "spectral_entropy": np.log2(3) / 3 + np.log2(2) / 2 + np.log2(6) / 6,
        }
    )


@pytest.mark.parametrize("level", [0, 0.1, 4095])
def test_a_flat_block_has_a_density_and_nothing_else(level):
    found = list(features_of(np.full((50, 50), level)).values())
    assert found == pytest.approx([level, 0, 0, 0, 0], abs=1e-9)


@pytest.mark.parametrize(("terms", "bits"), [(1, 0), (2, 1), (8, 3)])
def test_equal_cosines_have_the_entropy_of_a_fair_choice_among_them(terms, bits):
    spectrum = np.zeros((16, 16))
    spectrum[3, :terms] = 5
    found = features_of(100 + idctn(spectrum, norm="ortho"))
    assert found["block_activity"] == pytest.approx(5 * terms)
    assert found["spectral_entropy"] == pytest.approx(bits, abs=1e-9)


@pytest.mark.parametrize("side", [4, 7, 100])
def test_a_stack_of_blocks_agrees_with_scipy_block_by_block(side):
    blocks = np.random.default_rng(side).integers(0, 4096, (5, side, side)).astype(np.float32)
    for block, found in zip(blocks.astype(float), five_features(blocks), strict=True):
        terms = np.abs(dctn(block, norm="ortho")).ravel()[1:]
        energy = (block - block.mean()) ** 2
        expected = [block.mean(), block.var(), energy.var(), terms.sum(), entropy(terms, base=2)]
        assert found == pytest.approx(expected, rel=1e-9)


def test_no_blocks_give_no_rows():
    assert five_features(np.empty((0, 8, 8))).shape == (0, 5)
