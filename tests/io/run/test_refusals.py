"""Bad input and bad usage: one line, the right status, and no file touched."""

import os
from pathlib import Path

import pytest
from command import assert_refused, twite
from oracle import write_dada


@pytest.fixture(autouse=True)
def _recording(rng):
    write_dada("in.dada", rng.bytes(8192))


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    ("length", "flags", "phrases"),
    [
        (0, "", ["empty"]),
        (300, "", ["cut", "header"]),
        (4096, "", ["no samples"]),
        (4096 + 2047, "", ["shorter than one frame", "--channels"]),
        (None, "--channels 16Mi", ["shorter than one frame", "--channels"]),
        (None, "--integrate 5", ["4 of the 5 frames", "--integrate"]),
        (None, "--tsamp 1", ["--tsamp"]),
    ],
)
def test_too_little_input(length, flags, phrases, piped):
    content = Path("in.dada").read_bytes()[:length]
    Path("in.dada").write_bytes(content)
    command = f"spectrum {'-' if piped else 'in.dada'} -o out.npy --plot out.png {flags}"
    assert_refused(command, 1, "standard input" if piped else "in.dada", *phrases, input=content)


def test_raw_samples_need_a_type(rng):
    Path("in.bin").write_bytes(rng.bytes(8192))
    assert_refused("spectrum in.bin -o out.fil", 2, "in.bin", "--dtype")
    assert_refused("info in.bin", 2, "in.bin", "--dtype")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("spectrum absent.dada -o out.fil", "No such file"),
        ("spectrum in.dada absent.dada -o out.fil", "absent.dada"),
        ("spectrum . -o out.fil", "directory"),
        ("spectrum in.dada -o absent/out.fil", "No such file"),
        ("spectrum in.dada -o out.fil --plot absent/out.png", "No such file"),
        ("spectrum in.dada -o . --output-format fil --force", "directory"),
        ("info 'two\nlines'", "two?lines"),
    ],
)
def test_files_that_cannot_be_opened(arguments, phrase):
    assert_refused(arguments, 1, phrase)


@pytest.mark.parametrize("existing", ["out.npy", "out.npy.part", "out.npy.json", "out.png"])
def test_only_force_replaces_a_file(existing):
    Path(existing).write_text("precious")
    assert_refused("spectrum in.dada -o out.npy --plot out.png", 1, existing, "--force")
    twite("spectrum in.dada -o out.npy --plot out.png --force")
    assert sorted(os.listdir()) == ["in.dada", "out.npy", "out.npy.json", "out.png"]


@pytest.mark.parametrize("alias", ["out.npy", "out.npy.part", "out.npy.json", "out.png"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_never_replaced(link, alias):
    link("in.dada", alias)
    assert_refused("spectrum in.dada -o out.npy --plot out.png --force", 2, "is the input")
    with open("in.dada", "rb") as file:
        assert_refused(
            "spectrum - -o out.npy --plot out.png --force", 2, "is the input", stdin=file
        )


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        *((f"--channels {n}", "from 1 to") for n in (0, 8.5, 2**24 + 1, 2**64, -8, "x")),
        *((f"--integrate {k}", "--integrate") for k in (0, -1, 1.5, "some")),
        *((f"--tsamp {t}", "--tsamp") for t in (0, -1, "1e300", "1MHz")),
        *((f"--rate {r}", "--rate") for r in (0, -1, "nan", "1,5M", "1e20")),
        ("--integrate 2 --tsamp 1", "one of them"),
        ("--window kaiser", "rect, hann, hamming or blackman-harris"),
        ("--products stokes", "two polarisations"),
        ("--threads 0", "1 to 1024"),
        ("--threads 1025", "1 to 1024"),
        ("--dtype ci12_le", "ci16_le"),
        ("--pols 3", "--pols"),
        ("--start 01/02/2024", "ISO 8601"),
        ("--sideband both", "upper or lower"),
        ("--plot out.jpg", ".png"),
        ("--input-format mark5", "one of sdriq wav"),
        ("--output-format mat", "fil, h5, fits, npy or csv"),
        ("-o out.txt", ".fil, .h5, .fits, .sf, .npy or .csv"),
        ("-o out.png --output-format fil --plot out.png --force", "two outputs"),
        ("--frobnicate", "--frobnicate"),
        ("--chan 64", "--chan: unknown option"),
        ("--tone=1", "--tone=1: unknown option"),
        ("--total gpu0", "need --energy"),
        ("-x", "-x"),
        ("--channels", "needs a value"),
    ],
)
def test_bad_flags(flags, phrase):
    assert_refused(f"spectrum in.dada -o out.fil {flags}", 2, phrase)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("", "--help"),
        ("spectra", "unknown command"),
        ("spectrum -o out.fil", "input"),
        ("spectrum in.dada", "-o"),
        ("synth", "-o"),
        ("synth -o out.wav", ".dada"),
        ("synth -o out.sdriq", ".dada"),
        ("synth -o out.vdf", ".dada"),
        ("synth -o out.cu8", "--dtype cu8"),
        ("synth -o out.bin --dtype ci16_be", "ci16_le"),
        ("synth -o out.dada --tone 600M", "outside the band"),
        ("synth -o out.dada --chirp 1M", "FROM:TO"),
        ("synth -o out.dada --duration 1e-12", "--duration"),
        ("synth -o out.dada --samples 5 --duration 1", "one of them"),
    ],
)
def test_bad_usage(arguments, phrase):
    assert_refused(arguments, 2, phrase)


def test_an_unknown_instruction_set():
    environment = {**os.environ, "TWITE_ISA": "avx3"}
    assert_refused("spectrum in.dada -o out.fil", 2, "TWITE_ISA", env=environment)


@pytest.mark.parametrize("flags", ["--plot absent/out.png", "--channels 16Mi"])
def test_a_refused_run_keeps_what_an_earlier_one_saved(flags):
    Path("out.fil.part").write_text("precious" * 9999)
    assert_refused(f"spectrum in.dada -o out.fil --force {flags}", 1)
    twite("spectrum in.dada -o out.fil --force")
    assert b"precious" not in Path("out.fil").read_bytes()


def test_bytes_read_as_floats_point_at_the_type(rng):
    Path("in.bin").write_bytes(rng.bytes(65536))
    flags = "--dtype cf32_le --rate 2M --integrate 1"
    assert_refused(f"spectrum in.bin -o out.fil {flags}", 1, "every frame", "--dtype")


@pytest.mark.parametrize(
    ("name", "start", "status", "phrase"),
    [
        ("in.raw", b"BACKEND = 'GUPPI   '", 1, "GUPPI"),
        ("in.vdif", b"", 2, "VDIF"),
        ("in.gz", b"", 1, "compressed"),
    ],
)
def test_other_formats_are_named_and_not_misread(name, start, status, phrase):
    Path(name).write_bytes(start + bytes(8192))
    assert_refused(f"spectrum {name} -o out.npy --dtype ci8", status, phrase)
    twite(f"spectrum {name} -o out.npy --dtype ci8 --input-format raw")


def test_a_cut_file_that_is_too_short_says_both():
    write_dada("in.dada", bytes(100), FILE_SIZE=64000)
    assert_refused("spectrum in.dada -o out.npy", 1, "cut", "one frame")
