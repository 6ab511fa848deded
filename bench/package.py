"""The Python package beside scipy.fft, with each call's overhead and a fresh result each time."""

import argparse
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
import scipy.fft
from machine import cpu_name

import twite

TURN_SECONDS = 0.02
CASES = [
    ("rfft", (64,), "float32"),
    ("rfft", (4096,), "float32"),
    ("rfft", (1 << 19,), "float32"),
    ("rfft", (1000, 1024), "float32"),
    ("rfft", (1 << 19,), "float64"),
    ("irfft", (2049,), "complex64"),
    ("fft", (1000,), "complex128"),
    ("fft", (65536,), "float64"),
    ("fft2", (1024, 1024), "complex64"),
    ("rfft2", (1080, 1920), "float32"),
    ("fftn", (64, 64, 64), "complex128"),
]


def take_turns(functions: list[Callable[..., Any]], x: object, rounds: int) -> list[list[float]]:
    timers = [timeit.Timer("f(x)", globals={"f": function, "x": x}) for function in functions]
    counts = [max(round(TURN_SECONDS / min(timer.repeat(3, 1))), 1) for timer in timers]
    seconds: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for timer, count, times in zip(timers, counts, seconds, strict=True):
            timer.timeit(1)
            times.append(timer.timeit(count) / count)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    print(f"{cpu_name()}, {twite.isa()}; SciPy {scipy.__version__}, numpy {np.__version__}\n")
    print("| call | input | Twite, µs | SciPy, µs | ratio |\n|---|---|--:|--:|---|")
    rng = np.random.default_rng(1)
    for name, shape, dtype in CASES:
        real, imaginary = rng.standard_normal((2, *shape))
        x = (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)
        functions = [getattr(module, name) for module in (twite.fft, scipy.fft)]
        result, expected = (function(x) for function in functions)
        if not np.abs(result - expected).max() < 30 * np.finfo(dtype).eps * np.abs(expected).max():
            sys.exit(f"the results of {name} on {shape} differ")
        ours, theirs = take_turns(functions, x, rounds)
        ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
        print(
            f"| `{name}` | {' x '.join(map(str, shape))} {dtype} "
            f"| {1e6 * statistics.median(ours):.1f} | {1e6 * statistics.median(theirs):.1f} "
            f"| **{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f}) |"
        )


if __name__ == "__main__":
    main()
