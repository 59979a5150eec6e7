"""A ZIP file is read as the folder that it would unpack to."""

import io
import shutil
import struct
import tempfile
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cad
from cad.errors import DatasetError
from cad.io import read_dataset, read_mammogram
from cad.io.zip_folders import through_zips
from tests.io.pictures import PICTURE, PICTURE_8, save_dicom, save_raster
from tests.reviewing.client import NORMAL, Client
from tests.workflows.detect_runs import contents, rows


def pack(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, data)
    return path


@pytest.fixture
def image(tmp_path_factory):
    return save_dicom(tmp_path_factory.mktemp("image") / "a.dcm", PatientID="7").read_bytes()


def names(path):
    return sorted(case.name for case in read_dataset(path).cases)


@pytest.mark.parametrize("suffix", ["dcm", "png", "tif", "pgm", "bmp"])
def test_each_format_has_the_pixels_that_it_has_on_disk(tmp_path, suffix):
    large = np.tile(PICTURE_8 if suffix == "bmp" else PICTURE, (4, 4))  # so that they are deferred
    file = (save_dicom if suffix == "dcm" else save_raster)(tmp_path / f"a.{suffix}", large)
    export = pack(tmp_path / "EXPORT.ZIP", {"x/IM1": file.read_bytes()})
    found = read_mammogram(f"{export}/x/IM1", spacing_mm=0.2)
    assert np.array_equal(found.pixels, read_mammogram(file, spacing_mm=0.2).pixels)


def test_a_data_set_has_the_annotations_that_it_has_on_disk(tmp_path, sample_data):
    export = shutil.make_archive(tmp_path / "set", "zip", sample_data)

    def described(path):
        return [(c.name, c.patient, c.complete, c.clusters) for c in read_dataset(path).cases]

    assert described(export) == described(sample_data)
    assert cad.info(export, jobs=1).kind == cad.info(sample_data, jobs=1).kind


def test_results_equal_the_folders_and_outlive_a_move_with_no_copy_made(
    tmp_path, sample_data, monkeypatch
):
    study, scratch = tmp_path / "study", tmp_path / "scratch"
    for folder in (study, scratch, tmp_path / "plain"):
        folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = {name: (sample_data / name).read_bytes() for name in ("synthetic_01.dcm",)}
    shutil.copy(sample_data / "synthetic_01.dcm", tmp_path / "plain")
    pack(study / "export.zip", files | {"DICOMDIR": b"", "__MACOSX/._a.dcm": b""})

    cad.detect(tmp_path / "plain", out=tmp_path / "expected", jobs=1)
    cad.detect(study / "export.zip", out=study / "results", masks=True, jobs=1)
    moved = study.rename(tmp_path / "moved")

    found = rows(moved / "results/clusters.csv")
    assert found
    assert found == rows(tmp_path / "expected/clusters.csv")
    assert not contents(scratch)
    assert not list(moved.rglob("*.dcm"))
    with cad.review(moved / "results", port=0, browser=False) as review:
        assert (review.images, review.warnings) == (1, [])
    assert cad.detect(moved / "export.zip", out=moved / "results", jobs=1).reused == 1
    later = cad.detect(sample_data / "synthetic_03.png", out=moved / "results", jobs=1)
    assert later.earlier == 1


def test_answers_about_a_zip_file_lie_beside_it_and_are_a_data_set(tmp_path, image):
    export = pack(tmp_path / "export.zip", {"x/a.dcm": image})
    with cad.review(export, port=0, browser=False) as review:
        client = Client(review.url)
        assert client.ask("images/0/pixels?x0=0&y0=0&x1=8&y1=8&step=1")[0] == 200
        assert client.answer("x/a", NORMAL)[0] == 200
    with cad.review(export, port=0, browser=False) as review:
        assert not review.warnings
    [case] = read_dataset(tmp_path / "review.csv").cases
    assert (case.path, case.complete) == (export / "x/a.dcm", True)


def test_a_table_outside_may_name_an_image_inside(tmp_path, image):
    pack(tmp_path / "export.zip", {"x/IM1": image})
    (tmp_path / "marks.csv").write_text("image,label\nexport.zip/x/IM1,normal\n")
    [case] = read_dataset(tmp_path / "marks.csv").cases
    assert case.complete


