"""Each script behind the manual's results runs, on phantoms whose truth is known."""

import re
from math import hypot

import pytest
from scipy.stats import norm

from tests.scripts.running import run_script


def test_the_measures_are_compared_with_each_kind_of_truth(data):
    said = run_script("benchmark_measures", data, "--groups", 1).stdout

    assert len(re.findall(r"^0\.\d+ mm: median errors", said, re.M)) == 7
    assert "3 of 4 have a calcification within 0.5 mm" in said
    assert "3 or more: [4, 4, 4] of 4" in said
    assert "AUC of BI-RADS, fine and not incomplete (4 crops): 1.000" in said
    assert "Measuring adds a median of" in said


def test_calibration_is_checked_on_the_normal_images_alone(data):
    said = run_script("check_calibration", data / "inbreast", "--divisions", 2).stdout

    assert said.startswith("5 normal images of 3 women.")
    assert re.search(r"within the printed interval in (0|50|100)% of them", said)


def test_every_plain_lesion_of_the_check_women_is_found_in_its_crop(data):
    said = run_script("measure_on_crops", data / "cbis", "--model", "default").stdout

    assert "AUC 1.000" in said
    for title, lesions in (("At 0.5 per 100 cm²", 4), ("punctate", 1), ("The network alone", 4)):
        assert re.search(rf"^{title} +{lesions}  1\.000 ", said, re.M)


def test_a_cluster_pairs_with_its_copy_in_the_other_view(data, tmp_path):
    said = run_script("measure_pairing", data / "inbreast", tmp_path).stdout

    assert "4 of 5 breasts have both views, with 4 annotations." in said
    assert said.count("4 of 4 true detections pair, 4 with their own kind.") == 2
    assert said.count("mean sensitivity goes from 1.000 to 1.000") == 3


def test_plain_clusters_are_found_in_crops_and_beside_a_second_breast(data):
    said = run_script("measure_robustness", data / "inbreast").stdout

    assert said.count(" of 4\n") == 6
    for title in ("Unaltered", "As 40 mm crops", "Beside a second breast"):
        assert re.search(rf"^{title} +4 +4  of 4", said, re.M)


def test_intervals_are_checked_against_the_truth_of_the_simulation():
    said = run_script("interval_coverage", 1).stdout

    sensitivity, _, false_positives, _ = map(
        float, re.search(r"truth is \[(.*?)]", said)[1].split()
    )
    assert sensitivity == pytest.approx(norm.sf(1, 2.3, hypot(1, 0.6)), abs=0.015)
    assert false_positives == pytest.approx(2.5 * norm.sf(1), abs=0.015)
    assert re.findall(r"(\d+) patients, type I error", said) == ["4", "10", "30", "100"]


def test_the_kinds_are_measured_on_crops_whole_images_and_simulated_arteries(data):
    parts = "crops", "screening", "areas"
    said = run_script("measure_kinds", data, *parts, "--model", "default", "--trials", 3).stdout

    assert re.search(r"^fine, with a cluster +4  1\.000", said, re.M)
    assert re.search(r"^mass, arterial +\d+  0\.000", said, re.M)
    assert re.search(r"^\d+ clusters in \d+ images", said, re.M)
    assert re.search(r"^\d of 3 simulated arteries are found", said, re.M)
