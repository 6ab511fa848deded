"""GUPPI RAW, against baseband and numpy."""

from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time
from baseband import guppi
from command import assert_refused, report, twite
from guppi_files import SCAN_START, STEPS, card, encode, record, save
from oracle import read_axes
from packets import (
    PLAIN,
    assert_memory_is_flat,
    assert_other_jobs_read,
    assert_reads,
    assert_spectra,
    assert_starts,
)


@pytest.mark.parametrize(
    ("channels", "channels_first", "sign"), [(8, True, 1), (8, False, -1), (1, True, 1)]
)
def test_what_baseband_writes(rng, channels, channels_first, sign):
    shape = (4096, 2, channels)
    samples = rng.integers(-99, 99, shape) + (
        1j * rng.integers(-99, 99, shape) if channels > 1 else 0.0
    )
    time = Time("2021-03-04T05:06:07.123456")
    header = guppi.GUPPIHeader.fromvalues(
        sample_shape=(2, channels),
        sample_rate=sign * u.MHz,
        samples_per_frame=1024,
        channels_first=channels_first,
        time=time,
        pktsize=512,
        obsfreq=1400,
    )
    header.sideband = sign > 0
    header["PKTIDX"] = 4000
    with guppi.open("in.raw", "ws", header0=header, squeeze=False) as file:
        file.write(samples)
    assert_reads("in.raw", samples, lower=sign < 0)
    assert_other_jobs_read("in.raw", samples, lower=sign < 0)
    assert_starts("in.raw", header.time)


@pytest.mark.parametrize("bits", [2, 4, 8, 16])
@pytest.mark.parametrize("pols", [1, 2])
@pytest.mark.parametrize("order", ["1SFA", "SIMPLE"])
def test_sample_types(rng, bits, pols, order):
    blocks, samples = record(rng, channels=5, pols=pols, bits=bits, overlap=31, PKTFMT=order)
    assert_reads(save(blocks), samples)
    assert_other_jobs_read("in.raw", samples)
    twite(f"spectrum in.raw -o out.npy {PLAIN} --skip 301us --select {pols - 1}")
    assert_spectra("out.npy", samples[301:, -1:])


@pytest.mark.parametrize("order", ["1SFA", "SIMPLE"])
def test_antennas_are_streams(rng, order):
    blocks, samples = record(rng, NANTS=3, NPOL=2, DIRECTIO=1, PKTFMT=order)
    assert_reads(save(blocks), samples)
    assert_reads("in.raw", samples[:, [4, 5, 1, 0]], "--select 4,5,1,0")


def test_a_lone_channel_as_wide_as_its_rate_is_complex(rng):
    blocks, samples = record(rng, channels=1, pols=1)
    assert_reads(save(blocks), samples)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tone_is_at_its_sky_frequency(rng, sign):
    (block,), _ = record(rng, 1, pols=1, OBSBW=4 * sign)
    tone = 100 * np.exp(2j * np.pi * 5 / 32 * np.arange(STEPS)) * (np.arange(4) == 1)[:, None]
    save([block[: -8 * STEPS], encode(np.rint(tone.view(float)), 8)])
    twite("spectrum in.raw -o out.npy --channels 32")
    axes = read_axes("out.npy")
    peak = axes["frequency_start_hz"] + np.load("out.npy").argmax() * axes["frequency_step_hz"]
    assert peak == 1400.5e6 + sign * (-0.5 + 5 / 32) * 1e6


