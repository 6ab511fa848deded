"""Writes WAV files as SDR programs do."""

import struct
from pathlib import Path

from inputs import parts_of


def chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def write_wav(samples, before=b"", after=b"", size=None, whole=None):
    """I and Q in 16 bits, at 48 kS/s."""
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))
    data = chunk(b"data", parts_of(samples).astype("<i2").tobytes(), size)
    Path("in.wav").write_bytes(chunk(b"RIFF", b"WAVE" + form + before + data + after, whole))


def kiwi_packets(samples, later=0):
    """The header, and then each packet of 512 samples at 12 kS/s. The GNSS week ends among them."""
    packets = []
    for i in range(len(samples) // 512):
        seconds, nanoseconds = divmod(
            604799_900_000_000 + round(later * 1e9) + i * 512 * 10**9 // 12000, 10**9
        )
        time = struct.pack("<BxII", 3, seconds % 604800, nanoseconds)
        data = parts_of(samples[512 * i :][:512]).astype("<i2").tobytes()
        packets.append(chunk(b"kiwi", time) + chunk(b"data", data))
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 12000, 48000, 4, 16))
    return [chunk(b"RIFF", b"WAVE" + form, 28 + sum(map(len, packets))), *packets]
