"""Spectra with their axes, in memory and in files."""

import dataclasses
import os
import zlib
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from twite._arguments import Array, choice, count
from twite._library import Path, calls, instant, io, known, tell

# By twite_value_kind.
DTYPES = (np.dtype(np.float32), np.dtype(np.complex64), np.dtype(np.bool_))
_KINDS = ("powers", "voltages", "flags")
ORDERS = {None: 0, "tpf": 1, "tfp": 2}
Bits = Literal[2, 4, 8, 16, 32]

# Python sees Ctrl-C between pieces.
_PIECE_BYTES = 1 << 26


def storage(bits: int | None, gain: float | None) -> tuple[int, float]:
    """As the library takes them, where 0 is the default."""
    if gain is not None and not gain > 0:
        raise ValueError(f"gain is {gain}; give a number above 0")
    return choice("bits", bits, {None: 0, 2: 2, 4: 4, 8: 8, 16: 16, 32: 32}), float(gain or 0)


@dataclasses.dataclass(frozen=True)
class Tone:
    """A narrow line in the mean spectrum. Its frequency is in Hz, or None without a sample rate."""

    channel: int
    frequency: float | None
    power: float
    above_floor_db: float


class OnAxes:
    """Values by time, product and channel."""

    values: Array
    _axes: "io.Axes"

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """The centre of each channel in Hz; NaN without a sample rate."""
        channels = np.arange(self._axes["channels"], dtype=np.float64)
        return self._axes["frequency_start"] + channels * self._axes["frequency_step"]

    @property
    def start(self) -> np.datetime64 | None:
        """The UTC of time 0, if it is known."""
        return instant(self._axes["start"])

    @property
    def tsamp(self) -> float | None:
        """The seconds from one spectrum to the next."""
        return known(self._axes["time_step"])

    @property
    def products(self) -> list[str]:
        """Their names, as ["I"] or ["PP", "QQ"]."""
        return list(self._axes["products"])

    @property
    def source(self) -> str | None:
        """What was observed."""
        return self._axes["source"] or None

    @property
    def telescope(self) -> str | None:
        """What observed it."""
        return self._axes["telescope"] or None

    @property
    def dm(self) -> float | None:
        """The dispersion measure that was removed within each channel."""
        return self._axes["dm"] or None

    @property
    def reference_freq(self) -> float | None:
        """If the channels are aligned too, the frequency in Hz at which the times hold."""
        return self._axes["reference_freq"] or None

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)


