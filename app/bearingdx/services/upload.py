"""Holding a recording for a condition's next job. Every upload is checked here, whoever makes it."""

from dataclasses import replace

from sqlalchemy.orm import Session

from bearingdx.core.recording import Recording
from bearingdx.diagnosis.findings import check_upload
from bearingdx.store.catalog import conditions, uploads
from bearingdx.store.tables.catalog import Condition, Upload


def hold(
    session: Session, condition_id: str, recording: Recording, max_bytes: int, *, file_name: str | None = None
) -> uploads.Held:
    """Check and store it, as part of a larger change. A refusal has changed nothing."""
    condition = conditions.get(session, condition_id, lock=True)
    return uploads.add(session, condition, checked(condition, recording, file_name), max_bytes)


def checked(condition: Condition, recording: Recording, file_name: str | None) -> Upload:
    """A draft for `uploads.add`. It needs no lock, as the sensor check reads every sample."""
    draft = uploads.draft(condition, recording, file_name)
    rate_hz = draft.sample_rate_hz
    check_upload(replace(recording, sample_rate_hz=rate_hz), condition.framing(rate_hz))
    return draft
