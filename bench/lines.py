"""Times --band, and measures the memory of `plot`, for docs/performance.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import time

import numpy as np
from contenders import TWITE, WORK
from machine import cpu_name, ratio_with_range

BLOCK_BYTES, BLOCKS, COARSE = 1 << 27, 8, 64
PLOTTED_BYTES = 10**10

JOBS = [
    "-o out.fil --channels 1024 --integrate 512",
    "-o out.fil --channels 65536 --integrate 16",
    "-o out.h5 --channels 65536 --integrate 16",
    "-o out.h5 --channels 1024 --integrate 512",
]

# The coarse channels are 3 MHz wide, from 1404 MHz up.
BANDS = ["", "--band 1434M:1445.999999M"]


def write_guppi() -> None:
    keys = {"BACKEND": "'GUPPI'", "OBSNCHAN": COARSE, "NPOL": 4, "NBITS": 8, "OBSFREQ": 1500}
    keys |= {"OBSBW": 3 * COARSE, "TBIN": 1 / 3e6, "BLOCSIZE": BLOCK_BYTES, "PKTFMT": "'1SFA'"}
    data = np.random.default_rng(0).integers(-40, 40, BLOCK_BYTES, np.int8).tobytes()
    with (WORK / "in.raw").open("wb") as file:
        for block in range(BLOCKS):
            fields = keys | {"PKTSIZE": 8192, "PKTIDX": block * BLOCK_BYTES // 8192}
            cards = [f"{key:8}= {value}" for key, value in fields.items()]
            file.write("".join(card.ljust(80) for card in [*cards, "END"]).encode() + data)
    os.sync()


def seconds_for(flags: str) -> float:
    """The last run's output goes first, so that no run pays for freeing another's."""
    for earlier in WORK.glob("out.*"):
        earlier.unlink()
    command = f"{TWITE} spectrum in.raw --force --threads 1 {flags}".split()
    start = time.perf_counter()
    subprocess.run(command, cwd=WORK, capture_output=True, check=True)
    return time.perf_counter() - start


def time_bands(rounds: int) -> None:
    print("| flags | whole, ms | 4 of 64, ms | times as fast |\n|---|--:|--:|---|")
    for flags in JOBS:
        pairs = [[seconds_for(f"{flags} {band}") for band in BANDS] for _ in range(rounds)]
        whole, part = map(list, zip(*pairs, strict=True))
        times = " | ".join(f"{1e3 * statistics.median(own):.0f}" for own in (whole, part))
        print(f"| `{flags}` | {times} | {ratio_with_range(whole, part)} |")


def measure_plots() -> None:
    """Each file repeats the spectra of the recording, after their header."""
    print("\n| `plot` of 10 GB | seconds | MB |\n|---|--:|--:|")
    for channels, flags in (1 << 19, ""), (64, ""), (64, "--dm 50"):
        seconds_for(f"--channels {channels} --integrate 8 -o big.fil")
        content = (WORK / "big.fil").read_bytes()
        spectra = content[content.index(b"HEADER_END") + len("HEADER_END") :]
        with (WORK / "big.fil").open("ab") as file:
            while file.tell() < PLOTTED_BYTES:
                file.write(spectra)
        command = f"/usr/bin/time -f %e,%M {TWITE} plot big.fil -o big.png --force {flags}".split()
        said = subprocess.run(command, cwd=WORK, capture_output=True, check=True, text=True).stderr
        seconds, kilobytes = map(float, said.split()[-1].split(","))
        name = f"{COARSE * channels} channels {flags}".strip()
        print(f"| {name} | {seconds:.0f} | {kilobytes * 1024 / 1e6:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    WORK.mkdir(exist_ok=True)
    try:
        write_guppi()
        print(f"{cpu_name()}\n")
        time_bands(rounds)
        measure_plots()
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
