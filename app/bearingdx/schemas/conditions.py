"""Models, conditions, uploads, jobs and versions."""

from datetime import datetime
from typing import Annotated

from pydantic import AliasChoices, ConfigDict, Field, StrictBool

from bearingdx.core.adaptation import WINDOW_LIMITS, Report
from bearingdx.core.bearing import Bearing
from bearingdx.core.bundle import Description
from bearingdx.core.registry import DEFAULT_METHOD, METHODS
from bearingdx.schemas.base import NUMBER, Incoming, Outgoing, Rate, Speed, Text
from bearingdx.schemas.recordings import RecordingFields
from bearingdx.schemas.states import JobState

_ConditionId = Annotated[str, Field(validation_alias=AliasChoices("condition", "condition_id"))]


class UploadFields(RecordingFields):
    label: Text | None = None
    """The recording's class where it is known, such as `normal` after an overhaul."""
    file_name: Text | None = None
    """What to list it as. If left out: the name of the file that was sent."""


class Relabelling(Incoming):
    model_config = ConfigDict(json_schema_extra={"examples": [{"label": "normal"}]})

    label: Text | None


class ConditionSettings(Incoming):
    """In a change, a field that is left out stays, and null clears it."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"rpm": 1185}]})

    rpm: Speed | None = None
    """The speed: the default for its recordings, and the one that a job adapts to."""
    sample_rate_hz: Rate | None = None
    """The default for its recordings."""
    bearing: Bearing | None = None
    """The default for its diagnoses. With it and `rpm`, a job can simulate faults, and needs no model."""


class ConditionChange(ConditionSettings):
    seen: ConditionSettings | None = None
    """Settings as the caller last saw them. The change is refused with 409 where one of them differs now."""


class NewCondition(ConditionSettings):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"id": "pump-1200", "bearing": "6205", "rpm": 1200, "sample_rate_hz": 12000}]
        }
    )

    id: Text
    """Letters, digits, dots, hyphens and underscores. No model or other condition may have it."""
    model: Text | None = None
    """A model of this machine, for its jobs to adapt."""
    window: Annotated[int, Field(ge=WINDOW_LIMITS[0], le=WINDOW_LIMITS[1]), NUMBER] | None = None
    """With no model: points a window, such as 900. If left out: 2048, or more for a slow shaft."""


class Rollback(Incoming):
    model_config = ConfigDict(json_schema_extra={"examples": [{"from_version": 1}]})

    from_version: Annotated[int, NUMBER] | None = None
    """Refuse unless this is the active version, so that a repeated request cannot go back two steps."""


class NewJob(Incoming):
    model_config = ConfigDict(json_schema_extra={"examples": [{"method": "auto"}]})

    method: Annotated[Text, Field(json_schema_extra=lambda schema: schema.update(enum=[*METHODS]))] = (
        DEFAULT_METHOD
    )
    activate: StrictBool = True
    """False keeps the result as a version, and leaves it to you to activate it."""
    seed: Annotated[int, Field(ge=0, lt=2**31), NUMBER] = 0


class Model(Description):
    name: str
    shipped: bool
    default: bool
    """Whether it answers a request that names no model and no condition."""
    machine: str
    """Which machine it knows. On any other, its answers mean nothing."""
    points_needed: int
    """The shortest signal that it takes at `points_needed_at_hz`."""
    points_needed_at_hz: float
    source_recordings: int
    """How many it has. With none, it adapts through the embeddings in its bundle, and needs uploads."""
    card: str | None
    """Its model card, in Markdown."""
    created_at: datetime


class Condition(Outgoing):
    id: str
    model: str | None
    """Null where its versions are trained on simulated faults."""
    rpm: float | None
    sample_rate_hz: float | None
    bearing: Bearing | None
    window: int
    points_needed: int
    """The shortest signal that it takes at its own rate or, where it has none, at the model's."""
    labels: tuple[str, ...]
    """The classes that an upload's `label` may name."""
    uploads: int
    upload_windows: int
    upload_windows_needed: int
    """How many more windows must be uploaded before a job can adapt to them."""
    active_version: int | None
    """Null where the model itself answers or, with no model, the evidence."""
    rollback_to: int | None
    """The version that a rollback would activate. Null where it would leave none active."""
    assets: tuple[str, ...]
    """The assets that use it."""
    created_at: datetime


class Upload(Outgoing):
    id: str
    """Follows from the samples and their rate: a recording sent twice has one id, and is stored once."""
    condition: _ConditionId
    points: int
    windows: int
    sample_rate_hz: float
    rpm: float | None
    label: str | None
    channel: str | None
    unit: str | None
    file_name: str | None
    created_at: datetime


class Receipt(Upload):
    repeated: bool
    """Whether the condition held this recording already."""
    replaced_label: str | None
    """The label that it had, where this repeat gave it another."""


class Version(Outgoing):
    condition: _ConditionId
    version: int = Field(validation_alias=AliasChoices("version", "number"))
    active: bool
    method: str
    gate_passed: bool
    """False where the job's checks found it worse than what was serving. The job's report says why."""
    job: str = Field(validation_alias=AliasChoices("job", "job_id"))
    created_at: datetime


class JobSummary(Outgoing):
    id: str
    condition: _ConditionId
    method: str
    state: JobState
    progress: float
    """From 0 to 1."""
    stage: str
    message: str | None
    """How it ended, in plain words: why it failed, or what became of its version."""
    version: int | None
    """The version that it made."""
    activated: bool
    """Whether it made that version the active one."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobSummary):
    report: Report | None = None
    """What was tried, what was picked and why. Null until there is a result."""
