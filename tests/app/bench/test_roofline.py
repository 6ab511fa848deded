"""twite roofline. Its figures are compared with likwid's in the benchmark, not here."""

import json
import math
import os
import platform
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from command import BUILD, assert_refused, report, start, twite, wait_until
from meters import advancing_rapl
from PIL import Image

QUICK = "roofline --seconds 0.05"


@pytest.fixture(autouse=True)
def _no_meter(stand_in_nvml):
    Path("sys").mkdir()


@pytest.mark.unsanitized
def test_the_roofs_fall_and_no_kernel_is_above_its_own():
    result = report("roofline --threads 1 --sysfs-root sys --plot roofs.png")
    bandwidths = result["bandwidth_gbs"]
    assert list(bandwidths) == ["L1", "L2", "L3", "DRAM"]
    levels = [level for level, size in result["cache_bytes"].items() if size] + ["DRAM"]
    roofs = [bandwidths[level] for level in levels]
    assert roofs == sorted(roofs, reverse=True)
    assert roofs[0] > roofs[1] > 0
    assert result["peak_gflops"]["f32"] > result["peak_gflops"]["f64"] > 0
    assert len(result["points"]) >= 6
    ceiling = result["fma_add_gflops"]["f32"] or result["peak_gflops"]["f32"]
    for point in result["points"]:
        roof = min(ceiling, point["intensity"] * bandwidths[point["level"]])
        assert point["share"] == pytest.approx(point["gflops"] / roof)
        assert point["share"] < 1, point
    assert Image.open("roofs.png").size == (1100, 640)


def test_each_roof_is_the_best_of_a_sweep_over_flops_and_working_sets():
    result = report(f"{QUICK} --threads 2 --sysfs-root sys")
    trials = result["trials"]
    for precision, peak in result["peak_gflops"].items():
        alone = [t for t in trials if t["precision"] == precision and t["kernel"] != "fma+add"]
        assert peak == max(trial["gflops"] for trial in alone)
    in_memory = [trial for trial in trials if trial["level"] == "DRAM"]
    assert result["bandwidth_gbs"]["DRAM"] == max(trial["gbs"] for trial in in_memory)
    assert {trial["flops_per_element"] for trial in in_memory} == {2 << i for i in range(10)}
    assert in_memory[0]["working_set_bytes"] > 3 * max(filter(None, result["cache_bytes"].values()))
    for trial in in_memory:
        moved = {"read": 4, "combine": 12}.get(trial["kernel"], 8)
        assert trial["gflops"] / trial["gbs"] == pytest.approx(trial["flops_per_element"] / moved)
    assert result["gflops_per_watt"] == {"f32": None, "f64": None}
    assert result["energy"] is None
    assert result["busy"] == any("the machine was busy, so" in note for note in result["notes"])


def innermost_loop(path, function):
    listing = subprocess.check_output(
        ["objdump", "--no-show-raw-insn", f"--disassemble={function}", path], text=True
    )
    code = {int(at, 16): text for at, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.MULTILINE)}
    jumps = [(at, re.match(r"j\w+ +(\w+) <", text)) for at, text in code.items()]
    spans = [(int(jump[1], 16), at) for at, jump in jumps if jump]
    loops = [[text for at, text in code.items() if first <= at <= last] for first, last in spans]
    return min((loop for loop in loops if "fmadd" in "".join(loop)), key=len)


@pytest.mark.unsanitized
@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86 instructions")
@pytest.mark.parametrize(("precision", "suffix"), [("float", "ps"), ("double", "pd")])
@pytest.mark.parametrize(
    ("isa", "register", "function", "fmas", "additions"),
    [
        ("avx2", "ymm", "chain_store", 14, 0),
        ("avx2", "ymm", "chain_mixed", 8, 6),
        ("avx512", "zmm", "chain_store", 24, 0),
        ("avx512", "zmm", "chain_mixed", 12, 12),
    ],
)
def test_the_generated_loop_holds_the_fmas_that_are_counted(
    precision, suffix, isa, register, function, fmas, additions
):
    folder = BUILD / f"src/CMakeFiles/tw_measure_{isa}_{precision}.dir"
    loop = innermost_loop(folder / "measure/roofline/chain_kernels.c.o", function)
    operands = rf"{suffix} +%{register}\d+,%{register}\d+,%{register}(\d+)"
    fused = re.findall(rf"vfmadd\d+{operands}", "\n".join(loop))
    added = re.findall(rf"vadd{operands}", "\n".join(loop))
    assert (len(fused), len(added), len({*fused, *added})) == (fmas, additions, fmas + additions)
    assert len(loop) <= fmas + additions + 3


