"""SDRangel's recordings, tunings in file names, and time stamps from a computer's clock."""

import datetime
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, twite
from inputs import (
    START,
    assert_reads,
    assert_spectra,
    assert_starts,
    integers,
    parts_of,
    write_sigmf,
)
from scipy.io import wavfile

NOON = "2024-03-01T12:00:00.000000000Z"


def sdriq(samples, time=1709294400_250, bits=16):
    header = struct.pack("<IQQII", 48000, 5_800_000_000, time, bits, 0)
    data = parts_of(samples).astype("<i2" if bits == 16 else "<i4").tobytes()
    return header + struct.pack("<I", zlib.crc32(header)) + data


@pytest.mark.parametrize(("time", "start"), [(1709294400, NOON), (1709294400_250, START)])
@pytest.mark.parametrize("bits", [16, 24])
def test_sdriq(rng, bits, time, start):
    samples = integers(rng, (2000, 1), limit=2 ** (bits - 1))
    Path("in.sdriq").write_bytes(sdriq(samples, time, bits))
    assert_reads("in.sdriq", samples)
    assert_starts("out.npy", start)
    info = report("info in.sdriq")
    assert (info["rate_hz"], info["centre_hz"]) == (48000, 5.8e9)


def test_any_flip_in_the_header_of_an_sdriq_is_refused(rng):
    clean = sdriq(integers(rng, (100, 1)))
    for place in range(32):
        content = bytearray(clean)
        content[place] ^= 1 << rng.integers(8)
        Path("in.sdriq").write_bytes(content)
        assert_refused("spectrum in.sdriq -o out.npy --channels 8", 1, "checksum")


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("SDRSharp_20240301_120000Z_433920000Hz_IQ.wav", {"start_utc": NOON}),
        ("HDSDR_20240301_120000Z_433920kHz_RF.wav", {"start_utc": NOON}),
        ("20240301T120000Z_433920000_kiwi_iq.wav", {"start_utc": NOON}),
        ("baseband_433920000Hz_12-00-00_01-03-2024.wav", {}),
        (
            "gqrx_20240301_120000_433920000_1024000_fc.raw",
            {"start_utc": NOON, "rate_hz": 1024e3, "dtype": "cf32_le"},
        ),
        ("g001_433.92M_1024k.cu8", {"rate_hz": 1024e3, "dtype": "cu8"}),
    ],
)
def test_the_tuning_in_a_name(name, more):
    if name.endswith(".wav"):
        wavfile.write(name, 8000, np.zeros((100, 2), "i2"))
    else:
        Path(name).write_bytes(bytes(800))
    info = report(f"info {name}")
    for key, value in {"centre_hz": 433.92e6, **more}.items():
        assert (info[key], info["from"][key]) == (value, "file name")
    assert info["start_utc"] == more.get("start_utc")
    assert report(f"info {name} --freq 1G")["centre_hz"] == 1e9


@pytest.mark.parametrize("name", ["tone_1000Hz.wav", "sweep_48kHz_16bit.wav"])
def test_not_every_frequency_in_a_name_is_a_tuning(name):
    wavfile.write(name, 8000, np.zeros((100, 2), "i2"))
    assert report(f"info {name}")["centre_hz"] is None


@pytest.mark.parametrize(
    ("name", "channels", "centre"),
    [
        ("gqrx_20240301_120000_7100000.wav", 2, 7_102_000),
        ("audio_7100000Hz_12-00-00_01-03-2024.wav", 2, 7_102_000),
        ("20240301T120000Z_7100000_kiwi_lsb.wav", 1, 7_098_000),
    ],
)
def test_a_name_may_say_that_it_is_audio(name, channels, centre):
    wavfile.write(name, 8000, np.zeros((100, channels), "i2"))
    info = report(f"info {name}")
    assert (info["dtype"], info["centre_hz"]) == ("ri16_le", centre)


