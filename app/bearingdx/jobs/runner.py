"""Taking one job from queued to finished, through crashes of its child and outages of the database."""

import logging
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from sqlalchemy.orm import Session

from bearingdx.callers import CALLER, Caller
from bearingdx.core.adaptation import Report
from bearingdx.core.errors import BearingdxError, Unavailable
from bearingdx.core.job_folder import JobFolder, Progress
from bearingdx.jobs import child
from bearingdx.jobs.folder import fill
from bearingdx.store import jobs, routes
from bearingdx.store.database import Store

_RETRY_S = 2

Args = TypeVarTuple("Args")
Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Stopping(BaseException):
    """The worker is shutting down. DBOS records only an `Exception`, so this leaves the job on the queue."""


@dataclass(frozen=True)
class Runner:
    store: Store
    scratch: Path
    stopping: threading.Event

    def run(self, job_id: str) -> None:
        """Safe to call again for the same job, here or on another host, at any point."""
        token = CALLER.set(Caller(f"job {job_id}"))
        try:
            while attempt := self._write(jobs.take_up, job_id):
                log.info("Job %s, for %s: attempt %d starts.", job_id, attempt.condition_id, attempt.number)
                if not self._crashes(attempt):
                    return
        finally:
            CALLER.reset(token)

    def _crashes(self, attempt: jobs.Attempt) -> bool:
        """Make the attempt, record what went wrong, and say whether to try again."""
        try:
            self._adapt(attempt)
            return False
        except Stopping:
            with suppress(Unavailable), self.store.write() as session:
                jobs.hand_back(session, attempt)
            raise
        except (child.Crashed, Unavailable) as error:
            cause = str(error)
        except BearingdxError as error:
            log.warning("Job %s: %s", attempt.job_id, error)
            self._write(jobs.finish, attempt, str(error))
            return False
        except OSError as error:  # numpy reports a full disk only as a count of what it wrote.
            cause = f"The worker could not use its disk, which may be full: {error.strerror or error}."
        except Exception as error:
            log.exception("Job %s has crashed.", attempt.job_id)
            cause = f"{type(error).__name__} in the worker, whose log has more."
        log.warning("Job %s: %s", attempt.job_id, cause)
        return self._write(jobs.note_crash, attempt, cause)

    def _adapt(self, attempt: jobs.Attempt) -> None:
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as root:
            folder = JobFolder(Path(root))
            fill(folder, self.store, attempt.job_id)
            if not child.train(folder, lambda progress: self._go_on(attempt, progress)):
                return
            report = Report.model_validate_json(folder.report.read_bytes())
            activated = self._write(jobs.publish, attempt, folder.result, report)
        if activated:
            routes.let_all_follow()
        self._write(jobs.finish, attempt)
        log.info("Job %s has ended.", attempt.job_id)

    def _go_on(self, attempt: jobs.Attempt, progress: Progress) -> bool:
        if self.stopping.is_set():
            raise Stopping
        try:
            with self.store.write() as session:
                return jobs.note_progress(session, attempt, progress.done, progress.stage)
        except Unavailable:
            return True

    def _write(self, change: Callable[[Session, *Args], Result], *args: *Args) -> Result:
        """Make the change in a transaction of its own, waiting for as long as the database is away."""
        while True:
            try:
                with self.store.write() as session:
                    return change(session, *args)
            except Unavailable as error:
                log.warning("%s", error)
                if self.stopping.wait(_RETRY_S):
                    raise Stopping from error
