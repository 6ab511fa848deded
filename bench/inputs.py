"""Times VDIF and GUPPI RAW beside PSRDADA, and the filter bank beside the plain run and peers.

It prints tables of docs/performance.md. The contenders take turns in each round.
"""

import argparse
import os
import shutil
import statistics
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from contenders import MAIN_CHANNELS, WORK, Contender, Job, Twite, libraries, peers_of
from recordings import write_guppi, write_vdif
from spectrum import (
    GIB,
    MAIN,
    ONE_FRAME,
    Times,
    print_machine,
    ratio,
    synthesize,
    take_times,
)

FORMATS = {
    "2-bit VDIF, one thread": Job(name="one", extension="vdif"),
    "2-bit VDIF, 8 threads": Job(name="eight", extension="vdif"),
    "8-bit GUPPI, 64 channels, 2 pols": Job("complex", name="guppi", extension="raw"),
}
SIZES = MAIN_CHANNELS, 16384, 1024
FILTER_BANK = replace(MAIN, taps=4)


def plain_for(job: Job) -> Twite:
    """One stream of 8-bit PSRDADA, with as many samples of the same kind."""
    return Twite(Job(job.kind, job.channels))


def at_each_size(job: Job, sizes: Sequence[int]) -> list[Job]:
    return [replace(job, channels=channels) for channels in sizes]


def write_and_check(numbers: int, sizes: Sequence[int]) -> None:
    """Also warms the page cache."""
    for job in MAIN, Job("complex"):
        synthesize(job, numbers)
    synthesize(ONE_FRAME, 2 * MAIN_CHANNELS)
    one, eight, guppi = FORMATS.values()
    powers = {
        one: write_vdif(one.recording, numbers, 1),
        eight: write_vdif(eight.recording, numbers, 8),
        guppi: write_guppi(guppi.recording, numbers),
    }
    os.sync()
    for job, power in powers.items():
        for contender in map(Twite, at_each_size(job, sizes)):
            contender.run()
            if not abs(contender.spectrum().mean() / power - 1) < 1e-4:
                sys.exit(f"{contender} does not have the power of its samples")


def check_filter_bank() -> None:
    """Also plans FFTW."""
    for peer in peers_of(FILTER_BANK):
        peer.run()
        for arithmetic, tolerance in ("f32", 2e-6), ("q15", 1e-3):
            ours = Twite(FILTER_BANK, arithmetic=arithmetic)
            ours.run()
            error = np.linalg.norm(ours.spectrum() - peer.spectrum())
            if not error < tolerance * np.linalg.norm(peer.spectrum()):
                sys.exit(f"{ours} differs from {peer}")


def milliseconds(times: Times, contender: Contender) -> str:
    return f"{1e3 * statistics.median(times[contender]):.0f}"


def print_formats(times: Times, sizes: Sequence[int]) -> None:
    print("| input | channels | ms | PSRDADA, ms | share of its rate |\n|---|--:|--:|--:|---|")
    for label, source in FORMATS.items():
        for job in at_each_size(source, sizes):
            ours, plain = Twite(job), plain_for(job)
            cells = [
                milliseconds(times, ours),
                milliseconds(times, plain),
                ratio(times, plain, ours),
            ]
            print(f"| {label} | {job.channels} | {' | '.join(cells)} |")


def print_filter_bank(times: Times) -> None:
    names = [library.name for library in libraries()]
    print(f"\n| 4 taps | ms | share of the rate with 1 | {' | '.join(names)} |")
    print(f"|---|--:|---|{'---|' * len(names)}")
    for arithmetic in "f32", "q15":
        ours = Twite(FILTER_BANK, arithmetic=arithmetic)
        cells = [milliseconds(times, ours), ratio(times, replace(ours, job=MAIN), ours)]
        cells += [ratio(times, peer, ours) for peer in peers_of(FILTER_BANK)]
        print(f"| {arithmetic} | {' | '.join(cells)} |")


def print_memory() -> None:
    print("\n| peak resident memory at 1024 channels, MB | a quarter | whole |\n|---|--:|--:|")
    for label, source in FORMATS.items():
        contender = Twite(replace(source, channels=1024))
        whole = contender.peak_megabytes()
        os.truncate(source.recording, source.recording.stat().st_size // 4)
        print(f"| {label} | {contender.peak_megabytes():.1f} | {whole:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--long",
        type=int,
        metavar="GIB",
        help="time just the formats, at the main size and this length",
    )
    options = parser.parse_args()
    sizes = SIZES[:1] if options.long else SIZES
    order: list[Contender] = []
    if not options.long:
        order += peers_of(FILTER_BANK)
        order += [Twite(job, arithmetic=a) for a in ("q15", "f32") for job in (FILTER_BANK, MAIN)]
    for jobs in zip(*(at_each_size(job, sizes) for job in FORMATS.values()), strict=True):
        order += [contender for job in jobs for contender in (Twite(job), plain_for(job))]
    WORK.mkdir(exist_ok=True)
    try:
        print("writing recordings, planning FFTW, and checking every result", file=sys.stderr)
        write_and_check((options.long or 1) * GIB, sizes)
        if not options.long:
            check_filter_bank()
        times = take_times(list(dict.fromkeys(order)), options.rounds)
        print_machine()
        print_formats(times, sizes)
        if not options.long:
            print_filter_bank(times)
            print_memory()
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
