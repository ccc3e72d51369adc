"""/machines"""

from typing import Annotated

import anyio
from fastapi import APIRouter, Path, Query, Request

from bearingdx.api.dependencies import Paging, TheService
from bearingdx.api.recordings import FORM, read_channels, receive_file
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.monitoring import overview
from bearingdx.schemas.base import Page
from bearingdx.schemas.monitoring import Machine, MachineMeasurements
from bearingdx.schemas.recordings import MachineFields
from bearingdx.services.measure import Asked, measure
from bearingdx.store.history.assets import Settings, settings_on

router = APIRouter(prefix="/machines", tags=["machines"])

MachineId = Annotated[str, Path(examples=["P-101"])]

_FIELDS = MachineFields.model_json_schema()
_FILE = {"file": {"type": "string", "format": "binary"}}
_BODY = {
    "content": {
        FORM: {"schema": _FIELDS | {"properties": _FILE | _FIELDS["properties"], "required": ["file"]}}
    }
}


@router.get("")
def list_machines(
    service: TheService,
    paging: Paging,
    search: Annotated[str, Query(max_length=400, description="Only those with this in their id.")] = "",
) -> Page[Machine]:
    """Worst first. A machine exists as long as an asset names it."""
    with service.upkeep.caught_up() as session:
        names, total = overview.find(session, overview.MACHINES, search, paging.limit, paging.offset)
        return Page(items=overview.shown_machines(session, names), total=total)


@router.get("/{machine}")
def get_machine(service: TheService, machine: MachineId) -> Machine:
    with service.upkeep.caught_up() as session:
        settings_on(session, machine)
        return overview.shown_machines(session, [machine])[0]


@router.post("/{machine}/measurements", openapi_extra={"requestBody": _BODY | {"required": True}})
async def measure_machine(service: TheService, machine: MachineId, request: Request) -> MachineMeasurements:
    """Store one file of several channels. Each of the machine's assets takes its own `channel`.

    An asset whose channel is missing or spoilt is listed in `skipped`. It is safe to send a file again.
    """

    def read_members() -> list[Settings]:
        with service.store.read() as session:
            return settings_on(session, machine)

    members = await anyio.to_thread.run_sync(read_members)
    takers = [each for each in members if each.channel is not None or len(members) == 1]
    if not takers:
        raise InvalidInput(f"No asset of {machine!r} has a `channel`. Give each its own.", field="channel")
    async with receive_file(request, service, MachineFields) as (fields, file):
        results = await read_channels(service, file, fields, [each.channel for each in takers])
    read = dict(zip((each.id for each in takers), results, strict=True))
    sent = [(each, recording) for each in takers if isinstance(recording := read[each.id], Recording)]
    if isinstance(refusal := results[0], InvalidInput) and not sent:
        raise refusal
    skipped = {each.id: read.get(each.id, "The asset has no `channel`.") for each in members}
    return MachineMeasurements(
        items=await measure(service, sent, Asked(fields.measured_at)),
        skipped={name: str(why) for name, why in skipped.items() if not isinstance(why, Recording)},
    )
