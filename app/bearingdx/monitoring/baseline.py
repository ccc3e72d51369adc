"""What is normal for an asset at one operating point. Order statistics keep odd readings out of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from bearingdx.core.family import Family
from bearingdx.diagnosis.decision import Departure
from bearingdx.diagnosis.findings import IMPULSIVE_KURTOSIS, IMPULSIVE_SPECTRAL_KURTOSIS, Findings
from bearingdx.diagnosis.indicators import KURTOSIS, LEVEL_RISE_DB, RMS, Levels, decibels, ratio
from bearingdx.diagnosis.known_lines import usual_families
from bearingdx.diagnosis.units import conversion
from bearingdx.monitoring.severity import Course
from bearingdx.signal.speed import SAME_SPEED, same_speed

READY_FROM = 8
FULL_AT = 32
STOPS_FROM = 4
KURTOSIS_RISE_DB = decibels(1.5)
STOPPED_DROP_DB = decibels(5)

_SPEED_EXPONENT = 2
"""Unbalance grows with the square of the speed, and a sound bearing's own vibration more slowly."""
_UNKNOWN_SPEED_DB = (-12.0, 3.0)
"""Where only the tones show that the speed has changed. Little is allowed upwards, or damage would pass."""
_RATE_TOLERANCE = 0.02
_MAIN_TONES, _SLIP = 2, 0.04
_USUAL_BELOW = 0.5
"""A measurement that has come further than this towards a limit is a high one."""


@dataclass
class OperatingPoint:
    condition: str | None
    rpm: float | None
    sample_rate_hz: float
    unit: str | None

    def covers(self, other: "OperatingPoint") -> bool:
        """What either leaves out is no difference, so a baseline outlives giving its asset a condition."""
        return (
            len({self.condition, other.condition} - {None}) < 2
            and conversion(other.unit, self.unit) is not None
            and abs(other.sample_rate_hz / self.sample_rate_hz - 1) <= _RATE_TOLERANCE
            and (not (self.rpm and other.rpm) or same_speed(other.rpm, self.rpm))
        )

    def rpm_gap(self, other: "OperatingPoint") -> float:
        return abs(math.log(other.rpm / self.rpm)) if self.rpm and other.rpm else SAME_SPEED

    def expected_change_db(self, other: "OperatingPoint") -> tuple[float, float]:
        """How far the level of a sound machine may fall, and rise, from this point to the other."""
        changes: Sequence[float] = _UNKNOWN_SPEED_DB
        if self.rpm and other.rpm and not self.covers(other):
            changes = 0, _SPEED_EXPONENT * decibels(other.rpm / self.rpm)
        bandwidth = decibels(other.sample_rate_hz / self.sample_rate_hz) / 2
        return min(changes) + min(bandwidth, 0), max(changes) + max(bandwidth, 0)


@dataclass
class Baseline(OperatingPoint):
    """Its levels and lines are in its own unit."""

    learnt: list[Levels] = field(default_factory=list)
    """Emptied once it is full: the next four then say all that is needed."""
    count: int = 0
    usual_db: Levels = field(default_factory=dict)
    """Each level's median."""
    room_db: Levels = field(default_factory=dict)
    """From there to its limit, for each level that has been learnt often enough."""
    quiet_days_db: float | None = None
    """The lower quartile of the overall level. None until it can tell a stop."""
    held: list[Levels] = field(default_factory=list)
    """The latest high measurements. They are learnt if the level comes back: load does, wear does not."""
    kurtoses: list[float] = field(default_factory=list)
    """Of the learnt recordings as a whole, so that impacts that come in bursts count too."""
    spectral_kurtoses: list[float] = field(default_factory=list)
    recognised: int = 0
    """How often the classifier itself has found health here, counted up to `READY_FROM`."""
    main_tones_hz: tuple[float, ...] = ()
    """The strongest tone of each of the last few measurements that it learnt."""
    families: list[tuple[Family, ...]] = field(default_factory=list)
    """Those of its first measurements, until they make `known`."""
    known: tuple[Family, ...] = ()
    course: Course = field(default_factory=Course)
    captures: list[datetime] = field(default_factory=list)
    """The latest short recordings, which are to be pooled."""

    def __post_init__(self) -> None:
        if self.learnt and not self.count:  # As the migration leaves it.
            self._set_limits()

    @property
    def needed(self) -> int:
        return max(0, READY_FROM - self.count)

    def impulsiveness(self) -> str | None:
        """The figure, in words, that shows impacts in what it has learnt."""
        if self.needed:
            return None
        kurtosis = max(ratio(self.usual_db[KURTOSIS]), median(self.kurtoses or [0]))
        if kurtosis > IMPULSIVE_KURTOSIS:
            return f"kurtosis {kurtosis:.1f}"
        in_a_band = median(self.spectral_kurtoses or [0])
        return f"spectral kurtosis {in_a_band:.1f}" if in_a_band > IMPULSIVE_SPECTRAL_KURTOSIS else None

    def in_own_unit(self, levels: Levels, unit: str | None) -> Levels:
        if not (gain_db := decibels(conversion(unit, self.unit) or 1)):
            return levels
        return {name: round(each + gain_db * (name != KURTOSIS), 2) for name, each in levels.items()}

    def departure(self, levels: Levels, *, at_known_speed: bool) -> Departure | None:
        """None until it has learnt enough. A change of speed moves power between the bands."""
        more_db = 0 if at_known_speed else LEVEL_RISE_DB
        return self._worst(levels, {name: more_db * name.isdigit() for name in levels})

    def departure_at(self, point: OperatingPoint, levels: Levels) -> Departure | None:
        """For another operating point. Bands are left out, as a change of speed moves tones between them."""
        rise_db, more_db = self.expected_change_db(point)[1], LEVEL_RISE_DB / 2
        worst = self._worst(levels, {RMS: rise_db + more_db, KURTOSIS: more_db})
        return worst and worst._replace(from_other_point=True)

    def has_same_speed(self, tones_hz: Sequence[float], seconds: float) -> bool | None:
        """Whether its strongest tone is still there: damage adds tones, but moves none. None with none."""
        if not (self.main_tones_hz and tones_hz):
            return None
        bin_hz = max(1, 1 / seconds)
        return any(
            abs(new - old) <= bin_hz / 2 + _SLIP * old for old in self.main_tones_hz for new in tones_hz
        )

    def learn(self, found: Findings, levels: Levels, departure: Departure | None) -> bool:
        """From a measurement with nothing wrong. False where it was not learnt, or not yet."""
        if self.count >= FULL_AT:
            return False
        if departure and departure.share > _USUAL_BELOW and not departure.from_other_point:
            self.held = [*self.held, levels][-READY_FROM:]
            return False
        learnt, self.held = [*self.learnt, levels, *self.held][:FULL_AT], []
        # Three that are far louder show that the others were of the machine at rest.
        floor = sorted(each[RMS] for each in learnt)[-min(3, len(learnt))] - STOPPED_DROP_DB
        self.learnt = [each for each in learnt if each[RMS] >= floor]
        self.main_tones_hz = (*self.main_tones_hz, *found.tones_hz[:1])[-_MAIN_TONES:]
        if len(self.learnt) < len(learnt):
            self.course, self.families, self.kurtoses, self.spectral_kurtoses = Course(), [], [], []
        self.kurtoses.append(round(found.indicators.kurtosis or 3, 2))
        if len(self.learnt) <= READY_FROM:
            families = found.evidence.families if found.evidence and not found.is_impulsive else ()
            self.families.append(scaled(families, conversion(found.indicators.unit, self.unit) or 1))
            self.spectral_kurtoses.append(found.spectral_kurtosis)
        self._set_limits()
        if self.families and not self.needed:
            self.known, self.families = usual_families(self.families), []
        return True

    def _set_limits(self) -> None:
        self.count, self.usual_db, self.room_db = len(self.learnt), {}, {}
        for name in sorted({name for each in self.learnt for name in each}):
            levels = sorted(each[name] for each in self.learnt if name in each)
            usual = self.usual_db[name] = median(levels)
            # One step above the median; for a level that varies, half a step to a whole one above its highs.
            step = KURTOSIS_RISE_DB if name == KURTOSIS else LEVEL_RISE_DB
            highs = levels[math.floor(0.9 * (len(levels) - 1))] - usual
            if len(levels) >= READY_FROM:
                self.room_db[name] = max(step, highs + min(max(2 * highs, step / 2), step))
            if name == RMS:
                self.quiet_days_db = levels[len(levels) // 4] if len(levels) >= STOPS_FROM else None
        if self.count >= FULL_AT:
            self.learnt = []

    def _worst(self, levels: Levels, more_room_db: Levels) -> Departure | None:
        """With the largest share of all. A large rise of a level is named before the kurtosis."""
        found = []
        for name, more_db in more_room_db.items():
            if name in self.room_db:
                rise, room = levels[name] - self.usual_db[name], self.room_db[name] + more_db
                found.append(Departure(name, round(max(0.0, rise) / room, 3), ratio(rise), ratio(room)))
        worst = max(found, key=lambda each: (each.is_large, each.share), default=None)
        return worst and worst._replace(share=max(each.share for each in found))


def scaled(families: Sequence[Family], factor: float) -> tuple[Family, ...]:
    """In another unit."""
    return tuple(each.model_copy(update={"rms": each.rms * factor}) for each in families)
