import inspect
import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st
from layouts import blank, filled, noise

import twite.fft

KINDS = ["fft", "ifft", "rfft", "irfft"]
NAMES = [kind + form for kind in KINDS for form in ("", "2", "n")]
DTYPES = ["f4", "f8", "c8", "c16", "f2", ">f4", ">c16", "i1", "u2", "i8", "?"]
LENGTHS = st.sampled_from([0, 1, 2, 3, 4, 5, 7, 8, 16, 17, 30, 64])


def assert_close(actual, expected):
    """Three axes of at most 67 points, by Bluestein's method, stay within 10 roundings."""
    assert actual.shape == expected.shape
    scale = np.linalg.norm(expected.ravel()) + 1e-30
    assert np.linalg.norm((actual - expected).ravel()) <= 10 * np.finfo(actual.dtype).eps * scale


@st.composite
def calls(draw):
    name = draw(st.sampled_from(NAMES))
    shape = draw(st.lists(LENGTHS, min_size=1 + (name[-1] == "2"), max_size=3))
    x = draw(filled(shape, draw(st.sampled_from(DTYPES))))
    options = {"norm": draw(st.sampled_from([None, "backward", "ortho", "forward"]))}
    lengths = st.integers(1, 67)
    if name[-1] == "t":
        options |= {"n": draw(st.none() | lengths), "axis": draw(st.integers(-x.ndim, x.ndim - 1))}
    elif draw(st.booleans()):
        axes = draw(st.permutations(range(x.ndim)))[: draw(st.integers(1, x.ndim))]
        options |= {"s": draw(st.none() | st.tuples(*[lengths] * len(axes))), "axes": axes}
    return name, x, options


@given(calls(), st.data())
def test_shapes_strides_dtypes_and_refusals_are_scipys_and_values_numpys(call, data):
    name, x, options = call
    function = getattr(twite.fft, name)
    try:
        model = getattr(scipy.fft, name)(x, **options)
    except (TypeError, ValueError) as refusal:
        with pytest.raises(type(refusal)):
            function(x, **options)
        return
    oracle = scipy.fft if name.startswith("irfft") and 1 in x.shape else np.fft  # numpy refuses.
    expected = getattr(oracle, name)(x.astype(np.result_type(x, np.float64)), **options)
    result = function(x, **options, workers=data.draw(st.sampled_from([None, 2, -1])))
    assert result.dtype == model.dtype
    assert_close(result, expected)
    out = data.draw(blank(model.shape, model.dtype))
    for _ in "planned", "cached":
        out[...] = np.nan
        assert function(x, **options, out=out) is out
        assert_close(out, expected)


@pytest.mark.parametrize("name", NAMES)
def test_the_signatures_are_scipys_with_out(name):
    ours, theirs = (
        [
            (p.name, p.kind, p.default)
            for p in inspect.signature(getattr(m, name)).parameters.values()
        ]
        for m in (twite.fft, scipy.fft)
    )
    assert ours == [*theirs, ("out", inspect.Parameter.KEYWORD_ONLY, None)]


@pytest.mark.parametrize(
    "place", [np.s_[:64], np.s_[1:65], np.s_[63::-1], np.s_[::2], np.s_[64:]], ids=str
)
@pytest.mark.parametrize("given_length", [64, 40, 90])
def test_out_may_overlap_the_input(place, given_length):
    memory = noise(128, "c16")
    expected = np.fft.fft(memory[:given_length], 64)
    assert_close(twite.fft.fft(memory[:given_length], 64, out=memory[place]), expected)


def test_a_real_transform_may_write_over_its_input():
    bins = noise((3, 33), "c8")
    signal = bins.view("f4")[:, :64]
    before = signal.copy()
    assert_close(twite.fft.rfft(signal, out=bins), np.fft.rfft(before.astype("f8")))
    assert_close(twite.fft.irfft(bins, out=signal), before)


