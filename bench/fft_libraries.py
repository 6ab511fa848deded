"""The libraries that the FFT benchmark compares. Each turns a problem into a call that C repeats.

All run on one thread, forward, unscaled, out of place, and on the same aligned arrays.
"""

import ctypes
import math
import os
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_long, c_size_t, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from contenders import BUILD, INTEL_LIBRARIES, TUNED_FFTW, link_ipp_kernels
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
# Loaded before MKL, for the sake of its second function.
REPEAT = ctypes.CDLL(str(BUILD / "libbench_repeat.so"), ctypes.RTLD_GLOBAL)
REPEAT.seconds_for.restype = c_double


def aligned(count: int, dtype: DTypeLike) -> Array:
    size = count * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + size].view(dtype)


def address(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data)


@dataclass(frozen=True)
class Problem:
    shape: tuple[int, ...]
    real: bool = False
    double: bool = False
    batch: int = 1

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    @property
    def flops(self) -> float:
        return (2.5 if self.real else 5) * self.batch * self.points * math.log2(self.points)

    def arrays(self) -> tuple[Array, Array]:
        number, pair = ("f8", "c16") if self.double else ("f4", "c8")
        last = self.shape[-1]
        bins = self.points // last * (last // 2 + 1) if self.real else self.points
        source = aligned(self.batch * self.points, number if self.real else pair)
        return source, aligned(self.batch * bins, pair)


@dataclass
class Call:
    function: Any
    arguments: tuple[c_void_p, ...]
    close: Callable[[], object] = lambda: None
    buffers: list[Array] = field(default_factory=list)

    def seconds(self, times: int = 1) -> float:
        """For one call, over `times` of them."""
        words = (c_void_p * 4)(*self.arguments)
        return float(REPEAT.seconds_for(self.function, words, c_size_t(times))) / times


class Library(Protocol):
    name: str
    version: str

    def plan(self, problem: Problem, source: Array, target: Array) -> Call | None:
        """None where the library has no such transform. It may overwrite both arrays."""


def check(status: int, what: str) -> None:
    if status != 0:
        sys.exit(f"{what} failed with status {status}")


class TwiteOptions(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("size", "length", "batch", "rank")),
        ("shape", ctypes.POINTER(c_size_t)),
        ("batch_rank", c_size_t),
        *((name, c_void_p) for name in ("input_strides", "output_strides")),
        *((name, c_int) for name in ("precision", "real", "inverse", "norm", "in_place", "zero")),
    )


class Twite:
    name = "Twite"

    def __init__(self, path: Path = BUILD / "libtwite.so", threads: int = 1) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.twite_isa.restype = c_char_p
        self.version = self.library.twite_isa().decode()
        self.threads = threads

    def plan(self, problem: Problem, source: Array, target: Array) -> Call:
        shape = (problem.batch, *problem.shape)
        options = TwiteOptions(size=ctypes.sizeof(TwiteOptions), rank=len(shape), batch_rank=1)
        options.shape = (c_size_t * len(shape))(*shape)
        options.precision, options.real = problem.double, problem.real
        plan, workspace = c_void_p(), c_void_p()
        twite = self.library
        check(twite.twite_fft_plan_create(byref(options), byref(plan)), "Twite's plan")
        status = twite.twite_fft_workspace_create(plan, c_size_t(self.threads), byref(workspace))
        check(status, "Twite's workspace")
        return Call(
            twite.twite_fft_execute,
            (plan, workspace, address(source), address(target)),
            lambda: (
                twite.twite_fft_workspace_destroy(workspace),
                twite.twite_fft_plan_destroy(plan),
            ),
        )


class Fftw:
    """With FFTW_MEASURE. Planning takes minutes, so wisdom is kept between runs, for each CPU."""

    def __init__(self, name: str, folder: str, cpu: str) -> None:
        self.name = name
        self.libraries = [ctypes.CDLL(f"{folder}libfftw3{f}.so.3") for f in ("f", "")]
        self.wisdom = BUILD / "bench-wisdom" / f"{cpu} {name}"
        self.wisdom.parent.mkdir(exist_ok=True)
        version = ctypes.c_char.in_dll(self.libraries[0], "fftwf_version")
        self.version = ctypes.string_at(ctypes.addressof(version)).decode()

    def function(self, problem: Problem, name: str) -> Any:
        prefix = "fftw_" if problem.double else "fftwf_"
        return self.libraries[problem.double][prefix + name]

    def measure(self, problem: Problem, source: Array, target: Array) -> Call:
        forward, measure = -1, 0
        planner = self.function(problem, "plan_dft_r2c" if problem.real else "plan_dft")
        planner.restype = c_void_p
        shape = (c_int * len(problem.shape))(*problem.shape)
        flags = (measure,) if problem.real else (forward, measure)
        plan = c_void_p(planner(len(shape), shape, address(source), address(target), *flags))
        destroy = self.function(problem, "destroy_plan")
        return Call(self.function(problem, "execute"), (plan,), lambda: destroy(plan))

    def plan(self, problem: Problem, source: Array, target: Array) -> Call:
        wisdom = f"{self.wisdom} {'double' if problem.double else 'float'}".encode()
        self.function(problem, "import_wisdom_from_filename")(wisdom)
        call = self.measure(problem, source, target)
        self.function(problem, "export_wisdom_to_filename")(wisdom)
        return call


