from dataclasses import replace

import numpy as np
import pytest
from tests.diagnosis.recordings import ims_snapshots, labelled
from tests.diagnosis.signals import RATE_HZ, damaged, gear_mesh, impacts, noise, tones
from tests.orders import orders_of

from bearingdx.core.bearing import CATALOGUE, Geometry, GivenOrders, Orders
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.evidence import envelope_spectrum, find_evidence

B6203, B6205 = orders_of("6203"), orders_of("6205")
ROLLER = Geometry(elements=17, element_diameter=14, pitch_diameter=97).orders


def search(signal, rpm, orders=B6205, rate_hz=RATE_HZ):
    return find_evidence(Recording(np.float32(signal), rate_hz, rpm), GivenOrders(orders=orders))


def running(rpm, seconds=4, seed=0):
    return noise(seconds, seed) + 0.5 * tones(seconds, rpm / 60 * np.arange(1, 4), seed)


def part_of(recording, orders, rpm_factor=1):
    return (
        search(recording.signal, recording.rpm * rpm_factor, orders, recording.sample_rate_hz).part or "none"
    )


@pytest.mark.parametrize("part", ["inner", "outer", "ball", "cage"])
@pytest.mark.parametrize(
    ("orders", "rpm", "stated"), [(B6205, 1480, 1500), (B6205, 2970, 2830), (ROLLER, 715, 750)]
)
def test_each_part_is_found_under_a_wrong_rpm(part, orders, rpm, stated):
    evidence = search(running(rpm, 6) + damaged(part, orders, rpm, 6, slip=0.005), stated, orders)
    assert evidence.part == part
    assert evidence.score == evidence.scores[part] >= evidence.threshold
    assert evidence.rpm == pytest.approx(rpm, rel=0.002)
    assert evidence.fault_hz == pytest.approx(getattr(orders, part) * rpm / 60, rel=0.005)


@pytest.mark.parametrize("part", ["inner", "outer"])
def test_an_order_next_to_a_shaft_harmonic_is_found_beside_shaft_impacts(part):
    knocks = impacts(4, 1480 / 60, slip=0, ring_hz=3500)
    assert search(running(1480) + knocks + damaged(part, B6203, 1480, slip=0.003), 1500, B6203).part == part


def test_impacts_without_any_slip_are_found():
    assert search(noise(4) + damaged("outer", B6205, 1500, slip=0), 1500).part == "outer"


def test_the_lines_are_where_they_say_and_show_in_the_plotted_spectrum():
    signal = np.float32(running(1500) + damaged("inner", B6205, 1500, slip=0.002))
    evidence = search(signal, 1500)
    assert {(1, -1), (1, 0), (1, 1), (2, 0)} <= {(each.harmonic, each.sideband) for each in evidence.lines}
    for each in evidence.lines:
        assert each.frequency_hz == pytest.approx(25 * (each.harmonic * 5.4152 + each.sideband), abs=1)
    for shown in (evidence, None):
        frequency_hz, depth = envelope_spectrum(signal, RATE_HZ, shown)
        assert frequency_hz[(depth * (frequency_hz > 60)).argmax()] == pytest.approx(135.4, abs=0.5)
    assert len(envelope_spectrum(signal[:10], RATE_HZ)[0]) == 0


LOOK_ALIKES = {
    "white noise": lambda hz: noise(4, 1),
    "brown noise": lambda hz: noise(4, 2, slope=2),
    "a clean tone at the fault frequency": lambda hz: tones(4, [round(3.585 * hz)]),
    "two tones a fault frequency apart": lambda hz: tones(4, [3000, 3000 + 3.585 * hz]) + 0.01 * noise(4),
    "a forest of tones": lambda hz: tones(4, np.random.default_rng(3).uniform(20, 6000, 30)) + 0.1 * noise(4),
    "mains hum and buzz": lambda hz: noise(4) + tones(4, 50 * np.arange(1, 20)) + 2 * impacts(4, 100, slip=0),
    "gear mesh": lambda hz: 0.2 * running(60 * hz) + gear_mesh(4, hz, 23, 3.585 * hz / 2),
    "a knock each turn": lambda hz: noise(4) + 3 * impacts(4, hz, slip=0.001),
    "three vanes": lambda hz: running(60 * hz) + 3 * impacts(4, 3 * hz, slip=0),
    "five vanes": lambda hz: running(60 * hz) + 3 * impacts(4, 5 * hz, hz, slip=0),
    "a slower shaft's knocks": lambda hz: running(60 * hz) + 3 * impacts(4, 3.585 * hz / 5, slip=0),
    "random knocks": lambda hz: noise(4) * (1 + 30 * np.repeat(noise(4 / 64, 5) > 2.3, 64)),
}


