"""The real viewer is tried where CAD_OHIF names the `dist` folder of @ohif/app."""

import os
import shutil
from pathlib import Path

import pytest

import cad
from scripts.benchmark_pull.orthanc import what_is_missing
from tests.scripts.running import run_script

pytest.importorskip("playwright")
pytest.importorskip("highdicom")

CHECKS = ("pictures", "report", "segmentation-1")


@pytest.fixture(scope="module")
def results(sample_data, tmp_path_factory):
    if not (shutil.which("chromium") and Path("/bin/ip").exists()):
        pytest.skip("install Debian's chromium and iproute2")
    if missing := what_is_missing():
        pytest.skip(missing)
    out = tmp_path_factory.mktemp("results")
    return cad.detect(sample_data / "synthetic_01.dcm", out=out, dicom=True, masks=True).out


def test_a_folder_that_is_not_the_viewer_is_refused(tmp_path):
    done = run_script("check_in_ohif", tmp_path, tmp_path, "--out", tmp_path, may_exit_with=(2,))
    assert "has no index.html" in done.stderr


def test_a_viewer_that_shows_nothing_fails_every_check(results, tmp_path):
    (tmp_path / "index.html").write_text("<title>Blank</title>")
    options = "--out", tmp_path, "--wait", 1
    done = run_script("check_in_ohif", results, tmp_path, *options, may_exit_with=(1,))
    assert "Orthanc stored 5 objects in 5 series" in done.stdout
    for name in CHECKS:
        assert f"{name}: FAILED" in done.stdout
        assert (tmp_path / f"study-1-{name}.png").is_file()


@pytest.mark.skipif("CAD_OHIF" not in os.environ, reason="CAD_OHIF is not set")
def test_ohif_shows_the_picture_the_boxes_and_the_calcifications(results, tmp_path):
    done = run_script("check_in_ohif", results, os.environ["CAD_OHIF"], "--out", tmp_path)
    assert done.stdout.splitlines()[1:] == [f"  {name}: shown" for name in CHECKS]
