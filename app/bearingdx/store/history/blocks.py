"""Every so many measurements, an asset gets a checkpoint of its state and a block of its trend."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.store.history.measurements import Span
from bearingdx.store.history.statements import Query, Row
from bearingdx.store.tables.history import Checkpoint, Measurement, TrendBlock

BLOCK = 64
"""Measurements. A late one costs about half as many judgements, and a long trend reads one row for these."""
PLOTTED = ("rms", "kurtosis", "velocity_rms_mm_s", "departure", "evidence", "rpm")
TREND = ("measured_at", "first_at", "measurements", "status", "severity", *PLOTTED)

_MOST_ROWS_READ = 64_000
_ROWS = sa.select(
    Measurement.measured_at,
    Measurement.measured_at.label("first_at"),
    sa.literal_column("1", sa.Integer).label("measurements"),
    *(getattr(Measurement, name) for name in TREND[3:]),
)
_WORST: dict[str, Any] = {"first_at": sa.func.min, "measurements": sa.func.sum, "status": sa.func.min}
"""How rows are folded into one. Of the other columns, the highest value is taken."""


def add(session: Session, asset: str, last: datetime, state_json: str) -> None:
    """For the measurements that no block has yet, up to `last`."""
    after = session.scalar(sa.select(sa.func.max(TrendBlock.measured_at)).where(TrendBlock.asset_id == asset))
    rows = _ROWS.where(Span(asset, after, last).of(Measurement), Measurement.measured_at != after)
    block = _worst(rows.subquery()).add_columns(sa.literal(asset, sa.String))
    session.execute(sa.insert(TrendBlock).from_select([*TREND, "asset_id"], block))
    session.execute(sa.insert(Checkpoint).values(asset_id=asset, measured_at=last, state_json=state_json))


def checkpoint_before(session: Session, asset: str, time: datetime) -> str:
    """The state's JSON. With no checkpoint, that of an asset with no history."""
    earlier = Checkpoint.asset_id == asset, Checkpoint.measured_at < time
    query = sa.select(Checkpoint.state_json).where(*earlier).order_by(Checkpoint.measured_at.desc())
    return session.scalar(query.limit(1)) or "{}"


def forget_after(session: Session, asset: str, time: datetime) -> None:
    for table in (Checkpoint, TrendBlock):
        session.execute(sa.delete(table).where(table.asset_id == asset, table.measured_at > time))


def forget_until(session: Session, asset: str, time: datetime) -> None:
    """Those that stand for measurements up to the time, but for the checkpoint that judges later ones."""
    session.execute(sa.delete(TrendBlock).where(TrendBlock.asset_id == asset, TrendBlock.first_at <= time))
    early = Span(asset, until=time).of(Checkpoint)
    if newest := session.scalar(sa.select(sa.func.max(Checkpoint.measured_at)).where(early)):
        session.execute(sa.delete(Checkpoint).where(early, Checkpoint.measured_at < newest))


def trend(session: Session, span: Span, points: int) -> Sequence[Row]:
    """At most `points` rows of `TREND`, oldest first.

    Past that many, equal stretches of time are each folded into one row. Skipping would lose the peaks.
    """
    rows, parts = _ROWS.where(span.of(Measurement)), _blocks_and_edges(session, span)
    last, first, total = session.execute(_worst(parts, TREND[:3])).one()
    if not total or total <= points:
        return session.execute(rows.order_by(Measurement.measured_at)).all()
    if total < min(BLOCK * points, _MOST_ROWS_READ):
        parts = rows.subquery()
    start_s = math.floor(first.timestamp())
    width_s = (math.ceil(last.timestamp()) - start_s) // points + 1
    stretch = (sa.cast(sa.extract("epoch", parts.c.measured_at), sa.BigInteger) - start_s) // width_s
    return session.execute(_worst(parts).group_by(stretch).order_by(sa.func.max(parts.c.measured_at))).all()


def _blocks_and_edges(session: Session, span: Span) -> sa.Subquery:
    """The blocks that lie within the span, and its measurements before and after them."""
    within = span.of(TrendBlock), TrendBlock.first_at >= span.since if span.since else sa.true()
    ends = sa.select(sa.func.min(TrendBlock.first_at), sa.func.max(TrendBlock.measured_at)).where(*within)
    first, last = session.execute(ends).one()
    if first is None:
        return _ROWS.where(span.of(Measurement)).subquery()
    # Each edge has one pair of bounds, or SQLite might walk the index by the wider pair.
    return sa.union_all(
        sa.select(*(getattr(TrendBlock, name) for name in TREND)).where(*within),
        _ROWS.where(span._replace(until=None).of(Measurement), Measurement.measured_at < first),
        _ROWS.where(span._replace(since=None).of(Measurement), Measurement.measured_at > last),
    ).subquery()


def _worst(rows: sa.Subquery, columns: Sequence[str] = TREND) -> Query:
    return sa.select(*(_WORST.get(name, sa.func.max)(rows.c[name]) for name in columns))
