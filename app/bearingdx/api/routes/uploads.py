"""/conditions/{condition}/uploads"""

from dataclasses import replace
from functools import partial
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Request, Response

from bearingdx.api.access import key_of
from bearingdx.api.dependencies import Paging, TheService
from bearingdx.api.middleware import allow_body
from bearingdx.api.recordings import BINARY, receive
from bearingdx.api.routes.conditions import ConditionId, opened
from bearingdx.schemas.base import Page
from bearingdx.schemas.conditions import Receipt, Relabelling, Upload, UploadFields
from bearingdx.services.upload import checked
from bearingdx.serving.workload import INLINE_BYTES
from bearingdx.store.catalog import conditions, uploads
from bearingdx.store.tables import catalog as tables

router = APIRouter(prefix="/conditions/{condition}/uploads", tags=["uploads"])


@router.post("", status_code=201)
async def upload(
    service: TheService, condition: ConditionId, request: Request, response: Response
) -> Receipt:
    """Hold a recording for the condition's next job. It needs no label.

    The answer comes once it is committed. It is safe to send again: a repeat gets the same upload back, with
    `repeated` set. Only a `manage` key's repeat may change its label.
    """
    max_bytes, key = service.store.settings.max_condition_bytes, key_of(request.scope)

    def look() -> tuple[tables.Condition, int | None]:
        with service.store.read() as session:
            row = conditions.get(session, condition)
            return row, uploads.room(session, row, max_bytes)

    def keep(draft: tables.Upload | None) -> uploads.Held:
        with service.store.write() as session:
            row = conditions.get(session, condition, lock=True)
            new = draft or checked(row, recording, file_name)
            return uploads.add(session, row, new, max_bytes, key is None or key.scope == "manage")

    await service.route(condition, None)
    # A long recording is checked before the lock is taken. For a short one, the extra read would cost more.
    is_short = 0 < int(request.headers.get("content-length", 0)) <= INLINE_BYTES
    seen, room_bytes = (None, None) if is_short else await anyio.to_thread.run_sync(look)
    # Only for float32 does the length of a body tell what it would take to store.
    if room_bytes is not None and request.headers.get("content-type", "").startswith(BINARY):
        allow_body(request.scope, room_bytes, "The condition has no room for more. Delete some uploads.")
    fields, recording = await receive(request, service, UploadFields)
    recording = replace(recording, label=fields.label)
    # The request keeps the form that `receive` parsed. Any other body gives an empty one.
    file_name = fields.file_name or getattr((await request.form()).get("file"), "filename", None)
    draft = None
    if seen:
        check = partial(checked, seen, recording, file_name)
        draft = await service.workload.run(check, recording.signal.nbytes)
    stored, repeated, replaced_label = await anyio.to_thread.run_sync(keep, draft)
    response.headers["Location"] = f"/conditions/{quote(condition)}/uploads/{stored.id}"
    return Receipt(**dict(Upload.model_validate(stored)), repeated=repeated, replaced_label=replaced_label)


@router.get("")
def list_uploads(service: TheService, condition: ConditionId, paging: Paging) -> Page[Upload]:
    """Oldest first, without their signals."""
    with opened(service, condition) as (session, row):
        return paging.of(session, uploads.of(row))


@router.delete("", status_code=204)
def delete_uploads(service: TheService, condition: ConditionId) -> None:
    """Delete all the condition's uploads. Its versions stay."""
    with opened(service, condition, writes=True) as (session, row):
        uploads.delete_all(session, row)


@router.get("/{upload}")
def get_upload(service: TheService, condition: ConditionId, upload: str) -> Upload:
    with opened(service, condition) as (session, row):
        return Upload.model_validate(uploads.get(session, row, upload))


@router.patch("/{upload}")
def label_upload(service: TheService, condition: ConditionId, upload: str, changes: Relabelling) -> Upload:
    """Set its label, or clear it with null."""
    with opened(service, condition, writes=True) as (session, row):
        return Upload.model_validate(uploads.label(session, row, upload, changes.label))


@router.delete("/{upload}", status_code=204)
def delete_upload(service: TheService, condition: ConditionId, upload: str) -> None:
    with opened(service, condition, writes=True) as (session, row):
        uploads.delete(session, row, upload)
