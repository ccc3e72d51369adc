import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from tests.readers.samples import RATE_HZ, SIGNAL, csv, holds_signal, read

from bearingdx.core.errors import InvalidInput, TooLarge

GERMAN = csv("{t:.9f};{x};{y}", "Zeit;x;y\n", ",")

TIMED = {
    "semicolons and decimal commas": GERMAN,
    "quoted decimal commas": csv('"{t:.9f}","{x}","{y}"', decimal=","),
    "tabs": csv("{t:.9f}\t{x}\t{y}", "t\tx\ty\n"),
    "aligned": csv("  {t:12.9f} {x:9} {y:9}", "  time  x  y\n"),
    "padded": csv("{t:.9f} , {x} , {y} ", "time , x , y\n"),
    "trailing separator": csv("{t:.9f},{x},{y},"),
    "empty first column": csv(",{t:.9f},{x},{y}", ",time,x,y\n"),
    "preamble": "Pump 3, drive end\nChannels,2\n2024,1\n\n" + csv(),
    "padded title": "Pump 3;;\n;;\n" + GERMAN,
    "very long preamble lines": "\t" * 60_000 + "a\n" + "1" * 60_000 + ".,\n" + csv(),
    "a title with a stray quote": '"Pump 3\n' + csv("{ms:.6f},{x},{y}", "t_ms,x,y\n"),
    "sep line": "sep=;\n" + GERMAN,
    "unit row": csv("{ms:.6f},{x},{y}", "Time,x,y\n(ms),(g),(g)\n\n"),
    "milliseconds": csv("{ms:.6f},{x},{y}", "t_ms,x,y\n"),
    "comments": csv(head="# made by numpy\n# time,x,y\n") + "# end\n",
    "counter and text": csv("{n},{t:.9f},ok,{x},{y}", ",time,state,x,y\n"),
    "time last": csv("{x},{y},{t:.9f}", "x,y,time\n"),
    "blank rows": csv().replace("\n0.01", "\n,,\n\n0.01") + ",,\n\n",
    "footer": csv() + "Total,1.5,2.5\nEnd of data\n",
    "old Mac lines": csv().replace("\n", "\r"),
    "ISO stamps": csv("2024-03-01T10:00:{t:012.9f}+01:00,{x},{y}"),
    "date and time apart": csv("01/02/2024,10:00:{t:09.6f},{x},{y}", "date,time,x,y\n"),
    "German stamps": csv("01-02-2024 10:00:{t:09.6f};{x};{y}", "Zeit;x;y\n", ","),
    "a zone's name": csv("2024-03-01 10:00:{t:09.6f} CET,{x},{y}"),
    "a zone in hours": csv("2024-03-01 10:00:{t:09.6f}+01,{x},{y}"),
    "a date with no marks": csv("20240301 10:00:{t:09.6f},{x},{y}"),
    "a weekday, and the year last": csv("Fri Mar  1 10:00:{t:09.6f} 2024,{x},{y}"),
    "a Chinese date": csv("2024年3月1日 10:00:{t:09.6f},{x},{y}"),
    "wrapped headings": csv("{ms:.6f},{x},{y}", '12" pump\n"Time\n(ms)","x\n(g)","y\n(g)"\n'),
    "rate in the preamble": csv("{x},{y}", "Sample rate: 12.8 kHz\nx,y\n"),
    "rate in a cell": csv("{x};{y}", "Sampling frequency (Hz);12800\nx;y\n", ","),
    "much text": csv("{t:.9f};ok;run;a;{x};{y}", "t;state;mode;tag;x;y\n", ","),
    "settings under the names": csv(head="time,x,y\nGain,10,10\n"),
    "full-width digits": csv().replace("0.0213", "\uff10\uff0e0213"),
    "minus signs": csv().replace("-", "\u2212"),
}


