"""`spectrum` on ranks, against one thread, whose results the other tests hold against numpy."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import test_guppi
import test_vdif
from command import twite, wait_until
from inputs import integers, write_sigmf
from on_ranks import (
    COUNTS,
    assert_fails_once,
    assert_same_as_one_thread,
    both_kinds,
    in_two_folders,
    run_on,
    words_on,
)
from oracle import read_fil, write_dada


def write_noise(rng, count=1_000_003, path="in.dada", **keys):
    write_dada(path, rng.integers(-99, 99, count, dtype="i1").tobytes(), **keys)


@both_kinds
@pytest.mark.parametrize(
    "flags",
    ["", "--taps 4 --integrate 200 --also fast.fil:8:3 --also fine.npy:512:all --kurtosis 3"],
)
@pytest.mark.sampled
def test_either_kind_of_rank_has_the_bits_of_one_thread(rng, kind, flags):
    write_noise(rng, 3_000_003)
    assert_same_as_one_thread(kind, COUNTS, f"spectrum in.dada -o out.npy --channels 64 {flags}")


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.sampled
def test_random_options(seed):
    rng = np.random.default_rng(seed)
    write_noise(rng, 4 * rng.integers(200_000, 300_000), NPOL=2, NDIM=rng.choice([1, 2]))
    channels = int(rng.choice([1, 2, 16, 100, 256]))
    flags = [
        f"--channels {channels} --integrate {rng.choice(['all', 1, 9, 32, 33, 100, 131])}",
        rng.choice(["", "--taps 3", "--taps 64", "--window hann"]),
        rng.choice(["--products i", "--products ppqq"] + ["--products stokes"] * (channels > 1)),
        rng.choice([""] + ["--arith q15"] * (channels in (16, 256))),
        rng.choice(["", f"--also more.npy:{rng.choice([16, 64])}:{rng.choice([1, 50, 300])}"]),
        rng.choice(["", "--skip 1e-5"]),
    ]
    arguments = f"spectrum in.dada -o out.npy {' '.join(flags)}"
    assert_same_as_one_thread("threads", rng.integers(2, 20, 2), arguments)


@pytest.mark.races
def test_ranks_may_have_threads(rng):
    write_noise(rng, 20_000_000)
    twite("spectrum in.dada -o one.npy --integrate 70 --taps 2 --threads 1")
    result = run_on("threads", 2, "spectrum in.dada -o two.npy --integrate 70 --taps 2 --threads 3")
    assert b"2 ranks of 3 threads" in result.stdout
    assert Path("one.npy").read_bytes() == Path("two.npy").read_bytes()


@both_kinds
def test_packets_with_losses_in_several_files(rng, kind):
    frames, _ = test_vdif.record(rng, 6000, threads=(1, 0))
    frames[100:130, 0, 0] |= 1 << 31
    kept = np.delete(frames, np.s_[2000:2900], axis=0)
    test_vdif.save(kept[:4000], "a.vdif")
    test_vdif.save(kept[4000:], "b.vdif")
    flags = "-o out.npy --channels 32 --integrate 40 --products ppqq"
    assert_same_as_one_thread(kind, [3, 7], f"spectrum a.vdif b.vdif {flags}")
    blocks, _ = test_guppi.record(rng, 200, overlap=32)
    test_guppi.save(blocks[:50] + blocks[53:])
    assert_same_as_one_thread(kind, [3, 7], f"spectrum in.raw {flags} --taps 2")


@both_kinds
@pytest.mark.parametrize(
    ("source", "reason"),
    [("-", "only one process"), ("tuned.sigmf-meta", "retuned"), ("short.dada", "too short")],
)
def test_what_cannot_be_shared_is_done_by_the_leader_with_a_note(rng, kind, source, reason):
    write_noise(rng, 100_000)
    write_noise(rng, 1000, "short.dada")
    tunings = [{"sample_start": 50_000 * i, "frequency": 1e8 + 1e6 * i} for i in range(2)]
    write_sigmf("tuned", integers(rng, (100_000,)), tunings)
    piped = {"input": Path("in.dada").read_bytes()} if source == "-" else {}
    twite(f"spectrum {source} -o one.npy --channels 16", **piped)
    result = run_on(kind, 3, f"spectrum {source} -o all.npy --channels 16 --json", **piped)
    assert [reason in note for note in json.loads(result.stdout)["notes"]] == [True]
    assert Path("all.npy").read_bytes() == Path("one.npy").read_bytes()


@pytest.mark.unsanitized
def test_a_rank_without_the_recording_ends_the_job_with_one_message(rng):
    write_noise(rng)
    words = in_two_folders("spectrum in.dada -o out.fil --channels 64 --integrate 8")
    assert_fails_once(words, 1, "in.dada", "every rank must see", "(rank 1)")
    write_noise(rng, 900_000, "elsewhere/in.dada")
    assert_fails_once(words, 1, "not the recording that rank 0 has")


@both_kinds
def test_a_failed_write_ends_every_rank(rng, kind):
    write_noise(rng, 8_000_000)
    arguments = "spectrum in.dada -o /dev/full --output-format fil --channels 64 --integrate 1"
    assert_fails_once(words_on(kind, 3, arguments), 1, "/dev/full")


def start_long_job(kind):
    write_dada("in.dada", b"")
    os.truncate("in.dada", 1 << 40)
    words = words_on(kind, 3, "spectrum in.dada -o out.fil --channels 256 --integrate 4000")
    job = subprocess.Popen(words, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: Path("out.fil.part").exists() and Path("out.fil.part").stat().st_size > 9999)
    return job


@pytest.mark.races
def test_an_interrupt_keeps_the_finished_spectra():
    job = start_long_job("threads")
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=60)
    assert job.returncode == -signal.SIGINT
    assert len(read_fil("out.fil")[1]) > 5


@both_kinds
def test_a_recording_that_shrinks_leaves_no_whole_output(kind):
    job = start_long_job(kind)
    os.truncate("in.dada", 1 << 20)
    (line,) = job.communicate(timeout=60)[1].splitlines()
    assert job.returncode == 1
    assert "in.dada" in line
    assert not Path("out.fil").exists()


@pytest.mark.unsanitized
def test_a_rank_that_is_killed_leaves_no_whole_output():
    job = start_long_job("cluster")
    children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    (last,) = (
        child
        for child in children
        if b"OMPI_COMM_WORLD_RANK=2\0" in Path(f"/proc/{child}/environ").read_bytes()
    )
    os.kill(int(last), signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0
    assert not Path("out.fil").exists()
    assert len(read_fil("out.fil.part")[1]) > 5
