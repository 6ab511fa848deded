"""Finds the rates at which packets over loopback are not lost, for docs/performance.md.

Unless a trial says otherwise, the receiver has one core, for its capture thread too, and the
sender has the other. Packets are VDIF with 8192 bytes of samples, and there is no flow control.
"""

import argparse
import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from contenders import MAIN_CHANNELS, TWITE, WORK
from machine import cpu_name

Summary = dict[str, Any]
RECEIVER_CPU, SENDER_CPU = sorted(os.sched_getaffinity(0))[:2]
PACKET_STEPS = 8192
LONG, SHORT, OUTPUT = WORK / "long.bin", WORK / "short.bin", WORK / "live.npy"
JOB = f"--channels {MAIN_CHANNELS} --threads 1 --integrate 1024 -o {OUTPUT} --force"
LOSSES = "missing", "dropped_by_kernel", "dropped_by_overload"


class Trial(NamedTuple):
    share: float | None  # Of the file's rate. None is 1 GS/s.
    floats: bool = False  # The receiver's threads may take the sender's core too.
    arithmetic: str = "f32"


TRIALS = [
    Trial(None, arithmetic="q15"),
    *(Trial(share) for share in (0.7, 0.8)),
    *(Trial(share, floats=True) for share in (0.7, 0.8)),
]


