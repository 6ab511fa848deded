"""twite channelize, against numpy in double precision and baseband."""

import json
import os
import resource
import signal
from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time
from baseband import dada
from command import assert_refused, attempt, report, start, twite, wait_until
from oracle import (
    DTYPES,
    WINDOWS,
    frame_length,
    noise,
    pack,
    read_axes,
    relative_error,
    unpack,
    write_dada,
)
from scipy.signal import get_window

RAW = "--rate 1M --freq 100M --start 2024-01-01"
TOLERANCES = {"f32": 1e-6, "q15": 10 ** (-55 / 20)}


def voltages(samples, channels, window="rect", sideband="upper"):
    """Shape (time, pol, channel)."""
    real = not np.iscomplexobj(samples)
    length = 2 * channels if real else channels
    weights = get_window(WINDOWS[window], length, fftbins=True)
    whole = samples[: len(samples) // length * length]
    frames = whole.reshape(-1, length, samples.shape[1]).swapaxes(1, 2) * weights
    bins = np.fft.rfft(frames)[..., :channels] if real else np.fft.fftshift(np.fft.fft(frames), -1)
    bins = bins / np.sqrt(np.sum(weights**2))
    return bins[..., ::-1].conj() if sideband == "lower" else bins


def record(signal_, dtype):
    data, samples = pack(signal_, dtype)
    Path("in.bin").write_bytes(data)
    return samples


def parse_dada(content):
    """The header, and the stored parts as (time, pol, channel, 2)."""
    header = dict(
        line.split(None, 1) for line in content[:4096].rstrip(b"\0").decode().splitlines()
    )
    parts = np.frombuffer(content[4096:], {"8": "i1", "32": "<f4"}[header["NBIT"]])
    return header, parts.reshape(-1, int(header["NPOL"]), int(header["NCHAN"]), 2).astype(float)


def read_dada(path):
    return parse_dada(Path(path).read_bytes())


def parts_of(values):
    return np.stack([values.real, values.imag], -1)


def channelize(flags, **options):
    return report(f"channelize in.bin {RAW} --force {flags}", **options)


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize(
    ("dtype", "arith"),
    [
        (dtype, arith)
        for dtype in DTYPES
        for arith in TOLERANCES
        if "f32" not in dtype or arith == "f32"
    ],
)
@pytest.mark.sampled
def test_every_type_and_window_matches_numpy(rng, dtype, arith, window):
    for pols, sideband in [(1, "lower"), (2, "upper")]:
        samples = record(noise(rng, (5 * frame_length(1024, dtype) + 7, pols), dtype), dtype)
        flags = f"--dtype {dtype} --pols {pols} --sideband {sideband} --window {window}"
        summary = channelize(f"-o out.npy {flags} --arith {arith}")
        actual = np.load("out.npy")
        assert actual.dtype == np.complex64
        assert relative_error(actual, voltages(samples, 1024, window, sideband)) < TOLERANCES[arith]
        assert (summary["samples"], summary["spectra"], summary["pols"]) == (len(samples), 5, pols)
        assert (summary["arith"], summary["bits"], summary["gain"]) == (arith, 32, 1)


@pytest.mark.parametrize("isa", ["generic", "neon", "avx2", "avx512"])
@pytest.mark.parametrize(
    ("channels", "arith"),
    [
        (8, "f32"),
        (9, "f32"),
        (1001, "f32"),
        (65536, "f32"),
        (16, "q15"),
        (128, "q15"),
        (2**18, "q15"),
    ],
)
@pytest.mark.sampled
def test_any_size_on_every_instruction_set(rng, isa, channels, arith):
    environment = {**os.environ, "TWITE_ISA": isa}
    for dtype, sideband in [("ri8", "upper"), ("ci8", "lower"), ("ci8", "upper")]:
        steps = frame_length(channels, dtype) * max(1, 4096 // channels)
        expected = voltages(record(noise(rng, steps, dtype), dtype), channels, sideband=sideband)
        flags = f"--dtype {dtype} --sideband {sideband} --channels {channels} --arith {arith}"
        channelize(f"-o out.npy {flags}", env=environment)
        assert relative_error(np.load("out.npy"), expected) < TOLERANCES[arith]
        summary = channelize(f"-o out.dada --gain 4 {flags}", env=environment)
        # A gain of 4 is exact, so the bytes follow from the floats.
        rounded = np.rint(4 * parts_of(np.load("out.npy")))
        assert np.array_equal(read_dada("out.dada")[1], np.clip(rounded, -127, 127))
        assert summary["clipped_share"] == pytest.approx(np.mean(np.abs(rounded) > 127))


@pytest.mark.parametrize("sideband", ["upper", "lower"])
@pytest.mark.parametrize(("dtype", "channels"), [("rf32_le", 64), ("cf32_le", 64), ("cf32_le", 63)])
def test_a_tone_has_its_sky_frequency_in_both_formats(dtype, channels, sideband):
    flags = f"{RAW} --dtype {dtype} --sideband {sideband}"
    frame_seconds = frame_length(channels, dtype) / 1e6
    tone = 100e6 + 5.2 / frame_seconds
    twite(f"synth -o in.bin {flags} --noise 0 --samples 2000 --tone {tone}")
    flags += f" --channels {channels} --window blackman-harris"
    twite(f"spectrum in.bin -o power.npy {flags}")
    twite(f"channelize in.bin -o out.npy {flags}")
    twite(f"channelize in.bin -o out.dada --bits 32 {flags}")
    values, axes = np.load("out.npy")[:, 0], read_axes("out.npy")
    power = np.mean(np.abs(values) ** 2, axis=0)
    assert relative_error(power, np.load("power.npy")[0, 0]) < 2e-6
    assert (axes["axes"], axes["shape"]) == (["time", "pol", "channel"], [len(values), 1, channels])
    for key in ["frequency_start_hz", "frequency_step_hz", "start_utc"]:
        assert axes[key] == read_axes("power.npy")[key]
    centres = axes["frequency_start_hz"] + axes["frequency_step_hz"] * np.arange(channels)
    # The phase turns forward for a tone above the centre of its channel, in either sideband.
    series = values[:, power.argmax()]
    offset = np.angle(np.vdot(series[:-1], series[1:])) / (2 * np.pi * axes["time_step_s"])
    assert centres[power.argmax()] + offset == pytest.approx(tone, abs=0.1)

    header, parts = read_dada("out.dada")
    assert np.array_equal(parts[:, 0], parts_of(values))
    place = (np.arange(channels) + 0.5) / channels - 0.5
    stated = 1e6 * (float(header["FREQ"]) + float(header["BW"]) * place)
    assert stated == pytest.approx(centres, abs=1e-6)


@pytest.mark.parametrize("arith", TOLERANCES)
def test_baseband_and_info_read_the_output(rng, arith):
    data, samples = pack(noise(rng, (40 * 512, 2)), "ri8")
    write_dada("in.dada", data, NPOL=2, BW=-50, PICOSECONDS=250123456000, SOURCE="η Car")
    summary = report(f"channelize in.dada -o out.dada --channels 256 --arith {arith}")
    with dada.open("out.dada", "rs") as file:
        header = file.header0
        assert file.sample_rate.to_value(u.Hz) == pytest.approx(100e6 / 512, rel=1e-14)
        assert abs(file.start_time - Time("2021-03-04T05:06:07.250123456")) < 1 * u.ns
        actual = file.read()
    assert float(header["GAIN"]) == summary["gain"]
    assert (header["FILE_SIZE"], header["BW"]) == (40 * 2 * 256 * 2, 50)
    expected = summary["gain"] * voltages(samples, 256, sideband="lower")
    assert actual.shape == expected.shape
    assert np.abs(parts_of(actual - expected)).max() < 0.5 + 10 * 18 * TOLERANCES[arith]
    before, after = report("info in.dada"), report("info out.dada")
    assert (after["dtype"], after["coarse_channels"], after["samples"]) == ("ci8", 256, 40)
    for key in ["start_utc", "duration_s", "bandwidth_hz", "telescope", "ra_deg", "dec_deg"]:
        assert after[key] == pytest.approx(before[key])


def test_a_baseband_without_a_start_is_still_readable(rng):
    record(noise(rng, 4096, "ci8"), "ci8")
    assert "--start" in twite("channelize in.bin -o out.dada --dtype ci8 --rate 1M").stderr
    assert report("info out.dada")["centre_hz"] == pytest.approx(-1e6 / 2048)
    with dada.open("out.dada", "rb") as file:
        assert file.read_frame().data.shape == (4, 1, 1024)


@pytest.mark.parametrize(
    ("dtype", "sigma", "channels"),
    [("ri8", 1, 8), ("cu8", 30, 1024), ("ri16_le", 3000, 65536), ("cf32_le", 1e-12, 100)],
)
def test_the_automatic_gain_aims_at_the_noise(rng, dtype, sigma, channels):
    record(noise(rng, 1 << 18, dtype, sigma), dtype)
    summary = channelize(f"-o out.dada --dtype {dtype} --channels {channels}")
    assert 16 < read_dada("out.dada")[1].std() < 20
    assert summary["notes"] == []


@pytest.mark.parametrize("arith", TOLERANCES)
def test_a_strong_tone_saturates_and_leaves_the_gain_alone(rng, arith):
    tone = 100 * np.cos(2 * np.pi * 100 / 2048 * np.arange(1 << 17) + 2.5)
    samples = record(tone + noise(rng, len(tone), sigma=4), "ri8")
    summary = channelize(f"-o out.dada --bits 8 --dtype ri8 --arith {arith}")
    parts = read_dada("out.dada")[1]
    assert np.all(parts[:, 0, 100] == [-127, 127])
    assert 16 < parts[:, 0, 101:].std() < 20
    assert np.abs(parts - parts_of(summary["gain"] * voltages(samples, 1024)))[:, 0, 101:].max() < 9
    assert summary["clipped_share"] == pytest.approx(1 / 1024)
    result = twite(f"channelize in.bin {RAW} -o /dev/null --bits 8 --dtype ri8 --arith {arith}")
    assert b"0.0977%" in result.stdout
    assert "--gain" in result.stderr


@pytest.mark.parametrize(
    ("dtype", "arith"), [("ri8", "f32"), ("ri8", "q15"), ("ci16_le", "q15"), ("cf32_le", "f32")]
)
def test_a_tone_without_noise_fills_the_range_and_silence_stays_zero(dtype, arith):
    amplitude = 30000 if "16" in dtype else 100
    record(amplitude * np.exp(2j * np.pi * 37 / 1024 * np.arange(8192)), dtype)
    flags = f"-o out.dada --bits 8 --dtype {dtype} --arith {arith}"
    assert channelize(flags)["clipped_share"] == 0
    assert read_dada("out.dada")[1].max() == 120
    record(np.zeros(8192), dtype)
    assert channelize(flags)["gain"] == 1
    parts = read_dada("out.dada")[1]
    assert (len(parts), parts.any()) == (8192 // frame_length(1024, dtype), False)


def test_lost_and_silent_frames_keep_their_place_and_are_left_out_of_the_gain(rng):
    frames = noise(rng, (900, 128, 2)).astype("<f4")
    frames[:300] = np.nan
    frames[300:600] = 0
    frames[[610, 620, 890], 5, [0, 1, 1]] = [np.inf, 1e30, np.nan]
    lost = ~(np.abs(frames) < 1e20).all(axis=1)
    Path("in.bin").write_bytes(frames.tobytes())
    expected = voltages(np.where(lost[:, None], 0, frames).reshape(-1, 2).astype(float), 64)
    flags = "--dtype rf32_le --pols 2 --channels 64"
    assert channelize(f"-o out.npy {flags}")["lost_samples"] == 303 * 128
    assert np.isnan(parts_of(np.load("out.npy")[lost])).all()
    assert relative_error(np.load("out.npy")[~lost], expected[~lost]) < TOLERANCES["f32"]
    summary = channelize(f"-o out.dada {flags}")
    assert summary["lost_samples"] == 303 * 128
    assert "303 of 900" in summary["notes"][0]
    parts = read_dada("out.dada")[1]
    assert np.abs(parts - parts_of(summary["gain"] * expected)).max() < 0.501
    assert 16 < parts[600:].std() < 20
    twite(f"channelize - -o pipe.dada --bits 8 {RAW} {flags}", input=frames.tobytes())
    assert Path("pipe.dada").read_bytes() == Path("out.dada").read_bytes()


@pytest.mark.parametrize("extension", ["dada", "npy"])
@pytest.mark.parametrize("size", ["100", "1024 --arith q15", "131072"])
def test_threads_and_pipes_give_the_same_bytes(rng, size, extension):
    record(noise(rng, (1500001, 2)) * np.linspace(0.5, 2, 1500001)[:, None], "ri8")
    data = Path("in.bin").read_bytes()
    flags = f"{RAW} --dtype ri8 --pols 2 --channels {size} --output-format {extension} --force"
    flags += " --bits 8" * (extension == "dada")
    expected = twite(f"channelize in.bin -o - {flags} --threads 1").stdout
    for threads in [1, 2, 5]:
        twite(f"channelize in.bin -o file {flags} --threads {threads}")
        twite(f"channelize - -o pipe {flags} --threads {threads}", input=data)
        assert Path("file").read_bytes() == Path("pipe").read_bytes() == expected


def test_from_a_pipe_to_a_pipe_the_size_is_left_out(rng):
    result = twite(f"channelize - -o - {RAW} --dtype ri8 --json", input=rng.bytes(10000))
    header, parts = parse_dada(result.stdout)
    assert "FILE_SIZE" not in header
    assert len(parts) == json.loads(result.stderr)["spectra"] == 4


@pytest.mark.parametrize("threads", [1, 2])
def test_a_slow_pipe_is_written_as_it_comes_and_a_signal_keeps_that(rng, threads):
    data = rng.bytes(11 * 1024 + 100)
    part = Path("out.dada.part")
    flags = f"{RAW} --dtype ri8 --channels 512 --gain 0.25 --threads {threads}"
    with start(f"channelize - -o out.dada {flags}") as process:
        for piece, frames in [(data[:5001], 4), (data[5001:], 11)]:
            process.stdin.write(piece)
            process.stdin.flush()
            wait_until(lambda n=frames: part.exists() and part.stat().st_size == 4096 + n * 1024)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    header, parts = read_dada("out.dada")
    assert (os.listdir(), int(header["FILE_SIZE"])) == (["out.dada"], 11 * 1024)
    assert np.abs(parts - parts_of(0.25 * voltages(unpack(data, "ri8"), 512))).max() < 0.501


def test_ctrl_c_ends_a_stream_from_a_file_at_a_whole_frame():
    """The file is silent for longer than a gain is waited for."""
    Path("in.bin").touch()
    os.truncate("in.bin", 1 << 36)
    with start(
        f"channelize in.bin -o - {RAW} --dtype ri8 --bits 8 --threads 2 --json", bufsize=0
    ) as process:
        first = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    os.remove("in.bin")
    summary = json.loads(errors)
    assert (process.returncode, summary["interrupted"]) == (-signal.SIGINT, True)
    assert len(first + output) == 4096 + 2048 * summary["spectra"] < 1 << 27


@pytest.mark.parametrize(("extension", "frame_bytes"), [("dada", 2048), ("npy", 8192)])
def test_a_disk_that_fills_leaves_whole_frames_in_the_part_file(rng, extension, frame_bytes):
    """A limit on the file size stands in for the disk."""
    record(noise(rng, 1 << 20), "ri8")
    result = attempt(
        f"channelize in.bin -o out.{extension} {RAW} --dtype ri8",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)),
    )
    part = f"out.{extension}.part"
    assert (result.returncode, set(os.listdir()) - {"out.npy.json.part"}) == (1, {"in.bin", part})
    assert part in result.stderr
    channelize(f"-o whole.{extension} --dtype ri8")
    if extension == "npy":
        assert np.array_equal(np.load(part), np.load("whole.npy")[: 100000 // frame_bytes])
    else:
        header, parts = read_dada(part)
        assert int(header["FILE_SIZE"]) == parts.size
        assert np.array_equal(parts, read_dada("whole.dada")[1][: (100000 - 4096) // frame_bytes])


@pytest.mark.parametrize(
    ("flags", "status", "phrases"),
    [
        ("", 2, ["-o FILE"]),
        ("-o out.npy --bits 8", 2, ["--bits 8", ".dada"]),
        ("-o out.npy --gain 2", 2, ["--gain", ".dada"]),
        ("-o out.dada --bits 32 --gain 2", 2, ["--gain", "--bits 32"]),
        ("-o out.dada --bits 16", 2, ["8 or 32"]),
        ("-o out.dada --gain 0", 2, ["--gain"]),
        ("-o out.dada --gain nan", 2, ["--gain"]),
        ("-o out.fil", 2, [".dada or .npy"]),
        ("-o out --output-format fil", 2, ["dada or npy"]),
        ("-o out.dada", 2, ["--rate"]),
        ("-o old.npy", 1, ["--force"]),
        ("-o in.bin --output-format npy --force", 2, ["is the input"]),
        ("-o out.npy --channels 8192", 1, ["lower --channels"]),
        ("-o out.npy --dtype rf32_le", 1, ["every frame"]),
        ("-o out.dada --dtype rf32_le --rate 1M", 1, ["every frame"]),
        ("-o out.dada --dtype rf32_le --rate 1M --gain 1", 1, ["every frame"]),
    ],
)
def test_refusals(flags, status, phrases):
    Path("in.bin").write_bytes(b"\xff" * 10000)
    Path("old.npy").write_text("kept")
    assert_refused(f"channelize in.bin --dtype ri8 {flags}", status, *phrases)


def test_refusals_of_a_pipe():
    flags = f"channelize - {RAW} --dtype ri8"
    assert_refused(f"{flags} -o out.dada", 1, "lower --channels", input=bytes(100))
    assert_refused(f"{flags} -o - --output-format npy", 2, ".dada", input=bytes(5000))


@pytest.mark.parametrize("command", ["spectrum", "channelize"])
def test_what_fixed_point_does_not_take_is_sent_to_floats(command):
    Path("in.bin").write_bytes(bytes(10000))
    base = f"{command} in.bin -o out.npy --arith q15"
    for flags in ["rf32_le", "ri8 --channels 1000", "ci8 --channels 8", "ri8 --channels 4Mi"]:
        assert_refused(f"{base} --dtype {flags}", 2, "use --arith f32")
    assert report(f"{base} --dtype ri8 --channels 8")["arith"] == "q15"
