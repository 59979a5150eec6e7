"""The objects are read back with pydicom, and judged by dicom3tools and DCMTK where installed."""

import io
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from PIL import Image

from cad.core import NOTICE
from cad.core.findings import Cluster, Result
from cad.errors import ResultsError, SettingsError
from cad.io.results import dicom_export
from cad.io.results.dicom_export import NotReferableError, write_capture, write_dicom_objects
from tests.io.results.dicom_checks import (
    assert_valid_object,
    assert_valid_report,
    codes,
    items,
    run,
)

pytest.importorskip("highdicom")

CLUSTERS = (
    Cluster(235.0, 1247.0, (199, 1203, 270, 1291), 0.93, 8.8, extent_mm=7.04),
    Cluster(1020.0, 10.0, (1000, -20, 1070, 30), 0.61, 5.0),  # past two edges
)
TISSUE, AIR = (1000, 400), (200, 900)  # rows and columns of the first sample


def as_is(dataset):
    pass


def monochrome1(dataset):
    dataset.PixelData = (4095 - dataset.pixel_array).tobytes()
    dataset.PhotometricInterpretation, dataset.PresentationLUTShape = "MONOCHROME1", "INVERSE"
    dataset.WindowCenter = 4095 - dataset.WindowCenter


def monochrome1_without_a_window(dataset):
    monochrome1(dataset)
    del dataset.WindowCenter, dataset.WindowWidth


def rescaled(dataset):
    dataset.RescaleSlope, dataset.RescaleIntercept = 2, -9000
    dataset.WindowCenter, dataset.WindowWidth = [-5800, 0], [6400, 10]


def with_a_table(dataset):
    del dataset.WindowCenter, dataset.WindowWidth
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [4096, 0, 12])
    table.add_new("LUTData", "OW", np.arange(4096, dtype="<u2").tobytes())
    dataset.VOILUTSequence = [table]


def bare(dataset):
    kept = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "PixelData")
    for element in list(dataset):
        if element.tag.group != 0x28 and element.keyword not in kept:
            del dataset[element.tag]


def badly_anonymised(dataset):
    with pydicom.config.disable_value_validation():
        dataset.PatientBirthDate = dataset.StudyDate = dataset.StudyTime = "REMOVED"
    dataset.PatientSex, dataset.PatientOrientation = "U", ""


def accented(dataset):
    dataset.SpecificCharacterSet, dataset.PatientName = "ISO_IR 100", "Synthétique^Zoë"


def in_a_tomosynthesis_object(dataset):
    """A synthetic view, which keeps its side, spacing, rescale and window in functional groups."""
    groups = {
        "PixelMeasuresSequence": {"PixelSpacing": [0.1, 0.1]},
        "FrameAnatomySequence": {"FrameLaterality": "L"},
        "PixelValueTransformationSequence": {"RescaleSlope": 2, "RescaleIntercept": -9000},
        "FrameVOILUTSequence": {"WindowCenter": -5800, "WindowWidth": 6400},
    }
    shared = pydicom.Dataset()
    for keyword, tags in groups.items():
        setattr(shared, keyword, [pydicom.Dataset()])
        shared[keyword][0].update(tags)
    dataset.SOPClassUID, dataset.NumberOfFrames = pydicom.uid.BreastTomosynthesisImageStorage, 1
    dataset.SharedFunctionalGroupsSequence = [shared]
    del dataset.ImagerPixelSpacing, dataset.ImageLaterality
    del dataset.WindowCenter, dataset.WindowWidth


SHOWN = [as_is, monochrome1, monochrome1_without_a_window, rescaled, with_a_table]


@pytest.fixture
def source(sample_data):
    return pydicom.dcmread(sample_data / "synthetic_01.dcm")


def result_of(dataset, clusters=CLUSTERS, spacing_source="ImagerPixelSpacing"):
    size = dataset.Columns, dataset.Rows
    return Result("a.dcm", *size, 0.1, spacing_source, "modèle", "0" * 64, 0.5, clusters, ())


def export(folder, source, result=None, **options):
    paths = folder / "a.sr.dcm", folder / "a.pr.dcm"
    write_dicom_objects(source, result or result_of(source), *paths, **options)
    return paths


def assert_valid(report, state):
    assert_valid_report(report)
    assert_valid_object(state)
    assert "W: Test passed." in run("dcmpschk", state)[1]


