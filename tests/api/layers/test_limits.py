"""Limits hold before a body has come, or while it comes."""

import re
import resource
import select
import socket
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import orjson
import pytest
from tests.servers import Site, eventually
from tests.toy import add_toy

from bearingdx.core.errors import TooLarge
from bearingdx.core.simulation import simulate

SIGNAL = simulate("normal", 1200, seconds=1).signal
MB = 2**20
BINARY, JSON = {"Content-Type": "application/octet-stream"}, {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("tight")) as site:
        add_toy(site)
        yield site.serve(
            "--no-worker", max_condition_bytes=SIGNAL.nbytes + 10_000, max_receiving_bytes=4 * MB
        )


def begin(server, path, framing, body=b""):
    """A request whose body never ends."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/octet-stream\r\n{framing}"
    connection.sendall(f"{head}\r\n\r\n".encode() + body)
    return connection


def test_a_full_condition_refuses_before_the_body_ends_but_still_takes_a_repeat(tight):
    tight.client.create_condition("pump", "toy", sample_rate_hz=12_000)
    stored = tight.client.upload("pump", SIGNAL)
    for request in (
        ("Content-Length: 1000000",),
        ("Transfer-Encoding: chunked", b"20000\r\n" + bytes(2**17)),
    ):
        with begin(tight, "/conditions/pump/uploads", *request) as connection:
            assert connection.recv(12) == b"HTTP/1.1 413"
    with pytest.raises(TooLarge, match="would pass the limit"):
        tight.client.upload("pump", SIGNAL[::-1])
    assert tight.client.upload("pump", SIGNAL) == stored.model_copy(update={"repeated": True})


def test_long_bodies_share_one_budget_and_short_ones_always_pass(tight):
    def status(seconds):
        body = simulate("normal", 1200, seconds=seconds).signal.tobytes()
        path = "/diagnose?model=toy&sample_rate_hz=12000"
        return tight.http.post(
            path, content=body, headers={"Content-Type": "application/octet-stream"}
        ).status_code

    with begin(tight, "/diagnose", f"Content-Length: {8 * MB}", bytes(3 * MB)):
        eventually(lambda: status(seconds=30) == 503)
        assert status(seconds=1) == 200
    eventually(lambda: status(seconds=30) == 200)


def test_short_bodies_have_a_reserve_which_stalled_ones_cannot_pass(tight):
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(begin(tight, "/diagnose", f"Content-Length: {MB}", bytes(MB - 1)))
            for _ in range(140)
        ]
        assert select.select(stalled, [], [], 60)[0][0].recv(12) == b"HTTP/1.1 503"
        assert tight.client.diagnose(SIGNAL[:2048], model="toy").status == "healthy"


def test_running_out_of_memory_is_a_503_and_the_service_carries_on(site):
    add_toy(site)
    server = site.serve("--no-worker")
    signal = np.tile(SIGNAL, 500)

    def send(way):
        if way == "float32":
            path, headers = "/diagnose?model=toy&bearing=6205&rpm=1200&sample_rate_hz=12000", BINARY
            return server.http.post(path, content=signal.tobytes(), headers=headers)
        tensor = {"name": "windows", "shape": [len(signal)], "datatype": "FP32", "data": signal.round(2)}
        body = {"signal": tensor["data"]} if way == "json" else {"inputs": [tensor]}
        path = "/diagnose?model=toy" if way == "json" else "/v2/models/toy/infer"
        return server.http.post(
            path, content=orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY), headers=JSON
        )

    server.client.diagnose(SIGNAL, model="toy", bearing="6205", rpm=1200, sample_rate_hz=12_000)
    used_bytes = 1024 * int(re.search(r"VmData:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
    limits = resource.prlimit(server.pid, resource.RLIMIT_DATA)
    resource.prlimit(server.pid, resource.RLIMIT_DATA, (used_bytes + 40 * MB, limits[1]))
    try:
        answers = [send(way) for way in ("float32", "json", "infer")]
    finally:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, limits)
    assert [(each.status_code, "out of memory" in each.text) for each in answers] == [(503, True)] * 3
    assert server.client.diagnose(SIGNAL[:2048], model="toy").status == "healthy"
