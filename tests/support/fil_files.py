"""Writes SIGPROC filterbank files as other programs do."""

import struct
from pathlib import Path


def string(text):
    return struct.pack("<i", len(text)) + text.encode()


def fil_header(**keys):
    """A value's Python type gives its type in the file."""
    header = string("HEADER_START")
    for key, value in keys.items():
        header += string(key)
        if isinstance(value, str):
            header += string(value)
        else:
            header += struct.pack({bool: "?", int: "<i", float: "<d"}[type(value)], value)
    return header + string("HEADER_END")


def write_fil(path, values, low=1419.0, step=2e-3, **changes):
    """Floats by (time, product, rising channel), from `low` MHz. None leaves a key out."""
    _, products, channels = values.shape
    keys = {
        "fch1": low + (channels - 1) * step,
        "foff": -step,
        "nchans": channels,
        "nifs": products,
    }
    keys |= {
        "nbits": 32,
        "tsamp": 1.0,
        "tstart": 60000.25,
        "src_raj": 204126.0,
        "src_dej": 451649.0,
    }
    keys = {key: value for key, value in (keys | changes).items() if value is not None}
    Path(path).write_bytes(fil_header(**keys) + values[..., ::-1].astype("<f4").tobytes())
    return path
