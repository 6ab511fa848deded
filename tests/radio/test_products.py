"""Coherence and Stokes products, detection alone, and --blank-dc."""

from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, twite
from oracle import (
    bins,
    frame_length,
    in_groups,
    noise,
    pack,
    read_axes,
    read_fil,
    relative_error,
    spectra,
)


def record(signal, dtype):
    data, samples = pack(signal, dtype)
    Path("in.raw").write_bytes(data)
    return samples, f"spectrum in.raw --force --dtype {dtype} --pols {samples.shape[1]} --rate 1M"


def coherence(voltages, integrate=None):
    p, q = voltages.swapaxes(0, 1)
    cross = p * q.conj()
    products = np.stack([np.abs(p) ** 2, np.abs(q) ** 2, cross.real, cross.imag], axis=1)
    return np.nanmean(in_groups(products, integrate), axis=1)


def stokes(products):
    pp, qq, real, imaginary = products.swapaxes(0, 1)
    return np.stack([pp + qq, pp - qq, 2 * real, 2 * imaginary], axis=1)


@pytest.mark.parametrize(
    ("channels", "dtype", "flags", "tolerance"),
    [
        (1, "ci8", "", 2e-6),
        (4, "ci16_le", "", 2e-6),
        (100, "rf32_le", "", 2e-6),
        (8, "ri8", "--taps 3", 2e-6),
        (256, "ri16_le", "--kurtosis 99", 2e-6),
        (4096, "ci8", "--taps 8 --kurtosis 99", 2e-6),
        (8192, "rf32_le", "--window hann", 2e-6),
        (65536, "ri8", "--taps 4 --kurtosis 99", 2e-6),
        (1000, "ri8", "--taps 4 --kurtosis 99", 2e-6),
        (1000, "ci8", "", 2e-6),
        (28000, "ci16_le", "--window hann", 2e-6),
        (75000, "ri8", "--taps 5 --kurtosis 99", 2e-6),
        (1024, "ru8", "--window hann --taps 4", 2e-6),
        (1024, "ci8", "--arith q15", 3.6e-3),
        (16384, "ri8", "--arith q15 --window hann --taps 4", 3.6e-3),
    ],
)
def test_products_match_numpy(rng, channels, dtype, flags, tolerance):
    signal = noise(rng, (83 * frame_length(channels, dtype), 2), dtype)
    signal[:, 1] += 0.7 * np.roll(signal[:, 0], 1)
    samples, command = record(signal, dtype)
    taps = int(flags.partition("--taps ")[2][:1] or 1)
    weights = ("hann" if taps > 1 or "hann" in flags else "rect", taps)
    expected = coherence(bins(samples, channels, *weights), 40)
    command += f" --channels {channels} --integrate 40 {flags}"
    twite(f"{command} -o out.npy --products coherence")
    assert relative_error(np.load("out.npy"), expected) < tolerance
    assert read_axes("out.npy")["products"] == ["PP", "QQ", "RE_PQ", "IM_PQ"]
    twite(f"{command} -o out.fil --products stokes")
    assert relative_error(read_fil("out.fil")[1][..., ::-1], stokes(expected)) < tolerance


