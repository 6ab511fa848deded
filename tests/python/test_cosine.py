"""The cosine, sine and Hermitian transforms and the helpers, against SciPy's."""

import numpy as np
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st
from layouts import blank, filled, noise

import twite.fft

NORMS = st.sampled_from([None, "backward", "ortho", "forward"])
SHAPES = st.lists(st.sampled_from([2, 3, 8, 13, 32, 40]), min_size=1, max_size=3).map(tuple)


def assert_close(actual, expected):
    """Both sides round a few times along each of three axes."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    error = np.linalg.norm((actual - expected).ravel())
    assert error <= 10 * np.finfo(actual.dtype).eps * np.linalg.norm(expected.ravel())


@given(st.data(), st.sampled_from(["dct", "idct", "dst", "idst"]), st.integers(1, 4), NORMS)
def test_cosines_and_sines_are_scipys(data, name, kind, norm):
    dtype = data.draw(st.sampled_from(["f4", "f8", "c8", "c16", "i2", ">f4"]))
    x = data.draw(filled(data.draw(SHAPES), dtype))
    options = {"norm": norm}
    if x.dtype.kind != "c":  # SciPy ignores it for complex input.
        options["orthogonalize"] = data.draw(st.sampled_from([None, True, False]))
    if data.draw(st.booleans()):
        name += "n"
    else:
        options["axis"] = data.draw(st.integers(-x.ndim, x.ndim - 1))
        options["n"] = data.draw(st.sampled_from([None, 2, 8, 35]))
    result = getattr(twite.fft, name)(x, kind, **options)
    assert_close(result, getattr(scipy.fft, name)(x, kind, **options))
    out = data.draw(blank(result.shape, result.dtype))
    assert getattr(twite.fft, name)(x, kind, **options, out=out) is out
    assert_close(out, result)


@pytest.mark.parametrize("shape", [(3000, 8, 8), (2, 300, 500), (1, 1, 1 << 18)])
def test_threads_and_overwriting_keep_the_bits(shape):
    x = noise(shape, "f4")
    result = twite.fft.dctn(x, axes=(1, 2))
    assert_close(result, scipy.fft.dctn(x, axes=(1, 2)))
    assert twite.fft.dctn(x, axes=(1, 2), workers=3, overwrite_x=True) is x
    assert np.array_equal(x, result)


@given(st.data(), st.sampled_from(["", "2", "n"]), NORMS)
def test_hermitian_transforms_are_scipys(data, form, norm):
    shape = (3, *data.draw(SHAPES)[:2])
    for name, dtype in (f"hfft{form}", "c8"), (f"ihfft{form}", "f8"):
        x = data.draw(filled(shape, dtype))
        assert_close(getattr(twite.fft, name)(x, norm=norm), getattr(scipy.fft, name)(x, norm=norm))


@pytest.mark.parametrize("name", ["next_fast_len", "prev_fast_len"])
@pytest.mark.parametrize("real", [False, True])
def test_fast_lengths_are_scipys(name, real):
    for target in *range(300), 10007, 2**31 + 1, 3**20:
        assert getattr(twite.fft, name)(target, real) == getattr(scipy.fft, name)(target, real)


def test_set_workers_lasts_for_its_block():
    with twite.fft.set_workers(3):
        assert twite.fft.get_workers() == 3
    assert twite.fft.get_workers() == 1


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="type is 5"):
        twite.fft.dct([1.0, 2], 5)
    with pytest.raises(ValueError, match="type 1 needs a length of 2"):
        twite.fft.dct([1.0], 1)
