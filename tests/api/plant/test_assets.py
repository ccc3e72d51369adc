import csv
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from tests.machines import at_rest, hour, running
from tests.servers import eventually, load

from bearingdx.core.errors import Conflict, InvalidInput, NotFound
from bearingdx.monitoring import asset_settings


@pytest.fixture
def client(server):
    yield server.client
    for asset in server.client.assets():
        server.client.delete_asset(asset.id)


def test_a_measurement_takes_its_defaults_from_the_asset_and_is_stored(client, pump, tmp_path):
    client.create_asset(
        "a", rpm=1210, sample_rate_hz=12_000, bearing="6205", condition=pump, channel="y", unit="g"
    )
    file = tmp_path / "axes.csv"
    axes = np.c_[running(0).signal, running(1, rpm=1210, damage=2).signal]
    np.savetxt(file, axes, delimiter=",", header="x,y", comments="")
    answer = client.diagnose(file, asset="a", measured_at="2024-03-01T01:00:00+01:00")
    assert (answer.rpm, answer.sample_rate_hz, answer.channel, answer.condition) == (1210, 12_000, "y", pump)
    assert (answer.evidence.part, answer.indicators.unit, answer.measured_at) == ("outer", "g", hour(0))
    client.diagnose(running(2), condition=pump)
    assert list(client.history("a")) == [answer]

    changed = client.change_asset("a", bearing=None, description="Feed pump")
    assert (changed.bearing, changed.rpm, changed.conditions) == (None, 1210, (pump,))
    client.delete_asset("a")
    assert [each.action for each in client.audit("/assets/a")[:3]] == ["delete", "change", "create"]
    with pytest.raises(NotFound):
        client.diagnose(file, asset="a")


def test_the_nearest_condition_answers_and_the_watch_outlives_its_deletion(client, pump):
    client.create_condition("fast", "toy", rpm=1800)
    client.create_asset("a", condition=[pump, "fast"])
    assert [client.diagnose(running(0, rpm=rpm), asset="a").condition for rpm in (1490, 1510)] == [
        pump,
        "fast",
    ]
    with pytest.raises(InvalidInput, match="Give `rpm`"):
        client.diagnose(running(0).signal, asset="a")
    client.delete_condition("fast")
    answer = client.diagnose(running(1, rpm=1800), asset="a")
    assert answer.condition == pump
    assert "'fast', which has been deleted" in answer.reasons[-1]


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"id": "../x"}, 422, "id"),
        ({"id": "a\0"}, 422, "id"),
        ({"id": "taken"}, 409, "id"),
        ({"id": "a", "description": "\0"}, 422, "description"),
        ({"id": "a", "condition": "nowhere"}, 404, "condition"),
        ({"id": "a", "condition": ["pump", "pump"]}, 422, "condition"),
        ({"id": "a", "model": "nowhere"}, 404, "model"),
        ({"id": "a", "rate": 1}, 422, "rate"),
        ({"id": "a", "bearing": "unheard-of"}, 422, "bearing"),
        ({"id": "a", "machine": "a/b"}, 422, "machine"),
        ({"id": "a", "machine_class": "group 7, rigid"}, 422, "machine_class"),
        ({"id": "a", "rpm_min": 900}, 422, "rpm_max"),
        ({"id": "a", "rpm_min": 900, "rpm_max": 800}, 422, "rpm_min"),
    ],
)
def test_a_bad_asset_is_refused(server, client, pump, body, status, field):
    client.create_asset("taken")
    response = server.http.post("/assets", json=body)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert len(client.assets()) == 1


def test_times_are_read_as_people_send_them_or_refused(server, client):
    client.create_asset("a", model="toy")
    response = server.http.post(
        "/diagnose?asset=a&sample_rate_hz=12000&measured_at=2024-03-01T02:00:00.000+02:00",
        content=running(0).signal.tobytes(),
        headers={"Content-Type": "application/octet-stream"},
    )
    assert response.json()["measured_at"] == "2024-03-01T00:00:00Z"
    for time, why in {
        "2024-03-01 14:30": "offset",
        "0001-01-01T00:00:00+05:00": "year",
        datetime.now(UTC) + timedelta(days=2): "ahead",
    }.items():
        with pytest.raises(InvalidInput, match=why):
            client.diagnose(running(1), asset="a", measured_at=time)
    with pytest.raises(InvalidInput, match="Give `asset`"):
        client.diagnose(running(1), model="toy", measured_at=hour(0))


