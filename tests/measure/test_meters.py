"""The machine's meters, as trees whose counters step by known amounts."""

import ctypes
import json
import os
import select
import shlex
from pathlib import Path

import pytest
from command import assert_refused, report, start, twite, wait_until
from meters import (
    RANGE,
    advancing_rapl,
    battery,
    chip,
    counted,
    folder,
    measure,
    put,
    setting,
    zone,
)

pytestmark = pytest.mark.usefixtures("stand_in_nvml")
LIBC = ctypes.CDLL(None)
START = 10**9


def using(joules):
    """A script that adds to counters which are at their start."""
    return setting({counter: START + amount * 10**6 for counter, amount in joules.items()})


def put_and_see_it_read(counter, value):
    closed_unwritten = 0x10
    draft = put("draft", value)
    events = LIBC.inotify_init1(os.O_CLOEXEC)
    assert LIBC.inotify_add_watch(events, bytes(draft), closed_unwritten) >= 0
    draft.replace(counter)
    assert select.select([events], [], [], 60)[0]
    os.close(events)


def measure_steps(counter, values):
    process = start("energy --sysfs-root sys --idle 0 --json -- sh -c 'touch started; cat'")
    wait_until(Path("started").exists)
    for value in values:
        put_and_see_it_read(counter, value)
    return json.loads(process.communicate(timeout=60)[1])


