"""`image` on ranks, against one thread, whose results the other tests hold against OpenCV."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from command import assert_refused, start, wait_until
from image_files import noise, pgm, save, scene
from on_ranks import (
    COUNTS,
    TWITE_MPI,
    assert_fails_once,
    assert_same_as_one_thread,
    both_kinds,
    finish,
    in_two_folders,
    run_on,
    words_on,
)
from open_mpi import MPIRUN

STEPS = [
    "gaussian",
    "gaussian:sigma=2.5",
    "sobel",
    "sobel:l2=1",
    "canny:low=20,high=200",
    "canny:low=20,high=200,blur=1,l2=1,hop=1",
    "harris:block=4",
    "harris:window=gaussian,block=5,measure=noble",
    "highpass:sigma=3",
    "gaussian lowpass:sigma=2 canny:low=5,high=40 gaussian gx",
]
LISTS = ["corners", "gaussian harris corners:distance=0,quality=0.001", "corners:max=7"]


@pytest.mark.parametrize("steps", STEPS)
def test_each_step_has_the_bits_of_one_thread(rng, steps):
    np.save("in.npy", scene(rng, 211, 307))
    assert_same_as_one_thread("threads", COUNTS, f"image in.npy out.npy {steps}")


@pytest.mark.parametrize("steps", LISTS)
@pytest.mark.parametrize("output", ["out.csv", "out.pgm"])
def test_corners_are_those_of_one_thread(rng, steps, output):
    # Equal scores in different tiles test the order.
    np.save("in.npy", np.tile(scene(rng, 50, 70), (4, 4))[:-3, :-5])
    assert_same_as_one_thread("threads", COUNTS, f"image in.npy {output} {steps}")


@both_kinds
@pytest.mark.parametrize(
    "job",
    [
        "out.npy gaussian canny:low=20,high=200",
        "out.npy gaussian:sigma=2 sobel harris",
        "out.npy highpass:sigma=3",
        "out.csv corners",
    ],
)
@pytest.mark.sampled
def test_either_kind_of_rank_has_the_bits_of_one_thread(rng, kind, job):
    np.save("in.npy", scene(rng, 211, 307))
    assert_same_as_one_thread(kind, COUNTS, f"image in.npy {job}")


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.sampled
def test_random_chains_on_any_shape(seed):
    """Tiles may be empty, or thinner than their halos."""
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 3, 5, 17, 64, 65, 130, 263], 2)
    pixels = noise(rng, rng.choice(["u1", "u2", "i2", "f4"]), shape)
    if pixels.dtype.kind == "f" and seed % 2:
        pixels[rng.random(shape) < 0.02] = np.nan
        pixels[: shape[0] // 2] = np.inf
    np.save("in.npy", pixels)
    steps = " ".join(rng.choice([*STEPS, "gaussian:sigma=9"], rng.integers(0, 4)))
    job = f"out.csv {steps} corners:distance=3" if seed % 4 == 0 else f"out.npy {steps}"
    assert_same_as_one_thread("threads", rng.integers(2, 40, 3), f"image in.npy {job}")


def faint_spiral(height, width):
    """Its edges are weak but for the bright middle."""
    y, x = np.indices((height, width)) - np.array([height, width])[:, None, None] // 2
    turns = np.hypot(x, y) / 12 - np.arctan2(y, x) / (2 * np.pi)
    pixels = np.where((turns % 1 < 0.5) & (np.hypot(x, y) < min(height, width) / 2 - 2), 30, 0)
    return (pixels * np.where(np.hypot(x, y) < 8, 4, 1)).astype(np.uint8)


@both_kinds
@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.sampled
def test_a_spiral_that_crosses_every_rank_is_found_whole(kind, count):
    pixels = faint_spiral(401, 403)
    np.save("in.npy", pixels)
    run_on(kind, count, "image in.npy out.npy canny:low=50,high=250")
    edges = np.load("out.npy")
    assert np.array_equal(edges, cv2.Canny(pixels, 50, 250))
    assert np.count_nonzero(edges) > 100 * np.count_nonzero(cv2.Canny(pixels, 250, 250)) > 0
    assert all(part.any() for row in np.array_split(edges, 4) for part in np.array_split(row, 4, 1))


@both_kinds
@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tif", "in.fits", "in.pgm", "tiles.fits"])
@pytest.mark.sampled
def test_every_format_is_read(rng, kind, name):
    pixels = scene(rng, 1111, 1030)
    if name == "tiles.fits":
        fits.CompImageHDU(pixels, tile_shape=(64, 256)).writeto(name)
    else:
        save(name, pixels)
    assert_same_as_one_thread(kind, [4], f"image {name} out.fits canny")


@both_kinds
def test_frames_of_changing_shapes_come_from_a_file_or_a_pipe(rng, kind):
    frames = b"".join(pgm(scene(rng, *shape)) for shape in [(90, 70), (90, 70), (33, 140)])
    Path("in.pgm").write_bytes(frames)
    assert_same_as_one_thread(kind, [4], "image in.pgm out.pgm canny")
    assert_same_as_one_thread(kind, [3], "image - out.json corners", input=frames)


@both_kinds
def test_a_note_of_any_rank_is_shown_once_and_the_summary_counts_the_ranks(kind):
    pixels = np.zeros((300, 20))
    pixels[150] = 0.1
    np.save("in.npy", pixels)
    result = run_on(kind, 3, "image in.npy out.npy sobel --json")
    summary = json.loads(result.stdout)
    assert (summary["ranks"], summary["threads"], len(summary["notes"])) == (3, 1, 1)
    assert result.stderr.count("rounded to float32") == 1


@pytest.mark.unsanitized
def test_a_rank_of_a_cluster_reads_and_holds_only_its_part():
    side, count = 8192, 4
    np.save("in.npy", np.zeros((side, side), np.float32))
    # The shell's counters take in those of the child that it has waited for.
    measured = '/usr/bin/time -f "peak %M" -o cost.$$ "$@"; cat /proc/$$/io >> cost.$$'
    words = [*MPIRUN, "-n", str(count), "sh", "-c", measured, "sh", TWITE_MPI, "image", "in.npy"]
    assert finish([*words, "/dev/null", "canny", "--output-format", "npy"]).returncode == 0
    costs = [path.read_text() for path in Path().glob("cost.*")]
    assert len(costs) == count
    for cost in costs:
        assert 0.99 < int(re.search(r"rchar: (\d+)", cost)[1]) * count / (4 * side**2) < 1.1
        assert int(re.search(r"peak (\d+)", cost)[1]) * 1024 < 0.5 * 4 * side**2


@both_kinds
def test_damage_that_one_rank_meets_ends_the_job_with_one_message(rng, kind):
    tifffile.imwrite("in.tif", scene(rng, 400, 300), compression="zlib", rowsperstrip=10)
    with tifffile.TiffFile("in.tif") as file:
        offset = file.pages[0].dataoffsets[25]
    with open("in.tif", "r+b") as file:
        file.seek(offset)
        file.write(bytes(50))
    assert_fails_once(words_on(kind, 4, "image in.tif out.png canny"), 1, "damaged", "(rank 2)")


@both_kinds
@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        ("in.pgm out.png blur", 2, "blur"),
        ("absent.pgm out.png canny", 1, "absent.pgm"),
        ("in.pgm in.pgm canny --force", 2, "in.pgm"),
        ("in.pgm /dev/full canny", 1, "/dev/full"),
        ("cut.png out.png canny", 1, "cut.png"),
    ],
)
@pytest.mark.sampled
def test_a_failure_of_the_leader_is_told_once(rng, kind, arguments, status, phrase):
    for name in "in.pgm", "cut.png":
        save(name, scene(rng, 900, 900))
    Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:-90000])
    assert_fails_once(words_on(kind, 3, f"image {arguments}"), status, phrase)


@pytest.mark.unsanitized
def test_tiles_beyond_the_memory_are_refused_with_the_way_out():
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 300e9:
        pytest.skip("the largest image fits")
    words = words_on("threads", 256, "image - out.npy sobel:l2=1")
    result = finish(words, input=b"P5 262144 262144 255\n")
    assert result.returncode == 1
    assert re.search(r"need 34\d\.\d GB .* or leave out --ranks", result.stderr)


def cpu_ticks(job):
    return int(Path(f"/proc/{job.pid}/stat").read_text().rsplit(")", 1)[1].split()[11])


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("output", "last"), [("out.npy", ""), ("out.npy", "canny"), ("out.csv", "corners")]
)
def test_an_interrupt_does_not_wait_for_the_end_of_a_tile(output, last):
    np.save("in.npy", np.zeros((1_500_000, 64), np.uint8))
    steps = "gx " + "gaussian:sigma=30 " * 60 + last
    words = words_on("threads", 2, f"image in.npy {output} {steps}")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as job:
        try:
            wait_until(lambda: cpu_ticks(job) > 100)
            job.send_signal(signal.SIGINT)
            message = job.communicate(timeout=10)[1]
        finally:
            job.kill()
    assert job.returncode == -signal.SIGINT
    assert "interrupted before the image was whole" in message
    assert [path.name for path in Path().iterdir()] == ["in.npy"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", ["--threads 1", "--threads 2", "--ranks 2"])
def test_an_interrupt_does_not_wait_for_the_first_row_of_wide_blurs(flags):
    np.save("in.npy", np.zeros((4000, 1024), np.uint16))
    with start(f"image in.npy out.npy {'gaussian:sigma=1000 ' * 8} {flags}") as job:
        try:
            wait_until(lambda: cpu_ticks(job) > 20)
            job.send_signal(signal.SIGINT)
            job.communicate(timeout=3)
        finally:
            job.kill()
    assert job.returncode == -signal.SIGINT
    assert [path.name for path in Path().iterdir()] == ["in.npy"]


@pytest.mark.unsanitized
@pytest.mark.slow
def test_ranks_that_differ_are_refused(rng):
    save("in.pgm", scene(rng))
    arguments = "image in.pgm out.png canny"
    assert_fails_once(in_two_folders(arguments), 1, "every rank must see", "(rank 1)")
    save("elsewhere/in.pgm", scene(rng, 50, 50))
    assert_fails_once(in_two_folders(arguments), 1, "not the file that rank 0 has")
    first = words_on("cluster", 1, arguments)
    assert_fails_once([*first, ":", "-n", "1", TWITE_MPI, "--version"], 2, "different arguments")
    second = [":", "-n", "1", "env", "TWITE_ISA=generic", TWITE_MPI, *arguments.split()]
    assert_fails_once([*first, *second], 1, "uses generic", "TWITE_ISA")
    assert_fails_once(words_on("cluster", 2, f"{arguments} --ranks 3"), 2, "mpirun -n")


@pytest.mark.parametrize("count", ["0", "1025", "two"])
def test_a_wrong_number_of_ranks_is_refused(count):
    assert_refused(f"image in.pgm out.pgm --ranks {count}", 2, "--ranks", "1024")
