"""--kurtosis and --mask."""

from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, twite
from oracle import bins, frame_length, in_groups, noise, pack, read_axes, read_fil, relative_error

FRAMES = 1024
CHANNELS = 512


def record(signal, dtype, channels=CHANNELS):
    data, samples = pack(signal, dtype)
    Path("in.raw").write_bytes(data)
    flags = f"--dtype {dtype} --pols {samples.shape[1]} --rate 1M --channels {channels}"
    return samples, f"spectrum in.raw --force {flags} --kurtosis 3 --mask mask.npy"


def tone(channel, dtype, steps, power):
    """It reads `power` in its channel."""
    length = frame_length(CHANNELS, dtype)
    cycles = channel - (CHANNELS // 2 if dtype[0] == "c" else 0)
    amplitude = np.sqrt(power / length) * (1 if dtype[0] == "c" else 2)
    return amplitude * np.exp(2j * np.pi * cycles * np.arange(steps) / length)


@pytest.mark.parametrize("flags", ["", "--arith q15", "--taps 4"])
@pytest.mark.parametrize("dtype", ["ri8", "ci8"])
def test_it_finds_steady_and_pulsed_tones_and_little_noise(rng, dtype, flags, record_property):
    length = frame_length(CHANNELS, dtype)
    steps = (4 * FRAMES + 3) * length
    signal = noise(rng, (steps, 2), dtype).astype(complex)
    power = 10 * 16**2 * (2 if dtype[0] == "c" else 1)
    signal[:, 0] += tone(100, dtype, steps, power)
    signal[:, 1] += tone(300, dtype, steps, power) * (np.arange(steps) // length % 100 < 10)
    _, command = record(signal, dtype)
    summary = report(f"{command} -o out.npy --integrate {FRAMES} --products ppqq {flags}")
    mask = np.load("mask.npy")
    assert (mask.shape, mask.dtype) == ((4, 2, CHANNELS), bool)
    assert np.array_equal(np.isnan(np.load("out.npy")), mask)
    assert summary["flagged_share"] == mask.mean()
    assert summary["lost_samples"] == 0
    assert mask[:, 0, 100].all()
    assert mask[:, 1, 300].all()
    assert not mask[:, 1, 100].all()
    assert dtype[0] == "c" or not mask[..., 0].any()
    false_share = np.delete(mask, [100, 300], axis=2).mean()
    record_property("false_share", float(false_share))
    assert false_share < 0.01


@pytest.mark.parametrize("sideband", ["upper", "lower"])
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_flags_are_those_of_the_estimator_over_the_valid_frames(rng, sideband, scale):
    signal = noise(rng, (400 * 256, 2), "cf32_le", scale)
    signal[::3001, 0] = np.nan
    samples, command = record(signal, "cf32_le", 256)
    twite(f"{command} -o out.npy --integrate 100 --sideband {sideband} --kurtosis 2")
    powers = in_groups(np.abs(bins(samples, 256)) ** 2, 100)
    count = np.isfinite(powers).sum(axis=1)
    ratio = count * np.nansum(powers**2, axis=1) / np.nansum(powers, axis=1) ** 2
    sigma = np.sqrt(4 * count**2 / ((count - 1) * (count + 2) * (count + 3)))
    deviation = np.abs((count + 1) / (count - 1) * (ratio - 1) - 1) / sigma
    step = 1 if sideband == "upper" else -1
    mask = np.load("mask.npy")[..., ::step]
    clear = np.abs(deviation - 2) > 1e-3
    assert mask.any()
    assert np.array_equal(mask[clear], deviation[clear] > 2)
    total = np.load("out.npy")[:, 0, ::step].astype(float)
    kept = ~mask.any(axis=1)
    assert np.array_equal(np.isfinite(total), kept)
    assert relative_error(total[kept], np.nanmean(powers, axis=1).sum(axis=1)[kept]) < 2e-6
    assert read_axes("mask.npy")["axes"] == ["time", "pol", "channel"]


def test_a_burst_is_left_out_of_every_product_that_has_it_and_of_the_plot(rng):
    steps = 3 * 256 * CHANNELS
    signal = noise(rng, (steps, 2), "ci8")
    burst = slice(steps // 2, steps // 2 + 20 * CHANNELS)
    signal[burst, 1] += tone(77, "ci8", steps, 1e5)[burst]
    _, command = record(signal, "ci8")
    command += " --integrate 256 --kurtosis 8"
    summary = report(f"{command} -o out.npy --products coherence --tones 3 --plot out.png")
    assert np.argwhere(np.isnan(np.load("out.npy"))).tolist() == [[1, i, 77] for i in (1, 2, 3)]
    assert summary["tones"] == []
    twite(f"{command} -o out.fil --products stokes")
    rows = read_fil("out.fil")[1][..., ::-1]
    assert rows[1, :, 77] == pytest.approx((rows[0, :, 77] + rows[2, :, 77]) / 2)


def test_silence_is_not_flagged():
    _, command = record(np.zeros(64 * CHANNELS), "ri8")
    twite(f"{command} -o out.npy")
    assert not np.load("mask.npy").any()
    assert not np.load("out.npy").any()


def test_flagging_nearly_everything_gets_a_note(rng):
    signal = rng.normal(size=(256, 2 * CHANNELS))
    signal[100] *= 30
    signal.astype("<f4").tofile("in.raw")
    flags = "--dtype cf32 --rate 1M --channels 16 --kurtosis 3 --integrate 8192 --bits 8"
    summary = report(f"spectrum in.raw -o out.fil {flags} --plot out.png")
    assert summary["flagged_share"] == 1
    assert "left out 100% of the values" in summary["notes"][0]
    calmer = report(f"spectrum in.raw -o calmer.fil {flags} --integrate 512")
    assert not any("--kurtosis" in note for note in calmer["notes"])


def test_refusals(rng):
    record(noise(rng, 64 * CHANNELS), "ri8")
    command = "spectrum in.raw -o out.npy --dtype ri8"
    assert_refused(f"{command} --mask mask.npy", 2, "--kurtosis")
    assert_refused(f"{command} --kurtosis 0", 2, "above 0")
    assert_refused(f"{command} --kurtosis 3 --integrate 7", 2, "8 frames", "--integrate")
    assert_refused(f"{command} --kurtosis 3 --mask mask.png", 2, ".npy")
    assert_refused(f"{command} --kurtosis 3 --mask ./out.npy --force", 2, "two outputs")
