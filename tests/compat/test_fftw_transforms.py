"""The drop-in's planners against scipy, which computes in long double."""

import ctypes
import math
import mmap
import re

import numpy as np
import pytest
from fftw_library import (
    BACKWARD,
    ESTIMATE,
    FORWARD,
    KINDS,
    MEASURE,
    REDFT00,
    WISDOM_ONLY,
    Library,
    expected,
)

# A sanitized library cannot be loaded into Python. tests/compat/client.c serves those builds.
pytestmark = pytest.mark.unsanitized
FAMILIES = ["dft", "dft_r2c", "dft_c2r", "r2r"]


@pytest.fixture(params=["float", "double"])
def fftw(request):
    return Library(request.param)


class Case:
    """A random problem. `x` is its input, `y` its exact output, `options` the sign or the kinds."""

    def __init__(self, fftw, rng, family, rank, loop_rank=0):
        self.lengths = [int(n) for n in rng.choice([1, 2, 3, 4, 5, 8, 11, 12, 16], rank)]
        self.loops = [int(n) for n in rng.integers(1, 5, loop_rank)]
        self.points = math.prod(self.lengths)
        self.options = []
        if family == "dft":
            self.options = [int(rng.choice([FORWARD, BACKWARD]))]
        if family == "r2r":
            allowed = [[k for k in KINDS if k != REDFT00 or n > 1] for n in self.lengths]
            self.options = [[int(rng.choice(kinds)) for kinds in allowed]]
        shape = self.loops + self.lengths
        if family == "dft_c2r" and rank:
            shape[-1] = shape[-1] // 2 + 1
        self.x = fftw.noise(rng, shape, family in ("dft", "dft_c2r"))
        self.y = expected(family, self.x, self.lengths, *self.options)
        self.output_type = fftw.complex if family in ("dft", "dft_r2c") else fftw.real

    def dimensions(self, x, y, integer=np.intc):
        """The first four arguments of a guru planner, for the views x and y."""
        strides = [np.array(view.strides, int) // view.itemsize for view in (x, y)]
        table = np.array([self.loops + self.lengths, *strides], integer).T.copy()
        return len(self.lengths), table[len(self.loops) :], len(self.loops), table


def scattered(rng, shape, dtype, memory=None):
    """A view with its axes in any order and direction, with gaps, and the array that it lies in."""
    strides, span = [0] * len(shape), int(rng.integers(1, 3))
    for axis in rng.permutation(len(shape)):
        strides[axis] = span
        span = span * shape[axis] + int(rng.integers(0, 2))
    whole = np.full(span, 7, dtype) if memory is None else memory.view(dtype)
    view = np.ndarray(shape, dtype, whole, 0, [stride * whole.itemsize for stride in strides])
    return view[(*(slice(None, None, rng.choice([1, 1, -1])) for _ in shape), ...)], whole


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("in_place", [False, True])
def test_basic_interface(fftw, rng, family, in_place):
    for rank in [0, 1, 2, 3, 4] * 6:
        case = Case(fftw, rng, family, rank)
        x, y = case.x.copy(), np.zeros(case.y.shape, case.output_type)
        if in_place:
            memory = x if x.nbytes > y.nbytes else y
            x, y = (
                memory.view(a.dtype)[..., : a.shape[-1]]
                if rank
                else np.ndarray((), a.dtype, memory)
                for a in (x, y)
            )
            x[...] = case.x
        if 1 <= rank <= 3 and rng.integers(2):
            options = case.options[0] if family == "r2r" else case.options
            route = fftw.run(f"{family}_{rank}d", *case.lengths, x, y, *options)
        else:
            route = fftw.run(family, rank, case.lengths, x, y, *case.options)
        fftw.assert_close(y, case.y, case.points)
        assert in_place or np.array_equal(x, case.x)
        assert case.points == 1 or route.endswith("direct")


@pytest.mark.parametrize("family", FAMILIES)
def test_advanced_interface_with_embedded_arrays(fftw, rng, family):
    def embedded(shape, dtype):
        count, *lengths = shape
        embed = [n + int(rng.integers(3)) for n in lengths]
        whole = np.full([count, *embed] if rng.integers(2) else [*embed, count], 7, dtype)
        if whole.shape == (count, *embed):
            view, layout = whole, (embed, 1, math.prod(embed))
        else:
            view, layout = np.moveaxis(whole, -1, 0), (embed, count, 1)
        return view[tuple(map(slice, shape))], whole, layout

    for rank in [1, 2, 3] * 8:
        case = Case(fftw, rng, family, rank, 1)
        x, _, x_layout = embedded(case.x.shape, case.x.dtype)
        y, whole, y_layout = embedded(case.y.shape, case.output_type)
        x[...] = case.x
        shape = rank, case.lengths, case.loops[0]
        fftw.run(f"many_{family}", *shape, x, *x_layout, y, *y_layout, *case.options)
        fftw.assert_close(y, case.y, case.points)
        y[...] = 7
        assert np.all(whole == 7)


@pytest.mark.parametrize("in_place", [False, True])
def test_null_embed_pads_real_rows_only_in_place(fftw, rng, in_place):
    signal = fftw.noise(rng, (3, 4, 6))
    bins = np.zeros((3, 4, 4), fftw.complex)
    rows = bins.view(fftw.real) if in_place else signal.copy()
    rows[..., :6] = signal
    real_side, complex_side = (rows, None, 1, rows[0].size), (bins, None, 1, 16)
    assert fftw.run("many_dft_r2c", 2, [4, 6], 3, *real_side, *complex_side).endswith("direct")
    fftw.assert_close(bins, expected("dft_r2c", signal, [4, 6]), 24)
    assert fftw.run("many_dft_c2r", 2, [4, 6], 3, *complex_side, *real_side).endswith("direct")
    fftw.assert_close(rows[..., :6], 24 * signal, 24**2)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("guru", "integer"), [("guru", np.intc), ("guru64", np.intp)])
