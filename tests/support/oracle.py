"""Files and spectra made with numpy and scipy alone."""

import json
import struct
from pathlib import Path

import numpy as np
from scipy.signal import get_window

NUMBER_TYPES = {"i8": "i1", "u8": "u1", "i16_le": "<i2", "f32_le": "<f4"}
DTYPES = [kind + number for kind in "rc" for number in NUMBER_TYPES]
WINDOWS = {
    "rect": "boxcar",
    "hann": "hann",
    "hamming": "hamming",
    "blackman-harris": "blackmanharris",
}
HEADER = {
    "HEADER": "DADA",
    "HDR_VERSION": "1.0",
    "HDR_SIZE": 4096,
    "UTC_START": "2021-03-04-05:06:07",
    "OBS_OFFSET": 0,
    "SOURCE": "J0437-4715",
    "TELESCOPE": "Parkes",
    "RA": "04:37:15.9",
    "DEC": "-47:15:09.1",
    "FREQ": 1400,
    "BW": 50,
    "TSAMP": 0.01,
    "NBIT": 8,
    "NDIM": 1,
    "NPOL": 1,
    "NCHAN": 1,
}

# What PRESTO's reader knows, with the type of each value.
PRESTO_KEYWORDS = {
    **dict.fromkeys(["telescope_id", "machine_id", "data_type", "nchans", "nbits", "nifs"], "<i"),
    **dict.fromkeys(["nbeams", "ibeam", "barycentric", "pulsarcentric", "nsamples"], "<i"),
    **dict.fromkeys(["fch1", "foff", "tstart", "tsamp", "src_raj", "src_dej"], "<d"),
    **dict.fromkeys(["az_start", "za_start", "refdm"], "<d"),
    **dict.fromkeys(["source_name", "rawdatafile"], "string"),
}


def pack(signal, dtype):
    """The bytes of a signal of shape (time,) or (time, pol), and the values that they stand for."""
    parts = np.stack([signal.real, signal.imag], -1) if dtype[0] == "c" else signal.real[..., None]
    number = np.dtype(NUMBER_TYPES[dtype[1:]])
    zero = 127.5 if number.kind == "u" else 0
    if number.kind != "f":
        parts = np.clip(np.rint(parts + zero), np.iinfo(number).min, np.iinfo(number).max)
    data = parts.astype(number).tobytes()
    return data, unpack(data, dtype, signal.size // len(signal))


def unpack(data, dtype, pols=1):
    numbers = np.frombuffer(data, NUMBER_TYPES[dtype[1:]]).astype(np.float64)
    numbers -= 127.5 if dtype[1] == "u" else 0
    return (numbers.view(np.complex128) if dtype[0] == "c" else numbers).reshape(-1, pols)


def noise(rng, shape, dtype="ri8", sigma=16):
    signal = rng.normal(0, sigma, shape)
    return signal + 1j * rng.normal(0, sigma, shape) if dtype[0] == "c" else signal


def frame_length(channels, dtype):
    return channels if dtype[0] == "c" else 2 * channels


def bins(samples, channels, window="rect", taps=1):
    """X / sqrt(sum w^2), of shape (frame, pol, channel), for an upper sideband."""
    real = not np.iscomplexobj(samples)
    length = 2 * channels if real else channels
    weights = get_window(WINDOWS[window], taps * length, fftbins=True)
    if taps > 1:
        weights = weights * np.sinc(np.arange(taps * length) / length - taps / 2)
    blocks = samples[: len(samples) // length * length].reshape(-1, length, samples.shape[1])
    count = len(blocks) - taps + 1
    frames = sum(
        blocks[tap : tap + count].swapaxes(1, 2) * part
        for tap, part in enumerate(weights.reshape(taps, length))
    )
    result = (
        np.fft.rfft(frames)[..., :channels] if real else np.fft.fftshift(np.fft.fft(frames), -1)
    )
    return result / np.linalg.norm(weights)


def in_groups(frames, integrate=None):
    """Shape (time, frame, ...), without a last incomplete group."""
    integrate = integrate or len(frames)
    return frames[: len(frames) // integrate * integrate].reshape(-1, integrate, *frames.shape[1:])


def spectra(samples, channels, integrate=None, window="rect", taps=1):
    """Shape (time, pol, channel), for an upper sideband."""
    return in_groups(np.abs(bins(samples, channels, window, taps)) ** 2, integrate).mean(axis=1)


def relative_error(actual, expected):
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def header_text(**changes):
    """A value of None leaves its key out."""
    fields = {**HEADER, **changes}
    return "".join(f"{key:12} {value}\n" for key, value in fields.items() if value is not None)


def write_dada(path, data, text=None, size=4096, **changes):
    text = header_text(**changes) if text is None else text
    Path(path).write_bytes(text.encode(errors="surrogateescape").ljust(size, b"\0") + data)


def read_axes(path):
    return json.loads(Path(f"{path}.json").read_text())


def read_fil(content):
    """Reads as strictly as PRESTO does. Returns the header, and (time, product, channel)."""
    content = content if isinstance(content, bytes) else Path(content).read_bytes()
    position = 0

    def take(form):
        nonlocal position
        if form == "string":
            length = take("<i")
            assert 1 <= length <= 79
            return take(f"{length}s").decode("ascii")
        position += struct.calcsize(form)
        return struct.unpack_from(form, content, position - struct.calcsize(form))[0]

    assert take("string") == "HEADER_START"
    header = {key: take(PRESTO_KEYWORDS[key]) for key in iter(lambda: take("string"), "HEADER_END")}
    assert header["data_type"] == 1
    assert header["foff"] < 0
    bits = header["nbits"]
    rows = np.frombuffer(content[position:], {16: "<u2", 32: "<f4"}.get(bits, "u1"))
    if bits < 8:
        rows = rows[:, None] >> np.arange(0, 8, bits) & 2**bits - 1
    return header, rows.reshape(-1, header["nifs"], header["nchans"])


def read_scaled_fil(path):
    """The powers of a .fil of integers, by the recipe of docs/formats.md, and each one's step."""
    codes = read_fil(path)[1]
    powers, steps = np.full((2, *codes.shape), np.nan)
    for first, product, channel, offset, scale in np.load(f"{path}.scales.npy"):
        later = np.s_[int(first) :, int(product), int(channel)]
        powers[later], steps[later] = offset + scale * codes[later], scale
    return powers, steps
