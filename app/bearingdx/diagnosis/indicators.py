"""The levels that analysts trend: overall, as velocity, and by octave."""

import math
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.recording import Signal
from bearingdx.diagnosis.units import size_mm_s2
from bearingdx.schemas.diagnosis import Indicators
from bearingdx.signal.welch import welch

Levels = dict[str, float]
"""In decibels, so that a change is a difference: `RMS`, `KURTOSIS`, and each band by its lowest frequency."""

RMS, KURTOSIS = "rms", "kurtosis"

LEVEL_RISE_DB = 6.02
"""A doubling: analysts' usual mark of a real change, and more than changes of load commonly make."""

_VELOCITY_BAND_HZ = (10.0, 1000.0)
_SLOW_RPM, _SLOW_FROM_HZ = 600, 2.0
"""ISO 20816-3 measures the velocity of slower machines from 2 Hz."""
_MAIN_LOBE_BINS = 2

_LOWEST_HZ, _FIRST_OCTAVE_HZ = 10, 125
_USABLE_SHARE_OF_RATE = 0.45
_MIN_LINES = 20
"""A band with fewer lines scatters by decibels from one recording of the same noise to the next."""
_NEGLIGIBLE = 1e-4
"""A band with less than this share of the power is raised to it: its ups and downs mean nothing."""

