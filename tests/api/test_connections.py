"""Writes are held for a turn of the event loop, and none may be lost or reordered for it."""

import re
import socket

import pytest


def exchange(server, requests, *, ends_its_side=False):
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60) as connection:
        connection.sendall(requests)
        if ends_its_side:
            connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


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
