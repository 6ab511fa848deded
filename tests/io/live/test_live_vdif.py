"""VDIF over UDP, and with it what all packets share: order, loss, forgery, restarts and endings."""

import json
import os
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from command import assert_refused, attempt, report, twite, wait_until, words
from live import (
    HOST,
    NO_PACKETS,
    PATIENT,
    PORT,
    URL,
    finish,
    queued_bytes,
    receive,
    receiver,
    refusal,
    send,
    shuffled,
)
from oracle import read_axes, read_fil
from packets import PLAIN, assert_spectra
from vdif_files import EPOCH, SECOND, lose, record, save


def assert_same_files(*names):
    first, second = names
    assert Path(first).read_bytes() == Path(second).read_bytes()
    axes = [read_axes(name) | {"input": None} for name in names]
    assert axes[0] == axes[1]


def seconds_after_start(file):
    return (Time(file["start_utc"]) - EPOCH).sec - SECOND


@pytest.mark.races
@pytest.mark.parametrize(
    ("bits", "threads", "prefix", "flags"),
    [
        (2, (0,), 0, "--threads 1"),
        (8, (3, 1), 8, "--threads 3 --taps 4 --input-format vdif"),
        (4, (0, 1, 2, 3), 0, "--select 2,0 --arith q15"),
    ],
)
def test_an_untidy_stream_gives_the_bits_of_the_file_with_the_same_gaps(
    rng, bits, threads, prefix, flags
):
    frames, _ = record(rng, 1500, threads, bits, payload=4096, first=700)
    is_kept = rng.random(frames.shape[:2]) > 0.01
    is_kept[400:1000] = False
    is_kept[:3] = is_kept[-3:] = True
    save(frames[is_kept])
    twite(f"spectrum in.vdif -o file.npy {PLAIN} {flags}")
    packets = list(frames[is_kept])
    repeats = [packets[i] for i in range(20, len(packets), 50)]
    for i, packet in reversed(list(enumerate(repeats))):
        packets.insert(25 + 50 * i, packet)
    datagrams = [bytes(prefix) + packet.tobytes() for packet in shuffled(rng, packets, 30)]
    foreign = [b"", b"hello", rng.bytes(len(datagrams[0])), datagrams[5][:-8], rng.bytes(9000)] * 4
    for datagram in foreign:
        datagrams.insert(rng.integers(len(datagrams)), datagram)

    counts = receive(f"-o live.npy {PLAIN} {flags}", datagrams)["packets"]
    assert_same_files("live.npy", "file.npy")
    columns = [2, 0] if "select" in flags else slice(None)
    wanted = is_kept[:, columns]
    assert (counts["received"], counts["missing"]) == (wanted.sum(), (~wanted).sum())
    selected = (0, 2) if "select" in flags else threads
    assert counts["repeated"] == sum(packet[3] >> 16 & 1023 in selected for packet in repeats)
    assert counts["late"] == counts["dropped_by_kernel"] == counts["dropped_by_overload"] == 0
    # Random bytes of the right length are as likely as not to be marked invalid.
    assert 16 <= counts["malformed"] <= 20


def test_voltages_and_info_take_packets_too(rng):
    frames, _ = record(rng, 300, (0, 1), 8, first=990)
    twite(f"channelize {save(frames)} -o file.npy --channels 32")
    receive("-o live.npy --channels 32", frames.reshape(600, -1), "channelize")
    assert_same_files("live.npy", "file.npy")
    live, file = receive("", frames.reshape(600, -1), "info"), report("info in.vdif")
    for key in "format", "dtype", "streams", "rate_hz", "start_utc":
        assert live[key] == file[key]
    assert live["samples"] is None


def test_a_rate_that_no_header_has_is_counted(rng):
    frames, samples = record(rng, 400, edv=0, first=800)
    summary = receive(f"-o live.npy {PLAIN}", frames[:, 0])
    assert summary["duration_s"] == pytest.approx(0.4)
    assert_spectra("live.npy", samples)
    assert "--rate" in refusal("", frames[:100, 0])


def test_skip_and_duration_end_a_run(rng):
    frames, samples = record(rng, 400)
    summary = receive(f"-o live.npy {PLAIN} --skip 0.1 --duration 0.2", frames[:, 0])
    assert_spectra("live.npy", samples[102400:307200])
    assert seconds_after_start(summary) == pytest.approx(0.1, abs=1e-6)
    assert summary["packets"] == NO_PACKETS | {"received": 200}


def test_a_packet_beyond_the_window_is_late_and_its_place_stays_lost(rng):
    frames, samples = record(rng, 1500, bits=8, payload=8192)
    packets = list(frames[:, 0])
    packets.insert(1400, packets.pop(50))
    packets.insert(1410, packets[60])
    summary = receive(f"-o live.npy {PLAIN}", packets)
    lose(samples, 50, steps=8192)
    assert_spectra("live.npy", samples)
    counts = {"received": 1499, "missing": 1, "late": 1, "repeated": 1}
    assert summary["packets"] == NO_PACKETS | counts


