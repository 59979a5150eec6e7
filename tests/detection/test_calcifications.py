"""The default model's calcifications, against a phantom's."""

from dataclasses import replace

import numpy as np
import pytest

import cad
from cad.io.results import read_result, write_result
from tests.features.morphometry.grains import picture, sphere

GROUP = [(60, 60), (85, 52), (72, 80), (98, 84), (50, 92), (80, 108)]
LONE = (360, 330)
DIAMETER_MM = 0.45


@pytest.fixture(scope="module")
def image():
    group = picture(sum(sphere(x, y, DIAMETER_MM, 120) for x, y in GROUP))
    plain, lone = picture(0).pixels, picture(sphere(119, 130, DIAMETER_MM, 120)).pixels
    pixels = np.block([[group.pixels, plain[:, ::-1]], [plain, lone[:, ::-1]]])
    return replace(group, pixels=pixels)


@pytest.fixture(scope="module")
def detector():
    return cad.Detector.load()


@pytest.fixture(scope="module")
def result(detector, image):
    return detector.detect(image)


def test_a_group_is_counted_and_measured_and_a_lone_calcification_is_kept_apart(result):
    [cluster] = result.clusters
    np.testing.assert_allclose(sorted(cluster.specks), sorted(GROUP), atol=1)
    assert cluster.specks == tuple((each.x, each.y) for each in cluster.calcifications)
    diameters = [each.diameter_mm for each in cluster.calcifications]
    assert diameters == pytest.approx([DIAMETER_MM] * 6, abs=0.1)
    assert cluster.extent_mm == pytest.approx(np.hypot(5, 56) * 0.07 + DIAMETER_MM, abs=0.2)
    [lone] = result.unclustered
    assert (lone.x, lone.y) == pytest.approx(LONE, abs=1)


def test_the_threshold_moves_calcifications_out_of_clusters_and_loses_none(detector, image, result):
    every = detector.detect(image, threshold=0)
    kept = every.keeping(lambda cluster: cluster.score >= result.threshold)
    assert (kept.clusters, kept.unclustered) == (result.clusters, result.unclustered)
    assert len(every.keeping(lambda _: False).unclustered) == 7


def test_rows_number_the_calcifications_and_name_their_clusters(result):
    rows = result.calcification_rows()
    assert [row["cluster"] for row in rows] == [1] * 6 + [None]
    assert [row["label"] for row in rows] == [1, 2, 3, 4, 5, 6, 7]


def test_a_result_file_holds_every_measure_and_outline(result, tmp_path):
    write_result(tmp_path / "a.json", result)
    assert read_result(tmp_path / "a.json").result == result
