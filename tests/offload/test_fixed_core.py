"""The Verilog spectrometer and its FFT, beside a model in whole numbers and beside the CPU."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, assert_refused, twite
from oracle import noise, pack, write_dada

pytestmark = pytest.mark.unsanitized


def nearest_even(values, bits):
    """Doubles hold these exactly, and rint rounds ties to even."""
    return np.rint(values.real / 2**bits) + 1j * np.rint(values.imag / 2**bits)


def wrapped(values, flags):
    inside = (values.real + 2**17) % 2**18 - 2**17 + 1j * ((values.imag + 2**17) % 2**18 - 2**17)
    return inside, flags | (inside != values)


def model_fft(values, flags, shifts):
    """Along the last axis, by recursion, to natural order."""
    half = values.shape[-1] // 2
    if half == 0:
        return values, flags
    a, b, either = values[..., :half], values[..., half:], flags[..., :half] | flags[..., half:]
    twiddles = np.round(2**16 * np.exp(-1j * np.pi * np.arange(half) / half))
    halves = shifts >> half.bit_length() - 1 & 1
    both, marks = wrapped(nearest_even(np.stack([a + b, a - b]), halves), np.stack([either] * 2))
    both[1], marks[1] = wrapped(nearest_even(both[1] * twiddles, 16), marks[1])
    return tuple(
        np.moveaxis(own, 0, -1).reshape(values.shape) for own in model_fft(both, marks, shifts)
    )


def model_spectra(blocks, weights, muted, frames, shifts):
    taps = len(weights)
    frames_in = np.lib.stride_tricks.sliding_window_view(blocks, taps, axis=0)
    weighed = nearest_even((frames_in * weights.T).sum(axis=-1), 8) * ~muted[taps - 1 :, None]
    bins, flags = model_fft(*wrapped(weighed, np.zeros(weighed.shape, bool)), shifts)
    shape = -1, frames, blocks.shape[1]
    powers = bins.real.astype(int) ** 2 + bins.imag.astype(int) ** 2
    return powers.reshape(shape).sum(axis=1), flags.reshape(shape).any(axis=1)


def simulate(settings, *arrays):
    words = np.concatenate([np.ravel(own).astype(np.int64) for own in (settings, *arrays)])
    result = subprocess.run(
        BUILD / "rtl_fixed", input=words.tobytes(), capture_output=True, check=True
    )
    *results, clocks = np.frombuffer(result.stdout, np.int64)
    return np.array(results), clocks


def run_core(
    codes, weights, muted, frames, shifts, is_real=False, is_unsigned=False, stalls=(0, 0)
):
    """`codes` has bytes by (block, place, part). Returns the sums, their flags and the clocks."""
    length = codes.shape[1]
    words = codes[..., 0] % 256 | codes[..., 1] % 256 << 8 | muted[:, None] * 2**16
    settings = [
        0,
        length.bit_length() - 1,
        len(weights),
        frames,
        shifts,
        is_real,
        is_unsigned,
        *stalls,
    ]
    results, clocks = simulate(settings, weights, words)
    results = results.reshape(-1, length // 2 if is_real else length)
    assert ((results >> 62 & 1) == (np.arange(results.shape[1]) == results.shape[1] - 1)).all()
    return results % 2**62, results < 0, clocks


@pytest.mark.parametrize("seed", range(24))
def test_the_cores_bits_are_the_models_under_stalls(seed):
    rng = np.random.default_rng(seed)
    stages, taps, frames = 6 + seed % 6, 1 + seed % 4, int(rng.integers(1, 6))
    is_real, is_unsigned = rng.random(2) < 0.5
    length, count = 1 << stages, 3 * frames + taps - 1
    codes = rng.normal(0, rng.choice([3, 16, 70]), (count, length, 2)).clip(-128, 127).astype(int)
    weights = rng.integers(-(2**17), 2**17, (taps, length))
    muted, shifts = rng.random(count) < 0.2, int(rng.integers(length) | rng.integers(length))
    parts = codes + 0.5 * is_unsigned
    blocks = parts[..., 0] + 1j * parts[..., 1] * (not is_real)
    right = model_spectra(blocks, weights, muted, frames, shifts)
    stalls = rng.choice([0, 30, 90], 2)
    got = run_core(
        codes + 128 * is_unsigned, weights, muted, frames, shifts, is_real, is_unsigned, stalls
    )
    for own, expected in zip(got[:2], right, strict=True):
        ordered = expected[:, : length // 2] if is_real else np.fft.fftshift(expected, axes=1)
        np.testing.assert_array_equal(own, ordered)


def test_it_takes_a_sample_in_every_clock(rng):
    codes = rng.integers(-20, 20, (3 + 4 * 5, 1024, 2))
    sums, _, clocks = run_core(codes, np.full((4, 1024), 30000), np.zeros(23, bool), 4, 0x2AA)
    assert (len(sums), clocks) == (5, 23 * 1024)


def test_a_full_scale_tone_is_right_or_flagged_whatever_the_shifts(rng):
    fates = set()
    for shifts in [0, 0xFF, 0xFE, 0x7F, *map(int, rng.integers(256, size=12))]:
        tone = np.exp(
            2j * np.pi * rng.integers(1024) / 4 * np.arange(256) / 256 + 1j * rng.random()
        )
        codes = np.rint(127 * np.stack([tone.real, tone.imag], -1)).astype(int)[None]
        sums, flags, _ = run_core(codes, np.full((1, 256), 2**17 - 1), np.zeros(1, bool), 1, shifts)
        right = (
            np.abs(np.fft.fftshift(np.fft.fft(codes[0] @ [1, 1j]))) * 512 / 2 ** shifts.bit_count()
        )
        assert (np.abs(np.sqrt(sums[0]) - right)[~flags[0]] < 40).all()
        fates.add(flags.any())
        assert shifts != 0xFF or not flags.any()
    assert fates == {False, True}


@pytest.mark.parametrize("lanes", [1, 2, 4])
@pytest.mark.parametrize(
    ("stages", "idle", "sigma"), [(6, 0, 3e4), (7, 60, 3e3), (8, 0, 3e3), (8, 10, 4e4)]
)
def test_the_fft_alone_gives_the_models_bits_in_any_lanes(rng, lanes, stages, idle, sigma):
    length, shifts = 1 << stages, 0b10110101
    parts = rng.normal(0, sigma, (5, length, 2)).clip(-(2**17), 2**17 - 1).astype(int)
    words = parts[..., 0] % 2**18 | parts[..., 1] % 2**18 << 18
    results = simulate([lanes, stages, 0, 1, shifts, 0, 0, idle, 0], words)[0].reshape(5, length)
    results = results[:, [int(f"{k:0{stages}b}"[::-1], 2) for k in range(length)]]
    values, flags = model_fft(parts @ [1, 1j], np.zeros((5, length), bool), shifts)
    got = wrapped(results % 2**18 + 1j * (results >> 18 & 2**18 - 1), flags)[0]
    np.testing.assert_array_equal(got, values)
    np.testing.assert_array_equal(results >> 36, flags)


def beside_the_cpu(arguments):
    twite(f"spectrum {arguments} -o cpu.npy")
    twite(f"spectrum {arguments} -o fpga.npy --device fpga-sim")
    return np.load("cpu.npy"), np.load("fpga.npy")


@pytest.mark.parametrize(
    ("dtype", "flags"),
    [
        ("ri8", "--channels 1024 --taps 4 --integrate 40"),
        ("ri8", "--channels 8192"),
        ("ci8", "--channels 16384 --taps 2"),
        ("cu8", "--channels 64 --window hann --integrate 100"),
        ("ru8", "--channels 256 --taps 8 --pols 2 --products ppqq --sideband lower"),
    ],
)
def test_spectra_of_noise_are_within_a_thousandth_of_the_cpus(rng, dtype, flags):
    Path("in.bin").write_bytes(pack(noise(rng, 1 << 18, dtype), dtype)[0])
    right, got = beside_the_cpu(f"in.bin --dtype {dtype} --rate 1M {flags}")
    assert np.abs(got / right - 1).max() < 1e-3


def test_a_full_scale_tone_and_lost_data_come_through_the_device():
    twite("synth -o in.dada --samples 128Ki --noise 1 --tone 123.4M:124")
    content = bytearray(Path("in.dada").read_bytes())
    content[40000:60000] = bytes(20000)
    Path("in.dada").write_bytes(content)
    right, got = beside_the_cpu("in.dada --channels 512 --taps 4")
    assert got.max() == pytest.approx(right.max(), rel=1e-4)
    # Every stage is halved, so the rounding shows beside noise of one step.
    assert np.abs(got / right - 1).max() < 0.02


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--channels 1000", "a power of two from 64 to 8192 --channels"),
        ("--channels 16384", "not 16384"),
        ("--taps 9", "up to 8 --taps"),
        ("--kurtosis 3", "no --kurtosis"),
        ("--dtype ri16_le --trust-dtype", "8 bits only"),
    ],
)
def test_what_the_core_cannot_do_is_refused(rng, flags, phrase):
    write_dada("in.dada", pack(noise(rng, 1 << 18), "ri8")[0])
    assert_refused(f"spectrum in.dada -o out.npy --device fpga-sim {flags}", 1, phrase)
