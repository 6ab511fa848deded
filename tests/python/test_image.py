import tracemalloc

import cv2
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st
from layouts import blank, filled, noise

from twite import image

SHAPES = st.tuples(st.integers(1, 40), st.integers(1, 150))
THREADS = st.sampled_from([None, 1, 3])


def draw_image(data, *dtypes, shapes=SHAPES):
    """In any layout, and as OpenCV takes it."""
    x = data.draw(filled(data.draw(shapes), data.draw(st.sampled_from(dtypes))))
    return x, x.astype("f4" if x.dtype.kind == "f" else x.dtype.newbyteorder("="), order="C")


def check(data, function, arguments, expected, tolerance=0):
    threads = data.draw(THREADS)
    result = function(*arguments, threads=threads)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)
    out = data.draw(blank(expected.shape, expected.dtype))
    assert function(*arguments, out=out, threads=threads) is out
    assert np.array_equal(out, result)


@given(st.data())
def test_gaussian(data):
    x, packed = draw_image(data, "u1", "u2", ">u2", "f4", "f8", "f2")
    sigma = data.draw(st.sampled_from([0, 0.8, 2.5])) if x.dtype == "u1" else 0
    expected = cv2.GaussianBlur(packed, (0, 0) if sigma else (3, 3), sigma)
    check(data, image.gaussian, (x, sigma), expected, 1e-6 * np.abs(packed).max())


@given(st.data(), st.booleans())
def test_sobel(data, l2):
    x, packed = draw_image(data, "u1", "u2", "i2", "f4")
    gx, gy = (cv2.Sobel(packed.astype("f8"), -1, *order) for order in ((1, 0), (0, 1)))
    exact = np.hypot(gx, gy) if l2 else np.abs(gx) + np.abs(gy)
    is_byte = x.dtype == "u1" and not l2
    expected = np.minimum(exact, 255).astype("u1") if is_byte else exact.astype("f4")
    check(data, image.sobel, (x, l2), expected, 2e-6 * np.abs(packed.astype("f8")).max())
    if is_byte:
        assert np.array_equal(image.sobel(x, out=np.empty(x.shape, "u2")), exact)


@given(st.data(), st.integers(0, 500), st.integers(0, 900), st.booleans(), st.booleans())
def test_canny(data, low, high, l2, blur):
    x, packed = draw_image(data, "u1")
    expected = cv2.Canny(
        cv2.GaussianBlur(packed, (3, 3), 0) if blur else packed, low, high, L2gradient=l2
    )
    check(data, image.canny, (x, low, high, l2, blur), expected)


@given(st.data(), st.integers(2, 6), st.sampled_from([0, 0.04, 0.1, None]))
def test_harris(data, block, k):
    x, packed = draw_image(data, "u1", "f4", shapes=st.tuples(*[st.integers(8, 70)] * 2))
    eigenvalue = cv2.cornerEigenValsAndVecs(packed, block, 3)[..., :2].max()
    if k is None:
        expected = cv2.cornerMinEigenVal(packed, block)
        check(data, image.harris, (x, block, 0.04, "eigen"), expected, 1e-4 * eigenvalue)
    else:
        expected = cv2.cornerHarris(packed, block, 3, k)
        check(data, image.harris, (x, block, k), expected, 1e-5 * eigenvalue**2)


@given(st.data(), st.sampled_from([0.7, 3, 40]))
def test_the_fft_filters(data, sigma):
    x, packed = draw_image(data, "u1", "i2", "f4")
    exact = packed.astype("f8")
    low = np.fft.ifft2(scipy.ndimage.fourier_gaussian(np.fft.fft2(exact), sigma)).real
    tolerance = 2e-6 * np.abs(exact).max()
    check(data, image.lowpass, (x, sigma), low.astype("f4"), tolerance)
    check(data, image.highpass, (x, sigma), (exact - low).astype("f4"), tolerance)


@pytest.mark.parametrize("measure", ["eigen", "harris"])
def test_corners(measure):
    x = cv2.GaussianBlur(noise((120, 200), "u1"), (0, 0), 1.5)
    expected = cv2.goodFeaturesToTrack(x, 30, 0.05, 7, useHarrisDetector=measure == "harris")
    found = image.corners(x, 30, 0.05, 7, measure=measure)
    assert (found.shape, found.dtype) == ((30, 3), np.float32)
    assert np.array_equal(found[:, :2], expected[:, 0])
    columns, rows = found[:, :2].astype(int).T
    assert np.array_equal(found[:, 2], image.harris(x, measure=measure)[rows, columns])
    assert image.corners(np.zeros((9, 9), "u1")).shape == (0, 3)


