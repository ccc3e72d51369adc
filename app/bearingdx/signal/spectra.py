"""Spectra, and their peaks measured against the noise floor around them."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from bearingdx.signal.envelope import Floats
from bearingdx.signal.welch import Transform, segment_count, welch

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]

MIN_LINE = 5.0
"""The significance from which a peak is a line: noise reaches it at one frequency in 150."""

_FLOOR_WIDTHS = 48
_HANN_BANDWIDTH = 1.5
_NEIGHBOURS = np.array([[-1], [0], [1]])
_ROW_HZ = 1e8
"""Above any frequency, so that one sorted key orders lines by their row and then their frequency."""


@dataclass(frozen=True, eq=False)
class Spectra:
    """Several spectra over the same frequencies."""

    power: Floats
    """(spectra, bins): the square of a steady line's amplitude, at its top."""
    bin_hz: float
    width_hz: float
    """The resolution: the step between independent frequencies."""
    averages: float
    """How many independent values each power is the mean of."""

    @property
    def frequency_hz(self) -> Doubles:
        return np.arange(self.power.shape[1], dtype=np.float64) * self.bin_hz

    @property
    def amplitude(self) -> Floats:
        return np.sqrt(self.power)

    def broadened(self, times: int) -> "Spectra":
        """At a resolution `times` coarser, in which a smeared line is gathered to its whole amplitude."""
        step = round(times * self.width_hz / self.bin_hz / 2)
        sums = _blocks(self.power[:, step // 2 :], step) @ np.ones(step, np.float32)
        power = np.zeros((len(sums), sums.shape[1] - 1), np.float32)
        power[:, 2:] = sums[:, :-3] / 2 + sums[:, 1:-2] + sums[:, 2:-1] / 2
        power *= self.bin_hz / self.width_hz / _HANN_BANDWIDTH
        return Spectra(power, step * self.bin_hz, times * self.width_hz, self.averages * times * 0.7)


def spectra_of(
    series: Floats, rate_hz: float, segment_s: float, transform: Transform = fft.rfft, to_plot: bool = False
) -> Spectra:
    """Welch's estimate for each of `series`, with segments of about `segment_s`.

    Only series that are `to_plot` may have an offset.
    """
    points = series.shape[1]
    count = max(1, math.ceil(2 * points / rate_hz / segment_s - 1.5))
    length = (
        points if count == 1 else min(points, fft.next_fast_len(-(-2 * points // (count + 1)), real=True))
    )
    count = segment_count(points, length)
    # Padding keeps a line's height between two bins, and parts the close lines of a short recording.
    padding = 2 if to_plot or count == 1 else 1
    power = welch(series, length, padding, transform, detrend=to_plot).astype(np.float32, copy=False)
    power *= 2 * padding * _HANN_BANDWIDTH
    # Hann windows that overlap by half share 1/36 of their variance with each neighbour.
    averages = (2 * points / length - 1) / (1 + (count - 1) / count / 18)
    return Spectra(power, rate_hz / (padding * length), rate_hz / length, averages)


@dataclass(frozen=True, eq=False)
class Peaks:
    """The lines of several spectra, by row and then by frequency. Each array has one entry a line."""

    row: Indices
    hz: Doubles
    amplitude: Doubles
    """Without the noise floor's share."""
    height: Doubles
    """Power over the noise floor's."""
    significance: Doubles
    """Minus the log of the chance that noise alone reaches that height."""
    width_hz: Doubles

    def __getitem__(self, which: Indices) -> "Peaks":
        return Peaks(*[each[which] for each in _COLUMNS(self)])

    def followed_by(self, others: "Peaks", first_row: int) -> "Peaks":
        shifted = replace(others, row=others.row + first_row)
        return Peaks(*map(np.concatenate, zip(_COLUMNS(self), _COLUMNS(shifted), strict=True)))

    def between(self, row: int, low_hz: float, high_hz: float) -> slice:
        return slice(*self._keys.searchsorted([row * _ROW_HZ + low_hz, row * _ROW_HZ + high_hz]).tolist())

    def nearest(self, row: Indices | int, hz: Doubles) -> tuple[Indices, Doubles]:
        """For each of `hz`, the nearest line of its `row`, and how far off that is. There must be a line."""
        wanted = row * _ROW_HZ + hz
        index = self._halfway.searchsorted(wanted)
        return index, np.abs(self._keys[index] - wanted)

    @cached_property
    def _keys(self) -> Doubles:
        return self.row * _ROW_HZ + self.hz

    @cached_property
    def _halfway(self) -> Doubles:
        return (self._keys[1:] + self._keys[:-1]) / 2


_COLUMNS = attrgetter(*(each.name for each in fields(Peaks)))


def find_peaks(spectra: Spectra) -> Peaks:
    """Noise gives power that is Gamma distributed, with `averages` as its shape, about a running median."""
    power, shape = spectra.power, spectra.averages
    step = max(1, round(spectra.width_hz / spectra.bin_hz))
    block = min(_FLOOR_WIDTHS, power.shape[1] // step)
    medians = np.sort(_blocks(power[:, ::step], block))[..., block // 2] / (1 - 1 / (9 * shape)) ** 3
    # A block's median may be low by chance, or raised by a cluster of lines, so each is smoothed.
    padded = np.concatenate([medians[:, :1], medians, medians[:, -1:]], axis=1) + 1e-20
    floors = np.sqrt(np.sqrt(padded[:, :-2]) * np.sqrt(padded[:, 2:])) * np.sqrt(padded[:, 1:-1])
    floors = np.maximum(floors, 0.8 * medians)
    limits = floors * (1 + math.sqrt(2 * MIN_LINE / shape) + 2 / shape)
    repeats = np.full(floors.shape[1], block * step)
    repeats[-1] += power.shape[1] - repeats.sum()
    above = power > limits.repeat(repeats, axis=1)
    above[:, : 2 * step] = above[:, -1] = False
    at, flat = np.flatnonzero(above), power.ravel()
    left, top, right = flat[at + _NEIGHBOURS]
    at = at[(top > left) & (top >= right)]
    row, column = np.divmod(at, power.shape[1])
    height = flat[at].astype(float) / floors[row, np.minimum(column // (block * step), len(repeats) - 1)]
    significance = shape * (height - 1) - (shape - 1) * np.log(height)
    # Between the bins, from the parabola through the logs at its top.
    left, top, right = np.log(flat[at + _NEIGHBOURS].astype(float) + 1e-30)
    shift = (right - left) / (2 * np.maximum(2 * top - left - right, 1e-9))
    amplitude = np.exp((top + np.minimum(shift * (right - left) / 4, 0.35)) / 2) * np.sqrt(1 - 1 / height)
    widths = np.full(len(at), spectra.width_hz)
    peaks = Peaks(row, (column + shift) * spectra.bin_hz, amplitude, height, significance, widths)
    return peaks[np.flatnonzero(significance >= MIN_LINE)]


def _blocks(values: Floats, size: int) -> Floats:
    return values[:, : values.shape[1] // size * size].reshape(len(values), -1, size)
