"""twite bench: what it counts, and its report."""

import html
import json
import os
import pty
import re
import signal
import urllib.request
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser
from pathlib import Path

import pytest
from command import ROOT, assert_refused, report, start, twite
from meters import advancing_rapl

QUICK = "--seconds 0.03 --sysfs-root sys"


@pytest.fixture(autouse=True)
def _no_meter(stand_in_nvml):
    Path("sys").mkdir()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.rows = [], []
        self.in_cell = False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.in_cell = tag in ("td", "th")
        if tag == "tr":
            self.rows.append([])
        if self.in_cell:
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, data):
        if self.in_cell:
            self.rows[-1][-1] += data


@pytest.mark.unsanitized
def test_every_kernel_has_its_figures_and_the_report_has_them_too():
    result = report(f"bench {QUICK} --threads 3 --html report.html")
    kernels = {kernel["name"]: kernel for kernel in result["kernels"]}
    assert {kernel["area"] for kernel in kernels.values()} == {"spectrum", "fft", "image"}
    counts = {name: (k["frame_flops"], k["frame_bytes"]) for name, k in kernels.items()}
    assert counts["spectrum-262144"] == (2**19 * (2.5 * 19 + 2), 2**19)
    assert counts["fft-4096"] == (5 * 4096 * 12, 2 * 8 * 4096)
    assert counts["rfft-524288-q15"] == (None, 2 * 2 * 2**19)
    assert counts["gaussian-f32"] == (6 * 1920 * 1080, 8 * 1920 * 1080)
    splits = {n: [(t["threads"], t["split"]) for t in k["throughput"]] for n, k in kernels.items()}
    across = [(threads, "across") for threads in (1, 2, 3)]
    assert splits["spectrum-1024"] == splits["fft-4096-batch"] == across
    assert sorted(splits["canny-u8"]) == sorted([*across, (2, "within"), (3, "within")])
    for kernel in kernels.values():
        latency = kernel["latency_us"]
        assert 0 < latency["median"] <= latency["p99"]
        assert latency["calls"] >= 100
        first = kernel["throughput"][0]
        rate = first["frames_per_second"]
        assert kernel["roofline"]["gbs"] == pytest.approx(rate * kernel["frame_bytes"] / 1e9)
        assert first["energy"] is first["ffts_per_joule"] is first["gflops_per_watt"] is None

    page = Page(Path("report.html").read_text())
    assert len(page.links) == 4
    for link in page.links:
        assert link.startswith("data:image/svg+xml,")
        with urllib.request.urlopen(link) as figure:
            assert ElementTree.parse(figure).getroot().tag.endswith("svg")
    assert ["figure", "their machine", "theirs, as published", "ours, 1 thread"] in page.rows
    assert ["FFT/J", "MPPA-256, 16 clusters", "107.42", "-"] in page.rows
    *_, theirs, ours = next(row for row in page.rows if row[0] == "Harris, Mpixel/s")
    measured = kernels["harris-f32"]["throughput"][0]["mpixels_per_second"]
    assert (theirs, float(ours)) == ("141.5", pytest.approx(measured, rel=0.006))
    cited = re.findall(r"^- (.*)", (ROOT / "docs/papers.md").read_text(), re.MULTILINE)
    assert len(cited) == 4
    assert all(paper in html.unescape(Path("report.html").read_text()) for paper in cited)


@pytest.mark.parametrize(
    ("area", "key"),
    [("spectrum", "ffts"), pytest.param("image", "mpixels", marks=pytest.mark.unsanitized)],
)
def test_a_meter_adds_work_per_joule(area, key):
    with advancing_rapl(Path("sys"), 40):
        options = "--seconds 0.3 --threads 1 --sysfs-root sys --idle 0.1"
        result = report(f"bench {area} {options} --html report.html")
    for kernel in result["kernels"]:
        (row,) = kernel["throughput"]
        work = row["frames"] * (kernel["frame_samples"] / 1e6 if area == "image" else 1)
        joules, dynamic = row["energy"]["joules"], row["energy"]["dynamic_joules"]
        assert row[f"{key}_per_joule"] == (pytest.approx(work / joules) if joules else None)
        above_idle = pytest.approx(work / dynamic) if dynamic and dynamic > 0.02 * joules else None
        assert row[f"dynamic_{key}_per_joule"] == above_idle
    assert any(kernel["throughput"][0]["gflops_per_watt"] for kernel in result["kernels"])
    assert "GFLOPS/W" in Path("report.html").read_text()


@pytest.mark.unsanitized
def test_one_area_as_text():
    text = twite(f"bench FFT {QUICK} --threads 2").stdout.decode()
    assert re.search(r"FFT 2\^20 +1 +\d[\d. ]+\n +2, within a frame +\d[\d. ]+\n +2, across", text)
    assert "99th percentile" in text
    assert "Canny" not in text


def test_an_interrupt_keeps_the_kernels_that_are_done():
    ours, theirs = pty.openpty()
    with start("bench --seconds 1 --sysfs-root sys --json --html r.html", stderr=theirs) as process:
        shown = b""
        while b"q15" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=120)[0])
    os.close(ours)
    os.close(theirs)
    assert process.returncode == -signal.SIGINT
    assert result["interrupted"]
    assert 1 <= len(result["kernels"]) < 19
    assert "interrupted after" in Path("r.html").read_text()


def test_refusals_come_before_the_measurement():
    Path("old.html").write_text("kept")
    assert_refused("bench --seconds 1h --html old.html", 1, "--force")
    assert_refused("bench --seconds 1h images", 2, "spectrum, fft or image")
