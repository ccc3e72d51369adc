"""The speed at which to read an envelope spectrum, from the shaft's lines and the fault's together."""

from collections.abc import Sequence
from typing import NamedTuple

from bearingdx.diagnosis.evidence.naming import AGAINST_A_DOUBT, SLIP, Fit, Reading, Speed, read
from bearingdx.diagnosis.evidence.patterns import Pattern
from bearingdx.diagnosis.evidence.scope import Scope
from bearingdx.signal.shaft import PLAIN_COMB, Shaft, find_shafts
from bearingdx.signal.spectra import Peaks

RPM_ERROR = 0.085
"""How far from a stated speed the shaft's lines are taken for its own: a motor's slip, and a belt's."""

_RIVAL_SPEEDS = (0.3, 1.3)
"""Where a better comb is looked for, as shares of the stated speed. A drive slows a motor this far."""
_FAR_BETTER = 1.5
_FITS_A_PART = 2.0
"""A speed at which the impacts fit a part is this much likelier than its own lines make it."""
_CLOSE_CALL = 1.3
_STATED_ERROR = 0.001
_MOST_SPEEDS = 3


class Conclusion(NamedTuple):
    speed: Speed
    readings: list[Reading]
    confirmed: bool = False
    rival_hz: float | None = None
    """A shaft whose comb fits far better than `speed` does, or as well and with another part."""
    part_at_rival: str | None = None

    @property
    def found(self) -> Reading | None:
        return self.readings[0] if self.readings and self.readings[0].clear else None

    @property
    def fit(self) -> Fit | None:
        return self.found.fit if self.found else None

    @property
    def fits_closely(self) -> bool:
        return self.fit is not None and self.fit.offset <= SLIP

    @property
    def shaft_hz(self) -> float:
        """Where the shaft shows no lines in its range, the part's order gives the speed."""
        return self.fit.shaft_hz if self.fit and self.speed.shaft.error_hz is None else self.speed.shaft.hz


def conclude(patterns: Sequence[Pattern], peaks: Peaks, scope: Scope) -> Conclusion:
    shafts = find_shafts(peaks, _RIVAL_SPEEDS[0] * scope.low_hz, _RIVAL_SPEEDS[1] * scope.high_hz)
    if scope.stated:
        speed = _near_stated(shafts, scope)
        ours = Conclusion(speed, read(patterns, speed, scope.targets), speed.shaft.confirmed)
    else:
        ours = _in_range(patterns, shafts, scope)
    shaft = ours.speed.shaft
    if not (rival := next((each for each in shafts if _overrules(each, shaft)), None)):
        return ours

    # Either may be the bearing's shaft, so a finding must hold at the rival, and a part at both.
    theirs = read(patterns, Speed(rival, rival.hz, rival.hz), scope.targets)
    own = {each.pattern: each for each in ours.readings}
    kept = [_at_both(own.get(each.pattern), each, shaft.confirmed) for each in theirs]
    kept.sort(key=lambda each: not each.clear)
    part = theirs[0].part if theirs and theirs[0].clear else None
    return Conclusion(ours.speed, kept, False, rival.hz, part)


def _near_stated(shafts: Sequence[Shaft], scope: Scope) -> Speed:
    stated_hz, error = scope.shaft_hz, SLIP if scope.measured else RPM_ERROR
    shaft = next((each for each in shafts if abs(each.hz / stated_hz - 1) <= error), None)
    if shaft is None or (abs(shaft.hz / stated_hz - 1) > SLIP and shaft.fit < PLAIN_COMB):
        shaft = Shaft(stated_hz, _STATED_ERROR * stated_hz)
    if shaft.confirmed or scope.measured:
        return Speed(shaft._replace(confirmed=True), shaft.hz, shaft.hz)
    return Speed(shaft, min(shaft.hz, stated_hz * (1 - SLIP)), max(shaft.hz, stated_hz * (1 + SLIP)))


def _in_range(patterns: Sequence[Pattern], shafts: Sequence[Shaft], scope: Scope) -> Conclusion:
    """The likeliest of the plain combs and, for a shaft that shows no lines, the whole range."""
    inside = [each for each in shafts if scope.low_hz * (1 - SLIP) <= each.hz <= scope.high_hz * (1 + SLIP)]
    plain = [Speed(each, each.hz, each.hz) for each in inside if each.confirmed and each.fit >= PLAIN_COMB]
    unknown = Speed(Shaft(scope.shaft_hz, None, PLAIN_COMB / _FITS_A_PART), scope.low_hz, scope.high_hz)

    def weight(option: Conclusion) -> float:
        return option.speed.shaft.fit * (_FITS_A_PART if option.fits_closely else 1)

    options: list[Conclusion] = []
    for speed in (*plain[:_MOST_SPEEDS], unknown):
        if all(_FITS_A_PART * _CLOSE_CALL * speed.shaft.fit >= weight(each) for each in options):
            options.append(Conclusion(speed, read(patterns, speed, scope.targets)))
    best, *others = sorted(options, key=weight, reverse=True)
    for other in others:
        fit, is_close = other.fit, _CLOSE_CALL * weight(other) > weight(best)
        if fit and is_close and fit.part != (best.fit and best.fit.part):
            unnamed = [each._replace(part=None) for each in best.readings]
            return Conclusion(best.speed, unnamed, False, fit.shaft_hz, fit.part)
    # The comb may be a belt's or a cage's, unless a part bears it out or it stands out with a tone.
    shaft = best.speed.shaft
    unrelated = (each for each in inside if shaft.gap_hz(each.hz) > SLIP * each.hz)
    stands_out = shaft.has_tone and all(shaft.fit >= _FAR_BETTER * each.fit for each in unrelated)
    return best._replace(confirmed=shaft.confirmed and (best.fits_closely or stands_out))


def _overrules(rival: Shaft, shaft: Shaft) -> bool:
    better = rival.fit >= max(PLAIN_COMB, _FAR_BETTER * shaft.fit)
    return better and rival.has_tone and abs(rival.hz / shaft.hz - 1) > SLIP


def _at_both(own: Reading | None, at_rival: Reading, confirmed: bool) -> Reading:
    if own and own.part == at_rival.part and own.part:
        return own._replace(deep=at_rival.deep, suspect=at_rival.suspect)
    if own and not (at_rival.part or at_rival.doubt) and (confirmed or own.has_sidebands):
        return own
    deep = at_rival.deep and at_rival.pattern.strength >= AGAINST_A_DOUBT
    return at_rival._replace(part=None, fits=(), deep=deep)
