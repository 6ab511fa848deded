"""Calls twite/fft.h in the shared library."""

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
        *((name, c_int) for name in ("precision", "real", "inverse", "norm", "in_place", "zero")),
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
    plan, workspace = c_void_p(), c_void_p()
    try:
        with capped_at(isa):
            check(library().twite_fft_plan_create(byref(options), byref(plan)))
        check(library().twite_fft_workspace_create(plan, 0, byref(workspace)))
        check(library().twite_fft_execute(plan, workspace, rows.ctypes.data, result.ctypes.data))
    finally:
        library().twite_fft_workspace_destroy(workspace)
        library().twite_fft_plan_destroy(plan)
