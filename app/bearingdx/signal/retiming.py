"""A signal as it would be at another shaft speed: time-scale modification by a source-filter model.

A change of speed moves the impacts and leaves the structure's resonances where they are. So the signal is
pre-whitened by linear prediction, the residual is stretched by overlap-add, and the resonances are filtered
back in.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, signal

_ORDER = 64
_GRAIN = 16
"""Points that move as one. They keep which bands an impact excites, but blur its edge."""


def retime(recording: NDArray[np.float32], ratio: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """The signal with the shaft `ratio` times as fast."""
    centred = recording.astype(np.float64) - recording.mean()
    lags = fft.irfft(np.abs(fft.rfft(centred, fft.next_fast_len(len(centred) + _ORDER, real=True))) ** 2)
    lags[0] *= 1 + 1e-6
    whitening = np.append(1.0, -linalg.solve_toeplitz(lags[:_ORDER], lags[1 : _ORDER + 1]))
    residual, half = np.convolve(centred, whitening, "valid"), _GRAIN // 2
    starts = np.arange(0, len(residual) - _GRAIN, half * ratio).astype(int)
    taper = np.sin(np.pi * (np.arange(_GRAIN) + 0.5) / _GRAIN)
    signs = rng.choice([-1.0, 1.0], (len(starts), 1))  # repeated grains would otherwise ring as a comb
    grains = np.lib.stride_tricks.sliding_window_view(residual, _GRAIN)[starts] * taper * signs
    stretched = np.ravel(grains[1:, :half] + grains[:-1, half:])
    return np.asarray(signal.lfilter([1.0], whitening, stretched), dtype=np.float32)


def points_needed(points: int, ratio: float) -> int:
    """How long a signal must be for `retime` to give at least `points`."""
    return math.ceil((points + 2 * _GRAIN) * ratio) + 4 * _ORDER
