"""Each way to install runs the main job, outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import vdif_files
from command import BUILD, ROOT, twite
from oracle import read_fil

pytestmark = pytest.mark.unsanitized

TONE = "synth --samples 32Mi --rate 1G --tone 125M:2"
EXAMPLE = "examples/strongest_line.c"


def run(*command, stdin=None, cwd=None, **variables):
    environment = {**os.environ, "MAKEFLAGS": "", **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run(
        command, stdin=stdin, cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_with_cmake(source, *options):
    run("cmake", "-S", source, "-B", "made", *options)
    run("cmake", "--build", "made", "--parallel", str(len(os.sched_getaffinity(0))))


def assert_program_finds_the_tone(program, **variables):
    twite(f"{TONE} -o tone.raw --output-format raw --force")
    with open("tone.raw", "rb") as samples:
        assert run(program, stdin=samples, **variables) == "125.000 MHz\n"


def assert_command_finds_the_tone(command):
    run(command, *TONE.split(), "-o", "tone.dada")
    run(command, "spectrum", "tone.dada", "-o", "tone.npy", "--channels", "262144")
    assert np.load("tone.npy").argmax() == 65536


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed, and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.glob("**/libtwite.a")).parent


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "twite"
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".git"))


def test_the_command_runs_and_finds_its_modules(prefix):
    assert_command_finds_the_tone(prefix / "bin/twite")
    np.save("rows.npy", np.ones((1, 1024), np.complex64))
    run(prefix / "bin/twite", "fft", "rows.npy", "-o", "bins.npy", "--device", "fpga-sim")
    assert np.load("bins.npy")[0, 0] == 1024


def test_the_libraries_have_sonames_and_no_path_of_the_build(libraries):
    for name in "libtwite", "libtwite-io", "libtwite-mpi", "libtwite_fftw3":
        dynamic = run("readelf", "--dynamic", libraries / f"{name}.so")
        assert f"[{name}.so.0]" in dynamic
        assert str(BUILD) not in dynamic


def test_the_examples_build_with_find_package(manual, prefix):
    examples = next(prefix.glob("**/examples")) if manual == ROOT else manual / "examples"
    build_with_cmake(examples, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_program_finds_the_tone("made/strongest_line")
    assert run("made/convolve") == "1 5 10 10 5 1\n"


def test_fftws_names_are_installed_apart_and_lead_to_the_drop_in(prefix, libraries):
    own = libraries / "twite-fftw"
    assert all(
        own in path.parents
        for path in prefix.rglob("*")
        if path.name.startswith(("fftw3", "libfftw3"))
    )
    assert (own / "lib/libfftw3f.so").resolve() == (libraries / "libtwite_fftw3.so").resolve()
    assert (own / "include/fftw3.h").exists()


def test_the_examples_of_a_source_and_a_sink(prefix):
    build_with_cmake(next(prefix.glob("**/examples")), f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run("made/own_source", "tone.fil") == "100 spectra, 163840 samples lost\n"
    header, values = read_fil("tone.fil")
    assert header["fch1"] + header["foff"] * values[-1].argmax() == pytest.approx(1420)
    twite(f"{TONE} -o tone.dada")
    assert run("made/own_sink", "tone.dada") == "0.0000 s: 125.000 MHz\n0.0168 s: 125.000 MHz\n"


def test_a_program_turns_vdif_into_a_filterbank_through_pkg_config(libraries, rng):
    query = ["pkg-config", "--cflags", "--libs", "twite-io"]
    flags = run(*query, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
    run("cc", ROOT / "examples/to_filterbank.c", *flags, "-o", "program")
    path = vdif_files.save(vdif_files.record(rng, 100, threads=(0, 1))[0])
    printed = run("./program", path, "c.fil", "freq", "1.4G", LD_LIBRARY_PATH=libraries)
    assert printed == "47 spectra from 1399.744 MHz\n"
    twite(f"spectrum {path} -o command.fil --freq 1.4G --taps 4 --tsamp 1ms")
    assert Path("c.fil").read_bytes() == Path("command.fil").read_bytes()


def write_mpi_example(manual):
    """Returns what it prints."""
    page = (manual / "docs/mpi.md").read_text()
    Path("ring.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    return re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]


def write_project(*lines):
    start = ["cmake_minimum_required(VERSION 3.16)", "project(user C)"]
    Path("CMakeLists.txt").write_text("\n".join([*start, *lines, ""]))


def test_every_target_of_the_cmake_package_links(manual, prefix):
    printed = write_mpi_example(manual)
    sources = {
        "static": manual / EXAMPLE,
        "mpi": "ring.c",
        "mpi_static": "ring.c",
        "fftw3": "plan.c",
    }
    Path("plan.c").write_text("#include <fftw3.h>\nint main(void) { return !fftw_malloc(8); }\n")
    write_project(
        "find_package(twite REQUIRED)",
        *(f'add_executable({name} "{file}")' for name, file in sources.items()),
        *(f"target_link_libraries({name} twite::{name})" for name in sources),
    )
    build_with_cmake(".", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_program_finds_the_tone("made/static")
    assert run("made/mpi") == run("made/mpi_static") == printed
    assert not run("made/fftw3")


@pytest.mark.parametrize("linking", [(), ("--static",)])
def test_programs_build_with_pkg_config(manual, libraries, linking):
    printed = write_mpi_example(manual)
    for name, file in ("twite", manual / EXAMPLE), ("twite-mpi", "ring.c"):
        query = ["pkg-config", "--cflags", "--libs", *linking, name]
        flags = run(*query, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
        run("cc", file, *linking, *flags, "-o", name)
    assert_program_finds_the_tone("./twite", LD_LIBRARY_PATH=libraries)
    assert run("./twite-mpi", LD_LIBRARY_PATH=libraries) == printed


def test_the_manual_page_has_every_option_and_no_fault(prefix):
    page = prefix / "share/man/man1/twite.1"
    groff = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbu", page], capture_output=True)
    assert (groff.returncode, groff.stderr) == (0, b"")
    words = " ".join(groff.stdout.decode().split())
    for command in completions(prefix, "twite ")[2:]:
        assert " ".join(twite(f"{command} --help").stdout.decode().split()[1:]) in words


def completions(prefix, line):
    words = line.split(" ")
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
        '_twite "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    )
    file = prefix / "share/bash-completion/completions/twite"
    path = f"{prefix}/bin:{os.environ['PATH']}"
    return run("bash", "-c", script, file, *words, PATH=path).split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("twite s", "spectrum synth send"),
        ("twite spectrum --ou", "--output --output-format"),
        ("twite spectrum --arith ", "f32 q15"),
        ("twite spectrum --window ha", "hann hamming"),
        ("twite image in.png out.png c", "canny corners"),
        ("twite image in.png -o out.png --force c", "canny corners"),
        ("twite image --threads 2 c", ""),
        ("twite image --force in.png c", ""),
        ("twite bench o", "offload"),
        ("twite spectrum obs", ""),
        ("twite energy -- ls --", ""),
    ],
)
def test_completion(prefix, line, expected):
    assert completions(prefix, line) == expected.split()


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this system has no dpkg")
@pytest.mark.slow
def test_the_deb_runs_and_depends_on_what_it_links():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (deb,) = Path().glob("twite_*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for library in "c6", "cairo", "json-c", "erfa", "expat", "archive", "tiff", "cfitsio":
        assert f"lib{library}" in depends
    assert not re.search("fftw|twite|-dev", depends)
    run("dpkg-deb", "--extract", deb, "root")
    assert_command_finds_the_tone("root/usr/bin/twite")


@pytest.mark.slow
def test_fetch_content_gives_the_core_library_alone(source):
    page = (ROOT / "docs/install.md").read_text()
    recipe = re.search(r"```cmake\n(include\(FetchContent.*?)```", page, re.DOTALL)[1]
    write_project(
        f'add_executable(my_program "{ROOT / EXAMPLE}")',
        recipe.replace("path/to/twite", f'"{source}"'),
    )
    build_with_cmake(".", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
    assert_program_finds_the_tone("made/my_program")
    assert {file.name.split(".")[0] for file in Path("made").glob("**/lib*")} == {"libtwite"}
    run("cmake", "--install", "made", "--prefix", "installed")
    assert not Path("installed").exists()


MAIN_JOB = """
import json, numpy as np, twite
samples = (50 * np.cos(np.pi / 4 * np.arange(1 << 20))).astype(np.int8)
print(json.dumps([int(twite.spectrum(samples, channels=262144).argmax()), twite.__file__]))
"""


def install_with_pip(source, **variables):
    """Into ./venv, with numpy alone. Returns the names of the wheel's files."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run(*pip, "wheel", source, CMAKE_BUILD_PARALLEL_LEVEL=len(os.sched_getaffinity(0)), **variables)
    (wheel,) = Path().glob("twite-*-cp311-abi3-linux_*.whl")
    assert sorted(file.name.split("-")[0] for file in Path().glob("*.whl")) == ["numpy", "twite"]
    names = zipfile.ZipFile(wheel).namelist()
    assert {"twite/py.typed", "twite/_core.pyi"} <= set(names)
    assert all(name.startswith("twite") for name in names)
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(*pip, "--python", "venv/bin/python", "install", "--no-index", "--find-links", ".", wheel)
    peak, file = json.loads(run("venv/bin/python", "-I", "-c", MAIN_JOB))
    assert peak == 65536
    assert Path(file).is_relative_to(Path("venv").resolve())
    return names


