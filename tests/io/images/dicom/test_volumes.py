import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames

from cad.errors import DatasetError, ImageError
from cad.io import read_dataset, read_mammogram
from cad.io.images import Source, read_view
from tests.io.pictures import dcmtk, dicom, save_dicom
from tests.volumes import COUNT, FRAMES, save, save_series, tomo_object

MG_CLASS = uid.DigitalMammographyXRayImageStorageForPresentation


def in_depth(volume):
    return [volume.read(each.number) for each in volume.slices]


def streams_of(dataset):
    return list(generate_frames(dataset.PixelData, number_of_frames=COUNT))


@pytest.mark.parametrize("compressed", [False, True])
def test_an_object_gives_each_frame_with_its_place_and_reference(tmp_path, compressed):
    dataset = tomo_object(compressed=compressed)
    for source in (save(tmp_path / "a.dcm", dataset), dataset):
        volume = read_view(source)

        assert np.array_equal(in_depth(volume), FRAMES)
        assert volume.slice(3) == (3, 2.0, 0.1, dataset.SOPInstanceUID, 3)
        assert "accuracy on real volumes is not known" in volume.warnings[-1]


@pytest.mark.parametrize(
    "command",
    ["dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpeg +fs 1 -ot", "dcmcjpls"],
)
def test_every_lossless_syntax_gives_the_same_frames(tmp_path, command):
    path = dcmtk(command, save(tmp_path / "a.dcm", tomo_object()), tmp_path / "b.dcm")

    assert np.array_equal(in_depth(read_view(path)), FRAMES)


def test_frames_in_any_stored_order_are_sorted_and_keep_their_numbers(tmp_path):
    order = np.random.default_rng(0).permutation(COUNT).tolist()
    dataset = tomo_object([FRAMES[n] for n in order])
    groups = dataset.PerFrameFunctionalGroupsSequence
    dataset.PerFrameFunctionalGroupsSequence = [groups[n] for n in order]
    volume = read_view(save(tmp_path / "a.dcm", dataset))

    assert np.array_equal(in_depth(volume), FRAMES)
    assert [order[each.number - 1] for each in volume.slices] == list(range(COUNT))


def test_each_frame_has_its_own_spacing_unless_one_is_given():
    dataset = tomo_object()
    for n, group in enumerate(dataset.PerFrameFunctionalGroupsSequence):
        group.PixelMeasuresSequence[0].PixelSpacing = [round(0.1 - n / 1000, 3)] * 2

    assert read_view(dataset).slice(11).spacing_mm == pytest.approx(0.09)
    assert {each.spacing_mm for each in read_view(dataset, spacing_mm=0.2).slices} == {0.2}


def test_dukes_header_warns_of_the_spacing_and_its_thickness_is_no_step():
    dataset = tomo_object(PixelPaddingValue=0, PixelPaddingRangeLimit=4)
    for group in dataset.PerFrameFunctionalGroupsSequence:
        del group.PixelMeasuresSequence[0].PixelSpacing
        group.PixelMeasuresSequence[0].SliceThickness = 65
    volume = read_view(dataset)

    assert (volume.step_mm, volume.spacing_source) == (1, "assumed")
    assert "--spacing" in volume.warnings[0]


def test_a_negative_volume_is_turned_as_its_tags_ask():
    dataset = tomo_object([1023 - each for each in FRAMES], PhotometricInterpretation="MONOCHROME1")

    assert np.array_equal(in_depth(read_view(dataset)), FRAMES)


@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"Modality": "CT", "BodyPartExamined": "BREAST"},
        {"SOPClassUID": MG_CLASS, "ImageType": ["DERIVED", "PRIMARY", "TOMO"]},
        {"SOPClassUID": MG_CLASS, "ImageType": ["DERIVED", "PRIMARY"], "placed": False},
    ],
)
def test_a_series_of_files_is_one_volume(tmp_path, tags):
    paths = save_series(tmp_path, **tags)
    (tmp_path / "copy.dcm").write_bytes(paths[4].read_bytes())
    [case] = read_dataset(tmp_path).cases
    source = Source(case)

    assert (case.kind, case.laterality, case.view, case.path) == ("volume", "L", "CC", paths[0])
    assert np.array_equal(in_depth(source.volume), FRAMES)
    assert source.files[6] == paths[6]
    assert source.volume.slice(7)[3:] == (pydicom.dcmread(paths[6]).SOPInstanceUID, None)


def test_one_series_with_two_views_and_a_synthetic_one_is_three_images(tmp_path):
    save_series(tmp_path, prefix="a")
    save_series(tmp_path, prefix="b", ViewPosition="MLO")
    save_series(tmp_path, FRAMES[:1], prefix="c", SOPClassUID=MG_CLASS, SeriesDescription="C-View")

    kinds = [(case.view, case.kind) for case in read_dataset(tmp_path).cases]
    assert kinds == [("CC", "volume"), ("MLO", "volume"), ("CC", "synthetic")]


