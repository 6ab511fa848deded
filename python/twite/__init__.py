"""Real-time FFTs, radio spectra and image kernels, on numpy arrays.

`twite.open` reads radio recordings, and `twite.load` files of spectra.
`twite.fft` stands in for `scipy.fft`, and `twite.image` has OpenCV's filters, edges and corners.
Every call releases the GIL while it works, and may be made from several threads at once.
"""

from twite import _core, fft, image
from twite._calibration import calibrate
from twite._energy import EnergyDomain, EnergyReport, energy
from twite._profiles import Profiles
from twite._recording import Recording
from twite._recording import open as open
from twite._run import Written
from twite._spectra import Spectra, Tone, load
from twite._spectrometer import Spectrometer, spectrum

# `from twite import *` must not hide the built-in `open`.
__all__ = [
    "EnergyDomain",
    "EnergyReport",
    "Profiles",
    "Recording",
    "Spectra",
    "Spectrometer",
    "Tone",
    "Written",
    "calibrate",
    "energy",
    "fft",
    "image",
    "isa",
    "load",
    "spectrum",
]
__version__: str = _core.version


def isa() -> str:
    """The instruction set in use: "generic", "avx2", "avx512" or "neon"."""
    return _core.isa()
