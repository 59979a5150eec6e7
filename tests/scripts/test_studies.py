"""Each study of the learners runs, on a few phantoms or rows."""

import csv
import re

import pytest

from tests.phantoms import write_cohort
from tests.scripts.running import run_script


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_script_to_copy_cross_validates_both_of_its_learners(tmp_path):
    marked = write_cohort(tmp_path / "in", [(name, name, "cluster") for name in "abcde"])

    said = run_script("cross_validate", marked, tmp_path / "out", 1).stdout

    assert {line.split(",")[0] for line in said.splitlines()} == {"co-forest", "forest-100"}
    assert (tmp_path / "out/report.html").is_file()


def test_the_papers_experiment_takes_a_block_from_each_woman(data):
    said = run_script("paper_on_crops", data / "cbis", "--repeats", 1).stdout

    assert said.startswith("Blocks: 8 positive, 8 negative and 3 unlabelled.")
    assert re.search(r"^Co-Forest +0 +[01]\.\d{3}", said, re.M)


def test_each_table_and_figure_of_the_papers_is_written(tmp_path):
    header = (
        "@relation gap\n@attribute x real\n@attribute y real\n@attribute class {low,high}\n@data\n"
    )
    for name in ("diabetes", "tic-tac-toe"):
        rows = "".join(f"{x},{x},low\n{x + 100},{x + 100},high\n" for x in range(30))
        (tmp_path / f"{name}.arff").write_text(header + rows)
    out = tmp_path / "out"

    run_script("reproduce_papers", tmp_path, "--out", out, "--quick", "--jobs", 1)

    figures = {"li-zhou-fig-1", "li-zhou-fig-2", "tanha-fig-3", "tanha-fig-4", "tanha-fig-5"}
    assert {path.stem for path in out.glob("*.png")} == figures
    assert len(list(out.glob("li-zhou-table-*.csv"))) == 5
    assert len(list(out.glob("tanha-table-*.csv"))) == 3
    # With every label, a gap between the classes leaves no error.
    assert {float(row["forest"]) for row in read_rows(out / "li-zhou-table-VII.csv")} == {0}


def needs_the_network():
    for module in ("onnx", "torch"):
        pytest.importorskip(module, reason="install the extra `network`")


def test_the_study_of_labels_gives_an_arm_its_gain_over_the_start(data, tmp_path):
    needs_the_network()
    options = "--steps", 3, "--draws", 1, "--women", 2, "--arm", "unmarked"

    run_script("label_efficiency", data, "--out", tmp_path, *options, "--jobs", 1)

    start, arm = read_rows(tmp_path / "label-efficiency.csv")
    assert (start["arm"], arm["arm"], arm["control"]) == ("start", "unmarked", "start")
    gain = float(arm["sensitivity"]) - float(start["sensitivity"])
    assert float(arm["gain"]) == pytest.approx(gain, abs=0.002)


def test_a_made_up_scanner_changes_the_crops_and_is_measured(data, tmp_path):
    needs_the_network()
    options = "--model", "default", "--women", 2, "--artefact", "ghosts"

    said = run_script("measure_new_scanner", data / "cbis", "--out", tmp_path, *options).stdout

    assert re.search(r"^ghosts( +[01]\.\d{3}){4} ", said, re.M)
    assert len(list((tmp_path / "ghosts").glob("*.png"))) == 8
