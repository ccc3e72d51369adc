"""An asset's history under its lock: adding to it, and judging it again where its past has changed.

A measurement that is the latest is folded into the stored state. Anything else marks the history stale from
some time on. It is then replayed from the checkpoint before that: at once where few measurements follow, and
otherwise before it is next read. So a history costs about the same to load in any order.
"""

import time
import uuid
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from sqlalchemy.orm import Session

from bearingdx.core.recording import Signal
from bearingdx.diagnosis.units import conversion
from bearingdx.monitoring import episodes, recordings
from bearingdx.monitoring.judgement import Judged, judge
from bearingdx.monitoring.state import MARKS, READING, STATE, TICK, Mark, Reading, State, Vote
from bearingdx.schemas.monitoring import NOT_RUNNING, SEVERITIES, WORST_FIRST, Measurement
from bearingdx.store import audit
from bearingdx.store.history import alerts, assets, blocks, measurements
from bearingdx.store.history.measurements import Span
from bearingdx.store.history.statements import Row
from bearingdx.store.tables import history as tables
from bearingdx.store.tables.base import now, pack

_FEW = 32
_SLICE_S = 0.5
"""A replay commits after this long, because on SQLite it holds up every other write."""


class Timeline:
    """Nothing is written to the asset's row, and no change of an alert is announced, before `save`."""

    def __init__(self, session: Session, asset: str, notify: episodes.Notify) -> None:
        self.session, self.asset, self._notify = session, asset, notify
        self._row = row = assets.get(session, asset, lock=True)
        self.settings, self.state = assets.settings_in(row), STATE.validate_json(row.state_json)
        self.count: int = row.measurement_count
        self.kept_bytes: int = row.kept_bytes
        self.stale_from: datetime | None = row.stale_from
        self.silence: str | None = row.silence
        self.changes: episodes.Changes = []
        self._saved_episodes = {kind: copy(each) for kind, each in self.state.episodes.items()}

    @cached_property
    def marks(self) -> list[Mark]:
        return MARKS.validate_json(self.session.get_one(tables.AssetState, self.asset).marks_json)

    def add(self, reading: Reading, signal: Signal, digest: bytes, first_at: datetime | None) -> Measurement:
        """`first_at` is when the same samples were first measured.

        A late measurement is judged on a copy of the present state, until the history is replayed.
        """
        when, packed = reading.measured_at, pack(signal[: recordings.KEPT_POINTS])
        is_late = when <= self.state.measured_at
        state = STATE.validate_json(self._row.state_json) if is_late else self.state
        judged = self._judge(state, reading, first_at, signal, pools=not is_late)
        columns = _columns(state, reading, judged)
        columns.update(asset_id=self.asset, measured_at=when, received_at=reading.received_at, digest=digest)
        measurements.ADD.write(self.session, columns | {"signal": packed, "size_bytes": len(packed)})
        self.count, self.kept_bytes = self.count + 1, self.kept_bytes + len(packed)
        if is_late:
            self.mark_stale(when)
        else:
            self.silence = None
        if self.stale_from is None and state.block_length >= blocks.BLOCK:
            self._end_block(state)
        return judged.answer

    def forget(self, times: Sequence[datetime]) -> None:
        """Delete measurements with their recordings. What follows them is not judged again."""
        self.count -= measurements.forget(self.session, tables.Measurement, self.asset, times)
        self.kept_bytes = sum(each.size_bytes for each in measurements.kept(self.session, Span(self.asset)))

    def expire(self, times: Sequence[datetime], *, had_effect: bool) -> None:
        """Forget old measurements, given oldest first, but hold on to what they have taught."""
        until = times[-1]
        if had_effect and not any(each.action == "carry" and each.at >= until for each in self.marks):
            state = STATE.validate_json(blocks.checkpoint_before(self.session, self.asset, until + TICK))
            for stored in self._following(state, until):
                self._judge_again(state, stored, rewrites=False)
            self.marks = [each for each in self.marks if each.action != "carry"]
            self.marks.append(Mark(until, "carry", carried=state))
        self.forget(times)
        blocks.forget_until(self.session, self.asset, until)

    def mark_stale(self, since: datetime) -> None:
        self.stale_from = min(since, self.stale_from or since)

    def mark(self, mark: Mark) -> None:
        """Record what has just been done to the asset."""
        self.marks.append(mark)
        self.state.apply(mark)

    def move_marks_back(self, until: datetime) -> None:
        """The latest measurement has gone. What was done after it must still come before the next one."""
        self.marks.sort(key=lambda each: each.at)
        for mark in self.marks:
            mark.at = min(mark.at, until)
        self.state.reset_at = self.state.reset_at and min(self.state.reset_at, until)

    def reset_baselines(self) -> None:
        if self.state.latest:
            self.mark(Mark(self.state.measured_at, "reset"))
        audit.record(self.session, "delete", f"/assets/{self.asset}/baseline")

    def open_silence(self) -> None:
        """Unless a measurement has come meanwhile."""
        state, (_, silent_at) = self.state, self.state.due_and_silent_at()
        if silent_at and silent_at < now() and not self.silence:
            reason = (
                f"No measurement has arrived since {state.received_at:%Y-%m-%d %H:%M} UTC. "
                "Check the sensor, its battery and its gateway."
            )
            alert = tables.Alert(id=uuid.uuid4().hex, asset=self.asset, kind="silence", reasons=[reason])
            alert.opened_at, alert.last_seen_at = now(), state.measured_at
            alert.state = self.silence = "open"
            self.session.add(alert)
            self.changes.append(("alert.opened", alert))

    def replay_if_short(self) -> bool:
        span = Span(self.asset, self.stale_from)
        is_short = self.stale_from and measurements.count(self.session, span, most=_FEW + 1) <= _FEW
        return bool(is_short) and self.replay()

    def replay(self) -> bool:
        """Judge a slice of what is stale. True once nothing is."""
        if (stale_from := self.stale_from) is None:
            return True
        session, deadline, rows = self.session, time.monotonic() + _SLICE_S, []
        state = STATE.validate_json(blocks.checkpoint_before(session, self.asset, stale_from))
        blocks.forget_after(session, self.asset, state.measured_at)
        for stored in self._following(state):
            rows += self._judge_again(state, stored, rewrites=stored.measured_at >= stale_from)
            if state.block_length >= blocks.BLOCK:
                measurements.rewrite(session, rows)
                rows.clear()
                self._end_block(state)
                if time.monotonic() > deadline:
                    self.stale_from = max(stale_from, state.measured_at + TICK)
                    return False
        measurements.rewrite(session, rows)
        self.state, self.stale_from = state, None
        self.move_marks_back(state.measured_at)
        return True

    def save(self) -> None:
        session, state, row, acknowledged = self.session, self.state, self._row, self._row.acknowledged
        was_replayed = row.stale_from and not self.stale_from
        is_usual = not (self.changes or was_replayed) and self.silence == row.silence
        if is_usual and episodes.gist(state.episodes) == episodes.gist(self._saved_episodes):
            for kind, each in state.episodes.items():
                if each != self._saved_episodes[kind]:
                    episodes.bear_out(session, each)
        else:
            acknowledged = episodes.reconcile(session, self.asset, state.episodes, self.silence, self.changes)
        columns = state.summary(row.machine, self.silence, acknowledged=acknowledged)
        columns.update(measurement_count=self.count, kept_bytes=self.kept_bytes, stale_from=self.stale_from)
        # The usual measurement has not read the marks.
        marks = MARKS.dump_json(self.marks).decode() if "marks" in vars(self) else None
        columns.update(asset=self.asset, state=STATE.dump_json(state).decode(), marks=marks)
        assets.SAVE.write(session, columns)
        for event, alert in self.changes:  # Only now, as an alert's echo goes by its asset's rank.
            episodes.announce(session, self._notify, event, alert)

    def _following(self, state: State, until: datetime | None = None) -> Iterator[Row]:
        """The measurements after a checkpoint's state, to which the marks between them are applied."""
        pending = [each for each in self.marks if state.measured_at <= each.at <= (until or each.at)]
        pending.sort(key=lambda each: each.at)
        # The trend of measurements that cannot be judged again is stored in this unit.
        state.unit = next((each.carried.unit for each in self.marks if each.carried), None) or state.unit
        span = Span(self.asset, state.measured_at + TICK, until)
        for stored in measurements.oldest_first(self.session, measurements.TO_REPLAY, span):
            while pending and pending[0].at < stored.measured_at:
                state.apply(deepcopy(pending.pop(0)))
            yield stored
        for mark in pending:
            state.apply(deepcopy(mark))

    def _judge_again(self, state: State, stored: Row, *, rewrites: bool) -> list[dict[str, Any]]:
        """Gives the row to be written, if any. An answer with no reading stays as it is."""
        if stored.reading_json is None:
            state.follow(answer := Measurement.model_validate_json(stored.answer_json))
            if answer.status not in NOT_RUNNING:
                state.vote(answer, Vote(stored.abnormal, False, stored.part), answer.rpm)
            self._name_alerts(state)
            return []
        reading = READING.validate_json(stored.reading_json)
        if rewrites:
            recordings.rescore(self.session, self.settings, reading)
        judged = self._judge(state, reading, stored.first_at, None, pools=rewrites)
        key = {"asset": self.asset, "time": stored.measured_at}
        return [key | _columns(state, reading, judged)] if rewrites else []

    def _judge(
        self, state: State, reading: Reading, first_at: datetime | None, signal: Signal | None, *, pools: bool
    ) -> Judged:
        pool = partial(recordings.pool, self.session, self.asset, reading, signal) if pools else None
        copy_of = first_at if first_at and first_at < reading.measured_at else None
        judged = judge(state, self.asset, reading, self._row.machine_class, copy_of, pool)
        if state.episode is None:
            return judged
        self._name_alerts(state)
        return judged._replace(answer=judged.answer.model_copy(update={"alert": state.episode.alert}))

    def _name_alerts(self, state: State) -> None:
        """An episode that is judged again keeps its alert, closed or not."""
        for kind, episode in state.episodes.items():
            if not episode.alert:
                closings = [each for each in self.marks if (each.action, each.kind) == ("close", kind)]
                closings.sort(key=lambda each: each.at)
                ids = [each.alert for each in closings if each.at >= episode.opened_at]
                ids += [each.id for each in alerts.unclosed(self.session, [self.asset]) if each.kind == kind]
                episode.alert = ids[0] if ids else uuid.uuid4().hex

    def _end_block(self, state: State) -> None:
        state.block_length = 0
        blocks.add(self.session, self.asset, state.measured_at, STATE.dump_json(state).decode())


def _columns(state: State, reading: Reading, judged: Judged) -> dict[str, Any]:
    """Those of a measurement and of its answer that judging sets."""
    answer = judged.answer
    levels, evidence = answer.indicators, answer.evidence
    return {
        "status": WORST_FIRST.index(answer.status),
        "severity": SEVERITIES.index(answer.severity),
        "abnormal": judged.abnormal,
        "taught": judged.taught,
        "part": None if answer.part == "none" else answer.part,
        "rms": levels.rms * (conversion(levels.unit, state.unit) or 1),
        "kurtosis": levels.kurtosis,
        "velocity_rms_mm_s": levels.velocity_rms_mm_s,
        "departure": answer.departure,
        "evidence": round(evidence.score / evidence.threshold, 3) if evidence and evidence.searched else None,
        "rpm": reading.findings.best_rpm if answer.rpm is None else answer.rpm,
        "answer_json": answer.as_json().decode(),
        "reading_json": READING.dump_json(reading).decode(),
    }
