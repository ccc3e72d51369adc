"""What every network has in common."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from bearingdx.core.adaptation import WINDOW_LIMITS
from bearingdx_training.augment.augmentation import Augmentation
from bearingdx_training.data.pool import Pool
from bearingdx_training.loop import Curves, Schedule, Tick


class Output(NamedTuple):
    features: Tensor
    """The fully connected layer, where methods align source and target: (batch, width)."""
    logits: Tensor
    """(batch, classes)."""


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Smoothed, which keeps each class's features compact and limits the pull of a wrong pseudo-label."""
    return nn.functional.cross_entropy(logits, labels, label_smoothing=0.05)


@dataclass(frozen=True)
class Recipe:
    """How a network is trained on its source."""

    schedule: Schedule
    augmentation: Augmentation


class Network(nn.Module):
    """Raw windows in, features and logits out.

    It comes in two halves. `extract` is the costly one, and its output is what a bundle's embedding bank
    holds; `classify` is the fully connected part, which can be adapted on that bank alone.
    """

    default_window: ClassVar[int] = 2048
    window_limits: ClassVar[tuple[int, int]] = WINDOW_LIMITS
    recipe: Recipe

    def __init__(self, classes: int, window: int) -> None:
        super().__init__()
        self.classes = classes
        self.window = window

    def extract(self, windows: Tensor) -> Tensor:
        """(batch, points), in any unit and with any offset, to embeddings (batch, size)."""
        raise NotImplementedError

    def classify(self, embeddings: Tensor) -> Output:
        raise NotImplementedError

    def novelty_features(self, embeddings: Tensor) -> Tensor:
        """The part of an embedding in which out-of-distribution windows are looked for."""
        return embeddings

    def classification_loss(self, output: Output, labels: Tensor) -> Tensor:
        return cross_entropy(output.logits, labels)

    def pretrain(self, source: Pool, tick: Tick) -> Curves:
        """A stage that needs no labels, for a network that has one."""
        return {}

    def forward(self, windows: Tensor) -> Output:
        return self.classify(self.extract(windows))

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device
