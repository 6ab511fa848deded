"""The way to libtwite-io, and from its words to Python's."""

import contextlib
import importlib.util
import logging
import math
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

IS_BUILT = importlib.util.find_spec("twite._files") is not None
if TYPE_CHECKING or IS_BUILT:
    from twite import _files as io
else:
    io = None

__all__ = [
    "SETTINGS",
    "Path",
    "calls",
    "instant",
    "io",
    "keyword_errors",
    "known",
    "spelled",
    "tell",
]

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# The options of `twite info`.
SETTINGS = {
    *("select", "skip", "duration", "input_format", "order", "signed", "bit_order", "wav"),
    *("trust_dtype", "dtype", "rate", "freq", "pols", "start", "sideband", "source", "ra", "dec"),
    *("telescope", "timeout", "ring", "interface", "rf_gain", "sync_time", "header_bytes"),
    *("trailer_bytes", "counter", "counter_step"),
}
_OPTIONS = {
    *SETTINGS,
    *("channels", "taps", "window", "arith", "integrate", "tsamp", "products", "kurtosis"),
    *("blank_dc", "device", "output", "output_format", "output_order", "bits", "gain", "mask"),
    *("force", "rotate"),
}
_SWITCHES = {"blank_dc", "force", "signed", "trust_dtype"}

_log = logging.getLogger("twite")


def _as_keyword(match: re.Match[str]) -> str:
    name, value = match[1], match[2]
    if name not in _OPTIONS:
        return match[0]
    if value is None:
        return f"{name}=True" if name in _SWITCHES else f"{name}="
    return f"{name}={value}" if value.isdigit() or value.startswith("'") else f"{name}={value!r}"


def spelled(text: str) -> str:
    """The library's `arith=f32` as arith='f32'."""
    return re.sub(r"`([a-z_]+)(?:=([^`]+))?`", _as_keyword, text)


@contextlib.contextmanager
def keyword_errors() -> Iterator[None]:
    """Goes around calls of a library, whose errors then name keywords."""
    try:
        yield
    except (ValueError, OSError) as error:
        if len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (spelled(error.args[0]),)
        if type(error) is OSError and "already exists; give force" in str(error):
            raise FileExistsError(*error.args) from None
        raise


def calls() -> contextlib.AbstractContextManager[None]:
    """The same for calls of libtwite-io."""
    if not IS_BUILT:
        raise ImportError(
            "this copy of twite was built without the libraries that read and write files. Install "
            "them, then twite again; on Debian: apt-get install pkg-config libjson-c-dev "
            "liberfa-dev libexpat1-dev libarchive-dev zlib1g-dev libcairo2-dev"
        )
    return keyword_errors()


def tell(notes: Iterable[str], told: list[str]) -> None:
    """Logs the notes that are not among those told, as the command prints them, and adds them."""
    for note in map(spelled, notes):
        if note not in told:
            told.append(note)
            _log.warning("twite: %s", note)


def known(number: float) -> float | None:
    return None if math.isnan(number) else number


def instant(time: "io.Instant | None") -> np.datetime64 | None:
    """numpy has no leap seconds, so one reads as the first of the next day."""
    if time is None:
        return None
    minute, _, seconds = time[0].removesuffix("Z").rpartition(":")
    nanoseconds = int(seconds.replace(".", ""))
    # Nanoseconds reach only over these years.
    if "1678" <= minute < "2262":
        return np.datetime64(minute, "ns") + np.timedelta64(nanoseconds, "ns")
    return np.datetime64(minute, "us") + np.timedelta64(nanoseconds // 1000, "us")
