"""PSRDADA headers, clean and otherwise."""

import re
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time, TimeDelta
from command import assert_refused, report, twite
from oracle import header_text, noise, pack, read_fil, relative_error, spectra, write_dada

DATA = np.random.default_rng(1).bytes(8192)

SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: re.sub(" +", "\t", text),
    "comments": lambda text: "# NBIT 2\n\n" + text.replace("\n", "  # FREQ 1\n#TSAMP 3\n"),
    "tight-comments": lambda text: text.replace("\n", "#\n"),
    "byte-order-mark": lambda text: "\ufeff" + text[text.index("HDR_SIZE") :],
    "lower-case": lambda text: re.sub(r"(?m)^\w+", lambda key: key[0].lower(), text),
    "indented": lambda text: text.replace("\n", " \n  "),
    "no-break-spaces": lambda text: re.sub(" +", "\u00a0", text),
    "quoted": lambda text: re.sub(r" +(.*)", r' = "\1"', text),
    "no-last-newline": lambda text: text.rstrip(),
    "filled-with-spaces": lambda text: text.ljust(4096),
    "longer-keys": lambda text: "NCHAN_PER_STREAM 4\nCAL_FREQ 0\nBWIDTH 1\nFREQ unset\n" + text,
    "long-value": lambda text: "ANTENNAE " + "m000," * 400 + "\n" + text,
    "numbers": lambda _: header_text(NBIT="8.0", FREQ="1.4E+03", BW="+50.", TSAMP="1e-2"),
    "iso-time": lambda _: header_text(UTC_START="2021-03-04T05:06:07.000Z"),
    "spaced-time": lambda _: header_text(UTC_START="2021-03-04 05:06:07"),
    "optional-keys": lambda _: header_text(NDIM=None, NCHAN=None, BW=None, OBS_OFFSET=None),
}


def filterbank_of(path):
    result = twite("spectrum - -o out.fil --force --integrate 2", input=Path(path).read_bytes())
    return Path("out.fil").read_bytes(), result.stderr


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_header_reads_the_same_however_it_is_spelt(spelling):
    write_dada("clean.dada", DATA)
    write_dada("other.dada", DATA, SPELLINGS[spelling](header_text()))
    assert filterbank_of("other.dada") == filterbank_of("clean.dada")


@pytest.mark.parametrize("size", [1024, 16384])
def test_the_header_is_as_long_as_it_says(size):
    write_dada("clean.dada", DATA)
    padding = "# filler\n" * (size // 16)
    write_dada("other.dada", DATA, f"HDR_SIZE {size}\n{padding}{header_text(HDR_SIZE=None)}", size)
    assert filterbank_of("other.dada") == filterbank_of("clean.dada")


@pytest.mark.parametrize(
    ("dtype", "keys"),
    [
        ("ci8", {"NDIM": 2, "BW": 100}),
        ("ru8", {"ENCODING": "OFFSETBINARY"}),
        ("ri16_le", {"NBIT": 16}),
        ("cf32_le", {"NBIT": 32, "NDIM": 2, "BW": 100}),
        ("rf32_le", {"NBIT": -32}),
    ],
)
def test_sample_types(rng, dtype, keys):
    data, samples = pack(noise(rng, (4096, 2), dtype), dtype)
    write_dada("in.dada", data, NPOL=2, **keys)
    assert twite("spectrum in.dada -o out.npy --channels 64 --products ppqq").stderr == ""
    assert relative_error(np.load("out.npy"), spectra(samples, 64)) < 2e-6


def test_fraction_picoseconds_and_offset_are_all_in_the_start():
    keys = {"UTC_START": "2021-03-04-05:06:07.25", "PICOSECONDS": 107083414}
    write_dada("in.dada", DATA, NPOL=2, OBS_OFFSET=4276224000002, **keys)
    expected = Time("2021-03-04T05:06:07.25") + TimeDelta(21381.12, 107.093414e-6, format="sec")
    info = report("info in.dada")
    assert abs((Time(info["start_utc"]) - expected).sec) < 1e-9
    assert info["from"]["start_utc"] == "UTC_START + PICOSECONDS + OBS_OFFSET"
    twite("spectrum in.dada -o out.fil")
    assert abs(read_fil("out.fil")[0]["tstart"] - expected.mjd) * 86400 < 1e-6


def test_mjd_start_stands_in_with_all_its_digits():
    write_dada("in.dada", DATA, UTC_START=None, MJD_START="56475.0678240740740740740739736849")
    assert report("info in.dada")["start_utc"] == "2013-07-02T01:37:40.000000000Z"


@pytest.mark.parametrize("source", ["in.dada", "-"])
def test_a_cut_file_gives_every_whole_sample_and_one_warning(source):
    write_dada("in.dada", DATA + b"\1\2\3", NPOL=2, NDIM=2, BW=100, FILE_SIZE=22011707392)
    content = Path("in.dada").read_bytes()
    (warning,) = twite(f"spectrum {source} -o cut.npy", input=content).stderr.splitlines()
    assert "FILE_SIZE" in warning
    assert report(f"spectrum {source} -o again.npy", input=content)["samples"] == 2048
    write_dada("whole.dada", DATA, NPOL=2, NDIM=2, BW=100, FILE_SIZE=len(DATA))
    assert twite("spectrum whole.dada -o whole.npy").stderr == ""
    assert np.array_equal(np.load("cut.npy"), np.load("whole.npy"))


def test_flags_override_and_mend_a_header():
    write_dada("in.dada", DATA, NBIT=None, NPOL="x", TSAMP=0, FREQ="?", UTC_START="soon")
    flags = "--dtype CU8 --pols 2 --rate 2.4MHz --freq 1420.4M --sideband lower --start 2024-01-02"
    info = report(f"info in.dada {flags}")
    expected = {
        "dtype": ("cu8", "--dtype"),
        "pols": (2, "--pols"),
        "rate_hz": (2.4e6, "--rate"),
        "bandwidth_hz": (2.4e6, "--rate"),
        "centre_hz": (1420.4e6, "--freq"),
        "sideband": ("lower", "--sideband"),
        "start_utc": ("2024-01-02T00:00:00.000000000Z", "--start"),
        "source": ("J0437-4715", "SOURCE"),
        "samples": (2048, "file length"),
    }
    assert {key: (info[key], info["from"][key]) for key in expected} == expected
    assert re.search(
        r"sample rate +2.4 MS/s +--rate", twite(f"info in.dada {flags}").stdout.decode()
    )


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"BW": 64}, "BW makes a band of 64 MHz"),
        ({"BW": 50.05}, "--rate 100.1M"),
        ({"FILE_SIZE": len(DATA) + 100}, "FILE_SIZE"),
        ({"FILE_SIZE": 100}, "more bytes than its FILE_SIZE"),
        ({"FREQ": 0}, "below 0 Hz"),
        ({"FREQ": None}, "--freq"),
        ({"UTC_START": "unset"}, "--start"),
        ({"RA": "69.3"}, "RA"),
        ({"freq": 1500}, "FREQ is set twice"),
    ],
)
def test_a_doubtful_value_gets_a_note(keys, phrase):
    write_dada("in.dada", DATA, **keys)
    notes = twite("spectrum in.dada -o out.fil --integrate 1").stderr.splitlines()
    (note,) = (line for line in notes if "readers will" not in line)
    assert phrase in note
    assert read_fil("out.fil")[0]["foff"] == -50 / 1024


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, None) for key in ("HDR_SIZE", "NBIT", "NPOL", "TSAMP")),
        *(("HDR_SIZE", value) for value in (0, -4096, 2**40, "4k", 100000)),
        *(("NBIT", value) for value in (0, 8.5, 2**32 + 8, "eight")),
        *(("TSAMP", value) for value in (0, -1, "nan", "inf", "0,01", "1e-300", "10 ns")),
        *(("NPOL", value) for value in (0, 3, 10**9)),
        *(("OBS_OFFSET", value) for value in (-1, 2**64, "1e30")),
        *(("UTC_START", value) for value in ("2021-02-30-00:00:00", "04/03/2021")),
        ("NDIM", 3),
        ("NCHAN", 0),
        ("FREQ", "1e99"),
        ("BW", 0),
        ("PICOSECONDS", "1e15"),
    ],
)
def test_a_missing_or_absurd_value_is_named(key, value):
    write_dada("in.dada", DATA, **{key: value})
    assert_refused("spectrum in.dada -o out.fil", 1, "in.dada", key)
    assert_refused("info in.dada", 1, "in.dada", key)


