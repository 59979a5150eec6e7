"""However the values are stored, calcium ends up bright on a dark background."""

import numpy as np
import pytest
from pydicom import Dataset, uid

from cad import read_mammogram
from tests.io.pictures import PICTURE, PICTURE_8, SPECK, dicom, save_dicom

NEGATIVE = 4095 - PICTURE
JUNK = np.random.default_rng(1).integers(0, 16, PICTURE.shape, dtype=np.uint16)
AIR = PICTURE == 0


def table(values, first=0):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(values), first, 16])
    item.add_new("LUTData", "OW", np.asarray(values, "<u2").tobytes())
    return [item]


SAME = {
    "MONOCHROME1": (NEGATIVE, {"PhotometricInterpretation": "MONOCHROME1"}),
    "MONOCHROME1 and INVERSE": (
        NEGATIVE,
        {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
    ),
    "signed MONOCHROME1": (
        NEGATIVE.astype(np.int16) - 2048,
        {"PhotometricInterpretation": "MONOCHROME1"},
    ),
    "junk above the bits": (PICTURE | JUNK << 12, {}),
    "junk above signed bits": (((PICTURE ^ 2048) | JUNK << 12).view(np.int16), {}),
    "junk below the bits": (PICTURE << 4 | JUNK, {"HighBit": 15}),
    "a HighBit that is wrong": (PICTURE, {"HighBit": 15}),
    "32 bits": (PICTURE.astype(np.uint32), {"bits": 32}),
    "a rescale": (PICTURE, {"RescaleSlope": 2.5, "RescaleIntercept": -1000}),
    "a negative slope": (NEGATIVE, {"RescaleSlope": -1, "RescaleIntercept": 4095}),
    "a modality table": (NEGATIVE, {"ModalityLUTSequence": table(np.arange(4096)[::-1])}),
    "narrow windows": (PICTURE, {"WindowCenter": [1000, 1500], "WindowWidth": [100, 200]}),
    "a sigmoid": (PICTURE, {"WindowCenter": 900, "WindowWidth": 50, "VOILUTFunction": "SIGMOID"}),
    "a VOI table": (PICTURE, {"VOILUTSequence": table(np.arange(4096).clip(0, 1000))}),
    "dark padding": (PICTURE, {"PixelPaddingValue": 0}),
    "a bare header": (PICTURE, dict.fromkeys(["Modality", "SOPClassUID", "HighBit"])),
    "secondary capture": (PICTURE, {"SOPClassUID": "1.2.840.10008.5.1.4.1.1.7", "Modality": "OT"}),
    "LIN left on a processed image": (
        PICTURE,
        {"PixelIntensityRelationship": "LIN", "PresentationIntentType": "FOR PRESENTATION"},
    ),
    "LIN, and For Presentation by its class alone": (
        PICTURE,
        {"PixelIntensityRelationship": "LIN", "PixelIntensityRelationshipSign": 1},
    ),
    "the beam's sign left on a processed image": (
        PICTURE,
        {"PixelIntensityRelationship": "LOG", "PixelIntensityRelationshipSign": 1},
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_each_way_of_storing_gives_the_picture(form, tmp_path):
    stored, tags = SAME[form]

    image = read_mammogram(save_dicom(tmp_path / "a.dcm", stored, **tags))

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert image.warnings == ()


@pytest.mark.parametrize("bits", [10, 14, 16])
def test_inversion_is_about_the_range_of_the_bits_not_the_brightest_pixel(bits):
    picture = PICTURE >> 3
    stored = (1 << bits) - 1 - picture

    image = read_mammogram(dicom(stored, bits=bits, PhotometricInterpretation="MONOCHROME1"))

    np.testing.assert_array_equal(image.pixels, picture)


@pytest.mark.parametrize(
    ("photometric", "shape"), [("MONOCHROME1", "IDENTITY"), ("MONOCHROME2", "INVERSE")]
)
def test_tags_that_disagree_invert_once_and_warn(photometric, shape):
    dataset = dicom(NEGATIVE, PhotometricInterpretation=photometric, PresentationLUTShape=shape)

    image = read_mammogram(dataset)

    np.testing.assert_array_equal(image.pixels, PICTURE)
    (warning,) = image.warnings
    assert "disagree" in warning


def test_grey_saved_as_rgb_opens():
    rgb = np.dstack([PICTURE_8] * 3)
    dataset = dicom(
        rgb, bits=8, SamplesPerPixel=3, PhotometricInterpretation="RGB", PlanarConfiguration=0
    )

    np.testing.assert_array_equal(read_mammogram(dataset).pixels, PICTURE_8)


@pytest.mark.parametrize(
    ("sign", "photometric", "offset"),
    [(1, "MONOCHROME1", 0), (1, "MONOCHROME2", 0), (-1, "MONOCHROME2", 0), (1, "MONOCHROME1", 300)],
)
def test_raw_data_comes_back_in_proportion_to_attenuation(sign, photometric, offset):
    beam = np.rint(16000 * np.exp(PICTURE / -1000)).astype(np.uint16)  # Beer and Lambert
    dataset = dicom(
        beam + offset if sign > 0 else 16383 - beam,
        bits=14,
        PhotometricInterpretation=photometric,
        PresentationIntentType="FOR PROCESSING",
        PixelIntensityRelationship="LIN",
        PixelIntensityRelationshipSign=sign,
        RescaleIntercept=-offset,
    )

    image = read_mammogram(dataset)

    gain, base = np.polyfit(image.pixels.ravel(), PICTURE.ravel(), 1)
    assert gain > 0
    np.testing.assert_allclose(gain * image.pixels + base, PICTURE, atol=1.5)
    assert "log-transformed" in image.warnings[0]


@pytest.mark.parametrize(
    "raw",
    [
        {"SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing},
        {"SOPClassUID": None, "PresentationIntentType": "FOR_PROCESSING"},
        {"SOPClassUID": uid.SecondaryCaptureImageStorage, "SeriesDescription": "L CC raw"},
    ],
)
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("sign", "stored"), [(1, NEGATIVE), (-1, PICTURE)], ids=["+1", "-1"])
def test_the_beams_sign_gives_the_polarity_of_raw_logarithmic_data(raw, photometric, sign, stored):
    tags = {"PixelIntensityRelationship": "LOG", "PixelIntensityRelationshipSign": sign}

    image = read_mammogram(dicom(stored, PhotometricInterpretation=photometric, **tags, **raw))

    np.testing.assert_array_equal(image.pixels, PICTURE)
    assert "raw" in image.warnings[-1]
    assert ("disagree" in image.warnings[0]) == ((sign, photometric) == (-1, "MONOCHROME1"))


def test_an_intent_that_the_class_contradicts_is_warned_of():
    image = read_mammogram(dicom(PresentationIntentType="FOR PROCESSING"))

    assert "disagree; the image was taken to be For Processing" in image.warnings[-1]


def padded(pixels, value, **tags):
    dataset = dicom(pixels, **tags)
    dataset.add_new("PixelPaddingValue", "SS" if value < 0 else "US", value)
    return dataset


@pytest.mark.parametrize("value", [0, 4095])
def test_padding_takes_the_level_of_a_background_that_is_not_zero(value):
    fogged = PICTURE + 400
    stored = fogged.copy()
    stored[:, -9:] = value

    np.testing.assert_array_equal(read_mammogram(padded(stored, value)).pixels, fogged)


def test_white_padding_in_place_of_the_air_becomes_darker_than_any_tissue():
    pixels = read_mammogram(padded(np.where(AIR, 4095, PICTURE), 4095)).pixels

    np.testing.assert_array_equal(pixels[~AIR], PICTURE[~AIR])
    assert pixels[AIR].max() < PICTURE[~AIR].min()


def test_a_range_of_padding_values_is_filled():
    stored = PICTURE.copy()
    stored[:, -9:] = 4080 + JUNK[:, -9:]
    dataset = padded(stored, 4095)
    dataset.add_new("PixelPaddingRangeLimit", "US", 4080)

    np.testing.assert_array_equal(read_mammogram(dataset).pixels, PICTURE)


@pytest.mark.parametrize("value", [-2000, 65536 - 2000], ids=["SS", "the same bits as US"])
def test_negative_padding_is_filled(value):
    stored = PICTURE.astype(np.int16)
    stored[:, -9:] = -2000

    pixels = read_mammogram(padded(stored, value, bits=16)).pixels

    np.testing.assert_array_equal(pixels - pixels.min(), PICTURE)


def test_a_speck_that_has_the_padding_value_is_kept():
    stored = PICTURE.copy()
    stored[SPECK] = stored[:, -9:] = 4095

    pixels = read_mammogram(padded(stored, 4095)).pixels

    assert pixels[SPECK] == 4095
    assert not pixels[:, -9:].any()


def test_the_callers_dataset_is_left_as_it_was():
    dataset = dicom(NEGATIVE, PhotometricInterpretation="MONOCHROME1")
    held = dataset.pixel_array

    read_mammogram(dataset)

    assert dataset.PixelData == held.tobytes() == NEGATIVE.tobytes()
