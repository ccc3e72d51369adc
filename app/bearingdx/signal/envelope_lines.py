"""From recordings to the lines of their envelope spectra, with any drift in speed taken out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bearingdx.signal.envelope import Band, Envelopes, Floats, demodulate
from bearingdx.signal.order_tracking import find_speed_profile, resample_by_angle
from bearingdx.signal.shaft import is_on_mains
from bearingdx.signal.spectra import Doubles, Peaks, Spectra, find_peaks, spectra_of

SHARP_TURNS = 96
"""A segment this long, in turns of the shaft, parts a fault's line from a shaft harmonic 1% away."""
_BROAD_TURNS = 24
"""This resolution gathers a line that slip or a tumbling ball has smeared."""
_STEADY = 0.002
"""A tachometer that varies by less is not worth resampling for."""
_PLAIN_HUM = 25.0
"""The significance from which a mains line would mislead order tracking."""
_SMEARED = 0.75
"""A line that follows the shaft is deeper after order tracking. One below this share of before does not."""


class EnvelopeLines(NamedTuple):
    sharp: Peaks
    """Row 0 is the signal's own spectrum, and each other row one band's envelope spectrum."""
    peaks: Peaks
    """The same, followed by the envelopes' at the broad resolution."""
    bands: list[Band]
    rms: list[float]
    """Both of each row of `peaks` but the first."""
    profile: Doubles | None
    """The last capture's speed over its mean, at even steps. None where it was steady."""
    hum: Peaks
    """Its mains lines, as they were before order tracking."""

    def is_smeared_hum(self, hz: float, depth: float) -> bool:
        """Order tracking smears a mains line into shallower ones, which would pass for a fault's."""
        if self.profile is None:
            return False
        near = (hz * self.profile.min() < self.hum.hz) & (self.hum.hz < hz * self.profile.max())
        return bool((near & (self.hum.row > 0) & (depth < _SMEARED * self.hum.amplitude)).any())


def measure_lines(
    captures: Sequence[tuple[Floats, Doubles | None]], sample_rate_hz: float, shaft_hz: float, top_hz: float
) -> EnvelopeLines:
    """The captures' spectra are averaged. Each is a signal of the same length, and any measured speeds."""

    def analyse(signal: Floats) -> tuple[Envelopes, Spectra, Peaks]:
        envelopes = demodulate(signal, sample_rate_hz, top_hz)
        spectra = spectra_of(envelopes.series, envelopes.rate_hz, SHARP_TURNS / shaft_hz, envelopes.transform)
        return envelopes, spectra, find_peaks(spectra)

    powers = []
    for signal, speeds in captures:
        envelopes, spectra, sharp = analyse(signal)
        plain = np.flatnonzero(sharp.significance >= _PLAIN_HUM)
        hum = sharp[plain[is_on_mains(sharp.hz[plain], spectra.width_hz / 4)]]
        if speeds is not None and np.ptp(speeds) > _STEADY * speeds.mean():
            profile: Doubles | None = speeds / speeds.mean()
        else:
            profile = find_speed_profile(envelopes, spectra, shaft_hz, hum.hz)
        if profile is not None:
            envelopes, spectra, sharp = analyse(resample_by_angle(signal, profile))
        powers.append(spectra.power)
    if len(powers) > 1:
        spectra = replace(spectra, power=np.mean(powers, axis=0), averages=len(powers) * spectra.averages)
        sharp = find_peaks(spectra)
    peaks, bands = sharp, envelopes.bands
    if (times := round(shaft_hz / spectra.width_hz / _BROAD_TURNS)) > 1:
        broad = find_peaks(replace(spectra, power=spectra.power[1:]).broadened(times))
        peaks = sharp.followed_by(broad, first_row=1 + len(bands))
    return EnvelopeLines(sharp, peaks, 2 * bands, 2 * envelopes.rms.tolist(), profile, hum)
