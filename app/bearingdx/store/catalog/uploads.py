"""Uploads: the recordings held for a condition. To change them, the caller holds the condition's lock."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session, undefer

from bearingdx.core.bundle import class_named, why_rate_too_low
from bearingdx.core.errors import Forbidden, InvalidInput, NotFound, TooLarge
from bearingdx.core.recording import MAX_POINTS, Recording
from bearingdx.core.windows import MAX_SPEED_RANGE
from bearingdx.store import audit
from bearingdx.store.catalog import names
from bearingdx.store.tables.catalog import Condition, Upload

MAX_RPM_DEVIATION = 0.1
"""A limit on input, and so wider than `SAME_SPEED`: twice what slip and a nameplate's rounding reach."""
_POINT_BYTES = 4


class Held(NamedTuple):
    upload: Upload
    repeated: bool = False
    replaced_label: str | None = None


def draft(condition: Condition, recording: Recording, file_name: str | None = None) -> Upload:
    """The recording as a row for `add`, with what it lacks taken from the condition. It needs no lock."""
    rate_hz = recording.sample_rate_hz or condition.sample_rate_hz or condition.framing().rate_of(recording)
    upload = Upload(
        condition_id=condition.id,
        # As `pack`, but with no copy, since many drafts may be waiting for the lock.
        signal=np.ascontiguousarray(recording.signal, "<f4").data.cast("B"),
        points=len(recording.signal),
        sample_rate_hz=rate_hz,
        rpm=recording.rpm,
        label=recording.label,
        channel=_storable(recording.channel),
        unit=_storable(recording.unit),
        file_name=_storable(file_name),
        has_own_rpm=recording.rpm is not None,
        has_own_rate=bool(recording.sample_rate_hz or not condition.sample_rate_hz),
    )
    _fit(condition, upload)
    return upload


def add(
    session: Session, condition: Condition, new: Upload, max_bytes: int, may_relabel: bool = True
) -> Held:
    """Store a draft, unless its recording is there already. A label on a repeat replaces the one it had."""
    _fit(condition, new)  # The condition may have been corrected since the draft was made.
    new.label = _spelt(condition, new.label)
    new.id, stored = _find_repeat(session, condition, new)
    if stored:
        if new.label in (None, earlier := stored.label):
            return Held(stored, repeated=True)
        if not may_relabel:
            raise Forbidden(
                "This recording is already an upload, and only a `manage` key may change its label. "
                "Send it without `label`.",
                field="label",
                got=new.label,
                expected=earlier,
            )
        relabel(session, stored, new.label)
        return Held(stored, repeated=True, replaced_label=earlier)
    if condition.upload_bytes + len(new.signal) > max_bytes:
        raise TooLarge(
            f"The uploads of {condition.id!r} hold {condition.upload_bytes:,} bytes, and this one's "
            f"{len(new.signal):,} would pass the limit of {max_bytes:,}. Delete some first.",
            field="signal",
            got=f"{len(new.signal)} bytes",
            expected=f"at most {max(0, max_bytes - condition.upload_bytes)} bytes",
        )
    session.add(new)
    _tally(condition, new, +1)
    session.flush()
    return Held(new)


def follow_change(session: Session, condition: Condition) -> None:
    """Correct the uploads that had their speed or rate from the condition, and count their windows again."""
    held = session.scalars(of(condition)).all()
    for upload in held:
        try:
            _fit(condition, upload)
        except InvalidInput as error:
            error.args = (f"The upload {upload.file_name or upload.id} does not fit the change. {error}",)
            raise
    condition.upload_windows = sum(each.windows for each in held)


def _fit(condition: Condition, upload: Upload) -> None:
    """Give it the condition's speed and rate where it came with none, and refuse it if no job can use it."""
    if not upload.has_own_rpm:
        upload.rpm = condition.rpm
    if not upload.has_own_rate:
        upload.sample_rate_hz = condition.sample_rate_hz or upload.sample_rate_hz
    rate_hz, rpm = upload.sample_rate_hz, upload.rpm
    upload.windows = condition.framing(rate_hz).count_points(upload.points, rate_hz)
    band_hz = condition.bundle.description.calibration.band_hz
    if condition.has_model and (cause := why_rate_too_low(rate_hz, band_hz)):
        raise InvalidInput(cause, field="sample_rate_hz", got=rate_hz)
    if not condition.rpm or rpm is None:
        return
    low, high = condition.rpm * (1 - MAX_RPM_DEVIATION), condition.rpm * (1 + MAX_RPM_DEVIATION)
    if condition.simulates:
        low, high = condition.rpm / MAX_SPEED_RANGE, condition.rpm * MAX_SPEED_RANGE
    if not low <= rpm <= high:
        expected = f"{low:g} to {high:g} rpm"
        raise InvalidInput(
            f"The recording is of {rpm:g} rpm, but the condition {condition.id!r} takes {expected}. "
            "Make another condition for that speed.",
            field="rpm",
            got=rpm,
            expected=expected,
        )


