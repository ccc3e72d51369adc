"""The planner's list: one row for each thing to do, most urgent first."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.monitoring.episodes import source_of
from bearingdx.store.history.measurements import Row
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
    "watch": "Ask whether the load or the mounting has changed, and measure more often.",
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
    sa.select(*_OF_THE_ASSET, Alert.kind, Alert.part, Alert.severity, Alert.opened_at.label("since"))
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
    *(
        Asset.part,
        Asset.since,
        Asset.reason.label("finding"),
        sa.null().label("alert"),
        sa.null().label("state"),
    ),
).where(
    ~Asset.deleted,
    ~Asset.alerted,
    Asset.status.in_(("fault", "sensor_fault")) | Asset.severity.in_(("warning", "danger")),
    # Closing an alert settles all that was measured before.
    ~sa.exists().where(Alert.asset == Asset.id, Alert.last_seen_at >= Asset.measured_at),
)


def listed(session: Session) -> list[tuple[Row, list[str]]]:
    """Each with the assets that echo it. They are no tasks yet, since a page shows few of them."""
    found = [row for query in (_ALERTED, _UNCONFIRMED) for row in session.connection().execute(query).all()]
    found.sort(key=lambda row: (_URGENCY[row.severity or row.kind], row.rank, row.asset))
    echoes: dict[Row, list[str]] = {}
    of_alerts: dict[tuple[str, str | None], Row] = {}
    of_all: dict[tuple[str, str | None], Row] = {}
    for row in found:
        is_shared = row.machine and row.kind == "damage"
        if is_shared and (source := source_of(row, of_alerts if row.alert else of_all)):
            echoes[source].append(row.asset)
            continue
        echoes[row] = []
        if is_shared:  # What has opened no alert may echo one, but never hides one.
            source_of(row, of_all)
    return list(echoes.items())


def task(row: Row, echoes: list[str]) -> dict[str, Any]:
    """The fields of a `Task`."""
    fields = dict(zip(row._fields, row, strict=True), echoes=echoes)
    if row.kind != "damage":
        return (
            fields
            | dict.fromkeys(("part", "trend", "growth_db_per_day"))
            | {"action": _FOR_A_SENSOR[row.kind]}
        )
    action = (_FOR_A_BEARING if row.part else _FOR_A_MACHINE)[row.severity]
    return fields | {"action": action if row.alert else f"Measure again now. If that confirms it: {action}"}


def cells(row: Row, echoes: list[str]) -> list[object]:
    """In the order of `COLUMNS`."""
    also = f" Also seen at {', '.join(echoes)}." if echoes else ""
    fields = task(row, echoes) | {"finding": f"{row.finding or ''}{also}"}
    return [fields[name] for name in COLUMNS]