def test_a_users_points_are_placed_and_their_names_stay_text():
    points = "--point 'a:b <&> é:2.4G:800MB:1h' --point wild:1e24:1e-12:1e-12"
    result = report(f"{QUICK} --threads 1 --sysfs-root sys {points} --plot roofs.svg")
    slow, wild = (point for point in result["points"] if point["source"] == "user")
    assert (slow["name"], slow["level"]) == ("a:b <&> é", "DRAM")
    assert (slow["intensity"], slow["gflops"]) == pytest.approx((3, 2.4 / 3600))
    assert wild["share"] > 1
    assert any(note.startswith("wild: lies above its roof") for note in result["notes"])
    assert "<svg" in Path("roofs.svg").read_text()
    high_pass = next(point for point in result["points"] if "high-pass" in point["name"])
    assert high_pass["intensity"] == pytest.approx((5 * math.log2(1920 * 1080) + 1) / 8)


def test_every_point_above_its_roof_is_named():
    names = [f"wild{number}" for number in range(6)]
    points = " ".join(f"--point {name}:1e24:1:1" for name in names)
    notes = report(f"{QUICK} --threads 1 --sysfs-root sys {points}")["notes"]
    assert [note.partition(": lies above its roof")[0] for note in notes[-6:]] == names


def test_a_meter_adds_gflops_per_watt():
    with advancing_rapl(Path("sys"), 40):
        result = report("roofline --seconds 0.6 --threads 1 --sysfs-root sys --idle 0")
    for precision, peak in result["energy"].items():
        assert 10 < peak["watts"] < 160
        assert result["gflops_per_watt"][precision] == pytest.approx(peak["gflops"] / peak["watts"])
    assert result["dynamic_gflops_per_watt"] == {"f32": None, "f64": None}


@pytest.mark.unsanitized
def test_a_terminal_shows_progress_and_tables():
    ours, theirs = pty.openpty()
    text = twite(f"{QUICK} --sysfs-root sys").stdout.decode()
    assert re.search(r"f32 +[\d.]+", text)
    assert re.search(r"DRAM +- +[\d.]+", text)
    with start(f"{QUICK} --sysfs-root sys --json", stderr=theirs) as process:
        os.close(theirs)
        assert b"%  roofs" in os.read(ours, 200)
        assert json.loads(process.communicate(timeout=120)[0])["interrupted"] is False
    os.close(ours)


def test_an_interrupt_during_the_sweep_leaves_no_plot():
    with start("roofline --seconds 100 --sysfs-root sys --plot roofs.png") as process:
        wait_until(Path("roofs.png.part").exists)
        process.send_signal(signal.SIGINT)
        assert b"interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    assert not list(Path().glob("roofs*"))


@pytest.mark.parametrize(
    "point",
    ["a:1:2", ":1:2:3", "a:0:2:3", "a:1:-2:3", "a:1:2:nan", "a:1:2:3x", "a" * 200 + ":1:2:3"],
)
def test_a_point_that_cannot_be_read(point):
    assert_refused(["roofline", "--point", point], 2, "--point", "NAME:FLOPS:BYTES:SECONDS")


def test_refusals_come_before_the_measurement():
    slow = "roofline --seconds 1h"
    Path("old.png").write_text("kept")
    assert_refused(f"{slow} --plot old.png", 1, "--force")
    assert_refused(f"{slow} --plot roofs.gif", 2, ".png, .svg or .pdf")
    assert_refused(slow + " --point a:1:2:3" * 33, 2, "32 points")
    assert_refused("roofline --seconds 2h", 2, "--seconds", "3600")
    assert_refused(slow, 2, "TWITE_ISA", env={**os.environ, "TWITE_ISA": "mmx"})
