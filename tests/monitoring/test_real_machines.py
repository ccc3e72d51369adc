"""Public recordings, followed as assets with the shipped model, which has never seen their rigs."""

from collections import Counter

import numpy as np
import pytest
from tests.diagnosis.recordings import ims_snapshots, labelled
from tests.machines import hour

from bearingdx.api.routes.machines import get_machine
from bearingdx.core.recording import Recording
from bearingdx.readers import read_recording

pytestmark = pytest.mark.data

IMS_BEARING = {"orders": {"inner": 8.908, "outer": 7.092, "ball": 8.394, "cage": 0.443}}
FEMTO_RPM = {"1": 1800, "2": 1650, "3": 1500}


def pieces(file, rate_hz, count=10, seconds=1.0, **options):
    """As many recordings, spread through the file. They overlap where it is short."""
    signal, points = read_recording(file, sample_rate_hz=rate_hz, **options).signal, round(seconds * rate_hz)
    starts = np.linspace(0, len(signal) - points, count).astype(int)
    return [Recording(signal[start : start + points], rate_hz) for start in starts]


def hit_sm(data, name, count=10):
    return pieces(data / "hit_sm" / f"{name}.mat", 51_200, count)


def uestc(data, name, count=10):
    return pieces(data / "uestc" / f"{name}_1.mat", 20_000, count, channel="Data")


def statuses(asset, recordings, **changes):
    return [asset.send(each, **changes).status for each in recordings]


def test_a_fault_that_is_there_from_the_first_measurement_needs_no_bearing(follow, data):
    asset = follow(model=None, rpm=900)
    assert "healthy" not in statuses(asset, hit_sm(data, "OR5_900", 12))
    assert asset.shown.alert.opened_at == hour(2)


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_damage_that_passes_for_vanes_at_a_wrong_speed_is_not_learnt_as_normal(follow, data, share):
    asset = follow(model=None, rpm=share * 1797)
    recordings = pieces(data / "cwru" / "105.mat", 12_000, 12, channel="DE")
    assert "healthy" not in statuses(asset, recordings)
    assert "confirm the speed" in " ".join(asset.shown.alert.reasons)


def test_nine_turns_of_the_shaft_are_enough_for_that(follow, data):
    recordings = pieces(data / "hit_sm" / "OR8_1200.mat", 51_200, 3, 0.45)
    assert statuses(follow(model=None), recordings, rpm=1200) == ["fault"] * 3


def test_the_default_models_green_light_has_had_impacts_looked_for(follow, data):
    answer = follow(model=None, rpm=1797).send(pieces(data / "cwru" / "97.mat", 48_000, 1, channel="DE")[0])
    assert (answer.status, answer.basis, answer.evidence.searched) == ("healthy", "classifier", True)


def test_a_stale_speed_of_zero_does_not_hide_what_the_classifier_finds(follow, data):
    answer = follow(model=None).send(pieces(data / "cwru" / "118.mat", 12_000, 1, channel="DE")[0], rpm=0)
    assert (answer.status, answer.part) == ("fault", "ball")


def test_on_a_slow_rig_heavy_race_damage_never_turns_green_and_the_sound_bearing_does(follow, data):
    green = Counter()
    for row, whole in labelled(data / "adi" / "manifest.csv"):
        if whole.rpm == 600:
            asset = follow(model=None, rpm=600)
            for start in np.linspace(0, 20_000, 12).astype(int):
                answer = asset.send(Recording(whole.signal[start : start + 20_000], 20_000))
            green[row["file"].split("_")[1]] += answer.status == "healthy"
    assert (green["GoB"], green["HOR"], green["HIR"]) == (14, 0, 0)


def test_a_wrong_nameplate_does_not_hide_hard_impacts(follow, data):
    asset = follow("6205", model=None, rpm=1480)
    assert "healthy" not in statuses(asset, hit_sm(data, "IR8_1200", 12))
    assert asset.shown.alert.kind == "damage"


@pytest.mark.parametrize("part", ["I", "O", "B"])
def test_damage_at_a_new_speed_is_not_learnt_as_its_baseline(follow, data, part):
    asset = follow(model=None)
    assert statuses(asset, uestc(data, "N_1000"), rpm=1000)[-1] == "healthy"
    assert set(statuses(asset, uestc(data, f"{part}_800"), rpm=800)) == {"fault"}
    assert asset.shown.alert.opened_at == hour(12)
    assert [each.rpm for each in asset.shown.baselines] == [1000]


