"""Times `twite energy --log` beside numpy.loadtxt, in turns, and the cost of polling meters."""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from contenders import BUILD
from machine import cpu_name

RATE = 20000
VOLTS = 3.3


def write_log(path: Path, rows: int) -> None:
    times = np.arange(rows) / RATE
    milliamperes = 900 + 200 * np.sin(times) + np.random.default_rng(1).normal(0, 20, rows)
    columns = np.column_stack([times, milliamperes])
    np.savetxt(path, columns, "%.5f,%.2f", header="time (s),current_mA", comments="")


def time_twite(path: Path) -> tuple[float, float]:
    """Seconds and joules. Starting the process and integrating are in the time."""
    start = time.perf_counter()
    words = ["energy", "--log", str(path), "--volts", str(VOLTS), "--json"]
    report = subprocess.check_output([str(BUILD / "twite"), *words])
    return time.perf_counter() - start, json.loads(report)["joules"]


def time_numpy(path: Path) -> tuple[float, float]:
    """Seconds and joules. Only the reading is in the time."""
    start = time.perf_counter()
    times, milliamperes = np.loadtxt(path, delimiter=",", skiprows=1).T
    seconds = time.perf_counter() - start
    return seconds, float(np.diff(times) @ (milliamperes[1:] + milliamperes[:-1])) * VOLTS / 2000


def compare_readers(path: Path, rows: int, rounds: int) -> None:
    write_log(path, rows)
    np.testing.assert_allclose(time_twite(path)[1], time_numpy(path)[1], rtol=1e-9)
    times = [(time_twite(path)[0], time_numpy(path)[0]) for _ in range(rounds)]
    ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
    ratios = [numpy / twite for twite, numpy in times]
    print(f"{rows} rows, {path.stat().st_size / 1e6:.0f} MB, {rounds} rounds")
    print(f"twite energy --log: {rows / ours / 1e6:.1f} million rows a second")
    print(f"numpy {np.__version__} loadtxt: {rows / theirs / 1e6:.1f} million rows a second")
    print(f"ratio: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def processor_seconds(root: Path, seconds: float) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    words = ["energy", "--sysfs-root", str(root), "--idle", "0", "--", "sleep", str(seconds)]
    subprocess.run([str(BUILD / "twite"), *words], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_polling(root: Path, seconds: float) -> None:
    """On the zones of two sockets, as ordinary files. The cost of starting is taken off."""
    zones = {
        f"intel-rapl:{socket}{suffix}": name
        for socket in range(2)
        for suffix, name in {
            "": f"package-{socket}",
            ":0": "core",
            ":1": "uncore",
            ":2": "dram",
        }.items()
    }
    for entry, name in zones.items():
        zone = root / "class/powercap" / entry
        zone.mkdir(parents=True)
        for file, value in ("name", name), ("energy_uj", 1), ("max_energy_range_uj", 262143328850):
            (zone / file).write_text(f"{value}\n")
    starting = min(processor_seconds(root, 0) for _ in range(5))
    share = (processor_seconds(root, seconds) - starting) / seconds
    print(f"polling {len(zones)} domains for {seconds:g} s: {share:.2%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=RATE * 300)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--polling-seconds", type=float, default=20)
    options = parser.parse_args()
    print(cpu_name())
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        compare_readers(Path(folder, "log.csv"), options.rows, options.rounds)
        time_polling(Path(folder, "sys"), options.polling_seconds)


if __name__ == "__main__":
    main()
