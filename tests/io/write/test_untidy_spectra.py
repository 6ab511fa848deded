"""Gaps, steps of level, glitches and sloping bands, with default settings: no output may gain a
pulse, or lose a channel to rounding."""

from pathlib import Path

import numpy as np
import pytest
from command import report, twite
from oracle import bins, noise, pack, read_fil, read_scaled_fil, relative_error, spectra

SKY = "--dtype cf32_le --rate 1M --freq 400M"


def strongest_pulse(series, widths=(1, 3, 10, 30, 100, 300)):
    """Of a series whose noise has a mean of 0 and a variance of 1."""
    sums = np.concatenate([[0], np.cumsum(series)])
    return max(np.abs(sums[w:] - sums[:-w]).max() / np.sqrt(w) for w in widths)


class Observation:
    """Noise of a known power in each spectrum, stream and channel."""

    def __init__(self, rng, channels=32, frames=8, count=3000, pols=1):
        self.rng, self.frames = rng, frames
        self.powers = np.ones((count, pols, channels))
        self.lost = np.zeros((count, pols), bool)

    def spoil(self):
        """Returns which spectra have a glitch."""
        rng, (count, pols, channels) = self.rng, self.powers.shape
        self.powers *= np.logspace(0, rng.uniform(-3, 3), channels) * 10 ** rng.uniform(-6, 6)
        self.powers *= rng.uniform(0.5, 2, (pols, 1))
        # A level that lasts less than a block of the bytes' statistics would count as a glitch.
        steps = rng.permutation([rng.integers(600, 1100), rng.integers(1900, 2400)])
        self.powers[steps[0] :] *= rng.choice([0.01, 0.7, 3, 100])
        self.powers[steps[1] :, :, rng.integers(channels)] *= rng.choice([0.02, 50])
        glitched = np.zeros(count, bool)
        glitched[rng.integers(count, size=3)] = True
        glitched[: rng.choice([0, 40])] = True
        self.powers[glitched] *= rng.choice([5, 1e4])
        for start in [0, *rng.integers(count, size=5)][rng.integers(2) :]:
            self.lost[start : start + rng.choice([1, 10, 150]), rng.integers(pols) :] = True
        return glitched

    def write(self):
        """Returns the arguments that read it, and the samples without their losses."""
        _, pols, channels = self.powers.shape
        amplitudes = np.sqrt(channels * self.powers / 2).repeat(self.frames, axis=0)
        voltages = amplitudes * noise(self.rng, amplitudes.shape, "c", 1)
        signal = np.fft.ifft(np.fft.ifftshift(voltages, -1)).swapaxes(1, 2).reshape(-1, pols)
        lost = self.lost.repeat(self.frames * channels, axis=0)
        Path("in.bin").write_bytes(pack(np.where(lost, np.nan, signal), "cf32_le")[0])
        return f"in.bin {SKY} --pols {pols} --channels {channels}", signal

    def run(self, flags):
        arguments, signal = self.write()
        summary = report(f"spectrum {arguments} --integrate {self.frames} --force {flags}")
        return summary, spectra(signal, self.powers.shape[2], self.frames).sum(1)

    def deviations(self, powers):
        """Of the band's sum in each spectrum, in standard deviations."""
        sigmas = np.sqrt((self.powers**2).sum(1) / self.frames)
        return ((powers - self.powers.sum(1)) / sigmas).sum(1) / np.sqrt(powers.shape[1])


