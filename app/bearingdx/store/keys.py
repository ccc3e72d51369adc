"""API keys. Only their hashes are kept."""

import hashlib
import os
import secrets
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, NotFound
from bearingdx.schemas.states import KeyScope
from bearingdx.store import audit, routes
from bearingdx.store.catalog import names
from bearingdx.store.database import Store, advisory_lock
from bearingdx.store.tables.access import Key
from bearingdx.store.tables.base import now

BY_NAME = sa.select(Key).order_by(Key.name)
FIRST_KEY_FILE = "api-key"


def digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def add(session: Session, name: str, scope: KeyScope) -> tuple[Key, str]:
    """The key's row, and the key itself, which cannot be had again."""
    names.check_valid(name)
    advisory_lock(session, "keys")
    if session.get(Key, name):
        raise Conflict(
            f"A key is already named {name!r}. Choose another: the audit record keeps even revoked names.",
            field="name",
            got=name,
        )
    secret = f"bdx_{secrets.token_urlsafe(32)}"
    key = Key(name=name, digest=digest(secret.encode()), scope=scope)
    session.add(key)
    audit.record(session, "create", f"/keys/{name}", f"Its scope is {scope}.")
    routes.mark_changed(session)
    return key, secret


def add_first(store: Store) -> Path | None:
    """Where there has never been a key, make one that manages, and give the file that it is in."""
    with store.write() as session:
        advisory_lock(session, "keys")
        if session.scalar(BY_NAME.limit(1)):
            return None
        path = store.settings.home / FIRST_KEY_FILE
        path.unlink(missing_ok=True)
        # On disk before the commit, or a crash could leave a key that no one has.
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            print(add(session, "first", "manage")[1], file=file, flush=True)
            os.fsync(file.fileno())
    return path


def revoke(session: Session, name: str) -> None:
    key = _locked(session, name)
    if key.revoked_at is None:
        key.revoked_at, key.suspended_at = now(), None
        audit.record(session, "revoke", f"/keys/{name}")
        routes.mark_changed(session)


def suspend_all(session: Session) -> list[str]:
    """Gives the names of those that were not revoked."""
    session.execute(sa.update(Key).where(Key.revoked_at.is_(None)).values(suspended_at=now()))
    routes.mark_changed(session)
    return suspended(session)


def suspended(session: Session) -> list[str]:
    return [key.name for key in session.scalars(BY_NAME.where(Key.suspended_at.is_not(None)))]


def resume(session: Session, name: str) -> Key:
    key = _locked(session, name)
    if key.revoked_at:
        raise Conflict(f"The key {name!r} has been revoked, and cannot be resumed. Make a new one.")
    if key.suspended_at:
        key.suspended_at = None
        audit.record(session, "resume", f"/keys/{name}")
        routes.mark_changed(session)
    return key


def read_all(session: Session) -> dict[bytes, Key]:
    """By digest, the revoked too."""
    return {key.digest: key for key in session.scalars(BY_NAME)}


def _locked(session: Session, name: str) -> Key:
    if (key := names.find(session, Key, name, lock=True)) is None:
        raise NotFound(f"There is no key named {name[:120]!r}.", field="name")
    return key
