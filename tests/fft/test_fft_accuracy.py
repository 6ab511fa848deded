"""The FFT's relative L2 error, against scipy's in a wider type, on every instruction set.

As a script, it prints the worst ratio of the error to its bound for each class of transform. Its
arguments are lengths to take in place of the tests' own.
"""

import math
import sys

import numpy as np
import pytest
import scipy.fft
from fft_library import instruction_sets, transform

# A sanitized library does not load into Python.
pytestmark = pytest.mark.unsanitized

POOLED_VALUES = 4096
WIDER = {np.float32: np.float64, np.float64: np.longdouble}

LENGTHS = {
    "1 to 512": range(1, 513),
    "513 to 1024": range(513, 1025),
    "powers of two": [2**power for power in range(11, 20)],
    "millions": [2**20, 2**21, 10**6, 3240000],
    "2^24": [2**24],
    "factors to 7": [
        *(1280, 1536, 1920, 2000, 3072, 5040, 6000, 7168, 12288, 20480, 28672, 44100, 48000),
        *(3**7, 3**9, 3**11, 5**5, 5**7, 7**4, 7**6, 2 * 3**8, 11025, 98304, 10**5),
    ],
    "factors to 61": [
        *(1331, 2310, 11 * 256, 13 * 1024, 61 * 64, 61 * 256, 59 * 61, 2 * 47 * 53, 17**3),
        *(30030, 31 * 4096, 61**3, 510510),
    ],
    "larger factors": [
        *(1031, 2047, 2053, 4093, 4099, 67 * 64, 67 * 71, 8191, 10007, 2 * 10007, 32771),
        *(65521, 65537, 127 * 1024, 524287),
    ],
}
LARGE = ["513 to 1024", "millions", "2^24"]


def has_factor_over_7(length):
    for factor in 2, 3, 5, 7:
        while length % factor == 0:
            length //= factor
    return length > 1


def bound(length, dtype):
    unit = float(np.finfo(dtype).eps) / 2
    return unit * max(math.sqrt(math.log2(length)), 2) * (2.5 if has_factor_over_7(length) else 1)


def complex_of(dtype):
    return np.result_type(dtype, np.complex64)


def problems(length, dtype):
    """The name, the input and the reference result of each transform."""
    rows = -(-POOLED_VALUES // length)
    noise = np.random.default_rng(length).standard_normal((rows, 2 * length), dtype)
    signal = noise.view(complex_of(dtype))
    wide = WIDER[dtype]

    spectrum = scipy.fft.fft(signal.astype(complex_of(wide)), overwrite_x=True)
    yield "fft", signal, spectrum
    # Bin -k of the forward transform is bin k of the inverse.
    mirrored = np.roll(spectrum[:, ::-1], 1, axis=1)
    half = length // 2 + 1
    of_real_parts = spectrum[:, :half] + mirrored[:, :half].conj()
    of_real_parts.view(wide)[:] /= 2
    del spectrum
    yield "rfft", np.ascontiguousarray(signal.real), of_real_parts
    mirrored.view(wide)[:] /= length
    yield "ifft", signal, mirrored
    del mirrored, of_real_parts
    bins = np.ascontiguousarray(signal[:, :half])
    yield "irfft", bins, scipy.fft.irfft(bins.astype(complex_of(wide)), length, overwrite_x=True)


def energy(values):
    return float(np.einsum("ij,ij->", values, values, dtype=np.float64))


def ratios(length, dtype):
    """The name of each transform, an instruction set, and the error's share of its bound."""
    room = np.empty((3, 2 * (length + POOLED_VALUES)), dtype)
    for name, given, exact in problems(length, dtype):
        # As the sum of two numbers of the narrow type, in which the rest is much quicker.
        numbers = exact.view(WIDER[dtype])
        high, low, error = (part[: numbers.size].reshape(numbers.shape) for part in room)
        high[:] = numbers
        np.subtract(numbers, high, out=low, casting="same_kind")
        del exact, numbers
        allowed = bound(length, dtype) * math.sqrt(energy(high))
        result = error if name == "irfft" else error.view(complex_of(dtype))
        for isa in instruction_sets():
            error.fill(np.nan)
            transform(given, result, length, isa, inverse=name.startswith("i"))
            error -= high
            error -= low
            yield name, isa, math.sqrt(energy(error)) / allowed


@pytest.mark.parametrize("dtype", WIDER)
@pytest.mark.parametrize(
    "group", [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGE)) for name in LENGTHS]
)
def test_the_error_is_within_its_bound(group, dtype):
    if np.finfo(WIDER[dtype]).eps == np.finfo(dtype).eps:
        pytest.skip("long double is no wider than double here")
    beyond = [
        f"{name} of {length} on {isa}: {ratio:.2f} times the bound"
        for length in LENGTHS[group]
        for name, isa, ratio in ratios(length, dtype)
        if not ratio <= 1
    ]
    assert not beyond, "\n".join([f"{len(beyond)} are beyond it", *beyond[:40]])


@pytest.mark.parametrize("dtype", WIDER)
@pytest.mark.parametrize("length", [128, 512, 1024, 1155, 1920, 3072, 4096, 16384])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.sampled
def test_a_batch_that_is_streamed_past_the_caches_is_right(name, length, dtype):
    rows = 2**21 // length + 3
    noise = np.random.default_rng(length).standard_normal((rows, 2 * length), dtype)
    given = noise.view(complex_of(dtype))
    if name == "irfft":
        given = np.ascontiguousarray(given[:, : length // 2 + 1])
    if name == "rfft":
        given = np.ascontiguousarray(given.real)
    exact = getattr(scipy.fft, name)(given.astype(np.result_type(given, WIDER[dtype])), length)
    # Only a result that starts on a cache line is streamed.
    numbers = exact.view(WIDER[dtype])
    room = np.empty(numbers.size + 64, dtype)
    aligned = room[-room.ctypes.data % 64 // room.itemsize :][: numbers.size].reshape(rows, -1)
    result = aligned if name == "irfft" else aligned.view(complex_of(dtype))
    for isa in instruction_sets():
        aligned.fill(np.nan)
        transform(given, result, length, isa, inverse=name.startswith("i"))
        error = np.linalg.norm(aligned - numbers) / np.linalg.norm(numbers)
        assert error <= bound(length, dtype), isa


def class_of(length):
    if has_factor_over_7(length):
        return "a factor over 7"
    return "factors to 7" if length & (length - 1) else "power of two"


def main():
    lengths = list(map(int, sys.argv[1:])) or [n for group in LENGTHS.values() for n in group]
    table = {}
    for dtype in WIDER:
        for length in lengths:
            for name, isa, ratio in ratios(length, dtype):
                row = table.setdefault((dtype.__name__, class_of(length), name), {})
                row.setdefault(isa, []).append((math.inf if math.isnan(ratio) else ratio, length))
    print("The worst error as a share of its bound, at which length, and (how many are beyond it)")
    print(" " * 32 + "".join(f"{isa:24}" for isa in instruction_sets()).rstrip())
    for (dtype, kind, name), row in sorted(table.items()):
        line = f"{dtype:9}{kind:17}{name:6}"
        for found in row.values():
            worst, length = max(found)
            beyond = sum(ratio > 1 for ratio, _ in found)
            line += f"{worst:.2f} at {length}{f' ({beyond})' if beyond else ''}".ljust(24)
        print(line.rstrip())


if __name__ == "__main__":
    main()
