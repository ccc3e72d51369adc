"""Keeping an asset's alerts as its state says they are, telling their echoes, and announcing changes."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session

from bearingdx.monitoring.state import Episode
from bearingdx.schemas import monitoring as answers
from bearingdx.schemas.monitoring import SEVERITIES, AlertKind
from bearingdx.store import audit
from bearingdx.store.history import alerts
from bearingdx.store.tables.base import now
from bearingdx.store.tables.history import Alert, Asset

Event = Literal["alert.opened", "alert.updated", "alert.acknowledged", "alert.closed"]
Notify = Callable[[Session, Event, answers.Alert], None]
Episodes = Mapping[AlertKind, Episode]
Changes = list[tuple[Event, Alert]]
Sources = dict[tuple[str | None, str | None], str]

LONG_PAST = timedelta(days=7)
"""What only older measurements do to an alert is not announced: a history is being loaded."""

_ON_MACHINES = (
    sa.select(Alert.id, Asset.machine, Alert.part)
    .join(Asset, Asset.id == Alert.asset)
    .where(Alert.closed_at.is_(None), Alert.kind == "damage")
    .order_by(Asset.rank, Asset.id)
)


def announce(session: Session, notify: Notify, event: Event, alert: Alert) -> None:
    alert.posted = True
    notify(session, event, shown(session, [alert])[0])


def shown(session: Session, rows: Sequence[Alert]) -> list[answers.Alert]:
    """Echoes are worked out on reading, so that a measurement locks no other asset than its own."""
    sources: Sources = {}
    echoes = {}
    if damaged := [each.asset for each in rows if each.kind == "damage" and each.closed_at is None]:
        machines = sa.select(Asset.machine).where(Asset.id.in_(damaged)).correlate(None)
        for alert, machine, part in session.execute(_ON_MACHINES.where(Asset.machine.in_(machines))).all():
            echoes[alert] = {"echo_of": source_of(alert, machine, part, sources)}
    return [answers.Alert.model_validate(each).model_copy(update=echoes.get(each.id)) for each in rows]


def source_of(name: str, machine: str | None, part: str | None, sources: Sources) -> str | None:
    """The name of the damage that this echoes. Call it worst first: what is no echo joins `sources`.

    Damage echoes the worst on its machine that names the same part, or any where it names none itself.
    """
    if (source := sources.get((machine, part))) is None and machine:
        sources[machine, part] = name
        sources.setdefault((machine, None), name)
    return source


def gist(episodes: Episodes) -> set[tuple[object, ...]]:
    """While this stays the same, the alerts have only been seen again, and `bear_out` is enough."""
    return {
        (each.alert, each.opened_at, each.part, each.severity, each.last_seen_at > now() - LONG_PAST)
        for each in episodes.values()
    }


def bear_out(session: Session, episode: Episode) -> None:
    seen = {"last_seen_at": episode.last_seen_at, "reasons": episode.reasons, "condition": episode.condition}
    session.connection().execute(alerts.UPDATE, {"alert": episode.alert, **seen})


def reconcile(
    session: Session, asset: str, episodes: Episodes, silence: str | None, changes: Changes
) -> bool:
    """Open, update and close alerts, adding to `changes`. Gives whether all that stay are acknowledged."""
    unclosed = {each.kind: each for each in alerts.unclosed(session, [asset])}
    for kind, episode in episodes.items():
        new = Alert(id=episode.alert, asset=asset, kind=kind, state="open", posted=False)
        changes += _update(session, unclosed.setdefault(kind, new), episode)
    for other in unclosed.keys() - episodes.keys():
        if other != "silence":
            changes += _withdraw(session, unclosed.pop(other))
        elif silence is None:
            changes += _close(unclosed.pop(other), "Measurements are arriving again.")
    return {each.state for each in unclosed.values()} == {"acknowledged"}


def _update(session: Session, alert: Alert, episode: Episode) -> Changes:
    severity, episode.alert = SEVERITIES[episode.severity], alert.id
    is_news = (alert.part, alert.severity) != (episode.part, severity) or not alert.posted
    reopens = alert.state == "acknowledged" and episode.severity > SEVERITIES.index(alert.severity)
    alert.part, alert.severity, alert.condition = episode.part, severity, episode.condition
    alert.opened_at, alert.last_seen_at = episode.opened_at, episode.last_seen_at
    alert.reasons = list(episode.reasons)
    session.add(alert)
    if reopens:
        alert.state, alert.acknowledged_at = "open", None
        audit.record(session, "reopen", f"/alerts/{alert.id}", f"Its severity rose to {severity}.")
    if reopens or (is_news and alert.last_seen_at > now() - LONG_PAST):
        return [("alert.updated" if alert.posted else "alert.opened", alert)]
    return []


def _withdraw(session: Session, alert: Alert) -> Changes:
    """One that no person has touched leaves no row, so that the order of arrival leaves no trace."""
    is_touched = alert.state != "open" or alert.note is not None
    if is_touched or alert.posted:
        audit.record(session, "withdraw", f"/alerts/{alert.id}", f"Of the asset {alert.asset}.")
    if not is_touched:
        session.delete(alert)
    return _close(alert, "Withdrawn: the history was judged again, and no longer supports it.")


def _close(alert: Alert, outcome: str) -> Changes:
    alert.state, alert.closed_at, alert.outcome = "closed", now(), outcome
    return [("alert.closed", alert)] if alert.posted else []
