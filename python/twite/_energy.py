"""The joules of a block of code, from the machine's own meters."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from twite import _core
from twite._arguments import Handle

_TOTAL = -1

# By twite_energy_fault.
_FAULTS = (
    None,
    "the power is implausibly low; if the driver's unit is wrong, give scale",
    "the power is implausibly high; if the driver's unit is wrong, give scale",
    "a counter stood still for seconds, so joules may be missing",
    "the counter never moved; the meter is dead, or the time too short",
    "a counter was reset",
    "a meter could not be read",
)


@dataclass
class _Use:
    seconds: float | None = None
    joules: float | None = None
    watts: float | None = None
    idle_watts: float | None = None
    dynamic_joules: float | None = None
    remark: str | None = None


@dataclass(kw_only=True)
class EnergyDomain(_Use):
    """What one meter read. The figures are those of `EnergyReport`."""

    meter: str
    in_total: bool


@dataclass(kw_only=True)
class EnergyReport(_Use):
    """The total of the domains that do not overlap. They cover every process, not just this one.

    `dynamic_joules` is `joules` less what `idle_watts` would have used. A figure that was not
    measured is None, and `remark` says why, or why to doubt one.
    """

    governor: str | None = None
    domains: dict[str, EnergyDomain] = field(default_factory=dict)


def _fill(use: _Use, meters: Handle, domain: int, has_idle: bool) -> None:
    use.seconds, joules, fault = _core.energy_read(meters, "work", domain)
    if math.isnan(joules):
        use.remark = use.remark or _FAULTS[fault]
        return
    use.remark = "; ".join(filter(None, (use.remark, _FAULTS[fault]))) or None
    use.joules, use.watts = joules, joules / use.seconds
    if has_idle:
        seconds, idle_joules, _ = _core.energy_read(meters, "idle", domain)
        if not math.isnan(idle_joules):
            use.idle_watts = idle_joules / seconds
            use.dynamic_joules = joules - use.idle_watts * use.seconds


@contextmanager
def energy(
    *,
    idle: float = 0,
    total: str | None = None,
    scale: Mapping[str, float] | None = None,
    sysfs_root: str | os.PathLike[str] = "/sys",
) -> Iterator[EnergyReport]:
    """Measures a block with RAPL, hwmon, batteries and NVML. The report is filled in when it ends.

        with twite.energy() as used:
            twite.spectrum(samples, channels=262144)
        print(used.seconds, used.joules, used.remark)

    With no meter the block still runs, and `joules` is None. Nothing is estimated.

    idle: seconds for which to measure the idle power first.
    total: the domains to add up, as "package-*,gpu0".
    scale: factors by which to multiply the readings of domains.
    sysfs_root: where to look for meters.
    """
    if not 0 <= idle < math.inf:
        raise ValueError(f"idle is {idle}; it must be 0 or more seconds")
    meters = _core.energy_create(os.fsencode(sysfs_root), total, tuple((scale or {}).items()))
    domains, problem, governor = _core.energy_describe(meters)
    report = EnergyReport(remark=problem, governor=governor)
    for name, meter, in_total, remark in domains:
        report.domains[name] = EnergyDomain(meter=meter, in_total=in_total, remark=remark)
    has_idle = idle > 0 and bool(domains)
    if has_idle:
        _core.energy_switch(meters, "idle", True)
        time.sleep(idle)
        _core.energy_switch(meters, "idle", False)
    owner = os.getpid()
    _core.energy_switch(meters, "work", True)
    try:
        yield report
    finally:
        # The child of a fork has no thread that polls the meters.
        if os.getpid() == owner:
            _core.energy_switch(meters, "work", False)
            _fill(report, meters, _TOTAL, has_idle)
            for index, use in enumerate(report.domains.values()):
                _fill(use, meters, index, has_idle)
