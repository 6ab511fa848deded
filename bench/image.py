"""Times the image operators beside OpenCV, and prints tables of docs/performance.md.

The contenders take turns in each round. A photograph's figure is the median over the rounds, and a
table has the geometric mean over the photographs. Each is taken whole, at its own size.
"""

import argparse
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from image_library import Image, Pipeline, Step, library, run, step
from image_operators import OPERATORS, Operator, exact_high_pass, like
from machine import cpu_name

TURN_SECONDS = 0.01
# The host of a virtual machine is slow to give an idle CPU a core of its own.
THREADS_TURN_SECONDS = 0.15
# From Debian's mate-backgrounds.
LARGE_PHOTOGRAPHS = Path("/usr/share/backgrounds/mate/nature")
Times = dict[str, list[float]]
# A column, and the contenders whose times it divides.
RATIOS = {
    "ratio": ("OpenCV", "one"),
    "share of memcpy": ("memcpy", "one"),
    "time in place": ("in place", "apart"),
}

# Table II of the paper on threaded MPI, for 16 Epiphany cores: size, in place, Mpixel/s.
PAPER = [
    ("FFT high-pass", "f4", step("highpass", sigma=3), (128, 128), True, 13.8),
    ("Gaussian", "f4", step("gaussian"), (168, 224), False, 1112),
    ("Gaussian", "f4", step("gaussian"), (228, 304), True, 1076),
    ("Gaussian", "u1", step("gaussian"), (456, 608), True, 473),
    ("Sobel L2", "f4", step("sobel", l2=1), (168, 224), False, 361.1),
    ("Sobel L2", "f4", step("sobel", l2=1), (228, 304), True, 360.2),
    ("Sobel L2", "u1", step("sobel", "uint8", l2=1), (456, 608), True, 207.4),
    (
        "Canny, one hop",
        "f4",
        step("canny", "float32", low=50, high=150, l2=1, blur=1, one_hop=1),
        (168, 224),
        True,
        35.3,
    ),
    ("Noble", "f4", step("harris", measure="noble", gaussian_window=1), (120, 160), True, 141.5),
]


@dataclass(frozen=True)
class Contender:
    call: Callable[[], object]
    restore: Callable[[], object] = lambda: None  # Untimed, before each call.

    def seconds(self, turn: float = TURN_SECONDS) -> float:
        """The median of a turn, whose first call gives the caches back and is not counted."""
        times: list[float] = []
        total = 0.0
        while total < turn:
            self.restore()
            start = time.perf_counter()
            self.call()
            times.append(time.perf_counter() - start)
            total += times[-1] if len(times) > 1 else 0
        return statistics.median(times[1:])


def take_turns(contenders: dict[str, Contender], rounds: int, turn: float = TURN_SECONDS) -> Times:
    turns = [{name: each.seconds(turn) for name, each in contenders.items()} for _ in range(rounds)]
    return {name: [times[name] for times in turns] for name in contenders}


def ratios(times: Times, above: str, below: str) -> list[float]:
    return [a / b for a, b in zip(times[above], times[below], strict=True)]


def gray(photograph: Image) -> Image:
    return cv2.cvtColor(photograph, cv2.COLOR_BGR2GRAY)


def pixels_of(image: Image) -> int:
    return int(image.shape[0] * image.shape[1])


def tiled(photograph: Image, shape: tuple[int, int], dtype: str) -> Image:
    rows, columns = (np.arange(n) % m for n, m in zip(shape, photograph.shape, strict=True))
    return np.ascontiguousarray(photograph[rows][:, columns], dtype)


def on_fresh_copy(pipeline: Pipeline, image: Image, target: Image | None = None) -> Contender:
    """In place by default. A large copy bypasses the caches, so it is compared with its like."""
    copy = image.copy()
    call = pipeline.bind(copy, copy if target is None else target)
    return Contender(call, partial(np.copyto, copy, image))


