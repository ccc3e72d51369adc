"""Every error leaves as an RFC 9457 problem document; under /v2, in the Open Inference Protocol's shape."""

import errno
import json
import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import Scope

from bearingdx.core.bearing import FORMS
from bearingdx.core.errors import BearingdxError, InvalidInput
from bearingdx.core.validation import brief, expected, explain
from bearingdx.schemas.base import Problem
from bearingdx.schemas.statuses import STATUSES

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
OUT_OF_MEMORY = "The service ran out of memory. Try again, or send a shorter recording."
_SHORTAGES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "The service's disk is full."),
    **dict.fromkeys((errno.EMFILE, errno.ENFILE), "The service has too many open files. Try again."),
    errno.ENOMEM: OUT_OF_MEMORY,
}
_FAILED_ALLOCATION = re.compile("bad_alloc|[Ff]ailed to (allocate|map segment)|can't start new thread")
"""How ONNX Runtime, the dynamic loader and Python's threads report it. None of them raises MemoryError."""
_RAISED_IN_A_BODY = (BearingdxError, ClientDisconnect, MemoryError)
EXPECTED = (BearingdxError, RequestValidationError, HTTPException, ClientDisconnect, OSError)
"""`Trace` logs any other error, and then renders it too."""


def install(app: FastAPI) -> None:
    for kind in EXPECTED:
        app.add_exception_handler(kind, handle)
    app.add_exception_handler(Exception, _leave_to_trace)


async def _leave_to_trace(_: Request, error: Exception) -> Response:
    """Or Starlette would answer in plain text."""
    raise error


def invalid(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> InvalidInput:
    """The first of pydantic's errors, in our form. `skip` drops leading parts of its location."""
    # A misspelt field is the likeliest cause of any other error.
    first = min(errors, key=lambda each: each["type"] != "extra_forbidden")
    field = ".".join(str(each) for each in first["loc"][skip:] if each not in FORMS)[:80] or "body"
    if first["type"] == "json_invalid":
        return InvalidInput(f"The body is not valid JSON: {first['ctx']['error']}.", field="body")
    detail = explain(field, first)
    if isinstance(first.get("input"), bytes):
        detail = "The body was not sent as JSON. Add the header Content-Type: application/json."
    got = "nothing" if first["type"] == "missing" else brief(first.get("input"))
    return InvalidInput(detail, field=field, got=got, expected=expected(first))


async def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno not in _SHORTAGES:
        raise error
    return render(request.scope, error)


def render(scope: Scope, error: Exception) -> Response:
    path = scope["path"]
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors(), skip=1)
    if isinstance(error, HTTPException) and isinstance(error.__cause__, _RAISED_IN_A_BODY):
        error = error.__cause__  # FastAPI wraps whatever is raised while it reads a body.
    match error:
        case BearingdxError():
            status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 500)
            return problem(
                path, status, str(error), field=error.field, got=error.got, expected=error.expected
            )
        case HTTPException(status_code=404):
            return problem(
                path, 404, f"There is no call {scope['method']} {path[:120]}. /docs lists the calls."
            )
        case HTTPException(status_code=405):
            allowed = ", ".join(_methods(scope))
            return problem(
                path, 405, f"{path[:120]} takes {allowed}, not {scope['method']}.", {"Allow": allowed}
            )
        case HTTPException():
            return problem(path, error.status_code, error.detail, error.headers, field="body")
        case ClientDisconnect():
            return problem(path, 400, "The connection closed before the whole body had arrived.")
        case OSError(errno=int(number)) if number in _SHORTAGES:
            return problem(path, 503, _SHORTAGES[number])
        case _ if isinstance(error, MemoryError) or _FAILED_ALLOCATION.search(str(error)):
            return problem(path, 503, OUT_OF_MEMORY)
        case _:
            return problem(path, 500, "The service failed on this request. Its log has the cause.")


def _methods(scope: Scope) -> list[str]:
    """Those that the path takes. Starlette's own `Allow` has only those of the first route that fits it."""
    return [
        method
        for method in ("GET", "HEAD", "POST", "PATCH", "DELETE")
        if any(route.matches({**scope, "method": method})[0] is Match.FULL for route in scope["app"].routes)
    ]


def problem(
    path: str, status: int, detail: str, headers: Mapping[str, str] | None = None, **about: Any
) -> Response:
    headers = {**(headers or {}), **_HEADERS.get(status, {})}
    if path.split("/")[1:2] == ["v2"]:
        return Response(
            json.dumps({"error": detail}), 400 if status == 422 else status, headers, "application/json"
        )
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, **about)
    # Escaped to ASCII, so that even half a surrogate pair from the request can be sent back.
    body = json.dumps({name: value for name, value in document if value is not None}, default=str)
    return Response(body, status, headers, MEDIA_TYPE)
