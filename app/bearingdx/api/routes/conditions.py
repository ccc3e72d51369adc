"""/conditions, with their versions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response
from sqlalchemy.orm import Session

from bearingdx.api.dependencies import Paging, TheService
from bearingdx.core.adaptation import MIN_UPLOAD_WINDOWS
from bearingdx.schemas.base import Page
from bearingdx.schemas.conditions import Condition, ConditionChange, NewCondition, Rollback, Version
from bearingdx.store.catalog import conditions, versions
from bearingdx.store.tables import catalog as tables

router = APIRouter(prefix="/conditions")

ConditionId = Annotated[str, Path(examples=["pump-1200"])]
Number = Annotated[int, Path(examples=[1])]


@contextmanager
def opened(
    service: TheService, name: str, *, writes: bool = False
) -> Iterator[tuple[Session, tables.Condition]]:
    """A transaction on one condition. One that writes holds the condition's lock."""
    with service.transaction(writes=writes) as session:
        yield session, conditions.get(session, name, lock=writes)


@router.post("", status_code=201, tags=["conditions"])
def create_condition(service: TheService, new: NewCondition, response: Response) -> Condition:
    """Name an operating point, with a model to adapt, or with a bearing and an rpm to simulate faults for.

    Until a job has made it a version, its model answers for it. With no model, the evidence does.
    """
    response.headers["Location"] = f"/conditions/{quote(new.id)}"
    with service.transaction(writes=True) as session:
        row = conditions.add(session, new.id, new.model, new.rpm, new.sample_rate_hz, new.bearing, new.window)
        return _shown(session, [row])[0]


@router.get("", tags=["conditions"])
def list_conditions(service: TheService, paging: Paging) -> Page[Condition]:
    with service.transaction() as session:
        return paging.of(session, conditions.BY_ID, partial(_shown, session))


@router.get("/{condition}", tags=["conditions"])
def get_condition(service: TheService, condition: ConditionId) -> Condition:
    with opened(service, condition) as (session, row):
        return _shown(session, [row])[0]


@router.patch("/{condition}", tags=["conditions"])
def change_condition(service: TheService, condition: ConditionId, changes: ConditionChange) -> Condition:
    """Correct its fields. Uploads that came without a speed or rate of their own get the new one.

    Its versions stay as they were made, so adapt it again. One that was trained on the faults of another
    bearing is no longer active.
    """
    with opened(service, condition, writes=True) as (session, row):
        row.check_seen(changes.seen.given() if changes.seen else {})
        conditions.change(session, row, changes.given())
        return _shown(session, [row])[0]


@router.delete("/{condition}", status_code=204, tags=["conditions"])
def delete_condition(
    service: TheService,
    condition: ConditionId,
    detach: Annotated[bool, Query(description="Also take it off the assets that name it.")] = False,
) -> None:
    """Delete a condition with its uploads, versions and jobs. A job that is running stops.

    Its `assets` lists those that use it. Without `detach`, each of their measurements says that it is gone.
    """
    with service.transaction(writes=True) as session:
        conditions.delete(session, condition, detach=detach)


@router.get("/{condition}/versions", tags=["versions"])
def list_versions(service: TheService, condition: ConditionId, paging: Paging) -> Page[Version]:
    """Oldest first."""
    with opened(service, condition) as (session, row):
        return paging.of(session, versions.of(row), lambda rows: list(map(Version.model_validate, rows)))


@router.get("/{condition}/versions/{version}", tags=["versions"])
def get_version(service: TheService, condition: ConditionId, version: Number) -> Version:
    with opened(service, condition) as (session, row):
        return Version.model_validate(versions.get(session, row, version))


@router.post("/{condition}/versions/{version}/activate", tags=["versions"])
def activate_version(service: TheService, condition: ConditionId, version: Number) -> Condition:
    """Have this version answer for the condition, even one that its job's checks held back."""
    with opened(service, condition, writes=True) as (session, row):
        versions.activate(session, row, version)
        return _shown(session, [row])[0]


@router.post("/{condition}/rollback", tags=["versions"])
def roll_back(service: TheService, condition: ConditionId, rollback: Rollback | None = None) -> Condition:
    """Go back to the version that was active before this one, and from the first to none."""
    with opened(service, condition, writes=True) as (session, row):
        versions.roll_back(session, row, rollback.from_version if rollback else None)
        return _shown(session, [row])[0]


@router.delete("/{condition}/versions/{version}", status_code=204, tags=["versions"])
def delete_version(service: TheService, condition: ConditionId, version: Number) -> None:
    """Delete a version that is not active. Its number is not used again."""
    with opened(service, condition, writes=True) as (session, row):
        versions.delete(session, row, version)


def _shown(session: Session, rows: Sequence[tables.Condition]) -> list[Condition]:
    assets, active = conditions.assets_by_condition(session), versions.active_descriptions(session, rows)
    return [
        Condition(
            id=each.id,
            model=each.model_name if each.has_model else None,
            rpm=each.rpm,
            sample_rate_hz=each.sample_rate_hz,
            bearing=each.bearing,
            window=(framing := active[each.id].framing if each.id in active else each.framing()).window,
            points_needed=framing.points_needed(each.sample_rate_hz or framing.sample_rate_hz),
            labels=tuple(known.label for known in each.classes),
            uploads=each.upload_count,
            upload_windows=each.upload_windows,
            upload_windows_needed=max(0, MIN_UPLOAD_WINDOWS - each.upload_windows),
            active_version=each.active_version,
            rollback_to=each.earlier_versions[-1] if each.earlier_versions else None,
            assets=tuple(assets.get(each.id, ())),
            created_at=each.created_at,
        )
        for each in rows
    ]
