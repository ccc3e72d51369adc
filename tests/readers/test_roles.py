"""Times, counters, frequencies and speeds beside a signal. The same rules hold in text and in arrays."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from tests.readers.samples import read, saved

from bearingdx.core.errors import InvalidInput

RATE_HZ = 12_000
ROWS = np.arange(30_000)
X = np.random.default_rng(0).normal(size=len(ROWS)).round(4)
MICROS = (ROWS * 1e6 / RATE_HZ).round().astype(int) + 978_000
AMPLITUDES = np.abs(np.fft.rfft(np.convolve(X, np.hanning(30), "same")))


def as_csv(columns, **options):
    return pd.DataFrame(columns).to_csv(index=False, **options)


@pytest.fixture(params=[as_csv, lambda columns: saved(np.savez, **columns)], ids=["csv", "npz"])
def file_of(request):
    return request.param


def without(columns, lost):
    return {name: np.delete(values, lost) for name, values in columns.items()}


BESIDE = {
    "rows": {"seq": ROWS},
    "a byte that wraps": {"n": (ROWS + 200) % 256},
    "a signed counter": {"n": (ROWS + 60_000) % 2**16 - 2**15},
    "packets": {"packet": ROWS // 64},
    "long packets": {"packet_no": ROWS // 1000},
    "unnamed packets": {"k": ROWS // 8},
    "ticks": {"timestamp": (ROWS * 3.83).round()},
    "16 bits of microseconds": {"t_us": MICROS % 2**16},
    "32 bits of microseconds": {"micros": (MICROS + 2**32 - 10**6) % 2**32},
    "seconds of the minute": {"time": (MICROS / 1e6 + 58) % 60},
    "seconds and nanoseconds": {"secs": MICROS // 10**6 + 1_700_000_000, "nsecs": MICROS % 10**6 * 1000},
    "a unit in camel case": {"time_s": MICROS // 10**6, "uSec": MICROS % 10**6},
    "hours to microseconds": {
        "Hour": ROWS * 0 + 8,
        "Minute": 34 + (MICROS // 10**6 + 58) // 60,
        "Second": (MICROS // 10**6 + 58) % 60,
        "Microsecond": MICROS % 10**6,
    },
}


@pytest.mark.parametrize("beside", BESIDE.values(), ids=BESIDE)
def test_a_counter_or_clock_is_no_channel_and_shows_lost_samples(beside, file_of):
    columns = beside | {"x": X}
    recording = read(file_of(columns), sample_rate_hz=RATE_HZ)
    assert (recording.channel, len(recording.signal), recording.sample_rate_hz) == ("x", len(X), RATE_HZ)
    with pytest.raises(InvalidInput, match=r"at sample (7,040|7,0\d\d)\b"):
        read(file_of(without(columns, slice(7040, 9140))), sample_rate_hz=RATE_HZ)


def test_one_lost_sample_shows_in_a_counter_even_beside_an_even_time_column(file_of):
    columns = {"seq": np.delete(ROWS, 220), "time (s)": ROWS[1:] / RATE_HZ, "x": X[1:]}
    with pytest.raises(InvalidInput, match="'seq' skips from 219 to 221 at sample 220"):
        read(file_of(columns))


def test_a_split_clock_needs_no_headings_and_a_lost_second_shows():
    columns = BESIDE["hours to microseconds"] | {"x": X}
    assert read(as_csv(columns, header=False), sample_rate_hz=RATE_HZ).signal[0] == np.float32(X[0])
    with pytest.raises(InvalidInput, match="skips from 58 to 0"):
        read(as_csv(without(columns, slice(264, 264 + RATE_HZ)), header=False), sample_rate_hz=RATE_HZ)


def test_seconds_with_no_unit_still_guard_against_a_wrong_rate(file_of):
    with pytest.raises(InvalidInput, match=r"own rate is 48000 Hz.* unit is unknown"):
        read(file_of({"time": ROWS / 48_000, "x": X}), sample_rate_hz=RATE_HZ)


def test_a_wrong_unit_of_time_is_named_with_the_one_that_would_fit(file_of):
    with pytest.raises(InvalidInput, match="given as ms, but seconds would fit"):
        read(file_of({"time_ms": ROWS / RATE_HZ, "x": X}), sample_rate_hz=RATE_HZ)


def test_blocks_whose_time_starts_again_are_offered_as_segments(file_of):
    content = file_of({"time": ROWS % 15_000 / RATE_HZ, "x": X})
    with pytest.raises(InvalidInput, match=r"'x \(segment 1\)', 'x \(segment 2\)'"):
        read(content)
    second = read(content, channel="x (segment 2)")
    assert (second.channel, second.sample_rate_hz) == ("x (segment 2)", RATE_HZ)
    np.testing.assert_array_equal(second.signal, X[15_000:].astype(np.float32))


@pytest.mark.parametrize("declared_hz", [None, RATE_HZ])
@pytest.mark.parametrize("axis", ["Frequency (Hz)", "f", "Frequenz [kHz]", "CPM", "Order", "X [Hz]"])
def test_a_spectrum_is_known_by_its_axis(axis, declared_hz, file_of):
    with pytest.raises(InvalidInput, match="holds a spectrum"):
        read(file_of({axis: ROWS * 0.4, "dB": X, "phase": X}), sample_rate_hz=declared_hz)


def test_a_spectrum_with_no_headings_is_known_by_its_shape():
    for columns in ({"f": ROWS[: len(AMPLITUDES)] * 0.4, "a": AMPLITUDES}, {"a": AMPLITUDES}):
        with pytest.raises(InvalidInput, match="holds a spectrum"):
            read(as_csv(columns, header=False), sample_rate_hz=RATE_HZ)
    for waveform in (X + 5, np.r_[X[:-1] + 5, 1e6], np.linalg.norm(X.reshape(-1, 3), axis=1)):
        assert len(read(as_csv({"a": waveform})).signal) == len(waveform)


def test_samples_by_angle_are_refused(file_of):
    with pytest.raises(InvalidInput, match="'Revolutions', not time"):
        read(file_of({"Revolutions": ROWS / 1024, "x": X}))


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("X (100g)", "g"),
        ("X [±16 g]", "g"),
        ("x (DE)", None),
        ("vel_mm_s", "mm/s"),
        ("x (0.001g)", None),
        ("v (mm/s rms)", "mm/s rms"),
    ],
)
def test_only_a_unit_is_taken_for_one(heading, unit):
    assert read(as_csv({heading: X[:300]})).unit == unit


@pytest.mark.parametrize(
    "head",
    [
        "X,CH1,Start,Increment,\nSequence,Volt,-0.2,4.0e-05,\n",
        "Sample Interval,4e-05\nVertical Units,Volt\nn,CH1\n",
        "Scan rate,Hz,25000\nUnit: Volt\nn,CH1\n",
        "Sample period: 40 µs\nn,CH1\n-,Volt\n",
        "Sample Rate,25kSa/s\nLegend,CH1\nUnits,Volt\nOn/Off,ON\n\nData\n",
    ],
)
def test_a_rate_name_and_unit_that_the_header_states_are_used(head):
    text = head + as_csv({"n": ROWS[:300], "x": X[:300]}, header=False)
    recording = read(text)
    assert (recording.channel, recording.unit, recording.sample_rate_hz) == ("CH1", "Volt", 25_000)
    with pytest.raises(InvalidInput, match="own rate is 25000 Hz"):
        read(text, sample_rate_hz=RATE_HZ)


RPM = np.linspace(1400, 1600, len(ROWS))
PULSES = 5.0 * (np.cumsum(RPM / 60 / RATE_HZ) % 1 < 0.1)


@pytest.mark.parametrize("beside", [{"rpm": RPM}, {"Speed (Hz)": RPM / 60}, {"Tacho": PULSES}], ids=range(3))
def test_a_speed_or_tachometer_channel_gives_the_rpm_and_its_course(beside, file_of):
    content = file_of(beside | {"x": X})
    recording = read(content, sample_rate_hz=RATE_HZ)
    assert (recording.channel, recording.rpm) == ("x", pytest.approx(1500, rel=0.003))
    assert recording.rpm_profile[[0, -1]] == pytest.approx([1400, 1600], rel=0.01)
    halved = read(content, sample_rate_hz=RATE_HZ, rpm=750)
    assert (halved.rpm, halved.rpm_profile[-1]) == (750, pytest.approx(800, rel=0.01))


def test_a_slow_speed_channel_belongs_to_its_own_run_and_leaves_the_child_process():
    content = saved(savemat, {"a": {"x": X, "rpm": RPM[::100]}, "b": {"x": X}})
    assert read(content, channel="a").rpm_profile[[0, -1]] == pytest.approx([1400, 1600], rel=0.01)
    assert read(content, channel="b").rpm is None


@pytest.mark.parametrize("name", ["High speed shaft", "acc_1800rpm", "x_rpm"])
def test_a_vibration_with_speed_in_its_name_stays_a_channel(name, file_of):
    with pytest.raises(InvalidInput, match="has 2 channels"):
        read(file_of({name: X, "y": X}))


def test_a_counter_that_skips_all_the_time_does_not_pass_for_a_clock(file_of):
    with pytest.raises(InvalidInput, match="skips from 1 to 3 at sample 2"):
        read(file_of({"Sample": ROWS + ROWS // 2, "x": X}), sample_rate_hz=RATE_HZ)


def test_exactly_one_lost_second_shows_in_a_split_clock(file_of):
    with pytest.raises(InvalidInput, match="at sample 5,000"):
        read(file_of(without(BESIDE["seconds and nanoseconds"] | {"x": X}, slice(5000, 5000 + RATE_HZ))))


@pytest.mark.parametrize(
    "columns",
    [
        {"X": ROWS * 0.4, "Y": X},
        {"Frequency": ROWS // 2, "Y": X},
        {"Frequency": ROWS[::-1] * 0.4, "Y": X},
        {"Level (dBV)": X},
    ],
    ids=range(4),
)
def test_a_spectrum_in_decibels_is_no_waveform(columns, file_of):
    with pytest.raises(InvalidInput, match="a spectrum"):
        read(file_of(columns), sample_rate_hz=RATE_HZ)


@pytest.mark.parametrize(
    "tags", [{"axis": np.where(ROWS < 15_000, "x", "y")}, {"sensor_id": ROWS % 2}], ids=range(2)
)
def test_sensors_in_blocks_or_by_number_do_not_pass_for_one(tags):
    with pytest.raises(InvalidInput, match="several sensors"):
        read(as_csv(tags | {"value": X}), channel="value")


def test_rates_that_differ_allow_no_third():
    with pytest.raises(InvalidInput, match="20000 or 25600 Hz"):
        read(saved(np.savez, x=X, fs=25_600, sample_rate=20_000), sample_rate_hz=RATE_HZ)


@pytest.mark.parametrize("lost", [1, 10, 63])
def test_samples_lost_inside_a_numbered_packet_show(lost, file_of):
    columns = without({"packet": ROWS // 64, "x": X}, slice(6400, 6400 + lost))
    with pytest.raises(InvalidInput, match=f"packet of {64 - lost} samples, not 64, at sample 6,400"):
        read(file_of(columns), sample_rate_hz=RATE_HZ)


@pytest.mark.parametrize(
    "packets",
    [ROWS // 63.9, (ROWS + 20) // 64, np.repeat(ROWS, np.random.default_rng(0).integers(28, 36, len(ROWS)))],
    ids=["no whole number a packet", "begun before the file", "of any size"],
)
def test_packets_of_several_sizes_are_no_loss(packets, file_of):
    assert len(read(file_of({"packet": packets[: len(X)], "x": X})).signal) == len(X)


@pytest.mark.parametrize("counts", [2 * ROWS, 2 * ROWS % 256, 6 * ROWS + 5], ids=range(3))
@pytest.mark.parametrize("lost_at", [100, 5000])
def test_a_counter_in_strides_beside_a_time_column_shows_a_skip(counts, lost_at, file_of):
    times = {"time (s)": ROWS[1:] / RATE_HZ, "x": X[1:]}
    assert read(file_of({"n": counts[1:]} | times)).channel == "x"
    with pytest.raises(InvalidInput, match=f"'n' skips .* at sample {lost_at:,}"):
        read(file_of({"n": np.delete(counts, lost_at)} | times))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("clock", ["seconds and nanoseconds", "hours to microseconds"])
def test_a_lost_second_shows_in_a_split_clock_that_never_wraps(clock, header):
    columns = {name: values[300:] for name, values in (BESIDE[clock] | {"x": X}).items()}
    short = without(columns, slice(6000, None))
    assert len(read(as_csv(short, header=header), sample_rate_hz=RATE_HZ).signal) == 6000
    broken = without(without(columns, slice(3000, 3000 + RATE_HZ)), slice(6000, None))
    with pytest.raises(InvalidInput, match="at sample 3,000"):
        read(as_csv(broken, header=header), sample_rate_hz=RATE_HZ)


def test_a_wall_clocks_second_may_move_beside_an_elapsed_time():
    columns = {"second": 7 + ROWS[:6000] // 4000, "time (s)": ROWS[:6000] / RATE_HZ, "x": X[:6000]}
    assert read(as_csv(columns)).sample_rate_hz == RATE_HZ


@pytest.mark.parametrize(
    "amplitudes", [AMPLITUDES / len(X), np.abs(np.fft.rfft(X))], ids=["machine", "white"]
)
def test_levels_in_decibels_are_known_without_a_name(amplitudes, file_of):
    levels = 20 * np.log10(amplitudes)
    for columns in ({"y": levels}, {"n": ROWS[: len(levels)], "y": levels}):
        with pytest.raises(InvalidInput, match="seems to hold a spectrum"):
            read(file_of(columns), sample_rate_hz=RATE_HZ)
    assert read(file_of({"y (g)": levels})).unit == "g"


@pytest.mark.parametrize(
    "waveform",
    [
        5.6 * X - 60,
        X + 6 * np.sin(ROWS / 2000) - 9.81,
        5 * X + 1000 + ROWS / 500,
        30 * np.sin(ROWS / 70) + X + 100,
    ],
    ids=["an offset", "a slow swing beside gravity", "a drift in mg", "a tone"],
)
def test_a_waveform_with_an_offset_is_not_taken_for_decibels(waveform):
    assert len(read(saved(np.save, waveform[:2048])).signal) == 2048
    assert len(read(saved(np.save, waveform)).signal) == len(X)
