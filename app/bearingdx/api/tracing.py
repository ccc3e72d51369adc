"""What every request leaves behind: an id, a measured time and, where it is worth one, a line in the log."""

import logging
import random
import re
from dataclasses import dataclass
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bearingdx.api.middleware import header
from bearingdx.api.problems import render
from bearingdx.callers import CALLER, Caller

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trace:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, code = perf_counter(), 0
        given = header(scope, b"x-request-id")
        traced = bool(given and _REQUEST_ID.fullmatch(given))
        request_id = given if given and traced else f"{random.getrandbits(64):016x}"
        token = CALLER.set(Caller("anonymous", (scope.get("client") or [None])[0], request_id))

        async def send_with_id(message: Message) -> None:
            nonlocal code
            if message["type"] == "http.response.start":
                code = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except Exception as error:
            if code:
                raise
            log.exception("The request failed.")
            await render(scope, error)(scope, receive, send_with_id)
        finally:
            _note(scope, code or 500, perf_counter() - started, traced)
            CALLER.reset(token)
        return None


def _note(scope: Scope, code: int, seconds: float, traced: bool) -> None:
    operation = getattr(scope.get("route"), "name", "none")
    scope["state"]["service"].metrics.time_request(operation, code, seconds)
    routine = code < 400 and not traced and (scope["method"] == "GET" or operation in ("diagnose", "infer"))
    level = logging.WARNING if code >= 500 else logging.DEBUG if routine else logging.INFO
    if log.isEnabledFor(level):
        # As it came, so still escaped. A query, header or body is never logged: a key may be there.
        path = scope["raw_path"][:300].decode("ascii", "backslashreplace")
        fields = {"method": scope["method"], "path": path, "status": code, "seconds": round(seconds, 6)}
        log.log(level, "%s %s %d", scope["method"], path, code, extra={"fields": fields})
