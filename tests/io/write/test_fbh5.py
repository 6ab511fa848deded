"""FBH5, beside blimpy and turboSETI; and reading it and PSRFITS back."""

import subprocess
import sys
from pathlib import Path

import blimpy
import h5py
import hdf5plugin
import numpy as np
import pytest
from command import ROOT, assert_refused, attempt, report, run_guide, twite
from pulsar_files import LOUD

FLAGS = "--channels 64 --integrate 2500"


@pytest.mark.parametrize("flags", ["", "--products stokes", "--band 595M:601M", "--dm 5 --align"])
def test_blimpy_reads_the_same_as_from_the_filterbank(flags):
    twite(f"synth -o in.dada {LOUD}")
    twite(f"spectrum in.dada -o out.h5 {FLAGS} --also out.fil:64:2500 {flags}")
    own, usual = blimpy.Waterfall("out.h5"), blimpy.Waterfall("out.fil")
    assert len(own.data) > 10
    np.testing.assert_array_equal(own.data, usual.data)
    assert own.header.keys() - usual.header.keys() == {"nfpc", "DIMENSION_LABELS"}
    for key, value in usual.header.items():
        if key in ("src_raj", "src_dej"):
            assert own.header[key].deg == pytest.approx(value.deg, abs=1e-9)
        else:
            assert own.header[key] == value
    ours, theirs = report("info out.h5"), report("info out.fil")
    for key in ours.keys() - {"format", "notes"}:
        assert ours[key] == pytest.approx(theirs[key])


def test_other_programs_compressed_files_are_read(rng):
    values = rng.gamma(50, size=(40, 1, 512)).astype("f4")
    with h5py.File("in.h5", "w") as file:
        data = file.create_dataset("data", data=values, **hdf5plugin.Bitshuffle())
        data.attrs.update(
            fch1=1500.0, foff=-0.25, tsamp=2.0, tstart=60000.5, source_name="Voyager Ω"
        )
    facts = report("info in.h5")
    assert (facts["source"], facts["frequency_start_hz"]) == ("Voyager Ω", 1372.25e6)
    assert facts["start_utc"].startswith("2023-02-25T12:00:00")
    with h5py.File("flat.h5", "w") as file:
        file.create_dataset("data", data=np.ones_like(values)).attrs.update(fch1=1500.0, foff=-0.25)
    twite("calibrate in.h5 flat.h5 -o out.npy")
    np.testing.assert_allclose(np.load("out.npy")[0] + 1, values.mean(axis=0)[:, ::-1], rtol=1e-6)


@pytest.mark.parametrize("name", ["out.h5", "out.fits"])
def test_a_damaged_file_is_refused_or_read(rng, name):
    twite(f"synth -o in.dada {LOUD}")
    twite(f"spectrum in.dada -o {name} {FLAGS}")
    content = Path(name).read_bytes()
    for length in rng.integers(16, len(content) - 3000, size=6):
        Path("cut").write_bytes(content[:length])
        assert_refused("plot cut -o cut.png", 1, "cut: ")


def test_what_is_not_spectra_is_refused():
    with h5py.File("other.h5", "w") as file:
        file["data"] = np.ones(5)
    assert_refused("info other.h5", 1, "no dataset 'data' of (time, product, channel)")
    twite(f"synth -o in.dada {LOUD}")
    twite("fold in.dada -o folded.fits --period 4.1ms")
    assert_refused("plot folded.fits -o x.png", 1, "folded profiles")
    assert_refused("plot in.dada -o x.png", 1, "a file of samples")
    assert_refused("spectrum in.dada -o x.h5 --bits 8", 2, "--bits")
    assert attempt("spectrum in.dada -o - --output-format h5").returncode == 2


# numpy 2.4 no longer prints an array of one number with %i, which one of its debug lines does.
TURBO_SETI = """
import pathlib
from turbo_seti.find_doppler import find_doppler as module
source = pathlib.Path(module.__file__).read_text()
exec(source.replace('%i" % max_val.total', '%s" % max_val.total'), module.__dict__)
module.FindDoppler("fine.h5", max_drift=4, snr=10).search()
"""


@pytest.mark.slow
@pytest.mark.unsanitized
def test_turboseti_finds_setigens_tone_by_the_guide():
    subprocess.run([sys.executable, ROOT / "examples/simulate_tone.py"], check=True)
    Path("search.py").write_text(TURBO_SETI)
    run_guide("seti.md", f"turboSETI() {{ {sys.executable} search.py; }}")
    hits = np.loadtxt("fine.dat", ndmin=2)
    assert len(hits) == 1
    # One channel in the whole time is 0.03 Hz/s.
    assert hits[0, 1] == pytest.approx(2, abs=0.06)
    assert hits[0, 3] == pytest.approx(1420.02, abs=4e-6)
    assert report("plot burst.fil -o again.png --dm 100")["snr"] == pytest.approx(15, abs=2)
