"""The planner's list: one row for each thing to do, most urgent first."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.monitoring.episodes import Sources, source_of
from bearingdx.store.history.statements import as_dicts
from bearingdx.store.tables.history import Alert, Asset

COLUMNS = (
    *("machine", "asset", "description", "kind", "part", "severity", "since", "trend", "growth_db_per_day"),
    *("action", "finding", "state", "measured_at"),
)

_FOR_A_BEARING = {
    "danger": "Stop the machine as soon as it is safe to, and replace the bearing.",
    "warning": "Plan to replace the bearing at the next stop, and measure more often until then.",
    "watch": "Check the bearing's lubrication, and measure more often.",
}
_FOR_A_MACHINE = {
    "danger": "Inspect the machine now: bearings, balance, alignment and mounting. Be ready to stop it.",
    "warning": "Inspect the bearings, balance, alignment and mounting at the next stop.",
    "watch": "Check the lubrication, load and mounting, and measure more often.",
}
_FOR_A_SENSOR = {
    "sensor": "Visit the sensor: check its mounting, cable and range.",
    "silence": "Visit the sensor: check its power and its connection.",
}
_URGENCY = {name: place for place, name in enumerate((*_FOR_A_BEARING, *_FOR_A_SENSOR))}

_OF_THE_ASSET = (
    *(Asset.machine, Asset.id.label("asset"), Asset.description, Asset.rank),
    *(Asset.measured_at, Asset.trend, Asset.growth_db_per_day),
)
_ALERTED = (
    sa.select(*_OF_THE_ASSET, Alert.kind, Alert.severity, Alert.part, Alert.opened_at.label("since"))
    .add_columns(Alert.reasons[0].as_string().label("finding"), Alert.id.label("alert"), Alert.state)
    .join(Alert, Alert.asset == Asset.id)
    .where(Alert.closed_at.is_(None))
)
_IS_SENSOR = Asset.status == "sensor_fault"
# A route that is walked once a month takes a quarter of a year to open an alert.
_UNCONFIRMED = sa.select(
    *_OF_THE_ASSET,
    sa.case((_IS_SENSOR, "sensor"), else_="damage").label("kind"),
    sa.case((~_IS_SENSOR, sa.func.coalesce(Asset.severity, "watch"))).label("severity"),
    *(Asset.part, Asset.since, Asset.reason.label("finding")),
    *(sa.null().label("alert"), sa.null().label("state")),
).where(
    ~Asset.deleted,
    ~Asset.alerted,
    Asset.status.in_(("fault", "sensor_fault")) | Asset.severity.in_(("warning", "danger")),
    # Closing an alert settles all that was measured before.
    ~sa.exists().where(Alert.asset == Asset.id, Alert.last_seen_at >= Asset.measured_at),
)
_FOUND = sa.union_all(_ALERTED, _UNCONFIRMED).subquery()
_PLACE = sa.case(_URGENCY, value=sa.func.coalesce(_FOUND.c.severity, _FOUND.c.kind))
_NARROW = sa.select(*(_FOUND.c[name] for name in ("asset", "kind", "machine", "part", "alert")))
_IN_ORDER = _NARROW.order_by(_PLACE, _FOUND.c.rank, _FOUND.c.asset)
_READ_AT_ONCE = 1000

Entry = tuple[str, str, list[str]]
"""An asset, the kind of its trouble, and the assets that echo it."""


def entries(session: Session) -> list[Entry]:
    """The whole list, from few columns, since a page needs the others for only a few rows."""
    listed: dict[tuple[str, str], list[str]] = {}
    of_alerts: Sources = {}
    of_all: Sources = {}
    for asset, kind, machine, part, alert in session.connection().execute(_IN_ORDER).all():
        if kind == "damage":
            if source := source_of(asset, machine, part, of_alerts if alert else of_all):
                listed[source, kind].append(asset)
                continue
            source_of(asset, machine, part, of_all)  # What has opened no alert may echo one, but hides none.
        listed[asset, kind] = []
    return [(*key, echoes) for key, echoes in listed.items()]


def tasks(session: Session, wanted: Sequence[Entry]) -> Iterator[dict[str, Any]]:
    """The fields of each one's `Task`, in the snapshot that listed them."""
    for start in range(0, len(wanted), _READ_AT_ONCE):
        batch = wanted[start : start + _READ_AT_ONCE]
        query = sa.select(_FOUND).where(_FOUND.c.asset.in_([each[0] for each in batch]))
        found = {(row["asset"], row["kind"]): row for row in as_dicts(session, query)}
        for asset, kind, echoes in batch:
            yield dict(found[asset, kind], echoes=echoes, **_advice(found[asset, kind]))


def _advice(row: dict[str, Any]) -> dict[str, str | None]:
    if row["kind"] != "damage":
        return {"action": _FOR_A_SENSOR[row["kind"]], "part": None, "trend": None, "growth_db_per_day": None}
    action = (_FOR_A_BEARING if row["part"] else _FOR_A_MACHINE)[row["severity"]]
    return {"action": action if row["alert"] else f"Measure again now to confirm it. Then: {action}"}


def cells(task: dict[str, Any]) -> list[object]:
    """In the order of `COLUMNS`."""
    also = f" Also seen at {', '.join(task['echoes'])}." if task["echoes"] else ""
    return [f"{task[name] or ''}{also}" if name == "finding" else task[name] for name in COLUMNS]
