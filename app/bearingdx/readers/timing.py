"""Whether samples were taken evenly and none was lost, by a clock, a counter or the starts of segments."""

from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.core.errors import InvalidInput
from bearingdx.readers.limits import bad_file
from bearingdx.readers.rates import DAY_S, RATE_TOLERANCE, Step

_PERIODS = np.r_[
    2.0 ** np.arange(4, 49), 10.0 ** np.arange(13), np.outer((60, 3600, 43_200, DAY_S), (1, 1e3)).flat
]
"""Where clocks wrap: a full register, or a second, a minute, an hour, half a day or a day."""
_CATCH_UP = 16
"""A late stamp is jitter if the clock is back on time within this many."""
_STUDIED = 100_000
_REMEDY = "Send one unbroken stretch."


def is_whole(values: NDArray[Any]) -> bool:
    return bool((values == values.round()).all())


def is_ramp(values: NDArray[Any]) -> bool:
    """Rising in a straight line, as a row counter or an unnamed time column does and a slow tone does not."""
    steps = np.diff(values)
    if len(values) < 16 or not (steps >= 0).all() or (steps > 0).sum() < 12:
        return False
    return bool(np.abs(values - np.linspace(values[0], values[-1], len(values))).max() <= 3 * steps.max())


def seconds(times: NDArray[Any]) -> NDArray[Any]:
    """NumPy's dates as seconds from the first. Numbers stay as they are."""
    return np.asarray((times - times[:1]) / np.timedelta64(1, "s")) if times.dtype.kind == "M" else times


def unwrapped(stamps: NDArray[Any]) -> NDArray[Any]:
    """The stamps, running on where they fall back by one of the periods at which clocks wrap."""
    falls = np.flatnonzero(stamps[1:] < stamps[:-1])
    steps = np.diff(stamps[:_STUDIED].astype(np.float64)) if len(falls) else falls
    if not (steps > 0).any():
        return stamps
    step = float(np.median(steps[steps > 0]))
    turns = stamps[falls].astype(np.float64) - stamps[falls + 1] + step
    period = _PERIODS[np.abs(_PERIODS / turns.max() - 1).argmin()]
    wraps = falls[np.abs(turns - period) <= max(0.01 * period, min(2 * step, 0.03 * period))]
    if not len(wraps) or period < 8 * step:
        return stamps
    added = np.zeros(len(stamps))
    added[wraps + 1] = period
    added.cumsum(out=added)
    added += stamps
    return added


def restarts(stamps: NDArray[Any]) -> list[int]:
    """The samples at which the time starts again from its first value."""
    stamps = unwrapped(stamps)
    again = (stamps[1:] <= stamps[0]) & (stamps[:-1] > stamps[: _CATCH_UP + 1].max())
    return list(map(int, np.flatnonzero(again) + 1))


def follows_on(elapsed_s: float, points: int, step_s: float, rounding_s: float = 0) -> bool:
    """Whether a segment that starts `elapsed_s` after one of so many points takes up where that left off."""
    lasts_s = points * step_s
    allowed_s = step_s + min(RATE_TOLERANCE * lasts_s, 100 * step_s) + points * rounding_s
    return abs(elapsed_s - lasts_s) <= allowed_s


def check_counter(name: str, counts: NDArray[Any]) -> None:
    """It moves by one stride a sample, or by one now and then, as for packets. It may wrap round."""
    counts = counts.astype(np.float64, copy=False)
    first = (steps := np.diff(counts))[:_STUDIED]
    each_sample = len(first) > 0 and np.median(first) >= 1
    stride = first[first >= 1].min() if each_sample else 1
    odd = np.flatnonzero((np.abs(steps - stride) > stride / 2) & ((steps != 0) | each_sample))
    wraps = (counts[odd] == counts.max()) & (counts[odd + 1] == counts.min()) & (counts[odd + 1] <= stride)
    # One turn alone does not show the period, so it must be a usual one: of bits, decimals or the calendar.
    period = np.ptp(counts) + stride
    is_round = period % 10 == 0 and period == float(f"{period:.3g}")
    is_usual = wraps.sum() > 1 or period in _PERIODS or is_round or period in (12, 24, 28, 29, 31)
    _check_no_skip(name, counts, odd[~(wraps & is_usual)])


def check_packets(name: str, counts: NDArray[Any]) -> None:
    """Where most packets are full, all must be, unless the rate is no whole number of samples a packet."""
    starts = np.flatnonzero(counts[1:] != counts[:-1]) + 1
    full = (sizes := np.diff(starts)).max(initial=0)
    short = np.flatnonzero(sizes < full - (np.count_nonzero(sizes == full - 1) > 2))
    if len(short) and 2 * np.count_nonzero(sizes == full) > len(sizes):
        at = short[0]
        raise _lost(name, f"has a packet of {sizes[at]:,} samples, not {full:,}, at sample {starts[at]:,}")


