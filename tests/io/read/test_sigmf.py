"""SigMF recordings: types, archives, captures and spellings."""

import json
import os
import re
import tarfile
from pathlib import Path

import numpy as np
import pytest
import sigmf
from command import assert_refused, attempt, report, twite
from inputs import (
    START,
    assert_reads,
    assert_spectra,
    assert_starts,
    fine_spectra,
    integers,
    parts_of,
    write_sigmf,
)
from oracle import read_axes

WIDE_NUMBERS = ["i16", "u16", "i32", "u32", "f32", "f64"]
NUMBERS = ["i8", "u8", *(f"{name}_{order}" for name in WIDE_NUMBERS for order in ["le", "be"])]
FIRST = {"sample_start": 0, "frequency": 100e6, "datetime": START}
SPECTRUM = "spectrum in.sigmf-meta -o out.npy --channels 16"


def record_with_sigmf(rng, dtype, streams, steps=3000):
    bits = int(re.search(r"\d+", dtype)[0])
    samples = integers(rng, (steps, streams), dtype[0], 2 ** (min(bits, 32) - 1))
    codes = parts_of(samples) + (2 ** (bits - 1) if dtype[1] == "u" else 0)
    codes.astype(f"{'>' if dtype.endswith('be') else '<'}{dtype[1]}{bits // 8}").tofile(
        "in.sigmf-data"
    )
    fields = {"core:datatype": dtype, "core:sample_rate": 2.4e6, "core:num_channels": streams}
    recording = sigmf.SigMFFile(data_file="in.sigmf-data", global_info=fields)
    recording.add_capture(0, {"core:frequency": 1420.4e6, "core:datetime": START})
    recording.tofile("in.sigmf-meta")
    half = 0.5 + 0.5j if dtype[0] == "c" else 0.5
    return recording, samples + (half if dtype[1:] == "u8" else 0)


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize(("kind", "streams"), [("r", 2), ("c", 1)])
@pytest.mark.sampled
def test_every_datatype_also_as_raw_samples(rng, kind, streams, number):
    _, samples = record_with_sigmf(rng, kind + number, streams)
    twite(f"{SPECTRUM} --products ppqq")
    assert_spectra("out.npy", samples)
    assert_starts("out.npy", START)
    axes = read_axes("out.npy")
    band = 2.4e6 if kind == "c" else 1.2e6
    assert axes["frequency_start_hz"] == 1420.4e6 - band / 2
    assert axes["frequency_step_hz"] == band / 16
    flags = f"--input-format raw --dtype {kind}{number} --pols {streams}"
    assert_reads("in.sigmf-data", samples, flags)


@pytest.mark.parametrize("path", ["in.sigmf-meta", "in.sigmf-data", "packed.sigmf", "packed.bin"])
def test_the_metadata_the_dataset_or_their_archive(rng, path):
    recording, samples = record_with_sigmf(rng, "ci16_be", 5, 20000)
    recording.archive("packed.sigmf")
    os.link("packed.sigmf", "packed.bin")
    assert_reads(path, samples, piped=False)
    assert_reads(path, samples[:, [4, 1, 2]], "--select 4,1-2", piped=False)
    info = report(f"info {path} --select 4,1")
    assert (info["format"], info["streams"], info["bits"]) == ("sigmf", [4, 1], 16)
    assert_refused(f"info {path} --select 5", 2, "no stream 5", "0-4")


@pytest.mark.parametrize(("number", "dtype"), [("<f2", "cf16_le"), (">f2", "cf16_be")])
def test_half_floats(rng, number, dtype):
    samples = integers(rng, (500, 1)) / 8
    write_sigmf("in", parts_of(samples).astype(number).tobytes(), datatype=dtype)
    assert_reads("in.sigmf-meta", samples, piped=False)


def test_extensions_that_leave_the_samples_alone():
    extensions = [{"name": "unknown", "optional": True}, {"name": "antenna", "optional": False}]
    write_sigmf("in", bytes(4096), extensions=extensions)
    assert twite(SPECTRUM).stderr == ""


