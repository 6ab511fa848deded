"""Files that a released Twite wrote open whole, with the same values and axes."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from command import ROOT, report, twite, with_twite_on_the_path
from image_files import assert_same, load, through
from oracle import bins, read_axes, read_fil, relative_error, unpack

STORED = ROOT / "tests/released/format-1"
HEADER_BYTES = 4096
START = "2024-05-06T07:08:09.250000000Z"


def stored(*patterns):
    return sorted(path.name for pattern in patterns for path in STORED.glob(pattern))


def payload(name):
    return (STORED / name).read_bytes()[HEADER_BYTES:]


@pytest.mark.parametrize(
    ("name", "dtype", "pols", "first_hz", "step_hz"),
    [("real.dada", "ri8", 2, 1384e6, 2e6), ("complex.dada", "ci16_le", 1, 1372e6, 4e6)],
)
def test_a_synthetic_recording_opens(name, dtype, pols, first_hz, step_hz):
    assert report(f"channelize {STORED / name} -o read.npy --channels 16")["samples"] == 1024
    expected = bins(unpack(payload(name), dtype, pols), 16)
    if name == "complex.dada":  # It is a lower sideband.
        expected = expected[..., ::-1].conj()
    assert relative_error(np.load("read.npy"), expected) < 1e-6
    axes = read_axes("read.npy")
    assert (axes["frequency_start_hz"], axes["frequency_step_hz"]) == (first_hz, step_hz)
    assert axes["start_utc"] == START


@pytest.mark.parametrize(("name", "dtype"), [("bytes.dada", "ci8"), ("floats.dada", "cf32_le")])
def test_channelized_voltages_open(name, dtype):
    twite(f"channelize {STORED / name} -o read.npy --channels 1")
    expected = unpack(payload(name), dtype).reshape(32, 2, 16)
    np.testing.assert_array_equal(np.load("read.npy"), expected)
    assert_keeps(read_axes("read.npy"), read_axes(STORED / "voltages.npy"), but=["input", "twite"])


@pytest.mark.parametrize("name", ["stokes.npy", "voltages.npy", "bins.npy", "mask.npy"])
def test_an_array_opens(name):
    twite(f"fft {STORED / name} -o read.npy --inverse")
    assert relative_error(np.load("read.npy"), np.fft.ifft(np.load(STORED / name))) < 1e-6


@pytest.mark.parametrize("name", stored("scene.pgm", "*int*.*", "float32.*"))
def test_an_image_opens(name):
    assert_same(through(STORED / name), load(STORED / name))


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """The folder in which today's Twite has run the same commands. The programs that read users'
    stored files must find the same in new ones."""
    folder = tmp_path_factory.mktemp("today")
    for name in "real.dada", "complex.dada", "scene.pgm", "lower.npy":
        shutil.copy(STORED / name, folder)
    (folder / "new").mkdir()
    script = ["sh", STORED / "write.sh", ".."]
    subprocess.run(script, cwd=folder / "new", env=with_twite_on_the_path(), check=True)
    return folder / "new"


def assert_close(actual, expected):
    """Instruction sets round differently, which can move an integer by one."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "fc":
        assert_same(np.isnan(actual), np.isnan(expected))
        assert relative_error(np.nan_to_num(actual), np.nan_to_num(expected)) < 1e-6
    else:
        differences = actual.astype(int) - expected
        assert np.abs(differences).max() <= 1
        assert np.count_nonzero(differences) <= expected.size // 100


def assert_keeps(actual, expected, but=()):
    """New keys may come. Each old one stays, with its value."""
    assert set(expected) <= set(actual)
    for key in set(expected) - set(but):
        old = expected[key]
        assert actual[key] == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old), (
            key
        )


@pytest.mark.parametrize("name", [name[:-5] for name in stored("*.npy.json")])
def test_npy_and_its_axes_mean_the_same(today, name):
    assert_close(np.load(today / name), np.load(STORED / name))
    new, old = read_axes(today / name), read_axes(STORED / name)
    assert_keeps(new, old, but=["input", "twite", "start_utc"])
    # As CHANGELOG.md says, a start now includes the filter bank's delay.
    delay = (old["taps"] - 1) / 2 * old["time_step_s"] / old.get("integrate", 1)
    assert (Time(new["start_utc"]) - Time(old["start_utc"])).sec == pytest.approx(delay, abs=1e-9)


@pytest.mark.parametrize("name", stored("*.fil"))
def test_filterbanks_mean_the_same(today, name):
    (header, values), (old_header, old_values) = read_fil(today / name), read_fil(STORED / name)
    assert_close(values, old_values)
    assert_keeps(header, old_header, but=["rawdatafile"])


@pytest.mark.parametrize(("name", "number"), [("bytes.dada", "i1"), ("floats.dada", "<f4")])
def test_channelized_voltages_mean_the_same(today, name, number):
    def read(path):
        content = Path(path).read_bytes()
        lines = content[:HEADER_BYTES].rstrip(b"\0").decode().splitlines()
        header = dict(line.split(None, 1) for line in lines if line and line[0] != "#")
        return header, np.frombuffer(content[HEADER_BYTES:], number)

    (header, values), (old_header, old_values) = read(today / name), read(STORED / name)
    assert_close(values, old_values)
    assert_keeps(header, old_header)


@pytest.mark.parametrize("name", stored("*.csv"))
def test_tables_mean_the_same(today, name):
    new, old = (np.genfromtxt(each / name, delimiter=",", names=True) for each in (today, STORED))
    assert new.dtype.names == old.dtype.names
    for column in old.dtype.names:
        np.testing.assert_allclose(new[column], old[column], rtol=1e-5)


def test_images_mean_the_same(today):
    for name in stored("*int*.*", "float32.*"):
        assert_close(load(today / name), load(STORED / name))


@pytest.mark.parametrize("name", stored("*.summary.json"))
def test_summaries_keep_their_keys_and_values(today, name):
    def key_paths(value, path=""):
        if isinstance(value, list):
            return {found for each in value for found in key_paths(each, f"{path}[]")}
        children = value.items() if isinstance(value, dict) else []
        return {path}.union(*(key_paths(each, f"{path}.{key}") for key, each in children))

    new, old = (json.loads((each / name).read_text()) for each in (today, STORED))
    assert key_paths(old) <= key_paths(new)
    of_the_run = ["seconds", "realtime_factor", "isa", "threads", "plan", "notes", "input"]
    assert_keeps(new, old, but=[*of_the_run, "files", "tones", "from", "mpixels_per_second"])