_STRETCHES = 5
_FRAME, _FEWEST_FRAMES = 32, 64
_HANN = np.sin(np.pi * (np.arange(_FRAME) + 0.5) / _FRAME) ** 2
_PHASES = 2 * np.pi * np.outer(np.arange(2, _FRAME // 2), np.arange(_FRAME)) / _FRAME
_BANDS = (_HANN * np.concatenate([np.cos(_PHASES), np.sin(_PHASES)]) / math.sqrt(_FRAME)).astype(np.float32)
"""A short Fourier transform as a matrix, without the two lowest bins: the real parts, then the imaginary."""

_TONES, _TONES_UP_TO_HZ, _TONE_HEIGHT, _FLOOR_BINS = 6, 500, 20, 32
_MAINS_HZ = np.array([50.0, 60.0])


class Spectrum(NamedTuple):
    bin_hz: float
    power: NDArray[np.floating]
    """Each bin's share of the signal's variance."""

    def bins(self, low_hz: float, high_hz: float) -> slice:
        return slice(math.ceil(low_hz / self.bin_hz), math.ceil(high_hz / self.bin_hz))


def measure(signals: Signal, unit: str | None) -> list[Indicators]:
    """For each of `signals`, (recordings, points). `with_velocity` adds the velocity."""
    # Float64, because fourth powers of raw counts, or of metres, leave float32's range.
    centred, points = signals.astype(np.float64), signals.shape[1]
    centred -= centred.sum(axis=1, keepdims=True) / points
    squares = np.square(centred, out=centred)
    sums = squares.sum(axis=1).tolist(), np.vecdot(squares, squares).tolist(), squares.max(axis=1).tolist()
    return [
        Indicators(
            unit=unit,
            rms=math.sqrt(second / points),
            peak=math.sqrt(largest),
            crest_factor=math.sqrt(largest * points / second) if second else None,
            kurtosis=points * fourth / second**2 if second else None,
            velocity_rms_mm_s=None,
        )
        for second, fourth, largest in zip(*sums, strict=True)
    ]


def spectrum_of(
    signal: Signal, sample_rate_hz: float, rms: float, rfft: Callable[..., Any] = np.fft.rfft
) -> Spectrum:
    """With bins of 1 Hz or less, where the recording is long enough."""
    length = min(len(signal), 1 << max(8, math.ceil(math.log2(sample_rate_hz))))
    return Spectrum(sample_rate_hz / length, welch(_scaled(signal, rms), length, transform=rfft))


def with_velocity(indicators: Indicators, spectrum: Spectrum, rpm: float | None) -> Indicators:
    """Integrated in the spectrum. They stay as they are where the unit or the recording does not allow it."""
    scale, (low_hz, high_hz) = size_mm_s2(indicators.unit), _VELOCITY_BAND_HZ
    bin_hz, shaft_hz = spectrum.bin_hz, (rpm or 0) / 60
    lobe_hz = _MAIN_LOBE_BINS * bin_hz
    if scale is None or bin_hz * len(spectrum.power) < high_hz or bin_hz > low_hz:
        return indicators
    if shaft_hz and shaft_hz - lobe_hz < low_hz:
        if lobe_hz > max(shaft_hz, _SLOW_FROM_HZ):
            return indicators  # The shaft's own line would be lost, and a machine out of balance would pass.
        low_hz = max(lobe_hz, _SLOW_FROM_HZ if 60 * shaft_hz <= _SLOW_RPM else shaft_hz - lobe_hz)
    band = spectrum.bins(low_hz, high_hz + bin_hz / 2)
    hz = np.arange(len(spectrum.power))[band] * bin_hz
    power = spectrum.power[band] / (2 * np.pi * hz) ** 2
    total = float(power.sum())
    near = (np.abs(hz - order * shaft_hz) <= lobe_hz + 0.06 * order * shaft_hz for order in (1, 2))
    orders = [order for order, bins in enumerate(near, 1) if shaft_hz > lobe_hz and power @ bins > total / 2]
    velocity = scale * indicators.rms * math.sqrt(total)
    return indicators.model_copy(
        update={"velocity_rms_mm_s": velocity, "velocity_order": orders[0] if orders else None}
    )


def levels_of(signal: Signal, indicators: Indicators, spectrum: Spectrum, seconds: float) -> Levels:
    levels = {RMS: decibels(indicators.rms), KURTOSIS: decibels(_steady_kurtosis(signal, indicators.rms))}
    top_hz = 2 * _USABLE_SHARE_OF_RATE * spectrum.bin_hz * (len(spectrum.power) - 1)
    low_hz = _LOWEST_HZ
    while low_hz < top_hz:
        high_hz = min(_band_top_hz(low_hz), top_hz)
        if (high_hz - low_hz) * seconds >= _MIN_LINES:
            share = max(float(spectrum.power[spectrum.bins(low_hz, high_hz)].sum()), _NEGLIGIBLE)
            levels[str(low_hz)] = decibels(indicators.rms * math.sqrt(share))
        low_hz = _band_top_hz(low_hz)
    return levels


def spectral_kurtosis(signal: Signal, rms: float) -> float:
    """The highest of 14 bands (Antoni, 2006), which is near 0 for noise. The median over a few stretches.

    It finds impacts that ring in one band, under louder vibration in the others.
    """
    frames = len(signal) // (_STRETCHES * _FRAME)
    if frames < _FEWEST_FRAMES:
        return 0
    parts = _BANDS @ _scaled(signal[: _STRETCHES * frames * _FRAME], rms).reshape(-1, _FRAME).T
    np.square(parts, out=parts)
    # The floor keeps clicks in a band that is all but empty from counting.
    power = (parts[: len(_PHASES)] + parts[len(_PHASES) :] + _NEGLIGIBLE).reshape(-1, _STRETCHES, frames)
    fourth = frames * np.vecdot(power, power) / np.square(power.sum(axis=2))
    return round(float(np.sort(fourth)[:, _STRETCHES // 2].max()) - 2, 2)


def level_in_words(name: str, sample_rate_hz: float = math.inf) -> str:
    if name.isdigit():
        return f"level from {name} to {min(_band_top_hz(int(name)), sample_rate_hz / 2):.0f} Hz"
    return "overall level" if name == RMS else name


def tones_hz(spectrum: Spectrum) -> tuple[float, ...]:
    """The few lines that stand highest over the floor at low frequencies. They move with the speed."""
    blocks = min(int(_TONES_UP_TO_HZ / spectrum.bin_hz), len(spectrum.power)) // _FLOOR_BINS
    if blocks < 3:
        return ()
    power = spectrum.power[: blocks * _FLOOR_BINS].reshape(blocks, -1)
    height = (power / (np.sort(power)[:, _FLOOR_BINS // 2, None] + 1e-20)).ravel()
    flat = power.ravel()
    peaks = 3 + np.flatnonzero((flat[3:-1] > flat[2:-2]) & (flat[3:-1] >= flat[4:]))
    below, above = flat[peaks - 1], flat[peaks + 1]
    hz = (peaks + (above - below) / (below + flat[peaks] + above)) * spectrum.bin_hz
    from_mains_hz = np.abs(hz[:, None] - np.rint(hz[:, None] / _MAINS_HZ) * _MAINS_HZ).min(axis=1)
    heights = height[peaks] * (from_mains_hz > 0.4 * spectrum.bin_hz)
    tallest = np.argsort(-heights)[:_TONES]
    return tuple(np.round(hz[tallest[heights[tallest] >= _TONE_HEIGHT]], 1).tolist())


def decibels(amplitude: float) -> float:
    return round(20 * math.log10(max(amplitude, 1e-45)), 2)


def ratio(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def _steady_kurtosis(signal: Signal, rms: float) -> float:
    """The median over a few stretches. Damage strikes in all of them, and a passing knock in one."""
    points = len(signal) // _STRETCHES
    if points < 2:
        return 3
    squares = _scaled(signal[: _STRETCHES * points], rms).reshape(_STRETCHES, points)
    squares -= squares.mean(axis=1, keepdims=True)
    np.square(squares, out=squares)
    sums = zip(np.vecdot(squares, squares).tolist(), squares.sum(axis=1).tolist(), strict=True)
    return float(median(points * fourth / second**2 if second else 3 for fourth, second in sums))


def _scaled(signal: Signal, rms: float) -> Signal:
    """A copy with a variance of 1, whose powers fit float32 whatever the unit."""
    return signal / np.float32(rms) if rms > 1e-37 else np.zeros_like(signal)


def _band_top_hz(low_hz: int) -> int:
    return max(_FIRST_OCTAVE_HZ, 2 * low_hz)
