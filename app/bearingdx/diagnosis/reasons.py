"""The words for each row of the decision: what was found, then what to do."""

from typing import TYPE_CHECKING

from bearingdx.diagnosis.findings import Findings
from bearingdx.diagnosis.indicators import level_in_words
from bearingdx.diagnosis.known_lines import discounted
from bearingdx.diagnosis.opinion import Opinion, in_words
from bearingdx.schemas.evidence import Evidence
from bearingdx.schemas.monitoring import Check
from bearingdx.signal.speed import FEWEST_POOLED_TURNS, MOST_HZ, highest_rpm

if TYPE_CHECKING:
    from bearingdx.diagnosis.decision import Comparison

Reasons = tuple[str, ...]

AT_REST = "The machine is at rest ({rpm:g} rpm). Record again while it runs."
STALE_SPEED = "The speed reads {rpm:g} rpm, but the machine vibrates as if running. Check the speed signal."
QUIET = (
    "The machine is at rest: the vibration is {share:.1%} of its baseline. "
    "If it was running, check the sensor and its mounting."
)
FALLEN = (
    "The machine runs at {rpm:g} rpm, but the vibration is only {share:.1%} of its baseline. "
    "Check that the sensor is still mounted. After a repair, reset the baseline."
)
COPY = (
    "The samples are the same as those of {first:%Y-%m-%d %H:%M} UTC. "
    "Check whether the logger is sending an old recording again."
)
NO_ACCELERATION = (
    "The unit {unit} is {quantity}, and the model and the evidence need acceleration. "
    "Send the accelerometer's signal before it is integrated."
)
SUSPECT = "The envelope spectrum has strong lines that may or may not be bearing damage."
UNSCORED = (
    "This measurement showed impacts before the asset's settings were changed. "
    "It cannot be checked again, as its recording is no longer kept."
)
UNLIKE_ITSELF = "The levels are normal, but this machine's classifier does not find it healthy."

_MOST_KHZ = 200
"""A sample rate below this may be one in kHz. As one in Hz, it carries no bearing's impacts."""

_GIVE_SPEED = "Give `rpm`, or `rpm_min` and `rpm_max`, so that bearing impacts can be looked for."
_DAMAGE = {"inner": "Inner-race", "outer": "Outer-race", "ball": "Ball", "cage": "Cage", None: "Bearing"}
_AT_ORDER = {
    1: " It is mostly at the shaft speed, which points to unbalance.",
    2: " It is mostly at twice the shaft speed, which points to misalignment.",
    None: "",
}


def impacts(found: Findings, evidence: Evidence, at: "Comparison") -> Reasons:
    opinion, told = found.opinion, [_damage(evidence), *(() if evidence.part else evidence.notes)]
    if opinion and not opinion.doubts and opinion.part not in (None, evidence.part):
        told.append(f"The classifier finds {in_words(opinion.part)} instead. Check `rpm` and `bearing`.")
    return *told, *limits_passed(found, at)


def classified(found: Findings, opinion: Opinion, at: "Comparison") -> Reasons:
    confidence = opinion.probabilities[opinion.label]
    told = f"The classifier finds {in_words(opinion.part)} ({opinion.label}, {confidence:.0%})."
    shown = [_damage(found.evidence)] if found.evidence and found.evidence.impacts else []
    return told, *opinion.remarks, *shown, *limits_passed(found, at)


def limits_passed(found: Findings, at: "Comparison") -> Reasons:
    told, levels = [], found.indicators
    if at.zone in ("C", "D"):
        told.append(
            f"The velocity is {levels.velocity_rms_mm_s:.1f} mm/s, in zone {at.zone} of ISO 20816-3; "
            f"{at.acceptable_mm_s:g} mm/s is acceptable.{_AT_ORDER[levels.velocity_order]}"
        )
    if (rise := at.departure) and rise.share > 1:
        usual = "the baseline of the nearest operating point" if rise.from_other_point else "its baseline"
        told.append(
            f"The {level_in_words(rise.name, found.sample_rate_hz)} is {rise.times:.1f} times {usual}, "
            f"past the limit of {rise.limit_times:.1f} times."
        )
    return (*told, STALE_SPEED.format(rpm=found.rpm)) if found.at_rest else tuple(told)


def changed(found: Findings, at: "Comparison") -> Reasons:
    return (
        *limits_passed(found, at),
        "No damaged part was found. Check the lubrication, load, balance, alignment and mounting. "
        "If the sensor or its gain was changed, reset the baseline.",
        *_to_search(found),
    )


