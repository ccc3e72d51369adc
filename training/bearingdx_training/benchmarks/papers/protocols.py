"""A paper's protocol: its noise, its division into uploads and test windows, and its schedules."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from bearingdx.core.recording import Recording
from bearingdx.readers.source import Source
from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.benchmarks.rigs import Transfer
from bearingdx_training.loop import Schedule
from bearingdx_training.networks.front_ends import standardise

Sigma = Literal["deviation", "variance"]
"""Che and others add noise of k times sigma, and call sigma the variance. It can be read both ways."""

_UPLOADED_SHARE = 0.8


@dataclass(frozen=True)
class PaperSchedules:
    source: Schedule
    transfer: Schedule
    denoising: Schedule | None = None


@dataclass(frozen=True)
class Noisy(Augmentation):
    """The usual changes, and then the paper's noise, drawn anew for each window."""

    k: float = 0.0
    sigma: Sigma = "deviation"

    def __call__(self, windows: Tensor) -> Tensor:
        level = self.k * windows.std(1, keepdim=True) if self.sigma == "variance" else self.k
        return standardise(super().__call__(windows)) + level * torch.randn_like(windows)


@dataclass(frozen=True)
class Overlapping:
    """The papers' protocol: overlapping windows, split at random, so that the parts share points."""

    windows: int
    step: int | None = None
    """None spreads the windows over the whole recording."""

    def divide(self, whole: Source, rng: np.random.Generator) -> Source:
        uploads: list[Recording] = []
        tests: list[Recording] = []
        window, cut = whole.framing.window, round(_UPLOADED_SHARE * self.windows)
        for early, late in zip(whole.training, whole.held_out, strict=True):
            signal = np.concatenate([early.signal, late.signal])
            step = self.step or (len(signal) - window) // (self.windows - 1)
            starts = step * rng.permutation(self.windows)
            pieces = [replace(early, signal=signal[start : start + window]) for start in starts]
            uploads += pieces[:cut]
            tests += pieces[cut:]
        return replace(whole, training=tuple(uploads), held_out=tuple(tests))


@dataclass(frozen=True)
class PaperTransfer(Transfer):
    sigma: Sigma = "deviation"
    overlapping: Overlapping | None = None
    """None for our protocol, which splits each recording in time."""

    @property
    def data_set(self) -> str:
        return super().data_set + (", variance" if self.sigma == "variance" else "")

    @property
    def protocol(self) -> str:
        return "paper" if self.overlapping else "ours"

    def target_recordings(self, data: Path, seed: int) -> Source:
        rng = self._rng(seed)
        if self.sigma == "variance":
            target = self._noisy(data, np.var, rng)
        else:
            target = super().target_recordings(data, seed)
        return self.overlapping.divide(target, rng) if self.overlapping else target
