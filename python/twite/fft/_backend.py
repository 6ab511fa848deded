"""Serves scipy.fft's calls, and leaves to SciPy those that Twite does not offer."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from twite.fft import _cosine, _functions, _hermitian
from twite.fft._options import get_workers, set_workers
from twite.fft._plan import Plan, is_long_double

_OFFERED = {
    name: function
    for module in (_functions, _hermitian, _cosine)
    for name, function in vars(module).items()
    if not name.startswith("_") and getattr(function, "__module__", None) == module.__name__
}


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
    workers = sys.modules["scipy.fft"].get_workers()
    if workers in (1, get_workers()):  # SciPy's default leaves ours in force.
        return function(*args, **kwargs)
    with set_workers(workers):
        return function(*args, **kwargs)
