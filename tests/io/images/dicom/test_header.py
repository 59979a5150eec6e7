"""What the tags say: the spacing, the warnings, and the files that are no mammograms."""

import pytest
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes

from cad import read_mammogram
from cad.errors import ImageError
from cad.io.images import read_header
from tests.io.pictures import HEIGHT, dicom, save_dicom

FACTOR = "EstimatedRadiographicMagnificationFactor"
DIVIDED = f"ImagerPixelSpacing / {FACTOR}"


@pytest.mark.parametrize(
    ("tags", "spacing_mm", "source"),
    [
        ({}, 0.1, "ImagerPixelSpacing"),
        ({FACTOR: 1.25}, 0.08, DIVIDED),
        ({FACTOR: 0}, 0.1, "ImagerPixelSpacing"),
        ({FACTOR: 1.25, "PixelSpacing": [0.08, 0.08]}, 0.08, "PixelSpacing"),
        ({FACTOR: 1.25, "PixelSpacing": [0.1, 0.1]}, 0.08, DIVIDED),
        (
            {FACTOR: 1.25, "PixelSpacing": [0.1, 0.1], "PixelSpacingCalibrationType": "FIDUCIAL"},
            0.1,
            "PixelSpacing",
        ),
        ({"PixelSpacing": [0.07, 0.07], "ImagerPixelSpacing": None}, 0.07, "PixelSpacing"),
        ({"PixelSpacing": [1, 1]}, 0.1, "ImagerPixelSpacing"),
        ({"PixelSpacing": ""}, 0.1, "ImagerPixelSpacing"),
        (
            {"NominalScannedPixelSpacing": [0.05, 0.05], "ImagerPixelSpacing": None},
            0.05,
            "NominalScannedPixelSpacing",
        ),
    ],
)
def test_the_best_stated_spacing_is_used_and_named(tags, spacing_mm, source):
    image = read_mammogram(dicom(**tags))

    assert (image.spacing_mm, image.spacing_source) == (pytest.approx(spacing_mm), source)


@pytest.mark.parametrize("stated", [None, [1, 1], [0, 0], [-0.1, -0.1]])
def test_no_spacing_or_an_absurd_one_means_a_long_side_of_240_mm(stated):
    image = read_mammogram(dicom(ImagerPixelSpacing=stated))

    assert (image.spacing_mm, image.spacing_source) == (240 / HEIGHT, "assumed")
    assert "--spacing" in image.warnings[0]


def test_72_dots_an_inch_is_absurd_in_an_image_of_full_size(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", Rows=3000, ImagerPixelSpacing=[0.3528, 0.3528])

    assert read_header(path).spacing is None


def test_a_garbled_spacing_is_passed_over(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", PixelSpacing=["0.07", "0.07"])
    path.write_bytes(path.read_bytes().replace(b"0.07", b"n/a."))

    assert read_mammogram(path).spacing_source == "ImagerPixelSpacing"


def test_a_given_spacing_overrides_the_files():
    image = read_mammogram(dicom(PixelSpacing=[0.07, 0.07]), spacing_mm=0.2)

    assert (image.spacing_mm, image.spacing_source) == (0.2, "given")


def view(code, modifier=None):
    item = Dataset()
    item.CodeValue = code.value
    item.ViewModifierCodeSequence = view(modifier) if modifier else []
    return [item]


@pytest.mark.parametrize(
    ("tags", "word"),
    [
        ({"BreastImplantPresent": "YES"}, "implant"),
        ({"ViewCodeSequence": view(codes.SCT.CranioCaudal, codes.SCT.SpotCompression)}, "spot"),
        ({"ViewCodeSequence": view(codes.SCT.CranioCaudal, codes.SCT.Magnification)}, "spot"),
        ({FACTOR: 1.8}, "magnification"),
        ({"ViewCodeSequence": view(codes.SCT.TissueSpecimenFromBreast)}, "specimen"),
        ({"ViewPosition": "SPECIMEN"}, "specimen"),
        ({"ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]}, "synthetic"),
        (
            {
                "ImageType": ["DERIVED", "PRIMARY", "VOLUME", "GENERATED_2D"],
                "SOPClassUID": uid.BreastTomosynthesisImageStorage,
                "NumberOfFrames": 1,
            },
            "synthetic",
        ),
        ({"ImagerPixelSpacing": [0.1, 0.05]}, "square"),
        ({"Modality": "DX", "BodyPartExamined": "CHEST"}, "BodyPartExamined"),
    ],
)
def test_an_unusual_view_opens_with_one_warning(tags, word):
    (warning,) = read_mammogram(dicom(**tags)).warnings

    assert word in warning


@pytest.mark.parametrize(
    ("tags", "kind"),
    [
        ({"Modality": "CT", "SOPClassUID": uid.CTImageStorage}, "a CT image"),
        ({"Modality": "MR", "SOPClassUID": None}, "an MR image"),
        ({"Modality": None, "SOPClassUID": uid.UltrasoundImageStorage}, "Ultrasound"),
        ({"SOPClassUID": uid.BreastTomosynthesisImageStorage}, "tomosynthesis"),
        ({"NumberOfFrames": 60}, "60 frames"),
        ({"Modality": "SR", "SOPClassUID": uid.MammographyCADSRStorage}, "a structured report"),
        ({"Modality": None, "SOPClassUID": uid.MediaStorageDirectoryStorage}, "DICOMDIR"),
    ],
)
def test_a_refusal_says_what_the_file_is(tags, kind, tmp_path):
    with pytest.raises(ImageError, match=rf"other\.dcm: is .*{kind}.*not a 2D mammogram"):
        read_mammogram(save_dicom(tmp_path / "other.dcm", **tags))


def test_nothing_of_the_patient_is_in_what_is_returned(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", PatientID="ID4711", PatientName="SECRET^NAME")

    shown = repr(read_mammogram(path)) + repr(read_header(path))

    assert "4711" not in shown
    assert "SECRET" not in shown
