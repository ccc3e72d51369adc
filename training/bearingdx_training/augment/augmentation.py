"""Changes to a window that leave its class alone."""

from dataclasses import dataclass

import torch
from torch import Tensor

from bearingdx_training.networks.front_ends import standardise

_KNOTS = 12
_NOISE_EQUALISER = 0.7


@dataclass(frozen=True)
class Augmentation:
    equaliser: float = 0.0
    """The spread of a random smooth gain over frequency, in nepers: another mounting, another load."""
    noise: float = 0.0
    """The most noise of a random spectrum to add, in standard deviations. Each window draws its level."""
    white_noise: float = 0.0
    """The condition's white noise. Most windows draw a level around it; a quarter less, as loud faults do."""
    low_equaliser: float = 0.0
    """More spread at 0 Hz, falling to none at the top of the band: another speed.

    Shaft harmonics fill the low end of a spectrum and move with the speed. The resonances above them stay.
    """

    def __call__(self, windows: Tensor) -> Tensor:
        """(batch, points) to the same shape."""
        windows = standardise(_equalise(windows, self.equaliser))
        if self.noise:
            level = self.noise * torch.rand_like(windows[:, :1])
            windows = windows + level * standardise(_equalise(torch.randn_like(windows), _NOISE_EQUALISER))
        if self.white_noise:
            share = torch.rand_like(windows[:, :1])
            level = self.white_noise * torch.minimum(2.8 * share, 0.53 + 0.67 * share)
            windows = windows + level * torch.randn_like(windows)
        # Last, or the noise would bury the high bands of each window whose low bands were raised.
        return _equalise(windows, self.low_equaliser, 2 * _KNOTS, taper=2)


EVERYDAY = Augmentation(equaliser=0.15, noise=0.2)
"""How much a machine may differ from one day to the next and still not be novel."""


def over_background(windows: Tensor, background: Tensor) -> Tensor:
    """Lay a healthy machine's vibration under windows, at up to their own level. Both are (batch, points)."""
    return standardise(windows) + torch.rand_like(windows[:, :1]) * standardise(background)


def _equalise(windows: Tensor, spread: float, knots: int = _KNOTS, taper: int = 0) -> Tensor:
    """A random gain at each knot. Its spread falls towards the top of the band, by the power `taper`."""
    if not spread:
        return windows
    batch, points = windows.shape
    spreads = spread * torch.linspace(1, 0, knots, device=windows.device) ** taper
    nepers = spreads * torch.randn(batch, 1, knots, device=windows.device)
    gain = torch.nn.functional.interpolate(nepers, points // 2 + 1, mode="linear")[:, 0].exp()
    shaped: Tensor = torch.fft.irfft(torch.fft.rfft(windows) * gain, points)
    return shaped
