"""twite.load, against independent readers and other programs' files."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import ROOT
from command import twite as run_command
from fil_files import fil_header
from oracle import read_axes, read_fil, read_scaled_fil

import twite

STORED = ROOT / "tests/released/format-1"
KEYS = {"nchans": 8, "fch1": 1500.0, "foff": -0.5, "tsamp": 1e-3, "tstart": 60000.5}


@pytest.fixture
def recording(rng):
    """Its level rises a hundredfold, so that 8 bits need new scales."""
    noise = rng.normal(0, 3, (1 << 17, 2))
    noise[1 << 16 :] *= 10
    noise.astype("i1").tofile("in.bin")
    return "in.bin --dtype ri8 --pols 2 --rate 1M --freq 1G --start 2024-03-01T12:00:00.123456789"


@pytest.mark.parametrize("name", ["floats.fil", "bytes.fil"])
def test_the_released_filterbanks(name):
    header, values = read_fil(str(STORED / name))
    spectra = twite.load(STORED / name)
    np.testing.assert_array_equal(spectra.values, values[..., ::-1])
    expected = header["fch1"] + header["foff"] * np.arange(header["nchans"])
    np.testing.assert_allclose(spectra.frequencies, 1e6 * expected[::-1], 1e-15)
    assert spectra.tsamp == header["tsamp"]


@pytest.mark.parametrize("name", ["kept", "lower", "mask", "stokes", "voltages"])
def test_the_released_arrays_are_saved_again_as_they_were(name):
    spectra = twite.load(STORED / f"{name}.npy")
    np.testing.assert_array_equal(spectra.values, np.load(STORED / f"{name}.npy"), strict=True)
    spectra.save("again.npy")
    assert Path("again.npy").read_bytes() == (STORED / f"{name}.npy").read_bytes()
    expected, axes = read_axes(STORED / f"{name}.npy"), read_axes("again.npy")
    for key in expected.keys() - {"twite", "start_mjd"}:
        assert axes[key] == expected[key], key


def test_bytes_become_true_powers_from_any_spectrum_on(recording):
    labels = "--source B0329+54 --telescope pks --ra 03:32:59.4 --dec -0:34:43.5"
    flags = f"--channels 8 --integrate 8 --products ppqq --bits 8 {labels}"
    run_command(f"spectrum {recording} -o out.fil {flags}")
    expected = read_scaled_fil("out.fil")[0][..., ::-1]
    assert len(np.unique(np.load("out.fil.scales.npy")[:, 0])) > 1
    np.testing.assert_allclose(twite.load("out.fil").values, expected, 1e-6)
    part = twite.load("out.fil", 700, 50)
    np.testing.assert_allclose(part.values, expected[700:750], 1e-6)
    assert part.times[0] == pytest.approx(700 * 128e-6)
    assert (part.source, part.telescope) == ("B0329+54", "Parkes")
    assert abs(part.start - np.datetime64("2024-03-01T12:00:00.123457")) < np.timedelta64(1, "us")
    part.save("part.fil")
    header = read_fil("part.fil")[0]
    assert (header["src_raj"], header["src_dej"]) == pytest.approx((33259.4, -3443.5))
    assert len(twite.load("out.fil", 10**9)) == 0


@pytest.mark.parametrize("foff", [-0.5, 0.5])
@pytest.mark.parametrize(
    ("bits", "signed"), [(1, False), (2, False), (4, False), (8, False), (8, True), (16, False)]
)
def test_other_programs_filterbanks(rng, bits, signed, foff):
    codes = rng.integers(0, 1 << bits, (5, 2, 8))
    numbers = codes.reshape(-1, max(8 // bits, 1))
    data = (
        (numbers << bits * np.arange(numbers.shape[1])).sum(1).astype("<u2" if bits > 8 else "u1")
    )
    keys = {"source_name": "", "nbeams": 1, "refdm": 0.0, "signed": signed, "nifs": 2}
    header = fil_header(**KEYS | keys | {"nbits": bits, "foff": foff})
    Path("in.fil").write_bytes(header + data.tobytes() + b"x")
    spectra = twite.load("in.fil")
    expected = codes.astype("i1") if signed else codes
    np.testing.assert_array_equal(spectra.values, expected[..., :: int(2 * foff)])
    assert spectra.frequencies[0] == (1500e6 if foff > 0 else 1496.5e6)
    assert spectra.start == np.datetime64("2023-02-25T12:00")
    assert any("ends inside a spectrum" in note for note in spectra.notes)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"HEADER DADA\n" * 9, "not a SIGPROC filterbank"),
        (fil_header(**KEYS, nbits=32)[:-9], "no end"),
        (fil_header(**KEYS, nbits=12), "nbits is 12"),
        (fil_header(**KEYS), "nbits is 0"),
        (fil_header(**KEYS, nbits=8, nifs=-1), "products"),
        (fil_header(**KEYS, nbits=8, data_type=3), "data_type"),
        (fil_header(FREQUENCY_START=0), "'FREQUENCY_START'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_filterbank_is_refused(content, words):
    Path("in.fil").write_bytes(content)
    with pytest.raises(ValueError, match=f"in.fil: .*{words}"):
        twite.load("in.fil")


def test_shifted_times_are_not_saved_as_the_telescopes():
    for name, key in ("moved.fil", {"barycentric": 1}), ("aligned.fil", {"refdm": 26.8}):
        Path(name).write_bytes(fil_header(**KEYS | key, nbits=32) + bytes(256))
        assert any("barycentred or dedispersed" in note for note in twite.load(name).notes)
    with pytest.raises(ValueError, match="barycentred"):
        twite.load("moved.fil").save("out.fil")
    twite.load("aligned.fil").save("out.fil")
    assert twite.load("out.fil").dm == 26.8


def test_the_scales_of_another_file_are_refused(recording):
    for channels in 8, 16:
        run_command(f"spectrum {recording} -o {channels}.fil --channels {channels} --bits 8")
    shutil.copy("16.fil.scales.npy", "8.fil.scales.npy")
    with pytest.raises(ValueError, match="does not hold the scales"):
        twite.load("8.fil")


def test_an_array_that_numpy_has_saved_again(recording):
    run_command(f"spectrum {recording} -o out.npy --channels 8 --integrate 100")
    before = twite.load("out.npy")
    np.save("out.npy", before.values.astype(">f8"))
    text = Path("out.npy.json").read_text()
    Path("out.npy.json").write_text(text, "utf-8-sig", newline="\r\n")
    after = twite.load("out.npy")
    np.testing.assert_array_equal(after.values, before.values, strict=True)
    assert (after.start, after.tsamp, after.notes) == (before.start, before.tsamp, [])

    Path("out.npy.json").write_text(json.dumps(json.loads(text) | {"time_step_s": "soon"}))
    with pytest.raises(ValueError, match="time_step_s"):
        twite.load("out.npy")
    np.save("out.npy", before.values[..., :4])
    with pytest.raises(ValueError, match="another shape"):
        twite.load("out.npy")
    os.remove("out.npy.json")
    bare = twite.load("out.npy")
    assert (bare.start, bare.tsamp, np.isnan(bare.frequencies).all()) == (None, None, True)
    np.save("out.npy", before.values[0])
    with pytest.raises(ValueError, match="read it with numpy"):
        twite.load("out.npy")


def test_saving_refuses_what_it_would_spoil(recording):
    run_command(f"spectrum {recording} -o out.npy --channels 8 --integrate 100")
    spectra = twite.load("out.npy")
    with pytest.raises(FileExistsError):
        spectra.save("out.npy")
    spectra.values[:] = np.nan
    with pytest.raises(ValueError, match="every value is NaN"):
        spectra.save("new.fil")
    spectra.values = spectra.values[..., 1:]
    with pytest.raises(ValueError, match="8 channels"):
        spectra.save("new.npy")
    assert sorted(os.listdir()) == ["in.bin", "out.npy", "out.npy.json"]
