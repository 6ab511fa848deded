"""Times, headers and orders, as the program that reads them next will take them."""

from pathlib import Path

import numpy as np
import pytest
from astropy.time import Time
from command import assert_refused, report, twite
from oracle import WINDOWS, bins, noise, pack, read_axes, read_fil, relative_error, write_dada

SKY = "--rate 1M --freq 400M --start 2024-03-01T00:00:00"


def write_raw(signal, dtype="cf32_le"):
    Path("in.bin").write_bytes(pack(signal, dtype)[0])
    return f"in.bin --dtype {dtype} {SKY}"


@pytest.mark.parametrize("taps", [1, 2, 8])
def test_a_pulse_arrives_when_it_was_sent_in_every_output(rng, taps):
    signal = np.zeros(100_000, complex)
    signal[48_000:52_000] = 10 * np.exp(2j * np.pi * rng.random(4000))
    job = f"{write_raw(signal)} --channels 128 --taps {taps}"
    summary = report(f"spectrum {job} --integrate 1 -o out.fil --also out.npy:128:1")
    twite(f"channelize {job} -o out.dada")
    header, powers = read_fil("out.fil")
    starts = [Time(header["tstart"], format="mjd"), Time(summary["start_utc"])]
    starts += [Time(read_axes("out.npy")["start_utc"]), Time(report("info out.dada")["start_utc"])]
    centre = np.average(np.arange(len(powers)) + 0.5, weights=powers.sum((1, 2))) * header["tsamp"]
    for start in starts:
        assert (start - Time("2024-03-01")).sec + centre == pytest.approx(0.05, abs=30e-6)


@pytest.mark.sampled
@pytest.mark.parametrize("dtype", ["cf32_le", "rf32_le"])
@pytest.mark.parametrize("taps", [1, 2, 4])
@pytest.mark.parametrize("window", WINDOWS)
def test_blanking_takes_the_whole_spike(rng, window, taps, dtype):
    job = write_raw(noise(rng, 1 << 19, dtype, 1) + 10, dtype)
    flags = f"--channels 64 --window {window} --taps {taps}"
    twite(f"spectrum {job} {flags} -o raw.npy")
    twite(f"spectrum {job} {flags} -o out.npy --blank-dc")
    powers = np.load("out.npy")
    assert powers.max() < 1.1 * np.median(powers)
    if window != "rect" or taps == 1:
        assert np.count_nonzero(powers != np.load("raw.npy")) <= 7


@pytest.mark.parametrize("channels", [2, 3, 4, 5, 8])
@pytest.mark.parametrize("dtype", ["cf32_le", "rf32_le"])
def test_blanking_a_few_channels_leaves_one_to_take_from(rng, channels, dtype):
    job = f"spectrum {write_raw(noise(rng, 4096, dtype), dtype)} --window blackman-harris"
    twite(f"{job} --channels {channels} -o raw.npy")
    twite(f"{job} --channels {channels} -o out.npy --blank-dc")
    raw, blanked = np.load("raw.npy"), np.load("out.npy")
    kept = raw[raw == blanked]
    assert 0 < kept.size < channels
    assert kept.min() <= blanked.min() <= blanked.max() <= kept.max()


def test_a_filterbank_says_what_its_readers_will_do_with_what_is_unknown():
    Path("in.bin").write_bytes(bytes(8192))
    job = "spectrum in.bin --dtype ci8 --rate 1M --pols 2 --integrate 1 -o out.fil --force"
    notes = " ".join(report(f"{job} --products ppqq")["notes"])
    assert all(word in notes for word in ("--start", "--freq", "--telescope", "--ra", "2 products"))
    header, _ = read_fil("out.fil")
    assert (header["source_name"], header["az_start"], header["za_start"]) == ("unknown", 0, 0)
    labels = "--source B0531+21 --ra 83.633deg --dec -0:30:52.1 --telescope jbo"
    assert report(f"{job} {SKY} {labels}")["notes"] == []
    header, _ = read_fil("out.fil")
    assert (header["source_name"], header["telescope_id"]) == ("B0531+21", 5)
    assert (header["src_raj"], header["src_dej"]) == pytest.approx((53431.92, -3052.1))