def test_zip_files_in_a_folder_are_read_unless_they_are_unpacked_there(tmp_path, image):
    pack(tmp_path / "a.zip", {"IM1": image})
    for name, place in (("b", tmp_path / "b"), ("c", tmp_path)):
        shutil.unpack_archive(pack(tmp_path / f"{name}.zip", {f"{name}1": image}), place)
    assert names(tmp_path) == ["a.zip/IM1", "b/b1", "c1"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_names_lose_no_image_and_lead_nowhere_else(tmp_path, image):
    odd = ["../../up", "/root", "C:\\win\\IM1", "same", "same", "win"]
    export = pack(tmp_path / "a.zip", [(name, image) for name in odd])
    assert names(export) == ["2-same", "3-win", "root", "same", "up", "win/IM1"]


def test_utf8_names_are_known_without_their_flag(tmp_path, image):
    export = pack(tmp_path / "a.zip", {"cafXX": image})
    export.write_bytes(export.read_bytes().replace(b"cafXX", "café".encode()))
    assert names(export) == ["café"]


def in_the_index(offset, value):
    def change(data):
        at = data.rindex(b"PK\x01\x02") + offset
        return data[:at] + value + data[at + len(value) :]

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-200], "damaged or cut short"),
        (in_the_index(8, b"\x01"), "has a password"),
        (in_the_index(10, b"\x0c"), "not packed by the usual method"),
        (in_the_index(24, struct.pack("<I", 1 << 31)), "over the limit of 512 MB"),
    ],
)
def test_a_zip_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, image, change, cause):
    export = pack(tmp_path / "a.zip", {"IM1": image})
    export.write_bytes(change(export.read_bytes()))
    for named in (export, tmp_path):
        with pytest.raises(DatasetError, match=rf"a\.zip: cannot be read as a folder.*{cause}"):
            read_dataset(named)


def test_a_zip_file_of_zip_files_says_so(tmp_path, image):
    inner = pack(tmp_path / "inner.zip", {"IM1": image}).read_bytes()
    with pytest.raises(DatasetError, match="holds only other ZIP files"):
        read_dataset(pack(tmp_path / "a.zip", {"inner.zip": inner}))


def test_one_changed_pixel_fails_its_image_alone(tmp_path):
    large = save_dicom(tmp_path / "a.dcm", np.tile(PICTURE, (4, 4))).read_bytes()
    export = pack(tmp_path / "a.zip", {"bad": large, "good": large}, zipfile.ZIP_STORED)
    data = bytearray(export.read_bytes())
    data[len(large) // 2] ^= 1
    export.write_bytes(data)
    assert read_mammogram(export / "good").pixels.any()
    with pytest.raises(cad.CadError, match=r"a\.zip/bad: .*ZIP file is damaged"):
        read_mammogram(export / "bad")


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 3_100_000), st.integers(0, 1_500_000)), max_size=6))
def test_a_member_reads_as_a_file_does_after_any_seeks(tmp_path_factory, steps):
    data = np.random.default_rng(0).bytes(3_000_000)
    export = pack(tmp_path_factory.mktemp("zip") / "a.zip", {"a": data}, zipfile.ZIP_STORED)
    with through_zips(export / "a").open("rb") as ours, io.BytesIO(data) as plain:
        for place, size in steps:
            assert (ours.seek(place), ours.read(size)) == (plain.seek(place), plain.read(size))


def test_a_volume_that_is_opened_for_each_slice_is_unpacked_once(tmp_path, monkeypatch):
    slices = [np.random.default_rng(seed).bytes(400_001) for seed in range(6)]
    member = through_zips(pack(tmp_path / "a.zip", {"a": b"".join(slices)}) / "a")
    starts, start = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *given: starts.append(1) or start(*given))
    for number, expected in enumerate(slices):
        with member.open("rb") as file:
            file.seek(number * len(expected))
            assert file.read(len(expected)) == expected
    assert len(starts) == 1


def test_another_womans_export_is_read_though_its_names_and_sizes_are_the_same(tmp_path):
    for name, patient in (("a", "7"), ("b", "8")):
        image = save_dicom(tmp_path / ".image", PatientID=patient, SOPInstanceUID=f"1.{patient}")
        pack(tmp_path / f"{name}.zip", {"DICOM/IM1": image.read_bytes()})
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    assert names(tmp_path) == ["DICOM/IM1", "b.zip/DICOM/IM1"]


def test_images_in_an_inner_zip_file_are_a_failure_and_a_viewers_files_are_not(tmp_path, image):
    logo = save_raster(tmp_path / "logo.png", PICTURE_8[:8, :8]).read_bytes()
    study = pack(tmp_path / "1.zip", {"notes.txt": b"a", "IM1": image}).read_bytes()
    viewer = pack(tmp_path / "2.zip", {"a.png": logo, "a.exe": b"MZ" * 9000}).read_bytes()
    files = {"IM1": image, "p2.zip": study, "p3.ZIP": study[:-99], "viewer.zip": viewer}
    export = pack(tmp_path / "a.zip", files)

    summary = cad.detect(export, out=tmp_path / "out", spacing_mm=0.3, overlay=False, jobs=1)

    assert (summary.images, len(summary.failures)) == (1, 2)
    failures = (tmp_path / "out/failures.csv").read_text()
    assert all(name in failures for name in ("p2.zip", "p3.ZIP"))


def test_the_previews_on_a_discs_web_pages_are_no_mammograms(tmp_path, image):
    preview = save_raster(tmp_path / "a.jpg", PICTURE_8).read_bytes()
    export = pack(tmp_path / "a.zip", {"DICOM/IM1": image, "IHE_PDI/IMAGES/IM1.JPG": preview})
    assert names(export) == ["DICOM/IM1"]
