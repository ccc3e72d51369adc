"""Labelled windows without end: simulated defects, laid over stretches of the healthy uploads."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from bearingdx.core.bearing import USUAL_CAGE_ORDER, Bearing, Orders, Variant, variants_of
from bearingdx.core.bundle import PART_CLASSES
from bearingdx.core.errors import InvalidInput
from bearingdx.core.windows import Framing
from bearingdx.signal.simulation import random_defect, random_disturbance
from bearingdx_training.data.pool import Batch, Pool
from bearingdx_training.networks.front_ends import standardise
from bearingdx_training.simulated.screening import SPEED_ERROR, Screened

_SIGNALS_A_CLASS = 384
"""Each is two windows long, and is met at a new place, level and background every time."""
_SHARES = torch.tensor([1.5, 1, 1, 1])
_DEFECT_LEVELS = (0.3, 8.0)
_DISTURBANCE_LEVELS = (0.2, 4.0)
"""As multiples of the background's RMS."""


class SimulatedWindows:
    """Half of the windows of every class also get a disturbance, so that change alone is no fault."""

    classes = torch.arange(len(PART_CLASSES))

    def __init__(
        self, healthy: Sequence[Screened], bearing: Bearing, framing: Framing, seed: int, device: torch.device
    ) -> None:
        signals = [(each.signal - each.signal.mean()) / each.signal.std() for each in healthy]
        self._background = Pool(signals, range(len(healthy)), framing.window, device)
        self._slowing = torch.tensor([each.slowing for each in healthy], device=device)
        rng, variants, points = np.random.default_rng(seed), variants_of(bearing), 2 * framing.window
        speeds = [rpm / each.slowing for each in healthy for rpm in (each.rpm, each.found_rpm)]

        def simulate(label: str) -> Tensor:
            turns = rng.choice(speeds) * rng.normal(1, SPEED_ERROR) / 60 * points / framing.sample_rate_hz
            if label == "normal":
                return torch.from_numpy(random_disturbance(rng, points, turns)).float()
            orders = _random_orders(rng, variants[rng.integers(len(variants))])
            return torch.from_numpy(random_defect(rng, label, orders, points, turns)).float()

        bank = [torch.stack([simulate(each.label) for _ in range(_SIGNALS_A_CLASS)]) for each in PART_CLASSES]
        self._bank = torch.stack(bank).to(device).unfold(2, framing.window, 1)
        self.top_order = max(complete_orders(each.orders)["inner"] for each in variants)

    def draw(self, count: int, classes: Tensor | None = None) -> Batch:
        shares = _SHARES if classes is None else _SHARES * torch.isin(self.classes, classes)
        labels = torch.multinomial(shares, count, replacement=True)
        background, uploads = self._background.draw(count)
        damaged = labels[:, None] > 0
        defect = _log_uniform(count, *_DEFECT_LEVELS) * damaged
        disturbance = _log_uniform(count, *_DISTURBANCE_LEVELS) * (torch.rand(count, 1) < 0.5)
        # A disturbance is never louder than the defect under it, or the label would be a guess.
        disturbance *= torch.where(damaged, (defect / _DISTURBANCE_LEVELS[1]).clamp_max(1), 1)
        for kinds, levels in ((labels, defect), (torch.zeros_like(labels), disturbance)):
            background = background + levels.to(background.device) * self._pick(kinds, self._slowing[uploads])
        return Batch(background, labels.to(background.device))

    def _pick(self, kinds: Tensor, slowing: Tensor) -> Tensor:
        """A window of each kind, with no more bandwidth than is left to a background that was slowed."""
        _, signals, starts, points = self._bank.shape
        windows = self._bank[kinds, torch.randint(signals, kinds.shape), torch.randint(starts, kinds.shape)]
        if slowing.max() == 1:
            return windows
        kept = torch.linspace(0, 1, points // 2 + 1, device=windows.device) * slowing[:, None] <= 0.95
        return standardise(torch.fft.irfft(torch.fft.rfft(windows) * kept, points))


def complete_orders(given: Orders) -> dict[str, float]:
    """With those that were left out estimated from the rest, by a radial bearing's kinematics."""
    if not (given.inner or given.outer):
        raise InvalidInput(
            "Faults cannot be simulated without a race's order. Give `bearing` its inner or outer order.",
            field="bearing",
        )
    cage = given.cage if given.cage and 0.2 < given.cage < 0.5 else USUAL_CAGE_ORDER
    inner = given.inner or (given.outer or 0) * (1 - cage) / cage
    outer = given.outer or inner * cage / (1 - cage)
    ratio = max(abs(inner - outer) / (inner + outer), 0.05)
    ball = given.ball or (1 - ratio**2) / ratio
    return {"inner": inner, "outer": outer, "ball": ball, "cage": given.cage or (1 - ratio) / 2}


def _random_orders(rng: np.random.Generator, variant: Variant) -> dict[str, float]:
    """Anywhere in the range of an approximate designation."""
    low, high = map(complete_orders, variant.extremes or (variant.orders, variant.orders))
    share = rng.random()
    return {part: low[part] + share * (high[part] - low[part]) for part in low}


def _log_uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1).uniform_(math.log(low), math.log(high)).exp()
