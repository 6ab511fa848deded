"""Synthesises the designs for UltraScale+, and estimates a roofline: docs/performance-systems.md.

Nothing is placed or routed, so the clock is an assumption.
"""

import argparse
import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from contenders import BUILD, TWITE

SOURCES = sorted(str(path) for path in (BUILD.parent / "rtl").rglob("*.v"))
# A link's cost is the difference between two chains.
DESIGNS = {
    "FFT core, 1024 points, 2 lanes": ("twite_fft", {"LOG_LANES": 1, "LOG_POINTS": 10}),
    "FFT core, 4096 points, 4 lanes": ("twite_fft", {"LOG_LANES": 2, "LOG_POINTS": 12}),
    "the same in its shell": ("twite_accelerator", {"KERNEL": 0}),
    "f32 chain of 2 links, in its shell": ("twite_accelerator", {"KERNEL": 1, "LINKS": 2}),
    "f32 chain of 10 links, in its shell": ("twite_accelerator", {"KERNEL": 1, "LINKS": 10}),
    "f64 chain of 2 links, in its shell": ("twite_accelerator", {"KERNEL": 2, "LINKS": 2}),
    "f64 chain of 10 links, in its shell": ("twite_accelerator", {"KERNEL": 2, "LINKS": 10}),
}
# The LUTs that a cell takes, as logic or as memory.
LUTS = {
    **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
    **{"INV": 1, "SRL16E": 1, "SRLC32E": 1, "RAM32X1S": 1, "RAM64X1S": 1, "RAM128X1S": 2},
    **{"RAM256X1S": 4, "RAM512X1S": 8, "RAM32X1D": 2, "RAM64X1D": 2, "RAM128X1D": 4},
    **{"RAM256X1D": 8, "RAM32M": 4, "RAM64M": 4, "RAM32M16": 8, "RAM64M8": 8},
    **{"RAM64X8SW": 8, "RAM32X16DR8": 8},
}
OTHER_CELLS = re.compile(r"BUFG|CARRY\d|MUXF\d|FD[CPRS]E|DSP48E2|RAMB(18|36)E2")
PUBLISHED = {"f32": (172.6, 487, 1.4), "f64": (63.5, 179, 2.8)}


@dataclass(frozen=True)
class Cost:
    dsps: int
    luts: int
    flip_flops: int
    rams: float


def synthesise(top: str, parameters: dict[str, int]) -> Cost:
    settings = " ".join(f"-set {name} {value}" for name, value in parameters.items())
    with tempfile.NamedTemporaryFile("r") as report:
        script = f"chparam {settings} {top}; synth_xilinx -family xcup -top {top} -noiopad"
        command = ["yosys", "-p", f"{script}; tee -o {report.name} stat", *SOURCES]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        totals = report.read().rsplit("Number of cells:", 1)[1]
    cells = {name: int(count) for name, count in re.findall(r"^ +(\S+) +(\d+)$", totals, re.M)}
    unknown = [name for name in cells if name not in LUTS and not OTHER_CELLS.fullmatch(name)]
    if unknown:
        raise SystemExit(f"{top} has latches, or other cells that are not counted: {unknown}")
    return Cost(
        cells.get("DSP48E2", 0),
        sum(count * LUTS.get(name, 0) for name, count in cells.items()),
        sum(count for name, count in cells.items() if name.startswith("FD")),
        cells.get("RAMB36E2", 0) + cells.get("RAMB18E2", 0) / 2,
    )


def numbers_per_clock(megahertz: float) -> dict[str, float]:
    """What the simulated chains sustain, their start and their end included."""
    command = [str(TWITE), "roofline", "--device", f"fpga-sim:mhz={megahertz:g}", "--json"]
    trials = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["trials"]
    return {
        trial["precision"]: 1e3 * trial["gflops"] / trial["flops_per_element"] / megahertz
        for trial in trials
    }


def print_estimate(costs: dict[str, Cost], dsps: int, luts: int, megahertz: float) -> None:
    print(f"\nAn estimate for {dsps} DSPs and {luts} LUTs at {megahertz:g} MHz:\n")
    header = ["", "DSPs a link", "LUTs a link", "links by DSPs", "GFLOPS", "links by LUTs"]
    header += ["GFLOPS", "GB/s", "published links", "GFLOPS", "GB/s"]
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for precision, rate in numbers_per_clock(megahertz).items():
        short, long = (costs[f"{precision} chain of {n} links, in its shell"] for n in (2, 10))
        link_dsps, link_luts = (long.dsps - short.dsps) / 8, (long.luts - short.luts) / 8
        cells = [precision, f"{link_dsps:.0f}", f"{link_luts:.0f}"]
        for links in (dsps - short.dsps) // link_dsps + 2, (luts - short.luts) // link_luts + 2:
            cells += [f"{links:.0f}", f"{2 * links * rate * megahertz / 1e3:.1f}"]
        gflops, published_links, gbs = PUBLISHED[precision]
        cells += [f"{int(precision[1:]) / 4 * rate * megahertz / 1e3:.1f}"]
        print(f"| {' | '.join(cells)} | {published_links} | {gflops} | {gbs} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dsps", type=int, default=2520, help="default: the XCZU9EG's")
    parser.add_argument("--luts", type=int, default=274080, help="default: the XCZU9EG's")
    parser.add_argument("--mhz", type=float, default=200, help="default: the paper's")
    options = parser.parse_args()
    print(subprocess.check_output(["yosys", "-V"], text=True))
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda design: synthesise(*design), DESIGNS.values())
        costs = dict(zip(DESIGNS, results, strict=True))
    print("| design | DSP48E2 | LUTs | flip-flops | RAMB36 |\n|---|--:|--:|--:|--:|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.dsps} | {cost.luts} | {cost.flip_flops} | {cost.rams:g} |")
    print_estimate(costs, options.dsps, options.luts, options.mhz)


if __name__ == "__main__":
    main()
