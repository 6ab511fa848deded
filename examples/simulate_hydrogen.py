"""Writes on.cu8 and off.cu8, as rtl_sdr would at 1420.4 MHz, for docs/hydrogen.md.

The bandpass slopes by 6 dB. On the source, a line of 5% lies 150 kHz above the centre.
"""

import numpy as np

RATE, SECONDS, BLOCK = 2.4e6, 8, 1 << 16

rng = np.random.default_rng(21)
offsets = np.fft.fftfreq(BLOCK, 1 / RATE)
bandpass = 10 ** (0.6 * offsets / RATE)
line = 0.05 * np.exp(-0.5 * ((offsets - 150e3) / 40e3) ** 2)
for name, powers in [("on", bandpass * (1 + line)), ("off", bandpass)]:
    with open(f"{name}.cu8", "wb") as file:
        for _ in range(int(SECONDS * RATE / BLOCK)):
            noise = rng.standard_normal(2 * BLOCK).view(complex)
            samples = 20 * np.fft.ifft(noise * np.sqrt(powers), norm="ortho")
            file.write(np.clip(samples.view(float) + 128, 0, 255).astype(np.uint8).tobytes())
