import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.errors import DatasetError, ResultsError, SettingsError
from cad.figures import style
from tests.figures.made_up import pixels_of
from tests.reports.saved_evaluation import write_evaluation


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory, sample_data):
    folder = tmp_path_factory.mktemp("evaluation")
    write_evaluation(folder, sample_data)
    return folder


@pytest.fixture
def run(evaluation, tmp_path):
    """A run on a weakly hit cluster (03), a normal image (07) and an unmarked one (11)."""
    folder = tmp_path / "run"
    folder.mkdir()
    for number in ("03", "07", "11"):
        shutil.copy(evaluation / "detections" / f"synthetic_{number}.json", folder)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def names(drawn):
    return {path.name for path in drawn.files}


def outcomes_in(overlay):
    picture = np.asarray(Image.open(overlay))
    strokes = (style.FOUND, style.MISSED, style.FALSE, style.DETECTED)
    return {stroke.name for stroke in strokes if pixels_of(picture, stroke.colour).any()}


def test_an_evaluation_is_drawn_again_with_overlays_at_its_threshold(evaluation, out):
    done = CliRunner().invoke(app, ["figures", str(evaluation), "--out", str(out), "--jobs", "1"])
    assert done.exit_code == 0
    assert f"{out / 'froc'}.png, .pdf, .svg" in done.stdout
    assert "12 overlays" in done.stdout
    assert (out / "report.html").is_file()
    expected = {"01": {"found"}, "03": {"missed"}, "07": {"false positive"}, "09": set()}
    for number, outcomes in expected.items():
        assert outcomes_in(out / "overlays" / f"synthetic_{number}.overlay.png") == outcomes


def test_without_its_images_an_evaluation_still_gives_its_charts(evaluation, tmp_path, out):
    moved = shutil.copytree(evaluation, tmp_path / "moved")
    settings = json.loads((moved / "metrics.json").read_text())["settings"]
    edit(moved / "metrics.json", settings=settings | {"datasets": [str(tmp_path / "gone")]})
    drawn = cad.draw_figures(moved, out)
    expected = {"froc", "iterations-sampled", "report", "methods", "tables"}
    assert {path.stem for path in drawn.files} == expected
    [problem] = drawn.problems
    assert "--marks" in problem


def test_marks_turn_a_runs_clusters_into_outcomes_and_a_froc(run, out, sample_data):
    for path in run.iterdir():
        edit(path, source="/moved/since.png")
    drawn = cad.draw_figures(run, out, marks=sample_data, threshold=0.5, jobs=1)
    assert drawn.problems == []
    assert {"gallery.pdf", "froc.svg"} <= names(drawn)
    assert outcomes_in(out / "overlays" / "synthetic_03.overlay.png") == {"missed"}
    assert outcomes_in(out / "overlays" / "synthetic_07.overlay.png") == {"false positive"}


def test_without_names_the_figures_are_the_same_whatever_the_images_are_called(run, out):
    def pictures():
        drawn = cad.draw_figures(run, out, jobs=1)
        return {path: path.read_bytes() for path in drawn.files}

    before = pictures()
    edit(run / "synthetic_03.json", image="Doe_Jane.png")
    assert pictures() == before
    assert {"gallery.svg", "synthetic_03.overlay.png"} <= {path.name for path in before}


def test_a_run_above_threshold_0_gets_no_froc_and_is_told_why(run, out, sample_data):
    edit(run / "synthetic_07.json", threshold=0.5)
    drawn = cad.draw_figures(run, out, marks=sample_data, overlay=None, jobs=1)
    assert {path.stem for path in drawn.files} == {"gallery"}
    assert any("--threshold 0" in warning for warning in drawn.warnings)


def test_without_marks_a_run_gives_overlays_and_its_best_clusters(run, out):
    drawn = cad.draw_figures(run, out, overlay="pdf", jobs=1)
    overlays = {f"synthetic_{number}.overlay.pdf" for number in ("03", "07", "11")}
    assert names(drawn) == {"gallery.png", "gallery.pdf", "gallery.svg"} | overlays


@pytest.mark.parametrize("remains", ['{"format_version": 1, "ima', "\0" * 900], ids=["cut", "NUL"])
def test_a_lost_image_or_damaged_result_is_named_and_the_rest_drawn(run, out, remains):
    edit(run / "synthetic_03.json", source="/moved/since.png")
    (run / "synthetic_11.json").write_text(remains)
    (run / "notes.json").write_text('{"mine": true}')
    done = CliRunner().invoke(app, ["figures", str(run), "--out", str(out), "--jobs", "1"])
    assert done.exit_code == 1
    damaged, lost = done.stderr.splitlines()
    assert "synthetic_11.json: is damaged" in damaged
    assert "is no longer where it was searched" in lost
    assert "synthetic_03.png" in lost
    assert outcomes_in(out / "overlays" / "synthetic_07.overlay.png") == {"cluster"}


def test_wrong_calls_are_refused_before_anything_is_written(run, evaluation, out, tmp_path):
    (tmp_path / "other").mkdir()
    Image.radial_gradient("L").save(tmp_path / "other" / "a.png")
    for results, options, error, message in (
        (tmp_path / "nowhere", {}, ResultsError, "is not a folder"),
        (tmp_path / "other", {}, ResultsError, "holds no results"),
        (run, {"marks": tmp_path / "other"}, DatasetError, "has none of the images"),
        (run, {"threshold": 2}, SettingsError, "not a score"),
        (run, {"overlay": "gif"}, SettingsError, "png, pdf or svg"),
        (evaluation, {"threshold": 0.2}, SettingsError, "as it was judged"),
    ):
        with pytest.raises(error, match=message):
            cad.draw_figures(results, out, **options)
    assert not out.exists()
