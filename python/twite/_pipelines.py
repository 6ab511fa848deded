"""Runs arrays through the library's image pipelines, which it caches."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twite import _core
from twite._arguments import Array, Handle, check_out, same_elements, thread_count, unmasked
from twite._cache import Cache

_DTYPES = dict(enumerate(map(np.dtype, ("u1", "u2", "i2", "f4")), 1))
_TYPES = {dtype: number for number, dtype in _DTYPES.items()}
_MOST_CHANNELS = 64
_CORNER = np.dtype([("x", "u4"), ("y", "u4"), ("score", "f4")])

_pipelines = Cache[tuple[Handle, int]]()


class Step(NamedTuple):
    """The fields of twite_image_step in their order, but for `full_scale`."""

    operation: int
    type: int = 0
    sigma: float = 0
    low: float = 0
    high: float = 0
    l2: bool = False
    blur: bool = False
    one_hop: bool = False
    measure: int = 0
    block: int = 0
    k: float = 0
    gaussian_window: bool = False
    quality: float = 0
    distance: float = 0
    max_corners: int = 0
    sigma_y: float = 0
    taps: int = 0
    taps_y: int = 0
    border: int = 0


def _repeats(array: Array) -> bool:
    """To the library, a stride of 0 means packed."""
    return 0 in array.strides and any(
        stride == 0 and length > 1
        for stride, length in zip(array.strides, array.shape, strict=True)
    )


def _library_dtype(name: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype not in _TYPES:
        dtype = np.dtype(np.float32) if dtype.kind == "f" else dtype.newbyteorder("=")
        if dtype not in _TYPES:
            raise TypeError(f"{name} has dtype {dtype}; give uint8, uint16, int16 or floats")
    return dtype


def _has_packed_channels(array: Array) -> bool:
    return array.ndim == 2 or array[:1].flags.c_contiguous


def _readable(image: ArrayLike, takes_colour: bool = False) -> Array:
    image = unmasked("image", image)
    if takes_colour and (
        image.ndim not in (2, 3) or not 0 < math.prod(image.shape[2:]) <= _MOST_CHANNELS
    ):
        raise ValueError(
            f"image has shape {image.shape}; give (height, width), or (height, width, channels) "
            f"with at most {_MOST_CHANNELS} channels"
        )
    if not takes_colour and image.ndim != 2:
        raise ValueError(
            f"image has shape {image.shape}; give a gray one of (height, width), "
            "or one channel, as image[:, :, 0]"
        )
    dtype = _library_dtype("image", image.dtype)
    is_readable = dtype == image.dtype and not _repeats(image) and _has_packed_channels(image)
    return image if is_readable else image.astype(dtype, order="C")


def _pipeline(source: Array, threads: int | None, *steps: Step) -> tuple[object, Handle, int, int]:
    """Takes it out of the cache, so that no other thread can use it meanwhile."""
    height, width = source.shape[:2]
    options = (
        height,
        width,
        math.prod(source.shape[2:]),
        _TYPES[source.dtype],
        thread_count(threads),
    )
    key = options, steps
    entry = _pipelines.entries.pop(key, None)
    return (key, *entry[0], entry[1]) if entry else (key, *_core.pipeline_create(*options, *steps))


def apply(
    image: ArrayLike, step: Step, out: Array | None, threads: int | None, takes_colour: bool = False
) -> Array:
    source = _readable(image, takes_colour)
    if out is not None:
        check_out(out, source.shape, None)
        if _repeats(out):
            raise ValueError("out has a stride of 0")
        if out.dtype not in _TYPES or not _has_packed_channels(out):
            native = np.empty(out.shape, _library_dtype("out", out.dtype))
            out[...] = apply(source, step, native, threads, takes_colour)
            return out
        if np.may_share_memory(source, out) and not same_elements(source, out):
            source = source.copy()
        step = step._replace(type=_TYPES[out.dtype])
    key, pipeline, result_type, size = _pipeline(source, threads, step)
    if out is None:
        out = np.empty(source.shape, _DTYPES[result_type])
    _core.pipeline_run(pipeline, source, _TYPES[source.dtype], out, result_type)
    _pipelines.put(key, (pipeline, result_type), size)
    return out


def apply_to_each_channel(
    image: ArrayLike, step: Step, out: Array | None, threads: int | None
) -> Array:
    """For a step that takes one channel, and gives floats."""
    image = unmasked("image", image)
    if image.ndim != 3:
        return apply(image, step, out, threads)
    if out is None:
        out = np.empty(image.shape, np.float32)
    check_out(out, image.shape, None)
    if np.may_share_memory(image, out) and not same_elements(image, out):
        image = image.copy()
    for channel in range(image.shape[2]):
        apply(image[..., channel], step, out[..., channel], threads)
    return out


def list_corners(
    image: ArrayLike, scores: Step, corners: Step, mask: ArrayLike | None, threads: int | None
) -> NDArray[np.float32]:
    """Scores hold the fourth power of the pixels. If that may have left the range of a float, the
    pixels are measured, and scaled if need be."""
    source = _readable(image)
    masks = [] if mask is None else [np.ascontiguousarray(unmasked("mask", mask) != 0)]
    if masks and masks[0].shape != source.shape:
        raise ValueError(f"mask has shape {np.shape(masks[0])}; the image has {source.shape}")
    found = _list_corners(source, scores, corners, masks, threads)
    if source.dtype.kind != "f" or (len(found) and 1e-15 < found[0, 2] < 1e15):
        return found
    present = source[np.abs(source) < 1e38]
    span = float(present.max()) - float(present.min()) if present.size else 0
    if span == 0 or 2**-24 <= span < 2**28:
        return found
    with np.errstate(over="ignore", under="ignore"):
        scaled = np.ldexp(source, 1 - math.frexp(span)[1])
    return _list_corners(scaled, scores, corners, masks, threads)


def _list_corners(
    source: Array, scores: Step, corners: Step, masks: list[Array], threads: int | None
) -> NDArray[np.float32]:
    key, pipeline, _, size = _pipeline(source, threads, scores, corners)
    found = np.frombuffer(
        _core.pipeline_corners(pipeline, source, _TYPES[source.dtype], *masks), _CORNER
    )
    _pipelines.put(key, (pipeline, 0), size)
    return np.stack([found["x"], found["y"], found["score"]], axis=1, dtype=np.float32)
