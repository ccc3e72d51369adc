"""Making an asset its own classifier, from the recordings of its baseline."""

from dataclasses import replace
from datetime import datetime
from statistics import median

from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, InvalidInput
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.findings import IMPULSIVE_KURTOSIS
from bearingdx.monitoring import asset_settings
from bearingdx.monitoring.state import STATE, TICK
from bearingdx.schemas.conditions import NewJob
from bearingdx.services.upload import hold
from bearingdx.serving.service import Service
from bearingdx.store.catalog import conditions, uploads
from bearingdx.store.history import assets, measurements
from bearingdx.store.history.measurements import Span
from bearingdx.store.tables.catalog import Condition, Job

_FROM_BASELINE = "Baseline of "
"""Starts the file name of these uploads. The others are findings, and outlive a new baseline."""


def adapt_asset(service: Service, session: Session, name: str, new: NewJob) -> Job:
    """The asset gets a condition of its own, which answers from when the job has made it a version."""
    asset = asset_settings.locked(session, name)
    if asset.bearing is None:
        message = "The asset has no `bearing`. Give it one: training simulates that bearing's faults."
        raise InvalidInput(message, field="bearing")
    sound, own = _baseline_recordings(session, name), assets.own_condition(asset)
    fields = {
        "rpm": median(each.rpm or 0 for each in sound.values()),
        "sample_rate_hz": min(each.known_rate_hz for each in sound.values()),
        "bearing": asset.bearing,
    }
    if condition := session.get(Condition, own, with_for_update=True):
        for upload in session.scalars(uploads.of(condition)).all():
            if (upload.file_name or "").startswith(_FROM_BASELINE):
                uploads.delete(session, condition, upload.id)
        conditions.change(session, condition, fields)
    else:
        conditions.add(session, own, None, **fields)  # type: ignore[arg-type]
    most_bytes = service.store.settings.max_condition_bytes
    for time, recording in sound.items():
        file_name = f"{_FROM_BASELINE}{time:%Y-%m-%d %H:%M:%S} UTC"
        hold(session, own, replace(recording, label="normal"), most_bytes, file_name=file_name)
    asset.conditions = [own, *(each for each in asset.conditions if each != own)]
    return service.queue.submit(session, own, new.method, new.seed, new.activate)


def _baseline_recordings(session: Session, asset: str) -> dict[datetime, Recording]:
    """Unexplained impacts must not be taught as health."""
    state, found, lacks_speed = STATE.validate_json(assets.get(session, asset).state_json), {}, False
    for row in measurements.kept(session, Span(asset, state.reset_at and state.reset_at + TICK)):
        if row.taught:
            answer, recording = measurements.open_kept(session, asset, row.measured_at)
            lacks_speed |= recording.rpm is None
            is_plain = (answer.indicators.kurtosis or 0) <= IMPULSIVE_KURTOSIS or state.accepted_rpms
            if recording.rpm and is_plain:
                found[row.measured_at] = recording
    if found:
        return found
    if lacks_speed:
        message = "The asset's speed is not known. Give it an `rpm`: training simulates faults at that speed."
        raise InvalidInput(message, field="rpm")
    message = "The asset has no kept recording of the sound machine. Send it more measurements first."
    raise Conflict(message, field="asset")
