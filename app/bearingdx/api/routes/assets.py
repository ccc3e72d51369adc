"""/assets"""

from typing import Annotated, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Depends, Path, Query, Response

from bearingdx.api import spreadsheets
from bearingdx.api.dependencies import OPENS_RECORDINGS, Paging, TheService
from bearingdx.api.routes import jobs
from bearingdx.monitoring import asset_settings, overview
from bearingdx.monitoring.state import TICK
from bearingdx.schemas.assets import AssetChange, AssetPage, NewAsset
from bearingdx.schemas.conditions import Job, NewJob
from bearingdx.schemas.diagnosis import Status
from bearingdx.schemas.monitoring import Asset, History, Measurement, Trend, Waterfall
from bearingdx.schemas.times import Time
from bearingdx.services import history
from bearingdx.services.adapt_asset import adapt_asset as adapt
from bearingdx.store import audit
from bearingdx.store.history import assets, measurements

router = APIRouter(prefix="/assets", tags=["assets"])

AssetId = Annotated[str, Path(examples=["P-101 DE"])]
MeasuredAt = Annotated[Time, Path(examples=["2025-03-01T13:30:00Z"])]
_NPZ = "application/octet-stream"


async def _span(
    asset: AssetId,
    since: Annotated[Time | None, Query(description="The earliest `measured_at` to include.")] = None,
    until: Annotated[Time | None, Query(description="The latest `measured_at` to include.")] = None,
) -> measurements.Span:
    return measurements.Span(asset, since, until)


Span = Annotated[measurements.Span, Depends(_span)]


@router.post("", status_code=201)
def create_asset(service: TheService, new: NewAsset, response: Response) -> Asset:
    """Start to follow a measuring point. Send its recordings to `/diagnose`, with `asset`."""
    with service.transaction(writes=True) as session:
        asset_settings.add(session, asset_settings.new(session, new.id, new.given()))
        response.headers["Location"] = f"/assets/{quote(new.id)}"
        return overview.shown_assets(session, [new.id], service.store.settings.history_days)[0]


@router.get("")
def list_assets(
    service: TheService,
    paging: Paging,
    search: Annotated[
        str, Query(max_length=400, description="Only those with this in their id, description or machine.")
    ] = "",
    show: Annotated[
        Literal["alert", "new", "overdue"] | Status | None,
        Query(description="Only those that `counts` has under this key, or those that are overdue."),
    ] = None,
    machine: str | None = None,
    condition: str | None = None,
) -> AssetPage:
    """Worst first: by severity, then open alerts before acknowledged ones, a source before its echoes."""
    with service.upkeep.caught_up() as session:
        query = overview.assets_of(session, show, machine, condition)
        names, total = overview.find(session, query, search, paging.limit, paging.offset)
        items = overview.shown_assets(session, names, service.store.settings.history_days)
        return AssetPage(items=items, total=total, counts=overview.counts(session))


@router.get("/{asset}")
def get_asset(service: TheService, asset: AssetId) -> Asset:
    with service.upkeep.caught_up(asset) as session:
        return overview.shown_assets(session, [asset], service.store.settings.history_days)[0]


@router.patch("/{asset}")
def change_asset(service: TheService, asset: AssetId, change: AssetChange) -> Asset:
    """A corrected bearing, speed or machine class has the history judged again."""
    with service.transaction(writes=True) as session:
        asset_settings.change(session, asset, change.given(), change.seen.given() if change.seen else None)
    return get_asset(service, asset)


@router.delete("/{asset}", status_code=204)
def delete_asset(service: TheService, asset: AssetId) -> None:
    """Delete an asset with its history and its alerts."""
    with service.store.write() as session:
        asset_settings.delete(session, asset)
    service.upkeep.purge(asset)


@router.delete("/{asset}/baseline", status_code=204)
def reset_baseline(service: TheService, asset: AssetId) -> None:
    """Learn the baseline anew from the measurements to come, as after an overhaul. The history stays."""
    with service.upkeep.timeline(asset) as timeline:
        timeline.reset_baselines()