def rising(values):
    return values[:, 0, ::-1]


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(24))
def test_no_format_gains_a_pulse_or_loses_a_channel(seed):
    rng = np.random.default_rng(seed)
    channels, frames = [(16, 16), (64, 4), (256, 1), (8, 64)][seed % 4]
    observation = Observation(rng, channels, frames, pols=1 + seed // 4 % 2)
    glitched = observation.spoil()
    also = f"--also out.npy:{channels}:{frames} --also out.csv:{channels}:{frames}"
    _, true = observation.run(f"-o floats.fil {also}")
    lost = observation.lost.any(1)
    marked, floats = np.load("out.npy")[:, 0], rising(read_fil("floats.fil")[1])
    assert np.array_equal(np.isnan(marked), np.broadcast_to(lost[:, None], marked.shape))
    assert relative_error(marked[~lost], true[~lost]) < 1e-5
    assert np.array_equal(floats[~lost], marked[~lost])
    text = np.loadtxt("out.csv", "f4", delimiter=",", skiprows=1, usecols=2)
    assert np.array_equal(text, marked.ravel(), equal_nan=True)

    twite(
        f"spectrum in.bin {SKY} -o bytes.fil --bits 8 --integrate {frames} --channels {channels}"
        f" --pols {observation.lost.shape[1]}"
    )
    restored, steps = map(rising, read_scaled_fil("bytes.fil"))
    codes = rising(read_fil("bytes.fil")[1])
    inside = (codes > 0) & (codes < 255)
    assert np.all(np.abs(restored - floats)[inside] <= 0.51 * steps[inside])
    assert (~inside)[~glitched].mean(0).max() < 0.02
    sigmas = np.sqrt((observation.powers**2).sum(1) / frames)
    assert (sigmas < 4 * steps)[~glitched & ~lost].mean(0).max() < 0.02

    # Nothing can tell the level within a gap that has a change of level in it, or right beside it.
    moved = np.append(False, (observation.powers[1:] != observation.powers[:-1]).any((1, 2)))
    gaps = np.cumsum(np.append(True, lost[1:] != lost[:-1]))
    near = np.convolve(moved, np.ones(7), "same") > 0
    judged = ~glitched & ~(lost & np.isin(gaps, gaps[near]))
    for powers in floats, restored:
        assert strongest_pulse(np.where(judged, observation.deviations(powers), 0)) < 6

    # There the filling is one of the levels around it, and so no pulse above them all.
    for gap in np.unique(gaps[lost & near]):
        rows = np.flatnonzero(gaps == gap)
        highest = observation.powers[max(rows[0] - 64, 0) : rows[-1] + 64].max(0)
        sigmas = np.sqrt((highest**2).sum(0) / frames)
        excess = ((floats[rows] - highest.sum(0)) / sigmas).sum(1) / np.sqrt(channels)
        assert excess.max() < 6


@pytest.mark.parametrize("bits", [32, 8])
def test_gaps_in_many_channels_leave_no_pulse(rng, bits):
    """The band's sum shows the least bias of a channel's mean."""
    observation = Observation(rng, channels=2048, frames=1, count=2000)
    observation.lost[np.r_[0:200, 500:800, 1700:2000]] = True
    observation.run(f"-o out.fil --bits {bits}")
    series = rising(read_fil("out.fil")[1]).sum(1, dtype=float)
    live = series[~observation.lost[:, 0]]
    assert strongest_pulse((series - live.mean()) / live.std()) < 6


@pytest.mark.parametrize("factors", [(3, 50), (50, 50), (0.1, 0.1)])
def test_bytes_follow_two_steps_in_quick_succession(rng, factors):
    observation = Observation(rng, frames=16)
    observation.powers[1130:] *= factors[0]
    observation.powers[1400:] *= factors[1]
    observation.lost[1350:1450] = True
    observation.run("-o out.fil --bits 8")
    codes = rising(read_fil("out.fil")[1])
    for rows in np.s_[:1130], np.s_[1130:1350], np.s_[1450:]:
        assert codes[rows].std(0) == pytest.approx(21.25, rel=0.5)


@pytest.mark.parametrize("seconds", [1e-3, 1])
@pytest.mark.parametrize(
    ("loud", "lost"),
    [
        (np.s_[:0], np.s_[:256]),
        (np.s_[10], np.s_[:10]),
        (np.s_[0], np.s_[40:50]),
        (np.s_[1000:1050], np.s_[1070:1100]),
        (np.s_[1000:1100], np.s_[1100:1600]),
    ],
    ids=str,
)
def test_a_gap_beside_a_burst_stays_quiet_at_any_pace(rng, seconds, loud, lost):
    observation = Observation(rng)
    observation.powers[loud] *= 100
    observation.lost[lost] = True
    observation.run(f"-o out.fil --rate {8 * 32 / seconds}")
    assert (
        strongest_pulse(observation.deviations(rising(read_fil("out.fil")[1]))[lost], [1, 10]) < 2
    )


@pytest.mark.parametrize("seconds", [0.01, 0.2])
@pytest.mark.parametrize("factor", [0.3, 1.7, 2, 100])
def test_a_step_of_the_whole_band_is_no_pulse_in_bytes(rng, factor, seconds):
    observation = Observation(rng, channels=512, frames=16, count=300)
    observation.powers[133:] *= factor
    observation.run(f"-o out.fil --bits 8 --rate {16 * 512 / seconds}")
    series = rising(read_fil("out.fil")[1]).sum(1, dtype=float)
    assert np.abs(series - np.median(series)).max() < 6 * 21.25 * np.sqrt(512)


@pytest.mark.unsanitized
@pytest.mark.parametrize("frames", [2, 8])
def test_scales_from_few_spectra_of_many_channels_make_no_pulse(rng, frames):
    Path("in.bin").write_bytes(rng.bytes(2**18 * frames * 40))
    flags = f"--dtype ci8 --rate 1M --channels {2**17} --integrate {frames} --bits 8"
    twite(f"spectrum in.bin {flags} -o out.fil")
    series = read_fil("out.fil")[1].sum((1, 2), dtype=float)
    assert np.abs(series - np.median(series)).max() < 6 * 21.25 * 2**8.5


def test_a_true_pulse_keeps_its_height_in_bytes(rng):
    observation = Observation(rng, frames=64)
    observation.powers[1500:1560] *= 1.5
    observation.run("-o out.fil --bits 8")
    codes = rising(read_fil("out.fil")[1])
    assert len(np.load("out.fil.scales.npy")) == 32
    assert codes[1500:1560].mean() == pytest.approx(127.5 + 4 * 21.25, abs=5)
    assert codes[:1500].std(0) == pytest.approx(21.25, rel=0.2)


def test_bytes_are_the_same_from_a_pipe_and_to_one(rng):
    observation = Observation(rng)
    observation.spoil()
    arguments, _ = observation.write()
    flags = "--integrate 8 --bits 8"
    twite(f"spectrum {arguments} {flags} -o out.fil")
    piped = arguments.replace("in.bin", "-")
    result = twite(f"spectrum {piped} {flags} -o -", input=Path("in.bin").read_bytes())
    assert np.array_equal(read_fil(result.stdout)[1], read_fil("out.fil")[1])
    assert "scales are not saved" in result.stderr


def test_a_channel_that_is_always_flagged_takes_its_neighbours_level(rng):
    count = 64 * 256 * 40
    signal = noise(rng, count, "c", 1) + 3 * np.exp(2j * np.pi * np.arange(count) / 8)
    Path("in.bin").write_bytes(pack(signal, "cf32_le")[0])
    flags = "--channels 64 --integrate 256 --kurtosis 4"
    twite(f"spectrum in.bin {SKY} {flags} -o out.fil --mask mask.npy")
    assert np.load("mask.npy")[:, 0, 40].all()
    assert rising(read_fil("out.fil")[1])[:, 40] == pytest.approx(2, rel=0.1)


def test_a_pulse_in_one_stream_outlives_the_others_dropout(rng):
    observation = Observation(rng, pols=2)
    observation.powers[:, 1] *= 3
    observation.powers[1100, 0] *= 10
    observation.lost[1000:1200, 1] = True
    observation.run("-o out.fil")
    means = rising(read_fil("out.fil")[1]).mean(1)
    assert means[1100] == pytest.approx(13, rel=0.15)
    assert means[1000:1100].mean() == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("output", ["out.npy", "out.fil"])
def test_a_dead_stream_is_left_out_and_named(rng, output):
    observation = Observation(rng, pols=2, count=900)
    observation.lost[:, 0] = True
    arguments, signal = observation.write()
    result = twite(f"spectrum {arguments} --integrate 8 -o {output}")
    assert "stream 0 has no valid sample, and is left out of the sum" in result.stderr
    powers = np.load(output)[:, 0] if output == "out.npy" else rising(read_fil(output)[1])
    assert relative_error(powers, spectra(signal, 32, 8)[:, 1]) < 1e-5


@pytest.mark.parametrize("absence", [100, 1500])
def test_a_stream_that_starts_late_makes_no_step(rng, absence):
    observation = Observation(rng, pols=2)
    observation.powers[:, 1] *= 3
    observation.lost[:absence, 1] = True
    summary, _ = observation.run("-o out.fil")
    means = rising(read_fil("out.fil")[1]).mean(1)
    assert means[:absence].mean() == pytest.approx(means[absence:].mean(), rel=0.01)
    scaled = any("starts late" in note for note in summary["notes"])
    assert (scaled, round(means.mean())) == ((False, 4) if absence == 100 else (True, 1))


def test_a_gain_that_loses_the_noise_is_reported(rng):
    summary, _ = Observation(rng, count=100).run("-o out.fil --bits 8 --gain 0.1")
    assert summary["underflow_share"] > 0.99
    assert any("underflowed" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("trouble", "bits"),
    [
        *((trouble, 8) for trouble in ("none", "gap", "gentle slope")),
        *((trouble, 32) for trouble in ("slope", "loud start", "quiet end", "glitch", "line")),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_channelize_takes_8_bits_only_where_they_keep_every_channel(rng, trouble, bits, threads):
    observation = Observation(rng, channels=64, frames=4, count=1500)
    place, factor = {
        "gentle slope": (np.s_[:], np.logspace(0, 0.7, 64)),
        "slope": (np.s_[:], np.logspace(0, 4, 64)),
        "loud start": (np.s_[:200], 1e4),
        "quiet end": (np.s_[1400:], 1e-6),
        "glitch": (np.s_[777], 1e4),
        "line": (np.s_[1000:, :, 9], 1e3),
    }.get(trouble, (np.s_[:], 1))
    observation.powers[place] *= factor
    observation.lost[300:700] = trouble == "gap"
    arguments, signal = observation.write()
    summary = report(f"channelize {arguments} -o out.dada --threads {threads}")
    assert summary["bits"] == bits
    assert any("holds floats" in note for note in summary["notes"]) == (bits == 32)
    parts = np.fromfile("out.dada", "i1" if bits == 8 else "<f4", offset=4096) / summary["gain"]
    kept = ~observation.lost[:, 0].repeat(4)
    stored, true = (
        parts.astype(float).view(complex).reshape(-1, 64)[kept],
        bins(signal, 64)[kept, 0],
    )
    errors, powers = (np.abs(x.reshape(-1, 80, 64)) ** 2 for x in (stored - true, true))
    assert (errors.sum(1) / powers.sum(1)).max() < 0.01


def test_channelize_reports_underflow_and_writes_floats_from_a_pipe(rng):
    observation = Observation(rng, count=200)
    observation.powers[..., :8] *= 1e-4
    arguments, _ = observation.write()
    summary = report(f"channelize {arguments} -o bytes.dada --bits 8")
    assert summary["underflow_share"] == 0.25
    assert any("25% of the values underflowed" in note for note in summary["notes"])
    piped = f"channelize {arguments.replace('in.bin', '-')} -o piped.dada"
    assert report(piped, input=Path("in.bin").read_bytes())["bits"] == 32


@pytest.mark.parametrize("products", ["ppqq", "coherence"])
@pytest.mark.parametrize("trouble", ["burst", "drift"])
def test_kurtosis_over_all_frames_keeps_the_observation(rng, trouble, products):
    observation = Observation(rng, channels=64, frames=1, count=5003, pols=2)
    if trouble == "burst":
        observation.powers[1000:1003] *= 1e4
    else:
        observation.powers *= np.linspace(0.4, 1.6, 5003)[:, None, None]
    observation.powers[::10, 0, 9] *= 100
    arguments, signal = observation.write()
    twite(f"spectrum {arguments} -o out.npy --kurtosis 3 --mask mask.npy --products {products}")
    cuts = np.split(bins(signal, 64), [*range(64, 1024, 64), *range(1024, 5003, 256)])
    parts = np.stack([np.pad(part, ((0, 256 - len(part)), (0, 0), (0, 0))) for part in cuts])
    counts = (parts != 0).sum(1)
    sums, squares = ((np.abs(parts) ** power).sum(1) for power in (2, 4))
    kurtosis = (counts + 1) / (counts - 1) * (counts * squares / sums**2 - 1)
    variance = 4 * counts**2 / ((counts - 1) * (counts + 2) * (counts + 3))
    passed = np.abs(kurtosis - 1) <= 3 * np.sqrt(variance)
    if products == "coherence":
        cross = (parts[:, :, 0] * parts[:, :, 1].conj()).sum(1)
        sums = np.concatenate([sums, np.stack([cross.real, cross.imag], 1)], 1)
        passed, counts = passed.all(1, keepdims=True), counts[:, :1]
    means, mask = np.load("out.npy")[0], np.load("mask.npy")[0].any(0)
    assert mask[9]
    assert mask.sum() <= 3
    expected = (sums * passed).sum(0)[:, ~mask] / (counts * passed).sum(0)[:, ~mask]
    assert relative_error(means[:, ~mask], expected) < 1e-5


@pytest.mark.parametrize("frames", [200, 20000])
def test_kurtosis_finds_a_weak_tone_beside_a_burst(rng, frames):
    signal = noise(rng, (frames, 64), "c", 1)
    signal += (0.2 if frames > 200 else 2) * np.exp(2j * np.pi * np.arange(64) / 8)
    signal[100:103] *= 100
    Path("in.bin").write_bytes(pack(signal.ravel(), "cf32_le")[0])
    twite(f"spectrum in.bin {SKY} -o out.npy --channels 64 --kurtosis 4")
    means = np.load("out.npy")[0, 0]
    assert np.flatnonzero(np.isnan(means)).tolist() == [40]
    assert np.nanmean(means) == pytest.approx(2, rel=0.05)
