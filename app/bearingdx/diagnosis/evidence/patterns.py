"""Series of harmonics in the envelope spectra, found with no knowledge of the bearing, and their measures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainccinv

from bearingdx.signal.envelope import Band
from bearingdx.signal.envelope_lines import EnvelopeLines
from bearingdx.signal.shaft import Shaft
from bearingdx.signal.spectra import Doubles, Peaks

HARMONICS = np.arange(1.0, 5)

_FALSE_ALARMS, _COMBS_TRIED, _FLOOR_ERROR = 1e-6, 1e5, 1.5
THRESHOLD = round(_FLOOR_ERROR * float(gammainccinv(len(HARMONICS) - 1, _FALSE_ALARMS / _COMBS_TRIED)), 1)
"""In noise, a comb's score is Gamma distributed. This is the score that one recording in a million reaches,
with room for a floor that was estimated a third too low."""

_FIRST_LINE, _FAINTEST_DEPTH = 7.0, 0.1
"""The least significance and depth of a first harmonic. Fainter ones cost time, and give no finding."""
_AS_RECORDED = 0.6
"""Tones beat in a band that is not whitened, so its lines count for this much."""
_SHARP = 0.35
"""The depth of the third and fourth harmonics together, as a share of the first's."""
_MOST_PATTERNS = 16
_SLACKS = 0.2 + 0.25 * HARMONICS, 0.4 + 0.05 * HARMONICS
_TALLEST_AS_SECOND = np.array([1.0, 1, 2, 0])
_SIDEBANDS = np.arange(-2.0, 3)
_DIVISORS = np.arange(2, 25)
_FRACTIONS = np.concatenate([np.arange(1, each) / each for each in _DIVISORS])
_MEAN_BY_DIVISOR = np.repeat(np.diag(1 / (_DIVISORS - 1)), _DIVISORS - 1, axis=0)


@dataclass(frozen=True, eq=False)
class Pattern:
    """A series of harmonics, in the band that shows it best."""

    hz: float
    error_hz: float
    score: float
    """The sum of the harmonics' significances."""
    depth: float
    height: float
    """Both of the first harmonic."""
    strength: float
    """The sum of the harmonics' depths. Impacts that hold all of a band's power give up to 8."""
    whitened_strength: float
    """The same in the best whitened band, where only impacts that vary at random count."""
    sharp: bool
    """Whether they are short there: a smooth modulation, as by vanes or teeth, has a weak third harmonic."""
    band: Band
    rms: float
    """Of its impacts, in the signal's unit."""
    peaks: Peaks
    row: int
    width_hz: float

    @property
    def random(self) -> bool:
        """Whether the impacts vary from one to the next, as a bearing's do, and so outlast pre-whitening."""
        return self.whitened_strength >= 0.9 * self.strength

    def is_locked_to(self, shaft: Shaft) -> bool:
        return shaft.gap_hz(self.hz) <= self.error_hz

    @property
    def tone(self) -> float:
        """The significance of a line at its frequency in the signal's own spectrum."""
        tones = self.peaks.between(0, self.hz - 2 * self.error_hz, self.hz + 2 * self.error_hz)
        return float(self.peaks.significance[tones].max(initial=0))

    def share(self, shaft: Shaft) -> float:
        """That of its harmonics in the power of the lines around it, the shaft's aside."""
        around = self.peaks.between(self.row, self.hz / 2, self.hz * (len(HARMONICS) + 0.5))
        hz, power = self.peaks.hz[around], np.square(self.peaks.amplitude[around])
        harmonic = np.abs(hz - self.hz * np.rint(hz / self.hz)) <= 0.6 * self.width_hz
        return float(power @ harmonic / (power @ (harmonic | (shaft.gap_hz(hz) > 0.3 * self.width_hz)) or 1))

    def is_harmonic_of_slower(self, shaft: Shaft) -> bool:
        """Whether slower impacts explain it: a fraction of it whose harmonics are all about as deep."""
        shares = np.minimum(self._depths_at(self.hz * _FRACTIONS, 0), self.depth) @ _MEAN_BY_DIVISOR
        slower = (self.hz / _DIVISORS[shares > 0.7 * self.depth]).tolist()
        # A defect's own sidebands would pass for the shaft's series.
        return any(self.is_locked_to(shaft) or abs(hz - shaft.hz) > 0.35 * self.width_hz for hz in slower)

    def modulation(self, spacing_hz: float, error: float) -> float:
        """The depth of its sidebands over its own, with `spacing_hz` known to a share of `error`."""
        wanted_hz = self.hz * HARMONICS[:2, None] + spacing_hz * _SIDEBANDS
        depths = self._depths_at(wanted_hz, error * spacing_hz * np.abs(_SIDEBANDS)).sum(axis=0).tolist()
        return float(
            max(math.sqrt(depths[2 - each] * depths[2 + each]) for each in (1, 2)) / (depths[2] or 1)
        )

    def lines(self, spacing_hz: float) -> list[dict[str, float]]:
        """The fields of each `Line`. A defect that turns through the load zone has sidebands too."""
        sidebands = _SIDEBANDS if spacing_hz else _SIDEBANDS[2:3]
        index, apart_hz = self.peaks.nearest(self.row, self.hz * HARMONICS[:, None] + spacing_hz * sidebands)
        rows, columns = found = np.nonzero(apart_hz <= 0.6 * self.width_hz)
        hz, heights_db = self.peaks.hz[index[found]], 10 * np.log10(self.peaks.height[index[found]])
        table = np.array([HARMONICS[rows], sidebands[columns], hz.round(3), heights_db.round(1)]).T.tolist()
        return [{"harmonic": k, "sideband": n, "frequency_hz": at, "height_db": db} for k, n, at, db in table]

    def _depths_at(self, hz: Doubles, slack_hz: Doubles | float) -> Doubles:
        index, apart_hz = self.peaks.nearest(self.row, hz)
        return self.peaks.amplitude[index] * (apart_hz <= 0.6 * self.width_hz + slack_hz)


