"""Our fftw3.h beside the system's, and programs that ask for FFTW and get Twite."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from command import BUILD, ROOT

pytestmark = pytest.mark.unsanitized

PREFIX = BUILD / "twite-fftw"
EXAMPLE = re.search(r"```c\n(.*?)```", (ROOT / "docs/fftw.md").read_text(), re.DOTALL)[1]


def run(*command, **variables):
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def assert_runs_on_twite(program, **variables):
    assert run(program, TWITE_FFTW_TRACE="trace", **variables) == "bin 2 is 4\n"
    assert "float r2c 8" in Path("trace").read_text()


def test_every_type_and_constant_is_the_systems():
    exports = (ROOT / "packaging/symbols/libtwite_fftw3.txt").read_text().split()
    # FFTW 3.3.10 lacks copy_plan.
    names = [name for name in exports if name.startswith("fftw") and "copy_plan" not in name]
    constants = set(re.findall(r"FFTW_[A-Z]\w+", (PREFIX / "include/fftw3.h").read_text()))
    constants -= {"FFTW_REAL", "FFTW_NO_Complex"}
    lines = [f"puts(typeid(&{name}).name());" for name in names]
    lines += [f'printf("%g\\n", double({name}));' for name in sorted(constants)]
    lines += [
        f'printf("%zu\\n", offsetof(fftw_iodim{w}, {f}));' for w in ("", 64) for f in ("is", "os")
    ]
    start = "#include <fftw3.h>\n#include <typeinfo>\nint main() {\n"
    Path("types.cpp").write_text(start + "\n".join([*lines, "}"]))
    printed = []
    for flags in [], [f"-I{PREFIX}/include", "-Wall", "-Wextra", "-Werror"]:
        run("c++", "types.cpp", *flags, "-o", "types")
        printed.append(run("./types"))
    theirs = re.sub(r"\d+fftw_(?:r2r_)?(kind|iodim64|iodim)_do_not_use_me", r"<\1>", printed[0])
    assert re.sub(r"\d+twite_fftw_(kind|iodim64|iodim)", r"<\1>", printed[1]) == theirs


def test_c_gets_its_own_complex_numbers_after_complex_h():
    Path("own.c").write_text(
        "#include <complex.h>\n#include <fftw3.h>\nfftwf_complex one = 1 + I;\n"
    )
    run("cc", "-c", "own.c", f"-I{PREFIX}/include", "-std=c99", "-Wall", "-Wpedantic", "-Werror")
    assert Path("own.o").exists()


@pytest.mark.parametrize(
    ("finding", "target"),
    [
        ("find_package(FFTW3f 3.3 REQUIRED)", "FFTW3::fftw3f"),
        (
            "find_package(PkgConfig)\npkg_check_modules(F REQUIRED IMPORTED_TARGET fftw3f)",
            "PkgConfig::F",
        ),
        ("find_library(F fftw3f)\nfind_path(H fftw3.h)\ninclude_directories(${H})", "${F}"),
    ],
)
def test_a_cmake_project_that_asks_for_fftw_gets_twite(finding, target):
    Path("example.c").write_text(EXAMPLE)
    start = "cmake_minimum_required(VERSION 3.16)\nproject(user C)"
    end = f"add_executable(example example.c)\ntarget_link_libraries(example {target})"
    Path("CMakeLists.txt").write_text("\n".join([start, finding, end, ""]))
    run("cmake", "-S", ".", "-B", "made", f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", "made")
    assert_runs_on_twite("made/example")


def test_pkg_config_and_the_library_path_give_twite():
    Path("example.c").write_text(EXAMPLE)
    flags = run(
        "pkg-config", "--cflags", "--libs", "fftw3f", PKG_CONFIG_PATH=PREFIX / "lib/pkgconfig"
    )
    run("cc", "example.c", *flags.split(), "-o", "ours")
    assert_runs_on_twite("./ours")
    Path("trace").unlink()
    run("cc", "example.c", "-lfftw3f", "-o", "theirs")
    assert_runs_on_twite("./theirs", LD_LIBRARY_PATH=PREFIX / "lib")
