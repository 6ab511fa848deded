"""Writes tone.0000.raw with setigen, for docs/seti.md: GUPPI RAW with a weak tone that drifts.

It has 4 coarse channels of 15.625 kHz. The tone starts at 1420.02 MHz and rises by 2 Hz a second.
"""

from setigen import voltage

antenna = voltage.Antenna(sample_rate=500e3, fch1=1420e6, ascending=True, num_pols=2, seed=1)
for stream in antenna.streams:
    stream.add_noise(v_mean=0, v_std=1)
    stream.add_constant_signal(f_start=1420.02e6, drift_rate=2, level=0.013)
backend = voltage.RawVoltageBackend(
    antenna,
    digitizer=voltage.RealQuantizer(target_fwhm=32, num_bits=8),
    filterbank=voltage.PolyphaseFilterbank(num_taps=8, num_branches=32),
    requantizer=voltage.ComplexQuantizer(target_fwhm=32, num_bits=8),
    start_chan=1,
    num_chans=4,
    block_size=1 << 20,
)
sky = {"SRC_NAME": "SIMULATED", "TELESCOP": "GBT", "RA_STR": "17:12:40.4", "DEC_STR": "+12:24:13"}
backend.record(
    "tone",
    num_blocks=8,
    length_mode="num_blocks",
    header_dict={**sky, "STT_IMJD": 60370, "STT_SMJD": 43200},
    load_template=False,
    verbose=False,
)
