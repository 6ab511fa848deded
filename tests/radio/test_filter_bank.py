"""--taps, against the same filter bank in numpy."""

from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, twite
from oracle import bins, frame_length, noise, pack, read_axes, relative_error, spectra

# Floats, and 55 dB in fixed point. A power has twice an amplitude's error.
TOLERANCES = {"f32": 2e-6, "q15": 3.6e-3}


def record(signal, dtype):
    data, samples = pack(signal, dtype)
    Path("in.raw").write_bytes(data)
    return samples, f"--dtype {dtype} --pols {samples.shape[1]} --rate 1M"


@pytest.mark.parametrize("arith", TOLERANCES)
@pytest.mark.parametrize(
    ("channels", "taps", "dtype", "window"),
    [
        (16, 2, "cu8", "rect"),
        (16, 64, "ri8", "hann"),
        (256, 8, "ri16_le", "hamming"),
        (4096, 3, "ci8", "blackman-harris"),
        (32768, 4, "ru8", "hann"),
        (65536, 4, "ci16_le", "hann"),
        (262144, 4, "ri8", "hann"),
    ],
)
def test_spectra_and_voltages_match_numpy(rng, arith, channels, taps, dtype, window):
    length = frame_length(channels, dtype)
    samples, flags = record(noise(rng, ((taps + 3) * length + 5, 2), dtype), dtype)
    flags += f" --channels {channels} --taps {taps} --window {window} --arith {arith}"
    summary = report(f"spectrum in.raw -o power.npy {flags} --integrate 2 --products ppqq")
    expected = spectra(samples, channels, 2, window, taps)
    assert relative_error(np.load("power.npy"), expected) < TOLERANCES[arith]
    assert (summary["taps"], summary["spectra"]) == (taps, 2)
    assert summary["time_step_s"] == pytest.approx(2 * length / 1e6)
    twite(f"channelize in.raw -o bins.npy {flags}")
    expected = bins(samples, channels, window, taps)
    assert relative_error(np.load("bins.npy"), expected) < TOLERANCES[arith] / 2


@pytest.mark.parametrize("channels", [2, 3, 7, 100, 1000])
@pytest.mark.parametrize("dtype", ["rf32_le", "cf32_le"])
def test_any_number_of_channels_and_hann_by_default(rng, channels, dtype):
    samples, flags = record(noise(rng, 40 * frame_length(channels, dtype), dtype), dtype)
    twite(f"spectrum in.raw -o out.npy {flags} --channels {channels} --taps 4")
    assert relative_error(np.load("out.npy"), spectra(samples, channels, None, "hann", 4)) < 2e-6
    axes = read_axes("out.npy")
    assert (axes["window"], axes["taps"]) == ("hann", 4)


def worst_leakage(channels, taps, arith, dtype, offsets):
    """In dB below the tone's strongest channel. Each offset has a spectrum of its own."""
    length = frame_length(channels, dtype)
    below = channels // 3
    first_bin = below - (channels // 2 if dtype[0] == "c" else 0)
    turns = np.outer(first_bin + offsets, np.arange(taps * length) / length) + 0.1
    _, flags = record(30000 * np.exp(2j * np.pi * turns).ravel(), dtype)
    twite(
        f"spectrum in.raw -o out.npy {flags} --channels {channels} --taps {taps} --arith {arith} "
        "--integrate 1 --force"
    )
    power = np.load("out.npy")[::taps, 0]
    assert len(power) == len(offsets)
    others = np.delete(power, [below, below + 1], axis=1)
    return float(np.min(10 * np.log10(power.max(axis=1) / others.max(axis=1))))


@pytest.mark.parametrize("arith", TOLERANCES)
@pytest.mark.parametrize(("taps", "decibels"), [(4, 40), (8, 60)])
def test_a_tone_stays_in_its_two_channels(arith, taps, decibels, record_property):
    worst = min(
        worst_leakage(256, taps, arith, "ci16_le", np.linspace(0, 1, 101)),
        worst_leakage(1024, taps, arith, "ri16_le", np.linspace(0, 1, 101)),
        worst_leakage(262144, taps, arith, "ri16_le", np.array([0, 0.05, 0.5])),
    )
    record_property("leakage_db", round(float(worst), 1))
    assert worst > decibels


@pytest.mark.parametrize("command", ["spectrum --integrate 7", "channelize"])
@pytest.mark.parametrize("channels", [64, 65536])
def test_pipes_and_threads_change_no_bit(rng, command, channels):
    _, flags = record(rng.integers(-128, 128, 45 * 2**17 + 3), "ri8")
    flags += f" --channels {channels} --taps 5 --force"
    twite(f"{command} in.raw -o file.npy {flags} --threads 1")
    for threads in 1, 3:
        twite(
            f"{command} - -o pipe.npy {flags} --threads {threads}",
            input=Path("in.raw").read_bytes(),
        )
        assert Path("pipe.npy").read_bytes() == Path("file.npy").read_bytes()
    twite(f"{command} in.raw -o threads.npy {flags} --threads 3")
    assert Path("threads.npy").read_bytes() == Path("file.npy").read_bytes()


def test_a_nan_spoils_each_frame_that_takes_it_in(rng):
    signal = noise(rng, 20 * 64, "cf32_le")
    signal[9 * 64 + 5] = np.nan
    samples, flags = record(signal, "cf32_le")
    flags += " --channels 64 --taps 4"
    frames = bins(samples, 64, "hann", 4)
    assert report(f"spectrum in.raw -o power.npy {flags}")["lost_samples"] == 4 * 64
    expected = np.nanmean(np.abs(frames) ** 2, axis=0, keepdims=True)
    assert relative_error(np.load("power.npy"), expected) < 2e-6
    assert report(f"channelize in.raw -o bins.npy {flags}")["lost_samples"] == 4 * 64
    assert np.flatnonzero(np.isnan(np.load("bins.npy")).any(axis=(1, 2))).tolist() == [6, 7, 8, 9]


def test_refusals(rng):
    _, flags = record(noise(rng, 3 * 2048), "ri8")
    command = f"spectrum in.raw -o out.npy {flags}"
    assert_refused(f"{command} --taps 4", 1, "shorter than one frame", "8192", "--taps")
    assert_refused(f"{command} --taps 65", 2, "from 1 to 64")
    assert_refused(f"{command} --taps 64 --channels 16Mi", 2, "--channels times --taps")