@pytest.mark.parametrize("sideband", ["upper", "lower"])
@pytest.mark.parametrize("dtype", ["rf32_le", "cf32_le"])
@pytest.mark.parametrize(
    ("east", "expected"),
    [(0, [1, 1, 0, 0]), (1, [1, 0, 1, 0]), (-1j, [1, 0, 0, 1]), (1j, [1, 0, 0, -1])],
    ids=["north", "north-east", "right-handed", "left-handed"],
)
def test_a_wave_from_the_sky_has_the_iau_stokes_parameters(sideband, dtype, east, expected):
    """North is cos(wt), and east is Re(east exp(iwt)). From north through east is right-handed."""
    band = 1e6 if dtype[0] == "c" else 0.5e6
    sky = 100e6 + band / 8
    side = 1 if sideband == "upper" else -1
    oscillator = 100e6 - (0 if dtype[0] == "c" else side * band / 2)
    mixed = np.outer(np.exp(2j * np.pi * (sky - oscillator) * np.arange(1024) / 1e6), [1, east])
    _, command = record(mixed if sideband == "upper" else mixed.conj(), dtype)
    twite(f"{command} -o out.npy --channels 64 --freq 100M --sideband {sideband} --products stokes")
    (spectrum,), axes = np.load("out.npy"), read_axes("out.npy")
    peak = spectrum[0].argmax()
    assert axes["products"] == ["I", "Q", "U", "V"]
    assert axes["frequency_start_hz"] + peak * axes["frequency_step_hz"] == sky
    assert spectrum[:, peak] / spectrum[0, peak] == pytest.approx(expected, abs=1e-6)


def test_a_frame_that_one_polarisation_lost_is_left_out_of_both(rng):
    signal = noise(rng, (10 * 32, 2), "cf32_le")
    signal[70, 1] = signal[200, 0] = np.nan
    samples, command = record(signal, "cf32_le")
    summary = report(f"{command} -o out.npy --channels 32 --products coherence")
    assert summary["lost_samples"] == 2 * 32
    expected = coherence(np.delete(bins(samples, 32), [2, 6], axis=0))
    assert relative_error(np.load("out.npy"), expected) < 2e-6


@pytest.mark.parametrize("dtype", ["ri8", "cu8", "cf32_le"])
def test_one_channel_is_the_mean_square(rng, dtype):
    samples, command = record(noise(rng, (6000, 2), dtype), dtype)
    summary = report(f"{command} -o out.npy --channels 1 --integrate 100 --freq 1G --taps 4")
    steps = 100 * frame_length(1, dtype)
    expected = (np.abs(samples) ** 2).sum(axis=1).reshape(-1, 1, 1, steps).mean(axis=-1)
    assert relative_error(np.load("out.npy"), expected) < 2e-6
    assert (summary["frequency_start_hz"], summary["taps"]) == (1e9, 1)
    assert any("only detected" in note for note in summary["notes"])


@pytest.mark.parametrize("sideband", ["upper", "lower"])
@pytest.mark.parametrize(("dtype", "channels"), [("ri8", 64), ("ci8", 64), ("ci8", 9)])
def test_blank_dc_replaces_that_channel_alone(rng, sideband, dtype, channels):
    samples, command = record(noise(rng, 4096, dtype) + 30, dtype)
    twite(f"{command} -o out.npy --channels {channels} --sideband {sideband} --blank-dc")
    expected = spectra(samples, channels)
    dc, neighbours = (channels // 2, [-1, 1]) if dtype[0] == "c" else (0, [1])
    expected[..., dc] = expected[..., np.add(dc, neighbours)].mean()
    step = 1 if sideband == "upper" else -1
    assert relative_error(np.load("out.npy"), expected[..., ::step]) < 2e-6


def test_tones_are_found_beside_a_dead_polarisation(rng):
    samples = np.full((64 * 256, 2), np.nan, "<f4")
    samples[:, 0] = rng.normal(size=len(samples)) + np.cos(np.arange(len(samples)) * np.pi / 4)
    samples.tofile("in.raw")
    flags = "--dtype rf32 --pols 2 --channels 128 --products ppqq --tones 3"
    summary = report(f"spectrum in.raw -o out.npy {flags}")
    assert [tone["channel"] for tone in summary["tones"]] == [32]
    assert "stream 1 has no valid sample" in summary["notes"][-1]


def test_refusals(rng):
    _, command = record(noise(rng, (4096, 2)), "ri8")
    command += " -o out.npy --products stokes"
    assert_refused(f"{command} --select 1", 2, "1 stream", "--products i")
    assert_refused(f"{command} --channels 1", 2, "--channels 2")
