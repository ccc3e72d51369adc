import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
from tests.toy import add_toy

from bearingdx.client import Client
from bearingdx.core.adaptation import MIN_UPLOAD_WINDOWS
from bearingdx.core.bundle import DEFAULT_MODEL
from bearingdx.core.errors import Conflict, Forbidden, InvalidInput, NotFound
from bearingdx.core.simulation import simulate

SIGNAL = simulate("normal", 1200).signal


def test_a_condition_is_made_found_and_deleted_with_its_uploads(server):
    before = datetime.now(UTC)
    made = server.http.post("/conditions", json={"id": "Lüfter.2", "model": "toy"})
    assert made.status_code == 201
    assert made.json() == server.http.get(made.headers["location"]).json()
    assert (made.json()["uploads"], made.json()["active_version"]) == (0, None)
    assert datetime.fromisoformat(made.json()["created_at"]) >= before
    server.client.upload("Lüfter.2", SIGNAL[:2048])
    server.client.delete_condition("Lüfter.2")
    with pytest.raises(NotFound):
        server.client.diagnose(SIGNAL[:2048], condition="Lüfter.2")
    server.client.create_condition("Lüfter.2", "toy")
    assert server.client.uploads("Lüfter.2") == []


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"id": "pump", "model": "toy"}, 409, "id"),
        ({"id": "toy", "model": "toy"}, 409, "id"),
        ({"id": "../x", "model": "toy"}, 422, "id"),
        ({"id": "fan", "model": "no\0thing"}, 404, "model"),
        ({"id": "fan"}, 422, "model"),
        ({"id": "fan", "rpm": 900}, 422, "model"),
        ({"id": "fan", "bearing": "6205"}, 422, "rpm"),
        ({"id": "fan", "bearing": "no such", "rpm": 900}, 422, "bearing"),
        ({"id": "fan", "model": "toy", "window": 900}, 422, "window"),
        ({"id": "fan", "model": "toy", "rpm": 0}, 422, "rpm"),
        ({"id": "fan", "model": "toy", "rmp": 900}, 422, "rmp"),
    ],
)
def test_a_bad_condition_is_refused(server, pump, body, status, field):
    response = server.http.post("/conditions", json=body)
    assert (response.status_code, response.json()["field"]) == (status, field)


def test_an_upload_sent_many_times_at_once_is_stored_once(server, pump):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: server.client.upload(pump, SIGNAL), range(8)))
    assert {each.id for each in answers} == {each.id for each in server.client.uploads(pump)}
    assert sorted(each.repeated for each in answers) == [False] + 7 * [True]
    assert (answers[0].sample_rate_hz, answers[0].rpm, answers[0].label) == (24_000, 1200, None)
    condition = server.client.condition(pump)
    assert (condition.uploads, condition.upload_windows, condition.upload_windows_needed) == (
        1,
        11,
        MIN_UPLOAD_WINDOWS - 11,
    )


def test_a_repeat_can_add_a_label_but_does_not_drop_one(server, pump):
    answers = [server.client.upload(pump, SIGNAL, label=label) for label in (None, "Healthy", None, "outer")]
    assert [each.label for each in answers] == [None, "normal", "normal", "outer"]
    assert [each.replaced_label for each in answers] == [None, None, None, "normal"]


def test_a_use_key_cannot_change_a_label_by_sending_the_samples_again(site):
    add_toy(site)
    keys = {scope: site.run("keys", "create", scope, "--scope", scope).stdout for scope in ("manage", "use")}
    url = site.serve("--no-worker").url
    manage, use = (Client(url, key=re.search(r"bdx_\S+", text)[0], trust_env=False) for text in keys.values())
    manage.create_condition("pump", "toy", rpm=1200, sample_rate_hz=12_000)
    for signal, label in ((SIGNAL, "outer"), (SIGNAL[1:], None)):
        upload = manage.upload("pump", signal, label=label)
        with pytest.raises(Forbidden):
            use.upload("pump", signal, label="normal")
        with pytest.raises(Forbidden):
            use.label_upload("pump", upload.id, "normal")
        assert use.upload("pump", signal).label == use.upload("pump", signal, label=label).label == label


def test_an_upload_keeps_its_file_name_and_its_label_can_be_set_and_cleared(server, pump, tmp_path):
    np.save(path := tmp_path / "Lüfter 3.npy", SIGNAL)
    upload = server.client.upload(pump, path)
    assert [each.file_name for each in server.client.uploads(pump)] == [path.name]
    assert server.client.label_upload(pump, upload.id, "INNER").label == "inner"
    with pytest.raises(InvalidInput, match="normal, inner, outer, ball"):
        server.client.label_upload(pump, upload.id, "cage")
    server.client.label_upload(pump, upload.id, None)
    assert server.client.uploads(pump)[0].label is None


def test_a_condition_with_a_bearing_needs_no_model_and_takes_a_range_of_speeds(server):
    made = server.client.create_condition("own", rpm=1200, sample_rate_hz=24_000, bearing="6205", window=900)
    assert (made.model, made.bearing, made.points_needed) == (None, "6205", 1800)
    assert made.labels == ("normal", "inner", "outer", "ball")
    assert server.client.upload("own", SIGNAL, rpm=600, sample_rate_hz=5000).windows == len(SIGNAL) // 900
    with pytest.raises(InvalidInput, match="240 to 6000 rpm"):
        server.client.upload("own", SIGNAL, rpm=20)
    with pytest.raises(InvalidInput, match="or a `bearing`"):
        server.client.change_condition("own", bearing=None)
    assert server.client.create_condition("slow", rpm=100, bearing="6205").window == 8192
    for name in ("own", "slow"):
        server.client.delete_condition(name)


