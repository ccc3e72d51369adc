"""Versions: the bundles that jobs made for a condition. To change them, the caller holds its lock."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bearing import Bearing, variants_of
from bearingdx.core.bundle import Description
from bearingdx.core.errors import Conflict, NotFound
from bearingdx.store import audit, routes
from bearingdx.store.catalog import bundles
from bearingdx.store.tables.catalog import Bundle, Condition, Version


def get(session: Session, condition: Condition, number: int) -> Version:
    version = session.get(Version, (condition.id, number)) if 0 < number <= condition.last_version else None
    if version is None:
        raise NotFound(f"The condition {condition.id!r} has no version {number}.", field="version")
    return version


def of(condition: Condition) -> sa.Select[Version]:
    return sa.select(Version).where(Version.condition_id == condition.id).order_by(Version.number)


def active_descriptions(session: Session, of_these: Sequence[Condition]) -> dict[str, Description]:
    """The active version's, for each of these conditions that has one."""
    active = [(each.id, each.active_version) for each in of_these if each.active_version]
    query = sa.select(Version.condition_id, Bundle).join(Bundle)
    rows = session.execute(query.where(sa.tuple_(Version.condition_id, Version.number).in_(active)))
    return {condition_id: bundle.description for condition_id, bundle in rows}


def follow_bearing(session: Session, condition: Condition, bearing: Bearing | None) -> None:
    """Stop using a version that was trained on another bearing's faults: it would name the wrong parts.

    `bearing` is the condition's, resolved.
    """
    active = active_descriptions(session, [condition]).get(condition.id)
    if active and active.bearing and bearing:
        trained, present = ({each.orders for each in variants_of(one)} for one in (active.bearing, bearing))
        if trained != present:
            _switch(session, "rollback", condition, [])


def activate(session: Session, condition: Condition, number: int) -> None:
    get(session, condition, number)
    history = [*condition.earlier_versions, condition.active_version]
    _switch(session, "activate", condition, [*(each for each in history if each and each != number), number])


def roll_back(session: Session, condition: Condition, from_version: int | None = None) -> None:
    """Go back to the version that was active before this one, and from the first to none."""
    active = condition.active_version
    if active is None:
        raise Conflict(
            f"There is nothing to roll back: {condition.id!r} has no active version.", field="condition"
        )
    if from_version not in (None, active):
        raise Conflict(
            f"Version {from_version} is no longer active, so nothing was rolled back. Version {active} is.",
            field="from_version",
            got=from_version,
            expected=active,
        )
    _switch(session, "rollback", condition, condition.earlier_versions)


def delete(session: Session, condition: Condition, number: int) -> None:
    if number == condition.active_version:
        raise Conflict(f"Version {number} is active. First roll back, or activate another.", field="version")
    session.delete(get(session, condition, number))
    condition.earlier_versions = [each for each in condition.earlier_versions if each != number]
    bundles.drop_unused(session)
    audit.record(session, "delete", f"/conditions/{condition.id}/versions/{number}")


def _switch(session: Session, action: str, condition: Condition, history: list[int]) -> None:
    """The last of `history` becomes the active version, and the others are where rollbacks lead."""
    number = history[-1] if history else None
    old, new = (f"version {each}" if each else "the model" for each in (condition.active_version, number))
    audit.record(session, action, f"/conditions/{condition.id}", f"From {old} to {new}.")
    condition.active_version, condition.earlier_versions = number, history[:-1]
    routes.mark_changed(session)
