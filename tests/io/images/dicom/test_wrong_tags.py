"""A tag is checked against the data, and one that cannot be read is not taken as absent."""

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.tag import Tag

from cad import read_mammogram
from cad.errors import ImageError
from tests.io.pictures import PICTURE, PICTURE_8, SPECK, dcmtk, dicom, save_dicom

STREAMS = {
    uid.JPEG2000Lossless: imagecodecs.jpeg2k_encode(PICTURE, codecformat="J2K", reversible=True),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode(PICTURE),
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_encode(PICTURE, lossless=True, bitspersample=12),
}
FACTOR = "EstimatedRadiographicMagnificationFactor"


def written(keyword, vr, value, pixels=PICTURE, **tags):
    """Return a mammogram with one tag's bytes exactly as given."""
    dataset, value = dicom(pixels, **tags), value + b" " * (len(value) % 2)
    dataset[keyword] = RawDataElement(Tag(keyword), vr, len(value), value, 0, False, True)
    return dataset


def restated(path, syntax):
    """Change nothing of a file but the transfer syntax that it states."""
    old, new = (
        b"UI" + len(text).to_bytes(2, "little") + text
        for each in (pydicom.dcmread(path).file_meta.TransferSyntaxUID, syntax)
        for text in [each.encode() + bytes(len(each) % 2)]
    )
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    return path


@pytest.mark.parametrize(
    ("stored", "bits"),
    [
        (PICTURE * 16, 12),
        (PICTURE * 2, 12),
        (PICTURE, 11),
        (PICTURE, 8),
        (PICTURE_8.astype(np.uint16) << 8, 8),
        (PICTURE.view(np.int16), 12),
    ],
    ids=["16 bits", "13 bits", "only the peaks", "far deeper", "in the top byte", "not signed"],
)
def test_values_deeper_than_bits_stored_are_kept_with_a_warning(stored, bits):
    image = read_mammogram(dicom(stored, bits=bits))

    np.testing.assert_array_equal(image.pixels - image.pixels.min(), stored)
    assert [warning.split(",")[0] for warning in image.warnings] == [f"BitsStored is {bits}"]


def test_values_deeper_than_bits_stored_are_inverted_whole():
    dataset = dicom(16383 - PICTURE * 4, PhotometricInterpretation="MONOCHROME1")

    np.testing.assert_array_equal(read_mammogram(dataset).pixels, PICTURE * 4)


