"""A pytest plugin that puts Twite under SciPy's own tests, and counts the calls that it serves."""

import multiprocessing
from collections import Counter
from pathlib import Path

import scipy.fft

import twite.fft

served = Counter()


class CountingBackend:
    __ua_domain__ = twite.fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = twite.fft.__ua_function__(method, args, kwargs)
        served[method.__name__] += result is not NotImplemented
        return result


def pytest_configure():
    scipy.fft.register_backend("scipy")
    scipy.fft.set_global_backend(CountingBackend)


def pytest_collection_modifyitems(items):
    """Some modules import SciPy's kernels directly, and would pass by any backend."""
    # SciPy asks for fresh processes, which would not have the backend.
    multiprocessing.set_start_method("fork", force=True)
    for module in {item.module for item in items}:
        stand_ins = {}
        for name in set(twite.fft.__all__) & set(vars(module)) & set(scipy.fft.__all__):
            if callable(getattr(module, name)):
                stand_ins[getattr(module, name)] = getattr(scipy.fft, name)
                setattr(module, name, getattr(scipy.fft, name))
        # One module keeps its tolerances by function.
        tolerances = getattr(module, "dec_map", {})
        tolerances.update({(stand_ins[key[0]], *key[1:]): n for key, n in tolerances.items()})


def pytest_sessionfinish():
    Path("served.txt").write_text(" ".join(sorted(+served)))
