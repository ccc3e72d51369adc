"""Assets' measurements and kept recordings. Reads walk an index from a time, so none slows with age."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from bearingdx.core.errors import NotFound
from bearingdx.core.recording import Recording, Signal
from bearingdx.schemas import monitoring as answers
from bearingdx.store.history.statements import Query, Row, Together
from bearingdx.store.tables.base import unpack
from bearingdx.store.tables.history import Answer, Asset, KeptRecording, Measurement, Timed

_DELETED_AT_ONCE, _READ_AT_ONCE = 5000, 256


class Span(NamedTuple):
    """One asset's history, from `since` to `until`, both included."""

    asset: str
    since: datetime | None = None
    until: datetime | None = None

    def of(self, table: type[Timed]) -> sa.ColumnElement[bool]:
        return sa.and_(
            table.asset_id == self.asset,
            table.measured_at >= self.since if self.since else sa.true(),
            table.measured_at <= self.until if self.until else sa.true(),
        )


def _insert(table: type[Measurement | Answer | KeptRecording]) -> sa.Insert:
    return sa.insert(table).values({each: sa.bindparam(each.name) for each in table.__table__.c})


def _same(one: type[Timed], other: type[Timed]) -> sa.ColumnElement[bool]:
    return (one.asset_id == other.asset_id) & (one.measured_at == other.measured_at)


def _is_given(table: type[Timed]) -> sa.ColumnElement[bool]:
    return (table.asset_id == sa.bindparam("asset")) & (table.measured_at == sa.bindparam("time"))


def _first_with(asset: object, digest: object) -> sa.Label[datetime]:
    twin = aliased(Measurement)
    first = sa.select(sa.func.min(twin.measured_at)).where(twin.asset_id == asset, twin.digest == digest)
    return first.label("first_at")


# Every measurement runs some of these, so they are built once and bypass the ORM.
_CLASHES = sa.select(
    sa.select(Measurement.digest).where(_is_given(Measurement)).label("digest"),
    _first_with(sa.bindparam("asset"), sa.bindparam("digest")),
)
ADD = Together(_insert(Measurement), _insert(Answer), _insert(KeptRecording))
_REWRITE = [sa.update(each).where(_is_given(each)) for each in (Measurement, Answer)]
_SIGNAL = sa.select(KeptRecording.signal).where(_is_given(KeptRecording))
_ANSWERS = sa.select(Answer.answer_json, sa.exists().where(_same(KeptRecording, Answer)))

JSON_OF_ANSWERS = sa.select(Answer.measured_at, Answer.answer_json)
TO_REPLAY = sa.select(
    *(Answer.measured_at, Answer.reading_json, Measurement.abnormal, Measurement.part, Measurement.digest),
    sa.case((Answer.reading_json.is_(None), Answer.answer_json)).label("answer_json"),
    _first_with(Measurement.asset_id, Measurement.digest),
).join_from(Answer, Measurement, _same(Measurement, Answer))
"""`first_at` is the time of the first measurement with the same samples."""


def clashes(session: Session, asset: str, time: datetime, digest: bytes) -> Row:
    """The digest of the measurement at the time, and the time of the first with the digest."""
    return session.connection().execute(_CLASHES, {"asset": asset, "time": time, "digest": digest}).one()


def rewrite(session: Session, rows: Sequence[Mapping[str, object]]) -> None:
    """Each has `asset`, `time`, and the columns to set in the measurement and in its answer."""
    for statement in _REWRITE if rows else ():
        session.connection().execute(statement, rows)


def oldest_first(session: Session, query: Query, span: Span) -> Iterator[Row]:
    """For a query on `Answer`. It is read in batches, so the caller may write meanwhile, or stop early."""
    query = query.order_by(Answer.measured_at).limit(_READ_AT_ONCE)
    wanted = span.of(Answer)
    while True:
        batch = session.connection().execute(query.where(wanted)).all()
        yield from batch
        if len(batch) < _READ_AT_ONCE:
            return
        wanted = span._replace(since=None).of(Answer) & (Answer.measured_at > batch[-1].measured_at)


