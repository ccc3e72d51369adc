"""The limits on bodies. Plain ASGI, because anything more costs as much as a diagnosis does."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bearingdx.core.errors import TooLarge, Unavailable
from bearingdx.serving.service import Service

SMALL_BODY_BYTES = 2**16
_SHORT_BYTES = 2**20
_RESERVE_BYTES = 2**27
_LIMIT = "bearingdx.body_limit"
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")


def header(scope: Scope, name: bytes) -> str | None:
    """By its name in lower case. A miss in Starlette's `Headers` raises an exception, which is slow."""
    for each, value in scope["headers"]:
        if each == name:
            return str(value, "latin-1")
    return None


def allow_body(scope: Scope, most_bytes: int, advice: str) -> None:
    """Set this request's limit, before its body is read. Of two, the lower holds."""
    if _LIMIT not in scope or most_bytes < scope[_LIMIT][0]:
        scope[_LIMIT] = most_bytes, advice


async def read_body(request: Request, most_bytes: int, advice: str) -> bytes:
    allow_body(request.scope, most_bytes, advice)
    chunks, size_bytes = [], 0
    while (message := await request.receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        size_bytes += len(chunks[-1])
        if message.get("more_body"):
            continue
        if size_bytes <= _SHORT_BYTES:
            return b"".join(chunks)
        # To fill that much new memory takes milliseconds, in which `join` lets other threads run.
        service: Service = request.scope["state"]["service"]
        return await service.workload.run(lambda: b"".join(chunks), size_bytes)
    raise ClientDisconnect


@dataclass
class LimitBodies:
    """Refuses a body by its declared length before any of it is read, and else as it streams in."""

    app: ASGIApp
    held_bytes: int = 0
    """Of all the requests that are under way."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = declared = 0

        async def receive_within_limit() -> Message:
            nonlocal received, declared
            if not received:
                _check_encoding(scope)
                _check(scope, declared := int(header(scope, b"content-length") or 0))
            message = await receive()
            size_bytes = len(message.get("body", b""))
            received += size_bytes
            self.held_bytes += size_bytes
            if received > declared:
                _check(scope, received)
            more = message.get("more_body")
            if received < declared and not more:
                return {"type": "http.disconnect"}  # Or the part that came would pass for the whole.
            if more or received > _SHORT_BYTES:
                self._check_all(received, scope["state"]["service"].store.settings.max_receiving_bytes)
            return message

        try:
            return await self.app(scope, receive_within_limit, send)
        finally:
            self.held_bytes -= received

    def _check_all(self, own_bytes: int, most_bytes: int) -> None:
        """Short bodies have a reserve that long ones cannot take. A long one that is alone always passes."""
        reserve_bytes = _RESERVE_BYTES if own_bytes <= _SHORT_BYTES else 0
        if self.held_bytes > max(most_bytes + reserve_bytes, own_bytes + _SHORT_BYTES):
            raise Unavailable(
                f"The service is already receiving {most_bytes:,} bytes, which is its limit. Try again."
            )


def _check_encoding(scope: Scope) -> None:
    """Only /v2 inflates a body. Other values pass, since some clients name a character set here."""
    encoding = header(scope, b"content-encoding")
    if encoding and encoding.lower() in _COMPRESSIONS and not scope["path"].startswith("/v2/"):
        raise HTTPException(415, f"Content-Encoding is {encoding}. Send the body uncompressed.")


def _check(scope: Scope, size_bytes: int) -> None:
    most_bytes, advice = scope.get(_LIMIT, (SMALL_BODY_BYTES, "This call takes no recording."))
    if size_bytes > most_bytes:
        raise TooLarge(
            f"The body is larger than the limit of {most_bytes:,} bytes. {advice}",
            field="body",
            got=f"at least {size_bytes} bytes",
            expected=f"at most {most_bytes} bytes",
        )
