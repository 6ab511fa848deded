"""`twite fft` on large files, pipes, signals and full disks."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command import TWITE, assert_refused, start, twite, wait_until
from npy_files import assert_transformed, header_of, noise, saved, write_zeros
from numpy.fft import fft, irfft, rfft


def bytes_read_by(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])


def send_and_wait(process, content):
    """Until the command, which has opened its output, has read what follows the header."""
    process.stdin.write(content[:128])
    process.stdin.flush()
    wait_until(Path("out.npy.part").exists)
    before = bytes_read_by(process)
    process.stdin.write(content[128:])
    process.stdin.flush()
    wait_until(lambda: bytes_read_by(process) - before >= len(content) - 128)


@pytest.mark.parametrize(
    ("shape", "dtype", "flags", "function"),
    [
        ((3, 1001, 1000), "f4", "", rfft),
        ((7, 11, 13, 1024), ">c8", "", fft),
        ((3, 1 << 19), "c16", "", fft),
        ((5003, 100), "i2", "--inverse --real 300", lambda array: irfft(array, 300)),
    ],
)
def test_many_pieces_give_the_same_bits_by_any_route(rng, shape, dtype, flags, function):
    array = noise(rng, shape, dtype)
    np.save("in.npy", array)
    twite(f"fft in.npy -o out.npy --threads 1 {flags}")
    assert_transformed(np.load("out.npy"), array, function)
    expected = Path("out.npy").read_bytes()
    routes = {
        "2 threads": twite(f"fft in.npy -o - --threads 2 {flags}"),
        "5 threads": twite(f"fft in.npy -o - --threads 5 {flags}"),
        "pipe": twite(f"fft - -o - {flags}", input=saved(array)),
        "Fortran order": twite(f"fft - -o - {flags}", input=saved(np.asfortranarray(array))),
    }
    assert [name for name, result in routes.items() if result.stdout != expected] == []


def test_a_dribbling_pipe(rng):
    array = noise(rng, (20, 100), ">f8")
    cuts = np.cumsum([1, 2, 4, 2, 50, 70, *rng.integers(1, 300, 100)])
    with start("fft - -o out.npy") as process:
        for piece in np.split(np.frombuffer(saved(array), np.uint8), cuts):
            process.stdin.write(piece.tobytes())
            process.stdin.flush()
            time.sleep(0.001)
        process.communicate()
    assert_transformed(np.load("out.npy"), array, rfft)


def test_standard_input_starts_where_the_file_stands(rng):
    first, second = noise(rng, (7,)), noise(rng, (4, 30))
    Path("in.npy").write_bytes(saved(first) + saved(second))
    with open("in.npy", "rb", buffering=0) as file:
        file.seek(len(saved(first)))
        twite("fft - -o out.npy", stdin=file)
    assert_transformed(np.load("out.npy"), second, rfft)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=str)
def test_a_signal_keeps_the_whole_entries_of_the_first_axis(rng, number):
    array = noise(rng, (10, 3, 100))
    with start("fft - -o out.npy") as process:
        send_and_wait(process, saved(array)[: 128 + 14 * 400 + 7])
        process.send_signal(number)
        assert process.wait(60) == -number
        assert b"4 of its 10" in process.stderr.read()
    assert os.listdir() == ["out.npy"]
    assert_transformed(np.load("out.npy"), array[:4], rfft)
    assert os.path.getsize("out.npy") == 192 + 4 * 3 * 51 * 8


@pytest.mark.parametrize(("shape", "order"), [((900,), "C"), ((1, 9, 100), "C"), ((9, 100), "F")])
def test_a_signal_before_a_whole_entry_leaves_nothing(shape, order):
    with start("fft - -o out.npy") as process:
        send_and_wait(process, saved(np.ones(shape, order=order))[:-1])
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
        assert b"interrupted" in process.stderr.read()
    assert os.listdir() == []


def test_a_signal_is_an_error_where_the_header_cannot_be_mended():
    write_zeros("in.npy", (1 << 20, 1024))
    with start("fft in.npy -o -") as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert process.returncode == -signal.SIGINT
    assert len(output) < 1 << 24
    assert b"shorter than its header says" in errors


def test_a_closed_pipe():
    write_zeros("in.npy", (1 << 20, 1024))
    with start("fft in.npy -o -") as process:
        process.stdout.read(1000)
        process.stdout.close()
        (line,) = process.stderr.read().decode().splitlines()
        assert process.wait(60) == 1
    assert "closed the pipe" in line


def test_a_late_failure_leaves_the_old_output():
    write_zeros("out.npy", (1,))
    content = header_of((3000, 1000)) + bytes(12000000)
    assert_refused("fft - -o out.npy --force", 1, "cut short", input=content[:-1])

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))

    assert_refused(
        "fft - -o out.npy --force", 1, "cannot write", input=content, preexec_fn=small_disk
    )


def test_progress_shows_on_a_terminal():
    write_zeros("in.npy", (1 << 28, 1024))
    master, terminal = pty.openpty()
    shown = b""
    with start("fft in.npy -o /dev/null", stderr=terminal) as process:
        os.close(terminal)
        while b"MS/s" not in shown:
            shown += os.read(master, 4096)
        process.terminate()
        with contextlib.suppress(OSError):
            while piece := os.read(master, 4096):
                shown += piece
    os.close(master)
    os.remove("in.npy")
    assert b"%" in shown
    assert b"\r\033[Ktwite: interrupted" in shown


@pytest.mark.unsanitized
@pytest.mark.parametrize("script", ["{} in.npy", "cat in.npy | {} -"])
def test_a_large_file_takes_little_memory(script):
    write_zeros("in.npy", (1 << 16, 1024))
    run = f"/usr/bin/time -f %M -o peak {TWITE} fft -o /dev/null --threads 2"
    subprocess.run(script.format(run), shell=True, check=True, capture_output=True)
    assert int(Path("peak").read_text()) * 1024 < 48e6


@pytest.mark.unsanitized
def test_running_out_of_memory_is_one_line():
    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    content = header_of((1 << 25,), "<c8")
    assert_refused(
        "fft - -o out.npy", 1, "out of memory", "shorter", input=content, preexec_fn=little_memory
    )
