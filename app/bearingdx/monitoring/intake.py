"""Taking a measurement into its asset's history, in the caller's transaction."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from bearingdx.core.errors import Conflict
from bearingdx.core.recording import Signal
from bearingdx.monitoring import recordings
from bearingdx.monitoring.state import BEGINNING, READING, TICK, Reading
from bearingdx.monitoring.timeline import Timeline
from bearingdx.schemas.monitoring import Measurement
from bearingdx.store.history import measurements
from bearingdx.store.history.measurements import Span
from bearingdx.store.tables.base import pack

CLOCK_SKEW = timedelta(minutes=5)
"""A time that is further ahead is wrong, and would keep its measurement the latest until it had passed."""


class Arrival(NamedTuple):
    """An examined recording, with all the arithmetic done that needs no lock."""

    reading: Reading
    signal: Signal
    digest: bytes


def digest_of(signal: Signal) -> bytes:
    return hashlib.sha256(pack(signal)).digest()[:16]


def take(
    timeline: Timeline, arrival: Arrival, measured_at: datetime | None, received_at: datetime, most_bytes: int
) -> Measurement:
    """`most_bytes` is the cap on the asset's kept recordings."""
    session, asset, (reading, _, digest) = timeline.session, timeline.asset, arrival
    if measured_at and measured_at > received_at + CLOCK_SKEW:
        reading.remarks += (
            f"Its time, {measured_at:%Y-%m-%d %H:%M} UTC, is in the future, so it was dated by its arrival. "
            "Check the logger's clock and time zone.",
        )
        measured_at, reading.misdated = None, True
    time = (measured_at or received_at).astimezone(UTC)
    digest_then, first_at = measurements.clashes(session, asset, time, digest)
    # A dead sensor does give the same samples again and again, and each time that is news.
    is_flat = reading.findings.indicators.kurtosis is None
    is_repeat = digest_then == digest if measured_at else first_at and not is_flat
    if is_repeat:
        first = measurements.answer_at(session, asset, measured_at or first_at)
        return first.model_copy(update={"repeated": True})
    if measured_at and digest_then:
        raise Conflict(
            f"The asset {asset!r} already has another recording measured at {measured_at.isoformat()}. "
            "Give each its own time, and each channel its own asset.",
            field="measured_at",
            got=measured_at.isoformat(),
            expected="a time that the asset has no measurement for",
        )
    while digest_then:
        time += TICK
        digest_then, _ = measurements.clashes(session, asset, time, digest)

    if measured_at and time < timeline.state.measured_at == timeline.state.received_at:
        _move_misdated(timeline, time - TICK)
    reading.measured_at, reading.received_at = time, received_at
    answer = timeline.add(*arrival, first_at)
    is_changed = timeline.replay_if_short()
    if timeline.kept_bytes > most_bytes:
        reset_at, is_stale = timeline.state.reset_at, timeline.stale_from is not None
        timeline.kept_bytes = recordings.thin(session, asset, most_bytes, reset_at, is_stale=is_stale)
        is_changed = True
    timeline.save()
    if is_changed:
        answer = measurements.answer_at(session, asset, time)
    # A late measurement may belong to an alert that is closed, or seem to open one before its replay.
    if answer.alert and all(each.alert != answer.alert for each in timeline.state.episodes.values()):
        return answer.model_copy(update={"alert": None})
    return answer


def _move_misdated(timeline: Timeline, to: datetime) -> None:
    """A logger that sends with a delay has gone on from before its misdated measurement, the latest.

    Left at its time of arrival, that one would hide all that follow until they had caught up with it.
    """
    session, asset, state = timeline.session, timeline.asset, timeline.state
    latest = state.measured_at
    previous = latest - timedelta(seconds=state.gaps_s[-1]) if state.gaps_s else BEGINNING
    stored = next(measurements.oldest_first(session, measurements.TO_REPLAY, Span(asset, latest)), None)
    if to <= previous or not (stored and stored.reading_json):
        return
    reading = READING.validate_json(stored.reading_json)
    if reading.misdated and (signal := measurements.signal_at(session, asset, latest)) is not None:
        reading.measured_at, reading.misdated = to, False
        timeline.forget([latest])
        timeline.add(reading, signal, stored.digest, None)
        timeline.move_marks_back(to)
