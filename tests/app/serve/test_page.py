"""The live page, in headless Chromium."""

import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from command import ROOT, start, wait_until
from live import PORT, URL, page_of, receiver, status_of
from PIL import Image
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.unsanitized

CHANNELS, TONE_CHANNEL = 262144, 78643
RATE = 16_384_000
TONE = 1400e6 + TONE_CHANNEL * RATE / 2 / CHANNELS
NAME = "<img src=x onerror=alert(1)> & 'Ω'"
LEFT, RIGHT = 50, 8  # The margins of the plots.


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def address():
    signal = f"--rate {RATE} --freq 1404.096M"
    run = ["spectrum", URL, *signal.split(), "--channels", CHANNELS, "--source", NAME]
    with (
        receiver([*run, "--ring", "64Mi", "--serve", "0"]) as process,
        start(f"send {URL} {signal} --tone {TONE}:1 --duration 100") as sender,
    ):
        page = page_of(process)
        wait_until(lambda: status_of(page)["samples"] > 2 * RATE)
        yield page
        sender.kill()


def places_of_the_tone(page):
    """In the average and in the waterfall, as ranges of shares of the width."""
    picture = np.array(Image.open(io.BytesIO(page.locator("#plot").screenshot())).convert("RGB"))
    picture = picture[:, LEFT:-RIGHT].astype(int)
    bottom = 20 + round(0.4 * len(picture))
    red, _, blue = np.moveaxis(picture[20:bottom], -1, 0)
    is_average = (red > 120) & (red > blue + 40)
    peak = np.nonzero(is_average[is_average.any(axis=1).argmax() :][:3].any(axis=0))[0]
    # The colours follow the noise, and a busy machine may lose a row.
    brightness = np.median(picture[bottom + 27 : bottom + 41].sum(axis=-1), axis=0)
    line = np.nonzero(brightness > 0.9 * brightness.max())[0]
    return [np.array([each.min(), each.max() + 1]) / picture.shape[1] for each in (peak, line)]


def read_cursor(page, share):
    box = page.locator("#plot").bounding_box()
    page.mouse.move(box["x"] + LEFT + share * (box["width"] - LEFT - RIGHT), box["y"] + 60)
    return page.locator("#cursor")


@pytest.mark.parametrize("width", [1200, 375])
def test_a_tone_is_drawn_where_it_belongs_down_to_its_own_channel(browser, address, width):
    page = browser.new_page(viewport={"width": width, "height": 760})
    faults, requests = [], []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    expect.set_options(timeout=30000)
    expect(page.locator("#name")).to_have_text(NAME)
    page.wait_for_function("() => rows.length > 8")
    assert page.evaluate("() => document.documentElement.scrollWidth") == width
    for place in places_of_the_tone(page):
        assert place == pytest.approx([0.3, 0.3], abs=3 / width)

    cursor = read_cursor(page, 0.3)
    for _ in range(16):
        page.mouse.wheel(0, -200)
        page.wait_for_timeout(50)
    page.wait_for_function("() => average.count <= 17")
    expect(cursor).to_contain_text(f"{TONE / 1e6:.6f} MHz · channel {TONE_CHANNEL} ·")
    # A real tone of amplitude 1 has a power of a quarter of the frame's length.
    power = float(re.search(r"average ([\d.]+) dB", cursor.inner_text())[1])
    assert power == pytest.approx(10 * np.log10(CHANNELS / 2), abs=0.2)
    expect(read_cursor(page, 0.3 + 1 / 16)).to_contain_text(f"channel {TONE_CHANNEL + 1} ·")
    page.mouse.move(0, 0)
    expect(cursor).to_be_empty()
    for place in places_of_the_tone(page):
        assert place == pytest.approx([0.3 - 1 / 32, 0.3 + 1 / 32], abs=5 / width)

    seconds = page.evaluate("() => average.seconds")
    page.click("#reset")
    page.wait_for_function("seconds => average.seconds < seconds", arg=seconds)
    page.click("#whole")
    page.wait_for_function(f"() => average.count === {CHANNELS}")
    page.click("#flatten")
    # The noise is at 24 dB, and the strongest of a column's channels is a little above it.
    page.wait_for_function("() => Math.abs(average.values[20] - 1.5) < 1.5")
    assert page.evaluate("() => average.plain[20] - average.values[20]") == pytest.approx(
        24.1, abs=0.2
    )
    assert faults == []
    assert all(url.startswith(address) for url in requests)
    page.close()


def test_the_live_demo_runs():
    command = [ROOT / "scripts/demo-live", "1", "0", str(PORT)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert "twite: open http://127.0.0.1:" in result.stderr
    assert int(re.search(r"packets: (\d+) received", result.stdout)[1]) > 1000
