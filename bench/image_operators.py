"""The operators of the image benchmark: Twite's steps, and the calls that do the same in OpenCV."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from image_library import Image, Step, step

Peer = Callable[[], Image]
HIGH_PASS_SIGMA = 3.0


@dataclass(frozen=True)
class Operator:
    label: str
    dtype: str
    step: Step
    # Makes the ways to do it, which reuse their outputs. The quickest one counts.
    peers: Callable[[Image], list[Peer]]
    tolerance: float = 0  # A share of the peak.
    moves_memory: bool = False  # It is also compared with memcpy.
    in_colour: bool = False


def like(image: Image, dtype: str | None = None) -> Image:
    return np.zeros(image.shape, dtype or image.dtype)


def canny(blur: bool = False, l2: bool = False) -> Callable[[Image], list[Peer]]:
    def peers(image: Image) -> list[Peer]:
        blurred, edges = like(image), like(image)

        def call() -> Image:
            source = cv2.GaussianBlur(image, (3, 3), 0, blurred) if blur else image
            return cv2.Canny(source, 50, 150, edges, L2gradient=l2)

        return [call]

    return peers


def harris(image: Image) -> list[Peer]:
    scores = like(image, "f4")
    return [lambda: cv2.cornerHarris(image, 3, 3, 0.04, scores)]


def corners(image: Image) -> list[Peer]:
    return [lambda: cv2.goodFeaturesToTrack(image, 0, 0.01, 10)]


def gaussian(sigma: float) -> Callable[[Image], list[Peer]]:
    def peers(image: Image) -> list[Peer]:
        blurred, size = like(image), (0, 0) if sigma else (3, 3)
        return [lambda: cv2.GaussianBlur(image, size, sigma, blurred)]

    return peers


def colour_blur(size: int) -> Operator:
    def peers(image: Image) -> list[Peer]:
        blurred = like(image)
        return [lambda: cv2.GaussianBlur(image, (size, size), 0, blurred)]

    label = f"Gaussian {size} x {size}, RGB u8"
    return Operator(label, "u1", step("gaussian", taps=size), peers, 0, True, in_colour=True)


def sobel_of_bytes(image: Image) -> list[Peer]:
    gx, gy, x, y = like(image, "i2"), like(image, "i2"), like(image), like(image)

    def add(first: Image, second: Image) -> Image:
        return cv2.add(cv2.convertScaleAbs(first, x), cv2.convertScaleAbs(second, y), x)

    return [
        lambda: add(cv2.Sobel(image, cv2.CV_16S, 1, 0, gx), cv2.Sobel(image, cv2.CV_16S, 0, 1, gy)),
        lambda: add(*cv2.spatialGradient(image, gx, gy)),
    ]


def sobel_of_floats(image: Image) -> list[Peer]:
    gx, gy = like(image), like(image)
    return [
        lambda: cv2.magnitude(cv2.Sobel(image, -1, 1, 0, gx), cv2.Sobel(image, -1, 0, 1, gy), gx)
    ]


def high_pass_factors(fy: Image, fx: Image) -> Image:
    return np.asarray(1 - np.exp(-2 * np.pi**2 * HIGH_PASS_SIGMA**2 * (fx**2 + fy**2)))


def exact_high_pass(image: Image) -> Image:
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    spectrum = np.fft.rfft2(image.astype(np.float64)) * high_pass_factors(fy, fx)
    return np.fft.irfft2(spectrum, image.shape)


def high_pass(image: Image) -> list[Peer]:
    """The real transform, whose packed bins are multiplied by a ready table, for an even width."""
    height, width = image.shape
    fy = np.repeat(np.fft.fftfreq(height)[:, None], width, axis=1)
    fy[:, [0, -1]] = ((np.arange(height) + 1) // 2 / height)[:, None]
    factors = high_pass_factors(fy, (np.arange(width) + 1) // 2 / width) / image.size
    table, bins = factors.astype(np.float32), like(image)
    flags = cv2.DFT_INVERSE | cv2.DFT_REAL_OUTPUT
    return [lambda: cv2.dft(cv2.multiply(cv2.dft(image, bins), table, bins), bins, flags)]


OPERATORS = [
    Operator("Canny, u8", "u1", step("canny", low=50, high=150), canny()),
    Operator("Canny with blur", "u1", step("canny", low=50, high=150, blur=1), canny(blur=True)),
    Operator("Canny in L2", "u1", step("canny", low=50, high=150, l2=1), canny(l2=True)),
    Operator("Harris, u8", "u1", step("harris"), harris, 1e-5),
    Operator("Harris, f32", "f4", step("harris"), harris, 1e-5),
    # A smooth picture has many scores that tie but for their rounding.
    Operator("corner list, u8", "u1", step("corners", distance=10), corners, 0.03),
    Operator("Gaussian 3 x 3, u8", "u1", step("gaussian"), gaussian(0), 0, True),
    Operator("Gaussian, sigma 1.4, u8", "u1", step("gaussian", sigma=1.4), gaussian(1.4)),
    Operator("Gaussian, sigma 5, u8", "u1", step("gaussian", sigma=5), gaussian(5)),
    *map(colour_blur, (3, 5, 7)),
    Operator("Gaussian 3 x 3, f32", "f4", step("gaussian"), gaussian(0), 1e-6, True),
    Operator("Sobel L1, u8", "u1", step("sobel"), sobel_of_bytes, 0, True),
    Operator("Sobel L2, f32", "f4", step("sobel", l2=1), sobel_of_floats, 1e-6, True),
    Operator("FFT high-pass, f32", "f4", step("highpass", sigma=HIGH_PASS_SIGMA), high_pass, 1e-5),
]
