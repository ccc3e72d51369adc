"""The tables. A change here needs a migration in `alembic/versions/`; a test compares the two."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from bearingdx.core.bundle import Description, parse_description
from bearingdx.core.recording import Recording, Signal
from bearingdx.store.states import JobState


def now() -> datetime:
    return datetime.now(UTC)


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no offset, so it is put back on reading."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


def pack(signal: Signal) -> bytes:
    return signal.astype("<f4", copy=False).tobytes()


def unpack(packed: bytes) -> Signal:
    return np.frombuffer(packed, "<f4").astype(np.float32)


class Table(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: Moment, float: sa.Double, JobState: sa.String}


def _owner(column: str, **options: Any) -> Mapped[str]:
    """A reference to the row that this one is deleted with."""
    return mapped_column(sa.ForeignKey(column, ondelete="CASCADE"), **options)


class Name(Table):
    """Models and conditions share one set of names, which this table's key enforces."""

    __tablename__ = "names"

    name: Mapped[str] = mapped_column(primary_key=True)


class Routing(Table):
    """One row, whose `revision` rises with every change to which bundle answers for which name."""

    __tablename__ = "routing"

    id: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(sa.BigInteger)


class Bundle(Table):
    __tablename__ = "bundles"

    digest: Mapped[str] = mapped_column(primary_key=True)
    description_json: Mapped[bytes]
    graph: Mapped[bytes] = mapped_column(deferred=True)
    weights: Mapped[bytes] = mapped_column(deferred=True)

    @cached_property
    def description(self) -> Description:
        return parse_description(self.description_json)


class _HasBundle:
    bundle_digest: Mapped[str] = mapped_column(sa.ForeignKey("bundles.digest"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Model(_HasBundle, Table):
    __tablename__ = "models"

    name: Mapped[str] = _owner("names.name", primary_key=True)
    shipped: Mapped[bool] = mapped_column(default=False)
    card: Mapped[str | None]
    """The model card, in Markdown."""

    bundle: Mapped[Bundle] = relationship(lazy="selectin")


class _HasRecording:
    sample_rate_hz: Mapped[float]
    rpm: Mapped[float | None]
    label: Mapped[str | None]
    # Last, so that SQLite reads the other columns without walking through it.
    signal: Mapped[bytes] = mapped_column(deferred=True, sort_order=1)
    """Little-endian float32."""

    def recording(self) -> Recording:
        signal = unpack(self.signal)
        return Recording(signal, self.sample_rate_hz, self.rpm, label=self.label)


class SourceRecording(_HasRecording, Table):
    __tablename__ = "source_recordings"

    id: Mapped[int] = mapped_column(primary_key=True)
    model_name: Mapped[str] = _owner("models.name", index=True)


class Condition(_HasBundle, Table):
    """Its bundle is its model's at the time it was made: a release with new weights changes no answer."""

    __tablename__ = "conditions"

    id: Mapped[str] = _owner("names.name", primary_key=True)
    model_name: Mapped[str] = mapped_column(sa.ForeignKey("models.name"), index=True)
    rpm: Mapped[float | None]
    sample_rate_hz: Mapped[float | None]
    active_version: Mapped[int | None]
    earlier_versions: Mapped[list[int]] = mapped_column(sa.JSON, default=list)
    """Those that were active before, oldest first: where rollbacks lead."""
    last_version: Mapped[int] = mapped_column(default=0)
    """The highest number given so far. None is given twice, even after a delete."""
    upload_count: Mapped[int] = mapped_column(default=0)
    upload_windows: Mapped[int] = mapped_column(default=0)
    upload_bytes: Mapped[int] = mapped_column(sa.BigInteger, default=0)

    bundle: Mapped[Bundle] = relationship(lazy="selectin")


class Upload(_HasRecording, Table):
    __tablename__ = "uploads"
    __table_args__ = (sa.Index(None, "condition_id", "created_at"),)

    condition_id: Mapped[str] = _owner("conditions.id", primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    """A hash of the samples and their rate, so that one sent twice is stored once."""
    points: Mapped[int]
    windows: Mapped[int]
    channel: Mapped[str | None]
    unit: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Version(_HasBundle, Table):
    __tablename__ = "versions"

    condition_id: Mapped[str] = _owner("conditions.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    job_id: Mapped[str]
    method: Mapped[str]
    gate_passed: Mapped[bool]


_IS_UNFINISHED = sa.text("state IN ('queued', 'running')")


class Job(Table):
    __tablename__ = "jobs"
    __table_args__ = (
        sa.Index(
            "uq_jobs_unfinished",
            "condition_id",
            unique=True,
            sqlite_where=_IS_UNFINISHED,
            postgresql_where=_IS_UNFINISHED,
        ),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    condition_id: Mapped[str] = _owner("conditions.id", index=True)
    method: Mapped[str]
    seed: Mapped[int] = mapped_column(sa.BigInteger)
    activate: Mapped[bool]
    state: Mapped[JobState] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str]
    attempt: Mapped[int] = mapped_column(default=0)
    """Rises each time a worker takes the job up. Only the holder of the latest number may write to it."""
    crashes: Mapped[int] = mapped_column(default=0)
    version: Mapped[int | None]
    activated: Mapped[bool] = mapped_column(default=False)
    message: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    report_json: Mapped[str | None] = mapped_column(deferred=True)


class Worker(Table):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    alive_until: Mapped[datetime]
    """By the database's clock, since those of the hosts may differ."""
