import json
import shutil
from dataclasses import replace

import nrrd
import pytest
from pydicom import dcmread, uid
from typer.testing import CliRunner

import cad
from cad.cli.app import app
from cad.detection.model import DEFAULT_MODEL, Model
from cad.io.results import read_result
from cad.training.volume_threshold import with_volume_threshold
from tests.io.results.dicom_checks import assert_valid_object, items
from tests.phantoms import write_cohort
from tests.volumes import save, save_series, swept, tomo_object

SPACING_MM, DEPTH_MM = 0.12, 10
FLAT_MLO = {
    "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
    "ViewPosition": "MLO",
}


def volume(frames=None, **tags):
    return tomo_object(frames or swept(DEPTH_MM)[0], spacing_mm=SPACING_MM, **tags)


def model_with(path, volume_threshold):
    replace(Model.load(DEFAULT_MODEL), volume_threshold=volume_threshold).save(path)
    return path


def test_a_result_gives_the_slice_and_says_that_accuracy_is_not_known(tmp_path):
    path, out = save(tmp_path / "a.dcm", volume()), tmp_path / "out"
    run = CliRunner().invoke(app, ["detect", str(path), "--out", str(out)])

    assert run.exit_code == 0, run.output
    written = json.loads((out / "a.json").read_text())
    assert abs(written["clusters"][0]["slice"] - 1 - DEPTH_MM) <= 2
    assert any("accuracy on real volumes is not known" in each for each in written["warnings"])
    assert "Slice" in run.output
    assert read_result(out / "a.json").result == cad.Detector.load().detect(path)
    drawn = (out / "a.overlay.png").read_bytes()
    (out / "a.overlay.png").unlink()
    assert cad.detect(path, out=out).reused == 1
    assert (out / "a.overlay.png").read_bytes()[:24] == drawn[:24]  # as far as its size


def test_a_series_is_searched_as_its_object_is_and_again_when_a_file_changes(tmp_path):
    frames, images, out = swept(DEPTH_MM)[0], tmp_path / "images", tmp_path / "out"
    paths = save_series(images, frames, spacing_mm=SPACING_MM)
    [result] = cad.detect(images, out=out, overlay=False).results()

    assert result.clusters == cad.Detector.load().detect(volume()).clusters
    assert cad.detect(images, out=out, overlay=False).reused == 1
    paths[7].unlink()
    summary = cad.detect(images, out=out, overlay=False)
    assert (summary.images, ["missing" in e for _, e in summary.failures]) == (0, [True])


def test_a_view_counts_once_as_slices_slabs_and_a_2d_image(tmp_path):
    frames, images = swept(DEPTH_MM)[0], tmp_path / "images"
    thick = ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "MAXIMUM"]
    save(images / "a.dcm", volume(frames[::5], step_mm=5, ImageType=thick))
    save(images / "b.dcm", volume())

    def counted():
        summary = cad.detect(images, out=tmp_path / "out", overlay=False, jobs=1)
        assert [row["images"] for row in summary.rows("breasts")] == [1]
        return [(row["kind"], row["counted"]) for row in summary.rows("images")]

    assert counted() == [("volume", 0), ("volume", 1)]
    flat = uid.DigitalMammographyXRayImageStorageForPresentation
    save_series(images, frames[10:11], spacing_mm=SPACING_MM, SOPClassUID=flat, placed=False)
    assert counted() == [("volume", 0), ("volume", 0), ("2d", 1)]


def test_info_describes_a_series_from_any_of_its_files(tmp_path):
    paths = save_series(tmp_path, swept(DEPTH_MM)[0], spacing_mm=SPACING_MM)
    run = CliRunner().invoke(app, ["info", str(paths[3])])

    assert "21 slices, 1 mm apart, in 21 files" in run.output
    assert (cad.info(tmp_path).facts["images"], cad.info(tmp_path).facts["volumes"]) == (1, 1)


