"""What --serve answers, and what it refuses."""

import contextlib
import http.client
import json
import socket
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, start, twite, wait_until
from live import NO_PACKETS, URL, fetch, page_of, receiver, send, status_of
from oracle import spectra
from prometheus_client.parser import text_string_to_metric_families
from vdif_files import record

CHANNELS, FRAME = 256, 512
PIPE = f"spectrum - --dtype rf32_le --rate 512k --channels {CHANNELS} --serve 0"


@contextlib.contextmanager
def serving(flags=""):
    with start(f"{PIPE} {flags}", bufsize=0) as process:
        try:
            yield process, page_of(process)
        finally:
            process.kill()


def view_of(page, query=""):
    """The average, its strongest channels, its seconds, and the rows."""
    content = fetch(f"{page}view?{query}")
    if not content:
        return None, None, 0, None
    *_, columns, _, _, rows, seconds = np.frombuffer(content, np.float64, 7)
    columns, offset = int(columns), 56 + 16 * int(rows)
    codes = np.frombuffer(content, np.uint16, offset=offset + 8 * columns).astype(np.uint32)
    return (
        np.frombuffer(content, np.float32, columns, offset),
        np.frombuffer(content, np.uint32, columns, offset + 4 * columns),
        seconds,
        (codes << 15).view(np.float32).reshape(-1, columns),
    )


def feed(process, page, samples, seconds):
    """Until the average has so many seconds."""
    process.stdin.write(samples.astype("<f4").tobytes())
    wait_until(lambda: view_of(page)[2] == pytest.approx(seconds))


def mean_of(samples):
    frames = samples.reshape(-1, FRAME)
    frames = frames[~np.isnan(frames).any(axis=1)]
    return spectra(frames.reshape(-1, 1), CHANNELS)[0, 0]


@pytest.mark.races
@pytest.mark.parametrize("flags", ["-o out.npy --integrate 10", "-o out.npy", ""])
def test_the_average_is_the_mean_of_every_valid_frame_since_its_reset(rng, flags):
    quiet, loud, last = (level * rng.normal(size=100 * FRAME) for level in (1, 30, 5))
    loud[: 25 * FRAME] = np.nan
    last += 9 * np.cos(2 * np.pi * 77 / FRAME * np.arange(last.size))
    with serving(flags) as (process, page):
        feed(process, page, quiet, 0.1)
        feed(process, page, loud, 0.175)
        np.testing.assert_allclose(view_of(page)[0], mean_of(np.r_[quiet, loud]), rtol=1e-4)
        fetch(page + "reset", method="POST")
        feed(process, page, last, 0.1)
        average, _, _, rows = view_of(page)
        np.testing.assert_allclose(average, mean_of(last), rtol=1e-3)
        assert np.median(rows[0]) == pytest.approx(1, rel=0.3)
        assert rows[-1].argmax() == 77
        peaks, channels, _, _ = view_of(page, "first=10&count=200&columns=8")
        assert np.array_equal(peaks, average[10:210].reshape(8, -1).max(axis=1))
        assert channels[2] == 77
        process.stdin.close()
        assert process.wait(60) == 0
    if flags:
        Path("all.f32").write_bytes(np.r_[quiet, loud, last].astype("<f4").tobytes())
        twite(f"spectrum all.f32 --dtype rf32_le --channels {CHANNELS} {flags} -o plain.npy")
        assert Path("out.npy").read_bytes() == Path("plain.npy").read_bytes()


def test_status_and_metrics_have_the_summarys_packets(rng):
    frames, _ = record(rng, 200)
    with receiver(f"spectrum {URL} --channels 32 --ring 64Mi --serve 0 --json") as process:
        page = page_of(process)
        assert status_of(page)["packets"] == NO_PACKETS
        send([*frames[:50, 0], b"foreign", *frames[53:, 0], frames[190, 0]])
        expected = NO_PACKETS | {"received": 197, "missing": 3, "malformed": 1, "repeated": 1}
        wait_until(lambda: status_of(page)["packets"] == expected)
        status = status_of(page)
        families = text_string_to_metric_families(fetch(page + "metrics").decode())
        metrics = {family.name: family.samples for family in families}
        process.terminate()
        assert json.loads(process.communicate(timeout=60)[0])["packets"] == expected
    assert {each.labels["fate"]: each.value for each in metrics["twite_packets"]} == expected
    assert metrics["twite_samples"][0].value == status["samples"] == 200 * 1024
    assert 0 <= status["load"] <= 1


def ask(page, method, path, **headers):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(page).netloc, timeout=30)
    with contextlib.closing(connection):
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        assert b"private" not in reply.read()
        return reply.status


def test_it_serves_only_its_own_pages_to_its_own_names():
    Path("secret.txt").write_text("private")
    with serving() as (_, page):
        port = urllib.parse.urlsplit(page).port
        assert page == f"http://127.0.0.1:{port}/"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))
        for host in "localhost", f"127.0.0.1:{port}", "[::1]:80":
            assert ask(page, "GET", "/status", Host=host) == 200
        for host in "site.example", f"localhost.example:{port}", "127.0.0.1.example", "":
            assert ask(page, "GET", "/status", Host=host) == 403
        for path in "/secret.txt", "/../secret.txt", f"/{Path('secret.txt').resolve()}", "/reset":
            assert ask(page, "GET", path) == 404
        for method in "PUT", "DELETE", "POST":
            assert ask(page, method, "/secret.txt") == 405
        assert ask(page, "POST", "/reset", Origin="http://site.example") == 403
        assert ask(page, "POST", "/reset", Origin=page.rstrip("/")) == 200
        assert_refused(f"{PIPE[:-1]}{port}", 1, "Address already in use")
    assert_refused(f"{PIPE[:-1]}http", 2, "an address and a port")


def test_stuck_browsers_and_wild_requests_hold_up_nothing(rng):
    samples = rng.normal(size=100 * FRAME)
    with serving("-o out.npy --integrate 10") as (process, page), contextlib.ExitStack() as stuck:
        feed(process, page, samples, 0.1)
        for query in "first=999999&count=0", "columns=99999999999999999999&after=-1", "count=x":
            assert 1 <= len(view_of(page, query)[0]) <= CHANNELS
        address = "127.0.0.1", urllib.parse.urlsplit(page).port
        for request in [b"GET / HT", b"GET /view HTTP/1.1\r\nHost: localhost\r\n\r\n"] * 30:
            stuck.enter_context(socket.create_connection(address)).sendall(request)
        process.communicate(np.tile(samples, 20).astype("<f4").tobytes(), timeout=60)
        assert process.returncode == 0
    assert np.array_equal(np.load("out.npy"), np.tile(np.load("out.npy")[:10], (21, 1, 1)))