def test_guru_interface_on_new_arrays_with_any_strides(fftw, rng, family, guru, integer):
    for _ in range(40):
        case = Case(fftw, rng, family, rng.integers(4), rng.integers(3))
        x, _ = scattered(rng, case.x.shape, case.x.dtype)
        y, whole = scattered(rng, case.y.shape, case.output_type)
        x[...] = case.x
        unmapped = ctypes.c_void_p(1 << 40), ctypes.c_void_p(1 << 41)
        arguments = *case.dimensions(x, y, integer), *unmapped, *case.options
        with fftw.planned(f"{guru}_{family}", *arguments, flags=MEASURE) as plan:
            getattr(fftw, f"execute_{family}")(plan, x, y)
        fftw.assert_close(y, case.y, case.points)
        assert np.array_equal(x, case.x)
        y[...] = 7
        assert np.all(whole == 7)


@pytest.mark.parametrize("family", FAMILIES)
def test_arrays_of_different_layouts_share_memory(fftw, rng, family):
    """With rank 0, these are the transposes in place."""
    for _ in range(60):
        case = Case(fftw, rng, family, rng.integers(3), rng.integers(3))
        memory = np.zeros(1 << 15, fftw.complex)
        x, _ = scattered(rng, case.x.shape, case.x.dtype, memory)
        y, _ = scattered(rng, case.y.shape, case.output_type, memory)
        x[...] = case.x
        fftw.run(f"guru_{family}", *case.dimensions(x, y), x, y, *case.options)
        fftw.assert_close(y, case.y, case.points)


