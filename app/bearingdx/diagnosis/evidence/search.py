"""One search for impacts, from the recording to its `Evidence`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bearingdx.core.bearing import Bearing, Variant, variants_of
from bearingdx.core.family import Family
from bearingdx.core.recording import MAX_RPM, Recording
from bearingdx.diagnosis.evidence import notes
from bearingdx.diagnosis.evidence.naming import HEAVY_SLIP, Reading
from bearingdx.diagnosis.evidence.patterns import THRESHOLD, find_patterns
from bearingdx.diagnosis.evidence.scope import USUAL_ORDERS, Scope, scope_of, tachometer, top_order
from bearingdx.diagnosis.evidence.speed import RPM_ERROR, Conclusion, conclude
from bearingdx.schemas.evidence import Evidence
from bearingdx.signal.envelope_lines import measure_lines
from bearingdx.signal.order_tracking import PROFILE_POINTS
from bearingdx.signal.spectra import Doubles
from bearingdx.signal.speed import MOST_HZ


def find_evidence(recording: Recording, bearing: Bearing | None) -> Evidence | None:
    """None where no speed, and no range of speeds, is known. The recording must have its sample rate."""
    return pool_evidence([recording], bearing)


def pool_evidence(recordings: Sequence[Recording], bearing: Bearing | None) -> Evidence | None:
    """From captures of one point at one speed, whose envelope spectra are averaged.

    The last gives the speed. Any that is shorter than it, or has another sample rate, is left out.
    """
    variants, last = () if bearing is None else variants_of(bearing), recordings[-1]
    rate_hz, points = last.known_rate_hz, len(last.signal)
    alike = [each for each in recordings if each.sample_rate_hz == rate_hz and len(each.signal) >= points]
    if (scope := scope_of(last, variants, len(alike))) is None:
        return None
    seconds, rpm = (scope.stretch.stop - scope.stretch.start) / rate_hz, round(60 * scope.shaft_hz, 2)
    nothing = {"part": None, "score": 0, "threshold": THRESHOLD, "scores": {}, "rpm": rpm, "seconds": seconds}
    nothing |= _of_bearing(variants[0]) if variants else {"orders": None}

    def unsearched(limits: Scope) -> Evidence:
        return Evidence.model_validate(nothing | {"notes": notes.on_scope(limits, last.rpm, confirmed=False)})

    if not scope.searchable:
        return unsearched(scope)

    captures = [(each.signal[scope.stretch], tachometer(each, scope.stretch)) for each in alike]
    lines = measure_lines(captures, rate_hz, scope.shaft_hz, top_order(variants) * scope.high_hz)
    orders, margin = [1, USUAL_ORDERS[1], *(each.order for each in scope.targets)], RPM_ERROR + HEAVY_SLIP
    low_hz, high_hz = min(orders) * scope.low_hz * (1 - margin), max(orders) * scope.high_hz * (1 + margin)
    conclusion = conclude(list(find_patterns(lines, low_hz, high_hz)), lines.sharp, scope)
    evidence = Evidence.model_validate(nothing | _findings(conclusion, scope, lines.profile, last.rpm))

    if not scope.stated:
        at_speed = scope_of(replace(last, rpm=min(max(evidence.rpm, rpm), MAX_RPM)), variants, len(alike))
        if at_speed and not at_speed.searchable:
            return unsearched(at_speed)
    if last.rpm and last.rpm < MOST_HZ and not (evidence.rpm_confirmed or evidence.impacts):
        # If the speed is in Hz, the search was in the wrong place, and shows nothing of the bearing.
        faster = find_evidence(replace(last, rpm=max(60 * last.rpm, MOST_HZ)), bearing)
        if faster and (faster.rpm_confirmed or faster.part):
            return evidence.model_copy(update={"searched": False})
    return evidence


def _findings(
    conclusion: Conclusion, scope: Scope, profile: Doubles | None, given_rpm: float | None
) -> dict[str, Any]:
    """The fields of `Evidence` that a search fills."""
    readings, found, shaft_hz = conclusion.readings, conclusion.found, conclusion.shaft_hz
    deep = [(each.part, round(each.pattern.score, 1)) for each in readings if each.deep]
    fields: dict[str, Any] = {
        "searched": True,
        "impacts": found is not None,
        "score": deep[0][1] if deep else 0,
        "scores": {each.part: dict(reversed(deep)).get(each.part, 0) for each in scope.targets},
        "rpm": round(60 * shaft_hz, 2),
        "rpm_confirmed": conclusion.confirmed,
        "families": [_family(each, shaft_hz) for each in readings],
        "whitened": True,
        "notes": [
            *notes.on_finding(conclusion, bool(scope.targets)),
            *notes.on_scope(scope, given_rpm, conclusion.confirmed),
            *notes.on_speed(conclusion, scope),
        ],
    }
    if profile is not None:
        rpms = 60 * shaft_hz * profile[:: (len(profile) - 1) // (PROFILE_POINTS - 1)]
        fields |= {"drift": round(float(np.ptp(profile)), 4), "rpm_profile": rpms.round(2).tolist()}
    if readings:
        band = readings[0].pattern.band
        fields |= {"band_hz": (round(band.low_hz), round(band.high_hz)), "whitened": band.whitened}
        fields["suspect"] = readings[0].suspect and not found
    if found:
        fit, hz = found.fit, found.pattern.hz
        fields |= {"part": found.part, "order": round(hz / shaft_hz, 3), "fault_hz": round(hz, 3)}
        fields["lines"] = found.pattern.lines(fit.sideband_hz if fit else shaft_hz if found.part else 0)
        fields |= _of_bearing(fit.variant) if fit else {}
    return fields


def _of_bearing(variant: Variant) -> dict[str, Any]:
    return {"orders": variant.orders, "bearing": variant.name, "approximate": bool(variant.extremes)}


def _family(reading: Reading, shaft_hz: float) -> Family:
    pattern = reading.pattern
    return Family(
        order=round(pattern.hz / shaft_hz, 3) or 0.001,
        part=reading.part if reading.clear else None,
        score=round(pattern.score, 1),
        depth=round(pattern.depth, 3),
        rms=float(f"{pattern.rms:.4g}"),
        clear=reading.clear,
    )
