"""twite send, as baseband and spead2 read its packets."""

import io
import socket
import struct
import time
from pathlib import Path

import numpy as np
import pytest
import spead2
import spead2.recv
from astropy import units
from astropy.time import Time
from baseband import vdif
from command import assert_refused, report, start, twite
from live import HOST, NO_PACKETS, PATIENT, PORT, URL, finish, receiver
from packets import PLAIN
from vdif_files import record, save


def packets_of(arguments):
    """They are few enough to wait in the socket."""
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((HOST, PORT))
        listener.settimeout(30)
        summary = report(f"send {arguments} {URL}")
        return [listener.recv(65536) for _ in range(summary["sent"] + summary["repeated"])]


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_baseband_reads_the_vdif_that_it_was_given(rng, bits):
    frames, _ = record(rng, 20, (0, 1), bits, first=995, edv=1)
    content = b"".join(packets_of(f"{save(frames)} --packet-bytes 256"))
    with vdif.open(io.BytesIO(content), "rs") as sent, vdif.open("in.vdif", "rs") as given:
        assert np.array_equal(sent.read(), given.read())
        assert sent.sample_rate == given.sample_rate
        assert abs(sent.start_time - given.start_time) < 1 * units.ns


def test_vdif_starts_at_the_first_time_that_a_packet_can_have(rng):
    samples = rng.integers(-3000, 3000, (5000, 2)).astype("<i2")
    Path("in.bin").write_bytes(samples.tobytes())
    flags = "--dtype ci16_le --rate 1M --start 2024-05-01T00:00:00.00025 --packet-bytes 4000"
    packets = packets_of(f"in.bin {flags}")
    header = vdif.VDIFHeader.fromfile(io.BytesIO(packets[0]))
    assert abs(header.time - Time("2024-05-01T00:00:00.001")) < 1 * units.ns
    codes = np.frombuffer(b"".join(packet[32:] for packet in packets), "<u2")
    assert np.array_equal(codes.astype(int) - 32768, samples[750:4750].ravel())


@pytest.mark.parametrize("bits", [10, 12])
def test_spead2_reads_the_heaps(rng, bits):
    samples = rng.integers(-512, 512, (3, 4096, 2)).astype("<i2")
    Path("in.bin").write_bytes(samples.tobytes())
    flags = f"--dtype ri16_le --pols 2 --rate 1M --output-format spead --bits {bits}"
    stream = spead2.recv.Stream(spead2.ThreadPool())
    stream.add_buffer_reader(b"".join(packets_of(f"in.bin {flags}")))
    found = np.zeros_like(samples)
    for heap in stream:
        items = {item.id: item for item in heap.get_items()}
        digits = np.unpackbits(np.frombuffer(items[0x3300], np.uint8)).reshape(-1, bits)
        numbers = digits @ (2 ** np.arange(bits)[::-1]) - (digits[:, 0].astype(int) << bits)
        found[items[0x1600].immediate_value // 4096, :, items[0x3101].immediate_value] = numbers
    assert np.array_equal(found, samples)


def test_faults_are_seeded():
    def counts(seed):
        flags = "--output-format counted --packet-bytes 16 --samples 1600 --rate 1M"
        packets = packets_of(f"{flags} --loss 0.2 --repeat 0.1 --reorder 5 --seed {seed}")
        return [struct.unpack_from(">Q", packet)[0] for packet in packets]

    first = counts(1)
    assert first == counts(1) != counts(2)
    assert 65 < len(set(first)) < 95
    assert len(first) > len(set(first))
    assert first != sorted(first)
    assert max(abs(place - sorted(first).index(count)) for place, count in enumerate(first)) <= 5


@pytest.mark.parametrize(
    ("dtype", "form", "flags"),
    [
        ("cu8", "vdif", ""),
        ("ri8", "vdif", ""),
        ("ci8", "vdif", ""),
        ("ri8", "spead", "--rate 4096k"),
        ("cf32_le", "counted", "--input-format counted --dtype cf32_le --pols 2 --rate 4096k"),
    ],
)
def test_a_loop_takes_its_time_and_gives_the_spectra_of_its_files(dtype, form, flags):
    described = f"--dtype {dtype} --pols 2 --rate 4096k"
    twite(f"synth -o in.bin {described} --samples 1024000 --tone 1M:3")
    twite(f"spectrum in.bin in.bin {described} -o file.npy {PLAIN}")
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy {PLAIN} {flags} --json") as process:
        began = time.monotonic()
        options = f"--output-format {form} --loop --duration 0.5 --reorder 16"
        sent = report(f"send in.bin {URL} {described} {options}")["sent"]
        assert time.monotonic() - began >= 0.5
        assert finish(process)["packets"] == NO_PACKETS | {"received": sent}
    np.testing.assert_allclose(np.load("live.npy"), np.load("file.npy"), rtol=1e-4)


def test_gaps_in_a_recording_are_not_sent(rng):
    frames, _ = record(rng, 20, (0, 1))
    kept = np.delete(frames.reshape(40, -1), [9, 20, 21], axis=0)
    packets = packets_of(f"{save(kept)} --packet-bytes 256")
    assert [packet[32:] for packet in packets] == [frame[8:].tobytes() for frame in kept]


def test_ctrl_c_ends_an_endless_signal():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((HOST, PORT))
        listener.settimeout(30)
        with start(f"send {URL} --rate 1M --duration 60") as process:
            listener.recv(65536)
            process.terminate()
            assert b"vdif packets of 8032 bytes" in process.communicate(timeout=30)[0]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("in.bin", "udp://ADDRESS:PORT"),
        ("in.bin URL --dtype ri8", "give --rate"),
        ("in.bin URL --dtype ri8 --rate 1M --tone 1k", "leave out"),
        ("URL --dtype cf32_le", "--output-format counted"),
        ("URL --dtype ci8 --output-format spead", "real, signed integers"),
        ("URL --rate 1000003", "a whole number of times into a second"),
        ("URL --chirp 1M:2M", "needs a length"),
        ("URL --loss 5", "a share"),
    ],
)
def test_what_cannot_be_sent_is_refused(arguments, phrase):
    Path("in.bin").write_bytes(bytes(100000))
    assert_refused(f"send {arguments}".replace("URL", URL), 2, phrase)
