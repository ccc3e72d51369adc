"""What the network leaves out: whether a window's spectral shape is one that the uploads showed.

A fault that the network misses comes out as healthy, so health also needs an unchanged spectrum. A fault may
have any spectrum, so it needs only a clear answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from bearingdx.core.bundle import PART_CLASSES
from bearingdx_training.data.grouping import means_by, ward
from bearingdx_training.networks.front_ends import SPECTRUM_FLOOR

CHANGED_DB = 1.7
"""A spectral shape that is this far, in RMS, from every healthy one has changed."""
WIDEST_DB = 3.0
"""Healthy uploads that differ among themselves widen that, up to here."""
CHANGED_LOG_ODDS = torch.tensor([-1.5, 0, 0, 0])
"""What a changed spectrum adds to each class's logit."""

_REJECTED = len(PART_CLASSES)
_HEALTHY = torch.tensor([1.0, 0, 0, 0])
_BALL = torch.tensor([0.0, 0, 0, 1])
_FLOOR = 0.002
_CLUSTERS = 8
_SCATTER_MARGIN = 1.6
_SEEN_LOG_ODDS = 2.5
_BALL_PRIOR = 0.5
_CLEAR_PROBABILITY = 0.85
"""The least at which the network alone may name a part. `window_limit` makes it 0.55 for one window."""


def shapes_db(log_spectra: Tensor) -> Tensor:
    """Spectra in 28 bands about their mean level, with deeper valleys than networks see: (windows, 28)."""
    levels = 10 * torch.log10(log_spectra.exp() - (SPECTRUM_FLOOR - _FLOOR))
    bands = torch.nn.functional.avg_pool1d(levels[:, None], 4)[:, 0]
    return bands - bands.mean(1, keepdim=True)


def distances_db(shapes: Tensor, centres: Tensor) -> Tensor:
    """The RMS log-spectral distance: (n, bands) and (m, bands) to (n, m)."""
    offsets = shapes[:, None] - centres
    return (offsets * offsets).mean(2).sqrt()


class Clusters(NamedTuple):
    """Spectral shapes that were seen, each with its class and with how far from it a window may lie."""

    centres: Tensor
    radii_db: Tensor
    labels: Tensor

    @classmethod
    def fit(cls, recordings: Sequence[Tensor], label: int, least_radius_db: float = 0) -> "Clusters":
        """From each recording's window shapes. The radius covers the scatter within and between them."""
        means, shapes = torch.stack([each.mean(0) for each in recordings]), torch.cat(list(recordings))
        centres = means_by(means, ward(means, min(len(means), _CLUSTERS)))
        radius_db = max(
            least_radius_db, _SCATTER_MARGIN * float(distances_db(shapes, centres).amin(1).median())
        )
        if label == 0 and len(means) > 1:
            between = distances_db(means, means).fill_diagonal_(torch.inf).amin(1).median()
            radius_db = max(radius_db, min(float(between), WIDEST_DB))
        return cls(centres, torch.full((len(centres),), radius_db), torch.full((len(centres),), label))


@dataclass(frozen=True)
class ChangeDetector:
    window_limit: ClassVar[float] = 1.3

    clusters: Sequence[Clusters]

    def rejecting(self, log_spectra: Tensor) -> "ChangeDetector":
        windows = shapes_db(log_spectra[:: 1 + len(log_spectra) // 512]).split(1)
        return replace(self, clusters=[*self.clusters, Clusters.fit(windows, _REJECTED)])

    def probabilities(self, log_spectra: Tensor, logits: Tensor) -> Tensor:
        """The network's odds, raised for a class whose shape the window has, lowered for changed health."""
        gaps = self._gaps(log_spectra)
        probabilities = (logits + _log_odds(gaps)).softmax(1)
        if all(each.labels[0] in (0, _REJECTED) for each in self.clusters):
            return probabilities
        # Among damaged uploads, one that is louder but has no lines most likely has a damaged ball (Smith and
        # Randall, 2015). That is only a prior, so `novelty` keeps it uncertain.
        prior = _BALL_PRIOR * _is_rejected(gaps)[:, None]
        return (1 - prior) * probabilities + prior * _BALL

    def novelty(self, log_spectra: Tensor, features: Tensor, logits: Tensor) -> Tensor:
        """Over 1 for health that has changed, a fault that is not clear, or the like of a rejected upload."""
        gaps = self._gaps(log_spectra)
        # The shape may speak for health but never for a finding: a remounted sensor changes it too.
        fault = (logits + _log_odds(gaps).clamp_min(0) * _HEALTHY).softmax(1)[:, 1:].amax(1)
        unclear = 1 + _CLEAR_PROBABILITY - fault
        changed = self._gaps(log_spectra, least_healthy_db=CHANGED_DB)[:, 0]
        healthy = self.probabilities(log_spectra, logits).argmax(1) == 0
        return torch.where(healthy, changed, unclear) + 2 * _is_rejected(gaps)

    def _gaps(self, log_spectra: Tensor, least_healthy_db: float = 0) -> Tensor:
        """To each class's nearest cluster, in its radii: (windows, classes + 1). Huge where it has none."""
        centres, radii_db, labels = (torch.cat(each) for each in zip(*self.clusters, strict=True))
        radii_db = torch.where(labels == 0, radii_db.clamp_min(least_healthy_db), radii_db).clamp_min(0.1)
        foreign = 1e4 * (torch.arange(_REJECTED + 1)[:, None] != labels)
        return ((distances_db(shapes_db(log_spectra), centres) / radii_db)[:, None] + foreign).amin(2)


def _log_odds(gaps: Tensor) -> Tensor:
    """What a window's shape adds to each class's logit."""
    seen = ((1.2 - gaps[:, :_REJECTED]) / 0.4).clamp(0, 1)
    # Early damage hardly changes the shape, so one that is also health's says nothing for a fault.
    seen = seen * (1 - seen[:, :1] * (1 - _HEALTHY))
    changed = (gaps[:, :1] - 1.5).clamp(0, 1)
    return _SEEN_LOG_ODDS * seen + CHANGED_LOG_ODDS * changed


def _is_rejected(gaps: Tensor) -> Tensor:
    return (gaps[:, _REJECTED] < gaps[:, :_REJECTED].amin(1).clamp_max(1.5)).float()
