"""Serves scipy.fft's calls, and leaves to SciPy those that Twite does not offer."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from twite.fft import _functions
from twite.fft._plan import Plan, is_long_double

_OFFERED = {
    kind + form: getattr(_functions, kind + form)
    for kind in ("fft", "ifft", "rfft", "irfft")
    for form in ("", "2", "n")
}
_WORKERS_POSITION = 5


@functools.cache
def _left_to_scipy() -> Any:
    """A global backend takes SciPy's own place, so that has to be registered to be tried next."""
    sys.modules["scipy.fft"].register_backend("scipy")
    return NotImplemented


def serve(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function = _OFFERED.get(method.__name__)
    if function is None or not isinstance(kwargs.get("plan"), Plan | None):
        return _left_to_scipy()
    x = args[0] if args else kwargs.get("x")
    # An array of another library may be on a GPU, and should come back as its own kind.
    is_foreign = hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray)
    if is_foreign or is_long_double(np.asarray(x).dtype):
        return _left_to_scipy()
    default_workers = sys.modules["scipy.fft"].get_workers()
    if len(args) <= _WORKERS_POSITION and kwargs.get("workers") is None:
        kwargs = {**kwargs, "workers": default_workers}
    elif args[_WORKERS_POSITION:] == (None,):
        args = (*args[:_WORKERS_POSITION], default_workers)
    return function(*args, **kwargs)
