"""Real image files, against pypng, Pillow, tifffile, astropy and OpenCV."""

import re

import numpy as np
import pytest
import tifffile
from image_files import assert_same, gray, load, through


def load_tiff(path):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        pixels = page.asarray()
        if page.colormap is not None:
            return gray((page.colormap.T[pixels] >> 8).astype(np.uint8))
        if pixels.dtype == bool:
            white = ~pixels if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else pixels
            return white.astype(np.uint8) * 255
        return gray(pixels)


def load_pnm(path):
    """OpenCV and Pillow both rescale the samples of a plain file."""
    if not path.read_bytes().startswith(b"P2"):
        return load(path)
    width, height, maxval, *samples = map(int, re.sub("#.*", "", path.read_text()).split()[1:])
    return np.array(samples, np.uint8 if maxval < 256 else np.uint16).reshape(height, width)


@pytest.mark.parametrize(
    ("pattern", "decode"),
    [
        ("pngsuite/*.png", load),
        ("photos/*", load),
        ("jpeg/*", load),
        ("tiff/*", load_tiff),
        ("pnm/*", load_pnm),
    ],
)
def test_files_read_to_the_same_pixels(images, pattern, decode):
    paths = sorted(images.glob(pattern))
    assert paths
    for path in paths:
        assert_same(through(path), decode(path), path)


def test_fits_files_read_to_the_same_values(images):
    paths = sorted(images.glob("fits/*"))
    assert paths
    for path in paths:
        actual, expected = through(path), load(path)
        if expected.dtype.kind == "f":
            # astropy applies BSCALE and BZERO in float32, which rounds twice.
            np.testing.assert_allclose(actual, expected, rtol=2.4e-7, err_msg=str(path))
        else:
            assert_same(actual, expected, path)
