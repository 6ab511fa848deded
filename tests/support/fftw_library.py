"""Calls the drop-in or the real FFTW through ctypes, and says what they should compute."""

import ctypes
from contextlib import contextmanager

import numpy as np
import scipy.fft
from command import BUILD

DROP_IN = BUILD / "libtwite_fftw3.so"
FORWARD, BACKWARD = -1, 1
MEASURE, ESTIMATE, WISDOM_ONLY = 0, 64, 1 << 21
REDFT00 = 3
KINDS = range(11)
LIBC = ctypes.CDLL(None)


def argument(value):
    """Arrays go by address, and lists as arrays of int."""
    if isinstance(value, list | tuple):
        value = np.array(value, np.intc)
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ctypes.c_void_p)
    return int(value) if isinstance(value, np.integer) else value


def call(function, *arguments, result=ctypes.c_int):
    function.restype = result
    return function(*map(argument, arguments))


class Library:
    """Its attributes are FFTW's functions, without their prefix."""

    def __init__(self, precision, real_fftw=False):
        single = precision == "float"
        self.precision = precision
        self.prefix, self.fortran_prefix = ("fftwf_", "sfftw_") if single else ("fftw_", "dfftw_")
        self.real = np.dtype(np.float32 if single else np.float64)
        self.complex = np.result_type(self.real, np.complex64)
        self.soname = "libfftw3f" if single else "libfftw3"
        self.handle = ctypes.CDLL(f"{self.soname}.so.3" if real_fftw else str(DROP_IN))

    def __getattr__(self, name):
        function = self.handle[self.prefix + name]
        if name.startswith(("plan_", "copy_", "sprint_", "alloc_", "malloc")) or "to_str" in name:
            return lambda *values: ctypes.c_void_p(call(function, *values, result=ctypes.c_void_p))
        result = ctypes.c_double if name.endswith("cost") else ctypes.c_int
        return lambda *values: call(function, *values, result=result)

    def fortran(self, name, *arguments):
        by_reference = [[value] if isinstance(value, int) else value for value in arguments]
        call(self.handle[f"{self.fortran_prefix}{name}_"], *by_reference)

    @contextmanager
    def planned(self, name, *arguments, flags=ESTIMATE):
        plan = getattr(self, f"plan_{name}")(*arguments, flags)
        assert plan, f"{name} was refused"
        try:
            yield plan
        finally:
            self.destroy_plan(plan)

    def run(self, name, *arguments, **options):
        """Plans, executes and returns the first line of the plan's description."""
        with self.planned(name, *arguments, **options) as plan:
            self.execute(plan)
            return take_string(self.sprint_plan(plan)).splitlines()[0]

    def noise(self, rng, shape, complex_=False):
        values = rng.standard_normal(shape)
        if complex_:
            return np.array(values + 1j * rng.standard_normal(shape), self.complex)
        return np.array(values, self.real)

    def assert_close(self, actual, expected, points):
        """Within the library's bound for the hardest lengths, and 3 roundings for the steps around
        an FFT. An array too small to average gets twice that."""
        unit = np.finfo(self.real).eps / 2 * (1 if np.size(expected) >= 256 else 2)
        bound = unit * (2.5 * max(2, np.sqrt(np.log2(2 * points))) + 3)
        assert np.shape(actual) == np.shape(expected)
        assert np.linalg.norm(np.ravel(actual - expected)) <= bound * np.linalg.norm(
            np.ravel(expected)
        )


def take_string(pointer):
    text = ctypes.string_at(pointer).decode()
    LIBC.free(pointer)
    return text


def real_to_real(x, kind, axis):
    x = np.moveaxis(x, axis, -1)
    n = x.shape[-1]
    paired = np.arange(1, (n + 1) // 2)
    if kind == 0:
        bins = scipy.fft.rfft(x)
        y = np.concatenate([bins.real, bins.imag[..., paired[::-1]]], axis=-1)
    elif kind == 1:
        bins = x[..., : n // 2 + 1] + 0j
        bins[..., paired] += 1j * x[..., n - paired]
        y = scipy.fft.irfft(bins, n, norm="forward")
    elif kind == 2:
        bins = scipy.fft.fft(x)
        y = bins.real - bins.imag
    else:
        transform = scipy.fft.dct if kind < 7 else scipy.fft.dst
        y = transform(x, type=[1, 3, 2, 4][(kind - 3) % 4])
    return np.moveaxis(y, -1, axis)


def expected(family, x, lengths, option=FORWARD):
    """In long double, over the last axes. `option` is the sign of dft or the kinds of r2r."""
    x = x.astype(np.result_type(x, np.longdouble))
    axes = list(range(x.ndim - len(lengths), x.ndim))
    if not axes:
        return x.real if family == "dft_c2r" else x
    if family == "dft_r2c":
        return scipy.fft.rfftn(x, axes=axes)
    if family == "dft_c2r":
        return scipy.fft.irfftn(x, lengths, axes, norm="forward")
    if family == "dft" and option == FORWARD:
        return scipy.fft.fftn(x, axes=axes)
    if family == "dft":
        return scipy.fft.ifftn(x, axes=axes, norm="forward")
    for kind, axis in zip(option, axes, strict=True):
        x = real_to_real(x, kind, axis)
    return x
