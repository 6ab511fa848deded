"""Zeros that a PSRDADA recorder wrote for lost samples are gaps. Other zeros are data."""

from pathlib import Path

import numpy as np
import pytest
from command import report, twite
from oracle import bins, in_groups, noise, pack, read_fil, relative_error, spectra, write_dada
from test_untidy_spectra import strongest_pulse


def record(signal, dtype="ri8"):
    data, samples = pack(signal, dtype)
    bits = 8 if "8" in dtype else 16 if "16" in dtype else 32
    write_dada("in.dada", data, NBIT=bits, NDIM=1 + (dtype[0] == "c"), NPOL=samples.shape[1])
    return samples


def in_dropouts(samples, step_bytes):
    zero = np.all(samples == 0, axis=1)
    runs = np.cumsum(np.append(False, zero[1:] != zero[:-1]))
    return zero & (np.bincount(runs)[runs] * step_bytes >= 1024)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("dtype", "pols", "channels"),
    [("ri8", 1, 32), ("ci8", 2, 1), ("ri16_le", 2, 4096), ("cf32_le", 1, 100)],
)
def test_just_the_frames_with_a_dropout_are_left_out(seed, dtype, pols, channels):
    rng = np.random.default_rng(seed)
    step_bytes = len(pack(np.zeros((1, pols)), dtype)[0])
    length = channels * (1 if dtype[0] == "c" else 2)
    signal = noise(rng, ((3 << 19) // step_bytes, pols), dtype)
    # Some lie across the places where the file is cut into fetches.
    edges = np.array([1 << 18, 1 << 19, 1 << 20]) - rng.integers(1024, size=3)
    for first in [*rng.integers(1 << 16, 3 << 19, size=12), *edges]:
        count = rng.choice([1016, 1024, 1472, 30000]) // step_bytes
        signal[first // step_bytes :][:count] = 0
    signal[-2000:] = 0
    samples = record(signal, dtype)
    lost = in_groups(in_dropouts(samples, step_bytes), length).any(1)
    powers = np.abs(bins(samples, channels)) ** 2
    flags = f"-o out.npy --force --channels {channels} --products ppqq"
    results = []
    for threads in 1, 3:
        summary = report(f"spectrum in.dada {flags} --threads {threads}")
        assert summary["lost_samples"] == lost.sum() * length
        results.append(np.load("out.npy")[0])
    assert np.array_equal(*results)
    assert relative_error(results[0], powers[~lost].mean(0)) < 1e-5


@pytest.mark.parametrize("source", ["in.dada", "in.dada --threads 1", "-"])
@pytest.mark.parametrize("bits", [8, 32])
def test_dropouts_make_no_pulse_in_a_filterbank(rng, source, bits):
    signal = rng.integers(-40, 41, (9000, 2048), dtype="i1")
    lost = np.r_[1000:1004, 3000:3300, 8800:9000, : 0 if source == "-" else 300]
    signal[lost] = 0
    signal[5000, 500:1600] = 0
    write_dada("in.dada", signal.tobytes())
    flags = f"-o out.fil --channels 1024 --integrate 1 --bits {bits}"
    summary = report(f"spectrum {source} {flags}", input=Path("in.dada").read_bytes())
    assert summary["lost_samples"] == (len(lost) + 1) * 2048
    series = read_fil("out.fil")[1].sum((1, 2), dtype=float)
    live = np.delete(series, lost)
    assert strongest_pulse((series - live.mean()) / live.std()) < 6


def test_what_channelize_lost_stays_lost(rng):
    signal = noise(rng, (4000, 512), "c")
    signal[1000:1500] = np.nan
    Path("in.bin").write_bytes(pack(signal.ravel(), "cf32_le")[0])
    twite("channelize in.bin --dtype cf32_le --rate 1M --freq 1G --channels 512 -o out.dada")
    summary = report("spectrum out.dada -o out.npy --channels 1 --integrate 100")
    assert summary["lost_samples"] == 500
    assert np.flatnonzero(np.isnan(np.load("out.npy")[:, 0, 0])).tolist() == [10, 11, 12, 13, 14]


@pytest.mark.parametrize("kind", ["burst", "faint", "one stream"])
def test_other_zeros_are_data(rng, kind):
    signal = noise(rng, (1 << 18, 2), sigma=0.12 if kind == "faint" else 16)
    if kind == "burst":
        signal[:130_000] = signal[140_000:] = 0
    if kind == "one stream":
        signal[50_000:90_000, 0] = 0
    samples = record(signal)
    summary = report("spectrum in.dada -o out.npy --channels 64 --products ppqq")
    assert summary["lost_samples"] == 0
    assert relative_error(np.load("out.npy"), spectra(samples, 64)) < 1e-5
