"""twite.open: samples against baseband's, and spectra against the command's files."""

import datetime
import json
import locale
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import baseband
import guppi_files
import numpy as np
import pytest
import vdif_files
from astropy import units
from astropy.time import Time
from command import BUILD, folder_content, report, wait_until
from command import twite as run_command
from inputs import integers, write_sigmf
from oracle import read_axes, write_dada

import twite
from twite._library import SETTINGS


def as_flags(options):
    flags = []
    for name, value in options.items():
        flags.append(f"--{name.replace('_', '-')}")
        flags += [] if value is True else [shlex.quote(str(value))]
    return " ".join(flags)


@pytest.fixture
def gapped_vdif(rng):
    """Both threads lose some packets, and one loses more."""
    frames, samples = vdif_files.record(rng, 900, threads=(0, 1))
    frames[300:340, :, 0] |= 1 << 31
    frames[500:560, 1, 0] |= 1 << 31
    vdif_files.lose(samples, slice(300, 340))
    vdif_files.lose(samples, slice(500, 560), 1)
    return vdif_files.save(frames), samples


@pytest.fixture
def retuned(rng):
    samples = integers(rng, (3000, 1))
    captures = [
        {"sample_start": 0, "frequency": 1e8},
        {"sample_start": 1000, "frequency": 2e8},
    ]
    write_sigmf("in", samples, captures)
    return "in.sigmf-meta", samples[..., None]


@pytest.mark.parametrize("name", ["sample.vdif", "sample.dada", "sample_puppi.raw"])
def test_real_recordings_read_as_in_baseband(radio, name):
    with baseband.open(radio / "baseband" / name, "rs", squeeze=False) as stream:
        expected, rate, start = stream.read(), stream.sample_rate, stream.start_time
    recording = twite.open(radio / "baseband" / name)
    first, rest = recording.read(1000), recording.read()
    assert first.shape == (1000, *expected.shape[1:])
    assert first.dtype == expected.dtype
    # The two copies of an overlap differ in this cut GUPPI file, and baseband takes the first.
    steps = np.arange(len(expected))
    compared = steps[steps % 960 >= 64] if name.endswith(".raw") else steps
    np.testing.assert_allclose(np.concatenate([first, rest])[compared], expected[compared], 1e-4)
    assert recording.shape == (1000 + len(rest), *expected.shape[1:])
    assert recording.rate == rate.to_value("Hz")
    assert abs(Time(recording.start) - start) < 2 * units.ns
    assert len(recording.read(5)) == 0


def test_lost_samples_are_nan_wherever_reading_starts(gapped_vdif, rng):
    path, samples = gapped_vdif
    with twite.open(path) as recording:
        for step in [0, *rng.integers(0, len(samples), 20), len(samples) + 5]:
            recording.seek(step)
            assert recording.tell() == min(step, len(samples))
            np.testing.assert_allclose(recording.read(70000), samples[step : step + 70000], 1e-4)
    with pytest.raises(ValueError, match="closed"):
        recording.read(1)


def test_a_list_of_files_and_a_part_of_them(rng):
    blocks, samples = guppi_files.record(rng, 6)
    paths = [guppi_files.save(blocks[:3], "a.raw"), Path(guppi_files.save(blocks[3:], "b.raw"))]
    np.testing.assert_array_equal(twite.open(paths).read(), samples)
    rate = twite.open(paths).rate
    part = twite.open(paths, select=[1], skip=10 / rate, duration=100 / rate)
    np.testing.assert_array_equal(part.read(), samples[10:110, 1:])


POWER_CASES = [
    ({"channels": 4096, "taps": 4, "tsamp": 8e-3}, "fil", {}),
    ({"channels": 64, "integrate": 8}, "fil", {"bits": 8}),
    ({"channels": 64, "integrate": 16, "products": "stokes", "kurtosis": 2.5}, "fil", {}),
    ({"channels": 64, "integrate": 8, "arith": "q15"}, "fil", {"bits": 8, "gain": 9}),
    ({"channels": 100, "integrate": 5, "products": "ppqq", "window": "hann"}, "npy", {}),
    ({"channels": 32, "blank_dc": True, "device": "coherent"}, "npy", {}),
    ({"channels": 8, "integrate": 999, "threads": 1}, "csv", {}),
]


def assert_same_files():
    content = folder_content()
    theirs = [name for name in content if name.startswith("command")]
    assert theirs
    for name in theirs:
        for way in "saved", "written":
            assert content[name.replace("command", way)] == content[name], (way, name)


