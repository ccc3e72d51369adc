"""/models"""

import tempfile
from collections.abc import Iterator
from typing import IO, Annotated
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from bearingdx.api.dependencies import Paging, TheService
from bearingdx.api.middleware import allow_body
from bearingdx.core.bundle import DEFAULT_MODEL, Description
from bearingdx.core.recording import MAX_SAMPLE_RATE_HZ
from bearingdx.schemas.base import Page
from bearingdx.schemas.conditions import Model
from bearingdx.store.catalog import models
from bearingdx.store.tables import catalog as tables

router = APIRouter(prefix="/models", tags=["models"])

ZIP = "application/zip"
_FILE = {"schema": {"type": "string", "format": "binary"}}
_BODY = {"required": True, "content": {"application/octet-stream": _FILE}}
_CHUNK_BYTES = 2**20


def _scratch_file() -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        yield file


ScratchFile = Annotated[IO[bytes], Depends(_scratch_file)]
CallersRate = Annotated[
    float | None, Query(gt=0, le=MAX_SAMPLE_RATE_HZ, description="Give `points_needed` at this rate.")
]


@router.get("")
def list_models(service: TheService, paging: Paging, sample_rate_hz: CallersRate = None) -> Page[Model]:
    """The shipped models, and those that `bearingdx train` has added, by name."""
    with service.transaction() as session:
        return paging.of(
            session, models.BY_NAME, lambda rows: [_shown(session, each, sample_rate_hz) for each in rows]
        )


@router.post("", status_code=201, openapi_extra={"requestBody": _BODY})
async def import_model(
    service: TheService,
    request: Request,
    response: Response,
    file: ScratchFile,
    name: Annotated[
        str | None, Query(description="If left out: the name that it was exported under.")
    ] = None,
) -> Model:
    """Add a model from the file that an export gave, sent as the body. It is checked first."""
    from bearingdx.exchange import archive  # It loads protobuf, which serving does not need.

    allow_body(request.scope, service.store.settings.max_file_bytes, "Raise BEARINGDX_MAX_FILE_BYTES.")
    async for chunk in request.stream():
        await anyio.to_thread.run_sync(file.write, chunk)
    await anyio.to_thread.run_sync(file.flush)
    name = await service.workload.run(
        lambda: archive.import_model(service.store, file, name), file.tell(), slow=True
    )
    response.headers["Location"] = f"/models/{quote(name)}"
    return await anyio.to_thread.run_sync(get_model, service, name)


@router.get("/{model}/export", response_class=Response, responses={200: {"content": {ZIP: _FILE}}})
def export_model(service: TheService, model: str, file: ScratchFile) -> Response:
    """The model as one zip file, with its card and its source recordings."""
    from bearingdx.exchange import archive

    archive.export_model(service.store, model, file)
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(model)}.zip",
    }
    file.seek(0)
    return StreamingResponse(iter(lambda: file.read(_CHUNK_BYTES), b""), headers=headers, media_type=ZIP)


@router.get("/{model}")
def get_model(
    service: TheService,
    model: Annotated[str, Path(examples=[DEFAULT_MODEL])],
    sample_rate_hz: CallersRate = None,
) -> Model:
    with service.transaction() as session:
        return _shown(session, models.get(session, model), sample_rate_hz)


@router.delete("/{model}", status_code=204)
def delete_model(service: TheService, model: str) -> None:
    """Delete a model and its source recordings. One that is shipped, or that a condition uses, is refused."""
    with service.transaction(writes=True) as session:
        models.delete(session, model)


def _shown(session: Session, model: tables.Model, sample_rate_hz: float | None) -> Model:
    description = model.bundle.description
    rate_hz = sample_rate_hz or description.sample_rate_hz
    return Model(
        **description.model_dump(),
        name=model.name,
        shipped=model.shipped,
        default=model.name == DEFAULT_MODEL,
        machine=_machine(description),
        points_needed=description.framing.points_needed(rate_hz),
        points_needed_at_hz=rate_hz,
        source_recordings=models.count_source(session, model.name),
        card=model.card,
        created_at=model.created_at,
    )


def _machine(description: Description) -> str:
    if description.bearing:
        return "The machine whose healthy recordings its faults were simulated over."
    if description.dataset:
        return f"The test rig of the {description.dataset.partition('/')[0].upper()} data set."
    return "The machine whose labelled recordings it was trained on."
