"""Dedispersion and folding from Python give the command's bits."""

from pathlib import Path

import numpy as np
import pytest
from command import report
from command import twite as command
from pulsar_files import LOUD, write_polyco

import twite


@pytest.fixture
def recording():
    command(f"synth -o in.dada {LOUD}")
    with twite.open("in.dada") as opened:
        yield opened


def test_dedispersed_spectra_and_their_files(recording):
    spectra = recording.spectrum(32, 10, dm=12, align=True)
    assert (spectra.dm, spectra.reference_freq) == (12, 600e6)
    for name, bits in ("out.npy", None), ("out.fil", 4), ("out.fits", 2):
        flags = f"--channels 32 --integrate 10 --dm 12 --align {f'--bits {bits}' if bits else ''}"
        command(f"spectrum in.dada -o {name} {flags}")
        spectra.save(f"own{name}", bits=bits)
        assert Path(f"own{name}").read_bytes() == Path(name).read_bytes()
    for name in "out.npy", "out.fil":
        loaded = twite.load(name)
        assert (loaded.dm, loaded.reference_freq) == pytest.approx((12, 600e6))
        assert np.abs(loaded.values - spectra.values).std() < 0.2 * spectra.values.std()
    command("channelize in.dada -o voltages.npy --channels 32 --dm 12")
    np.testing.assert_array_equal(recording.channelize(32, dm=12), np.load("voltages.npy"))


def test_folding(recording):
    summary = report("fold in.dada -o out.npy --period 0.0041 --dm 12 --bins 64 --products stokes")
    folded = recording.fold(period=4.1e-3, dm=12, bins=64, products="stokes", plot="out.png")
    np.testing.assert_array_equal(folded.values, np.load("out.npy"))
    assert folded.snr == pytest.approx(summary["snr"])
    assert folded.profile.shape == (4, 64)
    assert folded.profile[0].argmax() in (31, 32)
    assert folded.weights.shape == (len(folded), len(folded.frequencies))
    since = (folded.start - recording.start) / np.timedelta64(1, "s") + folded.epochs
    assert np.abs((since / 4.1e-3 + 0.5) % 1 - 0.5).max() < 1e-6
    assert Path("out.png").stat().st_size > 0


def test_folding_to_a_file_by_a_polyco(recording):
    write_polyco("polyco.dat", 60370.5, 1 / 4.1e-3, dm=12)
    command("fold in.dada -o out.fits --polyco polyco.dat")
    (written,) = recording.fold(polyco="polyco.dat", output="own.fits")
    assert Path("own.fits").read_bytes() == Path("out.fits").read_bytes()
    assert written.snr > 20
    with pytest.raises(ValueError, match="period"):
        recording.fold()
    with pytest.raises(TypeError, match="taps"):
        recording.fold(period=1, taps=4)
