"""Every transfer syntax gives the picture back, and none is read when cut short."""

import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate, get_frame

from cad import read_mammogram
from cad.errors import ImageError
from tests.io.pictures import PICTURE, PICTURE_8, dcmtk, dicom, save_dicom

LOSSLESS = {
    "implicit": "dcmconv +ti",
    "explicit": "dcmconv +te",
    "big endian": "dcmconv +tb",
    "deflated": "dcmconv +td",
    "no meta, implicit": "dcmconv -F +ti",
    "no meta, explicit": "dcmconv -F +te",
    "no meta, big endian": "dcmconv -F +tb",
    "RLE": "dcmcrle",
    "JPEG Lossless": "dcmcjpeg +e1",
    "JPEG Lossless, predictor 6": "dcmcjpeg +el +sv 6",
    "JPEG Lossless, in fragments": "dcmcjpeg +e1 +fs 1",
    "JPEG-LS": "dcmcjpls",
    "JPEG 2000": None,
    "HTJ2K": None,
}
LOSSY = {"JPEG, 12 bits": "dcmcjpeg +ee +q 98", "JPEG-LS, near lossless": "dcmcjpls +en"}
ENCAPSULATED = ["RLE", "JPEG Lossless", "JPEG-LS", "JPEG 2000", "HTJ2K", *LOSSY]


def encoded(form, folder, pixels=PICTURE, **tags):
    path = folder / "image.dcm"
    if form == "JPEG 2000":
        stream = io.BytesIO()
        Image.fromarray(pixels.view(f"u{pixels.itemsize}")).save(stream, "JPEG2000", no_jp2=True)
        return save_dicom(
            path, pixels, syntax=uid.JPEG2000Lossless, stream=stream.getvalue(), **tags
        )
    if form == "HTJ2K":
        stream = imagecodecs.htj2k_encode(pixels, reversible=True)  # OpenJPH; OpenJPEG decodes
        return save_dicom(path, pixels, syntax=uid.HTJ2KLossless, stream=stream, **tags)
    return dcmtk((LOSSLESS | LOSSY)[form], save_dicom(folder / "plain", pixels, **tags), path)


@pytest.mark.parametrize("form", LOSSLESS)
@pytest.mark.parametrize(
    ("stored", "bits", "expected"),
    [
        (PICTURE, 12, PICTURE),
        (PICTURE_8, 8, PICTURE_8),
        (PICTURE.astype(np.int16) - 2048, 12, PICTURE),
    ],
    ids=["12 bits", "8 bits", "signed"],
)
def test_a_lossless_syntax_gives_the_picture(form, stored, bits, expected, tmp_path):
    image = read_mammogram(encoded(form, tmp_path, stored, bits=bits))

    np.testing.assert_array_equal(image.pixels, expected)
    assert image.warnings == ()


@pytest.mark.parametrize("form", LOSSY)
def test_a_lossy_syntax_opens_with_a_warning(form, tmp_path):
    image = read_mammogram(encoded(form, tmp_path))

    assert np.corrcoef(image.pixels.ravel(), PICTURE.ravel())[0, 1] > 0.999
    assert image.pixels.max() > 255
    assert "Lossy" in image.warnings[0]


def test_an_uncompressed_copy_of_lossy_data_still_warns():
    assert "Lossy" in read_mammogram(dicom(LossyImageCompression="01")).warnings[0]


@pytest.mark.parametrize("form", [*LOSSLESS, *LOSSY])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.98])
def test_a_file_cut_short_is_refused(form, kept, tmp_path):
    path = encoded(form, tmp_path)
    data = path.read_bytes()
    path.write_bytes(data[: max(140, int(kept * len(data)))])

    with pytest.raises(ImageError, match=r"image\.dcm: is damaged or cut short"):
        read_mammogram(path)


@pytest.mark.parametrize("form", ENCAPSULATED)
def test_half_a_stream_in_a_whole_file_is_refused(form, tmp_path):
    dataset = pydicom.dcmread(encoded(form, tmp_path))
    stream = get_frame(dataset.PixelData, 0, number_of_frames=1)
    dataset.PixelData = encapsulate([stream[: len(stream) // 2]])

    with pytest.raises(ImageError, match="damaged or cut short"):
        read_mammogram(dataset)


@pytest.mark.parametrize("form", ["JPEG Lossless", "JPEG-LS", "JPEG 2000"])
def test_a_stream_of_another_size_than_its_tags_is_not_decoded(form, tmp_path):
    dataset = pydicom.dcmread(encoded(form, tmp_path))
    dataset.Rows, dataset.Columns = dataset.Columns, dataset.Rows

    with pytest.raises(ImageError, match=r"\(96, 70, 1\), its data \(70, 96, 1\)"):
        read_mammogram(dataset)


@pytest.mark.parametrize("cut", [128, 132], ids=["no preamble", "nor DICM"])
def test_a_file_without_its_preamble_opens(cut, tmp_path):
    path = tmp_path / "1.2.840.113619.2.66"
    path.write_bytes(save_dicom(tmp_path / "whole.dcm").read_bytes()[cut:])

    np.testing.assert_array_equal(read_mammogram(path).pixels, PICTURE)


def test_a_syntax_with_no_decoder_is_named():
    with pytest.raises(ImageError, match=r"MPEG2.*Export it uncompressed"):
        read_mammogram(dicom(syntax=uid.MPEG2MPML, stream=b"film"))
