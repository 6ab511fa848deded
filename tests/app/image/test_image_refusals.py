"""Bad images and bad usage: one line, and no output."""

import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from command import assert_refused, twite
from image_files import EXTENSIONS, assert_same, noise, save, scene, through
from npy_files import header_of
from PIL import Image


def refused(content, *phrases, steps=""):
    Path("bad").write_bytes(content)
    assert_refused(f"image bad out.png {steps}", 1, "bad: ", *phrases)


def png_file(width, height, data=b"", interlaced=False):
    def chunk(name, content):
        checksum = zlib.crc32(name + content)
        return struct.pack(">I", len(content)) + name + content + struct.pack(">I", checksum)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", data) + chunk(b"IEND", b"")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_cut_file(rng, extension):
    save(f"in.{extension}", noise(rng, "u1", (96, 120)))
    content = Path(f"in.{extension}").read_bytes()
    for size in 2, 9, 100, len(content) // 2, len(content) - 1:
        refused(content[:size], "cut short" if size > 100 else "")
    assert_refused("image - out.png canny", 1, "standard input", input=content[:-1])


def test_a_damaged_png():
    data = zlib.compress(bytes(5 * 4))
    whole = png_file(4, 4, data)
    refused(whole[:45] + b"\xff" + whole[46:], "damaged PNG")
    refused(png_file(4, 4, data[:-1] + b"\xff"), "damaged PNG", "data check")
    refused(png_file(4, 5, data), "damaged PNG")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_part_of_a_scan(rng, progressive):
    Image.fromarray(scene(rng)).save("in.jpg", progressive=progressive)
    content = Path("in.jpg").read_bytes()
    refused(content[:-100] + content[-2:], "damaged JPEG")


@pytest.mark.parametrize("compression", ["jpeg", "zlib", "lzw", "packbits"])
@pytest.mark.parametrize("layout", [{}, {"tile": (96, 128)}])
def test_a_tiff_that_lacks_part_of_a_strip(rng, compression, layout):
    tifffile.imwrite("in.tif", scene(rng), compression=compression, **layout)
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        tag = file.pages[0].tags["TileByteCounts" if layout else "StripByteCounts"]
        tag.overwrite(tag.value[0] // 2)
    refused(Path("in.tif").read_bytes(), "damaged TIFF")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"", "is empty"),
        (b"GIF89a, and so on", "not an image that Twite reads"),
        (b"\x1f\x8b\x08\x00", "zcat"),
        (b"P5 0 4 255\n", "no pixels"),
        (b"P5 -1 4 255\n", "whole number"),
        (b"P5 1 1 0\n\0", "maxval"),
        (b"P5 1 1 65536\n\0\0", "maxval"),
        (b"P5 1 1 15\n\x10", "above its maxval"),
        (b"P2 2 1 15 3 16", "above its maxval"),
        (b"P2 2 1 15 3 4.5", "not another frame"),
        (b"P5 1 1 255\nab", "not another frame"),
        (b"P5 " + b"9" * 30 + b" 1 255\n", "past every limit"),
        (header_of((2, 2, 2), "|u1") + bytes(8), "is not an image"),
        (header_of((4,), "|u1") + bytes(4), "is not an image"),
        (header_of((1, 1), "<c8") + bytes(8), "complex"),
    ],
)
def test_content_that_is_no_image(content, phrase):
    refused(content, phrase)


def test_a_compressed_fits_file_that_fails_its_checksum(rng):
    fits.CompImageHDU(noise(rng, "i2")).writeto("in.fits", checksum=True)
    twite("image in.fits whole.png")
    content = bytearray(Path("in.fits").read_bytes())
    content[-3000] ^= 1
    refused(content, "damaged FITS", "DATASUM")


@pytest.mark.parametrize(
    ("compression", "kept", "filler"),
    [("RICE_1", 3, 0), ("HCOMPRESS_1", 2, 0x7F), ("PLIO_1", 0, 0x7F), ("GZIP_1", 0, 0)],
)
def test_a_damaged_fits_tile_without_a_checksum(rng, compression, kept, filler):
    pixels = scene(rng, 600, 600).astype("i2") // 16
    unit = fits.CompImageHDU(pixels, compression_type=compression, tile_shape=pixels.shape)
    unit.writeto("in.fits")
    assert_same(through("in.fits"), pixels)
    with fits.open("in.fits", disable_image_compression=True) as units:
        start = units.fileinfo(1)["datLoc"] + units[1].header["NAXIS1"] + kept
    content = Path("in.fits").read_bytes()
    damaged = content[:start].ljust(len(content), bytes([filler]))
    refused(damaged, "damaged FITS", "a tile cannot be decoded")


def test_a_gzip_tile_that_lacks_its_end(rng):
    fits.CompImageHDU(noise(rng, "i2"), compression_type="GZIP_1").writeto("in.fits")
    with fits.open("in.fits", disable_image_compression=True) as units:
        start = units.fileinfo(1)["datLoc"]
    content = bytearray(Path("in.fits").read_bytes())
    content[start : start + 4] = struct.pack(">I", 40)
    Path("bad").write_bytes(content)
    assert_refused("image bad out.png", 1, "a tile cannot be decoded", timeout=20)


