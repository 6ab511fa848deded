"""`twite fft` gives what numpy gives, from the files that numpy writes."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, attempt, report, twite
from npy_files import assert_transformed, header_of, noise, saved, with_header, write_zeros
from numpy.fft import fft, ifft, irfft, rfft

pytestmark = pytest.mark.filterwarnings("ignore:Reading `.npy`")

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def run_on(content, flags=""):
    Path("in.npy").write_bytes(content if isinstance(content, bytes) else saved(content))
    twite(f"fft in.npy -o out.npy --force {flags}")
    return np.load("out.npy")


def forward(array):
    return fft if np.iscomplexobj(array) else rfft


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.sampled
def test_every_type_in_either_byte_order_and_memory_order(rng, dtype, byte_order):
    array = noise(rng, (3, 5, 70), byte_order + dtype)
    for stored in array, np.asfortranarray(array):
        assert_transformed(run_on(stored), array, forward(array))
        assert_transformed(run_on(stored, "--inverse"), array, ifft)
        assert_transformed(run_on(stored, "--inverse --real 141"), array, irfft, n=141)
    assert run_on(array).dtype == forward(array)(array).dtype


def test_every_float16_is_read_exactly():
    array = np.arange(1 << 16, dtype="u2").view("f2")[:, None]
    np.testing.assert_array_equal(run_on(array).real, array.astype("f4"))


@pytest.mark.parametrize("length", [1, 2, 3, 16, 97, 1000, 1920, 4096, 10007, 44100, 1 << 17])
@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_any_length_there_and_back(rng, length, dtype):
    array = noise(rng, (1 + 1000 // length, length), dtype)
    spectrum = run_on(array)
    assert_transformed(spectrum, array, forward(array))
    back = run_on(spectrum, "--inverse" if dtype == "c16" else f"--inverse --real {length}")
    assert back.dtype == array.dtype
    assert np.linalg.norm(back - array) < 20 * np.finfo(dtype).eps * np.linalg.norm(array)


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_norms(rng, norm):
    array = noise(rng, (9, 60), "c8")
    assert_transformed(run_on(array, f"--norm {norm}"), array, fft, norm=norm)
    assert_transformed(run_on(array.real, f"--norm {norm}"), array.real, rfft, norm=norm)
    assert_transformed(run_on(array, f"--norm {norm} --inverse"), array, ifft, norm=norm)
    result = run_on(array, f"--norm {norm} --inverse --real 119")
    assert_transformed(result, array, irfft, n=119, norm=norm)


@pytest.mark.parametrize(
    ("length", "note"),
    [(1, "cropped"), (2, "cropped"), (31, "cropped"), (32, ""), (33, ""), (34, "padded")],
)
def test_irfft_crops_and_pads(rng, length, note):
    array = noise(rng, (40, 17), "c16")
    assert_transformed(run_on(array, f"--inverse --real {length}"), array, irfft, n=length)
    notes = report(f"fft in.npy -o out.npy --force --inverse --real {length}")["notes"]
    assert [note in line for line in notes] == [True] * bool(note)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "shape", [(50,), (1, 50), (50, 1), (130, 131), (2, 3, 1, 5, 7, 12), (*[1] * 61, 2, 3, 20)]
)
def test_any_rank(rng, shape, order):
    array = noise(rng, shape, "f8")
    content = header_of(shape, "<f8", order == "F") + array.tobytes(order)
    assert_transformed(run_on(content), array, rfft)


@pytest.mark.parametrize("shape", [(0, 8), (3, 0, 9), (0, 1 << 36)])
@pytest.mark.parametrize("fortran_order", [False, True])
def test_an_empty_batch(shape, fortran_order):
    result = run_on(header_of(shape, "<f4", fortran_order))
    assert (result.shape, result.dtype) == ((*shape[:-1], shape[-1] // 2 + 1), np.complex64)


def test_nan_stays_in_its_row(rng):
    array = noise(rng, (37, 100))
    clean = run_on(array)
    array[5, 7], array[20, 0] = np.nan, np.inf
    differs = (run_on(array) != clean).any(axis=1)
    assert list(np.flatnonzero(differs)) == [5, 20]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(rng, version):
    array = noise(rng, (4, 30))
    assert_transformed(run_on(saved(array, version)), array, rfft)


@pytest.mark.parametrize("alignment", [1, 16, 4096])
@pytest.mark.parametrize(
    "text",
    [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (4L, 30L), }",
        "{u'descr': u'<f8', u'fortran_order': False, u'shape': (4, 30)}",
        "{'shape': (4, 30,), 'fortran_order': False, 'descr': '<f8'}",
        '{"descr":"<f8","fortran_order":False,"shape":(4,30)}',
        " { 'descr' : '=f8' ,\r\n\t'fortran_order' : False ,\n 'shape' : ( 4 , 30 ) , }",
        "{'descr': 'float64', 'fortran_order': False, 'shape': (4, 30)}",
    ],
)
def test_the_headers_of_other_writers(rng, text, alignment):
    array = noise(rng, (4, 30), "f8")
    assert_transformed(run_on(with_header(text, array.tobytes(), alignment)), array, rfft)
    np.testing.assert_array_equal(np.load("in.npy"), array)


def test_a_second_array_in_the_file_gets_a_note(rng):
    array = noise(rng, (4, 30))
    assert_transformed(run_on(saved(array) * 2), array, rfft)
    assert "608 bytes follow" in twite("fft in.npy -o out.npy --force").stderr


def test_the_summary(rng):
    np.save("in.npy", noise(rng, (2, 3, 1000), ">i2"))
    summary = report("fft in.npy -o out.npy --norm ORTHO")
    plan = summary.pop("plan")
    assert summary.pop("seconds") > 0
    assert summary.pop("isa") in ("generic", "neon", "avx2", "avx512")
    assert summary == {
        **{"transform": "rfft", "length": 1000, "rows": 6, "norm": "ortho", "device": None},
        **{"input_dtype": "int16", "input_shape": [2, 3, 1000], "output": "out.npy"},
        **{"dtype": "complex128", "shape": [2, 3, 501], "interrupted": False, "notes": []},
    }
    first, *rest = (
        twite("fft in.npy -o out.npy --force --norm ortho -v").stdout.decode().splitlines()
    )
    assert first.startswith("out.npy: 2 x 3 x 501 complex128, the rfft of 6 rows of 1000 points")
    assert plan
    assert rest == [f"  {line}" for line in plan]


def test_standard_output_holds_only_the_array(rng):
    array = noise(rng, (4, 30))
    result = twite("fft - -o - --json", input=saved(array))
    assert_transformed(np.load(io.BytesIO(result.stdout)), array, rfft)
    assert json.loads(result.stderr)["shape"] == [4, 16]
    assert os.listdir() == []


@pytest.mark.parametrize("home", [None, "home"])
def test_home_is_not_needed_and_not_written(rng, home):
    os.mkdir("home", 0o500)
    environment = {key: value for key, value in os.environ.items() if key != "HOME"}
    environment.update({"HOME": os.path.abspath(home)} if home else {})
    twite("fft - -o out.npy", input=saved(noise(rng, (10007,))), env=environment)
    assert sorted(map(str, Path().rglob("*"))) == ["home", "out.npy"]


def npz():
    file = io.BytesIO()
    np.savez(file, signal=np.ones(4))
    return file.getvalue()


GOOD = saved(np.ones((4, 30), "f4"))
START = "{'descr': '<f4', 'fortran_order': False, "

BAD_FILES = {
    "objects": (saved(np.array([1, None])), "Python objects", "astype"),
    "structured": (saved(np.zeros(3, "f4,i2")), "structured", "one field"),
    "unicode fields": (saved(np.zeros(3, [("\u03bd", "f4")]), (3, 0)), "structured"),
    "bytes": (saved(np.array([b"ab"])), "strings"),
    "text": (saved(np.array(["ab"])), "strings"),
    "dates": (saved(np.zeros(3, "M8[ns]")), "dates"),
    "long double": (header_of((1,), "<f16") + bytes(16), "long double", "astype(float)"),
    "complex long double": (header_of((1,), "<c32") + bytes(32), "astype(complex)"),
    "unknown type": (header_of((1,), "<i3") + bytes(3), "'<i3'"),
    "control characters": (with_header("{'descr': '\033[2J\n'}"), "'?[2J?'"),
    "no axis": (saved(np.array(1.0)), "no axis", "atleast_1d"),
    "empty last axis": (saved(np.ones((3, 0))), "last axis is empty"),
    "npz": (npz(), ".npz", "unzip"),
    "gzip": (b"\x1f\x8b\x08" + bytes(20), "zcat"),
    "empty": (b"", "is empty"),
    "text file": (b"1.0, 2.0\n", "not a .npy", "numpy.save"),
    "later version": (GOOD[:6] + b"\4" + GOOD[7:], "version 4.0"),
    "cut in the length": (GOOD[:9], "cut short within its header"),
    "cut in the header": (GOOD[:70], "cut short within its header"),
    "cut after the header": (GOOD[:128], "0 of its 480 bytes"),
    "cut in the data": (GOOD[:-1], "479 of its 480 bytes"),
    "cut in Fortran order": (header_of((3, 3), "<f4", True) + bytes(35), "35 of its 36 bytes"),
    "huge header": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "4294967295 bytes", "limit"),
    "header over the data": (GOOD[:8] + b"\x80" + GOOD[9:], "damaged"),
    "no shape": (with_header(START + "}"), "damaged"),
    "another key": (with_header(START + "'shape': (1,), 'x': 1}"), "damaged"),
    "open string": (with_header(START + "'shape"), "damaged"),
    "open tuple": (with_header(START + "'shape': (1, "), "damaged"),
    "no comma": (with_header(START + "'shape': (1 1)}", bytes(4)), "damaged"),
    "negative shape": (header_of((-1, 4)), "damaged"),
    "fraction": (header_of((4.5,)), "damaged"),
    "order as text": (header_of((1,), "<f4", "False"), "fortran_order"),
    "65 dimensions": (header_of((1,) * 65), "64 dimensions"),
    "product wraps to 0": (header_of((1 << 32, 1 << 32)), "2^63"),
    "bytes wrap": (header_of((1 << 60, 4)), "2^63"),
    "dimension wraps": (header_of((2**64 + 4,)) + bytes(16), "2^63"),
    "empty and too large": (header_of((0, 1 << 62, 4)), "2^63"),
    "axis too long": (header_of((0, (1 << 36) + 1)), "2^36"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(name):
    content, *phrases = BAD_FILES[name]
    Path("in.npy").write_bytes(content)
    assert_refused("fft in.npy -o out.npy", 1, "in.npy: ", *phrases)
    assert_refused("fft - -o -", 1, "standard input: ", *phrases, input=content)


def test_a_damaged_header_is_refused_or_read_as_numpy_reads_it(rng):
    good = saved(noise(rng, (4, 30)))
    for _ in range(150):
        content = bytearray(good)
        content[rng.integers(6, 75)] = rng.choice(list(b"0139(),'\" L:{}<>fciu\0\xff"))
        result = attempt("fft - -o -", input=content)
        assert result.returncode in (0, 1), content[:128]
        assert len(result.stderr.splitlines()) == 1
        try:
            array = np.load(io.BytesIO(content))
        except Exception:
            continue
        if result.returncode == 0:
            assert np.load(io.BytesIO(result.stdout)).shape == forward(array)(array).shape


def test_what_memory_cannot_hold_is_refused_at_once():
    assert_refused("fft - -o out.npy", 1, "GB", "shorter", input=header_of((1 << 36,), "<c16"))
    assert_refused("fft - -o out.npy --inverse --real 64Gi", 1, "GB", "--real", input=GOOD)
    content = header_of((1 << 30, 1 << 20), "<f4", True)
    assert_refused("fft - -o out.npy", 1, "GB", "C order", input=content)
    assert_refused("fft - -o out.npy", 1, "2^63", input=header_of((1 << 60, 4), "|i1"))


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        ("in.npy", 2, "-o FILE"),
        ("-o out.npy", 2, "needs an input"),
        ("in.npy -o out.npy --real 8", 2, "--inverse"),
        ("in.npy -o out.npy --inverse --real 0", 2, "from 1 to"),
        ("in.npy -o out.npy --inverse --real", 2, "needs a value"),
        ("in.npy -o out.npy --norm none", 2, "backward, forward or ortho"),
        ("in.npy -o out.npy --threads 0", 2, "1 to 1024"),
        ("in.npy -o out.csv", 2, "--output-format npy"),
        ("in.npy -o out.NPZ", 2, "--output-format npy"),
        ("in.npy -o out.npy --output-format csv", 2, "not npy"),
        ("in.npy -o in.npy --force", 2, "is the input"),
        ("in.npy -o link.npy --force", 2, "is the input"),
        ("in.npy -o old.npy", 1, "--force"),
        ("in.npy -o missing/out.npy", 1, "cannot create"),
        ("in.npy -o /dev/full", 1, "No space left"),
        ("missing.npy -o out.npy", 1, "cannot open"),
        (". -o out.npy", 1, "directory"),
    ],
)
def test_bad_usage_changes_nothing(arguments, status, phrase):
    write_zeros("in.npy", (4, 30))
    write_zeros("old.npy", (1,))
    os.symlink("in.npy", "link.npy")
    assert_refused(f"fft {arguments}", status, phrase)
