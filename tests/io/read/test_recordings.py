"""Real recordings, against published values and against baseband and blimpy."""

import numpy as np
import pytest
from astropy.time import Time
from baseband import dada
from command import report, twite
from oracle import read_axes, relative_error, spectra, unpack


def read_with_baseband(path):
    with dada.open(path, "rs") as stream:
        samples = stream.read()
        return samples.astype(np.result_type(samples, np.float64)), stream.start_time


def test_effelsberg_real_samples(radio):
    path = radio / "baseband/sample_meerkat.dada"
    assert twite(f"spectrum {path} -o out.npy --channels 512 --products ppqq").stderr == ""
    (powers,) = np.load("out.npy")
    assert list(powers.argmax(axis=1)) == [13, 38]
    assert powers.max(axis=1) == pytest.approx([4937.33, 10632.84], abs=0.006)
    axes = read_axes("out.npy")
    assert axes["frequency_start_hz"] + 13 * axes["frequency_step_hz"] == 1210156250
    assert axes["start_utc"].startswith("2022-01-17T07:02:23.638")
    assert report(f"info {path}")["samples"] == 14336


def test_effelsberg_complex_samples(radio):
    path = radio / "baseband/sample.dada"
    samples, _ = read_with_baseband(path)
    assert list(samples[:3, 0]) == [-38 - 38j, -38 - 38j, -105 + 60j]
    twite(f"spectrum {path} -o out.npy --channels 8 --integrate 1 --products ppqq")
    assert relative_error(np.load("out.npy"), spectra(samples, 8, 1)) < 2e-6
    info = report(f"info {path}")
    assert info["start_utc"] == "2013-07-02T01:39:20.000000000Z"
    assert (info["dtype"], info["pols"], info["rate_hz"]) == ("ci8", 2, 16e6)


def test_rtl_sdr_capture(radio):
    path = radio / "dump1090/modes1.bin"
    twite(f"spectrum {path} -o out.npy --dtype cu8 --rate 2M --freq 1090M --channels 256")
    powers = np.load("out.npy")
    assert powers[0, 0, 119] / np.median(powers) == pytest.approx(105, abs=1)
    assert relative_error(powers, spectra(unpack(path.read_bytes(), "cu8"), 256)) < 2e-6


def test_blimpy_reads_our_filterbank(radio):
    from blimpy import Waterfall

    path = radio / "baseband/sample_meerkat.dada"
    samples, start = read_with_baseband(path)
    twite(f"spectrum {path} -o out.fil --channels 512 --integrate 2")
    waterfall = Waterfall("out.fil")
    expected = spectra(samples, 512, 2).sum(axis=1, keepdims=True)[..., ::-1]
    assert relative_error(waterfall.data, expected) < 2e-6
    frequencies = 1200 + np.arange(512)[::-1] * 400 / 512
    np.testing.assert_allclose(waterfall.get_freqs(), frequencies, rtol=0, atol=1e-9)
    header = waterfall.header
    # baseband takes MJD_START, which this header gives to 10 us or so.
    assert abs((Time(header["tstart"], format="mjd") - start).sec) < 2e-5
    assert header["tsamp"] == pytest.approx(2 * 1024 / 800e6, rel=1e-12)
    assert (header["source_name"], header["telescope_id"]) == ("FRB20200120", 8)
    assert header["src_raj"].hour == pytest.approx(9 + 57 / 60 + 54.7 / 3600)
    assert header["src_dej"].deg == pytest.approx(68 + 49 / 60 + 0.9 / 3600)


def test_meerkat_heaps(radio):
    path = radio / "baseband/sample_mkbf.dada"
    info = report(f"info {path}")
    assert (info["coarse_channels"], info["samples"], info["supported"]) == (1024, 256, True)
    twite(f"spectrum {path} -o out.npy --channels 1 --products ppqq")
    (powers,) = np.load("out.npy")
    assert list(powers.argmax(axis=1)) == [759, 742]
    axes = read_axes("out.npy")
    assert (axes["frequency_start_hz"], axes["frequency_step_hz"]) == (544e6, 531250)


@pytest.mark.parametrize("part", ["meta", "data"])
def test_the_sigmf_logo(radio, part):
    path = radio / f"sigmf/sigmf_logo.sigmf-{part}"
    info = report(f"info {path}")
    assert (info["dtype"], info["streams"], info["rate_hz"]) == ("ri16_le", [0, 1], 48000)
    assert info["start_utc"] == "2021-06-18T23:17:51.163959000Z"
    twite(f"spectrum {path} -o out.npy --channels 1 --integrate 1 --products ppqq --duration 1ms")
    first = np.array([-1, 0, 2, 0, -2, 0, 2, 1]).reshape(2, 2, 2)  # Frame, step, stream.
    assert np.array_equal(np.load("out.npy")[:2, :, 0], (first**2).mean(axis=1))
    twite(f"spectrum {path} -o all.npy --channels 512 --products ppqq")
    samples = unpack(path.with_suffix(".sigmf-data").read_bytes(), "ri16_le", 2)
    assert relative_error(np.load("all.npy"), spectra(samples, 512)) < 2e-6