@pytest.mark.parametrize("kind", LOOK_ALIKES)
@pytest.mark.parametrize(("orders", "rpm", "stated"), [(B6205, 1674, 1674), (B6203, 1965, 1930)])
def test_look_alikes_raise_no_alarm(kind, orders, rpm, stated):
    evidence = search(LOOK_ALIKES[kind](rpm / 60), stated, orders)
    assert (evidence.part, evidence.lines, evidence.fault_hz) == (None, (), None)
    assert evidence.score < evidence.threshold


def test_a_fault_frequency_on_a_mains_line_is_said_to_be_hidden():
    evidence = search(running(1673.7), 1673.7)
    assert "hide the fault frequency of: outer" in " ".join(evidence.notes)


def test_a_speed_far_off_gives_a_warning_in_place_of_the_wrong_part():
    evidence = search(running(1480) + impacts(4, 4.7135 * 1480 / 60, slip=0.003), 1480 * 4.7135 / 5.4152)
    assert evidence.part is None
    assert "a shaft at 1480 rpm, where they fit ball" in evidence.notes[-1]


@pytest.mark.parametrize(
    ("seconds", "rate_hz", "searched", "words"),
    [
        (0.2, RATE_HZ, set(), "0.32 s or more"),
        (0.5, RATE_HZ, {"inner", "outer", "ball"}, "cage. At this speed the recording is too short"),
        (4, 800, {"outer", "cage"}, "inner, ball. At this speed the sample rate is too low"),
    ],
)
def test_what_is_out_of_reach_is_said(seconds, rate_hz, searched, words):
    evidence = search(noise(seconds, rate_hz=rate_hz), 1500, rate_hz=rate_hz)
    assert set(evidence.scores) == searched
    assert words in " ".join(evidence.notes)


@pytest.mark.data
@pytest.mark.parametrize(("rpm_factor", "least"), [(1, 41), (0.96, 38), (1.04, 38)])
def test_cwru(data, rpm_factor, least):
    rows = [(row["part"], each) for row, each in labelled(data / "cwru/all.csv") if row["grade"] in ("Y", "")]
    found = [(part, part_of(each, B6205, rpm_factor)) for part, each in rows]
    assert len(found) == 44 + 4
    assert all(named in (part, "none") for part, named in found)
    assert sum(named != "none" for _, named in found) >= least


@pytest.mark.data
def test_hit_sm(data):
    rows = labelled(data / "hit_sm/manifest.csv")
    assert len(rows) == 18 + 3
    assert [part_of(each, B6205) for _, each in rows] == [row["part"] for row, _ in rows]


@pytest.mark.data
@pytest.mark.parametrize("bearing", [None, "6205"])
def test_no_stretch_of_a_sound_hit_sm_bearing_is_suspect(data, bearing):
    for row, whole in labelled(data / "hit_sm/manifest.csv"):
        points = round(0.3 * len(whole.signal))
        for start in np.linspace(0, len(whole.signal) - points, 8 * (row["part"] == "none")).astype(int):
            evidence = find_evidence(replace(whole, signal=whole.signal[start : start + points]), bearing)
            assert (evidence.impacts, evidence.suspect) == (False, False)


@pytest.mark.data
def test_uestc_is_quiet_when_healthy_whichever_bearing_is_named(data):
    healthy = [each for row, each in labelled(data / "uestc/manifest.csv") if row["part"] == "none"]
    assert {part_of(each, orders_of(name)) for each in healthy for name in CATALOGUE} == {"none"}


@pytest.mark.data
def test_ims_shows_the_outer_race_in_time_and_nothing_early(data):
    orders, snapshots = Orders(inner=8.908, outer=7.092, ball=8.394, cage=0.443), ims_snapshots(data)
    assert {part_of(each, orders) for hour, bearings in snapshots if hour < 80 for each in bearings} == {
        "none"
    }
    failing = [part_of(bearings[0], orders) for hour, bearings in snapshots[:-2] if hour > 90]
    assert failing[:4] == ["outer"] * 4  # Every snapshot up to hour 100.
    # The line lies within 1% of the seventh shaft harmonic, which may hide it in one second of signal.
    assert set(failing) <= {"outer", "none"}
    assert failing.count("outer") >= 0.9 * len(failing)
