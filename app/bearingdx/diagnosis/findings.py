"""Examining recordings: the sensor checks, the indicators, the evidence and the classifier's opinion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bearingdx.core.bearing import Bearing
from bearingdx.core.bundle import Description, why_rate_too_low
from bearingdx.core.errors import InvalidInput
from bearingdx.core.recording import Recording, Signal
from bearingdx.core.windows import Framing
from bearingdx.diagnosis import indicators
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.diagnosis.indicators import Levels
from bearingdx.diagnosis.known_lines import discount
from bearingdx.diagnosis.opinion import Opinion, form_opinion, outside_its_range
from bearingdx.diagnosis.sensor import sensor_faults
from bearingdx.diagnosis.units import other_quantity, size_mm_s2
from bearingdx.schemas.diagnosis import Indicators, ModelUsed
from bearingdx.schemas.evidence import Evidence
from bearingdx.signal.speed import FEWEST_TURNS, MOST_HZ, highest_rpm

STOPPED_BELOW_RPM = 1.0
"""A tachometer at rest rarely reads exactly zero."""
IMPULSIVE_KURTOSIS = 6
"""Twice that of Gaussian noise. A signal with more holds impacts, whatever makes them."""
IMPULSIVE_SPECTRAL_KURTOSIS = 7
"""The same for one band: twice what a public gearbox with sound bearings reaches."""

_SAMPLED_WINDOWS = 2
_PLAINLY_NOVEL = 1.3
"""Where a few windows are this far past their limit, which is the widest, the rest are not scored."""


@dataclass(slots=True)
class Findings:
    """All that one recording shows, before anything is decided. An asset's history stores it as JSON."""

    model: ModelUsed
    asked: bool
    """Whether the caller chose the model."""
    sample_rate_hz: float
    sample_rate_assumed: bool
    seconds: float
    bearing: Bearing | None
    channel: str | None
    rpm: float | None
    rpm_range: tuple[float, float] | None
    sensor_fault: str | None
    indicators: Indicators
    evidence: Evidence | None = None
    opinion: Opinion | None = None
    """None where the classifier did not run."""
    windows: int = 0
    levels: Levels | None = None
    """These and the rest are measured only for an asset."""
    tones_hz: tuple[float, ...] = ()
    spectral_kurtosis: float = 0

    @property
    def at_rest(self) -> bool:
        return self.rpm is not None and self.rpm < STOPPED_BELOW_RPM

    @property
    def is_impulsive(self) -> bool:
        return (self.indicators.kurtosis or 0) > IMPULSIVE_KURTOSIS

    @property
    def has_impacts(self) -> bool:
        return self.evidence is not None and self.evidence.impacts

    @property
    def model_applies(self) -> bool:
        return self.asked or not (self.opinion is None or self.opinion.foreign)

    @property
    def best_rpm(self) -> float | None:
        """As the signal confirms it, or else as given."""
        return self.evidence.rpm if self.evidence and self.evidence.rpm_confirmed else self.rpm

    def rpm_for(self, model: Description) -> float | None:
        """The stated speed if the model covers it. Its speeds were stated too, and may be as far off."""
        covered = self.rpm and not outside_its_range(model.calibration, math.inf, self.rpm)
        return self.rpm if covered else self.best_rpm


class Question(NamedTuple):
    classifier: Classifier
    bearing: Bearing | None = None
    """If None, the model's own, where it has one."""
    asked: bool = True
    """False where the default model stands in. It then keeps quiet about a machine that it does not know."""
    for_asset: bool = False


def examine(question: Question, recordings: Sequence[Recording]) -> list[Findings]:
    """The windows of all the recordings are run as one batch. Every refusal is raised here."""
    classifier = question.classifier
    alike = groupby(recordings, lambda each: (len(each.signal), each.sample_rate_hz, each.unit))
    cases = [case for _, each in alike for case in _prepare(question, [*each])]
    windows = cases[0][1] if len(cases) == 1 else np.concatenate([each for _, each in cases])
    if len(windows):
        scores, end, model = classifier.run(windows), 0, classifier.description
        for found, own in cases:
            if count := len(own):
                found.windows, end = count, end + count
                found.opinion = form_opinion(
                    scores[end - count : end], model, found.sample_rate_hz, found.rpm_for(model)
                )
    return [found for found, _ in cases]


def check_upload(recording: Recording, framing: Framing, band_hz: float = 0) -> None:
    """Refuse a recording that would mislead training. `band_hz` is the band that the model relies on."""
    framing.count(recording)
    rate_hz, start = framing.rate_of(recording), "This recording cannot be learnt from."
    if recording.rpm is not None and recording.rpm < STOPPED_BELOW_RPM:
        raise InvalidInput(
            f"{start} The machine is at rest ({recording.rpm:g} rpm). Record again while it runs.",
            field="rpm",
            got="stopped",
            expected="a running machine",
        )
    if fault := sensor_faults(recording.signal[None], rate_hz)[0]:
        raise InvalidInput(f"{start} {fault}", field="signal", got="sensor_fault", expected="a sound sensor")
    if cause := why_rate_too_low(rate_hz, band_hz):
        raise InvalidInput(cause, field="sample_rate_hz", got=rate_hz)


