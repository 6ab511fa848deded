"""Runs each libFuzzer target of a build, from the same seeds and with a fixed random seed.

An input that fails is kept in the build's fuzz-findings folder.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS


def fuzz(program, findings, limit):
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS[program.name]()):
            (corpus / str(number)).write_bytes(seed)
        options = ["-seed=1", "-timeout=20", "-max_len=16384", "-reload=0", limit]
        result = subprocess.run(
            [program, *options, f"-artifact_prefix={findings / program.name}-", corpus],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", result.stderr, re.MULTILINE)
    if result.returncode == 0 and done:
        print(f"{program.name}: {done[1]} inputs, {done[2]} edges, nothing found", flush=True)
        return True
    print(f"{program.name}: FAILED", *result.stderr.splitlines()[-60:], sep="\n", flush=True)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=int, help="for each target, in place of 20000 inputs")
    parser.add_argument("--targets", nargs="+", choices=SEEDS, default=list(SEEDS))
    options = parser.parse_args()
    findings = options.build / "fuzz-findings"
    findings.mkdir(exist_ok=True)
    limit = f"-max_total_time={options.seconds}" if options.seconds else "-runs=20000"
    programs = [options.build / "fuzzers" / name for name in options.targets]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda program: fuzz(program, findings, limit), programs))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
