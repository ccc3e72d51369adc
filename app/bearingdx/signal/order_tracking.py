"""Computed order tracking (Fyfe and Munck, 1997): resampling a signal to even steps of the shaft's angle.

With no tachometer, the speed is found as the warp of time that makes the spectra sparsest, as in the
fan-chirp transform (Weruaga and Kepesi, 2007), and corrected by demodulating the phase of the tallest line.
A warp is the time, from -1 to 1, at even steps of the angle.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from bearingdx.signal.envelope import Envelopes, Floats, Lines, rfft
from bearingdx.signal.spectra import Doubles, Spectra

PROFILE_POINTS = 33

_FEWEST_TURNS = 8
_SAMPLES_A_TURN = 24
_OVERSAMPLING = 4
"""With this, the nearest sample serves in place of interpolation."""
_NOTCH_LINES = 3
_CHANGES = [(0.012, 0), (0, 0.008), (0.025, 0), (0, 0.025)]
_CHANGES += [(slope, 0) for slope in (0.045, 0.07, 0.11, 0.16, 0.22)]
_TRIALS = np.array([(0, 0), *(np.multiply(sign, each) for each in _CHANGES for sign in (1, -1))], np.float32)
"""The changes of speed that are tried first, as a ramp and a bow. One that is partly right shows a gain."""
_FINEST_SLOPE_TURNS = 0.1
_REACH_ORDERS = (0.4, 0.13)
"""How far a line is followed: short of the next shaft harmonic, and less for a faint one."""
_MOST_STEPS, _MOST_DEGREE, _TURNS_A_DEGREE = 4, 5, 12

# Gains in the log of the sparsity.
_LEAST_STEP_GAIN = 0.1
"""A step that gains less would follow the noise of a faint fault."""
_LEAST_GAIN = 0.2
_MOST_LOSS = 0.5
"""One series may hold a neighbouring machine's steady lines, so only this much of its loss counts."""

_NOISE = 14.0
"""Noise has a sparsity of 2, and chance adds up to this much over the root of its points."""
_LEAST_DRIFT = 0.012
"""Segments are short enough to bear less, and a bearing's own slip wanders by as much."""


def find_speed_profile(
    envelopes: Envelopes, spectra: Spectra, shaft_hz: float, hum_hz: Doubles
) -> Doubles | None:
    """The speed over its mean, at `PROFILE_POINTS` even steps in time. None where it is steady.

    `spectra` are those of `envelopes`, and `hum_hz` their mains lines, which do not follow the shaft.
    """
    turns = envelopes.seconds * shaft_hz
    if turns < _FEWEST_TURNS:
        return None
    points = 4 * fft.prev_fast_len(round(_SAMPLES_A_TURN * turns / 4), real=True)
    series = _followed_series(envelopes, spectra, shaft_hz, hum_hz, points)
    trials = _first_trials(points)
    slight = _sparsity(series[1:], trials[:6])
    losses = slight[:, :1] - slight[:, 1:]
    if losses[:, :2].min() > _LEAST_GAIN and losses.sum(axis=0).min() > -_LEAST_STEP_GAIN:
        return None  # The envelopes have lines that the slightest ramp smears, and that no bow sharpens.
    sparsity = _sparsity(series, trials)
    steady = sparsity[:, :1]

    def gain(warped: Floats) -> Floats:
        total: Floats = np.maximum(warped - steady, -_MOST_LOSS).sum(axis=0)
        return total

    gains = gain(sparsity)
    if gains[best := gains.argmax()] < _LEAST_STEP_GAIN:
        return None
    drifting = series[sparsity[:, best] > steady[:, 0]]
    slope = _TRIALS[best, 0]
    warp = _corrected(drifting, _best_ramp(drifting, slope, turns) if slope else trials[best], turns)
    time = warp.astype(float)
    speed = 2 / (points - 1) / np.diff(time)
    profile = np.interp(np.linspace(-1, 1, PROFILE_POINTS), (time[1:] + time[:-1]) / 2, speed)
    is_drift = np.ptp(profile) >= _LEAST_DRIFT and gain(_sparsity(series, warp[None]))[0] >= _LEAST_GAIN
    return profile if is_drift else None


def resample_by_angle(signal: Floats, profile: Doubles) -> Floats:
    """As if the speed had been steady at its mean. `profile` is the speed at even steps, in any unit."""
    knots = np.linspace(0, 1, max(2048, len(profile)))
    speed = np.interp(knots, np.linspace(0, 1, len(profile)), profile)
    angle = np.concatenate([[0], np.cumsum(speed[1:] + speed[:-1])])
    # Interpolating between the samples themselves would modulate the high frequencies.
    peak = np.abs(signal).max() or np.float32(1)  # Or the sums may leave float32's range.
    dense: Floats = fft.irfft(rfft(signal / peak), 2 * len(signal), norm="forward")
    at = np.interp(np.linspace(0, angle[-1], len(signal)), angle, knots * (len(dense) - 2))
    whole = at.astype(np.intp)
    values = dense.take(whole)
    values += (dense[1:].take(whole) - values) * (at - whole).astype(np.float32)
    return np.multiply(values, peak, out=values)