def test_a_repeat_gets_the_first_answer_and_a_clash_is_refused(client):
    client.create_asset("a", model="toy")
    first = client.diagnose(running(0), asset="a", measured_at=hour(0))
    for time in (hour(0), None):
        assert client.diagnose(running(0), asset="a", measured_at=time) == first.model_copy(
            update={"repeated": True}
        )
    with pytest.raises(Conflict, match="another recording"):
        client.diagnose(running(1), asset="a", measured_at=hour(0))
    assert client.asset("a").measurements == 1


def test_posts_at_once_are_each_stored_once_and_open_one_alert(client):
    client.create_asset("a", model="toy", bearing="6205")

    def send(number):
        return client.diagnose(running(number, damage=2), asset="a", measured_at=hour(number))

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(send, [number for number in range(8) for _ in range(2)]))
    assert sum(each.repeated for each in answers) == client.asset("a").measurements == 8
    assert [each.opened_at for each in client.alerts("a")] == [hour(2)]


def test_history_pages_and_the_trend_keeps_its_peak(server, client):
    client.create_asset("a", model="toy")
    assert client.trend("a").rms == []
    sent = [
        client.diagnose(running(n, gain=5 if n == 13 else 1), asset="a", measured_at=hour(n))
        for n in range(20)
    ]
    first = server.http.get("/assets/a/history", params={"limit": 12}).json()
    last = server.http.get("/assets/a/history", params={"limit": 8, "before": first["next"]}).json()
    times = [datetime.fromisoformat(each["measured_at"]) for each in first["items"] + last["items"]]
    assert (times, first["total"], last["next"]) == ([hour(19 - n) for n in range(20)], 20, None)
    assert list(client.history("a", since=hour(3), until=hour(4))) == [sent[4], sent[3]]

    assert client.trend("a").rms == [each.indicators.rms for each in sent]
    thinned = client.trend("a", points=4)
    assert (thinned.measurements, thinned.measured_at[-1]) == ([5, 5, 5, 5], hour(19))
    assert (thinned.rms[2], thinned.status[2:]) == (sent[13].indicators.rms, ["fault", "healthy"])


