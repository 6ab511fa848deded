"""The wheel, in a minimal Debian that has only Python. `make test-wheel` runs these tests."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
import vdif_files
from astropy.io import fits
from command import BUILD, ROOT, twite, wait_until
from PIL import Image
from test_installation import run

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

SPECTRUM = "spectrum in.vdif --freq 1.4G --taps 4 --tsamp 1ms"


@pytest.fixture(scope="module")
def wheel():
    if not (BUILD / "wheel").exists():
        pytest.skip("there is no wheel; `make test-wheel` makes one")
    (file,) = (BUILD / "wheel").iterdir()
    return file


def inside(root, script, folder="/"):
    """The words that run a shell script in the bare system. Its /proc goes when the script ends."""
    enter = 'mount -t proc proc "$0/proc" && exec chroot "$0" env -i -C "$1" PATH="$2" sh -ec "$3"'
    return ["unshare", "--mount", "sh", "-c", enter, root, folder, "/venv/bin:/usr/bin", script]


@pytest.fixture(scope="module")
def root(wheel, tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    root = tmp_path_factory.mktemp("debian")
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    run("debootstrap", "--variant=minbase", "--include=python3-venv", release, root)
    version = run(*inside(root, "python3 --version")).split()[1]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    run(*pip, f"--python-version={version}", f"--dest={root}/wheels", "numpy")
    shutil.copy(wheel, root / "wheels")
    run(*inside(root, "python3 -m venv /venv; /venv/bin/pip install --no-index /wheels/*"))
    assert not any((root / path).exists() for path in ("etc/fonts", "usr/share/fonts", "bin/cc"))
    yield root
    shutil.rmtree(root)


@pytest.fixture
def bare(root, tmp_path, monkeypatch):
    """Starts a script in the bare system, in a folder that is also the test's."""
    folder = root / "tmp" / tmp_path.name
    folder.mkdir()
    monkeypatch.chdir(folder)

    def start(script):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(inside(root, script, f"/tmp/{folder.name}"), text=True, **pipes)

    return start


def output_of(process):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert "Fontconfig" not in errors
    return output


@pytest.fixture
def expected(bare, rng):
    """Writes in.vdif, and returns the filterbank that the checkout's command makes of it."""
    vdif_files.save(vdif_files.record(rng, 100, threads=(0, 1))[0])
    twite(f"{SPECTRUM} -o expected.fil")
    return Path("expected.fil").read_bytes()


def test_python_turns_vdif_into_a_filterbank(bare, expected):
    Path("job.py").write_text(
        "import twite\n"
        "twite.open('in.vdif', freq=1.4e9).spectrum(taps=4, tsamp=1e-3, output='out.fil')\n"
    )
    output_of(bare("python job.py"))
    assert Path("out.fil").read_bytes() == expected


@pytest.mark.parametrize(
    "options", ["-o out.fil", "-o out.fil --ranks 2", "-o - --output-format fil | cat >out.fil"]
)
def test_the_command_turns_vdif_into_a_filterbank(bare, expected, options):
    output_of(bare(f"twite {SPECTRUM} {options}"))
    assert Path("out.fil").read_bytes() == expected


@pytest.mark.usefixtures("expected")
def test_plots_have_text_in_the_wheels_font(bare):
    output_of(bare(f"for x in png pdf; do twite {SPECTRUM} -o $x.fil --plot plot.$x; done"))
    assert b"+DejaVuSans" in Path("plot.pdf").read_bytes()
    title = np.asarray(Image.open("plot.png").convert("L"))[:30]
    assert (title < 128).any()
    output_of(bare("""python -c 'import twite; twite.open("in.vdif").spectrum(plot="own.pdf")'"""))
    assert b"+DejaVuSans" in Path("own.pdf").read_bytes()


