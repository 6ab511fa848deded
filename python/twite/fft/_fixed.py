"""Transforms in 16-bit block floating point."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twite import _core
from twite._arguments import Array, Handle, check_out
from twite._cache import Cache
from twite.fft._options import Norm, norm_number, worker_count

_plans = Cache[tuple[Handle, int, int]]()


@dataclass(frozen=True, eq=False)
class Fixed:
    """Integers that share exponents.

    `numbers` has shape (..., n) if `real`, and otherwise (..., n, 2), with the real part first.
    They go in pairs, and pair i is scaled by 2 ** exponents[..., i % exponents.shape[-1]].
    """

    numbers: NDArray[np.int16]
    exponents: NDArray[np.int16]
    real: bool

    def to_float(self) -> Array:
        """The values that they stand for, as float64 or complex128 of shape (..., n)."""
        shape = self.numbers.shape
        pairs = self.numbers.reshape(*shape[:-1], shape[-1] // 2, 2) if self.real else self.numbers
        blocks = np.arange(pairs.shape[-2]) % self.exponents.shape[-1]
        values = np.ldexp(pairs.astype(np.float64, order="C"), self.exponents[..., blocks, None])
        return values.reshape(shape) if self.real else values[..., 0] + 1j * values[..., 1]


def fixed(
    x: ArrayLike | Fixed,
    *,
    real: bool = False,
    inverse: bool = False,
    norm: Norm = None,
    workers: int | None = None,
    out: NDArray[np.int16] | None = None,
) -> Fixed:
    """The Fourier transform in 16-bit fixed point, which never wraps, and has the same bits on
    every CPU.

    `x` holds int8 or int16, or is an earlier result. Its last axis is transformed, whose length is
    a power of two from 16 to 2^22. A complex array has one more axis, of real and imaginary parts.
    With `real`, n real numbers give n // 2 + 1 complex ones, or the other way round if `inverse`.
    `out` receives the result's numbers. Arrays that are not packed are copied.

    >>> fixed(np.ones(16, np.int8), real=True).to_float()[:2]
    array([16.+0.j,  0.+0.j])
    """
    source = np.asarray(x.numbers if isinstance(x, Fixed) else x)
    if source.dtype.kind != "i" or source.itemsize > 2:
        raise TypeError(f"x has dtype {source.dtype}; fixed point takes int8 or int16")
    takes_real, gives_real = real and not inverse, real and inverse
    if isinstance(x, Fixed) and x.real != takes_real:
        raise ValueError(
            f"x is {'real' if x.real else 'complex'}, which this transform cannot take"
        )
    if takes_real and source.ndim < 1:
        raise ValueError("x is a single number")
    if not takes_real and (source.ndim < 2 or source.shape[-1] != 2):
        raise ValueError(f"x has shape {source.shape}; give (..., n, 2), or real=True")
    *batch, given = source.shape if takes_real else source.shape[:-1]
    length = max(2 * (given - 1), 0) if gives_real else given
    shape = (*batch, length) if gives_real else (*batch, length // 2 + 1 if real else length, 2)
    if out is not None:
        check_out(out, shape, np.dtype(np.int16))
    source = np.ascontiguousarray(source, source.dtype.newbyteorder("="))
    is_direct = out is not None and out.flags.c_contiguous and not np.may_share_memory(source, out)
    target = out if out is not None and is_direct else np.empty(shape, np.int16)

    options = (
        length,
        max(math.prod(batch), 1),
        real,
        inverse,
        norm_number(norm),
        worker_count(workers),
    )
    key = source.shape, source.itemsize, options
    entry = _plans.entries.get(key)
    plan, source_blocks, blocks = entry[0] if entry else _core.fixed_plan(source, target, *options)
    if not entry:
        _plans.put(key, (plan, source_blocks, blocks), 16 * length * options[-1])
    exponents = np.empty((*batch, blocks), np.int16)
    scales = np.ascontiguousarray(x.exponents, np.int16) if isinstance(x, Fixed) else None
    if scales is not None and scales.shape != (*batch, source_blocks):
        raise ValueError(f"x.exponents has shape {scales.shape}, not {(*batch, source_blocks)}")
    if target.size:
        _core.fft_execute(plan, source, target, scales, exponents)
    if out is not None and not is_direct:
        out[...] = target
    return Fixed(target if out is None else out, exponents, gives_real)