@pytest.mark.parametrize("text", TIMED.values(), ids=TIMED)
def test_a_file_as_people_save_it_gives_the_clean_result(text):
    recording = read(text, channel="x")
    assert holds_signal(recording)
    assert recording.sample_rate_hz == pytest.approx(RATE_HZ, rel=1e-4)
    with pytest.raises(InvalidInput, match="has 2 channels"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    recording = read(csv(head="time,Lager ä (m/s²),y\n").replace("\n", "\r\n").encode(encoding), channel="0")
    assert holds_signal(recording)
    assert (recording.channel, recording.unit) == ("Lager ä (m/s²)", "m/s²")


@pytest.mark.parametrize(
    "text",
    [
        csv("{x}", ""),
        csv("{x}", "", ","),
        csv("{x}", "Pump 3\n\nacceleration\n", ","),
        csv("{x:.6e}", "DE_time\n"),
        csv("{n},{x}", ",0\n"),
        csv("{t:.9f},{x}", "0,1\n"),
        csv("{t:.9f} {x}", "", ","),
        ",".join(map(str, SIGNAL)) + "\n",
    ],
    ids=range(8),
)
def test_a_lone_signal_needs_no_channel(text):
    assert holds_signal(read(text))


@pytest.mark.parametrize("head", ["", "time,x\n"])
def test_a_slow_tone_is_not_taken_for_a_time_column(head):
    text = head + "".join(f"{t:.8f},{np.sin(2 * np.pi * 30 * t):.6f}\n" for t in np.arange(2000) / 51_200)
    assert read(text).signal.min() == pytest.approx(-1, abs=1e-4)


def test_a_speed_column_gives_the_rpm_and_is_no_channel():
    text = csv("{x},1480", "x,Speed (rpm)\n")
    assert (read(text).rpm, read(text, rpm=1500).rpm) == (1480, 1500)


def test_stamps_may_pass_midnight():
    times = [f"23:59:59.{n}" for n in range(10)] + [f"00:00:00.{n}" for n in range(10)]
    assert read("".join(f"{t},{x}\n" for t, x in zip(times, SIGNAL, strict=False))).sample_rate_hz == 10


def test_stamps_without_hours_may_pass_the_full_hour():
    times = [f"59:59.{n}" for n in range(10)] + [f"00:00.{n}" for n in range(10)]
    assert read("".join(f"{t},{x}\n" for t, x in zip(times, SIGNAL, strict=False))).sample_rate_hz == 10


@pytest.mark.parametrize("day", [45_719.5, 739_679.5], ids=["spreadsheet", "MATLAB"])
@pytest.mark.parametrize("rate_hz", [0.1, 1, 10, 100, 5000])
def test_time_may_be_a_count_of_days(day, rate_hz):
    text = "Time,x\n" + "".join(f"{day + n / rate_hz / 86_400:.10f},{x}\n" for n, x in enumerate(SIGNAL))
    for declared_hz in (None, rate_hz):
        assert read(text, sample_rate_hz=declared_hz).sample_rate_hz == pytest.approx(rate_hz, rel=1e-6)


@pytest.mark.parametrize("rate_hz", [1000, 9600, 10_000, 12_000, 44_100, 96_000])
def test_seconds_since_midnight_are_not_taken_for_days(rate_hz):
    text = "Time,x\n" + "".join(f"{45_719.5 + n / rate_hz:.9f},{x}\n" for n, x in enumerate(SIGNAL))
    assert read(text).sample_rate_hz == rate_hz


@pytest.mark.parametrize(
    "stamp",
    [
        *("%Y%m%dT%H%M%S.%f", "%Y%m%dT%H%M%S,%fZ", "%Y%m%dT%H%M%S.%f-0500", "%Y%m%d_%H%M%S.%f"),
        *("%Y%m%d %H%M%S", "%H.%M.%S.%f", "%H.%M.%S,%f", "%d.%m.%Y %H.%M.%S,%f", "%Y-%m-%d-%H.%M.%S.%f"),
        *("%Y.%m.%d.%H.%M.%S", "%Y-%m-%d_%H-%M-%S", "%Y-%m-%dT%H-%M-%S.%f+01:00"),
    ],
)
def test_stamps_without_colons_give_the_rate_and_show_a_gap(stamp):
    start = datetime(2024, 3, 1, 12, 59, 50)
    rows = [f"{start + timedelta(seconds=n / 20):{stamp}};{x}" for n, x in enumerate(SIGNAL)]
    recording = read("\n".join(rows))
    assert (recording.sample_rate_hz, holds_signal(recording)) == (20, True)
    with pytest.raises(InvalidInput, match="own rate is 20 Hz"):
        read("\n".join(rows), sample_rate_hz=12_000)
    with pytest.raises(InvalidInput, match="gap"):
        read("\n".join(rows[:100] + rows[160:]))


@pytest.mark.parametrize("time", ["{t:.9f}", "10:00:{t:09.6f}", "20240301T1000{t:09.6f}"])
@pytest.mark.parametrize("run", ["10.20.30.40", "20240301_100000", "2024-03-01 10:00:00"])
def test_a_column_that_names_the_run_does_not_take_the_time_columns_place(time, run):
    assert read(csv(f"{time},{run},{{x}}", "time,run,x\n")).sample_rate_hz == RATE_HZ


@pytest.mark.parametrize("stamp", ["2024-03-01 12:59:{:02}", "12:59:{:02}", "20240301T1259{:02}"])
def test_a_count_after_a_stamp_and_a_comma_is_not_its_fraction(stamp):
    counts = (1000 + 900 * SIGNAL).astype(int).tolist()
    recording = read("".join(f"{stamp.format(n // 10)},{x}\n" for n, x in enumerate(counts)))
    assert (recording.sample_rate_hz, recording.signal.tolist()) == (10, counts)


@pytest.mark.parametrize("rate", ["12,000", "12.000"])
def test_a_rate_that_may_be_thousands_allows_only_its_two_readings(rate):
    head = f"Sample rate: {rate} Hz\n"
    text = csv("{x}", head + "x\n")
    assert [read(text, sample_rate_hz=hz).sample_rate_hz for hz in (None, 12, 12_000)] == [None, 12, 12_000]
    with pytest.raises(InvalidInput, match="12 or 12000 Hz, but sample_rate_hz is 25600"):
        read(text, sample_rate_hz=25_600)
    with pytest.raises(InvalidInput, match="12 or 12000 Hz, but its time steps give 12800"):
        read(head + csv(), channel="x")


@pytest.mark.parametrize("stamp", ["2024-03-01T10:{:02}", "01/03/2024 9:{:02}", "1 März 2024 10:{:02}"])
def test_two_fields_after_a_date_are_hours_and_minutes(stamp):
    text = "".join(f"{stamp.format(n // 120)};{SIGNAL[n % 300]}\n" for n in range(600))
    assert read(text).sample_rate_hz == 2


@pytest.mark.parametrize(("cell", "came"), [("", "an empty cell"), ("später", "'später'")])
def test_a_row_without_its_stamp_is_refused_with_its_line(cell, came):
    lines = csv("2024-03-01 10:00:{t:09.6f},{x}", "time,x\n").splitlines()
    lines[50:50] = ["", ","]
    assert holds_signal(read("\n".join([*lines, "End of data"])))
    lines[99] = f"{cell},0.5"
    with pytest.raises(InvalidInput, match=f"Line 100 has {came}"):
        read("\n".join(lines))


@pytest.mark.parametrize("cell", ["NaN", "inf", "", "oops", "#N/A", "1.2.3"])
@pytest.mark.parametrize("line", [2, 3, 150, 300])
def test_a_bad_cell_is_refused_with_its_line_but_only_in_the_chosen_channel(cell, line, monkeypatch):
    monkeypatch.setattr("bearingdx.readers.text.tables.BLOCK_CHARACTERS", 1024)
    rows = [row.split(",") for row in csv().splitlines()]
    rows[line - 1][2] = cell
    text = "\n".join(map(",".join, rows))
    with pytest.raises(InvalidInput, match=f"Line {line} "):
        read(text, channel="y")
    assert holds_signal(read(text, channel="x"))


@pytest.mark.parametrize("cell", ["NaN", "oops"])
@pytest.mark.parametrize("at", [1, 150])
def test_a_bad_cell_in_a_lone_column_does_not_hide_the_rows_above_it(cell, at):
    lines = csv("{x}", "").splitlines()
    lines[at] = cell
    with pytest.raises(InvalidInput, match=f"Line {at + 1} "):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (csv("{t:.9f},{x} g,{y}"), "Column 2 has cells such as"),
        (re.sub(r"-([\d.]+)", r"(\1)", csv("{t:.9f},{x}", "time,x\n")), "Column 2 has cells such as"),
        (csv("{t:.9f},", "time,x\n"), "no signal"),
        (csv("{n},", "seq,x\n"), "no signal"),
        (csv("{n},{x}", "seq,x\n0,\n"), "Line 2 has an empty cell"),
        (csv().replace("0.000000000", "ca. 0"), "Line 2 has 'ca. 0'"),
        (csv("10:00:{t:09.6f},{x}", "time,x\n10:00:00,\n"), "Line 2 has an empty cell"),
        ("Port: 2\nBattery voltage: 4.2\ntime,x,y\n", "no rows of numbers"),
    ],
    ids=range(8),
)
def test_no_other_column_takes_the_place_of_a_spoilt_one(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text, channel="0")


