"""An asset's state: a pure fold over its measurements in order of time, whatever order they came in.

These classes are stored as JSON, so a new field needs a default.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from bearingdx.core.bearing import Bearing, DamagedPart
from bearingdx.core.family import Family
from bearingdx.diagnosis.findings import Findings
from bearingdx.diagnosis.indicators import decibels
from bearingdx.diagnosis.units import conversion
from bearingdx.monitoring.baseline import Baseline
from bearingdx.monitoring.severity import DANGER, trend_of
from bearingdx.schemas.evidence import Evidence
from bearingdx.schemas.monitoring import SEVERITIES, WORST_FIRST, AlertKind, Latest, Measurement, Prompt
from bearingdx.store.history.assets import Speed

PERSISTENT, OF_THE_LAST = 3, 5
"""An alert opens at the third bad measurement among five in a row. Stops are not counted."""
DOUBTED, OF_THE_LAST_RUNNING = 5, 10
"""So many doubts of the classifier, among so many measurements of the running machine, make a prompt."""
BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)

_OVERDUE_INTERVALS = 5
_SOONEST_OVERDUE, _SOONEST_SILENCE = timedelta(hours=1), timedelta(days=1)
_FEWEST_GAPS, _GAPS = 2, 16
_FIRST_SILENCE = timedelta(days=90)
"""Until an asset's usual interval is known. The slowest routes are walked once a quarter."""
_STRENGTHS = 10_000
"""Tenths of a decibel, in a rank."""
_WHY = {"damage": "were abnormal", "sensor": "had a sensor fault"}


@dataclass
class Reading:
    """All of a measurement that does not depend on the others."""

    findings: Findings
    condition: str | None
    asset_bearing: Bearing | None
    asset_speed: Speed
    """These two are the asset's settings when its evidence was last looked for."""
    own_bearing: bool
    own_speed: bool
    """Whether it came with these, so that the asset's were not used."""
    own_condition: bool
    """The condition is the one that was made from this asset's baseline."""
    remarks: tuple[str, ...] = ()
    measured_at: datetime = BEGINNING
    received_at: datetime = BEGINNING
    misdated: bool = False
    """It came with a time in the future, and `measured_at` is its arrival."""
    pooled: Evidence | None = None
    """Impacts that it shows only together with the captures before it."""
    superseded: Literal["impacts", "none"] | None = None
    """What its evidence had shown, where that was of settings since corrected and its recording is gone."""

    @property
    def rpm_is_measured(self) -> bool:
        """Whether the recording came with the speed of a running machine."""
        return self.own_speed and bool(self.findings.rpm) and not self.findings.at_rest


class Vote(NamedTuple):
    """What a measurement of the running machine says towards an alert or a prompt."""

    abnormal: bool
    doubted: bool
    part: DamagedPart | None
    severity: int = 0
    grade: int = 0
    """Its severity's place, were it borne out by a second measurement."""


@dataclass
class Episode:
    """What the measurements say of an unclosed alert."""

    opened_at: datetime
    last_seen_at: datetime
    alert: str = ""
    """Its id, which the timeline gives it."""
    reasons: tuple[str, ...] = ()
    condition: str | None = None
    part: DamagedPart | None = None
    severity: int = 0
    strength_db: float | None = None
    rpm: float | None = None
    families: tuple[Family, ...] = ()
    damaged: bool = False
    """The evidence or the classifier has found bearing damage, with or without its part."""
    relearning: bool = False
    """The baseline was reset while it was unclosed, and so may learn."""


@dataclass
class Mark:
    """What happened to the asset after the measurement at `at`, and before the next."""

    at: datetime
    action: Literal["close", "reset", "carry"]
    kind: AlertKind = "damage"
    alert: str = ""
    sound: bool = False
    """For `close`: the inspection found the machine sound."""
    carried: "State | None" = None
    """For `carry`: the state as it was, since the measurements that made it cannot be judged again."""


