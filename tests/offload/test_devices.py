"""`--device`: results against numpy and the CPU, and devices that are absent, small or faulty."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import test_vdif
from command import BUILD, ROOT, TWITE, assert_refused, attempt, report, start, twite, wait_until
from meters import advancing_rapl
from oracle import noise, pack, read_fil, relative_error, spectra, write_dada
from PIL import Image
from test_fft_accuracy import bound

MODES = ["opencl:copy", "opencl:map", "opencl:svm"]
DEVICES = ["coherent", *MODES]
PLANS = BUILD / "test-programs/offload_plans"

pytestmark = pytest.mark.usefixtures("_only_pocl")
native = pytest.mark.unsanitized


@pytest.fixture
def _only_pocl(monkeypatch):
    """Whatever GPU the machine has, and with the kernels cached in the build."""
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("POCL_CACHE_DIR", str(ROOT / "build/pocl-cache"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD), prepend=":")


def with_fault(fault, after=0):
    shim = str(BUILD / "libopencl_faults.so")
    return {**os.environ, "LD_PRELOAD": shim, "FAULT": fault, "FAULT_AFTER": str(after)}


def signal_of(rng, shape, dtype):
    values = rng.normal(size=shape)
    imaginary = 1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0
    np.save("in.npy", (values + imaginary).astype(dtype))
    return np.load("in.npy")


def assert_transforms(device, samples, flags="", transform=np.fft.fft, length=None, **options):
    result = report(f"fft in.npy -o out.npy --force --device {device} {flags}", **options)
    assert result["device"].startswith(device)
    wide = samples.astype(np.clongdouble if samples.dtype.kind == "c" else np.longdouble)
    limit = 2 * bound(length or samples.shape[-1], samples.dtype)
    assert relative_error(np.load("out.npy"), transform(wide)) < limit


@native
@pytest.mark.parametrize(
    ("length", "dtype", "flags", "transform"),
    [
        (1024, "c8", "", np.fft.fft),
        (4096, "c8", "--inverse", np.fft.ifft),
        (1, "c8", "", np.fft.fft),
        (1000, "c16", "--inverse --norm ortho", lambda x: np.fft.ifft(x, norm="ortho")),
        (1009, "c8", "", np.fft.fft),
        (105, "f4", "--norm forward", lambda x: np.fft.rfft(x, norm="forward")),
        (4096, "f8", "", np.fft.rfft),
        (33, "c8", "--inverse --real 64", np.fft.irfft),
        (2**18, "c8", "", np.fft.fft),
    ],
)
def test_fft_is_within_twice_the_cpus_bound(rng, length, dtype, flags, transform):
    samples = signal_of(rng, (max(2**14 // length, 2), length), dtype)
    for device in DEVICES:
        assert_transforms(device, samples, flags, transform, 64 if "--real" in flags else length)


@native
@pytest.mark.parametrize("vendor", ["10DE", "1002", "8086"])
def test_the_transforms_that_vkfft_writes_for_each_make_of_card(rng, vendor):
    card = {**with_fault("card"), "FAULT_VENDOR": vendor}
    assert_transforms("opencl", signal_of(rng, (3, 16384), "c8"), env=card)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_each_mode_takes_any_memory_and_many_jobs(mode):
    result = subprocess.run([PLANS, mode], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


@native
def test_our_kernels_are_clean_under_oclgrind():
    checks = ["--data-races", "--check-api", "--log", "findings"]
    for mode in "opencl:copy", "opencl:map":
        command = ["oclgrind", *checks, PLANS, mode]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stdout + result.stderr
        assert Path("findings").read_text() == ""
    assert b"Oclgrind" in subprocess.check_output(["oclgrind", TWITE, "devices"])


@pytest.mark.parametrize("device", ["coherent", *(pytest.param(m, marks=native) for m in MODES)])
@pytest.mark.parametrize(
    ("dtype", "channels", "integrate", "taps"),
    [("ri8", 262144, 2, 1), ("cu8", 100, 33, 4), ("rf32_le", 64, None, 2)],
)
@pytest.mark.sampled
def test_spectrum_is_numpys(rng, device, dtype, channels, integrate, taps):
    data, samples = pack(noise(rng, 2_500_000 if channels > 1000 else 200_000, dtype), dtype)
    Path("in.raw").write_bytes(data)
    flags = f"--channels {channels} --integrate {integrate or 'all'} --taps {taps}"
    result = report(f"spectrum in.raw -o out.npy --dtype {dtype} {flags} --device {device}")
    assert result["device"].startswith(device)
    window = "hann" if taps > 1 else "rect"
    expected = spectra(samples, channels, integrate, window, taps)
    assert relative_error(np.load("out.npy").ravel(), expected.ravel()) < 1e-5


@pytest.mark.parametrize("device", ["coherent", pytest.param("opencl", marks=native)])
@pytest.mark.parametrize(
    "flags",
    [
        "--channels 32 --integrate 100 --products stokes --kurtosis 3 --mask mask.npy --taps 2",
        "--channels 1 --integrate 700 --products ppqq --threads 1",
        "--channels 16 --integrate 1 --blank-dc --also more.npy:128:all",
    ],
)
@pytest.mark.sampled
def test_losses_products_and_flags_are_the_cpus_from_a_file_or_a_pipe(rng, device, flags):
    frames, _ = test_vdif.record(rng, 1500, threads=(1, 0))
    frames[100:130, 0, 0] |= 1 << 31
    content = Path(test_vdif.save(np.delete(frames, np.s_[500:700], axis=0))).read_bytes()
    lost = report(f"spectrum in.vdif -o out.npy {flags}")["lost_samples"]
    expected = {path: np.load(path) for path in Path().glob("*.npy")}
    for source in "in.vdif", "-":
        arguments = f"spectrum {source} -o out.npy --force {flags} --device {device}"
        assert report(arguments, input=content)["lost_samples"] == lost > 0
        for path, right in expected.items():
            got = np.load(path)
            # A kurtosis right at the limit may fall on either side.
            assert np.mean(np.isnan(got) != np.isnan(right)) < 1e-4
            both = ~np.isnan(got + right)
            assert (
                relative_error(got[both] * 1.0, right[both] * 1.0)
                < (1e-5, 0.1)["mask" in path.name]
            )


@native
def test_the_list_names_every_mode_and_the_best():
    *devices, fpga = report("devices")["devices"]
    assert (fpga["name"], fpga["simulated"]) == ("fpga-sim", True)
    assert [each["name"] for each in devices] == ["coherent", *(f"{mode}:0" for mode in MODES)]
    assert [each["best_opencl"] for each in devices] == [False, False, False, True]
    assert b"Portable Computing Language" in twite("devices").stdout
    card = report("devices", env=with_fault("card"))["devices"]
    assert [(each["name"], each["best_opencl"], each["double"]) for each in card[1:-1]] == [
        ("opencl:copy:0", True, False),
        ("opencl:map:0", False, False),
    ]


@native
@pytest.mark.parametrize(
    ("device", "fault", "status", "phrase"),
    [
        ("gpu", "", 2, "twite devices"),
        ("opencl:dma", "", 2, "copy, map or svm"),
        ("opencl:copy:", "", 2, "opencl:MODE:INDEX"),
        ("opencl:copy:1", "", 2, "index 0"),
        ("opencl:svm", "card", 1, "use the mode copy or map"),
        ("opencl", "miscompile", 1, "known-answer check"),
        ("opencl", "launch", 1, "cannot run"),
    ],
)
def test_a_device_that_cannot_do_it_says_why(rng, device, fault, status, phrase):
    signal_of(rng, (4, 64), "c8")
    write_dada("in.dada", bytes(100_000))
    for job in "fft in.npy", "spectrum in.dada --channels 64":
        arguments = f"{job} -o out.npy --device {device}"
        assert_refused(arguments, status, device, phrase, env=with_fault(fault))


@native
def test_what_a_device_lacks_is_refused(rng):
    signal_of(rng, (4, 64), "c16")
    write_dada("in.dada", bytes(100_000))
    assert_refused("fft in.npy -o o.npy --device opencl", 1, "double", env=with_fault("card"))
    assert_refused("spectrum in.dada -o o.npy --device opencl --arith q15", 1, "fixed point")
    assert_refused("spectrum in.dada -o o.npy --device opencl --ranks 2", 2, "ranks")
    result = attempt("fft in.npy -o o.npy --device opencl", env=with_fault("build"))
    assert (result.returncode, result.stdout, Path("o.npy").exists()) == (1, b"", False)
    assert re.search("^twite: opencl:svm:0: cannot build a kernel.*error", result.stderr, re.M)


@native
def test_one_binary_works_without_a_platform_or_the_module(rng, monkeypatch):
    signal_of(rng, (4, 64), "c8")
    Path("none").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", "none/")
    assert_refused("fft in.npy -o out.npy --device opencl", 1, "no OpenCL platform")
    result = report("devices")
    assert [each["name"] for each in result["devices"]] == ["coherent", "fpga-sim"]
    assert len(result["notes"]) == 1
    monkeypatch.delenv("LD_LIBRARY_PATH")
    alone = subprocess.run([shutil.copy(TWITE, "none"), "devices"], capture_output=True, check=True)
    assert alone.stdout.startswith(b"coherent")
    assert b"make opencl" in alone.stderr
    assert b"OpenCL" not in subprocess.check_output(["readelf", "--dynamic", TWITE])


@native
@pytest.mark.parametrize("mode", MODES)
def test_a_batch_larger_than_the_devices_memory_is_split(rng, mode):
    samples = signal_of(rng, (2501, 1024), "c8")
    assert samples.nbytes > 16 << 20
    assert_transforms(mode, samples, env=with_fault("small"))
    write_dada("in.dada", rng.integers(-99, 99, 20 << 20, dtype="i1").tobytes())
    twite("spectrum in.dada -o cpu.npy --channels 65536")
    twite(f"spectrum in.dada -o own.npy --channels 65536 --device {mode}", env=with_fault("small"))
    assert relative_error(np.load("own.npy"), np.load("cpu.npy")) < 1e-5
    signal_of(rng, (2**20,), "c8")
    assert_refused(f"fft in.npy -o o.npy --device {mode}", 1, "shorter", env=with_fault("small"))


@native
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("fault", "after"), [("wait", 4), ("launch", 14)])
@pytest.mark.sampled
def test_a_device_that_fails_in_a_run_leaves_only_right_spectra(mode, fault, after):
    write_dada("in.dada", bytes([3, 253]) * (40 << 20))
    twite("spectrum in.dada -o cpu.fil --channels 64 --integrate 4096 --window hann")
    flags = f"--channels 64 --integrate 4096 --window hann --device {mode}"
    result = attempt(f"spectrum in.dada -o out.fil {flags}", env=with_fault(fault, after))
    (line,) = result.stderr.splitlines()
    assert (result.returncode, Path("out.fil").exists()) == (1, False)
    assert line.startswith(f"twite: {mode}:0: cannot")
    kept, right = read_fil("out.fil.part")[1], read_fil("cpu.fil")[1]
    assert 0 < len(kept) < len(right)
    assert relative_error(kept, right[: len(kept)]) < 1e-5


@native
def test_an_interrupt_keeps_the_finished_spectra():
    write_dada("in.dada", b"")
    os.truncate("in.dada", 1 << 40)
    job = start("spectrum in.dada -o out.fil --channels 64 --integrate 4096 --device opencl")
    wait_until(lambda: Path("out.fil.part").exists() and Path("out.fil.part").stat().st_size > 2000)
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=60)
    assert job.returncode == -signal.SIGINT
    assert len(read_fil("out.fil")[1]) > 5


@native
@pytest.mark.parametrize(
    ("device", "fault"), [("coherent", ""), pytest.param("opencl", "card", marks=pytest.mark.slow)]
)
def test_a_devices_roofline(device, fault):
    flags = "--seconds 0.1 --sysfs-root sys --idle 0 --plot roofs.png --point own:1G:1G:1h"
    with advancing_rapl(Path("sys"), 40):
        result = report(f"roofline --device {device} {flags}", env=with_fault(fault))
    assert result["device"].startswith(device)
    assert [level for level, roof in result["bandwidth_gbs"].items() if roof] == ["DRAM"]
    floats = [trial for trial in result["trials"] if trial["precision"] == "f32"]
    assert [trial["flops_per_element"] for trial in floats] == [2, 8, 32, 128, 512, 2048]
    assert result["peak_gflops"]["f32"] == max(trial["gflops"] for trial in floats)
    assert (result["peak_gflops"]["f64"] is None) == (fault == "card")
    assert result["energy"]["f32"]["joules"] is not None
    assert len(result["points"]) == (3 if device == "coherent" else 5)
    assert Image.open("roofs.png").size == (1100, 640)


@native
@pytest.mark.slow
def test_the_benchmark_has_a_row_for_each_device():
    flags = "bench offload --batch 1Mi --seconds 0.05 --sysfs-root sys --idle 0"
    with advancing_rapl(Path("sys"), 40):
        *rows, _ = report(flags)["devices"]
    assert [row["name"] for row in rows] == ["direct", "coherent", *(f"{m}:0" for m in MODES)]
    for row in rows:
        assert (row["empty_job_us"] is None) == (row["name"] == "direct")
        for fft, length in zip(row["ffts"], (1024, 4096), strict=True):
            assert (fft["length"], fft["energy"] is None) == (length, False)
            assert fft["batch_gflops"] > 0 < fft["latency_us"]["median"]
            assert (fft["kernel_gflops"] is None) == (row in rows[:2])
    result = twite(flags, env=with_fault("miscompile"))
    assert result.stderr.count("known-answer check") == 3
    assert all(word in result.stdout for word in (b"coherent", b"kernel alone", b"POWER8"))
    assert_refused("bench fft --device coherent", 2, "bench offload")


@native
@pytest.mark.slow
def test_a_slow_device_is_still_given_whole_batches():
    """A batch takes as long when it is nearly empty, so shorter pieces would never catch up."""
    twite("synth -o in.dada --samples 1M --dtype cf32_le --pols 2")
    command = "spectrum in.dada --channels 8 --integrate 1000"
    twite(f"{command} -o out.npy --device opencl", env=with_fault("slow"), timeout=40)
    twite(f"{command} -o cpu.npy")
    assert relative_error(np.load("out.npy"), np.load("cpu.npy")) < 1e-5
