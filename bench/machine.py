"""Names the machine that gave a figure."""

from pathlib import Path


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return f"{cpu.get('model name')} (family {cpu.get('cpu family')}, model {cpu.get('model')})"
