"""What a run writes, skips and leaves alone. A stand-in detector makes the findings known."""

import errno
import json
import os
import shutil
from pathlib import Path

import cv2
import pytest

import cad
from cad.errors import SettingsError
from cad.io.lock import hold_folder
from cad.simulation.phantom import make_phantom
from tests.workflows.detect_runs import BrightestPixel, contents, rows

TABLES = (
    "clusters.csv",
    "calcifications.csv",
    "others.csv",
    "images.csv",
    "breasts.csv",
    "exams.csv",
    "manifest.jsonl",
)
SPOTS = {"a.png": (40, 300), "b.png": (50, 280), "deep/c.png": (60, 260)}


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    stand_in = BrightestPixel()
    monkeypatch.setattr(cad.Detector, "load", lambda path: stand_in)
    return stand_in


@pytest.fixture(scope="module")
def draw():
    breast = make_phantom(0, clusters=0).image.pixels

    def write(path, spot):
        pixels = breast.copy()
        pixels[spot[1], spot[0]] = breast.max() + 50
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())

    return write


@pytest.fixture
def archive(tmp_path, draw):
    for name, spot in SPOTS.items():
        draw(tmp_path / "archive" / name, spot)
    return tmp_path / "archive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_folder_is_mirrored_and_summed_up(archive, out):
    (archive / "notes.txt").write_text("not an image")
    summary = cad.detect(str(archive), out=str(out))
    assert (summary.images, summary.clusters, summary.passed_over) == (3, 3, 1)
    assert (summary.reused, summary.failures, summary.out) == (0, [], out)
    each = {f"{stem}{end}" for stem in ("a", "b", "deep/c") for end in (".json", ".overlay.png")}
    assert set(contents(out)) == each | {*TABLES, "index.html"}
    found = {row["image"]: (float(row["x"]), float(row["y"])) for row in rows(out / "clusters.csv")}
    assert found == SPOTS
    assert "deep/c.overlay.png" in (out / "index.html").read_text()


def test_settings_reach_the_result(archive, out):
    cad.detect(archive / "a.png", out=out, spacing_mm=0.25, threshold=0, overlay=False)
    assert set(contents(out)) == {"a.json", *TABLES}
    saved = json.loads((out / "a.json").read_text())
    assert (saved["spacing_mm"], saved["threshold"]) == (0.25, 0)
    assert [cluster["score"] for cluster in saved["clusters"]] == [0.9, 0.2]
    assert saved["source"] == str(archive / "a.png")


def test_a_negative_read_with_invert_gives_the_same_cluster(archive, out):
    negative = ~cv2.imread(str(archive / "a.png"), cv2.IMREAD_UNCHANGED)
    cv2.imwrite(str(archive / "a.png"), negative)
    cad.detect(archive / "a.png", out=out, invert=True, overlay=False)
    assert [(row["x"], row["y"]) for row in rows(out / "clusters.csv")] == [("40.0", "300.0")]


def test_every_file_is_the_same_for_any_number_of_jobs(archive, tmp_path):
    for jobs in (1, 2):
        cad.detect(archive, out=tmp_path / f"{jobs}", jobs=jobs)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_a_second_run_restores_only_what_is_missing_or_damaged(archive, out):
    cad.detect(archive, out=out)
    unbroken, untouched = contents(out), (out / "a.json").stat()
    (out / "a.overlay.png").unlink()
    (out / "b.json").write_text('{"format_version": 1, "ima')
    (out / "deep/.0123.cad-partial").write_text("left by a killed run")
    os.utime(out / "deep/.0123.cad-partial", (0, 0))

    assert cad.detect(archive, out=out).reused == 2
    assert contents(out) == unbroken
    assert os.path.samestat((out / "a.json").stat(), untouched)


@pytest.mark.parametrize(
    "change", [{"force": True}, {"threshold": 0.1}, {"spacing_mm": 0.3}, {"invert": True}]
)
def test_a_changed_setting_is_done_again(archive, out, change):
    def reused(**settings):
        return cad.detect(archive / "a.png", out=out, overlay=False, **settings).reused

    assert [reused(), reused(), reused(**change)] == [0, 1, 0]


def test_a_changed_model_is_done_again(archive, out, detector):
    cad.detect(archive / "a.png", out=out, overlay=False)
    detector.sha256 = "2"
    assert cad.detect(archive / "a.png", out=out, overlay=False).reused == 0


