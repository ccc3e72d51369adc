"""Holding a recording for a condition's next job. Every upload is checked here, whoever makes it."""

from dataclasses import replace

from sqlalchemy.orm import Session

from bearingdx.core.bundle import why_rate_too_low
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.core.windows import Framing
from bearingdx.diagnosis.findings import STOPPED_BELOW_RPM
from bearingdx.diagnosis.sensor import sensor_faults
from bearingdx.store.catalog import conditions, uploads
from bearingdx.store.tables.catalog import Condition, Upload


def hold(
    session: Session, condition_id: str, recording: Recording, max_bytes: int, *, file_name: str | None = None
) -> uploads.Held:
    """Check and store it, as part of a larger change. A refusal has changed nothing."""
    draft = checked(conditions.get(session, condition_id), recording, file_name)
    return uploads.add(session, conditions.get(session, condition_id, lock=True), draft, max_bytes)


def checked(condition: Condition, recording: Recording, file_name: str | None) -> Upload:
    """A draft for `uploads.add`. The sensor check reads every sample, so call this before taking a lock."""
    draft = uploads.draft(condition, recording, file_name)
    rate_hz = draft.sample_rate_hz
    check_upload(replace(recording, sample_rate_hz=rate_hz), condition.framing(rate_hz))
    return draft


def check_upload(recording: Recording, framing: Framing, band_hz: float = 0) -> None:
    """Refuse a recording that would mislead training. `band_hz` is the band that the model relies on."""
    framing.count(recording)
    rate_hz, start = framing.rate_of(recording), "This recording cannot be learnt from."
    if recording.rpm is not None and recording.rpm < STOPPED_BELOW_RPM:
        raise InvalidInput(
            f"{start} The machine is at rest ({recording.rpm:g} rpm). Record again while it runs.",
            field="rpm",
            got="stopped",
            expected="a running machine",
        )
    if fault := sensor_faults(recording.signal[None], rate_hz)[0]:
        raise InvalidInput(f"{start} {fault}", field="signal", got="sensor_fault", expected="a sound sensor")
    if cause := why_rate_too_low(rate_hz, band_hz):
        raise InvalidInput(cause, field="sample_rate_hz", got=rate_hz)
