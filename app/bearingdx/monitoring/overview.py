"""What is said of assets and machines now, worst first. A machine is the assets that share a frame."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.diagnosis.indicators import RMS, ratio
from bearingdx.monitoring import episodes
from bearingdx.monitoring.severity import ZONE_LIMITS_MM_S
from bearingdx.monitoring.state import STATE
from bearingdx.schemas import monitoring as answers
from bearingdx.schemas.monitoring import WORST_FIRST
from bearingdx.store.catalog import conditions
from bearingdx.store.history import alerts, assets
from bearingdx.store.history.statements import Query, Row, as_dicts
from bearingdx.store.tables.history import Asset, AssetState

_WORST_FIRST = sa.select(Asset.id).where(assets.LIVE).order_by(Asset.rank, Asset.id)
_MACHINES = sa.select(Asset.machine).where(Asset.machine.is_not(None)).group_by(Asset.machine)
MACHINES = _MACHINES.order_by(sa.func.min(Asset.rank), Asset.machine)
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


def assets_of(session: Session, show: str | None, machine: str | None, condition: str | None) -> Query:
    """`show` is `overdue`, or one of the keys of `counts`."""
    query = _WORST_FIRST.add_columns(Asset.description, Asset.machine)
    if show:
        by_status = ~Asset.alerted & (Asset.status == (None if show == "new" else show))
        query = query.where({"alert": Asset.alerted, "overdue": assets.is_overdue()}.get(show, by_status))
    if machine:
        query = query.where(assets.is_on(machine))
    if condition:
        query = query.where(Asset.id.in_(conditions.assets_by_condition(session).get(condition, [])))
    return query


def find(session: Session, query: Query, search: str, limit: int, offset: int) -> tuple[Sequence[str], int]:
    """A page of the ids whose rows have the text, in any letter case, and how many there are in all."""
    if wanted := search.strip().casefold():  # Not in SQL, since SQLite knows no cases beyond ASCII.
        rows = session.connection().execute(query).all()
        found = [row[0] for row in rows if wanted in " ".join(filter(None, row)).casefold()]
        return found[offset : offset + limit], len(found)
    total = session.execute(sa.select(sa.func.count()).select_from(query.order_by(None).subquery()))
    return session.scalars(query.limit(limit).offset(offset)).all(), total.scalar_one()


def shown_assets(session: Session, names: Sequence[str], history_days: int) -> list[answers.Asset]:
    unclosed = defaultdict(list)
    for alert in episodes.shown(session, alerts.unclosed(session, names)):
        unclosed[alert.asset].append(alert)
    query = _SHOWN.add_columns(assets.is_overdue().label("overdue")).where(Asset.id.in_(names))
    return [_asset(row, unclosed[row["id"]], history_days) for row in as_dicts(session, query)]


def _asset(row: dict[str, Any], unclosed: list[answers.Alert], history_days: int) -> answers.Asset:
    state = STATE.validate_json(row["state_json"])
    baselines = [
        vars(each) | {"measurements": each.count, "measurements_needed": each.needed, "rms": ratio(usual_db)}
        for each in sorted(state.baselines, key=lambda each: each.rpm or 0)
        if (usual_db := each.usual_db.get(RMS)) is not None
    ]
    derived = {
        "overdue": bool(row["overdue"]),
        "zone_limits_mm_s": ZONE_LIMITS_MM_S[row["machine_class"]],
        "latest": state.latest,
        "alert": unclosed[0] if unclosed else None,
        "alerts": unclosed,
        "prompt": state.prompt,
        "baselines": baselines,
        "history_days": history_days,
    }
    return answers.Asset.model_validate(row | derived)


def shown_machines(session: Session, names: Sequence[str]) -> list[answers.Machine]:
    columns = Asset.machine, Asset.status, Asset.severity, Asset.part, Asset.alerted, assets.is_overdue()
    members = defaultdict(list)
    query = _WORST_FIRST.add_columns(*columns).where(Asset.machine.in_(names))
    for row in session.connection().execute(query):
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
