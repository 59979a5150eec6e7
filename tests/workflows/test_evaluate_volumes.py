import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cad
from cad.batch.workers import Workers
from cad.detection.model import Model
from cad.errors import DatasetError
from cad.evaluation.folder import read_evaluation
from cad.figures.drawing import gallery
from cad.io.datasets import read_dataset
from cad.io.results.folder import ResultsFolder
from cad.reports.evaluation import Drawn, Report
from cad.workflows import evaluate as workflow
from tests.volumes import CENTRE, save, swept, tomo_object

HEADER = "image,patient,spacing_mm,label,x0,y0,x1,y1,slice"
MARKED, NORMAL = "a.dcm,A,0.1,cluster,80,80,120,120,3", "b.dcm,B,0.1,normal,,,,,"


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Twelve slices, 2.5 mm apart, with a bright spot on the third alone; and a 2D image."""
    frames = np.random.default_rng(0).integers(400, 420, (12, 200, 200), np.uint16)
    frames[2, 98:102, 98:102] = 900
    for name in "ab":
        tags = {"PatientID": name, "StudyInstanceUID": f"1.{ord(name)}"}
        save(tmp_path / f"{name}.dcm", tomo_object(list(frames), step_mm=2.5, **tags))
    Image.fromarray((frames[0] // 2).astype(np.uint8)).save(tmp_path / "c.png")

    def run(marks, found, *, report=False):
        (tmp_path / "marks.csv").write_text("\n".join([HEADER, *marks]))
        (table := tmp_path / "found.csv").write_text("\n".join(["image,x,y,score,slice", *found]))
        with monkeypatch.context() as patch:
            if not report:
                patch.setattr(workflow, "write_report", lambda *_, **__: Drawn())
            return cad.evaluate(
                tmp_path / "marks.csv", detections=table, out=tmp_path / "out", jobs=1
            )

    return run


@pytest.mark.parametrize(("number", "found"), [(1, 1), (5, 1), (6, 0)])
def test_a_detection_must_lie_within_five_millimetres_in_depth(evaluate, number, found):
    done = evaluate([MARKED], [f"a.dcm,100,100,1,{number}"])
    assert done.metrics["detection"]["at_threshold"]["found"] == found


@pytest.mark.parametrize(("mark", "number"), [(MARKED[:-1], 12), (MARKED, "")])
def test_with_no_slice_depth_is_not_asked_and_that_is_said(evaluate, mark, number):
    done = evaluate([mark], [f"a.dcm,100,100,1,{number}"])
    assert done.metrics["detection"]["at_threshold"]["found"] == 1
    assert any("at any depth: a.dcm" in each for each in done.metrics["warnings"])


def test_a_slice_that_the_volume_lacks_is_refused(evaluate):
    with pytest.raises(DatasetError, match=r"slice 0 of a\.dcm.*add 1"):
        evaluate([MARKED], ["a.dcm,100,100,1,0"])
    with pytest.raises(DatasetError, match="annotation on slice 30, but only 12"):
        evaluate([MARKED + "0"], [])


def test_volumes_and_images_have_false_positives_of_their_own(evaluate, tmp_path):
    flat, found = "c.png,C,0.1,normal,,,,,", ["b.dcm,9,9,1,2", "b.dcm,9,9,1,11", "c.png,9,9,1,"]
    done = evaluate([MARKED, NORMAL, flat], found)
    parts = done.metrics, json.loads((tmp_path / "out/volume-evaluation/metrics.json").read_text())
    rates = {m["unit"]: m["detection"]["at_threshold"]["false_marks"]["value"] for m in parts}
    assert rates == {"image": 1, "volume": 2}
    assert done.volumes.metrics["cohort"]["images"] == 2

    assert evaluate([flat], found[2:]).volumes is None
    assert not (tmp_path / "out" / "volume-evaluation").exists()


def test_the_report_counts_per_volume_and_shows_each_finding_in_its_slab(evaluate, tmp_path):
    evaluate([MARKED, NORMAL], ["a.dcm,100,100,1,6", "b.dcm,100,100,1,10"], report=True)
    out = tmp_path / "out"
    page = (out / "report.html").read_text("utf-8")
    assert "per normal volume" in page
    assert "per normal image" not in page
    assert "within 5 mm of its slice if it gives no range" in page

    saved = read_evaluation(out), ResultsFolder.open(out / "detections")
    report = Report(*saved, read_dataset(tmp_path / "marks.csv"), Workers(1), Drawn(), False)
    sections = gallery.cropped(gallery.outcome_sections(report.entries), Workers(1), [])
    [], [missed], [false] = (section.tiles for section in sections)
    assert (missed.caption, false.caption) == ("slice 3: not detected", "slice 10: 1")

    def middle(tile):
        row, column = np.array(tile.view.grey.shape) // 2
        return tile.view.grey[row - 1 : row + 1, column - 1 : column + 1].min()

    assert middle(missed) > np.percentile(missed.view.grey, 99)
    assert middle(false) < np.percentile(false.view.grey, 99)


def test_a_model_judges_a_volume_at_its_threshold_for_volumes(tmp_path):
    save(tmp_path / "v.dcm", tomo_object(swept(5)[0], spacing_mm=0.12))
    x, y = CENTRE
    box = f"{x - 25},{y - 25},{x + 25},{y + 25}"
    rows = [f"v.dcm,V,0.12,cluster,{box},{number}" for number in (6, 19)]
    (tmp_path / "marks.csv").write_text("\n".join([HEADER, *rows]))
    about = {"threshold_rule": "of films", "volume_threshold_rule": "of sweeps"}
    model = replace(Model.load(Path("default")), threshold=1, volume_threshold=0.25, about=about)
    model.save(tmp_path / "m.cadmodel")
    out = tmp_path / "out"
    done = cad.evaluate(tmp_path / "marks.csv", model=tmp_path / "m.cadmodel", out=out, jobs=1)
    lesions = [(row["slice"], row["threshold"], row["found"]) for row in done.tables["lesions"]]
    assert lesions == [(6, 0.25, 1), (19, 0.25, 0)]
    assert "its rule as “of sweeps”" in (out / "methods.txt").read_text("utf-8")
    drawn = cad.draw_figures(out, tmp_path / "again", jobs=1)
    assert (drawn.problems, drawn.files[-1].name) == ([], "v.overlay.png")


def test_a_set_of_volumes_is_not_cross_validated(evaluate, tmp_path):
    marks = [MARKED, MARKED.replace("a.dcm,A", "b.dcm,B")]
    (tmp_path / "marks.csv").write_text("\n".join([HEADER, *marks]))
    with pytest.raises(DatasetError, match=r"has no 2D image.*--model default"):
        cad.evaluate(tmp_path / "marks.csv", folds=2, out=tmp_path / "out", jobs=1)
