"""Unmodified programs on the drop-in, its exports, and the calls around the transforms."""

import ctypes
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, ROOT
from fftw_library import DROP_IN, ESTIMATE, FORWARD, Library, expected
from PIL import Image
from scipy.io import wavfile

pytestmark = pytest.mark.unsanitized


@pytest.fixture(params=["float", "double"])
def fftw(request):
    return Library(request.param)


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, timeout=120, **options).stdout


def traced(*command, preload=True):
    """The program's output, and the descriptions of the plans that it executed on the drop-in."""
    trace = Path("trace")
    trace.write_text("")
    environment = {**os.environ, "TWITE_FFTW_TRACE": str(trace)}
    if preload:
        environment["LD_PRELOAD"] = str(DROP_IN)
    output = output_of(*command, env=environment)
    plans = dict(re.findall(r"^\d+ planned (\d+): (.*)", trace.read_text(), re.MULTILINE))
    executed = re.findall(r"^\d+ executed (\d+)$", trace.read_text(), re.MULTILINE)
    return output, [plans[serial] for serial in executed]


def exports(library):
    listing = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    return set(listing.decode().split())


def test_minimodem_recovers_its_text():
    text = b"The quick brown fox jumps over 13 lazy dogs.\n" * 3
    output_of("minimodem", "--tx", "--file", "call.wav", "1200", input=text)
    received, plans = traced("minimodem", "--rx", "--quiet", "--file", "call.wav", "1200")
    assert received == text
    assert re.fullmatch(r"float r2c \d+, direct", *plans)


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_trace_to_a_redirected_stream_is_not_overwritten(stream):
    output_of("minimodem", "--tx", "--file", "call.wav", "1200", input=b"some text\n")
    environment = {**os.environ, "TWITE_FFTW_TRACE": f"/dev/{stream}", "LD_PRELOAD": str(DROP_IN)}
    command = "minimodem", "--rx", "--file", "call.wav", "1200"
    with open("log", "w") as log:
        subprocess.run(command, env=environment, stdout=log, stderr=log, check=True, timeout=120)
    assert re.search("planned 1.*executed 1.*some text", Path("log").read_text(), re.DOTALL)


def test_sndfile_spectrogram_draws_the_same_picture(rng):
    time = np.arange(2 * 44100) / 44100
    sound = 0.5 * np.sin(2 * np.pi * 4000 * time**2) + 0.01 * rng.standard_normal(time.size)
    wavfile.write("chirp.wav", 44100, sound.astype(np.float32))
    command = "sndfile-spectrogram", "chirp.wav", "640", "480"
    assert traced(*command, "theirs.png", preload=False)[1] == []
    assert re.fullmatch(r"double r2r \d+ r2hc, direct", *traced(*command, "ours.png")[1])
    theirs, ours = (np.asarray(Image.open(name), int) for name in ("theirs.png", "ours.png"))
    assert np.abs(ours - theirs).max() <= 1


def test_a_c_program_passes_on_fftw_relinked_and_preloaded():
    assert traced(BUILD / "fftw_original", preload=False)[1] == []
    relinked = traced(BUILD / "test-programs/fftw_relinked", preload=False)[1]
    assert "double c2c 64, batch 2048, up to 3 threads, direct" in relinked
    assert sorted(traced(BUILD / "fftw_original")[1]) == sorted(relinked)


def test_the_example_in_the_manual_runs():
    page = (ROOT / "docs/fftw.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    flags = f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-Wall", "-Werror"
    output_of("cc", "example.c", *flags, "-ltwite_fftw3", "-o", "example")
    output, plans = traced("./example", preload=False)
    assert output.decode() == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    assert f"planned 1: {plans[0]}\n" in page


def test_every_public_name_of_fftw_is_exported(fftw):
    """Public is what the header declares, and all of the Fortran interface."""
    header = output_of("cc", "-E", "-", input=b"#include <fftw3.h>").decode()
    folder = output_of("pkg-config", "--variable=libdir", "fftw3").decode().strip()
    theirs = set().union(*(exports(f"{folder}/{fftw.soname}{end}.so") for end in ("", "_threads")))
    declared = set(re.findall(r"\w+", header))
    public = {name for name in theirs if name in declared or name.startswith(fftw.fortran_prefix)}
    assert len(public) > 150
    ours = {
        name for name in exports(DROP_IN) if name.startswith((fftw.prefix, fftw.fortran_prefix))
    }
    assert public - ours == set()
    assert [name for name in ours - public if "copy_plan" not in name] == []


def test_nothing_else_is_exported_or_needed():
    assert [name for name in exports(DROP_IN) if not re.match("fftwf?_|[sd]fftw_", name)] == []
    needed = re.findall(r"NEEDED.*\[([a-z]+)", output_of("readelf", "-d", DROP_IN).decode())
    assert set(needed) <= {"libc", "libm", "libpthread", "ld"}


def test_memory_is_interchangeable_with_that_of_fftw(fftw):
    peer = Library(fftw.precision, real_fftw=True)
    for maker, freer in (fftw, peer), (peer, fftw):
        array = maker.alloc_complex(ctypes.c_size_t(100))
        ctypes.memset(array, 1, 100 * fftw.complex.itemsize)
        for offset in range(0, 64, fftw.real.itemsize):
            inside = ctypes.c_void_p(array.value + offset)
            assert fftw.alignment_of(inside) == offset % 16
        assert peer.alignment_of(array) == 0
        freer.free(array)
    assert not fftw.alloc_real(ctypes.c_size_t(2**62 + 1))
    assert not fftw.alloc_complex(ctypes.c_size_t(2**61 + 1))


def test_a_copy_outlives_its_plan_and_reports_an_estimate(fftw, rng):
    x, y = fftw.noise(rng, 64, True), np.zeros(64, fftw.complex)
    with fftw.planned("dft_1d", 64, x, y, FORWARD) as plan:
        copy = fftw.copy_plan(plan)
    fftw.execute(copy)
    fftw.assert_close(y, expected("dft", x, [64]), 64)
    counts = np.zeros(3)
    fftw.flops(copy, counts, counts[1:], counts[2:])
    assert counts @ [1, 1, 2] == fftw.cost(copy) == fftw.estimate_cost(copy) == 5 * 64 * 6
    fftw.destroy_plan(copy)


def test_the_thread_count_lasts_until_cleanup(fftw):
    count = np.zeros(1, np.intc)
    fftw.fortran("plan_with_nthreads", 5)
    fftw.fortran("planner_nthreads", count)
    assert count[0] == fftw.planner_nthreads() == 5
    fftw.cleanup_threads()
    assert fftw.planner_nthreads() == 1
    fftw.plan_with_nthreads(-2)
    assert fftw.planner_nthreads() == 1


def test_a_plan_of_the_real_fftw_stops_the_program_with_a_reason():
    script = f"""
import resource
from ctypes import *
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
planner, array = CDLL("libfftw3.so.3").fftw_plan_dft_1d, (c_double * 8)()
planner.restype = c_void_p
CDLL({str(DROP_IN)!r}).fftw_execute(c_void_p(planner(4, array, array, -1, {ESTIMATE})))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == -signal.SIGABRT
    assert "libtwite_fftw3: a plan is NULL or not ours" in result.stderr
