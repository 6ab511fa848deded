"""Filters, edges and corners, with the results of OpenCV.

An image has shape (height, width), any strides, and holds uint8, uint16, int16 or float32. Other
floats become float32. All but `canny`, `harris` and `corners` also take (height, width, channels),
and filter each channel apart.

`border` says what stands outside a row abcd, by OpenCV's names: "reflect_101" is cb|abcd|cb,
"reflect" ba|abcd|dc, "replicate" aa|abcd|dd and "constant" 00|abcd|00.

`out` receives the result, and may be the image. Its dtype chooses the result's: integers are
rounded and saturated. `threads` defaults to the CPUs allowed, and does not change a result.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twite._arguments import Array, choice, count
from twite._pipelines import Step, apply, apply_to_each_channel, list_corners

__all__ = ["canny", "corners", "gaussian", "gx", "gy", "harris", "highpass", "lowpass", "sobel"]

_Measure = Literal["harris", "eigen", "noble"]
_Window = Literal["box", "gaussian"]
_Border = Literal["reflect_101", "reflect", "replicate", "constant"]

# From twite/image.h.
_GAUSSIAN, _GX, _GY, _SOBEL, _CANNY, _HARRIS, _CORNERS, _LOWPASS, _HIGHPASS = range(1, 10)
_BORDERS = {"reflect_101": 0, "reflect": 1, "replicate": 2, "constant": 3}
_MEASURES = {"harris": 0, "eigen": 1, "noble": 2}
_DETERMINANT = 3
_MOST_TAPS = 8001


def _across_and_down(name: str, value: Any) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) and not getattr(value, "ndim", 0):
        return value, value
    if len(value) != 2:
        raise ValueError(f"{name} is {value!r:.60}; give a number, or two: across and down")
    return value[0], value[1]


def _taps(size: int | tuple[int, int]) -> list[int]:
    taps = [count("size", each, 0) for each in _across_and_down("size", size)]
    if any(taps) and not all(each % 2 and each <= _MOST_TAPS for each in taps):
        raise ValueError(f"size is {size}; it must be odd both ways, and at most {_MOST_TAPS}")
    return taps


def gaussian(
    image: ArrayLike,
    sigma: float | tuple[float, float] = 0,
    *,
    size: int | tuple[int, int] = 0,
    border: _Border = "reflect_101",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Blurs by `sigma` pixels with a kernel of odd `size`, as `cv2.GaussianBlur`.

    Each follows the other if it is 0, and with neither the kernel is 3 x 3. A pair is (x, y), as in
    OpenCV, where a sigma of 0 for y is that of x. To leave one direction alone, give it a size of
    1. Integers keep their dtype, and floats give float32.
    """
    sigma_x, sigma_y = map(float, _across_and_down("sigma", sigma))
    taps, taps_y = _taps(size)
    edge = choice("border", border, _BORDERS)
    step = Step(_GAUSSIAN, sigma=sigma_x, sigma_y=sigma_y, taps=taps, taps_y=taps_y, border=edge)
    return apply(image, step, out, threads, takes_colour=True)


def gx(
    image: ArrayLike,
    *,
    border: _Border = "reflect_101",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The signed 3 x 3 Sobel gradient, rightwards: int16 from uint8, and otherwise float32."""
    step = Step(_GX, border=choice("border", border, _BORDERS))
    return apply(image, step, out, threads, takes_colour=True)


def gy(
    image: ArrayLike,
    *,
    border: _Border = "reflect_101",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The same downwards."""
    step = Step(_GY, border=choice("border", border, _BORDERS))
    return apply(image, step, out, threads, takes_colour=True)


def sobel(
    image: ArrayLike,
    l2: bool = False,
    *,
    border: _Border = "reflect_101",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The magnitude of the 3 x 3 Sobel gradient: |gx| + |gy|, or with `l2` its length.

    The sum of uint8 is uint8, saturated; give a uint16 `out` to keep it whole. All else is float32.
    """
    step = Step(_SOBEL, l2=bool(l2), border=choice("border", border, _BORDERS))
    return apply(image, step, out, threads, takes_colour=True)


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
    mask: ArrayLike | None = None,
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
    With a `mask`, only the pixels where it is not 0 count, also for the best score.
    """
    if not quality > 0:
        raise ValueError(f"quality is {quality}; it must be above 0")
    step = Step(
        _CORNERS, quality=float(quality), distance=float(distance), max_corners=count("max", max, 0)
    )
    return list_corners(image, _scores(block, k, measure, window), step, mask, threads)


def lowpass(
    image: ArrayLike, sigma: float, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """A Gaussian blur of `sigma` pixels through the FFT, with periodic borders, as float32.

    Pixels that are not finite are left out of it, and become NaN.
    """
    return apply_to_each_channel(image, Step(_LOWPASS, sigma=float(sigma)), out, threads)


def highpass(
    image: ArrayLike, sigma: float, *, out: Array | None = None, threads: int | None = None
) -> Array:
    """The image less its `lowpass`, as float32."""
    return apply_to_each_channel(image, Step(_HIGHPASS, sigma=float(sigma)), out, threads)