@pytest.mark.parametrize("syntax", STREAMS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("allocated", [8, 16])
def test_a_stream_deeper_than_its_tags_is_kept_with_a_warning(syntax, allocated):
    dataset = dicom(bits=8, syntax=syntax, stream=STREAMS[syntax], BitsAllocated=allocated)

    image = read_mammogram(dataset)

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert "BitsStored is 8" in image.warnings[0]


def test_lossy_overshoot_stays_bright():
    saturated = PICTURE.clip(max=2047) // 2
    stream = imagecodecs.jpeg8_encode(saturated, level=90, bitspersample=12)
    decoded = imagecodecs.jpeg8_decode(stream)

    image = read_mammogram(dicom(bits=10, syntax=uid.JPEGExtended12Bit, stream=stream))

    assert decoded.max() > 1023
    np.testing.assert_array_equal(image.pixels, decoded.clip(max=1023))


@pytest.mark.parametrize(("above", "shown"), [(0x1000, 0), (0x8000, 0), (0xFFFF, 4095)])
def test_an_overlay_or_a_label_in_the_unused_bits_is_no_depth(above, shown):
    drawn = np.zeros_like(PICTURE)
    drawn[10:30, 10:30] = drawn[80:90, 60:66] = 1

    image = read_mammogram(dicom(PICTURE | drawn * above))

    np.testing.assert_array_equal(image.pixels, PICTURE | drawn * shown)
    assert image.warnings == ()


@pytest.mark.parametrize(
    ("pixels", "tags"),
    [
        (PICTURE, {"Rows": 60}),
        (PICTURE, {"Rows": 90, "Columns": 60}),
        (np.pad(PICTURE, ((0, 30), (0, 0))), {"Columns": 69}),  # what is left over is all black
        (PICTURE, {"BitsAllocated": 8, "bits": 8}),
        (np.vstack([PICTURE, PICTURE]), {"Rows": 96}),
    ],
)
def test_more_pixel_data_than_the_tags_describe_is_refused_with_both_lengths(pixels, tags):
    dataset = dicom(pixels, **tags)
    described = dataset.Rows * dataset.Columns * dataset.BitsAllocated // 8

    with pytest.raises(ImageError, match=f"{pixels.nbytes:,} bytes.*describe {described:,}"):
        read_mammogram(dataset)


def test_more_run_length_data_than_the_tags_describe_is_refused():
    dataset = dicom()
    dataset.compress(uid.RLELossless, encoding_plugin="pydicom")
    dataset.Columns = 60

    with pytest.raises(ImageError, match=r"6,720 bytes.*describe 5,760"):
        read_mammogram(dataset)


def test_compressed_frames_that_the_tags_do_not_count_are_refused():
    dataset = dicom(syntax=uid.JPEG2000Lossless)
    dataset.PixelData = encapsulate([STREAMS[uid.JPEG2000Lossless]] * 3, has_bot=False)

    with pytest.raises(ImageError, match="holds 3 frames"):
        read_mammogram(dataset)


@pytest.mark.parametrize("padding", [b"\1\2", bytes(range(100)), bytes(4096)], ids=len)
def test_padding_within_the_pixel_data_is_harmless(padding):
    dataset = dicom()
    dataset.PixelData += padding

    np.testing.assert_array_equal(read_mammogram(dataset).pixels, PICTURE)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.JPEG2000Lossless])
@pytest.mark.parametrize(
    "tail",
    [bytes(2_500_000), b"\xff" * 999, b"\r\n", b"<html>Not found</html>", PICTURE[40].tobytes()],
    ids=len,
)
def test_bytes_after_the_pixels_are_harmless(syntax, tail, tmp_path):
    path = save_dicom(tmp_path / "a.dcm", syntax=syntax, stream=STREAMS.get(syntax))
    path.write_bytes(path.read_bytes() + tail)

    image = read_mammogram(path)

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert image.warnings == ()


@pytest.mark.parametrize(
    ("true", "stated"),
    [
        (uid.JPEG2000Lossless, uid.ExplicitVRLittleEndian),
        (uid.JPEGLosslessSV1, uid.ImplicitVRLittleEndian),
        (uid.JPEGLSLossless, uid.RLELossless),
        (uid.JPEG2000Lossless, uid.JPEGLSLossless),
        (uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless),
        (uid.ExplicitVRLittleEndian, uid.RLELossless),
    ],
    ids=lambda syntax: syntax.keyword,
)
def test_pixels_in_another_syntax_than_is_stated_open_with_a_warning(true, stated, tmp_path):
    path = save_dicom(tmp_path / "a.dcm", syntax=true, stream=STREAMS.get(true))

    image = read_mammogram(restated(path, stated))

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert "transfer syntax is wrong" in image.warnings[0]


def test_a_bare_stream_in_place_of_the_pixels_opens():
    dataset = dicom()
    dataset.PixelData = STREAMS[uid.JPEG2000Lossless]

    np.testing.assert_array_equal(read_mammogram(dataset).pixels, PICTURE)


def test_lossy_data_that_is_called_lossless_is_warned_of():
    stream = imagecodecs.jpeg8_encode(PICTURE, level=90, bitspersample=12)

    assert "Lossy" in read_mammogram(dicom(syntax=uid.JPEGLosslessSV1, stream=stream)).warnings[-1]


@pytest.mark.parametrize(
    ("true", "stated"),
    [
        ("+te", uid.ExplicitVRBigEndian),
        ("+te", uid.DeflatedExplicitVRLittleEndian),
        ("+tb", uid.ExplicitVRLittleEndian),
        ("+td", uid.ExplicitVRLittleEndian),
    ],
)
def test_tags_in_another_syntax_than_is_stated_are_refused_as_such(true, stated, tmp_path):
    path = dcmtk(f"dcmconv {true}", save_dicom(tmp_path / "plain"), tmp_path / "a.dcm")

    with pytest.raises(ImageError, match="has the wrong transfer syntax"):
        read_mammogram(restated(path, stated))


