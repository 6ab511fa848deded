from typing import Any, TypedDict

from twite._arguments import Array, Handle

# An instant as text, and as the two parts of its modified Julian date.
Instant = tuple[str, float, float]

class Info(TypedDict):
    complex_samples: int
    streams: int
    coarse_channels: int
    steps: int
    position: int
    rate: float
    freq: float
    bandwidth: float
    start: Instant | None
    can_repeat: int

# The fields of twite_axes.
class Axes(TypedDict):
    kind: int
    channels: int
    products: list[str]
    signed_products: int
    stream_ids: bytes
    summed_streams: int
    frequency_start: float
    frequency_step: float
    bandwidth: float
    is_baseband: int
    start: Instant | None
    time_step: float
    integrate: int
    expected_spectra: int
    window: str
    taps: int
    input: str
    source: str
    telescope: str
    ra_hours: float
    dec_degrees: float
    is_shifted: int
    dm: float
    reference_freq: float
    bins: int
    period: float
    fine_channels: int
    unit: str | None
    velocity_start: float
    velocity_step: float

def recording_open(paths: tuple[bytes, ...], settings: tuple[bytes, ...], /) -> Handle: ...
def recording_describe(recording: Handle, /) -> Info: ...
def recording_packets(recording: Handle, /) -> str | None: ...
def recording_report(recording: Handle, as_json: bool, /) -> str: ...
def recording_notes(recording: Handle, /) -> list[str]: ...
def recording_read(recording: Handle, values: Array, /) -> int: ...
def recording_seek(recording: Handle, step: int, /) -> None: ...
def run_create(
    recording: Handle, threads: int, device: bytes | None, force: bool, rotate: float, /
) -> Handle: ...
def run_add(run: Handle, /, **options: Any) -> None: ...
def run_advance(run: Handle, most_steps: int, /) -> bool: ...

# The tuning from 1, and the axes, values, stand-ins, weights, flags and subints that have come.
def run_take(
    run: Handle, /
) -> tuple[int, Axes | None, bytearray, bytearray, bytearray, bytearray, bytearray]: ...

# The fields of Written, and those of each Tone.
Tones = list[tuple[int, float, float, float]] | None
Result = tuple[str, int, int, int, float, float, float, float, Tones, float, float, float]

def run_results(run: Handle, /) -> list[Result]: ...
def spectra_open(path: bytes, /) -> tuple[Handle, Axes, list[str]]: ...
def spectra_read(spectra: Handle, first: int, values: Array, /) -> None: ...
def spectra_calibrate(on: Handle, off: Handle, values: Array, /, *options: Any) -> Axes: ...
def spectra_save(
    axes: tuple[Any, ...],
    first: int,
    values: Array,
    filled: Array,
    path: bytes,
    output_format: bytes | None,
    bits: int,
    gain: float,
    order: int,
    force: bool,
    /,
) -> list[str]: ...
