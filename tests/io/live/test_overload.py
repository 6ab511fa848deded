"""A receiver that cannot keep up. It is held up by its output or by a signal, so that no test
depends on the machine's speed."""

import contextlib
import json
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from command import report, twite, wait_until
from live import URL, page_of, receiver, status_of

pytestmark = pytest.mark.unsanitized

RATE, STEPS = 204_800_000, 8192
LOSSES = "missing", "dropped_by_kernel", "dropped_by_overload"


def play(first_second, seconds, tone):
    twite(f"synth -o loop.bin --force --dtype ru8 --rate {RATE} --samples 1Mi --tone {tone}:20")
    flags = f"--dtype ru8 --rate {RATE} --start 2024-01-01T00:00:{first_second:02}"
    return report(f"send loop.bin {URL} {flags} --loop --duration {seconds}")["sent"]


def resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf(
        "SC_PAGESIZE"
    )


@pytest.mark.parametrize("cause", ["dropped_by_overload", "dropped_by_kernel"])
def test_what_is_dropped_is_counted_and_the_run_recovers_on_the_same_time_axis(cause):
    flags = "--channels 1024 --integrate 1000 --ring 64Mi --duration 4 --serve 0 --json"
    os.mkfifo("slow")
    # The FIFO's spectra fill its buffer within a moment, and then hold up the run.
    held = os.open("slow", os.O_RDONLY | os.O_NONBLOCK)
    with receiver(f"spectrum {URL} -o slow --also out.npy:1024:1000 {flags}") as process:
        page = page_of(process)
        sent = play(0, 1, "25.6M")
        if cause == "dropped_by_kernel":
            wait_until(lambda: drain(held) or status_of(page)["samples"] > 0)
            process.send_signal(signal.SIGSTOP)
        sent += play(1, 2, "25.6M")
        assert resident_bytes(process) < 120e6
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: drain(held) or status_of(page)["backlog"] < 0.1)
        time.sleep(0.3)
        os.set_blocking(held, True)
        with os.fdopen(held, "rb") as pipe, start_reading(pipe):
            sent += play(3, 1, "51.2M")
            printed, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    summary = json.loads(printed)
    packets = summary["packets"]
    assert packets["received"] + sum(packets[name] for name in LOSSES) == sent == 4 * RATE // STEPS
    assert packets[cause] > 0.5 * RATE / STEPS
    spectra = np.load("out.npy")[:, 0]
    assert len(spectra) == 400
    peaks = np.nan_to_num(spectra).argmax(axis=1)
    assert set(peaks[:300]) == {0, 256}
    assert set(peaks[300:]) <= {0, 512}
    # A busy machine may still cost the last second a little.
    assert (peaks[300:] == 512).mean() > 0.5


def drain(descriptor):
    with contextlib.suppress(BlockingIOError):
        os.read(descriptor, 1 << 20)


@contextlib.contextmanager
def start_reading(pipe):
    thread = threading.Thread(target=pipe.read, daemon=True)
    thread.start()
    yield
    thread.join(60)
