import tracemalloc
from itertools import pairwise

import baseband
import baseband.data
import numpy as np
import oracle
import pytest
from command import twite as run_command
from hypothesis import given
from hypothesis import strategies as st
from layouts import blank, filled, noise

import twite


def expected_spectra(samples, channels, integrate=None, window="rect", taps=1):
    """Of (time, stream, coarse channel), with a product for each stream."""
    parts = [
        oracle.spectra(coarse, channels, integrate, window, taps)
        for coarse in np.moveaxis(samples.astype(np.result_type(samples, "f8")), 2, 0)
    ]
    return np.concatenate(parts, axis=2)


@st.composite
def recordings(draw):
    """Samples, the values that they stand for, and options."""
    dtype = draw(st.sampled_from(["i1", "u1", "i2", ">i2", "i4", "f4", "f8", "c8", "c16"]))
    options = {
        "channels": draw(st.sampled_from([2, 8, 24, 64])),
        "integrate": draw(st.sampled_from([None, 1, 3])),
        "taps": draw(st.sampled_from([1, 1, 3])),
        "window": draw(st.sampled_from(list(oracle.WINDOWS))),
    }
    iq = dtype[0] != "c" and draw(st.booleans())
    inputs = draw(st.lists(st.integers(1, 3), max_size=2))
    steps = draw(st.integers(10 * options["channels"], 90 * options["channels"]))
    samples = draw(filled([steps, *inputs, *[2] * iq], dtype))
    values = samples - (127.5 if dtype == "u1" else 0.0)
    values = values[..., 0] + 1j * values[..., 1] if iq else values
    expected = expected_spectra(values.reshape(steps, *[*inputs, 1, 1][:2]), **options)
    threads = draw(st.sampled_from([1, 3]))
    return samples, expected, {**options, "iq": iq, "threads": threads, "products": "ppqq"}


@given(recordings(), st.data())
def test_any_layout_and_dtype_gives_numpys_spectra_whole_or_in_blocks(recording, data):
    samples, expected, options = recording
    whole = twite.spectrum(samples, **options)
    assert (whole.shape, whole.dtype) == (expected.shape, np.float32)
    # A constant signal may leave nothing but rounding in the channels that are kept.
    floor = np.abs(samples.astype("c16")).max() ** 2
    assert np.linalg.norm(whole - expected) < 2e-6 * (np.linalg.norm(expected) + floor)
    out = data.draw(blank(whole.shape, "f4"))
    assert twite.spectrum(samples, **options, out=out) is out
    assert np.array_equal(out, whole)

    cuts = sorted(data.draw(st.lists(st.integers(0, len(samples)), max_size=5)))
    spectrometer = twite.Spectrometer(**options)
    for _ in "first", "afresh":
        parts = [spectrometer.push(samples[a:b]) for a, b in pairwise([0, *cuts, len(samples)])]
        last = spectrometer.finish()
        assert len(last) == (options["integrate"] is None)
        assert np.array_equal(np.concatenate([*parts, last]), whole)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--channels 262144 --integrate 2", {"channels": 262144, "integrate": 2}),
        ("--arith q15 --taps 4", {"arith": "q15", "taps": 4}),
        ("--products stokes --sideband lower", {"products": "stokes", "sideband": "lower"}),
        ("--products coherence --blank-dc", {"products": "coherence", "blank_dc": True}),
        ("--kurtosis 2 --integrate 64", {"kurtosis": 2, "integrate": 64}),
        ("--channels 1 --integrate 999", {"channels": 1, "integrate": 999}),
    ],
)
def test_the_bits_are_the_commands(flags, options):
    samples = noise((1 << 21, 2), "i1")
    samples.tofile("samples.raw")
    run_command(f"spectrum samples.raw -o out.npy --dtype ri8 --rate 1G --pols 2 {flags}")
    assert np.array_equal(twite.spectrum(samples, **options), np.load("out.npy"), equal_nan=True)


@pytest.mark.parametrize("name", ["SAMPLE_VDIF", "SAMPLE_DADA", "SAMPLE_PUPPI"])
def test_it_takes_what_baseband_reads(name):
    spectrometer = twite.Spectrometer(64, 5, products="ppqq")
    with baseband.open(getattr(baseband.data, name), "rs", squeeze=False) as stream:
        blocks = []
        while left := stream.shape[0] - stream.tell():
            blocks.append(stream.read(min(left, 777)))
    spectra = np.concatenate([spectrometer.push(block) for block in blocks])
    assert oracle.relative_error(spectra, expected_spectra(np.concatenate(blocks), 64, 5)) < 1e-6


