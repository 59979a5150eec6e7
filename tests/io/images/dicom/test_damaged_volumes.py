"""Damage that leaves a volume readable, and what only looks like it."""

import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, generate_frames

from cad.errors import DatasetError, ImageError
from cad.io import read_dataset
from cad.io.images import Source, read_view
from tests.volumes import COUNT, FRAMES, save, save_series, tomo_object

ROWS, COLUMNS = np.mgrid[:300, :200]
NOISE = np.random.default_rng(0).integers(100, 1000, ROWS.shape, np.uint16)


def breast(radius_px=140):
    return NOISE * (np.hypot(ROWS - 150, COLUMNS) < radius_px)


def read_all(source):
    volume = read_view(source)
    return [volume.read(each.number) for each in volume.slices]


@pytest.mark.parametrize("index", [0, 4, COUNT // 2])
def test_a_slice_that_ends_in_zeros_is_an_error(index):
    frames = [breast() for _ in range(COUNT)]
    frames[index].ravel()[30_050:] = 0

    with pytest.raises(ImageError, match=f"part of its slice {index + 1} is blank"):
        read_all(tomo_object(frames))


def test_a_breast_that_narrows_towards_its_outer_slices_is_read():
    frames = [breast(140 - 15 * abs(n - COUNT // 2)) for n in range(COUNT)]

    assert np.array_equal(read_all(tomo_object(frames)), frames)


def test_a_phantom_with_no_noise_may_have_rows_that_show_nothing():
    frames = [np.where(abs(ROWS - 100 - 3 * n) < 9, COLUMNS // 90, 0) for n in range(COUNT)]

    assert np.array_equal(read_all(tomo_object([each.astype("u2") for each in frames])), frames)


def test_a_stretch_of_zeros_in_a_compressed_frame_is_an_error():
    dataset = tomo_object([NOISE] * 4, compressed=True)
    streams = list(generate_frames(dataset.PixelData, number_of_frames=4))
    streams[1] = streams[1][:9000] + bytes(20_000) + streams[1][29_000:]
    dataset.PixelData = encapsulate(streams)

    with pytest.raises(ImageError, match="part of frame 2 is only zeros"):
        read_all(dataset)


def test_a_series_that_has_lost_every_other_file_is_an_error(tmp_path):
    paths = save_series(tmp_path)
    for path in paths[1::2]:
        path.unlink()

    with pytest.raises(ImageError, match="1 slice missing, between 0 and 2 mm"):
        read_view(paths[0])


def test_a_series_that_has_lost_its_first_files_is_an_error(tmp_path):
    paths = save_series(tmp_path)
    for path in paths[:3]:
        path.unlink()

    with pytest.raises(ImageError, match="starts at number 4"):
        read_view(paths[-1])


def test_a_second_view_may_go_on_with_the_numbers_of_the_first(tmp_path):
    paths = save_series(tmp_path)
    for path in paths[:3]:
        first_view = tomo_object(SeriesInstanceUID="1.2.3.4", InstanceNumber=paths.index(path) + 1)
        save(path, first_view)

    volume = read_view(paths[-1])
    assert (len(volume.slices), len(volume.warnings)) == (COUNT - 3, 1)


@pytest.mark.parametrize(("kept", "tags"), [(5, {}), (11, {"BodyPartThickness": COUNT})])
def test_a_series_that_is_thinner_than_its_breast_says_so(tmp_path, kept, tags):
    paths = save_series(tmp_path, FRAMES[:kept], **tags)

    assert f"span only {kept} mm" in " ".join(read_view(paths[0]).warnings)


def swept_through(thickness_mm):
    sweep = Dataset()
    sweep.BodyPartThickness = thickness_mm
    return [sweep]


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"NumberOfSeriesRelatedInstances": COUNT}, f"{COUNT} files, of which 8"),
        ({"ImagesInSeries": COUNT}, f"{COUNT} files, of which 8"),
        ({"NumberOfSlices": COUNT}, f"{COUNT} files, of which 8"),
        ({"XRay3DAcquisitionSequence": swept_through(COUNT)}, f"8 mm of a {COUNT} mm breast"),
    ],
)
def test_a_series_whose_headers_tell_that_it_lost_its_last_files_is_an_error(tmp_path, tags, cause):
    paths = save_series(tmp_path, **tags)
    assert len(read_view(paths[0]).warnings) == 1  # that of every volume
    for path in paths[8:]:
        path.unlink()

    with pytest.raises(ImageError, match=cause):
        read_view(paths[0])


@pytest.mark.parametrize(("stated", "tags"), [(COUNT + 1, {}), (99, {"BodyPartThickness": COUNT})])
def test_a_series_that_may_lack_only_a_preview_or_another_view_says_so(tmp_path, stated, tags):
    paths = save_series(tmp_path, NumberOfSeriesRelatedInstances=stated, **tags)

    assert f"has {stated} files, of which {COUNT}" in " ".join(read_view(paths[0]).warnings)


def test_a_view_in_its_own_folder_is_read_if_its_breast_has_no_room_for_another_slice(tmp_path):
    tags = {"NumberOfSeriesRelatedInstances": 2 * COUNT, "BodyPartThickness": COUNT + 0.5}
    paths = save_series(tmp_path, **tags)
    assert len(read_view(paths[0]).slices) == COUNT
    paths[-1].unlink()

    with pytest.raises(ImageError, match="in one folder, those of any other view too"):
        read_view(paths[0])


def test_overlapping_slabs_cover_their_breast_by_their_thickness(tmp_path):
    paths = save_series(tmp_path, SliceThickness=10, XRay3DAcquisitionSequence=swept_through(23))
    assert len(read_view(paths[0]).warnings) == 1
    for path in paths[7:]:
        path.unlink()

    with pytest.raises(ImageError, match="span 16 mm of a 23 mm breast"):
        read_view(paths[0])


def test_a_view_that_stops_short_of_the_next_views_numbers_says_so(tmp_path):
    paths = save_series(tmp_path)
    save(tmp_path / "next.dcm", tomo_object(SeriesInstanceUID="1.2.3.4", InstanceNumber=COUNT + 1))
    assert len(read_view(paths[0]).warnings) == 1
    paths[-1].unlink()

    assert f"stop at {COUNT - 1}, and" in " ".join(read_view(paths[0]).warnings)


def test_a_last_file_that_ends_within_its_tags_is_an_error(tmp_path):
    first, *_, last = save_series(tmp_path)
    data = last.read_bytes()
    last.write_bytes(data[: data.index(b"\x28\x00\x02\x00US")])

    for path, cause in ((first, "ends within its tags"), (last, "cut short")):
        with pytest.raises(ImageError, match=cause):
            read_view(path)
    last.write_bytes(b"")
    assert "empty or cut short" in " ".join(read_view(first).warnings)


def test_a_few_placed_slices_that_pass_for_mammograms_are_not_searched_as_such(tmp_path):
    flat = uid.DigitalMammographyXRayImageStorageForPresentation
    for path in save_series(tmp_path, SOPClassUID=flat)[:8]:
        path.unlink()

    with pytest.raises(DatasetError, match="first files are missing"):
        read_dataset(tmp_path)


def test_files_that_are_slices_only_by_their_number_say_so(tmp_path):
    flat = uid.DigitalMammographyXRayImageStorageForPresentation
    save_series(tmp_path, SOPClassUID=flat, placed=False)
    [case] = read_dataset(tmp_path).cases

    assert "do not say that they are slices" in " ".join(Source(case).volume.warnings)
