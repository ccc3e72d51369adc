"""Adapting, and /jobs."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from bearingdx.api.dependencies import Paging, TheService
from bearingdx.api.routes.conditions import ConditionId
from bearingdx.core.adaptation import Report
from bearingdx.schemas.base import Page
from bearingdx.schemas.conditions import Job, JobSummary, NewJob
from bearingdx.schemas.states import UNFINISHED, JobState
from bearingdx.store import jobs, workers
from bearingdx.store.catalog import conditions
from bearingdx.store.tables import catalog as tables

router = APIRouter(tags=["jobs"])


@router.post("/conditions/{condition}/adapt", status_code=202)
def adapt(service: TheService, condition: ConditionId, response: Response, new: NewJob | None = None) -> Job:
    """Queue a job that makes the condition a new version from its uploads.

    It adapts the condition's model. With no model, or with a bearing and uploads of another machine than the
    model's, it trains on faults simulated over the healthy uploads. It needs the uploads that
    `upload_windows_needed` asks for; or, with method `auto`, only the condition's rpm and the model's source
    recordings. A result that looks worse than what is serving is kept but not activated.
    """
    new = new or NewJob()
    with service.transaction(writes=True) as session:
        job = service.queue.submit(session, condition, new.method, new.seed, new.activate)
        response.headers["Location"] = f"/jobs/{job.id}"
        return shown(session, job)


@router.get("/jobs")
def list_jobs(
    service: TheService, paging: Paging, condition: str | None = None, state: JobState | None = None
) -> Page[JobSummary]:
    """Newest first, without their reports."""
    with service.transaction() as session:
        query = jobs.newest_first(conditions.get(session, condition) if condition else None, state)
        return paging.of(session, query, lambda rows: [_summary(session, each) for each in rows])


@router.get("/jobs/{job}")
def get_job(service: TheService, job: str) -> Job:
    """Once it shows `succeeded` and `activated`, its version answers."""
    with service.transaction() as session:
        return shown(session, jobs.get(session, job))


@router.post("/jobs/{job}/cancel")
def cancel_job(service: TheService, job: str) -> Job:
    """Stop a job that is queued or running. It leaves no version."""
    with service.transaction(writes=True) as session:
        return shown(session, jobs.cancel(session, job))


@router.delete("/jobs/{job}", status_code=204)
def delete_job(service: TheService, job: str) -> None:
    """Forget a job that has ended, with its report. Its version stays."""
    with service.transaction(writes=True) as session:
        jobs.delete(session, job)


def _summary(session: Session, job: tables.Job) -> JobSummary:
    return JobSummary.model_validate(job).model_copy(update={"message": jobs.message_now(session, job)})


def shown(session: Session, job: tables.Job) -> Job:
    fields = dict(_summary(session, job))
    if job.state in UNFINISHED and not workers.alive(session):
        fields["message"] = "No worker that can train is alive. The job goes on when one starts."
    return Job(**fields, report=Report.model_validate_json(job.report_json) if job.report_json else None)
