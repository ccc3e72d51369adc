"""The bearings that users add to the catalogue. Each API process holds them in memory, with its routes."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bearing import Bearing, GivenOrders, Orders, name_key, resolved
from bearingdx.core.errors import Conflict, InvalidInput, NotFound, TooLarge
from bearingdx.schemas.bearings import ImportedBearings
from bearingdx.store import audit, routes
from bearingdx.store.catalog import versions
from bearingdx.store.database import advisory_lock
from bearingdx.store.tables.catalog import Condition, OwnBearing
from bearingdx.store.tables.history import Asset

MAX_OWN_BEARINGS = 10_000

_READ = "own bearings"
_Own = dict[str, GivenOrders]
"""By `name_key`."""


def read_all(session: Session) -> _Own:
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
    before, given = read_all(session), {name_key(str(each.name)): each for each in bearings}
    if (total := len(before | given)) > MAX_OWN_BEARINGS:
        raise TooLarge(
            f"That would make {total:,} bearings of your own; the limit is {MAX_OWN_BEARINGS:,}. "
            "Import only those that your machines have.",
            field="file",
        )
    session.execute(sa.delete(OwnBearing).where(OwnBearing.key.in_(given)))
    for key, each in given.items():
        orders = {f"{part}_order": order for part, order in each.orders}
        session.add(OwnBearing(key=key, name=each.name, **orders))
    imported = ImportedBearings(added=total - len(before), replaced=len(given.keys() & before))
    audit.record(session, "import", "/bearings", f"{imported.added} added, {imported.replaced} replaced.")
    _follow_change(session, before, before | given)
    return imported


def delete(session: Session, name: str) -> None:
    advisory_lock(session, "bearings")
    before, key = read_all(session), name_key(name)
    if key not in before:
        raise NotFound(f"You have added no bearing named {name[:60]!r}.", field="name")
    session.execute(sa.delete(OwnBearing).where(OwnBearing.key == key))
    audit.record(session, "delete", f"/bearings/{before[key].name}")
    _follow_change(session, before, {other: each for other, each in before.items() if other != key})


def _follow_change(session: Session, before: _Own, after: _Own) -> None:
    """Where orders change, an asset is judged again, and a version that was trained on the old ones stops."""
    for name in _users(session, Asset, before, after):
        measured = sa.update(Asset).where(Asset.id == name, Asset.measurement_count > 0, ~Asset.deleted)
        session.execute(measured.values(stale_from=datetime.fromtimestamp(0, UTC)))
    changed = sa.select(Condition).where(Condition.id.in_(_users(session, Condition, before, after)))
    for condition in session.scalars(changed.order_by(Condition.id).with_for_update()).all():
        versions.follow_bearing(session, condition, _if_known(condition.bearing, after))
    session.info[_READ] = after
    routes.mark_changed(session)


def _users(session: Session, table: type[Asset | Condition], before: _Own, after: _Own) -> list[str]:
    """Those whose orders change. None may be left with no orders."""
    users = []
    named = sa.select(table.id, table.bearing).where(table.bearing.is_not(None)).order_by(table.id)
    for name, bearing in session.execute(named):
        old, new = _if_known(bearing, before), _if_known(bearing, after)
        if old and not new:
            kind, (gone,) = table.__name__.lower(), before.keys() - after
            raise Conflict(f"The {kind} {name!r} names {before[gone].name!r}. Give it another bearing first.")
        if old != new:
            users.append(name)
    return users


def _if_known(stored: Any, own: _Own) -> Bearing | None:
    with suppress(InvalidInput):
        return resolved(stored, own)
    return None
