"""Dispersion and its removal, with one numpy transform of the whole signal, and so no seams."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.time import Time
from oracle import pack, read_axes

START = Time("2024-03-01T12:00:00", precision=9)


def seconds_late(dm, hertz):
    return dm / 2.41e-4 / (hertz / 1e6) ** 2


@dataclass(frozen=True)
class Band:
    real: bool = True
    lower: bool = False
    width: float = 8e6
    centre: float = 400e6

    @property
    def rate(self):
        return self.width * (2 if self.real else 1)

    def frame_steps(self, channels):
        return channels * (2 if self.real else 1)

    def centres(self, channels):
        return self.centre + ((np.arange(channels) + 0.5) / channels - 0.5) * self.width

    def sky(self, count):
        """The frequencies of so many bins, from the band's lower edge up."""
        return self.centre + (np.arange(count) / count - 0.5) * self.width

    def samples(self, spectrum):
        """What a receiver records of such bins, by (bin, pol)."""
        if self.lower:
            spectrum = np.roll(spectrum[::-1].conj(), 1, axis=0)
        if self.real:
            return np.fft.irfft(spectrum, 2 * len(spectrum), axis=0, norm="ortho")
        return np.fft.ifft(np.fft.ifftshift(spectrum, axes=0), axis=0, norm="ortho")

    def disperse(self, spectrum, dm):
        """The band's centre keeps its time."""
        sky = self.sky(len(spectrum))
        turns = seconds_late(dm, sky) * sky + seconds_late(dm, self.centre) * sky
        return spectrum * np.exp(2j * np.pi * turns)[:, None]

    def channels(self, spectrum, count, dm, align=False):
        """By (frame, pol, channel), of a dispersed spectrum."""
        sky = self.sky(len(spectrum)).reshape(count, -1)
        centres = self.centres(count)[:, None]
        offsets = sky - centres
        turns = -seconds_late(dm, centres) * offsets**2 / sky
        if align:
            turns += offsets * (seconds_late(dm, centres) - seconds_late(dm, self.centre))
        pieces = (
            spectrum.reshape(count, -1, spectrum.shape[1]) * np.exp(2j * np.pi * turns)[..., None]
        )
        return np.fft.ifft(np.fft.ifftshift(pieces, axes=1), axis=1, norm="ortho").transpose(
            1, 2, 0
        )

    def save(self, samples, number="f32_le", path="in.bin"):
        """Returns the arguments that describe the file."""
        dtype = ("r" if self.real else "c") + number
        Path(path).write_bytes(pack(samples, dtype)[0])
        return (
            f"{path} --dtype {dtype} --pols {samples.shape[1]} --rate {self.rate} "
            f"--freq {self.centre} "
            f"--sideband {'lower' if self.lower else 'upper'} --start {START.isot}"
        )


BANDS = [Band(real, lower) for real in (True, False) for lower in (False, True)]


def white_bins(rng, count, pols=1, sigma=16):
    return rng.normal(0, sigma / np.sqrt(2), (count, pols, 2)).view(complex)[..., 0]


def soft_bins(rng, frames, channels, pols=1):
    """Noise that fades towards each channel's edges, so that those do not ring across seams."""
    offsets = np.arange(frames * channels) % frames / frames - 0.5
    return white_bins(rng, frames * channels, pols) * np.exp(-((offsets / 0.14) ** 2))[:, None]


def seconds_in(path):
    """From the recording's start to that of a .npy."""
    return (Time(read_axes(path)["start_utc"].rstrip("Z"), precision=9) - START).sec


def first_frame(path, band, channels, is_power=True):
    """A frame is of an instant, and its power starts half a frame before that."""
    frame = seconds_in(path) * band.width / channels + 0.5 * is_power
    assert abs(frame - round(frame)) < 1e-9 * band.width / channels + 1e-6
    return round(frame)


def products_of(frames, name):
    """From (frame, pol, channel) to (frame, product, channel)."""
    powers = np.abs(frames) ** 2
    if name in ("i", "ppqq"):
        return powers if name == "ppqq" else powers.sum(axis=1, keepdims=True)
    (pp, qq), pq = powers.swapaxes(0, 1), frames[:, 0] * frames[:, 1].conj()
    if name == "coherence":
        return np.stack([pp, qq, pq.real, pq.imag], axis=1)
    return np.stack([pp + qq, pp - qq, 2 * pq.real, 2 * pq.imag], axis=1)