@pytest.mark.parametrize("key", [b"ZTILE1", b"ZVAL1"])
def test_fits_tiles_or_blocks_of_no_pixels(rng, key):
    fits.CompImageHDU(noise(rng, "i2"), compression_type="RICE_1").writeto("in.fits")
    content = bytearray(Path("in.fits").read_bytes())
    start = content.index(key.ljust(8) + b"= ") + 10
    content[start : start + 20] = b"0".rjust(20)
    refused(content, "damaged FITS")


@pytest.mark.parametrize(
    ("dtype", "compression", "phrase"),
    [("i8", "GZIP_1", "64-bit"), ("u8", "GZIP_2", "64-bit"), ("i2", "NOCOMPRESS", "NOCOMPRESS")],
)
def test_fits_tiles_that_cfitsio_would_misread(dtype, compression, phrase):
    pixels = np.arange(600, dtype=dtype).reshape(20, 30)
    fits.CompImageHDU(pixels, compression_type=compression).writeto("in.fits")
    assert_refused("image in.fits out.png", 1, "does not read", phrase, "without tiles")


def test_a_fits_file_without_an_image():
    save("in.fits", np.arange(5))
    assert_refused("image in.fits out.png", 1, "no HDU with an image")


def claim(extension, width, height):
    if extension == "png":
        return png_file(width, height)
    if extension == "pgm":
        return f"P5 {width} {height} 255\n".encode()
    if extension == "npy":
        return header_of((height, width), "|u1")
    if extension == "fits":
        cards = {"SIMPLE": True, "BITPIX": 8, "NAXIS": 2, "NAXIS1": width, "NAXIS2": height}
        return fits.Header(cards).tostring().encode()
    save(f"in.{extension}", np.zeros((8, 8), "u1"))
    if extension == "jpg":
        size = struct.pack(">BHH", 8, height, width)
        return Path("in.jpg").read_bytes().replace(b"\x08\0\x08\0\x08", size)
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        tags = file.pages[0].tags
        for name, value in ("ImageWidth", width), ("ImageLength", height), ("RowsPerStrip", height):
            tags[name].overwrite(value)
    return Path("in.tif").read_bytes()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_header_that_claims_too_many_pixels(extension):
    refused(claim(extension, 60000, 60000), "cut short")
    if extension != "jpg":
        refused(claim(extension, 2**24 + 1, 1), "the limit is 16777216 a side")
        refused(claim(extension, 2**19, 2**18), "68719476736 in all")


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("width", "height", "steps"),
    [
        (2**24 - 3, 2, "highpass:sigma=2"),
        (2, 2**24 - 3, "highpass:sigma=2"),
        (2**24, 4096, "gaussian:sigma=100"),
    ],
)
def test_a_cut_pipe_is_found_before_memory_is_spent_on_it(width, height, steps):
    content = claim("pgm", width, height) + bytes(1000)
    arguments = f"image - out.png {steps}"
    assert_refused(arguments, 1, "cut short", input=content, preexec_fn=little_memory)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("content", "steps"),
    [
        (claim("pgm", 2**18, 2**18) + bytes(2**18), "lowpass:sigma=2"),
        (png_file(2**18, 2**18, b"", True), ""),
    ],
    ids=["pgm", "png"],
)
def test_a_pipe_that_claims_more_than_memory_holds(content, steps):
    arguments = f"image - out.png {steps}"
    assert_refused(arguments, 1, "memory", input=content, preexec_fn=little_memory)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("", "needs an output"),
        ("canny", "--output-format"),
        ("out.bmp", "png, jpeg, tiff"),
        ("out.csv canny", "end with the step 'corners'"),
        ("out.png --output-format gif", "'gif' is not"),
        ("out.png --input-format gif", "'gif' is not"),
        ("out.png gausian", "'gausian' is not a step; give gaussian, sobel"),
        ("out.png canny low=50", "canny:low=50,high=150"),
        ("out.png canny:lo=5", "'lo' is not a key; give low, high"),
        ("out.png canny:low", "low=VALUE"),
        ("out.png canny:low=5,low=6", "twice"),
        ("out.png canny:low=nan", "'nan' is not a number"),
        ("out.png canny:l2=2", "0 or 1"),
        ("out.png gaussian:1.4", "gaussian:sigma=1"),
        ("out.png gaussian:sigma=-1", "from 0 to 1000"),
        ("out.png gray:l2=1", "no settings"),
        ("out.png harris:block=0", "from 1 to 255"),
        ("out.png harris:measure=shi", "harris, eigen or noble"),
        ("out.png highpass", "highpass:sigma=8"),
        ("out.png lowpass:sigma=0", "above 0"),
        ("out.csv corners:quality=0", "above 0"),
        ("out.png corners canny", "last step"),
        ("out.png" + " gaussian" * 65, "the limit is 64"),
        ("in.png --force", "is the input"),
    ],
)
def test_bad_usage(arguments, phrase):
    save("in.png", np.zeros((4, 4), "u1"))
    assert_refused(f"image in.png {arguments}", 2, phrase)


def test_files_that_cannot_be_used():
    save("in.png", np.zeros((1, 70000), "u1"))
    twite("image in.png out.png")
    assert_refused("image in.png out.png", 1, "--force")
    assert_refused("image in.png out.jpg", 1, "65500", "PNG or TIFF")
    assert_refused("image in.png out.tif --input-format tiff", 1, "does not start as a TIFF")
    assert_refused("image none.png out.tif", 1, "cannot open")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_full_disk(rng, extension):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    np.save("in.npy", noise(rng, "u1", (200, 200)))
    assert_refused(f"image in.npy out.{extension}", 1, "cannot write", preexec_fn=small_files)
