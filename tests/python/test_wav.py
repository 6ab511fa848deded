"""WAV and RF64, as libraries and SDR programs write them."""

import os
import struct
from pathlib import Path

import pytest
import soundfile
from command import assert_refused, report, twite
from inputs import START, assert_reads, assert_starts, integers, parts_of
from oracle import read_axes
from scipy.io import wavfile

BITS = {"PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32, "FLOAT": 32, "DOUBLE": 64}
AUXI = struct.pack("<8H16xI128x", 2024, 3, 5, 1, 12, 0, 0, 250, 3_000_000_000)


def chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def write_wav(samples, before=b"", after=b"", size=None, whole=None):
    """I and Q in 16 bits, at 48 kS/s."""
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))
    data = chunk(b"data", parts_of(samples).astype("<i2").tobytes(), size)
    Path("in.wav").write_bytes(chunk(b"RIFF", b"WAVE" + form + before + data + after, whole))


@pytest.mark.parametrize("subtype", BITS)
@pytest.mark.parametrize(("container", "meaning"), [("WAV", ""), ("WAVEX", "real"), ("RF64", "qi")])
@pytest.mark.sampled
def test_what_soundfile_writes(rng, subtype, container, meaning):
    bits = min(BITS[subtype], 32)
    pairs = integers(rng, (3001, 2), "r", 2 ** (bits - 1))
    stored = (pairs * 2 ** (32 - bits)).astype("i4") if "PCM" in subtype else pairs
    soundfile.write("in.wav", stored, 48000, subtype, format=container)
    samples = {"": pairs @ [[1], [1j]], "qi": pairs @ [[1j], [1]], "real": pairs}[meaning]
    assert_reads("in.wav", samples, meaning and f"--wav {meaning}")
    info = report("info in.wav")
    assert (info["bits"], info["samples"], info["rate_hz"]) == (BITS[subtype], 3001, 48000)
    assert info["notes"] == []


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_other_numbers_of_channels_are_real_streams(rng, channels):
    samples = integers(rng, (1000, channels), "r")
    wavfile.write("in.wav", 8000, samples.astype("i2"))
    assert_reads("in.wav", samples)
    if channels == 4:
        assert_reads("in.wav", samples[:, 2:3] + 1j * samples[:, 3:], "--wav iq --select 1")
    else:
        assert_refused("info in.wav --wav iq", 2, "--wav real")


@pytest.mark.parametrize("kind", ["r", "c"])
def test_pols_must_fit_the_channels(rng, kind):
    samples = integers(rng, (1000, 2), kind)
    wavfile.write("in.wav", 8000, parts_of(samples).reshape(1000, -1).astype("i2"))
    assert_reads("in.wav", samples, "--pols 2")
    assert_refused("info in.wav --wav real --pols 1", 2, "--pols 1", "--select")


def test_the_byte_that_pads_an_odd_size_is_no_sample(rng):
    soundfile.write("in.wav", rng.uniform(-1, 1, 101), 8000, "PCM_U8")
    command = "spectrum - -o out.npy --channels 8"
    assert report(command, input=Path("in.wav").read_bytes())["samples"] == 101


@pytest.mark.parametrize("place", ["before", "after"])
def test_the_auxi_chunk_gives_the_start_and_the_centre(rng, place):
    samples = integers(rng, (1000, 1))
    write_wav(samples, **{place: chunk(b"JUNK", bytes(5001)) + chunk(b"auxi", AUXI)})
    assert_reads("in.wav", samples)
    assert_starts("also.npy", START)
    assert read_axes("also.npy")["frequency_start_hz"] == 3e9 - 24000


def test_xml_in_the_auxi_chunk_is_not_taken_for_a_frequency(rng):
    xml = '<?xml version="1.0"?><SDR-XML-Root/>'.encode("utf-16-le")
    write_wav(integers(rng, (10, 1)), chunk(b"auxi", xml))
    info = report("info in.wav")
    assert (info["centre_hz"], info["start_utc"]) == (None, None)
    assert "--freq" in info["notes"][0]


@pytest.mark.parametrize(
    ("size", "whole", "note"),
    [
        (0, 0, ""),
        (0, 36, ""),
        (2**32 - 1, 2**32 - 1, ""),
        (0x7FFFF000, 0x7FFFF024, ""),
        (400, 436, "more than its header says"),
        (8000, 8036, "shorter"),
    ],
)
def test_sizes_that_are_wrong(rng, size, whole, note):
    samples = integers(rng, (1000, 1))
    write_wav(samples, size=size, whole=whole)
    assert_reads("in.wav", samples)
    notes = twite("info in.wav").stderr
    assert note in notes if note else notes == ""


@pytest.mark.parametrize("after", [b"", chunk(b"auxi", AUXI)], ids=["alone", "auxi"])
def test_a_size_that_has_wrapped(rng, after):
    write_wav(integers(rng, (1000, 1)), after=after)
    os.truncate("in.wav", 44 + 4000 + 2**32)
    with open("in.wav", "ab") as file:
        file.write(after)
    info = report("info in.wav")
    assert (info["samples"], info["notes"]) == (2**30 + 1000, [])
    assert info["centre_hz"] == (3e9 if after else None)


@pytest.mark.parametrize("subtype", ["ULAW", "IMA_ADPCM", "GSM610"])
def test_compressed_samples_are_refused(rng, subtype):
    soundfile.write("in.wav", rng.uniform(-1, 1, 4000), 8000, subtype)
    assert_refused("spectrum in.wav -o out.npy", 1, "in.wav", "compressed", "PCM")


@pytest.mark.parametrize(
    ("length", "phrase"), [(8, "--input-format raw"), (30, "fmt"), (40, "data")]
)
def test_a_header_that_is_cut(rng, length, phrase):
    write_wav(integers(rng, (10, 1)))
    os.truncate("in.wav", length)
    assert_refused("info in.wav", 1, "in.wav", phrase)
