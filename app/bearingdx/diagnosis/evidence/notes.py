"""What the evidence tells a user beside its finding: what else it could be, and what would help."""

from collections.abc import Iterator

from bearingdx.diagnosis.evidence.naming import SLIP, Doubt, is_mains_line
from bearingdx.diagnosis.evidence.scope import Scope
from bearingdx.diagnosis.evidence.speed import Conclusion
from bearingdx.signal.speed import MOST_HZ

_OTHER_SOURCES: dict[Doubt, str] = {
    "shaft": "lie on a shaft harmonic, so vanes, teeth, a coupling or looseness",
    "mains": "lie on a mains line, so electrical noise",
    "drive": "lie near an even multiple of the speed, so the motor or its drive",
    "tone": "come with a strong tone, so vanes or teeth",
    "rattle": "come in one burst each turn, so unbalance or looseness",
}


def on_scope(scope: Scope, rpm: float | None, confirmed: bool) -> Iterator[str]:
    for cause in dict.fromkeys(scope.missed.values()):
        parts = ", ".join(part for part, its_cause in scope.missed.items() if its_cause == cause)
        yield f"Not checked: {parts}. At this speed {cause}."
    if rpm and rpm < MOST_HZ and not confirmed:
        yield f"{rpm:g} rpm is very slow. If it is the speed in Hz, give rpm {60 * rpm:.0f} ({rpm:g} x 60)."
    elif not scope.stated and 60 * scope.high_hz < MOST_HZ and not confirmed:
        yield "The range is very slow. If it is in Hz, multiply rpm_min and rpm_max by 60."


def on_speed(conclusion: Conclusion, scope: Scope) -> Iterator[str]:
    speed, _, confirmed, rival_hz, part_at_rival = conclusion
    if rival_hz:
        fits = f", where they fit {part_at_rival} damage" if part_at_rival else ""
        advice = "If it varies, give rpm_min and rpm_max." if scope.stated else "A measured rpm would help."
        yield (
            f"The lines suggest a shaft at {60 * rival_hz:.0f} rpm{fits}. "
            f"Unless that is a belt or another shaft, check the speed. {advice}"
        )
    elif not confirmed:
        advice = "" if scope.stated else " A measured rpm would help."
        yield f"The shaft's own lines are not clear enough to confirm the speed.{advice}"
    hidden = [each.part for each in scope.targets if is_mains_line(each.order * speed.shaft.hz, 0)]
    if hidden and speed.low_hz == speed.high_hz and not conclusion.found:
        yield f"Mains noise could hide the fault frequency of: {', '.join(dict.fromkeys(hidden))}."


def on_finding(conclusion: Conclusion, has_bearing: bool) -> Iterator[str]:
    if conclusion.rival_hz or not any(each.clear or each.suspect for each in conclusion.readings[:1]):
        return
    (first, *others), shaft_hz = conclusion.readings, conclusion.shaft_hz
    impacts = f"The impacts at {first.pattern.hz:.1f} Hz ({first.pattern.hz / shaft_hz:.2f} x shaft speed)"
    if first.doubt:
        yield (
            f"{impacts} {_OTHER_SOURCES[first.doubt]} could cause them as well as a bearing. "
            "A longer recording, or one at another load, may tell which."
        )
    if not first.clear:
        return
    parts, fit = " or ".join(dict.fromkeys(each.part for each in first.fits)), first.fit
    if not has_bearing and first.part:
        yield "Sidebands at the shaft's speed show the inner race. Give the designation to confirm it."
    elif not has_bearing:
        yield "Give the bearing's designation to learn which part is damaged."
    elif not parts:
        yield (
            f"{impacts} fit no part of the bearing given. Check the bearing and the speed, "
            "and look at the neighbouring bearings."
        )
    elif fit is None:
        yield f"{impacts} could be {parts} damage, but their sidebands do not confirm it."
    elif fit.offset > SLIP:
        yield f"{impacts} are {fit.offset:.1%} off the {fit.part} order. The bearing may be slipping."
    if fit and fit.variant.extremes:
        yield f"The orders of {fit.variant.name} are estimated from its size. Its maker has the exact ones."
    for each in others:
        if each.clear:
            fits = f", which fit {each.part} damage" if each.part else ""
            yield f"There are also impacts at {each.pattern.hz / shaft_hz:.2f} x shaft speed{fits}."
