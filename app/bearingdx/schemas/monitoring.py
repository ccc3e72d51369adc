"""What the service says of assets. The attribute docstrings are the API's documentation."""

from datetime import datetime
from typing import Literal

from bearingdx.core.bearing import Bearing, DamagedPart
from bearingdx.core.bundle import Part
from bearingdx.core.frozen import Frozen
from bearingdx.schemas.base import Outgoing
from bearingdx.schemas.diagnosis import Basis, Diagnosis, Status

AlertState = Literal["open", "acknowledged", "closed"]
AlertKind = Literal["damage", "sensor", "silence"]
Severity = Literal["watch", "warning", "danger"]
Zone = Literal["A", "B", "C", "D"]
Check = Literal["impacts", "level", "velocity"]
MachineClass = Literal["group1-flexible", "group1-rigid", "group2-flexible", "group2-rigid"]

SEVERITIES: tuple[Severity | None, ...] = (None, "watch", "warning", "danger")
"""Rising."""
WORST_FIRST: tuple[Status, ...] = ("fault", "sensor_fault", "uncertain", "healthy", "stopped")
NOT_RUNNING: tuple[Status, ...] = ("stopped", "sensor_fault")
"""These say nothing of the machine's health."""


class Measurement(Diagnosis):
    """A diagnosis that was stored in an asset's history."""

    asset: str
    measured_at: datetime
    received_at: datetime
    condition: str | None
    """The condition that answered."""
    departure: float | None
    """How far it has risen from the baseline, as a share of the limit: above 1 departs. Null without one."""
    severity: Severity | None = None
    """How bad it is. Null where nothing is wrong with the machine."""
    rise_db: float | None = None
    """The overall level, above the lower quartile of the earlier levels at this operating point."""
    growth_db_per_day: float | None = None
    """The slope of the overall level over the last measurements at this operating point."""
    zone: Zone | None = None
    """The velocity's zone by ISO 20816-3. A and B are acceptable."""
    unchecked: tuple[Check, ...] = ()
    """Which of the three checks behind `healthy` could not be made."""
    kept: bool = False
    """Whether its recording is kept."""
    alert: str | None = None
    """The asset's unclosed alert, once this measurement had been weighed."""
    repeated: bool = False
    """True where it had been sent before. This is then the first answer, and nothing was stored."""


class History(Frozen):
    items: list[Measurement]
    """Newest first, by `measured_at`."""
    total: int
    """How many there are from `since` to `until`, on this page and off it."""
    next: datetime | None
    """Give this as `before` for the next page. Null on the last."""


class MachineMeasurements(Frozen):
    items: list[Measurement]
    """One for each asset that took a channel of the file, in the order of their ids."""
    skipped: dict[str, str]
    """The machine's other assets, each with the reason."""


class Waterfall(Frozen):
    """The envelope spectra of kept recordings, oldest first."""

    frequency_hz: list[float]
    measured_at: list[datetime]
    rpm: list[float | None]
    depth: list[list[float]]
    """For each time, the depth of modulation at each frequency."""


class Trend(Frozen):
    """Lists of one length, oldest first. A point that stands for several measurements has their worst."""

    measured_at: list[datetime]
    measurements: list[int]
    """How many each point stands for."""
    status: list[Status]
    severity: list[Severity | None]
    unit: str | None = None
    """Of every `rms`: that of the latest measurement. Null if there is none, or the units do not convert."""
    rms: list[float]
    kurtosis: list[float | None]
    velocity_rms_mm_s: list[float | None]
    departure: list[float | None]
    """Above 1 departs from the baseline."""
    evidence: list[float | None]
    """The evidence's score as a share of its threshold: from 1 a fault's pattern is clear."""
    rpm: list[float | None]


