"""The tables of models and conditions, with their uploads, versions and jobs, and of bearings."""

from datetime import datetime
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from bearingdx.core.adaptation import framing_without_model
from bearingdx.core.bearing import Bearing
from bearingdx.core.bundle import PART_CLASSES, Description, FaultClass, parse_description
from bearingdx.core.recording import Recording
from bearingdx.core.windows import Framing
from bearingdx.schemas.states import JobState
from bearingdx.store.tables.base import BearingJson, Table, now, owner, unpack

_IS_UNFINISHED = sa.text("state IN ('queued', 'running')")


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

    name: Mapped[str] = owner("names.name", primary_key=True)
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
        unit = getattr(self, "unit", None)
        return Recording(unpack(self.signal), self.sample_rate_hz, self.rpm, unit=unit, label=self.label)


class SourceRecording(_HasRecording, Table):
    __tablename__ = "source_recordings"

    id: Mapped[int] = mapped_column(primary_key=True)
    model_name: Mapped[str] = owner("models.name", index=True)


class Condition(_HasBundle, Table):
    """Its bundle is its model's at the time it was made: a release with new weights changes no answer."""

    __tablename__ = "conditions"

    id: Mapped[str] = owner("names.name", primary_key=True)
    model_name: Mapped[str] = mapped_column(sa.ForeignKey("models.name"), index=True)
    has_model: Mapped[bool] = mapped_column(default=True, server_default=sa.true())
    """False where none was named. The default model then stands in until there is a version."""
    rpm: Mapped[float | None]
    sample_rate_hz: Mapped[float | None]
    earlier_rates_hz: Mapped[list[float]] = mapped_column(sa.JSON, default=list, server_default="[]")
    """Those that were corrected. The ids of uploads from that time follow from them."""
    bearing: Mapped[Bearing | None] = mapped_column(BearingJson, nullable=True)
    window: Mapped[int | None]
    active_version: Mapped[int | None]
    earlier_versions: Mapped[list[int]] = mapped_column(sa.JSON, default=list)
    """Those that were active before, oldest first: where rollbacks lead."""
    last_version: Mapped[int] = mapped_column(default=0)
    """The highest number given so far. None is given twice, even after a delete."""
    upload_count: Mapped[int] = mapped_column(default=0)
    upload_windows: Mapped[int] = mapped_column(default=0)
    upload_bytes: Mapped[int] = mapped_column(sa.BigInteger, default=0)

    bundle: Mapped[Bundle] = relationship(lazy="selectin")

    @property
    def simulates(self) -> bool:
        """Whether its jobs always train on simulated faults, as they do for a model that was made so."""
        return not self.has_model or self.bundle.description.bearing is not None

    @property
    def classes(self) -> tuple[FaultClass, ...]:
        """What an upload's label may name. With a bearing, a job may end up knowing only the parts."""
        own = self.bundle.description.classes if self.has_model else PART_CLASSES
        labels = {each.label.casefold() for each in own}
        parts = [each for each in PART_CLASSES if self.bearing and each.label not in labels]
        return (*own, *(each for each in parts if each.part != "none" or all(c.part != "none" for c in own)))

    def framing(self, sample_rate_hz: float | None = None) -> Framing:
        """How recordings at this rate, or else at the condition's, are cut for its jobs."""
        if self.has_model:
            return self.bundle.description.framing
        return framing_without_model(sample_rate_hz or self.sample_rate_hz, self.rpm, self.window)


class Upload(_HasRecording, Table):
    __tablename__ = "uploads"
    __table_args__ = (sa.Index(None, "condition_id", "created_at"),)

    condition_id: Mapped[str] = owner("conditions.id", primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    """A hash of the samples and their rate, so that one sent twice is stored once."""
    points: Mapped[int]
    windows: Mapped[int]
    channel: Mapped[str | None]
    unit: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    file_name: Mapped[str | None]
    has_own_rpm: Mapped[bool] = mapped_column(server_default=sa.false())
    has_own_rate: Mapped[bool] = mapped_column(server_default=sa.false())
    """Whether it came with these, so that correcting the condition's does not change them."""


class Version(_HasBundle, Table):
    __tablename__ = "versions"

    condition_id: Mapped[str] = owner("conditions.id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    job_id: Mapped[str]
    method: Mapped[str]
    gate_passed: Mapped[bool]

    condition_row: Mapped[Condition] = relationship(viewonly=True)

    @property
    def active(self) -> bool:
        return self.number == self.condition_row.active_version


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
    condition_id: Mapped[str] = owner("conditions.id", index=True)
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


class OwnBearing(Table):
    """One that a user has added to the catalogue."""

    __tablename__ = "bearings"

    key: Mapped[str] = mapped_column(primary_key=True)
    """The `name_key` of its name."""
    name: Mapped[str]
    inner_order: Mapped[float | None]
    outer_order: Mapped[float | None]
    ball_order: Mapped[float | None]
    cage_order: Mapped[float | None]