def test_both_objects_give_back_the_boxes_on_the_source_image(tmp_path, source):
    report, state = map(pydicom.dcmread, export(tmp_path, source))
    paths = [
        [199, 1203, 270, 1203, 270, 1291, 199, 1291, 199, 1203],
        [1000, 0, 1050, 0, 1050, 30, 1000, 30, 1000, 0],
    ]
    regions, annotation = items(report, "Image Region"), state.GraphicAnnotationSequence[0]
    assert [region.GraphicData for region in regions] == paths
    assert [graphic.GraphicData for graphic in annotation.GraphicObjectSequence] == paths
    references = (
        regions[0].ContentSequence[0].ReferencedSOPSequence[0],
        state.ReferencedSeriesSequence[0].ReferencedImageSequence[0],
    )
    assert {each.ReferencedSOPInstanceUID for each in references} == {source.SOPInstanceUID}
    texts = [text.UnformattedTextValue for text in annotation.TextObjectSequence]
    assert texts == [NOTICE, "1: 0.93", "2: 0.61"]
    scores = [item.MeasuredValueSequence[0].NumericValue for item in items(report, "Score")]
    assert scores == [0.93, 0.61]
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"


def test_both_objects_join_the_study_and_tell_side_and_orientation(tmp_path, source):
    accented(source)
    source.save_as(tmp_path / "a.dcm")
    report, state = map(pydicom.dcmread, export(tmp_path, tmp_path / "a.dcm", result_of(source)))
    for made in (report, state):
        assert made.PatientName == "Synthétique^Zoë"
        assert made.StudyInstanceUID == source.StudyInstanceUID
        assert NOTICE in made.SeriesDescription
    assert set(codes(report, "Laterality")) == {"7771000"}
    assert items(report, "Patient Orientation Column")[0].TextValue == "FR"


@pytest.mark.parametrize(("clusters", "code"), [((), "111241"), (CLUSTERS, "111242")])
def test_the_summary_says_whether_there_are_findings(tmp_path, source, clusters, code):
    report, state = export(tmp_path, source, result_of(source, clusters))
    assert codes(pydicom.dcmread(report), "CAD Processing and Findings Summary") == [code]
    assert_valid(report, state)


def test_a_length_is_reported_only_where_it_was_measured_at_a_known_spacing(tmp_path, source):
    clusters = (*CLUSTERS, replace(CLUSTERS[0], extent_mm=0.0))
    for spacing_source, expected in (("ImagerPixelSpacing", [7]), ("assumed", [])):
        report, _ = export(tmp_path, source, result_of(source, clusters, spacing_source))
        lengths = items(pydicom.dcmread(report), "Length")
        assert [each.MeasuredValueSequence[0].NumericValue for each in lengths] == expected


@pytest.mark.parametrize("change", [*SHOWN[1:], bare, badly_anonymised, accented])
def test_validators_accept_the_objects_and_the_source_is_left_alone(tmp_path, source, change):
    change(source)
    before = deepcopy(source)
    paths = export(tmp_path, source)
    assert source == before
    assert_valid(*paths)


@pytest.mark.parametrize(
    "name", ["rsna_monochrome1_sigmoid", "rsna_burned_in_label", "nema_film_lossy_jpeg"]
)
def test_validators_accept_the_objects_for_real_files(tmp_path, real_data, name):
    path = real_data / "scanners" / f"{name}.dcm"
    assert_valid(*export(tmp_path, path, result_of(pydicom.dcmread(path))))


@pytest.mark.parametrize(("change", "invert"), [*((c, False) for c in SHOWN), (monochrome1, True)])
def test_the_state_shows_bright_tissue_on_black(tmp_path, source, change, invert):
    change(source)
    if invert:  # a negative whose tags do not say so
        source.PhotometricInterpretation, source.PresentationLUTShape = "MONOCHROME2", "IDENTITY"
    source.save_as(tmp_path / "a.dcm")
    _, state = export(tmp_path, source, replace(result_of(source), inverted=invert))
    assert run("dcmp2pgm", "-p", state, tmp_path / "a.dcm", tmp_path / "shown.pgm")[0] == 0
    shown = np.asarray(Image.open(tmp_path / "shown.pgm"))
    assert shown[AIR] < 5
    assert 100 < shown[TISSUE] < 250


