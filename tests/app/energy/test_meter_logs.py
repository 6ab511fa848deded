"""An external meter's logs, with known integrals."""

import json
import os
import pty
import sys
import termios
from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, start, twite, wait_until

# 2.5 W rising to 4.5 W in a second, then held for two: 12.5 J in 3 s.
ROWS = [("0.0", "2.5"), ("1.0", "4.5"), ("3.0", "4.5")]
PLAIN = "time (s),power (W)\n" + "".join(f"{time},{watts}\n" for time, watts in ROWS)
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
MICRO = "t [ms],I [µA],U [mV]\n0,500000,5000\n1000,900000,5000\n3000,900000,5000\n"


def table(header, row, times=None):
    times = times or [time for time, _ in ROWS]
    rows = [row.format(t=t, p=p, i=float(p) / 5) for t, (_, p) in zip(times, ROWS, strict=True)]
    return "\n".join([header, *rows, ""])


def stamped(*times, separator=","):
    return table(f"Time{separator}Watts", f"{{t}}{separator}{{p}}", times)


def read(content, flags=""):
    Path("log").write_bytes(content if isinstance(content, bytes) else content.encode())
    return report(f"energy --log log {flags}")


DIALECTS = {
    "plain": PLAIN,
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", "  "),
    "aligned": table("  time (s)   power (W)", "{t:>10}{p:>12}"),
    "padded": PLAIN.replace(",", " , "),
    "quoted": table('"time, in (s)","""the"" power (W)"', '"{t}","{p}"'),
    "quoted decimal commas": table("time_s,power_W", '"{t}","{p}"').replace(".", ","),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last ending": PLAIN.strip(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "micro sign": MICRO,
    "greek mu": MICRO.replace("µ", "μ"),
    "latin-1": MICRO.encode("latin-1"),
    "titles": "Power over time\n2 channels\n5,March\nRate,5\nStart time,2024-01-01,12:00:00\n,\n\n"
    + PLAIN,
    "a date as the title": "2024-01-01 12:00:00\n" + PLAIN,
    "joined units": table("timestampSec,pwrW", "{t},{p}"),
    "excel separator": "sep=;\n" + GERMAN,
    "savetxt": table("# time_s,power_W", "{t}e+00 {p}00000000000000000000e+00"),
    "units row": table("Time,Current,Voltage\n(s),A,[V]", "{t},{i},5"),
    "nvidia-smi": table("timestamp, power.draw [W]", "2024/01/13 12:00:0{t}00, {p}0 W"),
    "nvidia-smi with more": table(
        "timestamp, index, power.draw [W], power.limit [W], utilization.gpu [%]",
        "2024/01/13 12:00:0{t}00, 0, {p}0 W, 300.00 W, 30 %",
    ),
    "comment and tab": table("#\ttime_s\tpower_W\ttemperature", "{t}\t{p}\t30"),
    "numbered by #": table("#\ttime_s\tpower_W", "7\t{t}\t{p}"),
    "long names": table("time_s," + ("n" * 240 + ",") * 254 + "W", "{t}," + "1," * 254 + "{p}"),
    "long rows": table("time_s," + "note," * 254 + "W", "{t}," + ("n" * 240 + ",") * 254 + "{p}"),
    "settings above": "Instrument,Power analyser\nRange,300,20\n\n" + PLAIN,
    "oscilloscope": table(
        "Vertical Units,V,A\nVertical Scale,0.5,0.2\nTIME (s),CH1 (V),CH2 (A)", "{t},5,{i}"
    ),
    "counted rows": table("index,t_s,watts", "{t},{t},{p}"),
    "prefixes apart": MICRO.replace("[µA]", "micro amps").replace("U [mV]", "Voltage M V"),
    "symbols": table("t/s;I/A;U/V", "{t};{i};5"),
    "units row alone": table("X,CH1\nSecond,Watt", "{t},{p}"),
    "more columns": table("Power factor,Channel A,PowerW,note,t/s,", "0.9,1,{p},ok,{t},"),
    "power before current": table("seconds,amps,volts,watts", "{t},1,1,{p}"),
    "two keywords": table("time (s),Current power (W)", "{t},{p}"),
    "real-time": table("time (s),Real-time power (W)", "{t},{p}"),
    "supply": table("t_s,Power supply voltage (V),Power supply current (A)", "{t},5,{i}"),
    "shunt": table("t_s,Bus (V),Shunt voltage (mV),Shunt current (A)", "{t},5,12,{i}"),
    "limit": table("t_s,Watts,Power limit (W),Total power factor", "{t},{p},300,1"),
    "settings": table("t_s,Set voltage (V),Iset (A),Vout (V),Iout (A)", "{t},6,2,5,{i}"),
    "energy": table("t_s,U (V),I (A),Energy (kW h)", "{t},5,{i},1"),
    "counter": "Time (s),PACKAGE_ENERGY (J)\n0,5000.25\n1,5003.75\n3,5012.75\n",
    "counter of RAPL": "time_s,energy_uj,max_energy_range_uj\n"
    + "0,262100000000,262143328850\n3,262112500000,262143328850\n",
    "counter with a units row": "Time;Energy\ns;kJ\n0;1,5\n3;1,5125\n",
    "power before a counter": table("t_s,Energy (J),Power (W)", "{t},{t},{p}"),
    "energy meter": table("t_s,Energy meter (W)", "{t},{p}"),
    "a part": table("t_s,Fan (W),Power (W)", "{t},1,{p}"),
    "comments and names again": PLAIN.replace("3.0", "# paused\n\ntime (s),power (W)\n3.0"),
    "powersensor3": table(
        "marker time dt_micro device_timestamp current0 voltage0 power0 power1 power_total",
        "S {t} 50 7 1 1 1 1 {p}",
    ),
    "unix time": table("timestamp_ms,watts", "{t},{p}", [f"170000000{s}000" for s in (0, 1, 3)]),
    "iso": stamped(
        "2023-12-31T23:59:59.5Z", "2024-01-01T00:00:00.5Z", "2024-01-01T02:00:02.5+02:00"
    ),
    "iso with spaces": stamped(*(f"2024-01-01 12:00:0{s}" for s in (0, 1, 3)), separator=" "),
    "german dates": stamped(*(f"13.01.2024 12:00:0{s},5" for s in (0, 1, 3)), separator=";"),
    "midnight": stamped("23:59:59", "00:00:00", "0:00:02.000"),
    "noon": stamped("11:59:59 AM", "12:00:00 PM", "12:00:02 PM"),
    "month first": stamped("1/3/2024 11:59:59 PM", "1/4/2024 12:00:00 AM", "1/4/2024 12:00:02 AM"),
    "day first": stamped("03/01/24 23:59:59", "04/01/24 00:00:00", "04/01/24 00:00:02"),
    "new month": stamped("31.1.2024 23:59:59", "1.2.2024 0:00:00", "1.2.2024 0:00:02"),
    "no hours": stamped("59:59.0", "00:00.0", "00:02.0"),
    "date apart": table("Date,Time,W", "1/2/2024,{t},{p}", ["9:00:00", "9:00:01", "9:00:03"]),
}


