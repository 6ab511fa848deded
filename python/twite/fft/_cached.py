"""The plans behind the functions."""

from operator import index

from twite._arguments import Array
from twite._cache import Cache
from twite.fft._options import Norm, default_workers
from twite.fft._plan import Plan

plans = Cache[Plan]()


def one_length(n: int) -> tuple[int]:
    if index(n) < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return (index(n),)


def cached_plan(
    kind: str,
    x: Array,
    s: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: Norm,
    workers: int | None,
    type: int = 2,
    orthogonalize: bool | None = None,
) -> Plan:
    if workers is None:
        workers = default_workers.get()
    key = kind, x.shape, x.dtype, s, axes, norm, workers, type, orthogonalize
    entry = plans.entries.get(key)
    if entry is not None:
        return entry[0]
    plan = Plan(
        kind,
        x.shape,
        x.dtype,
        s=s,
        axes=axes,
        norm=norm,
        workers=workers,
        type=type,
        orthogonalize=orthogonalize,
    )
    plans.put(key, plan, plan._bytes)
    return plan
