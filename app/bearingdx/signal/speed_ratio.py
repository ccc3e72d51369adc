"""How much faster one machine runs than another, from the autocorrelation of their band envelopes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.speed import SAME_SPEED

_RATIOS = np.geomspace(1 / 3, 3, 441)
_SHORTEST_LAG = 5
"""In frames. Shorter lags hold the width of one impact, which does not follow the speed."""
# Correlations, tuned on the widest tasks of CWRU, HIT-SM and UESTC.
_LEAST_PERIODICITY = 0.04
_LEAST_LEAD = 0.1
_SURE_LEAD = 0.2
_FEWEST_SURE_TARGETS = 2
"""The period of one target alone may be the mains', or an unknown fault's."""


class Match(NamedTuple):
    ratio: float
    sure: bool

    def refutes(self, stated_ratio: float) -> bool:
        searched = _RATIOS[0] < stated_ratio < _RATIOS[-1]
        return bool(self.sure and searched and _apart(self.ratio, stated_ratio))


def autocorrelation(envelopes: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean over the bands, 1 at no lag: (batch, bands, frames) to (batch, frames)."""
    frames = envelopes.shape[2]
    lines = np.fft.rfft(envelopes - envelopes.mean(axis=2, keepdims=True), 2 * frames)
    sums = np.fft.irfft(np.square(np.abs(lines)).mean(axis=1))[:, :frames] / np.arange(frames, 0, -1)
    return np.asarray(sums / (sums[:, :1] + 1e-12), np.float32)


def find_ratio(
    sources: list[tuple[NDArray[np.float32], float]], targets: NDArray[np.float32]
) -> Match | None:
    """The speed-up by which the sources best explain the periodic targets, if one is clearly best.

    Each source is an `autocorrelation`, and the reference speed over that source's own. `targets` is
    (clusters, frames), at the same sample rate. Those of sound bearings are often not periodic.
    """
    lags = np.arange(_SHORTEST_LAG, targets.shape[1] * 2 // 3)
    periodic = targets[targets[:, lags].std(axis=1) >= _LEAST_PERIODICITY][:, lags]
    if not len(periodic):
        return None
    correlations = []
    for source, pace in sources:
        sped_up = np.interp(np.outer(_RATIOS * pace, lags), np.arange(len(source)), source, right=0)
        correlations.append(_unit(periodic) @ _unit(sped_up).T)
    scores = np.max(correlations, axis=0).mean(axis=0)
    ratio = float(_RATIOS[scores.argmax()])
    # One fault alone may match another at another speed just as well.
    lead = float(scores.max() - scores[_apart(_RATIOS, ratio)].max())
    sure = lead >= _SURE_LEAD and len(periodic) >= _FEWEST_SURE_TARGETS
    return Match(round(ratio, 3), sure) if lead >= _LEAST_LEAD else None


def _apart(ratios: float | NDArray[np.floating], ratio: float) -> NDArray[np.bool_]:
    """The source's speed and the target's may each be off by the tolerance."""
    return np.asarray(np.abs(np.log(ratios / ratio)) > 2 * SAME_SPEED)


def _unit(rows: NDArray[np.floating]) -> NDArray[np.floating]:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12))
