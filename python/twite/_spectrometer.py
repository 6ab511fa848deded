"""Power spectra of arrays, whole or a block at a time."""

import math
import threading
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twite import _core
from twite._arguments import Array, Handle, check_out, choice, count, thread_count, unmasked
from twite._library import keyword_errors

Spectra = NDArray[np.float32]
Window = Literal["rect", "hann", "hamming", "blackman-harris"] | None
Products = Literal["i", "ppqq", "coherence", "stokes"]

# From twite/spectrometer.h.
_SAMPLE_TYPES = {"b": 0, "B": 1, "h": 2, "f": 3, "F": 3}
WINDOWS = {None: 0, "rect": 1, "hann": 2, "hamming": 3, "blackman-harris": 4}
PRODUCTS = {"i": 0, "ppqq": 1, "coherence": 2, "stokes": 3}
ARITHMETICS = {"f32": 0, "q15": 2}
_MOST_SKIPPED = 1 << 40
_LEAST_KURTOSIS_FRAMES = 8

_GO_ON, _FLUSH, _FINISH = range(3)

# Python sees Ctrl-C between pieces. Those that must be converted are small, to stay in the cache.
_PIECE_BYTES_A_THREAD = 1 << 26
_CONVERTED_BYTES = 1 << 21


def _library_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.char in _SAMPLE_TYPES:
        return dtype.newbyteorder("=")
    if dtype.kind not in "ifc":
        raise TypeError(
            f"samples have dtype {dtype}; give signed integers, uint8, floats or complex numbers"
        )
    return np.dtype(np.complex64 if dtype.kind == "c" else np.float32)


def _with_all_axes(samples: ArrayLike, iq: bool) -> Array:
    """A view of shape (time, stream, coarse channel, part)."""
    given = unmasked("samples", samples)
    if iq and (given.ndim < 2 or given.shape[-1] != 2 or given.dtype.kind == "c"):
        raise ValueError(
            f"samples are {given.dtype} of shape {given.shape}; "
            "with iq=True they must be real numbers with a last axis of 2"
        )
    rank = given.ndim - iq
    if not 1 <= rank <= 3 or 0 in given.shape[1:]:
        raise ValueError(
            f"samples have shape {given.shape}; "
            "give (time,), (time, stream) or (time, stream, coarse channel)"
        )
    return np.expand_dims(given, tuple(range(rank, 3 if iq else 4)))


