"""PSRFITS, and filterbanks of 2, 4 and 16 bits, as pulsar programs read them."""

import logging
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.time import Time
from command import assert_refused, report, start, twite, wait_until
from oracle import read_axes, read_fil, read_scaled_fil
from pulsar_files import LOUD, read_archive, read_search

SEARCH = "in.dada --channels 64 --integrate 20 --dm 12"


@pytest.fixture
def exact():
    twite(f"synth -o in.dada {LOUD}")
    twite(f"spectrum {SEARCH} -o exact.npy")
    return np.load("exact.npy")


def assert_rounded(actual, steps, expected, bits, clipped):
    far = np.abs(actual - expected) > 0.501 * steps + 1e-6 * np.abs(expected)
    assert far.mean() == pytest.approx(clipped, abs=1e-4)
    assert far.mean() < {2: 0.07, 4: 1e-3, 8: 1e-3, 16: 1e-9}[bits]
    assert np.std(actual - expected) < {2: 0.45, 4: 0.3, 8: 0.03, 16: 1e-3}[bits] * expected.std()


@pytest.mark.parametrize("bits", [8, 4, 2])
@pytest.mark.parametrize("products", ["i", "ppqq", "coherence", "stokes"])
@pytest.mark.sampled
def test_search_mode_holds_the_spectra(bits, products):
    twite(f"synth -o in.dada {LOUD}")
    summary = report(
        f"spectrum {SEARCH} -o out.sf --bits {bits} --products {products} --also exact.npy:64:20"
    )
    values, steps, rows = read_search("out.sf")
    assert_rounded(values, steps, np.load("exact.npy"), bits, summary["clipped_share"])
    assert (rows["DAT_WTS"] == 1).all()
    names = {"i": "AA+BB", "ppqq": "AABB", "coherence": "AABBCRCI", "stokes": "IQUV"}
    assert fits.getval("out.sf", "POL_TYPE", 1) == names[products]


@pytest.mark.parametrize("bits", [8, 4, 2])
@pytest.mark.filterwarnings("error::UserWarning", "error::astropy.utils.exceptions.AstropyWarning")
def test_your_reads_search_mode(exact, bits, caplog):
    from your import Your

    twite(f"spectrum {SEARCH} -o out.fits --bits {bits}")
    axes = read_axes("exact.npy")
    with caplog.at_level(logging.WARNING):
        file = Your("out.fits")
        header = file.your_header
        values = np.concatenate([file.read_subint(row, pol=0)[:, 0] for row in range(2)])
    assert not caplog.records
    frequencies = axes["frequency_start_hz"] + np.arange(64) * axes["frequency_step_hz"]
    order = np.argsort(file.chan_freqs)
    np.testing.assert_allclose(file.chan_freqs[order], frequencies / 1e6, rtol=1e-12)
    np.testing.assert_allclose(
        values[: len(exact), order], read_search("out.fits")[0][:, 0], rtol=1e-5
    )
    assert header.tstart == pytest.approx(Time(axes["start_utc"].rstrip("Z")).mjd, abs=2e-11)
    assert header.tsamp == pytest.approx(axes["time_step_s"], rel=1e-14)
    assert header.source_name == "J0437-4715"
    assert (header.ra_deg, header.dec_deg) == pytest.approx((69.31625, -47.252528))


@pytest.mark.parametrize("bits", [2, 4, 16])
def test_filterbanks_of_few_bits_and_of_many(exact, bits):
    summary = report(f"spectrum {SEARCH} -o out.fil --bits {bits}")
    assert read_fil("out.fil")[0]["nbits"] == summary["bits"] == bits
    assert_rounded(*read_scaled_fil("out.fil"), exact[..., ::-1], bits, summary["clipped_share"])


@pytest.mark.parametrize("output", ["out.fil", "out.sf"])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_a_level_that_drifts_and_steps_keeps_its_noise(rng, output, bits):
    gain = np.linspace(1, 1.5, 1 << 23) * np.where(np.arange(1 << 23) < 5 << 20, 1, 3)
    Path("in.bin").write_bytes((rng.normal(0, 100, len(gain)) * gain).astype("<i2").tobytes())
    flags = "--dtype ri16_le --rate 512k --channels 8 --integrate 64 --also exact.npy:8:64"
    twite(f"spectrum in.bin {flags} -o {output} --bits {bits}")
    exact = np.load("exact.npy")
    values = read_search(output)[0] if output == "out.sf" else read_scaled_fil(output)[0][..., ::-1]
    errors = ((values - exact) / exact * 8).reshape(-1, 128 * 8)
    assert np.quantile(errors.std(axis=1), 0.9) < (0.05 if bits == 8 else 0.55)


