"""Prints each stream's strongest channel in a recording that baseband reads, a block at a time.

python recording.py obs.dada
"""

import sys

import baseband
import numpy as np

import twite

spectrometer = twite.Spectrometer(channels=256, taps=4, products="ppqq")
with baseband.open(sys.argv[1], "rs", squeeze=False) as stream:
    while left := stream.shape[0] - stream.tell():
        spectrometer.push(stream.read(min(left, 1 << 20)))
for spectrum in spectrometer.finish():
    for number, powers in enumerate(spectrum):
        print(f"stream {number}: channel {np.argmax(powers)}")
