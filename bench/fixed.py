"""Times fixed point beside float, and `twite channelize` beside the loop around FFTW.

It prints tables of docs/performance.md. The contenders take turns in each round.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace

import numpy as np
from contenders import BUILD, MAIN_CHANNELS, WORK, Channelizer, Contender, Job, Peer, Twite
from spectrum import GIB, MAIN, ONE_FRAME, Times, print_machine, ratio, synthesize, take_times

ARITHMETICS = "f32", "q15"
SPECTRA = {
    "262144 channels": Twite(MAIN),
    "the same, `TWITE_ISA=avx2`": Twite(MAIN, isa="avx2"),
    **{f"{2**bits} channels": Twite(Job(channels=2**bits)) for bits in (21, 16, 14, 12, 10)},
}
CHANNELIZERS = [Channelizer(MAIN, arithmetic) for arithmetic in ARITHMETICS]


def check_results() -> None:
    """Also plans FFTW. The 8-bit spectra are checked on one frame, against the peer's powers."""
    for contender in SPECTRA.values():
        results = []
        for arithmetic in ARITHMETICS:
            replace(contender, arithmetic=arithmetic).run()
            results.append(contender.spectrum())
        if not np.abs(results[1] / results[0] - 1).max() < 2e-3:
            sys.exit(f"{contender} differs between the arithmetics")
    Peer(ONE_FRAME).run()
    expected = np.sqrt(Peer(ONE_FRAME).spectrum())
    for channelizer in CHANNELIZERS:
        errors = np.abs(replace(channelizer, job=ONE_FRAME).moduli() - expected)
        if not np.quantile(errors, 0.999) < 0.05 * np.median(expected):
            sys.exit(f"{channelizer} differs from FFTW")


def frame_microseconds(times: Times, contender: Contender) -> str:
    return f"{statistics.median(times[contender]) / (GIB / 2**19) * 1e6:.0f}"


def print_speeds(times: Times) -> None:
    print("| `spectrum`, us for 2^19 samples | f32 | q15 | ratio |\n|---|--:|--:|---|")
    for label, floating in SPECTRA.items():
        fixed = replace(floating, arithmetic="q15")
        cells = (frame_microseconds(times, each) for each in (floating, fixed))
        print(f"| {label} | {' | '.join(cells)} | {ratio(times, floating, fixed)} |")
    print("\n| `channelize`, 8 bits | us a frame | system FFTW loop | ratio |\n|---|--:|--:|---|")
    for channelizer in CHANNELIZERS:
        cells = (frame_microseconds(times, each) for each in (channelizer, Peer(MAIN)))
        share = ratio(times, Peer(MAIN), channelizer)
        print(f"| {channelizer.arithmetic} | {' | '.join(cells)} | {share} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=13)
    options = parser.parse_args()
    contenders: list[Contender] = [CHANNELIZERS[0], Peer(MAIN), CHANNELIZERS[1]]
    contenders += [replace(each, arithmetic=a) for each in SPECTRA.values() for a in ARITHMETICS]
    WORK.mkdir(exist_ok=True)
    try:
        synthesize(MAIN, GIB)
        synthesize(ONE_FRAME, 2 * MAIN_CHANNELS)
        os.sync()
        print("planning FFTW, and checking every result", file=sys.stderr)
        check_results()
        times = take_times(contenders, options.rounds)
        print_machine()
        print_speeds(times)
        subprocess.run(BUILD / "fixed_steps", check=True)
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
