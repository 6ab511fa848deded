"""Compares the roofs with likwid-bench's on x86-64, for docs/performance-systems.md.

The two take turns in each round. A ratio is the median over the rounds, with its range.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from typing import Any

from contenders import BUILD, TWITE
from machine import cpu_name

# likwid's name for the instruction set and for its FMA, and the most flops a cycle in float.
TIERS = {"generic": ("sse", "", 16), "avx2": ("avx", "_fma", 32), "avx512": ("avx512", "_fma", 64)}
# likwid gives the mean of a run, so a short one is its best shot on a busy machine.
RUN_SECONDS = 0.1


def likwid(kernel: str, working_set: int, threads: int, per_byte: float, giga: float) -> float:
    """GFLOPS or GB/s. `giga` and `per_byte` are rough figures, which set the length of the run."""
    iterations = max(10, int(RUN_SECONDS * giga * 1e9 / per_byte / working_set))
    group = f"N:{working_set // 1000}kB:{threads}"
    command = ["likwid-bench", "-t", kernel, "-W", group, "-i", str(iterations)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    unit = "MFlops/s" if kernel.startswith("peakflops") else "MByte/s"
    return float(re.findall(rf"{unit}:\s+([\d.]+)", text)[0]) / 1e3


def one_round(threads: int) -> tuple[dict[str, Any], dict[str, tuple[float, float, str]]]:
    """Ours, theirs and their kernel, for each roof. Of their three accesses the best counts."""
    command = [str(TWITE), "roofline", "--threads", str(threads), "--json"]
    ours = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    isa, fma, _ = TIERS[ours["isa"]]
    pairs = {}
    for precision, prefix, per_byte in ("f32", "peakflops_sp", 7.5), ("f64", "peakflops", 3.75):
        peak, kernel = ours["peak_gflops"][precision], f"{prefix}_{isa}{fma}"
        theirs = likwid(kernel, 16000 * threads, threads, per_byte, peak)
        pairs[f"{precision}, GFLOPS"] = (peak, theirs, kernel)
    for level, roof in ours["bandwidth_gbs"].items():
        if roof is None:
            continue
        trials = [t for t in ours["trials"] if t["level"] == level and t["flops_per_element"] == 2]
        size = max(trials, key=lambda trial: trial["gbs"])["working_set_bytes"]
        kernels = f"load_{isa}", f"update_{isa}", f"daxpy_{isa}{fma}"
        theirs, kernel = max((likwid(each, size, threads, 1.5, roof), each) for each in kernels)
        pairs[f"{level}, GB/s"] = (roof, theirs, kernel)
    return ours, pairs


def compare(threads: int, rounds: int) -> None:
    results = defaultdict(list)
    clocks = []
    for _ in range(rounds):
        clocks.append(float(subprocess.check_output([BUILD / "clock_rate"])))
        ours, pairs = one_round(threads)
        for name, pair in pairs.items():
            results[name].append(pair)
    print(f"\n| {threads} thread{'s' * (threads > 1)} | Twite | likwid | ratio | its kernel |")
    print("|---|--:|--:|---|---|")
    for name, runs in results.items():
        mine, theirs, kernels = zip(*runs, strict=True)
        ratios = [a / b for a, b in zip(mine, theirs, strict=True)]
        print(
            f"| {name} | {statistics.median(mine):.1f} | {statistics.median(theirs):.1f} | "
            f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f}) | "
            f"`{statistics.mode(kernels)}` |"
        )
    most = TIERS[ours["isa"]][2]
    per_cycle = max(peak for peak, _, _ in results["f32, GFLOPS"]) / threads / max(clocks)
    print(f"\nAt {max(clocks):.2f} GHz, the best peak is {per_cycle:.1f} of {most} flops a cycle.")
    if per_cycle > 1.01 * most:
        sys.exit("That is more than the CPU can do.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    print(cpu_name())
    for threads in options.threads:
        compare(threads, options.rounds)


if __name__ == "__main__":
    main()