@dataclass
class State:
    latest: Latest | None = None
    received_at: datetime = BEGINNING
    """Of the latest."""
    gaps_s: list[float] = field(default_factory=list)
    unit: str | None = None
    """The first that a measurement gave. The trend is stored in it."""
    last_unit: str | None = None
    has_other_units: bool = False
    """Some measurement's unit does not convert to `unit`."""
    baselines: list[Baseline] = field(default_factory=list)
    reset_at: datetime | None = None
    accepted_rpms: list[float | None] = field(default_factory=list)
    accepted_families: tuple[Family, ...] = ()
    """The speeds, and the lines, with which an inspection found the machine sound."""
    recent: list[Vote] = field(default_factory=list)
    sensor_faults: list[bool] = field(default_factory=list)
    episodes: dict[AlertKind, Episode] = field(default_factory=dict)
    strength_db: float | None = None
    growth_db_per_day: float | None = None
    change_db: float | None = None
    """These three are of the latest measurement of the running machine."""
    prompt: Prompt | None = None
    block_length: int = 0
    """How many measurements it has followed since the last checkpoint."""

    @property
    def measured_at(self) -> datetime:
        return self.latest.measured_at if self.latest else BEGINNING

    @property
    def episode(self) -> Episode | None:
        """The one that matters most."""
        return self.episodes.get("damage") or self.episodes.get("sensor")

    def follow(self, new: Measurement) -> None:
        """Take in the next measurement. If it is of the running machine, `vote` comes next."""
        unit, since = new.indicators.unit, new.measured_at
        if self.latest:
            self.gaps_s = [*self.gaps_s, (new.measured_at - self.measured_at).total_seconds()][-_GAPS:]
            since = self.latest.since if self.latest.status == new.status else since
        self.unit, self.last_unit = self.unit or unit, unit or self.last_unit
        self.has_other_units |= conversion(unit, self.unit) is None
        self.latest = Latest.model_validate({**vars(new), **vars(new.indicators), "since": since})
        self.received_at, self.block_length = new.received_at, self.block_length + 1
        if new.status != "stopped":
            self.sensor_faults = [*self.sensor_faults, new.status == "sensor_fault"][-OF_THE_LAST:]
        if new.status == "sensor_fault":
            self._bear_out("sensor", new, sum(self.sensor_faults))

    def vote(self, new: Measurement, vote: Vote, rpm: float | None, change_db: float | None = None) -> None:
        """`rpm` is that of its operating point, and `change_db` the growth of its level."""
        self.recent = [*self.recent, vote][-OF_THE_LAST_RUNNING:]
        # Among the points of one machine, the source is the loudest and the one that has risen most.
        level_db = decibels(new.indicators.rms * (conversion(new.indicators.unit, "g") or 1))
        self.strength_db = level_db + (new.rise_db or 0)
        self.growth_db_per_day, self.change_db = new.growth_db_per_day, change_db
        self._update_prompt(new)
        run = self.recent[-OF_THE_LAST:]
        if vote.abnormal and (episode := self._bear_out("damage", new, sum(each.abnormal for each in run))):
            episode.severity = max(episode.severity, *(each.severity for each in run))
            episode.strength_db = max(self.strength_db, episode.strength_db or self.strength_db)
            episode.part = _part(episode.part, run)
            episode.damaged |= new.status == "fault" and new.basis in ("evidence", "classifier")
            episode.rpm, episode.families = rpm, new.evidence.families if new.evidence else ()

    def apply(self, mark: Mark) -> None:
        if old := mark.carried:
            self.baselines, self.episodes = old.baselines, old.episodes
            self.accepted_rpms, self.accepted_families = old.accepted_rpms, old.accepted_families
        elif mark.action == "reset":
            self.baselines, self.reset_at = [], mark.at
            self.accepted_rpms, self.accepted_families = [], ()
            for each in self.episodes.values():
                each.relearning = True
        elif mark.kind == "sensor":
            self.episodes.pop("sensor", None)
            self.sensor_faults = []
        else:
            self.recent = [Vote(False, each.doubted, None) for each in self.recent]
            if (episode := self.episodes.pop("damage", None)) and mark.sound:
                self.accepted_rpms.append(episode.rpm)
                self.accepted_families += episode.families

    def due_and_silent_at(self) -> tuple[datetime | None, datetime | None]:
        """When it is overdue, and when its silence is worth an alert. Old history is never silent."""
        due_at, silence = None, _FIRST_SILENCE
        if len(self.gaps_s) >= _FEWEST_GAPS:
            # The upper quartile, so that captures that come in bursts do not pass for the interval.
            usual_s = min(sorted(self.gaps_s)[3 * len(self.gaps_s) // 4], 1e8)
            patience = max(timedelta(seconds=_OVERDUE_INTERVALS * usual_s), _SOONEST_OVERDUE)
            due_at, silence = self.measured_at + patience, max(patience, _SOONEST_SILENCE)
        is_live = self.latest and self.received_at < self.measured_at + silence
        return due_at, self.received_at + silence if is_live else None

    def summary(self, machine: str | None, silence: str | None, *, acknowledged: bool) -> dict[str, Any]:
        """The columns of the asset's row that follow from it."""
        latest, damage, episode = self.latest, self.episodes.get("damage"), self.episode
        alerted = bool(episode) or silence == "open"
        status = latest.status if latest else None
        if status == "healthy" and silence:
            status = "uncertain"
        severity = max(damage.severity if damage else 0, SEVERITIES.index(latest and latest.severity))
        strength_db = ((damage and damage.strength_db) or self.strength_db or 0) if severity else 0
        # On a machine, a source that someone has acknowledged still comes before its echoes.
        urgency = int(acknowledged and not (damage and machine)) if alerted else 2
        weakness = min(max(_STRENGTHS // 2 - round(10 * strength_db), 0), _STRENGTHS - 1)
        place, statuses = ((DANGER - severity) * 3 + urgency) * _STRENGTHS + weakness, (*WORST_FIRST, None)
        due_at, silent_at = self.due_and_silent_at()
        reasons = (episode or latest).reasons if latest else ()
        part = (damage and damage.part) or (latest and latest.part)
        return {
            "rank": place * len(statuses) + statuses.index(status),
            "status": status,
            "severity": SEVERITIES[severity],
            "part": None if part == "none" else part,
            "reason": reasons[0] if reasons else None,
            "since": episode.opened_at if episode else latest and latest.since,
            "measured_at": latest and latest.measured_at,
            "growth_db_per_day": self.growth_db_per_day,
            "trend": trend_of(self.change_db),
            "due_at": due_at,
            "silent_at": None if silence else silent_at,
            "silence": silence,
            "alerted": alerted,
            "acknowledged": acknowledged,
        }

    def _bear_out(self, kind: AlertKind, new: Measurement, bad: int) -> Episode | None:
        if kind not in self.episodes and bad >= PERSISTENT:
            self.episodes[kind] = Episode(new.measured_at, new.measured_at)
        if episode := self.episodes.get(kind):
            why = f"{PERSISTENT} of {OF_THE_LAST} measurements in a row {_WHY[kind]}."
            episode.last_seen_at, episode.condition = new.measured_at, new.condition
            episode.reasons = (*new.reasons, why)
        return episode

    def _update_prompt(self, new: Measurement) -> None:
        doubts = sum(each.doubted for each in self.recent)
        if doubts < DOUBTED:
            self.prompt = None
        elif self.recent[-1].doubted:
            speed = f" for {new.rpm:.0f} rpm" if new.rpm else ""
            self.prompt = Prompt(
                message=f"The classifier was uncertain in {doubts} of the last {len(self.recent)} "
                f"measurements. Adapt the asset, or give it a condition{speed}.",
                model=new.model.name,
                rpm=new.rpm,
                sample_rate_hz=new.sample_rate_hz,
            )


def _part(present: DamagedPart | None, run: list[Vote]) -> DamagedPart | None:
    """One measurement may fill the part in. To change it takes as many as to open an alert."""
    votes = Counter(each.part for each in run if each.part)
    if not votes:
        return present
    part, count = min(votes.items(), key=lambda vote: (-vote[1], vote[0]))
    return part if present is None or count - votes[present] >= PERSISTENT else present


STATE, READING, MARKS = TypeAdapter(State), TypeAdapter(Reading), TypeAdapter(list[Mark])
