"""What a header offers to exams and cohort tables."""

from datetime import date

import pytest
from pydicom import Dataset
from pydicom.sr.codedict import codes

from cad.io.images import read_header
from tests.io.pictures import save_dicom, save_raster


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return [dataset]


def test_the_exam_is_read_as_it_is_spelt_and_kept_out_of_the_repr(tmp_path):
    tags = {"PatientID": "ab007", "StudyInstanceUID": "1.2.3.44", "AccessionNumber": "x91"}
    tags |= {"StudyDate": "20190304", "PatientAge": "057Y", "Manufacturer": "Acme, Inc."}

    header = read_header(save_dicom(tmp_path / "a.dcm", **tags))

    assert (header.patient, header.study, header.accession) == ("ab007", "1.2.3.44", "x91")
    assert (header.study_date, header.age_years) == (date(2019, 3, 4), 57)
    assert header.vendor == "Acme, Inc."
    assert not any(secret in repr(header) for secret in ("ab007", "1.2.3.44", "x91", "2019"))


@pytest.mark.parametrize("save", [save_dicom, save_raster])
def test_what_is_not_stated_is_empty(save, tmp_path):
    header = read_header(save(tmp_path / "a.png"))

    assert header.patient == header.study == header.laterality == header.view == ""
    assert (header.study_date, header.age_years, header.density) == (None, None, "")


@pytest.mark.parametrize(
    ("tags", "side", "view"),
    [
        ({"ImageLaterality": "L", "Laterality": "R", "ViewPosition": "MLO"}, "L", "MLO"),
        ({"Laterality": "R", "ViewPosition": "ML"}, "R", "ML"),
        ({"ImageLaterality": "B", "SeriesDescription": "L CC"}, "", "CC"),
        ({"ViewCodeSequence": item(CodeValue=codes.SCT.CranioCaudal.value)}, "", "CC"),
        ({"ViewCodeSequence": item(CodeValue="R-10226"), "ViewPosition": "CC"}, "", "MLO"),
        ({"ViewCodeSequence": item(CodeMeaning="medio-lateral oblique")}, "", "MLO"),
        ({"ViewCodeSequence": item(CodeMeaning="cranio-caudal exaggerated laterally")}, "", "XCCL"),
        ({"ViewPosition": "LM"}, "", "LM"),
        ({"ViewPosition": "LMO"}, "", "LMO"),
        ({"ViewPosition": "LMLO"}, "L", "MLO"),
        ({"ViewPosition": "RMCC"}, "R", "CC"),
        ({"SeriesDescription": "R MLOID C-View"}, "R", "MLO"),
        ({"ProtocolName": "left_xccl"}, "L", "XCCL"),
        ({"ProtocolName": "L+R CC+MLO"}, "", ""),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "RIGHT"]}, "R", ""),
        ({"AnatomicRegionSequence": item(CodeValue="T-04030")}, "L", ""),
        (
            {
                "SharedFunctionalGroupsSequence": item(
                    FrameAnatomySequence=item(FrameLaterality="L")
                )
            },
            "L",
            "",
        ),
    ],
)
def test_side_and_view_come_from_any_tag_that_states_them(tags, side, view, tmp_path):
    header = read_header(save_dicom(tmp_path / "a.dcm", **tags))

    assert (header.laterality, header.view) == (side, view)


@pytest.mark.parametrize(
    ("tags", "age"),
    [
        ({"PatientAge": "600M"}, 50),
        ({"PatientAge": "000Y"}, None),
        ({"PatientBirthDate": "19600305", "StudyDate": "20200304"}, 59),
        ({"PatientBirthDate": "19600304", "ContentDate": "20200304", "PatientAge": "999Y"}, 60),
        ({"PatientBirthDate": "18000101", "StudyDate": "20200304"}, None),
    ],
)
def test_age_is_in_whole_years_and_never_an_anonymisers_stand_in(tags, age, tmp_path):
    assert read_header(save_dicom(tmp_path / "a.dcm", **tags)).age_years == age


DENSE = item(ConceptCodeSequence=item(CodeValue=codes.SCT.HeterogeneouslyDense.value))


@pytest.mark.parametrize(
    ("tags", "density"),
    [
        ({"AcquisitionContextSequence": DENSE}, "C"),
        ({"ImageComments": "Breast density: b"}, "B"),
        ({"PatientComments": "ACR 4"}, "D"),
        ({"ImageComments": "density 3.5%"}, ""),
    ],
)
def test_density_is_a_birads_letter(tags, density, tmp_path):
    assert read_header(save_dicom(tmp_path / "a.dcm", **tags)).density == density