def test_parts_may_all_be_named_after_the_start(rng):
    samples = integers(rng, (64000, 1))
    names = [f"SDRSharp_20240301_120000Z_7100000Hz_IQ{part}.wav" for part in ("", "_001")]
    for name, part in zip(names, np.split(samples, 2), strict=True):
        wavfile.write(name, 8000, parts_of(part[:, 0]).astype("i2"))
    twite(f"spectrum {' '.join(names)} -o out.npy --channels 16")
    assert_spectra("out.npy", samples)


def stamped(seconds, steps):
    """A capture every so many steps."""
    first = datetime.datetime.fromisoformat(START[:-1])
    times = [
        f"{first + datetime.timedelta(seconds=later):%Y-%m-%dT%H:%M:%S.%fZ}" for later in seconds
    ]
    return [
        {"sample_start": steps * i, "frequency": 100e6, "datetime": time}
        for i, time in enumerate(times)
    ]


@pytest.mark.parametrize("drift", [0, 5e-5, -2e-4])
@pytest.mark.parametrize("jitter", [0, 0.002, 0.05])
def test_drift_and_jitter_lose_no_samples(rng, drift, jitter):
    seconds = np.arange(200) * (1 + drift) + rng.uniform(0, jitter, 200)
    write_sigmf("in", bytes(400_000), stamped(seconds, 1000))
    info = report("info in.sigmf-meta")
    assert (info["samples"], info["notes"]) == (200_000, [])


TRUE_TIMES = np.arange(1000) / 1000
HOST_CLOCKS = {
    "ticks": np.floor(TRUE_TIMES * 64) / 64,
    "batches": np.arange(1000) // 16 * 0.016 + np.arange(1000) % 16 * 1e-5,
    "a-stall": np.where(abs(TRUE_TIMES - 0.5) < 0.1, 0.6, TRUE_TIMES),
    "one-late": TRUE_TIMES + 3600 * (np.arange(1000) == 500),
    "one-early": TRUE_TIMES - 0.3 * (np.arange(1000) == 500),
}


@pytest.mark.parametrize("clock", HOST_CLOCKS)
def test_a_clock_that_catches_up_loses_no_samples(clock):
    write_sigmf("in", bytes(200_000), stamped(HOST_CLOCKS[clock], 100), sample_rate=1e5)
    info = report("info in.sigmf-meta")
    assert (info["samples"], info["retunes"], info["notes"]) == (100_000, 0, [])


def test_a_loss_shows_through_the_jitter(rng):
    seconds = np.arange(200) + rng.uniform(0, 0.002, 200) + 0.4 * (np.arange(200) >= 80)
    write_sigmf("in", bytes(400_000), stamped(seconds, 1000))
    assert report("info in.sigmf-meta")["samples"] == pytest.approx(200_400, abs=2)


def test_files_join_whose_starts_jitter(rng):
    samples = integers(rng, (3 * 48000, 1))
    for i, late in enumerate([0, 37, -12]):
        content = sdriq(samples[48000 * i :][:48000], 1709294400_000 + 1000 * i + late)
        Path(f"{i}.sdriq").write_bytes(content)
    twite("spectrum 0.sdriq 1.sdriq 2.sdriq -o out.npy --channels 16")
    assert_spectra("out.npy", samples)
    assert_refused("spectrum 0.sdriq 2.sdriq -o other.npy", 1, "does not follow")


@pytest.mark.parametrize("pause", [300, 3 * 86400, -3 * 86400])
def test_a_capture_minutes_apart_starts_a_numbered_file(rng, pause):
    samples = integers(rng, (960, 1))
    write_sigmf("in", samples, stamped([0, pause, 2 * pause], 320))
    assert report("spectrum in.sigmf-meta -o obs.npy --channels 16")["lost_samples"] == 0
    for i, path in enumerate(["obs.npy", "obs_0001.npy", "obs_0002.npy"]):
        assert_spectra(path, samples[320 * i :][:320])
        assert_starts(path, START, i * pause)