def test_a_few_derived_images_of_one_series_stay_images(tmp_path):
    save_series(tmp_path, FRAMES[:4], SOPClassUID=MG_CLASS, placed=False)

    assert [case.kind for case in read_dataset(tmp_path).cases] == ["2d"] * 4


@pytest.mark.parametrize("placed", [True, False])
def test_a_series_with_a_gap_is_one_error(tmp_path, placed):
    save_series(tmp_path, placed=placed)[6].unlink()

    with pytest.raises(DatasetError, match=r"^\S+dcm: .*1 slice missing, between 5 and 7 mm"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("tags", [{"ImagesInAcquisition": COUNT}, {"BodyPartThickness": COUNT}])
def test_a_series_that_is_known_to_have_lost_its_end_is_an_error(tmp_path, tags):
    paths = save_series(tmp_path, **tags)
    for path in paths[8:]:
        path.unlink()

    with pytest.raises(ImageError, match="cut short"):
        read_view(paths[0])


def test_a_series_with_a_file_cut_short_is_an_error(tmp_path):
    paths = save_series(tmp_path)
    paths[-1].write_bytes(paths[-1].read_bytes()[:-500])

    with pytest.raises(ImageError, match=f"slice {COUNT} is damaged or cut short"):
        read_view(paths[0])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.99])
def test_an_object_cut_short_is_refused_before_decoding(tmp_path, compressed, share):
    whole = save(tmp_path / "a.dcm", tomo_object(compressed=compressed)).read_bytes()
    (tmp_path / "a.dcm").write_bytes(whole[: int(share * len(whole))])

    with pytest.raises(DatasetError, match=r"a\.dcm: .*cut short"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda streams: streams[:3] + streams[4:], "14 frames, but it holds 13"),
        (lambda streams: [*streams[:3], streams[3][:900], *streams[4:]], "cut short in frame 4"),
    ],
)
def test_an_object_that_has_lost_a_frame_or_part_of_one_is_refused(tmp_path, change, cause):
    dataset = tomo_object(compressed=True)
    dataset.PixelData = encapsulate(change(streams_of(dataset)))

    with pytest.raises(ImageError, match=cause):
        read_view(save(tmp_path / "a.dcm", dataset))


def test_an_object_with_a_gap_in_its_positions_is_refused():
    dataset = tomo_object(NumberOfFrames=COUNT - 1, PixelData=np.array(FRAMES[1:]).tobytes())
    del dataset.PerFrameFunctionalGroupsSequence[5]

    with pytest.raises(ImageError, match="1 slice missing"):
        read_view(dataset)


def test_a_blank_slice_is_an_error_within_the_breast_but_not_beyond_it():
    blank = np.zeros_like(FRAMES[0])
    volume = read_view(tomo_object([blank, *FRAMES[:4], blank, *FRAMES]))

    assert not volume.read(1).any()
    with pytest.raises(ImageError, match="slice 6 is blank"):
        volume.read(6)


@pytest.mark.parametrize(
    ("tags", "named"),
    [
        ({"SOPClassUID": uid.BreastProjectionXRayImageStorageForProcessing}, "projections"),
        ({"SOPClassUID": uid.BreastProjectionXRayImageStorageForPresentation}, "projections"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO_PROJ"]}, "projections"),
        ({"Modality": "CT", "BodyPartExamined": "BREAST", "PixelSpacing": [1, 1]}, "a CT image"),
        ({"Modality": "CT", "SeriesDescription": "TOMO TORAX", "PixelSpacing": [0.7] * 2}, "a CT"),
        ({"SOPClassUID": uid.CTImageStorage}, "one slice of tomosynthesis"),
    ],
)
def test_what_is_no_volume_is_refused_by_name(tmp_path, tags, named):
    with pytest.raises(ImageError, match=named):
        read_view(save_dicom(tmp_path / "a.dcm", **tags))


def test_a_reader_of_2d_images_says_that_it_leaves_a_volume_out():
    with pytest.raises(ImageError, match=r"tomosynthesis volume.* left out here"):
        read_mammogram(tomo_object())


@pytest.mark.parametrize(("frames", "rows"), [(501, 100), (150, 4096), (2, 20_000)])
def test_a_volume_past_the_limits_is_refused_from_its_header(frames, rows):
    tomosynthesis = uid.BreastTomosynthesisImageStorage
    dataset = dicom(SOPClassUID=tomosynthesis, NumberOfFrames=frames, Rows=rows, Columns=3328)

    with pytest.raises(ImageError, match="over the limit for a volume"):
        read_view(dataset)
