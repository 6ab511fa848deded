"""Powers against numpy in double."""

import os
import platform
from pathlib import Path

import numpy as np
import pytest
from command import report, twite
from oracle import DTYPES, WINDOWS, frame_length, noise, pack, relative_error, spectra

TIERS = {"x86_64": ["generic", "avx2", "avx512"], "aarch64": ["generic", "neon"]}.get(
    platform.machine(), ["generic"]
)
TOLERANCE = 2e-6


def spectrum_of(data, flags, isa=""):
    Path("in.bin").write_bytes(data)
    twite(f"spectrum in.bin -o out.npy --force {flags}", env={**os.environ, "TWITE_ISA": isa})
    return np.load("out.npy")


@pytest.mark.parametrize("frames", [1, 40])
@pytest.mark.parametrize(
    "tone", [0, 16 * np.sqrt(2), 80], ids=["noise", "equal-tone", "strong-tone"]
)
@pytest.mark.sampled
def test_the_main_job(rng, tone, frames, record_property):
    times = np.arange(frames * 2**19)
    data, samples = pack(noise(rng, times.size) + tone * np.cos(0.7754 * times), "ri8")
    expected = spectra(samples, 2**18)
    for isa in TIERS:
        actual = spectrum_of(data, "--dtype ri8 --channels 262144", isa)
        errors = relative_error(actual, expected), np.median(np.abs(actual / expected - 1))
        record_property(isa, "L2 {:.1e}, median channel {:.1e}".format(*errors))
        assert max(errors) < TOLERANCE


@pytest.mark.parametrize("dtype", ["ri8", "ci8"])
@pytest.mark.parametrize(
    "bits",
    [
        *range(3, 22),
        *(pytest.param(n, marks=[pytest.mark.unsanitized, pytest.mark.slow]) for n in (22, 23, 24)),
    ],
)
def test_every_size(rng, bits, dtype):
    channels = 2**bits
    data, samples = pack(noise(rng, max(frame_length(channels, dtype), 4096), dtype), dtype)
    window = "hann" if bits % 3 == 0 else "rect"
    expected = spectra(samples, channels, window=window)
    for isa in TIERS:
        actual = spectrum_of(data, f"--dtype {dtype} --channels {channels} --window {window}", isa)
        assert relative_error(actual, expected) < TOLERANCE


@pytest.mark.parametrize("dtype", ["ri8", "ci8"])
# The last folds to a long power of two, so one method hands its frame to another.
@pytest.mark.parametrize(
    "channels", [9, 10, 15, 67, 100, 1000, 1920, 10007, 250000, 3**11, 3 * 2**13]
)
def test_any_channel_count(rng, channels, dtype):
    data, samples = pack(noise(rng, 3 * frame_length(channels, dtype) + 4096, dtype), dtype)
    expected = spectra(samples, channels, window="hann")
    for isa in TIERS:
        actual = spectrum_of(data, f"--dtype {dtype} --channels {channels} --window hann", isa)
        assert relative_error(actual, expected) < TOLERANCE


def test_random_products_of_small_primes(rng):
    """Their factors decide the entry, the stages, and how a leaf's tiles overlap."""
    sizes = {2**a * 3**b * 5**c * 7**d for a, b, c, d in np.ndindex(13, 7, 6, 4)}
    for channels in rng.choice(sorted(size for size in sizes if 8 <= size < 200_000), 40):
        dtype = rng.choice(["ri8", "ci8", "ri16_le", "cf32_le"])
        data, samples = pack(noise(rng, 2 * frame_length(channels, dtype) + 4096, dtype), dtype)
        expected = spectra(samples, channels)
        for isa in TIERS:
            actual = spectrum_of(data, f"--dtype {dtype} --channels {channels}", isa)
            assert relative_error(actual, expected) < TOLERANCE, (channels, dtype, isa)


@pytest.mark.parametrize("channels", [32, 45, 16384])
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.sampled
def test_every_type_and_window_in_two_polarisations(rng, dtype, window, channels):
    signal = noise(rng, (7 * frame_length(channels, dtype) + 5, 2), dtype) * [1, 2]
    data, samples = pack(signal, dtype)
    expected = spectra(samples, channels, 3, window)
    flags = f"--dtype {dtype} --pols 2 --channels {channels} --window {window} --integrate 3"
    assert relative_error(spectrum_of(data, f"{flags} --products ppqq"), expected) < TOLERANCE
    assert relative_error(spectrum_of(data, flags), expected.sum(1, keepdims=True)) < TOLERANCE


@pytest.mark.parametrize("window", WINDOWS)
def test_white_noise_reads_its_variance(rng, window):
    data, _ = pack(noise(rng, 2**20, sigma=3), "rf32_le")
    powers = spectrum_of(data, f"--dtype rf32_le --window {window}")
    assert powers.shape == (1, 1, 1024)
    assert powers.mean() == pytest.approx(9, rel=0.01)


@pytest.mark.unsanitized
@pytest.mark.slow
def test_a_long_integration_does_not_drift():
    frame, _ = pack(100 * np.cos(2 * np.pi * 3 / 16 * np.arange(16) + 0.3), "ri8")
    once = spectrum_of(frame, "--dtype ri8 --channels 8")
    summary = report("spectrum - -o long.npy --dtype ri8 --channels 8", input=frame * 2**26)
    assert summary["integrate"] == 2**26
    np.testing.assert_allclose(np.load("long.npy"), once, rtol=1e-6)


@pytest.mark.parametrize(
    ("channels", "integrate"), [(8, "all"), (1000, 7), (1024, 1), (4096, 50), (262144, 37)]
)
def test_threads_give_the_same_bits(rng, channels, integrate):
    data = rng.bytes(75 * 2**19 if channels >= 4096 else 5 << 20)
    flags = f"--dtype ri8 --channels {channels} --integrate {integrate}"
    expected = spectrum_of(data, f"{flags} --threads 1")
    for threads in 2, 5:
        assert np.array_equal(spectrum_of(data, f"{flags} --threads {threads}"), expected)
    twite(f"spectrum - -o piped.npy {flags} --threads 2", input=data)
    assert np.array_equal(np.load("piped.npy"), expected)


@pytest.mark.parametrize("spoiler", [np.nan, np.inf, -np.inf, 1e30])
def test_a_frame_that_is_not_finite_is_left_out_and_counted(rng, spoiler):
    signal = noise(rng, (8, 128))
    signal[[2, 4, 5, 6, 7], 77] = spoiler
    data, samples = pack(signal.ravel(), "rf32_le")
    Path("in.bin").write_bytes(data)
    flags = "--dtype rf32_le --rate 1M --channels 64 --integrate 4"
    assert report(f"spectrum in.bin -o out.npy {flags}")["lost_samples"] == 5 * 128
    first, lost = np.load("out.npy")
    intact = samples.reshape(8, 128)[[0, 1, 3]].reshape(-1, 1)
    assert relative_error(first, spectra(intact, 64)[0]) < TOLERANCE
    assert np.isnan(lost).all()
