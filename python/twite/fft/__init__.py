"""Fourier transforms with the signatures and types of `scipy.fft`, long double aside.

Each also takes `out`. The module is a backend for SciPy, which keeps the functions that are not
here:

    with scipy.fft.set_backend(twite.fft):
        scipy.signal.fftconvolve(a, b)
"""

from twite.fft._backend import serve as _serve
from twite.fft._fixed import Fixed, fixed
from twite.fft._functions import (
    fft,
    fft2,
    fftn,
    ifft,
    ifft2,
    ifftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from twite.fft._plan import Plan

__all__ = [
    "Fixed",
    "Plan",
    "fft",
    "fft2",
    "fftn",
    "fixed",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
]
__ua_domain__ = "numpy.scipy.fft"
__ua_function__ = _serve
