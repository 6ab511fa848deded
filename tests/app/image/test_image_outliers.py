"""A few pixels far from the rest do not set the defaults, unless they are the picture."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from command import assert_refused, twite
from image_files import assert_same, load, pgm, save, through
from on_ranks import assert_same_as_one_thread, both_kinds

Y, X = np.mgrid[:256, :256]
WHITE = (X // 32 + Y // 32) % 2 == 1
CROSSINGS = np.array([(x, y) for x in range(32, 256, 32) for y in range(32, 256, 32)]) - 0.5
STAR = 6e4 * np.exp(-((X - 112) ** 2 + (Y - 112) ** 2) / 8)
UNTOUCHED = (X > 12) & (np.hypot(X - 112, Y - 112) > 12)
FLAWS = [
    ("hot", "f4"),
    ("hot", "u2"),
    ("star", "f4"),
    ("star", "u2"),
    ("border", "f4"),
    ("border", "i2"),
    ("lowest", "f4"),
]


def board(rng, flaw=None, dtype="f4"):
    pixels = 1000 + 100 * WHITE + rng.normal(size=X.shape)
    if flaw == "hot":
        pixels[112, 112] = 65535
    elif flaw == "star":
        pixels += STAR
    elif flaw:
        pixels[:, :8] = -9999 if flaw == "border" else np.finfo("f4").min
    return pixels.astype(dtype)


def corners(steps):
    lines = twite(f"image in.npy - {steps}").stdout.splitlines()
    return np.loadtxt(lines, delimiter=",", skiprows=1, ndmin=2)[:, :2].astype(int)


@pytest.mark.parametrize(("flaw", "dtype"), FLAWS)
@pytest.mark.parametrize("steps", ["corners", "gaussian corners"])
def test_every_crossing_is_a_corner(rng, flaw, dtype, steps):
    save("in.npy", board(rng, flaw, dtype))
    found = corners(steps)
    found = found[UNTOUCHED[found[:, 1], found[:, 0]]]
    assert len(found) == len(CROSSINGS)
    assert abs(found[:, None] - CROSSINGS).max(2).min(0).max() < 2


@pytest.mark.parametrize(("flaw", "dtype"), FLAWS)
def test_the_picture_shows_the_squares(rng, flaw, dtype):
    """A star's wings may take the range up to 3 times the squares' contrast."""
    save("in.npy", board(rng, flaw, dtype))
    assert "clipped to between 99" in twite("image in.npy a.jpg").stderr
    assert_same((load("a.jpg") > 50)[UNTOUCHED], WHITE[UNTOUCHED])
    twite("image in.npy b.png gx")
    assert np.ptp(load("b.png")[16, 20:]) > 60
    twite("image in.npy c.jpg corners:quality=1")
    assert_same((load("c.jpg") > 50)[UNTOUCHED], WHITE[UNTOUCHED])


@pytest.mark.parametrize(("flaw", "dtype"), FLAWS)
def test_canny_finds_the_edges_of_the_clean_board(flaw, dtype):
    save("clean.npy", board(np.random.default_rng(3), dtype=dtype))
    save("in.npy", board(np.random.default_rng(3), flaw, dtype))
    clean = through("clean.npy", "canny")[UNTOUCHED]
    assert np.count_nonzero(clean) > 3000
    # Weak pixels at the crossings follow the lower threshold.
    assert np.count_nonzero(through("in.npy", "canny")[UNTOUCHED] != clean) <= 4 * len(CROSSINGS)


def test_given_settings_and_kept_values_see_the_pixels_as_they_are(rng):
    pixels = board(rng, "hot")
    save("in.npy", pixels)
    assert corners("corners:quality=0.01").tolist() == [[112, 112]]
    assert_same(through("in.npy"), pixels)
    save("in.npy", board(rng, "star"))
    edges = through("in.npy", "canny:low=5000,high=9000")
    assert edges.any()
    assert not edges[UNTOUCHED].any()


@pytest.mark.parametrize("ground", ["clean", "noise", "counts", "slope", "halo"])
def test_an_image_whose_bright_part_is_the_picture_keeps_its_range(rng, ground):
    pixels = {
        "clean": board(rng),
        "noise": STAR + rng.normal(size=X.shape),
        "counts": STAR + rng.poisson(0.4, X.shape),
        "slope": STAR + X / 4 + rng.normal(size=X.shape),
        "halo": np.exp(-((X - 112) ** 2 + (Y - 112) ** 2) / 200),
    }[ground].astype("f4")
    save("in.npy", pixels)
    for job in ["a.pgm", "b.pgm canny", "c.csv corners"]:
        assert "small part" not in twite(f"image in.npy {job}").stderr
    assert abs(load("a.pgm") - cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX)).max() < 0.51


def test_a_neighbour_in_the_strip_before_counts(rng):
    """Strips of this image have 64 rows. The pair is no lone pixel only if both are seen."""
    pixels = rng.integers(1000, 1100, (256, 1024)).astype("u2")
    pixels[127, 5], pixels[128, 5] = 1099, 60000
    pixels[pixels == 1099] = 1098
    pixels[3, 3:5], pixels[191, 9], pixels[192, 9] = 1099, 1200, 50000
    save("in.npy", pixels)
    assert "between 1000 and 1200" in twite("image in.npy a.csv corners").stderr
    assert_same_as_one_thread("threads", [3], "image in.npy out.csv corners")


@both_kinds
@pytest.mark.parametrize("job", ["out.jpg", "out.jpg canny", "out.jpg corners:quality=0.5"])
def test_ranks_leave_out_the_same_pixels(rng, kind, job):
    save("in.npy", board(rng, "star")[:-5, :-3])
    assert_same_as_one_thread(kind, [4], f"image in.npy {job}")


def test_each_frame_is_clipped_by_itself_from_a_file_a_pipe_or_on_ranks(rng):
    frames = [pgm(board(rng, flaw, "u2")) for flaw in ("star", None, "hot")]
    Path("in.pgm").write_bytes(b"".join(frames))
    alone = b"".join(twite("image - - sobel", input=frame).stdout for frame in frames)
    assert twite("image in.pgm - sobel").stdout == alone
    assert twite("image - - sobel", input=b"".join(frames)).stdout == alone
    for job in ["out.pgm sobel", "out.csv corners", "out.pgm harris corners"]:
        assert_same_as_one_thread("threads", [2, 6], f"image in.pgm {job}")


@pytest.mark.parametrize("steps", ["harris canny", "harris gaussian canny:low=1"])
def test_canny_has_no_defaults_for_corner_scores(rng, steps):
    save("in.npy", board(rng))
    assert_refused(f"image in.npy out.npy {steps}", 2, "give both low and high")
    twite("image in.npy out.npy harris canny:low=1,high=2 canny")
