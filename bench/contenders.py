"""The programs that the spectrometer benchmark runs, each timed and checked in the same way."""

import itertools
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BUILD = Path(__file__).resolve().parent.parent / "build"
TWITE = BUILD / "twite"
WORK = BUILD / "bench-work"
TUNED_FFTW = BUILD / "fftw" / "lib"
INTEL_LIBRARIES = Path(sys.prefix, "lib")
HEADER_BYTES = 4096
MAIN_CHANNELS = 262144
Way = tuple[str, str]
WAYS: list[Way] = list(itertools.product(("read", "map"), ("apart", "in-place")))


@dataclass(frozen=True)
class Job:
    """One recording at one resolution."""

    kind: str = "real"
    channels: int = MAIN_CHANNELS
    name: str = ""
    extension: str = "dada"
    taps: int = 1

    @property
    def recording(self) -> Path:
        return WORK / f"{self.name or self.kind}.{self.extension}"


@dataclass(frozen=True)
class Twite:
    """`twite spectrum`, timed as a whole process."""

    job: Job
    threads: int = 1
    isa: str = ""
    piped: bool = False
    integrate: int = 0
    arithmetic: str = "f32"
    options: str = ""  # They come last, and so replace the others.

    @property
    def output(self) -> Path:
        return WORK / ("twite.fil" if self.integrate else "twite.npy")

    def run(self, launcher: tuple[str, ...] = ()) -> float:
        for old in WORK.glob("twite.*"):
            old.unlink()
        source = "-" if self.piped else str(self.job.recording)
        command = [*launcher, str(TWITE), "spectrum", source, "-o", str(self.output)]
        command += ["--channels", str(self.job.channels), "--threads", str(self.threads)]
        command += ["--integrate", str(self.integrate or "all"), "--arith", self.arithmetic]
        command += ["--taps", str(self.job.taps), "--products", "i", *self.options.split()]
        environment = {**os.environ, "TWITE_ISA": self.isa}
        start = time.perf_counter()
        if self.piped:
            with subprocess.Popen(["cat", self.job.recording], stdout=subprocess.PIPE) as cat:
                subprocess.run(
                    command,
                    stdin=cat.stdout,
                    stdout=subprocess.DEVNULL,
                    env=environment,
                    check=True,
                )
        else:
            subprocess.run(command, stdout=subprocess.DEVNULL, env=environment, check=True)
        return time.perf_counter() - start

    def peak_megabytes(self) -> float:
        report = WORK / "memory.txt"
        self.run(("/usr/bin/time", "--format=%M", f"--output={report}"))
        return int(report.read_text()) * 1024 / 1e6

    def spectrum(self) -> NDArray[np.float64]:
        """The mean spectrum of the last run."""
        if not self.integrate:
            return np.asarray(np.load(self.output)[0, 0], dtype=np.float64)
        content = self.output.read_bytes()
        start = content.index(b"HEADER_END") + len(b"HEADER_END")
        rows = np.frombuffer(content, "<f4", offset=start).reshape(-1, self.job.channels)
        return np.asarray(rows.mean(axis=0, dtype=np.float64))[::-1]


@dataclass(frozen=True)
class Channelizer:
    """`twite channelize` to 8-bit DADA on one thread, timed as a whole process."""

    job: Job
    arithmetic: str

    def run(self, output: str = os.devnull) -> float:
        command = [str(TWITE), "channelize", str(self.job.recording), "-o", output, "--force"]
        command += ["--channels", str(self.job.channels), "--arith", self.arithmetic]
        command += ["--output-format", "dada", "--bits", "8", "--threads", "1"]
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    def moduli(self) -> NDArray[np.float64]:
        output = WORK / "channels.dada"
        self.run(str(output))
        content = output.read_bytes()
        words = content[:HEADER_BYTES].split()
        gain = float(words[words.index(b"GAIN") + 1])
        parts = np.frombuffer(content, np.int8, offset=HEADER_BYTES).astype(np.float64)
        return np.asarray(np.hypot(parts[::2], parts[1::2]) / gain)


@dataclass(frozen=True)
class Library:
    """An FFT library, with the program that runs bench/peer_loop.c around it."""

    name: str
    program: str
    folder: Path | None = None  # Where it is loaded from, if not from the system's folders.


SYSTEM_FFTW = Library("system FFTW", "fftw_loop")


@cache
def libraries() -> list[Library]:
    """Those of the peers' libraries that this machine has."""
    tuned = [Library("tuned FFTW", "fftw_loop", TUNED_FFTW)] if TUNED_FFTW.exists() else []
    ipp = [Library("IPP", "ipp_loop", INTEL_LIBRARIES)] if link_ipp_kernels() else []
    return [SYSTEM_FFTW, *tuned, *ipp]


def link_ipp_kernels() -> bool:
    """IPP looks for its kernels under a longer name than its Python package gives them.

    Returns whether IPP is installed.
    """
    paths = list(INTEL_LIBRARIES.glob("libipp*.so.12"))
    for path in paths:
        if not path.with_suffix(".12.1").exists():
            path.with_suffix(".12.1").symlink_to(path.name)
    return bool(paths)


@dataclass(frozen=True)
class Peer:
    """The loop around another FFT library. It times itself, without its start-up and planning."""

    job: Job
    library: Library = SYSTEM_FFTW

    def run_for_version(self, way: Way = WAYS[0]) -> tuple[float, str]:
        environment = {**os.environ, "LD_LIBRARY_PATH": str(self.library.folder or "")}
        arguments = [self.job.recording, HEADER_BYTES, self.job.channels, self.job.kind]
        arguments += [WORK / f"{self.library.name}.wisdom", WORK / "peer.f32", self.job.taps, *way]
        command = [str(word) for word in (BUILD / self.library.program, *arguments)]
        printed = subprocess.check_output(command, env=environment, text=True)
        seconds, version = printed.strip().split(maxsplit=1)
        return float(seconds), version

    def run(self) -> float:
        return self.run_for_version(quickest_way(self))[0]

    def spectrum(self) -> NDArray[np.float64]:
        return np.fromfile(WORK / "peer.f32", "<f4").astype(np.float64)


@cache
def quickest_way(peer: Peer) -> Way:
    """How this peer does best to take its input and to transform, by the best of two runs each."""
    return min(WAYS * 2, key=lambda way: peer.run_for_version(way)[0])


def peers_of(job: Job) -> list[Peer]:
    return [Peer(job, library) for library in libraries()]


Contender = Twite | Channelizer | Peer
