"""Copies of the source recordings at another shaft speed.

Resampling is right for the shaft's own tones and wrong for resonances, and `retime` is the reverse. So half
the copies are made each way, and a network can rely only on what they share: the timing of the impacts.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import soxr

from bearingdx.core.job_folder import POINT_BUDGET
from bearingdx.core.recording import Recording
from bearingdx.signal.retiming import points_needed, retime
from bearingdx.signal.speed import SAME_SPEED, same_speed

_SPREAD = (0.96, 1.024, 0.992, 1.04, 0.976, 1.008)
"""Copies are made around the stated speed, which is often a few per cent off."""


def median_rpm(source: Sequence[Recording]) -> float | None:
    speeds = [each.rpm for each in source if each.rpm]
    return statistics.median(speeds) if speeds else None


def nearest(source: Sequence[Recording], ratio: float | None, window: int) -> list[tuple[Recording, float]]:
    """Of each class, the recordings made nearest to `ratio` times the median speed, each with its own ratio.

    With no ratio, all stay as they are. Of more than the memory budget holds, an even spread is taken.
    """
    median, classes = median_rpm(source), defaultdict(list)
    for each in source:
        own = ratio * (median / each.rpm if median and each.rpm else 1) if ratio else 1.0
        classes[each.label].append((each, own))
    most, chosen = POINT_BUDGET // (2 * window * len(_SPREAD) * len(classes)) + 1, []
    for pairs in classes.values():
        gaps = [abs(math.log(own)) for _, own in pairs]
        limit = min(gaps) + SAME_SPEED
        close = [pair for pair, gap in zip(pairs, gaps, strict=True) if gap <= limit]
        chosen += close[:: math.ceil(len(close) / most)]
    return chosen


def at_speed(
    pairs: Sequence[tuple[Recording, float]], window: int, rng: np.random.Generator
) -> Iterator[Recording]:
    """Copies of each recording at its ratio, each at least a window long, within the memory budget."""
    share = max(2 * window, POINT_BUDGET // (len(pairs) * len(_SPREAD)))
    for recording, ratio in pairs:
        spread: Sequence[float] = _SPREAD
        if near := same_speed(ratio, 1):
            # `retime` blurs the detail that tells weak faults apart, so here the recording itself stands in.
            spread = _SPREAD[: len(_SPREAD) // 2]
            yield from [replace(recording, signal=recording.signal[:share])] * len(spread)
        for number, wobble in enumerate(spread):
            factor = ratio * wobble
            shortest, longest = points_needed(window, factor), points_needed(share, factor)
            start = rng.integers(max(1, len(recording.signal) - longest))
            piece = recording.signal[start : start + longest]
            piece = np.resize(piece, max(len(piece), shortest))
            moved = soxr.resample(piece, factor, 1) if near or number % 2 else retime(piece, factor, rng)
            yield replace(recording, signal=moved)
