"""Names the machine that gave a figure, and shows how much that varies."""

import statistics
from pathlib import Path


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return f"{cpu.get('model name')} (family {cpu.get('cpu family')}, model {cpu.get('model')})"


def ratio_with_range(above: list[float], below: list[float]) -> str:
    ratios = [one / other for one, other in zip(above, below, strict=True)]
    return f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
