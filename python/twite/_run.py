"""A run of a recording: from keywords to its outputs, and from its blocks to Spectra."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from twite._arguments import Array, Handle, above_zero, band_of, choice, count, thread_count
from twite._library import Path, calls, io, known, spelled, tell
from twite._profiles import Profiles
from twite._spectra import DTYPES, ORDERS, Bits, Spectra, Tone, storage
from twite._spectrometer import ARITHMETICS, PRODUCTS, WINDOWS, Products, Window

POWERS, VOLTAGES, _, PROFILES = range(4)

# A block of spectra comes from so many numbers of the recording, or fewer.
_BLOCK_NUMBERS = 1 << 23

RETUNED = (
    "the recording is retuned, so its spectra have several sets of axes; iterate over them, give "
    "output=, or open one tuning with skip= and duration="
)
_RESTARTED = (
    "the sender has started again, so these spectra end there; to go on through that, iterate over "
    "them or give output="
)

# Options of the command that are about its process.
_ADVICE = {
    "energy": "; put the call inside `with twite.energy() as used:`",
    "serve": "; the page is the command's, and iter_spectrum() gives spectra as they come",
    "ranks": "; threads= gives the same bits, and a cluster runs the command twite-mpi",
}


class FrameOptions(TypedDict, total=False):
    taps: int
    window: Window
    arith: Literal["f32", "q15"]
    threads: int | None
    dm: float | None
    align: bool
    band: tuple[float, float] | None


class PowerOptions(FrameOptions, total=False):
    tsamp: float | None
    products: Products | None
    kurtosis: float | None
    blank_dc: bool
    device: str | None
    plot: Path | None
    flatten: bool
    force: bool


class WholePowerOptions(PowerOptions, total=False):
    tones: int | None


class FileOptions(TypedDict, total=False):
    bits: Bits | None
    gain: float | None
    output_format: str | None
    rotate: float | None
    force: bool


class VoltageFileOptions(FrameOptions, FileOptions, total=False):
    output_order: Literal["tpf", "tfp"] | None


class AlsoOptions(TypedDict, total=False):
    tsamp: float
    products: Products
    bits: Bits
    band: tuple[float, float]


_Integrate = int | Literal["all"] | None


class PowerFileOptions(WholePowerOptions, FileOptions, total=False):
    mask: Path | None
    also: Sequence[tuple[Path, int, _Integrate] | tuple[Path, int, _Integrate, AlsoOptions]]


class FoldOptions(TypedDict, total=False):
    period: float | None
    polyco: Path | None
    dm: float | None
    bins: int | None
    channels: int | None
    subint: float | None
    products: Products | None
    kurtosis: float | None
    threads: int | None
    plot: Path | None
    force: bool


class FoldFileOptions(FoldOptions, total=False):
    output_format: str | None
    rotate: float | None


_KEYWORDS = {
    POWERS: {*PowerFileOptions.__annotations__, "channels", "integrate", "output"},
    VOLTAGES: {*VoltageFileOptions.__annotations__, "channels", "output"},
    PROFILES: {*FoldFileOptions.__annotations__, "output"},
}


@dataclasses.dataclass(frozen=True)
class Written:
    """A file that a run has written, with the figures of the command's summary."""

    path: str
    spectra: int
    lost_samples: int
    bits: int
    gain: float | None
    clipped_share: float
    underflow_share: float
    flagged_share: float | None
    tones: list[Tone] | None
    snr: float | None
    peak_phase: float | None
    width: float | None


def _written(result: "io.Result") -> Written:
    path, spectra, lost, bits, gain, clipped, underflow, flagged, found, snr, phase, width = result
    pulse = (known(snr), phase, width) if width > 0 else (None, None, None)
    tones = None
    if found is not None:
        tones = [Tone(channel, known(hertz), *levels) for channel, hertz, *levels in found]
    return Written(
        path, spectra, lost, bits, known(gain), clipped, underflow, known(flagged), tones, *pulse
    )


def _bytes(text: Path | None) -> bytes | None:
    return None if text is None else os.fsencode(text)


def _frames(integrate: Any) -> int:
    return 0 if integrate is None or integrate == "all" else count("integrate", integrate)


def _count_if_given(name: str, given: Mapping[str, Any]) -> int:
    return 0 if given.get(name) is None else count(name, given[name])