def newest_first(
    session: Session, span: Span, limit: int, offset: int = 0, *, only_kept: bool = False
) -> list[answers.Measurement]:
    table = KeptRecording if only_kept else Answer
    times = sa.select(table.measured_at).where(span.of(table)).order_by(table.measured_at.desc())
    page = times.limit(limit).offset(offset).correlate(None)
    query = _ANSWERS.where(Answer.asset_id == span.asset, Answer.measured_at.in_(page))
    return [
        answers.Measurement.model_validate_json(answer).model_copy(update={"kept": is_kept})
        for answer, is_kept in session.execute(query.order_by(Answer.measured_at.desc()))
    ]


def answer_at(session: Session, asset: str, time: datetime) -> answers.Measurement:
    if found := newest_first(session, Span(asset, time, time), 1):
        return found[0]
    raise NotFound(f"The asset {asset!r} has no measurement at {time.isoformat()}.", field="measured_at")


def count(session: Session, span: Span, *, only_kept: bool = False, most: int | None = None) -> int:
    table = KeptRecording if only_kept else Measurement
    rows = sa.select(table.measured_at).where(span.of(table)).limit(most).subquery()
    return session.execute(sa.select(sa.func.count()).select_from(rows)).scalar_one()


def signal_at(session: Session, asset: str, time: datetime) -> Signal | None:
    packed = session.connection().scalar(_SIGNAL, {"asset": asset, "time": time})
    return None if packed is None else unpack(packed)


def open_kept(session: Session, asset: str, time: datetime) -> tuple[answers.Measurement, Recording]:
    answer = answer_at(session, asset, time)
    if (signal := signal_at(session, asset, time)) is None:
        raise NotFound(f"The recording of {time.isoformat()} is not kept.", field="measured_at")
    evidence = answer.evidence
    rpm = answer.rpm or (evidence.rpm if evidence and evidence.rpm_confirmed else None)
    return answer, Recording(signal, answer.sample_rate_hz, rpm, answer.channel, answer.indicators.unit)


def kept(session: Session, span: Span) -> Sequence[Row]:
    """Oldest first: `measured_at`, `size_bytes`, and the measurement's `taught`, `abnormal` and `status`."""
    flags = Measurement.taught, Measurement.abnormal, Measurement.status
    query = sa.select(KeptRecording.measured_at, KeptRecording.size_bytes, *flags)
    query = query.join(Measurement, _same(Measurement, KeptRecording)).where(span.of(KeptRecording))
    return session.connection().execute(query.order_by(KeptRecording.measured_at)).all()


def expired(session: Session, received_before: datetime) -> Sequence[Row]:
    """A batch of those that arrived before the time: each one's asset, time, and whether it had an effect."""
    had_effect = Measurement.taught | Measurement.abnormal
    query = sa.select(Measurement.asset_id, Measurement.measured_at, had_effect)
    old = query.where(Measurement.received_at < received_before).order_by(Measurement.received_at)
    return session.execute(old.limit(_DELETED_AT_ONCE)).all()


def forget(session: Session, table: type[Timed], asset: str, times: Sequence[datetime]) -> int:
    """Gives how many rows there were. A measurement takes its answer and its recording with it."""
    doomed = sa.delete(table).where(table.asset_id == asset, table.measured_at.in_(times))
    return session.connection().execute(doomed).rowcount


def purge(session: Session, asset: str) -> bool:
    """Delete a batch of a deleted asset's history, and at last its row. False once nothing is left."""
    is_it = (Asset.id == asset) & Asset.deleted
    if session.scalar(sa.select(Asset.id).where(is_it).with_for_update()) is None:
        return False
    times = sa.select(Measurement.measured_at).where(Measurement.asset_id == asset).limit(_DELETED_AT_ONCE)
    if forget(session, Measurement, asset, session.scalars(times).all()) == _DELETED_AT_ONCE:
        return True
    session.execute(sa.delete(Asset).where(is_it))
    return False
