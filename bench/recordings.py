"""Writes noise, as many real numbers as asked for, as VDIF and as GUPPI RAW.

Each function returns the mean power that a spectrum of its file must have.
"""

from pathlib import Path

import numpy as np

TWO_BIT_LEVELS = np.array([-3.316505, -1, 1, 3.316505])


def write_vdif(path: Path, numbers: int, threads: int, payload: int = 8192) -> float:
    """One second of 2 bits, real, EDV 3."""
    rng = np.random.default_rng(1)
    sets = numbers // 4 // payload // threads
    words = rng.integers(0, 1 << 32, (sets, threads, 8 + payload // 4), np.uint32)
    counts = sum(np.bincount(row[:, 8:].view(np.uint8).ravel(), minlength=256) for row in words)
    bandwidth_khz = -(-numbers // threads // 2 // (2 * payload * 125)) * 2 * payload * 125 // 1000
    words[..., :8] = [1000, 40 << 24, 4 + payload // 8, 1 << 26, 3 << 24, 0xACABFEED, 0, 0]
    words[..., 1] |= np.arange(sets, dtype=np.uint32)[:, None]
    words[..., 3] |= np.arange(threads, dtype=np.uint32) << 16
    words[..., 4] |= bandwidth_khz
    words.tofile(path)
    codes = np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3
    return float(threads * counts @ (TWO_BIT_LEVELS[codes] ** 2).sum(axis=1) / numbers)


def write_guppi(
    path: Path, numbers: int, channels: int = 64, block_bytes: int = 128 << 20
) -> float:
    """8 bits, two polarisations, with the block size of Breakthrough Listen."""
    block = np.random.default_rng(1).integers(-32, 33, block_bytes, np.int8)
    with path.open("wb") as file:
        for index in range(numbers // block_bytes):
            cards = {
                "BACKEND": "'GUPPI'",
                "OBSFREQ": 1500,
                "OBSBW": 2.0 * channels,
                "TBIN": 5e-7,
                "OBSNCHAN": channels,
                "NPOL": 4,
                "NBITS": 8,
                "BLOCSIZE": block_bytes,
                "DIRECTIO": 1,
                "PKTSIZE": 8192,
                "PKTIDX": index * block_bytes // 8192,
            }
            header = "".join(f"{key:8}= {value}".ljust(80) for key, value in cards.items())
            header += "END".ljust(80)
            file.write(header.encode() + bytes(-len(header) % 512))
            block.tofile(file)
    return float(4 * np.mean(np.square(block, dtype=np.int16), dtype=np.float64))