@pytest.mark.parametrize("family", FAMILIES[:3])
@pytest.mark.parametrize(("guru", "integer"), [("guru", np.intc), ("guru64", np.intp)])
@pytest.mark.parametrize("side_by_side", [False, True])
def test_split_arrays(fftw, rng, family, guru, integer, side_by_side):
    def parts(shape, is_complex):
        if not is_complex:
            return [np.zeros(shape, fftw.real)]
        if side_by_side:
            whole = np.zeros(shape, fftw.complex)
            return [whole.real, whole.imag]
        whole = np.zeros((2, *shape), fftw.real)
        return [whole[0, ...], whole[1, ...]]

    for turn in range(20):
        case = Case(fftw, rng, family, rng.integers(3), rng.integers(3))
        order = -1 if case.options == [BACKWARD] else 1
        (x, y), (new_x, new_y) = (
            (parts(case.x.shape, family != "dft_r2c"), parts(case.y.shape, family != "dft_c2r"))
            for _ in range(2)
        )
        arguments = *case.dimensions(x[0], y[0], integer), *x[::order], *y[::order]
        with fftw.planned(f"{guru}_split_{family}", *arguments) as plan:
            if turn % 2:
                x, y = new_x, new_y
            for part, values in zip(x, (case.x.real, case.x.imag), strict=False):
                part[...] = values
            if turn % 2:
                getattr(fftw, f"execute_split_{family}")(plan, *x[::order], *y[::order])
            else:
                fftw.execute(plan)
        fftw.assert_close(y[0] + 1j * y[1] if len(y) == 2 else y[0], case.y, case.points)


def test_a_split_plan_for_interleaved_arrays_needs_no_copy_and_takes_either_call(fftw, rng):
    x, y = fftw.noise(rng, 12, True), np.zeros(12, fftw.complex)
    arguments = 1, [12, 2, 2], 0, None, x.imag, x.real, y.imag, y.real
    assert fftw.run("guru_split_dft", *arguments).endswith("direct")
    y[:] = 0
    with fftw.planned("guru_split_dft", *arguments) as plan:
        fftw.execute_dft(plan, x, y)
    fftw.assert_close(y, expected("dft", x, [12], BACKWARD), 12)


@pytest.mark.parametrize("sign", [FORWARD, BACKWARD])
def test_new_arrays_may_lie_in_each_others_gaps(fftw, rng, sign):
    first, second, both = (fftw.noise(rng, 60, True) for _ in range(3))
    x = both[::2].copy()
    with fftw.planned("guru_dft", 1, [30, 2, 2], 0, None, first, second, sign) as plan:
        fftw.execute_dft(plan, both, both[1:])
    fftw.assert_close(both[1::2], expected("dft", x, [30], sign), 30)
    assert np.array_equal(both[::2], x)


def test_a_plan_for_two_arrays_still_transforms_overlapping_ones(fftw, rng):
    memory = fftw.noise(rng, 33, True)
    x = memory[:32].copy()
    with fftw.planned("dft_1d", 32, x, x.copy(), BACKWARD) as plan:
        fftw.execute_dft(plan, memory, memory[1:])
    fftw.assert_close(memory[1:], expected("dft", x, [32], BACKWARD), 32)


def test_strides_that_do_not_nest(fftw, rng):
    x, memory = fftw.noise(rng, (2, 3), True), np.zeros(8, fftw.complex)
    fftw.run("guru_dft", 1, [3, 1, 2], 1, [2, 3, 3], x, memory, FORWARD)
    fftw.assert_close(memory[[[0, 2, 4], [3, 5, 7]]], expected("dft", x, [3]), 3)


@pytest.mark.parametrize("kind", KINDS)
def test_real_to_real_accuracy_at_every_kind_of_length(fftw, rng, kind):
    for n in [*range(1 + (kind == REDFT00), 34), 1000, 1025, 10007, 65536]:
        count = 4099 // n + 1
        x, y = fftw.noise(rng, (count, n)), np.zeros((count, n), fftw.real)
        fftw.run("many_r2r", 1, [n], count, x, None, 1, n, y, None, 1, n, [kind])
        fftw.assert_close(y, expected("r2r", x, [n], [kind]), n)


@pytest.mark.parametrize("family", ["dft", "r2r"])
def test_offsets_above_32_bits(fftw, rng, family):
    x = fftw.noise(rng, (2, 8), family == "dft")
    distance = (1 << 32) + 8
    no_reserve = 0x4000
    memory = mmap.mmap(-1, (distance + 8) * x.itemsize, mmap.MAP_PRIVATE | no_reserve)
    y = np.ndarray((2, 8), x.dtype, memory, 0, (distance * x.itemsize, x.itemsize))
    option = FORWARD if family == "dft" else [5]
    table = np.array([[8, 1, 1], [2, 8, distance]], np.intp)
    fftw.run(f"guru64_{family}", 1, table[0], 1, table[1], x, y, option)
    fftw.assert_close(y, expected(family, x, [8], option), 8)


