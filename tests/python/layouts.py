"""Arrays that lie in memory in every way that numpy allows, for hypothesis."""

import math

import numpy as np
from hypothesis import strategies as st


def noise(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = rng.integers(max(limits.min, -30000), min(limits.max, 60000), shape, endpoint=True)
    elif dtype.kind == "b":
        values = rng.random(shape) < 0.5
    else:
        values = rng.standard_normal(shape)
        values = values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values
    return np.asarray(values).astype(dtype)


@st.composite
def blank(draw, shape, dtype):
    """Zeros, with the axes in any order, in steps of either sign, and perhaps misaligned."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    whole = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    gap, offset = draw(st.sampled_from([(0, 0), (0, 0), (0, 1), (1, 0)]))
    record = np.dtype(
        {"names": ["x"], "formats": [dtype], "itemsize": np.dtype(dtype).itemsize + gap}
    )
    memory = np.zeros(math.prod(whole) * record.itemsize + offset, np.uint8)[offset:]
    array = memory.view(record)["x"].reshape(whole)
    return array[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


@st.composite
def filled(draw, shape, dtype):
    """Read-only noise in such a layout, or now and then repeated along an axis."""
    array = draw(blank(shape, dtype))
    array[...] = noise(shape, dtype, draw(st.integers(0, 99)))
    if array.size and array.ndim and draw(st.integers(0, 9)) == 0:
        axis = draw(st.integers(0, array.ndim - 1))
        return np.broadcast_to(array.take([0], axis), shape)
    array.flags.writeable = False
    return array
