"""Runs a build's C tests on every tier and, if asked, the Python tests. Ends with one count."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def summary(counts):
    return ", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "failed", "skipped"))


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
    counts = Counter()
    for verdict, rest in re.findall(r"^(ok|not ok) \d+(.*)", result.stdout, re.MULTILINE):
        counts["skipped" if "# SKIP" in rest else "passed" if verdict == "ok" else "failed"] += 1
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)", result.stdout, re.MULTILINE)))
    if not counts["failed"] and (result.returncode != 0 or not 0 < planned == counts.total()):
        counts["failed"] += 1
    name = f"{program.name} on {tier}" if tier else program.name
    lines = result.stdout.splitlines()
    shown = [line for line in lines if "# SKIP" in line or (counts["failed"] and line[:2] != "ok")]
    print("\n".join([f"{name} -> {summary(counts)}", *shown]), flush=True)
    return counts


def run_pytest(build, launcher, arguments):
    report = build / "pytest.xml"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "-rsfE", f"--junitxml={report}", *arguments]
    environment = {**os.environ, "TWITE_BUILD": str(build)}
    status = subprocess.run([*launcher, *command], env=environment).returncode
    counts = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        tags = {child.tag for child in case}
        failed = tags & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in tags else "passed"] += 1
    counts["failed"] = counts["failed"] or int(status != 0)
    return counts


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
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = sum(pool.map(lambda run: run_program(*run), runs), Counter())
    if options.pytest is not None:
        counts += run_pytest(options.build, options.launcher, options.pytest)
    print(summary(counts))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
