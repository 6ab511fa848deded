"""Channels, sizes, borders and masks, against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layouts import blank, filled, noise

from twite import image

BORDERS = ["reflect_101", "reflect", "replicate", "constant"]
SHAPES = st.tuples(st.integers(1, 20), st.integers(1, 90), st.sampled_from([2, 3, 3, 4]))


def their(border):
    return {"borderType": getattr(cv2, f"BORDER_{border.upper()}")}


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 11, (3, 7), (15, 1)])
@pytest.mark.parametrize("sigma", [(0, 0), (1.2, 0), (0.6, 9)])
def test_blurs_of_bytes_have_opencvs_bits(border, size, sigma):
    for shape in (1, 1, 3), (2, 3, 4), (9, 70), (5, 3073), (7, 1025, 3), (300, 700, 3):
        x = noise(shape, "u1")
        x[: len(x) // 2, : x.shape[1] // 2] = 255
        ksize = np.broadcast_to(size, 2).tolist()
        expected = cv2.GaussianBlur(x, ksize, sigma[0], sigmaY=sigma[1], **their(border))
        assert np.array_equal(image.gaussian(x, sigma, size=size, border=border), expected)
        image.gaussian(x, sigma, size=size, border=border, out=x, threads=3)
        assert np.array_equal(x, expected)


@given(st.data(), st.sampled_from(BORDERS), st.sampled_from([(0, 5), ((2, 0.7), 0), (3, (9, 3))]))
def test_blurs_of_floats_in_any_layout(data, border, kernel):
    sigma, size = kernel
    x = data.draw(filled(data.draw(SHAPES), "f4"))
    sigma_x, sigma_y = np.broadcast_to(sigma, 2).tolist()
    ksize = np.broadcast_to(size, 2).tolist()
    expected = cv2.GaussianBlur(
        x.astype("f8", "C"), ksize, sigma_x, sigmaY=sigma_y, **their(border)
    )
    out = data.draw(blank(x.shape, "f4"))
    assert image.gaussian(x, sigma, size=size, border=border, out=out) is out
    np.testing.assert_allclose(out, expected, rtol=0, atol=1e-6 * np.abs(x).max())


@given(st.data(), st.sampled_from(BORDERS), st.sampled_from(["u1", "i2"]), st.booleans())
def test_gradients_are_signed_and_exact(data, border, dtype, is_gray):
    x = data.draw(filled(data.draw(SHAPES)[: 3 - is_gray], dtype))
    gx, gy = (cv2.Sobel(x.astype("f8", "C"), -1, *way, **their(border)) for way in ((1, 0), (0, 1)))
    signed = "i2" if dtype == "u1" else "f4"
    norm = np.abs(gx) + np.abs(gy)
    for function, expected in (
        (image.gx, gx.astype(signed)),
        (image.gy, gy.astype(signed)),
        (image.sobel, np.minimum(norm, 255).astype("u1") if dtype == "u1" else norm.astype("f4")),
    ):
        np.testing.assert_array_equal(function(x, border=border), expected, strict=True)
    np.testing.assert_allclose(image.sobel(x, True, border=border), np.hypot(gx, gy), rtol=3e-7)


def test_fft_filters_take_each_channel_apart():
    x = noise((20, 30, 3), "u1")
    expected = np.dstack([image.highpass(x[..., channel].copy(), 2) for channel in range(3)])
    assert np.array_equal(image.highpass(x, 2), expected)


def test_a_mask_sets_where_corners_are_and_what_they_are_measured_by():
    x = np.zeros((300, 900), "u1")
    x[20:60, 30:90], x[100:200, 500:700] = 255, 12
    x = cv2.GaussianBlur(x + noise(x.shape, "u1") // 200 * (x < 255).astype("u1"), (3, 3), 0)
    mask = np.zeros(x.shape, bool)
    mask[:, 400:] = True
    for wanted in mask, None:  # The cached pipeline must forget it.
        as_bytes = None if wanted is None else wanted.astype("u1")
        expected = cv2.goodFeaturesToTrack(x, 0, 0.3, 10, mask=as_bytes).reshape(-1, 2)
        found = image.corners(x, quality=0.3, mask=wanted, threads=3)[:, :2]
        assert len(found) == 4
        assert sorted(found.tolist()) == sorted(expected.tolist())
