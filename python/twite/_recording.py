"""Recordings of voltages, in any format that the command reads."""

import datetime
import json
import numbers
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, Self, Unpack, overload

import numpy as np

from twite import _arguments
from twite._arguments import Array, Handle
from twite._library import SETTINGS, Path, calls, instant, io, known, spelled, tell
from twite._profiles import Profiles
from twite._run import (
    POWERS,
    PROFILES,
    RETUNED,
    VOLTAGES,
    FoldFileOptions,
    FoldOptions,
    FrameOptions,
    PowerFileOptions,
    PowerOptions,
    Run,
    VoltageFileOptions,
    WholePowerOptions,
    Written,
)
from twite._spectra import Spectra

Frames = int | Literal["all"] | None

_UNKNOWN_STEPS = 2**64 - 1

# A pipe has no length, so it is read in pieces of so many numbers.
_PIECE_NUMBERS = 1 << 22

_NO_FILE = re.compile(rb"-\Z|(udp|rtltcp|soapy)://", re.IGNORECASE)


def _as_setting(name: str, value: Any) -> bytes:
    if name not in SETTINGS:
        raise TypeError(f"open() got an unexpected keyword argument {name!r}")
    if isinstance(value, bool | np.bool_):
        value = "true" if value else "false"
    elif name == "select" and isinstance(value, Iterable) and not isinstance(value, str):
        value = ",".join(map(str, value))
    elif name in ("ra", "dec") and isinstance(value, numbers.Real):
        value = f"{value}deg"
    elif name in ("ra", "dec") and hasattr(value, "to_value"):  # astropy's.
        value = f"{value.to_value('deg')}deg"
    elif name in ("start", "sync_time") and hasattr(value, "isot"):  # astropy's, in any time scale.
        value = value.utc.copy()
        value.precision = 9
        value = value.isot
    return value if isinstance(value, bytes) else os.fsencode(str(value))


def _identities(paths: Iterable[bytes]) -> list[tuple[int, int]]:
    """It also gives Python's own exceptions for a file that is not there."""
    found = [os.stat(os.fsdecode(path)) for path in paths if not _NO_FILE.match(path)]
    return [(file.st_dev, file.st_ino) for file in found]


def _meaning(handle: Handle) -> str:
    """What the samples are, but not how many: a file may grow. As text, in which NaN equals NaN."""
    return repr({**io.recording_describe(handle), "steps": None})


