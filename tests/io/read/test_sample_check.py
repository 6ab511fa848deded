"""Samples that plainly are not of their stated type, and true ones that look odd."""

import numpy as np
import pytest
from command import assert_refused, report, twite

COUNT = 40000
TIME = np.arange(COUNT)

# In units of the full scale.
TRUE_SIGNALS = {
    "constant": lambda rng: np.full(COUNT, rng.choice([-1, -0.9, 0, 1])),
    "uniform": lambda rng: rng.uniform(-1, 1, COUNT),
    "noise": lambda rng: rng.normal(0, 10 ** rng.uniform(-3, 0), COUNT),
    "clipped-noise": lambda rng: rng.normal(0, rng.uniform(0.7, 30), COUNT),
    "tone": lambda rng: rng.uniform(0.8, 3) * np.sin(TIME * rng.random()),
    "noisy-tone": lambda rng: np.sin(TIME * rng.random()) + rng.normal(0, rng.random() / 9, COUNT),
    "square": lambda rng: (
        rng.uniform(0.6, 1) * rng.choice([-1, 1], COUNT) + rng.normal(0, rng.random() / 9, COUNT)
    ),
    "soft-tone": lambda rng: np.tanh(rng.uniform(1.2, 5) * np.sin(TIME * rng.random())),
    "soft-noise": lambda rng: np.tanh(rng.normal(0, rng.uniform(1, 5), COUNT)),
    "full-square": lambda rng: 0.99 * rng.choice([-1, 1], COUNT) + rng.normal(0, 0.01, COUNT),
    "half-square": lambda rng: rng.choice([-0.5, 0.5], COUNT) + rng.normal(0, 0.001, COUNT),
    "offset": lambda rng: rng.normal(rng.uniform(-1, 1), rng.random() / 5, COUNT),
    "bursts": lambda rng: rng.normal(0, 0.02, COUNT) * np.where(TIME % 999 < 300, 90, 1),
}


def store(values, dtype):
    bits = int(dtype[2:].removesuffix("_le").removesuffix("_be"))
    number = f"{'>' if dtype.endswith('be') else '<'}{dtype[1]}{bits // 8}"
    half = 2 ** (bits - 1)
    codes = np.clip(np.floor(values * half), -half, half - 1) + (half if dtype[1] == "u" else 0)
    (values if dtype[1] == "f" else codes).astype(number).tofile("in.bin")


@pytest.mark.parametrize("signal", TRUE_SIGNALS)
def test_true_samples_are_never_refused(rng, signal):
    for dtype in 3 * ["ci8", "cu8", "ri8", "ci16_le", "ru16_be", "ri32_le"]:
        store(TRUE_SIGNALS[signal](rng), dtype)
        info = report(f"info in.bin --dtype {dtype}")
        assert info["supported"], info["notes"]


@pytest.mark.parametrize(
    ("true", "stated", "level"),
    [
        *(("cu8", "ci8", level) for level in (0.02, 0.1, 0.3)),
        ("ri8", "ru8", 0.1),
        ("cu16_le", "ci16_le", 0.05),
        ("ci16_be", "ci16_le", 0.05),
        ("ci16_le", "ci8", 0.05),
        ("ci16_le", "cu8", 0.0005),
        ("cf32_le", "ci16_le", 0.1),
        ("cf32_le", "cu8", 0.1),
    ],
)
def test_another_type_is_named_unless_the_user_insists(rng, true, stated, level):
    store(np.concatenate([np.zeros(70000), rng.normal(0, level, COUNT)]), true)
    command = f"spectrum in.bin -o out.npy --channels 16 --dtype {stated}"
    assert_refused(command, 1, f"--dtype {true}", "--trust-dtype")
    twite(f"{command} --trust-dtype")
    assert np.load("out.npy").shape == (1, 1, 16)


def test_faint_noise_of_the_other_sign_gets_a_note(rng):
    store(rng.normal(0, 0.006, COUNT), "cu8")
    assert "unless they are clipped, give --dtype cu8" in twite("info in.bin --dtype ci8").stderr


def test_a_real_rtl_sdr_recording(radio):
    command = f"spectrum {radio}/dump1090/modes1.bin -o out.npy"
    assert_refused(f"{command} --dtype ci8", 1, "--dtype cu8")
    twite(f"{command} --dtype cu8")
