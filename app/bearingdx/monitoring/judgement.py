"""Judging one measurement: comparing it with its asset's state, deciding, grading and learning."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from bearingdx.diagnosis import reasons
from bearingdx.diagnosis.decision import Comparison, Departure, decide
from bearingdx.diagnosis.indicators import LEVEL_RISE_DB, RMS, Levels, ratio
from bearingdx.diagnosis.known_lines import discount
from bearingdx.diagnosis.units import conversion
from bearingdx.diagnosis.verdict import fields_of
from bearingdx.monitoring import severity
from bearingdx.monitoring.baseline import READY_FROM, STOPPED_DROP_DB, Baseline, OperatingPoint, scaled
from bearingdx.monitoring.state import Reading, State, Vote
from bearingdx.schemas.evidence import Evidence
from bearingdx.schemas.monitoring import NOT_RUNNING, SEVERITIES, MachineClass, Measurement
from bearingdx.signal.speed import FEWEST_POOLED_TURNS, highest_rpm, same_speed

MAX_BASELINES = 24
POOLED = 8
_SHORT_TURNS, _LONG_TURNS = 20, 64
"""Short captures are always pooled. Up to the last number of turns, those are that show faint lines."""
_WAS_POOLED = f"The impacts show only in the last {POOLED} captures together. Record for longer to confirm."

Pool = Callable[[list[datetime]], Evidence | None]
"""Gives the impacts that a recording shows together with those measured at the times, if it shows any."""


class Judged(NamedTuple):
    answer: Measurement
    abnormal: bool = False
    taught: bool = False


class _Reference(NamedTuple):
    """What a measurement is compared with: its own baseline or, while that is being learnt, the nearest."""

    baseline: Baseline
    levels: Levels
    """The measurement's, in that baseline's unit."""
    departure: Departure | None
    fall_db: float = 0
    rise_db: float = 0
    """What the difference of the operating points may explain."""


def judge(
    state: State,
    asset: str,
    reading: Reading,
    machine_class: MachineClass | None,
    copy_of: datetime | None,
    pool: Pool | None,
) -> Judged:
    """Answer the next measurement, and fold it into the state. With no `pool`, its stored pooling stands."""
    found, point = reading.findings, _point_of(reading)
    own = _own_reference(state, reading, point)
    accepted = any(not (each and point.rpm) or same_speed(point.rpm, each) for each in state.accepted_rpms)
    reference = own if accepted or not own.baseline.needed else _nearest_reference(state, reading, point, own)
    at = _compare(state, reading, own.baseline, reference, machine_class)
    at = at._replace(copy_of=copy_of, impulsive=None if accepted else own.baseline.impulsiveness())

    is_sound_signal = not (found.sensor_fault or found.at_rest or at.quiet or copy_of)
    reading.pooled = _pooled(own.baseline, reading, pool) if is_sound_signal else None
    if evidence := reading.pooled or found.evidence:
        known = scaled(own.baseline.known, conversion(own.baseline.unit, point.unit) or 1)
        found = replace(found, evidence=discount(evidence, known + state.accepted_families))
    verdict = decide(found, at)
    if found.at_rest and verdict.status == "stopped":
        found = replace(found, evidence=None, opinion=None, windows=0)
    pooling = (_WAS_POOLED,) if reading.pooled and verdict.basis == "evidence" else ()
    fields = fields_of(found, verdict) | {
        "reasons": verdict.reasons + pooling + reading.remarks,
        "asset": asset,
        "measured_at": reading.measured_at,
        "received_at": reading.received_at,
        "condition": reading.condition,
        "kept": True,
    }
    if verdict.status in NOT_RUNNING:
        state.follow(answer := Measurement(**fields, departure=None))
        return Judged(answer)

    rise_db = _rise_db(reference)
    taught = not found.at_rest and _learn(state, reading, own, abnormal=verdict.abnormal)
    growth, change_db = own.baseline.course.growth()
    grade = severity.NONE
    if verdict.abnormal:
        damage = verdict.basis in ("evidence", "classifier") and not reading.pooled
        grade = severity.grade(rise_db or 0, change_db or 0, at.zone, damage, impulsive=found.is_impulsive)
    confirmed = severity.confirmed(grade, state.recent[-1].grade if state.recent else 0)
    answer = Measurement(
        **fields,
        departure=at.departure.share if at.departure else None,
        severity=SEVERITIES[confirmed],
        rise_db=rise_db,
        growth_db_per_day=growth,
        zone=at.zone,
        unchecked=reasons.unchecked(found, at),
    )
    state.follow(answer)
    if verdict.abnormal or not reading.superseded:  # Lost evidence must not count against an alert.
        doubted = found.asked and not verdict.abnormal and bool(found.opinion and found.opinion.doubts)
        part = None if verdict.part == "none" else verdict.part
        state.vote(answer, Vote(verdict.abnormal, doubted, part, confirmed, grade), point.rpm, change_db)
    return Judged(answer, verdict.abnormal, taught)


def _point_of(reading: Reading) -> OperatingPoint:
    found = reading.findings
    rpm, shown = (None, None) if found.at_rest else (found.rpm, found.best_rpm)
    if shown and not (rpm and same_speed(shown, rpm)):
        rpm = shown
    condition = None if reading.own_condition else reading.condition
    return OperatingPoint(condition, rpm, found.sample_rate_hz, found.indicators.unit)


def _own_reference(state: State, reading: Reading, point: OperatingPoint) -> _Reference:
    """The nearest baseline that covers the operating point, those that judge first; or else an empty one."""
    found, is_measured = reading.findings, reading.rpm_is_measured
    assert found.levels is not None
    empty = _Reference(Baseline(**vars(point)), found.levels, None)
    covering = [each for each in state.baselines if each.covers(point)]
    if not covering:
        return empty
    is_same, baseline = min(
        ((each.has_same_speed(found.tones_hz, found.seconds), each) for each in covering),
        key=lambda each: (each[0] is False, each[1].needed > 0, each[1].rpm_gap(point)),
    )
    levels = baseline.in_own_unit(found.levels, point.unit)
    departure = baseline.departure(levels, at_known_speed=is_same is not None or is_measured)
    # Under a nameplate's rpm, a change of speed shows only in the tones. It explains only a modest rise.
    may_have_moved = is_same is False and not (is_measured and baseline.rpm)
    if may_have_moved and departure and departure.share > 1 and not found.has_impacts:
        at_other_speed = baseline.departure_at(point, levels)
        if at_other_speed and at_other_speed.share <= 1:
            return empty
    return _Reference(baseline, levels, departure)


def _nearest_reference(state: State, reading: Reading, point: OperatingPoint, own: _Reference) -> _Reference:
    """Or else damage that is first measured at a new speed would be learnt as normal."""
    ready = [each for each in state.baselines if not each.needed and conversion(point.unit, each.unit)]
    if not ready:
        return own
    nearest = min(ready, key=point.rpm_gap)
    levels = nearest.in_own_unit(reading.findings.levels or {}, point.unit)
    fall_db, rise_db = nearest.expected_change_db(point)
    return _Reference(nearest, levels, nearest.departure_at(point, levels), fall_db, rise_db)


def _compare(
    state: State, reading: Reading, own: Baseline, reference: _Reference, machine_class: MachineClass | None
) -> Comparison:
    found, level_db, episode = reading.findings, reference.levels[RMS], state.episodes.get("damage")
    comparison = Comparison(
        rpm_is_measured=reading.rpm_is_measured,
        departure=reference.departure,
        zone=severity.zone_of(found.indicators.velocity_rms_mm_s, machine_class),
        acceptable_mm_s=severity.ZONE_LIMITS_MM_S[machine_class][1],
        learning=own.needed > 0,
        known_to_classifier=own.recognised >= READY_FROM or (reading.own_condition and found.asked),
        damaged=bool(episode and (episode.damaged or episode.part)),
        damaged_part=episode.part if episode else None,
        is_paused=episode is not None and not episode.relearning,
        unscored=reading.superseded == "impacts",
    )
    if (quiet_days_db := reference.baseline.quiet_days_db) is None:
        return comparison
    share = ratio(level_db - reference.baseline.usual_db[RMS])
    # A live sensor on a machine at rest still flickers, and a loose cable still lets full bursts through.
    flickers = 0 < (found.indicators.crest_factor or 0) * share < 1
    is_low = level_db < quiet_days_db + reference.fall_db - STOPPED_DROP_DB
    return comparison._replace(
        share_of_usual=share,
        quiet=is_low and (flickers or not found.sensor_fault),
        loud=level_db > quiet_days_db - LEVEL_RISE_DB,
    )


def _pooled(baseline: Baseline, reading: Reading, pool: Pool | None) -> Evidence | None:
    """Short captures are pooled in eights; and once that shows impacts, each with the seven before it."""
    found, captures, evidence = reading.findings, baseline.captures, reading.findings.evidence
    turns = (evidence.rpm if evidence else highest_rpm(found.rpm, found.rpm_range)) / 60 * found.seconds
    most_turns = _LONG_TURNS if evidence and evidence.families else _SHORT_TURNS
    if not FEWEST_POOLED_TURNS <= turns < most_turns:
        return None
    is_due = len(captures) == POOLED - 1 and not found.has_impacts
    pooled = (pool(captures) if pool else reading.pooled) if is_due else None
    baseline.captures = [] if is_due and not pooled else [*captures, reading.measured_at][1 - POOLED :]
    return pooled


def _rise_db(reference: _Reference) -> float | None:
    """Over the running lower quartile, which follows a new bearing down as it runs in."""
    baseline = reference.baseline
    floors = [baseline.course.lower_quartile_db(), None if baseline.needed else baseline.usual_db[RMS]]
    floor_db = min((each for each in floors if each is not None), default=None)
    return None if floor_db is None else round(reference.levels[RMS] - floor_db - reference.rise_db, 1)


def _learn(state: State, reading: Reading, own: _Reference, *, abnormal: bool) -> bool:
    """Whether the baseline took the measurement in."""
    found, baseline, episode = reading.findings, own.baseline, state.episodes.get("damage")
    if all(each is not baseline for each in state.baselines):
        if len(state.baselines) >= MAX_BASELINES:
            state.baselines.remove(min(state.baselines, key=lambda each: each.count))
        state.baselines.append(baseline)
    baseline.unit = baseline.unit or found.indicators.unit
    may_learn = not (abnormal or reading.superseded == "impacts") and (episode is None or episode.relearning)
    taught = may_learn and baseline.learn(found, own.levels, own.departure)
    if may_learn and found.opinion and not found.opinion.doubts:
        baseline.recognised = min(baseline.recognised + 1, READY_FROM)
    # With no baseline to tell a stop by, a quiet measurement may be one.
    if may_learn or abnormal or not baseline.needed:
        baseline.course.add(reading.measured_at, own.levels[RMS])
    return taught
