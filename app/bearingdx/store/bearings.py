"""The bearings that users add to the catalogue. Each API process holds them in memory, with its routes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bearing import Bearing, GivenOrders, Orders, name_key, resolved
from bearingdx.core.errors import Conflict, InvalidInput, NotFound, TooLarge
from bearingdx.schemas.bearings import ImportedBearings
from bearingdx.store import audit, routes
from bearingdx.store.database import advisory_lock
from bearingdx.store.tables.catalog import Condition, OwnBearing
from bearingdx.store.tables.history import Asset

MAX_OWN_BEARINGS = 10_000

_READ = "own bearings"


def read_all(session: Session) -> dict[str, GivenOrders]:
    """By `name_key`."""
    rows = session.execute(sa.select(OwnBearing.__table__))
    return {
        key: GivenOrders(name=name, orders=Orders(inner=inner, outer=outer, ball=ball, cage=cage))
        for key, name, inner, outer, ball, cage in rows
    }


def resolve(session: Session, bearing: Bearing | None) -> Bearing | None:
    """For a process with no routing table. The list is read once in a session."""
    if bearing is None:
        return None
    if _READ not in session.info:
        session.info[_READ] = read_all(session)
    return resolved(bearing, session.info[_READ])


def put(session: Session, bearings: Sequence[GivenOrders]) -> ImportedBearings:
    """Add `bearings`, each in place of any of the same name."""
    advisory_lock(session, "bearings")
    rows = {each.key: each for each in session.scalars(sa.select(OwnBearing))}
    before = read_all(session)
    for each in bearings:
        key = name_key(str(each.name))
        row = rows[key] = rows.get(key) or OwnBearing(key=key)
        row.name = str(each.name)
        row.inner_order, row.outer_order, row.ball_order, row.cage_order = dict(each.orders).values()
        session.add(row)
    if len(rows) > MAX_OWN_BEARINGS:
        raise TooLarge(
            f"That would make {len(rows):,} bearings of your own; the limit is {MAX_OWN_BEARINGS:,}. "
            "Import only those that your machines have.",
            field="file",
        )
    imported = ImportedBearings(added=(added := len(rows) - len(before)), replaced=len(bearings) - added)
    audit.record(session, "import", "/bearings", f"{imported.added} added, {imported.replaced} replaced.")
    _follow_change(session, before)
    return imported


def delete(session: Session, name: str) -> None:
    advisory_lock(session, "bearings")
    if (row := session.get(OwnBearing, name_key(name))) is None:
        raise NotFound(f"You have added no bearing named {name[:60]!r}.", field="name")
    before = read_all(session)
    session.delete(row)
    left = read_all(session)
    for kind, table in (("asset", Asset), ("condition", Condition)):
        for user, bearing in session.execute(
            sa.select(table.id, table.bearing).where(table.bearing.is_not(None))
        ):
            if _if_known(bearing, before) and not _if_known(bearing, left):
                raise Conflict(f"The {kind} {user!r} names {row.name!r}. Give it another bearing first.")
    audit.record(session, "delete", f"/bearings/{row.name}")
    _follow_change(session, before)


def _follow_change(session: Session, before: Mapping[str, GivenOrders]) -> None:
    """Where an asset's bearing now has other orders, its whole history is left to be judged again."""
    session.info.pop(_READ, None)
    after = read_all(session)
    named = sa.select(Asset.id, Asset.bearing).where(Asset.bearing.is_not(None), Asset.measurement_count > 0)
    for name, bearing in session.execute(named.where(~Asset.deleted).order_by(Asset.id)).all():
        if _if_known(bearing, before) != _if_known(bearing, after):
            stale = sa.update(Asset).values(stale_from=datetime.fromtimestamp(0, UTC))
            session.execute(stale.where(Asset.id == name))
    routes.mark_changed(session)


def _if_known(stored: Any, own: Mapping[str, GivenOrders]) -> Bearing | None:
    with suppress(InvalidInput):
        return resolved(stored, own)
    return None
