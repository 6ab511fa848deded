"""SPEAD from spead2's own sender, and packets of a counter and samples."""

import struct
import time

import numpy as np
import pytest
import spead2
import spead2.send
from astropy.time import Time
from command import twite
from live import (
    HOST,
    NO_PACKETS,
    PATIENT,
    PORT,
    URL,
    finish,
    receive,
    receiver,
    refusal,
    send,
    shuffled,
)
from packets import PLAIN, assert_spectra

STEPS = 4096


def packed(numbers, bits):
    """Two's complement, with the top bit first."""
    return np.packbits(numbers.reshape(-1, 1) >> np.arange(bits)[::-1] & 1).tobytes()


def noise(rng, shape, bits):
    limit = 2 ** (bits - 1)
    return np.clip(np.rint(rng.normal(0, limit / 3, shape)), -limit, limit - 1).astype(int)


def heaps_of(samples, bits, first=0, address_bits=48):
    """As a digitiser's: a descriptor, then a heap for each 4096 samples of each polarisation."""
    flavour = spead2.Flavour(4, 64, address_bits, 0)
    number = {"shape": (), "format": [("u", address_bits)]}
    group = spead2.send.ItemGroup(flavour=flavour)
    timestamp = group.add_item(0x1600, "timestamp", "", **number)
    digitiser = group.add_item(0x3101, "digitiser_id", "", **number)
    data = group.add_item(0x3300, "adc_samples", "", (STEPS * bits // 8,), np.uint8)
    yield group.get_heap(descriptors="all", data="none")
    for slot, block in enumerate(samples.reshape(-1, STEPS, samples.shape[1])):
        for polarisation, numbers in enumerate(block.T):
            heap = spead2.send.Heap(flavour)
            heap.repeat_pointers = True
            timestamp.value, digitiser.value = (
                (first + slot * STEPS) % 2**address_bits,
                polarisation,
            )
            data.value = np.frombuffer(packed(numbers, bits), np.uint8)
            for item in timestamp, digitiser, data:
                heap.add_item(item)
            yield heap
    yield group.get_end()


def datagrams_of(heaps, size=9000):
    return [
        packet
        for count, heap in enumerate(heaps, 1)
        for packet in spead2.send.PacketGenerator(heap, count, size)
    ]


def test_spead2s_sender_gives_numpys_spectra(rng):
    samples = noise(rng, (100 * STEPS, 2), 10)
    heaps = list(heaps_of(samples, 10, first=5 * 1712000000))
    flags = "--input-format spead --dtype ri10 --rate 1712M --sync-time 1700000000"
    with receiver(f"spectrum {URL} {PATIENT} -o live.npy {PLAIN} {flags} --json") as process:
        config = spead2.send.StreamConfig(max_packet_size=5192, rate=5e6)
        stream = spead2.send.UdpStream(spead2.ThreadPool(), [(HOST, PORT)], config)
        for heap in heaps:
            stream.send_heap(heap)
        summary = finish(process)
    assert_spectra("live.npy", samples[..., None])
    assert summary["packets"] == NO_PACKETS | {"received": 200}
    assert Time(summary["start_utc"]).unix == pytest.approx(1700000005, abs=1e-6)


@pytest.mark.sampled
@pytest.mark.parametrize("address_bits", [40, 48])
@pytest.mark.parametrize("bits", [2, 7, 8, 12, 16])
def test_the_depth_is_found_and_timestamps_may_wrap(rng, bits, address_bits):
    samples = noise(rng, (60 * STEPS, 1), bits)
    datagrams = datagrams_of(heaps_of(samples, bits, -30 * STEPS, address_bits))
    del datagrams[-20]
    samples = samples.astype(float)
    samples[-19 * STEPS : -18 * STEPS] = np.nan
    summary = receive(f"-o live.npy {PLAIN} --rate 1G", shuffled(rng, datagrams, 5))
    assert_spectra("live.npy", samples[..., None])
    assert summary["packets"] == NO_PACKETS | {"received": 59, "missing": 1}
    assert summary["start_utc"] is None


def test_heaps_that_cannot_be_read_rightly_are_refused(rng):
    heaps = list(heaps_of(noise(rng, (80 * STEPS, 1), 10), 10))
    assert "are ri10 and not ri8" in refusal("--dtype ri8 --rate 1G", datagrams_of(heaps))
    assert "several packets" in refusal("--rate 1G", datagrams_of(heaps, 1472))
    assert "multicast groups" in refusal("--rate 1G", datagrams_of(heaps[1::8]))
    assert "multicast groups" in refusal("--rate 1G", datagrams_of(heaps[1::2]))
    assert "--rate" in refusal("", datagrams_of(heaps))


@pytest.mark.parametrize(
    ("header", "first", "step", "trailer", "flags"),
    [
        (">Q", 2**40, 1, 8, "--trailer-bytes 8"),  # GUPPI's.
        ("<Q8x", 1, 1, 0, "--header-bytes 16"),  # GNU Radio's, with room for the size.
        (">4xI", 2**32 - 9 * 256, 256, 0, "--counter u32@4"),  # It counts samples, and wraps.
        ("<H", 65500, 3, 0, "--counter u16_le --counter-step 3"),
    ],
)
def test_counted_packets(rng, header, first, step, trailer, flags):
    parts = noise(rng, (200, 256, 2, 2), 8).astype(np.int8)
    limit = 256 ** struct.calcsize(header.replace("8x", "").replace("4x", ""))
    datagrams = [
        struct.pack(header, (first + i * step) % limit) + payload.tobytes() + bytes(trailer)
        for i, payload in enumerate(parts)
    ]
    del datagrams[70:73]
    samples = parts.astype(float).view(complex)
    samples[70:73] = np.nan
    flags += " --input-format counted --dtype ci8 --pols 2 --rate 1M"
    summary = receive(f"-o live.npy {PLAIN} {flags}", [*shuffled(rng, datagrams, 8), b"", b"", b""])
    assert_spectra("live.npy", samples.reshape(-1, 2, 1))
    assert summary["packets"] == NO_PACKETS | {"received": 197, "missing": 3}


@pytest.mark.parametrize(("header", "steps"), [(">I", 4096), ("<I", 1024)])
def test_the_byte_order_of_a_count_of_samples(rng, header, steps):
    samples = noise(rng, (300, steps), 8).astype(np.int8)
    datagrams = [struct.pack(header, i * steps) + row.tobytes() for i, row in enumerate(samples)]
    flags = "--input-format counted --counter u32 --dtype ri8 --rate 1M"
    receive(f"-o live.npy {PLAIN} {flags}", datagrams)
    assert_spectra("live.npy", samples.reshape(-1, 1, 1))


@pytest.mark.parametrize(
    ("second_count", "flags"),
    [(100, "--rate 256k --start now"), (5000, "--rate 25.6M --start 2024-01-01")],
    ids=["it stood still", "it may have wrapped"],
)
def test_a_pause_that_the_counter_cannot_show_begins_a_new_axis(rng, second_count, flags):
    samples = noise(rng, (2, 100, 256), 8).astype(np.int8)
    flags += " --input-format counted --counter u16_be --dtype ri8 --timeout 2.5 --json"
    with receiver(f"spectrum {URL} --ring 64Mi -o live.npy {PLAIN} {flags}") as process:
        for first, rows in zip((0, second_count), samples, strict=True):
            time.sleep(1.5 if first else 0)
            send(struct.pack(">H", first + i) + row.tobytes() for i, row in enumerate(rows))
        starts = [Time(file["start_utc"]) for file in finish(process)["files"]]
    assert_spectra("live_0001.npy", samples[1].reshape(-1, 1, 1))
    assert 1.4 < (starts[1] - starts[0]).sec < 2.5


def test_counted_packets_of_four_bits_with_one_polarisation_selected(rng):
    parts = noise(rng, (100, 512, 2, 2), 4)
    datagrams = [struct.pack(">Q", i) + packed(payload, 4) for i, payload in enumerate(parts)]
    flags = "--input-format counted --dtype ci4 --pols 2 --select 1 --rate 1M"
    receive(f"-o live.npy {PLAIN} {flags}", datagrams)
    assert_spectra("live.npy", parts.astype(float).view(complex).reshape(-1, 2, 1)[:, 1:])


def test_counted_packets_that_cannot_be_read_rightly_are_refused(rng):
    def datagrams(counts, offset=0):
        payloads = (noise(rng, 1024, 7) + offset for _ in counts)
        return [
            struct.pack(">Q", count) + payload.astype(np.uint8).tobytes()
            for count, payload in zip(counts, payloads, strict=True)
        ]

    flags = "--input-format counted --rate 1M --dtype ci8"
    assert "rises by 2" in refusal(flags, datagrams(range(0, 200, 2)))
    assert "share a count" in refusal(flags, datagrams(np.arange(100) // 2))
    assert "--dtype cu8" in refusal(flags, datagrams(range(100), 128))
    assert "no whole number" in refusal(f"{flags} --header-bytes 9", datagrams(range(100)))


@pytest.mark.parametrize(("groups", "bound"), [("", "239.71.0.8"), ("+3", "0.0.0.0")])
def test_multicast_on_loopback(groups, bound):
    address = f"udp://239.71.0.8{groups}:{PORT} --interface lo"
    signal = "--dtype ru8 --rate 4096k --samples 1Mi --tone 1M:4"
    twite(f"synth -o file.dada {signal}")
    twite(f"spectrum file.dada -o file.npy {PLAIN}")
    with receiver(f"spectrum {address} {PATIENT} -o live.npy {PLAIN} --json", bound) as process:
        twite(f"send {address} {signal}")
        assert finish(process)["packets"] == NO_PACKETS | {"received": 128}
    assert np.array_equal(np.load("live.npy"), np.load("file.npy"))
