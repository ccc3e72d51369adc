"""What must not be called healthy, and what must not be called stopped."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from tests.machines import UNKNOWN_RPM, at_rest, hour, running

from bearingdx.core.recording import Recording


def learn(asset, count=9, **changes):
    return [asset.send(running(seed), **changes) for seed in range(count)]


def wait(monkeypatch, days):
    later = datetime.now(UTC) + timedelta(days)
    for module in ("monitoring.upkeep", "monitoring.timeline", "store.history.assets"):
        monkeypatch.setattr(f"bearingdx.{module}.now", lambda: later)


def swaying(seed, mm_s, rpm, order=1):
    """A sound bearing on a machine that moves at a multiple of its shaft's speed."""
    recording, hz = running(seed, rpm=rpm, gain=0.02, seconds=1.5), order * rpm / 60
    sway = np.sin(2 * np.pi * hz * np.arange(18_000) / 12_000) * mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65
    return replace(recording, signal=np.float32(recording.signal + sway))


def test_green_says_what_was_checked_and_what_could_not_be(follow):
    whole = learn(follow("6205", model=None))[-1]
    assert (whole.status, whole.unchecked, whole.zone, len(whole.reasons)) == ("healthy", (), "A", 1)
    bare = learn(follow(model=None), rpm=None, unit=None)[-1]
    assert (bare.status, bare.unchecked) == ("healthy", ("impacts", "velocity"))
    assert "Give `rpm`" in bare.reasons[1]
    assert "`unit`" in bare.reasons[2]
    first = follow("6205").send(running(0, rpm=1800))
    assert (first.status, first.basis, first.unchecked) == ("healthy", "classifier", ("level",))


@pytest.mark.parametrize("bearing", [None, "6205"])
@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ({"rpm": 25}, "give rpm 1500"),
        ({"rpm": None, "rpm_range": (20, 30)}, "multiply rpm_min and rpm_max by 60"),
        ({"sample_rate_hz": 12}, "give 12000"),
        ({"sample_rate_hz": 12, "rpm": None}, "give 12000"),
    ],
)
def test_a_speed_in_hz_or_a_rate_in_khz_is_not_green(follow, bearing, typed, hint):
    answer = learn(follow(bearing, model=None), **typed)[-1]
    assert (answer.status, answer.alert) == ("uncertain", None)
    assert hint in answer.reasons[-1]


def test_green_keeps_the_hint_that_a_slow_speed_may_be_in_hz(follow):
    asset = follow(model=None)
    answer = [asset.send(running(seed, seconds=4), rpm=50) for seed in range(9)][-1]
    assert answer.status == "healthy"
    assert "give rpm 3000" in " ".join(answer.reasons)


def test_green_names_the_lines_that_it_set_aside(follow):
    asset = follow("6205", model=None)
    for seed in range(4):
        asset.send(running(seed, damage=1, seconds=1))
    asset.close(found="normal")
    answer = [asset.send(running(seed, damage=1, seconds=1)) for seed in range(4, 14)][-1]
    assert answer.reasons[0].startswith("Healthy: no new bearing impacts")
    assert "x shaft speed were already there" in answer.reasons[1]


def test_the_default_model_adds_no_advice_and_no_minimum_length(follow):
    asset = follow(model=None)
    answers = [asset.send(running(seed, seconds=0.1)) for seed in range(10)]
    assert (answers[-1].status, answers[-1].label, answers[-1].model_applies) == ("healthy", None, False)
    assert asset.shown.prompt is None
    assert not any("dapt" in reason for each in answers for reason in each.reasons)


def test_a_fault_from_the_first_measurement_is_found_with_no_bearing(follow):
    asset = follow(model=None, rpm=UNKNOWN_RPM)
    assert {asset.send(running(seed, damage=2), rpm=None).status for seed in range(10)} == {"fault"}
    assert (asset.shown.alert.opened_at, asset.shown.baselines) == (hour(2), ())


def test_impacts_that_fit_nothing_are_not_green_until_an_inspection_finds_the_machine_sound(follow):
    def knocking(seed):
        recording, rng = running(seed), np.random.default_rng(seed)
        recording.signal[rng.choice(7200, 60)] += 1.2
        return recording

    asset = follow("6205")
    answers = [asset.send(knocking(seed)) for seed in range(11)]
    assert {each.status for each in answers} == {"uncertain"}
    assert "kurtosis" in asset.shown.alert.reasons[0]
    alert = asset.close(found="normal")
    assert asset.send(knocking(11)).status == "healthy"
    asset.close(alert, found="outer")
    assert asset.shown.status == "uncertain"


