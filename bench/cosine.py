"""Times the DCT beside FFTW's, and prints a table of docs/performance.md.

Both are called through FFTW's interface, so Twite's time includes its drop-in's.
"""

import argparse
import ctypes
import math
import statistics
import sys
from ctypes import c_int, c_void_p

import numpy as np
import scipy.fft
from contenders import BUILD, TUNED_FFTW
from fft_libraries import Array, Call, address, aligned
from fft_race import fill_with_noise, take_turns
from machine import cpu_name

REDFT10, MEASURE = 5, 0
# The transforms in a batch, and the shape of one.
CASES = [(1, (8, 8)), (256, (8, 8)), (1, (16, 16)), (1, (32, 32)), (100, (128,)), (1, (512, 512))]


def plan(path: str, batch: int, shape: tuple[int, ...], source: Array, target: Array) -> Call:
    library, prefix = ctypes.CDLL(path), "fftwf_" if source.dtype == "f4" else "fftw_"
    planner = library[prefix + "plan_many_r2r"]
    planner.restype = c_void_p
    integers, packed = c_int * len(shape), (None, 1, math.prod(shape))
    arrays = address(source), *packed, address(target), *packed
    kinds = integers(*[REDFT10] * len(shape))
    made = planner(len(shape), integers(*shape), batch, *arrays, kinds, MEASURE)
    return Call(library[prefix + "execute"], (c_void_p(made),))


def race(batch: int, shape: tuple[int, ...], dtype: str, rounds: int) -> str:
    source, target = (aligned(batch * math.prod(shape), dtype) for _ in range(2))
    theirs = f"libfftw3{'f' if dtype == 'f4' else ''}.so.3"
    paths = {"Twite": str(BUILD / "libtwite_fftw3.so"), "system": theirs}
    if (TUNED_FFTW / theirs).exists():
        paths["tuned"] = str(TUNED_FFTW / theirs)
    calls = {name: plan(path, batch, shape, source, target) for name, path in paths.items()}
    fill_with_noise(source)
    axes = range(1, len(shape) + 1)
    expected = scipy.fft.dctn(source.reshape(batch, *shape).astype("f8"), axes=axes).ravel()
    for name, call in calls.items():
        target.fill(0)
        call.seconds()
        if not np.linalg.norm(target - expected) < 8 * np.finfo(dtype).eps * np.linalg.norm(
            expected
        ):
            sys.exit(f"{name} is wrong on {shape}")
    seconds = take_turns(calls, rounds)
    ours = seconds.pop("Twite")
    fastest = min(seconds.values(), key=statistics.median)
    ratios = [a / b for a, b in zip(fastest, ours, strict=True)]
    return (
        f"{1e6 * statistics.median(ours):.3g} | "
        f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    print(f"{cpu_name()}\n\n| DCT 2 | float, us | over FFTW | double, us | over FFTW |")
    print("|---|--:|---|--:|---|")
    for batch, shape in CASES:
        name = " x ".join(map(str, shape)) + (f", a batch of {batch}" if batch > 1 else "")
        cells = " | ".join(race(batch, shape, dtype, rounds) for dtype in ("f4", "f8"))
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