def error_of(operator: Operator, image: Image, ours: Image, theirs: Image) -> float:
    if ours.ndim == 1:
        found = {(x, y) for x, y, _ in ours.tolist()}
        wanted = set(map(tuple, theirs.reshape(-1, 2).tolist()))
        return len(found ^ wanted) / max(len(found | wanted), 1)
    if operator.step.sigma and ours.dtype == np.float32:
        exact = exact_high_pass(image)
        if not np.abs(theirs - exact).max() < 1e-5 * image.max():
            sys.exit("OpenCV's high-pass is not numpy's")
        return float(np.abs(ours - exact).max() / image.max())
    return float(np.abs(ours - theirs.astype(np.float64)).max() / (np.abs(theirs).max() or 1))


def race(operator: Operator, image: Image, rounds: int) -> dict[str, float]:
    """One photograph's figure for each column that the operator has."""
    ours = run(image, operator.step)
    peers = operator.peers(image)
    error = max(error_of(operator, image, ours, peer()) for peer in peers)
    if error > operator.tolerance:
        sys.exit(f"{operator.label} differs from OpenCV by {error:.2g}")
    if not np.array_equal(ours, run(image, operator.step, threads=2)):
        sys.exit(f"{operator.label}: two threads give other bits than one")
    one = Pipeline(image, operator.step)
    target = like(ours) if one.dtype else None
    contenders = {
        "one": Contender(one.bind(image, target)),
        "OpenCV": min(map(Contender, peers), key=Contender.seconds),
    }
    if one.dtype == image.dtype:
        contenders["in place"] = on_fresh_copy(one, image)
        contenders["apart"] = on_fresh_copy(one, image, target)
    if operator.moves_memory and target is not None:
        contenders["memcpy"] = Contender(partial(np.copyto, target, image))
    times = take_turns(contenders, rounds)
    figures = {
        "Mpixel/s": pixels_of(image) / statistics.median(times["one"]) / 1e6,
        "OpenCV": pixels_of(image) / statistics.median(times["OpenCV"]) / 1e6,
        "error": error,
    }
    for column, pair in RATIOS.items():
        if pair[0] in times:
            figures[column] = statistics.median(ratios(times, *pair))
    return figures


def gain_of_two_threads(operator: Operator, image: Image, rounds: int) -> float:
    one, two = (Pipeline(image, operator.step, threads=threads) for threads in (1, 2))
    target = like(run(image, operator.step)) if one.dtype else None
    both = {"one": Contender(one.bind(image, target)), "two": Contender(two.bind(image, target))}
    return statistics.median(ratios(take_turns(both, rounds, THREADS_TURN_SECONDS), "one", "two"))


def race_on_all(operator: Operator, photographs: list[Image], rounds: int) -> list[str]:
    images = [
        (each if operator.in_colour else gray(each)).astype(operator.dtype) for each in photographs
    ]
    races = [race(operator, image, rounds) for image in images]

    def mean(column: str, digits: int) -> str:
        figures = [each[column] for each in races if column in each]
        return f"{statistics.geometric_mean(figures):.{digits}f}" if figures else ""

    gains = [each["ratio"] for each in races]
    return [
        *(operator.label, mean("Mpixel/s", 0), mean("OpenCV", 0)),
        f"**{mean('ratio', 2)}** ({min(gains):.1f} to {max(gains):.1f})",
        *(mean("share of memcpy", 2), mean("time in place", 2)),
        f"{gain_of_two_threads(operator, max(images, key=np.size), rounds):.2f}",
        f"{max(each['error'] for each in races):.1g}",
    ]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), flush=True)


def print_races(photographs: list[Image], operators: list[Operator], rounds: int) -> None:
    sizes = [pixels_of(photograph) / 1e6 for photograph in photographs]
    title = f"{len(photographs)} photographs of {min(sizes):.2g} to {max(sizes):.2g} Mpixel"
    header = [title, "Mpixel/s", "OpenCV", *RATIOS, "gain of two threads", "error"]
    print_table(header, [race_on_all(each, photographs, rounds) for each in operators])