def test_lost_frames_keep_their_place_and_are_counted():
    samples = noise((16 * 12, 2), "c8")
    samples[16 * 9, 1] = np.nan
    spectrometer = twite.Spectrometer(16, 4, products="ppqq")
    assert spectrometer.push(samples[:48]).shape == (0, 2, 16)
    first, second = spectrometer.skip(80)
    assert spectrometer.valid_frames[..., 0].tolist() == [[3, 3], [0, 0]]
    assert oracle.relative_error(first, oracle.spectra(samples[:48], 16)[0]) < 1e-6
    assert np.isnan(second).all()
    assert np.isfinite(spectrometer.push(samples[128:])).all()
    assert spectrometer.valid_frames[..., 0].tolist() == [[4, 3]]


def test_kurtosis_shows_its_flags():
    samples = noise(64 * 512, "c8") + 3 * np.exp(2j * np.pi * 5 / 64 * np.arange(64 * 512))
    spectrometer = twite.Spectrometer(64, 512, kurtosis=6)
    spectra = spectrometer.push(samples)
    assert np.argwhere(spectrometer.flags).tolist() == [[0, 0, 37]]
    assert np.array_equal(np.isnan(spectra), spectrometer.flags)


@pytest.mark.parametrize(("dtype", "most_bytes"), [("i1", 1e5), ("f8", 5e6)])
def test_the_samples_are_never_copied_whole(dtype, most_bytes):
    samples = noise((2, 1 << 22), dtype).T
    tracemalloc.start()
    spectra = twite.spectrum(samples, products="ppqq")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most_bytes
    assert oracle.relative_error(spectra, oracle.spectra(samples.astype("f8"), 1024)) < 1e-6


SAMPLES = np.zeros(4096, np.int8)


@pytest.mark.parametrize(
    ("samples", "options", "error", "message"),
    [
        (SAMPLES[:0], {}, ValueError, "0 time steps on their first axis; one spectrum needs 2048"),
        (SAMPLES.reshape(2, -1), {}, ValueError, "2 time steps"),
        (SAMPLES, {"integrate": 3}, ValueError, "needs 6144"),
        (SAMPLES[:, None][:, :0], {}, ValueError, "shape"),
        (SAMPLES.astype("u2"), {}, TypeError, "uint16"),
        (SAMPLES, {"iq": True}, ValueError, "last axis of 2"),
        (SAMPLES, {"channels": 0}, ValueError, "channels is 0"),
        (SAMPLES, {"channels": 2.5}, TypeError, "channels is 2.5"),
        (SAMPLES, {"channels": 8, "taps": 65}, ValueError, "64"),
        (SAMPLES, {"window": "kaiser"}, ValueError, "'rect', 'hann'"),
        (SAMPLES, {"window": np.hanning(2048)}, ValueError, "'rect', 'hann'"),
        (SAMPLES, {"channels": np.int16(16384)}, ValueError, "needs 32768"),
        (SAMPLES, {"kurtosis": True}, ValueError, "such as 3"),
        (SAMPLES, {"kurtosis": 3, "integrate": 2}, ValueError, "8 or more"),
        (np.ma.array(SAMPLES, mask=True), {}, TypeError, "filled"),
        (SAMPLES, {"products": "stokes"}, ValueError, "1 stream; use products='i'"),
        (SAMPLES.astype("f4"), {"arith": "q15"}, ValueError, "integer"),
        (SAMPLES, {"out": np.empty(1024, "f4")}, ValueError, r"\(1, 1, 1024\)"),
    ],
)
def test_bad_arguments_are_named(samples, options, error, message):
    with pytest.raises(error, match=message):
        twite.spectrum(samples, **options)


def test_detection_alone_has_no_filter():
    samples = noise(1000, "f4")
    powers = twite.spectrum(samples, 1, 10, taps=4)
    assert np.array_equal(powers, twite.spectrum(samples, 1, 10))


def test_one_long_out_serves_every_push():
    samples = noise(4096, "i1")
    spectrometer = twite.Spectrometer(64, 4)
    out = np.empty((8, 1, 64), "f4")
    parts = [spectrometer.push(block, out=out).copy() for block in np.split(samples, [100, 1700])]
    assert np.array_equal(np.concatenate(parts), twite.spectrum(samples, 64, 4))
    assert np.array_equal(out[:5], parts[-1])


def test_a_refused_block_loses_nothing():
    samples = noise(4096, "i1")
    spectrometer = twite.Spectrometer()
    spectrometer.push(samples[:1000])
    with pytest.raises(ValueError, match="the first were int8"):
        spectrometer.push(samples.astype("f4"))
    spectrometer.push(samples[1000:])
    assert np.array_equal(spectrometer.finish(), twite.spectrum(samples))
