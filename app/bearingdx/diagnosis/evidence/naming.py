"""What the patterns of an envelope spectrum mean at a given speed: damage or not, and to which part.

The limits were set with the rigs of docs/evidence.md and simulated machines in view.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bearingdx.core.bearing import USUAL_CAGE_ORDER, DamagedPart, Variant
from bearingdx.diagnosis.evidence.patterns import THRESHOLD, Pattern
from bearingdx.diagnosis.evidence.scope import USUAL_ORDERS, Target
from bearingdx.signal.shaft import MAINS_ERROR, MAINS_HZ, PLAIN_COMB, Shaft

SLIP = 0.02
"""How far a fault frequency usually lies from its nominal order."""
HEAVY_SLIP = 0.045
"""How far it may lie in an unloaded or badly worn bearing."""

# The strength that a finding needs. Sound bearings have lines at their fault frequencies too, but shallow.
AT_A_FAULT_ORDER = 0.85
AT_ANY_ORDER = 1.2
AGAINST_A_DOUBT = 1.5
"""In a crowd of other lines, or where another shaft speed is likelier."""
WITH_A_TONE = 1.8
ON_A_HARMONIC = 2.2
"""A worn bearing may lock to a shaft harmonic, but so do a gear's lines, which are shallower."""

_STANDARD_ERRORS = 1.2
"""With 1, short pieces of the sound public recordings raise twice as many false alarms."""
# The depth of sidebands, as a share of their carrier's.
_MODULATED = 0.2
_STRONGLY_MODULATED = 0.4
_LOAD_ZONE = 0.55
"""A defect that passes in and out of the load zone gives this much; an outer race seldom does."""
_ONE_BURST = 0.96

# A pattern's share of the power of the lines around it.
_CROWDED, _ALONE = 0.45, 0.7

# The significance of a tone at a pattern's frequency.
_RIPPLE_TONE, _VANE_TONE = 50.0, 200.0

_MIN_CAGE_DEPTH, _MIN_CAGE_HEIGHT = 1.2, 30.0
"""A damaged ball also comes in bursts at the cage's rate. Only hard, regular knocks name the cage."""
_LOWEST_INNER_ORDER = 4.3
"""That of a bearing with seven balls."""
_MAINS_LINES_HZ = [each * multiple for each in MAINS_HZ for multiple in (1, 2, 6)]
"""Hum, magnetic pull, and a three-phase rectifier's ripple."""
_DRIVE_ORDERS = [(0.99 * even, 1.06 * even) for even in (2, 4, 6, 8)]
"""On a drive, the last two are at even multiples of the speed, and up to the motor's slip more."""
_SURE_COMB = 3 * PLAIN_COMB
_NARROW_RANGE = 1.2
_RIVAL_CARRIER = 0.7
_MOST_READINGS = 4

Doubt = Literal["shaft", "mains", "tone", "drive", "rattle"]


class Speed(NamedTuple):
    """What is taken to be true of the shaft."""

    shaft: Shaft
    low_hz: float
    high_hz: float
    """The shaft's frequency lies between these two, which are equal where it is known."""


class Fit(NamedTuple):
    part: DamagedPart
    variant: Variant
    offset: float
    """How far outside the part's range of frequencies the pattern lies, as a share of them."""
    shaft_hz: float

    @property
    def sideband_hz(self) -> float:
        cage = self.variant.orders.cage or USUAL_CAGE_ORDER
        return self.shaft_hz * {"inner": 1.0, "ball": cage}.get(self.part, 0.0)


class Reading(NamedTuple):
    pattern: Pattern
    fits: Sequence[Fit]
    """Every part that it could be, the nearest first."""
    doubt: Doubt | None
    """Another source that may have a line at this very frequency."""
    part: DamagedPart | None = None
    deep: bool = False
    """Whether it is as strong as damage makes it."""
    suspect: bool = False
    """Whether it would be a finding but for the doubt."""

    @property
    def clear(self) -> bool:
        return self.deep and self.pattern.score >= THRESHOLD

    @property
    def fit(self) -> Fit | None:
        return next((each for each in self.fits if each.part == self.part), None)

    @property
    def has_sidebands(self) -> bool:
        """Whether its part's own sidebands show, which bears out the speed too."""
        return self.fit is not None and _shows_sidebands(self.pattern, self.fit.sideband_hz, _MODULATED)


