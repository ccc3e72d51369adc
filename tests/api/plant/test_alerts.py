from datetime import UTC, datetime, timedelta

import pytest
from tests.machines import hour, running

from bearingdx.core.errors import Conflict, NotFound
from bearingdx.store.history.alerts import forget_recordings


def send_faults(client, hours):
    return [
        client.diagnose(running(n, rpm=1200, damage=2), asset="a", measured_at=hour(n)).alert for n in hours
    ]


@pytest.fixture
def client(server):
    server.client.create_asset("a", model="toy", bearing="6205")
    yield server.client
    server.client.delete_asset("a")


def test_closing_makes_a_labelled_upload_of_the_newest_recording(client, pump):
    client.change_asset("a", condition=pump)
    *_, alert = alerts = send_faults(client, range(4))
    assert alerts == [None, None, alert, alert]
    assert client.acknowledge(alert, note="On Friday").state == "acknowledged"
    closed = client.close_alert(alert, found="Outer")
    assert (closed.state, closed.part, closed.note, client.asset("a").alert) == (
        "closed",
        "outer",
        "On Friday",
        None,
    )
    (upload,) = client.uploads(pump)
    assert (upload.id, upload.label) == (closed.upload, "outer")
    assert client.upload(pump, running(3, rpm=1200, damage=2)).id == upload.id
    assert [each.action for each in client.audit(f"/alerts/{alert}")] == ["close", "acknowledge"]

    assert client.close_alert(alert, found="Outer") == closed
    with pytest.raises(Conflict):
        client.acknowledge(alert)


def test_a_wrong_finding_is_corrected_and_no_recording_is_lost(client, pump):
    def labels(condition):
        return [each.label for each in client.uploads(condition)]

    alert = send_faults(client, range(3))[-1]
    first = client.close_alert(alert, found="outer", condition=pump)
    corrected = client.close_alert(alert, found="inner")
    assert (corrected.found, corrected.closed_at, labels(pump)) == ("inner", first.closed_at, ["inner"])
    assert client.close_alert(alert, note="Seen twice") == corrected.model_copy(update={"note": "Seen twice"})

    no_class = client.close_alert(alert, found="loose foot")
    assert (no_class.found, no_class.upload, labels(pump)) == ("loose foot", None, [None])
    assert f"{first.upload} stays in 'pump', without its label" in no_class.outcome
    assert (client.close_alert(alert, found="ball").upload, labels(pump)) == (first.upload, ["ball"])

    fan = client.create_condition("fan", "toy").id
    assert client.close_alert(alert, condition=fan).condition == fan
    assert (labels(pump), labels(fan)) == ([None], ["ball"])
    client.delete_condition(fan)
    assert client.close_alert(alert, found="inner", condition=pump).upload == first.upload
    assert labels(pump) == ["inner"]
    findings = [each.detail for each in client.audit(f"/alerts/{alert}")]
    assert findings == ["inner", "ball", "ball", "loose foot", "inner Note: 'Seen twice'.", "inner", "outer"]


def test_past_the_retention_a_finding_is_corrected_from_its_upload(server, client, pump):
    alert = send_faults(client, range(3))[-1]
    upload = client.close_alert(alert, found="outer", condition=pump).upload
    with server.site.store.write() as session:
        forget_recordings(session, datetime.now(UTC))
    assert client.close_alert(alert, found="inner").upload == upload
    assert [each.label for each in client.uploads(pump)] == ["inner"]


def test_where_no_upload_can_be_made_it_closes_says_why_and_keeps_the_recording(client, pump):
    alert = send_faults(client, range(3))[-1]
    with pytest.raises(NotFound):
        client.close_alert(alert, condition="nowhere")
    assert client.alert(alert).state == "open"
    assert "give `found`" in client.close_alert(alert, condition=pump).outcome
    assert "no condition" in client.close_alert(alert, found="loose foot").outcome
    assert "normal, inner, outer, ball" in client.close_alert(alert, condition=pump).outcome
    assert client.uploads(pump) == []
    assert client.close_alert(alert, found="healthy", condition=pump).upload == client.uploads(pump)[0].id
    assert client.uploads(pump)[0].label == "normal"


def test_what_a_closed_alert_dealt_with_opens_no_other(client):
    first = send_faults(client, [10, 11, 12])[-1]
    client.close_alert(first)
    assert send_faults(client, [7, 8, 9, 13, 14]) == [None] * 5
    (second,) = send_faults(client, [15])
    assert [(each.id, each.opened_at) for each in client.alerts("a")] == [
        (second, hour(15)),
        (first, hour(12)),
    ]
    assert [each.id for each in client.alerts("a", "closed")] == [first]


@pytest.mark.data
def test_the_ims_run_to_failure_with_no_model_for_its_rig(site, data):
    import pandas as pd

    client = site.serve("--no-worker").client
    orders = {"inner": 8.908, "outer": 7.092, "ball": 8.394, "cage": 0.443}
    names = [f"bearing-{number}" for number in (1, 2, 3, 4)]
    for name in names:
        client.create_asset(name, rpm=2000, sample_rate_hz=20_000, bearing={"orders": orders})
    files = sorted((data / "ims").glob("2004.*"))
    times = [datetime.strptime(file.name, "%Y.%m.%d.%H.%M.%S").replace(tzinfo=UTC) for file in files]
    for file, time in zip(files, times, strict=True):
        for name, signal in zip(names, pd.read_csv(file, sep="\t", header=None).to_numpy().T, strict=True):
            client.diagnose(signal, asset=name, measured_at=time)

    def hours(time):
        return (time - times[0]) / timedelta(hours=1)

    print([(each.asset, each.part, hours(each.opened_at)) for each in client.alerts()])
    (alert,) = client.alerts(names[0])
    assert alert.part == "outer"
    assert hours(alert.opened_at) <= 100
    assert min(hours(each.opened_at) for each in client.alerts()) > 80
    first = client.trend(names[0]).status
    assert "healthy" not in first[first.index("fault") :]
    for name in names:
        statuses = client.trend(name).status
        assert [place for place, status in enumerate(statuses) if status == "stopped"] == [60, 61]
        assert "fault" not in statuses[:30]