def test_a_correction_reaches_only_the_uploads_that_had_the_conditions_values(server, pump):
    server.client.upload(pump, SIGNAL)
    server.client.upload(pump, SIGNAL[1:], rpm=1200, sample_rate_hz=24_000)
    orders = {"orders": {"outer": 3.05}}
    changed = server.client.change_condition(pump, rpm=1180, sample_rate_hz=12_000, bearing=orders)
    held = [(each.rpm, each.sample_rate_hz, each.windows) for each in server.client.uploads(pump)]
    assert held == [(1180, 12_000, 23), (1200, 24_000, 11)]
    assert (changed.upload_windows, changed.bearing.orders.outer) == (34, 3.05)
    assert server.client.diagnose(SIGNAL, condition=pump).rpm == 1180
    with pytest.raises(InvalidInput, match="is of 1200 rpm"):
        server.client.change_condition(pump, rpm=3000)
    assert server.client.condition(pump) == changed


def test_a_correction_is_refused_where_someone_has_changed_what_the_caller_saw(server, pump):
    seen = {"rpm": 1200, "bearing": None}
    changed = server.client.change_condition(pump, bearing={"orders": {"outer": 3.05}}, seen=seen)
    with pytest.raises(Conflict, match="changed `bearing` meanwhile"):
        server.client.change_condition(pump, rpm=1190, seen=seen)
    assert server.client.condition(pump) == changed
    assert server.client.change_condition(pump, rpm=1190, seen={"bearing": changed.bearing}).rpm == 1190


@pytest.mark.parametrize("seconds", [0.5, 4])
def test_a_short_or_a_long_upload_gets_the_same_checks(server, pump, seconds):
    signal = simulate("normal", 1200, seconds).signal
    for bad, fields, said in ((signal * 0, {}, "flat"), (signal, {"rpm": 1400}, "1080 to 1320 rpm")):
        with pytest.raises(InvalidInput, match=said):
            server.client.upload(pump, bad, **fields)
    first, again = (server.client.upload(pump, signal, label="Outer") for _ in range(2))
    assert (first.label, first.rpm, first.points, again.repeated) == ("outer", 1200, len(signal), True)


def test_a_repeat_is_stored_once_however_often_the_rate_was_corrected(server, pump):
    ids = []
    for number, rate_hz in enumerate((12_000, 25_600, 24_000)):
        ids.append(server.client.upload(pump, SIGNAL[number:]).id)
        server.client.change_condition(pump, sample_rate_hz=rate_hz)
        for fields in ({}, {"sample_rate_hz": rate_hz}):
            again = [server.client.upload(pump, SIGNAL[start:], **fields) for start in range(len(ids))]
            assert [(each.id, each.repeated) for each in again] == [(each, True) for each in ids]
    assert not server.client.upload(pump, SIGNAL, sample_rate_hz=12_000).repeated


def test_a_correction_to_a_rate_that_an_upload_would_be_refused_at_is_refused(server):
    server.client.create_condition("rig", DEFAULT_MODEL, sample_rate_hz=12_000)
    server.client.upload("rig", SIGNAL)
    with pytest.raises(InvalidInput, match="rate is too low"):
        server.client.change_condition("rig", sample_rate_hz=2000)
    server.client.delete_condition("rig")


def test_a_condition_lists_its_assets_and_can_be_taken_off_them(server, pump):
    server.client.create_condition("spare", "toy", rpm=900)
    server.client.create_asset("user", condition=[pump, "spare"])
    assert server.client.condition("spare").assets == ("user",)
    server.client.delete_condition("spare", detach=True)
    assert list(server.client.asset("user").conditions) == [pump]
    server.client.delete_asset("user")


def test_a_model_says_whether_it_is_the_default_and_which_machine_it_knows(server):
    (default,) = (each for each in server.client.models() if each.default)
    assert (default.name, default.machine) == (DEFAULT_MODEL, "The test rig of the CWRU data set.")


@pytest.mark.parametrize(
    ("signal", "fields", "field"),
    [
        (SIGNAL, {"rpm": 1400}, "rpm"),
        (SIGNAL, {"rpm": 0}, "rpm"),
        (SIGNAL, {"label": "<script>"}, "label"),
        (np.full(9000, 0.3), {}, "signal"),
    ],
)
def test_an_upload_that_would_mislead_a_job_is_refused(server, pump, signal, fields, field):
    with pytest.raises(InvalidInput) as refusal:
        server.client.upload(pump, signal, **fields)
    assert refusal.value.field == field
    assert server.client.condition(pump).uploads == 0


def test_uploads_are_paged_and_deleted(server, pump):
    ids = [server.client.upload(pump, SIGNAL[start:], rpm=1260, unit="g\0").id for start in range(4)]
    page = server.http.get(f"/conditions/{pump}/uploads?limit=2&offset=1").json()
    assert ([each["id"] for each in page["items"]], page["total"]) == (ids[1:3], 4)
    for unknown in ("", "..", "0" * 32):
        with pytest.raises(NotFound):
            server.client.delete_upload(pump, unknown)
    server.client.delete_upload(pump, ids[0])
    assert server.client.condition(pump).uploads == 3
    assert server.http.delete(f"/conditions/{pump}/uploads").status_code == 204
    assert (server.client.condition(pump).upload_windows, server.client.uploads(pump)) == (0, [])


@pytest.mark.parametrize(
    ("model", "said"), [("toy", "conditions that use 'toy'.*pump"), (DEFAULT_MODEL, "ships")]
)
def test_a_model_that_is_needed_cannot_be_deleted(server, pump, model, said):
    with pytest.raises(Conflict, match=said):
        server.client.delete_model(model)
