"""Bytes that are cut, flipped, repeated or inserted at random places, and files split anywhere.

Each run gives the power of every sample, so a shift of the time axis by one sample shows.
"""

import itertools
import json
import os
from pathlib import Path

import guppi_files
import numpy as np
import pytest
import vdif_files
from astropy.time import Time
from command import attempt, report
from inputs import integers, parts_of, write_sigmf
from oracle import header_text
from wav_files import kiwi_packets, write_wav

PACKETS = 14
TRIALS = int(os.environ.get("TWITE_DAMAGE_TRIALS", "12"))
POWERS = "-o out.npy --channels 1 --integrate 1 --products ppqq --force"


# Each gives its packets, the slot of time that each is in, and the bytes of a packet's samples.
def vdif(rng):
    frames = vdif_files.record(rng, PACKETS, (0, 1), bits=8, first=993)[0]
    packets = [frame.tobytes() for frame in frames.reshape(2 * PACKETS, -1)]
    return packets, np.arange(2 * PACKETS) // 2, 256


def guppi(rng):
    return guppi_files.record(rng, PACKETS, first=50, DIRECTIO=1)[0], np.arange(PACKETS), 4096


def dada(rng):
    keys = {"HDR_SIZE": 512, "NDIM": 2, "BW": 100, "FILE_SIZE": 2048}
    headers = [header_text(OBS_OFFSET=2048 * i, **keys).encode() for i in range(PACKETS)]
    return [text.ljust(512, b"\0") + rng.bytes(2048) for text in headers], np.arange(PACKETS), 2048


def kiwi(rng):
    header, first, *others = kiwi_packets(integers(rng, (512 * PACKETS, 1), limit=2**15))
    return [header + first, *others], np.arange(PACKETS), 2048


FORMATS = {"vdif": vdif, "guppi": guppi, "dada": dada, "wav": kiwi}


def spoil(rng, content, kind, place, count):
    if kind == "flip":
        return (
            content[:place] + bytes([content[place] ^ 1 << rng.integers(8)]) + content[place + 1 :]
        )
    if kind == "cut":
        return content[:place] + content[place + count :]
    added = content[place : place + count] if kind == "repeat" else rng.bytes(count)
    return content[:place] + added + content[place:]


def powers_of(path, content, piped=False):
    """The summary and the powers, or None after a refusal."""
    Path(path).write_bytes(content)
    source = f"- --input-format {Path(path).suffix[1:]}" if piped else path
    result = attempt(f"spectrum {source} {POWERS} --json", input=content if piped else None)
    if result.returncode != 0:
        assert result.returncode in (1, 2)
        assert result.stderr.startswith("twite: ")
        return None
    return json.loads(result.stdout), np.load("out.npy")


def steps_between(clean, other):
    axes = [json.loads(text) for text in (clean, other)]
    if axes[0]["start_utc"] is None:
        return 0
    seconds = (Time(axes[1]["start_utc"]) - Time(axes[0]["start_utc"])).sec
    steps = seconds / axes[0]["time_step_s"]
    assert steps == pytest.approx(round(steps), abs=0.2)
    return round(steps)


@pytest.mark.parametrize("kind", ["cut", "flip", "repeat", "insert"])
@pytest.mark.parametrize("name", FORMATS)
def test_damage_costs_only_the_packets_that_it_touches(rng, name, kind):
    packets, slots, sample_bytes = FORMATS[name](rng)
    content = b"".join(packets)
    ends = np.cumsum([len(packet) for packet in packets])
    _, clean = powers_of(f"in.{name}", content)
    clean_axes = Path("out.npy.json").read_text()
    slot_of_step = np.arange(len(clean)) // (len(clean) // PACKETS)
    refusals = 0
    for trial in range(TRIALS):
        # Only the first header says what the samples are, so nothing could show a change in it.
        packet = rng.integers(name != "vdif", len(packets))
        size = len(packets[packet])
        in_header = kind == "flip" or trial % 3 == 0
        place = ends[packet] - size + rng.integers(size - sample_bytes if in_header else size)
        count = 1 if kind == "flip" else int(2 ** rng.uniform(0, np.log2(2.5 * size)))
        case = f"{kind} {count} at {place}, trial {trial}"
        result = powers_of(f"in.{name}", spoil(rng, content, kind, place, count), trial % 4 == 3)
        if not result:
            refusals += 1
            continue
        summary, powers = result
        first = steps_between(clean_axes, Path("out.npy.json").read_text())
        placed = np.full_like(clean, np.nan)
        inside = powers[max(-first, 0) :][: len(clean) - max(first, 0)]
        placed[max(first, 0) :][: len(inside)] = inside
        assert np.isfinite(placed).sum() == np.isfinite(powers).sum(), case
        # A packet whose next header is spoilt may have been cut, and so is lost too.
        touched = np.searchsorted(ends, [place, place + count], "right").clip(0, len(slots) - 1)
        near = (slot_of_step >= slots[max(touched[0] - 1, 0)]) & (slot_of_step <= slots[touched[1]])
        wrong = (placed != clean).any(axis=(1, 2))
        assert not wrong[~near].any(), (case, set(slot_of_step[wrong]), summary["notes"])
        assert (summary["lost_samples"] > 0) == np.isnan(powers).any(), case
        assert np.array_equal(placed, clean) or summary["notes"], case
    # PSRDADA's parts are whole files, so a spoilt header is refused, as is any slip in a pipe.
    assert refusals < TRIALS * (1 if name == "dada" else 0.34)


@pytest.mark.parametrize("name", ["wav", "sigmf-meta"])
def test_damage_to_a_lone_header_is_refused_or_leaves_the_samples_in_place(rng, name):
    samples = integers(rng, (3000, 1))
    write_wav(samples)
    write_sigmf("in", samples)
    content = Path(f"in.{name}").read_bytes()
    for kind in TRIALS * ["cut", "flip", "repeat", "insert"]:
        place = rng.integers(40 if name == "wav" else len(content))
        count = rng.integers(1, 5)
        result = powers_of(f"in.{name}", spoil(rng, content, kind, place, count))
        if result:
            np.testing.assert_allclose(
                result[1][:, 0], np.abs(samples) ** 2, 1e-6, err_msg=f"{kind} {count} at {place}"
            )


def raw(rng):
    return [parts_of(integers(rng, (3000, 1))).astype("<i2").tobytes()], None, None


@pytest.mark.parametrize("name", [*FORMATS, "cs16"])
def test_files_that_are_split_at_any_byte_read_as_cat_gives_them(rng, name):
    content = b"".join(FORMATS.get(name, raw)(rng)[0])
    _, clean = powers_of(f"in.{name}", content)
    for trial in range(TRIALS):
        cuts = np.sort(rng.integers(1, 600 if trial % 4 == 0 else len(content), 3))
        paths = [f"{i}.{name}" for i in range(4)]
        for path, span in zip(paths, itertools.pairwise([0, *cuts, None]), strict=True):
            Path(path).write_bytes(content[slice(*span)])
        assert report(f"spectrum {' '.join(paths)} {POWERS}")["lost_samples"] == 0
        assert np.array_equal(np.load("out.npy"), clean), cuts
