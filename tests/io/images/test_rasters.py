"""PNG, TIFF, PGM, JPEG and BMP open at full depth, and never when cut short."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cad import read_mammogram
from cad.errors import ImageError
from cad.io.images import read_header
from tests.io.pictures import HEIGHT, PICTURE, PICTURE_8, WIDTH, save_raster

SHUFFLED = np.random.default_rng(0).permutation(256).astype(np.uint8)


def pillow(pixels, kind, mode=None, **options):
    def write(path):
        image = Image.fromarray(pixels)
        (image.convert(mode) if mode else image).save(path, kind, **options)

    return write


def palette(kind):
    """A palette whose indices are in no order, so that they cannot pass for greys."""

    def write(path):
        image = Image.fromarray(SHUFFLED[PICTURE_8])
        image.putpalette(np.repeat(np.argsort(SHUFFLED), 3).tolist())
        image.save(path, kind)

    return write


def opencv(pixels, suffix, *options):
    return lambda path: path.write_bytes(cv2.imencode(suffix, pixels, options)[1].tobytes())


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def pgm_with_comments(path):
    head = f"P5\n# made 1994\n{WIDTH} # wide\n{HEIGHT}\n4095\n"
    path.write_bytes(head.encode() + PICTURE.astype(">u2").tobytes())


FORMS = {
    "PNG, 12 bits in 16": (pillow(PICTURE, "PNG"), PICTURE),
    "PNG, 8 bits": (pillow(PICTURE_8, "PNG"), PICTURE_8),
    "PNG, RGB": (pillow(PICTURE_8, "PNG", "RGB"), PICTURE_8),
    "PNG, RGBA": (pillow(PICTURE_8, "PNG", "RGBA"), PICTURE_8),
    "PNG, grey and alpha": (pillow(PICTURE_8, "PNG", "LA"), PICTURE_8),
    "PNG, RGB of 16 bits": (opencv(np.dstack([PICTURE] * 3), ".png"), PICTURE),
    "PNG, palette": (palette("PNG"), PICTURE_8),
    "PNG, clear black": (pillow(PICTURE_8, "PNG", transparency=0, dpi=(72, 72)), PICTURE_8),
    "TIFF": (pillow(PICTURE, "TIFF"), PICTURE),
    "TIFF, LZW": (pillow(PICTURE, "TIFF", compression="tiff_lzw"), PICTURE),
    "TIFF, big endian": (tiff(PICTURE, byteorder=">"), PICTURE),
    "TIFF, tiled BigTIFF": (tiff(PICTURE, bigtiff=True, tile=(32, 32), compression=8), PICTURE),
    "TIFF, white is zero": (tiff(65535 - PICTURE, photometric="miniswhite"), PICTURE),
    "TIFF, floats": (pillow(PICTURE.astype(np.float32), "TIFF"), PICTURE),
    "TIFF, planes": (
        tiff(np.stack([PICTURE] * 3), photometric="rgb", planarconfig="separate"),
        PICTURE,
    ),
    "TIFF, palette": (palette("TIFF"), PICTURE_8.astype(np.uint16) * 256),
    "PGM, 8 bits": (pillow(PICTURE_8, "PPM"), PICTURE_8),
    "PGM, 12 bits with comments": (pgm_with_comments, PICTURE),
    "PGM, as text": (opencv(PICTURE, ".pgm", cv2.IMWRITE_PXM_BINARY, 0), PICTURE),
    "PPM": (pillow(PICTURE_8, "PPM", "RGB"), PICTURE_8),
    "BMP": (pillow(PICTURE_8, "BMP"), PICTURE_8),
    "BMP, palette": (palette("BMP"), PICTURE_8),
}
JPEGS = {
    "grey": pillow(PICTURE_8, "JPEG", quality=98),
    "RGB": pillow(PICTURE_8, "JPEG", "RGB", quality=98),
    "progressive": pillow(PICTURE_8, "JPEG", quality=98, progressive=True),
    "an end marker in a comment": pillow(PICTURE_8, "JPEG", quality=98, comment=b"\xff\xd9"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_picture_whatever_the_file_is_called(form, tmp_path):
    write, expected = FORMS[form]
    write(path := tmp_path / "côté gauche.dcm")

    image = read_mammogram(path, spacing_mm=0.1)

    np.testing.assert_array_equal(image.pixels, expected)
    assert (image.name, image.warnings) == ("côté gauche.dcm", ())


@pytest.mark.parametrize("form", JPEGS)
def test_a_jpeg_opens_with_a_warning(form, tmp_path):
    JPEGS[form](path := tmp_path / "a.jpg")

    image = read_mammogram(path, spacing_mm=0.1)

    np.testing.assert_allclose(image.pixels.astype(int), PICTURE_8, atol=5)
    assert "Lossy" in image.warnings[0]


@pytest.mark.parametrize(
    "write", [*(write for write, _ in FORMS.values()), *JPEGS.values()], ids=[*FORMS, *JPEGS]
)
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
def test_a_file_cut_short_is_refused_in_one_line(write, kept, tmp_path, capfd):
    write(path := tmp_path / "cut")
    data = path.read_bytes()
    path.write_bytes(data[: max(20, int(kept * len(data)))])

    with pytest.raises(ImageError, match=r"cut: is damaged or cut short .*again\.\Z"):
        read_mammogram(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("form", "bits"),
    [
        ("PNG, 8 bits", 8),
        ("PNG, 12 bits in 16", 16),
        ("PNG, RGB of 16 bits", 16),
        ("PGM, 12 bits with comments", 12),
    ],
)
def test_the_header_gives_the_size_and_the_depth(form, bits, tmp_path):
    FORMS[form][0](tmp_path / "a")

    header = read_header(tmp_path / "a")

    assert (header.width, header.height, header.bits) == (WIDTH, HEIGHT, bits)


def test_a_long_note_in_a_png_is_harmless(tmp_path):
    notes = PngInfo()
    notes.add_text("Raw profile", "0" * 2_000_000, zip=True)

    image = read_mammogram(save_raster(tmp_path / "a.png", pnginfo=notes))

    np.testing.assert_array_equal(image.pixels, PICTURE)


def test_dots_per_inch_are_not_believed(tmp_path):
    image = read_mammogram(save_raster(tmp_path / "a.png", dpi=(72, 72)))

    assert (image.spacing_mm, image.spacing_source) == (240 / HEIGHT, "assumed")


def test_a_tiff_stack_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([PICTURE] * 5))

    with pytest.raises(ImageError, match="a stack of images"):
        read_mammogram(tmp_path / "a.tif")
