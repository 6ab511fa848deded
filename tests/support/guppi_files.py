"""Writes GUPPI RAW."""

from pathlib import Path

import astropy.units as u
import numpy as np
from astropy.time import Time

STEPS = 256
SCAN_START = Time(59000, format="mjd") + 100.25 * u.s
HEADER = {
    "SRC_NAME": "'B0329+54'",
    "TELESCOP": "'GBT     '",
    "RA_STR": "'03:32:59.4'",
    "DEC_STR": "'-00:34:43.6'",
    "OBSFREQ": 1400.5,
    "TBIN": 1e-06,
    "STT_IMJD": 59000,
    "STT_SMJD": 100,
    "STT_OFFS": 0.25,
    "PKTFMT": "'1SFA'",
}


def card(key, value):
    return f"{key:8}= {value}"


def encode(codes, bits, low_first=False):
    """The bytes of codes in the order of the file."""
    if bits >= 8:
        return codes.astype(f"<i{bits // 8}").tobytes()
    shifts = np.arange(0, 8, bits)[:: 1 if low_first else -1]
    shifted = (codes.reshape(-1, 8 // bits) & 2**bits - 1) << shifts
    return shifted.sum(axis=1).astype("u1").tobytes()


def record(rng, count=4, channels=4, pols=2, bits=8, overlap=0, first=0, spell=card, **keys):
    """The bytes of each block, and the samples. PKTIDX moves by 8. None leaves a key out."""
    stride = STEPS - overlap
    antennas = keys.get("NANTS", 1)
    shape = (count * stride + overlap, antennas, channels, pols, 2)
    codes = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)
    step_bytes = antennas * channels * pols * 2 * bits / 8
    layout = {"OBSNCHAN": antennas * channels, "NPOL": pols**2, "NBITS": bits, "OVERLAP": overlap}
    sizes = {"BLOCSIZE": int(STEPS * step_bytes), "PKTSIZE": int(stride * step_bytes / 8)}
    blocks = []
    for i in range(count):
        index = {"PKTIDX": 8 * (first + i), **{f"EXTRA{j}": j for j in range(i % 3 * 50)}}
        fields = {**HEADER, "OBSBW": channels, **layout, **sizes, **index, **keys}
        cards = [spell(key, value) for key, value in fields.items() if value is not None]
        text = "".join(line.ljust(80) for line in [*cards, "END"]).encode()
        text += bytes(-len(text) % 512 if keys.get("DIRECTIO") else 0)
        part = codes[i * stride : i * stride + STEPS]
        simple = "SIMPLE" in fields["PKTFMT"]
        blocks.append(text + encode(part if simple else np.moveaxis(part, 0, 2), bits, bits == 2))
    values = np.array([3.335875, 1, -1, -3.335875])[codes & 3] if bits == 2 else codes
    samples = (values[..., 0] + 1j * values[..., 1]).swapaxes(2, 3)
    return blocks, samples.reshape(len(samples), -1, channels)


def save(blocks, path="in.raw"):
    Path(path).write_bytes(b"".join(blocks))
    return path
