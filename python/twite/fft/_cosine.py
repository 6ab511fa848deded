"""The cosine and sine transforms of scipy.fft."""

from operator import index

import numpy as np
from numpy.typing import ArrayLike

from twite._arguments import Array, check_out, same_elements
from twite.fft._cached import cached_plan, one_length
from twite.fft._options import Norm
from twite.fft._plan import Integers, integers

_LengthsAndAxes = tuple[tuple[int, ...] | None, tuple[int, ...] | None]


def _one_axis(n: int | None, axis: int) -> _LengthsAndAxes:
    return None if n is None else one_length(n), (index(axis),)


def _transform(
    kind: str,
    x: ArrayLike,
    type: int,
    where: _LengthsAndAxes,
    norm: Norm,
    overwrite_x: bool,
    workers: int | None,
    orthogonalize: bool | None,
    out: Array | None,
) -> Array:
    x = np.asarray(x)
    plan = cached_plan(kind, x.real, *where, norm, workers, type, orthogonalize)
    if overwrite_x and out is None and plan._fits and x.flags.carray:
        out = x
    if x.dtype.kind != "c":
        return plan._run(x, out)
    dtype = np.result_type(plan.output_dtype, np.complex64)
    if out is None:
        out = np.empty(plan.output_shape, dtype)
    check_out(out, plan.output_shape, dtype)
    if np.may_share_memory(x, out) and not (x.shape == out.shape and same_elements(x, out)):
        x = x.copy()
    plan._run(x.real, out.real)
    plan._run(x.imag, out.imag)
    return out


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The cosine transform of `type` 1 to 4 along one axis, as `scipy.fft.dct`.

    `orthogonalize` scales the ends so that the transform is orthogonal. By default it does so only
    with `norm="ortho"`. The two parts of complex input are transformed apart. The rest is as in
    `fft`.
    """
    where = _one_axis(n, axis)
    return _transform("dct", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The inverse of the `dct` of this `type`."""
    where = _one_axis(n, axis)
    return _transform("idct", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The sine transform, with the arguments of `dct`."""
    where = _one_axis(n, axis)
    return _transform("dst", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The inverse of the `dst` of this `type`."""
    where = _one_axis(n, axis)
    return _transform("idst", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The `dct` over `axes`, by default all, which are first cut or padded to the lengths `s`."""
    where = integers("shape", s), integers("axes", axes)
    return _transform("dct", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The inverse of `dctn`."""
    where = integers("shape", s), integers("axes", axes)
    return _transform("idct", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The `dst` over `axes`, as in `dctn`."""
    where = integers("shape", s), integers("axes", axes)
    return _transform("dst", x, type, where, norm, overwrite_x, workers, orthogonalize, out)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    out: Array | None = None,
) -> Array:
    """The inverse of `dstn`."""
    where = integers("shape", s), integers("axes", axes)
    return _transform("idst", x, type, where, norm, overwrite_x, workers, orthogonalize, out)
