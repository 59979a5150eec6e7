"""A volume's objects and masks, for each way in which its slices may be stored."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest

from cad.core.findings import Calcification, Cluster, Result
from cad.io.images import Source
from cad.io.results.dicom_export import (
    ExamImage,
    NotReferableError,
    write_cad_report,
    write_dicom_objects,
    write_exam_boxes,
    write_segmentation,
)
from cad.io.results.mask_file import write_volume_mask
from tests.io.results.dicom_checks import (
    assert_valid_object,
    assert_valid_report,
    items,
    run,
    template_faults,
)
from tests.volumes import COUNT, FRAMES, save, save_series, tomo_object

pytest.importorskip("highdicom")

ODD = [each[:61, :45] + 1 for each in FRAMES]  # so that a frame of bits ends within a byte


def square(x, y, number):
    corners = tuple((x + a, y + b) for a, b in ((-0.5, -0.5), (1.5, -0.5), (1.5, 1.5), (-0.5, 1.5)))
    return Calcification(x, y, 0.04, 0.2, 0.2, 0.2, 5.0, corners, slice=number)


def result_with(depth_range_mm):
    own = square(10, 20, 4), square(14, 24, 6)
    cluster = Cluster(12, 22, (5, 15, 20, 30), 0.9, 1.5, calcifications=own, slice=4)
    cluster = replace(cluster, slice_range=(4, 6), depth_range_mm=depth_range_mm)
    result = Result("v", 45, 61, 0.1, "PixelSpacing", "model", "0" * 64, 0.5, (cluster,), ())
    return replace(result, unclustered=(square(30, 40, 11),), slices=COUNT)


def in_order(folder, step=1):
    dataset = tomo_object(ODD, FrameOfReferenceUID="1.2.9")
    for n, groups in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        groups.PlanePositionSequence[0].ImagePositionPatient = [3, 4, 20 + step * n]
    path = save(folder / "v.dcm", dataset)
    places = {n: (dataset.SOPInstanceUID, n) for n in range(1, COUNT + 1)}
    return [path], result_with((3, 5) if step > 0 else (8, 10)), places


def in_reverse(folder):
    return in_order(folder, step=-1)


def as_files(folder):
    paths = save_series(folder / "series", ODD, ImageOrientationPatient=[0, 0, 1, 1, 0, 0])
    places = {n: (pydicom.dcmread(p).SOPInstanceUID, None) for n, p in enumerate(paths, start=1)}
    return paths, result_with((3, 5)), places


@pytest.fixture(params=[in_order, in_reverse, as_files])
def stored(request, tmp_path):
    return request.param(tmp_path)


def pointed_to(references):
    return [
        (each.ReferencedSOPInstanceUID, frame)
        for each in references
        for frame in np.ravel(each.get("ReferencedFrameNumber")).tolist()
    ]


def boxed(path):
    regions = items(pydicom.dcmread(path), "Image Region")
    return pointed_to(each.ContentSequence[0].ReferencedSOPSequence[0] for each in regions)


def test_the_report_and_the_state_put_a_box_on_its_own_slices(stored, tmp_path):
    paths, result, places = stored
    report, state = tmp_path / "sr.dcm", tmp_path / "pr.dcm"
    write_dicom_objects(paths[-1], result, report, state)

    assert boxed(report) == [places[4]]
    notice, box = pydicom.dcmread(state).GraphicAnnotationSequence
    assert "ReferencedImageSequence" not in notice
    assert pointed_to(box.ReferencedImageSequence) == [places[4], places[5], places[6]]
    [series] = pydicom.dcmread(state).ReferencedSeriesSequence
    assert len(series.ReferencedImageSequence) == len(paths)
    assert "real volumes is not known" in str(pydicom.dcmread(report).to_json_dict())
    assert_valid_report(report)
    assert_valid_object(state)
    assert run("dcmpschk", state)[0] == 0


def test_an_exams_reports_refer_to_the_right_slice_of_each_volume(tmp_path):
    volumes = in_reverse(tmp_path), as_files(tmp_path)
    images = [ExamImage(paths[0], result, "L", "CC") for paths, result, _ in volumes]
    wanted, path = {places[4] for *_, places in volumes}, tmp_path / "cad.dcm"
    write_cad_report(path, images, {})
    write_exam_boxes(tmp_path / "boxes.dcm", images)

    report = pydicom.dcmread(path)
    library = items(report, "Image Library")[0].ContentSequence
    on = [c.ContentSequence[0].ReferencedContentItemIdentifier[-1] for c in items(report, "Center")]
    assert set(pointed_to(library[n - 1].ReferencedSOPSequence[0] for n in on)) == wanted
    assert set(boxed(tmp_path / "boxes.dcm")) == wanted
    assert_valid_report(path)
    assert_valid_report(tmp_path / "boxes.dcm")
    assert template_faults(path, "TID_4000 (MammographyCADDocumentRoot)") == []


def test_the_segmentation_has_each_calcification_on_its_own_slice(stored, tmp_path):
    paths, result, places = stored
    write_segmentation(paths[0], result, tmp_path / "seg.dcm")

    written, found = pydicom.dcmread(tmp_path / "seg.dcm"), {}
    for groups, pixels in zip(
        written.PerFrameFunctionalGroupsSequence, written.pixel_array, strict=True
    ):
        [place] = pointed_to(groups.DerivationImageSequence[0].SourceImageSequence)
        segment = groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        found[place] = segment, np.argwhere(pixels)[0].tolist(), pixels.sum()
    assert found == {
        places[4]: (1, [20, 10], 4),
        places[6]: (1, [24, 14], 4),
        places[11]: (2, [40, 30], 4),
    }
    assert_valid_object(tmp_path / "seg.dcm")


def test_a_volume_with_no_findings_and_no_window_has_valid_objects(tmp_path):
    [path], result, _ = in_order(tmp_path)
    dataset = pydicom.dcmread(path)
    del dataset.SharedFunctionalGroupsSequence[0].FrameVOILUTSequence
    made = [tmp_path / f"{name}.dcm" for name in ("sr", "pr", "seg")]
    empty = replace(result, clusters=(), unclustered=())
    write_dicom_objects(dataset, empty, *made[:2])
    write_segmentation(dataset, empty, made[2])

    assert not pydicom.dcmread(made[2]).pixel_array.any()
    [window] = pydicom.dcmread(made[1]).SoftcopyVOILUTSequence
    assert ODD[7].min() < window.WindowCenter < ODD[7].max()
    for each in made:
        assert_valid_object(each)


def test_a_synthetic_view_in_the_tomosynthesis_class_has_a_segmentation(tmp_path):
    dataset = tomo_object(ODD[:2], NumberOfFrames=1, PixelData=ODD[0].tobytes())
    write_segmentation(dataset, replace(result_with(None), slices=None), tmp_path / "seg.dcm")

    [source] = pydicom.dcmread(tmp_path / "seg.dcm").SourceImageSequence
    assert source.ReferencedSOPClassUID == dataset.SOPClassUID
    assert_valid_object(tmp_path / "seg.dcm")


def test_slices_that_share_a_uid_cannot_be_referred_to(tmp_path):
    paths = save_series(tmp_path, ODD, SOPInstanceUID="1.2.3.4.5")
    with pytest.raises(NotReferableError, match="share a SOPInstanceUID"):
        write_dicom_objects(paths[0], result_with((3, 5)), tmp_path / "sr", tmp_path / "pr")


def test_the_mask_lies_on_the_volume_as_itk_reads_them(stored, tmp_path):
    sitk = pytest.importorskip("SimpleITK")
    paths, result, _ = stored
    write_volume_mask(tmp_path / "m.nrrd", result, Source.of_volume(paths[0]).stored)

    mask = sitk.ReadImage(tmp_path / "m.nrrd")
    source = sitk.ReadImage(list(map(str, paths)) if len(paths) > 1 else paths[0])
    labels = sitk.GetArrayFromImage(mask)
    assert [np.argwhere(labels == n)[0].tolist() for n in (1, 2, 3)] == [
        [3, 20, 10],
        [5, 24, 14],
        [10, 40, 30],
    ]
    assert mask.GetSize() == source.GetSize()
    for index in ((0, 0, 0), (30, 40, 10)):
        place = source.TransformIndexToPhysicalPoint(index)
        assert mask.TransformIndexToPhysicalPoint(index) == pytest.approx(place)