@pytest.mark.parametrize("compression", ["zlib", "jpeg", "lzma", "zstd", "webp", "fits"])
def test_compressed_images_are_read(bare, rng, compression):
    pixels = rng.integers(0, 256, (48, 64, 3), np.uint8)
    if compression == "fits":
        fits.CompImageHDU(pixels[..., 0]).writeto("in")
    else:
        tifffile.imwrite("in", pixels, compression=compression)
    output_of(bare("twite image in out.npy gaussian:sigma=1"))
    twite("image in expected.npy gaussian:sigma=1")
    assert Path("out.npy").read_bytes() == Path("expected.npy").read_bytes()


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz"])
def test_compressed_archives_are_read(bare, rng, compression):
    """With no programs on the PATH, since libarchive falls back on gzip and its like."""
    rng.integers(-100, 100, 1 << 16, np.int8).tofile("in.sigmf-data")
    described = {"core:datatype": "ri8", "core:sample_rate": 1e6, "core:version": "1.0.0"}
    Path("in.sigmf-meta").write_text(json.dumps({"global": described, "captures": []}))
    with tarfile.open(f"in.sigmf.{compression}", f"w:{compression}") as archive:
        for name in "in.sigmf-meta", "in.sigmf-data":
            archive.add(name, f"in/{name}")
    output_of(bare(f"PATH=/venv/bin twite spectrum in.sigmf.{compression} -o out.npy"))
    twite("spectrum in.sigmf-meta -o expected.npy")
    assert Path("out.npy").read_bytes() == Path("expected.npy").read_bytes()


def test_only_glibc_is_loaded_from_the_system(bare):
    """Python itself brings zlib and expat into the bare system, so running does not show this."""
    listed = output_of(bare("cd /venv/lib/*/site-packages/twite; ldd bin/twite bin/*.so *.so"))
    found = dict(re.findall(r"(\S+) => (\S+)", listed))
    outside = {name for name, path in found.items() if "/twite.libs/" not in path}
    assert outside == {"libc.so.6", "libm.so.6"}


def test_the_command_ends_as_the_native_one_does(bare):
    refused = bare("twite spectrum --no-such-option")
    assert refused.communicate()[1].startswith("twite: ")
    assert refused.returncode == 2
    waiting = bare("exec twite spectrum - --dtype ri8 --rate 1M -o out.fil")
    waiting.stdin.write("\0" * 8192)
    waiting.stdin.flush()
    wait_until(Path("out.fil.part").exists)
    waiting.send_signal(signal.SIGTERM)
    assert waiting.wait(60) == -signal.SIGTERM
    waiting.communicate()


def test_a_measured_program_inherits_nothing_from_python(bare):
    Path("show").write_text("grep SigIgn /proc/self/status; env | sort")
    measured, _ = bare("twite energy -- sh show").communicate()
    assert measured == output_of(bare("sh show"))


def test_each_library_comes_with_its_licence(wheel):
    archive = zipfile.ZipFile(wheel)
    texts = {Path(x).name: archive.read(x) for x in archive.namelist() if "/licenses/" in x}
    rows = [line.split() for line in texts["libraries.txt"].decode().splitlines() if line[0] != "#"]
    for name in "LICENSE", "LGPL-2.1", "fonts-dejavu-core", *(row[1] for row in rows):
        assert len(texts[name.removeprefix("source:")]) > 500


def test_a_library_that_is_not_reviewed_or_not_bundled_is_a_fault(wheel):
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile("changed.whl", "w") as new:
        for name in old.namelist():
            new.writestr(name.replace("/libz-", "/libjbig-"), old.read(name))
    job = "import build; print(*build.faults(build.Path('changed.whl')), sep='\\n')"
    faults = run(sys.executable, "-c", job, PYTHONPATH=ROOT / "packaging/wheel").splitlines()
    assert re.fullmatch(r"libz-\S+ is needed from the system", faults[0])
    assert faults[1:] == [
        "libjbig is in the wheel, but not reviewed",
        "libz is listed, but not in the wheel",
    ]
