"""Annotations on the files of a series, and volumes in ZIP files."""

import shutil

import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from cad.io import read_dataset
from cad.io.images import Source
from tests.volumes import COUNT, FRAMES, save, save_series, tomo_object

UNNAMED = {
    "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
    "ImageType": ["DERIVED", "PRIMARY"],
}


def with_rows(folder, *rows):
    (folder / "marks.csv").write_text("\n".join(["image,label,x0,y0,x1,y1,slice", *rows]))
    return read_dataset(folder)


@pytest.mark.parametrize("tags", [{}, UNNAMED])
def test_a_row_for_one_file_is_on_its_slice_and_brings_the_whole_series(tmp_path, tags):
    paths = save_series(tmp_path, **tags)
    dataset = with_rows(tmp_path, f"{paths[8].name},cluster,10,10,40,40,")

    [case] = dataset.cases
    assert (case.path, case.kind, case.complete) == (paths[0], "volume", True)
    assert [mark.slice for mark in case.clusters] == [9]
    assert not [each for each in dataset.warnings if "left out" in each]


def test_a_row_for_the_volumes_own_name_has_only_the_slice_that_it_states(tmp_path):
    name = save_series(tmp_path)[0].name
    [case] = with_rows(
        tmp_path, f"{name},cluster,5,5,20,20,", f"{name},cluster,30,30,45,45,7"
    ).cases

    assert [mark.slice for mark in case.clusters] == [None, 7]


def test_another_series_that_no_row_names_is_still_said_to_be_left_out(tmp_path):
    name = save_series(tmp_path)[3].name
    save_series(tmp_path, prefix="t", SeriesInstanceUID="1.2.3.5")
    dataset = with_rows(tmp_path, f"{name},normal,,,,,")

    assert [case.is_normal for case in dataset.cases] == [True]
    [warning] = [each for each in dataset.warnings if "left out" in each]
    assert warning.endswith(f"t00.dcm, t01.dcm, t02.dcm and {COUNT - 3} more.")


def test_masks_of_slice_after_slice_are_one_cluster_and_the_blank_ones_do_not_deny_it(tmp_path):
    for number, path in enumerate(save_series(tmp_path), start=1):
        mask = np.zeros(FRAMES[0].shape, np.uint8)
        mask[10 : 40 + number, 10:40] = 255 * (number in (5, 6, 7))
        Image.fromarray(mask).save(path.with_name(f"{path.stem}_mask.png"))
    [case] = read_dataset(tmp_path).cases

    assert [(mark.slice, mark.region.bounds.y1) for mark in case.clusters] == [(6, 46)]


@pytest.mark.parametrize("form", ["plain", "compressed", "series"])
def test_a_volume_in_a_zip_file_is_read_as_in_a_folder(tmp_path, form):
    frames = [np.tile(each, (3, 3)) for each in FRAMES]  # too large to be read with the tags
    if form == "series":
        save_series(tmp_path / "export" / "DICOM", frames)
    else:
        save(tmp_path / "export" / "v.dcm", tomo_object(frames, compressed=form == "compressed"))
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "export")
    [case] = read_dataset(packed).cases
    volume = Source(case).volume

    for number in (COUNT, 1, 5):
        assert np.array_equal(volume.read(number), frames[number - 1])
