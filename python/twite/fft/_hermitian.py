"""The transforms of signals whose spectra are real. They are the real transforms, run the other
way on the conjugates."""

import numpy as np
from numpy.typing import ArrayLike

from twite._arguments import Array
from twite.fft._functions import irfft, irfftn, rfft, rfftn
from twite.fft._options import Norm
from twite.fft._plan import Integers, Plan


def _opposite(norm: Norm) -> Norm:
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def hfft(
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
    """The real spectrum of a Hermitian signal, from its first half, as `scipy.fft.hfft`."""
    return irfft(np.conj(x), n, axis, _opposite(norm), overwrite_x, workers, plan=plan, out=out)


def ihfft(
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
    """The inverse of `hfft`."""
    bins = rfft(x, n, axis, _opposite(norm), overwrite_x, workers, plan=plan, out=out)
    np.conj(bins, out=bins)
    return bins


def hfftn(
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
    """The `hfft` over `axes`, of which the last is the halved one."""
    return irfftn(np.conj(x), s, axes, _opposite(norm), overwrite_x, workers, plan=plan, out=out)


def ihfftn(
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
    """The inverse of `hfftn`."""
    bins = rfftn(x, s, axes, _opposite(norm), overwrite_x, workers, plan=plan, out=out)
    np.conj(bins, out=bins)
    return bins


def hfft2(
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
    """`hfftn` over the last two axes."""
    return irfftn(np.conj(x), s, axes, _opposite(norm), overwrite_x, workers, plan=plan, out=out)


def ihfft2(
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
    """`ihfftn` over the last two axes."""
    bins = rfftn(x, s, axes, _opposite(norm), overwrite_x, workers, plan=plan, out=out)
    np.conj(bins, out=bins)
    return bins