def test_a_changed_image_is_done_again_though_its_date_is_the_same(archive, out, draw):
    cad.detect(archive, out=out, overlay=False)
    before = (archive / "b.png").stat()
    draw(archive / "b.png", (70, 310))
    os.utime(archive / "b.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cad.detect(archive, out=out, overlay=False).reused == 2
    assert rows(out / "clusters.csv")[1]["x"] == "70.0"


def test_a_moved_archive_is_not_done_again(archive, out):
    cad.detect(archive, out=out, overlay=False)
    moved = archive.rename(archive.with_name("moved"))
    assert cad.detect(moved, out=out, overlay=False).reused == 3
    assert json.loads((out / "a.json").read_text())["source"] == str(moved / "a.png")


def test_no_overlay_outlives_its_result(archive, out):
    cad.detect(archive / "a.png", out=out)
    cad.detect(archive / "a.png", out=out, threshold=0, overlay=False)
    assert set(contents(out)) == {"a.json", *TABLES}


def test_a_data_sets_spacing_is_used_and_its_marks_are_drawn(archive, out):
    overlays = []
    for box in ("30,290,55,315", "80,200,105,225"):
        marks = f"image,spacing_mm,label,x0,y0,x1,y1\na.png,0.21,cluster,{box}\n"
        (archive / "marks.csv").write_text(marks)
        assert cad.detect(archive, out=out).images == 1
        overlays.append((out / "a.overlay.png").read_bytes())
    assert overlays[0] != overlays[1]
    assert json.loads((out / "a.json").read_text())["spacing_mm"] == 0.21


def test_bad_files_are_listed_and_the_rest_are_done(archive, out, detector):
    cad.detect(archive, out=out, overlay=False)
    whole = (archive / "a.png").read_bytes()
    (archive / "a.png").write_bytes(whole[:1000])
    detector.crashes_on, detector.sha256 = "b.png", "2"

    summary = cad.detect([archive, archive / "gone.dcm"], out=out, overlay=False)
    listed = [tuple(row.values()) for row in rows(out / "failures.csv")]
    assert listed == summary.failures
    assert [name for name, error in listed if name in error] == ["a.png", "b.png", "gone.dcm"]
    assert "crashed" in listed[1][1]
    assert set(contents(out)) == {"deep/c.json", *TABLES, "failures.csv", "index.html"}

    (archive / "a.png").write_bytes(whole)
    detector.crashes_on = ""
    assert cad.detect(archive, out=out, overlay=False).images == 3
    assert not (out / "failures.csv").exists()


def test_a_mistyped_name_loses_nothing(archive, out):
    cad.detect(archive / "a.png", out=out)
    before = contents(out)
    assert len(cad.detect(archive / "a.dcm", out=out).failures) == 1
    assert contents(out) == before


def test_a_folder_without_images_is_a_failure(tmp_path, out):
    [failure] = cad.detect(tmp_path, out=out).failures
    assert "has no images" in failure.error
    assert not out.exists()


def test_a_full_disk_stops_the_run(archive, out, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", no_room)
    with pytest.raises(cad.CadError, match=r"a\.json.*No space left.*same command"):
        cad.detect(archive / "a.png", out=out)
    assert contents(out) == {}


def test_results_among_the_images_are_not_taken_for_images(archive):
    before = contents(archive)
    assert [cad.detect(archive, out=archive).images for _ in range(2)] == [3, 3]
    assert before.items() <= contents(archive).items()


@pytest.mark.parametrize("name", ["a.overlay.png", "a.sr.dcm", "clusters.csv", "images.csv"])
def test_an_input_is_never_overwritten(archive, name):
    shutil.copy(archive / "b.png", archive / name)
    (archive / "clusters.csv").write_text("image,label\nb.png,normal\n")
    before = contents(archive)
    with pytest.raises(SettingsError, match=f"{name}: is an input"):
        cad.detect([archive / "a.png", archive / name], out=archive / "deep" / "..")
    assert contents(archive) == before


def test_another_programs_json_beside_an_image_is_left_alone(archive):
    (archive / "a.json").write_text('{"Modality": "MG"}')
    [failure] = cad.detect(archive / "a.png", out=archive, force=True).failures
    assert "left alone" in failure.error
    assert (archive / "a.json").read_text() == '{"Modality": "MG"}'


def test_dicom_objects_are_added_to_results_already_there(archive, out, sample_data):
    pytest.importorskip("highdicom")
    inputs = [archive / "a.png", sample_data / "synthetic_02.dcm"]
    cad.detect(inputs, out=out, overlay=False)
    summary = cad.detect(inputs, out=out, overlay=False, dicom=True)
    assert (summary.reused, summary.failures) == (2, [])
    assert {p.name for p in out.glob("*.dcm")} == {
        f"synthetic_02.{kind}.dcm" for kind in ("sc", "sr", "pr")
    }


@pytest.mark.parametrize(
    "wrong", [{"threshold": 1.5}, {"threshold": float("nan")}, {"spacing_mm": 70}, {"jobs": 0}]
)
def test_a_wrong_setting_is_refused_before_any_work(archive, out, wrong):
    with pytest.raises(SettingsError):
        cad.detect(archive, out=out, **wrong)
    assert not out.exists()


def test_a_file_is_no_folder_for_results(archive):
    with pytest.raises(SettingsError, match=r"b\.png: is not a folder"):
        cad.detect(archive, out=archive / "b.png" / "results")


def test_no_input_is_a_wrong_call(out):
    with pytest.raises(SettingsError, match="No input"):
        cad.detect([], out=out)


def test_a_run_into_a_folder_in_use_is_refused_and_changes_nothing(archive, out):
    cad.detect(archive / "a.png", out=out, overlay=False)
    before = contents(out)
    with hold_folder(out), pytest.raises(cad.CadError, match="in use by another run"):
        cad.detect(archive, out=out, force=True)
    assert contents(out) == before


def test_a_users_own_table_of_our_name_is_left_alone(archive):
    (archive / "images.csv").write_text("file,scanner\na.png,ours\n")
    summary = cad.detect(archive / "a.png", out=archive, overlay=False)
    assert ["images.csv: is not a table of cad" in each for each in summary.warnings] == [True]
    assert (archive / "images.csv").read_text() == "file,scanner\na.png,ours\n"
