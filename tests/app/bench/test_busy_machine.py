"""Benchmarks beside other work. What counts as idle is tested in load.c."""

import os
import subprocess
import urllib.parse
from pathlib import Path

import pytest
from command import report, twite
from PIL import Image

QUICK = "--seconds 0.05 --sysfs-root sys"
WARNING = "Measured on a busy machine"
RED_IN_SVG = "rgb(80%,0%,0%)"


@pytest.fixture
def shared_cpu(stand_in_nvml):
    """Options that run a command on one CPU, which another process keeps busy."""
    Path("sys").mkdir()
    cpu = max(os.sched_getaffinity(0))

    def pin():
        os.sched_setaffinity(0, {cpu})

    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=pin) as rival:
        yield {"preexec_fn": pin}
        rival.kill()


def assert_marked(result):
    assert result["busy"] is True
    assert 0.1 < result["other_cpus"] <= 1
    assert any("the machine was busy, so" in note for note in result["notes"])


@pytest.mark.unsanitized
def test_a_roofline_is_marked_in_its_text_and_plot(shared_cpu):
    assert WARNING in twite(f"roofline {QUICK} --plot roofs.png", **shared_cpu).stdout.decode()
    colours = Image.open("roofs.png").convert("RGB").getcolors(1 << 20)
    assert any(red > 200 and green == blue < 60 for _, (red, green, blue) in colours)


@pytest.mark.unsanitized
def test_a_bench_is_marked_in_its_json_its_report_and_each_figure(shared_cpu):
    assert_marked(report(f"bench spectrum {QUICK} --html report.html", **shared_cpu))
    page = Path("report.html").read_text()
    assert WARNING in page
    figures = urllib.parse.unquote(page).replace(" ", "").split("data:image/svg+xml")[1:]
    assert [RED_IN_SVG in figure for figure in figures] == [True, True]


def test_an_offload_bench_is_marked(shared_cpu):
    flags = "--device coherent --batch 1Mi --seconds 0.2 --sysfs-root sys"
    assert_marked(report(f"bench offload {flags}", **shared_cpu))
