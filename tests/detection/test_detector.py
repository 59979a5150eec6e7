"""What holds of any model: the shipped one, and one of the paper's preset."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, gaussian_filter

import cad
from cad.errors import SettingsError
from cad.training.trainer import train_model
from tests.features.films import FILMS, film
from tests.phantoms import QUICK, SPACING_MM, TURNS, measured_cases_of, phantom, turned, with_pixels

IMAGE = phantom(3, clusters=2, height_mm=120).image


@pytest.fixture(scope="module")
def shipped():
    return cad.Detector.load()


@pytest.fixture(scope="module", params=["default", "paper"])
def detector(request, shipped, cohort):
    if request.param == "default":
        return shipped
    return cad.Detector(train_model(measured_cases_of(cohort, "paper"), QUICK["paper"], 0, "paper"))


def test_a_result_shows_its_overlay_in_a_notebook(shipped):
    assert shipped.detect(IMAGE)._repr_png_().startswith(b"\x89PNG")


def candidates(detector, pixels):
    """Return rows of x, y, the box's first and last pixels, and the score."""
    clusters = detector.detect(with_pixels(IMAGE, pixels), threshold=0).clusters
    assert clusters
    return np.array([(c.x, c.y, *np.subtract(c.box, (0, 0, 1, 1)), c.score) for c in clusters])


def turned_rows(rows, turn):
    transpose, mirror_x, mirror_y = turn
    rows = rows[:, [1, 0, 3, 2, 5, 4, 6]] if transpose else rows.copy()
    height, width = turned(IMAGE.pixels, turn).shape
    if mirror_x:
        rows[:, [0, 2, 4]] = width - 1 - rows[:, [0, 4, 2]]
    if mirror_y:
        rows[:, [1, 3, 5]] = height - 1 - rows[:, [1, 5, 3]]
    return rows


@pytest.mark.parametrize("turn", TURNS[1:])
def test_a_mirrored_or_turned_image_gives_the_same_clusters(detector, turn):
    found = candidates(detector, turned(IMAGE.pixels, turn))
    expected = turned_rows(candidates(detector, IMAGE.pixels), turn)
    np.testing.assert_allclose(found[:, :-1], expected[:, :-1], atol=0.11)
    np.testing.assert_array_equal(found[:, -1], expected[:, -1])


@pytest.mark.parametrize(("gain", "offset"), [(1, 60_000), (16, 0), (257, 0), (7, 1234)])
def test_offset_gain_and_bit_depth_change_nothing(detector, gain, offset):
    in_8_bits = (IMAGE.pixels >> 4).astype(np.uint8)
    found = candidates(detector, in_8_bits.astype(np.uint16) * gain + offset)
    np.testing.assert_allclose(found, candidates(detector, in_8_bits), atol=1e-3)


def test_an_offset_moves_no_outline(shipped):
    in_8_bits = IMAGE.pixels >> 4
    low, high = (shipped.detect(with_pixels(IMAGE, in_8_bits + each)) for each in (0, 60_000))
    assert list(high.calcifications())
    assert list(high.calcifications()) == list(low.calcifications())