@pytest.mark.parametrize(("options", "extension", "storage"), POWER_CASES)
def test_spectra_have_the_commands_bytes(gapped_vdif, options, extension, storage):
    path, _ = gapped_vdif
    flags = f"--freq 1.4G --source 'Ä pulsar' --ra 83.6deg --dec -2 {as_flags(options | storage)}"
    summary = report(f"spectrum {path} -o command.{extension} {flags}")
    recording = twite.open(path, freq=1.4e9, source="Ä pulsar", ra=83.6, dec=-2)
    recording.read(10)
    recording.spectrum(**options).save(f"saved.{extension}", **storage)
    (written,) = recording.spectrum(output=f"written.{extension}", **options, **storage)
    assert_same_files()
    assert (written.spectra, written.lost_samples) == (summary["spectra"], summary["lost_samples"])
    assert recording.tell() == 10


@pytest.mark.parametrize(
    ("extension", "storage"), [("npy", {}), ("dada", {"bits": 32, "output_order": "tfp"})]
)
def test_voltages_have_the_commands_bytes(gapped_vdif, extension, storage):
    path, _ = gapped_vdif
    run_command(f"channelize {path} -o command.{extension} --taps 2 {as_flags(storage)}")
    recording = twite.open(path)
    recording.channelize(taps=2).save(f"saved.{extension}", **storage)
    recording.channelize(taps=2, output=f"written.{extension}", **storage)
    assert_same_files()


def test_further_outputs_and_the_mask_are_the_commands(gapped_vdif):
    path, _ = gapped_vdif
    options = {"channels": 16, "integrate": 64, "kurtosis": 2}
    flags = f"{as_flags(options)} --bits 8 --mask m.npy --also b.fil:8:100"
    run_command(f"spectrum {path} -o a.npy {flags}")
    before = folder_content()
    files = {"output": "a.npy", "mask": "m.npy", "also": [("b.fil", 8, 100)], "bits": 8}
    recording = twite.open(path)
    with pytest.raises(FileExistsError, match="force=True"):
        recording.spectrum(**options, **files)
    written = recording.spectrum(**options, **files, force=True)
    assert [(file.path, file.bits) for file in written] == [("a.npy", 32), ("b.fil", 8)]
    assert folder_content() == before
    np.testing.assert_array_equal(recording.spectrum(**options).flags, np.load("m.npy"))


@pytest.mark.parametrize("file", [{}, {"output": "own.npy"}])
def test_the_plot_and_the_tones_are_the_commands(file):
    run_command("synth -o in.dada --rate 1M --samples 64Ki --tone 125k:4 --tone 250k:8")
    options = {"channels": 256, "integrate": 16, "tones": 5}
    summary = report(f"spectrum in.dada -o out.npy {as_flags(options)} --plot expected.png")
    recording = twite.open("in.dada")
    result = recording.spectrum(**options, **file, plot="own.png")
    tones = (result[0] if file else result).tones
    assert [(tone.channel, tone.frequency) for tone in tones] == [(128, 250e3), (64, 125e3)]
    for tone, expected in zip(tones, summary["tones"], strict=True):
        assert (tone.power, tone.above_floor_db) == (expected["power"], expected["above_floor_db"])
    assert Path("own.png").read_bytes() == Path("expected.png").read_bytes()
    assert recording.spectrum(channels=256).tones is None
    for wrong, error, message in [
        ({"plot": "own.png"}, FileExistsError, "force=True"),
        ({"plot": "own.bmp"}, ValueError, "unknown plot format"),
        ({"tones": 101}, ValueError, "100 or fewer"),
        ({"energy": True}, TypeError, "twite.energy"),
    ]:
        with pytest.raises(error, match=message):
            recording.spectrum(**wrong)


def test_axes_and_weights(gapped_vdif):
    path, samples = gapped_vdif
    run_command(f"spectrum {path} -o out.npy --channels 64 --integrate 16 --freq 1G")
    axes = read_axes("out.npy")
    spectra = twite.open(path, freq=1 * units.GHz).spectrum(64, 16)
    assert spectra.frequencies[3] == axes["frequency_start_hz"] + 3 * axes["frequency_step_hz"]
    np.testing.assert_array_equal(spectra.times, np.arange(450) * axes["time_step_s"])
    assert spectra.start == np.datetime64(axes["start_utc"][:-1])
    np.testing.assert_array_equal(spectra.weights, np.isfinite(samples).reshape(450, -1).mean(1))
    assert "450 x I x 64 channels" in repr(spectra)
    assert any("lost or invalid samples" in note for note in spectra.notes)


def test_changed_values_do_not_take_the_old_stand_ins(gapped_vdif):
    spectra = twite.open(gapped_vdif[0]).spectrum(16, 64)
    spectra.values *= 1000
    spectra.save("out.fil")
    assert twite.load("out.fil").values.min() > 0.3 * np.nanmean(spectra.values)


