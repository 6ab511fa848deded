"""Writes VDIF."""

from pathlib import Path

import numpy as np
from astropy.time import Time

LEVELS = {
    1: np.array([-1.0, 1]),
    2: np.array([-3.316505, -1, 1, 3.316505]),
    4: (np.arange(16) - 8) / 2.95,
    8: np.arange(256) - 127.5,
}
FRAME_RATE = 1000
EPOCH = Time("2020-01-01")
SECOND = 5000


def record(rng, slots, threads=(0,), bits=2, payload=256, first=0, edv=3, signed=False):
    """Real frames as (slot, thread, word), and their samples."""
    steps = payload * 8 // bits
    frames = rng.integers(0, 2**32, (slots, len(threads), 8 + payload // 4), dtype="<u4")
    seconds, numbers = np.divmod(first + np.arange(slots)[:, None], FRAME_RATE)
    frames[..., :8] = 0
    frames[..., 0] = SECOND + seconds
    frames[..., 1] = 40 << 24 | numbers
    frames[..., 2] = (32 + payload) // 8
    frames[..., 3] = (bits - 1) << 26 | np.array(threads) << 16
    if edv:
        frames[..., 4:6] = edv << 24 | steps // 2, 0xACABFEED
    codes = frames[..., 8:].copy().view("u1")[..., None] >> np.arange(0, 8, bits, dtype="u1")
    codes = codes & 2**bits - 1 ^ signed << bits - 1
    levels = (LEVELS[bits] - (0.5 if signed and bits == 8 else 0)).astype("f4")
    samples = levels[codes].reshape(slots, len(threads), steps)[:, np.argsort(threads)]
    return frames, samples.swapaxes(1, 2).reshape(-1, len(threads), 1).copy()


def lose(samples, slots, thread=slice(None), steps=1024):
    samples.reshape(-1, steps, samples.shape[1])[slots, :, thread] = np.nan


def save(frames, path="in.vdif"):
    Path(path).write_bytes(frames.tobytes())
    return path
