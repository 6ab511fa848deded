import signal
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from baseband import dada
from command import report, start, twite, wait_until
from oracle import DTYPES, pack, unpack
from scipy import stats


def samples_of(flags, dtype, pols=1):
    twite(f"synth -o out.bin --force --dtype {dtype} --pols {pols} {flags}")
    return unpack(Path("out.bin").read_bytes(), dtype, pols)


@pytest.mark.parametrize("dtype", DTYPES)
def test_tones_and_chirps_follow_their_formulas(dtype):
    flags = "--samples 20001 --rate 1M --noise 0 --tone 123.4k:50 --chirp 10k:400k:30"
    times = np.arange(20001) / 1e6
    chirp = 10e3 * times + 390e3 / 20001e-6 * times**2 / 2
    expected = 50 * np.exp(2j * np.pi * 123.4e3 * times) + 30 * np.exp(2j * np.pi * chirp)
    difference = samples_of(flags, dtype)[:, 0] - (expected if dtype[0] == "c" else expected.real)
    worst = max(np.abs(difference.real).max(), np.abs(difference.imag).max())
    assert worst < (0 if "f32" in dtype else 0.5) + 1e-4


def test_noise_is_gaussian_white_and_independent():
    parts = samples_of("--samples 256Ki --noise 5", "cf32_le", 2).view(np.float64)
    assert stats.kstest(parts.ravel(), "norm", (0, 5)).pvalue > 0.001
    np.testing.assert_allclose(np.cov(parts.T), 25 * np.eye(4), atol=0.35)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(parts.ravel())) ** 2)
    assert np.abs(correlation[1:]).max() / correlation[0] < 6 / np.sqrt(parts.size)


def test_the_seed_decides_the_noise():
    first = samples_of("--samples 9000 --seed 7", "ri8")
    assert np.array_equal(samples_of("--samples 9000 --seed 7", "ri8"), first)
    assert not np.array_equal(samples_of("--samples 9000 --seed 8", "ri8"), first)


@pytest.mark.parametrize("amplitude", [300, 1e9])
@pytest.mark.parametrize("dtype", ["ri8", "ru8"])
def test_a_strong_tone_saturates_and_the_share_is_reported(dtype, amplitude):
    flags = f"--dtype {dtype} --samples 7000 --rate 7k --noise 0 --tone 1k:{amplitude}"
    summary = report(f"synth -o out.bin {flags}")
    wave = amplitude * np.cos(2 * np.pi / 7 * np.arange(7000))
    assert Path("out.bin").read_bytes() == pack(wave, dtype)[0]
    assert summary["clipped_share"] == pytest.approx(np.mean(np.abs(wave) > 128))


@pytest.mark.parametrize("sideband", ["upper", "lower"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_spectrometer_finds_the_tone_where_it_was_put(dtype, sideband):
    flags = f"--dtype {dtype} --rate 64M --freq 1400M --sideband {sideband} --tone 1405M:9"
    recording = twite(f"synth -o - {flags} --duration 1ms").stdout
    summary = report("spectrum - -o out.npy --channels 256 --tones 3", input=recording)
    assert [tone["frequency_hz"] for tone in summary["tones"]] == [1405e6]
    assert (summary["samples"], summary["notes"]) == (64000, [])


def test_baseband_reads_it():
    flags = "--samples 5000 --rate 16M --start 2024-03-01T12:00:00.25"
    twite(f"synth -o out.dada --dtype ci8 --pols 2 {flags}")
    with dada.open("out.dada", "rs") as stream:
        assert np.array_equal(stream.read(), samples_of(flags, "ci8", 2))
        assert stream.sample_rate.to_value("Hz") == 16e6
        assert abs((stream.start_time - Time("2024-03-01T12:00:00.25")).sec) < 1e-9
    assert report("info out.dada")["start_utc"] == "2024-03-01T12:00:00.250000000Z"


def test_ctrl_c_leaves_a_whole_shorter_recording():
    with start("synth -o out.dada --samples 20G") as process:
        wait_until(lambda: Path("out.dada.part").exists() and Path("out.dada.part").stat().st_size)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    info = report("info out.dada")
    assert 0 < info["samples"] < 20e9
    assert info["notes"] == []
