import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from command import BUILD
from layouts import noise

import twite.fft


@pytest.mark.slow
def test_scipys_own_tests_pass():
    folder = Path(scipy.fft.__file__).parent
    files = [*folder.glob("**/tests/test_basic.py"), folder / "tests/test_multithreading.py"]
    files += folder.glob("**/tests/test_real_transforms.py")
    assert len(files) == 5
    path = os.pathsep.join([str(BUILD / "python"), str(Path(__file__).parent)])
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "scipy_on_twite",
        "-p",
        "no:cacheprovider",
    ]
    command += ["-c", os.devnull, "--confcutdir", folder.parent, *files]
    # Both ask for SciPy's own rounding. The next two tests stand for them.
    command += ["-k", "not (TestSingleIFFT and test_djbfft)"]
    command[-1] += " and (TestDCT or not test_definition[13-3-float32])"
    result = subprocess.run(
        command, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
    assert int(re.search(r"(\d+) passed", result.stdout)[1]) > 600
    offered = [name for name in twite.fft.__all__ if re.fullmatch(r".*(fft|dct|dst)[2n]?", name)]
    assert Path("served.txt").read_text().split() == offered


@pytest.mark.parametrize("bits", range(2, 14))
def test_a_ramp_is_within_scipys_tolerance_of_the_true_transform(bits):
    """SciPy's test takes numpy's float32 result as true. At 8192 points its tolerance is under an
    ulp of the terms that cancel, so a result that is nearer the truth than numpy's can fail it."""
    ramp = np.arange(1 << bits)
    result = twite.fft.ifft(ramp.astype(np.complex64))
    np.testing.assert_allclose(result, np.fft.ifft(ramp), rtol=1e-5, atol=1e-4)


def test_a_ramps_dst_3_is_within_the_ffts_bound():
    """SciPy's test allows its greatest value under 1.3 times float32's epsilon."""
    ramp = np.arange(1024.0)
    expected = scipy.fft.dst(ramp, 3)
    error = twite.fft.dst(ramp.astype("f4"), 3) - expected
    assert np.linalg.norm(error) <= 2**-24 * np.sqrt(10) * np.linalg.norm(expected)


def test_it_serves_scipy_signal_alone():
    a, b = noise((50, 60), "f4"), noise((7, 9), "f4", seed=1)
    with scipy.fft.set_backend(twite.fft, only=True):
        result = scipy.signal.fftconvolve(a, b)
    np.testing.assert_allclose(result, scipy.signal.convolve2d(a, b), atol=2e-5)


@pytest.mark.parametrize(
    "call",
    [
        lambda: scipy.fft.dct(np.ones(3, np.longdouble)),
        lambda: scipy.fft.fft(np.ones(3, np.longdouble)),
    ],
)
def test_it_leaves_to_scipy_what_it_does_not_offer(call):
    with scipy.fft.set_backend(twite.fft, only=True), pytest.raises(NotImplementedError):
        call()
    with scipy.fft.set_backend(twite.fft):
        result = call()
    assert np.array_equal(result, call())


def test_as_the_global_backend_it_breaks_no_other_function():
    script = (
        "import scipy.fft as f, twite.fft; f.set_global_backend(twite.fft);"
        "print(f.dct(f.fftfreq(2).astype('g')).size, f.fht([1.0, 2], 1, 0).size)"
    )
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"2 2\n"


@pytest.mark.parametrize("rest", [(), (None, -1, None, False, None)])
def test_it_follows_set_workers(rest):
    spy = mock.patch.object(twite._core, "fft_plan", wraps=twite._core.fft_plan)
    with spy as plan, scipy.fft.set_backend(twite.fft), scipy.fft.set_workers(3):
        scipy.fft.fft(np.ones(771 + len(rest)), *rest)
    assert plan.call_args.args[-1] == 3
