import csv
import json
import shutil
from collections import defaultdict
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import pytest

import cad
from cad.errors import ResultsError
from cad.io.lock import hold_folder
from cad.io.results import read_result
from cad.training.fingerprints import patient_fingerprint, picture_fingerprint
from cad.training.presets import PRESETS, Inherited
from cad.workflows import evaluate as workflow
from cad.workflows.figures import Drawn
from tests.phantoms import COHORT, write_cohort

PAPER = {"preset": "paper", "learners": ["co-forest", "forest"], "folds": 2, "repeats": 2}


@pytest.fixture(scope="module", autouse=True)
def _no_report():
    """Drawing takes most of the time. The command's tests draw a report."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workflow, "write_report", lambda *_, **__: Drawn([], []))
        yield


@pytest.fixture(scope="module")
def paper(cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    cad.evaluate(cohort, out=out, jobs=1, **PAPER)
    return out


@pytest.fixture(scope="module")
def default(cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("default")
    cad.evaluate(cohort, out=out, folds=2, jobs=1)
    return out


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_each_image_has_one_fold_a_repeat_which_is_its_patients(paper):
    rows, folds = table(paper / "folds.csv"), defaultdict(set)
    for row in rows:
        folds[row["patient"], row["repeat"]].add(row["fold"])
    assert sorted((row["image"], row["patient"], row["repeat"]) for row in rows) == [
        (f"{name}.png", patient, repeat) for name, patient, _ in COHORT for repeat in "12"
    ]
    assert set(map(frozenset, folds.values())) == {frozenset("1"), frozenset("2")}


def test_each_learner_has_rates_on_the_same_sampled_blocks_and_on_all(paper):
    rows, totals = table(paper / "iterations.csv"), defaultdict(set)
    assert list(rows[0])[:6] == ["learner", "blocks", "iteration", "fnr", "fpr", "fdr"]
    assert {row["learner"] for row in rows} == {"co-forest", "forest"}
    assert {row["iteration"] for row in rows if row["learner"] == "forest"} == {"0"}
    for row in rows:
        tp, fn, fp, tn = (float(row[key]) for key in ("tp", "fn", "fp", "tn"))
        totals[row["blocks"]].add((tp + fn, fp + tn))
    [(positive, sampled)], [(all_positive, negative)] = totals["sampled"], totals["all"]
    assert all_positive == positive >= 4
    assert negative > sampled == pytest.approx(positive * 100 / 69, abs=1)


def test_the_figures_are_those_of_the_saved_detections(default):
    threshold = {row["image"]: float(row["threshold"]) for row in table(default / "folds.csv")}
    results = [read_result(path).result for path in (default / "detections").glob("*.json")]
    assert sorted(result.image for result in results) == sorted(threshold)
    assert {result.threshold for result in results} == {0}
    false_marks = sum(
        cluster.score >= threshold[result.image]
        for result in results
        if result.image in ("a2.png", "e.png", "f.png")
        for cluster in result.clusters
    )
    detection = json.loads((default / "metrics.json").read_text())["detection"]
    assert (detection["false_marks_on"], detection["false_mark_images"]) == ("normal", 3)
    assert detection["at_threshold"]["false_marks"]["value"] == round(false_marks / 3, 4)
    assert detection["at_threshold"]["found"] == 4
    assert [row["found"] for row in table(default / "lesions.csv")] == ["1"] * 4


def test_two_jobs_write_the_same_files_as_one(cohort, paper, default, tmp_path_factory):
    for one_job, options in (paper, PAPER), (default, {"folds": 2}):
        cad.evaluate(cohort, out=(out := tmp_path_factory.mktemp("two")), jobs=2, **options)
        assert contents(out) == contents(one_job)


def test_another_seed_deals_other_folds(cohort, paper, tmp_path):
    cad.evaluate(cohort, out=tmp_path, seed=1, jobs=1, **PAPER)
    assert table(tmp_path / "folds.csv") != table(paper / "folds.csv")


def test_hiding_marks_changes_the_training_but_not_the_test(cohort, paper, tmp_path):
    metrics = cad.evaluate(cohort, out=tmp_path, hide_marks=0.5, jobs=1, **PAPER).metrics
    assert (metrics["cohort"]["clusters"], metrics["cohort"]["normal_images"]) == (4, 3)
    assert "--hide-marks 0.5" in metrics["command"]
    assert table(tmp_path / "folds.csv") == table(paper / "folds.csv")
    assert table(tmp_path / "iterations.csv") != table(paper / "iterations.csv")


def test_the_default_preset_evaluates_a_set_without_normal_images(tmp_path):
    data = write_cohort(tmp_path / "data", [row for row in COHORT if row[2] != "normal"])
    metrics = cad.evaluate(data, out=tmp_path / "out", folds=2, jobs=1).metrics
    detection = metrics["detection"]
    assert (detection["false_marks_on"], detection["false_mark_images"]) == ("marked", 4)
    assert (detection["at_rates"][-1]["found"], detection["image_auc"]) == (4, None)
    assert "counted on the marked ones" in metrics["warnings"][0]


def test_a_model_is_warned_of_the_images_it_was_trained_on_whatever_their_names(cohort, tmp_path):
    model = tmp_path / "mine.cadmodel"
    trained = cad.train(cohort, out=model, preset="paper", jobs=1).detector
    rows = [("x", "X", "cluster"), ("y", "Y", "normal"), ("z", "Z", "normal")]
    data = write_cohort(tmp_path / "data", rows)

    def metrics():
        return cad.evaluate(data, out=tmp_path / "out", model=model, jobs=1).metrics

    assert metrics()["warnings"] == []
    shutil.copy(cohort / "e.png", data / "z.png")
    flattered = metrics()
    assert "trained on 1 of these 3 images" in flattered["warnings"][0]
    assert flattered["settings"]["model"] == {"name": "mine", "sha256": trained.sha256}


@pytest.mark.parametrize("split", ["patient", "block"])
def test_folds_are_warned_of_images_and_patients_that_the_network_has_seen(
    cohort, tmp_path, monkeypatch, split
):
    picture = picture_fingerprint(cad.read_mammogram(cohort / "e.png").pixels)
    inherited = partial(Inherited, seen=frozenset({picture, patient_fingerprint("A")}))
    monkeypatch.setitem(PRESETS, "paper", replace(PRESETS["paper"], inherited=inherited))
    done = cad.evaluate(cohort, out=tmp_path, split=split, jobs=1, **PAPER)
    images, patients = done.metrics["warnings"][-2:]
    assert "which every fold starts with, was trained on 1 of these 10 images" in images
    assert "the IDs of 2 more of these images, such as A." in patients


def test_the_default_model_knows_the_public_patients_of_its_network(tmp_path):
    data = write_cohort(tmp_path / "data", [("c", "P_00038", "cluster"), ("e", "E", "normal")])
    [warning] = cad.evaluate(data, out=tmp_path / "out", model="default", jobs=1).metrics[
        "warnings"
    ]
    assert "such as P_00038" in warning


def test_an_annotation_outside_the_breast_is_a_miss(tmp_path):
    data = write_cohort(tmp_path / "data", [("c", "C", "cluster"), ("e", "E", "normal")])
    pixels = cad.read_mammogram(data / "c.png").pixels
    x = 0 if pixels[:8, :8].mean() < pixels[:8, -8:].mean() else pixels.shape[1] - 8
    with (data / "marks.csv").open("a") as marks:
        marks.write(f"c.png,C,0.2,cluster,{x},0,{x + 8},8\n")
    # The default model searches all of so small a picture, so nothing lies outside for it.
    model = Path(__file__).parents[1] / "detection" / "fixtures" / "shipped-1.cadmodel"
    done = cad.evaluate(data, out=tmp_path / "out", model=model, threshold=0, jobs=1)
    assert "outside the breast" in done.metrics["warnings"][0]
    assert done.metrics["detection"]["at_threshold"]["sensitivity"]["value"] == 0.5


def test_more_unmarked_patients_move_no_labelled_one_to_another_fold(paper, tmp_path):
    data = write_cohort(
        tmp_path / "data", [("x", "0", "unmarked"), *COHORT, ("y", "C2", "unmarked")]
    )
    cad.evaluate(data, out=tmp_path / "out", jobs=1, **PAPER)
    before, after = (
        [
            row | {"pseudonym": ""}
            for row in table(out / "folds.csv")
            if row["patient"] in set("ABCDEF")
        ]
        for out in (paper, tmp_path / "out")
    )
    assert before == after


def test_a_folder_in_use_is_refused(cohort, tmp_path):
    with hold_folder(tmp_path), pytest.raises(ResultsError, match="is in use by another run"):
        cad.evaluate(cohort, out=tmp_path, model="default", jobs=1)


def test_one_picture_under_two_patients_is_said_to_leak(cohort, tmp_path):
    data = shutil.copytree(cohort, tmp_path / "data")
    shutil.copy(data / "e.png", data / "g.png")
    [warning] = cad.evaluate(data, out=tmp_path / "out", jobs=1, **PAPER).metrics["warnings"]
    assert warning.startswith("The same picture stands under two patients")
    assert warning.endswith("e.png and g.png.")


def test_a_model_scores_what_detect_finds_and_subgroups_follow_extra_columns(sample_data, tmp_path):
    detection = cad.evaluate(sample_data, out=tmp_path, model="default", jobs=1).metrics[
        "detection"
    ]
    alone = cad.Detector.load().detect(sample_data / "synthetic_02.dcm", threshold=0)
    saved = read_result(tmp_path / "detections/synthetic_02.json").result
    found = attrgetter("x", "y", "box", "score", "size_mm")  # an evaluation outlines nothing
    assert list(map(found, saved.clusters)) == list(map(found, alone.clusters))
    groups = {
        g["value"]: (g["clusters"], g["patients"], g["found"]) for g in detection["subgroups"]
    }
    assert groups == {"left": (4, 3, 4), "right": (4, 3, 4)}


def test_a_set_with_nothing_read_whole_says_that_false_marks_cannot_be_counted(tmp_path):
    data = write_cohort(tmp_path / "data", [("c", "C", "cluster")])
    with (data / "marks.csv").open("a") as marks:
        marks.write("c.png,C,0.2,unmarked,,,,\n")
    metrics = cad.evaluate(data, out=tmp_path / "out", model="default", jobs=1).metrics
    assert "false positives cannot be counted" in metrics["warnings"][0]
    assert metrics["detection"]["at_rates"] == []
    assert metrics["detection"]["at_threshold"]["false_marks"] is None
    assert metrics["detection"]["at_threshold"]["found"] == 1


def test_an_earlier_evaluations_detections_do_not_outlive_it(cohort, paper, tmp_path):
    out = shutil.copytree(paper, tmp_path / "out")
    (out / "detections" / "notes.json").write_text("{}")
    cad.evaluate(cohort, out=out, split="block", jobs=1, **PAPER)
    assert [path.name for path in (out / "detections").rglob("*.json")] == ["notes.json"]
