"""twite.open on a live source."""

import threading

import numpy as np
import pytest
from command import wait_until
from live import NO_PACKETS, URL, queued_bytes, send
from vdif_files import lose, record, save

import twite


def opened(frames, **settings):
    def play():
        wait_until(lambda: queued_bytes() is not None)
        send(frames[:, 0])

    sender = threading.Thread(target=play)
    sender.start()
    try:
        return twite.open(URL, timeout=1.5, ring="64Mi", **settings)
    finally:
        sender.join()


def test_samples_are_read_with_their_gaps(rng):
    frames, samples = record(rng, 100)
    lose(samples, 40)
    with opened(np.delete(frames, 40, axis=0)) as recording:
        assert recording.shape == (None, 1, 1)
        np.testing.assert_allclose(recording.read(), samples, rtol=1e-6)
        assert recording.packets == NO_PACKETS | {"received": 99, "missing": 1}
    assert queued_bytes() is None


def test_spectra_come_in_blocks_with_the_bits_of_the_file(rng):
    frames, _ = record(rng, 300)
    file = twite.open(save(frames), freq=1.4e9)
    expected = file.spectrum(32, 16)
    assert file.packets is None
    with opened(frames, freq=1.4e9) as recording:
        blocks = [(block, recording.packets) for block in recording.iter_spectrum(32, 16)]
    assert np.array_equal(np.concatenate([block.values for block, _ in blocks]), expected.values)
    assert (blocks[0][0].start, blocks[-1][1]["received"]) == (expected.start, 300)


def test_a_restart_ends_whole_spectra_and_keeps_them(rng):
    first, second = record(rng, 100)[0], record(rng, 300, first=10**7)[0]
    with opened(np.concatenate([first, second])) as recording:
        spectra = recording.spectrum(32, 16)
    assert np.array_equal(spectra.values, twite.open(save(first)).spectrum(32, 16).values)
    assert "has started again" in spectra.notes[-1]
    assert recording.packets["received"] >= 100


def test_files_rotate_and_errors_name_keywords(rng):
    recording = twite.open(save(record(rng, 300)[0]), start="now")
    written = recording.spectrum(32, 16, output="a.npy", rotate=0.2)
    assert [(file.path, file.spectra) for file in written] == [("a.npy", 200), ("a_0001.npy", 100)]
    with pytest.raises(ValueError, match="rotate= is for files"):
        recording.spectrum(32, 16, rotate=0.2)
    with pytest.raises(OSError, match="nothing came within timeout="):
        twite.open(URL, timeout=0.1)
