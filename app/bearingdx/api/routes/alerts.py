"""/alerts"""

from typing import Literal

from fastapi import APIRouter

from bearingdx.api.dependencies import Paging, TheService
from bearingdx.monitoring.episodes import shown
from bearingdx.schemas.assets import Acknowledgement, Closing
from bearingdx.schemas.base import Page
from bearingdx.schemas.monitoring import Alert, AlertKind, AlertState
from bearingdx.services.alerts import acknowledge, close
from bearingdx.store.history import alerts

router = APIRouter(prefix="/alerts", tags=["alerts"])


@router.get("")
def list_alerts(
    service: TheService,
    paging: Paging,
    asset: str | None = None,
    state: AlertState | Literal["unclosed"] | None = None,
    kind: AlertKind | None = None,
) -> Page[Alert]:
    """Newest first, by `opened_at`."""
    with service.upkeep.caught_up(asset or None) as session:
        return paging.of(session, alerts.newest_first(asset, state, kind), lambda rows: shown(session, rows))


@router.get("/{alert}")
def get_alert(service: TheService, alert: str) -> Alert:
    with service.upkeep.caught_up() as session:
        return shown(session, [alerts.get(session, alert)])[0]


@router.post("/{alert}/acknowledge")
def acknowledge_alert(service: TheService, alert: str, given: Acknowledgement | None = None) -> Alert:
    """Say that someone has seen it. It opens again if its severity rises."""
    return acknowledge(service, alert, given or Acknowledgement())


@router.post("/{alert}/close")
def close_alert(service: TheService, alert: str, given: Closing | None = None) -> Alert:
    """Close it. With `found`, its recording becomes a labelled upload of the condition that answered.

    It closes even where no upload can be made. `outcome` then says why. Close it again to add to the finding,
    or to correct it.
    """
    return close(service, alert, given or Closing())
