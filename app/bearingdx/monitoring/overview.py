"""What is said of assets and machines now, worst first. A machine is the assets that share a frame."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import NotFound
from bearingdx.diagnosis.indicators import RMS, ratio
from bearingdx.monitoring import episodes
from bearingdx.monitoring.severity import ZONE_LIMITS_MM_S
from bearingdx.monitoring.state import STATE
from bearingdx.schemas import monitoring as answers
from bearingdx.schemas.monitoring import WORST_FIRST
from bearingdx.store.catalog import conditions
from bearingdx.store.history import alerts, assets
from bearingdx.store.history.measurements import Row
from bearingdx.store.tables.history import Asset, AssetState

_WORST_FIRST = sa.select(Asset.id).where(assets.LIVE).order_by(Asset.rank, Asset.id)
_SHOWN = _WORST_FIRST.with_only_columns(
    *(column for column in Asset.__table__.c if column.name in answers.Asset.model_fields),
    Asset.measurement_count.label("measurements"),
    Asset.stale_from.is_not(None).label("rescoring"),
    AssetState.state_json,
).join(AssetState)


def counts(session: Session) -> dict[str, int]:
    """How many assets have an unclosed `alert`; and of the rest, how many have each status, or are `new`."""
    counted = dict.fromkeys(("alert", *WORST_FIRST, "new"), 0)
    for alerted, status, count in assets.count_by(session, Asset.alerted, Asset.status):
        counted["alert" if alerted else status or "new"] += count
    return counted


def find_assets(
    session: Session, search: str, show: str | None, machine: str | None, condition: str | None
) -> list[str]:
    """`show` is `overdue`, or one of the keys of `counts`."""
    query = _WORST_FIRST.add_columns(Asset.description, Asset.machine) if search else _WORST_FIRST
    if show:
        by_status = ~Asset.alerted & (Asset.status == (None if show == "new" else show))
        query = query.where({"alert": Asset.alerted, "overdue": assets.is_overdue()}.get(show, by_status))
    if machine:
        query = query.where(assets.is_on(machine))
    if condition:
        query = query.where(Asset.id.in_(conditions.assets_by_condition(session).get(condition, [])))
    return _matching(session.connection().execute(query).all(), search)


def find_machines(session: Session, search: str) -> list[str]:
    query = sa.select(Asset.machine).where(Asset.machine.is_not(None)).group_by(Asset.machine)
    rows = session.connection().execute(query.order_by(sa.func.min(Asset.rank), Asset.machine))
    return _matching(rows.all(), search)


def _matching(rows: Sequence[Row], search: str) -> list[str]:
    """The ids of the rows with the text, in any letter case. SQLite knows no cases beyond ASCII."""
    wanted = search.strip().casefold()
    return [row[0] for row in rows if not wanted or wanted in " ".join(filter(None, row)).casefold()]


def shown_assets(session: Session, names: Sequence[str], history_days: int) -> list[answers.Asset]:
    unclosed = defaultdict(list)
    for alert in episodes.shown(session, alerts.unclosed(session, names)):
        unclosed[alert.asset].append(alert)
    query = _SHOWN.add_columns(assets.is_overdue().label("overdue")).where(Asset.id.in_(names))
    return [_asset(row, unclosed[row.id], history_days) for row in session.connection().execute(query).all()]


def _asset(row: Row, unclosed: list[answers.Alert], history_days: int) -> answers.Asset:
    state = STATE.validate_json(row.state_json)
    baselines = [
        vars(each) | {"measurements": each.count, "measurements_needed": each.needed, "rms": ratio(usual_db)}
        for each in sorted(state.baselines, key=lambda each: each.rpm or 0)
        if (usual_db := each.usual_db.get(RMS)) is not None
    ]
    derived = {
        "overdue": bool(row.overdue),
        "zone_limits_mm_s": ZONE_LIMITS_MM_S[row.machine_class],
        "latest": state.latest,
        "alert": unclosed[0] if unclosed else None,
        "alerts": unclosed,
        "prompt": state.prompt,
        "baselines": baselines,
        "history_days": history_days,
    }
    return answers.Asset.model_validate(dict(zip(row._fields, row, strict=True), **derived))


def shown_machines(session: Session, names: Sequence[str]) -> list[answers.Machine]:
    columns = Asset.machine, Asset.status, Asset.severity, Asset.part, Asset.alerted, assets.is_overdue()
    members = defaultdict(list)
    for row in session.connection().execute(
        _WORST_FIRST.add_columns(*columns).where(Asset.machine.in_(names))
    ):
        members[row.machine].append(row)
    return [_machine(members[name]) for name in names]


def _machine(members: Sequence[Row]) -> answers.Machine:
    ids, machines, statuses, severities, parts, alerted, overdue = zip(*members, strict=True)
    return answers.Machine(
        id=machines[0],
        severity=severities[0],
        status=next((each for each in WORST_FIRST if each in statuses), None),
        source=ids[0] if severities[0] else None,
        part=parts[0],
        assets=list(ids),
        alerts=sum(alerted),
        overdue=overdue.count(True),
    )


def members_of(session: Session, machine: str) -> list[assets.Settings]:
    if members := assets.settings_on(session, machine):
        return members
    raise NotFound(f"No asset has the machine {machine[:120]!r}.", field="machine", got=machine[:120])
