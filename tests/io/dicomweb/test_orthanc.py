"""The round trip with a real archive, and the manual's recipe for one without DICOMweb."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pydicom
import pytest
import requests

import cad
from cad.io.dicomweb import ArchiveError
from scripts.benchmark_pull.orthanc import orthancs, what_is_missing
from tests.io.dicomweb.faulty import encoded, exam
from tests.scripts.running import ROOT, run_script
from tests.workflows.detect_runs import contents


@pytest.fixture(autouse=True)
def _orthanc_is_here():
    if missing := what_is_missing():
        pytest.skip(missing)


@pytest.fixture
def web():
    with requests.Session() as session:
        session.trust_env = False
        session.hooks["response"] = lambda answer, **_: answer.raise_for_status()
        yield session


@pytest.fixture
def mammogram(sample_data):
    pytest.importorskip("highdicom")
    dataset = pydicom.dcmread(sample_data / "synthetic_01.dcm")
    dataset.AccessionNumber, dataset.StudyDate = "00123", "20240105"
    return encoded(dataset)


def test_the_round_trip_adds_each_object_once_and_pulls_none_back(
    web, mammogram, tmp_path, monkeypatch
):
    settings = {"AuthenticationEnabled": True, "RegisteredUsers": {"me": "pass word"}}
    images, results, web.auth = tmp_path / "images", tmp_path / "results", ("me", "pass word")
    with orthancs(tmp_path, settings) as [orthanc]:
        web.post(f"{orthanc}/instances", mammogram)
        url = f"{orthanc}/dicom-web"
        with pytest.raises(ArchiveError, match="wants to know who we are"):
            cad.pull(url, accessions=["00123"], out=images)
        monkeypatch.setenv("CAD_PACS_USER", "me")
        monkeypatch.setenv("CAD_PACS_PASSWORD", "pass word")

        pulled = cad.pull(url, accessions=["00123", "123"], out=images)
        detected = cad.detect(images, out=results, dicom=True, masks=True, jobs=1)
        pushes = [cad.push(results, url) for _ in range(2)]
        again = cad.pull(url, dates=("2024-01-05", "2024-01-05"), out=tmp_path / "again")
        held = web.get(f"{orthanc}/statistics").json()

    assert pulled.failures == ["123 (row 2): not found."]
    assert [file.read_bytes() for file in images.rglob("*.dcm")] == [mammogram]
    assert (detected.images, detected.failures, detected.warnings) == (1, [], [])
    objects = sorted(results.rglob("*.dcm"))
    assert [(sorted(each.stored), each.failures) for each in pushes] == [(objects, [])] * 2
    assert (held["CountStudies"], held["CountInstances"]) == (1, 1 + len(objects))
    assert (again.images, again.failures) == (1, [])


def test_its_limits_on_a_search_lose_nothing(web, tmp_path):
    held = [e for n in range(7) for e in exam(n, 1 if n else 5, day=f"2024010{n + 1}")]
    held += [e for n in range(10, 20) for e in exam(n, day="20240301", StudyTime=f"{n}0000.5")]
    with orthancs(tmp_path, {"LimitFindResults": 3, "LimitFindInstances": 3}) as [orthanc]:
        for each in held:
            web.post(f"{orthanc}/instances", encoded(each))
        summary = cad.pull(
            f"{orthanc}/dicom-web", dates=("20240101", "20241231"), out=tmp_path / "a"
        )
    assert not summary.failures
    assert sorted(f.read_bytes() for f in tmp_path.glob("a/*/*")) == sorted(map(encoded, held))


def test_its_zip_export_is_read_as_it_comes(web, tmp_path):
    with orthancs(tmp_path, {}) as [orthanc]:
        for each in exam(1):
            study = web.post(f"{orthanc}/instances", encoded(each)).json()["ParentStudy"]
        for kind in ("archive", "media"):
            (tmp_path / f"{kind}.zip").write_bytes(
                web.get(f"{orthanc}/studies/{study}/{kind}").content
            )
    for kind in ("archive", "media"):
        out = tmp_path / kind / "results"
        summary = cad.detect(tmp_path / f"{kind}.zip", out=out, spacing_mm=0.3, jobs=1)
        assert (summary.images, summary.exams, summary.failures) == (2, 1, [])
        shared = {name: data for name, data in contents(out).items() if name != "sources.csv"}
        assert "surname" not in repr(shared).lower()


def test_the_manuals_gateway_carries_images_out_and_findings_back(web, mammogram, tmp_path):
    recipe = (ROOT / "docs/archives.md").read_text("utf-8").partition("### Without DICOMweb")[2]
    settings, commands = re.findall(r"```\w+\n(.*?)```", recipe, re.S)[:2]
    gateway = json.loads(settings.replace("pacs.example.org", "127.0.0.1"))
    gateway |= {"StorageDirectory": str(tmp_path / "gateway"), "DicomServerEnabled": True}
    hospital = {
        "Plugins": [],
        "DicomServerEnabled": True,
        "DicomAet": "PACS",
        "DicomPort": 11112,
        "DicomModalities": {"gateway": ["CAD", "127.0.0.1", 4242]},
    }
    (tmp_path / "list.txt").write_text("00123\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with orthancs(tmp_path, gateway, hospital) as [near, far]:
        web.post(f"{far}/instances", mammogram)
        script = commands.replace("http://127.0.0.1:8042", near)
        subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            check=True,
        )
        held = web.get(f"{far}/statistics").json()
    objects = list((tmp_path / "results").rglob("*.dcm"))
    assert objects
    assert (held["CountStudies"], held["CountInstances"]) == (1, 1 + len(objects))


def test_the_benchmark_fails_only_if_it_misses_a_target():
    pytest.importorskip("psutil", reason="install the extra `benchmarks`")
    sizes = "--exams", 1, "--image-mb", 0.1, "--volume-mb", 1, "--turns", 1
    done = run_script("benchmark_pull", *sizes, may_exit_with=(0, 1))
    verdicts = re.findall(r"times \(at .*: (met|MISSED)\)", done.stdout)
    assert len(verdicts) == 3
    assert done.returncode == ("MISSED" in verdicts)
