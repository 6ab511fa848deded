"""The Fourier transforms of scipy.fft."""

from operator import index

import numpy as np
from numpy.typing import ArrayLike

from twite._arguments import Array
from twite.fft._cached import cached_plan, one_length
from twite.fft._options import Norm
from twite.fft._plan import Integers, Plan, integers


def _transform(
    kind: str,
    x: ArrayLike,
    s: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: Norm,
    overwrite_x: bool,
    workers: int | None,
    given: Plan | None,
    out: Array | None,
) -> Array:
    x = np.asarray(x)
    plan = cached_plan(kind, x, s, axes, norm, workers)
    if given is not None:
        if not isinstance(given, Plan) or given._problem() != plan._problem():
            raise ValueError("plan is not a twite.fft.Plan for this transform and this array")
        plan = given
    if overwrite_x and out is None and plan._fits and not plan._real and x.flags.carray:
        out = x
    return plan._run(x, out)


def fft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The Fourier transform along one axis, as `scipy.fft.fft`.

    The axis is first cut or padded with zeros to `n`. float16, float32 and complex64 give
    complex64, and other types complex128. `workers` is the number of threads: 1 by default, and -1
    for every CPU. `out` receives the result, and may be `x`.
    """
    s = None if n is None else one_length(n)
    return _transform("fft", x, s, (index(axis),), norm, overwrite_x, workers, plan, out)


def ifft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fft`, with the same arguments."""
    s = None if n is None else one_length(n)
    return _transform("ifft", x, s, (index(axis),), norm, overwrite_x, workers, plan, out)


def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The first n // 2 + 1 bins of the `fft` of real input."""
    s = None if n is None else one_length(n)
    return _transform("rfft", x, s, (index(axis),), norm, overwrite_x, workers, plan, out)


def irfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `rfft`: `n` real numbers, by default 2 (m - 1) from m bins."""
    x = np.asarray(x)
    if n is None and x.shape[axis] == 1:
        n = 0  # SciPy refuses a single bin here, though not in irfftn.
    s = None if n is None else one_length(n)
    return _transform("irfft", x, s, (index(axis),), norm, overwrite_x, workers, plan, out)


def fftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The Fourier transform over `axes`, by default all, as `scipy.fft.fftn`.

    They are first cut or padded with zeros to the lengths `s`. The rest is as in `fft`.
    """
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("fft", x, s, axes, norm, overwrite_x, workers, plan, out)


def ifftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `fftn`, with the same arguments."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("ifft", x, s, axes, norm, overwrite_x, workers, plan, out)


def rfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The `fftn` of real input, with n // 2 + 1 bins along the last of the axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("rfft", x, s, axes, norm, overwrite_x, workers, plan, out)


def irfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """The inverse of `rfftn`. `s` is the shape of the real result along the axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("irfft", x, s, axes, norm, overwrite_x, workers, plan, out)


def fft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """`fftn` over the last two axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("fft", x, s, axes, norm, overwrite_x, workers, plan, out)


def ifft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """`ifftn` over the last two axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("ifft", x, s, axes, norm, overwrite_x, workers, plan, out)


def rfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """`rfftn` over the last two axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("rfft", x, s, axes, norm, overwrite_x, workers, plan, out)


def irfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Plan | None = None,
    out: Array | None = None,
) -> Array:
    """`irfftn` over the last two axes."""
    s, axes = integers("shape", s), integers("axes", axes)
    return _transform("irfft", x, s, axes, norm, overwrite_x, workers, plan, out)
