"""How `twite energy` treats the command that it runs."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from command import BUILD, ROOT, assert_refused, attempt, start, twite, wait_until
from meters import chip

pytestmark = pytest.mark.usefixtures("stand_in_nvml")
ENERGY = "energy --sysfs-root sys"


def test_without_a_meter_the_command_runs_and_no_idle_time_is_spent():
    Path("sys").mkdir()
    result = twite(f"{ENERGY} --idle 1h --plot power.png -o report.json --json -- sleep 0.05")
    report = json.loads(Path("report.json").read_text())
    assert report["seconds"] >= 0.05
    assert {report[key] for key in ("joules", "watts", "idle_watts", "dynamic_joules")} == {None}
    assert result.stderr.splitlines() == [f"twite: {note}" for note in report["notes"]]
    assert sorted(os.listdir()) == ["report.json", "sys"]
    why, seconds = twite(f"{ENERGY} -- true").stderr.splitlines()
    assert "no meter found" in why
    assert seconds.startswith("seconds: ")


def test_the_command_keeps_its_streams_words_and_status():
    chip(0, "power_meter", power1_average=20 * 10**6)
    script = """sh -c 'cat; echo "$@" >&2; exit 7' sh --json -- --help"""
    result = attempt(f"{ENERGY} --idle 0 -- {script}", input=b"\0data")
    assert (result.returncode, result.stdout) == (7, b"\0data")
    assert result.stderr.startswith("--json -- --help\ndomain ")
    assert re.search(r"\ntotal +[\d.e-]+ +20 +- +-\n", result.stderr)


def test_a_command_that_cannot_run_ends_as_in_a_shell():
    Path("data").touch()
    assert_refused(f"{ENERGY} -o report -- no-such-command", 127, "no-such-command", "No such")
    assert_refused(f"{ENERGY} -- ./data", 126, "./data", "Permission denied")


@pytest.mark.parametrize("name", ["KILL", "PIPE", "INT"])
def test_death_by_a_signal_is_reported_and_repeated(name):
    def as_from_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    result = attempt(f"{ENERGY} --json -- sh -c 'kill -{name} $$'", preexec_fn=as_from_a_terminal)
    number = signal.Signals[f"SIG{name}"]
    assert (result.returncode, json.loads(result.stderr)["exit_status"]) == (-number, 128 + number)


@pytest.mark.parametrize("ignored", [[], ["INT", "TERM", "HUP", "PIPE", "CHLD"]])
def test_the_command_inherits_signals_and_files_as_if_run_directly(ignored):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        for name in ignored:
            signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_IGN)

    chip(0, "power_meter", power1_average=20 * 10**6)
    for probe in "env --list-signal-handling true", "ls /proc/self/fd":
        direct = subprocess.run(probe.split(), preexec_fn=prepare, capture_output=True, check=True)
        result = twite(f"{ENERGY} --idle 0 --force -o report -- {probe}", preexec_fn=prepare)
        assert (result.stdout, result.stderr) == (direct.stdout, direct.stderr.decode())


def test_a_signal_is_passed_on_and_the_command_decides():
    script = "trap 'exit 3' TERM; touch ready; while sleep 0.02; do :; done"
    process = start([*ENERGY.split(), "--json", "--", "sh", "-c", script])
    wait_until(Path("ready").exists)
    process.terminate()
    assert json.loads(process.communicate(timeout=60)[1])["exit_status"] == process.returncode == 3


def test_a_signal_in_the_idle_time_keeps_the_command_from_running():
    chip(0, "power_meter", power1_average=20 * 10**6)
    process = start(f"{ENERGY} --idle 1h -o report -- touch ran")
    wait_until(Path("report.part").exists)
    process.terminate()
    process.communicate(timeout=60)
    assert (process.returncode, os.listdir()) == (-signal.SIGTERM, ["sys"])


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("", "needs -- COMMAND"),
        ("touch ran", "a command follows --"),
        ("--list -- touch ran", "--list"),
        ("--volts 5 -- touch ran", "--log FILE"),
        ("--idle -1 -- touch ran", "--idle"),
        ("--scale 1000 -- touch ran", "DOMAIN=FACTOR"),
        ("--scale nothing=2 -- touch ran", "--scale: no domain"),
        ("--plot power.gif -- touch ran", "power.gif"),
        ("--log kept -- touch ran", "FIFO"),
        ("--log kept --from 2 --to 1", "later"),
        ("--log kept --baud 9600", "not a serial device"),
        ("--log kept --time-unit W", "s, ms"),
    ],
)
def test_bad_usage_is_refused_before_the_command_runs(words, phrase):
    Path("kept").write_text("time (s),watts\n0,1\n1,1\n")
    assert_refused(f"{ENERGY} {words}", 2, phrase)


def test_no_file_is_replaced_by_accident():
    Path("kept").write_text("time (s),watts\n0,1\n1,1\n")
    assert_refused(f"{ENERGY} -o kept -- touch ran", 1, "--force")
    assert_refused(f"{ENERGY} --log kept -o kept --force", 2, "input")


@pytest.mark.unsanitized
def test_the_example_in_the_manual_measures():
    chip(0, "power_meter", power1_average=20 * 10**6)
    page = (ROOT / "docs/energy.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    paths = [f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}"]
    subprocess.run(["cc", "-Wall", "-Werror", "example.c", *paths, "-ltwite"], check=True)
    assert subprocess.check_output(["./a.out", "sys"]) == b"3 times, at 20.0 W\n"