@pytest.mark.parametrize("kind", FILMS)
def test_no_block_or_mark_lies_outside_the_breast(detector, kind):
    image, breast = film(kind)
    result = detector.detect(image, threshold=0)
    points = [point for c in result.clusters for point in ((c.x, c.y), *c.specks)]
    whole = [b.box for b in result.blocks if min(b.box[:2]) > 0]  # one cut short is off centre
    points += [((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2) for x0, y0, x1, y1 in whole]
    x, y = np.rint(points).astype(int).T
    assert distance_transform_edt(~breast)[y, x].max() * SPACING_MM <= 1  # the mask's own grain


def test_raising_the_threshold_only_shortens_the_list(detector):
    every = detector.detect(IMAGE, threshold=0)
    scores = [cluster.score for cluster in every.clusters]
    assert scores == sorted(scores, reverse=True)
    for threshold in {*scores[:4], 0.1, 0.5, 1}:
        some = detector.detect(IMAGE, threshold=threshold)
        assert some.clusters == every.clusters[: sum(score >= threshold for score in scores)]
        assert some.blocks == tuple(each for each in every.blocks if each.score >= threshold)


def test_a_result_names_its_image_and_model_and_survives_pickling(detector):
    result = detector.detect(replace(IMAGE, name="a.png", warnings=("Lossy.",)))
    assert (result.image, result.width, result.height) == ("a.png", 350, 600)
    assert (result.model_name, result.threshold) == (detector.name, detector.threshold)
    assert result.warnings == ("Lossy.",)
    assert pickle.loads(pickle.dumps(detector)).detect(IMAGE).clusters == result.clusters


@pytest.mark.parametrize("threshold", [-0.1, 1.1, float("nan")])
def test_a_threshold_that_is_no_score_is_refused(shipped, threshold):
    with pytest.raises(SettingsError, match="from 0 to 1"):
        shipped.detect(IMAGE, threshold=threshold)


@pytest.mark.parametrize(("seed", "spacing_mm"), [(3, 0.2), (4, 0.2), (5, 0.14), (6, 0.07)])
def test_each_lesion_gets_one_cluster_and_they_come_first(shipped, seed, spacing_mm):
    drawn = phantom(seed, clusters=2, height_mm=120, spacing_mm=spacing_mm)
    x, y = np.array([(c.x, c.y) for c in shipped.detect(drawn.image).clusters]).T
    places = [np.flatnonzero(lesion.box.contains(x, y)).tolist() for lesion in drawn.clusters]
    assert sorted(places) == [[0], [1]]


@pytest.mark.parametrize("edge", ["skin", "chest wall"])
def test_a_cluster_within_4_mm_of_an_edge_is_found(shipped, edge):
    drawn, y = phantom(clusters=0, height_mm=120), 380
    x = 20 if edge == "chest wall" else np.flatnonzero(drawn.breast[y]).max() - 20
    specks = np.zeros(drawn.breast.shape)
    for dx, dy in (-9, -4), (-4, 8), (0, 0), (2, -10), (7, 5), (9, -3), (-8, 13), (5, 14):
        specks[y + dy, x + dx] = 1500
    pixels = drawn.image.pixels + gaussian_filter(specks, 0.8).astype(np.uint16)
    best = shipped.detect(with_pixels(drawn.image, pixels)).clusters[0]
    assert np.hypot(best.x - x, best.y - y) * SPACING_MM < 3


def test_detection_in_compressed_dicom_imports_no_library_of_training(sample_data):
    code = "import cad, sys; cad.Detector.load().detect(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, sample_data / "synthetic_02.dcm"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "pydicom" in imported
    assert not imported & {"sklearn", "scipy", "skimage", "matplotlib", "torch"}


def test_a_crop_scores_a_lesion_as_the_whole_image_does(shipped):
    drawn = phantom(3, height_mm=120)
    whole = shipped.detect(drawn.image).clusters[0]
    left, top = max(0, round(whole.x) - 100), round(whole.y) - 100
    crop = drawn.image.pixels[top : top + 200, left : left + 200]
    [cropped] = shipped.detect(with_pixels(drawn.image, crop)).clusters
    assert cropped.score == pytest.approx(whole.score, abs=0.05)
    assert np.hypot(cropped.x + left - whole.x, cropped.y + top - whole.y) * SPACING_MM < 4


def test_a_crop_of_4_mm_gets_a_result(shipped):
    crop = with_pixels(IMAGE, phantom(clusters=0).image.pixels[200:220, 60:80])
    [candidate] = shipped.detect(crop, threshold=0).clusters
    assert candidate.score < shipped.threshold


def test_both_breasts_of_one_picture_are_searched(shipped):
    left, right = (phantom(seed, height_mm=120).image.pixels for seed in (3, 4))
    clusters = shipped.detect(with_pixels(IMAGE, np.hstack([left, right[:, ::-1]]))).clusters
    assert sorted(cluster.x > left.shape[1] for cluster in clusters) == [False, True]
