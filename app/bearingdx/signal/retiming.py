"""A signal as it would be at another shaft speed: time-scale modification by a source-filter model.

A change of speed moves the impacts and leaves the structure's resonances where they are. So the signal is
pre-whitened by linear prediction, the residual is warped in time, and the resonances are filtered back in.
"""

import math
from collections.abc import Callable

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import fft, linalg, signal

_ORDER = 64
_GRAIN = 16

Samples = NDArray[np.float64]
Warp = Callable[[Samples, float, np.random.Generator], Samples]


def grains(residual: Samples, ratio: float, rng: np.random.Generator) -> Samples:
    """Overlap short grains at a new spacing. It keeps which bands an impact excites, but blurs its edge."""
    half = _GRAIN // 2
    starts = np.arange(0, len(residual) - _GRAIN, half * ratio).astype(int)
    taper = np.sin(np.pi * (np.arange(_GRAIN) + 0.5) / _GRAIN)
    signs = rng.choice([-1.0, 1.0], (len(starts), 1))  # repeated grains would otherwise ring as a comb
    pieces = np.lib.stride_tricks.sliding_window_view(residual, _GRAIN)[starts] * taper * signs
    return np.ravel(pieces[1:, :half] + pieces[:-1, half:])


def modulated_noise(residual: Samples, ratio: float, rng: np.random.Generator) -> Samples:
    """Skip samples, or stretch their envelope over fresh noise. It keeps edges, but in every band."""
    at = np.arange(0, len(residual) - 1, ratio)
    if ratio >= 1:
        return np.asarray(residual[at.round().astype(int)])
    level = np.sqrt(np.convolve(residual**2, np.full(4, 0.25), "same"))
    return np.asarray(np.interp(at, np.arange(len(level)), level) * rng.standard_normal(len(at)))


def retime(
    recording: NDArray[np.float32], ratio: float, warp: Warp | None, rng: np.random.Generator
) -> NDArray[np.float32]:
    """The signal with the shaft `ratio` times as fast.

    With no `warp` it is simply resampled, which is wrong for resonances and right for the shaft's own tones.
    """
    if warp is None:
        return np.asarray(soxr.resample(recording, ratio, 1), dtype=np.float32)
    centred = recording.astype(np.float64) - recording.mean()
    lags = fft.irfft(np.abs(fft.rfft(centred, fft.next_fast_len(len(centred) + _ORDER, real=True))) ** 2)
    lags[0] *= 1 + 1e-6
    whitening = np.append(1.0, -linalg.solve_toeplitz(lags[:_ORDER], lags[1 : _ORDER + 1]))
    warped = warp(np.convolve(centred, whitening, "valid"), ratio, rng)
    return np.asarray(signal.lfilter([1.0], whitening, warped), dtype=np.float32)


def points_needed(points: int, ratio: float) -> int:
    """How long a signal must be for `retime` to give at least `points`."""
    return math.ceil((points + 2 * _GRAIN) * ratio) + 4 * _ORDER