def test_one_hop_and_the_gaussian_window_reach_the_library():
    x = cv2.GaussianBlur(noise((90, 90), "u1"), (0, 0), 1)
    strong, weak = cv2.Canny(x, 200, 200), cv2.Canny(x, 50, 50)
    near = cv2.dilate(strong, np.ones((3, 3), "u1"))
    assert np.array_equal(image.canny(x, 50, 200, hop=True), weak & near)
    assert not np.allclose(image.harris(x, window="gaussian"), image.harris(x))


@pytest.mark.parametrize(
    "place", [np.s_[:40], np.s_[3:43], np.s_[39::-1], np.s_[:40, ::-1]], ids=str
)
def test_out_may_overlap_the_image(place):
    memory = noise((50, 70), "u1")
    expected = cv2.GaussianBlur(memory[:40].copy(), (3, 3), 0)
    assert np.array_equal(image.gaussian(memory[:40], out=memory[place]), expected)


@pytest.mark.parametrize(("dtype", "native"), [("f8", "f4"), (">f4", "f4"), (">i2", "i2")])
def test_any_image_may_be_its_own_out(dtype, native):
    picture = (np.arange(600).reshape(20, 30) % 7 * 100).astype(dtype)
    expected = image.gaussian(picture.astype(native))
    assert image.gaussian(picture, out=picture) is picture
    assert np.array_equal(picture, expected)


def test_a_channel_of_a_colour_image_is_not_copied():
    colour, out = noise((500, 600, 3), "u1"), np.empty((500, 600), "u1")
    tracemalloc.start()
    image.gaussian(colour[::-1, :, 1], out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 20


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (5, 0)])
def test_an_empty_image_is_refused_as_by_opencv(shape):
    with pytest.raises(cv2.error):
        cv2.GaussianBlur(np.empty(shape, "u1"), (3, 3), 0)
    with pytest.raises(ValueError, match="a side is from 1"):
        image.gaussian(np.empty(shape, "u1"))


GRAY = np.zeros((8, 8), np.uint8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: image.harris(np.zeros((8, 8, 3), "u1")), ValueError, "one channel"),
        (lambda: image.gaussian(np.zeros((8, 8, 65), "u1")), ValueError, "at most 64 channels"),
        (lambda: image.gaussian(GRAY, size=4), ValueError, "must be odd"),
        (lambda: image.gaussian(GRAY, (1, 2, 3)), ValueError, "across and down"),
        (lambda: image.gx(GRAY, border="wrap"), ValueError, "'replicate'"),
        (lambda: image.corners(GRAY, mask=GRAY[1:]), ValueError, "mask has shape"),
        (lambda: image.gaussian(GRAY.astype("i8")), TypeError, "int64"),
        (lambda: image.gaussian(GRAY, -1), ValueError, "sigma"),
        (lambda: image.gaussian(GRAY, np.nan), ValueError, "sigma"),
        (lambda: image.gaussian(GRAY, threads=0), ValueError, "threads is 0"),
        (lambda: image.gaussian(GRAY, threads=5000), ValueError, "1024"),
        (lambda: image.gaussian(GRAY, out=GRAY.astype("i8")), TypeError, "out has dtype int64"),
        (lambda: image.lowpass(np.ma.array(GRAY, mask=True), 2), TypeError, "filled"),
        (lambda: image.gaussian(GRAY, out=GRAY[1:]), ValueError, "out has shape"),
        (lambda: image.highpass(GRAY, 0), ValueError, "sigma"),
        (lambda: image.harris(GRAY, block=0), ValueError, "block is 0"),
        (lambda: image.harris(GRAY, measure="shi"), ValueError, "'harris', 'eigen', 'noble'"),
        (lambda: image.corners(GRAY, quality=0), ValueError, "quality is 0"),
        (lambda: image.corners(GRAY, max=-1), ValueError, "max is -1"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("gain", [2**-90, 2**-60, 2**40])
@pytest.mark.parametrize("measure", ["eigen", "harris"])
def test_corners_of_floats_of_any_range(gain, measure):
    x = noise((60, 80), "u1").astype("f4")
    expected = cv2.goodFeaturesToTrack(x, 9, 0.01, 10, useHarrisDetector=measure == "harris")
    assert np.array_equal(image.corners(x * gain, 9, measure=measure)[:, :2], expected[:, 0])