def label(session: Session, condition: Condition, upload_id: str, given: str | None) -> Upload:
    upload = get(session, condition, upload_id)
    relabel(session, upload, _spelt(condition, given))
    return upload


def relabel(session: Session, upload: Upload, label: str | None) -> None:
    if label != upload.label:
        audit.record(session, "label", _path(upload), f"{label!r}, in place of {upload.label!r}.")
        upload.label = label


def room(session: Session, condition: Condition, max_bytes: int) -> int | None:
    """The bytes of the longest signal that `add` could take, a repeat included. None where any fits."""
    free_bytes = max_bytes - condition.upload_bytes
    if free_bytes >= MAX_POINTS * _POINT_BYTES:
        return None
    longest = session.scalar(_all(condition).with_only_columns(sa.func.max(Upload.points)))
    return max(free_bytes, (longest or 0) * _POINT_BYTES)


def get(session: Session, condition: Condition, upload_id: str) -> Upload:
    upload = session.get(Upload, (condition.id, upload_id)) if names.is_valid(upload_id) else None
    if upload is None:
        raise NotFound(f"The condition {condition.id!r} has no upload {upload_id[:120]!r}.", field="upload")
    return upload


def of(condition: Condition) -> sa.Select[Upload]:
    return _all(condition).order_by(Upload.created_at, Upload.id)


def delete(session: Session, condition: Condition, upload_id: str) -> None:
    upload = get(session, condition, upload_id)
    session.delete(upload)
    _tally(condition, upload, -1)
    audit.record(session, "delete", _path(upload))


def delete_all(session: Session, condition: Condition) -> None:
    session.execute(sa.delete(Upload).where(Upload.condition_id == condition.id))
    audit.record(session, "delete", f"/conditions/{condition.id}/uploads", f"All {condition.upload_count}.")
    condition.upload_count = condition.upload_windows = condition.upload_bytes = 0


def choose(session: Session, condition: Condition, most: int) -> list[str]:
    """At most `most` ids: labelled faults, labelled health, then the rest, each spread in time.

    Each kind is sure of a quarter of the places, as a job needs both health and faults.
    """
    healthy = Upload.label.in_([each.label for each in condition.classes if each.part == "none"])
    kinds = (Upload.label.is_not(None) & ~healthy, healthy, Upload.label.is_(None))
    counting = _all(condition).with_only_columns(sa.func.count())
    totals = [session.execute(counting.where(kind)).scalar_one() for kind in kinds]
    place = sa.func.row_number().over(order_by=(Upload.created_at, Upload.id)).label("place")
    chosen: list[str] = []
    for number, (kind, total) in enumerate(zip(kinds, totals, strict=True)):
        room = most - len(chosen) - sum(min(later, most // 4) for later in totals[number + 1 :])
        numbered = _all(condition).where(kind).with_only_columns(Upload.id, place).subquery()
        # True each time place * room / total passes a whole number, which it does min(room, total) times.
        taken = sa.select(numbered.c.id).where(numbered.c.place * room % max(total, 1) < room)
        chosen += session.scalars(taken.order_by(numbered.c.place).limit(room))
    return chosen


def read(session: Session, condition: Condition, ids: Iterable[str]) -> Iterator[Recording]:
    """One in memory at a time. Any that was deleted meanwhile is left out."""
    for upload_id in ids:
        if upload := session.get(Upload, (condition.id, upload_id), options=[undefer(Upload.signal)]):
            yield upload.recording()


def _all(condition: Condition) -> sa.Select[Upload]:
    return sa.select(Upload).where(Upload.condition_id == condition.id)


def _find_repeat(session: Session, condition: Condition, new: Upload) -> tuple[str, Upload | None]:
    """Its id, and the same recording if that is stored. One whose rate was corrected has kept its old id."""
    samples, ids = hashlib.sha256(new.signal), []
    for rate_hz in (new.sample_rate_hz, *condition.earlier_rates_hz):
        digest = samples.copy()
        digest.update(struct.pack("<d", rate_hz))
        ids.append(digest.hexdigest()[:32])
        stored = session.get(Upload, (condition.id, ids[-1]))
        if stored and (stored.id == ids[0] or stored.sample_rate_hz == new.sample_rate_hz):
            return stored.id, stored
    return ids[0], None


def _spelt(condition: Condition, label: str | None) -> str | None:
    """A user's label, as the condition spells it."""
    return None if label is None else class_named(condition.classes, label).label


def _tally(condition: Condition, upload: Upload, sign: int) -> None:
    condition.upload_count += sign
    condition.upload_windows += sign * upload.windows
    condition.upload_bytes += sign * upload.points * _POINT_BYTES


def _path(upload: Upload) -> str:
    return f"/conditions/{upload.condition_id}/uploads/{upload.id}"


def _storable(text: str | None) -> str | None:
    """Files pad their names with NUL, which Postgres cannot hold."""
    return text and text.replace("\0", "")[:200]