@pytest.mark.parametrize(("gain", "status"), [(0.7, "healthy"), (5, "fault"), (33, "fault")])
def test_a_new_speed_is_judged_by_the_nearest_baseline_until_it_has_its_own(follow, gain, status):
    asset = follow()
    learn(asset, unit=None)
    answers = [asset.send(running(seed, rpm=2360, gain=gain), unit=None) for seed in range(10)]
    assert answers[-1].status == status
    assert (len(asset.shown.baselines), len(asset.alerts)) == ((2, 0) if status == "healthy" else (1, 1))


@pytest.mark.parametrize(
    ("mm_s", "rpm", "order", "words"),
    [(25, 1480, 1, "unbalance"), (20, 480, 1, "unbalance"), (12, 1480, 2, "misalignment")],
)
def test_a_high_velocity_is_a_fault_from_the_first_measurement(follow, mm_s, rpm, order, words):
    asset = follow("6205")
    answers = [asset.send(swaying(seed, mm_s, rpm, order)) for seed in range(3)]
    assert {(each.status, each.part, each.basis, each.zone) for each in answers} == {
        ("fault", None, "velocity", "D")
    }
    assert answers[0].indicators.velocity_rms_mm_s == pytest.approx(mm_s, rel=0.03)
    assert words in answers[0].reasons[0]
    assert [each.severity for each in answers] == ["warning", "danger", "danger"]
    assert asset.shown.alert.severity == "danger"


def test_the_machines_class_sets_the_zones_and_a_correction_judges_again(follow):
    asset = follow("6205")
    for seed in range(3):
        asset.send(swaying(seed, 4, 1480))
    assert [(each.status, each.zone) for each in asset.history] == [("healthy", "B")] * 3
    shown = asset.change(machine_class="Group 2, rigid")
    assert (shown.machine_class, shown.latest.zone, shown.alert.severity) == ("group2-rigid", "C", "warning")
    assert (asset.change(machine_class=None).alert, asset.alerts) == (None, [])


def test_a_time_in_the_future_neither_freezes_the_status_nor_blocks_the_next_alert(follow):
    asset, ahead = follow("6205"), datetime.now(UTC) + timedelta(hours=6)
    misdated = asset.send(running(0, rpm=1800), at=ahead)
    assert misdated.measured_at == misdated.received_at
    assert "in the future" in misdated.reasons[-1]
    assert asset.send(running(0, rpm=1800), at=ahead).repeated
    for first in (1, 4):
        for seed in range(first, first + 3):
            asset.send(running(seed, damage=2), at=datetime.now(UTC))
        assert (asset.shown.status, asset.shown.alert.state) == ("fault", "open")
        asset.close()


@pytest.mark.parametrize("before", [0, 3])
def test_nor_does_it_hide_those_of_a_logger_that_sends_with_a_delay(follow, before):
    asset, ahead = follow("6205"), datetime.now(UTC) + timedelta(hours=6)
    for seed in range(before):
        asset.send(running(seed, damage=2))
    asset.send(running(9, rpm=1800), at=ahead)
    if before:
        asset.close()
    for seed in range(3, 6):
        asset.send(running(seed, damage=2))
    shown, history = asset.shown, asset.history
    assert (shown.status, shown.alert.opened_at, shown.measurements) == (
        "fault",
        hour(before + 2),
        before + 4,
    )
    assert [each.kept for each in history] == [True] * (before + 4)
    assert "in the future" in history[before].reasons[-1]


def test_loading_a_history_leaves_live_measurements_at_their_arrival(follow):
    ahead = datetime.now(UTC) + timedelta(hours=2)
    undated, misdated = follow(), follow()
    for seed in range(2):
        misdated.send(running(seed), at=ahead)
    undated.send(running(0), at=datetime.now(UTC))
    for asset in (undated, misdated):
        times = [each.measured_at for each in asset.history]
        asset.send(running(5))
        assert [each.measured_at for each in asset.history] == [hour(0), *times]


def test_deleting_the_measurement_that_a_closing_followed_does_not_block_the_next_alert(follow):
    asset = follow("6205")
    for seed, at in enumerate((0, 1, 2, 500)):
        asset.send(running(seed, damage=2), at=at)
    closed = asset.close()
    asset.delete(500)
    for seed in range(4, 7):
        asset.send(running(seed, damage=2), at=seed)
    assert (asset.shown.alert.opened_at, asset.alerts[1].id) == (hour(6), closed.id)


