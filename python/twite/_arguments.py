"""The types and checks of arguments that several calls share."""

import numbers
import operator
import sys
from collections.abc import Hashable, Mapping
from typing import Any, NewType, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Handle = NewType("Handle", object)  # An object of the C library.
_Name = TypeVar("_Name")


def count(name: str, value: SupportsIndex, least: int = 1) -> int:
    """To the library 0 is a default, and a negative number a huge one, so neither may reach it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if number < least:
        raise ValueError(f"{name} is {number}; it must be {least} or more")
    if number > sys.maxsize:
        raise ValueError(f"{name} is {number}, which is too large")
    return number


def thread_count(threads: int | None) -> int:
    return 0 if threads is None else count("threads", threads)


def choice(name: str, value: _Name, numbers: Mapping[_Name, int]) -> int:
    if not isinstance(value, Hashable) or value not in numbers:
        names = ", ".join(repr(known) for known in numbers if known is not None)
        raise ValueError(f"{name} is {value!r:.60}; it must be one of {names}")
    return numbers[value]


def unmasked(name: str, values: ArrayLike) -> Array:
    """`np.asarray` alone would drop a mask, and use what it hides."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise TypeError(f"{name}: masks are not read; fill them first, as with .filled(np.nan)")
    return np.asarray(values)


def check_out(out: object, shape: tuple[int, ...], dtype: np.dtype[Any] | None) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is a {type(out).__name__}; it must be a numpy array")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}; the result has {shape}")
    if dtype is not None and out.dtype != dtype:
        raise TypeError(f"out has dtype {out.dtype}; the result has {dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def same_elements(first: Array, second: Array) -> bool:
    """Of two arrays of one shape: whether work from one to the other is in place."""
    return (
        first.strides == second.strides
        and first.itemsize == second.itemsize
        and first.__array_interface__["data"][0] == second.__array_interface__["data"][0]
    )


def above_zero(name: str, number: Any) -> float:
    if number is not None and not isinstance(number, numbers.Real):
        raise TypeError(f"{name} is {number!r}; give a plain number")
    if number is not None and (number is True or not float(number) > 0):
        raise ValueError(f"{name} is {number}; give a number above 0")
    return float(number or 0)


def band_of(name: str, band: Any) -> tuple[float, float]:
    """As the library takes it, where zeros are the whole."""
    if band is None:
        return 0, 0
    ends = list(band) if np.ndim(band) == 1 else []
    if (
        len(ends) != 2
        or not all(isinstance(end, numbers.Real) for end in ends)
        or not ends[0] < ends[1]
    ):
        raise ValueError(f"{name} is {band!r}; give a lower and a higher frequency in Hz")
    return float(ends[0]), float(ends[1])
