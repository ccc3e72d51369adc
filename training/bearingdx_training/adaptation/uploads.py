"""Uploads, and which of them are alike. No trained network takes part in that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csgraph
from torch import Tensor

from bearingdx.core.bundle import Description
from bearingdx.core.recording import Recording
from bearingdx.core.windows import side_by_side
from bearingdx.signal.welch import welch
from bearingdx_training.data.grouping import means_by, renumbered, ward
from bearingdx_training.data.pool import Batch, Pool
from bearingdx_training.networks.front_ends import BandEnvelopes, standardise
from bearingdx_training.observation import in_chunks, log_spectra_of

UNLABELLED = -1

LONG = 8
"""A recording of this many windows can be judged alone. Shorter ones are judged with others like them."""
_DISTINCT = 6.0
"""Two clusters lie this many standard deviations apart. Two halves of one cloud lie 3 to 5 apart."""
_BAND_ENVELOPES = BandEnvelopes()


@dataclass(frozen=True)
class Uploads:
    """One upload is taken to show one state of the machine from start to end."""

    recordings: Sequence[Recording]
    windows: Tensor
    """(windows, points)."""
    log_spectra: Tensor
    features: Tensor
    """(windows, size): the log power spectrum and the log envelope spectrum, side by side."""
    recording_index: Tensor
    """(windows,): the upload that each window was cut from."""
    labels: Tensor
    """(uploads,): the class where a user gave it, or UNLABELLED."""
    groups: Tensor
    """(uploads,): what votes as one. A long recording, or a few short ones that are alike."""
    clusters: Tensor
    """(uploads,): groups joined wherever they cannot be told apart."""

    def means(self, rows: Tensor, by: Tensor) -> Tensor:
        """From a row a window, the mean row of each group or cluster. `by` numbers each upload's."""
        return means_by(rows, by[self.recording_index])

    def labelled(self, rows: Tensor, labels: Tensor) -> Batch:
        """From a row a window and a label an upload, the rows whose label is not negative."""
        by_window = labels[self.recording_index]
        return Batch(rows[by_window >= 0], by_window[by_window >= 0])

    def pool(self, labels: Tensor, device: torch.device) -> Pool:
        """The same uploads as signals, to draw windows from any place in them."""
        signals = [each.signal for each, label in zip(self.recordings, labels, strict=True) if label >= 0]
        return Pool(signals, labels[labels >= 0].tolist(), self.windows.shape[1], device)

    def split(self, count: int) -> Tensor | None:
        """The uploads in `count` distinct clusters of fair size, numbered from 0, or else None."""
        if len(self.labels) < count:
            return None
        clusters = ward(means_by(self.features, self.recording_index), count)
        by_window = clusters[self.recording_index]
        sizes = torch.bincount(by_window, minlength=count)
        fair = sizes.min() >= max(LONG, int(sizes.max()) / 4)
        return clusters if fair and _clusters(self.features, by_window).max() == count - 1 else None


def gather(recordings: Sequence[Recording], model: Description) -> Uploads:
    """`recordings` are at the model's rate."""
    pieces = [torch.from_numpy(side_by_side(each.signal, model.window)) for each in recordings]
    counts = torch.tensor([len(piece) for piece in pieces])
    windows, recording_index = torch.cat(pieces), torch.repeat_interleave(counts)
    log_spectra = log_spectra_of(windows)
    features = torch.cat([log_spectra, in_chunks(_envelope_spectra, windows)], 1)
    groups = _groups(features, recording_index, counts, len(model.classes))
    labels = [UNLABELLED if each.label is None else model.class_index(each.label) for each in recordings]
    clusters = _clusters(features, groups[recording_index])[groups]
    return Uploads(
        recordings, windows, log_spectra, features, recording_index, torch.tensor(labels), groups, clusters
    )


def band_envelopes(signals: Tensor) -> np.ndarray:
    """As the default network sees them: (batch, points) to (batch, bands, frames)."""
    return np.asarray(_BAND_ENVELOPES(standardise(signals)))


def _envelope_spectra(windows: Tensor) -> Tensor:
    """The log spectrum of the bands' envelopes, up to a thirty-second of the sample rate."""
    envelopes = band_envelopes(windows)
    frames = envelopes.shape[2]
    return torch.from_numpy(np.log(welch(envelopes, frames).mean(1)[:, 1 : frames // 4] + 1e-12))


def _groups(features: Tensor, recording_index: Tensor, counts: Tensor, classes: int) -> Tensor:
    groups = torch.arange(len(counts))
    short = counts < LONG
    # More groups than there can be classes, so that hardly any holds two.
    count = min(3 * classes, int(counts[short].sum()) // LONG)
    if count > 1:
        groups[short] = len(counts) + ward(means_by(features, recording_index)[short], count)
    return renumbered(groups)


def _clusters(features: Tensor, groups: Tensor) -> Tensor:
    """Each group's cluster, by single linkage.

    Two groups are joined unless their centres lie `_DISTINCT` apart, in the spread of their windows along the
    line between them. No fixed distance would do: noise brings all classes closer.
    """
    counts = torch.bincount(groups).float()
    if counts.max() < 2:
        return torch.arange(len(counts))
    residuals = features - means_by(features, groups)[groups]
    scale = (residuals.square().sum(0) / (counts - 1).sum()).sqrt() + 1e-6
    centres, residuals = means_by(features / scale, groups), residuals / scale
    gaps = torch.cdist(centres, centres).square()
    along = residuals @ centres.T
    spreads = means_by((along - along.gather(1, groups[:, None])).square(), groups)
    spreads = ((spreads + spreads.T) / (2 * gaps + 1e-9)).clamp_min(1)
    by_chance = features.shape[1] * (1 / counts[:, None] + 1 / counts)
    alike = gaps - by_chance < _DISTINCT**2 * spreads
    return torch.from_numpy(csgraph.connected_components(alike.numpy(), directed=False)[1].astype(np.int64))
