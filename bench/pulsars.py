"""Times dedispersion and folding, as shares of the plain rate, for docs/performance.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import time

from contenders import MAIN_CHANNELS, TWITE, WORK
from machine import cpu_name, ratio_with_range

RECORDING = WORK / "pulsar.dada"
SIGNAL = "--rate 800M --freq 1382M --pols 2 --samples 512Mi --pulsar 5.757ms:30"
PLAIN = f"spectrum -o out.npy --channels {MAIN_CHANNELS}"
SEARCH = "spectrum -o out.npy --channels 512 --dm 30 --integrate 64"
FOLD = "fold -o out.fits --channels 512 --dm 30 --period 5.757ms"
JOBS = [
    PLAIN,
    SEARCH,
    f"{SEARCH} --align",
    f"{SEARCH} --products stokes",
    f"{SEARCH} --channels 500",
    f"{SEARCH} --channels 128",
    FOLD,
    f"{FOLD} --subint 10",
    f"{FOLD} --subint 10 --products stokes --kurtosis 3",
]


def seconds_for(job: str) -> float:
    for old in WORK.glob("out.*"):
        old.unlink()
    command = [str(TWITE), *job.split(), str(RECORDING), "--threads", "1"]
    start = time.perf_counter()
    subprocess.run(command, cwd=WORK, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    WORK.mkdir(exist_ok=True)
    try:
        command = [str(TWITE), "synth", "-o", str(RECORDING), "--force", *SIGNAL.split()]
        subprocess.run(command, capture_output=True, check=True)
        os.sync()
        seconds_for(PLAIN)  # Brings the file into the page cache.
        times: dict[str, list[float]] = {job: [] for job in JOBS}
        for _ in range(rounds):
            for job in JOBS:
                times[job].append(seconds_for(job))
        print(f"{cpu_name()}\n")
        print("| job | ms | share of the plain rate | time over the second row's |")
        print("|---|--:|---|---|")
        for job, own in times.items():
            cells = ratio_with_range(times[PLAIN], own), ratio_with_range(own, times[SEARCH])
            print(f"| `{job}` | {1e3 * statistics.median(own):.0f} | {' | '.join(cells)} |")
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
