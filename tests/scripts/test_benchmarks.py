"""Each benchmark runs, on input too small for its times to mean anything."""

import re
import shutil

import cv2
import pytest

from tests.phantoms import SPACING_MM, phantom
from tests.scripts.running import run_script


@pytest.fixture
def image(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), phantom().image.pixels)
    return tmp_path / "a.png"


def test_the_archives_benchmark_fails_only_if_it_misses_a_target(data):
    pytest.importorskip("psutil", reason="install the extra `benchmarks`")
    sizes = "--full-size", 2, "--spacing", 0.4, "--small", 10, "--dataset", data / "ddsm"

    done = run_script("benchmark_archive", *sizes, may_exit_with=(0, 1))

    verdicts = re.findall(r"times \(at .*: (met|MISSED)\)", done.stdout)
    assert len(verdicts) == 5
    assert done.returncode == ("MISSED" in verdicts)
    assert re.search(r"Estimate for 55,000 .*\n .* hours, .* MB", done.stdout)


def test_both_co_forests_beat_a_guess_by_far():
    pytest.importorskip("sslearn", reason="install the extra `benchmarks`")
    sizes = "--seeds", 1, "--labelled", 200, "--unlabelled", 200

    _, *lines = run_script("benchmark_co_forest", *sizes).stdout.splitlines()

    assert [line.split()[0] for line in lines] == ["cad", "cad,", "sslearn"]
    assert all(float(line.split()[-1]) < 0.25 for line in lines)


def test_detection_is_timed_beside_blob_dog(image):
    options = "--spacing", SPACING_MM, "--large", image, "--turns", 1

    said = run_script("benchmark_detect", image, *options).stdout

    timed = re.findall(r"^(.+?) +[\d.]+ s ", said, re.M)
    assert timed == ["blob_dog", "Detector.detect", "cad detect", "on every core", "cad --help"]
    assert said.count("Four times the pixels") == 2
    assert int(re.search(r"Peak memory on a.png: (\d+) MB", said)[1]) > 20  # NumPy alone takes that


def test_the_viewer_takes_the_benchmarks_results_for_exams_of_four_views(image):
    pytest.importorskip("playwright", reason="install the extra `benchmarks`")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    sizes = "--images", 12, "--exams", 1, "--turns", 1

    done = run_script("benchmark_review", "--image", image, *sizes)

    assert "Their results. Serving 12 images in 3 exams." in done.stdout
    assert "the next exam" in done.stdout
    assert "A folder of 12 images. Serving 12 images in 3 exams." in done.stdout
    assert not re.findall("Warning: .*", done.stderr)  # so no result is stale
