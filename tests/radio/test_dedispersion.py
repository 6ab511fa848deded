"""`--dm`, for powers and for voltages."""

import os
from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from command import assert_refused, report, twite
from dispersion import (
    BANDS,
    START,
    Band,
    first_frame,
    products_of,
    seconds_in,
    seconds_late,
    soft_bins,
    white_bins,
)
from on_ranks import assert_same_as_one_thread, both_kinds
from oracle import read_axes, read_fil, relative_error, write_dada
from packets import peak_bytes

each_band = pytest.mark.parametrize("band", BANDS, ids=str)

# A channel's sharp edges ring as 1 / t, which reaches a little past the margins of a transform.
SEAM_ERROR = 5e-3


def dm_for(band, channels, frames):
    """It smears the band's middle over so many frames."""
    return round(
        frames * channels**2 / band.width**2 * band.centre / 2 / seconds_late(1, band.centre), 6
    )


def integrated(values, first, frames, count):
    return values[first : first + frames * count].reshape(count, frames, *values.shape[1:]).mean(1)


@each_band
@pytest.mark.parametrize("channels", [1, 6, 32])
def test_an_impulse_comes_back_in_its_own_sample_across_the_seams(band, channels):
    """There is one every 37 frames, and so at every place in a transform."""
    frames = 37 * 2 * (4000 if channels == 1 else 700)
    impulses = np.zeros(frames)
    impulses[::37] = 1
    dm = dm_for(band, channels, 20)
    spectrum = np.tile(np.fft.fftshift(np.fft.fft(impulses)), channels)[:, None]
    source = band.save(band.samples(band.disperse(spectrum, dm)))
    twite(f"spectrum {source} -o out.npy --channels {channels} --dm {dm} --align --integrate 1")
    powers = np.load("out.npy")[:, 0]
    powers = powers[(18 - first_frame("out.npy", band, channels)) % 37 + 1 :]
    around = powers[: len(powers) // 37 * 37].reshape(-1, 37, channels)
    assert len(around) > 1200
    assert (around[:, 18] / around.sum(axis=1)).min() > 0.99
    np.testing.assert_allclose(around[:, 18], frames, rtol=0.05)


@each_band
@pytest.mark.parametrize("channels", [1, 3, 64])
@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("isa", ["generic", "avx2", ""])
@pytest.mark.sampled
def test_voltages_are_those_of_one_transform(rng, band, channels, align, isa):
    spectrum = soft_bins(rng, 16384 if channels < 4 else 4096, channels, 2)
    dm = dm_for(band, channels, 25)
    flags = f"--channels {channels} --dm {dm} {'--align' * align}"
    twite(
        f"channelize {band.save(band.samples(spectrum))} -o out.npy {flags}",
        env={**os.environ, "TWITE_ISA": isa},
    )
    actual = np.load("out.npy")
    expected = band.channels(spectrum, channels, dm, align)
    expected = expected[first_frame("out.npy", band, channels, False) :][: len(actual)]
    assert relative_error(actual, expected) < SEAM_ERROR
    axes = read_axes("out.npy")
    centres = axes["frequency_start_hz"] + np.arange(channels) * axes["frequency_step_hz"]
    np.testing.assert_allclose(centres, band.centres(channels), rtol=1e-14)
    assert (axes["dm"], axes["reference_frequency_hz"]) == (dm, band.centre if align else None)


@each_band
@pytest.mark.parametrize("channels", [2, 32])
@pytest.mark.parametrize("products", ["i", "ppqq", "coherence", "stokes"])
@pytest.mark.parametrize(("integrate", "align"), [(1, True), (7, True), (50, False), (1500, True)])
@pytest.mark.sampled
def test_products_are_those_of_one_transform(rng, band, channels, products, integrate, align):
    spectrum = soft_bins(rng, 8192, channels, 2)
    spectrum[:, 1] += (0.3 + 0.6j) * spectrum[:, 0]
    dm = dm_for(band, channels, 30)
    flags = f"--channels {channels} --dm {dm} --products {products} --integrate {integrate}"
    twite(f"spectrum {band.save(band.samples(spectrum))} -o out.npy {flags} {'--align' * align}")
    actual = np.load("out.npy")
    expected = products_of(band.channels(spectrum, channels, dm, align), products)
    first = first_frame("out.npy", band, channels)
    assert relative_error(actual, integrated(expected, first, integrate, len(actual))) < SEAM_ERROR


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("channels", [1, 32])
def test_each_coarse_channel_has_its_own_chirp(rng, lower, channels):
    whole = Band(False, lower)
    spectrum = soft_bins(rng, 16384 // (1 + (channels > 1)), 4 * channels)
    coarse = [Band(False, lower, 2e6).samples(piece)[:, 0] for piece in np.split(spectrum, 4)]
    samples = np.stack(coarse[::-1] if lower else coarse, axis=1).astype("<c8")
    keys = {"NBIT": 32, "NDIM": 2, "NCHAN": 4, "FREQ": 400, "BW": -8 if lower else 8, "TSAMP": 0.5}
    write_dada("in.dada", samples.tobytes(), **keys)
    dm = dm_for(whole, 4 * channels, 25)
    flags = f"--start {START.isot} --channels {channels} --dm {dm} --align --integrate 3"
    twite(f"spectrum in.dada -o out.npy {flags}")
    actual = np.load("out.npy")
    expected = products_of(whole.channels(spectrum, 4 * channels, dm, True), "i")
    first = first_frame("out.npy", whole, 4 * channels)
    assert relative_error(actual, integrated(expected, first, 3, len(actual))) < SEAM_ERROR


@each_band
@pytest.mark.parametrize("number", ["i8", "u8", "i16_le"])
@pytest.mark.sampled
def test_noise_stays_white_and_keeps_its_level(rng, band, number):
    samples = band.samples(white_bins(rng, 1 << 21, sigma=20))
    source = f"{band.save(samples, number)} --channels 32 --dm {dm_for(band, 32, 40)}"
    twite(f"channelize {source} -o out.npy")
    frames = np.load("out.npy")[:, 0]
    variance = samples.var() + (1 if band.real else 2) / 12
    powers = np.abs(frames) ** 2 / variance
    assert np.abs(powers.mean(axis=0) - 1).max() < 4.5 / np.sqrt(len(frames))
    assert abs(powers.mean() - 1) < 4 / np.sqrt(frames.size)
    within = np.abs(np.fft.fft(frames[: len(frames) // 64 * 64].reshape(-1, 64, 32), axis=1)) ** 2
    assert np.abs(within.mean(axis=(0, 2)) / 64 / variance - 1).max() < 4.5 / np.sqrt(
        frames.size / 64
    )
    # A seam would show as a period in the summed power.
    rhythm = np.abs(np.fft.rfft(powers.mean(axis=1) - 1)) ** 2
    assert rhythm.max() < 20 * rhythm.mean()


@pytest.mark.parametrize("sideband", [1, -1])
def test_baseband_tasks_agrees(rng, sideband):
    from baseband_tasks.dispersion import Dedisperse, DispersionMeasure
    from baseband_tasks.generators import StreamGenerator

    band = Band(False, sideband < 0)
    samples = band.samples(soft_bins(rng, 1 << 17, 1))
    stream = StreamGenerator(
        lambda own: samples[own.tell() : own.tell() + 1024],
        shape=samples.shape,
        start_time=START,
        sample_rate=band.rate * u.Hz,
        samples_per_frame=1024,
        frequency=band.centre * u.Hz,
        sideband=sideband,
        dtype=complex,
    )
    theirs = Dedisperse(stream, DispersionMeasure(0.4), samples_per_frame=100000)
    twite(f"channelize {band.save(samples)} -o out.npy --channels 1 --dm 0.4")
    ours = np.load("out.npy")[:90000, 0]
    theirs.seek(round((seconds_in("out.npy") - (theirs.start_time - START).sec) * band.rate))
    expected = theirs.read(len(ours))
    assert relative_error(ours, expected if sideband > 0 else expected.conj()) < 3e-4


@pytest.mark.parametrize("channels", [4, 32])
@pytest.mark.parametrize("align", ["", "--align"])
def test_lost_samples_keep_their_place_and_spoil_nothing(rng, channels, align):
    band = Band(False)
    samples = band.samples(white_bins(rng, 16384 * channels, 2))
    flags = f"--channels {channels} --dm {dm_for(band, channels, 25)} {align} --force"
    powers = f"-o out.npy {flags} --products ppqq --integrate"
    twite(f"spectrum {band.save(samples)} {powers} 1")
    clean = np.load("out.npy")
    samples[5000 * channels, 1] = np.nan
    source = band.save(samples)
    summary = report(f"spectrum {source} {powers} 1")
    single = np.load("out.npy")
    lost = np.isnan(single)
    np.testing.assert_array_equal(single[~lost], clean[~lost])
    assert not lost[:, 0].any()
    assert len({*lost[:, 1].sum(axis=0)}) == 1
    assert summary["lost_samples"] == lost.any(axis=(1, 2)).sum() * channels > 0
    twite(f"channelize {source} -o voltages.npy {flags}")
    np.testing.assert_allclose(np.abs(np.load("voltages.npy")) ** 2, single, rtol=1e-4, atol=1e-3)
    twite(f"spectrum {source} {powers} 3000")
    whole = single[: len(single) // 3000 * 3000].reshape(-1, 3000, 2, channels)
    np.testing.assert_allclose(np.load("out.npy"), np.nanmean(whole, axis=1), rtol=1e-5)


@pytest.mark.parametrize("channels", [8, 32])
@pytest.mark.parametrize(
    "more", ["--integrate 512", "--integrate 512 --align --products stokes", ""]
)
def test_kurtosis_flags_a_tone_and_little_else(rng, channels, more):
    band = Band()
    spectrum = white_bins(rng, 32768 * channels, 2)
    spectrum[32768 * 5 + 12345] = 16 * np.sqrt(3 * 32768)
    flags = f"--channels {channels} --dm {dm_for(band, channels, 20)} --kurtosis 4 {more}"
    twite(f"spectrum {band.save(band.samples(spectrum), 'i8')} -o out.npy {flags}")
    flagged = np.isnan(np.load("out.npy")[:, 0])
    assert flagged[:, 5].all()
    assert np.delete(flagged, 5, axis=1).mean() < 0.01


@pytest.mark.parametrize("real", [True, False])
def test_blank_dc_takes_an_offset_out(rng, real):
    band = Band(real)
    source = band.save(band.samples(white_bins(rng, 1 << 19)) + 5)
    twite(f"spectrum {source} -o out.npy --channels 32 --dm 1 --blank-dc")
    np.testing.assert_allclose(np.load("out.npy"), 256, rtol=0.04)


def test_bytes_and_filterbanks_say_what_was_removed(rng):
    band = Band()
    source = (
        f"{band.save(band.samples(white_bins(rng, 1 << 19, 2)), 'i8')} --channels 32 --dm 2 --align"
    )
    twite(f"channelize {source} -o out.npy")
    summary = report(f"channelize {source} -o out.dada")
    content = Path("out.dada").read_bytes()
    codes = np.frombuffer(content[4096:], "i1").astype("f4").view("c8") / summary["gain"]
    assert relative_error(codes, np.load("out.npy").ravel()) < 0.02
    assert b"CHAN_DM      2\nREF_FREQ     400\n" in content[:4096]
    summary = report(f"spectrum {source} -o out.fil --integrate 16")
    assert read_fil("out.fil")[0]["refdm"] == summary["dm"] == 2
    assert summary["reference_frequency_hz"] == 400e6


JOBS = ["--integrate 5 --align --products stokes", "--kurtosis 3", "--tsamp 10ms --channels 3"]


@both_kinds
@pytest.mark.parametrize("flags", JOBS)
def test_threads_ranks_and_pipes_give_the_same_bits(kind, flags):
    twite("synth -o in.dada --rate 16M --freq 400M --pols 2 --samples 28M --pulsar 3ms:1")
    arguments = f"spectrum in.dada -o out.npy --channels 64 --dm 1 {flags}"
    assert_same_as_one_thread(kind, [3], arguments)
    twite(f"{arguments} --threads 1")
    twite(f"{arguments} --threads 3 -o three.npy")
    twite(f"{arguments.replace('in.dada', '-')} -o pipe.npy", input=Path("in.dada").read_bytes())
    assert len({Path(f"{name}.npy").read_bytes() for name in ("out", "three", "pipe")}) == 1


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_length():
    flags = "--rate 16M --freq 400M --channels 64 --dm 1 --align --integrate 512"
    peaks = []
    for length in 32, 256:
        Path("in.bin").write_bytes(os.urandom(1 << 20) * length)
        peaks.append(peak_bytes("in.bin", f"--dtype ri8 {flags}"))
    assert peaks[1] < peaks[0] + 4e6


def test_too_much_smearing_is_refused_with_channels_that_do():
    twite("synth -o in.dada --rate 800M --freq 600M --samples 1000")
    assert_refused(
        "spectrum in.dada -o out.npy --channels 16 --dm 30", 2, "2^25", "--channels 64 would"
    )
    assert_refused(
        "spectrum in.dada -o out.npy --channels 64 --dm 30", 1, "too short to dedisperse"
    )


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--rate 1M --dm 3", "give --freq"),
        ("--freq 1G --dm 3", "give --rate"),
        ("--rate 1M --freq 250k --dm 3", "reaches 0 Hz"),
        ("--rate 1M --freq 1G --dm -3", "0 or more"),
        ("--rate 1M --freq 1G --align", "give that too"),
        ("--rate 1M --freq 1G --dm 3 --align", "--tsamp"),
        ("--rate 1M --freq 1G --dm 3 --taps 4", "--taps"),
        ("--rate 1M --freq 1G --dm 3 --channels 1Mi", "would do"),
        ("--rate 100M --freq 200M --dm 500 --channels 16384 --align --integrate 1", "limit of 2;"),
    ],
)
def test_what_cannot_be_dedispersed_is_refused(flags, phrase):
    Path("in.bin").write_bytes(os.urandom(1 << 20))
    assert_refused(f"spectrum in.bin --dtype ri8 -o out.npy {flags}", 2, phrase)
