"""--also, --skip, --duration, and 8-bit filterbanks."""

import subprocess
from pathlib import Path

import blimpy
import numpy as np
import pytest
from command import assert_refused, report, twite, words
from oracle import (
    noise,
    pack,
    read_axes,
    read_fil,
    read_scaled_fil,
    relative_error,
    spectra,
    write_dada,
)


def record(signal):
    """At 100 MS/s."""
    data, samples = pack(signal, "ri8")
    write_dada("in.dada", data, NPOL=samples.shape[1])
    return samples


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("piped", [False, True])
def test_each_resolution_has_the_bits_of_a_run_of_its_own(rng, piped, threads):
    record(noise(rng, (1_500_001, 2)))
    flags = f"--taps 3 --products ppqq --threads {threads}"
    summary = report(
        f"spectrum {'-' if piped else 'in.dada'} -o main.npy --channels 65536 --integrate 4 "
        f"{flags} --also a:b.npy:8:128 --also whole.npy:1Ki:all --also time.fil:1:1000",
        input=Path("in.dada").read_bytes() if piped else b"",
    )
    names = [file["output"] for file in summary["files"]]
    assert names == ["main.npy", "a:b.npy", "whole.npy", "time.fil"]
    assert (summary["samples"], summary["channels"]) == (1_500_001, 65536)
    for file in summary["files"]:
        name = file["output"]
        twite(
            f"spectrum in.dada -o own-{name} {flags} "
            f"--channels {file['channels']} --integrate {file['integrate']}"
        )
        read = np.load if name.endswith("npy") else lambda path: read_fil(path)[1]
        assert len(read(name)) == file["spectra"]
        assert np.array_equal(read(name), read(f"own-{name}"))


def test_the_input_is_read_once(rng):
    record(noise(rng, 8 << 20))
    command = words("spectrum in.dada -o a.npy --also b.npy:64:all --also c.npy:65536:all")
    # A shell's counts include those of the children that it has waited for.
    shell = ["sh", "-c", '"$@" >/dev/null && cat /proc/$$/io', "sh", *command]
    if not Path("/proc/self/io").exists():
        pytest.skip("this kernel does not count reads")
    assert 8 << 20 < int(subprocess.check_output(shell).split()[1]) < 12 << 20


def test_a_pipe_too_short_for_one_resolution_keeps_the_others(rng):
    samples = record(noise(rng, 10000))
    summary = report(
        "spectrum - -o main.npy --channels 64 --also fine.npy:65536:1",
        input=Path("in.dada").read_bytes(),
    )
    assert relative_error(np.load("main.npy"), spectra(samples, 64)) < 2e-6
    assert any("fine.npy is not written" in note for note in summary["notes"])
    assert not list(Path().glob("fine*"))


@pytest.mark.parametrize("piped", [False, True])
def test_skip_and_duration_choose_samples_and_move_the_start(rng, piped):
    samples = record(noise(rng, (2_000_000, 2)))
    summary = report(
        f"spectrum {'-' if piped else 'in.dada'} -o out.npy --skip 12.34567ms --duration 2ms "
        "--products ppqq --integrate 10",
        input=Path("in.dada").read_bytes() if piped else b"",
    )
    expected = spectra(samples[1_234_567:][:200_000], 1024, 10)
    assert relative_error(np.load("out.npy"), expected) < 2e-6
    assert summary["samples"] == 200_000
    assert read_axes("out.npy")["start_utc"] == "2021-03-04T05:06:07.012345670Z"


def test_a_duration_ends_an_endless_pipe():
    with Path("/dev/zero").open("rb") as zeros:
        summary = report("spectrum - -o out.npy --dtype cu8 --rate 1M --duration 1.5", stdin=zeros)
    assert summary["samples"] == 1_500_000


