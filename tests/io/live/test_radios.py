"""A stand-in for an rtl_tcp server, and a SoapySDR driver that has no radio."""

import contextlib
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from command import BUILD, assert_refused, attempt, report
from live import NO_PACKETS
from packets import PLAIN, assert_spectra

GREETING = b"RTL0" + struct.pack(">II", 5, 29)
STALE = bytes(512 << 10)


@contextlib.contextmanager
def rtl_tcp(sessions, commands, greeting=GREETING):
    """Serves each session's bytes to one connection. Gives its address, and the commands it got."""
    heard = []

    def serve():
        with server, contextlib.suppress(OSError):
            for content in sessions:
                with server.accept()[0] as connection:
                    connection.sendall(greeting)
                    words = connection.recv(5 * commands, socket.MSG_WAITALL)
                    heard.append(list(struct.iter_unpack(">BI", words)))
                    for first in range(0, len(content), 9973):
                        connection.sendall(content[first : first + 9973])

    server = socket.create_server(("127.0.0.1", 0))
    server.settimeout(30)
    thread = threading.Thread(target=serve, daemon=True)
    address = f"rtltcp://127.0.0.1:{server.getsockname()[1]}"
    thread.start()
    yield address, heard
    thread.join(60)


def bytes_and_samples(rng, steps):
    codes = np.clip(rng.normal(127.5, 20, (steps, 2)), 0, 255).astype(np.uint8)
    return codes.tobytes(), (codes - 127.5).view(complex)[..., None]


@pytest.mark.races
def test_rtl_tcp_is_tuned_and_called_again_when_it_hangs_up(rng):
    sessions = [bytes_and_samples(rng, 300 * 4096) for _ in range(2)]
    before = time.time()
    with rtl_tcp([STALE + content for content, _ in sessions], 4) as (address, heard):
        flags = "--freq 1420.4M --rate 2.4M --rf-gain 40.2 --timeout 1.5"
        summary = report(f"spectrum {address} -o live.npy {PLAIN} {flags}")
    assert heard == [[(2, 2400000), (1, 1420400000), (3, 1), (4, 402)]] * 2
    assert_spectra("live.npy", sessions[0][1])
    assert_spectra("live_0001.npy", sessions[1][1])
    assert summary["frequency_start_hz"] == 1420.4e6 - 1.2e6
    assert summary["packets"] == NO_PACKETS | {"received": 600}
    starts = [Time(file["start_utc"]).unix for file in summary["files"]]
    assert before - 0.01 < starts[0] < starts[1] < time.time()


def test_what_rtl_tcp_cannot_do_is_refused():
    with rtl_tcp([b""], 1, greeting=b"HTTP/1.1 400 Bad Request") as (address, _):
        assert_refused(f"spectrum {address} -o x.npy --rate 500k", 2, "from 900001 to 3.2M")
        assert_refused(f"spectrum {address} -o x.npy --freq 5G", 2, "4.29 GHz")
        assert_refused(f"spectrum {address} -o x.npy --dtype ci8", 2, "its own samples")
        assert_refused(f"spectrum {address} -o x.npy", 1, "not an rtl_tcp server")
    assert_refused(f"spectrum {address} -o x.npy", 1, "Connection refused")


@pytest.fixture(scope="session")
def driver_folder(tmp_path_factory):
    if not (BUILD / "libtwite-soapy.so").exists():
        pytest.skip("the module for SoapySDR is not built")
    folder = tmp_path_factory.mktemp("soapy")
    source = Path(__file__).with_name("fake_soapy.cpp")
    command = ["c++", "-shared", "-fPIC", source, "-lSoapySDR", "-o", folder / "libfake.so"]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture
def _driver(driver_folder, monkeypatch):
    monkeypatch.setenv("SOAPY_SDR_PLUGIN_PATH", str(driver_folder))
    # So that no driver of the system's goes looking for radios.
    monkeypatch.setenv("SOAPY_SDR_ROOT", str(driver_folder))


def fake_samples(steps):
    n = np.arange(steps)
    return (n % 251 - 125 + 1j * (n % 241 - 120)).reshape(-1, 1, 1)


@pytest.mark.usefixtures("_driver")
@pytest.mark.parametrize("native", ["CS8", "CS16", "CF32", "CS12"])
def test_soapy_is_tuned_and_an_overflow_keeps_the_time_axis(native):
    source = f"soapy://driver=fake,format={native},log=gain.txt,timed=1,lose=12345"
    flags = "--rate 2048300 --freq 1420M --rf-gain 31.5 --duration 0.1"
    summary = report(f"spectrum {source} -o live.npy {PLAIN} {flags}")
    samples = fake_samples(204800)
    samples[40000 // 4096 * 4096 : -(-52345 // 4096) * 4096] = np.nan
    assert_spectra("live.npy", samples)
    assert summary["packets"] == NO_PACKETS | {"received": 46, "missing": 4}
    assert (summary["frequency_start_hz"], summary["frequency_step_hz"]) == (1418.976e6, 64e3)
    assert any("samples at 2.048 MS/s" in note for note in summary["notes"])
    assert Path("gain.txt").read_text() == "31.5"


@pytest.mark.usefixtures("_driver")
def test_soapy_without_times_still_marks_an_overflow():
    source = "soapy://driver=fake,format=CS16,lose=7"
    assert report(f"spectrum {source} -o live.npy {PLAIN} --duration 0.2")["packets"]["missing"] > 0
    lost = np.isnan(np.load("live.npy")[:, 0, 0])
    assert lost.argmax() == 40000 // 4096 * 4096 // 128


@pytest.mark.usefixtures("_driver")
def test_a_radio_that_fails_leaves_its_spectra():
    result = attempt(f"spectrum soapy://driver=fake,format=CS16,fail=1 -o live.npy {PLAIN}")
    assert result.returncode == 1
    assert "STREAM_ERROR" in result.stderr
    assert_spectra("live.npy.part", fake_samples(100000 // 4096 * 4096))
    assert "no match" in attempt("info soapy://driver=absent").stderr
