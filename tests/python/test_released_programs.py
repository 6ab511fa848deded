"""A name that the released manual shows still works, unless CHANGELOG.md says what replaces it.

The released manual's programs run in the tests that take the fixture `manual`.
"""

import re

import pytest
from command import ROOT, twite
from test_project import COMMANDS, LIBRARIES, exported_by


def words_in(*paths):
    return {word for path in paths for word in re.findall(r"-*\w[\w-]*", path.read_text())}


def announced():
    breaks = re.findall(
        r"^### Breaks\n(.*?)(?=^#|\Z)", (ROOT / "CHANGELOG.md").read_text(), re.S | re.M
    )
    return set(re.findall(r"`(-*\w[\w-]*)", "".join(breaks)))


def test_every_option_stays(released):
    shown = {word for word in words_in(released / "docs/commands.md") if word.startswith("--")}
    helps = "".join(twite(f"{command} --help").stdout.decode() for command in COMMANDS)
    assert len(shown) > 60
    assert shown - set(re.findall(r"--[\w-]+", helps)) - announced() == set()


@pytest.mark.unsanitized
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_call_that_the_manual_shows_stays(released, library):
    shown = words_in(released / f"packaging/symbols/{library}.txt")
    # The drop-in's calls are in FFTW's manual. Ours names the headers as its reference.
    if library != "libtwite_fftw3":
        shown &= words_in(*released.glob("docs/*.md"), *released.glob("include/*/*.h"))
    assert len(shown) > 30
    assert shown - exported_by(f"{library}.so") - announced() == set()
