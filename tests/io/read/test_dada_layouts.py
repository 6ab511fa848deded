"""PSRDADA files of several parts, and the layouts of instruments."""

from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, attempt, report, twite
from inputs import assert_reads, assert_spectra, assert_starts, integers, parts_of
from oracle import header_text, read_axes, write_dada

COMPLEX = {"NDIM": 2, "BW": 100}


def part(data, **keys):
    return header_text(**COMPLEX, **keys).encode().ljust(4096, b"\0") + data


def signed_bytes(samples):
    return parts_of(samples).astype("i1").tobytes()


@pytest.mark.parametrize(
    ("instrument", "heap_steps", "axes", "channels", "pols", "number"),
    [
        ("MKBF", 256, "pft", 3, 2, "i1"),
        ("MeerKAT", 256, "pft", 3, 2, "i1"),
        ("MKBFRo", 256, "pft", 3, 2, "i1"),
        ("KPSR", 128, "fpt", 3, 1, "i1"),
        ("CASPSR", 4, "fpt", 1, 2, "i1"),
        ("UWB", 2048, "fpt", 1, 2, "<u2"),
        ("Medusa", 2048, "fpt", 1, 2, "<u2"),
        ("LowCBF", 32, "fpt", 3, 2, "<i2"),
        ("LowCBF", 32, "fpt", 3, 2, "<i4"),
        ("LFAASP", 2048, "ftp", 3, 2, "i1"),
        ("Boreas", 384, "fpt", 3, 2, "<i2"),
        ("Boreas", 384, "fpt", 3, 2, "<f4"),
    ],
)
def test_the_heaps_of_each_instrument(rng, instrument, heap_steps, axes, channels, pols, number):
    kind = "r" if instrument == "CASPSR" else "c"
    samples = integers(rng, (6144, pols, channels), kind)
    stored = samples[np.arange(6144) ^ 1] if instrument == "MKBFRo" else samples
    heaps = np.einsum(f"htpf->h{axes}", stored.reshape(-1, heap_steps, pols, channels))
    codes = (parts_of(heaps) + (32768 if "u" in number else 0)).astype(number)
    keys = {"NDIM": 2, "BW": 100 * channels} if kind == "c" else {}
    layout = {"NCHAN": channels, "NPOL": pols, "NBIT": 8 * codes.itemsize}
    write_dada("in.dada", codes.tobytes(), INSTRUMENT=instrument, **layout, **keys)
    assert_reads("in.dada", samples)
    twite("spectrum in.dada -o late.npy --channels 16 --products ppqq --skip 2.99us")
    assert_spectra("late.npy", samples[299:])


@pytest.mark.parametrize(
    ("number", "keys"),
    [
        (">i2", {"NBIT": 16, "ENDIAN": "BIG_ENDIAN"}),
        ("<i4", {"NBIT": 32, "ENCODING": "TWOSCOMPLEMENT"}),
        ("<f4", {"NBIT": 32, "INSTRUMENT": "dspsr"}),
        ("i1", {"NANT": 64, "BYTES_PER_SECOND": 200_000_000}),
    ],
    ids=str,
)
def test_keys_that_change_the_type_or_seem_to(rng, number, keys):
    samples = integers(rng, (2000, 1))
    write_dada("in.dada", parts_of(samples).astype(number).tobytes(), **COMPLEX, **keys)
    assert_reads("in.dada", samples)


@pytest.mark.parametrize(("dsb", "hertz"), [(1, 1412.5e6), (0, 1362.5e6)])
def test_without_a_double_sideband_0_hz_is_the_edge_of_the_band(dsb, hertz):
    tone = np.rint(100 * np.exp(2j * np.pi / 8 * np.arange(4096)))
    write_dada("in.dada", signed_bytes(tone), **COMPLEX, FREQ=1400, DSB=dsb)
    twite("spectrum in.dada -o out.npy --channels 16")
    axes = read_axes("out.npy")
    peak = axes["frequency_start_hz"] + np.load("out.npy").argmax() * axes["frequency_step_hz"]
    assert peak == hertz


