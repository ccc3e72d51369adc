"""Welch's method (1967). It needs NumPy alone, so a command that only measures levels starts quickly."""

import math
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Transform = Callable[[Any], Any]
"""From (segments, ..., points) to their Fourier lines."""

_POINTS_AT_ONCE = 2**19


def welch(
    series: NDArray[np.floating[Any]],
    length: int,
    padding: int = 1,
    transform: Transform = np.fft.rfft,
    *,
    detrend: bool = True,
) -> NDArray[np.floating[Any]]:
    """The one-sided power spectrum of each of `series`, (..., points), in the precision of `series`.

    Bin k lies at k / (padding * length) cycles a sample, and the sum over a band is the band's variance.
    Segments of `length` points lose their mean, with `detrend`, and are weighted by a Hann window. They
    overlap by half or more and reach both ends, so that no stretch is left out.
    """
    points = series.shape[-1]
    count = segment_count(points, length)
    step = max(1, (points - length) // max(1, count - 1))
    strides = step * series.strides[-1], *series.strides
    segments = as_strided(series, (count, *series.shape[:-1], length), strides, writeable=False)
    window = _hann(length) * math.sqrt(2 / (count * padding * length))
    at_once, powers = max(1, _POINTS_AT_ONCE * count // segments.size), []
    for first in range(0, count, at_once):
        some = segments[first : first + at_once]
        padded = np.zeros((*some.shape[:-1], padding * length), series.dtype)
        centred = some - some.sum(axis=-1, keepdims=True) / length if detrend else some
        np.multiply(centred, window, out=padded[..., :length])
        amplitude = np.abs(transform(padded))
        powers.append(reduce(np.add, np.square(amplitude, out=amplitude)))
    return np.asarray(reduce(np.add, powers))


def segment_count(points: int, length: int) -> int:
    return math.ceil(2 * points / length) - 1


@lru_cache(maxsize=16)
def _hann(length: int) -> NDArray[np.float32]:
    """Without its zeros, and with a sum of squares of 1."""
    window = np.hanning(length + 2)[1:-1]
    scaled: NDArray[np.float32] = (window / np.linalg.norm(window)).astype(np.float32)
    return scaled
