"""Comparing speeds, and measuring one from a tachometer. It needs NumPy alone."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SAME_SPEED = 0.06
"""An induction motor slows by up to 5% from no load to full load, and a stated rpm may be either."""
MOST_HZ = 200.0
"""A stated rpm below this may be a speed in Hz. Few shafts turn faster than 200 Hz."""
FEWEST_TURNS, FEWEST_POOLED_TURNS = 8, 3
"""Of the shaft, in a recording that is searched for impacts alone, and in one that is pooled with others.

With fewer (of the cage, for the cage), sidebands blur into other parts' lines.
"""

_PROFILE_POINTS = 1024
_FEWEST_PULSES = 3
_NEIGHBOURS = 4


def same_speed(rpm: float, reference_rpm: float) -> bool:
    return abs(rpm - reference_rpm) <= SAME_SPEED * reference_rpm


def highest_rpm(rpm: float | None, rpm_range: tuple[float, float] | None) -> float:
    """The speed, or else the top of its range. 0 where neither is known."""
    return rpm or (rpm_range[1] if rpm_range else 0)


def rpm_from_pulses(
    pulses: NDArray[np.float32], sample_rate_hz: float, pulses_per_turn: float = 1
) -> NDArray[np.float32] | None:
    """The rpm at even steps from the first sample to the last. None where there is no steady train of pulses.

    The pulses may point up or down. A pulse that was missed, or one that was doubled, is mended.
    """
    edges = _rising_edges(pulses)
    if len(edges) < _FEWEST_PULSES:
        return None
    gaps = np.diff(edges)
    around = sliding_window_view(np.pad(gaps, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)
    regular = np.abs(gaps / np.median(around, axis=1) - 1) < 0.25
    if regular.mean() < 0.75:
        return None
    # The angle is interpolated, not the speed, so that the errors of single edges cancel.
    mended = np.interp(edges[1:], edges[1:][regular], gaps[regular])
    turns = np.concatenate([[0], np.cumsum(gaps / mended)]) / pulses_per_turn
    knots = np.unique(np.linspace(0, len(edges) - 1, _PROFILE_POINTS).astype(int))
    rpm = 60 * sample_rate_hz * np.diff(turns[knots]) / np.diff(edges[knots])
    middles = (edges[knots[1:]] + edges[knots[:-1]]) / 2
    return np.asarray(np.interp(np.linspace(0, len(pulses) - 1, _PROFILE_POINTS), middles, rpm), np.float32)


def _rising_edges(pulses: NDArray[np.float32]) -> NDArray[np.float64]:
    """In samples. As in a Schmitt trigger, the signal must fall below a lower level between two edges."""
    low, high = np.quantile(pulses, [0, 1] if len(pulses) < 10_000 else [1e-4, 1 - 1e-4]).tolist()
    upper, lower = low + 0.6 * (high - low), low + 0.4 * (high - low)
    above = pulses > upper
    decided = np.flatnonzero(above | (pulses < lower))
    after = decided[1:][above[decided[1:]] & ~above[decided[:-1]]]
    edges: NDArray[np.float64] = after - (pulses[after] - upper) / (pulses[after] - pulses[after - 1])
    return edges
