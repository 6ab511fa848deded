"""Threaded MPI beside Open MPI, two ranks beside one, and a projection: performance-systems.md.

The contenders take turns in each round. A ratio is the median over the rounds, with its range.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from contenders import BUILD, TWITE, WORK
from machine import cpu_name
from open_mpi import MPIRUN

Timer = Callable[[], float]


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def race(first: Timer, second: Timer, rounds: int) -> tuple[float, float, str]:
    """The median seconds of each, and how many times as long the first takes."""
    times = [(first(), second()) for _ in range(rounds)]
    medians = [statistics.median(each) for each in zip(*times, strict=True)]
    return medians[0], medians[1], spread([a / b for a, b in times])


def spread(ratios: Sequence[float]) -> str:
    return f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def exchange(program: Sequence[object], size: int, changed: bool) -> float:
    return float(output_of(*program, size, int(changed)))


def print_exchanges(rounds: int) -> None:
    ours = [BUILD / "threaded_exchange"]
    # With more ranks than slots allowed, Open MPI would neither bind them nor be sure to spin.
    bound = [word for word in MPIRUN if word != "--oversubscribe"] + ["--use-hwthread-cpus"]
    theirs = [*bound, "-n", "2", BUILD / "cluster_exchange"]
    print("| `MPI_Sendrecv_replace` | Twite, µs | GB/s | Open MPI, µs | GB/s | ratio |")
    print("|---|--:|--:|--:|--:|---|")
    for size, changed in (8, False), (1024, True), (65536, False), (65536, True), (1 << 20, True):
        timers = (partial(exchange, program, size, changed) for program in (theirs, ours))
        peer, own, ratio = race(next(timers), next(timers), rounds)
        cells = " | ".join(f"{1e6 * time:.3g} | {size / time / 1e9:.3g}" for time in (own, peer))
        print(f"| {size} bytes{', changed' if changed else ''} | {cells} | {ratio} |", flush=True)


def bench(ranks: int, seconds: float) -> dict[str, Any]:
    command = [TWITE, "bench", "mpi", "--ranks", ranks, "--seconds", seconds, "--json"]
    result = subprocess.run([str(word) for word in command], capture_output=True, check=True)
    return dict(json.loads(result.stdout))


def middle(parts: Sequence[dict[str, Any]], key: str) -> float:
    return float(statistics.median(math.nan if part[key] is None else part[key] for part in parts))


def print_models(runs: list[dict[str, Any]]) -> None:
    print("\n| model | latency, ns | a segment, ns | GB/s | worst misfit |\n|---|--:|--:|--:|--:|")
    for name in runs[0]["models"]:
        models = [run["models"][name] for run in runs]
        latency, segment, bandwidth, misfit = (middle(models, key) for key in models[0])
        cells = f"{latency:.0f} | {segment:.0f} | {bandwidth:.1f} | {misfit:.0%}"
        print(f"| {name} | {cells.replace('nan', '-')} |")


def print_kernels(runs: list[dict[str, Any]]) -> None:
    print("\n| kernel | one rank, ms | two, ms | speed-up | communication |\n|---|--:|--:|---|--:|")
    for kernels in zip(*(run["kernels"] for run in runs), strict=True):
        times = (f"{1e3 * middle(kernels, key):.3g}" for key in ("one_rank_seconds", "seconds"))
        cells = [*times, spread([kernel["speedup"] for kernel in kernels])]
        share = middle(kernels, "communication_share")
        print(f"| {kernels[0]['name']} | {' | '.join(cells)} | {share:.0%} |")


def print_projection(runs: list[dict[str, Any]]) -> None:
    """The counts are real, from runs on that many threads. Their costs are the model's."""
    direct = [run["models"]["direct"] for run in runs]
    latency, bandwidth = 1e-9 * middle(direct, "latency_ns"), 1e9 * middle(direct, "bandwidth_gbs")
    counted = {ranks: bench(ranks, 0.01)["kernels"] for ranks in (16, 1024)}
    print("\n| projection" + "".join(f" | {n}: messages | kB | speed-up" for n in counted) + " |")
    print("|---" + "|--:" * 3 * len(counted) + "|")
    for i, kernels in enumerate(zip(*(run["kernels"] for run in runs), strict=True)):
        alone = middle(kernels, "one_rank_seconds")
        if kernels[0]["name"] in ("corners", "spectrum"):
            continue
        cells = []
        for ranks, counts in ((ranks, each[i]) for ranks, each in counted.items()):
            hops = counts["messages"] + counts["collectives"] * 2 * math.log2(ranks)
            seconds = alone / ranks + hops * latency + counts["bytes"] / bandwidth
            cells += [counts["messages"], f"{counts['bytes'] / 1e3:.1f}", f"{alone / seconds:.0f}"]
        print(f"| {kernels[0]['name']} | {' | '.join(map(str, cells))} |")


def job_seconds(kind: str, ranks: int, arguments: Sequence[object]) -> float:
    if kind.startswith("--"):
        command = [TWITE, *arguments, kind, ranks]
    else:
        command = [*MPIRUN, "-n", ranks, BUILD / "twite-mpi", *arguments]
    return float(json.loads(output_of(*command, "--json", "--force"))["seconds"])


def print_commands(rounds: int) -> None:
    recording, picture = WORK / "noise.dada", WORK / "picture.npy"
    output_of(TWITE, "synth", "-o", recording, "--samples", 1 << 30)
    y, x = np.indices((2160, 3840))
    noise = np.random.default_rng(1).integers(0, 16, x.shape)
    np.save(picture, (((x + y // 2) // 37 + y // 29) % 3 * 48 + noise).astype(np.uint8))
    os.sync()
    jobs: dict[str, list[object]] = {
        "`spectrum`, 1 GiB": ["spectrum", recording, "-o", WORK / "out.npy", "--channels", 262144],
        "`image canny`, 4K": ["image", picture, os.devnull, "canny", "--output-format", "npy"],
    }
    print("\n| whole job | by | one, ms | two, ms | speed-up |\n|---|---|--:|--:|---|")
    for label, arguments in jobs.items():
        for kind in "--ranks", "mpirun", "--threads":
            timers = [partial(job_seconds, kind, ranks, arguments) for ranks in (1, 2)]
            one, two, ratio = race(timers[0], timers[1], rounds)
            print(f"| {label} | `{kind}` | {1e3 * one:.0f} | {1e3 * two:.0f} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print(f"{cpu_name()}; {output_of('mpirun', '--version').splitlines()[0]}\n")
    print_exchanges(rounds)
    runs = [bench(2, 2) for _ in range(rounds)]
    print_models(runs)
    print_kernels(runs)
    WORK.mkdir(exist_ok=True)
    try:
        print_commands(rounds)
    finally:
        shutil.rmtree(WORK)
    print_projection(runs)


if __name__ == "__main__":
    main()
