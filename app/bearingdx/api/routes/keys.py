"""/keys, /whoami and /audit"""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from bearingdx.api.access import key_of
from bearingdx.api.dependencies import Paging, TheService
from bearingdx.core.errors import Forbidden
from bearingdx.schemas.base import Page
from bearingdx.schemas.operations import AuditEntry, Identity, IssuedKey, Key, NewKey
from bearingdx.store import audit, keys, routes

router = APIRouter(tags=["access"])

Target = Annotated[
    str | None,
    Query(pattern=r"^/[^\x00]*$", description="Only this path and those below it, as `/conditions/pump`."),
]


@router.get("/whoami")
async def whoami(request: Request) -> Identity:
    """The name and scope of this request's key."""
    key = key_of(request.scope)
    return Identity(name=key.name, scope=key.scope) if key else Identity(name=None, scope="manage")


@router.post("/keys", status_code=201)
def create_key(request: Request, service: TheService, new: NewKey) -> IssuedKey:
    """Make a key. It is shown only in this answer. The first key must be made on the command line."""
    if key_of(request.scope) is None:
        raise Forbidden(
            "The first key cannot be made over HTTP. On the service's host, run: "
            "bearingdx keys create NAME --scope manage",
            field="Authorization",
        )
    with service.transaction(writes=True) as session:
        key, secret = keys.add(session, new.name, new.scope)
    routes.let_all_follow()
    return IssuedKey(**dict(Key.model_validate(key)), key=secret)


@router.get("/keys")
def list_keys(service: TheService, paging: Paging) -> Page[Key]:
    """By name, including revoked and suspended keys."""
    with service.transaction() as session:
        return paging.of(session, keys.BY_NAME)


@router.delete("/keys/{name}", status_code=204)
def revoke_key(service: TheService, name: str) -> None:
    """Every API process refuses it within two seconds."""
    with service.transaction(writes=True) as session:
        keys.revoke(session, name)


@router.post("/keys/{name}/resume")
def resume_key(service: TheService, name: str) -> Key:
    """Let a key that a restore has suspended work again."""
    with service.transaction(writes=True) as session:
        key = keys.resume(session, name)
    routes.let_all_follow()
    return Key.model_validate(key)


@router.get("/audit")
def list_audit(service: TheService, paging: Paging, target: Target = None) -> Page[AuditEntry]:
    """Who made, activated, rolled back or deleted what. Newest first."""
    with service.transaction() as session:
        return paging.of(session, audit.newest_first(target))