def print_paper(photograph: Image, rounds: int) -> None:
    rows = []
    for label, dtype, operator, shape, replaces, theirs in PAPER:
        image = tiled(photograph, shape, dtype)
        pipeline, target = Pipeline(image, operator), like(image)
        ours = (
            on_fresh_copy(pipeline, image) if replaces else Contender(pipeline.bind(image, target))
        )
        rate = image.size / statistics.median(ours.seconds() for _ in range(rounds)) / 1e6
        label += f", {'u8' if dtype == 'u1' else 'f32'}{', in place' * replaces}"
        rows.append([label, f"{shape[1]} x {shape[0]}", f"{rate:.0f}", f"{theirs:g}"])
    print_table(["Mpixel/s", "pixels", "Twite, one core", "the paper, 16 cores"], rows)


def spiral(side: int) -> Image:
    """A faint band that winds inwards from one bright pixel's surroundings."""
    y, x = np.indices((side, side)) - side // 2
    turns = np.hypot(x, y) / 12 - np.arctan2(y, x) / (2 * np.pi)
    image = np.where((turns % 1 < 0.5) & (np.hypot(x, y) < side / 2 - 2), 30, 0).astype(np.uint8)
    image[side // 2 - 8 : side // 2 + 8, side // 2 - 8 : side // 2 + 8] *= 4
    return image


def print_spirals(rounds: int) -> None:
    rows = []
    for side in 1024, 2048, 4096, 8192:
        image = spiral(side)
        pipeline, edges = Pipeline(image, step("canny", low=50, high=250)), like(image)
        ours = Contender(pipeline.bind(image, edges))
        seconds = statistics.median(ours.seconds() for _ in range(rounds))
        if not np.array_equal(edges, cv2.Canny(image, 50, 250)):
            sys.exit("the spiral's edges are not OpenCV's")
        length = np.count_nonzero(edges)
        rows.append(
            [str(side), str(length), f"{1e3 * seconds:.1f}", f"{1e9 * seconds / length:.1f}"]
        )
    print_table(["side of a spiral", "edge pixels", "Canny, ms", "ns an edge pixel"], rows)


def kilobytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def extra_megabytes(call: Callable[[], object]) -> str:
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    call()
    return f"{(kilobytes('VmHWM') - before) * 1024 / 1e6:.1f}"


def run_afresh(operator: Step, image: Image, target: Image | None) -> None:
    Pipeline(image, operator).bind(image, target)()


def print_memory(photograph: Image) -> None:
    rows = []
    for operator in (each for each in OPERATORS if not each.in_colour):
        image = tiled(photograph, (8192, 8192), operator.dtype)
        result = run(image, operator.step)
        ours = partial(run_afresh, operator.step, image, result if result.ndim == 2 else None)
        peer = operator.peers(image)[0]
        peer()
        rows.append([operator.label, extra_megabytes(ours), extra_megabytes(peer)])
    print_table(["extra resident memory at 8192 x 8192, MB", "Twite", "OpenCV"], rows)


def default_folders() -> list[Path]:
    small = Path(os.environ.get("TWITE_TEST_DATA", ""), "images", "photos")
    return [LARGE_PHOTOGRAPHS, small] if small.is_dir() else [LARGE_PHOTOGRAPHS]


def read_photographs(place: Path) -> list[Image]:
    photographs: list[Image] = []
    for path in sorted(place.iterdir()) if place.is_dir() else [place]:
        photograph = cv2.imread(str(path), cv2.IMREAD_COLOR)
        if photograph is None:
            sys.exit(f"{path} is no image")
        photographs.append(photograph)
    return photographs or sys.exit(f"{place} is empty")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--photograph",
        type=Path,
        nargs="+",
        default=default_folders(),
        help="pictures, or folders of them; each gets a table",
    )
    parser.add_argument("--only", metavar="PATTERN", help="time just the operators that match")
    options = parser.parse_args()
    collections = [read_photographs(place) for place in options.photograph]
    cv2.setNumThreads(1)
    print(f"{cpu_name()}, {library().twite_isa().decode()}; OpenCV {cv2.__version__}")
    chosen = [each for each in OPERATORS if re.search(options.only or "", each.label)]
    for photographs in collections:
        print_races(photographs, chosen, options.rounds)
    if not options.only:
        # These tables have sizes of their own, to which one picture is cut or repeated.
        print_paper(gray(collections[-1][0]), options.rounds)
        print_spirals(options.rounds)
        print_memory(gray(collections[-1][0]))


if __name__ == "__main__":
    main()