def test_what_is_flagged_has_no_weight_and_a_glitch_costs_no_noise(rng):
    samples = rng.normal(0, 1, 1 << 23) + 3 * np.cos(np.arange(1 << 23) * np.pi * 5 / 16)
    Path("in.bin").write_bytes(samples.astype("<f4").tobytes())
    source = "in.bin --dtype rf32_le --rate 8M --channels 16 --integrate 128 --force"
    twite(f"spectrum {source} -o out.sf --kurtosis 5")
    values, _, rows = read_search("out.sf")
    assert (rows["DAT_WTS"] == (np.arange(16) != 5)).all()
    assert np.isfinite(values).all()
    samples[123456] = 1e5
    Path("in.bin").write_bytes(samples.astype("<f4").tobytes())
    twite(f"spectrum {source} -o out.sf --also exact.npy:16:128")
    errors = np.delete(read_search("out.sf")[0] - np.load("exact.npy"), 30, axis=0)
    assert np.abs(errors[..., :5]).max() < 0.04


def rows_in(path):
    found = path.exists() and re.search(rb"NAXIS2  = +(\d+)", path.read_bytes())
    return int(found[1]) if found else 0


@pytest.mark.parametrize(
    ("command", "read"),
    [
        (f"spectrum {SEARCH}", read_search),
        ("fold in.dada --period 4.1ms --subint 0.04", read_archive),
    ],
)
def test_the_finished_rows_outlast_a_kill(command, read):
    twite(f"synth -o in.dada {LOUD} --duration 0.4")
    twite(f"{command} -o whole.fits")
    with start(f"{command.replace('in.dada', '-')} -o out.fits") as process:
        process.stdin.write(Path("in.dada").read_bytes()[:-1000000])
        process.stdin.flush()
        count = len(fits.getdata("whole.fits")) - 2
        wait_until(lambda: rows_in(Path("out.fits.part")) >= count)
        process.kill()
    kept = read("out.fits.part")[0]
    assert len(kept) > 0
    np.testing.assert_array_equal(kept, read("whole.fits")[0][: len(kept)])


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("-o out.fits --bits 16", "2, 4 or 8"),
        ("-o out.fits --bits 8 --gain 2", "--gain"),
        ("-o - --output-format fits", "cannot be streamed"),
        ("-o out.fits --bits 2 --channels 6", "whole bytes"),
        ("-o out.fil --bits 4 --channels 7", "whole bytes"),
        ("-o out.npy --bits 4", "holds floats"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(flags, phrase):
    twite("synth -o in.dada --samples 1Mi")
    assert_refused(f"spectrum in.dada --integrate 4 {flags}", 2, phrase)


def test_riptide_finds_the_pulsar():
    from riptide import TimeSeries, ffa_search

    twite("synth -o in.dada --dtype ci8 --rate 1M --freq 150M --duration 20 --pulsar 0.2531:5:2")
    twite("spectrum in.dada -o out.fil --channels 16 --dm 5 --align --tsamp 0.512ms --bits 8")
    header, codes = read_fil("out.fil")
    series = TimeSeries.from_numpy_array(codes.sum(axis=(1, 2), dtype="f4"), header["tsamp"])
    _, search = ffa_search(series, period_min=0.15, period_max=1, bins_min=240, bins_max=260)
    best = search.snrs.max(axis=1)
    assert best.max() > 10
    assert search.periods[best.argmax()] == pytest.approx(0.2531, rel=2e-4)


def psrchive(*words):
    program = shutil.which(
        words[0], path=f"{os.environ.get('PSRCHIVE', '')}/bin:{os.environ['PATH']}"
    )
    if not program:
        pytest.skip("PSRCHIVE is not on the path, nor in $PSRCHIVE; conda-forge has it as psrchive")
    environment = {"TEMPO2": str(Path(program).parents[1] / "share/tempo2"), **os.environ}
    result = subprocess.run([program, *words[1:]], capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("products", "state"), [("i", "Intensity"), ("coherence", "Coherence"), ("stokes", "Stokes")]
)
def test_psrchive_reads_fold_mode(products, state):
    twite(f"synth -o in.dada {LOUD}")
    flags = f"--period 4.1ms --dm 12 --channels 8 --bins 64 --subint 0.05 --products {products}"
    twite(f"fold in.dada -o out.fits {flags}")
    values, _ = read_archive("out.fits")
    keys = "nsubint,nchan,nbin,dm,dmc,freq,bw,name,state,int[1]:freq[7],int[1]:period,int[1]:mjd"
    *facts, mjd = psrchive("psredit", "-Qq", "-c", keys, "out.fits").split()
    assert facts == f"4 8 64 12 0 600 20 J0437-4715 {state} 608.75 0.0041".split()
    turns = ((np.longdouble(mjd) - 60370.5) * 86400 - 0.123456789) / 4.1e-3
    assert abs(turns - round(turns)) < 0.5e-10 * 86400 / 4.1e-3  # It prints 10 decimals.
    lines = psrchive("pdv", "-t", "-R", "out.fits").splitlines()[1:]
    theirs = np.loadtxt(lines)[:, 3:].reshape(4, 8, 64, -1).transpose(0, 3, 1, 2)
    np.testing.assert_allclose(theirs, values, rtol=1e-5, atol=1e-3)
    summed = np.loadtxt(psrchive("pdv", "-tFTp", "out.fits").splitlines()[1:])[:, 3]
    assert summed.argmax() in (31, 32)
