"""The tables of assets, their measurements and their alerts."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from bearingdx.core.bearing import Bearing
from bearingdx.store.tables.base import BearingJson, Table, now, owner


def _where(condition: str) -> dict[str, Any]:
    """The options of a partial index."""
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def _of_a_measurement() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["asset_id", "measured_at"], ["measurements.asset_id", "measurements.measured_at"], ondelete="CASCADE"
    )


class Timed:
    """The key of a row in an asset's history."""

    asset_id: Mapped[str] = owner("assets.id", primary_key=True, sort_order=-2)
    measured_at: Mapped[datetime] = mapped_column(primary_key=True, sort_order=-1)


class Asset(Table):
    """Its settings, and then a summary of its state, so that lists read one narrow row an asset."""

    __tablename__ = "assets"
    __table_args__ = (
        sa.Index(None, "rank", "id"),
        sa.Index(None, "stale_from", **_where("stale_from IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    description: Mapped[str | None]
    machine: Mapped[str | None] = mapped_column(index=True)
    machine_class: Mapped[str | None]
    rpm: Mapped[float | None]
    rpm_min: Mapped[float | None]
    rpm_max: Mapped[float | None]
    sample_rate_hz: Mapped[float | None]
    bearing: Mapped[Bearing | None] = mapped_column(BearingJson, nullable=True)
    conditions: Mapped[list[str]] = mapped_column(sa.JSON, default=list)
    model: Mapped[str | None]
    channel: Mapped[str | None]
    unit: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    deleted: Mapped[bool] = mapped_column(default=False)
    """It is gone for every caller. The row stays until its history has been purged."""

    rank: Mapped[int]
    """Its place in the list: the lower, the more it needs attention."""
    status: Mapped[str | None]
    severity: Mapped[str | None]
    part: Mapped[str | None]
    reason: Mapped[str | None]
    since: Mapped[datetime | None]
    """These three are its unclosed damage or sensor alert's, or else its latest measurement's."""
    measured_at: Mapped[datetime | None]
    growth_db_per_day: Mapped[float | None]
    trend: Mapped[str | None]
    """`rising`, `steady` or `falling`."""
    due_at: Mapped[datetime | None]
    """From then on it is overdue."""
    silent_at: Mapped[datetime | None]
    """When a silence alert is to open."""
    silence: Mapped[str | None]
    """`open` or `closed`, where a silence alert has opened since the latest measurement."""
    alerted: Mapped[bool] = mapped_column(default=False)
    acknowledged: Mapped[bool] = mapped_column(default=False)
    """Whether all its unclosed alerts are."""
    measurement_count: Mapped[int] = mapped_column(default=0)
    kept_bytes: Mapped[int] = mapped_column(sa.BigInteger, default=0)
    stale_from: Mapped[datetime | None]
    """Its measurements from this time on are yet to be judged again."""


class AssetState(Table):
    """What an asset's history comes to. The formats are those of `monitoring.state`."""

    __tablename__ = "asset_states"

    asset_id: Mapped[str] = owner("assets.id", primary_key=True)
    state_json: Mapped[str] = mapped_column(default="{}")
    marks_json: Mapped[str] = mapped_column(default="[]")


class Checkpoint(Timed, Table):
    """An asset's state just after one measurement, from which later ones can be judged again."""

    __tablename__ = "checkpoints"

    state_json: Mapped[str]


class _Plotted(Timed):
    status: Mapped[int]
    """Its place, worst first."""
    severity: Mapped[int] = mapped_column(default=0)
    """Its place, rising."""
    rms: Mapped[float]
    """In the first unit that the asset's measurements gave."""
    kurtosis: Mapped[float | None]
    velocity_rms_mm_s: Mapped[float | None]
    departure: Mapped[float | None]
    evidence: Mapped[float | None]
    rpm: Mapped[float | None]


class Measurement(_Plotted, Table):
    """Only what is searched or plotted, so that a trend reads narrow rows."""

    __tablename__ = "measurements"
    __table_args__ = (sa.Index(None, "asset_id", "digest", "measured_at"),)

    received_at: Mapped[datetime] = mapped_column(index=True)
    digest: Mapped[bytes]
    """A hash of the samples."""
    abnormal: Mapped[bool]
    """It counts towards a damage alert."""
    taught: Mapped[bool] = mapped_column(default=False)
    """A baseline learnt from it."""
    part: Mapped[str | None]


class TrendBlock(_Plotted, Table):
    """The worst of a run of measurements. An asset's blocks follow one another with no gap."""

    __tablename__ = "trend_blocks"

    first_at: Mapped[datetime]
    """Of its first measurement, as `measured_at` is of its last."""
    measurements: Mapped[int]


class Answer(Timed, Table):
    """A measurement's answer as it now stands, and what is needed to judge it again."""

    __tablename__ = "answers"
    __table_args__ = (_of_a_measurement(),)

    asset_id: Mapped[str] = mapped_column(primary_key=True, sort_order=-2)
    answer_json: Mapped[str]
    reading_json: Mapped[str | None]
    """Null for a measurement that was stored before readings were. Its answer then stays as it is."""


class KeptRecording(Timed, Table):
    __tablename__ = "recordings"
    __table_args__ = (_of_a_measurement(),)

    asset_id: Mapped[str] = mapped_column(primary_key=True, sort_order=-2)
    size_bytes: Mapped[int]
    signal: Mapped[bytes] = mapped_column(deferred=True)
    """Little-endian float32."""


class Alert(Table):
    __tablename__ = "alerts"
    __table_args__ = (
        sa.Index("uq_alerts_unclosed", "asset", "kind", unique=True, **_where("closed_at IS NULL")),
        sa.Index(None, "asset", "opened_at"),
        sa.Index(None, "state", "opened_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    asset: Mapped[str] = owner("assets.id")
    kind: Mapped[str] = mapped_column(default="damage")
    state: Mapped[str]
    severity: Mapped[str | None]
    echo_of: Mapped[str | None]
    """As it was on closing. For an unclosed alert, `monitoring.episodes` works it out."""
    posted: Mapped[bool] = mapped_column(default=False)
    """Whether its opening was announced. One in history that is long past is not."""
    opened_at: Mapped[datetime] = mapped_column(index=True)
    last_seen_at: Mapped[datetime]
    part: Mapped[str | None]
    reasons: Mapped[list[str]] = mapped_column(sa.JSON)
    condition: Mapped[str | None]
    acknowledged_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    found: Mapped[str | None]
    note: Mapped[str | None]
    upload: Mapped[str | None]
    outcome: Mapped[str | None]


class AlertRecording(Table):
    """The newest recording that bore a closed alert out, kept so that its finding can be corrected."""

    __tablename__ = "alert_recordings"

    alert_id: Mapped[str] = owner("alerts.id", primary_key=True)
    sample_rate_hz: Mapped[float]
    rpm: Mapped[float | None]
    signal: Mapped[bytes] = mapped_column(deferred=True)
    """Little-endian float32."""
