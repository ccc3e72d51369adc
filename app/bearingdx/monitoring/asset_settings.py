"""Creating an asset, changing its settings, and deleting it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, InvalidInput
from bearingdx.core.recording import speed_range
from bearingdx.monitoring.state import BEGINNING, STATE, State
from bearingdx.store import audit, bearings
from bearingdx.store.catalog import conditions, models
from bearingdx.store.history import assets
from bearingdx.store.tables.base import now
from bearingdx.store.tables.catalog import Condition
from bearingdx.store.tables.history import Alert, Asset, AssetState

Fields = Mapping[str, Any]

_JUDGED_BY = {"bearing", "rpm", "rpm_min", "rpm_max", "machine_class"}
_UNMEASURED = State().summary(None, None, acknowledged=False)


def new(session: Session, name: str, fields: Fields) -> Asset:
    """Checked, but not yet added."""
    assets.check_valid(name, "id")
    asset = Asset(**{"conditions": [], **fields}, **_UNMEASURED, id=name, created_at=now())
    _check(session, asset, fields)
    return asset


def add(session: Session, *made: Asset) -> None:
    names = [asset.id for asset in made]
    # The rest of a history whose purge was cut short.
    session.execute(sa.delete(Asset).where(Asset.id.in_(names), Asset.deleted))
    session.add_all(made)
    try:
        session.flush()
    except sa.exc.IntegrityError:
        taken = f"There is already an asset {names[0]!r}. Choose another id, or change that asset."
        message = "Someone has created one of these assets meanwhile. Try again." if names[1:] else taken
        raise Conflict(message, field="id", got=names[0], expected="an id that is not in use") from None
    for name in names:
        session.add(AssetState(asset_id=name))
        audit.record(session, "create", f"/assets/{name}")


def change(session: Session, name: str, fields: Fields, seen: Fields | None = None) -> None:
    """Where the history was judged by a setting that changes, it is left stale."""
    asset = locked(session, name)
    asset.check_seen(seen or {})
    changed = asset.differences(fields)
    for field in changed:
        setattr(asset, field, fields[field])
    _check(session, asset, changed)
    if asset.measurement_count and _JUDGED_BY.intersection(changed):
        asset.stale_from = BEGINNING
    elif asset.measurement_count and "machine" in changed:
        asset.stale_from = asset.stale_from or asset.measured_at
    # The asset's own classifier was trained on the faults of the bearing that it had then.
    is_corrected = "bearing" in changed and asset.bearing and asset.conditions
    if is_corrected and (own := session.get(Condition, assets.own_condition(asset), with_for_update=True)):
        conditions.change(session, own, {"bearing": asset.bearing})
    if "conditions" in changed or "model" in changed:
        stored = session.get_one(AssetState, name)
        state = replace(STATE.validate_json(stored.state_json), prompt=None)
        stored.state_json = STATE.dump_json(state).decode()
    if changed:
        audit.record(session, "change", f"/assets/{name}", detail=", ".join(changed))


def delete(session: Session, name: str) -> None:
    """From this commit on it is gone, with its alerts. Uploads that they made stay with their conditions."""
    asset = locked(session, name)
    asset.deleted, asset.conditions = True, []
    asset.machine = asset.stale_from = asset.silent_at = None
    session.execute(sa.delete(Alert).where(Alert.asset == name))
    audit.record(session, "delete", f"/assets/{name}")


def locked(session: Session, name: str) -> Asset:
    query = sa.select(Asset).where(Asset.id == name, assets.LIVE).with_for_update()
    if assets.is_valid(name) and (asset := session.scalar(query)):
        return asset
    raise assets.not_found(name)


def _check(session: Session, asset: Asset, fields: Collection[str]) -> None:
    speed_range(asset.rpm_min, asset.rpm_max)
    if asset.machine is not None:
        assets.check_valid(asset.machine, "machine")
    if "bearing" in fields:
        bearings.resolve(session, asset.bearing)
    if "model" in fields and asset.model is not None:
        models.get(session, asset.model)
    if "conditions" in fields:
        named = [name for name in asset.conditions if name != assets.own_condition(asset)]
        speeds = [conditions.get(session, name).rpm for name in named]
        if len(speeds) > 1 and (None in speeds or len(set(speeds)) < len(speeds)):
            raise InvalidInput(
                "An asset chooses between its conditions by rpm. Give each condition a different one.",
                field="condition",
                got=speeds,
                expected="conditions with different rpm",
            )
