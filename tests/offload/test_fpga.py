"""The Verilog in simulation, as Yosys reads it, and as the device fpga-sim."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, ROOT, assert_refused, report, twite
from test_devices import assert_transforms, signal_of

pytestmark = pytest.mark.unsanitized

SOURCES = sorted((ROOT / "rtl").rglob("*.v"))


@pytest.mark.parametrize("program", ["rtl_arithmetic", "rtl_accelerator"])
def test_the_simulations_pass(program):
    result = subprocess.run([BUILD / program], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def elaborate(top, settings, then):
    script = f"chparam {settings} {top}; hierarchy -check -top {top}; proc; {then}"
    subprocess.run(["yosys", "-q", "-p", script, *SOURCES], check=True, timeout=600)


@pytest.mark.parametrize(
    "settings",
    ["-set LOG_POINTS 6", "-set KERNEL 2 -set LINKS 2", "-set KERNEL 3 -set LOG_POINTS 7"],
)
def test_yosys_finds_no_latch_and_no_loop(settings):
    elaborate("twite_accelerator", settings, "select -assert-none t:$*latch*; check -assert")


UNSUPPORTED = """
    accelerator KERNEL 4; accelerator DATA_BITS 64; accelerator ID_BITS 0; chain LINKS 0;
    chain EXPONENT_BITS 4; fp_add FRACTION_BITS 1; fp_multiply EXPONENT_BITS 2;
    fp_round FRACTION_BITS 252; wide_multiply BITS 0; fft LOG_LANES 3; fft LOG_LANES 0;
    fft LOG_POINTS 13; fft LOG_POINTS 5; fft_pipeline LOG_LANES 3; fft_stage PAIR_BIT 1;
    commutator LOG_LANES 0; permuter RING_BITS 9; twiddles FIRST 1; delay BITS 0;
    outlet LOG_PLACES 0; reader DATA_BITS 512; writer DATA_BITS 48; sequencer DATA_BITS 16;
    fixed_fft LOG_POINTS 15; fixed_fft LOG_LANES 5;
    fixed_pairer BITS 0; fixed_butterfly TURNS 2; spectrometer TAPS 17; spectrometer LOG_POINTS 5;
    filter_bank TAPS 0; integrator LOG_POINTS 15; spectrometer_job TAPS 17
"""


@pytest.mark.parametrize("case", UNSUPPORTED.split(";"), ids=str.strip)
def test_unsupported_parameters_stop_both_tools(case):
    module, name, value = case.split()
    top = f"twite_{module}"
    files = " ".join(map(str, SOURCES))
    script = f"read_verilog -defer {files}; chparam -set {name} {value} {top}; "
    script += f"hierarchy -check -top {top}"
    verilator = ["verilator", "--lint-only", "-Wno-fatal", "--top-module", top, f"-G{name}={value}"]
    for command in ["yosys", "-q", "-p", script], [*verilator, *SOURCES]:
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode != 0
        assert "_takes_" in result.stdout + result.stderr


def test_yosys_computes_the_same_twiddles():
    settings = "-set INDEX_BITS 7 -set PLACE_BITS 6 -set FIRST 64"
    elaborate("twite_twiddles", settings, "opt; memory_collect; write_json rom.json")
    (module,) = json.loads(Path("rom.json").read_text())["modules"].values()
    (rom,) = (cell for cell in module["cells"].values() if cell["type"].startswith("$mem"))
    words = np.frombuffer(int(rom["parameters"]["INIT"], 2).to_bytes(64 * 8, "little"), "<c8")
    assert np.abs(words - np.exp(-1j * np.pi * np.arange(64, 128) / 128)).max() < 2**-24


@pytest.mark.parametrize(
    ("shape", "dtype", "flags", "transform"),
    [
        ((5, 1024), "c8", "", np.fft.fft),
        ((131, 4096), "c8", "--inverse", np.fft.ifft),
        ((4096,), "f4", "--norm ortho", lambda x: np.fft.rfft(x, norm="ortho")),
        ((3, 513), "c8", "--inverse --real 1024", np.fft.irfft),
    ],
)
def test_fft_on_the_simulated_device(rng, shape, dtype, flags, transform):
    assert_transforms("fpga-sim", signal_of(rng, shape, dtype), flags, transform)


@pytest.mark.parametrize(
    ("length", "dtype", "flags", "status", "phrase"),
    [
        (1000, "c8", "fpga-sim", 1, "powers of two from 64 to 4096"),
        (8192, "c8", "fpga-sim", 1, "not 8192"),
        (1024, "c16", "fpga-sim", 1, "complex64"),
        (512, "c8", "fpga-sim --norm ortho", 1, "power of 4"),
        (1024, "c8", "fpga-sim:mhz=0", 2, "from 1 to 2000"),
        (1024, "c8", "fpga-sim:mhz=250,", 2, "settings"),
        (1024, "c8", "fpga-sim:gbs=3G", 2, "settings"),
    ],
)
def test_what_it_cannot_do_is_refused(rng, length, dtype, flags, status, phrase):
    signal_of(rng, (length,), dtype)
    assert_refused(f"fft in.npy -o out.npy --device {flags}", status, "fpga-sim", phrase)


@pytest.mark.slow
def test_its_roofline_follows_from_one_number_a_clock():
    result = report("roofline --device fpga-sim:mhz=200 --sysfs-root sys --plot roofs.png")
    assert result["simulated"]
    assert result["peak_gflops"] == pytest.approx({"f32": 64 * 0.2, "f64": 32 * 0.2}, rel=0.01)
    assert result["bandwidth_gbs"]["DRAM"] == pytest.approx(16 * 0.2, rel=0.01)


@pytest.mark.slow
def test_the_benchmark_follows_the_clock_and_the_link():
    flags = "--batch 1Mi --seconds 0.01 --sysfs-root sys"
    _, row = report(f"bench offload --device fpga-sim:mhz=100,latency_ns=0 {flags}")["devices"]
    fft = row["ffts"][1]
    assert (row["simulated"], fft["batch"], fft["energy"]) == (True, 32, None)
    assert fft["batch_cycles"] - fft["latency_cycles"] == 31 * 1024
    assert fft["latency_us"]["median"] == pytest.approx(fft["latency_cycles"] / 100)
    assert fft["batch_gflops"] == pytest.approx(32 * 5 * 4096 * 12 * 0.1 / fft["batch_cycles"])
    _, slow = report(f"bench offload --device fpga-sim:mhz=250,gbs=3.04,latency_ns=1000 {flags}")[
        "devices"
    ]
    assert 20 < slow["ffts"][1]["batch_gflops"] < 22.8
    assert slow["empty_job_us"]["median"] == pytest.approx(
        1 + row["empty_job_us"]["median"] / 2.5, 0.05
    )
    assert b"fpga-sim (simulated)" in twite(f"bench offload --device fpga-sim {flags}").stdout
