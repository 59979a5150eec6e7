import numpy as np
import pytest

from cad.features.maps.contrast import compress, grey_step, local_contrast, unclipped_noise


def tissue(side=512, seed=0):
    return np.random.default_rng(seed).normal(1000, 20, (side, side)).astype(np.float32)


def test_gain_and_offset_cancel_out():
    plane = tissue()
    np.testing.assert_allclose(local_contrast(3 * plane + 500), local_contrast(plane), atol=0.01)


def test_a_crop_has_the_contrast_that_it_has_in_the_whole():
    plane = tissue(768)
    plane[:, 640:] *= 5
    crop = local_contrast(plane[128:512, 128:512])[128:256, 128:256]
    np.testing.assert_allclose(crop, local_contrast(plane)[256:384, 256:384], atol=0.05)


def test_a_dense_calcification_does_not_hide_its_faint_neighbour():
    alone = tissue()
    alone[254:258, 254:258] += 80
    beside = alone.copy()
    beside[250:260, 280:290] += 3000
    rise = [np.mean(c[254:258, 254:258]) - np.mean(c[244:250, 254:258])
            for c in map(local_contrast, (alone, beside))]  # fmt: skip
    assert rise[1] > 0.8 * rise[0]


@pytest.mark.parametrize("black", [0, 20])
def test_the_peaks_that_clipping_leaves_stand_out_no_more_than_those_of_intact_tissue(black):
    plane = tissue(768)
    plane[:, 384:] = (plane[:, 384:] - 1030).clip(0) + black
    plane[:4, 400:404] = 0  # dead pixels
    intact, clipped = np.s_[:, :192], np.s_[:, 576:]
    fooled, wary = local_contrast(plane), local_contrast(plane, unclipped_noise)

    assert fooled[clipped].max() > 2 * fooled[intact].max()
    assert wary[clipped].max() < wary[intact].max()
    np.testing.assert_array_equal(wary[intact], fooled[intact])


def test_a_calcification_in_clipped_tissue_still_stands_out():
    plane = tissue(768)
    plane[382:386, 638:642] += 200
    plane[:, 384:] = (plane[:, 384:] - 1030).clip(0)
    contrast = local_contrast(plane, unclipped_noise)
    assert contrast[382:386, 638:642].mean() > 1.5 * contrast[:, :192].max()


@pytest.mark.parametrize("grey", [0, 200])
def test_a_blank_plane_has_no_contrast(grey):
    plane = np.full((64, 64), grey, np.float32)
    assert np.abs([local_contrast(plane), local_contrast(plane, unclipped_noise)]).max() < 0.01


def test_compression_keeps_the_order_of_contrasts():
    assert (np.diff(compress(np.linspace(-500, 500, 999, dtype=np.float32))) > 0).all()


@pytest.mark.parametrize("gain", [1, 16, 257])
def test_the_grey_step_of_stretched_bytes_is_the_stretch(gain):
    pixels = np.random.default_rng(0).integers(0, 256, (90, 90), np.uint16)
    assert grey_step(pixels * gain) == gain
