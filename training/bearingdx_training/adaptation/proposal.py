"""What a method gives back."""

from dataclasses import dataclass, field

from bearingdx_training.loop import Curves
from bearingdx_training.networks.base import Network


@dataclass(frozen=True)
class Trial:
    name: str
    summary: str
    network: Network
    losses: Curves = field(default_factory=dict)
    objections: tuple[str, ...] = ()
    """Why the method did not pick it."""


@dataclass(frozen=True)
class Proposal:
    picked: Trial
    reason: str = "The method makes only this version."
    others: tuple[Trial, ...] = ()
    from_baseline: bool = False
    """Whether it starts from `Task.baseline`, and allows for uploads that lack some classes."""
