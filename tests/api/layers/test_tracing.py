import asyncio
from unittest.mock import Mock

import httpx
import pytest
from tests.servers import eventually

from bearingdx.api.tracing import Trace
from bearingdx.core.simulation import simulate

WINDOW = simulate("normal", 1200).signal[:2048].tolist()


def logged(server, answer):
    request_id = answer.headers["x-request-id"]
    return [event for event in server.events() if event.get("request_id") == request_id]


def test_a_request_is_found_in_the_log_by_its_id_and_its_signal_is_not(server):
    quiet = server.http.post("/diagnose?model=toy", json={"signal": WINDOW})
    refused = server.http.post("/diagnose?model=toy", json={"signal": [0.987654321, "x"]})
    traced = server.http.post(
        "/diagnose?model=toy", json={"signal": WINDOW}, headers={"X-Request-ID": "plc-7"}
    )
    assert traced.headers["x-request-id"] == "plc-7"
    for answer in (refused, traced):
        (event,) = eventually(lambda answer=answer: logged(server, answer))
        assert (event["method"], event["path"], event["status"]) == ("POST", "/diagnose", answer.status_code)
    assert logged(server, quiet) == []
    assert "0.98765" not in server.log.read_text()


@pytest.mark.parametrize("given", ["two words", "x" * 65, '"}'])
def test_an_id_that_is_not_plain_is_replaced(server, given):
    assert len(server.http.get("/models", headers={"X-Request-ID": given}).headers["x-request-id"]) == 16


def test_a_path_stays_on_its_line_and_out_of_the_metrics(server):
    answer = server.http.get("/conditions/%0A%1B%3Cscript%3E")
    (event,) = eventually(lambda: logged(server, answer))
    assert event["path"] == "/conditions/%0A%1B%3Cscript%3E"
    metrics = server.http.get("/metrics").text
    assert 'bearingdx_request_seconds_count{code="404",operation="get_condition"}' in metrics
    assert "script>" not in metrics


def test_a_fault_of_ours_is_logged_and_answered_with_an_id_but_no_detail(caplog):
    async def broken(scope, *_):
        scope["state"] = {"service": Mock()}
        raise KeyError("private")

    client = httpx.AsyncClient(transport=httpx.ASGITransport(Trace(broken)))
    answer = asyncio.run(client.get("http://localhost/models"))
    assert (answer.status_code, len(answer.headers["x-request-id"])) == (500, 16)
    assert ("private" in answer.text, "private" in caplog.text) == (False, True)


def test_the_audit_record_outlives_what_it_names_and_holds_no_refused_change(server):
    client = server.client
    for name in ("audited", "audited-2"):
        client.create_condition(name, "toy")
    upload = client.upload("audited", WINDOW).id
    assert server.http.post("/conditions/audited/rollback").status_code == 409
    client.delete_upload("audited", upload)
    deleted = server.http.delete("/conditions/audited")
    client.delete_condition("audited-2")

    entries = server.http.get("/audit", params={"target": "/conditions/audited"}).json()["items"]
    assert [(each["action"], each["target"]) for each in entries] == [
        ("delete", "/conditions/audited"),
        ("delete", f"/conditions/audited/uploads/{upload}"),
        ("create", "/conditions/audited"),
    ]
    assert (entries[0]["address"], entries[0]["request_id"]) == ("127.0.0.1", deleted.headers["x-request-id"])
    assert server.site.run("audit", "/conditions/audited").stdout.count("anonymous") == 3
