import csv
import shlex
import shutil

import pytest
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.core.geometry import Box
from cad.errors import DatasetError, SettingsError
from cad.io.datasets import read_dataset
from tests.browser import press

ONE_WITH_A_CLUSTER, ANOTHER = "synthetic_03.png", "synthetic_05.png"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def type_label(table, label):
    rows = rows_of(table)
    rows[0]["label"] = label
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def folder(tmp_path, sample_data):
    """Two images, and no word about them."""
    folder = tmp_path / "my scans, é"
    folder.mkdir()
    for name in (ONE_WITH_A_CLUSTER, ANOTHER):
        shutil.copy(sample_data / name, folder)
    return folder


@pytest.fixture
def dataset(folder, sample_data):
    """The same, listed as unmarked, beside a normal image."""
    shutil.copy(sample_data / "synthetic_09.png", folder)
    (folder / "marks.csv").write_text(
        "image,patient,spacing_mm,label\n"
        f"{ONE_WITH_A_CLUSTER},A,0.15,unmarked\n{ANOTHER},B,0.15,unmarked\n"
        "synthetic_09.png,C,0.15,normal\n"
    )
    return folder


def test_the_whole_loop_from_suggestions_to_a_model(dataset, open_page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke("suggest", dataset.name, "--out", "asked", "--count", 4, "-j", 1)
    assert (result.exit_code, result.stdout.splitlines()[0]) == (
        0,
        "Picked 4 regions of 2 patients.",
    )
    rows = rows_of(tmp_path / "asked" / "suggestions.csv")
    boxes = [Box(*(float(row[key]) for key in Box._fields)) for row in rows]

    page = open_page(tmp_path / "asked" / "suggestions.html")
    press(page, *"cxs")
    page.reload()
    page.keyboard.press("x")
    with page.expect_download() as download:
        page.click("#save")
    first_round = download.value.suggested_filename
    assert first_round in result.stdout.splitlines()[-1]
    answers = tmp_path / "some" / "Downloads" / "answers (1).csv"
    download.value.save_as(answers)

    monkeypatch.chdir(answers.parent)
    cases = read_dataset(dataset, answers).cases
    assert [(case.patient, case.complete) for case in cases] == [
        ("A", False),
        ("B", False),
        ("C", True),
    ]
    assert [(str(case.path), mark.region) for case in cases for mark in case.clusters] == [
        (rows[0]["image"], boxes[0])
    ]
    assert {region for case in cases for region in case.clear} == {boxes[1], boxes[3]}

    result = invoke("train", dataset, answers.name, "--out", "mine.cadmodel", "-j", 1)
    assert result.exit_code == 0
    trained_on = cad.Detector.load("mine.cadmodel").describe()["trained_on"]
    assert (trained_on["images"], trained_on["clusters"]) == (3, 1)
    assert trained_on["unlabelled_blocks"] > 0

    again = cad.suggest([dataset, answers], out="again", model="mine.cadmodel", jobs=1)
    assert again.answers.name != first_round
    page = open_page(again.page.absolute())
    press(page, "c", "d")
    datasets = map(str, [dataset, answers, again.answers])
    assert shlex.split(page.inner_text("#command"))[:5] == ["cad", "train", *datasets]
    for row, box in zip(rows[:2], boxes, strict=False):
        same_image = [each for each in again.regions if str(each.image) == row["image"]]
        assert same_image
        assert not any(box.contains(*Box(*each.box).centre) for each in same_image)


def test_the_table_is_a_data_set_of_the_unmarked_images_and_repeats_exactly(dataset, tmp_path):
    first, second = (cad.suggest(dataset, out=tmp_path / name, count=5, jobs=1) for name in "ab")
    assert len(rows_of(first.table)) == len(first.regions) == 5
    cases = read_dataset(first.table).cases
    assert {(case.patient, case.spacing_mm, case.complete) for case in cases} == {
        ("A", 0.15, False),
        ("B", 0.15, False),
    }
    assert first.table.read_bytes() == second.table.read_bytes()
    assert first.page.read_bytes() == second.page.read_bytes()


def test_an_answer_typed_into_the_table_is_kept_and_leaves_the_rest_unlabelled(folder, tmp_path):
    table = cad.suggest(folder, out=tmp_path / "out", count=2, jobs=1).table
    type_label(table, "cluster")
    cases = read_dataset(folder, table).cases
    assert sum(len(case.clusters) for case in cases) == 1
    assert not any(case.complete for case in cases)
    with pytest.raises(SettingsError, match="holds answers"):
        cad.suggest(folder, out=tmp_path / "out")


def test_the_table_leaves_a_dicom_patient_to_the_header(sample_data, tmp_path):
    scans = tmp_path / "scans"
    scans.mkdir()
    for name, source in (("a", "01"), ("b", "01"), ("other", "08")):
        shutil.copy(sample_data / f"synthetic_{source}.dcm", scans / f"{name}.dcm")
    table = cad.suggest(scans / "a.dcm", out=tmp_path / "out", count=1, jobs=1).table
    assert {row["patient"] for row in rows_of(table)} == {""}
    (scans / "marks.csv").write_text("image,patient\nother.dcm,\nb.dcm,P7\n")
    patients = {case.path.stem: case.patient for case in read_dataset(scans, table).cases}
    assert patients["a"] == patients["b"] == "P7" != patients["other"]


def test_a_given_spacing_sizes_the_regions_and_goes_with_the_answers(folder, tmp_path):
    sides = []
    for spacing in ("0.15", "0.1"):
        out = tmp_path / spacing
        invoke("suggest", folder / ANOTHER, "--spacing", spacing, "--count", 1, "--out", out)
        rows = rows_of(out / "suggestions.csv")
        assert {row["spacing_mm"] for row in rows} == {spacing}
        sides.append(int(rows[0]["y1"]) - int(rows[0]["y0"]))
    assert sides[1] / sides[0] == pytest.approx(1.5, rel=0.05)


def test_a_box_that_two_files_answer_both_ways_is_disputed(dataset, tmp_path):
    rounds = [tmp_path / "answers-1.csv", tmp_path / "answers-2.csv"]
    for file, label in zip(rounds, ("cluster", "clear"), strict=True):
        row = f'"{dataset / ANOTHER}",{label},375,609,429,662'
        file.write_text(f"image,label,x0,y0,x1,y1\n{row}\n", encoding="utf-8")
    cases = read_dataset(dataset, *rounds).cases
    assert [mark.region for case in cases for mark in case.disputed] == [(375, 609, 429, 662)]


def test_a_broken_image_is_named_and_the_rest_is_done(dataset, tmp_path):
    (dataset / ANOTHER).write_bytes(b"not a picture")
    result = invoke("suggest", dataset, "--out", tmp_path / "out", "--count", 500, "-j", 1)
    assert result.exit_code == 1
    assert ANOTHER in result.stderr
    assert "of 1 patient, which is all there are" in result.stdout
    assert (tmp_path / "out" / "suggestions.html").exists()


def test_a_set_with_nothing_unmarked_is_refused(dataset, tmp_path):
    (dataset / "marks.csv").write_text(f"image,label\n{ANOTHER},normal\n")
    with pytest.raises(DatasetError, match="has no unmarked region"):
        cad.suggest(dataset, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("count", [0, 501])
def test_a_count_out_of_range_is_a_wrong_call(folder, count):
    result = invoke("suggest", folder, "--count", count)
    assert result.exit_code == 2
    assert "use 1 to 500" in result.stderr


def test_a_file_for_a_folder_is_a_wrong_call(folder):
    with pytest.raises(SettingsError, match="is a file"):
        cad.suggest(folder, out=folder / ANOTHER)
