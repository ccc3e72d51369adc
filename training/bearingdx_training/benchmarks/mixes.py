"""What a plant might upload. True labels pick the recordings here, and are then taken off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bearingdx.core.recording import Recording, Signal
from bearingdx.core.windows import side_by_side
from bearingdx.readers.source import Source

MIXES = ("none", "all classes", "all healthy", "95% healthy", "healthy and one fault", "two faults")
_PIECES = 4


def _chosen(target: Source, mix: str, rng: np.random.Generator) -> Sequence[Recording]:
    if mix == "all classes":
        return target.training
    if mix not in MIXES or mix == "none":
        return [each for each in target.training if each.label in mix.split(" and ")]
    label, window = next(each.label for each in target.classes if each.part == "none"), target.framing.window
    healthy = next(each for each in target.training if each.label == label)
    faults = [each for each in target.training if each.label != label]
    faults = [faults[index] for index in rng.permutation(len(faults))]
    if mix == "95% healthy":
        # The twentieth is shared among as many of the faults as can have a whole window.
        shares = np.array_split(range(max(1, round(len(healthy.signal) / window / 19))), len(faults))
        cut = zip(faults, map(len, shares), strict=True)
        return [
            healthy,
            *(replace(each, signal=each.signal[: count * window]) for each, count in cut if count),
        ]
    return {
        "all healthy": [healthy],
        "healthy and one fault": [healthy, faults[0]],
        "two faults": faults[:2],
    }[mix]


def uploads_of(target: Source, mix: str, single_windows: bool, seed: int) -> list[Recording]:
    """A mix, or labels joined by "and": in quarters or as single windows, shuffled, with no label or rpm."""
    rng, window = np.random.default_rng(seed), target.framing.window
    pieces: list[Signal] = []
    for each in _chosen(target, mix, rng):
        quarters = np.array_split(each.signal, min(_PIECES, len(each.signal) // window))
        pieces += list(side_by_side(each.signal, window)) if single_windows else quarters
    return [Recording(pieces[index], target.framing.sample_rate_hz) for index in rng.permutation(len(pieces))]
