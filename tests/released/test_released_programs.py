"""A name that the released manual shows still works, unless CHANGELOG.md says what replaces it.

The released manual's programs run in the tests that take the fixture `manual`.
"""

import ast
import json
import re

import pytest
from command import ROOT, twite
from test_project import exported_by

# From the released `twite COMMAND --help`.
RELEASED_OPTIONS = json.loads((ROOT / "tests/released/options.json").read_text())


def words_in(*paths):
    return {word for path in paths for word in re.findall(r"-*\w[\w-]*", path.read_text())}


def announced():
    """The names in the bold opening of each break, and not those of its upgrade step."""
    changelog = (ROOT / "CHANGELOG.md").read_text()
    breaks = "".join(re.findall(r"^### Breaks\n(.*?)(?=^#|\Z)", changelog, re.S | re.M))
    openings = re.findall(r"^- \*\*(.*?)\*\*", breaks, re.S | re.M)
    return set(re.findall(r"`(-*\w[\w-]*)", " ".join(openings)))


@pytest.mark.parametrize("command", RELEASED_OPTIONS)
def test_every_option_stays(command):
    today = re.findall(r"--[\w-]+", twite(f"{command} --help").stdout.decode())
    assert set(RELEASED_OPTIONS[command].split()) - set(today) - announced() == set()


@pytest.mark.unsanitized
@pytest.mark.parametrize("module", ["__init__", "fft/__init__", "image"])
def test_every_name_of_the_package_stays(released, module):
    def public_names(folder):
        source = (folder / f"python/twite/{module}.py").read_text()
        return set(ast.literal_eval(re.search(r"__all__ = (\[.*?\])", source, re.S)[1]))

    assert public_names(released) - public_names(ROOT) - announced() == set()


@pytest.mark.unsanitized
@pytest.mark.parametrize("library", ["libtwite", "libtwite-mpi", "libtwite_fftw3"])
def test_every_call_that_the_manual_shows_stays(released, library):
    shown = words_in(released / f"packaging/symbols/{library}.txt")
    # The drop-in's calls are in FFTW's manual. Ours names the headers as its reference.
    if library != "libtwite_fftw3":
        shown &= words_in(*released.glob("docs/*.md"), *released.glob("include/*/*.h"))
    assert len(shown) > 30
    assert shown - exported_by(f"{library}.so") - announced() == set()
