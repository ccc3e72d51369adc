"""Assets: the measuring points that are followed over time."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.bearing import Bearing
from bearingdx.core.errors import InvalidInput, NotFound
from bearingdx.core.recording import speed_range
from bearingdx.store.history.statements import Row, Together
from bearingdx.store.tables.base import now
from bearingdx.store.tables.history import Asset, AssetState

Speed = tuple[float | None, tuple[float, float] | None]
"""An rpm, or a range of them."""


class Settings(NamedTuple):
    """What an asset says about the recordings that come for it."""

    id: str
    rpm: float | None
    rpm_min: float | None
    rpm_max: float | None
    sample_rate_hz: float | None
    bearing: Bearing | None
    conditions: list[str]
    model: str | None
    channel: str | None
    unit: str | None
    created_at: datetime

    @property
    def speed(self) -> Speed:
        """Beside a range, the asset's rpm is only its nameplate's."""
        rpm_range = speed_range(self.rpm_min, self.rpm_max)
        return None if rpm_range else self.rpm, rpm_range


LIVE = ~Asset.deleted

_RULE = "up to 100 printable characters, with no slash, no dot first and no space at either end"
_PATTERN = re.compile(r"(?![. ])[^/\\]{1,100}(?<! )")

# Every measurement runs these, so they are built once and bypass the ORM.
_SETTINGS = sa.select(*(getattr(Asset, name) for name in Settings._fields)).where(LIVE)
_READ = _SETTINGS.add_columns(
    *(Asset.machine, Asset.machine_class, Asset.silence, Asset.acknowledged),
    *(Asset.measurement_count, Asset.kept_bytes, Asset.stale_from, AssetState.state_json),
).where(Asset.id == sa.bindparam("asset"), AssetState.asset_id == Asset.id)
_LOCK = _READ.with_for_update()
SAVE = Together(
    sa.update(Asset).where(Asset.id == sa.bindparam("asset")),
    sa.update(AssetState)
    .where(AssetState.asset_id == sa.bindparam("asset"))
    .values(state_json=sa.bindparam("state"))
    .values(marks_json=sa.func.coalesce(sa.bindparam("marks", type_=sa.String), AssetState.marks_json)),
)
"""Takes `asset`, any columns of its row, and the JSON of its `state` and, unless None, of its `marks`."""
_STALE = sa.select(Asset.id, Asset.measurement_count).where(Asset.stale_from.is_not(None))


def is_valid(name: str) -> bool:
    """Plants' own tags are welcome. Only what could not stand as one part of a URL's path is not."""
    return name.isprintable() and _PATTERN.fullmatch(name) is not None


def check_valid(name: str, field: str) -> None:
    if not is_valid(name):
        message = f"{name!r} cannot be `{field}`. Use {_RULE}."
        raise InvalidInput(message, field=field, got=name, expected=_RULE)


def own_condition(asset: Asset | Settings | Row) -> str:
    """The name of the condition that holds an asset's own classifier."""
    tag = hashlib.sha256(f"{asset.id} {asset.created_at.timestamp()}".encode()).hexdigest()[:6]
    return f"asset-{re.sub(r'[^0-9A-Za-z_.]+', '-', asset.id)[:60]}-{tag}"


def get(session: Session, name: str, *, lock: bool = False) -> Row:
    """Its `Settings`, counts and state. The lock guards its measurements, its state and its alerts."""
    session.flush()
    query = _LOCK if lock else _READ
    if is_valid(name) and (row := session.connection().execute(query, {"asset": name}).first()):
        return row
    raise not_found(name)


def settings_in(row: Row) -> Settings:
    return Settings(*row[: len(Settings._fields)])


def settings_of(session: Session, name: str) -> Settings:
    return settings_in(get(session, name))


def is_on(machine: str) -> sa.ColumnElement[bool]:
    return Asset.machine == machine if is_valid(machine) else sa.false()


def settings_on(session: Session, machine: str) -> list[Settings]:
    """In order of id, in which they are locked."""
    if members := sorted(map(settings_in, session.execute(_SETTINGS.where(is_on(machine))))):
        return members
    raise NotFound(
        f"No asset has the machine {machine[:120]!r}. Check its spelling in the register.",
        field="machine",
        got=machine[:120],
    )


def stale(session: Session, name: str | None = None) -> dict[str, int]:
    """The assets that are to be judged again, with how many measurements each has.

    With a name, only that asset and the others of its machine, whose alerts it may echo.
    """
    if name is not None and not is_valid(name):
        return {}
    machine = sa.select(Asset.machine).where(Asset.id == name).correlate(None).scalar_subquery()
    query = _STALE if name is None else _STALE.where((Asset.id == name) | (Asset.machine == machine))
    return dict(session.execute(query).all())


def is_overdue() -> sa.ColumnElement[bool]:
    return Asset.due_at < now()


def count_by(session: Session, *columns: sa.SQLColumnExpression[Any]) -> Sequence[Row]:
    """Each combination of the columns' values, then how many assets have it."""
    return session.execute(sa.select(*columns, sa.func.count()).where(LIVE).group_by(*columns)).all()


def not_found(name: str) -> NotFound:
    message = f"There is no asset {name[:120]!r}. Check its id, or create it."
    return NotFound(message, field="asset", got=name[:120])
