"""Alerts, and the recording that each keeps."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.errors import NotFound
from bearingdx.core.recording import Recording
from bearingdx.store.catalog import names
from bearingdx.store.tables.base import pack, unpack
from bearingdx.store.tables.history import Alert, AlertRecording

UPDATE = sa.update(Alert).where(Alert.id == sa.bindparam("alert"))


def get(session: Session, alert_id: str) -> Alert:
    alert = session.get(Alert, alert_id, populate_existing=True) if names.is_valid(alert_id) else None
    if alert is None:
        raise NotFound(
            f"There is no alert {alert_id[:120]!r}. Take its id from the list of alerts.",
            field="alert",
            got=alert_id[:120],
        )
    return alert


def unclosed(session: Session, asset_ids: Iterable[str]) -> Sequence[Alert]:
    """Damage first, then sensor, then silence."""
    query = sa.select(Alert).where(Alert.asset.in_(asset_ids), Alert.closed_at.is_(None))
    return session.scalars(query.order_by(Alert.kind).execution_options(populate_existing=True)).all()


def newest_first(asset: str | None, state: str | None = None, kind: str | None = None) -> sa.Select[Alert]:
    """`state` may also be `unclosed`."""
    query = sa.select(Alert).order_by(Alert.opened_at.desc(), Alert.id)
    states = ["open", "acknowledged"] if state == "unclosed" else [state]
    return query.where(
        Alert.asset == asset if asset else sa.true(),
        Alert.state.in_(states) if state else sa.true(),
        Alert.kind == kind if kind else sa.true(),
    )


def keep_recording(session: Session, alert: Alert, recording: Recording) -> None:
    rate_hz, signal = recording.known_rate_hz, pack(recording.signal)
    session.merge(AlertRecording(alert_id=alert.id, sample_rate_hz=rate_hz, rpm=recording.rpm, signal=signal))


def recording_of(session: Session, alert: Alert) -> Recording | None:
    kept = session.get(AlertRecording, alert.id)
    return Recording(unpack(kept.signal), kept.sample_rate_hz, kept.rpm) if kept else None


def forget_recordings(session: Session, closed_before: datetime) -> None:
    old = sa.exists().where(Alert.id == AlertRecording.alert_id, Alert.closed_at < closed_before)
    session.execute(sa.delete(AlertRecording).where(old))
