"""The exam's report is read back with pydicom, and its templates are judged by PixelMed."""

from dataclasses import replace

import pydicom
import pytest

from cad.core.findings import Cluster, Result
from cad.io.results.dicom_export import ExamImage, write_cad_report, write_exam_boxes
from tests.io.results.dicom_checks import assert_valid_report, codes, items, template_faults

highdicom = pytest.importorskip("highdicom")

PIXELMED_TYPO = 'code meaning in template concept name ("Failed  Detections")'  # its two spaces
OUR_EXTENSION = '"Comment"): Content Item not in template'  # TID 1410 is extensible
CLUSTER = Cluster(235.0, 1247.0, (199, 1203, 270, 1291), 0.93, 8.8, ((210, 1220), (260, 1280)))
LONE = Cluster(500.0, 600.0, (450, 550, 550, 650), 0.6, 10.0)
RESULT = Result("a.dcm", 1050, 1800, 0.1, "ImagerPixelSpacing", "m", "0" * 64, 0.5, (), ())
PAIR = {(0, 0): (1, 1), (1, 1): (0, 0)}
SUMMARY = "CAD Processing and Findings Summary"


@pytest.fixture
def image(sample_data):
    def make(number, side, view, clusters=()):
        source = pydicom.dcmread(sample_data / "synthetic_01.dcm", stop_before_pixels=True)
        source.SOPInstanceUID = f"2.25.{number}"
        result = None if clusters is None else replace(RESULT, clusters=clusters)
        return ExamImage(source, result, side, view)

    return make


@pytest.fixture
def everything(image):
    """A pair, a lone cluster, an image without findings, and one that failed."""
    views = [("L", "CC", (CLUSTER,)), ("L", "MLO", (LONE, CLUSTER)), ("", ""), ("R", "CC", None)]
    return [image(number, *view) for number, view in enumerate(views, start=1)]


def written(folder, images, partners=None):
    assert write_cad_report(folder / "a.dcm", images, partners or {})
    return pydicom.dcmread(folder / "a.dcm")


def referred_to(report, reference):
    item = report
    for number in reference.ReferencedContentItemIdentifier[1:]:
        item = item.ContentSequence[number - 1]
    return item.ReferencedSOPSequence[0].ReferencedSOPInstanceUID


def test_each_cluster_lies_on_its_own_image_and_a_pair_is_one_lesion(tmp_path, everything):
    report = written(tmp_path, everything, PAIR)
    assert report.SOPClassUID == "1.2.840.10008.5.1.4.1.1.88.50"
    assert report.StudyInstanceUID == everything[0].source.StudyInstanceUID
    assert codes(report, "Image Laterality") == ["80248007", "80248007", "73056007"]
    assert codes(report, "Image View") == ["399162004", "399368009", "399162004"]
    assert [
        [(referred_to(report, c.ContentSequence[0]), c.GraphicData) for c in items(each, "Center")]
        for each in items(report, "Individual Impression/Recommendation")
    ] == [
        [("2.25.1", [235.5, 1247.5]), ("2.25.2", [235.5, 1247.5])],
        [("2.25.2", [500.5, 600.5])],
    ]
    certainties = items(report, "Certainty of Finding")
    assert [each.MeasuredValueSequence[0].NumericValue for each in certainties] == [93, 93, 60]
    assert_valid_report(tmp_path / "a.dcm")


@pytest.mark.parametrize(
    ("first", "second", "summary", "detections"),
    [
        ((), (), "111241", "111222"),
        ((), (LONE,), "111242", "111222"),
        (None, (), "111243", "111223"),
        ((LONE,), None, "111244", "111223"),
    ],
)
def test_the_summaries_tell_no_findings_from_a_failure(
    tmp_path, image, first, second, summary, detections
):
    report = written(tmp_path, [image(1, "L", "CC", first), image(2, "R", "CC", second)])
    assert codes(report, SUMMARY) + codes(report, "Summary of Detections") == [summary, detections]
    assert_valid_report(tmp_path / "a.dcm")


def test_copies_and_files_that_are_not_dicom_are_left_out(tmp_path, everything, sample_data):
    png = everything[0]._replace(source=sample_data / "synthetic_03.png")
    assert not write_cad_report(tmp_path / "a.dcm", [png], {})
    assert not list(tmp_path.iterdir())
    partners = {(1, 0): (2, 1), (2, 1): (1, 0), (0, 0): (2, 0), (2, 0): (0, 0)}
    report = written(tmp_path, [png, *everything[:2], everything[0]], partners)
    assert len(items(report, "Image Library")[0].ContentSequence) == 2
    assert (len(items(report, "Composite Feature")), len(items(report, "Center"))) == (1, 3)


@pytest.mark.parametrize("has_findings", [True, False])
def test_pixelmed_finds_no_fault_in_the_templates(tmp_path, everything, has_findings):
    written(tmp_path, *((everything, PAIR) if has_findings else ([everything[2]],)))
    faults = template_faults(tmp_path / "a.dcm", "TID_4000 (MammographyCADDocumentRoot)")
    assert [line for line in faults if not line.endswith(PIXELMED_TYPO)] == []


@pytest.mark.parametrize("has_findings", [True, False])
def test_pixelmed_finds_no_fault_in_the_exams_boxes(tmp_path, everything, image, has_findings):
    images = everything if has_findings else [image(1, "L", "CC"), image(2, "R", "CC")]
    assert write_exam_boxes(tmp_path / "a.dcm", images)
    assert_valid_report(tmp_path / "a.dcm")
    faults = template_faults(tmp_path / "a.dcm", "TID_1500 (MeasurementReport)")
    assert [line for line in faults if not line.endswith(OUR_EXTENSION)] == []


def test_the_exams_boxes_are_each_on_their_own_image(tmp_path, everything):
    assert not write_exam_boxes(tmp_path / "a.dcm", [everything[0], everything[0], everything[3]])
    assert write_exam_boxes(tmp_path / "a.dcm", everything)
    groups = highdicom.sr.srread(tmp_path / "a.dcm").content.get_planar_roi_measurement_groups()
    assert [
        (
            group.roi.ContentSequence[0].referenced_sop_instance_uid,
            group.roi.value[0].tolist(),
            group.get_measurements()[0].value,
        )
        for group in groups
    ] == [("2.25.1", [199, 1203], 0.93), ("2.25.2", [450, 550], 0.6), ("2.25.2", [199, 1203], 0.93)]