@pytest.mark.parametrize("content", DIALECTS.values(), ids=DIALECTS)
def test_every_dialect_gives_the_same_joules(content):
    result = read(content)
    assert (result["joules"], result["seconds"], result["notes"]) == (
        pytest.approx(12.5),
        pytest.approx(3),
        [],
    )


@pytest.mark.parametrize(
    ("content", "flags", "joules"),
    [
        (table("time (s),current_mA", "{t},{i}"), "--volts 5", 12.5e-3),
        (MICRO, "--volts 2500mV", 6.25),
        (table("time,power", "{t},{p}"), "--time-unit ms --power-unit kW", 12.5),
        (table("t_s,in (W),out (W)", "{t},1,{p}"), "--power-column out", 12.5),
        (
            table("", "{p} {t}"),
            "--time-column 2 --power-column 1 --time-unit s --power-unit W",
            12.5,
        ),
        ("current (A)\n1\n1\n3\n", "--rate 2 --volts 2", 3),
        ("watts\nNaN\nNaN\n1\n1\n5\n5\n", "--rate 1 --from 2 --to 3", 1),
        ("1,5\n1,5\n", "--rate 1 --power-column 1 --power-unit W", 1),
        ('t_s,watts\n0,"1,250"\n2,"1,250"\n', "--decimal-comma", 2.5),
        (PLAIN, "--scale log=-2", -25),
        (PLAIN, "--from 0.5 --to 2s", 6.5),
        (DIALECTS["unix time"], "--from 0.5 --to 1700000002", 6.5),
        (stamped(*(f"1/13/2024 9:0{minute}" for minute in (0, 1, 3))), "", 12.5 * 60),
        (
            table("Date,Time,W", "{t},9:00,{p}", ["2024-02-28", "2024-02-29", "2024-03-02"]),
            "",
            12.5 * 86400,
        ),
        ("Date,Elapsed,W\n1/1/2024,0:00:00,2\n1/2/2024,0:00:01,2\n", "", 2),
        (stamped("24/03/01 23:59:59", "24/03/02 0:00:00", "24/03/02 0:00:02"), "", 12.5),
        ("t_s,joules\n0,0\n1,0\n2,90\n3,95\n4,99\n", "", 99),
        ("t_s,watts\n0,1\n1,1\n1,5\n4,5\n", "", 16),
        ("watts\n1,5\n1,5\n", "--rate 1 --decimal-comma", 1.5),
        ("Main current (mA)\n500\n500\n", "--rate 1 --volts 2", 1),
        ("t_s,watts,used\n0,1,7\n1,1,9\n", "--energy-column used --energy-unit mWh", 7.2),
        ("1\n2\n4\n", "--rate 1 --energy-column 1 --energy-unit J", 3),
    ],
)
def test_flags_say_what_the_log_does_not(content, flags, joules):
    assert read(content, flags)["joules"] == pytest.approx(joules)