def test_damage_that_names_no_part_does_not_heal_either(follow):
    asset = follow(model=None)
    learn(asset)
    for seed in range(3):
        asset.send(running(seed, damage=2))
    assert (asset.shown.alert.part, asset.send(running(20)).status) == (None, "uncertain")
    asset.close()
    assert asset.send(running(21)).status == "healthy"


def test_impacts_in_one_band_under_louder_vibration_are_not_green(follow):
    def ringing(seed):
        rng, time = np.random.default_rng(seed), np.arange(24_000) / 12_000
        knocks = np.bincount(rng.choice(24_000, 60), minlength=24_000)
        ring = np.convolve(knocks, np.exp(-900 * time[:60]) * np.sin(2 * np.pi * 4000 * time[:60]), "same")
        return Recording(np.float32(np.sin(900 * time) + ring + rng.normal(0, 0.03, 24_000)), 12_000)

    asset = follow(model=None)
    answers = [asset.send(ringing(seed)) for seed in range(11)]
    assert max(each.indicators.kurtosis for each in answers) < 3
    assert {each.status for each in answers} == {"uncertain"}
    assert "spectral kurtosis" in asset.shown.alert.reasons[0]


@pytest.mark.parametrize("settings", [{"rpm": UNKNOWN_RPM, "bearing": "6205"}, {}])
@pytest.mark.parametrize("learnt", [0, 9])
def test_a_stale_speed_of_zero_does_not_hide_a_loud_fault(follow, settings, learnt):
    asset = follow(**settings)
    learn(asset, learnt)
    assert asset.send(at_rest(0), rpm=0).status == "stopped"
    answers = [asset.send(running(seed, damage=6), rpm=0) for seed in range(3)]
    assert {each.status for each in answers} <= {"fault", "uncertain"}
    assert "reads 0 rpm" in " ".join(answers[0].reasons)
    assert bool(asset.alerts) == bool(settings or learnt)


@pytest.mark.parametrize("rpm", [UNKNOWN_RPM, 2400])
def test_a_fallen_sensor_on_a_running_machine_is_no_stop(follow, rpm):
    asset = follow()
    learn(asset)
    assert {asset.send(at_rest(seed), rpm=rpm).status for seed in range(3)} == {"sensor_fault"}
    assert (asset.shown.alert.kind, asset.shown.severity) == ("sensor", None)


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda seed: np.zeros(7200, np.float32),
        lambda seed: running(seed).signal.clip(-0.1, 0.1),
        lambda seed: running(0).signal,
    ],
    ids=["dead", "clipping", "the same samples"],
)
def test_a_broken_sensor_opens_an_alert_of_its_own(follow, spoilt):
    asset = follow("6205")
    learn(asset)
    assert {asset.send(running(0), signal=spoilt(seed)).status for seed in range(3)} == {"sensor_fault"}
    for seed in range(3):
        asset.send(running(seed, damage=2))
    assert [(each.kind, each.opened_at) for each in asset.shown.alerts] == [
        ("damage", hour(14)),
        ("sensor", hour(11)),
    ]
    assert asset.close(asset.shown.alerts[1]).outcome is None
    assert [each.kind for each in asset.shown.alerts] == ["damage"]


def test_silence_opens_an_alert_that_the_next_measurement_closes(follow, monkeypatch):
    live, old, start = follow(), follow(), datetime.now(UTC) - timedelta(hours=9)
    for number in range(10):
        live.send(running(number), at=start + timedelta(hours=number))
        old.send(running(number))
    assert (live.shown.overdue, old.shown.overdue) == (False, True)

    wait(monkeypatch, days=90)
    live.service.upkeep.sweep()
    shown = live.shown
    assert (shown.status, shown.overdue, shown.alert.kind, old.alerts) == ("uncertain", True, "silence", [])
    live.send(running(10), at=datetime.now(UTC))
    assert (live.shown.status, live.events) == ("healthy", ["alert.opened", "alert.closed"])

    live.service.upkeep.sweep()
    live.close()
    live.service.upkeep.sweep()
    assert [each.state for each in live.alerts] == ["closed", "closed"]


def test_an_asset_whose_interval_is_not_known_yet_falls_silent_after_a_quarter(follow, monkeypatch):
    asset = follow("6205")
    assert asset.send(running(0, rpm=1800), at=datetime.now(UTC)).status == "healthy"
    for days, status in ((89, "healthy"), (91, "uncertain")):
        wait(monkeypatch, days)
        asset.service.upkeep.sweep()
        assert (asset.shown.status, len(asset.alerts)) == (status, days > 90)


