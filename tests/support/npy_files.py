"""Arrays and .npy files for the tests of `twite fft`."""

import io
import math
import os
from pathlib import Path

import numpy as np


def noise(rng, shape, dtype="f4"):
    """Integers take their type's whole range."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        return np.frombuffer(rng.bytes(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text, data=b"", alignment=64):
    text = text.encode("latin-1")
    text += b" " * (-(len(text) + 11) % alignment) + b"\n"
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + data


def header_of(shape, descr="<f4", fortran_order=False):
    return with_header(repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}))


def write_zeros(path, shape, fortran_order=False):
    """A sparse file of float32."""
    os.truncate(
        path, Path(path).write_bytes(header_of(shape, "<f4", fortran_order)) + 4 * math.prod(shape)
    )


def assert_transformed(result, array, function, **options):
    """The type and shape that numpy gives, and the values that it gives in double."""
    single = array.dtype.kind in "fc" and array.real.dtype.itemsize <= 4
    expected = function(array.astype(complex if np.iscomplexobj(array) else float), **options)
    real_type = np.dtype(np.float32 if single else np.float64)
    assert result.dtype == (
        np.result_type(real_type, 1j) if np.iscomplexobj(expected) else real_type
    )
    assert result.shape == expected.shape
    # The library's bound for any length, doubled for the error of numpy itself and for few values.
    length = max(array.shape[-1], result.shape[-1])
    tolerance = 2.5 * np.finfo(real_type).eps * max(math.sqrt(math.log2(length)), 2)
    assert np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected)
