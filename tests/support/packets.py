"""Checks that the formats with packets share. Samples are (time, stream, coarse channel), and NaN
where they are lost."""

import subprocess
from pathlib import Path

import numpy as np
from astropy.time import Time
from command import TWITE, report, start, twite
from oracle import relative_error

PLAIN = "--channels 32 --integrate 4 --products ppqq --force"


def fine_voltages(samples, channels, lower=False):
    """Shape (frame, stream, channel), in rising frequency."""
    real = not np.iscomplexobj(samples)
    length = 2 * channels if real else channels
    whole = samples[: len(samples) // length * length].astype(float if real else complex)
    frames = np.moveaxis(whole.reshape(-1, length, *samples.shape[1:]), 1, -1)
    bins = np.fft.rfft(frames)[..., :channels] if real else np.fft.fftshift(np.fft.fft(frames), -1)
    bins = bins.reshape(*bins.shape[:2], -1) / np.sqrt(length)
    return bins[..., ::-1].conj() if lower else bins


def assert_spectra(path, samples, channels=32, integrate=4, lower=False, tolerance=2e-6):
    powers = np.abs(fine_voltages(samples, channels, lower)) ** 2
    powers = powers[: len(powers) // integrate * integrate].reshape(
        -1, integrate, *powers.shape[1:]
    )
    expected = np.ma.masked_invalid(powers).mean(axis=1).filled(np.nan)
    actual = np.load(path)
    assert np.array_equal(np.isnan(actual), np.isnan(expected))
    assert relative_error(np.nan_to_num(actual), np.nan_to_num(expected)) < tolerance


def through_ragged_pipe(arguments, content):
    sizes = np.random.default_rng(5).integers(1, 4098, len(content) // 2000)
    with start(arguments, bufsize=0) as process:
        for piece in np.split(np.frombuffer(content, np.uint8), np.cumsum([1, 2, 3, *sizes])):
            process.stdin.write(piece.tobytes())
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors


def assert_reads(path, samples, flags="", lower=False):
    """From the file, a pipe and with --also, on 1 and 3 threads. Returns the file's summary."""
    summary = report(f"spectrum {path} -o file.npy {PLAIN} --threads 1 {flags}")
    assert summary["samples"] == len(samples)
    assert_spectra("file.npy", samples, lower=lower)
    through_ragged_pipe(
        f"spectrum - -o pipe.npy {PLAIN} --threads 3 {flags}", Path(path).read_bytes()
    )
    twite(f"spectrum {path} -o once.npy {PLAIN} --also also.npy:8:3 --threads 1 {flags}")
    twite(f"spectrum {path} -o three.npy {PLAIN} --threads 3 {flags}")
    for other in ("pipe.npy", "once.npy", "three.npy"):
        assert Path(other).read_bytes() == Path("file.npy").read_bytes(), other
    assert_spectra("also.npy", samples, 8, 3, lower)
    return summary


def assert_other_jobs_read(path, samples, flags="", lower=False):
    """In fixed point, and as voltages."""
    twite(f"spectrum {path} -o fixed.npy {PLAIN} --arith q15 {flags}")
    assert_spectra("fixed.npy", samples, lower=lower, tolerance=10 ** (-50 / 20))
    twite(f"channelize {path} -o voltages.npy --channels 32 --force {flags}")
    assert relative_error(np.load("voltages.npy"), fine_voltages(samples, 32, lower)) < 2e-6


def assert_starts(arguments, expected):
    assert abs((Time(report(f"info {arguments}")["start_utc"]) - Time(expected)).sec) < 1e-6


def peak_bytes(source, flags=""):
    """`source` is a file, or a command and a pipe."""
    before, path = (source, "-") if source.endswith("|") else ("", source)
    run = f"/usr/bin/time -f %M -o peak {TWITE} spectrum {path} -o peak.npy --force --threads 1"
    subprocess.run(f"{before} {run} {flags}", shell=True, check=True, capture_output=True)
    return int(Path("peak").read_text()) * 1024


def assert_memory_is_flat(short, long):
    for form in ("{}", "cat {} |"):
        assert peak_bytes(form.format(long)) < peak_bytes(form.format(short)) + 8e6
