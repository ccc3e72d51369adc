"""The shaft's true speed, from its own lines. A stated rpm is often a nameplate's or a set point."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.spectra import Doubles, Peaks

Frequency = TypeVar("Frequency", float, Doubles)

MAINS_HZ = (50.0, 60.0)
MAINS_ERROR = 0.002

PLAIN_COMB = 4.0
"""The fit of three plain lines, or of one very tall tone. A weaker comb may be chance."""

_MAINS_HZ = np.array(MAINS_HZ)[:, None]
_HARMONICS = np.arange(1.0, 7)
_SLACK_WIDTHS = 0.2 + 0.05 * _HARMONICS
_VIEWS = np.array([0, 1])[:, None, None]
_WEIGHTS = np.array([1, 0.7])[:, None, None] / np.sqrt(_HARMONICS)
"""A tone in the spectrum says more than a line of an envelope, where a fault has many of its own."""
_CONFIRMING_LINES = 3
_PLAIN_LINE = 12.0
"""A significance that noise reaches at one frequency in 160,000."""
_LONE_LINE = 50.0
"""A fainter line, on its own, is no sign of a shaft."""
_WANDER = 0.0005
"""How much a steady speed varies within a recording."""
_MOST_SHAFTS = 12


class Shaft(NamedTuple):
    hz: float
    error_hz: float | None
    """None where the speed is not known, and `hz` is only the middle of its range."""
    fit: float = 0.0
    """How well its harmonics show. Zero for a speed that was only stated."""
    confirmed: bool = False
    """Whether enough lines agree on it to rule other speeds near it out."""
    has_tone: bool = False
    """Whether its first harmonic is in the spectrum, as a rotor's unbalance always is."""

    def gap_hz(self, hz: Frequency) -> Frequency:
        """How far `hz` is from the nearest harmonic, beyond the error in the shaft's frequency."""
        if self.error_hz is None:
            return hz + math.inf
        multiple = (hz / self.hz + 0.5) // 1
        return abs(hz - multiple * self.hz) - multiple * self.error_hz


def is_on_mains(hz: Doubles, slack_hz: float) -> NDArray[np.bool_]:
    """Whether each of `hz` is within `slack_hz` of a multiple of 50 or 60 Hz, beyond the error in those."""
    first, second = np.abs(hz - np.rint(hz / _MAINS_HZ) * _MAINS_HZ) <= slack_hz + MAINS_ERROR * hz
    return np.asarray(first | second)


def find_shafts(peaks: Peaks, low_hz: float, high_hz: float) -> list[Shaft]:
    """The combs of harmonics that fit best. Row 0 of `peaks` is the spectrum, and the rest are envelopes'."""
    lines = _plain_lines(peaks, high_hz * _HARMONICS[-1])
    hz = np.concatenate([lines.hz, lines.hz / 2])
    hz = hz[(hz >= low_hz) & (hz <= high_hz)]
    if not len(hz):
        return []
    width_hz = float(lines.width_hz[0])
    # The log lets several lines outvote one tall line. A line on the mains' may as well be theirs.
    vote = np.log1p(lines.significance / _PLAIN_LINE) / (1 + is_on_mains(lines.hz, 0.2 * width_hz))
    # Only the first two harmonics set the frequency: a bearing's own lines may lie close to the others.
    index, apart_hz = lines.nearest(_VIEWS, hz[:, None] * _HARMONICS[:2])  # (view, candidate, harmonic)
    weights = (apart_hz <= 0.3 * width_hz) * np.minimum(lines.significance[index], 4000) * _HARMONICS[:2]
    certainty = (weights * _HARMONICS[:2]).sum(axis=(0, 2))
    hz = (weights * lines.hz[index]).sum(axis=(0, 2)) / certainty
    comb_hz = hz[:, None] * _HARMONICS
    index, apart_hz = lines.nearest(_VIEWS, comb_hz)
    found = apart_hz <= _SLACK_WIDTHS * width_hz + _WANDER * comb_hz
    # A bearing's own lines may pass for high harmonics, so none counts for more than the first.
    votes = found * vote[index]
    fit = (np.minimum(votes, votes[:, :, :1].max(axis=0)) * _WEIGHTS).sum(axis=(0, 2))
    confirmed = (found.sum(axis=(0, 2)) >= _CONFIRMING_LINES) | (found[0, :, 0] & (fit >= PLAIN_COMB))
    fit *= confirmed | (fit >= np.log1p(_LONE_LINE / _PLAIN_LINE))
    error_hz = 2 * width_hz / np.sqrt(certainty) + _WANDER * hz
    shafts: list[Shaft] = []
    combs = map(Shaft, *(each.tolist() for each in (hz, error_hz, fit, confirmed, found[0, :, 0])))
    for comb in sorted(combs, key=lambda each: -each.fit):
        is_new = all(abs(comb.hz - each.hz) >= width_hz / 2 for each in shafts)
        if comb.fit and is_new and len(shafts) < _MOST_SHAFTS:
            shafts.append(comb)
    return shafts


def _plain_lines(peaks: Peaks, top_hz: float) -> Peaks:
    """The spectrum's as row 0, and as row 1 each frequency's most significant line of any envelope."""
    at = np.flatnonzero((peaks.significance >= _PLAIN_LINE) & (peaks.hz < top_hz))
    at = at[peaks.significance[at].argsort()]
    places = np.rint(peaks.hz[at] / peaks.width_hz[at]) + 1e9 * (peaks.row[at] > 0)
    tallest = dict(zip(places.tolist(), at.tolist(), strict=True))
    lines = peaks[np.array([tallest[each] for each in sorted(tallest)], np.intp)]
    np.minimum(lines.row, 1, out=lines.row)
    return lines