def test_only_overwrite_x_lets_the_input_change():
    x = noise(64, "c8")
    result = twite.fft.fft(x)
    assert np.array_equal(x, noise(64, "c8"))
    assert twite.fft.fft(x, overwrite_x=True) is x
    assert np.array_equal(x, result)


def test_strided_arrays_are_not_copied():
    x, out = noise((512, 1024), "f4")[::-1, ::2].T, np.empty((257, 1024), "c8")[:, ::2]
    tracemalloc.start()
    twite.fft.rfft(x, axis=0, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 20


def test_a_plan_serves_any_layout_and_can_be_pickled():
    plan = twite.fft.Plan("rfft", (6, 100), np.float32, axes=-1, norm="ortho")
    assert (plan.output_shape, plan.output_dtype) == ((6, 51), np.complex64)
    for step in range(1, 8):
        x = noise((6, 100 * step), "f4")[:, ::step]
        assert_close(plan(x), np.fft.rfft(x.astype("f8"), norm="ortho"))
    assert np.array_equal(pickle.loads(pickle.dumps(plan))(x), plan(x))
    assert np.array_equal(twite.fft.rfft(x, norm="ortho", plan=plan), plan(x))
    with pytest.raises(ValueError, match="plan is not"):
        twite.fft.rfft(x, plan=plan)
    with pytest.raises(ValueError, match=r"plan is for float32 of shape \(6, 100\)"):
        plan(x[1:])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"out": np.empty(7, "c16")}, ValueError, r"the result has \(8,\)"),
        ({"out": np.empty(8, "c8")}, TypeError, "the result has complex128"),
        ({"out": np.broadcast_to(0j, 8)}, ValueError, "read-only"),
        ({"out": [0j] * 8}, TypeError, "numpy array"),
        (
            {"out": np.lib.stride_tricks.as_strided(np.empty(8, "c16"), strides=[0])},
            ValueError,
            "overlap",
        ),
        ({"n": -1}, ValueError, "invalid number of data points"),
        ({"n": 8.0}, TypeError, "integer"),
        ({"n": 1 << 40}, (ValueError, MemoryError), None),
        ({"axis": 1}, IndexError, "exceeds"),
        ({"norm": "none"}, ValueError, "norm"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    twite.fft.fft(np.ones(8), 8)
    with pytest.raises(error, match=message):
        twite.fft.fft(np.ones(8), **options)


def test_long_double_is_refused_rather_than_rounded():
    with pytest.raises(TypeError, match="long double"):
        twite.fft.fft(np.ones(8, np.longdouble))


def decibels(actual, expected):
    return 20 * np.log10(np.linalg.norm(expected) / np.linalg.norm(actual - expected))


@pytest.mark.parametrize("length", [16, 1024, 1 << 17])
@pytest.mark.parametrize("dtype", ["i1", "i2", ">i2"])
@pytest.mark.parametrize("real", [False, True])
def test_fixed_point_goes_there_and_back(length, dtype, real):
    x = noise((3, length) if real else (3, length, 2), dtype)[::-1]
    values = x.astype("f8") if real else x[..., 0] + 1j * x[..., 1]
    bins = twite.fft.fixed(x, real=real, workers=2)
    assert decibels(bins.to_float(), (np.fft.rfft if real else np.fft.fft)(values)) > 50
    out = np.empty(x.shape, np.int16)[::-1]
    back = twite.fft.fixed(bins, real=real, inverse=True, out=out)
    assert back.numbers is out
    assert decibels(back.to_float(), values) > 47


def test_fixed_point_takes_an_empty_batch_and_refuses_what_the_library_does():
    assert twite.fft.fixed(np.empty((0, 16), "i1"), real=True).to_float().shape == (0, 9)
    with pytest.raises(ValueError, match="powers of two"):
        twite.fft.fixed(np.ones((24, 2), "i2"))
    with pytest.raises(TypeError, match="int8 or int16"):
        twite.fft.fixed(np.ones((16, 2)))
    with pytest.raises(ValueError, match="real=True"):
        twite.fft.fixed(np.ones(16, "i2"))