def test_a_volume_takes_the_models_own_threshold_or_says_that_it_has_none(tmp_path):
    own = cad.Detector.load(model_with(tmp_path / "own.cadmodel", 0.25)).detect(volume())
    without = cad.Detector.load(model_with(tmp_path / "old.cadmodel", None))
    borrowed = without.detect(volume())

    assert (own.threshold, borrowed.threshold) == (0.25, without.threshold)
    assert ["cad calibrate" in " ".join(r.warnings) for r in (own, borrowed)] == [False, True]


def test_calibrating_on_volumes_sets_their_threshold_and_leaves_the_other(tmp_path):
    path = save(tmp_path / "images" / "a.dcm", volume())
    done = cad.calibrate(path.parent, fp_per_image=1, out=tmp_path / "ours.cadmodel")

    assert done.detector.threshold == cad.Detector.load().threshold
    assert done.reached["volume"].threshold == done.detector.volume_threshold
    assert len(done.detector.detect(path).clusters) == done.false_positives["value"] == 1


def test_a_rate_for_volumes_alone_needs_volumes(tmp_path, sample_data):
    with pytest.raises(cad.CadError, match="has no tomosynthesis volume"):
        cad.calibrate(sample_data, fp_per_volume=1, out=tmp_path / "ours.cadmodel")


def test_the_simulated_threshold_is_never_below_that_for_images():
    model = Model.load(DEFAULT_MODEL)
    lax, strict = (
        with_volume_threshold(replace(model, threshold=each), volumes=1, height_mm=50)
        for each in (0, 1)
    )

    assert 0 < lax.volume_threshold < strict.volume_threshold == 1


def test_a_command_that_takes_only_images_names_the_volume_that_it_leaves_out(tmp_path):
    images = write_cohort(tmp_path / "images", [("a", "A", "cluster"), ("g", "G", "unmarked")])
    save(images / "v.dcm", volume())
    with (images / "marks.csv").open("a") as marks:
        marks.write("v.dcm,V,,unmarked,,,,\n")
    arguments = ["suggest", str(images), "--out", str(tmp_path / "out"), "--jobs", "1"]
    run = CliRunner().invoke(app, arguments)

    assert "v.dcm: is a tomosynthesis volume" in " ".join(run.output.split())


def test_a_series_in_a_zip_file_gets_every_object_and_a_mask_on_its_slices(tmp_path):
    pytest.importorskip("highdicom")
    paths = save_series(tmp_path / "export", swept(DEPTH_MM)[0], spacing_mm=SPACING_MM)
    packed, out = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "export"), tmp_path / "out"
    [result] = cad.detect(packed, out=out, dicom=True, masks=True, overlay=False).results()

    made = {path.name.split(".")[-2]: path for path in out.rglob("*.dcm")}
    assert set(made) == {"sc", "sr", "pr", "seg", "cad"}
    [source] = items(dcmread(made["sr"]), "Image Region")[0].ContentSequence
    own = dcmread(paths[result.clusters[0].slice - 1]).SOPInstanceUID
    assert source.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == own
    assert_valid_object(made["sc"])
    labels, _ = nrrd.read(str(next(out.rglob("*.nrrd"))), index_order="C")
    assert labels[result.clusters[0].calcifications[0].slice - 1].any()


def test_an_exams_report_is_written_again_when_a_series_in_it_gains_a_file(tmp_path):
    pytest.importorskip("highdicom")
    frames, images, out = swept(DEPTH_MM)[0], tmp_path / "images", tmp_path / "out"
    save_series(images, frames[10:11], prefix="a", spacing_mm=SPACING_MM, placed=False, **FLAT_MLO)
    last = save_series(images, frames, spacing_mm=SPACING_MM)[-1]
    late = last.rename(tmp_path / "late.dcm")
    cad.detect(images, out=out, dicom=True, overlay=False, jobs=1)
    late.rename(last)
    cad.detect(images, out=out, dicom=True, overlay=False, jobs=1)

    [library] = items(dcmread(out / "exams" / "a00.cad.dcm"), "Image Library")
    assert len(library.ContentSequence) == 1 + len(frames)
