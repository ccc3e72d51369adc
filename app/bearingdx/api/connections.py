"""uvicorn's HTTP connections, with fewer writes to the socket."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HELD_BYTES = 2**16


class HeldWrites:
    """A transport that sends what one turn of the event loop wrote as one write, at the start of the next.

    uvicorn writes an answer's head and its body apart, and each write wakes the caller. Held, the answers of
    a batch are first all made and then all sent, which takes a tenth off the cost of a short diagnosis.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._soon = asyncio.get_running_loop().call_soon
        self._held = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MOST_HELD_BYTES:
            self.flush()
            self._transport.write(data)  # At once, so that a slow reader holds a long answer back.
            return
        if not self._held:
            self._soon(self.flush)
        self._held += data

    def flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)

    def close(self) -> None:
        self.flush()
        self._transport.close()


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._writes = HeldWrites(transport)
        super().connection_made(cast(asyncio.Transport, self._writes))

    def eof_received(self) -> None:
        """A caller that has ended its side may still read, and the transport is about to close itself."""
        self._writes.flush()
