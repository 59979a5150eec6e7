"""What an archive gains from a run with ``dicom``, and what a run makes of getting it back."""

import shutil
from collections import defaultdict

import numpy as np
import pydicom
import pytest
from pydicom import uid

import cad
from cad.core import NOTICE
from tests.io.results.dicom_checks import items
from tests.workflows.detect_runs import BrightestPixel
from tests.workflows.studies import detect, view

pytest.importorskip("highdicom")

VIEWS = [("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO")]


@pytest.fixture
def detector(monkeypatch):
    detector = BrightestPixel()
    detector.counts_calcifications = True
    monkeypatch.setattr(cad.Detector, "load", lambda path: detector)
    return detector


@pytest.fixture
def exam(tmp_path, detector):
    for number, (side, position) in enumerate(VIEWS):
        tags = {"ImageLaterality": side, "ViewPosition": position}
        view(tmp_path / f"exam/{number}.dcm", 1, x=20 + number, **tags)
    return tmp_path / "exam"


def objects(inputs, out, **options):
    assert detect(inputs, out, dicom=True, **options).failures == []
    return [pydicom.dcmread(path) for path in sorted(out.rglob("*.dcm"))]


def files(out):
    return sorted(path.read_bytes() for path in out.rglob("*.dcm"))


def uids(made):
    return {each.SOPInstanceUID for each in made} | {each.SeriesInstanceUID for each in made}


def test_four_views_add_four_series_whose_last_report_has_every_box(exam, tmp_path):
    view(exam / "spot.dcm", 1, x=24, SeriesDescription="Spot", ViewPosition="ML")
    series = defaultdict(list)
    for each in sorted(objects(exam, tmp_path / "out"), key=lambda each: each.InstanceNumber):
        title = each.SeriesDescription.removesuffix(f". {NOTICE}")
        series[title, each.Modality, each.SeriesInstanceUID].append(each)
    assert sorted((title, len(held)) for (title, *_), held in series.items()) == [
        ("CAD boxes and scores", 6),
        ("CAD pictures", 5),
        ("CAD presentation states", 5),
        ("Mammography CAD SR", 1),
    ]
    [last] = [held[-1] for (title, *_), held in series.items() if "boxes" in title]
    assert [box.GraphicData[0] for box in items(last, "Image Region")] == [20, 21, 22, 23, 24]


def test_the_same_results_are_the_same_bytes_under_other_names_and_in_batches(exam, tmp_path):
    objects(exam, tmp_path / "first")
    for number, name in enumerate("dcba"):
        (exam / f"{number}.dcm").rename(exam / name)
    detect(exam / "b", tmp_path / "second")  # its objects are made from the stored result
    objects([exam / "a", exam / "b"], tmp_path / "second")
    objects(exam, tmp_path / "second")
    assert files(tmp_path / "second") == files(tmp_path / "first")


def test_a_real_result_and_its_segmentation_are_the_same_bytes_when_read_back(
    sample_data, tmp_path
):
    image = sample_data / "synthetic_01.dcm"
    made = objects(image, tmp_path / "first", masks=True)
    assert sorted(each.Modality for each in made) == ["OT", "PR", "SEG", "SR", "SR"]
    detect(image, tmp_path / "second")
    objects(image, tmp_path / "second", masks=True)
    assert files(tmp_path / "second") == files(tmp_path / "first")


@pytest.mark.parametrize(
    "other", [{"threshold": 0.6}, {"spacing_mm": 0.19}, {"min_calcifications": 1}, {}]
)
def test_another_search_or_model_shares_no_uid(exam, tmp_path, detector, other):
    images = [exam / "0.dcm", exam / "1.dcm"]
    before = objects(images, tmp_path / "out")
    detector.sha256 = detector.sha256 if other else "2"
    assert not uids(before) & uids(objects(images, tmp_path / "out", **other))


def test_another_finding_in_one_image_renews_only_the_objects_that_hold_it(exam, tmp_path):
    before = objects(exam, tmp_path / "out")
    image = pydicom.dcmread(exam / "2.dcm")
    image.PixelData = np.roll(image.pixel_array, 5, axis=0).tobytes()
    image.save_as(exam / "2.dcm")
    new = [e for e in objects(exam, tmp_path / "out") if e.SOPInstanceUID not in uids(before)]
    names = [each.filename.rpartition("/")[2] for each in new]
    assert names == ["2.pr.dcm", "2.sc.dcm", "2.sr.dcm", "0.boxes.dcm", "0.cad.dcm"]


def test_the_capture_draws_a_finding_only_where_there_is_one(exam, tmp_path):
    def coloured(**options):
        objects(exam / "0.dcm", tmp_path / "out", **options)
        pixels = pydicom.dcmread(tmp_path / "out/0.sc.dcm").pixel_array
        return np.count_nonzero(np.ptp(pixels, axis=2) > 100)

    assert coloured() > 100
    assert coloured(threshold=1) == 0


def test_the_exams_boxes_are_made_again_if_damaged_and_go_when_outdated(exam, tmp_path):
    objects(exam, out := tmp_path / "out")
    whole = (boxes := out / "exams/0.boxes.dcm").read_bytes()
    boxes.write_bytes(whole[:-1])
    objects(exam, out)
    assert boxes.read_bytes() == whole
    (exam / "3.dcm").unlink()
    detect(exam, out)
    assert not boxes.exists()


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_our_objects_are_passed_over_however_an_archive_returns_them(sample_data, tmp_path, syntax):
    (study := tmp_path / "study").mkdir()
    image = shutil.copy(sample_data / "synthetic_01.dcm", study)  # its maker is ours too
    for number, each in enumerate(objects(image, tmp_path / "first", masks=True)):
        each.file_meta.TransferSyntaxUID = syntax
        each.save_as(path := study / f"{each.SOPInstanceUID}{'.dcm' * (number % 2)}")
        with pytest.raises(cad.CadError, match="not a 2D mammogram"):
            cad.read_mammogram(path)
    for inputs in (study, sorted(study.iterdir())):
        summary = detect(inputs, tmp_path / "second")
        assert (summary.images, summary.passed_over, summary.failures) == (1, 5, [])


def test_another_makers_report_is_still_named_as_no_mammogram(exam, tmp_path):
    report = objects(exam / "0.dcm", tmp_path / "first")[-1]
    report.Manufacturer = "Another"
    report.save_as(exam / "theirs.dcm")
    [failure] = detect(exam, tmp_path / "second").failures
    assert "is a structured report" in failure.error
