"""A folded pulsar, with its axes."""

import numpy as np
from numpy.typing import NDArray

from twite._library import io
from twite._spectra import OnAxes


class Profiles(OnAxes):
    """Mean profiles, from `Recording.fold`.

    values: float32 powers by (subintegration, product, channel, bin), in rising frequency. The
        channels are aligned to `reference_freq`. Bin 0 starts at phase 0, and an empty bin is NaN.
    weights: by (subintegration, channel), the share of the frames that were folded.
    durations, epochs, periods: for each subintegration, in seconds: its length, the time from
        `start` to an instant of phase 0 near its middle, and the period then.
    snr, peak_phase, width: the summed profile's signal to noise in the best boxcar, and that
        one's middle and width in turns. They are None where there is no noise to tell.
    notes: what the command would have said of them.
    """

    def __init__(
        self,
        axes: "io.Axes",
        values: bytearray,
        weights: bytearray,
        subints: bytearray,
        pulse: tuple[float | None, float | None, float | None],
        notes: list[str],
    ) -> None:
        self._axes = axes
        shape = len(axes["products"]), axes["channels"], axes["bins"]
        self.values = np.frombuffer(values, np.float32).reshape(-1, *shape)
        self.weights = np.frombuffer(weights, np.float32).reshape(len(self), -1)
        self.durations, epochs, self.periods = np.frombuffer(subints).reshape(-1, 3).T
        self.epochs = self.times + epochs
        self.snr, self.peak_phase, self.width = pulse
        self.notes = list(notes)

    @property
    def times(self) -> NDArray[np.float64]:
        """The seconds from `start` to the start of each subintegration."""
        return np.arange(len(self), dtype=np.float64) * self._axes["time_step"]

    @property
    def profile(self) -> NDArray[np.float64]:
        """By (product, bin): the mean over time and channels, weighed by their frames."""
        weights = (self.weights * self.durations[:, None])[:, None, :, None]
        weights = weights * ~np.isnan(self.values)
        with np.errstate(invalid="ignore"):
            sums = np.nansum(self.values * weights, axis=(0, 2))
            return np.asarray(sums / weights.sum(axis=(0, 2)), np.float64)

    def __repr__(self) -> str:
        _, _, channels, bins = self.values.shape
        shape = f"{len(self)} x {' '.join(self.products)} x {channels} channels x {bins} bins"
        snr = "" if self.snr is None else f", signal to noise {self.snr:.1f}"
        return f"<twite.Profiles: {shape}{snr}>"
