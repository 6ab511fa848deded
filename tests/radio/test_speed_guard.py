"""Counts the main job's instructions with callgrind. Unlike a time, a count does not depend on what
else the machine does.

After a change that is meant to move the counts, run this file as a script to record them.
"""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from command import BUILD, ROOT, TWITE, twite

pytestmark = pytest.mark.unsanitized

RECORD = ROOT / "tests/radio/instructions.json"
ARITHMETICS = ["f32", "q15"]
TOLERANCE = 0.05
# A tenth more work in one kernel is lost in the total, so each one above this share counts alone.
LEAST_SHARE = 0.01
FEW_FRAMES, MANY_FRAMES = 2, 10


def compiler():
    """Its name and major version, and the build type: what the counts depend on."""
    (settings,) = BUILD.glob("CMakeFiles/*/CMakeCCompiler.cmake")
    name, major = re.search(
        r'COMPILER_ID "(\w+)".*?COMPILER_VERSION "(\d+)', settings.read_text(), re.DOTALL
    ).groups()
    kind = re.search(r"CMAKE_BUILD_TYPE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    return f"{name} {major}, {kind}"


def instructions_by_function(arith, frames):
    twite(f"synth -o in.dada --samples {frames * 2**19} --force")
    callgrind = ["valgrind", "--quiet", "--tool=callgrind", "--callgrind-out-file=counts"]
    job = f"spectrum in.dada -o out.npy --force --channels 262144 --threads 1 --arith {arith}"
    # With `all`, the run would also save its mean so far, as often as the clock says.
    job += f" --integrate {frames}"
    summary = subprocess.check_output(
        [*callgrind, "--compress-strings=no", TWITE, *job.split(), "--json"],
        env={**os.environ, "TWITE_ISA": "avx2"},
    )
    assert json.loads(summary)["isa"] == "avx2"
    counts = Counter()
    # The line after `calls=` has the callee's cost, which is also listed under its own name.
    for line in re.sub(r"calls=.*\n.*\n", "", Path("counts").read_text()).splitlines():
        if line.startswith("fn="):
            function = re.split("[.']", line[3:])[0]  # Without the suffix of a clone or recursion.
        elif cost := re.fullmatch(r"[-+*\d]+ (\d+)", line):
            counts[function] += int(cost[1])
    return counts


def instructions_a_frame(arith):
    """The difference of two runs leaves out the start-up."""
    few, many = (instructions_by_function(arith, frames) for frames in (FEW_FRAMES, MANY_FRAMES))
    many.subtract(few)
    counts = {"total": many.total(), **dict(many.most_common())}
    return {name: count // (MANY_FRAMES - FEW_FRAMES) for name, count in counts.items()}


@pytest.mark.parametrize("arith", ARITHMETICS)
def test_the_main_job_takes_no_more_instructions(arith):
    record = json.loads(RECORD.read_text())
    if "avx2" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("the instruction counts are for AVX2")
    if compiler() != record["compiler"]:
        pytest.skip(f"the instruction counts are for {record['compiler']}, not {compiler()}")
    counts = instructions_a_frame(arith)
    changes = {name: counts.get(name, 0) / count - 1 for name, count in record[arith].items()}
    risen = [f"{name} {change:+.1%}" for name, change in changes.items() if change >= TOLERANCE]
    assert not risen, f"more instructions a frame than in {RECORD.name}"
    assert min(changes.values()) > -TOLERANCE, f"record the gain, to guard it too: {changes}"


if __name__ == "__main__":
    record = {"compiler": compiler()}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for arith in ARITHMETICS:
            counts = instructions_a_frame(arith)
            least = LEAST_SHARE * counts["total"]
            record[arith] = {name: count for name, count in counts.items() if count >= least}
    RECORD.write_text(json.dumps(record, indent=2) + "\n")
    print(RECORD.read_text())
