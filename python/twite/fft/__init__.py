"""Fourier, cosine and sine transforms with the signatures and types of `scipy.fft`.

Each also takes `out`, and refuses long double. The module can stand in for `scipy.fft`. It is also
a backend for SciPy, which keeps the functions that are not here:

    with scipy.fft.set_backend(twite.fft):
        scipy.signal.fftconvolve(a, b)
"""

from numpy.fft import fftfreq, fftshift, ifftshift, rfftfreq

from twite.fft._backend import serve as _serve
from twite.fft._cosine import dct, dctn, dst, dstn, idct, idctn, idst, idstn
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
from twite.fft._hermitian import hfft, hfft2, hfftn, ihfft, ihfft2, ihfftn
from twite.fft._lengths import next_fast_len, prev_fast_len
from twite.fft._options import get_workers, set_workers
from twite.fft._plan import Plan

__all__ = [
    "Fixed",
    "Plan",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "fixed",
    "get_workers",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "set_workers",
]
__ua_domain__ = "numpy.scipy.fft"
__ua_function__ = _serve
