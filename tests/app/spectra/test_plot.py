"""`twite plot`: weak signals must stand out in the pixels."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import TWITE, assert_refused, report, twite
from dispersion import seconds_late
from fil_files import write_fil
from PIL import Image

LEFT, WIDTH, BELOW = 90, 1024, 60


def brightness(path, height=360):
    """Of the last panel."""
    picture = np.array(Image.open(path).convert("RGB")).astype(int)
    return picture[-BELOW - height : -BELOW, LEFT : LEFT + WIDTH].sum(axis=-1)[2:-2]


def sloping_noise(rng, spectra, channels, frames):
    places = np.linspace(-1, 1, channels)
    return 10 ** (0.3 * places) * rng.gamma(frames, 1 / frames, (spectra, 1, channels)), places


@pytest.mark.parametrize("channels", [256, 1500, 16384])
def test_a_line_of_five_percent_shows_on_a_sloping_band(rng, channels):
    values, places = sloping_noise(rng, 30, channels, 3_000_000 // channels)
    values *= 1 + 0.05 * np.exp(-0.5 * ((places + 0.4) / 0.03) ** 2)
    values[4] = np.nan
    twite(f"plot {write_fil('in.fil', values)} -o out.png")
    picture = np.array(Image.open("out.png").convert("RGB")).astype(int)
    is_trace = np.ptp(picture[264:500, LEFT : LEFT + WIDTH], axis=-1) > 80
    assert is_trace[is_trace.any(axis=1)][0].argmax() == pytest.approx(307, abs=12)


def test_the_waterfall_has_narrow_lines_and_gaps_but_not_the_bands_shape(rng):
    values, places = sloping_noise(rng, 60, 1024, 5000)
    values *= (1 + 0.03 * np.sin(20 * places)) / (1 + (places / 0.85) ** 30)
    values[:, :, 300] *= 1.1
    values[:, :, 700] *= 0.7
    values[30:33] = 0
    twite(f"plot {write_fil('in.fil', values)} -o out.png")
    columns = np.median(brightness("out.png"), axis=0)[2:-2]
    usual = np.median(columns)
    assert list(np.nonzero(columns > 1.4 * usual)[0] + 2) == [300]
    assert list(np.nonzero(columns < 0.5 * usual)[0] + 2) == [700]
    assert (brightness("out.png")[186, 2:-2] == 3 * 0xA0).all()


@pytest.mark.parametrize("filler", [0, 1, np.nan])
def test_gaps_make_no_pulse_and_a_drifting_gain_hides_none(rng, filler):
    values = rng.gamma(400, 1 / 400, (20000, 1, 64))
    gaps = values.copy()
    gaps[3000:13000] = gaps[15000:, :, 8:] = filler
    write_fil("gaps.fil", gaps, low=400.0, step=0.25, tsamp=1e-3)
    assert report("plot gaps.fil -o gaps.png --dm 20")["snr"] < 6
    values[7000:7004] *= 1 + 15 / np.sqrt(400 * 64 * 4)
    values *= 1 + 0.05 * np.sin(np.arange(20000) / 3000)[:, None, None]
    summary = report(f"plot {write_fil('drift.fil', values)} -o drift.png --dm 0")
    assert (summary["snr"], summary["pulse_time_s"]) == (pytest.approx(15, abs=3), 7002)


def test_an_aligned_file_gives_the_time_at_the_top_of_the_band():
    twite(
        "synth -o in.dada --dtype ci8 --rate 8M --freq 400M --duration 0.5 --pulsar 0.5:50:16:0.002"
    )
    twite("spectrum in.dada -o out.fil --channels 64 --dm 50 --align --tsamp 256us")
    found = report("plot out.fil -o out.png --dm 50")["pulse_time_s"]
    found += float(report("info out.fil")["start_utc"][17:-1])
    assert found == pytest.approx(
        0.25 - seconds_late(50, 400e6) + seconds_late(50, 403.9375e6), abs=3e-4
    )


def test_a_drifting_tone_shows_among_many_channels_and_in_a_band(rng):
    values, _ = sloping_noise(rng, 12, 3 << 19, 50)
    drift = 1_200_000 + 3 * np.arange(12)
    values[np.arange(12), 0, drift] *= 2.5
    write_fil("in.fil", values, low=1000.0, step=1e-6)
    twite("plot in.fil -o all.png")
    assert np.median(brightness("all.png"), axis=0)[2:-2].argmax() + 2 == 1_200_000 // 1536
    summary = report("plot in.fil -o part.png --band 1001.2M:1001.200063M --skip 2 --duration 9")
    assert (summary["spectra"], summary["channels"]) == (9, 64)
    assert list(brightness("part.png")[18::40, 8::16].argmax(axis=1)) == list(
        drift[2:11] - 1_200_000
    )


def test_a_run_draws_what_its_file_gives():
    twite("synth -o in.dada --samples 4Mi --tone 100M:1")
    for own, later in ("--flatten", ""), ("", "--no-flatten"):
        twite(f"spectrum in.dada -o x.npy --channels 2048 --integrate 2 --plot a.png --force {own}")
        twite(f"plot x.npy -o b.png --force {later}")
        assert np.array_equal(
            np.array(Image.open("a.png"))[35:], np.array(Image.open("b.png"))[35:]
        )


@pytest.mark.parametrize(
    ("spectra", "start", "width"), [(3000, 1000, 1), (60000, 32766, 8), (5000, 3, 32)]
)
def test_a_pulse_of_fifteen_sigma_is_found_and_shown(rng, spectra, start, width):
    values, _ = sloping_noise(rng, spectra, 128, 400)
    centres = 400e6 + 0.25e6 * np.arange(128)
    delays = np.rint((seconds_late(50, centres) - seconds_late(50, centres[-1])) / 1e-3).astype(int)
    values[:, 0, 7] *= rng.gamma(0.5, size=spectra)
    values[:, 0, 8] = 0
    values[2000:2100] = np.nan
    write_fil("noise.fil", values, low=400.0, step=0.25, tsamp=1e-3)
    for channel, delay in enumerate(delays):
        values[start + delay :][:width, 0, channel] *= 1 + 15 / np.sqrt(400 * 128 * width)
    write_fil("in.fil", values, low=400.0, step=0.25, tsamp=1e-3)
    summary = report("plot in.fil -o out.png --dm 50")
    assert summary["snr"] == pytest.approx(15, abs=3.5)
    assert summary["pulse_time_s"] == pytest.approx(1e-3 * (start + width / 2), abs=3e-4 * width)
    assert summary["pulse_width_s"] == pytest.approx(1e-3 * width, rel=0.35)
    assert brightness("out.png", 320).mean(axis=0)[4::8].argmax() == 64
    assert report("plot noise.fil -o noise.png --dm 50")["snr"] < 6


@pytest.mark.parametrize("level", [0, 1, -1, np.nan, np.inf, 1e38])
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 4, 9), (400, 2, 3), (9, 100, 2000)])
def test_any_values_give_a_picture(level, shape):
    write_fil("in.fil", np.full(shape, level))
    twite("plot in.fil -o out.png")
    assert Image.open("out.png").width > WIDTH


@pytest.mark.unsanitized
@pytest.mark.parametrize(("channels", "flags"), [(1 << 24, ""), (4096, ""), (4096, "--dm 10")])
def test_memory_is_flat(rng, channels, flags):
    write_fil("in.fil", rng.random(((1 << 25) // channels, 1, channels), "f4"), step=1e-5)
    subprocess.run(
        f"/usr/bin/time -f %M -o peak {TWITE} plot in.fil -o x.png {flags}".split(), check=True
    )
    assert int(Path("peak").read_text()) * 1024 < 80e6


@pytest.mark.parametrize(
    ("flags", "status", "phrase"),
    [
        ("--band 1G:1.1G", 2, "its centres go from 1419 MHz"),
        ("--skip 40", 2, "lasts 40 s"),
        ("--dm 1e6", 2, "to cross the band"),
        ("--dm 0", 1, "do not change"),
        ("-o out.jpg", 2, ".png"),
    ],
)
def test_what_cannot_be_drawn_is_refused(flags, status, phrase):
    write_fil("in.fil", np.ones((40, 1, 64)), step=1.0)
    assert_refused(f"plot in.fil -o out.png {flags}", status, phrase)
