"""Several files in a row, and parts of them."""

from pathlib import Path

import astropy.units as u
import pytest
from astropy.time import Time
from baseband import dada
from command import assert_refused, report, twite
from inputs import START, assert_reads, assert_spectra, assert_starts, integers, write_sigmf
from oracle import header_text, read_axes, write_dada


def stamp(seconds):
    return (Time(START, precision=6) + seconds * u.s).isot + "Z"


@pytest.fixture(params=["dada", "sigmf-by-time", "sigmf-by-offset"])
def recording(request, rng):
    """Three files of 500 samples at 1 kS/s."""
    samples = integers(rng, (1500, 1))
    if request.param == "dada":
        names = [f"{i}.dada" for i in range(3)]
        keys = {"samples_per_frame": 500, "sample_shape": (1, 1), "complex_data": True, "bps": 8}
        with dada.open(names, "ws", time=Time(START), sample_rate=1 * u.kHz, **keys) as stream:
            stream.write(samples[:, 0])
        return names, samples
    for i in range(3):
        by_time = request.param == "sigmf-by-time"
        # A computer's clock may wander, where the offsets are exact.
        capture = {"sample_start": 0, "datetime": stamp(i * (0.5 if by_time else 0.51))}
        write_sigmf(i, samples[500 * i :][:500], [capture], offset=0 if by_time else 500 * i)
    return [f"{i}.sigmf-data" for i in range(3)], samples


def test_files_that_follow_on_are_one_recording(recording):
    names, samples = recording
    assert_reads(" ".join(names), samples, piped=False)
    assert_starts("out.npy", START)
    assert report(f"info {' '.join(names)}")["samples"] == 1500


@pytest.mark.parametrize(("first", "end"), [(123, 1100), (500, 1000), (1001, 1500)])
def test_skip_and_duration_across_files(recording, first, end):
    names, samples = recording
    flags = f"--skip {first}ms --duration {end - first}ms"
    assert_reads(" ".join(names), samples[first:end], flags, piped=False)
    assert_starts("out.npy", START, first / 1000)


@pytest.mark.parametrize(
    ("order", "phrase"), [([1, 0], "1 s before"), ([0, 2], "0.5 s after"), ([0, 0], "0.5 s before")]
)
def test_files_out_of_order_or_left_out(recording, order, phrase):
    names = [recording[0][i] for i in order]
    assert_refused(f"spectrum {' '.join(names)} -o out.npy", 1, *names, phrase)


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"TSAMP": 0.02, "BW": 25}, "sample rate"),
        ({"FREQ": 1500}, "frequency"),
        ({"NBIT": 16}, "sample type"),
        ({"UTC_START": "2021-03-09-05:06:07"}, "432000 s after"),
    ],
)
def test_a_file_of_another_observation(keys, phrase):
    write_dada("0.dada", bytes(4096))
    write_dada("1.dada", bytes(4096), OBS_OFFSET=4096, **keys)
    assert_refused("spectrum 0.dada 1.dada -o out.npy", 1, "1.dada", phrase)


def test_offsets_are_checked_without_a_start():
    for i in range(3):
        write_dada(f"{i}.dada", bytes(4096), UTC_START=None, OBS_OFFSET=4096 * i)
    assert report("info 0.dada 1.dada")["notes"] == []
    assert_refused("info 0.dada 2.dada", 1, "left out")


def test_a_note_on_every_file_leaves_room_for_others():
    names = [f"{i:03}.sigmf-data" for i in range(100)]
    for i in range(100):
        write_sigmf(f"{i:03}", bytes(201), [])
    flags = "--channels 16 --integrate 100"
    notes = report(f"spectrum {' '.join(names)} -o out.npy {flags}")["notes"]
    cut = [note.split(":")[0] for note in notes if "ends inside a sample" in note]
    assert cut == [*names[:3], "likewise for more files"]
    assert "incomplete spectrum (25 of 100 frames)" in notes[-1]


def test_raw_files_are_joined_as_given_with_a_note():
    Path("in.bin").write_bytes(bytes(100))
    info = report("info in.bin in.bin --dtype ci8")
    assert info["samples"] == 100
    assert "joined as given" in info["notes"][0]


@pytest.mark.parametrize(("flags", "start"), [("", START), ("--start 2020-01-01", "2020-01-01")])
def test_retunes_within_files_and_between_them(rng, flags, start):
    samples = integers(rng, (1000, 1))
    for i, tunings in enumerate([[(1e6, 0), (2e6, 10)], [(3e6, 10.3), (4e6, 20)]]):
        captures = [
            {"sample_start": 200 * j, "frequency": centre, "datetime": stamp(later)}
            for j, (centre, later) in enumerate(tunings)
        ]
        write_sigmf(i, samples[500 * i :][:500], captures)
    inputs = f"0.sigmf-meta 1.sigmf-meta {flags}"
    assert report(f"info {inputs}")["retunes"] == 3
    twite(f"spectrum {inputs} -o obs.npy --channels 16")
    twite(f"spectrum {inputs} -o late.npy --channels 16 --skip 0.6")
    for path, part, centre, later in [
        ("obs_0001.npy", samples[200:500], 2e6, 10),
        ("obs_0002.npy", samples[500:700], 3e6, 10.3),
        ("obs_0003.npy", samples[700:], 4e6, 20),
        ("late.npy", samples[600:700], 3e6, 10.4),
    ]:
        assert_spectra(path, part)
        assert_starts(path, start, later)
        assert read_axes(path)["frequency_start_hz"] == centre - 500


def test_a_file_that_is_no_piece_of_the_last_is_not_joined_to_it():
    write_dada("0.dada", bytes(4096))
    write_dada("1.dada", bytes(4096), "# Another start.\n" + header_text(FREQ=9, OBS_OFFSET=4096))
    assert_refused("info 0.dada 1.dada", 1, "frequency")
    for name in "notes.txt", "a.cs8", "b.cu8":
        Path(name).write_text("text\n" * 100)
    assert_refused("info 0.dada notes.txt", 2, "notes.txt")
    assert_refused("info a.cs8 b.cu8", 1, "sample type")
