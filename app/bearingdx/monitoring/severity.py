"""How bad it is: from how far and how fast the level has risen, the evidence, and the velocity's zone."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from statistics import linear_regression

from bearingdx.diagnosis.indicators import decibels
from bearingdx.schemas.monitoring import MachineClass, Zone

NONE, WATCH, WARNING, DANGER = range(4)
"""Places in `SEVERITIES`."""

ZONE_LIMITS_MM_S: dict[MachineClass | None, tuple[float, float, float]] = {
    None: (3.5, 7.1, 11.0),
    "group1-flexible": (3.5, 7.1, 11.0),
    "group1-rigid": (2.3, 4.5, 7.1),
    "group2-flexible": (2.3, 4.5, 7.1),
    "group2-rigid": (1.4, 2.8, 4.5),
}
"""Where the zones B, C and D of ISO 20816-3 begin."""

# These three were chosen on FEMTO's six runs and IMS set 2.
DANGER_RISE_DB = decibels(3)
WARNING_RISE_DB = 7.0
GROWN_DB = 3.0

_ZONES: tuple[Zone, ...] = ("A", "B", "C", "D")
_STEPS_A_DB = 4
_WEEK_DAYS = 7
_FEWEST_POINTS, _MOST_POINTS = 4, 12
_SHORTEST_DAYS = 1 / 1440


@dataclass
class Course:
    """The overall level at one operating point over time, in a form whose size is bounded."""

    counts: dict[int, int] = field(default_factory=dict)
    """A histogram of all its levels."""
    trail: list[tuple[float, float]] = field(default_factory=list)
    """Days and decibels: a few points spread over the last week, or the last four."""

    def lower_quartile_db(self) -> float | None:
        steps = sorted(self.counts)
        below = list(accumulate(self.counts[each] for each in steps))
        return steps[bisect_left(below, below[-1] / 4)] / _STEPS_A_DB if steps else None

    def add(self, time: datetime, level_db: float) -> None:
        step, day, trail = round(level_db * _STEPS_A_DB), time.timestamp() / 86_400, self.trail
        self.counts[step] = self.counts.get(step, 0) + 1
        trail.append((day, level_db))
        while len(trail) > _FEWEST_POINTS and trail[0][0] < day - _WEEK_DAYS:
            del trail[0]
        if len(trail) > _MOST_POINTS:
            del trail[min(range(1, _MOST_POINTS), key=lambda at: trail[at + 1][0] - trail[at - 1][0])]

    def growth(self) -> tuple[float | None, float | None]:
        """Decibels a day, by least squares; and the change that this makes over its trail, or in a week."""
        days = self.trail[-1][0] - self.trail[0][0] if len(self.trail) >= _FEWEST_POINTS else 0
        if days < _SHORTEST_DAYS:
            return None, None
        slope = linear_regression(*zip(*self.trail, strict=True)).slope
        return round(slope, 2), round(slope * min(days, _WEEK_DAYS), 2)


def trend_of(change_db: float | None) -> str | None:
    if change_db is None:
        return None
    return "steady" if abs(change_db) < GROWN_DB / 2 else "rising" if change_db > 0 else "falling"


def zone_of(velocity_mm_s: float | None, machine_class: MachineClass | None) -> Zone | None:
    if velocity_mm_s is None:
        return None
    return _ZONES[bisect_left(ZONE_LIMITS_MM_S[machine_class], velocity_mm_s)]


def grade(rise_db: float, change_db: float, zone: Zone | None, damage: bool, *, impulsive: bool) -> int:
    """Of one abnormal measurement. `damage` is for one in which the evidence or the classifier finds it."""
    is_spreading = damage and change_db >= GROWN_DB and rise_db >= WARNING_RISE_DB
    if rise_db >= DANGER_RISE_DB or zone == "D" or is_spreading:
        return DANGER
    if rise_db >= WARNING_RISE_DB or zone == "C" or (damage and (impulsive or rise_db >= GROWN_DB)):
        return WARNING
    return WATCH


def confirmed(present: int, previous: int) -> int:
    """A grade above `WATCH` needs two measurements in a row. One alone counts a step lower."""
    return present if present <= max(previous, WATCH) else present - 1