class Spectrometer:
    """Turns blocks of samples into spectra. The arguments and the results are those of `spectrum`,
    however the samples are cut into blocks. The first block fixes their dtype and streams.

        spectrometer = twite.Spectrometer(channels=1024, integrate=100)
        for block in blocks_from_a_receiver():
            for spectrum in spectrometer.push(block):
                ...

    Two attributes tell more of the spectra that the last call returned. `valid_frames` counts the
    frames in each, by (time, stream, coarse channel). With `kurtosis`, `flags` is True by (time,
    stream, channel) for what was left out.
    """

    def __init__(
        self,
        channels: int = 1024,
        integrate: int | Literal["all"] | None = None,
        *,
        taps: int = 1,
        window: Window = None,
        products: Products = "i",
        arith: Literal["f32", "q15"] = "f32",
        kurtosis: float | None = None,
        blank_dc: bool = False,
        sideband: Literal["upper", "lower"] = "upper",
        iq: bool = False,
        threads: int | None = None,
    ) -> None:
        self._channels, taps = count("channels", channels), count("taps", taps)
        self._taps = taps if self._channels > 1 else 1  # Detection alone has no filter.
        is_all = integrate is None or integrate == "all"
        self._integrate = 0 if is_all else count("integrate", integrate)  # type: ignore[arg-type]
        if kurtosis is not None and (kurtosis is True or not kurtosis > 0):
            raise ValueError(f"kurtosis is {kurtosis}; give standard deviations above 0, such as 3")
        if kurtosis is not None and 0 < self._integrate < _LEAST_KURTOSIS_FRAMES:
            raise ValueError(f"kurtosis needs an integrate of {_LEAST_KURTOSIS_FRAMES} or more")
        self._options = {
            "channels": self._channels,
            "integrate": self._integrate,
            "taps": taps,
            "window": choice("window", window, WINDOWS),
            "products": choice("products", products, PRODUCTS),
            "precision": choice("arith", arith, ARITHMETICS),
            "kurtosis_sigma": float(kurtosis or 0),
            "blank_dc": bool(blank_dc),
            "lower_sideband": choice("sideband", sideband, {"upper": 0, "lower": 1}),
            "threads": thread_count(threads),
        }
        self._iq = bool(iq)
        self._lock = threading.Lock()
        self._handle: Handle | None = None
        self._steps = self._delivered = 0
        self.valid_frames: NDArray[np.uint64] = np.empty((0, 0, 0), np.uint64)
        self.flags: NDArray[np.bool_] | None = None

    def push(self, samples: ArrayLike, *, out: Spectra | None = None) -> Spectra:
        """Adds samples, and returns the spectra that they complete: perhaps none, and always none
        without `integrate`. `out` may have rows to spare; those that were filled are returned."""
        with self._lock:
            block = self._accept(samples)
            if isinstance(out, np.ndarray) and out.ndim:
                out = out[: self._spectra_in(self._steps + len(block), False) - self._delivered]
            return self._advance(block, 0, False, out)

    def skip(self, steps: int) -> Spectra:
        """Adds lost time steps, and returns the spectra that they complete. The frames that they
        touch keep their place in time, and are left out of the mean."""
        steps = count("steps", steps, 0)
        if steps > _MOST_SKIPPED:
            raise ValueError(f"steps is {steps}; the limit is 2^40")
        with self._lock:
            if self._handle is None:
                raise ValueError("push a block first, to show its type; it may be empty")
            return self._advance(None, steps, False, None)

    def finish(self) -> Spectra:
        """Ends the input; another of the same dtype and streams may follow. Without `integrate` it
        returns the one spectrum of all whole frames, if any. An incomplete one is dropped."""
        with self._lock:
            if self._handle is None:
                return np.empty((0, 0, self._channels), np.float32)
            return self._advance(None, 0, True, None)

    def _accept(self, samples: ArrayLike) -> Array:
        block = _with_all_axes(samples, self._iq)
        dtype = _library_dtype(block.dtype)
        _, streams, coarse_channels, _ = block.shape
        if self._handle is None:
            self._dtype, self._inputs = dtype, (streams, coarse_channels)
            with keyword_errors():
                created = _core.spectrometer_create(
                    sample_type=_SAMPLE_TYPES[dtype.char],
                    complex_samples=self._iq or dtype.kind == "c",
                    streams=streams,
                    coarse_channels=coarse_channels,
                    **self._options,
                )
            self._handle, self._frame_steps, self._products, self._threads = created
        elif (dtype, (streams, coarse_channels)) != (self._dtype, self._inputs):
            raise ValueError(
                f"these samples are {dtype} in {streams} x {coarse_channels} inputs; the first "
                f"were {self._dtype} in {self._inputs[0]} x {self._inputs[1]}"
            )
        return block

    def _spectra_in(self, steps: int, finishing: bool) -> int:
        frames = max(steps // self._frame_steps - self._taps + 1, 0)
        return frames // self._integrate if self._integrate else int(finishing and frames > 0)

    def _pieces(self, block: Array) -> Iterator[Array]:
        is_ready = block.dtype == self._dtype
        size = _PIECE_BYTES_A_THREAD * self._threads if is_ready else _CONVERTED_BYTES
        steps = max(size // (math.prod(block.shape[1:]) * self._dtype.itemsize), 1)
        for first in range(0, len(block), steps):
            piece = block[first : first + steps]
            yield piece if is_ready else piece.astype(self._dtype, order="C")

    def _advance(
        self, block: Array | None, lost: int, finishing: bool, out: Spectra | None
    ) -> Spectra:
        assert self._handle is not None
        if self._delivered != self._spectra_in(self._steps, False):
            raise RuntimeError("an earlier call was interrupted; make a new Spectrometer")
        steps = self._steps + lost + (0 if block is None else len(block))
        due = self._spectra_in(steps, finishing) - self._delivered
        streams, coarse_channels = self._inputs
        shape = due, self._products, coarse_channels * self._channels
        if out is not None:
            check_out(out, shape, np.dtype(np.float32))
        is_direct = (
            out is not None and out.flags.c_contiguous and not np.may_share_memory(out, block)
        )
        values = out if out is not None and is_direct else np.empty(shape, np.float32)
        valid_frames = np.empty((due, *self._inputs), np.uint64)
        has_flags = bool(self._options["kurtosis_sigma"])
        flags = np.empty((due, streams, shape[2] * has_flags), np.bool_)

        # Until all has gone in, the counts do not add up, which the next call would see.
        delivered, self._delivered = self._delivered, -1
        done = 0
        for piece in () if block is None else self._pieces(block):
            rows = values[done:], valid_frames[done:], flags[done:]
            done += _core.spectrometer_advance(self._handle, piece, 0, _GO_ON, *rows)
        ending = _FINISH if finishing else _FLUSH if done < due else _GO_ON
        rows = values[done:], valid_frames[done:], flags[done:]
        done += _core.spectrometer_advance(self._handle, None, lost, ending, *rows)
        assert done == due
        self._steps, self._delivered = (0, 0) if finishing else (steps, delivered + due)

        self.valid_frames, self.flags = valid_frames, flags if has_flags else None
        if out is not None and not is_direct:
            out[...] = values
        return values if out is None else out


def spectrum(
    samples: ArrayLike,
    channels: int = 1024,
    integrate: int | Literal["all"] | None = None,
    *,
    taps: int = 1,
    window: Window = None,
    products: Products = "i",
    arith: Literal["f32", "q15"] = "f32",
    kurtosis: float | None = None,
    blank_dc: bool = False,
    sideband: Literal["upper", "lower"] = "upper",
    iq: bool = False,
    threads: int | None = None,
    out: Spectra | None = None,
) -> Spectra:
    """Power spectra, as float32 of shape (time, product, channel), in rising frequency.

    A value is the mean over frames of |X|^2 / sum(w^2), so white noise reads its variance. Frames
    with a NaN or an infinity are left out.

    samples: of shape (time,), (time, stream) or (time, stream, coarse channel), as baseband reads
        them with squeeze=False. A second axis is always streams, which "i" adds up. uint8 has its
        zero at 127.5. Types wider than int16 or float32 become float32.
    channels: in each coarse channel. Real samples take an FFT of twice as many points, and keep the
        bins from 0 up. Complex ones have DC at index channels // 2, in the upper sideband.
    integrate: the frames in a spectrum; by default all. A last incomplete group is left out.
    taps: of a polyphase filter bank.
    window: by default "rect", and "hann" with several taps.
    products: "i" is the sum of the streams, and "ppqq" each of them. "coherence" and "stokes" take
        two streams, and give four products.
    arith: "q15" transforms integers in 16-bit fixed point.
    kurtosis: leaves out what is this many standard deviations from noise in spectral kurtosis.
    blank_dc: gives each DC channel, and those that the window spreads it into, the mean of
        their neighbours.
    sideband: "lower" if frequency falls with the bin. The channels are then reversed.
    iq: the samples have a last axis of real and imaginary parts, as an SDR's integers do.
    threads: by default the CPUs allowed. They do not change the result.
    """
    spectrometer = Spectrometer(
        channels,
        integrate,
        taps=taps,
        window=window,
        products=products,
        arith=arith,
        kurtosis=kurtosis,
        blank_dc=blank_dc,
        sideband=sideband,
        iq=iq,
        threads=threads,
    )
    block = _with_all_axes(samples, iq)
    frame_steps = spectrometer._channels * (1 if iq or block.dtype.kind == "c" else 2)
    needed = frame_steps * (max(spectrometer._integrate, 1) + spectrometer._taps - 1)
    # Before any memory is taken, since time on the wrong axis looks like very many streams.
    if len(block) < needed:
        raise ValueError(
            f"samples have {len(block)} time steps on their first axis; one spectrum needs {needed}"
        )
    return spectrometer._advance(spectrometer._accept(block if iq else block[..., 0]), 0, True, out)