class Alert(Outgoing):
    id: str
    asset: str
    kind: AlertKind = "damage"
    """`damage` to the machine, a faulty `sensor`, or the `silence` of one that has stopped sending."""
    state: AlertState
    severity: Severity | None = None
    """The worst that its measurements have reached. Null unless its kind is `damage`."""
    echo_of: str | None = None
    """The alert on the same machine that probably causes this one."""
    opened_at: datetime
    """The `measured_at` of the measurement that opened it; for a silence, when it was noticed."""
    last_seen_at: datetime
    """The `measured_at` of the newest measurement that bore it out. That one's recording is kept."""
    part: DamagedPart | None
    """Null until a measurement names one."""
    reasons: tuple[str, ...]
    """What the newest measurement that bore it out showed, then why it opened."""
    condition: str | None
    """The condition that answered for its recording or, once there is one, that holds its upload."""
    acknowledged_at: datetime | None
    closed_at: datetime | None
    found: str | None
    """What was really found, as given on closing."""
    note: str | None
    upload: str | None
    """The labelled upload that closing made of its recording."""
    outcome: str | None
    """What closing did with the recording, in plain words."""


class Latest(Frozen):
    """An asset's newest measurement, by `measured_at`."""

    measured_at: datetime
    status: Status
    part: Part | None
    basis: Basis
    reasons: tuple[str, ...]
    since: datetime
    """From when the status has been the same."""
    rms: float
    unit: str | None
    rpm: float | None
    departure: float | None
    severity: Severity | None = None
    growth_db_per_day: float | None = None
    velocity_rms_mm_s: float | None = None
    zone: Zone | None = None
    unchecked: tuple[Check, ...] = ()


class Prompt(Frozen):
    """The classifier keeps coming back uncertain, and a new condition may mend that."""

    message: str
    model: str
    rpm: float | None
    sample_rate_hz: float


class BaselineSummary(Frozen):
    """What is normal for an asset at one operating point."""

    condition: str | None
    rpm: float | None
    sample_rate_hz: float
    unit: str | None
    measurements: int
    """How many it has learnt from."""
    measurements_needed: int
    """How many more it needs before it judges. 0 once it does."""
    rms: float
    """The usual level."""


class Asset(Frozen):
    id: str
    description: str | None
    machine: str | None = None
    machine_class: MachineClass | None = None
    rpm: float | None
    rpm_min: float | None = None
    rpm_max: float | None = None
    sample_rate_hz: float | None
    bearing: Bearing | None
    conditions: tuple[str, ...]
    model: str | None
    channel: str | None
    unit: str | None
    status: Status | None
    """That of `latest`, but `uncertain` for `healthy` during a silence. Null before the first measurement."""
    severity: Severity | None = None
    """That of its unclosed damage alert, or else of `latest`."""
    overdue: bool = False
    """Whether its latest measurement is far older than its usual interval."""
    zone_limits_mm_s: tuple[float, float, float] | None = None
    """The velocities at which the zones B, C and D begin, for its `machine_class`."""
    latest: Latest | None
    alert: Alert | None
    """The first of `alerts`."""
    alerts: tuple[Alert, ...] = ()
    """Those that are not closed, at most one of each kind: damage, sensor, then silence."""
    rescoring: bool = False
    """True while its history is being judged again, after a late measurement or a correction."""
    prompt: Prompt | None
    baselines: tuple[BaselineSummary, ...]
    measurements: int
    """How many its history holds."""
    history_days: int
    """How long a measurement is kept, counted from its arrival."""
    created_at: datetime


class Machine(Frozen):
    """The assets that have one `machine`."""

    id: str
    severity: Severity | None
    """The worst of its assets'."""
    status: Status | None
    """The worst of its assets'."""
    source: str | None
    """The asset at which the trouble probably lies. Null where none has a severity."""
    part: DamagedPart | None
    """The source's damaged part."""
    assets: list[str]
    """Their ids, worst first."""
    alerts: int
    """How many of its assets have an unclosed alert."""
    overdue: int
    """How many of its assets are overdue."""
