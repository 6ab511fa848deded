"""Times what observers' options cost, as shares of the plain rate, for docs/performance.md."""

import argparse
import os
import shutil
import statistics
import subprocess
from dataclasses import replace

from contenders import TWITE, WORK, Job, Twite
from machine import cpu_name
from spectrum import GIB, MAIN, ratio, synthesize, take_times

TWO_POLS = Job(name="two-pols")
PPQQ = Twite(TWO_POLS, options="--products ppqq")
FEW_CHANNELS = replace(PPQQ, job=replace(TWO_POLS, channels=4096))
TO_FILTERBANK = Twite(MAIN, integrate=16)


def with_options(plain: Twite, options: str) -> tuple[str, Twite, Twite]:
    label = f"two polarisations, {plain.job.channels} channels: `{options}`"
    return label, replace(plain, options=f"{plain.options} {options}"), plain


# Each has a label, the case, and the plain one that it is a share of.
CASES = [
    with_options(PPQQ, "--products stokes"),
    with_options(PPQQ, "--kurtosis 3 --integrate 256"),
    with_options(PPQQ, "--taps 4"),
    with_options(PPQQ, "--channels 250000"),
    with_options(replace(PPQQ, job=replace(TWO_POLS, channels=1024)), "--channels 1000"),
    with_options(FEW_CHANNELS, "--integrate 8 -o /dev/null --output-format npy"),
    with_options(FEW_CHANNELS, "--taps 8 --products stokes --kurtosis 3 --integrate 512"),
    ("the main job to `.fil`, from a pipe", replace(TO_FILTERBANK, piped=True), TO_FILTERBANK),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    WORK.mkdir(exist_ok=True)
    try:
        synthesize(MAIN, GIB)
        command = [str(TWITE), "synth", "-o", str(TWO_POLS.recording), "--pols", "2", "--force"]
        command += ["--samples", str(GIB // 2)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        os.sync()
        contenders = list(dict.fromkeys(each for case in CASES for each in reversed(case[1:])))
        for contender in PPQQ, TO_FILTERBANK:
            contender.run()  # Brings its file into the page cache.
        times = take_times([*contenders], rounds)
        print(f"{cpu_name()}\n")
        print("| 1 GiB of int8 | ms | plain, ms | share of its rate |\n|---|--:|--:|---|")
        for label, case, plain in CASES:
            medians = (f"{1e3 * statistics.median(times[each]):.0f}" for each in (case, plain))
            print(f"| {label} | {' | '.join(medians)} | {ratio(times, plain, case)} |")
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
