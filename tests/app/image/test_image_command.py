"""The steps of twite image against OpenCV, and frames, signals and memory."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import ROOT, TWITE, assert_refused, attempt, report, start, twite, wait_until
from image_files import assert_same, load, noise, pgm, scene, through
from scipy import ndimage


@pytest.fixture
def pixels(rng):
    """Also saved as in.pgm."""
    Path("in.pgm").write_bytes(pgm(made := scene(rng)))
    return made


def blur(image):
    return cv2.GaussianBlur(image, (3, 3), 0)


def gradients(image, depth=cv2.CV_16S):
    return cv2.Sobel(image, depth, 1, 0), cv2.Sobel(image, depth, 0, 1)


def l1(image, depth=cv2.CV_16S):
    return sum(map(abs, gradients(image, depth)))


def lowpass(image, sigma):
    return np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(image), sigma)).real


def noble(image):
    values = cv2.cornerEigenValsAndVecs(image, 3, 3)[..., :2]
    return values.prod(axis=2) / np.maximum(values.sum(axis=2), 1e-30)


def one_hop(image):
    weak, strong = cv2.Canny(image, 20, 20), cv2.Canny(image, 300, 300)
    return weak & cv2.dilate(strong, np.ones((3, 3)))


def harris_with_binomial_window(image):
    gx, gy = (gradient / (4 * 3 * 255) for gradient in gradients(image, cv2.CV_64F))
    a, b, c = (9 * blur(product) for product in (gx * gx, gx * gy, gy * gy))
    return a * c - b * b - 0.04 * (a + c) ** 2


EXACT = {
    "gaussian": blur,
    "gaussian:sigma=1.4": lambda image: cv2.GaussianBlur(image, (0, 0), 1.4),
    "gx": lambda image: gradients(image)[0],
    "gy": lambda image: gradients(image)[1],
    "sobel": lambda image: cv2.add(*map(cv2.convertScaleAbs, gradients(image))),
    "gaussian sobel:wide=1": lambda image: l1(blur(image)).astype("u2"),
    "gx sobel:wide=1": lambda image: l1(gradients(image)[0], cv2.CV_32F),
    "canny": lambda image: cv2.Canny(image, 50, 150),
    "gaussian canny:low=20,high=90": lambda image: cv2.Canny(blur(image), 20, 90),
    "Canny:L2=1,blur=1": lambda image: cv2.Canny(blur(image), 50, 150, L2gradient=True),
    "canny:low=20,high=300,hop=1": one_hop,
}
NEAR = {
    "sobel:l2=1": lambda image: cv2.magnitude(*gradients(image, cv2.CV_32F)),
    "harris": lambda image: cv2.cornerHarris(image, 3, 3, 0.04),
    "harris:block=4,k=0": lambda image: cv2.cornerHarris(image, 4, 3, 0),
    "harris:measure=eigen": lambda image: cv2.cornerMinEigenVal(image, 3),
    "harris:measure=noble": noble,
    "harris:window=gaussian": harris_with_binomial_window,
    "lowpass:sigma=3": lambda image: lowpass(image, 3),
    "highpass:sigma=3": lambda image: image - lowpass(image, 3),
}


@pytest.mark.parametrize("steps", EXACT)
def test_steps_that_equal_opencv(pixels, steps):
    assert_same(through("in.pgm", *steps.split()), EXACT[steps](pixels))


@pytest.mark.parametrize("step", NEAR)
def test_steps_in_floating_point(pixels, step):
    actual, expected = through("in.pgm", step), NEAR[step](pixels)
    assert actual.dtype == np.float32
    # An eigenvalue is a difference of nearly equal numbers.
    share = 1e-4 if "measure" in step else 1e-5
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * abs(expected).max())


@pytest.mark.parametrize("threads", [1, 3])
def test_an_image_of_many_strips(rng, threads):
    pixels = np.tile(scene(rng), (16, 12))
    actual = through("-", "gaussian", "canny", f"--threads={threads}", input=pgm(pixels))
    assert_same(actual, cv2.Canny(blur(pixels), 50, 150))


@pytest.mark.parametrize(
    ("steps", "limits", "harris"),
    [
        ("corners", (0, 0.01, 10), False),
        ("harris corners:max=20,quality=0.1,distance=4", (20, 0.1, 4), True),
    ],
)
def test_corner_lists(pixels, steps, limits, harris):
    expected = cv2.goodFeaturesToTrack(pixels, *limits, useHarrisDetector=harris).reshape(-1, 2)
    assert report(f"image in.pgm out.csv {steps}")["corners"] == len(expected)
    table = np.genfromtxt("out.csv", delimiter=",", names=True)
    assert table.dtype.names == ("x", "y", "score")
    assert [[x, y] for x, y, _ in table] == expected.tolist()
    scores = cv2.cornerHarris(pixels, 3, 3, 0.04) if harris else cv2.cornerMinEigenVal(pixels, 3)
    at_corners = scores[table["y"].astype(int), table["x"].astype(int)]
    np.testing.assert_allclose(table["score"], at_corners, atol=1e-4 * scores.max())
    twite(f"image in.pgm out.json {steps}")
    listed = json.loads(Path("out.json").read_text())["corners"]
    assert [(each["x"], each["y"], each["score"]) for each in listed] == table.tolist()


def test_a_constant_image_has_an_empty_list():
    np.save("in.npy", np.full((9, 9), 7, "u1"))
    assert twite("image in.npy - corners").stdout == b"x,y,score\n"
    assert json.loads(twite("image in.npy - corners --output-format json").stdout)["corners"] == []


def test_corners_are_ringed_on_the_input(pixels):
    x, y, _, _ = np.loadtxt(
        twite("image - - gaussian corners:distance=12", input=pgm(pixels)).stdout.splitlines()[1:],
        delimiter=",",
    ).T
    twite("image in.pgm out.png gaussian corners:distance=12")
    rows, columns = np.indices(pixels.shape)[..., None]
    nearest = ((columns - x) ** 2 + (rows - y) ** 2).min(axis=2)
    expected = np.select(
        [nearest < 8, nearest < 18], [pixels, np.uint8(255)], pixels * (nearest >= 30)
    )
    assert_same(load("out.png"), expected)


@pytest.mark.usefixtures("pixels")
def test_the_summary():
    summary = report("image in.pgm gx -o out.tif --threads 1")
    assert summary.pop("seconds") > 0
    assert summary.pop("isa")
    assert summary == {
        **{"width": 128, "height": 96, "channels": 1, "frames": 1, "threads": 1, "ranks": None},
        **{"input_format": "pnm", "input_dtype": "uint8"},
        **{"output": "out.tif", "output_format": "tiff", "dtype": "int16"},
        **{"corners": None, "black": None, "white": None, "interrupted": False, "notes": []},
    }
    assert twite("image in.pgm out.png").stdout.startswith(b"out.png: 128 x 96 uint8, in ")


def test_each_frame_comes_out_before_the_next_goes_in(rng):
    frames = [scene(rng), scene(rng), scene(rng, 20, 30), noise(rng, "u2", (20, 30))]
    with start("image - - gaussian --json") as process:
        for frame in frames:
            process.stdin.write(pgm(frame))
            process.stdin.flush()
            assert process.stdout.read(len(pgm(frame))) == pgm(blur(frame))
        rest, summary = process.communicate()
    assert (process.returncode, rest, json.loads(summary)["frames"]) == (0, b"", 4)


def test_corners_of_a_stream_name_their_frame(rng):
    frames = [scene(rng), np.zeros((5, 5), "u1"), scene(rng, 50, 60)]
    Path("in.pgm").write_bytes(b"".join(map(pgm, frames)))
    lines = twite("image in.pgm - corners:max=2").stdout.decode().splitlines()
    assert [line.split(",")[3] for line in lines] == ["frame", "0", "0", "2", "2"]
    twite("image - out.json corners:max=2", input=Path("in.pgm").read_bytes())
    listed = json.loads(Path("out.json").read_text())
    assert listed["frames"] == 3
    last = [[each["x"], each["y"]] for each in listed["corners"] if each["frame"] == 2]
    assert last == cv2.goodFeaturesToTrack(frames[2], 2, 0.01, 10).reshape(-1, 2).tolist()


def test_several_frames_need_a_format_that_holds_them(pixels):
    assert_refused("image - out.png", 1, "several frames", ".pnm", input=pgm(pixels) * 2)


def test_a_cut_stream_keeps_its_whole_frames_as_a_part(pixels):
    result = attempt("image - out.pgm", input=(pgm(pixels) * 3)[:-1])
    assert result.returncode == 1
    assert "cut short" in result.stderr
    assert not Path("out.pgm").exists()
    assert Path("out.pgm.part").read_bytes() == pgm(pixels) * 2


def test_the_corners_of_a_cut_stream_are_whole_json(pixels):
    twite("image - whole.json corners:max=3", input=pgm(pixels) * 2)
    result = attempt("image - out.json corners:max=3", input=(pgm(pixels) * 3)[:-1])
    assert result.returncode == 1
    assert "cut short" in result.stderr
    assert json.loads(Path("out.json.part").read_text())["frames"] == 2
    assert Path("out.json.part").read_text() == Path("whole.json").read_text()


@pytest.mark.parametrize("whole_frames", [0, 2])
def test_a_signal_leaves_only_whole_frames(pixels, whole_frames):
    with start("image - out.pgm") as process:
        # More than a pipe holds, so the command is within this frame once the write returns.
        process.stdin.write(pgm(pixels) * whole_frames + b"P5 4000 4000 255\n" + bytes(4 << 20))
        process.stdin.flush()
        wait_until(Path("out.pgm.part").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
        assert b"interrupted" in process.stderr.read()
    left = {path.name: path.read_bytes() for path in Path().glob("out*")}
    assert left == ({"out.pgm": pgm(pixels) * whole_frames} if whole_frames else {})


def write_zeros(side):
    header = f"P5 {side} {side} 255\n".encode()
    with open("in.pgm", "wb") as file:
        file.write(header)
        file.truncate(len(header) + side * side)


def test_progress_shows_on_a_terminal():
    write_zeros(1 << 18)
    master, terminal = pty.openpty()
    shown = b""
    with start("image in.pgm /dev/null gaussian --threads 1", stderr=terminal) as process:
        os.close(terminal)
        while b"Mpixel/s" not in shown:
            shown += os.read(master, 4096)
        process.terminate()
        with contextlib.suppress(OSError):
            while piece := os.read(master, 4096):
                shown += piece
    os.close(master)
    os.remove("in.pgm")
    assert b"%" in shown
    assert b"\r\033[Ktwite: /dev/null: interrupted" in shown


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("extension", "steps"),
    [("pgm", "gaussian sobel"), ("png", "gaussian"), ("tif", "sobel"), ("fits", ""), ("npy", "gx")],
)
def test_a_large_image_takes_little_memory(extension, steps):
    side = 8192
    write_zeros(side)
    run = f"/usr/bin/time -f %M -a -o peaks {TWITE} image --threads 2"
    script = f"{run} in.pgm - {steps} --output-format {extension} | {run} - /dev/null --json"
    result = subprocess.run(script, shell=True, check=True, capture_output=True)
    assert json.loads(result.stdout)["height"] == side
    assert max(map(int, Path("peaks").read_text().split())) * 1024 < 48e6


def test_the_pictures_of_the_manual_are_what_their_script_makes():
    subprocess.run([sys.executable, ROOT / "docs/gallery.py", TWITE, "."], check=True)
    pictures = sorted((ROOT / "docs/images").iterdir())
    assert [path.name for path in pictures] == sorted(os.listdir())
    for path in pictures:
        # A float that is scaled may round either way on another instruction set.
        assert abs(load(path).astype(int) - load(path.name)).max() <= 1, path.name