@pytest.mark.parametrize("place", [0, 150, 300])
def test_forged_times_change_nothing(rng, place):
    frames, samples = record(rng, 300)
    forged = []
    for seconds, count in (1, 1), (3600, 3), (2**29, 3), (-4000, 3):
        burst, _ = record(rng, count, first=1000 * seconds + 500)
        forged += list(burst[:, 0])
    packets = list(frames[:, 0])
    summary = receive(f"-o live.npy {PLAIN}", packets[:place] + forged + packets[place:])
    assert_spectra("live.npy", samples)
    assert summary["packets"] == NO_PACKETS | {"received": 300, "malformed": 10}


def test_time_that_runs_away_from_the_clock_fills_little(rng):
    """Each burst is in order and 1.5 s after the last, so they claim ten minutes in all."""
    bursts = [record(rng, 10, bits=8, payload=8192, first=1500 * i)[0] for i in range(400)]
    began = time.monotonic()
    summary = receive(f"-o live.npy {PLAIN} --integrate 256", np.concatenate(bursts)[:, 0])
    seconds = time.monotonic() - began
    assert len(summary["files"]) <= 9 + seconds
    assert summary["duration_s"] < 4 * len(summary["files"]) + seconds + 8 * 4000 / 1000


@pytest.mark.parametrize(("later", "pause"), [(0, 0.3), (-4000, 0), (3600, 0)])
def test_a_sender_that_starts_again_gets_a_new_file_with_its_own_time(rng, later, pause):
    runs = [record(rng, 400, first=first) for first in (0, 1000 * later)]
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy {PLAIN} --json") as process:
        send(runs[0][0][:, 0])
        time.sleep(0.6 if pause else 0)
        send(runs[1][0][:, 0])
        summary = finish(process)
    assert_spectra("live.npy", runs[0][1])
    assert_spectra("live_0001.npy", runs[1][1])
    assert list(map(seconds_after_start, summary["files"])) == pytest.approx([0, later], abs=1e-6)
    assert summary["packets"] == NO_PACKETS | {"received": 800}


def test_silence_does_not_end_a_run_and_is_a_gap_once_the_sender_is_back(rng):
    frames, samples = record(rng, 3300, bits=8, payload=8192)
    with receiver(
        f"spectrum {URL} --ring 64Mi -o live.npy {PLAIN} --duration 3.3 --json"
    ) as process:
        send(frames[:100, 0])
        time.sleep(2)
        send(frames[3200:, 0])
        summary = finish(process)
    lose(samples, slice(100, 3200), steps=8192)
    assert_spectra("live.npy", samples)
    assert summary["packets"] == NO_PACKETS | {"received": 200, "missing": 3100}


@pytest.mark.parametrize("ending", ["--duration 0.5", "Ctrl-C"])
def test_a_slow_stream_does_not_wait_long_for_a_lost_packet(rng, ending):
    frames, samples = record(rng, 1000)
    lose(samples, 250)
    flags = ending if ending != "Ctrl-C" else ""
    with receiver(f"spectrum {URL} --ring 64Mi -o live.npy {PLAIN} {flags} --json") as process:
        send(np.delete(frames[:500, 0], 250, axis=0))
        if flags:
            # Packets keep coming, so that no silence ends the wait.
            rest = iter(frames[500:, 0])
            wait_until(lambda: send([next(rest)]) or process.poll() is not None)
        else:
            wait_until(lambda: Path("live.npy.part").exists() and not queued_bytes())
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate(timeout=60)[0])
    assert_spectra("live.npy", samples[:512000])
    assert summary["packets"] == NO_PACKETS | {"received": 499, "missing": 1}


def test_packets_of_another_rate_are_not_taken_for_the_old_one(rng):
    (first, samples), (second, _) = record(rng, 100), record(rng, 100, first=10**7)
    second[..., 4] += 512
    summary = receive(f"-o live.npy {PLAIN}", [*first[:, 0], *second[:, 0]])
    assert_spectra("live.npy", samples)
    assert summary["packets"] == NO_PACKETS | {"received": 100, "malformed": 100}
    assert any("another size, layout or rate" in note for note in summary["notes"])


def test_repeats_after_a_pause_are_no_restart(rng):
    frames, samples = record(rng, 300)
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy {PLAIN} --json") as process:
        send(frames[:200, 0])
        time.sleep(0.7)
        send(frames[190:, 0])
        assert finish(process)["packets"] == NO_PACKETS | {"received": 300, "repeated": 10}
    assert_spectra("live.npy", samples)


def test_two_packets_are_enough(rng):
    frames, samples = record(rng, 2)
    receive(f"-o live.npy {PLAIN}", frames[:, 0])
    assert_spectra("live.npy", samples)


