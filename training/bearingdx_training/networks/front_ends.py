"""Front ends. They are matrix products and convolutions, which ONNX Runtime runs faster than its STFT."""

import torch
from torch import Tensor, nn

BAND_SHARE = 7 / 8
"""Networks read no higher in the band. Above it, each logger's anti-alias filter and each resampler leaves a
mark of its own that a network would take for a property of the bearing."""
SPECTRUM_FRAME = 256
SPECTRUM_FLOOR = 0.02
"""Valleys deeper than this, relative to the mean, are where noise and quantisation show first."""


def standardise(windows: Tensor) -> Tensor:
    """Each row to zero mean and unit variance, so that units, gain and offset cannot matter."""
    centred = windows - windows.mean(-1, keepdim=True)
    return centred / (centred * centred).mean(-1, keepdim=True).clamp_min(1e-30).sqrt()


class BandPower(nn.Module):
    """A Hann spectrogram of frames of `size` points, less 0 Hz: (batch, points) to (batch, bands, frames)."""

    basis: Tensor

    def __init__(self, size: int, hop: int) -> None:
        super().__init__()
        self.hop = hop
        self.bands = int(BAND_SHARE * size / 2)
        angles = torch.outer(torch.arange(1, self.bands + 1), torch.arange(size)) * (2 * torch.pi / size)
        basis = torch.cat([angles.cos(), angles.sin()]) * torch.hann_window(size)
        self.register_buffer("basis", basis[:, None], persistent=False)

    def forward(self, windows: Tensor) -> Tensor:
        parts = nn.functional.conv1d(windows[:, None], self.basis, stride=self.hop)
        squares = parts * parts
        return squares[:, : self.bands] + squares[:, self.bands :]


class LogSpectrum(nn.Module):
    """The log spectrum of standardised windows, relative to its mean: (batch, points) to (batch, bands)."""

    def __init__(self) -> None:
        super().__init__()
        self.power = BandPower(SPECTRUM_FRAME, SPECTRUM_FRAME // 2)
        self.bands = self.power.bands

    def forward(self, windows: Tensor) -> Tensor:
        power = self.power(windows).mean(2)
        return torch.log(power / (power.mean(1, keepdim=True) + 1e-12) + SPECTRUM_FLOOR)


class BandEnvelopes(nn.Module):
    """The log envelopes of 14 bands, each relative to its mean: (batch, points) to (batch, 14, frames)."""

    def __init__(self) -> None:
        super().__init__()
        self.power = BandPower(32, 8)
        self.bands = self.power.bands

    def forward(self, windows: Tensor) -> Tensor:
        # The floor keeps rounding error in an empty band from passing for a modulation.
        envelopes = (self.power(windows) + 1e-6).sqrt()
        return torch.log(envelopes / envelopes.mean(2, keepdim=True) + 0.5)
