"""An asset's kept recordings: which are kept, and searching them again."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from sqlalchemy.orm import Session

from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording, Signal
from bearingdx.diagnosis.findings import Findings, add_spectral, evidence_in
from bearingdx.monitoring.baseline import FULL_AT
from bearingdx.monitoring.state import Reading
from bearingdx.schemas.evidence import Evidence
from bearingdx.store import bearings
from bearingdx.store.history import measurements
from bearingdx.store.history.assets import Settings
from bearingdx.store.history.measurements import Span, signal_at
from bearingdx.store.history.statements import Row
from bearingdx.store.tables.history import KeptRecording

KEPT_POINTS = 2**20
"""Of a longer recording, the start is kept."""

_LATEST = 8
_THINNED_TO = 0.85
"""Of the cap, so that not every measurement has to make room."""
_FEWEST_POOLED = 3


def thin(session: Session, asset: str, most_bytes: int, reset_at: datetime | None, *, is_stale: bool) -> int:
    """Thin the kept recordings to below the cap. Gives the bytes that they then hold.

    The latest and the newest abnormal one come first. Then the baseline's may take a third of the room, the
    other latest ones a quarter, and an even series through the history the rest.
    """
    rows, room = measurements.kept(session, Span(asset)), _THINNED_TO * most_bytes
    present = [each for each in rows if reset_at is None or each.measured_at > reset_at]
    baseline = [each for each in present if each.taught]
    if is_stale:  # The history may be loading backwards, and its first ones are then yet to be learnt.
        baseline = present[: min(FULL_AT, int(room / 3 / rows[0].size_bytes))]
    newest_abnormal = [each for each in rows if each.abnormal][-1:]
    kept = {rows[-1]}
    for wanted, share in ((newest_abnormal, 1), (baseline, 1 / 3), (rows[-_LATEST:], 1 / 4), (rows, 1)):
        free_bytes = room - sum(each.size_bytes for each in kept)
        kept.update(_thinned([each for each in wanted if each not in kept], min(share * room, free_bytes)))
    measurements.forget(session, KeptRecording, asset, [each.measured_at for each in set(rows) - kept])
    return sum(each.size_bytes for each in kept)


def _thinned(rows: list[Row], most_bytes: float) -> list[Row]:
    """Those go first that leave the shortest gaps, and never two neighbours in one round."""
    while rows and (excess := sum(each.size_bytes for each in rows) - most_bytes) > 0:
        if len(rows) < 3:
            rows = rows[1:]
            continue
        doomed: set[int] = set()
        gaps = {at: rows[at + 1].measured_at - rows[at - 1].measured_at for at in range(1, len(rows) - 1)}
        for at in sorted(gaps, key=gaps.__getitem__)[: len(gaps) // 2 + 1]:
            if excess > 0 and not doomed & {at - 1, at + 1}:
                doomed.add(at)
                excess -= rows[at].size_bytes
        rows = [each for at, each in enumerate(rows) if at not in doomed]
    return rows


def rescore(session: Session, asset: Settings, reading: Reading) -> None:
    """Look for evidence again, where the reading used a bearing or a speed that has been corrected."""
    found = reading.findings
    used = found.bearing, found.rpm, found.rpm_range
    if not reading.own_bearing:
        bearing = None
        with suppress(InvalidInput):  # The user's own bearing of that name may have been deleted since.
            bearing = bearings.resolve(session, asset.bearing)
        if bearing or asset.bearing != reading.asset_bearing:  # Under one name, the orders may have changed.
            found.bearing = bearing
    if not reading.own_speed and asset.speed != reading.asset_speed:
        found.rpm, found.rpm_range = asset.speed
    reading.asset_bearing, reading.asset_speed = asset.bearing, asset.speed
    if used == (found.bearing, found.rpm, found.rpm_range) or found.sensor_fault or found.at_rest:
        return
    had_impacts = reading.pooled or found.has_impacts
    found.evidence = reading.pooled = None
    if (signal := signal_at(session, asset.id, reading.measured_at)) is None:
        reading.superseded = "impacts" if had_impacts else reading.superseded or "none"
        return
    found.evidence = evidence_in(_recording(found, signal), found.bearing)
    if len(signal) < KEPT_POINTS:
        add_spectral(found, signal, for_asset=True)


def pool(
    session: Session, asset: str, reading: Reading, signal: Signal | None, times: Sequence[datetime]
) -> Evidence | None:
    """The impacts that it shows together with the recordings of the times; as stored, if those are gone."""
    from bearingdx.diagnosis.evidence import pool_evidence

    found, own = (
        reading.findings,
        signal_at(session, asset, reading.measured_at) if signal is None else signal,
    )
    others = [kept for each in times if (kept := signal_at(session, asset, each)) is not None]
    if own is None or len(others) < _FEWEST_POOLED - 1:
        return reading.pooled
    pooled = pool_evidence([_recording(found, each) for each in (*others, own)], found.bearing)
    return pooled if pooled and pooled.impacts else None


def _recording(found: Findings, signal: Signal) -> Recording:
    unit = found.indicators.unit
    return Recording(signal, found.sample_rate_hz, found.rpm, unit=unit, rpm_range=found.rpm_range)
