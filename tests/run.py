"""Runs a build's C tests on every tier and, if asked, the Python tests. Ends with one count.

The tests share out among all CPUs. Before the count come the skips, by their reason.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

CPUS = len(os.sched_getaffinity(0))
TIER_FLAGS = {"neon": "asimd", "avx2": "avx2", "avx512": "avx512bw"}
KNOWN_LEAKS = Path(__file__).resolve().with_name("leaks.supp")
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1",
    "LSAN_OPTIONS": f"suppressions={KNOWN_LEAKS}:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:allocator_may_return_null=1",
}


def native_tiers():
    """A tier that the CPU lacks would run as the one below it."""
    flags = Path("/proc/cpuinfo").read_text().split()
    return ["generic", *(tier for tier, flag in TIER_FLAGS.items() if flag in flags)]


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skips: Counter[str] = field(default_factory=Counter)  # By reason.

    def __add__(self, other):
        return Tally(
            self.passed + other.passed, self.failed + other.failed, self.skips + other.skips
        )

    def __str__(self):
        return f"{self.passed} passed, {self.failed} failed, {self.skips.total()} skipped"


def run_program(program, tier, launcher):
    """The programs speak TAP. One that dies, or runs fewer tests than it planned, has failed."""
    environment = {**os.environ, "TWITE_ISA": tier, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    result = subprocess.run(
        [*launcher, program],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=600,
    )
    tally = Tally()
    verdicts = re.findall(r"^(ok|not ok) \d+(.*)", result.stdout, re.MULTILINE)
    for verdict, rest in verdicts:
        if "# SKIP" in rest:
            tally.skips[f"{program.name}: {rest.partition('# SKIP')[2].strip()}"] += 1
        elif verdict == "ok":
            tally.passed += 1
        else:
            tally.failed += 1
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)", result.stdout, re.MULTILINE)))
    if not tally.failed and (result.returncode != 0 or not 0 < planned == len(verdicts)):
        tally.failed += 1
    if tally.failed:
        name = f"{program.name} on {tier}" if tier else program.name
        shown = [line for line in result.stdout.splitlines() if not line.startswith("ok")]
        print("\n".join([f"{name} -> {tally}", *shown]), flush=True)
    return tally


def run_pytest(build, launcher, arguments):
    report = build / "pytest.xml"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "-rfE", f"--junitxml={report}"]
    command += [f"--numprocesses={CPUS}", "--dist=worksteal", *arguments]
    # The idle threads of numpy's BLAS spin, on the CPUs that the other workers need.
    environment = {**os.environ, "TWITE_BUILD": str(build), "OPENBLAS_NUM_THREADS": "1"}
    status = subprocess.run([*launcher, *command], env=environment).returncode
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        if {child.tag for child in case} & {"failure", "error"}:
            tally.failed += 1
        elif (skip := case.find("skipped")) is not None:
            tally.skips[skip.get("message")] += 1
        else:
            tally.passed += 1
    tally.failed = tally.failed or int(status != 0)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--launcher", type=shlex.split, default=[], help="runs each program")
    parser.add_argument("--tiers", nargs="+", default=native_tiers())
    parser.add_argument(
        "--pytest", nargs=argparse.REMAINDER, help="also pytest, with these options"
    )
    options = parser.parse_args()
    os.environ.update(SANITIZER_OPTIONS)

    programs = sorted((options.build / "test-programs").iterdir())
    runs = [(program, tier, options.launcher) for program in programs for tier in options.tiers]
    print(f"Running {len(programs)} C test programs", flush=True)
    with ThreadPoolExecutor(CPUS) as pool:
        tally = sum(pool.map(lambda run: run_program(*run), runs), Tally())
    if options.pytest is not None:
        print(f"C: {tally}", flush=True)
        tally += run_pytest(options.build, options.launcher, options.pytest)
    for reason, count in tally.skips.most_common():
        print(f"{count:4} skipped: {reason}")
    print(tally)
    return 1 if tally.failed or not tally.passed else 0


if __name__ == "__main__":
    sys.exit(main())
