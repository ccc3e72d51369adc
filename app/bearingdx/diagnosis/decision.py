"""The one decision: from what a recording shows and, for an asset, what is normal there, to a status."""

from datetime import datetime
from typing import NamedTuple

from bearingdx.core.bundle import Part
from bearingdx.diagnosis import reasons as say
from bearingdx.diagnosis.findings import Findings
from bearingdx.diagnosis.indicators import KURTOSIS
from bearingdx.diagnosis.opinion import Opinion
from bearingdx.diagnosis.units import other_quantity
from bearingdx.schemas.diagnosis import Basis, Status
from bearingdx.schemas.monitoring import Zone

LARGE_RISE = 3.0
_RAISED_KURTOSIS = 4
"""Noise has 3. On the public rigs at a wrong rpm, 10 of the 11 suspect recordings above this are damaged."""


class Departure(NamedTuple):
    """The level that has come furthest towards its limit."""

    name: str
    share: float
    """Its rise above the usual, as a share of the rise to its limit. Above 1 departs."""
    times: float
    limit_times: float
    from_other_point: bool = False
    """It was compared with the baseline of another operating point, as its own is still being learnt."""

    @property
    def is_large(self) -> bool:
        return self.name != KURTOSIS and self.share > 1 and self.times >= LARGE_RISE


class Comparison(NamedTuple):
    """A recording beside its asset's baseline, limits and history. Each default objects to nothing."""

    rpm_is_measured: bool = False
    """The speed came with the recording, and is not the asset's nameplate's."""
    share_of_usual: float | None = None
    """The overall level over the baseline's."""
    quiet: bool = False
    """Its level is that of a machine at rest."""
    loud: bool | None = None
    """Its level is that of the running machine. None with no baseline."""
    copy_of: datetime | None = None
    """When the same samples were first measured."""
    departure: Departure | None = None
    zone: Zone | None = None
    acceptable_mm_s: float = 0
    learning: bool = False
    is_paused: bool = False
    """An unclosed alert keeps the baseline from learning."""
    impulsive: str | None = None
    """The figure that shows impacts in the baseline itself."""
    known_to_classifier: bool = False
    """The classifier was made for this asset, or has often found it healthy."""
    damaged: bool = False
    damaged_part: str | None = None
    """Whether an unclosed alert has found bearing damage, and the part if it names one."""
    unscored: bool = False
    """It showed impacts under settings that have since been corrected, and its recording is gone."""


class Verdict(NamedTuple):
    status: Status
    part: Part | None
    basis: Basis
    reasons: tuple[str, ...]
    abnormal: bool = False
    """It counts towards a damage alert, and may not enter a baseline."""


_ALONE = Comparison()


def decide(found: Findings, asset: Comparison | None = None) -> Verdict:
    """The first row that applies decides. docs/diagnosis.md has the same table in words."""
    at, evidence, opinion = asset or _ALONE, found.evidence, found.opinion
    relied_on = opinion if opinion and not opinion.doubts else None
    departure = at.departure if at.departure and at.departure.share > 1 else None

    # Is it a running machine, through a sound sensor?
    if found.at_rest and not (asset and _runs_all_the_same(found, asset, relied_on)):
        return Verdict("stopped", None, "signal", (say.AT_REST.format(rpm=found.rpm),))
    if at.quiet and not found.has_impacts:
        if at.rpm_is_measured:
            words = say.FALLEN.format(rpm=found.rpm, share=at.share_of_usual)
            return Verdict("sensor_fault", None, "baseline", (words,))
        return Verdict("stopped", None, "baseline", (say.QUIET.format(share=at.share_of_usual),))
    if found.sensor_fault:
        return Verdict("sensor_fault", None, "signal", (found.sensor_fault,))
    if at.copy_of:
        return Verdict("sensor_fault", None, "signal", (say.COPY.format(first=at.copy_of),))

    # Is something wrong with it?
    if evidence and evidence.impacts and not (relied_on and _bears_out(relied_on.part, evidence.part)):
        return Verdict("fault", evidence.part, "evidence", say.impacts(found, evidence, at), True)
    if relied_on and relied_on.part != "none":
        told = say.classified(found, relied_on, at) if asset else relied_on.remarks
        return Verdict("fault", relied_on.part, "classifier", told, True)
    if at.zone in ("C", "D"):
        return Verdict("fault", None, "velocity", say.limits_passed(found, at), True)
    if departure and departure.is_large and not (relied_on or at.known_to_classifier):
        return Verdict("fault", None, "baseline", say.changed(found, at), True)
    if departure:
        return Verdict("uncertain", None, "baseline", say.changed(found, at), True)

    # Is there a reason to doubt its health?
    if found.at_rest:
        return Verdict("uncertain", None, "signal", (say.STALE_SPEED.format(rpm=found.rpm),))
    if quantity := other_quantity(found.indicators.unit):
        words = say.NO_ACCELERATION.format(unit=found.indicators.unit, quantity=quantity)
        return Verdict("uncertain", None, "signal", (words,))
    if evidence and evidence.suspect:
        # Vanes or teeth may be learnt as normal. At a wrong speed, though, damage passes for them.
        is_unexplained = not evidence.rpm_confirmed and (found.indicators.kurtosis or 0) > _RAISED_KURTOSIS
        told = say.SUSPECT, *evidence.notes
        return Verdict("uncertain", None, "evidence", told, found.is_impulsive or is_unexplained)
    if at.unscored:
        return Verdict("uncertain", None, "evidence", (say.UNSCORED,))
    if relied_on:
        told = say.sound(found, at) if asset else relied_on.remarks + say.bearing_unused(found)
        return Verdict("healthy", "none", "classifier", told)
    if asset is None:
        return Verdict("uncertain", None, "classifier", say.inconclusive(found))
    if at.damaged:
        return Verdict("uncertain", None, "baseline", say.unhealed(at.damaged_part))
    if at.learning:
        return Verdict("uncertain", None, "baseline", say.learning(found, at))
    if at.impulsive:
        return Verdict("uncertain", None, "baseline", say.impulsive(found, at), True)
    if told := say.implausible(found):
        return Verdict("uncertain", None, "signal", told)
    if at.known_to_classifier and opinion:
        return Verdict("uncertain", None, "classifier", (say.UNLIKE_ITSELF, *opinion.doubts))
    return Verdict("healthy", "none", "baseline", say.sound(found, at))


def _runs_all_the_same(found: Findings, at: Comparison, relied_on: Opinion | None) -> bool:
    """A speed of zero may be stale."""
    if at.loud is not None:
        return at.loud
    is_damaged = found.has_impacts or (relied_on is not None and relied_on.part != "none")
    return not found.sensor_fault and (is_damaged or found.is_impulsive or at.zone not in (None, "A"))


def _bears_out(classified: Part | None, shown: Part | None) -> bool:
    return classified not in ("none", None) and shown in (classified, None)
