"""Out-of-distribution detection, and the temperature that calibrates a network's confidence.

A network names a class for anything, and is blind to whatever training never needed. So a window is also
measured against the nearest cluster of the class that it was given, in three views: the Mahalanobis distance
of the network's features (Lee and others, 2018), and the Euclidean distances of its log power spectrum and of
that spectrum's resonances. Each is divided by its limit, and the largest is the window's novelty.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from bearingdx_training.data.grouping import means_by, renumbered, ward
from bearingdx_training.losses import squared_distances
from bearingdx_training.networks.base import Network
from bearingdx_training.networks.front_ends import LogSpectrum
from bearingdx_training.observation import Bank, classify

_QUANTILE = 0.99
# A limit is that quantile of held-out windows' distances, times a margin for what no held-out window shows:
# another day, mounting or load. Health has the least, as a weak fault differs from it by little. They are
# tuned on CWRU, HIT-SM and UESTC, to lie between the known classes and the faults left out of training.
_FAULT_MARGIN, _HEALTHY_MARGIN, _UNSEEN_HEALTHY_MARGIN = 1.65, 1.2, 1.5

_WINDOWS_A_CLUSTER, _MOST_CLUSTERS = 24, 8
_BLOCK = 16
"""Windows that follow each other in time, and so may overlap. Every fourth block is held out."""
_SHRINKAGE = 0.2
"""A class has about as many windows as there are features, too few for a covariance of their own."""
_TREND_BANDS = 15
"""Of 5 to 30, the width that best told the public rigs from each other."""
_BANDS = np.eye(LogSpectrum().bands, dtype=np.float32)
_DETRENDING = torch.from_numpy(_BANDS - gaussian_filter1d(_BANDS, _TREND_BANDS, axis=1))


class Detector(Protocol):
    """What a bundle's graph runs after the network."""

    window_limit: ClassVar[float]
    """The novelty above which a single window is out of distribution. A recording's limit is 1."""

    def probabilities(self, log_spectra: Tensor, logits: Tensor, /) -> Tensor: ...

    def novelty(self, log_spectra: Tensor, features: Tensor, logits: Tensor, /) -> Tensor: ...

    def rejecting(self, log_spectra: Tensor, /) -> "Detector":
        """The same, but also finding windows like these novel."""


def resonances(log_spectra: Tensor) -> Tensor:
    """Log spectra less their trend, at unit length. A change of speed tilts a spectrum but leaves these."""
    peaks = log_spectra @ _DETRENDING
    return peaks / ((peaks * peaks).sum(-1, keepdim=True) + 1e-6).sqrt()


@dataclass(frozen=True)
class NoveltyDetector:
    window_limit: ClassVar[float] = 1.0

    whitening: Tensor
    """Of the features: (size, size)."""
    centres: tuple[Tensor, ...]
    """For each view, (clusters, size)."""
    limits: Tensor
    """(views, 1, clusters), as squared distances."""
    foreign: Tensor
    """(classes, clusters): 0 where the cluster is of that class, and huge where it is not."""
    temperature: float
    rejected: Tensor | None = None
    """(clusters, bands): the log spectra of uploads that no class could be given to."""

    def probabilities(self, log_spectra: Tensor, logits: Tensor) -> Tensor:
        return (logits / self.temperature).softmax(1)

    def novelty(self, log_spectra: Tensor, features: Tensor, logits: Tensor) -> Tensor:
        distances = _distances(_views(log_spectra, features @ self.whitening), self.centres) / self.limits
        novelty = (distances.amax(0) + self.foreign[logits.argmax(1)]).amin(1).sqrt()
        if self.rejected is None:
            return novelty
        known, rejected = (
            squared_distances(log_spectra, each).amin(1) for each in (self.centres[0], self.rejected)
        )
        return novelty + (rejected < known)

    def rejecting(self, log_spectra: Tensor) -> "NoveltyDetector":
        clusters = _clusters(log_spectra, torch.zeros(len(log_spectra), dtype=torch.long))
        return replace(self, rejected=means_by(log_spectra, clusters))


def calibrate(
    network: Network, healthy: int | None, bank: Bank, healthy_seen: bool = True
) -> NoveltyDetector:
    """Fit to labelled windows, of which each class's are in the order of time.

    `healthy_seen` is false where health is known only from another condition.
    """
    held = torch.arange(len(bank.labels)) // _BLOCK % 4 == 3
    fitted, held_out = bank[~held], bank[held]
    clusters = _clusters(fitted.log_spectra, fitted.labels)
    labels = torch.zeros(int(clusters.max()) + 1, dtype=torch.long).scatter(0, clusters, fitted.labels)
    foreign = 1e4 * (torch.arange(network.classes)[:, None] != labels)
    healthy_margin = _HEALTHY_MARGIN if healthy_seen else _UNSEEN_HEALTHY_MARGIN
    margins = torch.tensor([healthy_margin if each == healthy else _FAULT_MARGIN for each in labels.tolist()])
    whitening = _whitening(network.novelty_features(fitted.embeddings), clusters)
    ours, theirs = (
        _views(each.log_spectra, network.novelty_features(each.embeddings) @ whitening)
        for each in (fitted, held_out)
    )
    centres = tuple(means_by(each, clusters) for each in ours)
    own = _distances(theirs, centres).masked_fill(foreign[held_out.labels] > 0, torch.inf).amin(2)
    limits = own.quantile(_QUANTILE, 1).clamp_min(1e-3)
    temperature = _temperature(classify(network, bank.embeddings).logits, bank.labels)
    return NoveltyDetector(whitening, centres, limits[:, None, None] * margins**2, foreign, temperature)


def _views(log_spectra: Tensor, whitened_features: Tensor) -> tuple[Tensor, ...]:
    return log_spectra, resonances(log_spectra), whitened_features


def _distances(views: tuple[Tensor, ...], centres: tuple[Tensor, ...]) -> Tensor:
    """Squared: (views, batch, clusters)."""
    return torch.stack([squared_distances(*pair) for pair in zip(views, centres, strict=True)])


def _whitening(rows: Tensor, clusters: Tensor) -> Tensor:
    """From the covariance within clusters, shrunk towards its mean variance."""
    residuals = (rows - means_by(rows, clusters)[clusters]).double()
    variances, axes = torch.linalg.eigh(residuals.T @ residuals / len(rows))
    whitening: Tensor = axes / (variances + _SHRINKAGE * variances.mean() + 1e-8).sqrt()
    return whitening.float()


def _clusters(log_spectra: Tensor, labels: Tensor) -> Tensor:
    """Number each window's cluster from 0, splitting each class: its spectrum differs from load to load."""
    clusters = torch.zeros_like(labels)
    for label in labels.unique():
        rows = labels == label
        count = min(_MOST_CLUSTERS, int(rows.sum()) // _WINDOWS_A_CLUSTER)
        clusters[rows] = label * _MOST_CLUSTERS + ward(log_spectra[rows], count)
    return renumbered(clusters)


def _temperature(logits: Tensor, labels: Tensor) -> float:
    """Temperature scaling (Guo and others, 2017). Smoothing keeps it finite where every window is right."""
    choices = torch.logspace(-1, 1, 81)
    losses = [
        torch.nn.functional.cross_entropy(logits / each, labels, label_smoothing=1e-4) for each in choices
    ]
    return float(choices[torch.stack(losses).argmin()])
