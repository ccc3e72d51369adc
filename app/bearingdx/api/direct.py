"""The short way to the busiest calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from bearingdx.api import problems


class DirectRoute(APIRoute):
    """An `async` POST that takes only the request, and gives a finished response."""


@dataclass(frozen=True)
class Direct:
    """The last layer before FastAPI, which calls the endpoints of `routes` itself.

    They have no dependencies to solve and nothing to serialise, and for FastAPI to find that out on each
    request costs as much as the default network does.
    """

    app: ASGIApp
    routes: Sequence[DirectRoute]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            for route in self.routes:
                if found := route.path_regex.match(scope["path"]):
                    scope["route"], scope["path_params"] = route, found.groupdict()
                    scope["app"] = self.app  # Only with it does Starlette refuse a broken form with a 400.
                    request = Request(scope, receive)
                    try:
                        response = await route.endpoint(request)
                    except problems.EXPECTED as error:
                        response = await problems.handle(request, error)
                    await response(scope, receive, send)
                    return
        await self.app(scope, receive, send)
