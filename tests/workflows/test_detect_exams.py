"""A run on a hospital's folder: two exams, in one of which a cluster shows in both views."""

import pickle

import pydicom
import pytest

import cad
from cad.errors import SettingsError
from tests.io.pictures import save_dicom
from tests.io.results.dicom_checks import codes
from tests.phantoms import phantom
from tests.workflows.detect_runs import BrightestPixel, contents, rows

DEEP, SHALLOW = (20, 300), (200, 300)
# Each image's patient, study, side, view and bright spot.
HOSPITAL = {
    "1": ("Secret7", "2.25.1", "L", "CC", DEEP),
    "2": ("Secret8", "2.25.2", "L", "CC", DEEP),
    "3": ("Secret7", "2.25.1", "R", "CC", DEEP),
    "4": ("Secret7", "2.25.1", "R", "MLO", SHALLOW),
    "5": ("Secret7", "2.25.1", "L", "MLO", (30, 290)),
}


@pytest.fixture(autouse=True)
def _detector(monkeypatch):
    monkeypatch.setattr(cad.Detector, "load", lambda path: BrightestPixel())


@pytest.fixture
def hospital(tmp_path):
    for name, (patient, study, side, view, (x, y)) in HOSPITAL.items():
        pixels = phantom(clusters=0, height_mm=120).image.pixels.copy()
        pixels[y, x] = pixels.max() + 50
        tags = {"PatientID": patient, "AccessionNumber": f"Acc{study[-1]}", "ViewPosition": view}
        tags |= {"StudyInstanceUID": study, "SeriesInstanceUID": f"{study}.{name}"}
        tags |= {"ImageLaterality": side, "ImagerPixelSpacing": [0.2, 0.2]}
        save_dicom(tmp_path / "hospital" / f"{name}.dcm", pixels, bits=16, **tags)
    return tmp_path / "hospital"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def detect(hospital, out):
    return lambda **options: cad.detect(hospital, out=out, overlay=False, jobs=1, **options)


def lines(path):
    return path.read_text().splitlines()


def test_images_are_summed_up_by_breast_and_exam_under_pseudonyms(detect, out):
    assert detect().exams == 2
    assert lines(out / "images.csv")[:2] == [
        "image,patient,exam,laterality,view,clusters,score,both_views,kind,counted,pseudonym,warnings,"
        "arterial_mm2",
        "1.dcm,patient-001,exam-001,L,CC,1,0.9,1,2d,1,patient-001,,",
    ]
    assert lines(out / "breasts.csv") == [
        "patient,exam,laterality,images,clusters,score,both_views,views,failed,arterial_mm2",
        "patient-001,exam-001,L,2,2,0.9,1,CC MLO,0,",
        "patient-001,exam-001,R,2,2,0.9,0,CC MLO,0,",
        "patient-002,exam-002,L,1,1,0.9,0,CC,0,",
    ]
    assert lines(out / "exams.csv")[1:] == [
        "patient-001,exam-001,4,4,0.9,1,0,,",
        "patient-002,exam-002,1,1,0.9,0,0,,",
    ]
    partners = [(row["partner_image"], row["partner_rank"]) for row in rows(out / "clusters.csv")]
    assert partners == [("5.dcm", "1"), ("", ""), ("", ""), ("", ""), ("1.dcm", "1")]
    assert not any(b"Secret" in file or b"Acc1" in file for file in contents(out).values())


def test_images_without_findings_have_rows(detect):
    summary = detect(threshold=1)
    assert summary.rows() == []
    for table, count in (("images", 5), ("breasts", 3), ("exams", 2)):
        assert [(row["clusters"], row["score"]) for row in summary.rows(table)] == [(0, 0)] * count


def test_identifiers_go_into_the_tables_alone_and_out_again_with_no_image_redone(detect, out):
    detect()
    before = contents(out)
    assert detect(identifiers=True).reused == 5
    assert lines(out / "exams.csv")[1].startswith("Secret7,Acc1,")
    named = {name for name, file in contents(out).items() if b"Secret" in file}
    assert named == {"images.csv", "breasts.csv", "exams.csv"}
    detect()
    assert contents(out) == before


def test_a_summary_gives_the_tables_to_pandas_and_overlays_to_a_notebook(detect, out):
    pandas = pytest.importorskip("pandas")
    summary = pickle.loads(pickle.dumps(detect()))
    for table in ("images", "breasts"):
        given = pandas.DataFrame(summary.rows(table))
        written = pandas.read_csv(out / f"{table}.csv", na_filter=False)
        assert given.pop("arterial_mm2").isna().all()  # this model does not measure it
        assert set(written.pop("arterial_mm2")) == {""}
        assert given.equals(written)
    assert pandas.DataFrame(summary.rows()).both_views.tolist() == [1, 0, 0, 0, 1]
    assert next(summary.results())._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(SettingsError, match="calcifications, others, images, breasts, exams"):
        summary.rows("sides")


def test_each_exam_has_one_report_which_is_kept_until_it_is_outdated_or_damaged(
    detect, hospital, out
):
    pytest.importorskip("highdicom")
    reports = [out / row["report"] for row in detect(dicom=True).rows("exams")]
    assert reports == sorted((out / "exams").glob("*.cad.dcm"))
    assert len(codes(pydicom.dcmread(reports[0]), "Composite Feature")) == 1
    kept, whole = reports[0].stat().st_mtime_ns, reports[1].read_bytes()
    reports[1].write_bytes(whole[:-200])
    detect(dicom=True)
    assert reports[0].stat().st_mtime_ns == kept
    assert codes(pydicom.dcmread(reports[1]), "Summary of Analyses") == ["111225"]
    (hospital / "5.dcm").unlink()
    assert [bool(row["report"]) for row in detect().rows("exams")] == [False, True]
    assert [path.exists() for path in reports] == [False, True]


def test_an_exam_with_an_image_that_failed_says_so(detect, hospital, out):
    pytest.importorskip("highdicom")
    (hospital / "5.dcm").write_bytes((hospital / "5.dcm").read_bytes()[:-9000])
    exam = detect(threshold=1, dicom=True).rows("exams")[0]
    assert (exam["images"], exam["failed"]) == (3, 1)
    report = pydicom.dcmread(out / exam["report"])
    assert codes(report, "CAD Processing and Findings Summary") == ["111243"]


def test_an_exam_too_large_to_be_one_is_counted_but_not_paired(detect, hospital, monkeypatch):
    for module in ("cad.exams.stage", "cad.workflows.detect_exam"):
        monkeypatch.setattr(f"{module}.MAX_EXAM_IMAGES", 4)
    again = pydicom.dcmread(hospital / "5.dcm")
    again.SOPInstanceUID = "2.25.6"
    again.save_as(hospital / "6.dcm")
    summary = detect()
    assert ["1.dcm and 4 other images" in warning for warning in summary.warnings] == [True]
    assert [(row["images"], row["both_views"]) for row in summary.rows("exams")] == [(5, 0), (1, 0)]