class Recording:
    """A recording that `open` has opened. Its `repr` shows what `twite info` does.

    `read` goes through it like a file. The calls that make spectra each take all of it, and leave
    that place alone; a pipe can be gone through only once.

    notes: what the command would have said of it so far. They also go to the logger "twite".
    """

    def __init__(self, paths: tuple[bytes, ...], settings: Mapping[str, Any]) -> None:
        # A file is opened again for each run, and must then have the same start.
        if str(settings.get("start")).lower() == "now" and all(map(os.path.isfile, paths)):
            settings = {**settings, "start": datetime.datetime.now(datetime.UTC).isoformat()}
        given = [(name, value) for name, value in settings.items() if value is not None]
        self._settings = tuple(
            text for name, value in given for text in (name.encode(), _as_setting(name, value))
        )
        self._paths = paths
        self._full_paths = tuple(map(os.path.abspath, paths))
        self._is_closed = False
        self._lock = threading.RLock()
        self._handle: Handle | None = None
        self._lent: Handle | None = None  # To a run, which is the only one that can use it.
        self._last_packets: dict[str, int] | None = None
        self.notes: list[str] = []
        with calls():
            self._files = _identities(paths)
            self._handle = io.recording_open(paths, self._settings)
        self._meaning = _meaning(self._handle)
        tell(io.recording_notes(self._handle), self.notes)

    def close(self) -> None:
        """Lets go of its files. A `with` statement does so too."""
        with self._lock:
            self._last_packets = self.packets
            self._handle, self._lent, self._is_closed = None, None, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _held(self) -> Handle:
        if self._handle is None:
            raise ValueError("the recording is closed, or is a pipe that a run is reading")
        return self._handle

    def _described(self) -> "io.Info":
        with self._lock:
            return io.recording_describe(self._held())

    def __repr__(self) -> str:
        names = ", ".join(map(os.fsdecode, self._paths))
        with self._lock:
            if self._handle is None:
                return f"<twite.Recording of {names}, closed>"
            table = spelled(io.recording_report(self._handle, False))
        return f"<twite.Recording of {names}>\n{table.rstrip()}"

    @property
    def info(self) -> dict[str, Any]:
        """What `twite info --json` gives."""
        with self._lock:
            facts: dict[str, Any] = json.loads(io.recording_report(self._held(), True))
        facts["from"] = {key: origin and spelled(origin) for key, origin in facts["from"].items()}
        return facts | {"notes": list(self.notes)}

    @property
    def shape(self) -> tuple[int | None, int, int]:
        """Of all its samples: (time, stream, coarse channel). A pipe's length is None."""
        info = self._described()
        steps = None if info["steps"] == _UNKNOWN_STEPS else info["steps"]
        return steps, info["streams"], info["coarse_channels"]

    @property
    def rate(self) -> float | None:
        """Time steps a second."""
        return known(self._described()["rate"])

    @property
    def freq(self) -> float | None:
        """The centre of the band in Hz, for the samples that `read` gives next."""
        return known(self._described()["freq"])

    @property
    def bandwidth(self) -> float | None:
        """In Hz."""
        return known(self._described()["bandwidth"])

    @property
    def start(self) -> np.datetime64 | None:
        """The UTC of the first sample, or of the first since the retune that `read` last met."""
        return instant(self._described()["start"])

    @property
    def packets(self) -> dict[str, int] | None:
        """What has become of a live source's packets so far, as in the command's summary."""
        with self._lock:
            if self._is_closed:
                return self._last_packets
            counts = io.recording_packets(self._lent or self._held())
        return None if counts is None else dict(json.loads(counts))

    def tell(self) -> int:
        """The time step that `read` gives next."""
        return self._described()["position"]

    def seek(self, step: int) -> None:
        """Makes `read` go on from this time step. A pipe can only go forwards."""
        step = _arguments.count("step", step, 0)
        with self._lock, calls():
            if step < self.tell() and self._described()["can_repeat"]:
                self._handle = self._open_again()
            io.recording_seek(self._held(), step)

    def read(self, count: int | None = None) -> Array:
        """The next `count` time steps, or all that are left, by (time, stream, coarse channel).

        They are float32 or complex64, at the values that the spectra are made of, and NaN where
        they were lost. There are fewer only at a retune, and at the end.
        """
        left = _UNKNOWN_STEPS if count is None else _arguments.count("count", count, 0)
        with self._lock, calls():
            info = self._described()
            inputs = info["streams"], info["coarse_channels"]
            dtype = np.complex64 if info["complex_samples"] else np.float32
            most = max(_PIECE_NUMBERS // max(inputs[0] * inputs[1], 1), 1)
            if info["steps"] != _UNKNOWN_STEPS:
                most = left = min(left, info["steps"] - info["position"])
            pieces: list[Array] = []
            while not pieces or left > 0:
                piece = np.empty((min(left, most), *inputs), dtype)
                pieces.append(piece[: io.recording_read(self._held(), piece)])
                is_retuned = self.freq != known(info["freq"])
                left = 0 if len(pieces[-1]) < len(piece) or is_retuned else left - len(piece)
            tell(io.recording_notes(self._held()), self.notes)
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def _open_again(self) -> Handle:
        """By the names that were given, which outputs record, unless the folder has changed."""
        is_here = tuple(map(os.path.abspath, self._paths)) == self._full_paths
        paths = self._paths if is_here else self._full_paths
        handle = io.recording_open(paths, self._settings)
        if _identities(paths) != self._files or _meaning(handle) != self._meaning:
            raise OSError(f"{os.fsdecode(paths[0])}: has changed since it was opened")
        return handle

    def _run(self, kind: int, options: Mapping[str, Any]) -> Run:
        with self._lock, calls():
            if self._described()["can_repeat"]:
                return Run(self._open_again(), kind, options, self.notes, release=lambda: None)
            if self.tell() > 0:
                raise ValueError("a pipe can be read only once, and some of this one has been")
            lent = self._lent = self._held()
            self._handle = None

            def take_back() -> None:
                self._handle = None if self._is_closed else lent

            return Run(lent, kind, options, self.notes, release=take_back)

    @overload
    def spectrum(
        self, channels: int = ..., integrate: Frames = ..., **options: Unpack[WholePowerOptions]
    ) -> Spectra: ...

    @overload
    def spectrum(
        self,
        channels: int = ...,
        integrate: Frames = ...,
        *,
        output: Path,
        **options: Unpack[PowerFileOptions],
    ) -> list[Written]: ...

    def spectrum(
        self, channels: int = 1024, integrate: Frames = None, **options: Any
    ) -> Spectra | list[Written]:
        """Power spectra, with the bits of `twite spectrum` and its options as keywords.

        channels, integrate, taps, window, products, arith, kurtosis, blank_dc, threads: as for
            `twite.spectrum`.
        tsamp: the seconds in a spectrum, in place of `integrate`. It is rounded to whole frames.
        dm: removes this dispersion coherently within each channel, and align=True between them.
        band: (low, high) in Hz. Only the channels whose centres lie in it are kept.
        device: one of `twite devices`.
        plot: a .png, .svg or .pdf to draw them in. force=True replaces one, and flatten=True
            divides out the bandpass.
        tones: how many narrow lines to look for. The result lists them as `tones`.
        output: a file to write, in flat memory. The result is then a list of what was written.
            With it go bits, gain, output_format, mask, rotate, force, and also=[(path, channels,
            integrate), ...]. A dict after `integrate` gives that file its own tsamp, products, bits
            or band. Ctrl-C keeps the finished spectra.
        """
        is_whole = options.get("output") is None
        is_part = b"skip" in self._settings[::2] or b"duration" in self._settings[::2]
        if is_whole and not is_part and options.get("plot") is not None and self.info["retunes"]:
            raise ValueError(RETUNED)  # Before the first tuning has been drawn.
        run = self._run(POWERS, {"channels": channels, "integrate": integrate, **options})
        return run.whole() if is_whole else run.write()

    @overload
    def channelize(self, channels: int = ..., **options: Unpack[FrameOptions]) -> Spectra: ...

    @overload
    def channelize(
        self, channels: int = ..., *, output: Path, **options: Unpack[VoltageFileOptions]
    ) -> list[Written]: ...

    def channelize(self, channels: int = 1024, **options: Any) -> Spectra | list[Written]:
        """The complex spectrum of every frame, by (time, stream, channel), as `twite channelize`.

        channels, taps, window, arith, threads: as for `twite.spectrum`.
        band, dm, align: as for `spectrum`.
        output: as for `spectrum`. With it go bits, gain, output_format, output_order, rotate
            and force.
        """
        run = self._run(VOLTAGES, {"channels": channels, **options})
        return run.whole() if options.get("output") is None else run.write()

    @overload
    def fold(self, **options: Unpack[FoldOptions]) -> Profiles: ...

    @overload
    def fold(self, *, output: Path, **options: Unpack[FoldFileOptions]) -> list[Written]: ...

    def fold(self, **options: Any) -> Profiles | list[Written]:
        """A pulsar's mean profiles, with the bits of `twite fold` and its options as keywords.

        period, polyco: the apparent period in seconds, or else a file of TEMPO's polynomials.
        dm: the dispersion to remove coherently. The default is the polyco's, or none.
        bins, channels, subint: the bins in a turn, the channels in a coarse one, and the seconds
            in a subintegration.
        products, kurtosis, threads, plot, force: as for `spectrum`.
        output: a .fits or .npy to write, in flat memory. With it go output_format and rotate.
        """
        run = self._run(PROFILES, options)
        return run.profiles() if options.get("output") is None else run.write()

    def iter_spectrum(
        self, channels: int = 1024, integrate: Frames = None, **options: Unpack[PowerOptions]
    ) -> Iterator[Spectra]:
        """As `spectrum`, a block of spectra at a time, in flat memory.

        The blocks share a `start`, and their `times` go on from it. A retune begins new axes.
        """
        given = {"channels": channels, "integrate": integrate, **_without_file(options)}
        return self._run(POWERS, given).blocks()

    def iter_channelize(
        self, channels: int = 1024, **options: Unpack[FrameOptions]
    ) -> Iterator[Spectra]:
        """As `channelize`, in blocks as those of `iter_spectrum`."""
        return self._run(VOLTAGES, {"channels": channels, **_without_file(options)}).blocks()


def _without_file(options: Mapping[str, Any]) -> Mapping[str, Any]:
    if "output" in options:
        raise TypeError("blocks go to no output; give it to spectrum() or channelize()")
    if options.get("tones") is not None:
        raise TypeError("tones are found in the whole recording; give it to spectrum()")
    return options


def open(paths: Path | Iterable[Path], **settings: Any) -> Recording:
    """Opens a PSRDADA, VDIF, GUPPI RAW, SigMF, WAV or raw recording, or a live source.

    paths: a file, or a list of files that follow on. "-" is standard input. For udp://, rtltcp://
        and soapy://, it waits for the first samples, and receives until the recording is closed.
    settings: the options of `twite info`, as numbers or as the command's text.
        select (a list of streams), skip and duration (seconds) choose a part.
        dtype, rate, freq, pols, start, sideband, source, ra, dec (degrees) and telescope describe
        raw samples, or take the place of a header's values.
        input_format, order, signed, bit_order, wav and trust_dtype settle what a file leaves open.
        timeout, ring, interface, rf_gain, sync_time, header_bytes, trailer_bytes, counter and
        counter_step are for live sources.
    """
    if hasattr(paths, "read"):
        raise TypeError("open() takes the names of files, and not an open one")
    listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
    return Recording(tuple(map(os.fsencode, listed)), settings)
