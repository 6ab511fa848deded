"""Real-time FFTs, radio spectra and image kernels, on numpy arrays.

`twite.fft` stands in for `scipy.fft`, and `twite.image` has OpenCV's filters, edges and corners.
Every call releases the GIL while it works, and may be made from several threads at once.
"""

from twite import _core, fft, image
from twite._energy import EnergyDomain, EnergyReport, energy
from twite._spectrometer import Spectrometer, spectrum

__all__ = [
    "EnergyDomain",
    "EnergyReport",
    "Spectrometer",
    "energy",
    "fft",
    "image",
    "isa",
    "spectrum",
]
__version__: str = _core.version


def isa() -> str:
    """The instruction set in use: "generic", "avx2", "avx512" or "neon"."""
    return _core.isa()
