import time
from pathlib import Path

import pytest
from meters import advancing_rapl, put, zone

import twite


def test_it_adds_the_domains_that_do_not_overlap():
    package, core = zone("intel-rapl:0", "package-0", 0), zone("intel-rapl:0:0", "core", 0)
    start = time.monotonic()
    with twite.energy(sysfs_root=Path("sys"), total="package-0", scale={"*core": 2}) as used:
        time.sleep(0.1)
        put(package, 3_000_000)
        put(core, 1_000_000)
    assert 0.1 <= used.seconds <= time.monotonic() - start
    assert (used.joules, used.watts) == pytest.approx((3, 3 / used.seconds))
    assert (used.idle_watts, used.dynamic_joules) == (None, None)
    domain = used.domains["package-0/core"]
    assert (domain.joules, domain.in_total, domain.meter) == (pytest.approx(2), False, "powercap")


def test_idle_power_is_taken_off():
    with advancing_rapl("sys", 20), twite.energy(idle=0.3, sysfs_root="sys", total="pack*") as used:
        time.sleep(0.3)
    assert used.idle_watts == pytest.approx(20, rel=0.5)
    assert used.dynamic_joules == pytest.approx(used.joules - used.idle_watts * used.seconds)
    assert used.governor == "performance"


def test_without_a_meter_the_block_runs_and_its_exception_passes():
    with pytest.raises(ZeroDivisionError), twite.energy(sysfs_root=".") as used:
        print(1 / 0)
    assert used.seconds > 0
    if not used.domains:  # The machine's NVIDIA cards are not hidden.
        assert (used.joules, used.watts) == (None, None)
        assert "meter" in used.remark


def test_an_unknown_domain_raises_the_librarys_message():
    with pytest.raises(ValueError, match="nowhere"), twite.energy(sysfs_root=".", total="nowhere"):
        pass
