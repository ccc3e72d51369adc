"""Demodulation: the squared envelopes of a bank of bands, as recorded and after cepstrum pre-whitening.

Pre-whitening (Borghesani and others, 2013) sets every spectral line to one height. A tone is then one line
among thousands, and impacts stand out by their phase. Impacts with no slip at all are tones too, so the
bands are also kept as recorded.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Floats = NDArray[np.float32]
Lines = NDArray[np.complex64]

MAX_TURNS = 512
MAX_POINTS = 2**22
"""Of a longer recording, the middle is analysed. More would take longer, and add little evidence."""

_NARROW_BAND_HZ = 1200.0
"""About the width of a housing's resonance."""
_FEWEST_BANDS, _MOST_BANDS = 4, 16
_OVERLAP = 1.5
_DITHER = 1e-4 * (np.random.default_rng(0).random(2**18, np.float32) - 0.5)
_LANES = 4
"""SciPy transforms this many rows in the time of one, and any that are left over one by one."""
_POINTS_AT_ONCE = 2**16
"""As many fit the processor's cache."""
_DFT = fft.fft(np.eye(_LANES, dtype=np.complex64))


class Band(NamedTuple):
    low_hz: float
    high_hz: float
    whitened: bool
    rows: slice
    """Its squared envelope is the mean of these rows of `Envelopes.series`, or nearly so if it is wide."""


@dataclass(frozen=True, eq=False)
class Envelopes:
    series: Floats
    """(rows, points): the signal's low frequencies; each narrow band's squared envelope over its mean, as
    recorded; the same whitened; and padding."""
    seconds: float
    top_hz: float
    """Above it, `series` is aliased."""
    bands: list[Band]
    """The narrow ones as in `series`, then ever wider whitened ones."""
    members: Floats
    """(bands, narrow bands): 1 where the one holds the other."""
    rms: Floats
    """Of each band as recorded, in the signal's unit."""

    @property
    def count(self) -> int:
        """Of the narrow bands."""
        return int(self.members.shape[1])

    @property
    def rate_hz(self) -> float:
        return float(self.series.shape[1] / self.seconds)

    def gain(self, bin_hz: float) -> Floats:
        """For each bin up to `top_hz`, what its amplitude must be multiplied by.

        A band holds fewer pairs of lines that are far apart, which makes fast modulation look shallow.
        """
        bins = np.arange(1 + int(self.top_hz / bin_hz), dtype=np.float32)
        return np.asarray(1 / np.maximum(1 - bins * (bin_hz / self.bands[0].high_hz), 0.5), np.float32)

    def transform(self, segments: Floats) -> Lines:
        """The Fourier lines up to `top_hz` of segments of `series`: the signal's, then each band's."""
        gain, narrow = self.gain(self.rate_hz / segments.shape[-1]).repeat(2), 1 + 2 * self.count
        parts = np.empty((len(segments), 1 + len(self.bands), len(gain)), np.float32)
        np.multiply(fft.rfft(segments).view(np.float32)[:, :narrow, : len(gain)], gain, out=parts[:, :narrow])
        # The mean of lines is the lines of the mean, which spares the wide bands' transforms.
        wide = self.members[2 * self.count :]
        np.matmul(wide / wide.sum(axis=1)[:, None], parts[:, 1 + self.count : narrow], out=parts[:, narrow:])
        return parts.view(np.complex64)


