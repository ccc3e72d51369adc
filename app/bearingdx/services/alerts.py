"""What people do to alerts: acknowledge them, or close them with a finding that labels an upload."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy.orm import Session

from bearingdx.core.errors import Conflict, InvalidInput, NotFound, TooLarge
from bearingdx.monitoring import episodes
from bearingdx.monitoring.state import Mark
from bearingdx.monitoring.timeline import Timeline
from bearingdx.schemas import monitoring as answers
from bearingdx.schemas.assets import Acknowledgement, Closing
from bearingdx.services.upload import hold
from bearingdx.serving.service import Service
from bearingdx.store import audit
from bearingdx.store.catalog import conditions, uploads
from bearingdx.store.history import alerts, measurements
from bearingdx.store.tables.base import now
from bearingdx.store.tables.history import Alert

_SOUND = ("normal", "healthy", "none")


def acknowledge(service: Service, alert_id: str, given: Acknowledgement) -> answers.Alert:
    with service.store.write() as session:
        timeline, alert = _locked(service, session, alert_id, given)
        if alert.state == "closed":
            raise Conflict("The alert is closed already.", field="alert", got="closed")
        audit.record(session, "acknowledge", f"/alerts/{alert.id}", _set_note(alert, given.note))
        if alert.state == "open":
            alert.state, alert.acknowledged_at = "acknowledged", now()
            timeline.changes.append(("alert.acknowledged", alert))
            timeline.save()
        return episodes.shown(session, [alert])[0]


def close(service: Service, alert_id: str, given: Closing) -> answers.Alert:
    """It closes whether or not an upload can be made. Closing it again adds to the finding or corrects it."""
    with service.store.write() as session:
        timeline, alert = _locked(service, session, alert_id, given)
        found = alert.found if given.found is None else given.found.strip() or None
        is_settled = alert.upload and found == alert.found and given.condition in (None, alert.condition)
        if is_settled and given.note in (None, alert.note) and not given.reset_baseline:
            return answers.Alert.model_validate(alert)
        if given.condition:
            conditions.get(session, given.condition)
        if given.reset_baseline:
            timeline.reset_baselines()
        timeline.changes.append(("alert.updated" if alert.state == "closed" else "alert.closed", alert))
        alert.found, is_sound = found, (found or "").casefold() in _SOUND
        if alert.state != "closed":
            _close(timeline, alert, is_sound=is_sound)
        for mark in timeline.marks:
            if mark.alert == alert.id and mark.sound != is_sound:
                mark.sound = is_sound
                timeline.mark_stale(mark.at)
        if alert.kind == "damage" and not is_settled:
            only = timeline.settings.conditions[0] if len(timeline.settings.conditions) == 1 else None
            alert.outcome = _record(service, session, alert, given.condition or alert.condition or only)
        told = " ".join(filter(None, (found, _set_note(alert, given.note))))
        audit.record(session, "close", f"/alerts/{alert.id}", told or None)
        timeline.save()
        return answers.Alert.model_validate(alert)


def _locked(
    service: Service, session: Session, alert_id: str, given: Acknowledgement
) -> tuple[Timeline, Alert]:
    """The asset's lock guards its alerts, so the alert is read again once that is held."""
    timeline = Timeline(session, alerts.get(session, alert_id).asset, service.queue.notify)
    alert = alerts.get(session, alert_id)
    seen = given.seen.model_dump(exclude_unset=True) if given.seen else {}
    if any((value or None) != getattr(alert, name) for name, value in seen.items()):
        told = [f"{name} {getattr(alert, name)!r}" for name in ("found", "note") if getattr(alert, name)]
        message = (
            f"Someone has changed the alert meanwhile. It is now {', with '.join([alert.state, *told])}."
        )
        raise Conflict(message, field="seen", got=alert.state)
    return timeline, alert


def _set_note(alert: Alert, note: str | None) -> str | None:
    """Gives the words for the audit record, where the note changes."""
    earlier = alert.note
    if note is not None:
        alert.note = note.strip() or None
    if alert.note == earlier:
        return None
    return f"Note: {alert.note!r}" + (f", in place of {earlier!r}." if earlier else ".")


def _close(timeline: Timeline, alert: Alert, *, is_sound: bool) -> None:
    session, shown = timeline.session, episodes.shown(timeline.session, [alert])[0]
    alert.state, alert.closed_at, alert.echo_of = "closed", now(), shown.echo_of
    if alert.kind == "silence":
        timeline.silence = "closed"
        return
    timeline.mark(Mark(timeline.state.measured_at, "close", shown.kind, alert.id, is_sound))
    # The newest recording that bore a damage alert out stays with it, however the asset's are thinned.
    kept = measurements.kept(session, measurements.Span(alert.asset, alert.opened_at, alert.last_seen_at))
    if alert.kind == "damage" and (abnormal := [each.measured_at for each in kept if each.abnormal]):
        alerts.keep_recording(session, alert, measurements.open_kept(session, alert.asset, abnormal[-1])[1])


def _record(service: Service, session: Session, alert: Alert, condition: str | None) -> str:
    """Say what became of the recording. No upload is ever deleted: someone may have sent the same one."""
    earlier = None
    if alert.upload and alert.condition:
        with suppress(NotFound):
            earlier = uploads.get(session, conditions.get(session, alert.condition, lock=True), alert.upload)
    if earlier and alerts.recording_of(session, alert) is None:
        alerts.keep_recording(session, alert, earlier.recording())
    outcome = _make_upload(service, session, alert, condition)
    if earlier is None or (earlier.condition_id, earlier.id) == (alert.condition, alert.upload):
        return outcome
    uploads.relabel(session, earlier, None)
    return f"{outcome} The earlier upload {earlier.id} stays in {earlier.condition_id!r}, without its label."


def _make_upload(service: Service, session: Session, alert: Alert, condition: str | None) -> str:
    alert.upload, most_bytes = None, service.store.settings.max_condition_bytes
    if (recording := alerts.recording_of(session, alert)) is None:
        return "The recording is past its retention, so no classifier learns from it."
    if condition is None:
        return "The recording stays with the alert, as the asset has no condition to learn from it."
    if alert.found is None:
        return "The recording stays with the alert. For a classifier to learn from it, give `found`."
    try:
        upload = hold(session, condition, replace(recording, label=alert.found), most_bytes).upload
    except (InvalidInput, NotFound, TooLarge) as refusal:
        return f"No upload was made. {refusal} Close the alert again with another `found` or `condition`."
    alert.upload, alert.condition = upload.id, condition
    told = f"The recording is now an upload of {condition!r}, labelled {upload.label!r}."
    return f"{told} Adapt again to learn from it."
