"""What was computed is kept, whatever fails later."""

import os
import resource
import time
from pathlib import Path

import numpy as np
import pytest
from command import attempt, start, twite, wait_until
from inputs import START, integers, write_sigmf
from oracle import noise, pack, read_axes, read_fil, read_scaled_fil, relative_error, spectra

RAW = "--dtype ci8 --rate 1M --freq 400M"


def test_a_long_integration_is_on_disk_before_a_kill_and_ends_the_same_without_one(rng):
    data, samples = pack(noise(rng, 64 * 5001, "ci8"), "ci8")
    also = "--also {0}.fil:64:all --also {0}.csv:64:all --bits 8"
    jobs = [start(f"spectrum - {RAW} --channels 64 -o {n}.npy {also.format(n)}") for n in "ab"]
    began = time.monotonic()
    for job in jobs:
        job.stdin.write(data)
        job.stdin.flush()
    wait_until(lambda: Path("a.npy.json.part").exists() and Path("a.npy.json.part").stat().st_size)
    assert '"frequency_step_hz": 15625' in Path("a.npy.json.part").read_text()
    wait_until(lambda: all(Path(f"{n}.csv.part").exists() for n in "ab"))
    wait_until(lambda: all(Path(f"{n}.csv.part").stat().st_size for n in "ab"))
    assert time.monotonic() - began < 30
    jobs[0].kill()
    jobs[0].communicate()
    expected = spectra(samples, 64)
    assert relative_error(np.load("a.npy.part"), expected) < 1e-6
    assert '"integrate": 5001' in Path("a.npy.json.part").read_text()
    assert read_fil("a.fil.part")[1].shape == (1, 1, 64)

    jobs[1].communicate(bytes(len(data)), timeout=60)
    assert relative_error(np.load("b.npy"), expected / 2) < 1e-6
    assert read_axes("b.npy")["integrate"] == 10002
    table = np.loadtxt("b.csv", delimiter=",", skiprows=1)
    assert np.array_equal(table[:, 2].astype("f4"), np.load("b.npy").ravel())
    assert relative_error(read_scaled_fil("b.fil")[0][..., ::-1], expected / 2) < 1e-3
    assert len(np.load("b.fil.scales.npy")) == 64


def test_a_late_failure_leaves_the_mean_so_far():
    Path("in.bin").write_bytes(b"")
    os.truncate("in.bin", 1 << 40)
    job = start("spectrum in.bin --dtype cu8 --rate 1M --channels 65536 -o out.npy --threads 1")
    counters = Path(f"/proc/{job.pid}/io")
    wait_until(lambda: int(counters.read_text().split()[1]) > 50 << 20)
    os.truncate("in.bin", 0)
    errors = job.communicate(timeout=60)[1].decode()
    assert job.returncode == 1
    assert "what was complete is in out.npy.part" in errors
    assert np.load("out.npy.part")[0, 0, 32768] == pytest.approx(2 * 127.5**2 * 65536)
    assert '"frequency_step_hz"' in Path("out.npy.json.part").read_text()


@pytest.mark.parametrize(
    "failing", ["-o big.fil --also small.npy:8:all", "-o small.npy --also big.fil:1024:1"]
)
def test_a_full_disk_for_one_output_spares_the_others(rng, failing):
    data, samples = pack(noise(rng, 1 << 21, "ci8"), "ci8")
    Path("in.bin").write_bytes(data)
    own = "--channels 1024 --integrate 1" if "-o big" in failing else "--channels 8"
    result = attempt(
        f"spectrum in.bin {RAW} {own} {failing}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert result.returncode == 1
    assert "big.fil.part; the other spectra are whole" in result.stderr.splitlines()[-1]
    assert relative_error(np.load("small.npy"), spectra(samples, 8)) < 1e-6
    assert len(read_fil("big.fil.part")[1]) == 255
    assert "the other outputs go on" in result.stderr


def test_what_a_run_leaves_before_its_first_spectrum_blocks_no_other():
    job = start(f"spectrum - {RAW} -o out.npy --integrate 1000")
    job.stdin.write(bytes(8192))
    job.stdin.flush()
    wait_until(
        lambda: Path("out.npy.json.part").exists() and Path("out.npy.json.part").stat().st_size
    )
    assert (
        "another run is writing"
        in attempt(f"spectrum - {RAW} -o out.npy", input=bytes(8192)).stderr
    )
    job.kill()
    job.communicate()
    twite(f"spectrum - {RAW} -o out.npy", input=bytes(8192))
    assert sorted(os.listdir()) == ["out.npy", "out.npy.json"]
    assert read_axes("out.npy")["shape"] == [1, 1, 1024]


def outputs():
    return sorted(path.name for path in Path().glob("out*") if ".old" not in path.name)


def write_tunings(rng, count):
    captures = [
        {"sample_start": 64 * i, "frequency": 1e8 + i, "datetime": START} for i in range(count)
    ]
    write_sigmf("in", integers(rng, (64 * count,)), captures)


def test_force_sets_aside_the_file_of_a_tuning_that_is_now_too_short(rng):
    write_tunings(rng, 4)
    job = "spectrum in.sigmf-meta --channels 8 --force -o out.csv"
    twite(job)
    write_sigmf(
        "in", integers(rng, (64,)), [{"sample_start": i, "frequency": 1e8 + i} for i in (0, 2)]
    )
    twite(job)
    assert outputs() == ["out_0001.csv"]


def test_force_leaves_no_file_of_the_run_before(rng):
    job = "spectrum in.sigmf-meta --channels 8 --integrate 1 --force -o out.fil --also out.npy:8:1"
    write_tunings(rng, 4)
    twite(f"{job} --bits 8 --plot out.svg")
    assert len(outputs()) == 20
    write_tunings(rng, 2)
    third = Path("out_0003.fil").read_bytes()
    assert "renamed it" in twite(f"{job} --plot out.svg").stderr
    assert Path("out_0003.fil.old").read_bytes() == third
    ends = ".fil", ".npy", ".npy.json", ".svg"
    assert outputs() == [stem + end for stem in ("out", "out_0001") for end in ends]


@pytest.mark.parametrize(
    "names", [["out_0001", "out"], ["out", "out_0000", "out_0001"], ["out", "out_2024"]]
)
def test_force_spares_files_that_the_user_numbered(rng, names):
    for age, name in enumerate(names):
        Path(f"{name}.csv").write_text("mine")
        os.utime(f"{name}.csv", (1e9 + age, 1e9 + age))
    write_tunings(rng, 1)
    twite("spectrum in.sigmf-meta --channels 8 --force -o out.csv")
    assert [Path(name).read_text() for name in outputs()[1:]] == ["mine"] * (len(names) - 1)