def test_oversampled_channels_can_only_be_detected(rng):
    samples = integers(rng, (1000, 1, 4))
    write_dada("in.dada", signed_bytes(samples), NDIM=2, NCHAN=4, BW=300, OS_FACTOR="4/3")
    assert_refused("spectrum in.dada -o out.npy --channels 16", 1, "OS_FACTOR", "--channels 1")
    assert twite("spectrum in.dada -o out.npy --channels 1").stderr == ""
    assert_spectra("out.npy", samples, 1)
    assert read_axes("out.npy")["frequency_step_hz"] == 75e6


@pytest.mark.parametrize(
    ("size", "overlap"),
    [(8192, 0), (8192 + 4096, 0), (8192, 1024), (8192 + 1024, 1024)],
    ids=["samples", "with-header", "without-overlap", "with-overlap"],
)
def test_parts_in_one_file_or_in_several(rng, size, overlap):
    samples = integers(rng, (3 * 4096 + overlap // 2, 1))
    data = signed_bytes(samples)
    keys = {"FILE_SIZE": size, "OBS_OVERLAP": overlap}
    parts = [part(data[at:][: 8192 + overlap], OBS_OFFSET=at, **keys) for at in (0, 8192, 16384)]
    Path("in.dada").write_bytes(b"".join(parts))
    assert_reads("in.dada", samples)
    for i, content in enumerate(parts):
        Path(f"{i}.dada").write_bytes(content)
    assert_reads("0.dada 1.dada 2.dada", samples, piped=False)


@pytest.mark.parametrize("source", ["in.dada", "-"])
def test_a_missing_part_is_lost(rng, source):
    data = signed_bytes(integers(rng, (4096, 1)))
    content = b"".join(part(data, FILE_SIZE=8192, OBS_OFFSET=at) for at in (0, 16384))
    Path("in.dada").write_bytes(content)
    summary = report(f"spectrum {source} -o out.npy --channels 16", input=content)
    assert (summary["samples"], summary["lost_samples"]) == (3 * 4096, 4096)


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [({"FREQ": 900}, "frequency"), ({"NPOL": 2}, "layout"), ({"OBS_OFFSET": 5000}, "OBS_OFFSET")],
)
def test_a_part_of_another_observation_is_refused(rng, keys, phrase):
    data = signed_bytes(integers(rng, (4096, 1)))
    second = part(data, **{"FILE_SIZE": 8192, "OBS_OFFSET": 8192, **keys})
    Path("in.dada").write_bytes(part(data, FILE_SIZE=8192) + second)
    assert_refused("spectrum in.dada -o out.npy", 1, "byte 12288", phrase)


@pytest.mark.parametrize("start", ["", "# Another start.\n"])
def test_a_header_that_no_size_announces_is_never_read_as_samples(rng, start):
    data = signed_bytes(np.rint(rng.normal(0, 20, 1 << 20)))
    second = (start.encode() + part(b"", OBS_OFFSET=len(data)))[:4096]
    Path("in.dada").write_bytes(part(data) + second + data)
    result = attempt("spectrum in.dada -o out.npy")
    assert result.returncode == 1
    assert "is not where FILE_SIZE says" in result.stderr


def test_files_that_are_split_inside_a_sample_lose_only_that(rng):
    samples = integers(rng, (450_000, 2))
    data = signed_bytes(samples)
    for i, at in enumerate(range(0, len(data), 600_002)):
        content = part(data[at:][:600_002], NPOL=2, OBS_OFFSET=at, FILE_SIZE=600_002)
        Path(f"{i}.dada").write_bytes(content)
    flags = "-o out.npy --channels 16 --products ppqq --force"
    assert report(f"spectrum 0.dada 1.dada 2.dada {flags}")["lost_samples"] == 16
    assert_spectra("out.npy", np.delete(samples, np.s_[150_000:150_016], 0))
    assert report(f"spectrum 1.dada {flags}")["lost_samples"] == 16
    assert_spectra("out.npy", samples[150_016:300_000])
    assert_starts("out.npy", "2021-03-04T05:06:07", 0.0015)
