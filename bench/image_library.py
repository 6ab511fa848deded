"""Calls twite/image.h in the shared library, for the benchmark and the tests."""

import ctypes
import functools
import os
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]

BUILD = Path(os.environ.get("TWITE_BUILD", Path(__file__).resolve().parent.parent / "build"))
TYPES = [None, "uint8", "uint16", "int16", "float32"]
OPERATIONS = [None, "gaussian", "gx", "gy", "sobel", "canny", "harris", "corners"]
OPERATIONS += ["lowpass", "highpass"]
MEASURES = ["harris", "eigen", "noble", "determinant"]
CORNER = np.dtype([("x", "u4"), ("y", "u4"), ("score", "f4")])


def fields(kind: type, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class View(ctypes.Structure):
    _fields_ = (
        *fields(c_void_p, "pixels"),
        *fields(c_size_t, "width height"),
        *fields(c_int, "type"),
        *fields(c_ssize_t, "row_stride pixel_stride"),
    )


class Step(ctypes.Structure):
    _fields_ = (
        *fields(c_size_t, "size"),
        *fields(c_int, "operation type"),
        *fields(c_double, "sigma low high"),
        *fields(c_int, "l2 blur one_hop measure"),
        *fields(c_size_t, "block"),
        *fields(c_double, "k"),
        *fields(c_int, "gaussian_window"),
        *fields(c_double, "quality distance"),
        *fields(c_size_t, "max_corners"),
        *fields(c_double, "full_scale sigma_y"),
        *fields(c_size_t, "taps taps_y"),
        *fields(c_int, "border"),
    )


class Options(ctypes.Structure):
    _fields_ = (
        *fields(c_size_t, "size width height"),
        *fields(c_int, "type"),
        *fields(c_void_p, "steps"),
        *fields(c_size_t, "step_count threads channels"),
    )


class Info(ctypes.Structure):
    _fields_ = (
        *fields(c_size_t, "size"),
        *fields(c_int, "type"),
        *fields(c_size_t, "delay strip_rows threads memory"),
    )


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(BUILD / "libtwite.so"))
    loaded.twite_error_message.restype = loaded.twite_isa.restype = c_char_p
    return loaded


def check(status: int) -> None:
    if status != 0:
        raise ValueError(library().twite_error_message().decode())


def step(operation: str, dtype: str | None = None, measure: str = "harris", **more: float) -> Step:
    kind, result = OPERATIONS.index(operation), TYPES.index(dtype)
    return Step(ctypes.sizeof(Step), kind, result, measure=MEASURES.index(measure), **more)


def view(image: Image) -> View:
    height, width = image.shape[:2]
    return View(image.ctypes.data, width, height, TYPES.index(image.dtype.name), *image.strides[:2])


class Pipeline:
    """For images of the shape and type of `model`."""

    def __init__(self, model: Image, *steps: Step, threads: int = 1) -> None:
        array = (Step * len(steps))(*steps)
        shape = view(model)
        options = Options(ctypes.sizeof(Options), shape.width, shape.height, shape.type)
        options.steps, options.step_count = ctypes.addressof(array), len(steps)
        options.threads, options.channels = threads, model[0, 0].size
        self.handle = c_void_p()
        self.destroy = library().twite_pipeline_destroy
        check(library().twite_pipeline_create(byref(options), byref(self.handle)))
        self.info = Info(ctypes.sizeof(Info))
        check(library().twite_pipeline_describe(self.handle, byref(self.info)))
        self.dtype = TYPES[self.info.type]

    def __del__(self) -> None:
        self.destroy(self.handle)

    def bind(self, source: Image, target: Image | None) -> Callable[[], None]:
        """A call that runs it. The arrays must outlive that."""
        run = library().twite_pipeline_run
        views = byref(view(source)), None if target is None else byref(view(target))
        return lambda: check(run(self.handle, *views))

    def corners(self) -> Image:
        first, count = c_void_p(), c_size_t()
        check(library().twite_pipeline_corners(self.handle, byref(first), byref(count)))
        return np.frombuffer(ctypes.string_at(first, count.value * CORNER.itemsize), CORNER)


def run(image: Image, *steps: Step, threads: int = 1) -> Image:
    """The resulting image, or the list of corners."""
    pipeline = Pipeline(image, *steps, threads=threads)
    target = np.empty(image.shape, pipeline.dtype) if pipeline.dtype else None
    pipeline.bind(image, target)()
    return pipeline.corners() if target is None else target