def check_turns(name: str, counts: NDArray[Any], stamps: NDArray[Any], *, is_known: bool) -> None:
    """A counter of the times that `stamps` wrap, known as one or seen to be one, moves at no other time."""
    moves = np.flatnonzero(counts[1:] != counts[:-1])
    turns = np.flatnonzero(stamps[1:] < stamps[:-1])
    if is_known or (len(moves) <= 2 * len(turns) and np.isin(turns, moves).all()):
        _check_no_skip(name, counts, np.setdiff1d(moves, turns))


def step_of(stamps: NDArray[Any], tick_s: float | None = None, origin: str = "time column") -> Step | None:
    """The mean step of a time for each sample, or None if they do not show it.

    Refuses gaps, but not jitter or rounding.
    """
    times = unwrapped(stamps)
    if not (finite := np.isfinite(times)).all():
        raise _uneven(origin, f"has no time for sample {finite.argmin():,} (counted from 0)")
    kept_as, times = times.dtype, times.astype(np.float64, copy=False)
    # Coarse stamps repeat. Only a sample at which the stamp changes has a known time.
    rows: range | NDArray[np.int32]
    counts: NDArray[np.int32]
    if (changes := times[1:] != times[:-1]).all():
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
        raise _uneven(origin, "does not run forwards")
    late = steps - usual * counts[some]
    # Jitter makes steps short as well as long, and gaps only long, so the short ones measure it.
    jitter, resolution = -float(np.quantile(late, 0.1)), _resolution(times, kept_as)
    allowed = max(0.6 * usual + max(min(resolution, usual), resolution / 2), 5.5 * jitter)
    ordinary = np.abs(late) <= allowed
    usual = float(steps[ordinary].sum() / counts[some][ordinary].sum())

    def excess(start: int, stop: int) -> Any:
        """Of each step over the usual. In stretches, or it would take as much memory as the times do."""
        return np.diff(times[start : stop + 1]) - usual * counts[start:stop]

    starts = range(0, len(counts), _STUDIED)
    odd = (each + np.flatnonzero(np.abs(excess(each, each + _STUDIED)) > allowed) for each in starts)
    for at in map(int, islice(chain.from_iterable(odd), _STUDIED)):
        if abs(lost := float(excess(max(at - _CATCH_UP, 0), at + _CATCH_UP).sum())) > allowed:
            gap = f"has a gap of about {excess(at, at + 1)[0] / usual:,.0f} samples: it jumps"
            jump = f"from {times[at]:.10g} to {times[at + 1]:.10g} at sample {rows[at + 1]:,}"
            raise _uneven(origin, f"{gap if lost > 0 else 'steps back,'} {jump}")

    every = max(len(rows) // _STUDIED, 1)
    positions = np.arange(0, len(rows), every) if isinstance(rows, range) else rows[::every]
    elapsed = times[::every] - times[0]
    step, start = np.polyfit(positions, elapsed, 1)
    stray = float(np.abs(elapsed - start - step * positions).max())
    if step <= 0 or stray > max(2 * allowed, RATE_TOLERANCE * elapsed[-1]):
        raise _uneven(origin, "is not evenly spaced: it has gaps, or its rate changes")
    doubt = 2 * stray / abs(float(elapsed[-1]))
    whole = is_whole(times[:_STUDIED])
    return Step(f"its {origin}", float(f"{step:.12g}"), tick_s, 0, doubt, float(stamps[0]), whole)


def _resolution(times: NDArray[np.float64], kept_as: np.dtype[Any]) -> float:
    """The last digit that distinct times keep, judged at the end, where they are largest and so coarsest."""
    tail = times[-256:]
    spacing = float(np.spacing(np.abs(tail[-1]).astype(kept_as if kept_as.kind == "f" else np.float64)))
    digits = 10.0 ** np.arange(9, -10, -1)
    for digit in digits[digits <= 1.01 * np.abs(np.diff(tail)).min()]:
        if np.abs(tail / digit - (tail / digit).round()).max() < 0.01:
            return max(float(digit), spacing)
    return spacing


def _check_no_skip(name: str, counts: NDArray[Any], skips: NDArray[np.intp]) -> None:
    for at in skips[:1]:
        raise _lost(name, f"skips from {counts[at]:.0f} to {counts[at + 1]:.0f} at sample {at + 1:,}")


def _lost(name: str, fault: str) -> InvalidInput:
    return bad_file(f"The counter {name[:80]!r} {fault}, so samples were lost or repeated. {_REMEDY}")


def _uneven(origin: str, fault: str) -> InvalidInput:
    return InvalidInput(f"The {origin} {fault}. {_REMEDY}", field="file", expected="evenly spaced times")