def test_three_wraps_in_one_window_give_the_exact_total():
    counter = zone("intel-rapl:0", "package-0", RANGE // 5)
    step = RANGE * 3 // 5
    result = measure_steps(counter, [(RANGE // 5 + step * i) % RANGE for i in range(1, 6)])
    assert result["joules"] == pytest.approx(5 * step / 1e6, rel=1e-14)


def test_a_counter_that_is_empty_for_a_moment_loses_nothing():
    counter = zone("intel-rapl:0", "package-0")
    result = measure_steps(counter, [START + 10**6, "", START + 3 * 10**6])
    assert (result["joules"], result["notes"]) == (pytest.approx(3), [])


def test_a_reset_is_not_taken_for_a_wrap():
    counter = zone("intel-rapl:0", "package-0")
    result = measure_steps(counter, [START + 10**6, 5])
    assert result["joules"] is None
    assert "was reset" in result["notes"][0]


def test_overlapping_zones_count_the_package_once():
    joules = {
        zone("intel-rapl:0", "package-0"): 10,
        zone("intel-rapl:0:0", "core"): 6,
        zone("intel-rapl:0:1", "uncore"): 0,
        zone("intel-rapl:0:2", "dram"): 2,
        zone("intel-rapl:1", "psys"): 30,
        zone("intel-rapl:2", "package-1"): 5,
        zone("intel-rapl-mmio:0", "package-0"): 10,
        zone("intel-rapl-mmio:0:0", "dram"): 2,
    }
    put("sys/class/powercap/intel-rapl/enabled", 1)
    battery(power_now=40 * 10**6)
    result = measure(using(joules))
    assert counted(result) == ["package-0", "package-0/dram", "package-1"]
    assert (result["joules"], result["notes"]) == (pytest.approx(17), [])
    assert result["domains"]["psys"]["joules"] == pytest.approx(30)
    assert result["domains"]["package-0/core"]["joules"] == pytest.approx(6)
    assert counted(measure(flags="--idle 0 --total psys")) == ["psys"]
    assert counted(measure(flags="--idle 0 --total core,dram")) == [
        "package-0/core",
        "package-0/dram",
    ]
    for pair in "package-0,core", "psys,package-1", "mmio/package-0,core", "BAT0,package-0":
        assert_refused(
            f"energy --sysfs-root sys --total {pair} -- touch ran", 2, "--total", "overlap"
        )
    assert_refused("energy --sysfs-root sys --total gpu7 -- touch ran", 2, "'gpu7'", "--list")
    listing = twite("energy --sysfs-root sys --list").stdout.decode()
    assert "no: a part of package-0\n" in listing
    assert "no: the same counter as package-0/dram\n" in listing
    assert listing.count("yes: ") == 3


@pytest.mark.parametrize(
    ("vendor", "apart", "dies"),
    [("0002", 10**9, 1), ("0000", 0, 2), (None, 0, 1), (None, 10**9, 2)],
)
def test_dies_that_mirror_one_counter_count_once(vendor, apart, dies):
    if vendor:
        put("sys/devices/system/cpu/modalias", f"cpu:type:x86,ven{vendor}fam0019mod0001:feature:")
    zone("intel-rapl:0", "package-0-die-0")
    zone("intel-rapl:1", "package-0-die-1", START + apart)
    assert len(counted(measure())) == dies


def without_override():
    """Root then heeds permissions too."""
    drop_from_bounding_set, override, read_and_search = 24, 1, 2
    for capability in override, read_and_search:
        LIBC.prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_a_forbidden_counter_is_never_zero_and_names_the_remedy():
    zone("intel-rapl:0", "package-0").chmod(0)
    result = measure(flags="", preexec_fn=without_override)
    assert result["joules"] is result["domains"]["package-0"]["joules"] is None
    (note,) = result["notes"]
    assert "intel-rapl:0/energy_uj: permission denied" in note
    assert "chmod" in note
    words = "energy --sysfs-root sys --total package-0 -- touch ran"
    assert_refused(words, 1, "chmod", preexec_fn=without_override)
    result = measure(
        using({zone("intel-rapl-mmio:0", "package-0"): 4}), preexec_fn=without_override
    )
    assert (counted(result), result["joules"]) == (["mmio/package-0"], pytest.approx(4))


def test_a_meter_that_goes_leaves_no_total():
    package, memory = zone("intel-rapl:0", "package-0"), zone("intel-rapl:0:0", "dram")
    result = measure(using({package: 3, memory: 1}) + f"rm {memory}")
    assert result["joules"] is result["domains"]["package-0/dram"]["joules"] is None
    assert result["domains"]["package-0"]["joules"] == pytest.approx(3)
    assert "package-0/dram: stopped" in result["notes"][0]


def test_every_dead_meter_is_named():
    names = [f"package-{number}" for number in range(6)]
    for number, name in enumerate(names):
        zone(f"intel-rapl:{number}", name)
    notes = measure()["notes"]
    assert [note.partition(":")[0] for note in notes if "no energy at all" in note] == names


def test_a_counter_that_stands_still_is_not_trusted():
    counter = zone("intel-rapl:0", "package-0")
    result = measure(flags="--idle 10ms")
    assert result["joules"] is result["idle_watts"] is None
    assert "no energy at all" in result["notes"][-1]
    result = measure(using({counter: 3}) + "sleep 3")
    assert result["joules"] == pytest.approx(3)
    assert "stood still" in result["notes"][0]


def test_milliwatts_for_microwatts_warn_and_a_scale_mends_them():
    chip(0, "n6000bmc", power1_input=45000, power1_label="Board")
    (note,) = measure()["notes"]
    assert "0.045 W is implausible" in note
    result = measure(flags=f"--idle 0 {note[note.index('--scale') :]}")
    assert (result["watts"], result["notes"]) == (pytest.approx(45), [])
    chip(0, "n6000bmc", power1_input=45 * 10**9)
    assert "=0.001" in measure()["notes"][0]


def test_a_small_rail_that_its_current_bears_out_is_plausible():
    chip(0, "ina226", power1_input=85000, in0_input=2, in1_input=850, curr1_input=100)
    result = measure()
    assert (list(result["domains"]), result["notes"]) == (["ina226/power1"], [])
    assert result["watts"] == pytest.approx(0.085)


def rails(number, *labels, **more):
    files = {"in4_input": 900, "curr4_input": 7000, **more}
    for i, label in enumerate(labels, 1):
        files |= {f"in{i}_label": label, f"in{i}_input": 5000, f"curr{i}_input": 1000 * i}
    return chip(number, "ina3221", **files)


def test_a_jetsons_input_holds_its_other_rails():
    rails(0, "VDD_CPU_GPU_CV", "VDD_IN", "VDD_SOC", in3_enable=0)
    result = measure(flags="--idle 50ms")
    assert list(result["domains"]) == ["ina3221/VDD_CPU_GPU_CV", "ina3221/VDD_IN"]
    assert (result["watts"], result["idle_watts"]) == pytest.approx((10, 10))
    assert result["dynamic_joules"] == pytest.approx(0, abs=1e-9)


def test_an_orins_three_rails_are_added():
    rails(0, "VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0")
    rails(1, "VDDQ_VDD2_1V8AO")
    assert measure()["watts"] == pytest.approx(30)


def test_rails_of_unknown_nesting_are_added_only_on_request():
    for number, address in (2, "3-0040"), (10, "3-0041"):
        place = chip(number, "ina226", power1_input=number * 10**6)
        (place / "device").symlink_to(f"../../{address}")
    result = measure()
    assert result["joules"] is None
    assert "--total" in result["notes"][0]
    assert result["domains"]["ina226@3-0041/power1"]["watts"] == pytest.approx(10)
    assert measure(flags="--idle 0 --total ina226*")["watts"] == pytest.approx(12)


def test_a_card_is_added_to_the_package_but_an_apu_is_not():
    zone("intel-rapl:0", "package-0")
    chip(0, "amdgpu", power1_average=15 * 10**6, power1_input=10**6, in1_label="vddnb")
    chip(1, "amdgpu", power1_average=90 * 10**6, power1_cap=2 * 10**8)
    card = chip(2, "xe", energy1_input=START, energy2_input=START, power1_input=10**6)
    result = measure(using({card / "energy1_input": 7}))
    assert counted(result) == ["package-0", "amdgpu@hwmon1/power1", "xe/energy1"]
    assert result["domains"]["amdgpu@hwmon0/power1"]["watts"] == pytest.approx(15)
    assert result["joules"] == pytest.approx(90 * result["seconds"] + 7)


def grace(sockets, **watts):
    """Returns the meters' folders. ACPI's driver keeps its files with the device."""
    meters = {}
    for socket in range(sockets):
        for name, power in watts.items():
            meters[name, socket] = folder(
                f"sys/class/hwmon/hwmon{len(meters)}/device",
                name="power_meter",
                power1_oem_info=f"{name} Power Socket {socket}",
                power1_average=(power + socket) * 10**6,
            )
    return meters


def test_every_socket_of_a_grace_is_added_once_and_so_is_a_card(monkeypatch):
    grace(2, CPU=60, Grace=100, SysIO=5)
    result = measure()
    assert (result["watts"], result["notes"]) == (pytest.approx(201), [])
    remark = result["domains"]["power_meter/CPU Power Socket 1"]["remark"]
    assert remark == "a part of power_meter/Grace Power Socket 1"
    assert measure(flags="--idle 0 --total CPU*")["watts"] == pytest.approx(121)
    monkeypatch.setenv("STAND_IN_CARDS", "2")
    assert counted(measure())[2:] == ["gpu0", "gpu1"]


def test_a_grace_hopper_module_holds_its_socket_and_its_gpu(monkeypatch):
    monkeypatch.setenv("STAND_IN_CARDS", "3")
    grace(4, Module=500, Grace=100, CPU=60, SysIO=5)
    result = measure()
    assert (result["watts"], result["notes"]) == (pytest.approx(2006), [])
    for inner in "Grace*", "CPU*", "gpu0":
        total = f"--total Module*,{inner}"
        assert_refused(f"energy --sysfs-root sys {total} -- touch ran", 2, "overlap")


@pytest.mark.parametrize("reading", ["", 0])
def test_a_grace_socket_stands_in_for_a_module_that_shows_nothing(reading):
    put(grace(2, Module=500, Grace=100, CPU=60)["Module", 1] / "power1_average", reading)
    result = measure()
    assert result["watts"] == pytest.approx(601)
    assert ("hwmon3" if reading == "" else "Module Power Socket 1") in result["notes"][0]


def test_a_second_supply_is_not_left_out_silently():
    for number in range(2):
        chip(number, "power_meter", power1_average=20 * 10**6)
    assert "first of 2 meters" in measure()["notes"][0]
    result = measure(flags="--idle 0 --total power_meter*")
    assert (result["watts"], result["notes"]) == (pytest.approx(40), [])


def test_batteries_count_while_they_discharge():
    first = battery(power_now=9 * 10**6)
    battery("BAT1", voltage_now=12 * 10**6, current_now=-500000)
    battery("mouse", scope="Device", power_now=10**6)
    folder("sys/class/power_supply/AC", type="Mains", online=0)
    chip(0, "BAT0", power1_input=9 * 10**6)
    result = measure()
    assert (list(result["domains"]), result["watts"]) == (["BAT0", "BAT1"], pytest.approx(15))
    assert measure(setting({first / "status": "Charging"}))["joules"] is None
    put("sys/class/power_supply/BAT1/status", "Full")
    assert "unplug" in measure()["notes"][0]


def test_nvml_gives_a_counter_or_a_power(monkeypatch):
    monkeypatch.setenv("STAND_IN_CARDS", "3")
    counter = zone("intel-rapl:0", "package-0")
    script = setting({put("millijoules", 2**40): 2**40 + 2500}) + using({counter: 1}) + "sleep 0.4"
    result = measure(script)
    assert counted(result) == ["package-0", "gpu0", "gpu1"]
    assert result["domains"]["gpu0"]["source"] == "Stand-in 0"
    assert result["joules"] == pytest.approx(3.5 + 75 * result["seconds"])
    assert "the total lacks a meter: Stand-in 2" in result["notes"][0]


def test_dynamic_energy_is_what_lies_above_idle():
    supply = chip(0, "power_meter", power1_average=20 * 10**6)
    for cpu, governor in enumerate(["ondemand", "ondemand", "performance"]):
        put(f"sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor", governor)
    script = setting({supply / "power1_average": 50 * 10**6}) + "sleep 0.3"
    result = measure(script, "--idle 0.2 --plot power.svg")
    assert (result["idle_watts"], result["idle_seconds"]) == pytest.approx((20, 0.2))
    assert 20 < result["watts"] < 50
    assert result["dynamic_joules"] == pytest.approx(result["joules"] - 20 * result["seconds"])
    assert result["governor"] == "ondemand, performance"
    assert "<svg" in Path("power.svg").read_text()


def test_an_advancing_counter_gives_its_power():
    with advancing_rapl("sys", 40):
        result = measure("sleep 1", "--idle 1")
    assert (result["watts"], result["idle_watts"]) == pytest.approx((40, 40), rel=0.5)


def test_spectrum_adds_joules_to_its_summary():
    twite("synth -o in.dada --samples 1M")
    words = "spectrum in.dada -o out.npy --force"
    assert "joules" not in report(words)
    words += " --sysfs-root sys"
    summary = report(f"{words} --energy")
    assert (summary["joules"], len(summary["notes"])) == (None, 1)
    chip(0, "power_meter", power1_average=20 * 10**6)
    summary = report(f"{words} --energy --idle 10ms")
    assert (summary["watts"], summary["idle_watts"]) == pytest.approx((20, 20))
    assert summary["joules"] >= 20 * summary["seconds"]
    text = twite([*shlex.split(words), "--energy", "--idle=0"]).stdout
    assert b" J at 20 W (power_meter/power1)" in text
