import gzip
import json
import re

import pytest


@pytest.fixture
def document(server):
    return server.http.get("/openapi.json").json()


def test_the_examples_run(server, document):
    def example(path):
        body = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        return next(iter(body["examples"].values()))["value"]

    new = document["components"]["schemas"]["NewCondition"]["examples"][0]
    uploads = "/conditions/{condition}/uploads"
    condition = document["paths"][uploads]["post"]["parameters"][0]["schema"]["examples"][0]
    assert server.http.post("/diagnose", json=example("/diagnose")).status_code == 200
    assert server.http.post("/conditions", json=new).status_code == 201
    assert server.http.post(uploads.format(condition=condition), json=example(uploads)).status_code == 201


def test_every_reference_leads_somewhere_and_errors_are_problems(document):
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert named == set(document["components"]["schemas"])
    assert "HTTPValidationError" not in named


def test_no_change_goes_ahead_with_a_query_that_it_would_ignore(server, document):
    refused = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if method != "get" and operation["security"] == [{"key": ["manage"]}]:
                answer = server.http.request(method, re.sub(r"{\w+}", "1", path), params={"dryrun": True})
                refused[method, path] = answer.status_code, answer.json().get("field")
    assert len(refused) > 20
    assert refused == dict.fromkeys(refused, (422, "dryrun"))


def test_no_read_ignores_a_misspelt_filter(server, document):
    refused = {}
    for path, operations in document["paths"].items():
        names = {
            each["name"] for each in operations.get("get", {}).get("parameters", ()) if each["in"] == "query"
        }
        if names - {"limit", "offset"}:
            answer = server.http.get(re.sub(r"{\w+}", "1", path), params={"asset_id": "fan"})
            refused[path] = answer.status_code, answer.json().get("field")
    assert {"/alerts", "/jobs", "/assets/{asset}/history"} <= set(refused)
    assert refused == dict.fromkeys(refused, (422, "asset_id"))
    assert server.http.get("/alerts", params={"_": 1}).is_success
    assert server.http.get("/health/live", params={"probe": 1}).is_success


def test_a_wrong_method_is_told_all_the_right_ones(server):
    answer = server.http.put("/assets/fan")
    assert set(answer.headers["allow"].split(", ")) >= {"GET", "PATCH", "DELETE"}
    assert "POST" not in answer.headers["allow"]
    assert server.http.get("/diagnose").json()["detail"] == "/diagnose takes POST, not GET."


@pytest.mark.parametrize("path", ["/diagnose", "/assets"])
def test_a_compressed_body_is_refused_as_such(server, path):
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    answer = server.http.post(path, content=gzip.compress(b"{}"), headers=headers)
    assert answer.status_code == 415
    assert "uncompressed" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "field", "meant"),
    [
        ("/assets", {"name": "fan"}, "name", "id"),
        ("/assets", {"id": "fan", "conditon": "slow"}, "conditon", "condition"),
        ("/assets", {"id": "fan", "bearing": {"orders": {"bpfo": 3.6}}}, "bearing.orders.bpfo", "outer"),
        ("/diagnose", {"signal": [1], "fs": 12_000}, "fs", "sample_rate_hz"),
    ],
)
def test_an_unknown_field_is_answered_with_the_known_ones(server, path, body, field, meant):
    problem = server.http.post(path, json=body).json()
    assert problem["field"] == field
    assert meant in problem["expected"]
    assert problem["detail"] == f"{field} is not a known field. Use: {', '.join(problem['expected'])}."


def test_the_docs_page_needs_no_internet(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert links
    assert all(link.startswith("/") and server.http.get(link).is_success for link in links)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/nowhere", 404),
        ("GET", "/diagnose", 405),
        ("GET", "/jobs/%00", 404),
        ("GET", "/jobs?limit=0", 422),
    ],
)
def test_the_frameworks_own_errors_are_problems_too(server, method, path, status):
    response = server.http.request(method, path)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({}, "id is missing."),
        ({"id": "fan", "bearing": ["6205"] * 9}, "bearing must be a list of at most 8, but has 9 items."),
        ({"id": "fan", "bearing": {"pitch_diameter": 39}}, "bearing.elements is missing."),
        ({"id": "fan", "rpm": "1.480,5"}, "rpm must be a number, but is '1.480,5'."),
        ({"id": "fan", "rpm": True}, "rpm must be a number, but is true."),
        ({"id": "fan", "rpm": 2_000_000}, "rpm must be at most 1,000,000, but is 2000000."),
        ({"id": ["fan"]}, "id must be text, but is a list."),
        ([], "body must be a JSON object, but is a list."),
    ],
)
def test_a_field_that_is_refused_is_explained_in_plain_words(server, body, detail):
    assert server.http.post("/assets", json=body).json()["detail"] == detail
