"""Pipes, signals, full disks and memory."""

import contextlib
import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command import TWITE, attempt, report, start, twite, wait_until
from oracle import read_fil, relative_error, spectra, unpack, write_dada

RAW = "--dtype ri8 --rate 1M --start 2024-01-01 --channels 512"


def size_of(path):
    return Path(path).stat().st_size if Path(path).exists() else 0


def send(process, data):
    process.stdin.write(data)
    process.stdin.flush()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_dribbling_pipe_gives_the_bits_of_the_file(rng, threads):
    data = rng.integers(-999, 999, 150001, dtype="<i2").tobytes()
    write_dada("in.dada", data, NBIT=16, NDIM=2, NPOL=2, BW=100)
    flags = f"--channels 256 --integrate 7 --products ppqq --threads {threads}"
    twite(f"spectrum in.dada -o file.npy {flags}")
    content = Path("in.dada").read_bytes()
    sizes = [1, 1, 2, 3, 4097, 5, 4096, *rng.integers(1, 4098, len(content) // 1000)]
    with start(f"spectrum - -o pipe.npy {flags}") as process:
        for piece in np.split(np.frombuffer(content, np.uint8), np.cumsum(sizes)):
            send(process, piece.tobytes())
            time.sleep(0.001)
        process.communicate()
    assert process.returncode == 0
    assert Path("pipe.npy").read_bytes() == Path("file.npy").read_bytes()


def test_standard_input_starts_where_the_file_stands(rng):
    data = rng.bytes(9000)
    Path("in.bin").write_bytes(data)
    with open("in.bin", "rb", buffering=0) as file:
        file.seek(101)
        twite(f"spectrum - -o out.npy {RAW}", stdin=file)
    assert relative_error(np.load("out.npy"), spectra(unpack(data[101:], "ri8"), 512)) < 2e-6


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=str
)
def test_a_signal_keeps_the_finished_spectra(rng, number, threads):
    data = rng.bytes(11 * 1024 + 100)
    with start(
        f"spectrum - -o out.fil {RAW} --integrate 2 --threads {threads}",
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        send(process, data)
        wait_until(lambda: size_of("out.fil.part") > 5 * 2048)
        process.send_signal(number)
        assert process.wait(60) == -number
    (name,) = os.listdir()
    assert name == ("out.fil.part" if number == signal.SIGKILL else "out.fil")
    assert relative_error(read_fil(name)[1][..., ::-1], spectra(unpack(data, "ri8"), 512, 2)) < 2e-6


def test_ctrl_c_completes_an_integration_of_all():
    Path("endless.bin").write_bytes(b"\x40" * 1024)
    os.truncate("endless.bin", 1 << 40)
    with start(f"spectrum endless.bin -o out.npy {RAW} --plot out.png") as process:
        wait_until(lambda: int(Path(f"/proc/{process.pid}/io").read_text().split()[1]) > 32 << 20)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    os.remove("endless.bin")
    assert sorted(os.listdir()) == ["out.npy", "out.npy.json", "out.png"]
    frames = int(re.search(r'"integrate": (\d+)', Path("out.npy.json").read_text())[1])
    assert np.load("out.npy")[0, 0, 0] == pytest.approx(64**2 * 1024 / frames)


def test_ctrl_c_before_any_spectrum_leaves_nothing():
    with start(f"spectrum - -o out.fil {RAW} --integrate 100") as process:
        send(process, bytes(5000))
        wait_until(Path("out.fil.part").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        assert b"interrupted" in process.stderr.read()
    assert os.listdir() == []


def test_ctrl_c_ends_a_run_whose_reader_has_stalled():
    with start(f"spectrum /dev/zero -o - {RAW} --integrate 1") as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_a_closed_pipe():
    with start(f"spectrum /dev/zero -o - {RAW} --integrate 1") as process:
        process.stdout.read(1000)
        process.stdout.close()
        (line,) = process.stderr.read().decode().splitlines()
        assert process.wait(60) == 1
    assert "closed the pipe" in line


@pytest.mark.parametrize("command", [f"spectrum /dev/zero {RAW} --integrate 1", "synth"])
def test_a_full_device(command):
    result = attempt(f"{command} -o /dev/full")
    assert result.returncode == 1
    assert result.stderr == "twite: /dev/full: cannot write: No space left on device\n"
    assert Path("/dev/full").is_char_device()


def test_a_summary_that_cannot_be_written_is_an_error():
    with open("/dev/full", "wb") as full:
        result = attempt("synth -o out.dada --samples 10", stdout=full)
    assert result.returncode == 1
    assert "standard output" in result.stderr


@pytest.mark.parametrize("extension", ["fil", "npy"])
def test_a_disk_that_fills_leaves_whole_spectra_in_the_part_file(rng, extension):
    """A limit on the file size stands in for the disk."""
    data = rng.bytes(1 << 20)
    result = attempt(
        f"spectrum - -o out.{extension} {RAW} --integrate 1",
        input=data,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000)),
    )
    part = f"out.{extension}.part"
    assert (result.returncode, set(os.listdir()) - {"out.npy.json.part"}) == (1, {part})
    (line,) = result.stderr.splitlines()
    assert "cannot write" in line
    assert part in line
    rows = read_fil(part)[1][..., ::-1] if extension == "fil" else np.load(part)
    assert relative_error(rows, spectra(unpack(data, "ri8"), 512, 1)[: 300000 // 2048]) < 2e-6


def test_a_disk_that_fills_leaves_whole_spectra_of_text(rng):
    result = attempt(
        f"spectrum - -o out.csv {RAW} --integrate 1",
        input=rng.bytes(1 << 16),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)),
    )
    assert result.returncode == 1
    text = Path("out.csv.part").read_text()
    assert (text[-1], text.count("\n") % 512, len(text) > 80000) == ("\n", 1, True)


def test_force_does_not_take_the_file_of_a_run_in_progress(rng):
    with start(f"spectrum - -o out.fil {RAW} --integrate 1") as first:
        send(first, rng.bytes(5120))
        wait_until(lambda: size_of("out.fil.part"))
        second = attempt(f"spectrum - -o out.fil {RAW} --force", input=bytes(5120))
        first.communicate()
    assert (first.returncode, second.returncode) == (0, 1)
    assert "another run" in second.stderr
    assert len(read_fil("out.fil")[1]) == 5


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_reading_a_file_at_once(threads):
    """Its reader takes nothing until the signal, so the run cannot be far by then."""
    Path("in.bin").touch()
    os.truncate("in.bin", 1 << 30)
    flags = f"--output-format npy --integrate 1 --threads {threads}"
    with start(f"spectrum in.bin -o - {RAW} {flags}") as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert process.returncode == -signal.SIGINT
    assert len(output) < 16 << 20
    assert b"header promises" in errors


def test_a_file_that_shrinks_is_an_error():
    Path("in.bin").touch()
    os.truncate("in.bin", 1 << 40)
    with start(f"spectrum in.bin -o out.fil {RAW} --threads 2") as process:
        wait_until(Path("out.fil.part").exists)
        os.truncate("in.bin", 0)
        assert b"shrank" in process.stderr.read()
        assert process.wait(60) == 1
    assert not Path("out.fil").exists()


def test_a_file_that_shrinks_while_it_is_mapped_is_an_error():
    """Until its output is read, the run stays in its first window."""
    Path("in.bin").write_bytes(bytes(40 << 20))
    with start(f"spectrum in.bin -o - {RAW} --integrate 1 --threads 1") as process:
        process.stdout.read(1)
        assert "in.bin" in Path(f"/proc/{process.pid}/maps").read_text()
        os.truncate("in.bin", 0)
        _, errors = process.communicate()
    assert (process.returncode, errors.count(b"\n")) == (1, 1)
    assert b"shrank" in errors


def test_a_fifo_is_written_directly(rng):
    os.mkfifo("out.fil")
    with start(f"spectrum - -o out.fil {RAW} --integrate 1") as process:
        send(process, rng.bytes(5120))
        process.stdin.close()
        assert read_fil("out.fil")[1].shape == (5, 1, 512)
        assert process.wait(60) == 0
    assert Path("out.fil").is_fifo()


def test_progress_shows_on_a_terminal():
    master, terminal = pty.openpty()
    shown = b""
    with start(f"spectrum /dev/zero -o out.npy {RAW}", stderr=terminal) as process:
        os.close(terminal)
        while b"real time" not in shown:
            shown += os.read(master, 4096)
        process.terminate()
        with contextlib.suppress(OSError):
            while piece := os.read(master, 4096):
                shown += piece
    os.close(master)
    assert re.search(rb"\r[^\r]* MS/s  [\d.]+x real time", shown)
    assert shown.endswith(b"\r\033[K")


@pytest.mark.unsanitized
@pytest.mark.parametrize("source", ["in.dada", "- <in.dada", "pipe"])
def test_memory_is_small_and_does_not_grow(source):
    peaks = []
    for size in 1 << 26, 1 << 30:
        write_dada("in.dada", b"")
        os.truncate("in.dada", 4096 + size)
        run = f"/usr/bin/time -f %M -o peak {TWITE} spectrum -o out.npy --force --channels 262144"
        script = f"cat in.dada | {run} -" if source == "pipe" else f"{run} {source}"
        subprocess.run(f"{script} --threads 1", shell=True, check=True, capture_output=True)
        peaks.append(int(Path("peak").read_text()) * 1024)
    assert peaks[1] < 64e6
    # A run that is slow enough to save a draft takes about 3 MB more, once.
    assert peaks[1] - peaks[0] < 6e6


@pytest.mark.unsanitized
def test_running_out_of_memory_is_one_line():
    result = attempt(
        "spectrum /dev/zero -o out.npy --dtype rf32_le --channels 16Mi",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20)),
    )
    assert (result.returncode, os.listdir()) == (1, [])
    assert re.fullmatch("twite: out of memory.*\n", result.stderr)


def test_the_default_thread_count_follows_the_affinity_mask():
    def one_cpu():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    summary = report(f"spectrum - -o out.npy {RAW}", input=bytes(1024), preexec_fn=one_cpu)
    assert summary["threads"] == 1
