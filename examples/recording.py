"""Prints each stream's strongest channel in a recording of any length.

python recording.py obs.dada
"""

import sys

import numpy as np

import twite

with twite.open(sys.argv[1]) as recording:
    spectra = recording.spectrum(channels=256, taps=4, products="ppqq")
for number, powers in enumerate(spectra.values[0]):
    print(f"stream {number}: channel {np.nanargmax(powers)}")
