"""The multi-scale residual network of Yang, Geng and Liu (their table 1 and figures 2 to 4), the same
with one idea taken out at a time, and their baseline network.

Maps are (batch, channels, 1, steps): torch and ONNX Runtime have faster kernels for two dimensions.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.loop import Schedule
from bearingdx_training.networks.base import Network, Output, Recipe
from bearingdx_training.networks.front_ends import standardise

_STEM_CHANNELS = 48
_COMMON_STRIDE = 24


def convolution(channels: int, out: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    """Along time, and padded so that it leaves one step a stride."""
    return nn.Conv2d(channels, out, (1, kernel), (1, stride), (0, (kernel - stride) // 2), bias=False)


class APReLU(nn.Module):
    """A leaky rectifier whose slope, one a channel, is computed from the window itself (Zhao and others)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.slope = nn.Sequential(
            nn.Linear(2 * channels, channels, bias=False),
            nn.BatchNorm1d(channels),
            nn.ReLU(),
            nn.Linear(channels, channels, bias=False),
            nn.BatchNorm1d(channels),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        positive = maps.relu()
        negative = maps - positive
        # Sums, as the gradient of a mean is written out at full size, and in the slower layout.
        levels = torch.cat([positive.sum((2, 3)), negative.sum((2, 3))], 1) / maps.shape[3]
        return torch.addcmul(positive, self.slope(levels)[:, :, None, None], negative)


class Residual(nn.Module):
    def __init__(self, channels: int, out: int, activation: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.BatchNorm2d(channels),
            activation(channels),
            convolution(channels, out, 3),
            nn.BatchNorm2d(out),
            activation(out),
            convolution(out, out, 3),
        )
        self.shortcut = convolution(channels, out, 1)

    def forward(self, maps: Tensor) -> Tensor:
        joined: Tensor = self.body(maps) + self.shortcut(maps)
        return joined


class Multiscale(Network):
    """Three parallel convolutions, three residual modules with APReLU, and a fully connected layer.

    The branches' strides differ, so each is max-pooled to one step in 48 points (their common stride, times
    the paper's pool of 2) and they are joined as channels. The next layer sees all scales of one instant.
    """

    recipe = Recipe(Schedule(300, 3e-3), Augmentation(equaliser=0.15, noise=0.2, low_equaliser=1.5))
    scales: tuple[tuple[int, int], ...] = ((64, 6), (128, 8), (256, 12))
    """Each branch's kernel and stride."""
    joined_along_time = False

    def __init__(self, classes: int, window: int) -> None:
        super().__init__(classes, window)
        channels = _STEM_CHANNELS // len(self.scales)
        self.branches = nn.ModuleList(
            nn.Sequential(
                convolution(1, channels, kernel, stride),
                nn.BatchNorm2d(channels),
                nn.MaxPool2d((1, 2 if self.joined_along_time else 2 * _COMMON_STRIDE // stride)),
                nn.ReLU(),
            )
            for kernel, stride in self.scales
        )
        self.trunk = self.build_trunk(channels if self.joined_along_time else _STEM_CHANNELS)
        self.fully_connected = nn.Sequential(nn.Linear(128, 64), nn.ReLU())
        self.head = nn.Linear(64, classes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def build_trunk(self, channels: int) -> nn.Module:
        return nn.Sequential(
            Residual(channels, 32, self.activation),
            Residual(32, 64, self.activation),
            Residual(64, 128, self.activation),
            nn.BatchNorm2d(128),
            nn.ReLU(),
        )

    def activation(self, channels: int) -> nn.Module:
        return APReLU(channels)

    def extract(self, windows: Tensor) -> Tensor:
        signal = standardise(windows)[:, None, None]
        scales = [branch(signal) for branch in self.branches]
        maps: Tensor = self.trunk(torch.cat(scales, 3 if self.joined_along_time else 1))
        return maps.sum((2, 3)) / maps.shape[3]

    def classify(self, embeddings: Tensor) -> Output:
        features = self.fully_connected(embeddings)
        return Output(features, self.head(features))


class OneScale(Multiscale):
    """Only the first branch, with as many channels as the three have together."""

    scales = Multiscale.scales[:1]


class PlainRectifier(Multiscale):
    def activation(self, channels: int) -> nn.Module:
        return nn.ReLU()


class JoinedAlongTime(Multiscale):
    """The other way to join the branches: end to end. Its maps are nine times as long."""

    joined_along_time = True


class Cnn(OneScale):
    """As deep and as wide, with one scale, no shortcuts and ReLU."""

    def build_trunk(self, channels: int) -> nn.Module:
        layers: list[nn.Module] = []
        for before, after in pairwise((channels, 32, 32, 64, 64, 128, 128)):
            layers += [convolution(before, after, 3), nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
        return nn.Sequential(*layers)
