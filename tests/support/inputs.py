"""Recordings as other programs write them, and the check that every reader must pass."""

import json
from pathlib import Path

import numpy as np
from astropy.time import Time
from command import twite
from oracle import read_axes, relative_error, spectra

START = "2024-03-01T12:00:00.250000Z"


def integers(rng, shape, kind="c", limit=100):
    """Whole numbers that every sample type holds."""
    values = rng.integers(-limit, limit, (*shape, 2)).astype(float)
    return values[..., 0] + 1j * values[..., 1] if kind == "c" else values[..., 0]


def parts_of(samples):
    return np.stack([samples.real, samples.imag], -1) if np.iscomplexobj(samples) else samples


def write_sigmf(stem, samples, captures=None, **fields):
    """ci8 at 1 kS/s, unless `samples` is bytes. Keys lack their "core:"; None leaves one out."""

    def core(keys):
        return {f"core:{key}": value for key, value in keys.items() if value is not None}

    first = {"sample_start": 0, "frequency": 100e6, "datetime": START}
    meta = {
        "global": core({"datatype": "ci8", "version": "1.2.0", "sample_rate": 1000, **fields}),
        "captures": [core(capture) for capture in ([first] if captures is None else captures)],
        "annotations": [],
    }
    Path(f"{stem}.sigmf-meta").write_text(json.dumps(meta, indent=2))
    data = samples if isinstance(samples, bytes) else parts_of(samples).astype("i1").tobytes()
    Path(f"{stem}.sigmf-data").write_bytes(data)


def fine_spectra(samples, channels, integrate=None, lower=False):
    """From (time, stream) or (time, stream, coarse channel) to (time, stream, channel)."""
    flat = samples.reshape(len(samples), -1)
    if channels == 1:
        integrate = integrate or len(flat)
        powers = np.abs(flat[: len(flat) // integrate * integrate]) ** 2
        powers = powers.reshape(-1, integrate, flat.shape[1]).mean(axis=1)
    else:
        powers = spectra(flat, channels, integrate)
    return powers.reshape(len(powers), samples.shape[1], -1)[..., :: -1 if lower else 1]


def assert_starts(path, start, later=0.0):
    assert abs((Time(read_axes(path)["start_utc"]) - Time(start)).sec - later) < 1e-6


def assert_spectra(path, samples, channels=16, integrate=None, lower=False):
    assert relative_error(np.load(path), fine_spectra(samples, channels, integrate, lower)) < 2e-6


def assert_reads(path, samples, flags="", channels=16, lower=False, piped=True):
    """Both commands, on one thread and three, and with the input read once for two outputs. It
    leaves out.npy and voltages.npy."""
    runs = [(f"{path} --threads 1", None), (f"{path} --threads 3", None)]
    if piped:
        runs.append(("- --threads 3", Path(path).read_bytes()))
    for source, content in runs:
        common = f"{source} {flags} --channels {channels} --force"
        twite(f"spectrum {common} -o out.npy --products ppqq --integrate 2", input=content)
        assert_spectra("out.npy", samples, channels, 2, lower)
        twite(f"channelize {common} -o voltages.npy", input=content)
        powers = np.abs(np.load("voltages.npy")) ** 2
        assert relative_error(powers, fine_spectra(samples, channels, 1, lower)) < 2e-6
    also = f"--also also.npy:{channels}:2 --products ppqq"
    twite(f"spectrum {path} {flags} --channels {channels} --force -o first.npy {also}")
    assert np.array_equal(np.load("also.npy"), np.load("out.npy"))
