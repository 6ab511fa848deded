"""Times Twite's FFT beside FFTW, IPP and MKL, prints the tables of docs/performance.md, and plots.

The libraries take turns in each round. A ratio is the median over the rounds.
"""

import argparse
import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from ctypes import c_void_p
from pathlib import Path

import numpy as np
from contenders import BUILD
from fft_libraries import Call, Fftw, Library, Problem, Twite, address, find_peers
from fft_plot import plot
from fft_race import Race, check_result, fill_with_noise, race, take_turns
from machine import cpu_name

GIB = 1 << 30
OTHER_SHAPES = [(1000,), (1920,), (44100,), (3240000,), (10007,), (1024, 1024), (1080, 1920)]
ODD_LENGTHS = [315, 1001, 2187, 11025, 59049, 531441, 10007]


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print(f"|---|{'--:|' * (len(titles) - 1)}")


def with_range(values: list[float], digits: int = 2) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"**{middle:.{digits}f}** ({low:.{digits}f} to {high:.{digits}f})"


def run_table(
    title: str, problems: list[Problem], libraries: list[Library], rounds: int
) -> list[Race]:
    names = [library.name for library in libraries]
    print_head(f"{title}, GFLOPS", *names, "Twite over the fastest")
    races = []
    for problem in problems:
        result = race(problem, libraries, rounds)
        speeds = (f"{result.gflops(name):.1f}" if name in result.seconds else "-" for name in names)
        label = " x ".join(map(str, problem.shape))
        print_row(label, *speeds, with_range(result.ratios(result.fastest_peer())))
        races.append(result)
    return races


def print_summary(groups: dict[str, list[Race]], system: str) -> None:
    print_head("Twite's speed", "over the fastest peer", "least", f"over the {system}", "least")
    for title, races in groups.items():
        cells = []
        for ratios in [r.ratio(r.fastest_peer()) for r in races], [r.ratio(system) for r in races]:
            cells += [f"**{statistics.geometric_mean(ratios):.2f}**", f"{min(ratios):.2f}"]
        print_row(title, *cells)


def print_batches(twite: Twite, rounds: int) -> None:
    print_head("1 GiB, out of place", "Twite, GB/s", "memcpy, GB/s", "% of memcpy")
    for length in 1024, 4096:
        problem = Problem((length,), batch=GIB // 8 // length)
        source, target = problem.arrays()
        fill_with_noise(source)
        call = twite.plan(problem, source, target)
        check_result(twite.name, call, problem, source, target)
        copy = Call(ctypes.CDLL(None).memcpy, (address(target), address(source), c_void_p(GIB)))
        seconds = take_turns({"Twite": call, "memcpy": copy}, rounds)
        call.close()
        speeds = (f"{GIB / statistics.median(times) / 1e9:.1f}" for times in seconds.values())
        shares = [100 * ratio for ratio in Race(problem, seconds).ratios("memcpy")]
        print_row(f"{length} points", *speeds, with_range(shares, 0))


def print_odd_lengths(twite: Twite, rounds: int) -> None:
    print_head("a real length's time over a complex one's", *map(str, ODD_LENGTHS))
    for double in False, True:
        cells = []
        for length in ODD_LENGTHS:
            calls, kept = {}, []
            for name in "real", "complex":
                problem = Problem((length,), name == "real", double)
                source, target = problem.arrays()
                fill_with_noise(source)
                calls[name] = twite.plan(problem, source, target)
                check_result(twite.name, calls[name], problem, source, target)
                kept.append((source, target))
            seconds = take_turns(calls, rounds)
            for call in calls.values():
                call.close()
            cells.append(f"{np.median(np.divide(seconds['real'], seconds['complex'])):.2f}")
        print_row("double" if double else "float", *cells)


def planning_seconds(plan: Callable[..., Call], *arguments: object) -> float:
    start = time.perf_counter()
    call = plan(*arguments)
    seconds = time.perf_counter() - start
    call.close()
    return seconds


def print_planning(twite: Twite, fftw: Fftw) -> None:
    print_head("planning", "Twite with its workspace, ms", f"{fftw.name}, ms", "ratio")
    for length in 4096, 1 << 20:
        problem = Problem((length,))
        arguments = (problem, *problem.arrays())
        ours, theirs = [], []
        for _ in range(3):
            fftw.function(problem, "forget_wisdom")()
            theirs.append(planning_seconds(fftw.measure, *arguments))
            ours.append(planning_seconds(twite.plan, *arguments))
        cells = (f"{1e3 * statistics.median(seconds):.2f}" for seconds in (ours, theirs))
        print_row(f"{length} points", *cells, with_range(list(np.divide(theirs, ours)), 0))


def print_threads(rounds: int) -> None:
    print_head("threads", "one, GFLOPS", "two, GFLOPS", "ratio")
    two = Twite(threads=2)
    two.name = "two"
    for problem in Problem((1 << 20,)), Problem((1024, 1024)), Problem((1024,), batch=1024):
        result = race(problem, [Twite(), two], rounds)
        label = " x ".join(map(str, problem.shape)) + ", a batch" * (problem.batch > 1)
        speeds = (f"{result.gflops(name):.1f}" for name in result.seconds)
        print_row(label, *speeds, with_range([1 / ratio for ratio in result.ratios("two")]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument(
        "--most-bits", type=int, default=22, help="log2 of the largest power of two"
    )
    parser.add_argument("--plot", type=Path, default=BUILD / "fft-speed.png")
    options = parser.parse_args()
    twite = Twite()
    peers = find_peers(cpu_name())
    system = peers[0]
    assert isinstance(system, Fftw)
    libraries: list[Library] = [twite, *peers]
    print("FFTW takes many minutes to plan, the first time on a CPU.", file=sys.stderr)
    print(f"{cpu_name()}; " + "; ".join(f"{each.name}: {each.version}" for each in libraries))

    curves = {}
    for precision in "float", "double":
        for kind in "complex", "real":
            problems = [
                Problem((1 << bits,), kind == "real", precision == "double")
                for bits in range(6, options.most_bits + 1)
            ]
            title = f"{precision}, {kind}"
            curves[title] = run_table(title, problems, libraries, options.rounds)
    problems = [Problem(shape) for shape in OTHER_SHAPES]
    others = run_table("float, complex", problems, libraries, options.rounds)
    both = {p: curves[f"{p}, complex"] + curves[f"{p}, real"] for p in ("float", "double")}
    print_summary({**curves, **both, "other sizes": others}, system.name)
    print_odd_lengths(twite, options.rounds)
    print_batches(twite, options.rounds)
    print_planning(twite, system)
    print_threads(options.rounds)
    plot(curves, f"One thread of {cpu_name()}, {twite.version}", options.plot)
    print(f"\nThe plot is {options.plot}")


if __name__ == "__main__":
    main()
