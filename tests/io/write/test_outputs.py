"""What the output files hold, and their axes."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from command import assert_refused, report, twite
from oracle import frame_length, noise, pack, read_axes, read_fil, write_dada
from PIL import Image


@pytest.fixture
def _recording(rng):
    """Two polarisations of 23 frames of 64 channels, at 100 MS/s."""
    write_dada("in.dada", rng.bytes(23 * 128 * 2), NPOL=2)


recording = pytest.mark.usefixtures("_recording")


@pytest.mark.parametrize("channels", [64, 125, 1000, 8192])
@pytest.mark.parametrize("sideband", [1, -1], ids=["upper", "lower"])
@pytest.mark.parametrize("dtype", ["ri8", "ci8"])
def test_a_tone_lies_at_its_sky_frequency(dtype, sideband, channels):
    rate, length = 100e6, frame_length(channels, dtype)
    bandwidth = rate / 2 if dtype == "ri8" else rate
    baseband = (11 if dtype == "ri8" else -11) * rate / length
    oscillator = 1400e6 - (sideband * bandwidth / 2 if dtype == "ri8" else 0)
    sky = oscillator + sideband * baseband
    data, _ = pack(90 * np.exp(2j * np.pi * baseband / rate * np.arange(length)), dtype)
    write_dada("in.dada", data, NDIM=1 + (dtype == "ci8"), BW=sideband * bandwidth / 1e6)
    for extension in "fil", "npy", "csv":
        twite(f"spectrum in.dada -o out.{extension} --channels {channels}")

    header, rows = read_fil("out.fil")
    assert (header["fch1"] + rows.argmax() * header["foff"]) * 1e6 == pytest.approx(sky, abs=1e-3)
    axes = read_axes("out.npy")
    assert axes["frequency_step_hz"] == bandwidth / channels
    peak = axes["frequency_start_hz"] + np.load("out.npy").argmax() * axes["frequency_step_hz"]
    assert peak == pytest.approx(sky, abs=1e-3)
    table = np.genfromtxt("out.csv", delimiter=",", names=True)
    assert table["frequency_hz"][table["I"].argmax()] == pytest.approx(sky, abs=1e-3)


@recording
def test_the_three_formats_hold_the_same_values():
    flags = "--channels 64 --integrate 5 --products ppqq"
    for name in "out.npy", "out.FIL", "out.csv":
        assert "3 of 5 frames" in twite(f"spectrum in.dada -o {name} {flags}").stderr
    assert sorted(os.listdir()) == ["in.dada", "out.FIL", "out.csv", "out.npy", "out.npy.json"]
    powers, axes = np.load("out.npy"), read_axes("out.npy")
    assert (powers.dtype, powers.shape) == (np.float32, (4, 2, 64))
    assert (axes["shape"], axes["products"]) == ([4, 2, 64], ["PP", "QQ"])
    header, rows = read_fil("out.FIL")
    assert np.array_equal(rows, powers[..., ::-1])
    assert header["tsamp"] == axes["time_step_s"] == pytest.approx(5 * 128e-8, rel=1e-12)
    assert header["tstart"] == axes["start_mjd"] == pytest.approx(59277 + 18367 / 86400, abs=1e-11)
    assert (header["telescope_id"], header["src_raj"]) == (4, pytest.approx(43715.9))
    table = np.genfromtxt("out.csv", delimiter=",", names=True).reshape(4, 64)
    assert np.array_equal(np.stack([table["PP"], table["QQ"]], 1).astype(np.float32), powers)
    np.testing.assert_allclose(table["time_s"][:, 0], np.arange(4) * 5 * 128e-8)


@pytest.mark.parametrize(
    ("declination", "packed"), [("-00:12:14.966", -1214.966), ("10:59:59.99999999", 110000)]
)
def test_declinations_keep_their_sign_and_carry(declination, packed):
    write_dada("in.dada", bytes(2048), DEC=declination)
    twite("spectrum in.dada -o out.fil")
    assert read_fil("out.fil")[0]["src_dej"] == pytest.approx(packed, abs=1e-6)


@recording
@pytest.mark.parametrize("extension", ["fil", "npy", "csv"])
def test_standard_output_gets_the_data_alone(extension):
    flags = "--channels 64 --integrate 5"
    twite(f"spectrum in.dada -o out.{extension} {flags}")
    flags += "" if extension == "fil" else f" --output-format {extension}"
    result = twite(f"spectrum in.dada -o - {flags} --json")
    assert result.stdout == Path(f"out.{extension}").read_bytes()
    assert json.loads(result.stderr)["spectra"] == 4


@recording
def test_tsamp_rounds_to_whole_frames_and_says_so():
    result = twite("spectrum in.dada -o out.fil --channels 64 --tsamp 3.5us")
    assert "3 whole frames" in result.stderr
    assert read_fil("out.fil")[0]["tsamp"] == pytest.approx(3.84e-6)
    assert "rounded" not in twite("spectrum in.dada -o b.fil --channels 64 --tsamp 3.84us").stderr
    assert report("spectrum in.dada -o tiny.fil --channels 64 --tsamp 1ns")["integrate"] == 1


@recording
def test_a_filterbank_of_one_spectrum_names_tsamp():
    assert "--tsamp" in twite("spectrum in.dada -o out.fil --channels 64").stderr
    assert read_fil("out.fil")[0]["tsamp"] == pytest.approx(23 * 128e-8)


@recording
def test_the_summary():
    environment = {**os.environ, "TWITE_ISA": "generic"}
    summary = report("spectrum in.dada -o /dev/null --channels 64 --integrate 2", env=environment)
    assert (summary["samples"], summary["spectra"], summary["isa"]) == (23 * 128, 11, "generic")
    assert summary["realtime_factor"] == pytest.approx(23 * 128e-8 / summary["seconds"])


def test_what_an_unknown_rate_leaves_unknown_is_null(rng):
    Path("in.bin").write_bytes(rng.bytes(4096))
    summary = report("spectrum in.bin -o out.npy --dtype ci8 --integrate 1 --plot out.png")
    assert summary["realtime_factor"] is None
    assert read_axes("out.npy")["frequency_step_hz"] is None
    assert_refused("spectrum in.bin -o out.fil --dtype ci8", 2, "--rate")
    assert_refused("spectrum in.bin -o out.csv --dtype ci8 --tsamp 1", 2, "--rate")


def test_a_lost_spectrum_takes_the_mean_of_the_others_in_a_filterbank(rng):
    signal = noise(rng, 48)
    signal[20] = np.nan
    write_dada("in.dada", pack(signal, "rf32_le")[0], NBIT=32)
    twite("spectrum in.dada -o out.fil --channels 8 --integrate 1 --plot out.png")
    first, second, third = read_fil("out.fil")[1]
    assert second == pytest.approx((first + third) / 2)


@recording
def test_a_link_is_followed_and_kept():
    Path("real.fil").write_bytes(b"old")
    Path("link.fil").symlink_to("real.fil")
    twite("spectrum in.dada -o link.fil --force")
    assert Path("link.fil").is_symlink()
    assert read_fil("real.fil")[1].shape == (1, 1, 1024)


@pytest.mark.parametrize(("channels", "integrate"), [(262144, 4), (1024, 1)])
def test_a_line_one_channel_wide_shows_in_both_panels(channels, integrate):
    twite("synth -o in.dada --samples 4Mi --tone 125M:20")
    twite(f"spectrum in.dada -o out.npy --channels {channels} --integrate {integrate} --plot p.png")
    pixels = np.asarray(Image.open("p.png").convert("RGB")).astype(int)
    quarter = 90 + 1024 // 4
    blue = pixels[80:180, :, 2] - pixels[80:180, :, 0] > 100
    assert set(np.flatnonzero(blue.all(axis=0) | (blue.sum(axis=0) > 80))) <= {
        quarter - 1,
        quarter,
        quarter + 1,
    }
    assert blue[:, quarter].sum() > 80
    brightness = pixels[440:780, 95:1110].sum(axis=2)
    assert (brightness.argmax(axis=1) + 95 == quarter).all()


@pytest.mark.parametrize("data", [bytes(4096), bytes(range(256)) * 16], ids=["zeros", "ramp"])
def test_vector_plots(data):
    write_dada("in.dada", data, SOURCE="<b>&\udcff")
    twite("spectrum in.dada -o a.npy --integrate 1 --plot out.svg")
    twite("spectrum in.dada -o b.npy --plot out.PDF")
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")
    assert Path("out.PDF").read_bytes().rstrip().endswith(b"%%EOF")


@pytest.mark.parametrize("samples", ["512Ki", "16Mi"])
def test_tones_are_found_and_noise_is_not(samples):
    twite(f"synth -o in.dada --samples {samples} --tone 300M:2 --tone 123.455M:1")
    tones = report("spectrum in.dada -o out.npy --channels 262144 --window hann --tones 9")["tones"]
    assert [tone["frequency_hz"] for tone in tones] == pytest.approx([300e6, 123.455e6], abs=954)


def test_noise_on_the_skirt_of_a_strong_line_is_no_tone():
    twite("synth -o in.dada --samples 16Mi --tone 300M:8")
    tones = report("spectrum in.dada -o out.npy --channels 8192 --tones 9")["tones"]
    assert [tone["channel"] for tone in tones] == [round(0.6 * 8192)]
