"""Measuring assets: complete each recording from its asset, examine it, then judge and store it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

import anyio

from bearingdx.core.bearing import Bearing
from bearingdx.core.errors import InvalidInput, NotFound
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.findings import STOPPED_BELOW_RPM, Question, examine
from bearingdx.monitoring import intake
from bearingdx.monitoring.state import Reading
from bearingdx.monitoring.timeline import Timeline
from bearingdx.schemas.monitoring import Measurement
from bearingdx.serving.routing import completed
from bearingdx.serving.service import Service
from bearingdx.store.history.assets import Settings, own_condition
from bearingdx.store.routes import Route
from bearingdx.store.tables.base import now

_ONE_THREAD_BYTES = 2**18
"""Up to here, the thread that stores recordings also examines them, which saves a twentieth of the time."""


class Asked(NamedTuple):
    """What a request says beside its recordings. Each that is given goes before the asset's own."""

    measured_at: datetime | None = None
    condition: str | None = None
    model: str | None = None
    bearing: Bearing | None = None


class _Changed(Exception):
    """An asset's settings are no longer those that its recording was examined with."""


async def measure(
    service: Service, sent: Sequence[tuple[Settings, Recording]], asked: Asked
) -> list[Measurement]:
    """All are stored or none, and the answers come once that is committed. Give the assets in order of id.

    The settings may be remembered ones. They are checked under the asset's lock, so that the usual
    measurement reads its asset once.
    """
    while True:
        try:
            works = [await _examination(service, asset, recording, asked) for asset, recording in sent]
            arrivals: Iterable[intake.Arrival] = (work() for work in works)
            if (size_bytes := sum(each.signal.nbytes for _, each in sent)) > _ONE_THREAD_BYTES:
                arrivals = await service.workload.run(partial(list, arrivals), size_bytes)
            measurements = await anyio.to_thread.run_sync(_store, service, sent, arrivals, asked.measured_at)
        except (_Changed, InvalidInput, NotFound) as refusal:
            present = [(await service.settings_of(asset.id, fresh=True), each) for asset, each in sent]
            if present == list(sent) and not isinstance(refusal, _Changed):
                raise
            sent = present
        else:
            for each in measurements:
                service.metrics.count_diagnosis(each.model.name, each.status)
            return measurements


def _store(
    service: Service,
    sent: Sequence[tuple[Settings, Recording]],
    arrivals: Iterable[intake.Arrival],
    measured_at: datetime | None,
) -> list[Measurement]:
    arrivals = list(arrivals)  # Before the transaction, which on SQLite holds up every other write.
    with service.store.write() as session:
        timelines = [Timeline(session, asset.id, service.queue.notify) for asset, _ in sent]
        if any(each.settings != asset for each, (asset, _) in zip(timelines, sent, strict=True)):
            raise _Changed
        received_at, most_bytes = now(), service.store.settings.kept_bytes_per_asset
        return [
            intake.take(*each, measured_at, received_at, most_bytes)
            for each in zip(timelines, arrivals, strict=True)
        ]


async def _examination(
    service: Service, asset: Settings, sent: Recording, asked: Asked
) -> Callable[[], intake.Arrival]:
    """The numeric work on a recording, with all its defaults filled in."""
    # A speed of zero may be stale, so the recording is examined all the same, at the asset's own speed.
    says_at_rest = sent.rpm is not None and sent.rpm < STOPPED_BELOW_RPM
    rpm, rpm_range = None if says_at_rest else sent.rpm, sent.rpm_range
    if rpm is None and rpm_range is None:
        rpm, rpm_range = asset.speed
    rate_hz, unit = sent.sample_rate_hz or asset.sample_rate_hz, sent.unit or asset.unit
    recording = replace(sent, sample_rate_hz=rate_hz, rpm=rpm, rpm_range=rpm_range, unit=unit)
    route, remarks = await _route(service, asset, len(sent.signal), sent.rpm if says_at_rest else rpm, asked)
    try:
        bearing = service.routing.bearing(asked.bearing or asset.bearing or route.bearing)
    except InvalidInput as unknown:
        if asked.bearing:
            raise
        bearing, remarks = None, [*remarks, f"The asset's bearing was not used. {unknown}"]
    question = Question(await service.classifier(route), bearing, not route.stands_in, for_asset=True)

    def work() -> intake.Arrival:
        try:
            (found,) = examine(question, [completed(recording, route)])
        except InvalidInput as refusal:  # A machine's file is refused whole, so say whose setting to correct.
            refusal.args = (f"For the asset {asset.id!r}: {refusal}",)
            raise
        if says_at_rest:
            found.rpm = sent.rpm
        reading = Reading(
            found,
            route.condition,
            asset.bearing,
            asset.speed,
            own_bearing=bool(asked.bearing),
            own_speed=sent.rpm is not None or bool(sent.rpm_range),
            own_condition=route.condition is not None and route.condition == own_condition(asset),
            remarks=tuple(remarks),
        )
        return intake.Arrival(reading, sent.signal, intake.digest_of(sent.signal))

    return work


async def _route(
    service: Service, asset: Settings, points: int, rpm: float | None, asked: Asked
) -> tuple[Route, list[str]]:
    """With a remark for each of the asset's names that has been deleted: the watch goes on without it."""
    if asked.condition is not None or asked.model is not None:
        return await service.route(asked.condition, asked.model, points), []
    remarks: list[str] = []

    async def existing(condition: str | None, model: str | None) -> list[Route]:
        with suppress(NotFound, InvalidInput):
            return [await service.route(condition, model)]
        remarks.append(f"The asset names {condition or model!r}, which has been deleted. Change the asset.")
        return []

    routes = [route for name in asset.conditions for route in await existing(name, None)]
    # The asset's own classifier goes first, but only once its job has made it.
    own = own_condition(asset) if routes else None
    if made := [each for each in routes if each.condition == own and not each.stands_in]:
        return made[0], remarks
    routes = [each for each in routes if each.condition != own]
    if not routes and asset.model:
        routes = await existing(None, asset.model)
    if not routes:
        return await service.route(None, None, points), remarks
    if len(routes) > 1 and rpm is None:
        raise InvalidInput(
            f"The asset {asset.id!r} has several conditions, and the nearest by rpm answers. Give `rpm`.",
            field="rpm",
            got="nothing",
            expected="the shaft's speed",
        )
    return min(routes, key=lambda each: abs((each.rpm or 0) - (rpm or 0))), remarks