def test_a_small_receive_buffer_gets_a_note(rng):
    if int(Path("/proc/sys/net/core/rmem_max").read_text()) >= 20e6:
        pytest.skip("this kernel grants any user a large buffer")
    unprivileged = ["setpriv", "--bounding-set=-net_admin"] if os.geteuid() == 0 else []
    command = [*unprivileged, *words(f"info {URL} {PATIENT} --rate 1024M --json")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(lambda: queued_bytes() is not None)
        send(record(rng, 100)[0][:, 0])
        (note,) = finish(process)["notes"]
    assert "sysctl -w net.core.rmem_max=67108864" in note


def test_start_now_is_the_computers_clock(rng):
    frames, _ = record(rng, 100)
    before = time.time()
    summary = receive(f"-o live.npy {PLAIN} --start now", frames[:, 0])
    assert before <= Time(summary["start_utc"]).unix <= time.time() - 1.5
    before = time.time()
    assert (
        before <= Time(report(f"info {save(frames)} --start now")["start_utc"]).unix <= time.time()
    )


def test_joined_datagrams_are_taken_apart(rng):
    frames, samples = record(rng, 400)
    size = frames[0].nbytes
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy {PLAIN} --json") as process:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            segment = socket.IPPROTO_UDP, 103, struct.pack("H", size)  # UDP_SEGMENT
            for group in np.split(frames, 10):
                sender.sendmsg([group.tobytes() + b"short"], [segment], 0, (HOST, PORT))
        summary = finish(process)
    assert_spectra("live.npy", samples)
    assert summary["packets"] == NO_PACKETS | {"received": 400, "malformed": 10}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_keeps_the_spectra_so_far(rng, ending):
    frames, _ = record(rng, 200)
    twite(f"spectrum {save(frames)} -o file.fil --channels 32 --integrate 16")
    _, expected = read_fil("file.fil")
    part = Path("live.fil.part")
    with receiver(f"spectrum {URL} -o live.fil --channels 32 --integrate 16 --json") as process:
        send(frames[:, 0])
        wait_until(lambda: part.exists() and part.stat().st_size > expected.nbytes)
        process.send_signal(ending)
        printed, _ = process.communicate(timeout=60)
    assert process.returncode == -ending
    assert np.array_equal(read_fil(part if ending == signal.SIGKILL else "live.fil")[1], expected)
    if ending == signal.SIGINT:
        assert json.loads(printed)["interrupted"]


def test_what_never_becomes_a_stream_is_named(rng):
    assert "nothing came within --timeout" in refusal("", [])
    line = refusal("", [rng.bytes(1008) for _ in range(300)])
    assert "1008 bytes are neither VDIF nor SPEAD" in line
    assert "--input-format counted" in line
    with receiver(f"spectrum {URL} -o never.npy") as process:
        assert_refused(f"spectrum {URL} -o other.npy", 1, "Address already in use")
        process.send_signal(signal.SIGINT)
        assert b"interrupted before any samples" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        ("udp://127.0.0.1", 2, "an address and a port"),
        ("udp://127.0.0.1:70000", 2, "an address and a port"),
        ("udp://::1:5000", 2, "[::1]:5000"),
        ("udp://127.0.0.1+3:5000", 2, "only a multicast address"),
        ("URL --interface nowhere0", 2, "there is no 'nowhere0'"),
        ("URL --input-format dada", 2, "vdif, spead or counted"),
        ("URL --input-format counted --dtype ri8", 2, "give --rate"),
        ("URL --ring 1M", 2, "from 64Mi"),
        ("URL --counter u24", 2, "u32_be@4"),
        ("URL taken.npy", 2, "give it alone"),
        ("URL -o taken.npy", 1, "already exists"),
        ("URL -o nowhere/out.npy", 1, "No such file"),
        ("URL --tsamp 1 --rotate 10m", 2, "10min or 10ms"),
        ("rtl_tcp://127.0.0.1", 2, "rtltcp://"),
        ("taken.npy --dtype ri10", 2, "udp:// only"),
    ],
)
def test_mistakes_are_refused_before_any_wait(arguments, status, phrase):
    Path("taken.npy").write_bytes(b"x")
    assert_refused(f"spectrum -o out.npy {arguments}".replace("URL", URL), status, phrase)


@pytest.mark.parametrize("doubles", [False, True])
def test_frame_numbers_tell_whether_edv_1_doubles_the_rate(rng, doubles):
    frames, _ = record(rng, 1400, payload=2048, edv=1)
    frames[..., 4] += 4096 * doubles
    twite(f"spectrum {save(frames)} -o file.npy {PLAIN} --rate 8192k")
    twite(f"spectrum - -o pipe.npy {PLAIN}", input=frames.tobytes())
    receive(f"-o live.npy {PLAIN}", [frame.tobytes() for frame in frames])
    for name in "pipe.npy", "live.npy":
        assert Path(name).read_bytes() == Path("file.npy").read_bytes()
        assert read_axes(name)["frequency_step_hz"] == read_axes("file.npy")["frequency_step_hz"]


def test_a_doubled_rate_too_fast_to_wait_for_ends_the_run(rng):
    frames, _ = record(rng, 3000, payload=4096, edv=1)
    frames[:, 0, 0], frames[:, 0, 1] = np.divmod(118000 + np.arange(3000), 20000)
    frames[..., 4] = 1 << 24 | 327680
    piped = attempt("spectrum - -o out.npy", input=frames.tobytes())
    assert piped.returncode == 1
    assert "--rate 327680000" in piped.stderr
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy") as process:
        send(frame.tobytes() for frame in frames)
        assert b"--rate 327680000" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