def read(patterns: Sequence[Pattern], speed: Speed, targets: Sequence[Target]) -> list[Reading]:
    """One reading for each source of impacts, with the finding first if there is one."""
    shaft, readings = speed.shaft, list[Reading]()
    knock = max((each.strength for each in patterns if abs(each.hz - shaft.hz) < each.width_hz), default=0)
    for pattern in patterns:
        source = next((each for each in readings if _follows_from(each.pattern, pattern, shaft)), None)
        if source and pattern.strength < _RIVAL_CARRIER * source.pattern.strength:
            continue
        reading = _read(pattern, speed, targets, _doubt(pattern, shaft, knock), patterns[0].strength)
        # A sideband may be as strong as its carrier. Then the carrier is the one on a part's order.
        is_new = reading and (not source or _offset(reading) < _offset(source) - SLIP / 2)
        if reading and is_new and not pattern.is_harmonic_of_slower(shaft):
            readings = [each for each in readings if each is not source] + [reading]
    readings.sort(key=lambda each: (each.clear, each.suspect, each.pattern.strength), reverse=True)
    return readings[:_MOST_READINGS]


def is_mains_line(hz: float, error_hz: float) -> bool:
    return any(abs(hz - each) <= error_hz + MAINS_ERROR * each for each in _MAINS_LINES_HZ)


def _read(
    pattern: Pattern, speed: Speed, targets: Sequence[Target], doubt: Doubt | None, strongest: float
) -> Reading | None:
    """None for the lines of the shaft and the mains, and of anything too slow to be a bearing."""
    # Vanes, teeth and the mains modulate smoothly, or repeat exactly, which pre-whitening takes out.
    on_a_line = doubt in ("shaft", "mains", "tone")
    if on_a_line and not (pattern.sharp and (pattern.random or doubt == "tone")):
        return None
    if doubt == "shaft" and pattern.strength < ON_A_HARMONIC:
        return None
    fits = _fits(pattern, speed, targets)
    if not fits and (pattern.hz < USUAL_ORDERS[0] * speed.low_hz or doubt == "mains"):
        return None
    if pattern.strength < AT_A_FAULT_ORDER:
        return Reading(pattern, fits, doubt)

    # In a wide range of speeds, any line fits somewhere.
    placed = bool(fits) and fits[0].offset <= SLIP and speed.high_hz < _NARROW_RANGE * speed.low_hz
    if targets:
        part = _part(pattern, fits, speed.shaft, targets, certain=placed and not on_a_line)
    else:
        may_be_inner = not doubt and pattern.hz >= _LOWEST_INNER_ORDER * speed.shaft.hz
        part = "inner" if may_be_inner and pattern.modulation(speed.shaft.hz, 0) >= _LOAD_ZONE else None
    # Estimated orders span so much that a line among them is little likelier to be the bearing's.
    expected = placed and any(not each.variant.extremes for each in fits)
    deep = _is_deep(pattern, speed.shaft, doubt, expected, strongest)
    if part == "cage":
        deep &= pattern.depth >= _MIN_CAGE_DEPTH and pattern.height >= _MIN_CAGE_HEIGHT
    if doubt in (None, "drive"):
        return Reading(pattern, fits, doubt, part, deep)
    deep &= placed and part is not None and doubt in ("shaft", "tone")
    # A tone is in doubt only at a speed that nothing bears out, and at another it may fit a part.
    matters = pattern.strength >= WITH_A_TONE if doubt == "tone" else bool(fits or not targets)
    return Reading(pattern, fits, doubt, part, deep, matters and not deep and pattern.score >= THRESHOLD)


def _doubt(pattern: Pattern, shaft: Shaft, knock: float) -> Doubt | None:
    """`knock` is the strength of the pattern at the shaft's own frequency."""
    if is_mains_line(pattern.hz, pattern.error_hz):
        return "mains"
    if pattern.is_locked_to(shaft):
        return "shaft"
    if not (shaft.confirmed or shaft.has_tone) and pattern.tone >= _VANE_TONE:
        return "tone"
    knocks = pattern.band.whitened and knock > 0.9 * max(pattern.strength, AGAINST_A_DOUBT)
    if knocks and pattern.modulation(shaft.hz, 0) >= _ONE_BURST:
        return "rattle"
    if shaft.error_hz is not None and any(low < pattern.hz / shaft.hz < high for low, high in _DRIVE_ORDERS):
        return "drive"
    return None


