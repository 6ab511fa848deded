"""Threaded MPI as a library, beside Open MPI, and its benchmark."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from command import BUILD, ROOT, assert_refused, report, twite
from on_ranks import COUNTS, finish, words_on
from open_mpi import MPIRUN


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=120, **options)


def flags_for_threads():
    environment = {**os.environ, "PKG_CONFIG_PATH": str(BUILD)}
    return output_of("pkg-config", "--cflags", "--libs", "twite-mpi", env=environment).split()


@pytest.mark.unsanitized
@pytest.mark.parametrize("count", COUNTS)
def test_the_conformance_program_passes_under_open_mpi(count):
    text = output_of(*MPIRUN, "-n", str(count), BUILD / "cluster_conformance")
    *checks, plan = text.splitlines()
    assert checks
    assert plan == f"1..{len(checks)}"
    assert all(line.startswith("ok") for line in checks)


@pytest.mark.unsanitized
def test_the_example_in_the_manual_runs_under_both():
    page = (ROOT / "docs/mpi.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    printed = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    output_of("cc", "-Wall", "-Werror", "example.c", *flags_for_threads(), "-o", "threads")
    output_of("mpicc", "-Wall", "-Werror", "example.c", "-o", "cluster")
    assert output_of("./threads") == printed
    assert output_of(*MPIRUN, "-n", "4", "./cluster") == printed


ALONE = """
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank = -1, size = -1, sum = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&(int){5}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d has %d", rank, size, sum);
    char fault = argc > 1 ? *argv[1] : 0;
    if (fault == 'a')
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (fault == 's')
        MPI_Send(&sum, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (fault == 'r')
        MPI_Recv(&sum, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
"""


@pytest.mark.unsanitized
def test_main_is_rank_0_of_1_and_its_errors_end_the_process():
    Path("alone.c").write_text(ALONE)
    output_of("cc", "alone.c", *flags_for_threads(), "-o", "threads")
    output_of("mpicc", "alone.c", "-o", "cluster")
    printed = output_of(*MPIRUN, "-n", "1", "./cluster")
    assert output_of("./threads") == printed == "rank 0 of 1 has 5"
    for fault, status, phrase in [
        ("abort", 7, "aborted with code 7"),
        ("send", 1, "rank 0 in MPI_Send"),
        ("receive", 1, "deadlock"),
    ]:
        result = finish(["./threads", fault])
        (line,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout.decode()) == (status, printed)
        assert phrase in line


INNER = """
#include <mpi.h>
static int add_ranks(void *sum) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return MPI_Reduce(&rank, sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
}
int sum_on_threads(int ranks) {
    int sum = 0;
    return twite_mpiexec(ranks, add_ranks, &sum, 0) == TWITE_OK ? sum : -1000;
}
"""
OUTER = """
#include <mpi.h>
#include <stdio.h>
int sum_on_threads(int ranks);
int main(void) {
    int rank, total;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int sum = sum_on_threads(4 + rank);
    MPI_Reduce(&sum, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d", total);
    return MPI_Finalize();
}
"""


@pytest.mark.unsanitized
def test_it_shares_a_process_with_open_mpi():
    Path("inner.c").write_text(INNER)
    Path("outer.c").write_text(OUTER)
    flags = flags_for_threads()
    output_of("cc", "-c", "inner.c", *flags)
    output_of("mpicc", "outer.c", "inner.o", *(flag for flag in flags if flag[:2] != "-I"))
    assert output_of(*MPIRUN, "-n", "2", "./a.out") == str(sum(range(4)) + sum(range(5)))


@pytest.mark.unsanitized
def test_a_cluster_prints_its_help_once():
    result = finish(words_on("cluster", 3, "--help"))
    assert (result.returncode, result.stdout.count(b"Usage: mpirun")) == (0, 1)
    assert finish(words_on("cluster", 3, "image --help")).stdout.count(b"Usage:") == 1


@pytest.mark.unsanitized
def test_the_benchmark_counts_the_messages_that_the_geometry_gives():
    result = report("bench mpi --ranks 2 --seconds 0.05")
    kernels = {kernel["name"]: kernel for kernel in result["kernels"]}
    traffic = {name: (kernel["messages"], kernel["bytes"]) for name, kernel in kernels.items()}
    assert traffic["gaussian"] == traffic["sobel"] == (1, 3840)
    assert traffic["harris"] == (1, 2 * 3840)
    assert traffic["highpass"][1] == pytest.approx(3840 * 2160 * 4 / 2, rel=0.02)
    assert traffic["spectrum"][1] == pytest.approx(16 * 262144 * 4, rel=0.02)
    assert all(0 < kernel["communication_share"] < 1 for kernel in kernels.values())
    segments = {name: model["segment_ns"] is not None for name, model in result["models"].items()}
    assert segments == {"segmented": True, "swapped": False, "direct": False}


@pytest.mark.unsanitized
def test_the_benchmark_prints_tables_and_runs_alone():
    text = twite("bench mpi --ranks 3 --seconds 0.01").stdout.decode()
    assert all(word in text for word in ("segment ns", "published", "on 3 ranks", "Canny"))
    assert_refused("bench mpi fft", 2, "mpi runs alone")
    assert_refused("bench fft --ranks 2", 2, "--ranks")
