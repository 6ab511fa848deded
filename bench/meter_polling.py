"""Measures the share of a core that `twite energy` takes to poll meters."""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from contenders import BUILD
from machine import cpu_name


def processor_seconds(root: Path, seconds: float) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    words = ["energy", "--sysfs-root", str(root), "--idle", "0", "--", "sleep", str(seconds)]
    subprocess.run([str(BUILD / "twite"), *words], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_polling(root: Path, seconds: float) -> None:
    """On the zones of two sockets, as ordinary files. The cost of starting is taken off."""
    zones = {
        f"intel-rapl:{socket}{suffix}": name
        for socket in range(2)
        for suffix, name in {
            "": f"package-{socket}",
            ":0": "core",
            ":1": "uncore",
            ":2": "dram",
        }.items()
    }
    for entry, name in zones.items():
        zone = root / "class/powercap" / entry
        zone.mkdir(parents=True)
        for file, value in ("name", name), ("energy_uj", 1), ("max_energy_range_uj", 262143328850):
            (zone / file).write_text(f"{value}\n")
    starting = min(processor_seconds(root, 0) for _ in range(5))
    share = (processor_seconds(root, seconds) - starting) / seconds
    print(f"polling {len(zones)} domains for {seconds:g} s: {share:.2%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polling-seconds", type=float, default=20)
    options = parser.parse_args()
    print(cpu_name())
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        time_polling(Path(folder, "sys"), options.polling_seconds)


if __name__ == "__main__":
    main()
