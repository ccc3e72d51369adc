"""A worker: runs one job at a time, posts to the webhook, and requeues the work of dead workers."""

import logging
import shutil
import threading
import time
from contextlib import ExitStack, suppress

import sqlalchemy as sa
from dbos import DBOS

from bearingdx.core.errors import Unavailable
from bearingdx.jobs import queue, webhooks
from bearingdx.jobs.child import can_train
from bearingdx.jobs.runner import Runner, Stopping
from bearingdx.monitoring.episodes import Event, announce
from bearingdx.store import workers
from bearingdx.store.database import Store
from bearingdx.store.tables.access import Repost
from bearingdx.store.tables.history import Alert

_BEATS_PER_TIMEOUT = 5
_POLL_S = 0.5
_POSTS_AT_ONCE = 4
_REPOSTED_AT_ONCE = 200
_PRUNED_AT_ONCE = 500

log = logging.getLogger(__name__)


class Worker:
    """Runs in background threads for the length of a `with` block. A process can have one.

    One that cannot train only posts to the webhook. It sends no heartbeat, which would promise training.
    """

    def __init__(self, store: Store) -> None:
        self._id = workers.new_id()
        self._store = store
        self._queue = queue.JobQueue(store)
        self._dbos = ExitStack()
        self._trains = can_train()
        self._silence_s = store.settings.worker_silence_s
        self._stopping = threading.Event()
        self._busy = threading.Lock()
        self._runner = Runner(store, store.settings.home / "jobs" / self._id, self._stopping)
        self._heartbeat = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)

    def __enter__(self) -> "Worker":
        self._dbos.enter_context(queue.configured(self._store, self._id))

        # The job's row counts crashes and ends it with a reason. Were DBOS to give up first, it would not.
        @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=None)
        def adapt(job_id: str) -> None:
            with self._busy:
                if self._stopping.is_set():
                    raise Stopping
                self._runner.run(job_id)

        @DBOS.workflow(name=queue.WEBHOOK_WORKFLOW)
        def deliver(event_id: str, body: str, attempt: int) -> None:
            if webhooks.post(self._store.settings, event_id, body):
                return
            if attempt == len(webhooks.RETRY_AFTER_S):
                log.error("Event %s is dropped: every post to the webhook failed.", event_id)
                return
            again = queue.delivery(event_id, attempt + 1)
            again["delay_seconds"] = webhooks.RETRY_AFTER_S[attempt]
            DBOS.enqueue_workflow_with_options(again, event_id, body, attempt + 1)

        posts = bool(self._store.settings.webhook_url)
        DBOS.listen_queues([queue.QUEUE] * self._trains + [queue.WEBHOOK_QUEUE] * posts)
        DBOS.launch()
        self._beat()
        DBOS.register_queue(queue.QUEUE, worker_concurrency=1, polling_interval_sec=_POLL_S)
        DBOS.register_queue(
            queue.WEBHOOK_QUEUE, worker_concurrency=_POSTS_AT_ONCE, polling_interval_sec=_POLL_S
        )
        self._heartbeat.start()
        log.info("Worker %s is ready.", self._id)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._heartbeat.join()
        with self._busy:
            pass  # The job that was running has been handed back.
        self._dbos.close()
        with suppress(Unavailable), self._store.write() as session:
            workers.leave(session, self._id)
        shutil.rmtree(self._runner.scratch, ignore_errors=True)

    def _beat(self) -> None:
        if self._trains:
            with self._store.write() as session:
                workers.beat(session, self._id, self._silence_s)

    def _keep_beating(self) -> None:
        trusted_from = 0.0
        while not self._stopping.wait(self._silence_s / _BEATS_PER_TIMEOUT):
            try:
                self._beat()
                if time.monotonic() >= trusted_from:
                    self._recover_from_dead_workers()
                if self._store.settings.webhook_url:
                    self._repost_alerts()
                _prune_finished()
            except Exception as error:
                log.warning("Heartbeat: %s", error, exc_info=not isinstance(error, Unavailable))
                # After an outage every worker looks dead, until it has had time to beat again.
                trusted_from = time.monotonic() + self._silence_s

    def _recover_from_dead_workers(self) -> None:
        # Both lists are made before that of the living, so that a worker that starts now is on neither.
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        folders = list(self._runner.scratch.parent.glob("*"))
        with self._store.read() as session:
            alive = workers.alive(session) | {self._id}
        # A post may be in the hands of a worker that does not beat, so it is first given time to end.
        overdue_ms = 1000 * (time.time() - webhooks.TIMEOUT_S - self._silence_s)
        held = (
            each for each in pending if each.name == queue.WORKFLOW or (each.updated_at or 0) < overdue_ms
        )
        if dead := {each.executor_id for each in held if each.executor_id} - alive:
            log.info("Requeueing the work of %s.", ", ".join(dead))
            DBOS.recover_workflows(list(dead))
        for folder in folders:
            if folder.name not in alive:
                shutil.rmtree(folder, ignore_errors=True)

    def _repost_alerts(self) -> None:
        """Those that a restore has listed, and that are still unclosed."""
        with self._store.read() as session:
            listed = session.scalars(sa.select(Repost.alert_id).limit(_REPOSTED_AT_ONCE)).all()
        if not listed:
            return
        with self._store.write() as session:
            taking = sa.delete(Repost).where(Repost.alert_id.in_(listed)).returning(Repost.alert_id)
            taken = sa.select(Alert).where(Alert.id.in_(session.scalars(taking).all()))
            for alert in session.scalars(taken.where(Alert.closed_at.is_(None))).all():
                event: Event = "alert.acknowledged" if alert.state == "acknowledged" else "alert.opened"
                announce(session, self._queue.notify, event, alert)


def _prune_finished() -> None:
    """Nothing reads a finished workflow: a job has a row of its own, and a post's holds the whole alert."""
    finished = DBOS.list_workflows(
        status=queue.FINISHED, limit=_PRUNED_AT_ONCE, load_input=False, load_output=False
    )
    if finished:
        DBOS.delete_workflows([each.workflow_id for each in finished])