def is_long_enough(recording: Recording) -> bool:
    """Whether it would be searched for impacts with no bearing."""
    rpm, rate_hz = highest_rpm(recording.rpm, recording.rpm_range), recording.sample_rate_hz
    return bool(rate_hz and rpm / 60 * len(recording.signal) / rate_hz >= FEWEST_TURNS)


def evidence_in(recording: Recording, bearing: Bearing | None) -> Evidence | None:
    rpm = highest_rpm(recording.rpm, recording.rpm_range)
    may_be_hz = 0 < rpm < MOST_HZ  # The evidence's notes will say so.
    if bearing is None and not (is_long_enough(recording) or may_be_hz):
        return None
    from bearingdx.diagnosis.evidence import find_evidence  # With SciPy, a fifth of a command's time.

    return find_evidence(recording, bearing)


def add_spectral(found: Findings, signal: Signal, *, for_asset: bool) -> None:
    """Add what is measured in the spectrum. The velocity's band depends on the speed."""
    # SciPy's is four times as quick, but would not repay its import on one short recording.
    rfft = import_module("scipy.fft").rfft if for_asset or found.evidence else np.fft.rfft
    spectrum = indicators.spectrum_of(signal, found.sample_rate_hz, found.indicators.rms, rfft)
    rpm = found.best_rpm or (found.rpm_range and found.rpm_range[0])
    found.indicators = indicators.with_velocity(found.indicators, spectrum, rpm)
    if for_asset:
        found.levels = indicators.levels_of(signal, found.indicators, spectrum, found.seconds)
        found.tones_hz = indicators.tones_hz(spectrum)
        found.spectral_kurtosis = indicators.spectral_kurtosis(signal, found.indicators.rms)


def _prepare(question: Question, recordings: Sequence[Recording]) -> list[tuple[Findings, Signal]]:
    """All but the opinion, with the windows to score, (windows, points).

    The recordings share a length, a rate and a unit. On short ones, a NumPy call costs more than its work.
    """
    classifier, first = question.classifier, recordings[0]
    model, bearing = classifier.description, question.bearing or classifier.description.bearing
    framing, points = model.framing, len(first.signal)
    rate_hz = framing.rate_of(first)
    optional = not question.asked and (question.for_asset or is_long_enough(first))
    count = 0 if optional and points < framing.points_needed(rate_hz) else framing.count(first)
    signals = first.signal[None] if len(recordings) == 1 else np.array([each.signal for each in recordings])
    faults, measured = sensor_faults(signals, rate_hz), indicators.measure(signals, first.unit)
    resampled = framing.resample_each(signals, rate_hz) if count and not question.for_asset else None
    shared = classifier.used, question.asked, rate_hz, first.sample_rate_hz is None, points / rate_hz, bearing
    is_spectral = question.for_asset or size_mm_s2(first.unit)
    is_classified, cases = count and not other_quantity(first.unit), []
    for place, recording in enumerate(recordings):
        rpm, rpm_range = recording.rpm, recording.rpm_range
        found = Findings(*shared, recording.channel, rpm, rpm_range, faults[place], measured[place])
        is_vibration = not (found.sensor_fault or found.at_rest)
        if is_vibration and (rpm or rpm_range):
            complete = recording if first.sample_rate_hz else replace(recording, sample_rate_hz=rate_hz)
            found.evidence = evidence_in(complete, bearing)
            if found.evidence and model.usual_families:
                found.evidence = discount(found.evidence, model.usual_families)
        if is_spectral:
            add_spectral(found, recording.signal, for_asset=question.for_asset)
        if not (is_classified and is_vibration):
            windows = np.empty((0, framing.window), np.float32)
        elif resampled:
            windows = framing.windows_of(resampled[place], found.best_rpm)
        else:
            windows = _unless_foreign(question, recording, found, count)
        cases.append((found, windows))
    return cases


def _unless_foreign(question: Question, recording: Recording, found: Findings, count: int) -> Signal:
    """The recording's windows; or none, where its speed, rate or first windows show another machine."""
    classifier, model = question.classifier, question.classifier.description
    framing, rate_hz, rpm = model.framing, found.sample_rate_hz, found.best_rpm
    none = np.empty((0, framing.window), np.float32)
    if not question.asked and outside_its_range(model.calibration, rate_hz, found.rpm_for(model)):
        return none
    if count > 2 * _SAMPLED_WINDOWS:
        start = recording.signal[: _SAMPLED_WINDOWS * framing.points_needed(rate_hz)]
        scores = classifier.run(framing.cut(replace(recording, signal=start, rpm=rpm)))
        if scores.novelty.min() > _PLAINLY_NOVEL * model.calibration.window_novelty:
            found.opinion = form_opinion(scores, model, rate_hz, found.rpm_for(model))
            found.windows = len(scores.novelty)
            return none
    return framing.cut(replace(recording, rpm=rpm))
