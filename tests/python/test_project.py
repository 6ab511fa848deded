"""What the README, the help and the library promise."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, ROOT, twite
from oracle import read_fil


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    "command",
    [
        *("", "spectrum", "channelize", "info", "synth", "fft", "image"),
        *("energy", "roofline", "bench", "devices"),
    ],
)
def test_help_has_examples_and_its_flags_are_in_the_manual(command):
    text = twite(f"{command} --help").stdout.decode()
    assert "Examples:\n  twite" in text
    manual = (ROOT / "docs/commands.md").read_text()
    assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []
    assert re.fullmatch(rb"twite \d+\.\d+\.\d+\n", twite(f"{command} --version").stdout)


@pytest.mark.unsanitized
def test_the_library_exports_its_headers_and_needs_only_the_c_library():
    headers = "".join(path.read_text() for path in (ROOT / "include/twite").iterdir())
    declared = set(re.findall(r"TWITE_API [\w *]+?(twite_\w+)\(", headers))
    library = BUILD / "libtwite.so"
    exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    assert set(exported.split()) == declared
    needed = re.findall(r"NEEDED.*\[([a-z]+)", output_of("readelf", "--dynamic", library))
    assert set(needed) <= {"libc", "libm", "libpthread", "ld"}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name", ["library", "fft", "arithmetic", "image-library", "roofline", "offload"]
)
def test_the_example_in_the_manual_runs(name):
    page = (ROOT / f"docs/{name}.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    flags = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-Wall", "-Werror"]
    output_of("cc", "example.c", *flags, "-ltwite", "-lm", "-o", "example")
    assert output_of("./example") == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]


def test_the_guide_runs_as_printed():
    page = (ROOT / "docs/guide.md").read_text()
    receiver = "rtl_sdr() { twite synth -o - --output-format raw --dtype cu8 --samples 5M; }\n"
    script = receiver + "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], env=environment, check=True, capture_output=True)
    header, _ = read_fil("obs.fil")
    assert (header["nifs"], header["nbits"], header["tsamp"]) == (1, 8, pytest.approx(64e-6))
    assert np.load("flags.npy")[..., (1405 - 1384) * 32].all()
    assert read_fil("hydrogen.fil")[1].shape == (2, 1, 1024)
    assert all(Path(f"{name}.png").exists() for name in ("look", "clean", "hydrogen"))