@pytest.mark.parametrize(
    ("content", "flags", "note"),
    [
        (PLAIN + "4.0,4", "", "the last line, 5"),
        (PLAIN + "4", "", "the last line, 5"),
        (PLAIN + "4.0,\0\0\0\0", "", "the last line, 5"),
        (PLAIN + "Total,11.5\n", "", "from line 5"),
        (PLAIN.replace("3.0", "2.0,\n2.5,NaN\n,1\n3.0"), "", "3 rows with an empty cell"),
        ("t_s,index,watts\n0,0,2.5\n1,1,4.5\n3,0,4.5\n", "", "several meters"),
        (PLAIN, "--to 9", "only from 0 s to 3 s"),
        (PLAIN.replace("3.0", "1.001,4.5\n" + "3.0").replace("1.0,", "0.01,2.52\n1.0,"), "", "gap"),
    ],
)
def test_what_is_left_out_is_noted(content, flags, note):
    result = read(content, flags)
    assert result["joules"] == pytest.approx(12.5)
    assert note in result["notes"][0]


@pytest.mark.parametrize(
    ("name", "joules"),
    [
        ("joules", 1),
        ("total_energy_consumption [mJ]", 1e-3),
        ("Energy (µJ)", 1e-6),
        ("energyKJ", 1e3),
        ("E/Wh", 3600),
        ("Energy (mWh)", 3.6),
        ("Energy (kW h)", 3.6e6),
        ("milli watt hours", 3.6),
        ("Power used (kWh)", 3.6e6),
    ],
)
def test_a_counter_is_read_in_its_own_unit(name, joules):
    result = read(f"t_s,{name}\n0,7\n5,8\n")
    assert result["joules"] == pytest.approx(joules, rel=1e-14)
    assert (result["log"]["energy_column"], result["log"]["power_column"]) == (name, None)


