"""A study that grows, changes or is run twice."""

import shutil

import cv2
import pydicom
import pytest

import cad
from cad.errors import ResultsError
from cad.features.breast import outline
from cad.io.images.dicom import pixels
from cad.workflows import detect_run
from tests.io.results.test_dicom_export import items
from tests.phantoms import phantom
from tests.reviewing.client import NORMAL
from tests.workflows.detect_runs import contents, rows
from tests.workflows.studies import column, detect, reviewing, view, worklist

with_stand_in = pytest.mark.usefixtures("stand_in")


@pytest.fixture
def images(tmp_path):
    return tmp_path / "images"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "found"


def png(path, seed=0):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), phantom(seed, 0).image.pixels)


@with_stand_in
def test_every_command_sees_the_same_women_in_the_files_names(images, out):
    for seed, name in enumerate(
        f"P_0000{n}_LEFT_{v}.png" for n in (3, 4, 5) for v in ("CC", "MLO")
    ):
        png(images / name, seed)
    detect(images, out)
    read = {case.name: case.patient for case in cad.io.read_dataset(images).cases}
    assert column(out / "images.csv", "patient") == read
    assert len(set(read.values())) == cad.info(images).facts["patients"] == 3


@with_stand_in
def test_a_woman_keeps_her_pseudonym_when_another_sorts_before_her(images, out):
    view(images / "m.dcm", 1), view(images / "n.dcm", 2)
    detect(images, out)
    with reviewing(out) as client:
        client.answer("m", NORMAL)
    view(images / "a.dcm", 3), view(images / "b.dcm", 1, visit=2)
    detect(images, out)

    expected = {f"{name}.dcm": f"patient-00{n}" for name, n in zip("mnab", "1231", strict=True)}
    assert column(out / "images.csv", "patient") == expected
    with reviewing(out, images) as client:
        assert worklist(client, "title") == {name: (title,) for name, title in expected.items()}
        client.answer("a", NORMAL), client.answer("b", NORMAL)
    answered = [row["patient"] for row in rows(out / "review.csv")]
    assert answered == ["patient-001", "patient-003", "patient-001"]


@with_stand_in
def test_a_pseudonym_is_never_given_to_another_woman(images, out):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    detect(images, out)
    away = shutil.move(images / "b.dcm", out.parent / "b.dcm")
    view(images / "a.dcm", 3), view(images / "c.dcm", 4)
    detect(images, out)
    view(images / "d.dcm", 5)
    shutil.move(away, images / "renamed.dcm")
    detect(images, out)
    numbers = {name: cell[-1] for name, cell in column(out / "images.csv", "patient").items()}
    assert numbers == {"a.dcm": "3", "c.dcm": "4", "d.dcm": "5", "renamed.dcm": "2"}


@with_stand_in
def test_a_pseudonym_outlives_the_last_of_her_images(images, out):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    detect(images, out)
    view(images / "b.dcm", 1, visit=2)
    detect(images, out)
    view(images / "c.dcm", 3)
    detect(images, out)
    assert column(out / "images.csv", "patient")["c.dcm"] == "patient-003"


@with_stand_in
def test_a_later_batch_joins_her_and_counts_its_days_from_her_first_exam(tmp_path, out):
    detect(view(tmp_path / "a/LCC.dcm", 1, visit=4).parent, out)
    summary = detect(view(tmp_path / "b/LCC.dcm", 1, visit=0).parent, out, identifiers=True)
    exams = [(row["patient"], row["day"], row["date"]) for row in rows(out / "exams.csv")]
    assert exams == [("Secret1", "1461", "2024-01-01"), ("Secret1", "0", "2020-01-01")]
    assert (summary.images, summary.earlier, len(summary.rows("images"))) == (1, 1, 1)
    assert not any(word in (out / "manifest.jsonl").read_text() for word in ("Secret", "2024-"))


@with_stand_in
def test_a_corrected_table_is_obeyed(images, out):
    png(images / "a.png"), png(images / "b.png", 1)
    for second, days in (("2024-01-01", ["0", "1461"]), ("2020-01-01", ["0"])):
        table = f"image,patient,study_date\na.png,A,2020-01-01\nb.png,A,{second}\n"
        (images / "marks.csv").write_text(table)
        detect(images, out)
        assert [row["day"] for row in rows(out / "exams.csv")] == days