@pytest.mark.parametrize("name", ["=cmd()", "<script>", 'Pumpe Süd; "1", 50% #2?'])
def test_users_text_stays_text(client, tmp_path, name):
    client.create_asset(name, model="toy")
    for number in (1, 0):
        sent = client.diagnose(running(number), asset=name, measured_at=hour(number), unit=" @SUM(A1)")
    client.export_history(name, tmp_path / "history.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "history.csv").read_text("utf-8-sig"))))
    assert [(each["measured_at"], each["time_zone"]) for each in rows] == [
        ("2024-03-01T00:00:00", "UTC"),
        ("2024-03-01T01:00:00", "UTC"),
    ]
    assert (rows[0]["asset"], rows[0]["unit"]) == (name.replace("=", "'="), "' @SUM(A1)")
    assert float(rows[0]["rms"]) == sent.indicators.rms


def test_assets_are_listed_worst_first(client):
    lives = {
        "a-new": [],
        "b-stopped": [*(running(n, rpm=1800) for n in range(4)), replace(at_rest(0), rpm=None)],
        "c-healthy": [running(0, rpm=1800)],
        "d-uncertain": [running(n) for n in range(5)],
        "e-one-fault": [running(0, damage=2)],
        "f-acknowledged": [running(n, damage=2) for n in range(3)],
        "g-alerted": [*(running(n, damage=2) for n in range(3)), running(0, rpm=1800)],
    }
    for name, recordings in lives.items():
        client.create_asset(name, model="toy", bearing="6205")
        for recording in recordings:
            client.diagnose(recording, asset=name)
    client.acknowledge(client.asset("f-acknowledged").alert)
    assert [each.id for each in client.assets()] == list(lives)[::-1]
    assert [each.id for each in client.assets() if each.prompt] == ["d-uncertain"]


def test_the_list_is_searched_and_counted(server, client):
    for name, description in {"LÜFTER 1": None, "b": "Lüfter, 100%", "c": "lufter", "d_": None}.items():
        client.create_asset(name, description=description, model="toy")
    client.diagnose(running(0, rpm=1800), asset="b")
    client.diagnose(replace(at_rest(0), rpm=0), asset="c")
    for number in range(3):
        client.diagnose(running(number, damage=2), asset="d_", bearing="6205")
    counts = {"alert": 1, "fault": 0, "sensor_fault": 0, "uncertain": 0, "healthy": 1, "stopped": 1, "new": 1}

    def found(search, **paging):
        page = server.http.get("/assets", params={"search": search, **paging}).json()
        assert page["counts"] == counts
        return [each["id"] for each in page["items"]], page["total"]

    assert found(" lüfter") == (["b", "LÜFTER 1"], 2)
    assert found("lüfter", limit=1, offset=1) == (["LÜFTER 1"], 2)
    assert [found(each) for each in ("%", "_", "\0")] == [(["b"], 1), (["d_"], 1), ([], 0)]
    assert found("", limit=1) == (["d_"], 4)
    assert [found("", show=each)[0] for each in ("alert", "new", "fault", "overdue")] == [
        ["d_"],
        ["LÜFTER 1"],
        [],
        [],
    ]


def test_the_audit_of_a_path_leaves_out_those_that_only_start_alike(client):
    for name in ("kiln", "kiln-1", "kiln0", "kiln baseline", "Kiln"):
        client.create_asset(name)
        client.reset_baseline(name)
    assert [each.target for each in client.audit("/assets/kiln")] == ["/assets/kiln/baseline", "/assets/kiln"]


def test_after_a_reset_the_baseline_is_learnt_from_later_measurements_alone(client):
    client.create_asset("a", model="toy")
    for number in range(8):
        client.diagnose(running(number), asset="a", measured_at=hour(number))
    client.reset_baseline("a")
    client.diagnose(running(8), asset="a", measured_at=hour(-1))
    assert client.diagnose(running(9, gain=4), asset="a", measured_at=hour(9)).status == "uncertain"
    assert [each.measurements for each in client.asset("a").baselines] == [1]


def test_a_range_of_speeds_is_searched_and_a_measured_speed_wins(server, client):
    server.http.post(
        "/assets", json={"id": "a", "bearing": "6205", "rpm": 1500, "rpm_min": 750, "rpm_max": 1500}
    )
    found = client.diagnose(replace(running(0, rpm=1130, damage=2, seconds=3), rpm=None), asset="a")
    assert (found.part, found.rpm, found.evidence.rpm) == ("outer", None, pytest.approx(1130, rel=0.01))
    measured = client.diagnose(running(1, rpm=1800, damage=2, seconds=3), asset="a")
    assert (measured.part, measured.rpm) == ("outer", 1800)


def test_a_change_that_has_been_overtaken_is_refused(server, client):
    client.create_asset("a", rpm=1000, bearing={"orders": {"inner": 5.4}})
    seen = {name: server.http.get("/assets/a").json()[name] for name in ("rpm", "bearing", "conditions")}
    changes = [server.http.patch("/assets/a", json={"rpm": rpm, "seen": seen}) for rpm in (1100, 1200)]
    assert [each.status_code for each in changes] == [200, 409]
    assert (changes[1].json()["field"], client.asset("a").rpm) == ("seen", 1100)


def test_a_change_by_another_process_holds_for_the_next_measurement(server, client):
    client.create_asset("a", model="toy", sample_rate_hz=12_000)
    client.diagnose(running(0).signal, asset="a")
    with server.site.store.write() as session:
        asset_settings.change(session, "a", {"sample_rate_hz": 24_000})
    assert client.diagnose(running(1).signal, asset="a").sample_rate_hz == 24_000


def test_reads_during_a_delete_give_the_whole_asset_or_404(server, client):
    def read(_):
        response = server.http.get("/assets/a/trend", params={"points": 2})
        return sum(response.json()["measurements"]) if response.is_success else response.status_code

    client.create_asset("a", model="toy")
    for number in range(5):
        client.diagnose(running(number), asset="a", measured_at=hour(number))
    with load(read) as results:
        eventually(lambda: results)
        client.delete_asset("a")
        eventually(lambda: 404 in results)
    assert set(results) == {5, 404}
