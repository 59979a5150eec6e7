"""Masks are read back with SimpleITK and highdicom, and judged by dicom3tools where installed."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pydicom import uid
from scipy import ndimage

from cad.core.findings import Cluster, Result
from cad.features.morphometry.measures import measure_cluster
from cad.io.results.dicom_export import write_segmentation
from cad.io.results.mask_file import label_image, write_mask
from tests.features.morphometry.grains import of_pixels
from tests.io.results.dicom_checks import assert_valid_object

HOOK = np.array([[1, 1, 1], [1, 0, 0], [1, 1, 0]])
CLUSTER = Cluster(235.0, 1247.0, (199, 1203, 270, 1291), 0.93, 8.8)
RESULT = replace(
    Result("a.dcm", 1050, 1800, 0.1, "given", "m", "", 0.5, (), ()),
    clusters=(measure_cluster(CLUSTER, [of_pixels(HOOK, 220, 1230), of_pixels([[1]], 0, 0)], 0.1),),
    unclustered=(of_pixels([[1, 1]], 1048, 1799),),
)
LABELS = np.zeros((1800, 1050), int)
LABELS[1230:1233, 220:223], LABELS[0, 0], LABELS[-1, -2:] = HOOK, 2, 3

HEADERS = {
    "as it is": {},
    "magnified": {"PixelSpacing": [0.05, 0.05], "EstimatedRadiographicMagnificationFactor": 2},
    "oblong pixels": {"ImagerPixelSpacing": [0.1, 0.101]},
    "no spacing": {"ImagerPixelSpacing": None, "PixelSpacing": None},
    "film": {"SOPClassUID": uid.SecondaryCaptureImageStorage, "PixelSpacing": [0.05, 0.05]},
    "lossy CR": {"SOPClassUID": uid.ComputedRadiographyImageStorage, "LossyImageCompression": "01"},
    "placed": {
        "FrameOfReferenceUID": "1.2.3",
        "ImagePositionPatient": [1, 2, 3],
        "ImageOrientationPatient": [0, 1, 0, 0, 0, -1],
    },
}


@pytest.fixture(params=HEADERS)
def source(request, sample_data, tmp_path):
    dataset = pydicom.dcmread(sample_data / "synthetic_01.dcm")
    for keyword, value in HEADERS[request.param].items():
        setattr(dataset, keyword, value)
    dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
    dataset.save_as(tmp_path / "a.dcm")
    return tmp_path / "a.dcm"


@given(arrays(bool, (7, 8)))
def test_an_outline_holds_exactly_the_pixels_that_it_was_drawn_around(pixels):
    pixels[3, 3] = True
    patches, _ = ndimage.label(pixels)
    inside = ndimage.binary_fill_holes(patches == patches[3, 3])
    painted = label_image(replace(RESULT, width=8, height=7), [(1, of_pixels(inside))])
    np.testing.assert_array_equal(painted, inside)


def test_itk_lays_the_mask_on_the_dicom_image(source, tmp_path):
    write_mask(tmp_path / "a.nrrd", RESULT, source)
    image, mask = SimpleITK.ReadImage(source), SimpleITK.ReadImage(tmp_path / "a.nrrd")
    for fact in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(mask, fact)() == pytest.approx(getattr(image, fact)())
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(mask), [LABELS])


def test_the_mask_of_a_plain_picture_has_the_spacing_that_was_used(sample_data, tmp_path):
    write_mask(tmp_path / "a.nrrd", RESULT, sample_data / "synthetic_03.png")
    mask = SimpleITK.ReadImage(tmp_path / "a.nrrd")
    assert mask.GetSpacing() == (0.1, 0.1)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(mask), LABELS)


def test_the_segmentation_has_a_segment_for_each_cluster_and_one_for_the_rest(source, tmp_path):
    highdicom = pytest.importorskip("highdicom")
    write_segmentation(source, RESULT, tmp_path / "seg.dcm")
    written = highdicom.seg.segread(tmp_path / "seg.dcm")
    assert [each.SegmentLabel for each in written.SegmentSequence] == ["Cluster 1", "Unclustered"]
    [labels] = written.get_pixels_by_source_instance(
        [pydicom.dcmread(source).SOPInstanceUID], combine_segments=True
    )
    np.testing.assert_array_equal(labels, np.take([0, 1, 1, 2], LABELS))
    assert_valid_object(tmp_path / "seg.dcm")


def test_a_bare_header_and_no_calcification_give_a_valid_empty_segmentation(sample_data, tmp_path):
    pytest.importorskip("highdicom")
    dataset = pydicom.dcmread(sample_data / "synthetic_01.dcm")
    for element in list(dataset):
        if element.tag.group != 0x28 and not element.keyword.endswith("InstanceUID"):
            del dataset[element.tag]
    write_segmentation(dataset, replace(RESULT, clusters=(), unclustered=()), tmp_path / "seg.dcm")
    assert not pydicom.dcmread(tmp_path / "seg.dcm").pixel_array.any()
    assert_valid_object(tmp_path / "seg.dcm")


def test_the_segmentation_states_the_spacing_and_axes_that_ohif_needs(source, tmp_path):
    pytest.importorskip("highdicom")
    write_segmentation(source, RESULT, tmp_path / "seg.dcm")
    written = pydicom.dcmread(tmp_path / "seg.dcm")
    [shared] = written.SharedFunctionalGroupsSequence
    axes = pydicom.dcmread(source).get("ImageOrientationPatient", [1, 0, 0, 0, 1, 0])
    assert shared.PlaneOrientationSequence[0].ImageOrientationPatient == axes
    assert shared.PixelMeasuresSequence[0].PixelSpacing == [0.1, 0.1]
    assert "FrameOfReferenceUID" not in written
