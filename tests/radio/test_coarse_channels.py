"""Input that is already in channels."""

from pathlib import Path

import astropy.units as u
import guppi_files
import numpy as np
import pytest
from astropy.time import Time
from baseband import dada
from command import assert_refused, report, twite
from inputs import START, assert_reads, assert_spectra, assert_starts, integers, parts_of
from oracle import read_axes, write_dada


def write_channels(samples, order, number="i1", **keys):
    """From (time, pol, channel), with 1 MHz a channel."""
    _, pols, channels = samples.shape
    if order == "heaps":
        stored = samples.reshape(-1, 256, pols, channels).transpose(0, 2, 3, 1)
        keys = {"INSTRUMENT": "MKBF", **keys}
    else:
        stored = samples.swapaxes(1, 2) if order == "tfp" else samples
    keys = {"NDIM": 2, "NPOL": pols, "NCHAN": channels, "TSAMP": 1, "BW": channels, **keys}
    write_dada("in.dada", parts_of(stored).astype(number).tobytes(), **keys)


@pytest.mark.parametrize("channels", [1, 8, 9])
@pytest.mark.parametrize("lower", [False, True], ids=["upper", "lower"])
def test_what_baseband_writes(rng, channels, lower):
    samples = integers(rng, (1000, 2, 5))
    header = dada.DADAHeader.fromvalues(
        time=Time(START),
        sample_rate=1 * u.MHz,
        sideband=not lower,
        samples_per_frame=1000,
        sample_shape=(2, 5),
        complex_data=True,
        bps=8,
    )
    header["FREQ"] = 1400
    with dada.open("in.dada", "ws", header0=header) as stream:
        stream.write(samples)
    assert_reads("in.dada", samples, "--order tpf", channels, lower)
    offsets = np.arange(5)[:, None] - 2 + np.fft.fftshift(np.fft.fftfreq(channels))
    expected = np.sort(1400e6 + (-1e6 if lower else 1e6) * offsets.ravel())
    for path in ["out.npy", "voltages.npy"]:
        assert_starts(path, START)
        axes = read_axes(path)
        actual = axes["frequency_start_hz"] + axes["frequency_step_hz"] * np.arange(5 * channels)
        np.testing.assert_allclose(actual, expected, rtol=1e-15)


@pytest.mark.parametrize("select", [[0, 1], [1], [1, 0]], ids=str)
@pytest.mark.parametrize(("steps", "coarse"), [(4096, 19), (256, 2500)], ids=["narrow", "wide"])
@pytest.mark.parametrize("order", ["tpf", "tfp", "heaps"])
@pytest.mark.sampled
def test_every_order_width_and_selection(rng, order, steps, coarse, select):
    samples = integers(rng, (steps, 2, coarse))
    write_channels(samples, order, ORDER=None if order == "heaps" else order.upper())
    assert_reads("in.dada", samples[:, select], f"--select {','.join(map(str, select))}", 9)


@pytest.mark.parametrize("order", ["tpf", "tfp"])
def test_many_inputs_in_the_widest_type(rng, order):
    samples = integers(rng, (6, 2, 32768))
    write_channels(samples, order, ">f8")
    assert_reads("in.dada", samples, f"--order {order} --dtype cf64_be", 1)
    write_channels(integers(rng, (2, 2, 2**19 + 1)), order)
    assert_refused(f"spectrum in.dada -o more.npy --order {order}", 1, "1048576")


def test_a_skip_may_end_inside_a_heap_and_a_cut_heap_is_left_out(rng):
    samples = integers(rng, (1024, 2, 3))
    write_channels(samples, "heaps")
    Path("in.dada").write_bytes(Path("in.dada").read_bytes()[:-2])
    assert_reads("in.dada", samples[300:768], "--skip 300us")
    assert "ends inside a heap" in report("info in.dada")["notes"][0]


@pytest.mark.parametrize("word", [None, "TF", "native"])
def test_an_order_that_is_not_settled_names_the_flag(rng, word):
    write_channels(integers(rng, (64, 2, 4)), "tpf", ORDER=word)
    assert_refused("spectrum in.dada -o out.npy", 2, "in.dada", "--order tpf", "--order tfp")
    info = report("info in.dada")
    assert (info["supported"], info["samples"], info["coarse_channels"]) == (False, 64, 4)


@pytest.mark.parametrize(
    ("pols", "word", "flags"), [(1, None, ""), (2, "TPF", "--order tfp"), (2, "FTP", "--order tfp")]
)
def test_one_polarisation_needs_no_order_and_the_flag_beats_the_header(rng, pols, word, flags):
    samples = integers(rng, (64, pols, 4))
    write_channels(samples, "tfp", ORDER=word)
    twite(f"spectrum in.dada -o out.npy --channels 16 --products ppqq {flags}")
    assert_spectra("out.npy", samples)


@pytest.mark.parametrize("bits", [8, 32])
def test_what_channelize_writes_is_read_back(bits):
    twite(
        "synth -o in.dada --dtype ci8 --pols 2 --rate 16M --freq 1G --samples 64Ki --tone 1002M:4"
    )
    gain = report(f"channelize in.dada -o channels.dada --channels 64 --bits {bits}")["gain"]
    twite("spectrum in.dada -o direct.npy --channels 64 --products ppqq")
    assert twite("spectrum channels.dada -o back.npy --channels 1 --products ppqq").stderr == ""
    tolerance = 0.01 if bits == 8 else 1e-5
    np.testing.assert_allclose(np.load("back.npy") / gain**2, np.load("direct.npy"), tolerance)
    for key in ["frequency_start_hz", "frequency_step_hz", "start_utc"]:
        assert read_axes("back.npy")[key] == read_axes("direct.npy")[key]


def test_the_channels_of_the_main_job_read_back():
    twite("synth -o in.dada --samples 2Mi --tone 123M:2")
    twite("channelize in.dada -o voltages.dada --channels 262144 --bits 32")
    twite("spectrum voltages.dada -o detected.npy --channels 1")
    twite("spectrum in.dada -o direct.npy --channels 262144")
    np.testing.assert_allclose(np.load("detected.npy"), np.load("direct.npy"), rtol=1e-3)


@pytest.mark.races
def test_threads_that_share_the_coarse_channels_of_a_unit_change_no_bit(rng):
    """A block is one frame of 1 MiB, so a unit is long enough to be shared."""
    blocks, samples = guppi_files.record(rng, count=36, channels=1024)
    path = guppi_files.save(blocks[:7] + blocks[8:])
    voltages = np.fft.fft(samples.reshape(36, 256, 2, -1)[np.arange(36) != 7, ..., -1], axis=1)
    expected = np.fft.fftshift((abs(voltages) ** 2).mean(axis=0).sum(axis=1)) / 256
    for threads in 1, 2, 3:
        summary = report(f"spectrum {path} -o {threads}.npy --channels 256 --threads {threads}")
        assert summary["lost_samples"] == 256
        assert Path(f"{threads}.npy").read_bytes() == Path("1.npy").read_bytes()
    np.testing.assert_allclose(np.load("1.npy")[0, 0, -256:], expected, rtol=1e-5)
