"""Colour through the command, and Y4M video."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from command import attempt, report, twite
from image_files import assert_same, gray, load, load_png, noise, pgm, scene, through
from on_ranks import assert_same_as_one_thread, both_kinds
from PIL import Image, ImageOps


def picture(rng, height=96, width=128):
    return np.dstack([scene(rng, height, width) for _ in range(3)])


def load_colour(name):
    if name.endswith(".png"):
        return load_png(name)
    return (
        cv2.imread(name, cv2.IMREAD_UNCHANGED)[..., ::-1] if name.endswith(".ppm") else load(name)
    )


@pytest.mark.parametrize("extension", ["png", "ppm", "tif", "npy"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_colour_is_written_and_read_back(rng, extension, dtype):
    colours = noise(rng, dtype, (37, 300, 3))
    np.save("in.npy", colours)
    assert report(f"image in.npy out.{extension}")["channels"] == 3
    assert_same(load_colour(f"out.{extension}"), colours)
    assert_same(through(f"out.{extension}", colour=True), colours)


def test_alpha_planes_palettes_and_orientation_leave_the_colours(rng):
    colours = picture(rng)
    Image.fromarray(np.dstack([colours, colours[..., 0]])).save("alpha.png")
    tifffile.imwrite("planes.tif", np.moveaxis(colours, 2, 0), photometric="rgb", tile=(32, 48))
    for name in "alpha.png", "planes.tif":
        assert_same(through(name, colour=True), colours, name)
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(colours).save("turned.jpg", exif=exif)
    for name in "palette.png", "palette.tif":
        Image.fromarray(colours).convert("P").save(name)
    for name in "turned.jpg", "palette.png", "palette.tif":
        with Image.open(name) as file:
            expected = np.array(ImageOps.exif_transpose(file).convert("RGB"))
        assert_same(through(name, colour=True), expected, name)


def test_a_blur_keeps_colour_and_any_other_step_does_not(rng):
    colours = picture(rng)
    np.save("in.npy", colours)
    blurred = cv2.GaussianBlur(colours, (5, 9), 0, sigmaY=2, borderType=cv2.BORDER_REPLICATE)
    step = "gaussian:size=5,size_y=9,sigma_y=2,border=replicate"
    assert_same(through("in.npy", step, colour=True), blurred)
    twite(f"image in.npy out.jpg {step}")
    Image.fromarray(blurred).save("peer.jpg", quality=95)
    assert_same(cv2.imread("out.jpg"), cv2.imread("peer.jpg"))
    edges = cv2.Canny(cv2.GaussianBlur(gray(colours), (3, 3), 0), 50, 150)
    assert_same(through("in.npy", "gaussian", "canny", colour=True), edges)
    for name in "out.pgm", "out.fits":
        assert report(f"image in.npy {name}")["channels"] == 1
        assert_same(load(name), gray(colours))


def test_floats_in_colour_share_one_scale_for_viewing(rng):
    colours = picture(rng)
    colours[0, 0] = 0, 255, 0
    np.save("in.npy", colours.astype("f4") / 4 - 3)
    twite("image in.npy out.png")
    assert_same(load_png("out.png"), colours)


def test_a_hot_pixel_does_not_darken_the_colours(rng):
    colours = rng.random((60, 70, 3), "f4")
    colours[20, 30] = 1e6
    np.save("in.npy", colours)
    twite("image in.npy out.png")
    assert np.abs(load_png("out.png") / 255 - colours.clip(0, 1)).max() < 0.03
    assert_same_as_one_thread("threads", [4], "image in.npy ranks.png gaussian")


@both_kinds
def test_ranks_give_the_same_colours(rng, kind):
    np.save("in.npy", picture(rng))
    steps = "gaussian:size=21,size_y=3,border=constant gaussian:size=5"
    assert_same_as_one_thread(kind, [4], f"image in.npy out.png {steps}")


def video(rng, sampling, frames=3, width=45, height=31, tags="F30000:1001 Ip A1:1"):
    """Its bytes, and each frame's luma."""
    across, down = {"420mpeg2": (2, 2), "422": (2, 1), "411": (4, 1)}.get(sampling, (1, 1))
    chroma = (0 if sampling == "mono" else 2, -(-height // down), -(-width // across))
    lumas = [scene(rng, height, width) for _ in range(frames)]
    content = f"YUV4MPEG2 W{width} H{height} {tags} C{sampling}\n".encode()
    for luma in lumas:
        content += b"FRAME\n" + luma.tobytes() + rng.integers(110, 146, chroma, "u1").tobytes()
    return content, lumas


def decoded(name):
    """By FFmpeg, as RGB."""
    capture, frames = cv2.VideoCapture(name, cv2.CAP_FFMPEG), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return np.array(frames, int), capture.get(cv2.CAP_PROP_FPS)


@pytest.mark.parametrize("sampling", ["420mpeg2", "422", "411", "444", "mono"])
def test_video_passes_a_pipe_unchanged(rng, sampling):
    content, _ = video(rng, sampling)
    expected = content.replace(b"Cmono", b"Cmono XCOLORRANGE=FULL")
    assert twite("image - -", input=content).stdout == expected


def test_ffmpeg_reads_the_edges_of_a_video_at_its_rate(rng):
    content, lumas = video(rng, "420mpeg2")
    Path("out.y4m").write_bytes(twite("image - - canny", input=content).stdout)
    frames, rate = decoded("out.y4m")
    stretched = [np.floor((luma - 16.0) * 255 / 219 + 0.5).clip(0, 255) for luma in lumas]
    assert np.array_equal(frames[..., 0], [cv2.Canny(x.astype("u1"), 50, 150) for x in stretched])
    assert rate == pytest.approx(30000 / 1001)


def test_the_colours_of_a_video_are_ffmpegs(rng):
    """Each conversion rounds luma and chroma, and blue takes chroma twice over."""
    Path("in.y4m").write_bytes(video(rng, "444", frames=1)[0])
    assert np.abs(through("in.y4m", colour=True) - decoded("in.y4m")[0][0]).max() <= 2
    colours = picture(rng)
    np.save("in.npy", colours)
    twite("image in.npy out.y4m")
    assert np.abs(decoded("out.y4m")[0][0] - colours).max() <= 3


def test_a_blurred_video_keeps_its_chroma(rng):
    content, lumas = video(rng, "420mpeg2", frames=1)
    result = io.BytesIO(twite("image - - gaussian:size=5", input=content).stdout)
    assert result.readline() + result.readline() == content[: content.index(b"FRAME") + 6]
    assert result.read(lumas[0].size) == cv2.GaussianBlur(lumas[0], (5, 5), 0).tobytes()
    chroma = np.frombuffer(result.read(), "u1")
    assert chroma.size == 2 * 16 * 23
    assert abs(chroma.mean() - 127.5) < 2 < chroma.std() < 8


@pytest.mark.parametrize(("tag", "black"), [(b"", 16), (b" XCOLORRANGE=FULL", 0)])
def test_the_constant_border_of_a_video_is_black(tag, black):
    content = b"YUV4MPEG2 W8 H8 F25:1 C444" + tag + b"\nFRAME\n" + b"\x80" * 192
    result = twite("image - - gaussian:border=constant", input=content).stdout
    assert result[-128:] == b"\x80" * 128
    assert result[-192] == pytest.approx(black + (128 - black) * 9 / 16, abs=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content.replace(b"C444", b"C420p10"), "-pix_fmt yuv420p"),
        (lambda content: content.replace(b"W45", b"W4x"), "has no pixels"),
        (lambda content: content.replace(b"H31", b"H30"), "frame 1 is damaged"),
        (lambda content: content[:-5], "in.y4m"),
    ],
)
def test_a_bad_video_is_refused(rng, change, cause):
    Path("in.y4m").write_bytes(change(video(rng, "444")[0]))
    result = attempt("image in.y4m out.y4m")
    assert result.returncode == 1
    assert cause in result.stderr
    assert not Path("out.y4m").exists()


def test_frames_of_two_sizes_make_no_video(rng):
    frames = pgm(scene(rng)) + pgm(scene(rng, 50))
    assert "differs from the first" in attempt("image - out.y4m", input=frames).stderr
