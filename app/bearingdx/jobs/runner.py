"""Taking one job from queued to finished, through crashes of its child and outages of the database."""

import logging
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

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
            while attempt := self._write(lambda session: jobs.take_up(session, job_id)):
                log.info("Job %s, for %s: attempt %d starts.", job_id, attempt.condition_id, attempt.number)
                if not self._crashes(attempt):
                    return
        finally:
            CALLER.reset(token)

    def _crashes(self, attempt: jobs.Attempt) -> bool:
        try:
            self._adapt(attempt)
        except Stopping:
            with suppress(Unavailable), self.store.write() as session:
                jobs.hand_back(session, attempt)
            raise
        except Exception as error:
            return self._note(attempt, error)
        return False

    def _note(self, attempt: jobs.Attempt, error: Exception) -> bool:
        """Record what went wrong, and say whether to try again."""
        expected = isinstance(error, BearingdxError | child.Crashed | OSError)
        log.warning("Job %s: %s", attempt.job_id, error, exc_info=None if expected else error)
        cause = str(error) if expected else f"{type(error).__name__} in the worker, whose log has more."
        if isinstance(error, OSError):  # numpy reports a full disk only as a count of what it wrote.
            cause = f"The worker could not use its disk, which may be full: {error.strerror or error}."
        if isinstance(error, BearingdxError) and not isinstance(error, Unavailable):
            self._write(lambda session: jobs.fail(session, attempt, cause))
            return False
        return self._write(lambda session: jobs.note_crash(session, attempt, cause))

    def _adapt(self, attempt: jobs.Attempt) -> None:
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as root:
            folder = JobFolder(Path(root))
            fill(folder, self.store, attempt.job_id)
            if not child.train(folder, lambda progress: self._go_on(attempt, progress)):
                return
            report = Report.model_validate_json(folder.report.read_bytes())
            activated = self._write(lambda session: jobs.publish(session, attempt, folder.result, report))
        if activated:
            routes.let_all_follow()
        self._write(lambda session: jobs.succeed(session, attempt))
        log.info("Job %s has ended.", attempt.job_id)

    def _go_on(self, attempt: jobs.Attempt, progress: Progress) -> bool:
        if self.stopping.is_set():
            raise Stopping
        try:
            with self.store.write() as session:
                return jobs.note_progress(session, attempt, progress.done, progress.stage)
        except Unavailable:
            return True

    def _write(self, change: Callable[[Session], Result]) -> Result:
        """Make the change in a transaction of its own, waiting for as long as the database is away."""
        while True:
            try:
                with self.store.write() as session:
                    return change(session)
            except Unavailable as error:
                log.warning("%s", error)
                if self.stopping.wait(_RETRY_S):
                    raise Stopping from error