@pytest.mark.parametrize(("is_measured", "status"), [(True, "uncertain"), (False, "healthy")])
def test_new_tones_pass_for_a_change_of_speed_only_if_the_speed_is_not_measured(follow, is_measured, status):
    def humming(seed, hz, gain):
        rng, time = np.random.default_rng(seed), np.arange(12_000) / 12_000
        return Recording(np.float32(gain * (np.sin(2 * np.pi * hz * time) + rng.normal(size=12_000))), 12_000)

    asset, rpm = follow(model=None, rpm=1480), 1480 if is_measured else None
    for seed in range(19):
        answer = asset.send(humming(seed, 24.7, 1) if seed < 9 else humming(seed, 33, 2.3), rpm=rpm)
    assert (answer.status, len(asset.alerts)) == (status, is_measured)


def test_a_variable_speed_machine_that_is_found_sound_is_accepted_at_that_speed_only(follow):
    def turning(seed, rpm, gain):
        rng, turns = np.random.default_rng(seed), np.arange(24_000) / 12_000 * rpm / 60
        tones = sum(np.sin(2 * np.pi * order * turns) / order for order in (1, 2, 3, 4))
        return Recording(np.float32(gain * (tones + rng.normal(size=24_000))), 12_000)

    asset = follow(model=None, rpm_min=1000, rpm_max=1900)
    for seed in range(12):
        asset.send(turning(seed, 1700, 1 if seed < 9 else 2.5))
    asset.close(found="normal")
    slower = [asset.send(turning(seed, 1300, 8)) for seed in range(12, 22)]
    assert {each.status for each in slower} == {"fault"}


def test_another_unit_keeps_the_baseline_and_the_trend_has_one_unit(follow):
    asset = follow()
    in_g = learn(asset)
    assert asset.send(running(9, gain=9.80665), unit="m/s²").status == "healthy"
    assert asset.send(running(10, gain=40), unit="m/s²").status == "fault"
    trend = asset.trend()
    assert (len(asset.shown.baselines), trend.unit) == (1, "m/s²")
    assert trend.rms[:10] == pytest.approx([9.80665 * in_g[0].indicators.rms] * 10, rel=0.1)
    asset.send(running(11), unit="V")
    assert asset.trend().unit is None


def test_velocity_is_not_taken_for_acceleration(follow):
    answer = learn(follow("6205"), unit="mm/s")[-1]
    assert (answer.status, answer.label) == ("uncertain", None)
    assert "mm/s is velocity" in answer.reasons[0]
    assert "is velocity" in follow().send(running(0), unit="in/s pk").reasons[0]


def test_captures_that_are_too_short_alone_are_pooled_in_either_order(follow):
    for order in (1, -1):
        asset = follow("6205", model=None)
        for seed in range(10)[::order]:
            asset.send(running(seed, damage=0.5, rpm=1480, seconds=0.15), at=seed)
        assert [each.part for each in asset.history] == [None] * 7 + ["outer"] * 3
        assert asset.shown.alert.opened_at == hour(9)


def test_lines_that_the_sound_machine_had_count_only_as_they_grow(follow):
    def statuses(asset, *damages):
        return [
            asset.send(running(seed, damage=each, rpm=1480, seconds=3)).status
            for seed, each in enumerate(damages, 20)
        ]

    used_to_them, new_to_them = follow("6205", model=None), follow("6205", model=None)
    for asset, damage in ((used_to_them, 0.135), (new_to_them, 0)):
        for seed in range(8):
            asset.send(running(seed, damage=damage, rpm=1480, seconds=3))
    assert statuses(new_to_them, 0.17, 0.5) == ["fault", "fault"]
    assert statuses(used_to_them, 0.17, 0.5) == ["healthy", "fault"]


@pytest.mark.parametrize("rate_hz", [3, 12_000, 1e7])
@pytest.mark.parametrize("speed", [{}, {"rpm": 1}, {"rpm": 1e6}, {"rpm_min": 1, "rpm_max": 1e6}])
def test_odd_signals_rates_and_speeds_get_an_answer(follow, rate_hz, speed):
    asset, rng = (
        follow("6205", model=None, unit="g", sample_rate_hz=rate_hz, **speed),
        np.random.default_rng(0),
    )
    signals = [rng.normal(size=points) * gain for points in (1, 7, 600) for gain in (1e-44, 1e-20, 1, 1e36)]
    for signal in (*signals, np.arange(600), np.eye(1, 600, 99)[0] + np.arange(600) * 1e-9):
        answer = asset.send(Recording(np.float32(signal)))
        assert answer.model_validate_json(answer.as_json()) == answer
    assert asset.change(machine_class="group2-rigid").measurements == len(asset.trend().rms) == 14
