"""The sample rate: from time stamps, from a header, from the caller, and whether those agree."""

from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput

RATE_TOLERANCE = 0.005

_TICKS_S = (1.0, 1e-3, 1e-6, 1e-9)
_SLOWEST_UNITLESS_HZ = 60
"""Stamps with no unit that give less than this as seconds are as likely to be milliseconds."""
DAY_S = 86_400.0
_DAYS_TO_1970, _MOST_DAYS = 25_569, 800_000
"""A spreadsheet counts days from 1900, and MATLAB from the year 0."""
_LOGGING_STEPS_S = (0.1, 0.125, 0.2, 0.25, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900)
"""Written in days and taken for seconds, these would give rates that no one samples at, such as 86.4 kHz."""
_CATCH_UP = 16
"""A late stamp is jitter if the clock is back on time within this many."""
_STUDIED = 100_000


@dataclass(frozen=True, eq=False)
class Clock:
    """A time for each sample, (points,), in ticks of `tick_s` seconds, or of an unstated length."""

    stamps: NDArray[Any]
    tick_s: float | None = None

    def rate_hz(self, hint_hz: float | None = None) -> float | None:
        """The mean rate, or None if the stamps do not show it. `hint_hz` only settles an unstated unit."""
        measured = _step(self.stamps)
        if measured is None:
            return None
        step, doubt = measured
        tick_s = self.tick_s or self._likely_tick_s(step, hint_hz)
        if tick_s is None:
            return None
        rate_hz = 1 / (step * tick_s)
        whole_hz = float(round(rate_hz))
        return whole_hz if abs(whole_hz / rate_hz - 1) <= min(doubt + 1e-9, 1e-3) else rate_hz

    def _likely_tick_s(self, step: float, hint_hz: float | None) -> float | None:
        for tick_s in (*_TICKS_S, DAY_S):
            if hint_hz and agree(hint_hz, 1 / (step * tick_s)):
                return tick_s
        for tick_s in _TICKS_S[1:]:
            if 1e9 < float(self.stamps[0]) * tick_s < 4e9:  # Unix time in this century
                return tick_s
        logged = self.stamps[0] < _MOST_DAYS and any(agree(step * DAY_S, each) for each in _LOGGING_STEPS_S)
        if self.stamps[0] > _DAYS_TO_1970 and (step < 1e-6 or logged):
            return DAY_S
        if step == 1:
            return None  # it counts rows
        return 1.0 if hint_hz or step * _SLOWEST_UNITLESS_HZ < 1 else None


def agree(rate_hz: float, file_rate_hz: float) -> bool:
    return abs(rate_hz - file_rate_hz) <= RATE_TOLERANCE * file_rate_hz * (1 + 1e-9)


def rate_from_step(step_s: float) -> float | None:
    """None for the zero or NaN that formats write where they know no step."""
    return float(f"{1 / step_s:.12g}") if 0 < step_s < np.inf else None


def _step(stamps: NDArray[Any]) -> tuple[float, float] | None:
    """Ticks a sample, and the relative doubt in that. Refuses gaps, but not jitter or rounding."""
    finite = np.isfinite(stamps)
    if not finite.all():
        raise _uneven(f"has no time for sample {finite.argmin():,} (counted from 0)")
    times = stamps.astype(np.float64, copy=False)
    # Coarse stamps repeat. Only a sample at which the stamp changes has a known time.
    changes = times[1:] != times[:-1]
    rows: range | NDArray[np.int32]
    if changes.all():
        rows, counts = range(len(times)), np.broadcast_to(np.int32(1), changes.shape)
    else:
        rows = np.flatnonzero(changes).astype(np.int32) + 1
        times, counts = times[rows], np.diff(rows)
    if len(rows) < 2:
        return None
    some = np.random.default_rng(0).integers(len(counts), size=_STUDIED) if len(counts) > _STUDIED else ...
    steps = times[1:][some] - times[:-1][some]
    usual = float(np.median(steps / counts[some]))
    if usual <= 0:
        raise _uneven("does not run forwards")
    late = steps - usual * counts[some]
    # Jitter makes steps short as well as long, and gaps only long, so the short ones measure it.
    jitter, resolution = -float(np.quantile(late, 0.1)), _resolution(times, stamps.dtype)
    allowed = max(0.6 * usual + max(min(resolution, usual), resolution / 2), 5.5 * jitter)
    ordinary = np.abs(late) <= allowed
    usual = float(steps[ordinary].sum() / counts[some][ordinary].sum())

    def excess(start: int, stop: int) -> NDArray[np.float64]:
        """Of each step over the usual. In stretches, or it would take as much memory as the times do."""
        return np.diff(times[start : stop + 1]) - usual * counts[start:stop]

    starts = range(0, len(counts), _STUDIED)
    odd = (each + np.flatnonzero(np.abs(excess(each, each + _STUDIED)) > allowed) for each in starts)
    for at in map(int, islice(chain.from_iterable(odd), _STUDIED)):
        lost = float(excess(max(at - _CATCH_UP, 0), at + _CATCH_UP).sum())
        if abs(lost) > allowed:
            jump = f"from {times[at]:.10g} to {times[at + 1]:.10g} at sample {rows[at + 1]:,}"
            if lost < 0:
                raise _uneven(f"steps back, {jump}")
            raise _uneven(f"has a gap of about {excess(at, at + 1)[0] / usual:,.0f} samples: it jumps {jump}")

    every = max(len(rows) // _STUDIED, 1)
    positions = np.arange(0, len(rows), every) if isinstance(rows, range) else rows[::every]
    elapsed = times[::every] - times[0]
    step, start = np.polyfit(positions, elapsed, 1)
    stray = float(np.abs(elapsed - start - step * positions).max())
    if step <= 0 or stray > max(2 * allowed, RATE_TOLERANCE * elapsed[-1]):
        raise _uneven("is not evenly spaced: it has gaps, or its rate changes")
    return float(f"{step:.12g}"), 2 * stray / abs(float(elapsed[-1]))


def _resolution(times: NDArray[np.float64], kept_as: np.dtype[Any]) -> float:
    """The last digit that distinct times keep, judged at the end, where they are largest and so coarsest."""
    tail = times[-256:]
    spacing = float(np.spacing(np.abs(tail[-1]).astype(kept_as if kept_as.kind == "f" else np.float64)))
    digits = 10.0 ** np.arange(9, -10, -1)
    for digit in digits[digits <= 1.01 * np.abs(np.diff(tail)).min()]:
        if np.abs(tail / digit - (tail / digit).round()).max() < 0.01:
            return max(float(digit), spacing)
    return spacing


def _uneven(fault: str) -> InvalidInput:
    return InvalidInput(
        f"The time column {fault}. Send one unbroken stretch.", field="file", expected="evenly spaced times"
    )