def test_a_row_with_too_many_cells_is_refused():
    lines = (csv("{x},{y}", "") * 3).splitlines()
    lines[700] = "0,5,0,25"
    with pytest.raises(InvalidInput, match="Line 701 has more cells"):
        read("\n".join(lines), channel="0")


def test_a_gap_is_refused():
    lines = csv().splitlines()
    with pytest.raises(InvalidInput, match="gap of about 10 samples"):
        read("\n".join(lines[:100] + lines[110:]), channel="x")


def test_commas_that_may_mean_two_things_are_not_guessed_at():
    with pytest.raises(InvalidInput, match="two columns, or one number"):
        read("12,5\n3,25\n7,75\n")
    assert read("a,b\n12,5\n3,25\n7,75\n", channel="b").signal.tolist() == [5, 25, 75]
    assert read("a\n12,5\n3,05\n7,75\n").signal.tolist() == pytest.approx([12.5, 3.05, 7.75])
    assert read("a\n12,5\n3\n7,75\n").signal.tolist() == [12.5, 3, 7.75]
    with pytest.raises(InvalidInput, match="thousands"):
        read("a;b\n1,234;5\n987;3\n2,100;9\n", channel="a")
    assert read("a;b\n1.234,5;5\n987,0;3\n", channel="a").signal.tolist() == [1234.5, 987]


