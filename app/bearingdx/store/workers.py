"""The heartbeats of the workers that can train."""

import socket
import uuid
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.store.tables.access import Worker
from bearingdx.store.tables.base import Moment


def new_id() -> str:
    return f"{uuid.uuid4().hex[:12]}@{socket.gethostname()}"


def beat(session: Session, worker_id: str, silence_s: float) -> None:
    """The worker counts as dead unless it beats again within `silence_s`."""
    session.execute(sa.delete(Worker).where(Worker.alive_until < _clock(session) - timedelta(days=1)))
    session.merge(Worker(id=worker_id, alive_until=_clock(session) + timedelta(seconds=silence_s)))


def leave(session: Session, worker_id: str) -> None:
    session.execute(sa.delete(Worker).where(Worker.id == worker_id))


def alive(session: Session) -> set[str]:
    return set(session.scalars(sa.select(Worker.id).where(Worker.alive_until > _clock(session))))


def alive_on_this_host(session: Session) -> bool:
    return any(each.partition("@")[2] == socket.gethostname() for each in alive(session))


def _clock(session: Session) -> datetime:
    return session.execute(sa.select(sa.type_coerce(sa.func.current_timestamp(), Moment))).scalar_one()
