"""A transform of arrays of one shape and type."""

import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twite import _core
from twite._arguments import Array, Handle, check_out, choice, count, same_elements
from twite.fft._options import Norm, norm_number, worker_count

Integers = SupportsIndex | Iterable[SupportsIndex] | None

# The twite_fft_kind of type 1, or 0 for a Fourier transform.
_KINDS = {"fft": 0, "ifft": 0, "rfft": 0, "irfft": 0, "dct": 1, "idct": 1, "dst": 5, "idst": 5}
_TYPES = {1: 0, 2: 1, 3: 2, 4: 3}
_MOST_LAYOUTS = 4


def integers(name: str, values: Integers) -> tuple[int, ...] | None:
    if values is None:
        return None
    try:
        return tuple(map(operator.index, values if np.iterable(values) else (values,)))
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def is_long_double(dtype: np.dtype[Any]) -> bool:
    return dtype.char in "gG"


def _lengths_and_axes(
    shape: tuple[int, ...], s: tuple[int, ...] | None, axes: tuple[int, ...] | None
) -> tuple[list[int], list[int]]:
    rank = len(shape)
    if axes is None:
        if s is not None and len(s) > rank:
            raise ValueError("shape requires more axes than are present")
        axes = tuple(range(0 if s is None else rank - len(s), rank))
    for axis in axes:
        if not -rank <= axis < rank:
            raise np.exceptions.AxisError(f"axes exceeds dimensionality of input: {axis} of {rank}")
    positive = [axis % rank for axis in axes]
    if len(set(positive)) < len(axes):
        raise ValueError("all axes must be unique")
    if s is not None and axes and len(s) != len(axes):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    given = s if s and axes else [-1] * len(axes)
    lengths = [shape[axis] if n == -1 else n for n, axis in zip(given, positive, strict=True)]
    if any(length < 1 for length in lengths):
        raise ValueError(f"invalid number of data points ({lengths}) specified")
    return lengths, positive


def _scratch_in_lines(length: int) -> int:
    """A guess at the tables and one workspace. A prime above 61 takes Bluestein's method."""
    return 2 if pow(math.factorial(61), length.bit_length(), length) == 0 else 8


def _in_whole_elements(array: Array) -> bool:
    return all(stride % array.itemsize == 0 for stride in array.strides)