COUNTS = np.random.default_rng(0).integers(300, 700, (300, 3))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{},{},{}"),
        ("x,y,z\n", "{},{},{}"),
        ("Pump 3\n", "-{},{},{}.5"),
        ("x,y,z,state\n", "{},{},{},001"),
    ],
)
def test_columns_of_three_digits_are_not_one_grouped_number(head, row):
    text = head + "".join(row.format(*each) + "\n" for each in COUNTS)
    assert read(text, channel="1").signal.tolist() == COUNTS[:, 1].tolist()
    with pytest.raises(InvalidInput, match="channels"):
        read(text)


@pytest.mark.parametrize("title", ["Pump 3\n", "counts\n", "Plant A\nPump 3\n\n", "300\n", "x,y\nPump 3\n"])
@pytest.mark.parametrize("divisor", [1, 7, 100])
def test_one_cell_above_two_columns_of_counts_does_not_make_them_one(title, divisor):
    counts = COUNTS // divisor
    lines = [f"{x},{y}\n" for x, y, _ in counts]
    for rows in (lines, [*lines[:99], "512\n", *lines[99:], "3"]):
        with pytest.raises(InvalidInput, match="two columns, or one number"):
            read(title + "".join(rows))
    numbered = read(title + "".join(f"{n},{y}\n" for n, y in enumerate(counts[:, 1])))
    assert numbered.signal.tolist() == counts[:, 1].tolist()


@pytest.mark.parametrize("row", ["{:,}\n", '"{:,}"\n'])
def test_a_lone_column_of_grouped_millions_stays_one(row):
    counts = (8_000_000 + COUNTS[:, 0] * COUNTS[:, 1]).tolist()
    assert read("counts\n" + "".join(map(row.format, counts))).signal.tolist() == counts


def test_seconds_beside_whole_counts_are_not_one_grouped_number():
    recording = read("".join(f"{n / 1000:.3f},{n * 7 % 13}\n" for n in range(1500)))
    assert (recording.sample_rate_hz, recording.signal[:3].tolist()) == (1000, [0, 7, 1])


def test_one_long_row_is_read_whole():
    values = np.tile(SIGNAL, 200)
    np.testing.assert_allclose(read(";".join(map(str, values)).replace(".", ",")).signal, values, 1e-6)


def test_too_many_rows_are_refused():
    with pytest.raises(TooLarge):
        read(b"1\n" * (2**25 + 100))


def test_utf8_is_never_taken_for_windows_1252():
    text = csv("2024-03-01 10:00:{t:09.6f},P-101,{x}", "time,tag,x\n")
    assert holds_signal(read(re.sub(",-", ",\u2212", text)))
