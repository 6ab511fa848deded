"""VDIF, against baseband and numpy."""

from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time
from baseband import data as baseband_data
from baseband import vdif
from command import assert_refused, report, twite
from oracle import read_axes
from packets import (
    PLAIN,
    assert_memory_is_flat,
    assert_other_jobs_read,
    assert_reads,
    assert_spectra,
    assert_starts,
)
from vdif_files import EPOCH, FRAME_RATE, LEVELS, SECOND, lose, record, save


def decoded(path, **options):
    with vdif.open(path, "rs", squeeze=False, **options) as file:
        return file.read().astype(complex if file.complex_data else float), file.start_time


@pytest.mark.parametrize(
    ("edv", "bits", "is_complex", "threads", "channels"),
    [
        (False, 1, False, 1, 1),
        (False, 2, True, 2, 4),
        (0, 1, True, 3, 2),
        (0, 2, False, 2, 16),
        (0, 4, False, 1, 2),
        (0, 8, True, 2, 8),
        (1, 2, False, 8, 1),
        (1, 4, True, 2, 1),
        (1, 8, False, 1, 1),
        (3, 2, True, 2, 1),
    ],
)
def test_what_baseband_writes(rng, edv, bits, is_complex, threads, channels):
    steps = 10000 if edv == 3 else 320
    rate = steps * 100
    shape = (steps * 6, threads, channels)
    signal = rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)
    time = Time("2021-03-04T05:06:07.97")
    layout = {"edv": edv, "bps": bits, "complex_data": is_complex, "nchan": channels}
    timing = {"sample_rate": rate * u.Hz, "samples_per_frame": steps, "time": time}
    with vdif.open("in.vdif", "ws", nthread=threads, squeeze=False, **layout, **timing) as file:
        file.write(signal)
    samples = decoded("in.vdif", sample_rate=rate * u.Hz)[0] * (35.5 if bits == 8 else 1)
    assert_reads("in.vdif", samples, "--freq 1G")
    assert_other_jobs_read("in.vdif", samples)
    assert_starts("in.vdif", time)
    band = rate * channels / (1 if is_complex else 2)
    axes = read_axes("file.npy")
    assert axes["frequency_start_hz"] == 1e9 - band / 2
    assert axes["frequency_step_hz"] == band / channels / 32


@pytest.mark.parametrize("bits", LEVELS)
def test_signed_samples(rng, bits):
    frames, samples = record(rng, 5, bits=bits, signed=True)
    assert_reads(save(frames), samples, "--signed")


def test_threads_in_any_order_with_repeats(rng):
    frames, samples = record(rng, 40, threads=(700, 3, 41), first=980)
    shuffled = rng.permutation(np.concatenate([frames, frames[5:9]]).reshape(-1, frames.shape[-1]))
    assert assert_reads(save(shuffled), samples)["lost_samples"] == 0
    assert_reads("in.vdif", samples[:, [2, 0]], "--select 700,3")
    assert_refused("spectrum in.vdif -o out.npy --select 4", 2, "3, 41, 700")


@pytest.mark.parametrize("threads", [(0,), (1, 0)])
@pytest.mark.parametrize("rubbish", [2, 8])
def test_invalid_frames_keep_the_time_axis(rng, threads, rubbish):
    frames, samples = record(rng, 12, threads, first=7)
    for slot, thread in [(0, slice(None)), (5, 0), (11, slice(None))]:
        spoilt = frames[slot, thread, :rubbish]
        spoilt[:] = rng.integers(2**31, 2**32, spoilt.shape)
    lose(samples, [0, 11])
    lose(samples, 5, threads[0])
    assert assert_reads(save(frames), samples)["lost_samples"] == 3 * 1024
    assert_starts("in.vdif", EPOCH + (SECOND + 0.007) * u.s)


