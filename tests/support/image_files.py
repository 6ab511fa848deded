"""Image files through independent libraries, and through the command."""

import io
from pathlib import Path

import cv2
import numpy as np
import png
import tifffile
from astropy.io import fits
from command import twite
from PIL import Image, ImageOps

EXTENSIONS = ["png", "jpg", "tif", "fits", "pgm", "npy"]


def gray(pixels):
    """By cvtColor, with alpha left out."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    return cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), cv2.COLOR_RGB2GRAY)


def scene(rng, height=96, width=128):
    """Overlapping rectangles, with a little noise."""
    pixels = np.full((height, width), 100.0)
    for _ in range(30):
        y, x = rng.integers(height), rng.integers(width)
        pixels[y : y + rng.integers(8, 40), x : x + rng.integers(8, 40)] = rng.integers(20, 235)
    return (pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)


def noise(rng, dtype, shape=(37, 53)):
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def pgm(pixels):
    height, width = pixels.shape
    header = f"P5\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n".encode()
    return header + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()


def save(path, pixels):
    if path.endswith(".npy"):
        np.save(path, pixels)
    elif path.endswith(".fits"):
        fits.writeto(path, pixels.copy())
    elif path.endswith(".tif"):
        tifffile.imwrite(path, pixels)
    else:
        Image.fromarray(pixels).save(path)


def load_png(path):
    reader = png.Reader(bytes=Path(path).read_bytes())
    width, height, rows, info = reader.read()
    pixels = np.array(list(rows)).reshape(height, width, info["planes"])
    if reader.colormap:
        return np.array(info["palette"], np.uint8)[pixels[..., 0]]
    if info["bitdepth"] == 16:
        return pixels.astype(np.uint16)
    return (pixels * (255 // (2 ** info["bitdepth"] - 1))).astype(np.uint8)


def load(path):
    suffix = Path(path).suffix
    if suffix == ".npy":
        return np.load(path)
    if suffix == ".fits":
        with fits.open(path, memmap=False) as units:
            pixels = next(unit.data for unit in units if unit.is_image and unit.data is not None)
            return pixels.astype(pixels.dtype.newbyteorder("="))
    if suffix in (".tif", ".tiff"):
        return tifffile.imread(path)
    if suffix == ".png":
        return gray(load_png(path))
    if suffix == ".jpg":
        with Image.open(path) as image:
            return gray(np.array(ImageOps.exif_transpose(image).convert("RGB")))
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return gray(pixels[..., ::-1]) if pixels.ndim == 3 else pixels


def through(path, *steps, colour=False, **options):
    """The command's result, as an array."""
    steps = steps if colour else ("gray", *steps)
    result = twite(["image", path, "-", *steps, "--output-format", "npy"], **options)
    return np.load(io.BytesIO(result.stdout))


def assert_same(actual, expected, name=""):
    np.testing.assert_array_equal(actual, expected, err_msg=str(name), strict=True)