@pytest.mark.parametrize("kind", ["spectrum", "channelize"])
def test_blocks_add_up_to_the_whole(gapped_vdif, monkeypatch, kind):
    options = {"integrate": 8, "kurtosis": 2} if kind == "spectrum" else {"taps": 3}
    recording = twite.open(gapped_vdif[0])
    whole = getattr(recording, kind)(32, **options)
    monkeypatch.setattr(twite._run, "_BLOCK_NUMBERS", 50001)
    blocks = list(getattr(recording, f"iter_{kind}")(32, **options))
    assert len(blocks) > 10
    joined = getattr(recording, kind)(32, **options)
    for field in ["values", "times", *(["weights", "flags"] if kind == "spectrum" else [])]:
        parts = np.concatenate([getattr(block, field) for block in blocks])
        np.testing.assert_array_equal(parts, getattr(whole, field))
        np.testing.assert_array_equal(getattr(joined, field), getattr(whole, field))
    blocks[5].save("part.npy")
    later = (twite.load("part.npy").start - whole.start) / np.timedelta64(1, "s")
    assert later == pytest.approx(blocks[5].times[0], abs=2e-9)


def test_iterating_takes_flat_memory():
    Path("long.bin").write_bytes(bytes(range(1, 251)) * 4)
    os.truncate("long.bin", 1 << 28)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    blocks = twite.open("long.bin", dtype="ri8", rate=1e9).iter_spectrum(256, 1)
    assert sum(block.values.nbytes for block in blocks) == 1 << 29
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200 << 10


def test_a_retune_that_is_refused_leaves_no_plot(retuned):
    with pytest.raises(ValueError, match="retuned"):
        twite.open(retuned[0]).spectrum(channels=8, plot="out.png")
    assert not list(Path().glob("out*"))


def test_a_retune_is_never_passed_over(retuned):
    path, samples = retuned
    recording = twite.open(path)
    assert recording.freq == 1e8
    np.testing.assert_array_equal(recording.read(), samples[:1000])
    assert recording.freq == 2e8
    np.testing.assert_array_equal(recording.read(), samples[1000:])
    recording.seek(5)
    assert recording.freq == 1e8
    recording.read(995)
    assert recording.freq == 2e8
    with pytest.raises(ValueError, match="retuned"):
        recording.spectrum(10)
    blocks = list(recording.iter_spectrum(10, 10))
    assert [(len(block), block.frequencies[5]) for block in blocks] == [(10, 1e8), (20, 2e8)]
    assert [file.path for file in recording.spectrum(10, output="a.npy")] == ["a.npy", "a_0001.npy"]


def test_a_pipe_gives_the_files_spectra_once(gapped_vdif):
    path, _ = gapped_vdif
    os.mkfifo("pipe")
    with subprocess.Popen(f"cat {path} > pipe", shell=True):
        recording = twite.open("pipe")
        assert recording.shape == (None, 2, 1)
        for wrong in {"channels": 1 << 24, "taps": 64}, {"output": "a.txt"}, {"bits": 8}:
            with pytest.raises(ValueError, match=r"taps=|output") as kept:
                recording.spectrum(**wrong)
        piped = recording.spectrum(64, 8)
        assert kept.value
    np.testing.assert_array_equal(piped.values, twite.open(path).spectrum(64, 8).values)
    with pytest.raises(ValueError, match="pipe"):
        recording.spectrum()


def test_the_spectra_before_a_failure_are_still_given(rng):
    write_dada("a.dada", rng.bytes(1 << 16), FILE_SIZE=1 << 16)
    write_dada("b.dada", rng.bytes(1 << 16), FILE_SIZE=1 << 16, TSAMP=7)
    os.mkfifo("pipe")
    with subprocess.Popen("cat a.dada b.dada > pipe", shell=True), twite.open("pipe") as recording:
        blocks = recording.iter_spectrum(64, 8)
        values = next(blocks).values
        with pytest.raises(ValueError, match="pipe"):
            values = np.concatenate([values, *(block.values for block in blocks)])
    expected = twite.open("a.dada").spectrum(64, 8).values
    np.testing.assert_array_equal(values, expected[: len(values)])


@pytest.mark.parametrize("change", [os.replace, shutil.copyfile])
def test_another_file_of_the_same_name_is_not_taken_for_it(rng, change):
    write_dada("a.dada", rng.bytes(4096), FREQ=1000)
    write_dada("b.dada", rng.bytes(4096), FREQ=1000 if change is os.replace else 2000)
    recording = twite.open("a.dada")
    change("b.dada", "a.dada")
    with pytest.raises(OSError, match="has changed"):
        recording.spectrum(64)


def test_spectra_have_the_notes_of_their_own_run(gapped_vdif):
    recording = twite.open(gapped_vdif[0], source=b"abc", ra=1 * units.hourangle, dec=2 * units.deg)
    assert any("rounded" in note for note in recording.spectrum(64, tsamp=0.0123).notes)
    later = recording.spectrum(64, 10)
    assert not any("rounded" in note for note in later.notes)
    assert later.source == "abc"


