"""Calls twite/fft.h in the shared library."""

import contextlib
import ctypes
import functools
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from unittest import mock

import numpy as np
from command import BUILD


class Options(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("size", "length", "batch", "rank")),
        ("shape", c_void_p),
        ("batch_rank", c_size_t),
        *((name, c_void_p) for name in ("input_strides", "output_strides")),
        *((name, c_int) for name in ("precision", "real", "inverse", "norm", "in_place")),
        ("int8_input", c_int),
    )


@functools.cache
def library():
    loaded = ctypes.CDLL(str(BUILD / "libtwite.so"))
    loaded.twite_error_message.restype = loaded.twite_isa.restype = c_char_p
    loaded.twite_fft_plan_create.argtypes = POINTER(Options), POINTER(c_void_p)
    loaded.twite_fft_workspace_create.argtypes = c_void_p, c_size_t, POINTER(c_void_p)
    loaded.twite_fft_execute.argtypes = (c_void_p,) * 4
    for destroy in loaded.twite_fft_plan_destroy, loaded.twite_fft_workspace_destroy:
        destroy.argtypes, destroy.restype = (c_void_p,), None
    return loaded


def capped_at(isa):
    return mock.patch.dict(os.environ, TWITE_ISA=isa)


@functools.cache
def instruction_sets():
    """Those that this CPU has."""
    found = {}
    for cap in "generic", "neon", "avx2", "avx512":
        with capped_at(cap):
            found[library().twite_isa().decode()] = None
    return tuple(found)


def check(status):
    if status != 0:
        raise RuntimeError(library().twite_error_message().decode())


@contextlib.contextmanager
def prepared(options):
    plan, workspace = c_void_p(), c_void_p()
    try:
        check(library().twite_fft_plan_create(byref(options), byref(plan)))
        check(library().twite_fft_workspace_create(plan, 0, byref(workspace)))
        yield plan, workspace
    finally:
        library().twite_fft_workspace_destroy(workspace)
        library().twite_fft_plan_destroy(plan)


def transform(rows, result, length, isa, inverse):
    """Along the last axis of two C-ordered arrays. It is real if either of them is."""
    options = Options(
        size=ctypes.sizeof(Options),
        length=length,
        batch=len(rows),
        precision=rows.real.dtype == np.float64,
        real=np.isrealobj(rows) or np.isrealobj(result),
        inverse=inverse,
    )
    with capped_at(isa), prepared(options) as (plan, workspace):
        check(library().twite_fft_execute(plan, workspace, rows.ctypes.data, result.ctypes.data))


def fixed_transform(numbers, real, inverse=False, exponents=None):
    """From int8 or int16 numbers, in which a complex value takes two, to numbers and exponents."""
    length = numbers.size - 2 * inverse if real else numbers.size // 2
    options = Options(ctypes.sizeof(Options), length, precision=2, real=real, inverse=inverse)
    options.int8_input = numbers.dtype == np.int8
    with prepared(options) as (plan, workspace):
        info = (c_size_t * 4)(4 * ctypes.sizeof(c_size_t))
        check(library().twite_fft_plan_describe(plan, info))
        assert exponents is None or exponents.size == info[1]
        result = np.empty(length + 2 * (not inverse) if real else 2 * length, np.int16)
        scales = np.empty(info[2], np.int16)
        arrays = numbers, exponents, result, scales
        addresses = (None if array is None else c_void_p(array.ctypes.data) for array in arrays)
        check(library().twite_fft_execute_fixed(plan, workspace, *addresses))
    return result, scales
