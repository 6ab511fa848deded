"""Draws a test scene, and makes the pictures of docs/images.md from it.

Usage: build/venv/bin/python docs/gallery.py build/twite docs/images
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

WIDTH, HEIGHT, OVERSAMPLING = 256, 176, 4
PICTURES = {
    "scene": "",
    "gaussian": "gaussian:sigma=3",
    "sobel": "gaussian sobel",
    "canny": "gaussian canny",
    "harris": "gaussian harris:block=5,measure=eigen",
    "corners": "gaussian corners:quality=0.1",
    "highpass": "highpass:sigma=4",
    "lowpass": "lowpass:sigma=8",
}


def scene():
    """A tilted chessboard, a ball, a triangle and a grating, in uneven light."""
    y, x = np.mgrid[: HEIGHT * OVERSAMPLING, : WIDTH * OVERSAMPLING] / OVERSAMPLING
    levels = 90 + 50 * x / WIDTH

    u, v = 0.96 * (x - 66) + 0.28 * (y - 64), 0.96 * (y - 64) - 0.28 * (x - 66)
    squares = np.where((u // 20 + v // 20) % 2, 225, 25)
    levels = np.where(np.maximum(abs(u), abs(v)) < 40, squares, levels)

    shine = 250 - 1.5 * np.hypot(x - 180, y - 42)
    levels = np.where(np.hypot(x - 192, y - 54) < 38, shine, levels)
    levels = np.where((y < 160.5) & (abs(x - 196) < 0.8 * (y - 108)), 30, levels)

    envelope = np.exp(-(((x - 76) / 56) ** 4) - ((y - 146) / 14) ** 4)
    levels += 70 * envelope * np.sin(x * x / 320)

    pixels = levels.reshape(HEIGHT, OVERSAMPLING, WIDTH, OVERSAMPLING).mean(axis=(1, 3))
    return pixels.round().astype(np.uint8)


def main():
    command, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    source = f"P5 {WIDTH} {HEIGHT} 255\n".encode() + scene().tobytes()
    for name, steps in PICTURES.items():
        arguments = ["image", "-", folder / f"{name}.png", *steps.split(), "--force"]
        subprocess.run([command, *arguments], input=source, check=True)


if __name__ == "__main__":
    main()