def test_the_repr_and_the_info_are_the_commands(gapped_vdif):
    path, _ = gapped_vdif
    recording = twite.open(path, freq="1.4G")

    def as_keywords(flags):
        printed = run_command(f"info {path} --freq 1.4G {flags}").stdout.decode()
        return re.sub(r"--([a-z]+)", r"\1=", printed).rstrip()

    assert repr(recording).partition("\n")[2] == as_keywords("")
    assert recording.info == json.loads(as_keywords("--json"))
    flags = re.findall(r"^ +--([a-z-]+)", run_command("info --help").stdout.decode(), re.MULTILINE)
    assert {flag.replace("-", "_") for flag in flags} - {"json"} == SETTINGS


@pytest.mark.parametrize(
    "start",
    [
        "2024-03-01T12:00:00.25Z",
        np.datetime64("2024-03-01T12:00:00.250"),
        datetime.datetime.fromisoformat("2024-03-01T14:00:00.25+02:00"),
        Time("2024-03-01T12:00:37.25", scale="tai"),
    ],
    ids=lambda start: type(start).__name__,
)
def test_a_start_of_any_kind(rng, start):
    Path("in.bin").write_bytes(rng.bytes(100))
    recording = twite.open("in.bin", dtype="cu8", rate=np.float32(2.4e6), start=start)
    assert recording.start == np.datetime64("2024-03-01T12:00:00.25")


def test_errors_name_keywords_and_leave_a_files_name_alone(rng):
    Path("a`b`.bin").write_bytes(rng.bytes(5000))
    with pytest.raises(ValueError, match=r"^a`b`.bin: .* give dtype= .* and rate=$"):
        twite.open("a`b`.bin")
    with pytest.raises(FileNotFoundError):
        twite.open("absent.dada")
    with pytest.raises(TypeError, match="'frequency'"):
        twite.open("a`b`.bin", frequency=1)
    with pytest.raises(ValueError, match="rate: '-1' is not a rate"):
        twite.open("a`b`.bin", rate=-1)
    recording = twite.open("a`b`.bin", dtype="ri8")
    for options, error, words in [
        ({"tsamp": 1}, ValueError, "give rate="),
        ({"channels": 9999}, ValueError, "lower channels="),
        ({"channels": 100, "arith": "q15"}, ValueError, "use arith='f32'"),
        ({"bits": 8}, ValueError, "give output="),
        ({"tsamp": 1, "integrate": 2}, ValueError, "one of them"),
        ({"plots": "a.png"}, TypeError, "'plots'"),
        ({"output": "a`b`.bin", "output_format": "npy", "force": True}, ValueError, "input"),
    ]:
        with pytest.raises(error, match=words):
            recording.spectrum(**options)
    assert os.listdir() == ["a`b`.bin"]


def test_an_unreadable_recording_shows_its_header_and_refuses_its_samples():
    write_dada("in.dada", bytes(4096), NBIT=3)
    recording = twite.open("in.dada")
    assert not recording.info["supported"]
    for call in recording.read, recording.spectrum:
        with pytest.raises(ValueError, match="NBIT"):
            call()


def test_threads_and_a_change_of_folder_do_not_disturb_a_recording(gapped_vdif):
    recording = twite.open(gapped_vdif[0])
    expected = recording.spectrum(64, 8).values
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    with ThreadPoolExecutor(4) as pool:
        for spectra in pool.map(lambda _: recording.spectrum(64, 8), range(8)):
            np.testing.assert_array_equal(spectra.values, expected)


def test_a_locale_with_decimal_commas_changes_nothing(monkeypatch, rng):
    if subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", "./comma"]).returncode != 0:
        pytest.skip("localedef cannot make a German locale")
    write_dada("in.dada", rng.bytes(4096), FREQ=1420.25)
    run_command("spectrum in.dada -o command.csv --channels 8")
    monkeypatch.setenv("LOCPATH", os.getcwd())
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    try:
        twite.open("in.dada").spectrum(8).save("saved.csv")
        twite.open("in.dada").spectrum(8, output="written.csv")
        assert locale.str(0.5) == "0,5"
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
    assert_same_files()


def test_ctrl_c_keeps_the_finished_spectra_of_a_silent_pipe(rng):
    program = "import twite; twite.open('-', dtype='ri8', rate=1e3).spectrum(8, 2, output='a.npy')"
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(rng.bytes(6400))
        process.stdin.flush()
        wait_until(lambda: os.path.exists("a.npy.part") and os.path.getsize("a.npy.part") > 6400)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
        watchdog.cancel()
    assert twite.load("a.npy").values.shape == (200, 1, 8)
