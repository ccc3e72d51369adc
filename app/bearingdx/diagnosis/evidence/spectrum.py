"""The envelope spectrum behind a finding, to plot."""

import numpy as np

from bearingdx.core.bearing import Variant
from bearingdx.core.recording import Signal
from bearingdx.diagnosis.evidence.patterns import HARMONICS
from bearingdx.diagnosis.evidence.scope import top_order
from bearingdx.schemas.evidence import Evidence
from bearingdx.signal.envelope import MAX_TURNS, Floats, demodulate, middle
from bearingdx.signal.envelope_lines import SHARP_TURNS
from bearingdx.signal.order_tracking import resample_by_angle
from bearingdx.signal.spectra import Doubles, spectra_of

_NONE = Evidence(part=None, score=0, threshold=0, scores={}, rpm=1500, orders=None)


def envelope_spectrum(
    signal: Signal, sample_rate_hz: float, evidence: Evidence | None = None
) -> tuple[Doubles, Floats]:
    """Frequencies in Hz and the depth of modulation at each, in the band that gave `evidence`, for a plot.

    Without evidence or a band, it is that of the whole signal, pre-whitened.
    """
    shown = evidence or _NONE
    shaft_hz = shown.rpm / 60
    stretch = signal[middle(len(signal), sample_rate_hz, shown.seconds or MAX_TURNS / shaft_hz)]
    if len(stretch) < max(64, sample_rate_hz / shaft_hz):
        return np.empty(0), np.empty(0, np.float32)
    if shown.rpm_profile:
        stretch = resample_by_angle(stretch, np.array(shown.rpm_profile))
    top_hz = shaft_hz * top_order([Variant(None, shown.orders)] if shown.orders else [])
    top_hz = max(top_hz, (len(HARMONICS) + 0.5) * (shown.fault_hz or 0))
    envelopes = demodulate(stretch, sample_rate_hz, top_hz)
    low_hz, high_hz = shown.band_hz or (0, sample_rate_hz / 2)
    alike = (each for each in envelopes.bands if each.whitened == (shown.whitened or not shown.band_hz))
    band = min(alike, key=lambda each: abs(each.low_hz - low_hz) + abs(each.high_hz - high_hz))
    series = envelopes.series[band.rows].mean(axis=0, keepdims=True)
    spectra = spectra_of(series, envelopes.rate_hz, SHARP_TURNS / shaft_hz, to_plot=True)
    gain = envelopes.gain(spectra.bin_hz)
    return spectra.frequency_hz[: len(gain)], spectra.amplitude[0, : len(gain)] * gain


def compact_envelope_spectrum(
    signal: Signal, sample_rate_hz: float, evidence: Evidence | None, top_hz: float, bins: int = 400
) -> Floats:
    """A row of a waterfall: the greatest depth in each of `bins` equal steps from 0 to `top_hz`."""
    frequency_hz, depth = envelope_spectrum(signal, sample_rate_hz, evidence)
    if not len(depth):
        return np.zeros(bins, np.float32)
    row = np.interp((np.arange(bins) + 0.5) * top_hz / bins, frequency_hz, depth, right=0).astype(np.float32)
    places = (frequency_hz * bins / top_hz).astype(int)
    np.maximum.at(row, places[places < bins], depth[places < bins])
    return row
