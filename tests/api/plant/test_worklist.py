import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from tests.machines import hour, running

from bearingdx.core.errors import InvalidInput

SOUND = [{}] * 9
LIVES = {
    ("fan", "fan sound"): SOUND,
    ("fan", "fan dead"): [*SOUND, *[{"gain": 0}] * 3],
    ("mill", "mill once"): [*SOUND, {"damage": 0.6, "part": "inner"}],
    ("pump", "pump a"): [*SOUND, *({"damage": damage} for damage in (0.6, 0.7, 0.8))],
    ("pump", "pump b"): [*SOUND, *({"damage": damage} for damage in (2, 4, 5))],
    ("pump", "pump c"): [*SOUND, {}, {}, {"damage": 0.6}],
}


@pytest.fixture(scope="module")
def client(server):
    for (machine, name), life in LIVES.items():
        server.client.create_asset(name, machine=machine, bearing="6205", rpm=1500, description="=1+1")
        for number, state in enumerate(life):
            recording = replace(running(number, rpm=1500, seconds=1.5, **state), rpm=None, unit=None)
            server.client.diagnose(recording, asset=name, measured_at=hour(24 * number))
    yield server.client
    for _, name in LIVES:
        server.client.delete_asset(name)


def test_the_most_urgent_comes_first_and_echoes_fold_into_their_source(client):
    pump, mill, fan = client.worklist()
    assert (pump.machine, pump.asset, pump.part, pump.severity) == ("pump", "pump b", "outer", "danger")
    assert (pump.since, pump.trend, pump.echoes) == (hour(24 * 11), "rising", ["pump a", "pump c"])
    assert "replace the bearing" in pump.action
    assert (mill.asset, mill.part, mill.alert) == ("mill once", "inner", None)
    assert mill.action.startswith("Measure again")
    assert (fan.asset, fan.kind, fan.severity, "flat" in fan.finding) == ("fan dead", "sensor", None, True)


def test_the_csv_has_times_that_a_spreadsheet_reads_and_text_that_it_does_not_run(client, server, tmp_path):
    client.export_worklist(tmp_path / "list.csv", zone="Europe/Berlin")
    text = (tmp_path / "list.csv").read_text("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(each["asset"], each["part"]) for each in rows] == [
        ("pump b", "outer"),
        ("mill once", "inner"),
        ("fan dead", ""),
    ]
    assert ',2024-03-12T01:00:00,"rising",' in text
    assert (rows[0]["time_zone"], rows[0]["description"]) == ("UTC+01:00", "'=1+1")
    assert rows[0]["finding"].endswith("Also seen at pump a, pump c.")
    assert np.isfinite(float(rows[0]["growth_db_per_day"]))
    for zone in ("Mars/Olympus", "../UTC", "Europe", "\0"):
        with pytest.raises(InvalidInput, match="no time zone"):
            client.export_worklist(tmp_path / "list.csv", zone=zone)


def test_an_export_states_its_length_so_that_a_short_one_cannot_pass_for_whole(client, server):
    answer = server.http.get("/assets/pump b/history.csv")
    assert (int(answer.headers["content-length"]), answer.text.count("\n")) == (len(answer.content), 13)


def test_a_closed_alert_leaves_the_list(client):
    client.close_alert(client.asset("fan dead").alert)
    assert [each.asset for each in client.worklist()] == ["pump b", "mill once"]