@pytest.mark.slow
def test_pip_builds_the_readers_where_their_libraries_are(source):
    assert "twite/_files.abi3.so" in install_with_pip(source)
    twite(f"{TONE} -o tone.dada")
    job = "import twite; twite.open('tone.dada').spectrum(output='python.fil')"
    run("venv/bin/python", "-I", "-c", job)
    twite("spectrum tone.dada -o command.fil")
    assert Path("python.fil").read_bytes() == Path("command.fil").read_bytes()


WITHOUT_READERS = """
import numpy as np, twite
assert twite.fft.fft(np.ones(8))[0] == 8
assert (twite.image.gaussian(np.full((9, 9), 7, np.uint8), sigma=1) == 7).all()
for function in twite.open, twite.load:
    try:
        function("obs.vdif")
    except ImportError as error:
        print(error)
"""


@pytest.mark.slow
def test_with_only_a_compiler_pip_builds_the_rest_and_open_names_the_packages(source):
    names = install_with_pip(source, PKG_CONFIG_LIBDIR=Path.cwd(), PKG_CONFIG_PATH="")
    assert "twite/_files.abi3.so" not in names
    from_open, from_load = run("venv/bin/python", "-I", "-c", WITHOUT_READERS).splitlines()
    assert from_open == from_load
    packages = "pkg-config libjson-c-dev liberfa-dev libexpat1-dev libarchive-dev zlib1g-dev"
    packages += " libcairo2-dev"
    assert from_open.endswith(f"apt-get install {packages}")
