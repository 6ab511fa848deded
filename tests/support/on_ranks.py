"""Runs a command on ranks of either kind."""

import shlex
import subprocess
from pathlib import Path

import pytest
from command import BUILD, TWITE, folder_content, twite
from open_mpi import MPIRUN

TWITE_MPI = str(BUILD / "twite-mpi")
COUNTS = [1, 2, 3, 4, 7, 16]
THREADS = pytest.param("threads", marks=pytest.mark.races)
CLUSTER = pytest.param("cluster", marks=pytest.mark.unsanitized)
both_kinds = pytest.mark.parametrize("kind", [THREADS, CLUSTER])


def words_on(kind, count, arguments):
    if kind == "threads":
        return [TWITE, *shlex.split(arguments), "--ranks", str(count)]
    return [*MPIRUN, "--quiet", "-n", str(count), TWITE_MPI, *shlex.split(arguments)]


def finish(words, **options):
    options = options or {"stdin": subprocess.DEVNULL}
    result = subprocess.run(words, capture_output=True, timeout=120, **options)
    result.stderr = result.stderr.decode()
    return result


def run_on(kind, count, arguments, **options):
    result = finish(words_on(kind, count, arguments), **options)
    assert result.returncode == 0, result.stderr
    return result


def take_outputs(run):
    """The files that a call makes, which are removed, and the notes that it prints."""
    before = set(Path().iterdir())
    notes = run().stderr
    made = {path.name: path.read_bytes() for path in set(Path().iterdir()) - before}
    for name in made:
        Path(name).unlink()
    assert made
    return made, sorted(notes.splitlines())


def assert_same_as_one_thread(kind, counts, arguments, **options):
    files, notes = take_outputs(lambda: twite(f"{arguments} --threads 1", **options))
    for count in counts:
        got = take_outputs(lambda count=count: run_on(kind, count, arguments, **options))
        assert got[1] == notes
        assert [name for name in {*files, *got[0]} if got[0].get(name) != files.get(name)] == []


def assert_fails_once(words, status, *phrases):
    """One line that holds every phrase, and no file made or changed."""
    before = folder_content()
    result = finish(words)
    assert result.returncode == status, result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith("twite: ")
    assert [phrase for phrase in phrases if phrase not in line] == []
    assert not result.stdout
    assert folder_content() == before


def in_two_folders(arguments):
    """Rank 0 runs here, and rank 1 in `elsewhere`, as on a machine with files of its own."""
    Path("elsewhere").mkdir(exist_ok=True)
    second = ["-n", "1", "-wdir", str(Path("elsewhere").resolve()), TWITE_MPI]
    return [*words_on("cluster", 1, arguments), ":", *second, *shlex.split(arguments)]
