"""Each image format, read and written, against an independent library."""

from pathlib import Path

import cv2
import numpy as np
import png
import pytest
import tifffile
from astropy.io import fits
from astropy.wcs import WCS
from command import report, start, twite
from image_files import EXTENSIONS, assert_same, gray, load, noise, pgm, save, scene, through
from PIL import Image, ImageOps


def notes_of(path):
    return " ".join(report(f"image {path} out.npy --force")["notes"])


@pytest.mark.parametrize(
    ("extension", "dtypes"),
    [
        *((extension, ["u1", "u2"]) for extension in ("png", "pgm")),
        *((extension, ["u1", "u2", "i2", "f4"]) for extension in ("tif", "fits", "npy")),
    ],
)
def test_writers_keep_the_values_that_their_format_holds(rng, extension, dtypes):
    for dtype in dtypes:
        for shape in (1, 1), (300, 501):
            pixels = noise(rng, dtype, shape)
            if dtype == "f4" and pixels.size > 1:
                pixels[0, :4] = np.nan, np.inf, -np.inf, 1e-42
            np.save("in.npy", pixels)
            assert twite(f"image in.npy out.{extension} --force").stderr == ""
            assert_same(load(f"out.{extension}"), pixels)
            assert_same(through(f"out.{extension}"), pixels)


def test_a_jpeg_is_near_its_source(rng):
    pixels = scene(rng)
    np.save("in.npy", pixels)
    twite("image in.npy out.jpg")
    Image.fromarray(pixels).save("peer.jpg", quality=95)
    assert_same(load("out.jpg"), load("peer.jpg"))


def test_a_tiff_past_4_gb_is_a_bigtiff():
    width, height = 70000, 62000
    header = f"P5 {width} {height} 255\n".encode()
    with open("in.pgm", "wb") as file:
        file.write(header + b"\7" * width)
        file.truncate(len(header) + width * height)
    with start("image in.pgm - --output-format tiff") as process:
        Path("start.tif").write_bytes(process.stdout.read(1 << 20))
        process.kill()
    Path("in.pgm").unlink()
    with tifffile.TiffFile("start.tif") as file:
        page = file.pages[0]
        assert file.is_bigtiff
        assert page.shape == (height, width)
        assert sum(page.databytecounts) == width * height
        assert list(np.diff(page.dataoffsets)) == list(page.databytecounts[:-1])
        first = page.dataoffsets[0]
    assert Path("start.tif").read_bytes()[first:].startswith(b"\7" * width + b"\0")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format_goes_through_pipes_and_is_known_by_its_content(rng, extension):
    save(f"in.{extension}", scene(rng))
    expected = load(f"in.{extension}")
    content = Path(f"in.{extension}").read_bytes()
    assert_same(through("-", input=content), expected)
    Path("odd name[1].png").write_bytes(content)
    assert_same(through("odd name[1].png"), expected)
    twite(f"image in.{extension} OUT.{extension.upper()}")
    piped = twite(
        f"image - - --input-format {extension} --output-format {extension}", input=content
    )
    assert piped.stdout == Path(f"OUT.{extension.upper()}").read_bytes()


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_the_same_colours_give_the_same_gray_in_every_format(rng, dtype):
    colours = noise(rng, dtype, (37, 53, 3))
    for name in "in.png", "in.ppm", "in.tif":
        cv2.imwrite(name, colours[..., ::-1])
    np.save("in.npy", colours)
    for name in "in.png", "in.ppm", "in.tif", "in.npy":
        assert_same(through(name), gray(colours), name)


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_orientation_is_applied(rng, extension):
    name = f"in.{extension}"
    for orientation in range(1, 9):
        image = Image.fromarray(noise(rng, "u1", (70, 131)))
        exif = image.getexif()
        exif[0x0112] = orientation
        image.save(name, exif=exif)
        expected = load(name) if extension == "jpg" else np.array(ImageOps.exif_transpose(image))
        assert_same(through(name), expected, orientation)


