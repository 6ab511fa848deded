"""Runs the twite command."""

import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TWITE_BUILD", ROOT / "build"))
TWITE = str(BUILD / "twite")


def words(arguments):
    return [TWITE, *(shlex.split(arguments) if isinstance(arguments, str) else map(str, arguments))]


def attempt(arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    result = subprocess.run(words(arguments), **options)
    result.stderr = result.stderr.decode()
    return result


def twite(arguments, **options):
    result = attempt(arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def report(arguments, **options):
    return json.loads(twite(f"{arguments} --json", **options).stdout)


def start(arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(words(arguments), **{**pipes, **options})


def with_twite_on_the_path():
    """An environment for scripts."""
    return {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}


def folder_content():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def assert_refused(arguments, status, *phrases, **options):
    """One line that holds every phrase, and no file made or changed."""
    before = folder_content()
    result = attempt(arguments, **options)
    assert result.returncode == status, result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith("twite: ")
    for phrase in phrases:
        assert phrase in line
    assert not result.stdout
    assert folder_content() == before


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def run_script(script):
    receiver = "rtl_sdr() { twite synth -o - --output-format raw --dtype cu8 --samples 5M; }\n"
    subprocess.run(["sh", "-ec", receiver + script], env=with_twite_on_the_path(), check=True)


def run_guide(name, stand_ins=""):
    page = (ROOT / "docs" / name).read_text()
    run_script("\n".join([stand_ins, *re.findall(r"```sh\n(.*?)```", page, re.DOTALL)]))
