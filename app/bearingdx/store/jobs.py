"""Jobs, and the steps by which one passes from queued to finished."""

import uuid
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.core.adaptation import AdaptationRequest, Report
from bearingdx.core.errors import Conflict, NotFound
from bearingdx.schemas.states import UNFINISHED, JobState
from bearingdx.store import audit, bearings
from bearingdx.store.catalog import bundles, conditions, names, versions
from bearingdx.store.tables.base import now
from bearingdx.store.tables.catalog import Condition, Job, Version

MAX_CRASHES = 3
_WAITING = "waiting for a worker"


@dataclass(frozen=True)
class Attempt:
    """One worker's hold on a job. It lapses when the job is cancelled, deleted or taken up by another."""

    job_id: str
    condition_id: str
    number: int


def add(session: Session, condition: Condition, request: AdaptationRequest, activate: bool) -> Job:
    job = Job(
        id=uuid.uuid4().hex,
        condition_id=condition.id,
        method=request.method,
        seed=request.seed,
        activate=activate,
        stage=_WAITING,
        report_json=None,
    )
    session.add(job)
    audit.record(session, "adapt", f"/conditions/{condition.id}", f"Job {job.id}, by {request.method}.")
    session.flush()
    return job


def get(session: Session, job_id: str, *, lock: bool = False) -> Job:
    if (job := names.find(session, Job, job_id, lock=lock)) is None:
        raise NotFound(f"There is no job {job_id[:120]!r}.", field="job", got=job_id[:120])
    return job


def newest_first(condition: Condition | None = None, state: JobState | None = None) -> sa.Select[Job]:
    query = sa.select(Job).order_by(Job.created_at.desc(), Job.id)
    if condition:
        query = query.where(Job.condition_id == condition.id)
    return query.where(Job.state == state) if state else query


def count(session: Session, state: JobState) -> int:
    return session.execute(sa.select(sa.func.count()).where(Job.state == state)).scalar_one()


def cancel(session: Session, job_id: str) -> Job:
    job = get(session, job_id, lock=True)
    if job.state == "failed" or job.version is not None:
        raise Conflict("The job has already ended, so it cannot be cancelled.", field="job", got=job.state)
    if job.state != "cancelled":
        _end(job, "cancelled", "The job was cancelled.")
        audit.record(session, "cancel", f"/jobs/{job.id}", f"Of the condition {job.condition_id}.")
    return job


def delete(session: Session, job_id: str) -> None:
    """Forget a job and its report. Its version stays."""
    job = get(session, job_id, lock=True)
    if job.state in UNFINISHED:
        raise Conflict(f"The job is {job.state}. First cancel it.", field="job")
    session.delete(job)
    audit.record(session, "delete", f"/jobs/{job.id}", f"Of the condition {job.condition_id}.")


def take_up(session: Session, job_id: str) -> Attempt | None:
    """Start the next attempt; None where there is to be none. A job still `running` has crashed."""
    job = session.get(Job, job_id, with_for_update=True)
    if job is None or job.state not in UNFINISHED:
        return None
    if job.state == "running" and job.version is None:
        job.crashes += 1
    if job.crashes >= MAX_CRASHES or job.version is not None:
        cause = job.message or "Its worker stopped with no message. It may have run out of memory."
        _end(job, "failed", f"The job crashed {job.crashes} times. {cause}")
        return None
    job.attempt += 1
    job.state, job.progress, job.stage, job.message = "running", 0.0, "reading the recordings", None
    job.started_at = job.started_at or now()
    return Attempt(job.id, job.condition_id, job.attempt)


def note_progress(session: Session, attempt: Attempt, done: float, stage: str) -> bool:
    """False where the attempt has lapsed, and should stop."""
    if job := _held(session, attempt):
        job.progress, job.stage = max(job.progress, min(done, 0.99)), stage
    return job is not None


def note_crash(session: Session, attempt: Attempt, cause: str) -> bool:
    """False where the attempt has lapsed, so that the next one is not this worker's to make."""
    if job := _held(session, attempt):
        job.message = cause
    return job is not None


def hand_back(session: Session, attempt: Attempt) -> None:
    """Let another worker start afresh, with no crash counted."""
    if job := _held(session, attempt):
        job.state, job.progress, job.stage = "queued", 0.0, _WAITING


def finish(session: Session, attempt: Attempt, failure: str | None = None) -> None:
    """It has succeeded if it has published a version. Otherwise `failure` says why not."""
    if job := _held(session, attempt):
        _end(job, "failed", failure)


def fail_unfinished(session: Session, message: str) -> None:
    """For jobs that no queue holds."""
    for job in session.scalars(sa.select(Job).where(Job.state.in_(UNFINISHED))).all():
        _end(job, "failed", message)


def publish(session: Session, attempt: Attempt, bundle: Path, report: Report) -> bool:
    """Keep the result as a version, and activate it where it may be. True where it is now active."""
    condition = conditions.get(session, attempt.condition_id, lock=True)
    job = _held(session, attempt)
    if job is None:
        return False
    if job.version is not None:
        return job.activated
    job.version = condition.last_version = condition.last_version + 1
    version = Version(
        condition_id=condition.id,
        number=job.version,
        bundle_digest=bundles.add(session, bundle),
        job_id=job.id,
        method=job.method,
        gate_passed=report.gate.passed,
    )
    session.add(version)
    job.report_json, job.stage = report.model_dump_json(), "switching over"
    job.activated = job.activate and report.gate.passed
    if job.activated:
        versions.activate(session, condition, job.version)
        # The bearing may have been corrected while the job ran.
        versions.follow_bearing(session, condition, bearings.resolve(session, condition.bearing))
        job.message = f"Version {job.version} is active."
    elif report.gate.passed:
        job.message = f"Version {job.version} was kept but not activated, as asked."
    else:
        worse = f"Version {job.version} was kept but not activated: it looks worse than what is serving."
        job.message = " ".join((worse, *report.gate.reasons, "To use it all the same, activate it."))
    return job.activated


def message_now(session: Session, job: Job) -> str | None:
    """The job's message, unless its version has since been deleted, activated or replaced."""
    if job.version is None:
        return job.message
    if session.get(Version, (job.condition_id, job.version)) is None:
        return f"It made version {job.version}, which has since been deleted."
    active = conditions.get(session, job.condition_id).active_version == job.version
    if active == job.activated:
        return job.message
    since = "was activated later" if active else "is no longer in use"
    return f"It made version {job.version}, which {since}."


def _held(session: Session, attempt: Attempt) -> Job | None:
    job = session.get(Job, attempt.job_id, with_for_update=True)
    return job if job and job.state == "running" and job.attempt == attempt.number else None


def _end(job: Job, state: JobState, message: str | None) -> None:
    """A job that has made its version has succeeded, whatever happens to it afterwards."""
    if job.version is not None:
        state, message, job.progress = "succeeded", job.message, 1.0
    job.state, job.stage, job.message, job.finished_at = state, state, message, now()
