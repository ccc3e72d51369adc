"""Putting a job or a webhook's event on the queue, in the transaction that gives rise to it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.orm import Session

from bearingdx.core.adaptation import AdaptationRequest, check_adaptable, check_simulable
from bearingdx.core.errors import Conflict, Unavailable
from bearingdx.schemas.monitoring import Alert
from bearingdx.schemas.states import UNFINISHED
from bearingdx.store import jobs, workers
from bearingdx.store.catalog import conditions, models
from bearingdx.store.database import Store, advisory_lock
from bearingdx.store.tables.base import now
from bearingdx.store.tables.catalog import Job

if TYPE_CHECKING:
    from dbos import DBOSClient, DBOSConfig, EnqueueOptions

_APPLICATION = "bearingdx"
_VERSION = "1"
"""Fixed, because DBOS gives a job only to workers of the version that queued it."""
QUEUE = "adaptations"
WORKFLOW = "adapt"
WEBHOOK_QUEUE = "webhooks"
WEBHOOK_WORKFLOW = "deliver"
FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
"""The states in which a DBOS workflow never runs again."""


@contextmanager
def configured(store: Store, executor_id: str) -> Iterator[None]:
    """DBOS, set up for this process. Within the block, `DBOS.launch` makes or migrates its tables."""
    from dbos import DBOS, DBOSPortableJSONSerializer

    config: DBOSConfig = {
        "name": _APPLICATION,
        "application_version": _VERSION,
        "executor_id": executor_id,
        "system_database_url": store.engine.url.render_as_string(hide_password=False),
        "serializer": DBOSPortableJSONSerializer(),
        "sys_db_pool_size": 4,
        "log_level": "WARNING",
    }
    with Store(store.settings) as own:  # A pool of its own, which requests cannot use up.
        if own.engine.dialect.name == "postgresql":
            _check_schema(store)
            config["system_database_engine"] = own.engine.execution_options(writes=True)
        DBOS(config=config)
        try:
            yield
        finally:
            DBOS.destroy(destroy_registry=True)


def migrate_queue(store: Store) -> None:
    """Make the queue's tables. A worker does that itself, but an alert may open before any has run."""
    from dbos import DBOS

    # `DBOS.migrate` would open connections of its own, which fail behind a pooler.
    with configured(store, workers.new_id()):
        DBOS.listen_queues([])
        DBOS.launch()


def _check_schema(store: Store) -> None:
    query = """
        SELECT quote_ident(current_user), coalesce(
            has_schema_privilege(to_regnamespace('dbos'), 'USAGE')
                AND (has_schema_privilege(to_regnamespace('dbos'), 'CREATE')
                    OR EXISTS (SELECT FROM pg_tables WHERE schemaname = 'dbos')),
            has_database_privilege(current_database(), 'CREATE'))
    """
    with store.read() as session:
        role, allowed = session.execute(sa.text(query)).one()
    if not allowed:
        raise Unavailable(
            f"The job queue needs the schema dbos, which the role {role} may not create or use. "
            "As the database's owner, run: CREATE SCHEMA IF NOT EXISTS dbos; "
            f"GRANT ALL ON SCHEMA dbos TO {role};"
        )


def count_undelivered(session: Session) -> int:
    """Events that the webhook has not yet taken, and that will be tried again."""
    schema = "dbos" if session.get_bind().dialect.name == "postgresql" else None
    if not sa.inspect(session.connection()).has_table("workflow_status", schema):
        return 0
    workflows = sa.table("workflow_status", sa.column("name"), sa.column("status"), schema=schema)
    unfinished = workflows.c.name == WEBHOOK_WORKFLOW, workflows.c.status.not_in(FINISHED)
    return session.execute(sa.select(sa.func.count()).where(*unfinished)).scalar_one()


def delivery(event_id: str, attempt: int) -> "EnqueueOptions":
    """Each attempt is a workflow of its own, so that none holds a worker's thread while it waits."""
    return _options(WEBHOOK_QUEUE, WEBHOOK_WORKFLOW, f"{event_id}-{attempt}")


def _options(queue: str, name: str, key: str) -> "EnqueueOptions":
    return {"queue_name": queue, "workflow_name": name, "workflow_id": key, "app_version": _VERSION}


class JobQueue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def submit(self, session: Session, condition_id: str, method: str, seed: int, activate: bool) -> Job:
        """Queue an adaptation, or refuse one that could not run."""
        condition = conditions.get(session, condition_id, lock=True)
        if other := session.scalar(jobs.newest_first(condition).where(Job.state.in_(UNFINISHED))):
            raise Conflict(
                f"Job {other.id} is already {other.state} for {condition_id!r}. Wait for it, or cancel it.",
                field="condition",
                got=condition_id,
            )
        request = AdaptationRequest(method=method, rpm=condition.rpm, seed=seed)
        if condition.simulates:
            check_simulable(request, condition.framing(), condition.upload_windows)
        else:
            has_source = models.count_source(session, condition.model_name) > 0
            check_adaptable(request, condition.bundle.description, condition.upload_windows, has_source)
        if not workers.alive(session):
            raise Unavailable(
                "No worker that can train is alive. Run `bearingdx worker` on this database, "
                "from an install that has the `train` extra."
            )
        advisory_lock(session, "queue")
        if jobs.count(session, "queued") >= (limit := self._store.settings.max_queued_jobs):
            raise Unavailable(f"{limit} jobs are queued, which is the limit. Try again later.")
        job = jobs.add(session, condition, request, activate)
        self._client.enqueue_in_transaction(session, _options(QUEUE, WORKFLOW, job.id), job.id)
        return job

    def notify(self, session: Session, event: str, alert: Alert) -> None:
        """Queue a post to the webhook, where one is set."""
        if self._store.settings.webhook_url:
            event_id = uuid.uuid4().hex
            body = to_json({"type": event, "timestamp": now(), "data": alert}).decode()
            self._client.enqueue_in_transaction(session, delivery(event_id, 0), event_id, body, 0)

    @cached_property
    def _client(self) -> "DBOSClient":
        from dbos import DBOSClient, DBOSPortableJSONSerializer

        return DBOSClient(
            system_database_engine=self._store.engine,
            application_name=_APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )
