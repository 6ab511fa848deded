"""Threads, forks, the GIL and the caches."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from layouts import noise

import twite
from twite._cache import MOST_BYTES, MOST_ENTRIES, Cache

CALLS = {
    "fft": (lambda x: twite.fft.rfft(x, workers=2), 1 << 20, "f4"),
    "fixed": (lambda x: twite.fft.fixed(x, real=True).numbers, 1 << 20, "i2"),
    "image": (lambda x: twite.image.canny(x, 300, 600, threads=2), (700, 900), "u1"),
    "spectrum": (lambda x: twite.spectrum(x, threads=2), 1 << 22, "i1"),
}


def call(name, seed=0):
    function, shape, dtype = CALLS[name]
    return function(noise(shape, dtype, seed))


@pytest.mark.parametrize("name", CALLS)
def test_threads_that_make_the_same_call_do_not_disturb_each_other(name):
    function, shape, dtype = CALLS[name]
    inputs = [noise(shape, dtype, seed) for seed in range(4)]
    expected = [function(x) for x in inputs]
    with ThreadPoolExecutor(12) as pool:
        assert all(map(np.array_equal, pool.map(function, inputs * 12), expected * 12))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_cached_threads_survive_a_fork(name):
    expected = call(name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(call, [name]).get(60), expected)


@pytest.mark.parametrize("name", CALLS)
def test_the_gil_is_released(name):
    """With so long an interval, the other thread runs only if this one lets go."""
    function, shape, dtype = CALLS[name]
    x = noise(shape, dtype)
    function(x)
    gate, has_run = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: has_run.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        deadline = time.monotonic() + 20
        while not has_run and time.monotonic() < deadline:
            function(x)
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_cache_is_bounded_in_entries_and_bytes():
    cache = Cache()
    for key in range(100):
        cache.put(key, None, 1)
    assert list(cache.entries) == list(range(100 - MOST_ENTRIES, 100))
    cache.put("too large", None, MOST_BYTES + 1)
    cache.put("large", None, MOST_BYTES - 1)
    assert list(cache.entries) == [99, "large"]


@pytest.mark.parametrize(
    ("shape", "is_kept"), [((1 << 22,), True), ((4194301,), False), ((64, 1 << 20), False)]
)
def test_threads_count_against_the_cache_only_where_each_takes_lines(shape, is_kept):
    plan = twite.fft.Plan("fft", shape, "D", axes=-1, workers=16)
    assert (plan._bytes <= MOST_BYTES) == is_kept
