"""What the README, the help and the library promise."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from astropy import units
from astropy.time import Time
from baseband import vdif
from command import BUILD, ROOT, run_guide, run_script, twite, with_twite_on_the_path
from oracle import read_fil
from PIL import Image

COMMANDS = ["", "spectrum", "channelize", "fold", "plot", "calibrate", "info", "synth", "send"]
COMMANDS += ["fft", "image", "energy", "roofline", "bench", "devices"]
LIBRARIES = ["libtwite", "libtwite-io", "libtwite-mpi", "libtwite_fftw3"]


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_its_flags_are_in_the_manual(command):
    text = twite(f"{command} --help").stdout.decode()
    assert "Examples:\n  twite" in text
    manual = (ROOT / "docs/commands.md").read_text()
    assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []
    assert re.fullmatch(rb"twite \d+\.\d+\.\d+\n", twite(f"{command} --version").stdout)


def exported_by(library):
    text = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", BUILD / library)
    return set(text.split())


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", LIBRARIES)
def test_the_exports_are_those_listed(name):
    listed = set((ROOT / f"packaging/symbols/{name}.txt").read_text().split())
    assert exported_by(f"{name}.so") == listed


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["twite", "twite-io", "twite-mpi"])
def test_each_library_exports_its_headers_and_nothing_else(name):
    paths = (ROOT / "include" / name.removesuffix("-io")).iterdir()
    headers = "".join(path.read_text() for path in paths if (path.stem == "io") == ("-io" in name))
    declared = set(re.findall(r"TWITE_API [\w *]+?(twite_\w+)\(", headers))
    assert exported_by(f"lib{name}.so") == declared


@pytest.mark.unsanitized
def test_the_library_needs_only_the_c_library():
    library = BUILD / "libtwite.so"
    needed = re.findall(r"NEEDED.*\[([a-z]+)", output_of("readelf", "--dynamic", library))
    assert set(needed) <= {"libc", "libm", "libpthread", "ld"}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name", ["library", "fft", "arithmetic", "image-library", "roofline", "offload"]
)
def test_the_example_in_the_manual_runs(manual, name):
    page = (manual / f"docs/{name}.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-Wall", "-Werror"]
    output_of("cc", "example.c", *flags, "-ltwite", "-lm", "-o", "example")
    assert output_of("./example") == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]


@pytest.mark.unsanitized
def test_the_example_of_libtwite_io_runs():
    page = (ROOT / "docs/io.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    script = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1]
    environment = {**with_twite_on_the_path(), "PKG_CONFIG_PATH": str(BUILD)}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)
    assert printed.endswith(re.search(r"```text\n(.*?)```", page, re.DOTALL)[1])


def test_the_guide_runs_as_printed(manual):
    page = (manual / "docs/guide.md").read_text()
    run_script("".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)))
    header, _ = read_fil("obs.fil")
    assert (header["nifs"], header["nbits"], header["tsamp"]) == (1, 8, pytest.approx(64e-6))
    assert np.load("flags.npy")[..., (1405 - 1384) * 32].all()
    assert read_fil("hydrogen.fil")[1].shape == (2, 1, 1024)
    assert all(Path(f"{name}.png").exists() for name in ("look", "clean", "hydrogen"))


@pytest.mark.unsanitized
def test_the_pulsar_guide_runs_as_printed():
    run_guide("pulsars.md")
    assert np.load("psr.npy").mean(axis=(0, 1, 2)).argmax() in range(120, 136)
    assert all(Path(name).exists() for name in ("psr.fits", "psr.png", "psr.sf", "psr.fil"))


@pytest.mark.unsanitized
def test_the_readmes_commands_run_as_printed(manual, rng):
    """Those that build or install are `.ci/run`'s steps, and those of test_installation."""
    twite("synth -o obs.dada --samples 2Mi")
    voltages = rng.normal(size=(160000, 8))
    header = {"edv": 1, "samples_per_frame": 20000, "nthread": 8, "bps": 2, "nchan": 1}
    timing = {"sample_rate": 32 * units.MHz, "time": Time("2020-01-01"), "complex_data": False}
    with vdif.open("obs.vdif", "ws", **header, **timing) as stream:
        stream.write(voltages)
    np.save("signal.npy", voltages[:1000, 0])
    soundfile.write("song.wav", voltages[:, 0] / 8, 8000)
    Image.fromarray(rng.integers(0, 256, (40, 60, 3), np.uint8)).save("photo.jpg")
    Path("build").symlink_to(BUILD)
    blocks = re.findall(r"```sh\n(.*?)```", (manual / "README.md").read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "build/twite " in block)
    run_script(script)
    outputs = re.findall(r"(?:-o|--plot) (\S+)", script)
    assert len(outputs) >= 6
    assert all(Path(name).stat().st_size for name in [*outputs, "song.png", "edges.png"])