def intel_library(pattern: str) -> ctypes.CDLL:
    for path in sorted(INTEL_LIBRARIES.glob(pattern)):
        return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
    raise OSError(f"no {pattern}")


class IppVersion(ctypes.Structure):
    _fields_ = (
        ("numbers", c_int * 4),
        ("cpu", ctypes.c_char * 4),
        ("name", c_char_p),
        ("version", c_char_p),
    )


class Ipp:
    name = "IPP"

    def __init__(self) -> None:
        link_ipp_kernels()
        intel_library("libippcore.so*").ippInit()
        intel_library("libippvm.so*")
        self.library = intel_library("libipps.so*")
        self.library.ippsGetLibVersion.restype = ctypes.POINTER(IppVersion)
        found = self.library.ippsGetLibVersion().contents
        self.version = f"{found.name.decode()} {found.version.decode()}"

    def plan(self, problem: Problem, source: Array, target: Array) -> Call | None:
        if len(problem.shape) > 1:
            return None
        no_scaling, no_hint = 8, 0
        power_of_two = problem.points.bit_count() == 1
        family = "ippsFFT" if power_of_two else "ippsDFT"
        number = ("64f" if problem.double else "32f") + ("" if problem.real else "c")
        kind = f"{'R' if problem.real else 'C'}_{number}"
        size = problem.points.bit_length() - 1 if power_of_two else problem.points
        sizes = [c_int() for _ in range(3)]
        ask = self.library[f"{family}GetSize_{kind}"]
        check(ask(size, no_scaling, no_hint, *map(byref, sizes)), "IPP's sizing")
        table, setup, work = (aligned(size.value + 1, np.uint8) for size in sizes)
        spec = address(table)
        first = (byref(spec),) if power_of_two else ()
        init = self.library[f"{family}Init_{kind}"]
        check(init(*first, size, no_scaling, no_hint, address(table), address(setup)), "IPP's plan")
        function = self.library[f"{family}Fwd_{'RToCCS' if problem.real else 'CToC'}_{number}"]
        arguments = (address(source), address(target), spec, address(work))
        return Call(function, arguments, buffers=[table, work])


class Mkl:
    name = "MKL"

    def __init__(self) -> None:
        os.environ["MKL_THREADING_LAYER"] = "SEQUENTIAL"
        self.library = intel_library("libmkl_rt.so*")
        text = ctypes.create_string_buffer(200)
        self.library.MKL_Get_Version_String(text, len(text))
        self.version = text.value.decode().partition("Version ")[2].split()[0]

    def plan(self, problem: Problem, source: Array, target: Array) -> Call:
        real, complex_, placement, not_in_place, storage, as_complex = 33, 32, 11, 44, 10, 39
        mkl, handle = self.library, c_void_p()
        name = f"DftiCreateDescriptor_{'d' if problem.double else 's'}"
        domain = real if problem.real else complex_
        if len(problem.shape) == 1:
            status = mkl[f"{name}_1d"](byref(handle), domain, c_long(problem.points))
        else:
            shape = (c_long * len(problem.shape))(*problem.shape)
            status = mkl[f"{name}_md"](byref(handle), domain, c_long(len(shape)), shape)
        check(status, "MKL's descriptor")
        check(mkl.DftiSetValue(handle, placement, not_in_place), "MKL's placement")
        if problem.real:
            check(mkl.DftiSetValue(handle, storage, as_complex), "MKL's storage")
        check(mkl.DftiCommitDescriptor(handle), "MKL's plan")
        arguments = (handle, address(source), address(target))
        return Call(
            mkl.DftiComputeForward, arguments, lambda: mkl.DftiFreeDescriptor(byref(handle))
        )


def find_peers(cpu: str) -> list[Library]:
    """The system's FFTW first. The others are left out, with a note, where they do not load."""
    peers: list[Library] = [Fftw("system FFTW", "", cpu)]
    others: list[Callable[[], Library]] = [
        lambda: Fftw("AVX-512 FFTW", f"{TUNED_FFTW}/", cpu),
        Ipp,
        Mkl,
    ]
    for load in others:
        try:
            peers.append(load())
        except OSError as error:
            print(f"a peer is left out: {error}", file=sys.stderr)
    return peers
