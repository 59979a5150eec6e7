"""``cad readers``, and an evaluation by several readers. No detector runs."""

import json

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.errors import DatasetError, SettingsError
from cad.workflows import readers as workflow

A, NEAR_A, B = "cluster,20,20,60,60", "cluster,24,24,58,58", "cluster,120,120,160,160"
NORMAL = "normal,,,,"
HEADER = "image,spacing_mm,patient,laterality,view,label,x0,y0,x1,y1"
TRUTH = [1, 1, 1, 1, 0, 0, 0, 0]
CONFIDENCE = {
    ("ann", "unaided"): [90, 60, 20, 55, 30, 70, 0, 10],
    ("ann", "aided"): [95, 80, 60, 55, 30, 58, 0, 10],
    ("bo", "unaided"): [80, 10, 70, 40, 60, 20, 20, 0],
    ("bo", "aided"): [80, 65, 70, 40, 60, 20, 45, 0],
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write rows that start with a woman's number and a view, as ``0CC``."""
    monkeypatch.setattr(workflow, "FORMATS", ["svg"])

    def table(name, rows, columns=""):
        lines = [HEADER + columns]
        for image, cells in rows:
            pixels = np.random.default_rng(len(lines)).integers(100, 200, (200, 200), np.uint8)
            if not (tmp_path / f"{image}.png").exists():
                Image.fromarray(pixels).save(tmp_path / f"{image}.png")
            lines.append(f"{image}.png,0.1,woman{image[0]},L,{image[1:]},{cells}")
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return table


@pytest.fixture
def study(write):
    def files(rated=lambda confidence: confidence, column="exam_confidence"):
        write("marks.csv", [(f"{n}CC", A if truth else NORMAL) for n, truth in enumerate(TRUTH)])
        return [
            write(
                f"{'blind-' * (mode == 'unaided')}review-{reader}.csv",
                [
                    (f"{n}CC", f"{A if c > 50 else NORMAL},{reader},,{rated(c)},{n + len(mode)}")
                    for n, c in enumerate(own)
                ],
                f",reader,origin,{column},seconds",
            )
            for (reader, mode), own in CONFIDENCE.items()
        ]

    return files


def test_agreement_is_by_breast_and_by_lesion(write, tmp_path):
    ann = [("0CC", A), ("0MLO", NORMAL), ("1CC", A), ("1CC", B), ("2CC", A)]
    bo = [("0CC", NORMAL), ("0MLO", A), ("1CC", NEAR_A), ("2CC", NORMAL)]
    both = [("3CC", NORMAL), ("4CC", NORMAL), ("5CC", NORMAL)]
    rows = [(image, f"{cells},Ann") for image, cells in (*ann, *both, ("5MLO", NORMAL))]
    rows += [(image, f"{cells},Bo") for image, cells in (*bo, *both)]
    rows += [("2CC", "unmarked,,,,,Cy"), ("2CC", f"{A},Cy")]

    results = cad.readers(write("marks.csv", rows, ",reader"), out=tmp_path / "out")

    (pair,) = results["agreement"]["pairs"]
    kappa = pair["kappa"]
    assert pair["breasts"] == {"both": 2, "first_only": 1, "second_only": 0, "neither": 2}
    expected = cohen_kappa_score([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
    assert kappa["low"] < kappa["value"] == pytest.approx(expected, abs=1e-4)
    assert pair["lesions"] == {"both": 1, "first_only": 3, "second_only": 1}
    assert pair["matched"]["value"] == 0.2
    assert (tmp_path / "out/readers-agreement.svg").exists()


def test_perfect_agreement_on_few_patients_is_not_certain(write, tmp_path):
    rows = [(f"{n}CC", f"{A if n else NORMAL},{by}") for n in range(4) for by in ("Ann", "Bo")]

    results = cad.readers(write("marks.csv", rows, ",reader"), out=tmp_path / "out")

    (pair,) = results["agreement"]["pairs"]
    assert (pair["kappa"]["value"], pair["kappa"]["low"] < 0.3) == (1, True)
    assert pair["matched"]["low"] == pytest.approx(0.025 ** (1 / 3), abs=0.01)  # Clopper-Pearson


def test_modes_are_compared_against_the_truth_as_their_table_of_ratings_is(study, tmp_path):
    study()

    results = cad.readers(tmp_path, truth=tmp_path / "marks.csv", out=tmp_path / "out")

    for (reader, mode), own in CONFIDENCE.items():
        assert results["measures"]["auc"]["by_reader"][reader][mode] == roc_auc_score(TRUTH, own)
    assert results["measures"]["sensitivity"]["by_reader"]["ann"] == {"unaided": 0.75, "aided": 1}
    assert [own["median"] for own in results["seconds"]["by_mode"].values()] == [10.5, 8.5]
    assert [pair["mode"] for pair in results["agreement"]["pairs"]] == ["unaided", "aided"]
    assert not results["warnings"]
    assert not any("woman" in file.read_text() for file in (tmp_path / "out").glob("*.*"))
    again = cad.readers(ratings=tmp_path / "out/exam-ratings.csv", out=tmp_path / "out")
    assert [again[key] for key in ("auc", "p")] == [results[key] for key in ("auc", "p")]


@pytest.mark.parametrize(
    ("column", "rated", "scale", "ratings"),
    [
        ("confidence", lambda c: c if c > 50 else "", "confidence", [90, 60, 0, 55, 0, 70, 0, 0]),
        ("exam_birads", lambda c: "4A" if c > 58 else 3, "birads", [1, 1, 0, 0, 0, 1, 0, 0]),
        ("birads", lambda c: 5 if c == 95 else "", "calls", [1, 1, 0, 1, 0, 1, 0, 0]),
    ],
)
def test_exams_are_rated_on_the_scale_that_was_used(column, rated, scale, ratings, study, tmp_path):
    results = cad.readers(study(rated, column), truth=tmp_path, out=tmp_path / "out")

    auc = results["measures"]["auc"]["by_reader"]["ann"]["unaided"]
    assert (results["scale"], auc) == (scale, roc_auc_score(TRUTH, ratings))


def test_one_who_settles_disputes_is_no_reader_of_the_study(study, write, tmp_path):
    rows = [("0CC", "unmarked,,,,,cy,,9"), ("0CC", f"{A},cy,disputed 20 20 60 60,9")]
    third = write("disputed-review-cy.csv", rows, ",reader,origin,seconds")

    results = cad.readers([*study()[::2], third], truth=tmp_path, out=tmp_path / "out")

    assert (results["modes"], results["readers"]) == (["unaided"], ["ann", "bo"])


def test_the_readings_are_never_their_own_truth(study, tmp_path):
    files = study()

    results = cad.readers(files, out=tmp_path / "out")
    assert "auc" not in results
    assert "--truth" in results["warnings"][0]
    with pytest.raises(SettingsError, match="cannot be their truth"):
        cad.readers(files, truth=files[0], out=tmp_path / "out")


def test_a_confidence_out_of_range_is_named(study, tmp_path):
    with pytest.raises(DatasetError, match=r"row 2, column exam_confidence: '900'"):
        cad.readers(study(lambda c: 10 * c), truth=tmp_path, out=tmp_path / "out")


def test_one_reader_alone_is_refused_with_the_way_out(study, tmp_path):
    with pytest.raises(DatasetError, match=r"the readers are: ann\)\. Name each reader's file"):
        cad.readers(study()[0], out=tmp_path / "out")


def test_the_command_prints_the_tables(study, tmp_path):
    words = ["readers", *study(), "--truth", tmp_path / "marks.csv", "-o", tmp_path / "out"]

    done = CliRunner().invoke(app, list(map(str, words)))

    assert done.exit_code == 0, done.output
    assert all(title in done.output for title in ("Kappa", "aided minus unaided", "Reading time"))


@pytest.fixture
def evaluate(write, tmp_path):
    ann = [("0CC", A), ("0CC", B), ("1CC", A), ("2CC", A)]
    bo = [("0CC", NEAR_A), ("1CC", NORMAL), ("2CC", NORMAL)]
    rows = [(image, f"{c},{by}") for by, own in (("Ann", ann), ("Bo", bo)) for image, c in own]
    found = "0CC.png,40,40,0.9\n0CC.png,140,140,0.8\n0CC.png,20,180,0.6\n1CC.png,40,40,0.7"
    (tmp_path / "found.csv").write_text(f"image,x,y,score\n{found}")
    options = {"detections": tmp_path / "found.csv", "out": tmp_path / "out", "jobs": 1}
    return lambda **more: cad.evaluate(write("marks.csv", rows, ",reader"), **options, **more)


def test_a_disputed_finding_is_neither_missed_nor_false_and_is_counted(evaluate, tmp_path):
    done = evaluate()

    cohort, point = done.metrics["cohort"], done.metrics["detection"]["at_threshold"]
    assert [cohort[key] for key in ("clusters", "disputed", "disputed_images")] == [1, 3, 2]
    assert (point["sensitivity"]["value"], point["false_marks"]["value"]) == (1, 1)
    assert [row["reader"] for row in done.tables["disputed"]] == ["Ann"] * 3
    assert "neither misses nor false positives: 3" in (tmp_path / "out/report.html").read_text()


def test_an_evaluation_records_whose_word_was_the_truth(evaluate, tmp_path):
    evaluate(readers="Ann")

    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["detection"]["at_threshold"]["sensitivity"]["value"] == 0.75
    assert "--readers Ann" in metrics["command"]


def test_a_rejected_findings_rating_never_stands_for_an_unrated_cluster(study, tmp_path):
    files = study(column="confidence")
    rejected = "0CC.png,0.1,woman0,L,CC,clear,120,120,160,160,ann,,5,5"
    files[1].write_text(f"{files[1].read_text().replace(',95,', ',,')}\n{rejected}")

    results = cad.readers(files, truth=tmp_path / "marks.csv", out=tmp_path / "out")

    assert (results["cases"]["left_out"], results["cases"]["positive"]) == (1, 3)
    assert "0CC.png" in results["warnings"][0]
