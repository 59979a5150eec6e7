"""The command as a user runs it, with the default model."""

import json
import os
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from cad.cli.app import app

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def invoke(*arguments):
    return CliRunner().invoke(app, ["detect", *map(str, arguments)], catch_exceptions=False)


def command(*arguments):
    return [sys.executable, "-m", "cad", "detect", *map(str, arguments)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def unbroken(sample_data, tmp_path_factory):
    """The files of a run on the sample data that nothing disturbed."""
    out = tmp_path_factory.mktemp("unbroken")
    assert invoke(sample_data, "--out", out, "--jobs", 1).exit_code == 0
    return contents(out)


def test_the_table_shows_the_marked_cluster_of_a_sample(sample_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = invoke(sample_data / "synthetic_01.dcm")
    header, best, *_ = (line.split() for line in run.stdout.splitlines())
    marked = (sample_data / "marks.csv").read_text().splitlines()[1].split(",")
    x0, y0, x1, y1 = map(int, marked[4:8])

    assert run.exit_code == 0
    assert header[:5] == ["Image", "Cluster", "Score", "x", "y"]
    assert best[:2] == [marked[0], "1"]
    assert x0 <= int(best[3]) < x1
    assert y0 <= int(best[4]) < y1
    assert "For research, not for diagnosis." in run.stdout
    written = set(contents(tmp_path / "cad-results"))
    tables = [
        f"{t}.csv" for t in ("clusters", "calcifications", "others", "images", "breasts", "exams")
    ]
    assert written == {"synthetic_01.json", "synthetic_01.overlay.png", "manifest.jsonl", *tables}


def test_one_image_alone_gives_what_it_gives_in_a_batch(sample_data, tmp_path, unbroken):
    invoke(sample_data / "synthetic_02.dcm", "--out", tmp_path, "--no-overlay")
    alone = json.loads((tmp_path / "synthetic_02.json").read_text())
    among_others = json.loads(unbroken["synthetic_02.json"])
    assert alone["clusters"] == among_others["clusters"] != []
    assert alone["blocks"] == among_others["blocks"]


def test_one_png_imports_nothing_that_it_does_not_need(sample_data, tmp_path):
    run = subprocess.run(
        command(sample_data / "synthetic_03.png", "--out", tmp_path),
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "cv2" in imported
    assert not imported & {"sklearn", "scipy", "skimage", "matplotlib", "pydicom", "highdicom"}
    assert not imported & {"joblib", "distributed", "jinja2", "rich"}


@pytest.mark.parametrize("name", ["missing.dcm", "short.dcm", "blank.png"])
def test_a_bad_file_gets_one_line_and_status_1(sample_data, tmp_path, name):
    (tmp_path / "short.dcm").write_bytes((sample_data / "synthetic_01.dcm").read_bytes()[:50_000])
    cv2.imwrite(str(tmp_path / "blank.png"), np.zeros((600, 400), np.uint16))
    run = invoke(tmp_path / name, "--out", tmp_path / "out")
    assert (run.exit_code, run.stdout) == (1, "")
    [line] = run.stderr.splitlines()
    assert line.startswith(f"Error: {tmp_path / name}: ")


def test_a_batch_goes_on_past_a_bad_file_and_counts_a_repeated_warning(sample_data, tmp_path):
    for number in range(5):
        shutil.copy(sample_data / "synthetic_03.png", tmp_path / f"[red]{number}.png")
    (tmp_path / "[bold].dcm").touch()
    run = invoke(tmp_path, "--out", tmp_path / "out", "--no-overlay", "--threshold", 1)
    assert run.exit_code == 1
    assert "[red]4.png" in run.stdout
    assert "in 5 images" in run.stdout
    assert "[bold].dcm: is empty" in run.stderr
    assert run.stderr.count("no pixel spacing") == 4
    assert "2 more images: " in run.stderr
    assert f"1 input failed: see {tmp_path / 'out' / 'failures.csv'}" in run.stderr


@pytest.mark.parametrize(
    ("flag", "value", "status"),
    [("--threshold", 2, 2), ("--spacing", 0, 2), ("--jobs", 0, 2), ("--model", "none.zip", 1)],
)
def test_a_wrong_value_gets_one_line(sample_data, tmp_path, flag, value, status):
    run = invoke(sample_data, "--out", tmp_path, flag, value)
    assert (run.exit_code, len(run.stderr.splitlines())) == (status, 1)
    assert contents(tmp_path) == {}


@posix_only
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_resumes_to_the_same_files(sample_data, tmp_path, unbroken, name, status):
    with subprocess.Popen(
        command(sample_data, "--out", tmp_path, "--jobs", 2),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    ) as run:
        run.stdout.readline()  # the first image is done
        (os.killpg if name == "SIGINT" else os.kill)(run.pid, signal.Signals[name])
        assert b"Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == status
    left = {name: data for name, data in contents(tmp_path).items() if not name.startswith(".")}
    assert b'"finished": false' in left.pop("manifest.jsonl")
    assert left.items() < unbroken.items()

    resumed = invoke(sample_data, "--out", tmp_path)
    assert f"Kept {sum(name.endswith('.json') for name in left)} result" in resumed.stderr
    assert contents(tmp_path) == unbroken


@posix_only
def test_a_run_out_of_room_stops_and_resumes_to_the_same_files(sample_data, tmp_path, unbroken):
    no_room_for_overlays = ["sh", "-c", 'ulimit -f 100 && exec "$@"', "sh"]
    run = subprocess.run(
        no_room_for_overlays + command(sample_data, "--out", tmp_path),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    [line] = run.stderr.splitlines()
    assert "cannot be written" in line
    assert invoke(sample_data, "--out", tmp_path).exit_code == 0
    assert contents(tmp_path) == unbroken
