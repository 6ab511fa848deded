"""Zeros that a recorder wrote for lost samples are gaps. Other zeros are data."""

import fcntl
import termios
from pathlib import Path

import numpy as np
import pytest
import test_guppi
from command import report, start, twite, wait_until
from oracle import bins, in_groups, noise, pack, read_fil, relative_error, spectra, write_dada
from test_untidy_spectra import strongest_pulse


def record(signal, dtype="ri8"):
    data, samples = pack(signal, dtype)
    bits = 8 if "8" in dtype else 16 if "16" in dtype else 32
    write_dada("in.dada", data, NBIT=bits, NDIM=1 + (dtype[0] == "c"), NPOL=samples.shape[1])
    return samples


def in_dropouts(samples, step_bytes):
    """Of one stream."""
    zero = samples == 0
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
        signal[first // step_bytes :, rng.integers(pols) :][:count] = 0
    signal[-2000:] = 0
    samples = record(signal, dtype)
    lost = np.stack([in_groups(in_dropouts(x, step_bytes), length).any(1) for x in samples.T], 1)
    powers = np.abs(bins(samples, channels)) ** 2
    flags = f"-o out.npy --force --channels {channels} --products ppqq"
    results = []
    for threads in 1, 3:
        summary = report(f"spectrum in.dada {flags} --threads {threads}")
        assert summary["lost_samples"] == lost.any(1).sum() * length
        results.append(np.load("out.npy")[0])
    assert np.array_equal(*results)
    assert relative_error(results[0], powers.mean(0, where=~lost[..., None])) < 1e-5


# Zeros from `first` to `end`, counted from a frame's start at which the pipe pauses.
@pytest.mark.parametrize(
    ("first", "end", "lost_frames"), [(-1400, 20, 2), (-20, 1400, 2), (-500, 0, 0), (-500, 600, 2)]
)
def test_a_pipe_that_pauses_at_some_zeros_loses_what_the_file_does(rng, first, end, lost_frames):
    pause = 40 * 4096
    signal = rng.choice([-30, -11, 7, 19], (2 * pause, 1))
    signal[pause + first : pause + end] = 0
    record(signal)
    data = Path("in.dada").read_bytes()
    summary = report("spectrum in.dada -o file.npy --channels 2048")
    assert summary["lost_samples"] == lost_frames * 4096
    with start("spectrum - -o pipe.npy --channels 2048") as process:
        process.stdin.write(data[:-pause])
        process.stdin.flush()
        wait_until(lambda: fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
        process.communicate(data[-pause:])
    assert np.array_equal(np.load("pipe.npy"), np.load("file.npy"))


@pytest.mark.parametrize("size", [4096, 100_000, 1 << 19, (1 << 19) + 512, 3 << 19])
@pytest.mark.parametrize("is_promised", [False, True])
def test_a_pipe_that_ends_in_a_zero_is_read_to_its_end(rng, size, is_promised):
    data = rng.bytes(size - 1) + bytes(1)
    write_dada(
        "in.dada", data, NBIT=8, NDIM=1, NPOL=1, **{"FILE_SIZE": size} if is_promised else {}
    )
    summary = report("spectrum - -o out.npy --channels 16", input=Path("in.dada").read_bytes())
    assert (summary["samples"], summary["lost_samples"]) == (size, 0)


@pytest.mark.parametrize("source", ["in.dada", "in.dada --threads 1", "-"])
@pytest.mark.parametrize("bits", [8, 32])
def test_dropouts_make_no_pulse_in_a_filterbank(rng, source, bits):
    signal = rng.integers(-40, 41, (9000, 2048), dtype="i1")
    lost = np.r_[1000:1004, 3000:3300, 8800:9000, :300]
    signal[lost] = 0
    signal[5000, 500:1600] = 0
    write_dada("in.dada", signal.tobytes())
    flags = f"-o out.fil --channels 1024 --integrate 1 --bits {bits}"
    summary = report(f"spectrum {source} {flags}", input=Path("in.dada").read_bytes())
    assert summary["lost_samples"] == (len(lost) + 1) * 2048
    series = read_fil("out.fil")[1].sum((1, 2), dtype=float)
    live = np.delete(series, lost)
    assert strongest_pulse((series - live.mean()) / live.std()) < 6


@pytest.mark.parametrize("lost", [np.s_[1000:1500], np.s_[1000:1002, :, 1]], ids=str)
def test_what_channelize_lost_stays_lost(rng, lost):
    signal = noise(rng, (4000, 64, 2), "c")
    signal[lost] = np.nan
    Path("in.bin").write_bytes(pack(signal.reshape(-1, 2), "cf32_le")[0])
    flags = "--dtype cf32_le --pols 2 --rate 1M --freq 1G --channels 64"
    assert report(f"channelize in.bin {flags} -o out.dada")["bits"] == 8
    twite("spectrum out.dada -o out.npy --channels 1 --integrate 1 --products ppqq")
    assert np.array_equal(np.isnan(np.load("out.npy")), np.isnan(signal.swapaxes(1, 2)))


@pytest.mark.parametrize("source", ["in.dada", "in.dada --threads 1 --taps 2", "-", "in.raw"])
def test_some_coarse_channels_drop_out_beside_dead_ones(rng, source):
    signal = np.rint(noise(rng, (4096, 2, 8), "c", 1))
    signal[:, :, 0] = signal[1024:1536, 1, 2:5] = 0
    data = pack(signal.reshape(4096, -1), "ci8")[0]
    write_dada("in.dada", data, NDIM=2, NPOL=2, NCHAN=8, ORDER="TPF")
    (block,), _ = test_guppi.record(rng, 1, channels=8, BLOCSIZE=len(data))
    by_channel = pack(signal.transpose(2, 0, 1).reshape(-1, 2), "ci8")[0]
    Path("in.raw").write_bytes(block[: block.index(b"END ") + 80] + by_channel)
    flags = "-o out.npy --channels 16 --integrate 32 --products ppqq"
    twite(f"spectrum {source} {flags}", input=Path("in.dada").read_bytes())
    powers = np.load("out.npy").reshape(-1, 2, 8, 16)
    assert np.argwhere(np.isnan(powers[..., 0])).tolist() == [[2, 1, 2], [2, 1, 3], [2, 1, 4]]
    assert not powers[:, :, 0].any()


def test_a_file_of_zeros_among_others_is_lost(rng):
    parts = rng.integers(-40, 41, (3, 65536), dtype="i1")
    parts[1] = 0
    for i, part in enumerate(parts):
        write_dada(f"{i}.dada", part.tobytes(), OBS_OFFSET=65536 * i)
    assert report("spectrum 0.dada 1.dada 2.dada -o out.npy")["lost_samples"] in (65536, 67584)


def test_a_stream_that_dies_does_not_take_the_other_along(rng):
    signal = noise(rng, (200, 8192, 2))
    signal[100:, :, 0] = 0
    signal[150, :, 1] *= 2
    record(signal.reshape(-1, 2))
    twite("spectrum in.dada -o out.fil --channels 4096 --integrate 1")
    means = read_fil("out.fil")[1].mean((1, 2)) / 16**2
    assert means == pytest.approx(np.where(np.arange(200) == 150, 5, 2), rel=0.06)


@pytest.mark.parametrize("kind", ["burst", "faint", "slow tone"])
def test_other_zeros_are_data(rng, kind):
    signal = noise(rng, (1 << 18, 2), sigma=0.12 if kind == "faint" else 16)
    if kind == "burst":
        signal[:130_000] = signal[140_000:] = 0
    if kind == "slow tone":
        signal[:] = 2 * np.cos(np.arange(1 << 18) / 8000)[:, None]
    samples = record(signal)
    summary = report("spectrum in.dada -o out.npy --channels 64 --products ppqq")
    assert summary["lost_samples"] == 0
    assert relative_error(np.load("out.npy"), spectra(samples, 64)) < 1e-5