def test_a_source_that_cannot_be_referred_to_is_named_with_the_cause(tmp_path, source, sample_data):
    with pytest.raises(NotReferableError, match=r"synthetic_03\.png: is not DICOM"):
        export(tmp_path, sample_data / "synthetic_03.png", result_of(source))
    del source.StudyInstanceUID
    with pytest.raises(NotReferableError, match=r"a\.dcm: has no valid StudyInstanceUID"):
        export(tmp_path, source)
    assert not list(tmp_path.iterdir())


def test_a_source_in_colour_still_gets_its_report(tmp_path, source):
    source.SamplesPerPixel, source.PhotometricInterpretation = 3, "RGB"
    with pytest.raises(NotReferableError, match="in colour, so it has no presentation state"):
        export(tmp_path, source)
    assert [path.name for path in tmp_path.iterdir()] == ["a.sr.dcm"]


def test_the_result_of_another_image_is_refused(tmp_path, source):
    result = result_of(source)
    source.Rows = 900
    with pytest.raises(ResultsError, match="1050 x 900 pixels, but its result is for 1050 x 1800"):
        export(tmp_path, source, result)


def test_without_highdicom_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(dicom_export, "find_spec", lambda name: None)
    with pytest.raises(SettingsError, match=r"\[dicom-export\]"):
        dicom_export.require_highdicom()


def test_a_synthetic_view_in_a_tomosynthesis_object_keeps_its_side_and_window(tmp_path, source):
    in_a_tomosynthesis_object(source)
    paths = export(tmp_path, source)
    report, state = map(pydicom.dcmread, paths)
    assert set(codes(report, "Laterality")) == {"7771000"}
    assert (state.RescaleSlope, state.SoftcopyVOILUTSequence[0].WindowCenter) == (2, -5800)
    assert_valid(*paths)


def test_a_failure_of_ours_is_not_blamed_on_the_header_nor_quotes_it(tmp_path, source, monkeypatch):
    def fail(*_):
        raise AttributeError("Doe^Jane")

    monkeypatch.setattr("cad.io.results.dicom_export.presentation.presentation_state", fail)
    with pytest.raises(NotReferableError, match=r"presentation state.*a fault in cad") as raised:
        export(tmp_path, source)
    assert not {"header", "Export", "Doe^Jane"} & set(str(raised.value).split())


@pytest.mark.parametrize("table", ["VOILUTSequence", "ModalityLUTSequence"])
def test_an_empty_table_in_the_header_is_passed_over(tmp_path, source, table):
    del source.WindowCenter, source.WindowWidth
    setattr(source, table, [pydicom.Dataset()])
    assert_valid(*export(tmp_path, source))


def test_every_group_has_a_region_and_repeats_it_under_the_score_as_ohif_needs(tmp_path, source):
    groups = items(pydicom.dcmread(export(tmp_path, source)[0]), "Measurement Group")
    assert len(groups) == len(CLUSTERS)
    for group in groups:
        first = next(item for item in group.ContentSequence if item.ValueType == "NUM")
        assert first.ContentSequence[0].GraphicData == items(group, "Image Region")[0].GraphicData
    assert items(groups[1], "Comment")[0].TextValue == "L MLO Cluster 2: 0.61"


@pytest.mark.parametrize("change", [as_is, bare, badly_anonymised, accented])
def test_the_capture_holds_the_picture_whose_title_is_no_file_name(tmp_path, source, change):
    change(source)
    picture, titles = np.arange(11 * 13 * 3).astype(np.uint8).reshape(11, 13, 3), []

    def draw(result):
        titles.append(result.image)
        Image.fromarray(picture).save(png := io.BytesIO(), "PNG")
        return png.getvalue()

    write_capture(source, result_of(source), tmp_path / "a.dcm", draw)
    assert titles == ["CAD findings" if change is bare else "L MLO CAD findings"]
    capture = pydicom.dcmread(tmp_path / "a.dcm")
    assert (capture.SOPClassUID, capture.BurnedInAnnotation) == ("1.2.840.10008.5.1.4.1.1.7", "YES")
    assert capture.StudyInstanceUID == source.StudyInstanceUID
    assert capture.SourceImageSequence[0].ReferencedSOPInstanceUID == source.SOPInstanceUID
    assert_valid_object(tmp_path / "a.dcm")
    assert run("dcm2pnm", tmp_path / "a.dcm", tmp_path / "shown.ppm")[0] == 0
    np.testing.assert_array_equal(Image.open(tmp_path / "shown.ppm"), picture)