def test_an_empty_loop_makes_a_plan_that_does_nothing(fftw, rng):
    x, y = fftw.noise(rng, 8, True), np.zeros(8, fftw.complex)
    fftw.run("many_dft", 1, [8], 0, x, None, 1, 8, y, None, 1, 8, FORWARD)
    fftw.run("guru_r2r", 1, [4, 1, 1], 2, [2, 4, 4, 0, 1, 1], x, y, [0])
    assert not y.any()


def test_impossible_problems_give_no_plan(fftw):
    x = np.zeros(8, fftw.complex)
    rest = x, x, FORWARD, ESTIMATE
    for lengths in [0], [-4], [4, 0], [2**31 - 1] * 4, [2] * 65:
        assert not fftw.plan_dft(len(lengths), lengths, *rest)
    assert not fftw.plan_dft(-1, [4], *rest)
    assert not fftw.plan_guru_dft(1, [4, 1, 1], 1, [-1, 4, 4], *rest)
    assert not fftw.plan_guru_dft(1, [4, 1, 1], -1, None, *rest)
    for dimension in [2**63 - 1, 1, 1], [2**50, 1, 1], [4, 2**62, 1], [4, 1, -(2**63)]:
        assert not fftw.plan_guru64_dft(1, np.array(dimension, np.intp), 0, None, *rest)
    for length, kind in (1, REDFT00), (4, 11), (4, -1):
        assert not fftw.plan_r2r_1d(length, x, x, kind, ESTIMATE)
    fftw.destroy_plan(None)


def test_every_plan_counts_as_known_to_wisdom(fftw, rng):
    x, y = fftw.noise(rng, 48, True), np.zeros(48, fftw.complex)
    fftw.run("dft_1d", 48, x, y, FORWARD, flags=WISDOM_ONLY)
    fftw.assert_close(y, expected("dft", x, [48]), 48)


def fortran_calls():
    """Names, and the arguments around "x" and "y", which stand for arrays."""
    options = {"dft": [BACKWARD], "dft_r2c": [], "dft_c2r": [], "r2r": [[5, 8, 2]]}
    guru = 2, [4, 3], [1, 5], [4, 1], 1, [2], [20], [30]
    for family, option in options.items():
        yield family, [3, [4, 3, 5], "x", "y", *option]
        for rank in 1, 2, 3:
            each = option[0][:rank] if family == "r2r" else option
            yield f"{family}_{rank}d", [*[4, 3, 5][:rank], "x", "y", *each]
        yield f"many_{family}", [2, [4, 3], 2, "x", [5, 4], 2, 1, "y", [6, 3], 1, 20, *option]
        yield f"guru_{family}", [*guru, "x", "y", *option]
    yield "guru_split_dft", [*guru, "x", "x+", "y", "y+"]
    yield "guru_split_dft_r2c", [*guru, "x", "y", "y+"]
    yield "guru_split_dft_c2r", [*guru, "x", "x+", "y"]


@pytest.mark.parametrize("new_arrays", [False, True])
def test_fortran_names_agree_with_the_real_fftw(fftw, rng, new_arrays):
    noise = fftw.noise(rng, 200)

    def result(library, name, arguments):
        x, y = noise.copy(), np.zeros_like(noise)
        arrays = {"x": x, "x+": x[100:], "y": y, "y+": y[100:]}
        values = [arrays[value] if isinstance(value, str) else value for value in arguments]
        plan = np.zeros(1, np.int64)
        library.fortran(f"plan_{name}", plan, *values, ESTIMATE)
        assert plan[0], name
        if new_arrays:
            family = re.sub(r"many_|guru_|_\dd", "", name)
            library.fortran(
                f"execute_{family}", plan, *(v for v in values if isinstance(v, np.ndarray))
            )
        else:
            library.fortran("execute", plan)
        library.fortran("destroy_plan", plan)
        return y

    peer = Library(fftw.precision, real_fftw=True)
    for name, arguments in fortran_calls():
        fftw.assert_close(result(fftw, name, arguments), result(peer, name, arguments), 60)
