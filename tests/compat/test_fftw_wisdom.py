"""Wisdom of the real FFTW passes through the drop-in unharmed."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
from fftw_library import FORWARD, LIBC, MEASURE, WISDOM_ONLY, Library, call, take_string

pytestmark = pytest.mark.unsanitized


@pytest.fixture(params=["float", "double"])
def fftw(request):
    library = Library(request.param)
    library.forget_wisdom()
    return library


@pytest.fixture
def peer(fftw):
    return Library(fftw.precision, real_fftw=True)


def plans(peer, length, flags):
    x = np.zeros(length, peer.complex)
    plan = peer.plan_dft_1d(length, x, x, FORWARD, flags)
    peer.destroy_plan(plan)
    return bool(plan)


def wisdom_for(peer, length):
    peer.forget_wisdom()
    assert plans(peer, length, MEASURE)
    return exported(peer)


def known_lengths(peer, wisdom):
    peer.forget_wisdom()
    assert peer.import_wisdom_from_string(wisdom) == 1
    return [length for length in (3, 5, 7) if plans(peer, length, WISDOM_ONLY)]


def exported(library):
    return take_string(library.export_wisdom_to_string()).encode()


def of_another_build(wisdom):
    return wisdom.replace(b"fftw-3.", b"fftw-2.")


def through_stream(function, mode):
    stream = ctypes.c_void_p(call(LIBC.fopen, b"wisdom", mode, result=ctypes.c_void_p))
    result = function(stream)
    LIBC.fclose(stream)
    return result


def test_a_file_that_is_imported_truncated_and_exported_is_the_same(fftw, peer):
    wisdom = wisdom_for(peer, 3)
    Path("wisdom").write_bytes(wisdom)
    assert through_stream(fftw.import_wisdom_from_file, b"r") == 1
    # The real FFTW would reject this, so it must not displace the user's own.
    fftw.import_wisdom_from_string(of_another_build(wisdom_for(peer, 5)))
    assert plans(fftw, 7, MEASURE)
    through_stream(fftw.export_wisdom_to_file, b"w")
    assert Path("wisdom").read_bytes() == wisdom


@pytest.mark.parametrize("imported", [False, True])
def test_a_file_that_would_gain_nothing_is_not_written(fftw, peer, imported):
    wisdom = wisdom_for(peer, 3)
    Path("wisdom").write_bytes(wisdom)
    os.utime("wisdom", (0, 0))
    if imported:
        assert fftw.import_wisdom_from_filename(b"wisdom") == 1
    assert fftw.export_wisdom_to_filename(b"wisdom") == 1
    assert (Path("wisdom").read_bytes(), os.stat("wisdom").st_mtime) == (wisdom, 0)


def test_imports_add_up_without_repeats(fftw, peer):
    three, five = wisdom_for(peer, 3), wisdom_for(peer, 5)
    for wisdom in three, five, five, three:
        assert fftw.import_wisdom_from_string(wisdom) == 1
    assert known_lengths(peer, exported(fftw)) == [3, 5]
    assert exported(fftw).count(b"(") == exported(peer).count(b"(")
    assert fftw.export_wisdom_to_filename(b"new") == 1
    assert Path("new").read_bytes() == exported(fftw)
    assert fftw.export_wisdom_to_filename(b"missing/new") == 0
    assert fftw.export_wisdom_to_filename(b"/dev/full") == 0


def test_an_export_adds_to_a_file_and_keeps_its_link_and_permissions(fftw, peer):
    Path("target").write_bytes(wisdom_for(peer, 3) + b"the program's own data")
    Path("target").chmod(0o640)
    Path("wisdom").symlink_to("target")
    fftw.import_wisdom_from_string(wisdom_for(peer, 7))
    assert fftw.export_wisdom_to_filename(b"wisdom") == 1
    assert known_lengths(peer, Path("target").read_bytes()) == [3, 7]
    assert Path("target").read_bytes().endswith(b")\nthe program's own data")
    assert os.stat("target").st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["target", "wisdom"]


def test_the_file_of_another_build_is_left_alone(fftw, peer):
    other = of_another_build(wisdom_for(peer, 3))
    Path("wisdom").write_bytes(other)
    fftw.import_wisdom_from_string(wisdom_for(peer, 5))
    assert fftw.export_wisdom_to_filename(b"wisdom") == 0
    assert Path("wisdom").read_bytes() == other


def test_callbacks_in_c_and_fortran_stop_at_the_end_of_the_wisdom(fftw, peer):
    wisdom = wisdom_for(peer, 3)
    pointer, function = ctypes.POINTER, ctypes.CFUNCTYPE
    source, written = iter(wisdom + b"rest"), []
    assert fftw.import_wisdom(function(ctypes.c_int)(lambda: next(source, -1)), None) == 1
    fftw.export_wisdom(function(None, ctypes.c_char)(written.append), None)
    assert (b"".join(written), bytes(source)) == (wisdom, b"\nrest")

    fftw.fortran("forget_wisdom")
    assert exported(fftw) == b""
    source, written, success = iter(wisdom), [], np.zeros(1, np.intc)
    read = function(None, pointer(ctypes.c_int))(lambda c: c.__setitem__(0, next(source, -1)))
    write = function(None, pointer(ctypes.c_char))(lambda c: written.append(c[0]))
    fftw.fortran("import_wisdom", success, read, None)
    fftw.fortran("export_wisdom", write, None)
    assert (success[0], b"".join(written)) == (1, wisdom)


def test_what_is_not_wisdom_of_this_precision_is_refused_and_changes_nothing(fftw, peer):
    wisdom = wisdom_for(peer, 3)
    other_precision = "float" if fftw.precision == "double" else "double"
    fftw.import_wisdom_from_string(wisdom)
    for text in [
        wisdom_for(Library(other_precision, real_fftw=True), 5),
        wisdom_for(peer, 5)[:-3],
        b"()",
        b"(" * 1000,
        b"text",
    ]:
        assert fftw.import_wisdom_from_string(text) == 0
    assert fftw.import_wisdom_from_filename(b"missing") == 0
    assert fftw.import_wisdom_from_filename(b".") == 0
    assert exported(fftw) == wisdom


def test_without_an_import_nothing_is_written(fftw):
    assert plans(fftw, 7, MEASURE)
    assert fftw.export_wisdom_to_filename(b"wisdom") == 1
    assert (os.listdir(), exported(fftw)) == ([], b"")