@pytest.mark.parametrize(
    "layout",
    [
        {"rowsperstrip": 5, "compression": "lzw", "predictor": True},
        {"tile": (16, 32), "compression": "zlib"},
        {"byteorder": ">", "bigtiff": True},
        {"planarconfig": "separate", "rowsperstrip": 8, "compression": "packbits"},
        {"planarconfig": "separate", "tile": (32, 16)},
    ],
)
def test_tiff_layouts(rng, layout):
    for dtype, channels in ("u1", 4), ("u2", 3):
        colours = noise(rng, dtype, (37, 53, channels))
        stored = np.moveaxis(colours, 2, 0) if "planarconfig" in layout else colours
        tifffile.imwrite("in.tif", stored, photometric="rgb", **layout)
        assert_same(through("in.tif"), gray(colours))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "i8", "f2", "f4", "f8"])
def test_numbers_of_any_type_keep_their_values(rng, dtype):
    pixels = noise(rng, dtype)
    expected = pixels.astype("i2" if dtype in ("i1", "i2") else "f4")
    tifffile.imwrite("in.tif", pixels, byteorder=">")
    np.save("in.npy", np.asfortranarray(pixels, f">{dtype}"))
    for name in ["in.tif", "in.npy", *["in.fits"] * (dtype != "f2")]:
        if name == "in.fits":
            save(name, pixels)
        assert ("rounded to float32" in notes_of(name)) == (expected != pixels).any()
        assert_same(np.load("out.npy"), expected, name)


@pytest.mark.parametrize("bits", [2, 4, 5, 12, 14])
def test_tiff_samples_of_odd_widths(rng, bits):
    values = rng.integers(2**bits, size=(9, 13)).astype("u1" if bits < 8 else "u2")
    for photometric, levels in ("minisblack", values), ("miniswhite", 2**bits - 1 - values):
        tifffile.imwrite("in.tif", values, bitspersample=bits, photometric=photometric)
        stretched = np.round(levels * (255 / (2**bits - 1))).astype("u1")
        assert_same(through("in.tif"), stretched if bits < 8 else levels)


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("P", "raw"), ("CMYK", "raw"), ("YCbCr", "jpeg")]
)
def test_tiff_colour_spaces(rng, mode, compression):
    colours = np.dstack([scene(rng) for _ in range(3)])
    Image.fromarray(colours).convert(mode).save("in.tif", compression=compression)
    with Image.open("in.tif") as image:
        assert_same(through("in.tif"), gray(np.array(image.convert("RGB"))))


def test_arrays_of_colours(rng):
    colours = noise(rng, "f4", (5, 700, 4))
    np.save("in.npy", np.asfortranarray(colours))
    # Three roundings in float32.
    np.testing.assert_allclose(through("in.npy"), gray(colours), atol=3 * 2**-24 * 500)
    np.save("in.npy", colours[..., :1] > 0)
    assert_same(through("in.npy"), (colours[..., 0] > 0).astype("u1") * 255)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"P1\n# a comment\n3 2\n010 1 1\n0", [[255, 0, 255], [0, 0, 255]]),
        (b"P2 # 9 9\r2\t1 1000#\n0 1000\n# the end", [[0, 1000]]),
        (b"P3 1 1 15 15 0 0\n", [[4]]),
        (b"P4 9 2\n\x80\x80\x7f\x7f", [[0, *[255] * 7, 0], [255, *[0] * 7, 255]]),
        (b"P5 2 1 255\n\n#", [[10, 35]]),
        (b"P5 2 1 255\r\n#", [[10, 35]]),
        (b"P5\r\n2 1\r\n255\r\n\n#\r\n", [[10, 35]]),
        (b"P5 1 1 4095# a comment\n\x0f\xff", [[4095]]),
        (b"P6 1 1 255\n\0\xff\0", [[150]]),
    ],
)
def test_pnm_forms(content, expected):
    Path("in.pnm").write_bytes(content)
    assert through("in.pnm").tolist() == through("-", input=content).tolist() == expected


def test_fits_keeps_its_coordinates_through_a_step(rng):
    header = fits.Header({"OBJECT": "M 13", "CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN"})
    header.update(CRVAL1=250.4, CRVAL2=36.5, CRPIX1=3, CDELT1=-1e-3, CDELT2=1e-3, DATAMAX=65535)
    pixels = noise(rng, "u2")
    table = fits.BinTableHDU.from_columns([fits.Column("a", "J", array=[1])])
    units = fits.HDUList([fits.PrimaryHDU(), table, fits.CompImageHDU(pixels, header)])
    units.writeto("in.fits", checksum=True)
    assert_same(through("in.fits"), pixels)
    assert twite("image in.fits out.fits sobel").stderr == ""
    with fits.open("out.fits") as (unit,):
        unit.verify("exception")
        assert unit.header["OBJECT"] == "M 13"
        assert not {"BZERO", "DATAMAX", "CHECKSUM", "ZIMAGE", "XTENSION"} & set(unit.header)
        assert WCS(unit.header).wcs.compare(WCS(header).wcs, 1)


