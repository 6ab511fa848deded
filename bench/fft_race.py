"""Checks and times several libraries on one problem, in turn."""

import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fft_libraries import Array, Call, Library, Problem

TURN_SECONDS = 0.004


@dataclass(frozen=True)
class Race:
    problem: Problem
    seconds: dict[str, list[float]]  # By library and round.

    def gflops(self, name: str) -> float:
        return self.problem.flops / statistics.median(self.seconds[name]) / 1e9

    def ratios(self, name: str) -> list[float]:
        """How many times quicker Twite was, in each round."""
        return [a / b for a, b in zip(self.seconds[name], self.seconds["Twite"], strict=True)]

    def ratio(self, name: str) -> float:
        return statistics.median(self.ratios(name))

    def fastest_peer(self) -> str:
        return min((name for name in self.seconds if name != "Twite"), key=self.ratio)


def fill_with_noise(source: Array) -> None:
    numbers = source.view(source.real.dtype)
    np.random.default_rng(1).standard_normal(out=numbers, dtype=numbers.dtype)


def check_result(name: str, call: Call, problem: Problem, source: Array, target: Array) -> None:
    """Compares the first and the last transform of the batch with numpy's."""
    target.fill(0)
    call.seconds()
    wide = np.float64 if problem.real else np.complex128
    for row in {0, problem.batch - 1}:
        signal = source.reshape(problem.batch, *problem.shape)[row].astype(wide)
        expected = (np.fft.rfftn if problem.real else np.fft.fftn)(signal).ravel()
        difference = target.reshape(problem.batch, -1)[row] - expected
        error = np.sqrt(np.sum(np.abs(difference) ** 2) / np.sum(np.abs(expected) ** 2))
        # Loose enough for IPP, whose long real transforms lose five bits.
        if not error < (1e-13 if problem.double else 2e-5):
            sys.exit(f"{name} is off by {error:.2g} on {problem}")


def take_turns(calls: dict[str, Call], rounds: int) -> dict[str, list[float]]:
    """Each turn starts with an untimed call, which gives the caches back to that library."""
    times = {}
    for name, call in calls.items():
        times[name] = 1
        while call.seconds(times[name]) * times[name] < TURN_SECONDS:
            times[name] *= 2
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call.seconds()
            seconds[name].append(call.seconds(times[name]))
    return seconds


def race(problem: Problem, libraries: Sequence[Library], rounds: int) -> Race:
    source, target = problem.arrays()
    planned = {library.name: library.plan(problem, source, target) for library in libraries}
    calls = {name: call for name, call in planned.items() if call}
    fill_with_noise(source)
    for name, call in calls.items():
        check_result(name, call, problem, source, target)
    seconds = take_turns(calls, rounds)
    for call in calls.values():
        call.close()
    return Race(problem, seconds)