SPELLINGS = {
    "quoted": lambda key, value: card(key, value if "'" in str(value) else f"'{value:<9} '"),
    "lower-case": lambda key, value: card(key.lower(), value),
    "tight": lambda key, value: f"{key}={value}",
    "comments": lambda key, value: card(key, f"{value:>20} / NBITS = 2"),
    "d-exponents": lambda key, value: card(
        key, value if isinstance(value, str) else f"{value:+.12E}".replace("E", "D")
    ),
    "line-ends": lambda key, value: card(key, value).ljust(78) + "\r\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_header_reads_the_same_however_it_is_spelt(spelling):
    def filterbank(spell):
        blocks = record(np.random.default_rng(1), first=3, spell=spell, DIRECTIO=1)[0]
        result = twite(f"spectrum - -o out.fil {PLAIN}", input=b"".join(blocks))
        return Path("out.fil").read_bytes(), result.stderr

    assert filterbank(SPELLINGS[spelling]) == filterbank(card)


def test_labels(rng):
    info = report(f"info {save(record(rng)[0])}")
    assert (info["format"], info["source"], info["telescope"]) == ("guppi", "B0329+54", "GBT")
    assert (info["ra_deg"], info["dec_deg"]) == pytest.approx((53.2475, -0.5787778))
    save(record(rng, RA_STR=None, RA=12.5, DEC=-3)[0])
    assert report("info in.raw")["ra_deg"] == pytest.approx(12.5)


@pytest.mark.parametrize("overlap", [0, 64])
@pytest.mark.parametrize(
    ("kept", "keys"),
    [
        ([0, 2], {}),
        ([0, 12, 13, 14], {}),
        ([0, 1, 3, 5, 7, 9], {}),
        ([0, 2, 4, 6, 8, 9], {}),
        ([0, 3], {"PKTSIZE": None, "PIPERBLK": 8}),
        ([0, 2, 3, 6], {"PKTSIZE": None}),
        ([0, 2, 5], {"PKTSIZE": 64, "PIPERBLK": 3}),
    ],
    ids=str,
)
def test_lost_blocks_keep_the_time_axis(rng, kept, keys, overlap):
    blocks, samples = record(rng, kept[-1] + 1, overlap=overlap, first=1000, **keys)
    lost = np.ones(len(samples), bool)
    for block in kept:
        lost[block * (STEPS - overlap) :][:STEPS] = False
    samples[lost] = np.nan
    summary = assert_reads(save(blocks[i] for i in kept), samples)
    assert summary["lost_samples"] == lost.sum()
    assert_starts("in.raw", SCAN_START + 1000 * (STEPS - overlap) * u.us)


@pytest.mark.parametrize(
    ("byte", "flags", "stream", "value"),
    [(0b01010100, "", 0, 3.335875 + 1j), (0b01010100, "--bit-order high", 1, 1 + 3.335875j)],
)
def test_the_lowest_two_bits_are_the_first_real_part(rng, byte, flags, stream, value):
    (block,), _ = record(rng, 1, bits=2, NBITSREQ=2)
    save([block[: -4 * STEPS], bytes([byte]) * 4 * STEPS])
    assert twite(f"channelize in.raw -o out.npy --channels 1 {flags}").stderr == ""
    voltages = np.load("out.npy")
    assert voltages[:, stream] == pytest.approx(value)
    assert voltages[:, 1 - stream] == pytest.approx(1 + 1j)


def test_the_order_of_two_bits_gets_a_note_unless_a_key_shows_it(rng):
    assert "--bit-order high" in twite(f"info {save(record(rng, bits=2)[0])}").stderr


def with_payloads(blocks, codes, pack):
    """`codes` is (time, channel, polarisation, part)."""
    payloads = [pack(np.moveaxis(part, 0, 1)) for part in np.split(codes, len(blocks))]
    return [block[: -len(new)] + new for block, new in zip(blocks, payloads, strict=True)]


def samples_of(codes):
    return (codes[..., 0] + 1j * codes[..., 1]).swapaxes(1, 2)


@pytest.mark.parametrize("as_dspsr", [False, True])
def test_a_histogram_tells_the_codings_of_four_bits_apart(rng, as_dspsr):
    codes = np.clip(np.rint(rng.normal(0, 2.2, (4 * STEPS, 4, 2, 2))), -8, 7).astype(int)
    blocks = record(rng, bits=4)[0]
    save(with_payloads(blocks, codes, lambda part: encode(part + 8 * as_dspsr, 4, as_dspsr)))
    assert bool(assert_reads("in.raw", samples_of(codes))["notes"]) == as_dspsr


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("key", ["DATATYPE", "SMPLTYPE"])
def test_floats(rng, bits, key):
    codes = rng.normal(0, 9, (4 * STEPS, 4, 2, 2)).astype(f"<f{bits // 8}")
    blocks = record(rng, bits=bits, **{key: "FLOAT" if key == "DATATYPE" else f"CF{bits}"})[0]
    save(with_payloads(blocks, codes, np.ndarray.tobytes))
    assert_reads("in.raw", samples_of(codes.astype(float)))


def test_parkes_blocks_hold_bare_samples_whatever_came_over_the_network(rng):
    blocks, samples = record(rng, channels=1, bits=16, PKTFMT="'VDIF'")
    assert_reads(save(blocks), samples)


def test_the_scan_starts_at_pktstart(rng):
    save(record(rng, first=1003, PKTSTART=8000)[0])
    assert_starts("in.raw", SCAN_START + 3 * STEPS * u.us)


@pytest.mark.parametrize("pads_samples", [False, True])
def test_directio_may_pad_the_samples_too(rng, pads_samples):
    blocks, samples = record(rng, channels=3, pols=1, bits=4, DIRECTIO=1)
    assert len(blocks[0]) % 512 != 0
    assert_reads(save(block + bytes(-len(block) % 512 * pads_samples) for block in blocks), samples)


@pytest.mark.parametrize("first", [None, 0])
def test_an_index_that_is_one_block_late(rng, first):
    blocks, samples = record(rng, 5)
    for i, block in enumerate(blocks):
        late = card("PKTIDX", 8 * i - 8) if i else "X = 1" if first is None else card("PKTIDX", 0)
        blocks[i] = block.replace(card("PKTIDX", 8 * i).ljust(80).encode(), late.ljust(80).encode())
    assert assert_reads(save(blocks), samples)["lost_samples"] == 0


def test_a_jump_in_the_last_block_alone_is_not_believed(rng):
    blocks, samples = record(rng, 3)
    (note,) = assert_reads(save(blocks + record(rng, 1, first=10**9)[0]), samples)["notes"]
    assert "PKTIDX that no other bears out" in note


def test_blocks_follow_on_without_pktidx(rng):
    blocks, samples = record(rng, PKTIDX=None)
    assert_reads(save(blocks), samples)


def test_pktidx_may_count_from_a_synchronisation(rng):
    save(record(rng, 1, first=10**10, PIPERBLK=8, SYNCTIME=1600000000)[0])
    assert_starts("in.raw", Time(1600000000, format="unix") + 2560000 * u.s)


def test_one_block_gives_every_sample(rng):
    blocks, samples = record(rng, 1, overlap=128)
    assert_reads(save(blocks), samples)


@pytest.mark.parametrize("cut", [1, 4500])
def test_a_cut_last_block_is_left_out(rng, cut):
    blocks, samples = record(rng, 13, overlap=128)
    assert_reads(save([*blocks[:12], blocks[12][:-cut]]), samples[:-128])
    assert "inside a block" in twite("info in.raw").stderr


def test_more_blocks_than_a_stretch_takes(rng):
    blocks, samples = record(rng, 1100, channels=2, pols=1, overlap=200)
    assert_reads(save(blocks), samples)


@pytest.mark.parametrize("overlap", [0, 48])
def test_files_join(rng, overlap):
    blocks, samples = record(rng, 9, overlap=overlap, first=77)
    paths = [save(blocks[i : i + 4], f"stem.{i // 4:04}.raw") for i in (0, 4, 8)]
    twite(f"spectrum {' '.join(paths)} -o out.npy {PLAIN}")
    assert_spectra("out.npy", samples)
    assert_refused(f"spectrum {paths[0]} {paths[2]} -o other.npy", 1, "does not follow")


def test_a_last_file_with_no_whole_block_is_left_out(rng):
    blocks, samples = record(rng, 4)
    whole, cut = save(blocks[:3]), save([blocks[3][:-1]], "cut.raw")
    (note,) = report(f"spectrum {whole} {cut} -o out.npy {PLAIN}")["notes"]
    assert note.startswith("cut.raw: has no whole block")
    assert_spectra("out.npy", samples[: 3 * STEPS])
    assert_refused(f"spectrum {cut} {whole} -o other.npy", 1, "cut.raw", "no whole block")


@pytest.mark.parametrize(
    ("last", "phrase"),
    [
        ({"first": 10**9, "count": 3}, "days"),
        ({"first": 0, "count": 2}, "PKTIDX"),
        ({"first": 3, "OBSFREQ": 900}, "OBSFREQ changes"),
    ],
)
def test_a_block_that_does_not_belong_is_refused_at_once(rng, last, phrase):
    save(record(rng, 3)[0] + record(rng, **{"count": 1, **last})[0])
    assert_refused("spectrum in.raw -o out.npy --channels 8", 1, "in.raw", phrase)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, None) for key in ("BLOCSIZE", "OBSNCHAN", "NPOL", "TBIN", "STT_SMJD")),
        *(("BLOCSIZE", value) for value in (0, -1, 4097, 2048, 2**63)),
        *(("TBIN", value) for value in (0, "nan", "1,5")),
        ("OBSNCHAN", 0),
        ("NPOL", 3),
        ("NBITS", 3),
        ("OVERLAP", STEPS),
        ("OBSBW", 0),
        ("PKTIDX", -8),
        ("DIRECTIO", "yes"),
        ("PKTFMT", "VDIF"),
        ("DATATYPE", "TEXT"),
        ("SMPLTYPE", "F32"),
    ],
)
def test_a_missing_or_absurd_value_is_named(rng, key, value):
    save(record(rng, **{key: value})[0])
    assert_refused("spectrum in.raw -o out.npy", 1, "in.raw", key)


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_length(rng):
    (block,) = record(rng, 1, channels=256, PKTIDX=None)[0]
    assert_memory_is_flat(save([block] * 20, "short.raw"), save([block] * 200, "long.raw"))


def test_a_real_recording(radio):
    path = radio / "baseband/sample_puppi.raw"
    with guppi.open(path, "rb") as file:
        frames = [file.read_frame() for _ in range(4)]
        samples = np.concatenate([frame[:960] for frame in frames] + [frames[-1][960:]])
    assert list(samples[:3, 0, 0]) == [-7 + 12j, 5 - 3j, 11 + 2j]
    assert assert_reads(path, samples)["samples"] == 3904
    assert_starts(path, frames[0].header.time)


@pytest.mark.parametrize(("name", "sideband"), [("vegas", "lower"), ("blc", "upper")])
def test_real_headers_with_no_whole_block(radio, name, sideband):
    path = radio / f"baseband/sample_{name}.raw"
    assert report(f"info {path}")["sideband"] == sideband
    with path.open("rb") as file:
        assert_starts(path, guppi.GUPPIHeader.fromfile(file).time)
    assert_refused(f"spectrum {path} -o out.npy", 1, "no whole block")
    assert_refused("spectrum - -o out.npy", 1, "no whole block", input=path.read_bytes())