@pytest.mark.parametrize(
    ("flags", "first", "last"),
    [("", 0, 999), ("--from 10 --to 60", 100, 600), ("--from 10.05", 100.5, 999)],
)
def test_a_counter_gives_its_difference(rng, flags, first, last):
    """The power jumps from row to row, so a trapezoid would miss. Each row adds one rounding."""
    counts = 2**50 + np.cumsum(rng.integers(0, 10**6, 1000))
    rows = "".join(f"{row / 10},{count}\n" for row, count in enumerate(counts))
    result = read("time_s,energy_uj\n" + rows, f"{flags} --idle 2")

    def joules(row):
        return np.interp(row, np.arange(1000), counts - counts[0]) / 1e6

    assert result["joules"] == pytest.approx(joules(last) - joules(first), rel=1e-13)
    if first:
        idle = (joules(first) - joules(first - 20)) / 2
        assert result["idle_watts"] == pytest.approx(idle, rel=1e-12)


def test_a_counter_loses_nothing_among_rows_of_one_time():
    assert read("t_s,joules\n0,1\n0,2\n1,4\n1,8\n1,16\n2,32\n2,64\n")["joules"] == 63


def test_a_torn_count_is_left_out():
    result = read("t_s,joules\n0,1000\n1,1200\n2,14")
    assert (result["joules"], result["log"]["rows_left_out"]) == (200, 1)


@pytest.mark.parametrize("flags", ["--energy-column 2 --volts 5", "--energy-unit MJ"])
def test_doubtful_flags_of_a_counter_are_refused(flags):
    Path("log").write_text("t_s,joules\n0,1\n1,2\n")
    assert_refused(f"energy --log log {flags}", 2, flags.split()[0])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_refused_with_its_mend(encoding):
    Path("log").write_bytes(("\ufeff" + MICRO).encode(encoding))
    assert_refused("energy --log log", 1, "line 1", "save the log as UTF-8")


def steady(times):
    return "t_s,watts\n" + "".join(f"{time},5\n" for time in times)


@pytest.mark.parametrize(
    ("times", "flags", "gap_seconds"),
    [
        ([0, *range(3600, 3620)], "", 3600),
        ([0, 3600, 3601], "", 3600),
        ([0, 100, 200, *range(300, 340)], "", 300),
        ([0, *range(3600, 3620)], "--from 3000", 600),
        ([0, *range(3600, 3620)], "--from 3600", 0),
        ([*range(5), *range(104, 140)], "", 100),
        ([0, 0.001, *range(1, 40)], "", 0),
        ([0, *sorted([1, 2, 3] * 100)], "", 0),
    ],
)
def test_the_first_steps_are_judged_by_those_that_follow(times, flags, gap_seconds):
    result = read(steady(times), flags)
    assert result["log"]["gap_seconds"] == gap_seconds
    assert len(result["notes"]) == (gap_seconds > 0)


NUMBERED = "--time-column 1 --time-unit s --power-column 2 --power-unit W"


@pytest.mark.parametrize(
    ("content", "flags", "rows"),
    [
        *(
            (PLAIN.replace("0.0,", f"{row}\n0.0,"), "", 1)
            for row in [",5", "NaN,5", "NaN,NaN", "#N/A,5", "7", "-1"]
        ),
        (DIALECTS["units row"].replace("0.0,", ",1,5\n,1,5\n0.0,"), "", 2),
        (table("state,t_s,watts\non,-1,?", "on,{t},{p}"), "", 1),
        ("-2,5\n-1,5\n" + PLAIN, "", 2),
        (table("-1,?", "{t},{p}"), NUMBERED, 1),
    ],
)
def test_no_first_row_is_left_out_silently(content, flags, rows):
    result = read(content, flags)
    assert (result["joules"], result["log"]["rows_left_out"]) == (pytest.approx(12.5), rows)
    (note,) = result["notes"]
    assert f"left out {rows} row" in note


