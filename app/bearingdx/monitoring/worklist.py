"""The planner's list: one row for each thing to do, most urgent first."""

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
    *(Asset.part, Asset.since, Asset.reason.label("finding")),
    *(sa.null().label("alert"), sa.null().label("state")),
).where(
    ~Asset.deleted,
    ~Asset.alerted,
    Asset.status.in_(("fault", "sensor_fault")) | Asset.severity.in_(("warning", "danger")),
    # Closing an alert settles all that was measured before.
    ~sa.exists().where(Alert.asset == Asset.id, Alert.last_seen_at >= Asset.measured_at),
)


def tasks(session: Session) -> list[dict[str, Any]]:
    """The fields of each `Task`. They are no models yet, since a page shows few of them."""
    found = as_dicts(session, _ALERTED) + as_dicts(session, _UNCONFIRMED)
    found.sort(key=lambda task: (_URGENCY[task["severity"] or task["kind"]], task["rank"], task["asset"]))
    listed: dict[tuple[str, str], dict[str, Any]] = {}
    of_alerts: Sources = {}
    of_all: Sources = {}
    for task in found:
        where = task["asset"], task["machine"], task["part"]
        if task["kind"] != "damage":
            task.update(action=_FOR_A_SENSOR[task["kind"]], part=None, trend=None, growth_db_per_day=None)
        elif source := source_of(*where, of_alerts if task["alert"] else of_all):
            listed[source, "damage"]["echoes"].append(task["asset"])
            continue
        else:
            source_of(*where, of_all)  # What has opened no alert may echo one, but never hides one.
            action = (_FOR_A_BEARING if task["part"] else _FOR_A_MACHINE)[task["severity"]]
            task["action"] = action if task["alert"] else f"Measure again now. If that confirms it: {action}"
        task["echoes"] = []
        listed[task["asset"], task["kind"]] = task
    return list(listed.values())


def cells(task: dict[str, Any]) -> list[object]:
    """In the order of `COLUMNS`."""
    also = f" Also seen at {', '.join(task['echoes'])}." if task["echoes"] else ""
    return [f"{task[name] or ''}{also}" if name == "finding" else task[name] for name in COLUMNS]
