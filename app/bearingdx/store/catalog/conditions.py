"""Conditions: the operating points that classifiers are made for."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bearing import Bearing
from bearingdx.core.bundle import DEFAULT_900_POINT_MODEL, DEFAULT_MODEL
from bearingdx.core.errors import InvalidInput, NotFound
from bearingdx.store import audit, bearings, routes
from bearingdx.store.catalog import bundles, models, names, uploads, versions
from bearingdx.store.tables.catalog import Condition
from bearingdx.store.tables.history import Asset

BY_ID = sa.select(Condition).order_by(Condition.id)


def add(
    session: Session,
    name: str,
    model: str | None,
    rpm: float | None,
    sample_rate_hz: float | None,
    bearing: Bearing | None = None,
    window: int | None = None,
) -> Condition:
    stand_in = DEFAULT_900_POINT_MODEL if window and window < 2048 else DEFAULT_MODEL
    answering = models.get(session, stand_in if model is None else model, lock=True)
    condition = Condition(
        id=name,
        model_name=answering.name,
        has_model=model is not None,
        rpm=rpm,
        sample_rate_hz=sample_rate_hz,
        bearing=bearing or answering.bundle.description.bearing,
        window=window,
        bundle=answering.bundle,
    )
    _check(session, condition)
    names.take(session, name, field="id")
    session.add(condition)
    audit.record(session, "create", f"/conditions/{name}", f"Of the model {model}." if model else "No model.")
    routes.mark_changed(session)
    return condition


def change(session: Session, condition: Condition, fields: Mapping[str, object]) -> None:
    """Set the fields of a condition that the caller has locked. Its versions stay as they were made."""
    changed = {name: fields[name] for name in condition.differences(fields)}
    if not changed:
        return
    told = "; ".join(f"{name} was {getattr(condition, name)}, is {value}" for name, value in changed.items())
    if "sample_rate_hz" in changed and (rate_hz := condition.sample_rate_hz) and condition.upload_count:
        condition.earlier_rates_hz = sorted({*condition.earlier_rates_hz, rate_hz})
    for name, value in changed.items():
        setattr(condition, name, value)
    _check(session, condition)
    if changed.keys() & {"rpm", "sample_rate_hz"}:
        uploads.follow_change(session, condition)
    if "bearing" in changed:
        versions.follow_bearing(session, condition, bearings.resolve(session, condition.bearing))
    audit.record(session, "change", f"/conditions/{condition.id}", f"{told}.")
    routes.mark_changed(session)


def _check(session: Session, condition: Condition) -> None:
    bearings.resolve(session, condition.bearing)
    if condition.has_model:
        if condition.window not in (None, own := condition.bundle.description.window):
            raise InvalidInput(
                f"The model takes {own} points a window. Leave out `window` or `model`.", field="window"
            )
    elif condition.bearing is None:
        raise InvalidInput(
            "A condition needs a `model` to adapt, or a `bearing` and an `rpm` to simulate faults with.",
            field="model",
        )
    elif condition.rpm is None:
        raise InvalidInput("A condition with no `model` needs an `rpm`, to simulate faults at.", field="rpm")


def get(session: Session, name: str, *, lock: bool = False) -> Condition:
    """Lock it before changing its uploads, versions or jobs: such changes then follow one another."""
    if (condition := names.find(session, Condition, name, lock=lock)) is None:
        raise not_found(name)
    return condition


def not_found(name: str) -> NotFound:
    return NotFound(
        f"There is no condition {name[:120]!r}. Check its name, or create it.",
        field="condition",
        got=name[:120],
    )


def assets_by_condition(session: Session) -> dict[str, list[str]]:
    """The ids of the assets that name each condition."""
    naming = sa.select(Asset.id, Asset.conditions).where(sa.cast(Asset.conditions, sa.Text) != "[]")
    found = defaultdict(list)
    for asset, conditions in session.execute(naming.order_by(Asset.id)):
        for each in conditions:
            found[each].append(asset)
    return found


def delete(session: Session, name: str, *, detach: bool = False) -> None:
    """Delete it with its uploads, versions and jobs. `detach` also takes it off the assets that name it."""
    users = assets_by_condition(session).get(name, [])
    # Assets are locked before conditions, as when an alert is closed.
    for asset in (session.get(Asset, each, with_for_update=True) for each in users if detach):
        if asset:
            asset.conditions = [each for each in asset.conditions if each != name]
    count = get(session, name, lock=True).upload_count
    used = f" Assets that used it: {len(users)} ({', '.join(users[:20])})." if users else ""
    audit.record(session, "delete", f"/conditions/{name}", f"Its uploads: {count}.{used}")
    names.release(session, name)
    bundles.drop_unused(session)
    routes.mark_changed(session)
