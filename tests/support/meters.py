"""Trees that stand for /sys, with meters in them."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from command import ROOT, attempt

RANGE = 262143328850


def put(path, value):
    """By a rename, so that no reader sees half of it."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    draft.write_text(f"{value}\n")
    draft.replace(path)
    return path


def folder(path, **files):
    for name, value in files.items():
        put(Path(path, name), value)
    return Path(path)


def zone(entry, name, microjoules=10**9, wrap=RANGE, root="sys"):
    """Returns its counter."""
    place = Path(root, "class/powercap", entry)
    return folder(place, name=name, energy_uj=microjoules, max_energy_range_uj=wrap) / "energy_uj"


def chip(number, name, **files):
    return folder(f"sys/class/hwmon/hwmon{number}", name=name, **files)


def battery(name="BAT0", status="Discharging", **files):
    return folder(f"sys/class/power_supply/{name}", type="Battery", status=status, **files)


@contextmanager
def advancing_rapl(root, watts):
    """Keeps a tree under `root` whose one package draws `watts`, in steps of a few milliseconds."""
    counter = zone("intel-rapl:0", "package-0", 0, root=root)
    put(Path(root, "devices/system/cpu/cpu0/cpufreq/scaling_governor"), "performance")
    start, done = time.monotonic(), threading.Event()

    def advance():
        while not done.wait(0.002):
            put(counter, round(1e6 * watts * (time.monotonic() - start)) % RANGE)

    thread = threading.Thread(target=advance)
    thread.start()
    try:
        yield counter
    finally:
        done.set()
        thread.join()


def build_nvml(place):
    source = ROOT / "tests/support/nvml.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", source, "-o", place / "libnvidia-ml.so.1"], check=True
    )
    return place


def setting(values):
    """A shell script that gives files new values."""
    return "".join(f"echo {value} >next; mv next {path}; " for path, value in values.items())


def measure(script="true", flags="--idle 0", **options):
    """The report on a shell script, with its domains by name."""
    words = ["energy", "--sysfs-root", "sys", "--json", *flags.split(), "--", "sh", "-c", script]
    result = attempt(words, **options)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stderr)
    report["domains"] = {domain["name"]: domain for domain in report["domains"]}
    return report


def counted(report):
    return [name for name, domain in report["domains"].items() if domain["in_total"]]