def _followed_series(
    envelopes: Envelopes, spectra: Spectra, shaft_hz: float, hum_hz: Doubles, points: int
) -> Floats:
    """The signal, its most modulated band and its whitened whole, each over its noise floor."""

    def follows_the_shaft(bins: int, bin_hz: float, width_hz: float) -> Floats:
        mask, reach = np.ones(bins, np.float32), round(_NOTCH_LINES * width_hz / bin_hz)
        mask[: 1 + int(shaft_hz / 2 / bin_hz)] = 0
        for place in {round(each / bin_hz) for each in hum_hz.tolist()}:
            mask[max(0, place - reach) : place + reach + 1] = 0
        return mask

    count, seconds = envelopes.count, envelopes.seconds
    power = spectra.power[1 : 1 + count]
    modulation = power @ follows_the_shaft(power.shape[1], spectra.bin_hz, spectra.width_hz)
    series = envelopes.series[[0, 1 + int(modulation.argmax()), 0, 0]]
    envelopes.series[1 + count : 1 + 2 * count].sum(axis=0, out=series[2])
    # The taper keeps the mains' lines from leaking out of their notches.
    series *= np.sin(np.arange(series.shape[1], dtype=np.float32) * (np.pi / series.shape[1]))
    kept = max(1, min(points // 2, int(envelopes.top_hz * seconds)))
    block = min(kept, max(32, round(3 * shaft_hz * seconds)))
    blocks = fft.rfft(series)[:, : kept - kept % block].reshape(len(series), -1, block)
    heights = np.sort(np.abs(blocks))
    # The least floor bounds the height of a clean tone, whose fourth power must fit float32.
    floors = heights[..., block // 2, None] + 1e-4 * heights.max(axis=(1, 2), keepdims=True) + 1e-20
    lines = (blocks * (1 / floors)).reshape(len(series), -1)
    lines *= follows_the_shaft(lines.shape[1], 1 / seconds, 1 / seconds)
    followed: Floats = fft.irfft(lines, _OVERSAMPLING * points)[:3]
    return followed


def _best_ramp(series: Floats, slope: np.float32, turns: float) -> Floats:
    """The sparsest near `slope`, on ever finer grids."""
    step = abs(slope) / 6
    while True:
        slopes = slope + step * np.arange(-2, 3, dtype=np.float32)
        ramps = _ramps(slopes, series.shape[1] // _OVERSAMPLING)
        best = _sparsity(series, ramps).sum(axis=0).argmax()
        slope, step = slopes[best], step / 3
        if step * turns < _FINEST_SLOPE_TURNS:
            return np.asarray(ramps[best])


def _corrected(series: Floats, warp: Floats, turns: float) -> Floats:
    """`warp`, corrected by the wander of the tallest line for as long as that makes the series sparser."""
    reached = _sparsity(series, warp[None]).sum()
    degree = min(_MOST_DEGREE, 1 + int(turns / _TURNS_A_DEGREE))
    for _ in range(_MOST_STEPS):
        lines = fft.rfft(_warped(series, warp))
        row, above_zero = divmod(int(np.abs(lines[:, 1:]).argmax()), lines.shape[1] - 1)
        line = 1 + above_zero
        reaches = {min(line, max(3, int(orders * turns))) for orders in _REACH_ORDERS}
        trials = np.array([_steadying(warp, lines[row], line, each, degree) for each in reaches], np.float32)
        totals = _sparsity(series, trials).sum(axis=0)
        if totals.max() < reached + _LEAST_STEP_GAIN:
            break
        warp, reached = trials[totals.argmax()], totals.max()
    return warp


def _steadying(warp: Floats, lines: Lines, line: int, reach: int, degree: int) -> Doubles:
    """The warp that steadies `line`, from a polynomial fit of its instantaneous frequency."""
    band = fft.ifft(lines[line - reach : line + reach + 1], 8 * reach)
    steps = band[1:] * band[:-1].conj()
    cycles = line - reach + np.angle(steps) * len(band) / (2 * np.pi)
    fit = np.polyfit(np.linspace(-1, 1, len(steps)), cycles, min(degree, reach), w=np.sqrt(np.abs(steps)))
    # The line is faint at both ends, where the fit may run away.
    angle = np.polyval(fit, np.linspace(-1, 1, len(warp))).clip(0.8 * line, 1.2 * line).cumsum()
    return np.asarray(np.interp(np.linspace(angle[0], angle[-1], len(warp)), angle, warp))


def _sparsity(series: Floats, warps: Floats) -> Floats:
    """(series, warps): the log of each spectrum's mean squared power over its squared mean power."""
    points = warps.shape[1]
    power = np.abs(fft.rfft(_warped(series, warps), 2 * points))
    power *= power
    ratio = points * np.vecdot(power, power) / (np.square(power.sum(axis=2)) + 1e-20)
    return np.asarray(np.log(np.maximum(ratio, 2 + _NOISE / points**0.5)), np.float32)


def _warped(series: Floats, warps: Floats) -> Floats:
    nearest: NDArray[np.intp] = ((warps + 1) * (series.shape[1] / 2)).astype(np.intp)
    return series.take(nearest, axis=1, mode="clip")


def _ramps(slopes: Floats, points: int) -> Floats:
    """(slopes, points): the warps of speeds that go evenly from 1 - slope to 1 + slope."""
    angle, slopes = np.linspace(-1, 1, points, dtype=np.float32), slopes[:, None]
    return np.asarray((2 * angle + slopes) / (1 + np.sqrt(1 + slopes * (2 * angle + slopes))), np.float32)


@lru_cache(maxsize=8)
def _first_trials(points: int) -> Floats:
    bow = np.sin(np.linspace(0, 2 * np.pi, points, dtype=np.float32)) / np.pi
    return np.asarray(_ramps(_TRIALS[:, 0], points) + _TRIALS[:, 1:] * bow, np.float32)