@pytest.mark.parametrize(
    ("rows", "left_out", "note"),
    [
        ("t_s,watts 0,5.25 1,6.75 2,6.5", 0, None),
        ("t_s,watts 0.0,5.25 1.0,6.75 2.0,6.5", 0, None),
        ("t_s,watts 0,5.5 1,6.5 2,6", 0, None),
        ("t_s,watts 0,9 1,100 2,10", 0, "kept the last line, 4"),
        ("t_s,watts 0,125.25 1,125 2,125.31 3,12", 1, "cut short"),
        ("t_s,watts,celsius 0,5,30.50 1,5,30.50 2,5,3", 0, None),
        ("t_s,watts,remark 0,5,start 1,5 2,5", 0, None),
        ("t_s,watts 0,100 1,100 2,10", 0, "kept the last line, 4"),
        ("t_s,watts 0,5.50 1,6.75 2,6.5", 1, "cut short"),
        ("t_s,watts 0,5.5 1,6.5 2,6.", 1, "cut short"),
        ("t_s,watts 0,5.5e-03 1,6.5e-03 2,6.5e-0", 1, "cut short"),
        ("t_s,watts,celsius 0,15,30 1,15,30 2,1", 1, "cut short"),
        ("watts,t_s 5,9 5,10 5,1", 1, "cut short"),
        pytest.param(
            "t_s,watts " + "".join(f"{time},5.25 " for time in range(50)) + "50,5.2",
            1,
            "cut short",
            id="many rows of one length",
        ),
    ],
)
def test_a_last_line_is_torn_only_if_the_rows_above_show_it(rows, left_out, note):
    result = read(rows.replace(" ", "\n"))
    assert result["log"]["rows_left_out"] == left_out
    assert [note in line for line in result["notes"]] == ([True] if note else [])


