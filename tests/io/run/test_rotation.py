"""--rotate: files that together hold just what one would."""

import os
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from command import assert_refused, report, twite, wait_until
from live import PATIENT, URL, finish, receiver, send
from oracle import read_axes, read_fil
from vdif_files import record, save


def series(name):
    stem, extension = os.path.splitext(name)
    return [name, *sorted(map(str, Path().glob(f"{stem}_[0-9]*{extension}")))]


def values_of(path):
    return read_fil(path)[1] if path.endswith(".fil") else np.load(path)


@pytest.fixture
def recording(rng):
    """One second, with gaps on and near the ends of files."""
    frames, _ = record(rng, 1000, (0, 1), 8)
    return save(np.delete(frames, [*range(295, 310), 598, 601, 950], axis=0))


@pytest.mark.parametrize("flags", ["--threads 3", "--ranks 2"])
def test_no_spectrum_is_lost_or_changed_between_files(recording, flags):
    def run(prefix, rotation):
        outputs = f"-o {prefix}a.fil --also {prefix}b.npy:8:7 --also {prefix}c.npy:8:all"
        options = f"--channels 16 --integrate 36 --taps 4 --kurtosis 3 --mask {prefix}m.npy"
        return report(f"spectrum {recording} {outputs} {options} {flags} {rotation}")

    whole, rotated = run("whole-", ""), run("", "--rotate 0.3 --plot plot.png")
    for name, count in ("a.fil", 4), ("b.npy", 4), ("c.npy", 1), ("m.npy", 4):
        parts = list(map(values_of, series(name)))
        assert len(parts) == count
        assert np.concatenate(parts).tobytes() == values_of(f"whole-{name}").tobytes()
    assert series("plot.png") == ["plot.png"]
    assert (rotated["output"], rotated["lost_samples"]) == ("a.fil", whole["lost_samples"])
    files = {file["output"]: file for file in rotated["files"]}
    before = 0
    for number, name in enumerate(series("a.fil")):
        seconds = (Time(files[name]["start_utc"]) - Time(whole["start_utc"])).sec
        assert seconds == pytest.approx(before * whole["time_step_s"], abs=1e-8)
        assert 0 <= seconds - 0.3 * number + 1e-8 < whole["time_step_s"]
        assert read_fil(name)[0]["tstart"] == pytest.approx(
            Time(files[name]["start_utc"]).mjd, abs=1e-10
        )
        assert files[name]["spectra"] == len(values_of(name))
        before += files[name]["spectra"]


def test_voltages_rotate_and_each_file_counts_its_own_losses(recording):
    twite(f"channelize {recording} -o whole.npy --channels 16")
    files = report(f"channelize {recording} -o v.npy --channels 16 --rotate 0.3")["files"]
    parts = list(map(np.load, series("v.npy")))
    assert np.concatenate(parts).tobytes() == np.load("whole.npy").tobytes()
    assert [file["lost_samples"] // 256 for file in files] == [5, 11, 1, 1]
    assert [read_axes(name)["shape"][0] for name in series("v.npy")] == [2400, 2400, 2400, 800]


def test_rotated_psrdada_follows_on(recording):
    for name, flags in ("whole.dada", ""), ("v.dada", "--rotate 0.25"):
        twite(f"channelize {recording} -o {name} --channels 16 --bits 32 {flags}")
        twite(f"spectrum {' '.join(series(name))} -o {name}.npy --channels 1 --integrate 9")
    assert len(series("v.dada")) == 4
    assert np.load("v.dada.npy").tobytes() == np.load("whole.dada.npy").tobytes()


def test_a_live_runs_files_are_whole_while_it_goes_on_and_a_restart_takes_the_next_number(rng):
    first, second = record(rng, 250)[0], record(rng, 300, first=10**7)[0]
    flags = "--channels 32 --integrate 16 --rotate 0.1 --json"
    with receiver(f"spectrum {URL} {PATIENT} -o a.npy {flags}") as process:
        send(first[:, 0])
        wait_until(Path("a_0001.npy").exists)
        assert process.poll() is None
        send(second[:, 0])
        finish(process)
    assert [len(np.load(name)) for name in series("a.npy")] == [100, 100, 50, 100, 100, 100]


def test_what_cannot_rotate_is_refused(recording):
    command = f"spectrum {recording} --rotate 0.3"
    assert_refused(f"{command} -o a.npy", 2, "--tsamp or --integrate")
    assert_refused(f"{command} -o - --integrate 4", 2, "is no file")
    Path("a_0777.npy").write_text("of an earlier run")
    assert_refused(f"{command} -o a.npy --integrate 4", 1, "a_0777.npy", "already exists")
