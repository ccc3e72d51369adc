"""The tables of operating the service: keys, the audit record, workers, and what a restore leaves to do."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from bearingdx.schemas.states import KeyScope
from bearingdx.store.tables.base import Table, now


class Key(Table):
    """A revoked key keeps its row: revoking the last one must not open the service."""

    __tablename__ = "keys"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[bytes] = mapped_column(unique=True)
    """SHA-256. A key is 256 random bits, so a slow hash would add nothing."""
    scope: Mapped[KeyScope] = mapped_column(sa.String)
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]
    suspended_at: Mapped[datetime | None]
    """Set by a restore, since the key may have been revoked after the backup was taken."""


class Repost(Table):
    """An alert that was unclosed in a restored backup, until a worker has queued its post again."""

    __tablename__ = "reposts"

    alert_id: Mapped[str] = mapped_column(primary_key=True)


class AuditEntry(Table):
    """It refers to no other row, so that it outlives what it names."""

    __tablename__ = "audit"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
    address: Mapped[str | None]
    request_id: Mapped[str | None]
    action: Mapped[str]
    target: Mapped[str] = mapped_column(
        sa.String().with_variant(sa.String(collation="C"), "postgresql"), index=True
    )
    """Ordered by its bytes, as on SQLite, so that the paths below one lie together."""
    detail: Mapped[str | None]


class Worker(Table):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    alive_until: Mapped[datetime]
    """By the database's clock, since those of the hosts may differ."""
