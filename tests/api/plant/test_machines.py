import io

import numpy as np
import pytest
from tests.machines import UNKNOWN_RPM, hour, running


@pytest.fixture
def http(server):
    for name, machine, channel in [
        *((f"pump {axis}", "Pumpe Süd", axis) for axis in "xyz"),
        ("pump motor", "Pumpe Süd", None),
        ("fan", "A fan", None),
    ]:
        settings = {"rpm": UNKNOWN_RPM, "sample_rate_hz": 12_000, "bearing": "6205", "channel": channel}
        server.http.post("/assets", json={"id": name, "machine": machine, **settings}).raise_for_status()
    yield server.http
    for asset in server.client.assets():
        server.client.delete_asset(asset.id)


def post(http, number, machine="Pumpe Süd", **damages):
    table = io.StringIO()
    axes = [running(10 * number + place, damage=each).signal for place, each in enumerate(damages.values())]
    np.savetxt(table, np.transpose(axes), "%.4f", ",", header=",".join(damages), comments="")
    fields, files = {"measured_at": hour(number).isoformat()}, {"file": ("axes.csv", table.getvalue())}
    return http.post(f"/machines/{machine}/measurements", data=fields, files=files)


def test_one_file_measures_every_axis_and_the_source_comes_first(http):
    for number in range(3):
        answer = post(http, number, x=1.2, y=0, z=3).json()
    assert [(each["asset"], each["channel"], each["part"]) for each in answer["items"]] == [
        ("pump x", "x", "outer"),
        ("pump y", "y", None),
        ("pump z", "z", "outer"),
    ]
    assert list(answer["skipped"]) == ["pump motor"]
    assert all(each["repeated"] for each in post(http, 2, x=1.2, y=0, z=3).json()["items"])

    pump, fan = http.get("/machines").json()["items"]
    assert (pump["source"], pump["part"], pump["severity"], pump["alerts"]) == (
        "pump z",
        "outer",
        "warning",
        2,
    )
    assert (fan["id"], fan["source"], fan["status"]) == ("A fan", None, None)
    assert http.get("/machines/Pumpe Süd").json() == pump
    assert http.get("/machines", params={"search": "SÜD"}).json() == {"items": [pump], "total": 1}
    source, echo, *_ = listed = http.get("/assets", params={"machine": "Pumpe Süd"}).json()["items"]
    assert [each["id"] for each in listed] == pump["assets"] == ["pump z", "pump x", "pump y", "pump motor"]
    assert (source["alert"]["echo_of"], echo["alert"]["echo_of"]) == (None, source["alert"]["id"])
    assert (
        echo["alert"] in http.get("/alerts", params={"state": "unclosed", "kind": "damage"}).json()["items"]
    )

    metrics = http.get("/metrics").text.splitlines()
    assert 'bearingdx_alerts{kind="damage",state="open"} 2.0' in metrics
    assert 'bearingdx_assets{severity="none",status="new"} 2.0' in metrics
    assert {"bearingdx_assets_overdue 3.0", "bearingdx_webhook_posts_undelivered 0.0"} <= set(metrics)


def test_a_missing_channel_is_named_and_a_clash_stores_nothing(http):
    assert "'z'" in post(http, 0, x=0, y=0).json()["skipped"]["pump z"]
    refused = post(http, 1, a=0, b=0)
    assert (refused.status_code, refused.json()["field"]) == (422, "channel")
    assert post(http, 0, x=0, y=1, z=0).status_code == 409
    assert http.get("/assets/pump z").json()["measurements"] == 0
    assert post(http, 0, "nothing", x=0).status_code == 404
    assert http.post("/machines/A fan/measurements", json={}).status_code == 422
    assert post(http, 0, "A fan", only=0).json()["items"][0]["asset"] == "fan"