@pytest.mark.parametrize(
    ("name", "number"), [("NRT", 3), ("Nançay", 3), ("uGMRT", 7), ("EVLA", 12)]
)
def test_flags_replace_a_headers_labels(name, number):
    write_dada("in.dada", bytes(8192))
    twite(f"spectrum in.dada -o out.fil --telescope {name} --dec 10.5 --source 'Sgr A*'")
    header, _ = read_fil("out.fil")
    assert (header["telescope_id"], header["source_name"]) == (number, "Sgr A*")
    assert (header["src_raj"], header["src_dej"]) == pytest.approx((43715.9, 103000))


def test_labels_go_through_synth_and_bad_ones_are_refused():
    twite("synth -o in.dada --samples 4096 --source Vela --ra 08:35:20.6 --dec -45:10:34.9")
    found = report("info in.dada")
    assert found["source"] == "Vela"
    assert (found["ra_deg"], found["dec_deg"]) == pytest.approx((128.835833, -45.176361))
    for flags in "--ra 83.6", "--ra 24:00:00", "--dec 91", "--source ''":
        assert_refused(f"info in.dada {flags}", 2, flags.split()[0])
    assert_refused("synth -o other.dada --ra 01:00", 2, "--ra and --dec")


@pytest.mark.parametrize(
    ("bits", "number", "instrument"), [(8, "i1", "twite"), (32, "<f4", "dspsr")]
)
def test_channelize_writes_dspsrs_order(rng, bits, number, instrument):
    data, samples = pack(noise(rng, (4096, 2), "ci8") * [1, 2], "ci8")
    write_dada("in.dada", data, NDIM=2, NPOL=2, BW=100)
    job = f"channelize in.dada --channels 16 --bits {bits}"
    summary = report(f"{job} -o out.dada --output-order tfp")
    header = Path("out.dada").read_bytes()[:4096].decode().split()
    assert header[header.index("INSTRUMENT") + 1] == instrument
    parts = np.fromfile("out.dada", number, offset=4096).astype(float) / summary["gain"]
    stored = parts.view(complex).reshape(-1, 16, 2).swapaxes(1, 2)
    assert relative_error(stored, bins(samples, 16)) < (0.02 if bits == 8 else 1e-6)
    twite("channelize out.dada --channels 1 -o again.npy")
    assert relative_error(np.load("again.npy") / summary["gain"], stored) < 1e-6
    assert "--output-order tfp" in twite(f"{job} -o other.dada").stderr
    assert_refused("channelize in.dada -o out.npy --output-order tfp", 2, "write .dada")


@pytest.mark.parametrize("channels", [4096, 262144])
@pytest.mark.parametrize(("sigma", "amplitude"), [(16, 22), (2, 30), (0.3, 120)])
def test_fixed_point_says_when_its_noise_shows(rng, channels, sigma, amplitude):
    times = np.arange(2 * channels)
    job = write_raw(noise(rng, times.size, sigma=sigma) + amplitude * np.cos(0.7754 * times), "ri8")
    flags = f"--channels {channels} --window blackman-harris"
    for arith in "f32", "q15":
        twite(f"channelize {job} {flags} --arith {arith} -o {arith}.npy")
    exact = np.load("f32.npy")
    share = np.median(np.abs(np.load("q15.npy") - exact) ** 2) / np.median(np.abs(exact) ** 2)
    notes = report(f"spectrum {job} {flags} --arith q15 -o out.npy")["notes"]
    if not 0.004 < share < 0.025:  # The estimate is rough.
        assert any("--arith f32" in note for note in notes) == (share > 0.01)
    assert (share > 0.004) == (amplitude == 120)


def test_fixed_point_notices_a_brief_strong_line(rng):
    signal = noise(rng, 16 * 8192, sigma=3)
    signal[3 * 8192 : 5 * 8192] += 20000 * np.cos(0.7754 * np.arange(2 * 8192))
    flags = "--channels 4096 --window hann --integrate 1 --arith q15"
    assert (
        "--arith f32" in twite(f"spectrum {write_raw(signal, 'ri16_le')} {flags} -o out.npy").stderr
    )