@with_stand_in
def test_another_womans_file_of_the_same_name_overwrites_nothing(tmp_path, out):
    pytest.importorskip("highdicom")
    detect(view(tmp_path / "a/LCC.dcm", 1).parent, out, dicom=True)
    hers = {name: file for name, file in contents(out).items() if "LCC" in name}
    detect(view(tmp_path / "b/LCC.dcm", 2, x=40).parent, out, dicom=True)
    assert len(hers) == 5
    assert hers.items() < contents(out).items()
    assert column(out / "clusters.csv", "x") == {"LCC.dcm": "20.0", "b/LCC.dcm": "40.0"}
    assert detect([tmp_path / "b", tmp_path / "a"], out).reused == 2


@with_stand_in
def test_results_of_other_settings_are_kept_but_not_summed_with_the_new(images, out):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    detect(images, out)
    [warning] = detect(images / "a.dcm", out, threshold=0).warnings
    assert "another model, threshold" in warning
    assert list(column(out / "images.csv", "clusters").items()) == [("a.dcm", "2")]
    assert (out / "b.json").exists()
    assert not (out / "index.html").exists()


@with_stand_in
def test_a_result_of_other_code_is_made_again(images, out, monkeypatch):
    detect(view(images / "a.dcm", 1), out)
    monkeypatch.setattr("cad.workflows.detect_image.code_digest", lambda: "other")
    assert detect(images, out).reused == 0


@with_stand_in
def test_the_result_of_a_replaced_or_removed_image_is_shown_nowhere(images, out, tmp_path):
    for number, name in enumerate("abc"):
        view(images / f"{name}.dcm", number)
    detect(images, out)
    view(images / "a.dcm", 0, x=60)
    (images / "b.dcm").unlink()

    with reviewing(out) as client:
        assert worklist(client, "clusters", "unsearched") == {"a.dcm": (0, 1), "c.dcm": (1, 0)}
    drawn = cad.draw_figures(out, tmp_path / "figures", jobs=1)
    assert [path.name for path in drawn.files if "overlay" in path.name] == ["c.overlay.png"]
    assert len(drawn.problems) == 2


@with_stand_in
def test_a_refused_view_counts_against_its_exam_and_never_as_no_detections(images, out):
    view(images / "a.dcm", 1)
    view(images / "b.dcm", 1, ViewPosition="MLO", ImageType=["DERIVED", "PRIMARY", "TOMOSYNTHESIS"])
    [exam] = detect(images, out).rows("exams")
    assert (exam["images"], exam["failed"]) == (1, 1)
    view(images / "c.dcm", 2)
    with reviewing(out, images) as client:
        assert worklist(client, "clusters", "unsearched") == {"a.dcm": (1, 1), "c.dcm": (0, 1)}


@with_stand_in
def test_a_specimen_or_a_second_copy_of_a_view_adds_nothing_to_a_breast(images, out):
    pytest.importorskip("highdicom")
    view(images / "a.dcm", 1)
    view(images / "b.dcm", 1, SeriesDescription="L CC C-View")
    view(images / "c.dcm", 1, ImageLaterality="R", SeriesDescription="Specimen")
    summary = detect(images, out, dicom=True)
    kinds = [(row["kind"], row["counted"], bool(row["warnings"])) for row in summary.rows("images")]
    assert kinds == [("2d", 1, False), ("synthetic", 0, True), ("specimen", 0, True)]
    assert [(row["laterality"], row["clusters"]) for row in summary.rows("breasts")] == [("L", 1)]
    report = pydicom.dcmread(out / summary.rows("exams")[0]["report"])
    assert len(items(report, "Single Image Finding")) == 1


@with_stand_in
def test_a_stopped_run_leaves_no_old_table_and_its_finished_images_can_be_read(images, out):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    detect(images, out)

    def stop(_):
        raise KeyboardInterrupt

    settings = detect_run.Settings(out, threshold=0, overlay=False)
    run = detect_run.Run([images / "a.dcm"], None, settings)
    with pytest.raises(KeyboardInterrupt):
        run.carry_out(detect_run.Workers(1), stop)
    assert not list(out.glob("*.csv")) + list(out.glob("*.html"))
    with reviewing(out) as client:
        assert worklist(client, "clusters")["a.dcm"] == (2,)


