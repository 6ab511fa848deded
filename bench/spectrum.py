"""Times `twite spectrum` beside loops around FFTW and IPP, for the tables of docs/performance.md.

The contenders take turns in each round. A ratio is the median over the rounds, with its range.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
from contenders import (
    BUILD,
    HEADER_BYTES,
    MAIN_CHANNELS,
    TWITE,
    WORK,
    Contender,
    Job,
    Peer,
    Twite,
    libraries,
    peers_of,
)
from machine import cpu_name

GIB = 1 << 30
MAIN = Job()
ONE_FRAME = Job(name="one-frame")
LONG = Job(name="long")
Times = dict[Contender, list[float]]


@dataclass(frozen=True)
class Case:
    label: str
    twite: Twite


CASES = [
    Case("262144 channels, real", Twite(MAIN)),
    Case("the same, `--arith q15`", Twite(MAIN, arithmetic="q15")),
    Case("the same, two threads", Twite(MAIN, threads=2)),
    Case("the same, through a pipe", Twite(MAIN, piped=True)),
    Case("the same, `--integrate 16` to `.fil`", Twite(MAIN, integrate=16)),
    Case("the same, pipe and `.fil`", Twite(MAIN, piped=True, integrate=16)),
    Case("the same, `TWITE_ISA=avx2`", Twite(MAIN, isa="avx2")),
    *(
        Case(f"{channels} channels, {kind}", Twite(Job(kind, channels)))
        for channels in (65536, 4096, 1024)
        for kind in ("real", "complex")
    ),
]


def synthesize(job: Job, size: int) -> None:
    dtype, samples = ("ri8", size) if job.kind == "real" else ("ci8", size // 2)
    command = [str(TWITE), "synth", "-o", str(job.recording), "--dtype", dtype, "--force"]
    command += ["--samples", str(samples), "--tone", "123.456M:0.5"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def in_turn(cases: list[Case]) -> list[Twite | Peer]:
    """Each contender once, with the peers right after the first case of their job."""
    # Whatever is compared runs back to back, since the machine's speed drifts.
    order: list[Twite | Peer] = [Twite(MAIN, threads=2)]
    for case in cases:
        order += [case.twite, *peers_of(case.twite.job)]
    return list(dict.fromkeys(order))


def check_results(contenders: list[Twite | Peer]) -> None:
    """Also plans FFTW, and warms the page cache."""
    spectra = {}
    for contender in contenders:
        contender.run()
        spectra[contender] = contender.spectrum()
    for contender, spectrum in spectra.items():
        reference = spectra[Twite(contender.job)]
        error = np.linalg.norm(spectrum - reference) / np.linalg.norm(reference)
        is_fixed = isinstance(contender, Twite) and contender.arithmetic == "q15"
        if not error < (1e-3 if is_fixed else 2e-6):
            sys.exit(f"{contender} differs from the plain run of Twite by {error:.2g}")
    if not np.array_equal(spectra[Twite(MAIN)], spectra[Twite(MAIN, threads=2)]):
        sys.exit("two threads give other bits than one")


def take_times(contenders: list[Contender], rounds: int) -> Times:
    times: Times = {contender: [] for contender in contenders}
    for number in range(1, rounds + 1):
        print(f"round {number} of {rounds}", file=sys.stderr)
        for contender in contenders:
            times[contender].append(contender.run())
    return times


def ratio(times: Times, above: Contender, below: Contender, scale: float = 1) -> str:
    ratios = [scale * a / b for a, b in zip(times[above], times[below], strict=True)]
    return f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def print_speeds(cases: list[Case], times: Times) -> None:
    def milliseconds(contender: Contender) -> str:
        return f"{1e3 * statistics.median(times[contender]):.0f}"

    names = [f"{library.name}, ms" for library in libraries()]
    print(f"| 1 GiB of int8 | Twite, ms | {' | '.join(names)} | over the fastest | over FFTW |")
    print(f"|---|--:|{'--:|' * len(names)}---|---|")
    for case in cases:
        peers = peers_of(case.twite.job)
        by_speed = sorted(peers, key=lambda peer: statistics.median(times[peer]))
        fftw = next(peer for peer in by_speed if "FFTW" in peer.library.name)
        cells = [case.label, milliseconds(case.twite), *map(milliseconds, peers)]
        cells += [ratio(times, peer, case.twite) for peer in (by_speed[0], fftw)]
        print(f"| {' | '.join(cells)} |")
    main = Twite(MAIN)
    seconds = statistics.median(times[main])
    print(f"\n- One frame of 2^19 samples: {seconds / (GIB / 2**19) * 1e6:.0f} us.")
    print(f"- Real-time factor at 1 GS/s: {GIB / 1e9 / seconds:.2f}.")
    narrow = statistics.median(times[replace(main, isa="avx2")])
    print(f"- The same with `TWITE_ISA=avx2`: {GIB / 1e9 / narrow:.2f}.")
    print(f"- Two threads over one: {ratio(times, main, replace(main, threads=2))}.")
    print(f"- Start-up, in % of the 1 GiB run: {ratio(times, Twite(ONE_FRAME), main, 100)}.")


def print_memory() -> None:
    # A sparse file of zeros alone, since zeros that follow noise would count as lost.
    LONG.recording.write_bytes(ONE_FRAME.recording.read_bytes()[:HEADER_BYTES])
    os.truncate(LONG.recording, HEADER_BYTES + 10 * GIB)
    print("\n| peak resident memory, MB | file | pipe |\n|---|--:|--:|")
    for label, job in ("1 GiB", MAIN), ("10 GiB", LONG):
        cells = (f"{Twite(job, piped=piped).peak_megabytes():.1f}" for piped in (False, True))
        print(f"| {label} | {' | '.join(cells)} |")


def print_machine() -> None:
    command = [str(TWITE), "spectrum", str(ONE_FRAME.recording), "-o", os.devnull, "--json"]
    isa = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["isa"]
    versions = ", ".join(peer.run_for_version()[1] for peer in peers_of(ONE_FRAME))
    print(f"{cpu_name()}, {isa}; {versions}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--main-only", action="store_true", help="only 262144 channels, no memory")
    options = parser.parse_args()
    cases = [case for case in CASES if case.twite.job == MAIN or not options.main_only]
    WORK.mkdir(exist_ok=True)
    try:
        print(f"writing recordings in {WORK.relative_to(BUILD.parent)}", file=sys.stderr)
        for kind in sorted({case.twite.job.kind for case in cases}):
            synthesize(Job(kind), GIB)
        synthesize(ONE_FRAME, 2 * MAIN_CHANNELS)
        os.sync()
        contenders = in_turn(cases)
        print("planning FFTW, and checking every result", file=sys.stderr)
        check_results(contenders)
        times = take_times([Twite(ONE_FRAME), *contenders], options.rounds)
        print_machine()
        print_speeds(cases, times)
        if not options.main_only:
            print_memory()
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