class Spectra(OnAxes):
    """Spectra and their axes, from `Recording.spectrum`, `Recording.channelize` or `load`.

    values: by (time, product, channel), in rising frequency: float32 powers, or complex64 voltages
        with a product for each stream. What was lost or flagged is NaN.
    weights: for each spectrum of powers, the share of its frames that were valid; or None.
    flags: with `kurtosis`, True by (time, stream, channel) for what was left out; or None.
    tones: with `tones`, the lines that were found, strongest first; or None.
    notes: what the command would have said of them.
    """

    def __init__(
        self,
        axes: "io.Axes",
        values: Array,
        *,
        first: int = 0,
        stand_ins: NDArray[np.float32] | None = None,
        weights: NDArray[np.float32] | None = None,
        flags: NDArray[np.bool_] | None = None,
        tones: list[Tone] | None = None,
        notes: list[str] | None = None,
    ) -> None:
        self.values = values
        self.weights = weights
        self.flags = flags
        self.tones = tones
        self.notes = list(notes or [])
        self._axes = axes
        self._first = first
        # A .fil holds these for the NaNs, as long as the values are those that they were made for.
        self._stand_ins = stand_ins if stand_ins is not None and stand_ins.size else None
        self._checksum = None if self._stand_ins is None else zlib.crc32(values.data)

    @property
    def times(self) -> NDArray[np.float64]:
        """The seconds from `start` to the start of each spectrum; NaN without a sample rate."""
        indices = np.arange(self._first, self._first + len(self.values), dtype=np.float64)
        return indices * self._axes["time_step"]

    @property
    def unit(self) -> str | None:
        """It is "K" or "ratio" after `calibrate`, and "counts" for integers without scales."""
        return self._axes["unit"]

    @property
    def velocities(self) -> NDArray[np.float64] | None:
        """The LSRK radio velocity of each channel in m/s, from `calibrate` with `rest_freq`."""
        start, step = self._axes["velocity_start"], self._axes["velocity_step"]
        return start + np.arange(self._axes["channels"], dtype=np.float64) * step if step else None

    def __repr__(self) -> str:
        axes = self._axes
        facts = [f"{len(self)} x {' '.join(self.products[:8])} x {axes['channels']} channels"]
        if known(axes["frequency_step"]) is not None:
            low, high = self.frequencies[[0, -1]] / 1e6
            facts.append(f"{low:.9g} to {high:.9g} MHz")
        if self.tsamp is not None:
            facts.append(f"every {self.tsamp:.6g} s")
        if self.start is not None:
            facts.append(f"from {self.start}")
        return f"<twite.Spectra of {_KINDS[axes['kind']]}: {', '.join(facts)}>"

    def save(
        self,
        path: Path,
        *,
        bits: Bits | None = None,
        gain: float | None = None,
        output_format: str | None = None,
        output_order: Literal["tpf", "tfp"] | None = None,
        force: bool = False,
    ) -> None:
        """Writes the file that the command would: .fil, .h5, .fits, .npy or .csv for powers, and
        .dada or .npy for voltages, which stay floats. Only `force` replaces a file that exists.

        The values may have been changed, but not their products or channels.
        """
        axes = self._axes
        given = np.asarray(self.values)
        if given.shape[1:] != (len(axes["products"]), axes["channels"]):
            raise ValueError(
                f"values have shape {given.shape}, but the axes have "
                f"{len(axes['products'])} products of {axes['channels']} channels"
            )
        values = given.astype(DTYPES[axes["kind"]], order="C", casting="same_kind", copy=False)
        filled: Array = np.empty(0, np.float32)
        if self._stand_ins is not None and zlib.crc32(values.data) == self._checksum:
            filled = values.copy()
            filled[np.isnan(values)] = self._stand_ins
        with calls():
            notes = io.spectra_save(
                _as_tuple(axes),
                self._first,
                values,
                filled,
                os.fsencode(path),
                None if output_format is None else output_format.encode(),
                *storage(bits, gain),
                choice("output_order", output_order, ORDERS),
                force,
            )
        tell(notes, self.notes)


def _as_tuple(axes: "io.Axes") -> tuple[Any, ...]:
    """In the order in which the extension reads them."""
    start = axes["start"]
    return (
        *(axes["kind"], axes["channels"], tuple(map(os.fsencode, axes["products"]))),
        *(axes["signed_products"], axes["stream_ids"], axes["summed_streams"]),
        *(axes["frequency_start"], axes["frequency_step"], axes["bandwidth"], axes["is_baseband"]),
        *(start is not None, start[1:] if start else (0, 0), axes["time_step"], axes["integrate"]),
        *(os.fsencode(axes["window"]), axes["taps"]),
        *map(os.fsencode, (axes["input"], axes["source"], axes["telescope"])),
        *(axes["ra_hours"], axes["dec_degrees"], axes["is_shifted"]),
        *(axes["dm"], axes["reference_freq"], axes["fine_channels"], axes["unit"]),
        *(axes["velocity_start"], axes["velocity_step"]),
    )


def load(path: Path, first: int = 0, spectra: int | None = None) -> Spectra:
    """Reads a SIGPROC filterbank, FBH5 or search-mode PSRFITS of any program, or a .npy of Twite's
    with the .json beside it.

    The channels come in rising frequency. An 8-bit filterbank gives true powers if its
    .scales.npy is beside it, and otherwise its integers.

    first, spectra: a part of a file that is too large for memory: so many spectra from the first.
    """
    first = count("first", first, 0)
    told: list[str] = []
    with calls():
        os.stat(path)  # For Python's own exceptions.
        handle, axes, notes = io.spectra_open(os.fsencode(path))
        left = max(axes["expected_spectra"] - first, 0)
        length = left if spectra is None else min(count("spectra", spectra, 0), left)
        values = np.empty((length, len(axes["products"]), axes["channels"]), DTYPES[axes["kind"]])
        rows = max(_PIECE_BYTES // max(values[:1].nbytes, 1), 1)
        for done in range(0, length, rows):
            io.spectra_read(handle, first + done, values[done : done + rows])
    tell(notes, told)
    return Spectra(axes, values, first=first, notes=told)