def test_a_long_fits_value_is_kept_or_dropped_whole(rng):
    header = fits.Header({"OBJECT": "M 13" * 40, "BUNIT": "electron" * 20})
    fits.PrimaryHDU(noise(rng, "u1"), header).writeto("in.fits")
    twite("image in.fits out.fits")
    assert fits.getheader("out.fits")["OBJECT"] == header["OBJECT"]
    assert b"electron" not in Path("out.fits").read_bytes()


@pytest.mark.parametrize(
    ("shape", "tile", "dtype"),
    [
        ((20000, 200), (20000, 200), "f4"),
        ((37, 53), (16, 20), "i2"),
        ((2, 37, 53), (2, 10, 53), "u1"),
    ],
)
def test_each_fits_tile_is_decoded_once(rng, shape, tile, dtype):
    pixels = noise(rng, dtype, shape)
    fits.CompImageHDU(pixels, compression_type="RICE_1", tile_shape=tile).writeto("in.fits")
    expected = load("in.fits").reshape(-1, *shape[-2:])[0]
    assert_same(through("in.fits", timeout=30), expected)


@pytest.mark.parametrize(("compression", "level"), [("RICE_1", 16), ("GZIP_2", 0)])
def test_compressed_fits_floats_are_not_said_to_be_rounded(rng, compression, level):
    pixels = rng.normal(size=(40, 50)).astype("f4")
    pixels[3, 4] = pixels[5] = np.nan
    fits.CompImageHDU(pixels, compression_type=compression, quantize_level=level).writeto("in.fits")
    assert notes_of("in.fits") == ""
    np.testing.assert_array_equal(np.load("out.npy"), load("in.fits"))


def test_what_is_left_unread_gets_a_note(rng):
    planes = noise(rng, "u1", (2, 8, 9))
    save("cube.fits", planes)
    save("flat.fits", planes[:1, None])
    fits.HDUList([fits.PrimaryHDU(planes[0]), fits.ImageHDU(planes[1])]).writeto("two.fits")
    tifffile.imwrite("pages.tif", planes, photometric="minisblack")
    first, second = map(Image.fromarray, planes)
    first.save("animated.png", save_all=True, append_images=[second])
    png.from_array(planes[0], "L").save("one.png")
    Path("two.png").write_bytes(Path("one.png").read_bytes() * 2)
    parts = {"cube.fits": "planes", "two.fits": "image HDUs", "pages.tif": "pages"}
    for name, part in {**parts, "animated.png": "frames", "two.png": "images"}.items():
        assert f"only the first of its {part}" in notes_of(name)
        assert_same(np.load("out.npy"), planes[0])
    assert notes_of("flat.fits") == ""


@pytest.mark.parametrize("extension", ["png", "pgm"])
def test_floats_are_scaled_for_viewing(extension):
    np.save("in.npy", np.array([[-2, 0, 8, np.nan, np.inf, -np.inf]], "f4"))
    summary = report(f"image in.npy out.{extension}")
    assert load(f"out.{extension}").tolist() == [[0, 51, 255, 0, 255, 0]]
    assert (summary["black"], summary["white"], summary["dtype"]) == (-2, 8, "uint8")
    assert "from -2 (black) to 8 (white)" in summary["notes"][0]


@pytest.mark.parametrize("value", [7, np.nan])
def test_a_flat_image_is_viewed_as_black(value):
    np.save("in.npy", np.full((2, 2), value, "f4"))
    assert twite("image in.npy -").stdout == pgm(np.zeros((2, 2), "u1"))


def test_16_bits_are_scaled_for_a_jpeg():
    np.save("in.npy", np.repeat(np.array([[1000, 3000]], "u2"), 8, axis=1))
    twite("image in.npy out.jpg")
    assert load("out.jpg").tolist() == [[0] * 8 + [255] * 8]
