"""What routers ask for by type."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import anyio
import sqlalchemy as sa
from fastapi import Depends, Query, Request
from fastapi.dependencies.utils import get_flat_params
from sqlalchemy.orm import Session

from bearingdx.api.access import scope_needed
from bearingdx.core.errors import InvalidInput
from bearingdx.schemas.base import Page
from bearingdx.serving.service import Service

_opening = anyio.Semaphore(4)


async def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


async def refuse_unknown_query(request: Request) -> None:
    """Or `DELETE .../uploads?id=1` would delete them all, and `alerts?asset_id=A` list every asset's.

    The calls that send a recording, which a `use` key may make, check their own fields. A read may have a
    cache-buster `_`, or anything if it has no filters.
    """
    reads = request.method in ("GET", "HEAD")
    if not request.scope["query_string"] or (
        not reads and scope_needed(request.method, request.scope["path"]) == "use"
    ):
        return
    declared = {each.name for each in get_flat_params(request.scope["route"].dependant)}
    known = sorted(declared - request.path_params.keys())
    unknown = [name[:80] for name in request.query_params if name not in known and name != "_"]
    has_filters = bool(set(known) - {"limit", "offset"})
    if unknown and (has_filters or not reads):
        advice = f"Use: {', '.join(known)}." if known else "Leave it out, or send it in the body."
        raise InvalidInput(
            f"This call takes no {unknown[0]!r} in its query. {advice}", field=unknown[0], expected=known
        )


async def _few_at_once() -> AsyncIterator[None]:
    async with _opening:
        yield


@dataclass(frozen=True)
class _Paging:
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items to give.")] = 100
    offset: Annotated[int, Query(ge=0, lt=2**31, description="How many items to skip.")] = 0

    def of(
        self, session: Session, query: sa.Select[Any], shown: Callable[[Sequence[Any]], list[Any]] = list
    ) -> Page[Any]:
        """This page of the query's rows, or of what `shown` makes of them."""
        rows = session.scalars(query.limit(self.limit).offset(self.offset)).all()
        count = query.with_only_columns(sa.func.count(), maintain_column_froms=True).order_by(None)
        return Page(items=shown(rows), total=session.execute(count).scalar_one())


TheService = Annotated[Service, Depends(service_of)]
Paging = Annotated[_Paging, Depends()]
OPENS_RECORDINGS = Depends(_few_at_once, scope="function")
"""For a route that loads a kept recording, which may have 128 MiB however small the request is."""