@pytest.mark.parametrize(
    "keys",
    [
        {"ORDER": "FT", "NCHAN": 4},
        {"NBIT": 2},
        {"NDIM": 4},
        *({"INSTRUMENT": name} for name in ("APSR", "BPSR", "CPSR2", "MidCBF", "MOPSR")),
        {"INSTRUMENT": "CASPSR", "NDIM": 2},
        {"ORDER": "TAFTP", "NCHAN": 4},
        {"ORDER": "TFT", "NCHAN": 4},
        {"NANT": 2},
        {"NBEAM": 6},
        {"NBIN": 1024},
        {"WT_NSAMP": 32},
        {"STATE": "Intensity"},
        {"ENDIAN": "MIDDLE", "NBIT": 16},
        {"ENCODING": "GRAY"},
        {"ENCODING": "FLOAT"},
        {"ORDER": "FPT", "NPOL": 2},
    ],
    ids=str,
)
def test_a_layout_that_would_be_misread_is_refused(keys):
    write_dada("in.dada", DATA, **keys)
    assert_refused("spectrum in.dada -o out.fil", 1, next(iter(keys)), "not supported")
    assert report("info in.dada")["supported"] is False


@pytest.mark.parametrize(("keys", "samples"), [({"NBIT": 2}, 32768), ({"NDIM": 4}, 2048)])
def test_info_gives_the_length_of_what_cannot_be_read(keys, samples):
    write_dada("in.dada", DATA, **keys)
    assert report("info in.dada")["samples"] == samples


def test_content_decides_before_the_extension():
    write_dada("capture.bin", DATA)
    assert report("info capture.bin")["format"] == "dada"
    assert report("info capture.bin --input-format RAW --dtype ri8")["samples"] == 4096 + len(DATA)
    Path("noise.DADA").write_bytes(DATA)
    assert_refused("info noise.DADA", 1, "--input-format raw")


def test_text_from_a_header_stays_text():
    name = '\033[2J"</svg>%s\u00e7\udcff' + "x" * 150
    write_dada("in.dada", DATA, SOURCE=name)
    cleaned = name.replace("\033", "?").replace("\udcff", "?")
    assert report("info in.dada")["source"] == cleaned
    assert cleaned in twite("info in.dada").stdout.decode()
    twite("spectrum in.dada -o out.fil")
    assert read_fil("out.fil")[0]["source_name"] == cleaned.encode("ascii", "replace").decode()[:79]