@pytest.mark.parametrize("settings", [{"rpm": 1480, "bearing": "6205"}, {"rpm": 1200}, {"rpm": 600}, {}])
@pytest.mark.parametrize(
    ("rig", "names"),
    [
        (hit_sm, ("Normal_600", "Normal_1200")),
        (hit_sm, ("Normal_1200", "Normal_900")),
        (uestc, ("N_800", "N_1400")),
    ],
)
def test_a_sound_machine_that_changes_speed_under_a_nameplate_stays_green(follow, data, rig, names, settings):
    asset = follow(model=None, **settings)
    before, after = (statuses(asset, rig(data, name, 11)) for name in names)
    assert "fault" not in before + after
    assert (before[-1], after[-1], asset.alerts) == ("healthy", "healthy", [])


@pytest.mark.parametrize("bearing", [None, "6205"])
@pytest.mark.parametrize("count", [10, 16, 20])
def test_pooling_short_captures_raises_no_alarm_on_that_machine(follow, data, count, bearing):
    asset = follow(bearing, model=None, rpm=1480)
    for name in ("Normal_600", "Normal_1200"):
        assert "fault" not in statuses(
            asset, pieces(data / "hit_sm" / f"{name}.mat", 51_200, count, 5.12 / count)
        )
    assert asset.alerts == []


@pytest.mark.parametrize("run", ["1_1", "1_2", "2_1", "2_2", "3_1", "3_2"])
def test_femto_is_in_danger_before_it_fails_and_not_early(follow, data, run):
    stored = np.load(data / "femto" / f"Bearing{run}.npz")
    asset, seconds = follow(model=None, rpm=FEMTO_RPM[run[0]], unit="g"), stored["seconds"].tolist()
    severities = [
        asset.send(Recording(np.float32(snapshot), 25_600), at=second / 3600).severity
        for snapshot, second in zip(stored["snapshots"], seconds, strict=True)
    ]
    first = {name: seconds[severities.index(name)] / seconds[-1] for name in ("watch", "warning", "danger")}
    print(run, first, f"{seconds[-1] - seconds[severities.index('danger')]} s before the end")
    assert first["warning"] > 0.5
    assert 0.7 < first["danger"] < 1
    assert asset.shown.alert.severity == "danger"


def follow_ims(follow, data, machine, order=1):
    assets = [follow(IMS_BEARING, model=None, rpm=2000, unit="g", machine=machine) for _ in range(4)]
    for time, recordings in ims_snapshots(data)[::order]:
        # Backwards, so that the failed bearing's id is the last in the alphabet.
        for asset, recording in zip(assets[::-1], recordings, strict=True):
            asset.send(recording, at=time, rpm=None)
    return assets[::-1]


def test_on_ims_the_failed_bearing_alone_is_in_danger_and_is_the_source_in_either_order(follow, data):
    assets, backwards = follow_ims(follow, data, "ims"), follow_ims(follow, data, "ims backwards", -1)
    failed, *others = shown = [each.shown for each in assets]
    for asset in assets:
        firsts = {each.severity: each.measured_at - hour(0) for each in reversed(asset.history)}
        print({name: round(age.total_seconds() / 3600, 1) for name, age in firsts.items()}, asset.shown.alert)
    assert (failed.severity, failed.alert.part, failed.alert.echo_of) == ("danger", "outer", None)
    assert hour(80) < failed.alert.opened_at < hour(97.1)
    assert not any(each.severity == "danger" for asset in assets[1:] for each in asset.history)
    assert {each.alert.echo_of for each in others if each.alert} == {failed.alert.id}
    assert get_machine(assets[0].service, "ims").source == failed.id
    assert {each.status for each in shown} == {"stopped"}

    def outcome(asset):
        judged = [(each.status, each.severity, each.departure) for each in asset.history]
        return (
            judged,
            [(each.opened_at, each.part, each.severity) for each in asset.alerts],
            asset.shown.baselines,
        )

    assert [outcome(each) for each in backwards] == [outcome(each) for each in assets]