def _is_deep(pattern: Pattern, shaft: Shaft, doubt: Doubt | None, expected: bool, strongest: float) -> bool:
    """Whether it has the strength that a finding needs. It is `expected` on a part's exact order."""
    share, strength = pattern.share(shaft), pattern.whitened_strength if doubt else pattern.strength
    needed = AT_A_FAULT_ORDER if expected else AT_ANY_ORDER
    if share < (_CROWDED if expected else _ALONE):
        # Far stronger impacts leave a crowd of combination lines, and pre-whitening deepens those.
        needed = max(AGAINST_A_DOUBT, strongest / 2)
    if share >= _CROWDED and not (expected and (shaft.confirmed or doubt in ("shaft", "tone"))):
        # The best of many bands looks stronger than it is, by about its standard error.
        strength *= 1 - _STANDARD_ERRORS / math.sqrt(pattern.score)
        # A drive's ripple comes with a tone, near a multiple of the speed, if that is what the comb gave.
        between = shaft.fit >= _SURE_COMB and shaft.gap_hz(pattern.hz) > shaft.hz / 5
        if pattern.tone >= _RIPPLE_TONE and (doubt == "drive" or (share >= _ALONE and not between)):
            needed = max(needed, WITH_A_TONE)
    return strength >= needed


def _fits(pattern: Pattern, speed: Speed, targets: Sequence[Target]) -> list[Fit]:
    """The parts within the usual slip, or else within a heavy one. The nearest first."""
    fits, hz, known = [], pattern.hz, speed.low_hz == speed.high_hz
    for part, variant, order, low, high in targets:
        offset = max(1 - hz / (low * speed.low_hz), hz / (high * speed.high_hz) - 1, 0)
        if offset <= (HEAVY_SLIP if known else SLIP):
            fits.append(Fit(part, variant, offset, speed.shaft.hz if known else hz / order))
    return sorted([each for each in fits if each.offset <= SLIP] or fits, key=lambda each: each.offset)


def _part(
    pattern: Pattern, fits: Sequence[Fit], shaft: Shaft, targets: Sequence[Target], certain: bool
) -> DamagedPart | None:
    """Where the order alone is not `certain`, the sidebands must be the part's own too."""
    if not shaft.confirmed and all(each.part != "inner" for each in fits):
        # At a lower speed than was stated, this may be the inner race. Its sidebands would show that.
        shafts_hz = [pattern.hz / each.order for each in targets if each.part == "inner"]
        if any(_shows_sidebands(pattern, each, _STRONGLY_MODULATED) for each in shafts_hz):
            return None
    # An estimated ball order spans a fifth of itself, so a line may lie in it by chance.
    placed = {each.part for each in fits if certain and not (each.part == "ball" and each.variant.extremes)}
    if len(placed) == 1 and placed == {each.part for each in fits}:
        return placed.pop()
    least = _STRONGLY_MODULATED if pattern.is_locked_to(shaft) else _MODULATED
    spacings = {(each.part, each.sideband_hz) for each in fits}
    parts = {part for part, spacing_hz in spacings if _shows_sidebands(pattern, spacing_hz, least)}
    # An inner race nearly always shows sidebands. A ball may not.
    parts = parts or placed - {"inner"} or {part for part, spacing_hz in spacings if not spacing_hz} or placed
    return parts.pop() if len(parts) == 1 else None


def _shows_sidebands(pattern: Pattern, spacing_hz: float, least: float) -> bool:
    return spacing_hz > 0 and pattern.modulation(spacing_hz, SLIP) >= least


def _follows_from(stronger: Pattern, pattern: Pattern, shaft: Shaft) -> bool:
    """Whether `pattern` starts on a harmonic of `stronger`, or on one of its sidebands."""
    for harmonic in (1, 2, 3, 4):
        apart_hz = abs(pattern.hz - harmonic * stronger.hz)
        slack_hz = 0.75 * max(pattern.width_hz, stronger.width_hz) + harmonic * stronger.error_hz
        if apart_hz <= slack_hz or (apart_hz < 8.5 * shaft.hz and shaft.gap_hz(apart_hz) <= slack_hz):
            return True
    return False


def _offset(reading: Reading) -> float:
    return reading.fit.offset if reading.fit else 1