def start(cpus: int | str, arguments: str) -> subprocess.Popen[bytes]:
    command = ["taskset", "-c", str(cpus), str(TWITE), *arguments.split(), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def finish(process: subprocess.Popen[bytes]) -> Summary:
    printed, _ = process.communicate()
    if process.returncode != 0:
        raise SystemExit(f"{process.args!r} failed")
    return dict(json.loads(printed))


def free_port(kind: int) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def file_rate(gibibytes: int = 1, options: str = "") -> float:
    inputs = f"{LONG} " * gibibytes
    summary = finish(start(RECEIVER_CPU, f"spectrum {inputs} --dtype ri8 {JOB} {options}"))
    return float(summary["samples"] / summary["seconds"])


def resident_megabytes(process: subprocess.Popen[bytes]) -> float:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def listen(options: str, cpus: int | str = RECEIVER_CPU) -> tuple[subprocess.Popen[bytes], str]:
    """It returns once the ring has its memory, which takes seconds in a virtual machine."""
    address = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    receiver = start(cpus, f"spectrum {address} --timeout 30 {JOB} {options}")
    before = -1.0
    while before < (before := resident_megabytes(receiver)):
        time.sleep(0.5)
    return receiver, address


def whole_packets(rate: float) -> int:
    """Upwards, to a rate that VDIF's header can state too."""
    return int(-(-rate // (125 * PACKET_STEPS))) * 125 * PACKET_STEPS


def send(address: str, rate: int, seconds: float, options: str = "") -> subprocess.Popen[bytes]:
    flags = f"--dtype ri8 --bits 8 --rate {rate} --loop --duration {seconds} {options}"
    return start(SENDER_CPU, f"send {SHORT} {address} {flags}")


def print_rate(trial: Trial, seconds: float) -> None:
    """The machine's speed drifts, so the file is timed just before, and for about as long."""
    arithmetic = f"--arith {trial.arithmetic}"
    rates: list[float] = []
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        rates.append(file_rate(2, arithmetic))
    of_file = statistics.harmonic_mean(rates)
    rate = whole_packets(trial.share * of_file if trial.share else 1e9)
    cpus = f"{RECEIVER_CPU},{SENDER_CPU}" if trial.floats else RECEIVER_CPU
    receiver, address = listen(f"{arithmetic} --duration {seconds}", cpus)
    sent = finish(send(address, rate, seconds))
    lost = sent["sent"] - finish(receiver)["packets"]["received"]
    reached = rate * sent["realtime_factor"]
    cells = [trial.arithmetic, "either" if trial.floats else "its own"]
    cells += [f"{of_file / 1e9:.2f} ({min(rates) / 1e9:.2f} to {max(rates) / 1e9:.2f})"]
    cells += [f"{reached / 1e9:.2f}", f"{reached / of_file:.0%}", sent["sent"], lost]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_rates(seconds: float) -> None:
    print("| arithmetic | core | file, GS/s | live, GS/s | share | packets | lost |")
    print("|---|---|---|--:|--:|--:|--:|")
    for trial in TRIALS:
        print_rate(trial, seconds)
    print()


def print_overload(of_file: float) -> None:
    """One time axis, of which the first 20 s are played in 10, and the last 5 in 10."""
    rate = whole_packets(0.7 * of_file)
    port = free_port(socket.SOCK_STREAM)
    receiver, address = listen(f"--serve {port} --duration 25")
    sent, memory, lost = [], [], []
    for seconds, speed, begin in (20, 2, 0), (5, 0.5, 20):
        flags = f"--speed {speed} --start 2024-01-01T00:00:{begin:02}"
        sender = send(address, rate, seconds, flags)
        for _ in range(4):
            time.sleep(2.2)
            memory.append(round(resident_megabytes(receiver)))
            packets = json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/status"))[
                "packets"
            ]
            lost.append(sum(packets[name] for name in LOSSES))
        sent.append(finish(sender))
    summary = finish(receiver)
    packets = summary["packets"]
    accounted = packets["received"] + sum(packets[name] for name in LOSSES)
    speeds = " and then ".join(f"{rate * each['realtime_factor'] / 1e9:.2f}" for each in sent)
    print(f"- Sent at {speeds} GS/s: {sum(each['sent'] for each in sent)} packets.")
    print(f"- Received, missing and dropped: {accounted}; {packets}.")
    print(f"- {summary['samples']} samples of {25 * rate}, in {len(summary['files'])} file.")
    print(f"- Megabytes, four times in each half: {memory}.")
    print(f"- Packets lost by then: {lost}.\n")


@contextlib.contextmanager
def viewers(port: int, count: int) -> Iterator[list[int]]:
    """They ask for what the page does, as often. The list gets the size of each reply."""
    must_stop = threading.Event()
    replies: list[int] = []

    def view() -> None:
        after = 0
        while not must_stop.wait(0.2):
            with contextlib.suppress(OSError):
                urllib.request.urlopen(f"http://127.0.0.1:{port}/status").read()
                url = f"http://127.0.0.1:{port}/view?columns=1800&after={after}"
                if reply := urllib.request.urlopen(url).read():
                    after = int(np.frombuffer(reply, np.float64, 7)[4])
                    replies.append(len(reply))

    threads = [threading.Thread(target=view) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield replies
    finally:
        must_stop.set()
        for thread in threads:
            thread.join()


def print_cost_of_viewers(rounds: int) -> None:
    port = free_port(socket.SOCK_STREAM)
    shares, views = [], 0
    for _ in range(rounds):
        plain = file_rate(3, "--integrate 128")
        with viewers(port, 10) as replies:
            shares.append(file_rate(3, f"--integrate 128 --serve {port}") / plain)
        views += len(replies)
    spread = f"{min(shares):.2f} to {max(shares):.2f}"
    print(f"- With ten viewers, a file goes at **{statistics.median(shares):.3f}** ({spread})")
    print(f"  of its rate without `--serve`. They got {views / rounds:.0f} views a run.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="of each rate")
    parser.add_argument("--rounds", type=int, default=21, help="with viewers and without")
    parser.add_argument("--only", choices=["rates", "overload", "viewers"])
    options = parser.parse_args()
    os.sched_setaffinity(0, {SENDER_CPU})
    WORK.mkdir(exist_ok=True)
    try:
        for path, samples in (LONG, 1 << 30), (SHORT, 16 << 20):
            finish(start(SENDER_CPU, f"synth -o {path} --samples {samples} --force"))
        os.sync()
        print(f"{cpu_name()}\n")
        if options.only in (None, "rates"):
            print_rates(options.seconds)
        if options.only in (None, "overload"):
            print_overload(file_rate(12))
        if options.only in (None, "viewers"):
            print_cost_of_viewers(options.rounds)
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