def middle(points: int, sample_rate_hz: float, most_s: float) -> slice:
    """The stretch that is analysed, of a length that is quick to transform."""
    most = min(points, MAX_POINTS, round(most_s * sample_rate_hz))
    length = 2 * fft.prev_fast_len(max(1, most // 2), real=True)
    return slice((points - length) // 2, (points + length) // 2)


def demodulate(stretch: Floats, sample_rate_hz: float, top_hz: float) -> Envelopes:
    """Envelopes up to `top_hz`, or as far as the sample rate allows."""
    spectrum, scale = _spectrum(stretch)
    seconds, nyquist_hz = len(stretch) / sample_rate_hz, sample_rate_hz / 2
    narrowest_hz = max(top_hz / 0.9, min(_NARROW_BAND_HZ, nyquist_hz / _FEWEST_BANDS))
    count = min(max(1, int(_OVERLAP * (nyquist_hz / narrowest_hz - 1)) + 1), _MOST_BANDS)
    step = int(len(spectrum) / (count - 1 + _OVERLAP))
    width = len(spectrum) - (count - 1) * step
    kept = max(1, int(min(top_hz * seconds, 0.9 * width)))

    # The padding keeps the wrap-around of squaring out of the lines that are kept.
    points = 8 * fft.next_fast_len((width + kept) // 8 + 1, real=True)
    whitened = spectrum * (1 / (np.abs(spectrum) + 1e-20))
    rows = [each[band * step :][:width] for each in (spectrum, whitened) for band in range(count)]
    series, power = _squared_envelopes([spectrum[:kept], *rows], points)
    bands, members = _bank(count, step / seconds, width / seconds)
    rms = scale * np.sqrt(2 * members @ power[1 : 1 + count])
    return Envelopes(series, seconds, kept / seconds, bands, members, rms)


def _squared_envelopes(bands: list[Lines], points: int) -> tuple[Floats, Floats]:
    """Each over its mean, less 1; and the means. The first band is given as it is, for its tones."""
    series = np.empty((len(bands) + -len(bands) % _LANES, points), np.float32)
    power = np.empty(len(series), np.float32)
    at_once = _LANES * (1 + _POINTS_AT_ONCE // (_LANES * points))
    for first in range(0, len(series), at_once):
        some = slice(first, first + at_once)
        lines = np.zeros(series[some].shape, np.complex64)
        for row, band in zip(lines, bands[some], strict=False):
            row[: len(band)] = band
        analytic = fft.ifft(lines, norm="forward", overwrite_x=True)
        envelopes = np.abs(analytic, out=series[some])
        power[some] = np.vecdot(envelopes, envelopes) / points + 1e-30
        envelopes *= envelopes
        envelopes *= 1 / power[some, None]
        envelopes -= 1
        if not first:
            series[0] = analytic[0].real
    return series, power


def rfft(signal: Floats) -> Lines:
    """SciPy's with `norm="forward"`, in half its time: one step of Cooley and Tukey's gives it four rows."""
    if len(signal) % 8:
        return np.asarray(fft.rfft(signal, norm="forward"))
    first, second, third, last = _DFT @ (fft.rfft(signal.reshape(-1, _LANES).T) * _twiddles(len(signal)))
    return np.concatenate([first[:-1], last[:0:-1].conj(), second[:-1], third[::-1].conj()])


@lru_cache(maxsize=4)
def _twiddles(points: int) -> Lines:
    angle = np.outer(np.arange(_LANES, dtype=np.float32), np.arange(points // 8 + 1, dtype=np.float32))
    angle *= 2 * np.pi / points
    return np.asarray((np.cos(angle) - 1j * np.sin(angle)) / points, np.complex64)


@lru_cache
def _bank(count: int, step_hz: float, width_hz: float) -> tuple[list[Band], Floats]:
    """The `bands` and the `members` of `Envelopes`."""
    spans = 2 * [(each, each + 1) for each in range(count)]
    parts = count
    while parts := parts // 2:
        spans += [(each * count // parts, (each + 1) * count // parts) for each in range(parts)]
    bands = []
    for place, (low, high) in enumerate(spans):
        whitened = place >= count
        rows = slice(1 + count * whitened + low, 1 + count * whitened + high)
        bands.append(Band(low * step_hz, (high - 1) * step_hz + width_hz, whitened, rows))
    return bands, np.array([[low <= each < high for each in range(count)] for low, high in spans], np.float32)


def _spectrum(stretch: Floats) -> tuple[Lines, float]:
    """Of the stretch over its peak, which is given too."""
    low, high = float(stretch.min()), float(stretch.max())
    scale = (high - low) / 2 or 1
    scaled = stretch - np.float32((low + high) / 2)
    scaled /= np.float32(scale)
    scaled -= scaled.sum() / len(scaled)
    # Cut off sharply, each tone would leak over its neighbours, and whitening would make impacts of that.
    edge = len(scaled) // 20
    ramp = np.square(np.sin(np.arange(edge, dtype=np.float32) * (np.pi / 2 / max(1, edge - 1))))
    scaled[:edge] *= ramp
    scaled[len(scaled) - edge :] *= ramp[::-1]
    # Whitening would raise rounding errors to full height, and those of a clean tone are periodic.
    for start in range(0, len(scaled), len(_DITHER)):
        piece = scaled[start : start + len(_DITHER)]
        piece += _DITHER[: len(piece)]
    return rfft(scaled)[:-1], scale
