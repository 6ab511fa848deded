"""(ON - OFF) / OFF of two observations."""

import os
import tempfile

import numpy as np

from twite._arguments import Handle, above_zero, band_of, count
from twite._library import Path, calls, io, tell
from twite._spectra import Spectra


def _opened(given: Spectra | Path, stand_in: str, told: list[str]) -> tuple[Handle, "io.Axes"]:
    """The library reads files, so spectra in memory are saved as `stand_in` first."""
    if isinstance(given, Spectra):
        given.save(stand_in)
    path = stand_in if isinstance(given, Spectra) else given
    os.stat(path)  # For Python's own exceptions.
    handle, axes, notes = io.spectra_open(os.fsencode(path))
    tell(notes, told)
    return handle, axes


def calibrate(
    on: Spectra | Path,
    off: Spectra | Path,
    *,
    tsys: float | None = None,
    baseline: int | None = None,
    line: tuple[float, float] | None = None,
    rest_freq: float | None = None,
    site: tuple[float, float, float] | None = None,
    ra: str | None = None,
    dec: str | None = None,
    start: str | np.datetime64 | None = None,
    plot: Path | None = None,
    force: bool = False,
) -> Spectra:
    """One spectrum of (ON - OFF) / OFF, from the means of two that match, as `twite calibrate`.

    tsys: the system temperature, for values in kelvin.
    baseline: the degree of a polynomial to remove. It is fitted away from the line, which is found
        unless `line` gives its lowest and highest frequency in Hz.
    rest_freq, site: in Hz, and (degrees north, degrees east, metres up). The result then has
        `velocities`. ra, dec and start are text, and stand in for those of `on`.
    plot: a .png, .svg or .pdf to draw it in. force=True replaces one.
    """
    if site is not None and np.shape(site) != (3,):
        raise ValueError(f"site is {site!r}; give (latitude, longitude, height)")
    options = (
        above_zero("tsys", tsys),
        *(baseline is not None, count("baseline", baseline or 0, 0), band_of("line", line)),
        *(
            above_zero("rest_freq", rest_freq),
            site is not None,
            (0, 0, 0) if site is None else tuple(site),
        ),
        *(None if text is None else str(text) for text in (ra, dec, start)),
        *(None if plot is None else os.fsencode(plot), force),
    )
    told: list[str] = []
    with tempfile.TemporaryDirectory() as folder, calls():
        first, axes = _opened(on, f"{folder}/on.npy", told)
        second, _ = _opened(off, f"{folder}/off.npy", told)
        values = np.empty((1, len(axes["products"]), axes["channels"]), np.float32)
        try:
            axes = io.spectra_calibrate(first, second, values, *options)
        except ValueError as error:
            error.args = (
                str(error).replace(f"{folder}/on.npy", "on").replace(f"{folder}/off.npy", "off"),
            )
            raise
    return Spectra(axes, values[:, : len(axes["products"])], notes=told)