@router.post("/{asset}/adapt", status_code=202)
def adapt_asset(service: TheService, asset: AssetId, response: Response, new: NewJob | None = None) -> Job:
    """Queue a job that makes the asset its own classifier. It needs the asset's bearing and speed.

    The job lays simulated faults over the baseline's kept recordings, in a condition of the asset's own.
    """
    service.upkeep.catch_up(asset)
    with service.transaction(writes=True) as session:
        job = adapt(service, session, asset, new or NewJob())
        response.headers["Location"] = f"/jobs/{job.id}"
        return jobs.shown(session, job)


@router.get("/{asset}/history")
def get_history(
    service: TheService,
    span: Span,
    paging: Paging,
    before: Annotated[Time | None, Query(description="The `next` of the page before.")] = None,
    kept: Annotated[bool, Query(description="Only those whose recording is kept.")] = False,
) -> History:
    """Newest first. Paging by `before` is as fast on the last page as on the first; `offset` is not."""
    ends = [each for each in (span.until, before and before - TICK) if each]
    with service.upkeep.caught_up(span.asset) as session:
        if span.since or span.until or kept:
            total = measurements.count(session, span, only_kept=kept)
        else:
            total = assets.get(session, span.asset).measurement_count
        page = span._replace(until=min(ends, default=None))
        found = measurements.newest_first(session, page, paging.limit + 1, paging.offset, only_kept=kept)
    items = found[: paging.limit]
    return History(items=items, total=total, next=items[-1].measured_at if len(found) > len(items) else None)


@router.get("/{asset}/history.csv", **spreadsheets.CSV)
def export_history(service: TheService, span: Span, zone: spreadsheets.Zone) -> Response:
    """The whole history, oldest first."""
    with service.upkeep.caught_up(span.asset) as session:
        return spreadsheets.answer(f"{span.asset}.csv", history.COLUMNS, history.rows(session, span), zone)


@router.get("/{asset}/trend")
def get_trend(
    service: TheService,
    span: Span,
    points: Annotated[int, Query(ge=2, le=5000, description="The most points to give.")] = 500,
) -> Trend:
    """The history's levels, fit to plot. A long one is thinned in a way that keeps its peaks."""
    with service.upkeep.caught_up(span.asset) as session:
        return history.trend(session, span, points)


@router.get("/{asset}/waterfall", dependencies=[OPENS_RECORDINGS])
def get_waterfall(
    service: TheService,
    span: Span,
    rows: Annotated[int, Query(ge=1, le=200, description="The most recordings to give.")] = 40,
) -> Waterfall:
    """The envelope spectra of an even choice of the kept recordings, up to the latest."""
    return history.waterfall(service, span, rows)


@router.get("/{asset}/measurements/{measured_at}")
def get_measurement(service: TheService, asset: AssetId, measured_at: MeasuredAt) -> Measurement:
    with service.upkeep.caught_up(asset) as session:
        return measurements.answer_at(session, asset, measured_at)


@router.get(
    "/{asset}/measurements/{measured_at}/recording",
    response_class=Response,
    responses={200: {"content": {_NPZ: {}}}},
    dependencies=[OPENS_RECORDINGS],
)
def get_recording(service: TheService, asset: AssetId, measured_at: MeasuredAt) -> Response:
    """A kept recording as NPZ, with `signal`, `sample_rate_hz` and, where it is known, `rpm`."""
    with service.upkeep.caught_up(asset) as session:
        _, recording = measurements.open_kept(session, asset, measured_at)
    file, speed = spreadsheets.draft(), {"rpm": recording.rpm} if recording.rpm else {}
    np.savez(file, signal=recording.signal, sample_rate_hz=recording.known_rate_hz, **speed)  # type: ignore[arg-type]
    return spreadsheets.download(file, f"{asset} {measured_at:%Y%m%dT%H%M%SZ}.npz", _NPZ)


@router.delete("/{asset}/measurements/{measured_at}", status_code=204)
def delete_measurement(service: TheService, asset: AssetId, measured_at: MeasuredAt) -> None:
    """Delete a wrong measurement. The baseline, the status and the alerts become what they are without it."""
    with service.upkeep.timeline(asset) as timeline:
        measurements.answer_at(timeline.session, asset, measured_at)
        timeline.forget([measured_at])
        timeline.mark_stale(measured_at)
        timeline.replay_if_short()
        audit.record(timeline.session, "delete", f"/assets/{asset}/measurements/{measured_at.isoformat()}")
