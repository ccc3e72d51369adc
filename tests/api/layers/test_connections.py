"""The wire: upgrades, bodies that do not arrive, and clients that stall. Held writes keep their order."""

import asyncio
import json
import os
import re
import resource
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from tests.servers import Site, eventually, installed
from tests.toy import add_toy

from bearingdx.api.middleware import LimitBodies
from bearingdx.core.simulation import simulate

TIMEOUT_S = 2
DESCRIPTORS = 256
WINDOW = simulate("normal", 1200).signal[:2048].tobytes()
DIAGNOSE = (
    b"POST /diagnose?model=toy HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/octet-stream\r\n"
)
H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"
SIZED = b"Content-Length: %d\r\n\r\n" % len(WINDOW)
LONG_ANSWER = b"/console/plotly.min.js"


def connect(server):
    return socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)


def exchange(server, requests, *, ends_its_side=False):
    with connect(server) as connection:
        connection.sendall(requests)
        if ends_its_side:
            connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def statuses(answers):
    return [int(each) for each in re.findall(rb"HTTP/1\.1 (\d{3}) ", answers)]


def get(path, last=False):
    return b"GET %b HTTP/1.1\r\nHost: localhost\r\n%b\r\n" % (path, b"Connection: close\r\n" * last)


def test_short_and_long_answers_keep_their_order_and_the_last_outlives_the_close(server):
    paths = [b"/health/live", b"/static-offline-docs/swagger-ui-bundle.js", b"/nothing", b"/health/live"]
    answers = exchange(server, b"".join(get(path, last=at == 3) for at, path in enumerate(paths)))
    bodies = re.split(rb"HTTP/1\.1 \d{3} [\w ]+\r\n(?:[\w-]+: .*\r\n)+\r\n", answers)[1:]
    assert list(map(len, bodies)) == [len(server.http.get(path.decode()).content) for path in paths]
    assert bodies[1] == server.http.get(paths[1].decode()).content
    assert len(bodies[1]) > 2**18


@pytest.mark.parametrize(("sent", "status"), [(get(b"/health/live"), b"200"), (b"nonsense\r\n", b"400")])
def test_a_caller_that_has_ended_its_side_is_answered(server, sent, status):
    assert exchange(server, sent, ends_its_side=True).split()[1] == status


@pytest.mark.parametrize(
    "body",
    [SIZED + WINDOW, b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(WINDOW), WINDOW)],
)
@pytest.mark.parametrize("upgrade", [H2C, b"Connection: upgrade\r\nUpgrade: websocket\r\n"])
def test_an_upgrade_is_ignored_and_the_body_and_later_requests_are_read(server, upgrade, body):
    answers = exchange(server, (DIAGNOSE + upgrade + body) * 2 + get(b"/nothing", last=True))
    assert statuses(answers) == [200, 200, 404]


def test_curl_with_http2_has_its_body_read(server, pump):
    command = [installed("curl"), "-s", "--noproxy", "*", "--http2", "--json", '{"seed": "none"}']
    answer = subprocess.run(
        [*command, f"{server.url}/conditions/pump/adapt"], capture_output=True, check=True
    )
    assert json.loads(answer.stdout)["field"] == "seed"


def test_an_upgrade_does_not_hide_that_a_request_was_proxied(server):
    assert statuses(exchange(server, b"GET /models HTTP/1.0\r\n%b\r\n" % H2C)) == [401]


@pytest.mark.parametrize("framing", [b"", b"Connection: close\r\n", b"Content-Length: 99\r\n"])
def test_a_body_that_is_cut_short_or_has_no_length_is_not_taken_for_none(server, pump, framing):
    head = b"POST /conditions/pump/adapt HTTP/1.1\r\nX-Request-ID: %b\r\n" % (
        name := os.urandom(8).hex().encode()
    )
    exchange(server, b'%b%b\r\n{"activate": false}' % (head, framing), ends_its_side=True)
    logged = eventually(lambda: [each for each in server.events() if each.get("request_id") == name.decode()])
    assert logged[0]["status"] == 400


