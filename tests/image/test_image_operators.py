"""The library's image operators beside OpenCV, numpy and scipy, on every instruction set."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from image_library import library, run, step
from scipy import ndimage
from test_accuracy import TIERS

pytestmark = pytest.mark.unsanitized

SHAPES = [(1, 1), (1, 2), (2, 1), (1, 100), (100, 1), (2, 2), (3, 3), (17, 5), (5, 17), (9, 63)]
SHAPES += [(9, 64), (9, 65), (7, 128), (7, 129), (70, 200), (33, 577)]
SHAPES += [(5, 510), (4, 1025)]


@pytest.fixture(autouse=True, params=TIERS[::-1])
def _isa(request, monkeypatch):
    monkeypatch.setenv("TWITE_ISA", request.param)
    if library().twite_isa().decode() != request.param:
        pytest.skip(f"this CPU has no {request.param}")


def photographs():
    folder = Path(os.environ.get("TWITE_TEST_DATA", "/nowhere"), "images", "photos")
    return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob("*"))]


def texture(rng, shape=(150, 300)):
    smooth = ndimage.gaussian_filter(rng.standard_normal(shape), 2.5)
    return np.clip(128 + 500 * smooth + rng.normal(0, 4, shape), 0, 255).astype(np.uint8)


@pytest.fixture
def pictures(rng):
    return [texture(rng), *photographs()]


@pytest.fixture
def images(rng, pictures):
    """Noise, noise with many ties, the extremes, and pictures."""
    kinds = (256, 1), (4, 20), (2, 255)
    noise = [rng.integers(0, n, shape, np.uint8) * gain for shape in SHAPES for n, gain in kinds]
    return noise + pictures


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_near(actual, expected, share, peak=None):
    assert actual.dtype == np.float32
    peak = np.abs(expected).max() if peak is None else peak
    assert np.abs(actual - expected).max() <= share * peak


def gradients(image, depth=cv2.CV_64F):
    return cv2.Sobel(image, depth, 1, 0), cv2.Sobel(image, depth, 0, 1)


def test_the_small_gaussian(images):
    for image in images:
        for pixels in image, image * np.uint16(257) ^ np.uint16(0x55):
            assert_same(run(pixels, step("gaussian")), cv2.GaussianBlur(pixels, (3, 3), 0))
        floats = image / np.float32(7)
        assert_near(run(floats, step("gaussian")), cv2.GaussianBlur(floats, (3, 3), 0), 1e-6)


@pytest.mark.parametrize("sigma", [1e-3, 0.1, 0.25, 0.5, 0.8, 1.25, 1.4, 2.75, 5, 23.3, 130])
@pytest.mark.sampled
def test_gaussians_of_any_sigma(images, sigma):
    for image in images if sigma < 20 else images[: 3 * len(SHAPES) + 1]:
        blur = step("gaussian", sigma=sigma)
        assert_same(run(image, blur), cv2.GaussianBlur(image, (0, 0), sigma))
        exact = cv2.GaussianBlur(image.astype(np.float64), (0, 0), sigma)
        assert_near(run(image.astype(np.float32), blur), exact, 1e-6, image.max())
        assert np.abs(run(image * np.uint16(257), blur) - 257 * exact).max() < 0.55


def test_sobel(images):
    for image in images:
        gx, gy = gradients(image, cv2.CV_16S)
        assert_same(run(image, step("gx")), gx)
        assert_same(run(image, step("gy")), gy)
        saturated = cv2.add(cv2.convertScaleAbs(gx), cv2.convertScaleAbs(gy))
        assert_same(run(image, step("sobel")), saturated)
        assert_same(run(image, step("sobel", "uint16")), (abs(gx) + abs(gy)).astype(np.uint16))
        assert_near(run(image, step("sobel", l2=1)), np.hypot(*gradients(image)), 2e-7)
        for pixels in image / np.float32(3), image * np.uint16(257), image - np.int16(200):
            gx, gy = gradients(pixels.astype(np.float64))
            peak = 4 * float(np.abs(pixels).max())
            assert_near(run(pixels, step("gx")), gx, 3e-7, peak)
            assert_near(run(pixels, step("gy")), gy, 3e-7, peak)
            assert_near(run(pixels, step("sobel")), abs(gx) + abs(gy), 6e-7, peak)
            assert_near(run(pixels, step("sobel", l2=1)), np.hypot(gx, gy), 6e-7, peak)


THRESHOLDS = [(50, 150), (150, 50), (80, 80), (0, 0), (10.7, 399.5), (-5, 40), (-9, -3), (20, 1e9)]


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize(("low", "high"), THRESHOLDS)
@pytest.mark.sampled
def test_canny(images, low, high, l2):
    for image in images:
        canny = {"low": low, "high": high, "l2": l2}
        assert_same(run(image, step("canny", **canny)), cv2.Canny(image, low, high, L2gradient=l2))
        blurred = cv2.Canny(cv2.GaussianBlur(image, (3, 3), 0), low, high, L2gradient=l2)
        assert_same(run(image, step("canny", blur=1, **canny), threads=3), blurred)


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("u2", 1), ("u2", 256), ("i2", -64), ("f4", 2.0**-100), ("f4", 2.0**90)]
)
def test_canny_takes_thresholds_in_the_units_of_any_type(images, dtype, scale, l2):
    canny = step("canny", low=50 * abs(scale), high=150 * abs(scale), l2=l2)
    for image in images:
        pixels = (image * np.float64(scale)).astype(dtype)
        assert_same(run(pixels, canny), cv2.Canny(image, 50, 150, L2gradient=l2))


def test_one_hop_keeps_the_neighbours_of_strong_pixels(images):
    for image in images:
        weak, strong = cv2.Canny(image, 50, 50), cv2.Canny(image, 150, 150)
        expected = weak & cv2.dilate(strong, np.ones((3, 3), np.uint8))
        assert_same(run(image, step("canny", low=50, high=150, one_hop=1)), expected)


@pytest.mark.parametrize("block", [1, 2, 3, 4, 5, 16])
def test_harris_and_the_smaller_eigenvalue(images, block):
    # Below 3 pixels a side the gradients are all parallel, and the eigenvalue is only rounding.
    for image in images:
        harris = cv2.cornerHarris(image, block, 3, 0.04)
        assert_near(run(image, step("harris", block=block)), harris, 1e-5)
        if block > 1 and min(image.shape) > 3:
            eigen = cv2.cornerMinEigenVal(image, block)
            assert_near(run(image, step("harris", measure="eigen", block=block)), eigen, 1e-4)


def test_the_measures_follow_the_scale_of_the_type(pictures):
    for image in pictures:
        expected = cv2.cornerHarris(image, 3, 3, 0.1)
        for pixels in image * np.uint16(257), image / np.float32(255):
            assert_near(run(pixels, step("harris", k=0.1)), expected, 1e-5)
        # Along straight edges, the determinant is what little is left of a difference.
        determinant = run(image, step("harris", measure="determinant"))
        assert_near(determinant, cv2.cornerHarris(image, 3, 3, 0), 1e-4)


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 2, 1), (1, 4, 6, 4, 1)])
def test_nobles_measure_and_the_gaussian_window(pictures, weights):
    block = len(weights)
    window = np.outer(weights, weights) * (block / sum(weights)) ** 2
    noble = step("harris", measure="noble", block=block, gaussian_window=weights[1] > 1)
    for image in pictures:
        image[:20, :20] = 9
        gx, gy = (gradient / (4 * block * 255) for gradient in gradients(image))
        a, b, c = (ndimage.correlate(p, window, mode="mirror") for p in (gx * gx, gx * gy, gy * gy))
        expected = (a * c - b * b) / np.where(a + c > 0, a + c, 1)
        assert_near(run(image, noble), expected, 1e-5)


def places(corners):
    return [(int(x), int(y)) for x, y, _ in corners]


@pytest.mark.parametrize("harris", [False, True])
@pytest.mark.parametrize(
    ("most", "quality", "distance"), [(0, 0.01, 10), (0, 0.001, 0), (200, 0.05, 2.5), (0, 0.01, 70)]
)
def test_corner_lists_are_those_of_opencv(pictures, most, quality, distance, harris):
    steps = [step("harris")] * harris
    steps += [step("corners", max_corners=most, quality=quality, distance=distance)]
    shared = either = 0
    for image in pictures:
        theirs = cv2.goodFeaturesToTrack(image, most, quality, distance, useHarrisDetector=harris)
        theirs = {(int(x), int(y)) for x, y in theirs.reshape(-1, 2)}
        ours = set(places(run(image, *steps)))
        shared, either = shared + len(ours & theirs), either + len(ours | theirs)
    assert shared >= 0.99 * either > 0


def select_corners(scores, quality, distance):
    high = scores > np.float32(quality * float(scores.max()))
    tops = high & (scores > 0) & (scores == ndimage.maximum_filter(scores, 3))
    ys, xs = np.nonzero(tops[1:-1, 1:-1])
    chosen = []
    for _, y, x in sorted(zip(scores[ys + 1, xs + 1], ys + 1, xs + 1, strict=True), reverse=True):
        if all((x - u) ** 2 + (y - v) ** 2 >= distance**2 for u, v in chosen):
            chosen.append((x, y))
    return chosen


@pytest.mark.parametrize("distance", [0, 1, 1.2, 5, 1e300])
def test_corners_are_chosen_by_score_then_place(images, distance):
    board = (np.indices((70, 140)) // 7).sum(axis=0).astype(np.uint8) % 2 * 255
    for image in [*images[:42], board]:
        scores = run(image, step("harris", measure="eigen"))
        corners = run(image, step("corners", quality=0.2, distance=distance))
        assert places(corners) == select_corners(scores, 0.2, min(distance, 1e9))
        assert_same(corners["score"], scores[corners["y"], corners["x"]])


def low_pass(image, sigma):
    fy, fx = np.meshgrid(*map(np.fft.fftfreq, image.shape), indexing="ij")
    gain = np.exp(-2 * np.pi**2 * sigma**2 * (fx**2 + fy**2))
    return np.fft.ifft2(np.fft.fft2(image.astype(np.float64)) * gain).real


@pytest.mark.parametrize("sigma", [0.3, 3, 400])
def test_fft_filters_at_any_size(rng, images, sigma):
    for image in [*images[: 3 * len(SHAPES)], texture(rng, (211, 1009)), texture(rng, (3, 40000))]:
        for pixels in image, image * np.float32(1e-20), image - np.int16(99):
            low, peak = low_pass(pixels, sigma), float(np.abs(pixels).max())
            assert_near(run(pixels, step("lowpass", sigma=sigma)), low, 2e-6, peak)
            assert_near(run(pixels, step("highpass", sigma=sigma)), pixels - low, 2e-6, peak)


def test_fft_filters_leave_out_what_is_not_finite(rng):
    image = texture(rng).astype(np.float32)
    image[0, 0], image[70:80, 100:130], image[-1, -1] = np.nan, np.nan, np.inf
    finite = np.isfinite(image)
    expected = low_pass(np.where(finite, image, 0), 3) / low_pass(finite, 3)
    for name, wanted in ("lowpass", expected), ("highpass", image - expected):
        result = run(image, step(name, sigma=3))
        assert_same(np.isnan(result), ~finite)
        assert_near(result[finite], wanted[finite], 1e-5, 255)


@pytest.mark.parametrize("spoiler", [np.nan, -np.nan, np.inf])
def test_a_nan_spoils_only_its_neighbourhood(rng, spoiler):
    clean = texture(rng).astype(np.float32)
    clean[50:90, 100:140] = 128
    spoiled = clean.copy()
    spoiled[70, 120] = spoiler
    for reach, operator in [
        (1, step("gaussian")),
        (8, step("gaussian", sigma=2)),
        (1, step("sobel", l2=1)),
        (2, step("harris", measure="noble")),
        (2, step("canny", low=50, high=150)),
    ]:
        differs = run(spoiled, operator) != run(clean, operator)
        differs[70 - reach : 71 + reach, 120 - reach : 121 + reach] = False
        assert not differs.any()
    assert_same(run(spoiled, step("corners")), run(clean, step("corners")))


def test_a_chain_is_its_steps_one_after_another(rng):
    steps = [
        step("gaussian", sigma=1.4),
        step("highpass", "int16", sigma=9),
        step("sobel", "uint8"),
    ]
    steps += [step("canny", "uint16", low=20, high=60), step("gaussian"), step("harris")]
    image = expected = texture(rng)
    for count, last in enumerate(steps, 1):
        expected = run(expected, last)
        assert expected.any()
        assert_same(run(image, *steps[:count]), expected)
