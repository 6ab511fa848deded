"""`twite calibrate`."""

import subprocess
import sys

import numpy as np
import pytest
from astropy import constants, units
from astropy.coordinates import EarthLocation, SkyCoord, SpectralCoord
from astropy.time import Time
from astropy.utils import iers
from command import ROOT, assert_refused, report, run_guide, twite
from fil_files import write_fil
from oracle import read_axes

HYDROGEN = 1420.405752e6
PLACES = np.linspace(-1, 1, 1024)
BANDPASS = 10 ** (0.3 * PLACES)
LINE = 0.05 * np.exp(-0.5 * ((PLACES - 0.3) / 0.04) ** 2)


def observe(rng, path, levels, spectra=20, frames=5000, **keys):
    return write_fil(path, levels * rng.gamma(frames, 1 / frames, (spectra, 1, 1024)), **keys)


@pytest.mark.parametrize(
    "flags", ["--baseline 2", "--baseline 5", "--baseline 2 --line 1420.15M:1420.5M"]
)
def test_a_weak_line_is_recovered_within_its_noise(rng, flags):
    drift = 0.02 + 0.03 * PLACES - 0.02 * PLACES**2
    levels = BANDPASS * (1 + LINE + drift)
    levels[100] *= 3
    observe(rng, "on.fil", levels)
    observe(rng, "off.fil", BANDPASS, spectra=30)
    summary = report(f"calibrate on.fil off.fil -o out.npy --tsys 100 {flags}")
    noise = 100 * np.sqrt(1 / 20 + 1 / 30) / np.sqrt(5000)
    errors = np.delete(np.load("out.npy")[0, 0] - 100 * LINE, 100)
    weights = np.delete(LINE, 100) / np.linalg.norm(LINE)
    assert summary["noise"] == pytest.approx(noise, rel=0.1)
    assert errors.std() == pytest.approx(noise, rel=0.1)
    assert abs(errors @ weights) < 3 * noise
    assert read_axes("out.npy")["unit"] == "K"


def test_the_ratio_is_of_the_means_of_what_is_there(rng):
    on, off = rng.gamma(9, size=(2, 7, 2, 16)).astype("f4")
    on[3, :, 5] = off[2] = np.nan
    off[:, :, 9] = 0
    twite(f"calibrate {write_fil('on.fil', on)} {write_fil('off.fil', off)} -o out.csv")
    with np.errstate(divide="ignore"):
        expected = np.nanmean(on, axis=0) / np.nanmean(off, axis=0) - 1
    expected[:, 9] = np.nan
    table = np.genfromtxt("out.csv", delimiter=",", skip_header=1)
    np.testing.assert_allclose(table[:, 2:].T, expected, atol=1e-6)


@pytest.mark.parametrize("powers", [1, 2, 4])
def test_of_four_products_every_power_is_kept_and_dropouts_are_not(rng, powers):
    off = rng.gamma(9, size=(7, 4, 64))
    off[:, powers:] -= 9
    off[5] = 0
    on = 1.5 * off
    on[5] = on.sum(axis=0) / 6
    twite(f"calibrate {write_fil('on.fil', on)} {write_fil('off.fil', off)} -o out.npy")
    np.testing.assert_allclose(np.load("out.npy"), np.full((1, powers, 64), 0.5), rtol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_velocities_are_astropys(rng):
    observe(rng, "on.fil", BANDPASS, tsamp=300.0)
    for _ in range(12):
        site = rng.uniform([-80, -180, 0], [80, 180, 5000])
        start = Time(rng.uniform(51000, 60000), format="mjd")
        target = SkyCoord(
            rng.uniform(0, 360), rng.uniform(-89, 89), 1e3, unit=("deg", "deg", "kpc")
        )
        flags = f"--ra {target.ra.deg}deg --dec {target.dec.deg} --start {start.isot}"
        flags += f" --rest-freq {HYDROGEN} --site {','.join(map(str, site))}"
        twite(f"calibrate on.fil on.fil -o out.csv --force {flags}")
        table = np.genfromtxt("out.csv", delimiter=",", names=True)
        place = EarthLocation(lat=site[0], lon=site[1], height=site[2])
        with iers.conf.set_temp("auto_download", False):
            observer = place.get_itrs(start + 3000 * units.s)
            seen = SpectralCoord(table["frequency_hz"] * units.Hz, observer=observer, target=target)
            hertz = seen.with_observer_stationary_relative_to("lsrk").to_value("Hz")
        assert np.abs(table["velocity_m_s"] - constants.c.value * (1 - hertz / HYDROGEN)).max() < 10


VELOCITY = "--rest-freq 1420M --site 52,6,25"


@pytest.mark.parametrize(
    ("on", "off", "flags", "status", "phrase"),
    [
        ({}, {"low": 1419.001}, "", 1, "differ in their first frequencies"),
        ({}, {"step": 2.001e-3}, "", 1, "differ in their channel widths"),
        ({}, {"nchans": 512}, "", 1, "differ in their channels: 1024 and 512"),
        ({}, {"nifs": 2}, "", 1, "differ in their products"),
        ({}, {"nbits": 8}, "", 1, "not true powers"),
        ({"tstart": 0.0}, {}, VELOCITY, 2, "its time is unknown; give --start"),
        ({"src_raj": None, "src_dej": None}, {}, VELOCITY, 2, "give --ra and --dec"),
        ({"barycentric": 1}, {}, VELOCITY, 2, "barycentred already"),
        ({}, {}, "--rest-freq 1420.4 --site 52,6,25", 2, "give its unit"),
        ({}, {}, "--rest-freq 1420M", 2, "both --rest-freq and --site"),
        ({}, {}, "--rest-freq 1420M --site 52,6", 2, "LAT,LON,HEIGHT"),
        ({}, {}, "--rest-freq 1420M --site 152,6,0", 2, "latitude"),
        ({}, {}, "--baseline 1 --line 1G:2G", 1, "too little of its band"),
        ({}, {}, "-o out.fil", 2, ".csv or a .npy"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(rng, on, off, flags, status, phrase):
    observe(rng, "on.fil", BANDPASS, **on)
    observe(rng, "off.fil", BANDPASS, **off)
    assert_refused(f"calibrate on.fil off.fil -o out.csv --plot out.png {flags}", status, phrase)


def test_spectra_that_were_made_differently_are_refused_and_inputs_are_kept():
    twite("synth -o in.dada --samples 64Ki")
    twite("spectrum in.dada -o on.npy --window hann --also same.npy:1024:4")
    twite("spectrum in.dada -o off.npy")
    assert_refused("calibrate on.npy off.npy -o x.csv", 1, "windows: hann and rect")
    assert_refused("calibrate on.npy same.npy -o ./same.npy --force", 2, "is an input too")
    assert_refused(
        f"calibrate on.npy same.npy -o x.csv {VELOCITY} --ra 1:0:0 --dec 2", 2, "on the sky"
    )


@pytest.mark.unsanitized
def test_the_guide_recovers_its_simulated_line():
    subprocess.run([sys.executable, ROOT / "examples/simulate_hydrogen.py"], check=True)
    run_guide("hydrogen.md", "rtl_sdr() { :; }")
    table = np.genfromtxt("line.csv", delimiter=",", names=True)
    shape = np.exp(-0.5 * ((table["frequency_hz"] - 1420.55e6) / 40e3) ** 2)
    assert table["I"] @ shape / (shape @ shape) == pytest.approx(6, abs=0.8)
