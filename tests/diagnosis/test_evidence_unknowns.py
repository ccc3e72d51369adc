"""The evidence where the bearing, the speed or both are not known exactly."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.diagnosis.recordings import labelled
from tests.diagnosis.signals import RATE_HZ, damaged, gear_mesh, impacts, noise, played_at, times, tones
from tests.orders import orders_of

from bearingdx.core.bearing import GivenOrders, Orders
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.evidence import (
    compact_envelope_spectrum,
    envelope_spectrum,
    find_evidence,
    pool_evidence,
)
from bearingdx.schemas.evidence import Evidence

B6205 = orders_of("6205")
B6309 = Orders(inner=4.963, outer=3.037, ball=3.913, cage=0.38)
EIGHT_BALLS = GivenOrders(orders=Orders(inner=4.95, outer=3.048, ball=3.984, cage=0.381))


def search(signal, bearing, **speed):
    return find_evidence(Recording(np.float32(signal), RATE_HZ, **speed), bearing)


def running(rpm, seconds=2, seed=0):
    return noise(seconds, seed) + 0.5 * tones(seconds, rpm / 60 * np.arange(1, 4), seed)


def faulty(part, rpm, seconds=2):
    return running(rpm, seconds) + damaged(part, B6205, rpm, seconds, slip=0.005)


@pytest.mark.parametrize(("part", "named"), [("inner", "inner"), ("outer", None), ("ball", None)])
def test_with_no_bearing_the_order_is_given_and_only_sidebands_name_a_part(part, named):
    evidence = search(faulty(part, 1480), None, rpm=1500)
    assert (evidence.searched, evidence.impacts, evidence.part) == (True, True, named)
    assert (evidence.orders, evidence.scores, evidence.rpm_confirmed) == (None, {}, True)
    assert evidence.order == pytest.approx(getattr(B6205, part), rel=0.003)
    assert "designation" in evidence.notes[0]


@pytest.mark.parametrize("part", ["inner", "outer", "ball"])
@pytest.mark.parametrize("rpm", [790, 1120, 1470])
def test_the_speed_is_found_in_its_range(part, rpm):
    evidence = search(faulty(part, rpm), "6205", rpm_range=(750, 1500))
    assert (evidence.part, evidence.rpm_confirmed) == (part, True)
    assert evidence.rpm == pytest.approx(rpm, rel=0.002)


def beside_another_shaft(rpm, other_rpm, height):
    return faulty("outer", rpm) + height * tones(2, other_rpm / 60 * np.arange(1, 4), seed=5)


def test_of_two_shafts_in_the_range_the_fault_picks_its_own():
    evidence = search(beside_another_shaft(1130, 1370, 0.9), "6205", rpm_range=(750, 1500))
    assert (evidence.part, evidence.rpm) == ("outer", pytest.approx(1130, rel=0.002))


def test_two_shafts_that_make_the_impacts_two_parts_leave_the_part_open():
    both = faulty("inner", 900) + 0.9 * tones(2, 900 / 60 * 5.4152 / 3.5848 * np.arange(1, 4), seed=5)
    evidence = search(both, "6205", rpm_range=(750, 1500))
    assert (evidence.impacts, evidence.part, evidence.rpm_confirmed) == (True, None, False)
    rival = re.search(r"a shaft at (\d+) rpm, where they fit inner", evidence.notes[-1])
    assert int(rival[1]) == pytest.approx(900, rel=0.005)


def test_five_sharp_vanes_that_differ_a_little_are_no_inner_race():
    vanes = np.maximum(np.cos(2 * np.pi * 5 * 1480 / 60 * times(2)), 0) ** 8
    flow = 4 * noise(2, 1) * vanes * (1 + 0.3 * np.cos(2 * np.pi * 1480 / 60 * times(2)))
    evidence = search(running(1480) + flow, GivenOrders(orders=B6309), rpm=1480)
    assert (evidence.impacts, evidence.suspect) == (False, True)


def test_with_no_shaft_lines_the_fault_gives_the_speed_unconfirmed():
    evidence = search(noise(2) + damaged("outer", B6205, 1000, 2), "6205", rpm_range=(700, 1400))
    assert (evidence.part, evidence.rpm_confirmed) == ("outer", False)
    assert evidence.rpm == pytest.approx(1000, rel=0.005)


@pytest.mark.parametrize("part", ["inner", "outer", "ball"])
@pytest.mark.parametrize("rpm", [980, 1130, 1290])
def test_a_nameplate_rpm_on_a_drive_gives_impacts_but_no_wrong_part(part, rpm):
    evidence = search(faulty(part, rpm), "6205", rpm=1480)
    assert (evidence.impacts, evidence.part, evidence.rpm_confirmed) == (True, None, False)
    assert f"a shaft at {rpm} rpm, where they fit {part}" in evidence.notes[-1]


SPEEDS = {
    "a drift": lambda time: 1 + 0.05 * time,
    "a steep ramp": lambda time: 1 - 0.2 * time,
    "a wander": lambda time: 1 + 0.02 * np.sin(3 * time),
    "a bow": lambda time: 1.02 - 0.06 * time**2,
    "a swing up and down": lambda time: 1 + 0.04 * np.sin(np.pi * time),
}


@pytest.mark.parametrize("kind", SPEEDS)
@pytest.mark.parametrize("part", ["inner", "outer"])
def test_a_changing_speed_is_followed_without_a_tachometer(kind, part):
    signal = np.float32(played_at(faulty(part, 1480, 4), SPEEDS[kind]))
    evidence = search(signal, "6205", rpm=1480)
    speeds = 1480 * SPEEDS[kind](np.linspace(-1, 1, len(evidence.rpm_profile)))
    assert (evidence.part, evidence.rpm_confirmed) == (part, True)
    assert evidence.rpm_profile[6:-6] == pytest.approx(speeds[6:-6], rel=0.01)
    frequency_hz, depth = envelope_spectrum(signal, RATE_HZ, evidence)
    assert frequency_hz[(depth * (frequency_hz > 60)).argmax()] == pytest.approx(evidence.fault_hz, abs=0.3)
    assert depth[frequency_hz > 60].max() > 1


def test_a_steady_speed_is_left_alone():
    hum = tones(2, [50, 100.05, 150])
    assert {search(running(1480, seed=seed) + hum, None, rpm=1480).drift for seed in range(8)} == {0}


def test_a_tachometer_follows_what_the_signal_alone_cannot():
    def speed(time):
        return 1 + 0.25 * np.sin(4 * np.pi * time)

    signal = played_at(noise(4) + damaged("outer", B6205, 1480, 4, slip=0.005), speed)
    evidence = search(signal, "6205", rpm_profile=np.float32(1480 * speed(np.linspace(-1, 1, 500))))
    assert (evidence.part, evidence.rpm_confirmed) == ("outer", True)
    assert evidence.drift == pytest.approx(0.5, abs=0.01)
    assert search(signal, "6205", rpm=1480).part is None


def pump(rpm, vanes, sharp):
    vane_hz = vanes * rpm / 60
    flow = (
        3 * impacts(2, vane_hz, slip=0)
        if sharp
        else 2 * noise(2, 1) * (1 + np.cos(2 * np.pi * vane_hz * times(2)))
    )
    return running(rpm) + 2 * tones(2, [vane_hz, 2 * vane_hz]) + flow


@pytest.mark.parametrize("vanes", [5, 6, 7])
@pytest.mark.parametrize("sharp", [False, True])
def test_a_sound_pump_on_a_drive_is_no_fault(vanes, sharp):
    # At each of these, the vanes pass where the nameplate's rpm puts a part's order.
    for order in (B6205.outer, B6205.ball):
        signal = pump(1480 * order / vanes, vanes, sharp)
        found = [search(signal, "6205", rpm=1480), search(signal, None, rpm_range=(740, 1480))]
        assert [(each.searched, each.impacts, each.suspect) for each in found] == [(True, False, False)] * 2


@pytest.mark.parametrize(
    "other",
    [
        lambda hz: 3 * tones(2, 4000 + 2.04 * hz * np.arange(-5, 6, 2)),
        lambda hz: 2 * impacts(2, 100, slip=0),
        lambda hz: 3 * gear_mesh(2, hz, 29, 0.41 * hz) + 2 * impacts(2, 0.41 * hz / 2, slip=0),
        lambda hz: 2 * impacts(2, 0.97 * hz, slip=0.001),
    ],
    ids=[
        "a drive's sidebands",
        "mains buzz",
        "a broken tooth",
        "a neighbour's knock",
    ],
)
def test_other_sources_are_no_fault_with_no_bearing(other):
    assert not search(running(1470) + other(24.5), None, rpm=1470).impacts


@pytest.mark.parametrize("slip", [0, 0.005, 0.012])
@pytest.mark.parametrize("seed", range(3))
def test_a_heavy_outer_fault_beside_the_third_harmonic_is_found_in_a_second(slip, seed):
    signal = running(1480, 1, seed) + 3 * impacts(1, 3.037 * (1 - slip) * 1480 / 60, seed=seed)
    evidence = search(signal, GivenOrders(orders=B6309), rpm=1480)
    assert evidence.part == "outer"
    if abs(evidence.order - 3) < 0.005:
        assert "vanes, teeth, a coupling or looseness could cause them" in evidence.notes[0]


def test_sharp_impacts_on_a_shaft_harmonic_are_only_suspect_with_no_bearing():
    time_s = times(2)
    bursts = 4 * noise(2, 1) * np.maximum(np.cos(2 * np.pi * 3 * 1480 / 60 * time_s), 0) ** 8
    evidence = search(running(1480) + bursts, None, rpm=1480)
    assert (evidence.impacts, evidence.suspect) == (False, True)


def test_faint_lines_are_kept_but_are_no_finding():
    evidence = search(
        running(1480, 20) + 0.11 * damaged("outer", B6205, 1480, 20, slip=0.002), "6205", rpm=1480
    )
    (family,) = evidence.families
    assert (evidence.impacts, family.clear) == (False, False)
    assert family.order == pytest.approx(3.585, rel=0.002)
    assert family.score > evidence.threshold


def test_impacts_that_fit_no_part_of_the_bearing_say_so():
    evidence = search(running(1480) + impacts(2, 7.3 * 1480 / 60), "6205", rpm=1480)
    assert (evidence.impacts, evidence.part, evidence.order) == (True, None, pytest.approx(7.3, rel=0.003))
    assert "fit no part of the bearing given" in evidence.notes[0]


def test_the_damaged_one_of_several_bearings_is_named():
    evidence = search(faulty("inner", 1480), ["22220", "6205"], rpm=1480)
    assert (evidence.part, evidence.bearing, evidence.approximate) == ("inner", "6205", False)


def test_a_planets_cage_is_found_at_its_unusual_order():
    signal = running(1480) + 2 * impacts(2, 1.12 * 1480 / 60, slip=0.002)
    assert search(signal, GivenOrders(orders=Orders(cage=1.12, outer=7.3)), rpm=1480).part == "cage"


@pytest.mark.parametrize("seconds", [2, 20])
def test_a_speed_in_hz_is_not_searched_in_silence(seconds):
    evidence = search(running(1797, seconds), "6205", rpm=29.95)
    assert not evidence.searched
    assert "If it is the speed in Hz, give rpm 1797" in " ".join(evidence.notes)


def test_short_captures_show_together_what_none_shows_alone():
    def captures(height):
        signals = (
            running(1480, 0.2, k) + height * damaged("outer", B6205, 1480, 0.2, seed=k) for k in range(8)
        )
        return [Recording(np.float32(each), RATE_HZ, 1480) for each in signals]

    assert not any(find_evidence(each, "6205").impacts for each in captures(0.4))
    assert pool_evidence(captures(0.4), "6205").part == "outer"
    assert (pool_evidence(captures(0), "6205").searched, pool_evidence(captures(0), "6205").impacts) == (
        True,
        False,
    )


def test_a_row_of_a_waterfall_keeps_a_lines_depth():
    signal = np.float32(faulty("outer", 1480, 4))
    evidence = search(signal, "6205", rpm=1480)
    row = compact_envelope_spectrum(signal, RATE_HZ, evidence, top_hz=500, bins=100)
    assert (len(row), row.argmax()) == (100, evidence.fault_hz // 5)
    assert row.max() == envelope_spectrum(signal, RATE_HZ, evidence)[1].max()


def test_evidence_as_the_first_release_stored_it_still_says_what_was_found():
    stored = {"part": "outer", "score": 90, "threshold": 47.4, "scores": {"outer": 90}, "rpm": 1480}
    evidence = Evidence.model_validate(stored | {"orders": {"outer": 3.585}})
    assert (evidence.searched, evidence.impacts, evidence.order) == (True, True, None)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    points=st.integers(1, 20_000),
    rate_hz=st.sampled_from([3, 200, 2000, 25_600, 1e7]),
    turns=st.floats(0.5, 3000),
    width=st.sampled_from([1, 2, 1000]),
    bearing=st.sampled_from(
        [None, "6205", ["NU 210", "6010"], GivenOrders(orders=Orders(cage=0.02, inner=200))]
    ),
    kind=st.sampled_from(["noise", "flat", "spike", "square"]),
    scale=st.sampled_from([1e-30, 1, 1e30]),
    profile=st.sampled_from([None, [0, 0], [0, 900], [700]]),
)
def test_any_recording_gives_evidence_that_can_be_stored(
    points, rate_hz, turns, width, bearing, kind, scale, profile
):
    at = np.arange(points)
    signal = {
        "noise": noise(1)[:points],
        "flat": 0 * at + 1,
        "spike": at == points // 2,
        "square": at % 64 < 8,
    }[kind]
    rpm = min(max(60 * turns * rate_hz / points, 1), 1e6)
    speed = {"rpm": rpm} if width == 1 else {"rpm_range": (rpm / width, rpm)}
    recording = Recording(
        np.float32(scale * signal), rate_hz, rpm_profile=profile and np.float32(profile), **speed
    )
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        evidence = find_evidence(recording, bearing)
        assert np.isfinite(envelope_spectrum(recording.signal, rate_hz, evidence)[1]).all()
    assert Evidence.model_validate_json(evidence.model_dump_json()) == evidence
    assert kind == "square" or not evidence.impacts


@pytest.mark.data
def test_a_wrong_speed_names_no_wrong_part_on_hit_sm(data):
    recording = next(
        each for row, each in labelled(data / "hit_sm/manifest.csv") if row["file"] == "IR5_900.mat"
    )
    evidence = find_evidence(Recording(recording.signal, 51_200, 985), "6205")
    assert evidence.impacts
    assert evidence.part in (None, "inner")


@pytest.mark.data
def test_adi_gives_its_race_faults_its_true_speed_and_no_alarm(data):
    found = [(row, find_evidence(each, EIGHT_BALLS)) for row, each in labelled(data / "adi/manifest.csv")]
    assert sum(each.part == row["part"] for row, each in found if row["part"] in ("inner", "outer")) >= 20
    assert not [row["file"] for row, each in found if row["part"] == "none" and each.impacts]
    assert all(abs(each.rpm - 2998) < 8 for row, each in found if row["rpm"] == "3000")


@pytest.mark.data
@pytest.mark.parametrize("bearing", [None, "6203", "6306", "6207"])
def test_sound_machines_raise_no_alarm_whole_or_cut(data, bearing):
    rows = [each for rig in ("gearbox", "hit_sm") for each in labelled(data / rig / "manifest.csv")]
    for row, each in rows:
        for share in (1, 0.7) if row["part"] == "none" else ():
            cut = Recording(each.signal[: int(share * len(each.signal))], each.sample_rate_hz, each.rpm)
            assert not find_evidence(cut, bearing).impacts, row["file"]


@pytest.mark.parametrize("low_rpm", [600, 1])
def test_a_short_recording_is_judged_by_the_speed_found_in_its_range(low_rpm):
    fast, slow = (search(faulty("outer", rpm, 0.5), "6205", rpm_range=(low_rpm, 1200)) for rpm in (1100, 700))
    assert (fast.part, slow.searched, slow.impacts) == ("outer", False, False)
    assert "too short" in slow.notes[0]


def test_a_part_that_is_not_looked_for_is_said_once_for_all_designs():
    evidence = search(running(1100, 0.8), ["NU 210", "6309"], rpm=1100)
    assert sum("cage" in each for each in evidence.notes) == 1


def test_of_two_like_combs_in_a_range_neither_is_confirmed():
    shaft = running(1100)
    both = shaft + 0.5 * tones(2, 970 / 60 * np.arange(1, 4), seed=5)
    assert search(shaft, "6205", rpm_range=(750, 1500)).rpm_confirmed
    assert not search(both, "6205", rpm_range=(750, 1500)).rpm_confirmed


@pytest.mark.parametrize("share", [-0.07, -0.035, 0.018, 0.025, 0.06])
def test_a_faint_fault_is_followed_on_any_ramp(share):
    faint = noise(1) + 0.45 * impacts(1, 7.09 * 33.3, slip=0.002)
    evidence = search(played_at(faint, lambda at: 1 + share * at), "ZA-2115", rpm=1998)
    assert evidence.part == "outer"
    assert evidence.drift == pytest.approx(2 * abs(share), abs=0.01)


@pytest.mark.data
@pytest.mark.parametrize("share", [-0.05, -0.025, 0.025])
def test_a_rattling_rotor_on_a_ramp_is_no_bearing_fault(data, share):
    name = "3000_GoB_GS_VHIL_WA_11lb.npz"
    whole = next(each for row, each in labelled(data / "adi/manifest.csv") if row["file"].endswith(name))
    signal = np.float32(played_at(whole.signal, lambda at: 1 + share * at))
    assert not find_evidence(Recording(signal, whole.sample_rate_hz, 3000), EIGHT_BALLS).impacts


@pytest.mark.parametrize(("buzz_hz", "share"), [(60, 0.03), (60, -0.02)])
def test_a_mains_buzz_that_order_tracking_smears_is_no_fault(buzz_hz, share):
    machine = played_at(noise(6) + tones(6, 1480 / 60 * np.arange(1, 7)), lambda at: 1 + share * at)
    evidence = search(machine + 2 * impacts(6, buzz_hz, slip=0), "6309", rpm=1480)
    assert evidence.drift == pytest.approx(2 * abs(share), abs=0.01)
    assert not evidence.impacts


def test_the_bearing_that_fits_comes_with_all_its_orders_though_its_cage_is_not_looked_for():
    evidence = search(faulty("inner", 1480, 0.6), ["22220", "6205"], rpm=1480)
    assert (evidence.part, evidence.orders, "cage" in evidence.scores) == ("inner", B6205, False)
