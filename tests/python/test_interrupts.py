"""A signal's handler runs during a long call, and its exception ends that call."""

import contextlib
import signal
import time

import numpy as np
import pytest
from layouts import noise

import twite


@contextlib.contextmanager
def signal_soon(handler):
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def assert_ends_soon(call):
    """The time is this thread's own, so a busy machine does not add to it."""
    start = time.thread_time()
    with pytest.raises(KeyboardInterrupt), signal_soon(signal.default_int_handler):
        call()
    assert time.thread_time() - start < 1


@pytest.mark.unsanitized
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_wide_blur(threads):
    x = np.zeros((128_000, 1024), np.float32)
    assert_ends_soon(lambda: twite.image.gaussian(x, 1000, threads=threads))


@pytest.mark.unsanitized
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_a_transform_and_spares_its_plan(workers):
    row = noise(4099, "f4")
    x = np.broadcast_to(row, (100_000, len(row)))
    plan = twite.fft.Plan("rfft", x.shape, x.dtype, axes=-1, workers=workers)
    out = np.zeros(plan.output_shape, plan.output_dtype)
    assert_ends_soon(lambda: plan(x, out))
    assert not out[::1000, 1].all()
    out[0] = 0
    assert_ends_soon(lambda: plan(x, out))
    assert np.array_equal(out[0], twite.fft.rfft(row))


@pytest.mark.unsanitized
def test_a_handler_that_returns_leaves_the_result_whole():
    x = np.full((2500, 256), 3, np.float32)
    seen = []
    with signal_soon(lambda *_: seen.append(twite.image.gaussian(x[:9], 1000, threads=1))):
        blurred = twite.image.gaussian(x, 1000, threads=1)
    assert (blurred == 3).all()
    assert all((small == 3).all() for small in seen)


@pytest.mark.parametrize("shape", [(1 << 22,), (2048, 2048)])
def test_a_watched_transform_is_right(shape):
    x = noise(shape, "F")
    expected = np.fft.fftn(x)
    # The error grows with log N, which is 22.
    error = np.linalg.norm(twite.fft.fftn(x) - expected) / np.linalg.norm(expected)
    assert error < 22 * np.finfo(np.float32).eps
