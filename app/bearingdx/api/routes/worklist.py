"""/worklist and /register: what a planner takes out, and what an engineer puts in."""

import io
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response

from bearingdx.api import spreadsheets
from bearingdx.api.dependencies import Paging, TheService
from bearingdx.api.sheet_upload import SHEET_BODY, receive_sheet
from bearingdx.monitoring import register, worklist
from bearingdx.readers.text.sheets import MAX_SHEET_BYTES
from bearingdx.schemas.base import Incoming
from bearingdx.schemas.worklist import Imported, Task, WorkList
from bearingdx.store.tables.base import now

router = APIRouter(tags=["plant"])


class _Options(Incoming):
    dry_run: bool = False


@router.get("/worklist")
def get_worklist(service: TheService, paging: Paging) -> WorkList:
    """One row for each thing to do, most urgent first. Echoes are folded into their source."""
    with service.upkeep.caught_up() as session:
        entries = worklist.entries(session)
        items = [Task(**each) for each in worklist.tasks(session, entries[paging.offset :][: paging.limit])]
    return WorkList(items=items, total=len(entries), made_at=now())


@router.get("/worklist.csv", **spreadsheets.CSV)
def export_worklist(service: TheService, zone: spreadsheets.Zone) -> Response:
    """The whole work list."""
    with service.upkeep.caught_up() as session:
        rows = map(worklist.cells, worklist.tasks(session, worklist.entries(session)))
        return spreadsheets.answer("worklist.csv", worklist.COLUMNS, rows, zone)


@router.get("/register.csv", **spreadsheets.CSV)
def export_register(service: TheService) -> Response:
    """Every asset's settings, in the form that `POST /register` takes."""
    with service.store.read() as session:
        return spreadsheets.answer("register.csv", register.COLUMNS, register.rows(session))


@router.post("/register", openapi_extra=SHEET_BODY)
async def import_register(
    service: TheService,
    request: Request,
    dry_run: Annotated[bool, Query(description="Check and count, but change nothing.")] = False,
) -> Imported:
    """Create or update assets from a CSV whose columns are their fields. One bad row stops them all.

    A column that is left out leaves its field alone, and an empty cell clears it. No asset is deleted.
    """
    options, content = await receive_sheet(request, service, _Options, MAX_SHEET_BYTES)
    dry_run = options.dry_run if options else dry_run

    def work() -> Imported:
        read = register.read(io.BytesIO(content))
        with service.transaction(writes=True) as session:
            return register.apply(session, read, dry_run=dry_run)

    return await anyio.to_thread.run_sync(work)
