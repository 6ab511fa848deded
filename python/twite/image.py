"""Filters, edges and corners of gray images, with the results of OpenCV.

An image has shape (height, width), any strides, and holds uint8, uint16, int16 or float32. Other
floats become float32. Borders are mirrored about their outermost pixels.

`out` receives the result, and may be the image. Its dtype chooses the result's: integers are
rounded and saturated. `threads` defaults to the CPUs allowed, and does not change a result.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twite._arguments import Array, choice, count
from twite._pipelines import Step, apply, list_corners

__all__ = ["canny", "corners", "gaussian", "harris", "highpass", "lowpass", "sobel"]

_Measure = Literal["harris", "eigen", "noble"]
_Window = Literal["box", "gaussian"]

# From twite/image.h.
_GAUSSIAN, _SOBEL, _CANNY, _HARRIS, _CORNERS, _LOWPASS, _HIGHPASS = 1, 4, 5, 6, 7, 8, 9
_MEASURES = {"harris": 0, "eigen": 1, "noble": 2}
_DETERMINANT = 3


def gaussian(
    image: ArrayLike, sigma: float = 0, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """Blurs by `sigma` pixels, as `cv2.GaussianBlur`; 0 is the 3 x 3 kernel.

    Integers keep their dtype, and floats give float32.
    """
    return apply(image, Step(_GAUSSIAN, sigma=float(sigma)), out, threads)


def sobel(
    image: ArrayLike, l2: bool = False, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """The magnitude of the 3 x 3 Sobel gradient: |gx| + |gy|, or with `l2` its length.

    The sum of uint8 is uint8, saturated; give a uint16 `out` to keep it whole. All else is float32.
    """
    return apply(image, Step(_SOBEL, l2=bool(l2)), out, threads)


def canny(
    image: ArrayLike,
    low: float,
    high: float,
    l2: bool = False,
    blur: bool = False,
    *,
    hop: bool = False,
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Edges, as `cv2.Canny`: uint8, with 255 on an edge and 0 elsewhere.

    An edge has a `sobel` magnitude above `low`, and is joined to a pixel above `high`; with `hop`,
    it must touch one. `blur` applies the 3 x 3 Gaussian first.
    """
    step = Step(
        _CANNY, low=float(low), high=float(high), l2=bool(l2), blur=bool(blur), one_hop=bool(hop)
    )
    return apply(image, step, out, threads)


def _scores(block: int, k: float, measure: str, window: str) -> Step:
    number = choice("measure", measure, _MEASURES)
    return Step(
        _HARRIS,
        # To the library, a k of 0 is the default.
        measure=_DETERMINANT if measure == "harris" and k == 0 else number,
        block=count("block", block),
        k=float(k),
        gaussian_window=bool(choice("window", window, {"box": 0, "gaussian": 1})),
    )


def harris(
    image: ArrayLike,
    block: int = 3,
    k: float = 0.04,
    measure: _Measure = "harris",
    *,
    window: _Window = "box",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """A float32 corner score for each pixel, from the gradients in `block` x `block` pixels.

    "harris" is `cv2.cornerHarris`, "eigen" is `cv2.cornerMinEigenVal`, and "noble" is the
    determinant over the trace. Integers count as a share of their type's largest value.
    """
    return apply(image, _scores(block, k, measure, window), out, threads)


def corners(
    image: ArrayLike,
    max: int = 0,
    quality: float = 0.01,
    distance: float = 10,
    *,
    block: int = 3,
    k: float = 0.04,
    measure: _Measure = "eigen",
    window: _Window = "box",
    threads: int | None = None,
) -> NDArray[np.float32]:
    """The corners of `cv2.goodFeaturesToTrack`, strongest first, as rows of (x, y, score).

    Each scores above `quality` times the best, and lies at least `distance` pixels from a stronger
    one. `max` limits their number, unless it is 0. The scores are those of `harris`. Floats whose
    range is too small or large for float32 scores are first scaled to a range between 1 and 2.
    """
    if not quality > 0:
        raise ValueError(f"quality is {quality}; it must be above 0")
    step = Step(
        _CORNERS, quality=float(quality), distance=float(distance), max_corners=count("max", max, 0)
    )
    return list_corners(image, _scores(block, k, measure, window), step, threads)


def lowpass(
    image: ArrayLike, sigma: float, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """A Gaussian blur of `sigma` pixels through the FFT, with periodic borders, as float32.

    Pixels that are not finite are left out of it, and become NaN.
    """
    return apply(image, Step(_LOWPASS, sigma=float(sigma)), out, threads)


def highpass(
    image: ArrayLike, sigma: float, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """The image less its `lowpass`, as float32."""
    return apply(image, Step(_HIGHPASS, sigma=float(sigma)), out, threads)
