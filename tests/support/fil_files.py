"""Writes SIGPROC filterbank files as other programs do."""

import struct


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
