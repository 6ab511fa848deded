import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import ROOT
from meters import build_nvml

RELEASE = "6e1bc8c"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A case of a sampled test is slow unless it is the first with some value of a parameter. Three
    seeds count as one value."""
    seen = set()
    for item in items:
        if item.get_closest_marker("sampled"):
            values = {
                (item.function, name, repr(value // 3 if name == "seed" else value))
                for name, value in item.callspec.params.items()
            }
            if values <= seen:
                item.add_marker("slow")
            seen |= values


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(2024)


@pytest.fixture
def radio():
    """The folder of real recordings."""
    if not os.environ.get("TWITE_TEST_DATA"):
        pytest.skip("TWITE_TEST_DATA does not name a folder of real recordings")
    return Path(os.environ["TWITE_TEST_DATA"]) / "radio"


@pytest.fixture
def images():
    """The folder of real image files."""
    if not os.environ.get("TWITE_TEST_DATA"):
        pytest.skip("TWITE_TEST_DATA does not name a folder of real images")
    return Path(os.environ["TWITE_TEST_DATA"]) / "images"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released commit's files."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode != 0:
        pytest.skip(f"the released manual is in commit {RELEASE}, which this checkout lacks")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    return folder


@pytest.fixture(params=["today", "released"])
def manual(request):
    """A folder with README.md, docs and examples, whose programs must run on today's build."""
    return ROOT if request.param == "today" else request.getfixturevalue("released")


@pytest.fixture(scope="session")
def _nvml_folder(tmp_path_factory):
    return build_nvml(tmp_path_factory.mktemp("nvml"))


@pytest.fixture
def stand_in_nvml(_nvml_folder, monkeypatch):
    """Hides the machine's NVIDIA cards, which --sysfs-root does not."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(_nvml_folder), prepend=":")
