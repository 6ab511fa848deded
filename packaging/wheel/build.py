"""Makes the wheel that has the command and needs only glibc. `make wheel` runs this.

Usage: build.py PARTS OUTPUT, where build-libraries has worked in the folder PARTS.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import auditwheel.main
import auditwheel.policy
from auditwheel.libc import Libc
from elftools.elf.elffile import ELFFile

HERE = Path(__file__).resolve().parent
GLIBC = re.compile(r"(lib(c|m|mvec|dl|rt|pthread)|ld-linux[\w-]*)\.so\.\d+")


def reviewed_libraries() -> dict[str, str]:
    """The package of each library in libraries.txt."""
    rows = [line.split() for line in (HERE / "libraries.txt").read_text().splitlines()]
    return {row[0]: row[1] for row in rows if row and row[0] != "#"}


def gather_licences(built: Path, folder: Path) -> None:
    """Copies each package's licence, and notes the source package that it comes from."""
    folder.mkdir()
    for file in HERE / "NOTICE", HERE / "libraries.txt", "/usr/share/common-licenses/LGPL-2.1":
        shutil.copy(file, folder)
    sources = []
    for package in sorted({*reviewed_libraries().values(), "fonts-dejavu-core"}):
        name = package.removeprefix("source:")
        if name != package:
            shutil.copy(built / name, folder)
            source = (built / f"{name}.source").read_text()
        else:
            shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
            query = ["dpkg-query", "--show", "-f", "${source:Package} ${source:Version}\n", name]
            source = subprocess.check_output(query, text=True)
        sources.append(f"{name}: {source.splitlines()[0]}\n")
    (folder / "sources.txt").write_text("".join(sources))


def build(prefix: Path, licences: Path, folder: Path) -> Path:
    options = {
        "TWITE_COMMANDS": "ON",
        "TWITE_WHEEL_LICENSES": licences,
        # CMake would take Debian's builds, since pkg-config names the system's folder first.
        "pkgcfg_lib_IMAGE_LIBRARIES_tiff": prefix / "lib/libtiff.so",
        "pkgcfg_lib_IMAGE_LIBRARIES_cfitsio": prefix / "lib/libcfitsio.so",
        "pkgcfg_lib_FITS_cfitsio": prefix / "lib/libcfitsio.so",
        "pkgcfg_lib_IO_LIBRARIES_archive": prefix / "lib/libarchive.so",
    }
    settings = [f"--config-settings=cmake.define.{name}={value}" for name, value in options.items()]
    settings.append(f"--config-settings=build-dir={prefix.parent / 'twite'}")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    environment = {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
        **os.environ,
        "MAKEFLAGS": "",
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
    }
    command = [*pip, "wheel", "--no-deps", f"--wheel-dir={folder}", *settings, str(HERE.parents[1])]
    subprocess.run(command, env=environment, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def vendor(wheel: Path, prefix: Path, folder: Path) -> Path:
    """Runs auditwheel. Its policies expect every system to have zlib, expat, X11 and more, and it
    has no option to bundle those. So it is given the same policies with glibc alone in that list.
    """
    files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(files[Libc.GLIBC].read_text())
    for policy in policies:
        policy["lib_whitelist"] = list(filter(GLIBC.fullmatch, policy["lib_whitelist"]))
    folder.mkdir()
    files[Libc.GLIBC] = folder / "policies.json"
    files[Libc.GLIBC].write_text(json.dumps(policies))

    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(prefix / "lib")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # For patchelf.
    sys.argv = ["auditwheel", "repair", "--strip", f"--wheel-dir={folder}", str(wheel)]
    if auditwheel.main.main():
        sys.exit("auditwheel could not bundle the libraries")
    (repaired,) = folder.glob("*.whl")
    return repaired


def faults(wheel: Path) -> list[str]:
    """Where the wheel's libraries differ from the reviewed ones, or it needs one that it lacks."""
    needed: set[str] = set()
    with zipfile.ZipFile(wheel) as archive:
        paths = [path for path in archive.namelist() if not path.endswith("/")]
        for content in map(archive.read, paths):
            if content.startswith(b"\x7fELF"):
                for segment in ELFFile(io.BytesIO(content)).iter_segments("PT_DYNAMIC"):
                    needed |= {tag.needed for tag in segment.iter_tags("DT_NEEDED")}
    files = {Path(path).name for path in paths if path.startswith("twite.libs/")}
    outside = {file for file in needed - files if not GLIBC.fullmatch(file)}
    bundled = {re.sub(r"(-[0-9a-f]{8})?\.so.*", "", file) for file in files}
    reviewed = reviewed_libraries().keys()
    return [
        *(f"{file} is needed from the system" for file in sorted(outside)),
        *(f"{name} is in the wheel, but not reviewed" for name in sorted(bundled - reviewed)),
        *(f"{name} is listed, but not in the wheel" for name in sorted(reviewed - bundled)),
    ]


def main() -> None:
    parts, output = (Path(argument).resolve() for argument in sys.argv[1:])
    prefix = parts / "prefix"
    for old in output.glob("*.whl"):
        old.unlink()
    print("Building the wheel", flush=True)
    with tempfile.TemporaryDirectory(dir=parts) as name:
        work = Path(name)
        gather_licences(prefix / "licenses", work / "licenses")
        plain = build(prefix, work / "licenses", work / "plain")
        wheel = vendor(plain, prefix, work / "vendored")
        if found := faults(wheel):
            sys.exit("\n".join([*found, f"See {HERE / 'libraries.txt'}"]))
        output.mkdir(exist_ok=True)
        print(os.path.relpath(shutil.move(wheel, output)))


if __name__ == "__main__":
    main()