@pytest.mark.parametrize(
    ("content", "status", "phrases"),
    [
        (table("time (s),power", "{t},{p}"), 2, ["line 1", "--power-unit"]),
        (table("time,power (W)", "{t},{p}"), 2, ["line 1", "--time-unit"]),
        (table("time (s),power (dBm)", "{t},{p}"), 2, ["--power-unit"]),
        (table("time (s),current (A)", "{t},{p}"), 2, ["--volts"]),
        (table("time (s),power1_W,power2_W", "{t},{p},1"), 2, ["'power2_W'", "--power-column"]),
        (table("t_s,CPU (W),GPU power (W)", "{t},{p},1"), 2, ["'CPU (W)'", "--power-column"]),
        (table("t_s,Shunt voltage (mV),I (A)", "{t},1,{i}"), 2, ["--volts"]),
        (table("t_s,U (V),I (A),PF", "{t},230,{i},0.5"), 2, ["real power", "--power-column"]),
        (table("index,power_W", "{t},{p}"), 2, ["--time-column"]),
        (table("x,y", "{t},{p}"), 2, ["line 2", "--time-column"]),
        ('t_s,watts\n0,1\n1,"1,250"\n', 2, ["line 3", "--decimal-comma"]),
        ("t_s;watts\n0,5;900\n1,5;1.250\n2,5;900\n", 1, ["line 3", "thousands"]),
        ("t_s,watts\n0,900\n1,1,250\n2,900\n", 1, ["line 3", "do not match"]),
        (table('"t_s"\t"watts"', '"{t}"\t{t}\t{p}'), 1, ["line 2", "do not match"]),
        (table("state,time (s),power", "on,{t},{p}"), 2, ["line 1", "--power-unit"]),
        (PLAIN.replace("3.0", "0.5"), 1, ["line 4", "backwards"]),
        (PLAIN.replace("1.0,4.5", "1.0,4.5x"), 1, ["line 3", "'4.5x'"]),
        (PLAIN.replace("0.0,2.5", "0x,5x"), 1, ["line 2", "'0x'"]),
        (PLAIN.replace("2.5", "inf"), 1, ["line 2", "'inf'"]),
        (PLAIN.replace("1.0,4.5", "1.0,4500 mW"), 1, ["line 3", "'4500 mW'"]),
        ("t_s;watts\n0;990\n1;995\n2;1 005\n", 1, ["line 4", "'1 005'"]),
        (table("t_s,Power_A,Fan (W)", "{t},{p},1"), 2, ["'Fan (W)'", "--power-column"]),
        (table("Time (s),Elapsed (s),W", "{t},1,{p}"), 2, ["--time-column"]),
        (PLAIN + "4;5\n" * 20, 1, ["line 5"]),
        (stamped(*(f"13/13/2024 12:00:0{s}" for s in (0, 1, 3))), 1, ["line 2", "a date"]),
        (stamped("1/14/2024 9:00", "1/13/2024 9:01", "1/13/2024 9:02"), 1, ["line 3", "backwards"]),
        (stamped("12:00", "12:01", "12:03"), 1, ["line 2", "h:mm:ss"]),
        ("t_s,index,watts\n0,0,9\n0,1,1\n1,0,9\n1,1,1\n2,0,9\n", 1, ["line 4", "several meters"]),
        ("t_s,joules\n0,900\n1,990\n2,80\n3,170\n", 1, ["line 4", "falls", "cumulative"]),
        ("t_s,joules\n0,5\n1,5\n2,5\n", 1, ["line 2", "never rises"]),
        ("t_s,joules\n0,0\n1,90000\n2,90010\n3,90020\n", 1, ["line 2", "leaps from 0"]),
        (stamped("01/01/25 0:00", "31/12/24 0:01", "31/12/24 0:02"), 1, ["line 3", "backwards"]),
        ("t_s,energy\n0,5\n1,6\n", 2, ["line 1", "--energy-unit"]),
        ("t_s,Energy (MWh)\n0,5\n1,6\n", 2, ["line 1", "--energy-unit"]),
        ("t_s,PP0_ENERGY (J),DRAM_ENERGY (J)\n0,5,5\n1,6,6\n", 2, ["--energy-column"]),
        *((MICRO.replace("µ", lost), 2, ["--current-unit"]) for lost in ["?", "\ufffd", "Âµ"]),
        ("time (s),watts\n0,1\n", 1, ["two times"]),
        ("", 1, ["no rows"]),
        pytest.param("x" * 200000, 1, ["line 1 is longer"], id="no lines"),
    ],
)
def test_a_doubtful_log_names_the_line_or_the_flag(content, status, phrases):
    Path("log").write_text(content)
    assert_refused("energy --log log", status, "log: ", *phrases)


def test_phases_that_come_back_are_not_refused_as_several_meters():
    rows = (f"{time},{'run' if time // 3 % 2 else 'idle'},5\n" for time in range(21))
    assert read("t_s,name,watts\n" + "".join(rows))["joules"] == pytest.approx(100)


def test_idle_power_comes_from_just_before_the_window():
    content = "t_s,watts\n100,9\n101,9\n101,2\n103,2\n103,7\n105,7\n"
    result = read(content, "--from 103 --idle 2 --plot power.png")
    assert (result["idle_watts"], result["joules"], result["dynamic_joules"]) == pytest.approx(
        (2, 14, 10)
    )
    assert Path("power.png").read_bytes().startswith(b"\x89PNG")
    assert read(content)["idle_watts"] is read(content, "--from 103 --idle 0")["idle_watts"] is None
    assert_refused("energy --log log --from 200", 2, "100 s to 105 s")