@pytest.mark.parametrize("integrate", [1, 16, 1000])
def test_noise_in_8_bits_keeps_its_shape_and_hardly_clips(rng, integrate):
    samples = record(noise(rng, 4000 * 256))
    summary = report(f"spectrum in.dada -o out.fil --channels 128 --integrate {integrate} --bits 8")
    header, rows = read_fil("out.fil")
    powers, steps = read_scaled_fil("out.fil")
    errors = np.abs(powers - spectra(samples, 128, integrate)[..., ::-1]) / steps
    assert (header["nbits"], summary["gain"]) == (8, None)
    assert errors[rows < 255].max() < 0.501
    assert summary["clipped_share"] < {1: 4e-3, 16: 1e-4, 1000: 1e-9}[integrate]
    assert rows.std() == pytest.approx(21.25, rel=0.3)
    assert np.array_equal(blimpy.Waterfall("out.fil").data.astype(np.uint8), rows)


def test_a_strong_tone_saturates_one_gain_and_is_kept_by_the_scales(rng):
    steps = np.arange(64 * 256)
    record(noise(rng, len(steps), sigma=4) + 100 * np.cos(2 * np.pi * 40 * steps / 256))
    command = "spectrum in.dada -o out.fil --channels 128 --integrate 16 --bits 8 --force"
    assert report(command)["clipped_share"] == 0
    assert read_scaled_fil("out.fil")[0][:, 0, 87] == pytest.approx(100**2 * 256 / 4, rel=0.02)
    command += " --gain 4"
    summary = report(command)
    assert not Path("out.fil.scales.npy").exists()
    assert np.argwhere(read_fil("out.fil")[1][:, 0] == 255).tolist() == [[i, 87] for i in range(4)]
    assert summary["clipped_share"] == 1 / 128
    assert any("clipped" in note and "--gain" in note for note in summary["notes"])
    assert b"0.781% of the values clipped" in twite(command).stdout
    assert report(f"{command} --gain 1e-4")["clipped_share"] == 0


def test_signed_products_in_8_bits_lie_around_128(rng):
    record(noise(rng, (64 * 256, 2)))
    command = "spectrum in.dada --channels 128 --integrate 16 --products stokes"
    twite(f"{command} -o out.fil --bits 8 --gain 0.15 --also floats.npy:128:16")
    twite(f"{command} -o scaled.fil --bits 8")
    powers, steps = read_scaled_fil("scaled.fil")
    assert (np.abs(powers - np.load("floats.npy")[..., ::-1]) / steps).max() < 0.501
    levels = 0.15 * np.load("floats.npy")[..., ::-1]
    levels[:, 1:] = 128 + levels[:, 1:] / 2
    assert np.abs(read_fil("out.fil")[1] - levels).max() < 0.501


@pytest.mark.parametrize(
    ("flags", "status", "phrases"),
    [
        *(
            (f"--also {bad}", 2, ["FILE:CHANNELS:INTEGRATE"])
            for bad in ("a.npy:8", ":8:1", "a:0:1")
        ),
        ("--also a.txt:8:1", 2, ["a.txt", ".npy"]),
        ("--also ./out.npy:8:1 --force", 2, ["two outputs"]),
        ("--also in.dada.npy:8:1 --force", 2, ["is the input"]),
        ("--also a.npy:8192:1", 1, ["shorter than one frame", "--also"]),
        ("--also a.npy:8:1000", 1, ["shorter than one spectrum", "--also"]),
        ("--also a.npy:8:1 " * 16, 2, ["15"]),
        ("--also a.npy:100:1 --arith q15", 2, ["--also a.npy", "power of two"]),
        ("--skip 99us --duration 1", 1, ["100 samples after --skip"]),
        ("--bits 8", 2, [".fil"]),
        ("--gain 2", 2, ["--bits 8"]),
        ("--skip 1", 1, ["lasts 0.0001 s", "--skip"]),
        ("--skip -1", 2, ["--skip"]),
        ("--duration 1us", 1, ["100 samples within --duration"]),
    ],
)
def test_refusals(rng, flags, status, phrases):
    record(noise(rng, 10000))
    Path("in.dada.npy").symlink_to("in.dada")
    assert_refused(f"spectrum in.dada -o out.npy {flags}", status, *phrases)
