"""The calcium, mimics and scanners that the network learns from."""

import numpy as np
import pytest

from cad.simulation import benign, lesions, mimics
from cad.simulation.arteries import draw_artery
from cad.simulation.scanner import Scanner
from cad.simulation.sketch import Sketch

SIDE_PX = 160
PLAIN = Scanner(0.07, False, 1, sharpening=0, noise=0, grey_step=0, clipped=(0, 0))


def drawings(module):
    return [drawing for name, drawing in vars(module).items() if name.startswith("draw_")]


def drawn(drawing, seed):
    sketch = Sketch(SIDE_PX, np.random.default_rng(seed))
    drawing(sketch)
    return sketch.finish(0.05)


def test_a_body_is_drawn_where_it_is_counted():
    def one(sketch):
        sketch.oval(np.array([2.1, -1.4]), 0.6, 1, 10)
        sketch.count(np.array([2.1, -1.4]))

    deposit = drawn(one, 0)
    y, x = (np.average(axis, weights=deposit.layer) for axis in np.indices(deposit.layer.shape))
    assert deposit.points_px[0] == pytest.approx([79.5 + 30, 79.5 - 20])
    assert [x, y] == pytest.approx(deposit.points_px[0], abs=0.3)


@pytest.mark.parametrize("drawing", drawings(lesions) + drawings(benign))
def test_calcium_only_brightens_and_the_seed_fixes_it(drawing):
    first, again, other = (drawn(drawing, seed).layer for seed in (0, 0, 1))
    assert first.min() >= 0 < first.max()
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("drawing", drawings(mimics))
def test_a_mimic_shows_but_counts_no_calcification(drawing):
    deposit = drawn(drawing, 0)
    assert np.abs(deposit.layer).max() > 0
    assert len(deposit.points_px) == 0


def test_a_coarser_scanner_dims_a_fine_calcification_but_keeps_its_mass():
    layer = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    layer[80:82, 80:82] = 10
    coarse = Scanner(**{**vars(PLAIN), "spacing_mm": 0.2}).view(layer)
    assert PLAIN.view(layer).tolist() == layer.tolist()
    assert coarse.max() < 6
    assert coarse.sum() == pytest.approx(layer.sum(), rel=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_an_arterys_calcium_lies_where_it_is_said_to(seed):
    artery = draw_artery(SIDE_PX, np.random.default_rng(seed))
    layer, calcified = artery.calcium.layer, artery.calcified > 0.1
    assert layer[calcified].sum() > 0.8 * layer.sum() > 0


@pytest.mark.parametrize("seed", range(8))
def test_no_tissue_shows_beyond_an_edge(seed):
    tissue = np.random.default_rng(0).normal(100, 1, (SIDE_PX, SIDE_PX)).astype(np.float32)
    plane, kept = mimics.with_edge(tissue, 1.0, np.random.default_rng(seed))
    _, counts = np.unique(plane[kept == 0], return_counts=True)
    assert counts.max(initial=0) >= 0.3 * counts.sum()
    assert kept.any()