def inconclusive(found: Findings) -> Reasons:
    if found.model_applies and found.opinion:
        return *found.opinion.doubts, *(found.evidence.notes if found.evidence else bearing_unused(found))
    if missing := _to_search(found):
        return "Bearing impacts could not be looked for, and no model knows this machine.", *missing
    return (
        "No bearing impacts were found, but some damage gives none. "
        "To compare this point with its own baseline, create an asset for it.",
        *(found.evidence.notes if found.evidence else ()),
    )


def bearing_unused(found: Findings) -> Reasons:
    return (f"The bearing was not used. {_GIVE_SPEED}",) if found.bearing and not found.evidence else ()


def unhealed(part: str | None) -> Reasons:
    found = f"names a damaged part ({part})" if part else "has found bearing damage"
    return (
        f"This recording shows no damage, but the asset's alert {found}, and damage does not heal. "
        "If the bearing has been replaced or found sound, close the alert.",
    )


def learning(found: Findings, at: "Comparison") -> Reasons:
    return f"No fault was found so far. {_no_baseline(at)}", *_to_search(found)


def impulsive(found: Findings, at: "Comparison") -> Reasons:
    return (
        f"The signal has had impacts since its first measurements ({at.impulsive}), "
        "and their source is unknown.",
        *(_to_search(found) or ("They fit no fault frequency. Check `rpm` and `bearing`.",)),
        "If the machine is sound and knocks by design, close its alert with the finding normal.",
    )


def implausible(found: Findings) -> Reasons:
    """A rate typed in kHz, or a speed in Hz, hides every impact. Steady levels must not then show green."""
    rpm = highest_rpm(found.rpm, found.rpm_range)
    is_slow = 0 < rpm < MOST_HZ and rpm / 60 * found.seconds < FEWEST_POOLED_TURNS
    if (is_slow or found.sample_rate_hz < _MOST_KHZ) and (missing := _to_search(found)):
        return "The levels are normal, but bearing impacts could not be looked for.", *missing
    return ()


def sound(found: Findings, at: "Comparison") -> Reasons:
    missing, known = unchecked(found, at), discounted(found.evidence)
    passed: dict[Check, str] = {
        "impacts": f"no {'new ' if known else ''}bearing impacts were found",
        "level": "the level is normal for this point",
        "velocity": f"the velocity is acceptable ({found.indicators.velocity_rms_mm_s or 0:.1f} mm/s)",
    }
    held = [words for check, words in passed.items() if check not in missing]
    told = [f"Healthy: {', '.join(held) or 'the classifier finds no fault'}."]
    if known:
        told.append(f"{known[0]} If the bearing was not known to be sound then, check `rpm` and `bearing`.")
    if "impacts" in missing:
        told += (
            _to_search(found) if found.evidence else [" ".join(("Not checked: impacts.", *_to_search(found)))]
        )
    if "level" in missing:
        told.append(f"Not checked: the level. {_no_baseline(at)}")
    if "velocity" in missing:
        told.append(
            "Not checked: the velocity. It needs a `unit` of acceleration, such as g, a rate of 2 kHz, "
            "and a few turns of the shaft."
        )
    return tuple(told)


def unchecked(found: Findings, at: "Comparison") -> tuple[Check, ...]:
    made: dict[Check, bool] = {
        "impacts": found.evidence is not None and found.evidence.searched,
        "level": not at.learning,
        "velocity": at.zone is not None,
    }
    return tuple(check for check, is_made in made.items() if not is_made)


def _no_baseline(at: "Comparison") -> str:
    if at.is_paused:
        return "This operating point has no baseline, and none is learnt until the alert is closed."
    return "The baseline for this operating point is still being learnt."


def _damage(evidence: Evidence) -> str:
    at_order = f" ({evidence.order:.2f} x shaft speed)" if evidence.order else ""
    at_hz = f" at {evidence.fault_hz:.1f} Hz{at_order}" if evidence.fault_hz else ""
    return f"{_DAMAGE[evidence.part]} damage: the envelope spectrum shows impacts{at_hz}."


def _to_search(found: Findings) -> Reasons:
    """The next thing that would let impacts be looked for. Nothing where they were."""
    if found.evidence and found.evidence.searched:
        return ()
    if (rate := found.sample_rate_hz) < _MOST_KHZ:
        return (
            f"A sample rate of {rate:g} Hz is too low for bearings. If it is in kHz, give {1000 * rate:g}.",
        )
    if found.evidence:
        return found.evidence.notes
    if found.rpm or found.rpm_range:
        return ("Send a longer recording, of 20 turns of the shaft or more.",)
    return (_GIVE_SPEED,)