class Plan:
    """A transform that is made once and called many times, from any number of threads.

    `kind` is "fft", "rfft", "dct" or "dst", or one of those after an "i". `shape` and `dtype` are
    the input's, which is real for all but "fft", "ifft" and "irfft". The other arguments are those
    of `fftn` and `dctn`, so every axis is transformed unless `s` or `axes` says otherwise. Unlike
    the plans that the functions cache, it keeps its tables for as long as it lives.

    >>> plan = Plan("rfft", (100, 4096), np.float32, axes=-1)
    >>> plan(np.zeros((100, 4096), np.float32)).shape
    (100, 2049)
    """

    def __init__(
        self,
        kind: str,
        shape: SupportsIndex | Iterable[SupportsIndex],
        dtype: DTypeLike,
        *,
        s: Integers = None,
        axes: Integers = None,
        norm: Norm = None,
        workers: int | None = None,
        type: int = 2,
        orthogonalize: bool | None = None,
    ) -> None:
        self._kind = choice("kind", kind, _KINDS)
        if self._kind:
            self._kind += choice("type", type, _TYPES)
        self._orthogonalize = 0 if orthogonalize is None else 1 if orthogonalize else -1
        #: Those of the input, and of the result.
        self.shape = tuple(count("a dimension", n, 0) for n in integers("shape", shape) or ())
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        if is_long_double(self.dtype):
            raise TypeError("long double is not supported; convert to float64 or complex128")
        if (kind == "rfft" or self._kind) and self.dtype.kind == "c":
            raise TypeError("x must be a real sequence")
        s = integers("shape", s)
        lengths, self._axes = _lengths_and_axes(self.shape, s, integers("axes", axes))
        self._real, self._inverse = "r" in kind, kind.startswith("i")
        if self._real and not lengths:
            raise ValueError("at least 1 axis must be transformed")
        if kind == "irfft" and s is None:
            lengths[-1] = max(2 * (lengths[-1] - 1), 1)
        self._norm, self._threads = norm_number(norm), worker_count(workers)

        signal = list(self.shape)
        for axis, length in zip(self._axes, lengths, strict=True):
            signal[axis] = count("a length", length)
        bins = signal.copy()
        if self._real:
            bins[self._axes[-1]] = lengths[-1] // 2 + 1
        single = self.dtype.char in "efF"
        real_type = np.dtype("f" if single else "d")
        bin_type = real_type if self._kind else np.dtype("F" if single else "D")
        signal_type = real_type if self._real else bin_type
        sides: list[tuple[tuple[int, ...], np.dtype[Any]]]
        sides = [(tuple(signal), signal_type), (tuple(bins), bin_type)]
        self._source_shape, self._source_dtype = sides[self._inverse]
        self.output_shape, self.output_dtype = sides[not self._inverse]
        if not lengths:
            self.output_dtype = self.dtype

        longest = max(lengths, default=1)
        lines = max(math.prod(signal) // longest, 1)
        scratch = _scratch_in_lines(longest) * longest * min(self._threads, lines)
        if self._kind:
            scratch *= 4  # The FFT is complex or of twice the length, and the tables are in double.
        copy = math.prod(bins) if kind == "irfft" and len(lengths) > 1 else 0
        self._bytes = (scratch + copy) * bin_type.itemsize
        self._is_idle = not lengths or 0 in signal
        self._fits = (self.shape, self.dtype) == (self._source_shape, self._source_dtype)
        self._by_strides: dict[tuple[tuple[int, ...], tuple[int, ...]], Handle] = {}

    def __call__(self, x: ArrayLike, out: Array | None = None) -> Array:
        """Transforms `x`, which has the plan's shape and dtype and any strides.

        `out` has `output_shape` and `output_dtype`, and may be `x` or overlap it.
        """
        x = np.asarray(x)
        if x.shape != self.shape or x.dtype != self.dtype:
            raise ValueError(
                f"the plan is for {self.dtype} of shape {self.shape}, not {x.dtype} of {x.shape}"
            )
        return self._run(x, out)

    def _problem(self) -> tuple[object, ...]:
        sides = self.shape, self.dtype, self.output_shape, self.output_dtype
        return *sides, self._axes, self._real, self._inverse, self._norm, self._kind

    def _run(self, x: Array, out: Array | None) -> Array:
        if out is None:
            out = np.empty(self.output_shape, self.output_dtype)
            overlaps = False
        else:
            check_out(out, self.output_shape, self.output_dtype)
            overlaps = np.may_share_memory(x, out)
        if self._fits and not overlaps:
            handle = self._by_strides.get((x.strides, out.strides))
            if handle is not None:
                _core.fft_execute(handle, x, out)
                return out
        if self._is_idle:
            if out.size:
                out[...] = x
        elif _in_whole_elements(out):
            self._execute(self._source(x, out, overlaps), out)
        else:
            out[...] = self._run(x, None)
        return out

    def _source(self, x: Array, out: Array, overlaps: bool) -> Array:
        """A view of `x` if the library can read that, and otherwise a copy."""
        x = x[tuple(slice(length) for length in self._source_shape)]
        is_whole = x.shape == self._source_shape
        is_readable = is_whole and x.dtype == self._source_dtype and _in_whole_elements(x)
        if is_readable and (not overlaps or (not self._real and same_elements(x, out))):
            return x
        in_place = not self._real and not overlaps
        copy = out if in_place else np.empty(self._source_shape, self._source_dtype)
        if not is_whole:
            copy[...] = 0
        copy[tuple(slice(length) for length in x.shape)] = x
        return copy

    def _execute(self, source: Array, out: Array) -> None:
        key = source.strides, out.strides
        handle = self._by_strides.get(key)
        if handle is None:
            batch = [axis for axis in range(out.ndim) if axis not in self._axes]
            halved = self._axes[-1:] if self._real else []
            whole = [axis for axis in self._axes if axis not in halved]
            # The library is quickest with the smallest strides last.
            for axes in batch, whole:
                axes.sort(key=lambda axis: -abs(out.strides[axis]))
            order = bytes(batch + whole + halved)
            options = self._inverse, self._norm, self._kind, self._orthogonalize, self._threads
            handle = _core.fft_plan(source, out, order, len(batch), *options)
            if len(self._by_strides) >= _MOST_LAYOUTS:
                self._by_strides.clear()
            self._by_strides[key] = handle
        _core.fft_execute(handle, source, out)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_by_strides": {}}