def test_rows_that_share_a_coarse_time_all_count():
    """Six digits of time, and a ripple that is at its top whenever the time changes."""
    times = 99.9 + np.arange(40001) / 20000
    watts = 10 + 5 * np.cos(2 * np.pi * 1000 * (times - 0.0005))
    np.savetxt("log", np.c_[times, watts], "%g", header="time_s power_W")
    result = report("energy --log log")
    assert (result["joules"], result["notes"]) == (pytest.approx(20, rel=1e-3), [])


@pytest.mark.unsanitized
def test_a_long_stream_takes_fixed_memory():
    second = "".join(f"@.{5 * i:05},{1000 + i % 2 * 2000}\r\n" for i in range(20000)).encode()
    process = start("energy --log - --volts 3.3 --json --plot power.png")
    process.stdin.write(b"time (s),current_mA\r\n")
    memory = []
    for count in range(200):
        process.stdin.write(second.replace(b"@", b"%d" % count))
        memory.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]))
    result = json.loads(process.communicate(timeout=60)[0])
    assert (result["log"]["rows"], result["joules"]) == (
        4 * 10**6,
        pytest.approx(6.6 * (200 - 5e-5)),
    )
    assert (memory[-1] - memory[20]) * os.sysconf("SC_PAGE_SIZE") < 1 << 20


def test_a_serial_device_is_read_while_the_command_runs():
    meter, device = pty.openpty()
    found = termios.tcgetattr(device)
    flags = "--time-column 1 --time-unit s --power-column 2 --power-unit W --baud 115200 --idle 0"
    script = "touch started; cat"
    process = start(f"energy --log {os.ttyname(device)} {flags} --json -- sh -c '{script}'")
    wait_until(lambda: termios.tcgetattr(device) != found)
    assert termios.tcgetattr(device)[4] == termios.B115200
    os.write(meter, b"99,1\r\n8,500\r\n9,500\r\n10,2\r\n")
    wait_until(Path("started").exists)
    os.write(meter, b"11,4\r\n1\xff,?\r\n12,4\r\n13,")
    result = json.loads(process.communicate(timeout=60)[1])
    assert (result["joules"], result["watts"], result["log"]["rows_left_out"]) == (7, 3.5, 2)
    assert "left out line 1" in result["notes"][0]
    assert termios.tcgetattr(device) == found
    os.close(meter)
    os.close(device)


def test_a_fifo_gives_idle_power_and_the_commands_energy():
    os.mkfifo("fifo")
    meter = os.open("fifo", os.O_RDWR)
    os.write(meter, b"t_s,watts\n0,2\n")
    process = start("energy --log fifo --idle 0.5 --json -- sh -c 'touch started; cat'")
    ticks = iter(range(1, sys.maxsize))
    wait_until(lambda: os.write(meter, b"%d,2\n" % next(ticks)) and Path("started").exists())
    tick = next(ticks)
    os.write(meter, b"%d,2\n%d,7\n%d,7\n" % (tick, tick, tick + 1))
    result = json.loads(process.communicate(timeout=60)[1])
    os.close(meter)
    assert (result["idle_watts"], result["dynamic_joules"]) == pytest.approx((2, 5))


def test_a_live_log_that_goes_wrong_does_not_hold_up_the_command():
    os.mkfifo("fifo")
    meter = os.open("fifo", os.O_RDWR)
    os.write(meter, b"t_s,watts\n5,2\n")
    result = twite("energy --log fifo --idle 0 --json -- sh -c 'yes 1,2 | head -c 4000000 >fifo'")
    os.close(meter)
    result = json.loads(result.stderr)
    assert result["joules"] is None
    assert "line 3: time runs backwards" in result["notes"][0]


def test_a_counter_may_move_more_seldom_than_the_rows_come():
    rows = "".join(f"{i / 10},{10 * (i // 10)}\n" for i in range(56))
    Path("log.csv").write_text(f"time (s),energy (J)\n{rows}")
    assert report("energy --log log.csv -o - --from 2.1 --to 2.9")["joules"] == pytest.approx(8)
