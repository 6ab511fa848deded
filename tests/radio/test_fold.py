"""`twite fold`, and the pulsar of `twite synth`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.time import Time
from command import assert_refused, attempt, report, twite
from dispersion import (
    BANDS,
    START,
    Band,
    first_frame,
    products_of,
    seconds_late,
    soft_bins,
    white_bins,
)
from on_ranks import assert_same_as_one_thread, both_kinds
from oracle import read_axes, relative_error
from PIL import Image
from pulsar_files import LOUD, read_archive, write_polyco


def folded(values, first, frame_seconds, period, bins):
    """From (frame, product, channel) to (product, channel, bin)."""
    places = (np.arange(first, first + len(values)) * frame_seconds / period % 1 * bins).astype(int)
    return np.stack([values[places == place].mean(axis=0) for place in range(bins)], axis=-1)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize("channels", [3, 32])
@pytest.mark.parametrize("products", ["i", "ppqq", "coherence", "stokes"])
@pytest.mark.sampled
def test_profiles_are_numpys(rng, band, channels, products):
    spectrum = soft_bins(rng, 32768, channels, 2)
    spectrum[:, 1] += (0.3 + 0.6j) * spectrum[:, 0]
    frame_seconds = channels / band.width
    period, dm = 70 * np.e * frame_seconds, 3e-3 * channels**2
    flags = f"--channels {channels} --dm {dm} --period {period!r} --bins 24 --products {products}"
    source = f"{band.save(band.samples(spectrum))} {flags} --subint {12000 * frame_seconds}"
    twite(f"fold {source} -o out.fits")
    twite(f"fold {source} -o out.npy")
    values = products_of(band.channels(spectrum, channels, dm), products)
    actual, rows = read_archive("out.fits")
    first = first_frame("out.npy", band, channels)
    assert len(actual) == 3
    assert rows["DAT_WTS"][:, 0] == pytest.approx(rows["TSUBINT"] / rows["TSUBINT"][0])
    for subint, seconds in zip(actual, rows["TSUBINT"], strict=True):
        frames = round(seconds / frame_seconds)
        expected = folded(values[first : first + frames], first, frame_seconds, period, 24)
        assert relative_error(subint, expected) < 2e-4
        first += frames
    turns = (seconds_late(dm, band.centres(channels)) - seconds_late(dm, band.centre)) / period
    aligned = np.fft.irfft(
        np.fft.rfft(actual) * np.exp(2j * np.pi * turns[:, None] * np.arange(13))
    )
    assert relative_error(np.load("out.npy"), aligned) < 1e-5


@pytest.mark.parametrize("dtype", ["ri8 --rate 40M", "ci8 --rate 20M"])
@pytest.mark.parametrize("sideband", ["upper", "lower"])
def test_the_synthetic_pulsar_is_where_and_as_wide_as_asked(dtype, sideband):
    recording = f"--dtype {dtype} --freq 600M --sideband {sideband} --pols 2 --duration 0.2"
    twite(f"synth -o in.dada {recording} --pulsar 4.1ms:12:16:0.05")
    summary = report("fold in.dada -o out.npy --period 4.1ms --dm 12 --channels 4 --bins 128")
    profile = np.load("out.npy")[:-1].mean(axis=(0, 1, 2)) / (1024 if "c" in dtype else 512) - 1
    expected = 2 ** (-4 * (((np.arange(128) + 0.5) / 128 - 0.5) / 0.05) ** 2)
    assert np.abs(profile - expected).max() < 0.05
    assert summary["peak_phase"] == pytest.approx(0.5, abs=0.01)
    assert (
        report("fold in.dada -o none.npy --period 4.1ms --channels 4")["snr"] < summary["snr"] / 8
    )


def test_signal_to_noise_is_the_radiometer_equations(rng):
    band = Band(False)
    samples = band.samples(white_bins(rng, 1 << 22, 2))
    source = f"{band.save(samples, 'i8')} -o out.npy --force --period 1ms --bins 500 --channels 8"
    assert report(f"fold {source}")["snr"] < 5.5
    samples[np.arange(len(samples)) % 8000 // 400 == 7] *= np.sqrt(1.05)
    band.save(samples, "i8")
    summary = report(f"fold {source}")
    assert summary["snr"] == pytest.approx(0.05 * np.sqrt(samples.size / 20), rel=0.2)
    assert summary["peak_phase"] == pytest.approx(0.375, abs=0.005)


@pytest.mark.parametrize("channels", [4, 32])
def test_gaps_and_interference_leave_the_profile_flat(rng, channels):
    band = Band(False)
    samples = band.samples(white_bins(rng, 65536 * channels, 2))
    steps = np.arange(len(samples))
    bursts = (steps % (2048 * channels) < 8 * channels) & (steps > len(steps) // 2)
    samples[bursts, 0] += 100 * np.exp(2j * np.pi * (0.5 / channels) * steps[bursts])
    samples[3000 * channels : 7000 * channels] = np.nan
    flags = f"--period {256 * channels / band.rate} --bins 32 --channels {channels} --subint 100"
    source = f"fold {band.save(samples)} {flags} --force"
    assert report(f"{source} -o out.fits")["snr"] > 20
    summary = report(f"{source} -o out.fits --kurtosis 4")
    values, rows = read_archive("out.fits")
    assert np.abs(values / 512 - 1).max() < 0.1
    assert 4000 * channels < summary["lost_samples"] < 6500 * channels
    valid = 1 - summary["lost_samples"] / band.rate / rows["TSUBINT"][0]
    assert rows["DAT_WTS"].mean() == pytest.approx(valid * (1 - summary["flagged_share"]), rel=1e-5)
    assert rows["DAT_WTS"][0].argmin() in (channels // 2 - 1, channels // 2)


@both_kinds
def test_threads_ranks_and_pipes_give_the_same_bits(kind):
    twite("synth -o in.dada --rate 16M --freq 400M --pols 2 --samples 28M --pulsar 3ms:1")
    write_polyco("polyco.dat", 51544.0, 1 / 3e-3, dm=1, megahertz=400)
    flags = (
        "--polyco polyco.dat --channels 32 --bins 64 --subint 0.3 --kurtosis 3 --products stokes"
    )
    assert_same_as_one_thread(kind, [3], f"fold in.dada -o out.fits {flags}")
    twite(f"fold in.dada -o out.npy {flags} --threads 1")
    twite(f"fold - -o pipe.npy {flags} --threads 3", input=Path("in.dada").read_bytes())
    assert Path("out.npy").read_bytes() == Path("pipe.npy").read_bytes()


def slow_recording(seconds, start=START.isot, freq="1400M"):
    Path("in.bin").write_bytes(np.random.default_rng(1).bytes(2 * 4000 * seconds))
    return f"in.bin --dtype ci8 --rate 4k --freq {freq} --start {start} --channels 1 --bins 2"


@pytest.mark.parametrize("freq", [1400e6, 1200e6])
def test_phases_are_pints(freq):
    from pint.polycos import Polycos

    write_polyco("polyco.dat", START.mjd + 4.9 / 1440, 641.928234, dm=71.04, blocks=4, minutes=10)
    twite(f"fold {slow_recording(2300, freq=freq)} -o out.fits --polyco polyco.dat --subint 60")
    header, rows = fits.getheader("out.fits"), fits.getdata("out.fits")
    seconds = np.longdouble(header["STT_SMJD"]) + header["STT_OFFS"] + rows["OFFS_SUB"]
    seconds -= seconds_late(71.04, freq) - seconds_late(71.04, 1400e6)
    polycos = Polycos.read("polyco.dat")
    # A long double resolves 3e-7 turns of an MJD, so the rest is added at the spin's rate.
    days = header["STT_IMJD"] + seconds / 86400
    rest = seconds - (days - header["STT_IMJD"]) * 86400
    turns = polycos.eval_abs_phase(days).frac.value + rest * polycos.eval_spin_freq(days)
    assert len(turns) == 38
    assert np.abs(turns).max() < 1e-6
    np.testing.assert_allclose(rows["PERIOD"], 1 / polycos.eval_spin_freq(days), rtol=1e-12)
    assert (header["SRC_NAME"], header["CHAN_DM"]) == ("1937+21", 71.04)


def test_a_polyco_follows_a_pulsar_that_speeds_up(rng):
    band = Band(False, width=1e5)
    samples = band.samples(white_bins(rng, 3 << 20))
    minutes = np.arange(len(samples)) / band.rate / 60
    terms = [0.25, 0.0, 40.0, 9.0]
    samples[(np.polyval(terms[::-1], minutes) + 600 * minutes) % 1 < 0.0625] *= 1.5
    write_polyco("polyco.dat", START.mjd, 10, dm=0, terms=terms)
    twite(f"fold {band.save(samples)} -o out.npy --polyco polyco.dat --bins 16 --channels 2")
    profile = np.load("out.npy")[:-1].mean(axis=(0, 1, 2)) / 256
    np.testing.assert_allclose(profile, [2.25] + [1] * 15, rtol=0.015)


@pytest.mark.parametrize("late", [-1, 599])
def test_a_time_outside_the_span_is_refused(late):
    write_polyco("polyco.dat", START.mjd + 5 / 1440, 30, minutes=10)
    source = slow_recording(20, Time(START.mjd + late / 86400, format="mjd").isot)
    assert_refused(f"fold {source} -o out.fits --polyco polyco.dat", 1, "does not cover MJD")


def test_a_stream_that_outlasts_the_span_keeps_what_was_within():
    write_polyco("polyco.dat", START.mjd, 30, minutes=1)
    arguments = f"fold {slow_recording(60).replace('in.bin', '-')} -o out.fits --polyco polyco.dat"
    result = attempt(f"{arguments} --subint 7", input=Path("in.bin").read_bytes())
    assert result.returncode == 1
    assert "does not cover MJD" in result.stderr
    rows = read_archive("out.fits.part")[1]
    assert rows["DAT_WTS"] @ rows["TSUBINT"] == pytest.approx(30, abs=1.1)


def test_a_polyco_of_another_pulsar_is_noted():
    write_polyco("polyco.dat", START.mjd, 30)
    arguments = f"fold {slow_recording(20)} -o out.fits --polyco polyco.dat --source B0329+54"
    assert "the recording is of B0329+54" in twite(arguments).stderr


@pytest.mark.parametrize(
    "flags", ["--period 1ms --bins 8", "--period 1ms --bins 16", "--period 80ms --bins 64"]
)
def test_noise_is_no_pulsar_in_few_bins_or_part_of_a_turn(rng, flags):
    for _ in range(20):
        rng.normal(0, 20, 1 << 17).astype("i1").tofile("in.bin")
        arguments = f"fold in.bin --dtype ci8 --rate 1M -o out.npy --force --channels 4 {flags}"
        assert report(arguments)["snr"] < 5.5


def test_a_constant_period_keeps_its_phase_across_tunings(rng):
    samples = rng.normal(0, 10, (400_000, 2))
    samples[np.arange(len(samples)) % 7000 // 350 == 5] *= 2
    samples.astype("i1").tofile("in.sigmf-data")
    captures = [
        {"core:sample_start": first, "core:frequency": hertz}
        for first, hertz in [(0, 4e8), (200_000, 5e8)]
    ]
    about = {"core:datatype": "ci8", "core:sample_rate": 1e6, "core:version": "1.0.0"}
    Path("in.sigmf-meta").write_text(json.dumps({"global": about, "captures": captures}))
    twite("fold in.sigmf-meta -o out.npy --period 7ms --bins 20 --channels 4")
    profiles = [np.nanmean(np.load(path), axis=(0, 1, 2)) for path in Path().glob("out*.npy")]
    assert [profile.argmax() for profile in profiles] == [5, 5]


def test_dedispersed_voltages_are_not_dedispersed_again():
    twite("synth -o in.dada --dtype ci8 --rate 1M --freq 400M --duration 0.2")
    twite("channelize in.dada -o once.dada --channels 4 --dm 1")
    assert_refused("fold once.dada -o out.npy --period 5ms --dm 1", 2, "dedispersed already")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace("e+", "D+").replace("e-", "D-").replace("   ", "\t") + "\n\n",
        lambda text: text.replace("1937+21", "0000+00").replace("30.0", "31.0") + text,
    ],
)
def test_polycos_as_they_are_saved_give_the_same_bits(change):
    write_polyco("clean.dat", START.mjd, 30, blocks=2)
    Path("other.dat").write_bytes(change(Path("clean.dat").read_text()).encode())
    for name in "clean", "other":
        twite(f"fold {slow_recording(20)} -o {name}.fits --polyco {name}.dat --source B1937+21")
    assert Path("clean.fits").read_bytes() == Path("other.fits").read_bytes()


def test_a_damaged_polyco_is_refused_or_unharmed(rng):
    write_polyco("clean.dat", START.mjd, 30)
    text = Path("clean.dat").read_bytes()
    arguments = f"fold {slow_recording(5)} -o out.fits --polyco bad.dat"
    for content in b"", b"PSR J0437-4715\nF0 173.68\n", text.decode().encode("utf-16"), text[:-30]:
        Path("bad.dat").write_bytes(content)
        assert_refused(arguments, 1, "bad.dat")
    for place in rng.integers(len(text), size=30):
        Path("bad.dat").write_bytes(text[:place] + rng.bytes(1) + text[place + 1 :])
        assert attempt(f"{arguments} --force").returncode in (0, 1, 2)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--rate 1M", "--period or --polyco"),
        ("--rate 1M --period 1 --polyco polyco.dat", "one of them"),
        ("--period 1", "give --rate"),
        ("--rate 1M --period 1ms --dm 3", "give --freq"),
        ("--rate 1M --polyco polyco.dat", "give --start"),
        ("--rate 1M --period 1ms --bins 256 --channels 64", "lower --bins or --channels"),
        ("--rate 1M --period 0.3 --subint 0.1", "--subint is shorter than a period"),
        ("--rate 1M --period 1ms --products stokes", "two polarisations"),
        ("--rate 1M --period 1ms -o out.fil", ".fits, .sf or .npy"),
    ],
)
def test_what_cannot_be_folded_is_refused(flags, phrase):
    Path("in.bin").write_bytes(os.urandom(1 << 20))
    write_polyco("polyco.dat", START.mjd, 30, dm=0)
    assert_refused(f"fold in.bin --dtype ri8 -o out.npy {flags}", 2, phrase)


def test_the_plot_has_the_pulse_upright_in_all_three_panels():
    twite(f"synth -o in.dada {LOUD}")
    twite("fold in.dada -o out.npy --period 4.1ms --dm 12 --plot out.png")
    picture = np.asarray(Image.open("out.png").convert("RGB"), int)[:, 90 : 90 + 1024]
    trace = np.argwhere(picture[70:260, :, 2] - picture[70:260, :, 0] > 100)
    assert abs(trace[0, 1] - 512) < 12
    for row in [*range(340, 580, 20), *range(690, 900, 20)]:
        assert abs(picture[row, 5:-5].sum(axis=1).argmax() + 5 - 512) < 40
    assert read_axes("out.npy")["axes"] == ["time", "product", "channel", "bin"]


def test_a_last_part_of_a_turn_puts_no_step_into_the_profile():
    signal = "--dtype ci8 --rate 1M --freq 400M --duration 1.32 --noise 2 --pulsar 0.714:5:30:0.01"
    twite(f"synth -o slow.dada {signal}")
    twite("fold slow.dada -o slow.fits --period 0.714 --dm 5 --channels 16 --bins 256")
    with fits.open("slow.fits") as file:
        rows = file["SUBINT"].data
        weights = rows["DAT_WTS"]
        profiles = rows["DATA"][:, 0] * rows["DAT_SCL"][..., None] + rows["DAT_OFFS"][..., None]
    assert len(weights) == 2
    total = np.einsum("tc,tcb->b", weights, profiles)
    assert np.quantile(total, 0.85) < 1.2 * np.median(total)