def _products(name: str | None) -> dict[str, Any]:
    return {"products": choice("products", name or "i", PRODUCTS), "sums_bands": name is not None}


def _also(
    path: Path, channels: int, integrate: Any, own: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    own = own or {}
    for name in sorted(own.keys() - AlsoOptions.__annotations__.keys()):
        raise TypeError(f"also takes tsamp, products, bits and band, but not {name!r}")
    return {
        "channels": count("channels", channels),
        "integrate": _frames(integrate),
        "tsamp": above_zero("tsamp", own.get("tsamp")),
        "output": os.fsencode(path),
        "label": b"also=" + os.fsencode(path),
        "bits": storage(own.get("bits"), None)[0],
        **(_products(own["products"]) if "products" in own else {}),
        **({"band": band_of("band", own["band"])} if "band" in own else {}),
    }


def _outputs(kind: int, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The library's options for the main output, and for each of `also`."""
    bits, gain = storage(given.get("bits"), given.get("gain"))
    shared = {
        "kind": kind,
        "taps": count("taps", given.get("taps", 1)),
        "window": choice("window", given.get("window"), WINDOWS),
        "arith": choice("arith", given.get("arith", "f32"), ARITHMETICS),
        **_products(given.get("products")),
        "band": band_of("band", given.get("band")),
        "kurtosis": above_zero("kurtosis", given.get("kurtosis")),
        "blank_dc": bool(given.get("blank_dc")),
        "has_dm": given.get("dm") is not None,
        "dm": above_zero("dm", given.get("dm") or None),
        "align": bool(given.get("align")),
        "period": above_zero("period", given.get("period")),
        "polyco": _bytes(given.get("polyco")),
        "bins": _count_if_given("bins", given),
        "subint": above_zero("subint", given.get("subint")),
    }
    if given.get("integrate") is not None and given.get("tsamp") is not None:
        raise ValueError("integrate and tsamp set the same thing; give one of them")
    outputs: list[dict[str, Any]] = [
        {
            "channels": _count_if_given("channels", given)
            if kind == PROFILES
            else count("channels", given["channels"]),
            "integrate": _frames(given.get("integrate")),
            "tsamp": above_zero("tsamp", given.get("tsamp")),
            "output": _bytes(given.get("output")),
            "output_format": _bytes(given.get("output_format")),
            "output_order": choice("output_order", given.get("output_order"), ORDERS),
            "mask": _bytes(given.get("mask")),
            "plot": _bytes(given.get("plot")),
            "flatten": bool(given.get("flatten")),
            "tones": _count_if_given("tones", given),
        },
        *(_also(*further) for further in given.get("also", ())),
    ]
    if len(outputs) > 1 and given.get("output") is None:
        raise ValueError("also writes further files; give output= for the first")
    # As for the command, bits and gain are for each .fil or PSRFITS, or else for the main output.
    for output in [output for output in outputs if _takes_bits(output)] or outputs[:1]:
        output.update(bits=bits, gain=gain)
    return [shared | output for output in outputs]


def _takes_bits(output: Mapping[str, Any]) -> bool:
    name = output.get("output_format") or os.path.splitext(output["output"] or b"")[1][1:]
    return name.lower() in (b"fil", b"fits", b"sf") and not output.get("bits")


class Run:
    """It takes the whole recording, which nothing else may use until it calls `release`."""

    def __init__(
        self,
        recording: Handle,
        kind: int,
        given: Mapping[str, Any],
        told: list[str],
        release: Callable[[], None],
    ) -> None:
        self._recording, self._told, self._release = recording, told, release
        self._notes: list[str] = []
        self._written: list[Written] = []
        self.tuning = 0
        self._handles: list[Handle] = []  # Emptying it destroys the run at once.
        try:
            self._create(kind, given)
        except BaseException:
            self._close()
            raise

    def _create(self, kind: int, given: Mapping[str, Any]) -> None:
        for name in sorted(given.keys() - _KEYWORDS[kind]):
            raise TypeError(f"got an unexpected keyword argument {name!r}{_ADVICE.get(name, '')}")
        outputs = _outputs(kind, given)
        threads, device = thread_count(given.get("threads")), _bytes(given.get("device"))
        force, rotate = bool(given.get("force")), above_zero("rotate", given.get("rotate"))
        with calls():
            self._handles.append(io.run_create(self._recording, threads, device, force, rotate))
            for output in outputs:
                io.run_add(self._handles[0], **output)

    def _close(self) -> None:
        self._handles.clear()
        self._release()

    def _advance(self, most_steps: int) -> bool:
        """Returns whether the run has ended."""
        try:
            with calls():
                ended = io.run_advance(self._handles[0], most_steps)
            if ended:
                self._written = list(map(_written, io.run_results(self._handles[0])))
            return ended
        finally:
            notes = io.recording_notes(self._recording)
            self._notes = list(map(spelled, notes))
            tell(notes, self._told)

    def write(self) -> list[Written]:
        try:
            self._advance(most_steps=0)
        finally:
            self._close()
        return self._written

    def _steps(self, most_steps: int) -> Iterator[None]:
        """Pauses after each advance, even one that fails: what came before is still right."""
        try:
            while not self._advance(most_steps):
                yield
            yield
        except (ValueError, OSError):
            yield
            raise
        finally:
            self._close()

    def profiles(self) -> Profiles:
        try:
            self._advance(most_steps=0)
            tunings, axes, values, _, weights, _, subints = io.run_take(self._handles[0])
        finally:
            self._close()
        if tunings > 1 or axes is None:
            raise ValueError(
                "the recording is retuned or starts again; give output=, or open one tuning with "
                "skip= and duration="
            )
        last = self._written[-1]
        pulse = last.snr, last.peak_phase, last.width
        return Profiles(axes, values, weights, subints, pulse, self._notes)

    def blocks(self) -> Iterator[Spectra]:
        info = io.recording_describe(self._recording)
        steps = max(_BLOCK_NUMBERS // (info["streams"] * info["coarse_channels"]), 1)
        first, waiting_flags = 0, bytearray()
        for _ in self._steps(steps):
            tuning, axes, data, stand_ins, weights, flags, _ = io.run_take(self._handles[0])
            if tuning != self.tuning:
                self.tuning, first, waiting_flags = tuning, 0, bytearray()
            # Flags come at once, while spectra with gaps may be held back.
            waiting_flags += flags
            if axes is None:
                continue
            shape = len(axes["products"]), axes["channels"]
            values = np.frombuffer(data, DTYPES[axes["kind"]]).reshape(-1, *shape)
            own_flags = None
            if waiting_flags:
                size = len(values) * info["streams"] * axes["channels"]
                own_flags = np.frombuffer(waiting_flags[:size], np.bool_)
                own_flags = own_flags.reshape(len(values), info["streams"], -1)
                del waiting_flags[:size]
            yield Spectra(
                axes,
                values,
                first=first,
                stand_ins=np.frombuffer(stand_ins, np.float32),
                weights=np.frombuffer(weights, np.float32) if weights else None,
                flags=own_flags,
                notes=self._notes,
            )
            first += len(values)

    def whole(self) -> Spectra:
        parts: list[Spectra] = []
        values = None
        length = tuning = 0
        for block in self.blocks():
            if parts and self.tuning != tuning and io.recording_packets(self._recording):
                self._close()
                tell([_RESTARTED], self._told)
                self._notes.append(_RESTARTED)
                break
            if parts and self.tuning != tuning:
                raise ValueError(RETUNED)
            tuning, expected = self.tuning, block._axes["expected_spectra"]
            # Where the length is known, the blocks need not all be kept until the end.
            if not parts and expected > len(block):
                values = np.empty((expected, *block.values.shape[1:]), block.values.dtype)
            length += len(block)
            if values is not None:
                values[length - len(block) : length] = block.values
                block.values = values[:0]
            parts.append(block)
        return Spectra(
            parts[0]._axes,
            _joined([part.values for part in parts]) if values is None else values[:length],
            stand_ins=_joined_if_any([part._stand_ins for part in parts]),
            weights=_joined_if_any([part.weights for part in parts]),
            flags=_joined_if_any([part.flags for part in parts]),
            tones=self._written[0].tones if self._written else None,
            notes=self._notes,
        )


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _joined_if_any(arrays: list[Array | None]) -> Array | None:
    given = [array for array in arrays if array is not None]
    return _joined(given) if given else None
