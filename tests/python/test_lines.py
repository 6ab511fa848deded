"""Bands, FBH5, PSRFITS and calibration from Python."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from command import twite as command
from pulsar_files import LOUD, read_search

import twite

VELOCITY = {"rest_freq": 600e6, "site": (-33, 148.26, 415)}


@pytest.fixture
def recording():
    command(f"synth -o in.dada {LOUD}")
    with twite.open("in.dada") as opened:
        yield opened


def test_bands_and_further_outputs_are_the_commands(recording):
    own = {"tsamp": 1e-3, "products": "ppqq", "bits": 4, "band": (601e6, 603.5e6)}
    options = {"band": (595e6, 599e6), "plot": "a.png", "flatten": True}
    recording.spectrum(256, 100, output="a.fil", also=[("b.fil", 64, None, own)], **options)
    also = "--also d.fil:64:1ms,products=ppqq,bits=4,band=601M:603.5M"
    flags = "--channels 256 --integrate 100 --band 595M:599M --plot c.png --flatten"
    command(f"spectrum in.dada -o c.fil {flags} {also}")
    for ours, theirs in ("a.fil", "c.fil"), ("b.fil", "d.fil"), ("a.png", "c.png"):
        assert Path(ours).read_bytes() == Path(theirs).read_bytes()
    with pytest.raises(ValueError, match="a lower and a higher"):
        recording.spectrum(band=600e6)


@pytest.mark.parametrize(("name", "tolerance"), [("x.h5", 0), ("x.fits", 0.05)])
def test_files_load_as_they_were_saved(recording, name, tolerance):
    spectra = recording.spectrum(64, 20, products="coherence")
    spectra.save(name)
    loaded = twite.load(name)
    assert np.abs(loaded.values - spectra.values).max() <= tolerance * spectra.values[:, 0].mean()
    np.testing.assert_allclose(loaded.frequencies, spectra.frequencies, rtol=1e-12)
    assert abs(loaded.start - spectra.start) < np.timedelta64(1, "us")
    assert (loaded.source, loaded.tsamp) == (spectra.source, pytest.approx(spectra.tsamp))
    np.testing.assert_array_equal(twite.load(name, 2040, 20).values, loaded.values[2040:2060])


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_psrfits_loads_as_astropy_reads_it(recording, bits):
    recording.spectrum(64, 20, output="x.fits", bits=bits)
    values = twite.load("x.fits").values
    np.testing.assert_allclose(
        values, read_search("x.fits")[0][: len(values)], rtol=1e-5, atol=1e-3
    )


def test_calibration_is_the_commands(recording):
    spectra = recording.spectrum(128, 1000, products="stokes")
    spectra.save("on.npy")
    twite.load("on.npy", spectra=5).save("off.npy")
    flags = "--tsys 30 --baseline 1 --rest-freq 600M --site -33,148.26,415"
    command(f"calibrate on.npy off.npy -o theirs.csv {flags}")
    result = twite.calibrate(spectra, "off.npy", tsys=30, baseline=1, plot="line.png", **VELOCITY)
    result.save("ours.csv")
    result.save("ours.npy")
    assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()
    assert (result.unit, result.products, spectra.velocities) == ("K", ["I"], None)
    np.testing.assert_array_equal(twite.load("ours.npy").velocities, result.velocities)
    assert Path("line.png").exists()
    with pytest.raises(ValueError, match=r"^on and off differ in their channels"):
        twite.calibrate(spectra, recording.spectrum(64))


def without_scales(name):
    if name.endswith(".fil"):
        Path(f"{name}.scales.npy").unlink()
        return
    with fits.open(name, mode="update") as file:
        file["SUBINT"].data["DAT_SCL"][:] = 1
        file["SUBINT"].data["DAT_OFFS"][:] = 0


@pytest.mark.parametrize("name", ["x.fil", "x.fits"])
def test_integers_without_scales_are_never_calibrated(recording, name):
    recording.spectrum(64, 20, output=name, bits=8)
    assert twite.load(name).unit is None
    without_scales(name)
    counts = twite.load(name)
    counts.save("again.npy")
    assert counts.unit == "counts"
    for given in name, counts, "again.npy":
        with pytest.raises(ValueError, match="not true powers"):
            twite.calibrate(given, given)
