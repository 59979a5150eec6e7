"""What a journal asks of an evaluation: cancer as the endpoint, the methods, and the model."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cad
from cad.detection.matching import DEFAULT_HIT
from cad.detection.model import Model
from cad.evaluation.provenance import of_model
from cad.reports.evaluation_tables import evaluation_tables
from cad.reports.methods import methods

NO_GAIN = {"start": "old", "new_share": 0.0}

# Each woman's pathology, and her detection's score and suspicion. It lies on her cluster.
WOMEN = {
    "a": ("malignant", 0.9, 0.8),
    "b": ("DCIS", 0.8, 0.3),
    "c": ("malignant", 0.2, 0.0),
    "d": ("benign", 0.95, 0.5),
    "e": ("benign", 0.7, 0.1),
    "f": ("uncertain", 0.9, 0.9),
    "g": ("", 0.6, 0.9),
    "h": ("", 0.1, 0.9),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    marks, found = ["image,spacing_mm,patient,label,x0,y0,x1,y1,pathology"], []
    for n, (name, (pathology, score, suspicion)) in enumerate(WOMEN.items()):
        pixels = np.random.default_rng(n).integers(100, 200, (200, 200), np.uint8)
        Image.fromarray(pixels).save(folder / f"{name}.png")
        label = f"cluster,20,20,60,60,{pathology}" if pathology else "normal,,,,,"
        marks.append(f"{name}.png,0.1,{name},{label}")
        found.append(f"{name}.png,40,40,{score},{suspicion}")
    (folder / "marks.csv").write_text("\n".join(marks))
    (table := folder / "smith.csv").write_text("\n".join(["image,x,y,score,suspicion", *found]))
    options = {"detections": table, "threshold": 0.5, "prevalence": 0.01, "jobs": 1}
    return cad.evaluate(folder / "marks.csv", out=folder / "out", **options), folder / "out"


def test_for_cancer_a_benign_cluster_is_negative_and_an_uncertain_one_unknown(study):
    done, _ = study
    exams = done.metrics["cancer"]["classification"]["exam"]
    assert [exams[key] for key in ("tp", "fn", "fp", "tn", "unknown")] == [2, 1, 3, 1, 1]
    assert exams["auc"]["value"] == pytest.approx((3 + 3 + 1) / 12, abs=1e-4)
    rows = [row for row in done.tables["scores"] if row["level"] == "image"]
    assert [row["cancer"] for row in rows] == [1, 1, 1, 0, 0, None, 0, 0]
    clusters = done.metrics["cancer"]["clusters"]
    assert [(each["found"], each["clusters"]) for each in clusters.values()] == [
        (2, 3),
        (2, 2),
        (1, 1),
    ]


def test_suspicion_is_judged_among_the_lesions_found_alone(study):
    found = study[0].metrics["cancer"]["suspicion"]
    assert (found["malignant"], found["benign"], found["unknown"]) == (2, 2, 1)
    assert found["auc"]["value"] == 3 / 4


def test_the_methods_and_figures_are_drawn_again_and_name_no_file(study, tmp_path):
    _, out = study
    drawn = cad.draw_figures(out, tmp_path, overlay=None, jobs=1)
    assert {"cancer-roc", "suspicion-roc"} <= {path.stem for path in drawn.files}
    text = (tmp_path / "methods.txt").read_text("utf-8")
    assert text == (out / "methods.txt").read_text("utf-8")
    assert "a threshold of 0.5, which was given for this run" in text
    assert "by Bayes' rule at 0.01" in text
    for name in ("methods.txt", "tables.tex", "froc.svg", "cancer-roc.svg", "gallery.svg"):
        content = (tmp_path / name).read_text("utf-8")
        assert "a supplied table" in content
        assert "smith" not in content


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_compile_and_keep_within_the_page(study, tmp_path):
    shutil.copy(study[1] / "tables.tex", tmp_path)
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}"
    (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log


@pytest.fixture(scope="module")
def one_film(tmp_path_factory, sample_data):
    folder = tmp_path_factory.mktemp("film")
    shutil.copy(sample_data / "synthetic_07.png", folder)
    (folder / "marks.csv").write_text("image,spacing_mm,label\nsynthetic_07.png,0.1,normal\n")
    return folder


def test_a_scored_model_is_named_and_its_blocks_stay_out_of_the_papers_tables(one_film, tmp_path):
    cad.evaluate(one_film, model="default", out=tmp_path, jobs=1)
    model, text = Model.load(Path("default")), (tmp_path / "methods.txt").read_text("utf-8")
    for words in (
        model.about["threshold_rule"].partition(" per ")[2],
        f"{model.threshold:g}",
        "post hoc",
        "No test",
    ):
        assert words in text
    assert "prespecified" not in text
    for name in ("methods.txt", "tables.tex", "report.html"):
        assert f"default (SHA-256 {model.sha256[:8]})" in (tmp_path / name).read_text("utf-8")
    assert "FNR" not in (tmp_path / "tables.tex").read_text("utf-8")


def test_a_threshold_set_on_the_test_images_is_said_to_be(one_film, tmp_path):
    cad.calibrate(one_film, out=tmp_path / "mine.cadmodel", fp_per_image=1, jobs=1)
    cad.evaluate(one_film, model=tmp_path / "mine.cadmodel", out=tmp_path / "out", jobs=1)
    text = (tmp_path / "out" / "methods.txt").read_text("utf-8")
    assert "The test is not independent: 1 of its images" in text
    assert "which ships with it" not in text
    assert "post hoc" not in text


def test_a_model_that_records_nothing_leaves_the_threshold_to_the_author(one_film, tmp_path):
    replace(Model.load(Path("default")), about={}).save(tmp_path / "bare.cadmodel")
    cad.evaluate(one_film, model=tmp_path / "bare.cadmodel", out=tmp_path / "out", jobs=1)
    assert "[Say how it was obtained.]" in (tmp_path / "out" / "methods.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("about", "is_refitted", "expected"),
    [
        ({}, False, "Its trees had been fitted on 40 images of 20 patients."),
        ({"network": {"kept": True}}, True, "Its network had been fitted further, and its trees"),
        (
            {"network": {"kept": False}, "adaptation": NO_GAIN},
            False,
            "are those of the model “old”",
        ),
        ({"adaptation": NO_GAIN | {"new_share": 0.25}}, False, "20 patients have 25% of its votes"),
        ({"adaptation": NO_GAIN}, True, "[Say what it was fitted on.]"),
    ],
)
def test_the_methods_say_which_parts_of_a_model_were_trained(study, about, is_refitted, expected):
    model = Model.load(Path("default"))
    if is_refitted:
        arrays = {name: array + 1 for name, array in model.method.network.arrays.items()}
        network = replace(model.method.network, arrays=arrays)
        model = replace(model, method=replace(model.method, network=network))
    model = replace(model, sha256="", about=about | {"trained_on": {"images": 40, "patients": 20}})
    metrics = study[0].metrics | {"detector": of_model(model, [], "image")}
    metrics["settings"] = metrics["settings"] | {"model": {"name": "mine"}}
    text = methods(metrics, DEFAULT_HIT)["Detector"]
    assert expected in text
    assert ("[Say" in text) == ("[Say" in expected)


def test_each_table_of_predictive_values_says_what_is_prevalent(study):
    tables = evaluation_tables(study[0].metrics, [])
    assert "that of clusters, benign ones included" in tables["predictive"].note
    assert "that of cancer" in tables["cancer-predictive"].note


def test_a_specimen_is_in_the_flow_and_the_methods_as_left_out(study, tmp_path):
    folder = study[1].parent
    rows = [f"{folder}/a.png,0.1,A,normal,CC", f"{folder}/b.png,0.1,B,normal,specimen"]
    (tmp_path / "marks.csv").write_text("\n".join(["image,spacing_mm,patient,label,view", *rows]))
    (table := tmp_path / "none.csv").write_text("image,x,y,score\na.png,9,9,1")
    done = cad.evaluate(tmp_path / "marks.csv", detections=table, out=tmp_path / "out", jobs=1)
    flow = {step: tuple(counts.values()) for step, counts in done.metrics["flow"].items()}
    assert (flow["listed"], flow["uncounted"], flow["scored"]) == ((2, 2), (1, 1), (1, 1))
    assert "copies of a view were left out: 1." in (tmp_path / "out/methods.txt").read_text("utf-8")
    assert "Specimen, biopsy or copy" in (tmp_path / "out/figures/flow.svg").read_text("utf-8")