@with_stand_in
def test_a_damaged_manifest_is_refused_with_a_way_out_that_works(images, out):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    detect(images, out)
    before, manifest = contents(out), out / "manifest.jsonl"
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(ResultsError, match=r"manifest\.jsonl: is damaged.*Move it away"):
        detect(images, out)
    manifest.unlink()
    assert detect(images, out).reused == 2
    assert contents(out) == before


def test_an_image_is_decoded_once_and_outlined_once(images, out, monkeypatch):
    pytest.importorskip("highdicom")
    calls = []
    for module, name in ((pixels, "decode"), (outline, "_mean_cells")):

        def counted(*arguments, name=name, work=getattr(module, name)):  # noqa: B008
            calls.append(name)
            return work(*arguments)

        monkeypatch.setattr(module, name, counted)
    summary = cad.detect(view(images / "a.dcm", 1), out=out, threshold=0, dicom=True, masks=True)
    assert (summary.failures, len(list(out.glob("a.*")))) == ([], 7)
    assert calls == ["decode", "_mean_cells"]


@with_stand_in
def test_a_second_run_keeps_the_polarity_and_a_wrong_spacing_loses_nothing(images, out):
    image = view(images / "a.dcm", 1)
    detect(image, out, invert=True)
    assert detect(image, out).reused == 1
    before = (out / "a.json").read_bytes()
    assert len(detect(image, out, spacing_mm=2).failures) == 1
    assert (out / "a.json").read_bytes() == before
    assert not next(detect(image, out, force=True).results()).inverted


@with_stand_in
def test_a_view_with_her_name_but_no_id_is_hers(images, out):
    view(images / "a.dcm", 1, PatientName="Roe^Ann", PatientID="")
    view(images / "b.dcm", 1, PatientName="Roe^Ann", ViewPosition="MLO")
    [exam] = detect(images, out, identifiers=True).rows("exams")
    assert (exam["patient"], exam["images"]) == ("Secret1", 2)


def test_a_lesion_that_is_annotated_on_several_copies_is_scored_once(images, out):
    for name, words in zip("abc", ("", "C-View", "Specimen"), strict=True):
        view(images / f"{name}.dcm", 1, SeriesDescription=words)
    view(images / "d.dcm", 2), view(images / "e.dcm", 2, SeriesDescription="C-View")
    annotated = "".join(f"{name}.dcm,cluster,50,300,20\n" for name in "abce")
    (images / "marks.csv").write_text(f"image,label,x,y,radius\nd.dcm,unmarked\n{annotated}")
    scored = cad.evaluate(images, out=out, model="default", jobs=1)
    assert [row["image"] for row in scored.tables["lesions"]] == ["a.dcm", "e.dcm"]


@with_stand_in
def test_an_image_that_failed_is_no_negative_in_the_runs_own_table(images, out, tmp_path):
    view(images / "a.dcm", 1), view(images / "b.dcm", 2)
    (images / "b.dcm").write_bytes((images / "b.dcm").read_bytes()[:-9000])
    (images / "marks.csv").write_text("image,label\na.dcm,normal\nb.dcm,normal\n")
    detect(images, out)
    scored = cad.evaluate(images, out=tmp_path / "scored", detections=out / "clusters.csv")
    assert [each["image"] for each in scored.metrics["left_out"]] == ["b.dcm"]


@with_stand_in
def test_a_refused_file_among_the_images_does_not_stop_their_figures(images, out, tmp_path):
    view(images / "a.dcm", 1), view(images / "b.dcm", 1, Modality="CT")
    detect(images, out)
    drawn = cad.draw_figures(out, tmp_path / "figures", marks=images, jobs=1)
    assert [path.name for path in drawn.files if "overlay" in path.name] == ["a.overlay.png"]
    assert (drawn.problems, [each.endswith("b.dcm.") for each in drawn.warnings]) == ([], [True])
