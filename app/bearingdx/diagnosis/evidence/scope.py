"""What a recording can show, from its length, its sample rate and what is known of its speed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bearingdx.core.bearing import DamagedPart, Variant
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.evidence.patterns import HARMONICS
from bearingdx.signal.envelope import MAX_TURNS, middle
from bearingdx.signal.order_tracking import PROFILE_POINTS
from bearingdx.signal.spectra import Doubles
from bearingdx.signal.speed import FEWEST_POOLED_TURNS, FEWEST_TURNS

USUAL_ORDERS = (2.2, 12.0)
"""The races of nearly all bearings strike this often in a turn. Below, belts and other shafts do."""

_USUAL_ORDER = 5.0
_TACHOMETER_POINTS = 32 * (PROFILE_POINTS - 1) + 1


class Target(NamedTuple):
    """A part to look for, with its likeliest order and the range that the order may have."""

    part: DamagedPart
    variant: Variant
    order: float
    low: float
    high: float


class Scope(NamedTuple):
    low_hz: float
    high_hz: float
    """The range of the shaft's frequency. The two are equal where a speed was stated."""
    measured: bool
    """Whether a tachometer gave it."""
    stretch: slice
    targets: list[Target]
    missed: dict[str, str]
    """Each part that cannot be looked for, with the cause."""

    @property
    def stated(self) -> bool:
        return self.low_hz == self.high_hz

    @property
    def shaft_hz(self) -> float:
        return self.low_hz if self.stated else math.sqrt(self.low_hz * self.high_hz)

    @property
    def searchable(self) -> bool:
        """A search for the cage alone says nothing of the races, unless only the cage was asked for."""
        return not self.missed or any(each.order > 1 for each in self.targets)


def scope_of(recording: Recording, variants: Sequence[Variant], captures: int) -> Scope | None:
    """None where nothing is known of the speed, or the machine is at rest."""
    rate_hz, points, rpm = recording.known_rate_hz, len(recording.signal), recording.rpm
    mean_rpm = 0 if recording.rpm_profile is None else float(np.abs(recording.rpm_profile).mean())
    rpm = mean_rpm if rpm is None and mean_rpm else rpm
    low_rpm, high_rpm = (recording.rpm_range or (0, 0)) if rpm is None else (rpm, rpm)
    if not low_rpm:
        return None
    stretch = middle(points, rate_hz, MAX_TURNS * 60 / math.sqrt(low_rpm * high_rpm))
    if (speeds := tachometer(recording, stretch)) is not None:
        low_rpm = high_rpm = low_rpm * float(speeds.mean()) / mean_rpm
    shaft_hz = math.sqrt(low_rpm * high_rpm) / 60
    turns = max(FEWEST_POOLED_TURNS, FEWEST_TURNS / math.sqrt(captures))

    def obstacle(order: float) -> str | None:
        # A range is searched if its top is fast enough. The caller checks again at the speed that it finds.
        seconds = turns / (high_rpm / 60 if order >= 1 else order * shaft_hz)
        if points / rate_hz < seconds:
            return f"the recording is too short: record {seconds:.2g} s or more"
        if (stretch.stop - stretch.start) / rate_hz < 0.9 * seconds:
            return "the sample rate is too high to analyse enough turns, so resample to a lower one"
        if rate_hz < 2 * len(HARMONICS) * max(order, 2) * shaft_hz:
            return "the sample rate is too low to carry four harmonics"
        return None

    targets, missed = [], dict[str, str]()
    for variant in variants:
        for part, order in variant.parts:
            if cause := obstacle(order):
                missed.setdefault(part, cause)
            else:
                targets.append(Target(part, variant, order, *variant.range_of(part)))
    if not variants and (cause := obstacle(_USUAL_ORDER)):
        missed["impacts"] = cause
    return Scope(low_rpm / 60, high_rpm / 60, speeds is not None, stretch, targets, missed)


def tachometer(recording: Recording, stretch: slice) -> Doubles | None:
    """The recording's own speeds at even steps over `stretch`, if it has any."""
    if (profile := recording.rpm_profile) is None:
        return None
    at = np.linspace(stretch.start, stretch.stop - 1, _TACHOMETER_POINTS)
    speeds: Doubles = np.interp(at, np.linspace(0, len(recording.signal) - 1, len(profile)), np.abs(profile))
    return speeds if speeds.any() else None


def top_order(variants: Sequence[Variant]) -> float:
    """Past the last harmonic of the fastest fault; with no bearing, past the third."""
    if orders := [order for each in variants for _, order in each.parts]:
        return (len(HARMONICS) + 0.5) * max(_USUAL_ORDER, *orders)
    return 3.2 * USUAL_ORDERS[1]
