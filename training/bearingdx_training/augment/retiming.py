"""Copies of the source recordings at another shaft speed.

No time warp is faithful in every way, so several are used side by side. A network can then rely only on
what they share: the timing of the impacts.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bearingdx.core.job_folder import POINT_BUDGET
from bearingdx.core.recording import Recording
from bearingdx.signal.retiming import Warp, grains, modulated_noise, points_needed, retime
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
    pairs: Sequence[tuple[Recording, float]], window: int, rng: np.random.Generator, *, noisy: bool
) -> Iterator[Recording]:
    """Copies of each recording at its ratio, each at least a window long, within the memory budget."""
    share = max(2 * window, POINT_BUDGET // (len(pairs) * len(_SPREAD)))
    for recording, ratio in pairs:
        if same_speed(ratio, 1):
            yield from [replace(recording, signal=recording.signal[:share])] * 3
        for warp, wobble in zip(_warps(ratio, noisy), _SPREAD, strict=False):
            shortest, longest = (points_needed(each, ratio * wobble) for each in (window, share))
            start = rng.integers(max(1, len(recording.signal) - longest))
            piece = recording.signal[start : start + longest]
            piece = np.resize(piece, max(len(piece), shortest))
            yield replace(recording, signal=retime(piece, ratio * wobble, warp, rng))


def _warps(ratio: float, noisy: bool) -> tuple[Warp | None, ...]:
    """Warps blur the fine detail that tells weak faults apart, so a slight change is only resampled.

    Noise buries that detail, and leaves the resonances, which must then stay in place.
    """
    if not same_speed(ratio, 1):
        return (grains, None) * 3
    return (grains, modulated_noise, grains) if noisy else (None,) * 3
