import os
from pathlib import Path

import numpy as np
import pytest
from meters import build_nvml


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
def _nvml_folder(tmp_path_factory):
    return build_nvml(tmp_path_factory.mktemp("nvml"))


@pytest.fixture
def stand_in_nvml(_nvml_folder, monkeypatch):
    """Hides the machine's NVIDIA cards, which --sysfs-root does not."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(_nvml_folder), prepend=":")
