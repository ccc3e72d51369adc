"""uvicorn's HTTP connections, with limits on what a client can hold, and for how long.

A request pays only for counting its bytes. A timer on each connection does the rest, every few seconds.
"""

import asyncio
import logging
import sys
import time
from functools import cache
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from bearingdx.api.problems import OUT_OF_MEMORY, problem

_MAX_CONNECTIONS = 4096
_MAX_HEAD_BYTES = 2**16
_MAX_HEADERS = 200
_MAX_PIPELINED = 128
_MIN_BYTES_PER_S = 500
"""As in Apache's mod_reqtimeout, each 500 bytes that a client moves give it one more second."""
_MAX_TRANSFER_S = 3600
"""The least rate rises with the bytes moved, so that a trickle cannot keep a large body in memory."""
_CHECKS_PER_TIMEOUT = 10
_SPARE_DESCRIPTORS = 128
_MOST_HELD_BYTES = 2**16

log = logging.getLogger(__name__)


@cache
def max_connections() -> int:
    """Raises the soft limit on open files as far as needed. A connection may need one more, for a file."""
    if sys.platform == "win32":
        return 400  # With several processes uvicorn waits in select(), which there takes 512 sockets.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _MAX_CONNECTIONS + _SPARE_DESCRIPTORS
    limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return max(1, (limit - _SPARE_DESCRIPTORS) // 2)


class _HeldWrites:
    """A transport that sends what one iteration of the event loop wrote as one write, in the next.

    uvicorn writes an answer's head and its body apart, and each write wakes the caller. Held, the answers of
    a batch are first all made and then all sent, which takes a tenth off the cost of a short diagnosis.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._soon = asyncio.get_running_loop().call_soon
        self._held = b""
        self.is_closing = transport.is_closing
        self.written_bytes = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._held:
            self._soon(self.flush)
        elif len(data) > _MOST_HELD_BYTES:
            self.flush()  # Or joining would copy it.
        self._held += data
        if len(self._held) > _MOST_HELD_BYTES:
            self.flush()  # At once, so that a slow reader holds a long answer back.

    def flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self.written_bytes += len(held)
            self._transport.write(held)

    def close(self) -> None:
        if not self.is_closing():
            self.flush()
            self._transport.close()


class Connection(HttpToolsProtocol):
    """uvicorn's `timeout_keep_alive` is how long a client may be idle, or stall."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._writes = _HeldWrites(transport)
        super().connection_made(cast(asyncio.Transport, self._writes))
        # Lenient, it would skip a body that has no Content-Length, and run the request without it.
        self.parser.set_dangerous_leniencies(lenient_data_after_close=False)
        self._heard_at = time.monotonic()
        self._received_bytes = self._head_bytes = self._moved_bytes = self._transfer_bytes = 0
        self._checked_cycle = self.cycle
        self._credit_s: float = self.timeout_keep_alive
        self._check_later()
        if len(self.connections) > max_connections():
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def eof_received(self) -> None:
        """A caller that has ended its side may still read, and the transport is about to close itself."""
        self._writes.flush()

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._received_bytes += len(data)
        self._head_bytes += len(data)
        cycle = self.cycle
        while data and len(self.pipeline) <= _MAX_PIPELINED:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserUpgrade as upgrade:
                if self.scope["method"] == "CONNECT":
                    return self._refuse(400, "This service is not a proxy.")
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError as error:
                if isinstance(error.__context__, MemoryError):
                    return self._refuse(503, OUT_OF_MEMORY)
                return self._refuse(400, f"The request is not valid HTTP: {error}.")
        if self.cycle is not cycle:
            self._head_bytes = 0
        if self._head_bytes > _MAX_HEAD_BYTES or len(self.headers or ()) > _MAX_HEADERS:
            self._refuse(431, f"The headers pass the limit of {_MAX_HEADERS}, or {_MAX_HEAD_BYTES:,} bytes.")
        elif len(self.pipeline) > _MAX_PIPELINED:
            self._refuse(429, f"More than {_MAX_PIPELINED} requests wait on this connection.")
        return None

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        """uvicorn's own would start a timer after each answer, where `_check` is enough."""
        if not self.transport.is_closing():
            self.flow.resume_reading()
            if self.pipeline:
                self._start_asgi_task(*self.pipeline.pop())

    def _should_upgrade(self) -> bool:
        """The parser skips the body of a request that asks for an upgrade. So uvicorn must not start it."""
        return True

    def _head_without_upgrade(self) -> bytes:
        """RFC 9110 lets a server ignore Upgrade. Java's client and `curl --http2` ask for h2c."""
        version = self.scope["http_version"].encode()
        lines = [b"%b %b HTTP/%b" % (self.scope["method"].encode(), self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([*lines, b"", b""])

    def _check_later(self) -> None:
        self._timer = self.loop.call_later(self.timeout_keep_alive / _CHECKS_PER_TIMEOUT, self._check)

    def _check(self) -> None:
        """The client's credit of time runs down while the service waits for it, and bytes earn it back."""
        self._check_later()
        timeout_s, unsent_bytes = self.timeout_keep_alive, self.transport.get_write_buffer_size()
        total_bytes = self._received_bytes + self._writes.written_bytes - unsent_bytes
        new_bytes, self._moved_bytes = total_bytes - self._moved_bytes, total_bytes
        self._transfer_bytes += new_bytes
        if self.cycle is not self._checked_cycle and not unsent_bytes:
            self._checked_cycle, self._transfer_bytes, self._credit_s = self.cycle, new_bytes, timeout_s
        elif self._awaits_client():
            earned_s = new_bytes / max(_MIN_BYTES_PER_S, self._transfer_bytes / _MAX_TRANSFER_S)
            self._credit_s = min(timeout_s, self._credit_s - timeout_s / _CHECKS_PER_TIMEOUT + earned_s)
        if self._credit_s <= 0:
            self._drop(408, f"The request stalled for {timeout_s} s, or came too slowly. Send it again.")

    def _awaits_client(self) -> bool:
        cycle = self.cycle
        if cycle is None or cycle.response_complete or self.transport.get_write_buffer_size():
            return True
        held_back = self.flow.read_paused or cycle.waiting_for_100_continue or self.pipeline
        return cycle.more_body and not held_back

    def _make_room(self) -> None:
        """Drop the client that has been silent longest. If the service works for all others, this one."""
        connections = cast(set[Connection], self.connections)
        slowest = min(filter(Connection._awaits_client, connections), key=lambda each: each._heard_at)
        connections.discard(slowest)
        slowest._credit_s = 0
        slowest._drop(503, f"The service is at its limit of {max_connections():,} connections. Try again.")

    def _drop(self, status: int, detail: str) -> None:
        answered = self.cycle is not None and self.cycle.scope is self.scope and self.cycle.response_started
        if self.transport.is_closing() or self.transport.get_write_buffer_size():
            self.transport.abort()  # To close would wait for the client to read.
        elif answered or (self.scope is None and status == 408):
            self.transport.close()  # An idle client would take an answer for that of its next request.
        else:
            self._refuse(status, detail)

    def _refuse(self, status: int, detail: str) -> None:
        """Answer at once and close. A request that has not yet read its body never gets it."""
        log.info("Closed a connection from %s. %s", (self.client or ["?"])[0], detail)
        self.pipeline.clear()
        if self.cycle is not None:
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        answer = problem(str((self.scope or {}).get("path", "")), status, detail, {"Connection": "close"})
        head = b"".join(b"%b: %b\r\n" % header for header in answer.raw_headers)
        self.transport.write(b"%b%b\r\n%b" % (STATUS_LINE[status], head, bytes(answer.body)))
        self.transport.close()
