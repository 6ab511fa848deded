"""The docstrings, the manual's page and the examples."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import BUILD
from command import twite as run_command

import twite


def output_of_python(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


@pytest.mark.parametrize("module", [twite, twite.fft, twite.image])
def test_every_public_name_has_a_docstring_whose_examples_hold(module):
    runner = doctest.DocTestRunner()
    for name in module.__all__:
        thing = getattr(module, name)
        assert inspect.getdoc(thing), name
        if thing is getattr(np.fft, name, None):  # Its examples are numpy's to keep.
            continue
        for test in doctest.DocTestFinder(recurse=False).find(thing, globs={"np": np, name: thing}):
            assert runner.run(test).failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_python_runs(manual, page):
    run_command("synth -o obs.dada --samples 4Mi")
    blocks = re.findall(r"```python\n(.*?)```", (manual / page).read_text(), re.DOTALL)
    assert blocks
    Path("page.py").write_text("".join(blocks))
    printed = re.findall(r"print\(.*\)  # (.*)", "".join(blocks))
    assert output_of_python("page.py").splitlines()[: len(printed)] == printed


def test_the_examples(manual):
    run_command("synth -o obs.dada --samples 1Mi --rate 512M --tone 100M:20")
    assert (
        output_of_python(manual / "examples/recording.py", "obs.dada") == "stream 0: channel 100\n"
    )
    assert output_of_python(manual / "examples/scipy_backend.py") == "delay: 4321\n"
    assert output_of_python(manual / "examples/shapes.py").splitlines()[:2] == [
        "edges across the middle row: [299, 1499]",
        "corners: [[300, 200], [300, 799], [1499, 200], [1499, 799]]",
    ]
