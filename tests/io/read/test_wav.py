"""WAV and RF64, as libraries and SDR programs write them."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command import assert_refused, report, twite
from inputs import START, assert_reads, assert_starts, integers, parts_of
from oracle import read_axes
from scipy.io import wavfile
from wav_files import chunk, kiwi_packets, write_wav

BITS = {"PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32, "FLOAT": 32, "DOUBLE": 64}
AUXI = struct.pack("<8H16xI128x", 2024, 3, 5, 1, 12, 0, 0, 250, 3_000_000_000)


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


def test_the_xml_of_sdr_console(rng):
    definition = '<Definition RadioCenterFreq="7100000" UTCSeconds="1709294400" Notes="\u00e9"/>'
    xml = f'<?xml version="1.0"?><SDR-XML-Root>{definition}</SDR-XML-Root>'
    write_wav(integers(rng, (10, 1)), chunk(b"auxi", xml.encode("utf-16-le") + bytes(90)))
    info = report("info in.wav")
    assert (info["centre_hz"], info["start_utc"]) == (7.1e6, "2024-03-01T12:00:00.000000000Z")


def test_every_data_chunk_is_read(rng):
    samples = integers(rng, (900, 1))
    data = [chunk(b"data", parts_of(part).astype("<i2").tobytes()) for part in np.split(samples, 3)]
    write_wav(samples[:300], after=data[1] + chunk(b"JUNK", bytes(8191)) + data[2])
    assert_reads("in.wav", samples)


def test_a_real_kiwisdr_recording(radio):
    content = (radio / "kiwisdr/kiwi_dcf77_iq.wav").read_bytes()
    Path("in.wav").write_bytes(content)
    pairs = np.frombuffer(content, "u1", offset=36).reshape(680, -1)[:, 26:].copy().view("<i2")
    assert_reads("in.wav", pairs.reshape(-1, 2) @ [[1], [1j]])


def test_a_packet_that_a_kiwisdr_lost_keeps_its_time(rng):
    samples = integers(rng, (8 * 512, 1))
    packets = kiwi_packets(samples)
    Path("in.wav").write_bytes(b"".join(packets[:4] + packets[5:]))
    samples[3 * 512 : 4 * 512] = np.nan
    assert report("spectrum in.wav -o out.npy --channels 1 --integrate 1")["lost_samples"] == 512
    np.testing.assert_allclose(np.load("out.npy")[:, 0], np.abs(samples) ** 2, 1e-6)


@pytest.mark.parametrize(("seconds", "lost"), [(0.0002, 0), (5.01, 60120), (-1, 0)])
def test_a_kiwisdrs_time_may_jump_by_part_of_a_packet(rng, seconds, lost):
    samples = integers(rng, (12 * 512, 1))
    Path("in.wav").write_bytes(
        b"".join(kiwi_packets(samples)[:7] + kiwi_packets(samples, seconds)[7:])
    )
    summary = report("spectrum in.wav -o out.npy --channels 1 --integrate 1")
    assert (summary["lost_samples"], bool(summary["notes"])) == (lost, abs(seconds) >= 1)
    powers = np.insert(np.abs(samples[:, 0]) ** 2, 6 * 512, np.full(lost, np.nan))
    np.testing.assert_allclose(np.load("out.npy").ravel(), powers, 1e-6)


def test_a_kiwisdrs_time_that_jumps_by_hours_is_refused(rng):
    samples = integers(rng, (12 * 512, 1))
    packets = kiwi_packets(samples)[:7] + kiwi_packets(samples, 7200)[7:]
    Path("in.wav").write_bytes(b"".join(packets))
    assert_refused("spectrum in.wav -o out.npy", 1, "in.wav", "jumps by 7200 s")


def test_signed_bytes_are_read_as_such(rng):
    pairs = np.rint(rng.normal(0, 12, (9000, 2)))
    wavfile.write("in.wav", 8000, pairs.astype("i1").view("u1"))
    assert_reads("in.wav", pairs @ [[1], [1j]])
    assert "signed" in twite("info in.wav").stderr


@pytest.mark.parametrize(("flags", "sign"), [("", 1), ("--sideband lower", -1)])
def test_audio_lies_beside_its_dial_frequency(flags, sign):
    name = "SDRSharp_20240301_120000Z_14074000Hz_AF.wav"
    wavfile.write(name, 8000, (9000 * np.sin(2 * np.pi / 8 * np.arange(4096))).astype("i2"))
    twite(f"spectrum {name} -o out.npy --channels 16 {flags}")
    axes = read_axes("out.npy")
    peak = axes["frequency_start_hz"] + np.load("out.npy").argmax() * axes["frequency_step_hz"]
    assert peak == 14074000 + sign * 1000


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
        (400, 436, "more bytes than its header says"),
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
