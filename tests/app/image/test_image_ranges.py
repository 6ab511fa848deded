"""Canny's defaults and corners follow the range of the pixels. OpenCV on bytes is the oracle."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from command import twite
from image_files import assert_same, pgm, save, scene, through
from on_ranks import assert_same_as_one_thread, both_kinds


@pytest.fixture
def picture(rng):
    """Bytes that span 255."""
    made = scene(rng)
    made[:2, :2], made[-2:, -2:] = 0, 255
    return made


def stretched(picture, dtype, gain, offset=0):
    return (picture.astype(float) * gain + offset).astype(dtype)


@pytest.mark.parametrize(
    ("name", "dtype", "gain", "offset"),
    [
        ("in.png", "u2", 257, 0),
        ("in.tif", "u2", 16, 0),
        ("in.pgm", "u2", 1, 3000),
        ("in.fits", "i2", 64, -9000),
        ("in.npy", "f4", 2**-8, 0),
        ("in.fits", "f4", 2**-70, 0),
        ("in.tif", "f4", 2**60, -(2**66)),
    ],
)
def test_any_range_gives_the_edges_of_bytes(picture, name, dtype, gain, offset):
    pixels = stretched(picture, dtype, gain, offset)
    if name == "in.pgm":
        Path(name).write_bytes(pgm(pixels))
    else:
        save(name, pixels)
    assert_same(through(name, "canny"), cv2.Canny(picture, 50, 150))
    piped = through("-", "canny:l2=1", input=Path(name).read_bytes())
    assert_same(piped, cv2.Canny(picture, 50, 150, L2gradient=True))


def test_bytes_keep_50_and_150_whatever_their_range(picture):
    save("in.npy", picture // 2)
    assert_same(through("in.npy", "canny"), cv2.Canny(picture // 2, 50, 150))


def test_given_thresholds_stay_and_the_note_names_the_rest(picture):
    save("in.npy", stretched(picture, "u2", 16))
    assert not twite("image in.npy a.npy canny:low=50,high=150").stderr
    assert "low=320,high=2400" in twite("image in.npy b.npy canny:low=320").stderr
    once = cv2.Canny(picture, 20, 150)
    assert_same(np.load("b.npy"), once)
    assert_same(through("in.npy", "canny:low=320", "canny"), cv2.Canny(once, 50, 150))


def test_a_cosmic_ray_does_not_move_the_thresholds(picture):
    pixels = stretched(np.tile(picture, (3, 3)), "u2", 4)
    pixels[5:7, 5:8] = 65535
    save("in.npy", pixels)
    assert_same(through("in.npy", "canny"), through("in.npy", "canny:low=200,high=600"))
    assert_same_as_one_thread("threads", [4], "image in.npy out.npy canny")
    assert "low=100,high=100" in twite("image in.npy a.npy canny:high=100").stderr


def test_lone_and_missing_pixels_do_not_move_the_thresholds(picture):
    pixels = stretched(picture, "f4", 2**-8)
    pixels[10, 10], pixels[50, 0], pixels[0, 70] = 1e6, -1e6, 1e3
    pixels[20:24, 20:30], pixels[30:34, 30:34], pixels[40:44, 40:44] = np.nan, np.inf, -np.inf
    pixels[60:64, 60:64] = np.finfo("f4").min
    save("in.npy", pixels)
    expected = through("in.npy", f"canny:low={50 / 256},high={150 / 256}")
    assert np.count_nonzero(expected) > 500
    assert_same(through("in.npy", "canny"), expected)


@pytest.mark.parametrize(("ground", "dot"), [(0, 0), (np.nan, np.nan), (0, 1)])
def test_a_flat_image_has_edges_only_around_its_dots(ground, dot):
    pixels = np.full((20, 20), ground, "f4")
    pixels[9, 9] = dot
    save("in.npy", pixels)
    assert_same(through("in.npy", "canny"), cv2.Canny((pixels > 0) * np.uint8(255), 50, 150))


def video_of(picture):
    return b"".join(pgm(stretched(picture, "u2", gain)) for gain in (4, 16, 2))


def test_the_thresholds_of_a_stream_never_fall(picture):
    bright, dark = cv2.Canny(picture, 50, 150), cv2.Canny(picture, 8 * 50, 8 * 150)
    expected = pgm(bright) + pgm(bright) + pgm(dark)
    Path("in.pgm").write_bytes(video_of(picture))
    assert twite("image in.pgm - canny").stdout == expected
    assert twite("image - - canny", input=video_of(picture)).stdout == expected


@both_kinds
def test_ranks_take_the_same_thresholds(picture, kind):
    Path("in.pgm").write_bytes(video_of(picture))
    assert_same_as_one_thread(kind, [3], "image in.pgm out.pgm lowpass:sigma=1 canny")
    save("in.png", stretched(picture, "u2", 16))
    assert_same_as_one_thread(kind, [2], "image in.png out.png canny")


@pytest.mark.parametrize("shape", [(1, 2), (24, 24)])
def test_neighbours_count_across_the_corner_of_four_tiles(rng, shape):
    pixels = rng.random(shape, "f4")
    pixels[11:13, 11:13] += 3 * np.eye(2)[: shape[0] // 12, : shape[1] // 12]
    save("in.npy", pixels)
    assert_same_as_one_thread("threads", [4], "image in.npy out.npy lowpass:sigma=1 canny")


@pytest.mark.parametrize("gain", [2**-90, 2**-60, 1, 2**40])
@pytest.mark.parametrize("steps", ["corners:max=9", "harris corners:max=9"])
def test_corners_of_floats_of_any_range(picture, gain, steps):
    save("in.npy", stretched(picture, "f4", gain))
    assert_same_as_one_thread("threads", [4], f"image in.npy out.csv {steps}")
    assert bool(twite(f"image in.npy out.csv {steps}").stderr) == (gain != 1)
    expected = cv2.goodFeaturesToTrack(picture, 9, 0.01, 10, useHarrisDetector="harris" in steps)
    assert np.array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, :2], expected[:, 0])
