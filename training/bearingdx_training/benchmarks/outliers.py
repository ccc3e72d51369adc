"""Signals that are out of distribution for a model of CWRU, each with the part that is really damaged."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bearingdx.core.recording import Recording
from bearingdx_training.benchmarks.records import records

_RATE_HZ = 12_000
_POINTS = 2 * _RATE_HZ
_EACH = 25

Outlier = tuple[Recording, str | None]
"""A signal with no rpm, which would give it away, and its part: None where no bearing made it."""


def from_rig(data: Path, folder: str) -> Iterator[Outlier]:
    return ((replace(each.recording, rpm=None), each.part) for each in records(data, folder))


def noises() -> Iterator[Outlier]:
    """From white to brown, half of them through a band filter."""
    rng, hz = np.random.default_rng(0), np.fft.rfftfreq(_POINTS, 1 / _RATE_HZ)
    for number in range(_EACH):
        gain = (hz + 1) ** -rng.uniform(0, 1) if number else np.ones(len(hz))
        if number % 2:
            gain = gain / (1 + ((hz - rng.uniform(200, 5000)) / rng.uniform(200, 1500)) ** 4)
        yield _outlier(np.fft.irfft(gain * np.fft.rfft(rng.standard_normal(_POINTS))))


def tones() -> Iterator[Outlier]:
    """One to five tones, in noise of up to their own level."""
    rng, time_s = np.random.default_rng(0), np.arange(_POINTS) / _RATE_HZ
    for _ in range(_EACH):
        hz = np.exp(rng.uniform(np.log(25), np.log(5000), (rng.integers(1, 6), 1)))
        chord = np.sin(2 * np.pi * (hz * time_s + rng.random(hz.shape))).sum(0)
        yield _outlier(chord + 10 ** rng.uniform(-2, 0) * rng.standard_normal(_POINTS))


def _outlier(signal: np.ndarray) -> Outlier:
    return Recording(signal.astype(np.float32), _RATE_HZ), None
