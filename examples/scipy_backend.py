"""Finds the delay of an echo with scipy.signal, whose transforms are then Twite's."""

import numpy as np
import scipy.fft
import scipy.signal

import twite.fft

noise = np.random.default_rng(1).standard_normal((2, 1_000_000), np.float32)
sent, heard = noise[0], 0.1 * np.roll(noise[0], 4321) + noise[1]

with scipy.fft.set_backend(twite.fft):
    correlation = scipy.signal.correlate(heard, sent, method="fft")
print("delay:", np.argmax(correlation) - (len(sent) - 1))
