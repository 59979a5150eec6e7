import json
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from cad.cli.app import app
from tests.phantoms import COHORT, write_cohort

QUICKLY = "--preset paper --learner co-forest --folds 2 --repeats 1"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def invoke(data, out, options):
    arguments = ["evaluate", str(data), "--out", str(out), "--jobs", "1", *options.split()]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def metrics(out):
    return json.loads((out / "metrics.json").read_text())


def test_the_papers_shape_of_data_says_where_false_marks_were_counted(tmp_path, out):
    data = write_cohort(tmp_path / "data", [row for row in COHORT if row[2] != "normal"])
    run = invoke(data, out, "--preset paper --folds 2 --repeats 2")

    assert run.exit_code == 0
    assert "7 images of 6 patients: 4 clusters in 4, 0 normal, 3 unmarked." in run.stdout
    assert "2 folds by patient, 2 repeats, seed 0" in run.stdout
    assert "false positives are counted on the marked ones" in run.stderr
    assert "False positives per marked image" in run.stdout
    assert "what the paper calls the false positive rate" in " ".join(run.stdout.split())
    assert "For research, not for diagnosis." in run.stdout
    assert "counted on the marked ones" in (out / "report.html").read_text(encoding="utf-8")


def test_a_model_prints_clusters_first_and_records_only_the_options_that_it_used(cohort, out):
    run = invoke(cohort, out, "--model default --threshold 0.25 --hit inside --spacing 0.19")

    assert run.stdout.index("Clusters found") < run.stdout.index("Exams")
    assert "FNR" not in run.stdout
    settings, point = metrics(out)["settings"], metrics(out)["detection"]["at_threshold"]
    assert (settings["folds"], settings["hit"], point["threshold"]) == (None, "inside", 0.25)
    assert "--threshold 0.25 --hit inside --spacing 0.19 --out" in metrics(out)["command"]
    assert json.loads((out / "detections" / "c.json").read_text())["spacing_mm"] == 0.19


def test_folds_of_blocks_say_that_they_leak_and_give_no_figure_for_whole_images(cohort, out):
    run = invoke(cohort, out, f"{QUICKLY} --split block --block-mm 6")

    assert run.exit_code == 0
    assert "--split block leaks" in run.stderr
    assert "2 folds by block, which leaks" in run.stdout
    assert "--split block leaks" in (out / "report.html").read_text(encoding="utf-8")
    assert metrics(out)["detection"] is None
    assert "Clusters found" not in run.stdout

    recorded = shlex.split(metrics(out)["command"])
    assert (
        CliRunner().invoke(app, [*recorded[1:-1], str(out / "again")]).stdout.splitlines()[:-1]
        == run.stdout.splitlines()[:-1]
    )


def test_an_image_cut_short_is_named_and_left_out_of_the_figures(cohort, tmp_path, out):
    data = shutil.copytree(cohort, tmp_path / "data")
    (data / "c.png").write_bytes((data / "c.png").read_bytes()[:5000])
    run = invoke(data, out, QUICKLY)

    [line] = run.stderr.splitlines()
    assert run.exit_code == 1
    assert line.startswith(f"Error: {data / 'c.png'}: ")
    assert [each["image"] for each in metrics(out)["left_out"]] == ["c.png"]
    assert "Clusters found, of 3:" in run.stdout


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--folds 1", 2, "--folds is 1"),
        ("--repeats 0", 2, "--repeats is 0"),
        ("--split image", 2, "use patient or block"),
        ("--hide-marks 1", 2, "--hide-marks is 1"),
        ("--hide-marks nan", 2, "--hide-marks is nan"),
        ("--hide-marks 0.5 --split block", 2, "needs --split patient"),
        ("--preset best", 2, "Choose default or paper"),
        ("--learner oak", 2, "no learner 'oak'"),
        ("--model default --preset paper", 2, "--model trains nothing"),
        ("--model default --block-mm 8", 2, "--model trains nothing"),
        ("--model default --hide-marks 0.5", 2, "--model trains nothing"),
        ("--model default --threshold 2", 2, "scores run from 0 to 1"),
        ("--model default --detections x.csv", 2, "are two evaluations"),
        ("--detections x.csv --repeats 2", 2, "--detections trains nothing"),
        ("--detections x.csv", 1, "x.csv: cannot be read"),
        ("--hit near", 2, "--hit is 'near'"),
        ("--spacing 70", 2, "in millimetres"),
        ("--model none.cadmodel", 1, "none.cadmodel: cannot be read"),
        ("--folds 5", 1, "it has 4. Mark more, or use --folds 4"),
        ("--preset paper --split block --folds 50", 1, "use fewer --folds"),
        ("--preset paper --folds 2 --block-mm 90", 1, "Fold 1 cannot be fitted. No block"),
    ],
)
def test_what_cannot_be_done_gets_one_line_and_writes_nothing(cohort, out, options, status, words):
    run = invoke(cohort, out, options)
    [line] = run.stderr.splitlines()
    assert (run.exit_code, run.stdout, out.exists()) == (status, "", False)
    assert words in line


def test_a_data_sets_problems_are_listed_together(cohort, tmp_path, out):
    data = shutil.copytree(cohort, tmp_path / "data", ignore=shutil.ignore_patterns("[eg].png"))
    run = invoke(data, out, "--folds 5")
    assert (run.exit_code, run.stderr.count("Error:")) == (1, 1)
    assert all(words in run.stderr for words in ("e.png", "g.png", "5 folds need 5 patients"))
