"""Prometheus metrics. No label takes its values from a request, so every label set is bounded."""

import os
from collections.abc import Iterator, Sized
from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import product
from typing import Any, get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy.orm import Session

from bearingdx.core.errors import Unavailable
from bearingdx.jobs.queue import count_undelivered
from bearingdx.schemas.monitoring import SEVERITIES, WORST_FIRST, AlertKind
from bearingdx.serving import metric_files
from bearingdx.store import jobs, workers
from bearingdx.store.database import Store
from bearingdx.store.history import assets
from bearingdx.store.tables.base import now
from bearingdx.store.tables.catalog import Job
from bearingdx.store.tables.history import Alert, Asset

_MAX_MODELS = 100
_BUCKETS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self, store: Store, loaded_models: Sized) -> None:
        self._registry = CollectorRegistry()
        if several := metric_files.FOLDER_VARIABLE in os.environ:
            metric_files.reserve_room()
        counted_in = None if several else self._registry
        (MultiProcessCollector if several else ProcessCollector)(registry=self._registry)
        self._registry.register(_State(store, loaded_models))
        requests = Histogram(
            "bearingdx_request_seconds",
            "Time from a request's headers to the end of its answer.",
            ("operation", "code"),
            buckets=_BUCKETS_S,
            registry=counted_in,
        )
        diagnoses = Counter(
            "bearingdx_diagnoses", "Diagnoses given.", ("model", "status"), registry=counted_in
        )
        self._requests, self._diagnoses = cache(requests.labels), cache(diagnoses.labels)
        self._models: set[str] = set()

    def time_request(self, operation: str, code: int, seconds: float) -> None:
        self._requests(operation, code).observe(seconds)

    def count_diagnosis(self, model: str, status: str) -> None:
        if len(self._models) < _MAX_MODELS:
            self._models.add(model)
        self._diagnoses(model if model in self._models else "(other)", status).inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)


class _State(Collector):
    """What is read at each scrape."""

    def __init__(self, store: Store, loaded_models: Sized) -> None:
        self._store = store
        self._loaded_models = loaded_models

    def collect(self) -> Iterator[Gauge]:
        stored: list[Gauge] = []
        with suppress(Unavailable):
            stored = list(self._stored())
        yield from stored
        yield Gauge("bearingdx_database_up", "1 where the database answered.", bool(stored))
        yield Gauge("bearingdx_loaded_models", "Models in this process's memory.", len(self._loaded_models))

    def _stored(self) -> Iterator[Gauge]:
        with self._store.read() as session:
            yield from _jobs(session)
            yield from _plant(session)


def _jobs(session: Session) -> Iterator[Gauge]:
    """From the jobs' rows, since the workers have no port to be scraped on."""
    yield Gauge("bearingdx_workers", "Live workers that can train.", len(workers.alive(session)))
    yield Gauge("bearingdx_jobs_queued", "Jobs that wait for a worker.", jobs.count(session, "queued"))
    yield Gauge("bearingdx_jobs_running", "Jobs that are running.", jobs.count(session, "running"))
    oldest = session.scalar(sa.select(sa.func.min(Job.created_at)).where(Job.state == "queued"))
    waited_s = max(0, (now() - oldest).total_seconds()) if oldest else 0
    yield Gauge("bearingdx_queue_wait_seconds", "How long the oldest queued job has waited.", waited_s)
    gauge = Gauge("bearingdx_jobs_ended_last_day", "Jobs that ended in the last 24 hours.", labels=["state"])
    ended = _counts(session, Job.finished_at > now() - timedelta(1), Job.state)
    for labels in product(("succeeded", "failed", "cancelled")):
        gauge.add_metric(labels, ended.get(labels, 0))
    yield gauge
    last = session.scalar(jobs.newest_first(state="succeeded").limit(1))
    if last and last.started_at and last.finished_at:
        seconds = (last.finished_at - last.started_at).total_seconds()
        yield Gauge("bearingdx_last_job_seconds", "How long the newest job to succeed ran.", seconds)


def _plant(session: Session) -> Iterator[Gauge]:
    """Every series is always there, so that a rule on one sees it fall to zero."""
    gauge = Gauge("bearingdx_assets", "Assets by status and severity.", labels=["status", "severity"])
    live = _counts(session, assets.LIVE, Asset.status, Asset.severity)
    for status, severity in product((*WORST_FIRST, None), SEVERITIES):
        gauge.add_metric([status or "new", severity or "none"], live.get((status, severity), 0))
    yield gauge
    overdue = _counts(session, assets.LIVE & assets.is_overdue())[()]
    yield Gauge("bearingdx_assets_overdue", "Assets that are overdue.", overdue)
    gauge = Gauge("bearingdx_alerts", "Unclosed alerts by kind and state.", labels=["kind", "state"])
    unclosed = _counts(session, Alert.closed_at.is_(None), Alert.kind, Alert.state)
    for labels in product(get_args(AlertKind), ("open", "acknowledged")):
        gauge.add_metric(labels, unclosed.get(labels, 0))
    yield gauge
    posts = count_undelivered(session)
    yield Gauge("bearingdx_webhook_posts_undelivered", "Posts that the webhook has yet to take.", posts)


def _counts(session: Session, where: sa.ColumnElement[bool], *by: Any) -> dict[tuple[Any, ...], int]:
    rows = session.execute(sa.select(sa.func.count(), *by).where(where).group_by(*by))
    return {tuple(labels): count for count, *labels in rows}