@pytest.mark.parametrize("compression", ["gz", "xz", "zip"])
def test_a_compressed_archive(rng, compression):
    recording, samples = record_with_sigmf(rng, "ci16_le", 2, 70000)
    path = f"packed.sigmf.{compression}"
    recording.archive(path, compression=compression)
    assert_reads(path, samples, piped=False)
    twite(f"spectrum {path} -o late.npy --channels 16 --products ppqq --skip 25ms")
    assert_spectra("late.npy", samples[60000:])
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2] ^= 1
    Path(path).write_bytes(content)
    assert attempt(f"spectrum {path} -o flipped.npy").returncode == 1
    os.truncate(path, len(content) // 2)
    assert_refused(f"spectrum {path} -o cut.npy", 1, path)


def test_a_capture_with_another_rate_starts_a_numbered_file(rng):
    samples = integers(rng, (640, 1))
    write_sigmf("in", samples, [FIRST, {"sample_start": 320, "frequency": 100e6}])
    meta = json.loads(Path("in.sigmf-meta").read_text())
    for capture, rate in zip(meta["captures"], (2000, 4000), strict=True):
        capture["sdrangel:sample_rate"] = rate
    Path("in.sigmf-meta").write_text(json.dumps(meta))
    twite(SPECTRUM)
    for path, part, rate, later in [("out.npy", 0, 2000, 0), ("out_0001.npy", 320, 4000, 0.16)]:
        assert_spectra(path, samples[part:][:320])
        assert_starts(path, START, later)
        assert read_axes(path)["frequency_step_hz"] == rate / 16


def test_the_most_streams(rng):
    _, samples = record_with_sigmf(rng, "cf64_le", 1024, 64)
    assert_reads("in.sigmf-meta", samples, piped=False)


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_an_archive_of_any_layout(rng, form):
    samples = integers(rng, (333, 1))
    write_sigmf("in", samples)

    def pack(*stems):
        with tarfile.open("in.sigmf", "w", format=form) as archive:
            for stem in stems:
                for part in ["meta", "data"]:
                    archive.add(f"in.sigmf-{part}", f"{'long' * 40}/\u00e9/{stem}.sigmf-{part}")

    pack("._one", "one")
    assert_reads("in.sigmf", samples, piped=False)
    assert_refused("info -", 2, "as a file", input=Path("in.sigmf").read_bytes())
    pack("one", "two")
    assert_refused("info in.sigmf", 1, "2 SigMF recordings", "unpack")
    os.truncate("in.sigmf", 700)
    assert_refused("info in.sigmf", 1, "cut")


@pytest.mark.parametrize(("given", "other"), [("meta", "data"), ("data", "meta")])
def test_neither_file_is_ever_replaced(given, other):
    write_sigmf("in", bytes(4096))
    command = f"spectrum in.sigmf-{given} -o in.sigmf-{other} --output-format csv --force"
    assert_refused(command, 2, "is the input")


def test_one_file_without_the_other():
    write_sigmf("in", bytes(4096))
    os.rename("in.sigmf-data", "alone.sigmf-data")
    assert_refused(SPECTRUM, 1, "in.sigmf-data")
    assert_refused("info alone.sigmf-data", 2, "alone.sigmf-meta", "--dtype")
    assert report("info alone.sigmf-data --dtype cu8")["samples"] == 2048
    write_sigmf("in", b"", metadata_only=True)
    os.remove("in.sigmf-data")
    assert_refused(SPECTRUM, 1, "core:metadata_only")
    info = report("info in.sigmf-meta")
    assert (info["supported"], info["samples"], info["centre_hz"]) == (False, None, 100e6)


def test_only_the_datatype_is_needed(rng):
    samples = integers(rng, (256, 1))
    write_sigmf("in", samples, [], sample_rate=None)
    twite(SPECTRUM)
    assert_spectra("out.npy", samples)
    assert_refused("spectrum in.sigmf-meta -o out.fil --channels 16", 2, "--rate")


@pytest.mark.parametrize("base", [0, 5000], ids=["relative", "absolute"])
def test_a_dataset_that_does_not_conform(rng, base):
    samples = integers(rng, (700, 1))
    data = parts_of(samples).astype("i1").tobytes()
    captures = [
        {**FIRST, "sample_start": base, "header_bytes": 3},
        {"sample_start": base + 250, "frequency": 100e6, "header_bytes": 5},
    ]
    content = b"abc" + data[:500] + b"defgh" + data[500:] + b"z" * 99
    write_sigmf("in", content, captures, dataset="capture.dat", trailing_bytes=99, offset=5000)
    os.rename("in.sigmf-data", "capture.dat")
    assert_reads("in.sigmf-meta", samples, piped=False)
    assert_starts("out.npy", START)


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t"),
    "byte-order-mark": lambda text: "\ufeff" + text,
    "comments": lambda text: '/* "a"\n*/' + text.replace(",\n", ', // "b\n') + "// c",
    "not-a-number": lambda text: text.replace(
        '"core:version"', '"x:a": [NaN, -Infinity], "core:version"'
    ),
    "marks-in-text": lambda text: text.replace("1.2.0", r"http://a/*b#\"//"),
    "floats": lambda text: text.replace(": 2,", ": 2.0,").replace(": 0,", ": 0e0,"),
    "exponents": lambda text: text.replace(": 1000,", ": 1E3,").replace("100000000.0", "1e8"),
    "quoted": lambda text: re.sub(r": ([\d.]+)", r': "\1"', text),
    "capitals": lambda text: text.replace("ci8", "CI8_LE"),
    "decimals": lambda text: text.replace("250000Z", "25" + "0" * 30 + "Z"),
    "zone": lambda text: text.replace("12:00:00.250000Z", "13:00:00.25+01:00"),
    "zone-twice": lambda text: text.replace("250000Z", "250000+00:00Z"),
    "empty": lambda text: text.replace('"core:version"', '"core:dataset": "", "core:version"'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_metadata_reads_the_same_however_it_is_spelt(spelling):
    write_sigmf("in", bytes(4096), num_channels=2, offset=0)
    clean = Path("in.sigmf-meta").read_text()
    assert SPELLINGS[spelling](clean) != clean
    Path("in.json").write_bytes(SPELLINGS[spelling](clean).encode())
    assert report("info in.json") == report("info in.sigmf-meta")


@pytest.mark.parametrize(
    ("fields", "capture", "phrase"),
    [
        ({"datatype": None}, {}, "--dtype"),
        ({"datatype": "ci12_le"}, {}, "core:datatype"),
        *(({"sample_rate": rate}, {}, "--rate") for rate in (0, np.nan, np.inf, True, 10**30)),
        *(({"num_channels": count}, {}, "core:num_channels") for count in (0, 1.5, 1025)),
        ({"dataset": "../in.sigmf-data"}, {}, "core:dataset"),
        ({"trailing_bytes": 5000}, {}, "core:trailing_bytes"),
        ({}, {"sample_start": -1}, "core:sample_start"),
        ({}, {"sample_start": 2**61}, "2^62"),
        ({}, {"frequency": "high"}, "--freq"),
        ({}, {"datetime": "01/03/2024"}, "--start"),
        ({}, {"global_index": 3}, "goes back"),
        ({"extensions": [{"name": "ntia-zip", "optional": False}]}, {}, "'ntia-zip'"),
    ],
)
def test_what_is_wrong_is_named_at_once(fields, capture, phrase):
    second = {"sample_start": 100, "frequency": 100e6, **capture}
    write_sigmf("in", bytes(4096), [FIRST, second], **fields)
    assert_refused(SPECTRUM, 1, "in.sigmf-", phrase)


@pytest.mark.parametrize("flag", ["--signed", "--wav qi", "--order tfp"])
def test_a_flag_of_another_format_gets_a_note(flag):
    write_sigmf("in", bytes(4096))
    (note,) = report(f"info in.sigmf-meta {flag}")["notes"]
    assert note.startswith(flag.split()[0])
    assert "no effect on sigmf" in note


def test_an_empty_time_is_unknown():
    write_sigmf("in", bytes(4096), [{**FIRST, "datetime": ""}])
    assert report("info in.sigmf-meta")["start_utc"] is None


@pytest.mark.parametrize(
    "text",
    [
        '/*\n*/{"global":\n {"core:datatype" "ci8"}}',
        '\ufeff{"global":\n{"core:datatype": "ci8"}}\n{}',
        '{"global":\n{"core:datatype": "ci8"}}\n\0{}',
        '{"global":\n{"core:datatype": "ci8"}\n',
        '{"global":\n{"core:datatype": "ci8"}\n# a\n}',
    ],
    ids=["no-colon", "text-after", "text-after-nul", "cut", "hash-comment"],
)
def test_broken_json_names_its_line(text):
    Path("in.sigmf-meta").write_bytes(text.encode())
    assert_refused(SPECTRUM, 1, "in.sigmf-meta", "line 3")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"global_index": 260}),
        ({"global_index": 2**60 + 1}, {"global_index": 2**60 + 261}),
        ({}, {"datetime": "2024-03-01T12:00:00.51Z"}),
    ],
    ids=["index", "large-index", "datetime"],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_gap_keeps_its_place_and_is_counted(rng, first, second, threads):
    samples = integers(rng, (640, 1))
    captures = [{**FIRST, **first}, {"sample_start": 160, "frequency": 100e6, **second}]
    write_sigmf("in", np.delete(samples, np.s_[160:260], 0), captures)
    samples[160:260] = np.nan
    expected = fine_spectra(samples, 16, 1)
    summary = report(f"{SPECTRUM} --integrate 1 --threads {threads}")
    assert (summary["samples"], summary["lost_samples"]) == (640, 7 * 16)
    np.testing.assert_allclose(np.load("out.npy"), expected, 1e-4, 0.01)
    twite(f"{SPECTRUM} --force")
    np.testing.assert_allclose(np.load("out.npy")[0], np.nanmean(expected, 0), 1e-5)
    twite(f"channelize in.sigmf-meta -o voltages.npy --channels 16 --threads {threads}")
    np.testing.assert_allclose(np.abs(np.load("voltages.npy")) ** 2, expected, 1e-4, 0.01)


def test_times_that_are_only_rounded_make_no_gap():
    times = [f"2024-03-01T12:00:0{step // 1000}Z" for step in range(0, 9000, 700)]
    captures = [{"sample_start": 700 * i, "datetime": time} for i, time in enumerate(times)]
    write_sigmf("in", bytes(18000), captures)
    info = report("info in.sigmf-meta")
    assert (info["samples"], info["notes"]) == (9000, [])


@pytest.fixture
def retuned(rng):
    """The second tuning starts after a pause of days, and the third after 50 lost samples."""
    samples = integers(rng, (1000, 1))
    captures = [
        FIRST,
        {"sample_start": 300, "frequency": 101e6, "datetime": "2024-03-03T12:00:00.25Z"},
        {"sample_start": 700, "frequency": 99e6, "global_index": 750},
    ]
    write_sigmf("in", samples, captures)
    return samples


@pytest.mark.parametrize("command", ["spectrum --integrate 1", "channelize"])
@pytest.mark.parametrize(
    ("flags", "start", "shift"),
    [("", START, 0), ("--start 2020-01-01 --freq 1G", "2020-01-01", 900e6)],
)
def test_a_retune_starts_a_numbered_file(retuned, command, flags, start, shift):
    assert report("info in.sigmf-meta")["retunes"] == 2
    twite(f"{command} in.sigmf-meta -o obs.npy --channels 16 {flags}")
    for path, part, centre, later in [
        ("obs.npy", retuned[:300], 100e6, 0),
        ("obs_0001.npy", retuned[300:700], 101e6, 172800),
        ("obs_0002.npy", retuned[700:], 99e6, 172800.45),
    ]:
        powers = np.abs(np.load(path)) ** (2 if command == "channelize" else 1)
        np.testing.assert_allclose(powers, fine_spectra(part, 16, 1), 1e-4, 0.01)
        assert_starts(path, start, later)
        assert read_axes(path)["frequency_start_hz"] == centre + shift - 500


def test_skip_and_duration_across_retunes(retuned):
    twite("spectrum in.sigmf-meta -o obs.npy --channels 16 --skip 0.4 --duration 0.4")
    assert sorted(map(str, Path().glob("*.npy"))) == ["obs.npy", "obs_0001.npy"]
    assert_spectra("obs.npy", retuned[400:700])
    assert_starts("obs.npy", START, 172800.1)
    assert read_axes("obs.npy")["frequency_start_hz"] == 101e6 - 500
    assert_spectra("obs_0001.npy", retuned[700:800])


def test_captures_past_the_end_of_a_cut_dataset_are_left_out(retuned):
    os.truncate("in.sigmf-data", 1001)
    info = report("info in.sigmf-meta")
    assert (info["samples"], info["retunes"]) == (500, 1)
    assert "sample 700" in info["notes"][0]