def test_a_clock_that_stands_still_gets_a_note(rng):
    frames, samples = record(rng, 3 * FRAME_RATE)
    assert assert_reads(save(frames), samples)["notes"] == []
    frames[..., 0] = SECOND
    (note,) = assert_reads(save(frames), samples[: len(samples) // 3])["notes"]
    assert "repeats" in note


def test_a_clock_that_jumps_and_then_stands_still_is_read_in_linear_time(rng):
    """The frames of one slot wait for a later one, and fill the list of those that wait."""
    frames, _ = record(rng, 100, payload=32, edv=0)
    frames[-1, :, 1] += 5
    save(np.concatenate([frames, np.repeat(frames[-1:], 2**18, axis=0)]))
    flags = f"-o out.npy {PLAIN} --rate {128 * FRAME_RATE} --force"
    piped = {"input": Path("in.vdif").read_bytes()}
    for path, options in (("in.vdif", {}), ("-", piped)):
        summary = report(f"spectrum {path} {flags}", timeout=20, **options)
        assert summary["samples"] - summary["lost_samples"] == 100 * 128
        assert any("repeats" in note for note in summary["notes"])


def test_lost_frames_cause_no_dip(rng):
    frames, samples = record(rng, 200, (0, 1))
    kept = rng.random((200, 2)) > 0.2
    kept[[0, -1]] = True
    kept[60:110] = False
    lose(samples, *np.nonzero(~kept))
    summary = assert_reads(save(frames[kept]), samples)
    assert summary["lost_samples"] == 1024 * np.sum(~kept.all(axis=1))
    twite("spectrum in.vdif -o all.npy --channels 32")
    assert np.load("all.npy").mean() == pytest.approx(2 * np.mean(LEVELS[2] ** 2), rel=0.02)


def test_a_long_file_with_losses_and_disorder(rng):
    frames, samples = record(rng, 2600, (0, 1), bits=8, payload=8192, first=300, edv=0)
    kept = rng.random((2600, 2)) > 0.01
    kept[[0, -1]] = True
    kept[699] = kept[1200:1500] = False
    lose(samples, *np.nonzero(~kept), steps=8192)
    frames = frames[kept]
    save(frames[np.argsort(np.arange(len(frames)) + rng.integers(0, 200, len(frames)))])
    flags = "--channels 512 --integrate 8 --products ppqq --force"
    assert twite(f"spectrum in.vdif -o file.npy {flags}").stderr.count("left out") <= 1
    assert_spectra("file.npy", samples, 512, 8)
    content = Path("in.vdif").read_bytes()
    twite(f"spectrum - -o pipe.npy {flags} --rate 8.192M", input=content)
    assert Path("pipe.npy").read_bytes() == Path("file.npy").read_bytes()
    for source in ("in.vdif", "-"):
        part = "--rate 8.192M --skip 2.2005"
        twite(f"spectrum {source} -o part.npy {flags} {part}", input=content)
        assert_spectra("part.npy", samples[8192 * 2200 + 4096 :], 512, 8)


def test_a_frame_beyond_the_horizon_is_lost_with_a_note(rng):
    frames, samples = record(rng, 900, bits=8, payload=8192)
    save(frames[[*range(9), *range(10, 890), 9, *range(890, 900)]])
    assert "out of order" in twite(f"spectrum in.vdif -o out.npy {PLAIN}").stderr
    lose(samples, 9, steps=8192)
    assert_spectra("out.npy", samples)


def test_a_late_thread_is_kept_or_named(rng):
    frames, samples = record(rng, 700, (0, 1), bits=8, payload=8192)
    kept = np.arange(700)[:, None] >= [0, 650]
    lose(samples, slice(650), 1, steps=8192)
    content = Path(save(frames[kept])).read_bytes()
    assert "thread 1 first" in twite("spectrum - -o out.npy", input=content).stderr
    for source in ("in.vdif", "- --select 0,1"):
        twite(f"spectrum {source} -o out.npy {PLAIN}", input=content)
        assert_spectra("out.npy", samples)


def test_a_stream_that_is_mostly_lost_is_named(rng):
    frames, _ = record(rng, 20, (0, 1))
    frames[4:, 1, 0] |= 1 << 31
    command = f"spectrum {save(frames)} --channels 512 --integrate 2 --force"
    losses, sparse = report(f"{command} -o out.npy")["notes"]
    assert np.isnan(np.load("out.npy")).all(axis=(1, 2)).sum() == 8
    assert "8 of 10 spectra are NaN" in losses
    assert "stream 1 is mostly lost" in sparse
    assert "8 of 10 spectra take each" in report(f"{command} -o out.fil")["notes"][0]


@pytest.mark.parametrize("damaged", [[0], [7], [19], [3, 9, 15]])
def test_a_thread_in_stray_headers_is_damage(rng, damaged):
    frames, _ = record(rng, 20, (0, 1))
    frames[damaged, 1, 3] |= 16 << 16
    command = f"spectrum {save(frames)} --channels 512 --integrate 2 -o out.npy"
    assert "thread 17" in report(command)["notes"][0]
    assert report("info in.vdif")["streams"] == [0, 1]
    frames[damaged, 1, 0] |= 1 << 31
    twite(f"spectrum {save(frames)} --channels 512 --integrate 2 -o invalid.npy")
    assert np.array_equal(np.load("out.npy"), np.load("invalid.npy"))


def test_a_sparse_thread_is_kept_and_a_dead_one_is_named(rng):
    frames, _ = record(rng, 50, (0, 1))
    frames[np.arange(50) % 5 > 0, 1, 0] |= 1 << 31
    assert report(f"info {save(frames)}")["streams"] == [0, 1]
    frames[:, 1, 0] |= 1 << 31
    summary = report(f"spectrum {save(frames)} --channels 512 --integrate 1 -o out.npy")
    assert (summary["spectra"], summary["lost_samples"]) == (50, 0)
    assert summary["notes"] == ["in.vdif: thread 1 has only invalid frames, and is left out"]


def test_more_than_two_threads_are_summed_only_when_asked(rng):
    command = f"spectrum {save(record(rng, 4, (0, 1, 2))[0])} --channels 16 --force -o out.npy"
    assert_refused(command, 2, "3 threads", "--select", "--products i")
    twite(f"{command} --products ppqq")
    apart = np.load("out.npy")
    for asked in "--products i", "--select 0-2":
        twite(f"{command} {asked}")
        assert np.load("out.npy")[:, 0] == pytest.approx(apart.sum(1))


def test_a_cut_last_frame_is_left_out(rng):
    frames, samples = record(rng, 6)
    Path("in.vdif").write_bytes(frames.tobytes()[:-9])
    assert_reads("in.vdif", samples[:-1024])
    assert "inside a frame" in twite("spectrum in.vdif -o out.npy").stderr


def test_skipping_starts_inside_a_byte(rng):
    frames, samples = record(rng, 9, (0, 1))
    twite(f"spectrum {save(frames)} -o out.npy {PLAIN} --skip {2051 / 1024e3} --duration 4ms")
    assert_spectra("out.npy", samples[2051 : 2051 + 4096])


def test_files_join_also_across_a_loss(rng):
    frames, samples = record(rng, 30, (0, 1), first=985)
    flat = frames.reshape(60, -1)
    paths = [save(flat[:20], "a.vdif"), save(flat[22:40], "b.vdif"), save(flat[40:], "c.vdif")]
    twite(f"spectrum {' '.join(paths)} -o out.npy {PLAIN}")
    lose(samples, 10)
    assert_spectra("out.npy", samples)
    assert_refused("spectrum a.vdif c.vdif -o other.npy", 1, "does not follow")


@pytest.mark.parametrize("cuts", [(41,), (42, 83), (43, 81), (117,), (118,), (119,), (116, 120)])
def test_files_that_are_split_inside_a_set_of_threads_lose_nothing(rng, cuts):
    frames, samples = record(rng, 30, (3, 0, 2, 1), first=985)
    parts = [part for part in np.split(frames.reshape(120, -1), cuts) if part.size]
    paths = " ".join(save(part, f"{i}.vdif") for i, part in enumerate(parts))
    assert report(f"spectrum {paths} -o out.npy {PLAIN}")["lost_samples"] == 0
    assert_spectra("out.npy", samples)


def test_a_last_file_that_is_too_short_for_every_thread_adds_what_it_has(rng):
    frames, samples = record(rng, 30, (0, 1, 2, 3))
    flat = frames.reshape(120, -1)
    twite(f"spectrum {save(flat[:116], 'a.vdif')} {save(flat[116:118])} -o out.npy {PLAIN}")
    lose(samples, 29, [2, 3])
    assert_spectra("out.npy", samples)
    twite(f"spectrum {save(frames[:15], 'a.vdif')} {save(frames[15:, :2])} -o out.npy {PLAIN}")
    lose(samples, slice(15, None), [2, 3])
    assert_spectra("out.npy", samples)


@pytest.mark.parametrize("payload", [256, 32768])
def test_files_join_where_a_thread_lags_and_a_frame_is_cut_or_missing(rng, payload):
    frames, samples = record(rng, 160, (0, 1), bits=8, payload=payload)
    written = np.arange(160)[:, None] + [0, 5.5]
    order = np.argsort(written, axis=None)
    flat = frames.reshape(320, -1)[order]
    Path("a.vdif").write_bytes(flat[:162].tobytes()[:-8])
    save(flat[162:], "b.vdif")
    lose(samples, *divmod(order[161], 2), steps=payload)
    result = twite(f"spectrum a.vdif b.vdif -o out.npy {PLAIN}")
    assert "repeats" not in result.stderr
    assert "out.npy: lost" in result.stderr
    assert_spectra("out.npy", samples)
    twite(f"spectrum a.vdif b.vdif -o late.npy {PLAIN} --skip 0.079")
    assert_spectra("late.npy", samples[79 * payload :])
    assert_refused("spectrum a.vdif a.vdif -o other.npy", 1, "does not follow")


def test_the_rate(rng):
    save(record(rng, 8, first=3, edv=0)[0])
    info = report("info in.vdif")
    assert (info["rate_hz"], info["start_utc"], info["samples"]) == (None, None, 8192)
    assert_refused("spectrum in.vdif -o out.npy", 2, "--rate")
    assert_starts("in.vdif --rate 102.4k", EPOCH + (SECOND + 0.03) * u.s)
    assert_refused("info in.vdif --rate 2048", 1, "frame number 10", "--rate")
    frames = record(rng, 8, first=996, edv=1)[0]
    assert report(f"info {save(frames)} --rate 2.048M")["samples"] == 1008 * 1024
    assert_refused("info in.vdif --rate 2M", 1, "not a whole number")
    frames[..., 4] += 512
    assert report(f"info {save(frames)}")["rate_hz"] == 1024e3


def test_leap_seconds_count():
    with vdif.open(baseband_data.SAMPLE_AROCHIME_VDIF, "rs", sample_rate=390625 * u.Hz) as file:
        assert_starts(f"{baseband_data.SAMPLE_AROCHIME_VDIF} --rate 390625", file.start_time)


@pytest.mark.parametrize("edv", [0, 3])
def test_a_jump_of_days_is_refused_at_once(rng, edv):
    frames = record(rng, 10, edv=edv)[0]
    frames[4:, :, 0] += 3 * 86400
    assert_refused(f"spectrum {save(frames)} -o out.npy --rate 1024k", 1, "in.vdif", "days")
    assert_refused("spectrum - -o out.npy --rate 1024k", 1, "days", input=frames.tobytes())


@pytest.mark.parametrize("slot", [0, 4, 9])
@pytest.mark.parametrize("seconds", [-1, 1, 3 * 86400])
def test_a_jump_that_no_other_frame_confirms_costs_one_frame(rng, slot, seconds):
    frames, samples = record(rng, 10, first=5)
    frames[slot, :, 0] = SECOND + seconds
    lose(samples, slot)
    assert assert_reads(save(frames), samples)["lost_samples"] == 1024
    assert_starts("in.vdif", EPOCH + (SECOND + 0.005) * u.s)


def test_a_file_may_start_inside_a_frame(rng):
    frames, samples = record(rng, 12, (0, 1))
    Path("in.vdif").write_bytes(frames.tobytes()[2 * 288 - 101 :])
    assert_reads("in.vdif", samples[1024:])
    assert_starts("in.vdif", EPOCH + (SECOND + 0.001) * u.s)


def test_complex_samples_of_16_bits_are_in_offset_binary(rng):
    frames = record(rng, 9, (0, 1), bits=8, edv=0)[0]
    frames[..., 3] |= np.uint32(1 << 31 | 15 << 26)
    parts = np.rint(rng.normal(0, 900, (9, 2, 128)))
    frames[..., 8:] = (parts + 32768).astype("<u2").view("<u4")
    samples = parts.view(complex).swapaxes(1, 2).reshape(-1, 2, 1)
    assert_reads(save(frames), samples, "--rate 64k")


def test_edv_3_gives_the_sideband_of_each_thread(rng):
    frames, samples = record(rng, 6, (0, 1))
    frames[..., 6] = 100 << 24
    frames[:, 1, 7] = 1 << 16
    assert_refused(f"spectrum {save(frames)} -o out.npy", 2, "both sidebands", "--select '0'")
    assert_reads("in.vdif", samples[:, :1], "--select 0 --freq 1G", lower=True)
    assert_reads("in.vdif", samples[:, 1:], "--select 1 --freq 1G")
    assert_reads("in.vdif", samples, "--sideband upper --freq 1G")
    frames[:, 1, 6:8] = 200 << 24, 0
    assert_refused(f"spectrum {save(frames)} -o out.npy", 2, "--select", "--products i")


def test_the_mask_of_edv_4_marks_channels_as_lost(rng):
    frames, samples = record(rng, 8, bits=8, payload=1024, edv=0)
    frames[..., 2] |= 2 << 24
    frames[..., 4:7] = 4 << 24 | 2 << 16, 0xACABFEED, 0b11
    frames[3, 0, 6] = 0b01
    samples = samples.reshape(-1, 1, 4)
    samples[3 * 256 : 4 * 256, :, 2:] = np.nan
    assert_reads(save(frames), samples, "--rate 256k")
    frames[..., 4] = 4 << 24 | 3 << 16
    assert_refused(f"spectrum {save(frames)} -o out.npy --rate 256k", 1, "mask of 3 bits")


def test_content_tells_vdif_from_raw_samples(rng):
    for name in ("capture.raw", "capture.dada", "capture.vdif"):
        info = report(f"info {save(record(rng, 3, payload=8000, edv=0)[0], name)}")
        assert (info["format"], info["from"]["format"]) == ("vdif", "content")
    quiet = np.rint(rng.normal(0, 0.4, 200000))
    for raw in (quiet.astype("i1"), quiet.astype("<i2"), np.tile([8, 0], 9999), rng.random(9999)):
        assert_refused(f"info {save(raw, 'capture.bin')}", 2, "--dtype")
    assert_refused(f"info {save(np.zeros(999))}", 1, "--input-format raw")


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_length(rng):
    frames = record(rng, 1, bits=8, payload=8192)[0][0].repeat(8000, axis=0)
    frames[:, 0] += np.arange(8000, dtype="u4") // FRAME_RATE
    frames[:, 1] += np.arange(8000, dtype="u4") % FRAME_RATE
    frames = np.delete(frames, slice(50, None, 100), axis=0)
    assert_memory_is_flat(save(frames[:2000], "short.vdif"), save(frames, "long.vdif"))


def test_a_real_recording_has_its_tone_in_two_threads(radio):
    path = radio / "baseband/sample.vdif"
    samples, time = decoded(path)
    assert_reads(path, samples)
    assert_starts(path, time)
    twite(f"spectrum {path} -o out.npy --channels 512 --products ppqq")
    assert 216 * read_axes("out.npy")["frequency_step_hz"] == 6.75e6
    powers = np.load("out.npy")[0]
    ratios = powers[:, 216] / np.median(powers[:, 208:225], axis=1)
    assert all(ratios[4:6] > 5)
    assert all(np.delete(ratios, [4, 5]) < 1.5)


def test_threads_with_different_clocks_are_named(radio):
    path = radio / "baseband/sample_vlbi.vdif"
    assert_refused(f"spectrum {path} -o out.npy", 1, "166.1", "days", "--select '1, 3, 5, 7'")
    assert_reads(path, decoded(radio / "baseband/sample.vdif")[0][:, 1::2], "--select '1, 3, 5, 7'")


def test_twos_complement_stops_the_run(radio):
    run = f"spectrum {radio}/baseband/sample_mwa.vdif -o out.npy --channels 1 --force"
    assert_refused(run, 2, "--rate")
    assert_refused(f"{run} --rate 1.28M", 1, "give --signed", "--trust-dtype")
    assert "--signed" not in twite(f"{run} --rate 1.28M --signed").stderr
    assert np.sqrt(np.load("out.npy").mean() / 2) == pytest.approx(34.4, abs=0.05)


def test_offset_binary_is_named_under_signed(rng):
    frames = record(rng, 4, bits=8)[0]
    frames[..., 8:] = rng.normal(128, 20, (4, 1, 256)).astype("u1").view("<u4")
    assert "--signed" not in twite(f"info {save(frames)}").stderr
    assert "leave out --signed" in twite("info in.vdif --signed").stderr


def test_a_corrupt_recording_is_refused(radio):
    path = radio / "baseband/sample_drao_corrupted.vdif"
    assert_refused(f"spectrum {path} -o out.npy", 1, "5 bits", "corrupt")