@pytest.mark.parametrize(
    ("vr", "value"),
    [
        ("DS", b"0,07\\0,07"),
        ("DS", b"0.07,0.07"),
        ("DS", b"0.07, 0.07"),
        ("DS", b"0.07\\"),
        ("DS", b"0.07\\0.07\\0.07"),
        ("UT", b"0.07\\0.07"),
        ("OB", b"7e-2\\7e-2\0"),
    ],
)
def test_a_spacing_written_oddly_is_read(vr, value):
    image = read_mammogram(written("ImagerPixelSpacing", vr, value))

    assert (image.spacing_mm, image.warnings) == (pytest.approx(0.07), ())


@pytest.mark.parametrize("value", ["0.1\\0\\0.1", "0.1\\0", "0,1,0,1", "70um", "NaN\\NaN"])
def test_an_unreadable_spacing_is_quoted_and_not_called_missing(value):
    quoted, assumed = read_mammogram(written("ImagerPixelSpacing", "DS", value.encode())).warnings

    assert quoted.startswith(f'ImagerPixelSpacing is "{value}"')
    assert assumed.startswith("The pixel spacing cannot be read")


def test_a_decimal_comma_is_read_in_any_tag():
    magnified = written(FACTOR, "DS", b"1,25")
    inverted = written("RescaleSlope", "DS", b"-1,0", 4095 - PICTURE)

    assert read_mammogram(magnified).spacing_mm == pytest.approx(0.08)
    assert read_mammogram(inverted).pixels[SPECK] == PICTURE[SPECK]


@pytest.mark.parametrize(
    ("keyword", "vr"),
    [
        ("PixelSpacing", "DS"),
        (FACTOR, "DS"),
        ("DistanceSourceToPatient", "DS"),
        ("RescaleSlope", "DS"),
        ("RescaleIntercept", "DS"),
        ("NumberOfFrames", "IS"),
        ("HighBit", "LO"),
        ("PixelRepresentation", "FD"),
        ("PixelPaddingValue", "LO"),
        ("PixelIntensityRelationshipSign", "LO"),
        ("PatientAge", "AS"),
        ("StudyDate", "DA"),
    ],
)
def test_any_unreadable_number_is_named(keyword, vr):
    image = read_mammogram(written(keyword, vr, b"x1.8"))

    (warning,) = image.warnings
    assert warning.startswith(keyword)
    assert ("x1.8" in warning) == (vr in ("DS", "IS", "LO"))  # never a patient's details
    np.testing.assert_array_equal(image.pixels, PICTURE)


def test_an_unreadable_size_is_named():
    with pytest.raises(ImageError, match="Rows cannot be read"):
        read_mammogram(written("Rows", "LO", b"many"))


def blank_table():
    table = Dataset()
    table.add_new("LUTDescriptor", "US", None)
    table.add_new("LUTData", "OW", None)
    return table


@pytest.mark.parametrize(
    ("keyword", "vr", "value"),
    [
        ("ModalityLUTSequence", "SQ", [Dataset()]),
        ("ModalityLUTSequence", "SQ", [blank_table()]),
        ("ViewCodeSequence", "SQ", [Dataset()]),
        ("SharedFunctionalGroupsSequence", "SQ", [Dataset()]),
        ("ExtendedOffsetTable", "OV", None),
        ("NumberOfFrames", "IS", None),
        ("RescaleSlope", "DS", ""),
        ("PixelPaddingValue", "US", None),
        ("PixelSpacing", "DS", ["", ""]),
    ],
)
def test_an_empty_optional_item_is_harmless(keyword, vr, value, tmp_path):
    dataset = dicom()
    dataset.add_new(keyword, vr, value)
    dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)

    image = read_mammogram(tmp_path / "a.dcm")

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert (image.spacing_mm, image.warnings) == (0.1, ())