def find_patterns(lines: EnvelopeLines, low_hz: float, high_hz: float) -> Iterator[Pattern]:
    """Those that start between `low_hz` and `high_hz`, the strongest first."""
    peaks, bands = lines.peaks, lines.bands
    is_line = (peaks.significance >= _FIRST_LINE) & (peaks.amplitude >= _FAINTEST_DEPTH)
    first = np.flatnonzero(is_line & (peaks.row > 0) & (peaks.hz >= low_hz) & (peaks.hz <= high_hz))
    if not len(first):
        return
    row, hz, width_hz = peaks.row[first], peaks.hz[first], peaks.width_hz[first]
    # The first harmonic alone says roughly where the others are. Together they give the frequency closely.
    for slack in _SLACKS:
        index, apart_hz = peaks.nearest(row[:, None], hz[:, None] * HARMONICS)
        found = apart_hz <= slack * width_hz[:, None]
        significance = found * peaks.significance[index]
        weights = significance * HARMONICS
        certainty = weights @ HARMONICS + 1e-9
        hz = np.vecdot(weights, peaks.hz[index]) / certainty
    # One line alone can have many causes, so the tallest gives no more than the next.
    score = np.sort(significance) @ _TALLEST_AS_SECOND
    depths = found * peaks.amplitude[index]
    # A faint line at half a strong one's frequency does not start the series.
    left = (score >= THRESHOLD / 2) & (depths[:, 0] > 0.45 * depths[:, 1])
    if not left.any():
        return
    whitened = np.array([each.whitened for each in bands])[row - 1]
    strength = depths.sum(axis=1) * np.where(whitened, 1, _AS_RECORDED)
    # A band in which the series is both clear and deep comes before one in which it is only deeper.
    rank = (strength + 8 * ((score >= THRESHOLD) & (strength > 0.8))) * left
    whitened_strength, precision = strength * whitened, certainty / np.square(width_hz)
    for _ in range(_MOST_PATTERNS):
        if not rank[best := rank.argmax()]:
            return
        same = np.flatnonzero((np.abs(hz - hz[best]) < np.maximum(width_hz, width_hz[best]) / 2) & (rank > 0))
        rank[same] = 0
        if lines.is_smeared_hum(hz[best], depths[best, 0]):
            continue
        # A broad spectrum gathers a smeared line, but cannot place it as a sharp one can.
        placing = same[(precision[same] * (strength[same] > 0.6 * strength[best])).argmax()]
        whitest = same[whitened_strength[same].argmax()]
        depth, _, *higher = depths[whitest].tolist()
        yield Pattern(
            hz=float(hz[placing]),
            error_hz=float(width_hz[placing]) * (0.05 + 1.5 / math.sqrt(certainty[placing])),
            score=float(score[best]),
            depth=float(depths[best, 0]),
            height=float(peaks.height[index[best, 0]]),
            strength=float(strength[best]),
            whitened_strength=float(whitened_strength[whitest]),
            sharp=bool(whitened_strength[whitest] > 1 and sum(higher) >= _SHARP * depth),
            band=bands[row[best] - 1],
            rms=lines.rms[row[best] - 1] * math.sqrt(depths[best, 0] / 2),
            peaks=peaks,
            row=int(row[best]),
            width_hz=float(width_hz[best]),
        )
