"""Views of an asset's history: a table, a trend, and a waterfall of envelope spectra."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import numpy as np
import orjson
from sqlalchemy.orm import Session

from bearingdx.core.errors import NotFound
from bearingdx.diagnosis.units import conversion
from bearingdx.monitoring.state import STATE
from bearingdx.schemas.monitoring import NOT_RUNNING, SEVERITIES, WORST_FIRST, Measurement, Trend, Waterfall
from bearingdx.serving.service import Service
from bearingdx.store.history import assets, blocks, measurements
from bearingdx.store.history.measurements import Span

COLUMNS = (
    *("asset", "measured_at", "received_at", "status", "part", "basis", "label", "confidence"),
    *("model", "version", "condition", "rpm", "sample_rate_hz", "channel", "unit"),
    *("rms", "peak", "crest_factor", "kurtosis", "velocity_rms_mm_s", "departure"),
    *("evidence_part", "evidence_score", "alert", "reasons"),
    *("severity", "rise_db", "growth_db_per_day", "zone"),
)

_BINS = 400
_HARMONICS = 3.5
_USUAL_ORDER, _USUAL_RPM = 7, 1500
"""For an asset with no bearing, or no speed."""


def rows(session: Session, span: Span) -> Iterator[list[object]]:
    """Oldest first, in the order of `COLUMNS`. In a snapshot, no delete can cut them short."""
    for measured_at, stored in measurements.oldest_first(session, measurements.JSON_OF_ANSWERS, span):
        answer = orjson.loads(stored)
        evidence = answer.get("evidence") or {}
        answer.update(
            answer["indicators"],
            measured_at=measured_at,
            received_at=datetime.fromisoformat(answer["received_at"]),
            model=answer["model"]["name"],
            version=answer["model"]["version"],
            evidence_part=evidence.get("part"),
            evidence_score=evidence.get("score"),
            reasons=" ".join(answer["reasons"]),
        )
        yield list(map(answer.get, COLUMNS))


def trend(session: Session, span: Span, points: int) -> Trend:
    state = STATE.validate_json(assets.get(session, span.asset).state_json)
    unit, found = None if state.has_other_units else state.last_unit, blocks.trend(session, span, points)
    columns = {name: [row[place] for row in found] for place, name in enumerate(blocks.TREND)}
    columns["status"] = [WORST_FIRST[each] for each in columns["status"]]
    columns["severity"] = [SEVERITIES[each] for each in columns["severity"]]
    columns["rms"] = [each * (conversion(state.unit, unit) or 1) for each in columns["rms"]]
    return Trend.model_validate({**columns, "unit": unit})


def waterfall(service: Service, span: Span, most_rows: int) -> Waterfall:
    """All rows are of one band, that of the newest abnormal recording, so that they can be compared.

    One recording is in memory at a time, and no transaction is open while it is worked on.
    """
    from bearingdx.diagnosis.evidence import compact_envelope_spectrum

    shown = Waterfall(frequency_hz=[], measured_at=[], rpm=[], depth=[])
    with service.upkeep.caught_up(span.asset) as session:
        kept = [
            each for each in measurements.kept(session, span) if WORST_FIRST[each.status] not in NOT_RUNNING
        ]
        if not kept:
            return shown
        newest = max(reversed(kept), key=lambda each: each.abnormal)
        model = measurements.answer_at(session, span.asset, newest.measured_at)
    top_hz = _top_hz(model)
    band = model.evidence.model_dump(include={"band_hz", "whitened"}) if model.evidence else {}
    shown.frequency_hz.extend(((np.arange(_BINS) + 0.5) * top_hz / _BINS).round(3).tolist())
    for place in np.unique(np.linspace(len(kept) - 1, 0, min(most_rows, len(kept))).round().astype(int)):
        with suppress(NotFound):
            with service.store.read() as session:
                answer, recording = measurements.open_kept(session, span.asset, kept[place].measured_at)
            evidence, signal = answer.evidence and answer.evidence.model_copy(update=band), recording.signal
            depth = compact_envelope_spectrum(signal, answer.sample_rate_hz, evidence, top_hz, _BINS)
            shown.measured_at.append(answer.measured_at)
            shown.rpm.append(recording.rpm)
            shown.depth.append(depth.astype(float).round(4).tolist())
    return shown


def _top_hz(answer: Measurement) -> float:
    """Past the third harmonic of the fastest fault."""
    evidence = answer.evidence
    orders = [order for _, order in evidence.orders if order] if evidence and evidence.orders else []
    rpm = evidence.rpm if evidence else answer.rpm or _USUAL_RPM
    return _HARMONICS * max(2, *orders or [_USUAL_ORDER]) * rpm / 60