def test_a_server_that_loses_a_body_cannot_pass_it_off_as_empty():
    async def app(_, receive, __):
        return await receive()

    async def receive():
        return {"type": "http.request", "body": b"", "more_body": False}

    scope = {"type": "http", "headers": [(b"content-length", b"19")]}
    assert asyncio.run(LimitBodies(app)(scope, receive, None)) == {"type": "http.disconnect"}


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"GET / HTTP/1.1\r\nCookie: " + b"a" * 2**16, 431),
        (b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 300, 431),
        (get(b"/health/live") * 200, 429),
        (b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", 400),
    ],
    ids=["long header", "many headers", "pipeline", "connect"],
)
def test_what_would_pile_up_in_memory_is_refused(server, sent, status):
    assert statuses(exchange(server, sent)) == [status]


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_NOFILE}, ({DESCRIPTORS}, {DESCRIPTORS}))"
    program = [sys.executable, "-c", f"{limit}; from bearingdx.cli.main import main; main()"]
    with Site(tmp_path_factory.mktemp("impatient")) as site:
        add_toy(site)
        yield site.serve("--no-worker", program=program, client_timeout_s=TIMEOUT_S)


def drip(server, start, pieces):
    """Send a piece every 0.2 s, until an answer comes. Gives all that came before the close."""
    with connect(server) as connection:
        connection.sendall(start)
        connection.settimeout(0.2)
        for piece in pieces:
            with suppress(TimeoutError):
                connection.recv(1, socket.MSG_PEEK)
                break
            connection.sendall(piece)
        connection.settimeout(60)
        answers = b""
        with suppress(ConnectionResetError):
            while more := connection.recv(2**16):
                answers += more
        return answers


def test_clients_that_stall_or_drip_are_dropped_and_a_slow_steady_one_is_not(impatient):
    cases = {
        "silent": (b"", [], []),
        "idle": (get(b"/health/live"), [], [200]),
        "in its head": (DIAGNOSE, [], [408]),
        "in its second head": (get(b"/health/live") + DIAGNOSE, [], [200, 408]),
        "in its body": (DIAGNOSE + SIZED + WINDOW[:4000], [], [408]),
        "after 100": (DIAGNOSE + b"Expect: 100-continue\r\n" + SIZED, [], [100, 408]),
        "after its refusal": (DIAGNOSE + b"Content-Length: 9999999999\r\n\r\n", [], [413]),
        "dripping its head": (DIAGNOSE + b"Cookie: ", [b"a"] * 100 + [b"\r\n\r\n"], [408]),
        "dripping its body": (DIAGNOSE + SIZED + WINDOW[:-100], [b"\0"] * 100, [408]),
        "steady": (DIAGNOSE + SIZED, [WINDOW[at : at + 400] for at in range(0, len(WINDOW), 400)], [200]),
    }
    with ThreadPoolExecutor(len(cases)) as pool:
        answers = pool.map(lambda case: statuses(drip(impatient, *case[:2])), cases.values())
        assert dict(zip(cases, answers, strict=True)) == {name: case[2] for name, case in cases.items()}


def test_a_trickle_cannot_keep_a_large_body_in_memory(impatient):
    burst, pieces = bytes(2**25), [bytes(200)] * 100
    head = DIAGNOSE + b"Content-Length: %d\r\n\r\n" % (len(burst) + sum(map(len, pieces)))
    assert statuses(drip(impatient, head + burst, pieces)) == [408]


def test_a_client_that_does_not_read_is_dropped_and_its_file_is_closed(impatient):
    def is_open():
        with suppress(OSError):
            return any(
                "plotly" in str(each.readlink()) for each in Path(f"/proc/{impatient.pid}/fd").iterdir()
            )
        return None

    with connect(impatient) as connection:
        connection.sendall(get(LONG_ANSWER) * 8)
        eventually(is_open)
        eventually(lambda: is_open() is False and not is_established(connection))
    assert "Traceback" not in impatient.log.read_text()


def is_established(connection):
    """At the server's end. The client's end cannot tell until it has read all that was sent."""
    ports = f":{connection.getpeername()[1]:04X} 0100007F:{connection.getsockname()[1]:04X} 01 "
    return ports in Path("/proc/net/tcp").read_text()


def test_more_stalled_clients_than_descriptors_keep_no_one_out(impatient):
    with ExitStack() as stalled:
        for _ in range(8):
            for _ in range(DESCRIPTORS // 4):
                stalled.enter_context(connect(impatient)).sendall(DIAGNOSE)
            assert statuses(exchange(impatient, DIAGNOSE + b"Connection: close\r\n" + SIZED + WINDOW)) == [
                200
            ]
            assert len(list(Path(f"/proc/{impatient.pid}/fd").iterdir())) < DESCRIPTORS // 2
