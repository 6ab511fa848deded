"""The fixed-point transform and spectrometer, against numpy in double.

As a script, it prints the tables of signal to quantisation noise in docs/performance.md.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from command import start, twite
from fft_library import fixed_transform
from oracle import WINDOWS, frame_length, noise, pack, relative_error, spectra

# A sanitized library does not load into Python.
library_test = pytest.mark.unsanitized

MAIN = 2**19
# The most that a full-scale byte among weak ones may add: 26 dB below their own rounding.
SPIKE_NOISE = 1 / 12 / 400


def rounded(values, dtype=np.int8):
    return np.round(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def tone(length, amplitude, cycles=0.123457):
    return amplitude * np.cos(2 * np.pi * cycles * np.arange(length))


def values_of(numbers, exponents):
    return numbers * np.resize(np.repeat(2.0**exponents, 2), numbers.size)


def reference(numbers, real, inverse=False):
    numbers = numbers.astype(float)
    if real and not inverse:
        return np.fft.rfft(numbers).view(float)
    transform = np.fft.irfft if real else np.fft.ifft if inverse else np.fft.fft
    return transform(numbers.view(complex)).view(float)


def decibels(actual, expected):
    return -20 * np.log10(max(relative_error(actual, expected), 1e-15))


def median_decibels(actual, expected):
    errors, sizes = np.abs((actual - expected).view(complex)), np.abs(expected.view(complex))
    return 20 * np.log10(np.median(sizes) / np.median(errors))


def compare(samples, measure=decibels, real=True):
    return measure(values_of(*fixed_transform(samples, real)), reference(samples, real))


def spectrum_of(data, flags):
    Path("in.bin").write_bytes(data)
    twite(f"spectrum in.bin -o out.npy --force --arith q15 {flags}")
    return np.load("out.npy").astype(float)


@library_test
@pytest.mark.parametrize("sigma", [2, 16, 40])
def test_noise(rng, sigma):
    assert compare(rounded(rng.normal(0, sigma, MAIN))) > 55


@library_test
@pytest.mark.parametrize(
    "cycles", [0.123457, 0.4999, 0.25, 0.125, *(n / MAIN for n in (1, 256, 512, 1000))]
)
def test_a_tone_costs_the_other_channels_little(rng, cycles):
    samples = rounded(rng.normal(0, 16, MAIN) + tone(MAIN, 16 * np.sqrt(2), cycles))
    assert compare(samples, median_decibels) > 45


def extremes(count, dtype):
    """Numbers at full scale, to be taken as real samples or as pairs."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    index = np.arange(count)
    yield rounded(tone(count, high), dtype)
    yield np.full(count, low, dtype)
    yield np.where(index % 2, -high, high).astype(dtype)
    yield np.where(index == 3, low, 0).astype(dtype)
    # A wave pushed into the corners of the square has the largest bin that there is.
    for cycles in 1 / 8, 3 / 16, 5 / count, 0.3137:
        phases = 2 * np.pi * cycles * (index // 2) - index % 2 * np.pi / 2 + 0.1
        yield np.where(np.cos(phases) > 0, high, low).astype(dtype)


@library_test
@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("bits", [4, 5, 6, 7, 10, 11, 12, 13, 16, 19])
def test_nothing_wraps(bits, dtype):
    for real, inverse in (False, False), (False, True), (True, False), (True, True):
        count = 2**bits + 2 * inverse if real else 2 ** (bits + 1)
        for numbers in extremes(count, dtype):
            actual = values_of(*fixed_transform(numbers, real, inverse))
            expected = reference(numbers, real, inverse)
            peaks = [np.abs(each.view(complex)).max() for each in (actual, expected)]
            assert abs(20 * np.log10(peaks[0] / peaks[1])) < 0.1
            # A lone tone fills one row of the matrix, and the others pay for its exponent.
            assert decibels(actual, expected) > 45


@library_test
@pytest.mark.parametrize("length", [16, 64, 2048, MAIN])
def test_zeros_stay_zeros(length):
    for real, inverse in (False, False), (True, False), (True, True):
        zeros = np.zeros(length + 2 * inverse if real else 2 * length, np.int8)
        numbers, exponents = fixed_transform(zeros, real, inverse)
        assert not numbers.any()
        assert np.abs(exponents).max() < 32


@library_test
@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("bits", range(4, 23))
def test_every_size_there_and_back(rng, bits, real):
    samples = rng.integers(-32768, 32768, 2**bits if real else 2 ** (bits + 1), np.int16)
    bins, exponents = fixed_transform(samples, real)
    assert decibels(values_of(bins, exponents), reference(samples, real)) > 55
    assert decibels(values_of(*fixed_transform(bins, real, True, exponents)), samples) > 52


@library_test
@pytest.mark.parametrize("real", [False, True])
def test_small_numbers_lose_nothing(rng, real):
    for inverse in False, True:
        numbers = rng.integers(-1, 2, 4096 + 2 * (real and inverse), np.int16)
        actual = values_of(*fixed_transform(numbers, real, inverse))
        assert decibels(actual, reference(numbers, real, inverse)) > 55


@library_test
@pytest.mark.parametrize("real", [False, True])
def test_a_block_that_is_blanked_has_no_say_in_the_inverse(rng, real):
    bins, exponents = fixed_transform(rounded(rng.normal(0, 16, 2**14)), real)
    bins.reshape(-1, 2)[5 :: exponents.size] = 0
    expected = reference(values_of(bins, exponents), real, True)
    exponents[5] = 16000
    assert decibels(values_of(*fixed_transform(bins, real, True, exponents)), expected) > 55


@pytest.mark.parametrize("sigma", [2, 16, 40])
def test_the_spectrum_of_one_frame_of_noise(rng, sigma):
    samples = rounded(rng.normal(0, sigma, MAIN))
    powers = spectrum_of(samples.tobytes(), "--dtype ri8 --channels 262144").ravel()
    expected = np.abs(np.fft.rfft(samples)[:-1]) / np.sqrt(MAIN)
    # A modulus shows half of the error's power.
    assert decibels(np.sqrt(powers), expected) - 3.01 > 55


def moduli_of(numbers, kind):
    """Those of one frame from `spectrum`, and from numpy. `kind` is r or c, then i or u."""
    real, unsigned = kind[0] == "r", kind[1] == "u"
    data = (numbers.view(np.uint8) ^ 128 if unsigned else numbers).tobytes()
    samples = numbers + 0.5 * unsigned
    if real:
        bins = np.fft.rfft(samples)[:-1] / np.sqrt(samples.size)
    else:
        bins = np.fft.fftshift(np.fft.fft(samples.view(complex), norm="ortho"))
    powers = spectrum_of(data, f"--dtype {kind}8 --channels {bins.size}").ravel()
    return np.sqrt(powers), np.abs(bins)


# Between them, these have every kind of stage and of leaf, and every number of folded frames.
@pytest.mark.parametrize("kind", ["ri", "ru", "ci", "cu"])
@pytest.mark.parametrize("bits", [12, 13, 14, 15, 16, 17, 19])
def test_no_spectrum_of_bytes_wraps(bits, kind):
    index = np.arange(2**bits)
    # A real square wave has the largest sums of a real butterfly, if its bin is odd.
    squares = [
        np.where(np.cos(2 * np.pi * cycles * index / index.size + 0.1) > 0, peak, -peak)
        for cycles, peak in [(1, 127), (4, 127), (1001, 63), (24, 12)]
    ]
    for numbers in [*extremes(index.size, np.int8), *map(rounded, squares)]:
        actual, expected = moduli_of(numbers, kind)
        assert np.mean((actual - expected) ** 2) < 1e-5 * np.mean(numbers**2.0) + SPIKE_NOISE


@pytest.mark.parametrize(("kind", "bits"), [("ri", 21), ("ru", 22), ("cu", 22), ("ci", 23)])
def test_the_longest_frames_of_bytes(rng, kind, bits):
    numbers = rounded(rng.normal(0, 16, 2**bits))
    assert decibels(*moduli_of(numbers, kind)) - 3.01 > 56


@pytest.mark.parametrize("place", [0, 4097, -1])
def test_a_spike_adds_far_less_noise_than_the_bytes_have_from_rounding(rng, place):
    numbers = rounded(rng.normal(0, 2, 2**16))
    numbers[place] = -128
    actual, expected = moduli_of(numbers, "ri")
    assert 2 * np.mean((actual - expected) ** 2) < SPIKE_NOISE


@pytest.mark.parametrize("channels", [4096, 262144])
def test_an_offset_makes_no_false_lines(rng, channels):
    samples = rounded(rng.normal(100, 2, 32 * channels))
    powers = spectrum_of(samples.tobytes(), f"--dtype ri8 --channels {channels} --trust-dtype")
    ratios = powers.ravel() / spectra(samples[:, None], channels).ravel()
    assert abs(ratios[0] - 1) < 1e-4
    assert np.abs(ratios - 1).max() < 0.25


def test_a_line_leaves_the_floor_of_a_spectrum_alone(rng):
    samples = rounded(rng.normal(0, 2, 16 * MAIN) + tone(16 * MAIN, 100))
    powers = spectrum_of(samples.tobytes(), "--dtype ri8 --channels 262144").ravel()
    ratios = powers / spectra(samples[:, None], 262144).ravel()
    assert abs(np.median(ratios) - 1) < 1e-3


@pytest.mark.parametrize("window", ["hann", "blackman-harris"])
@pytest.mark.parametrize(("dtype", "spike"), [("ri8", -128), ("ri16_le", -32768)])
def test_a_window_costs_weak_noise_nothing_even_with_a_spike_under_it(rng, dtype, spike, window):
    signal = noise(rng, (2**15, 1), sigma=2)
    signal[0] = spike
    data, samples = pack(signal, dtype)
    powers = spectrum_of(data, f"--dtype {dtype} --channels 16384 --window {window}")
    assert relative_error(powers, spectra(samples, 16384, window=window)) < 2 * 10 ** (-55 / 20)


@pytest.mark.unsanitized
@pytest.mark.slow
def test_a_long_integration_has_no_spurs():
    source = start(f"synth -o - --samples {4096 * MAIN}")
    sinks = [start(f"spectrum - -o {a}.npy --channels 262144 --arith {a}") for a in ("f32", "q15")]
    while piece := source.stdout.read(1 << 20):
        for sink in sinks:
            sink.stdin.write(piece)
    for process in source, *sinks:
        process.communicate()
        assert process.returncode == 0
    assert np.abs(np.load("q15.npy") / np.load("f32.npy") - 1).max() < 1e-3


@pytest.mark.parametrize("dtype", ["ri8", "ru8", "ri16_le", "ci8", "cu8", "ci16_le"])
@pytest.mark.parametrize("channels", [16, 256, 1024, 2048, 2**15])
def test_the_spectrometer_has_the_same_scale_and_options(rng, channels, dtype):
    window = rng.choice(list(WINDOWS))
    steps = 6 * frame_length(channels, dtype)
    data, samples = pack(noise(rng, (steps, 2), dtype), dtype)
    flags = f"--dtype {dtype} --channels {channels} --pols 2 --products ppqq --integrate 3"
    one, three = (spectrum_of(data, f"{flags} --window {window} --threads {n}") for n in (1, 3))
    expected = spectra(samples, channels, window=window, integrate=3)
    assert relative_error(one, expected) < 2 * 10 ** (-55 / 20)
    assert np.array_equal(one, three)


def transform_decibels(rows, measure):
    actual = np.concatenate([values_of(*fixed_transform(row, True)) for row in rows])
    return measure(actual, np.concatenate([reference(row, True) for row in rows]))


def spectrum_decibels(rows, measure):
    """A modulus shows only the part of the error along its bin. The offsets make up for that."""
    actual, expected = np.concatenate([moduli_of(row, "ri") for row in rows], axis=1)
    if measure is decibels:
        return decibels(actual, expected) - 3.01
    return 20 * np.log10(np.median(expected) / np.median(np.abs(actual - expected))) - 4.84


def print_table(title, signals, sizes, decibels_of):
    rng = np.random.default_rng(1)
    print(f"| {title} |", " | ".join(f"2^{bits}" for bits in sizes), "|")
    print("|---|" + "--:|" * len(sizes))
    for name, (dtype, sigma, amplitude, spike) in signals.items():
        cells = []
        for length in (2**bits for bits in sizes):
            steady = tone(length, amplitude) + spike * (np.arange(length) == 5)
            frames = range(max(1, min(2**16 // length, 256)))
            rows = [rounded(rng.normal(0, sigma, length) + steady, dtype) for _ in frames]
            cells.append(decibels_of(rows, median_decibels if amplitude else decibels))
        print(f"| {name} |", " | ".join(f"{cell:.1f}" for cell in cells), "|")
    print()


def main():
    signals = {
        "int8 noise, sigma 2": (np.int8, 2, 0, 0),
        "sigma 16": (np.int8, 16, 0, 0),
        "sigma 40": (np.int8, 40, 0, 0),
        "int16 noise, sigma 4000": (np.int16, 4000, 0, 0),
        "sigma 16 and a tone of equal power": (np.int8, 16, 16 * np.sqrt(2), 0),
        "sigma 2 and a tone of amplitude 100": (np.int8, 2, 100, 0),
        "sigma 2 and one sample of 127": (np.int8, 2, 0, 127),
    }
    print_table("two passes, real samples", signals, range(4, 23, 3), transform_decibels)
    of_bytes = {name: signal for name, signal in signals.items() if signal[0] == np.int8}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table("depth first, real samples", of_bytes, range(13, 23, 3), spectrum_decibels)


if __name__ == "__main__":
    main()
