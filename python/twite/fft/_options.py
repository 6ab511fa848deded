"""The arguments that every transform takes from scipy.fft."""

import contextlib
import operator
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Literal

Norm = Literal["backward", "ortho", "forward"] | None

_NORMS = {None: 0, "backward": 0, "forward": 1, "ortho": 2}
_MOST_THREADS = 1024

default_workers = ContextVar("default_workers", default=1)


# Programs and SciPy's own tests match these messages, so they have its wording.
def norm_number(norm: Norm) -> int:
    if norm not in _NORMS:
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    return _NORMS[norm]


def worker_count(workers: int | None) -> int:
    if workers is None:
        return default_workers.get()
    workers = operator.index(workers)
    if workers == 0:
        raise ValueError("workers must not be zero")
    if workers > 0:
        return min(workers, _MOST_THREADS)
    cpus = os.cpu_count() or 1
    if workers < -cpus:
        raise ValueError(f"workers value out of range: {workers} is less than {-cpus}")
    return min(cpus + 1 + workers, len(os.sched_getaffinity(0)), _MOST_THREADS)


def get_workers() -> int:
    """The threads of a transform that is given no `workers`."""
    return default_workers.get()


@contextlib.contextmanager
def set_workers(workers: int) -> Iterator[None]:
    """Sets that default within a `with` block, for this thread."""
    token = default_workers.set(worker_count(operator.index(workers)))
    try:
        yield
    finally:
        default_workers.reset(token)
