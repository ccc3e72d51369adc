"""Pseudo-labels (Lee, 2013): a class for each upload, unless it is rejected as out of distribution."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from bearingdx_training.adaptation.spectra import SAME_CONDITION, SAME_MACHINE, compare, distance, spectra_by
from bearingdx_training.adaptation.uploads import LONG, UNLABELLED, Uploads
from bearingdx_training.model import Model

REJECTED = -1

_ANOTHER_CLASS = 1.25
"""In `spectra.distance`. On the public rigs, another speed or load moves a class by up to 1.22."""
_LEAST_PROBABILITY = 0.15
"""Three times the label smoothing, which is all that a network gives to classes that it rules out."""


def pseudo_label(logits: Tensor, uploads: Uploads, model: Model, noise: float, trusted: Tensor) -> Tensor:
    """From the logits of the uploads' windows to each upload's class, or REJECTED: (uploads,).

    Each group of uploads votes, so that a few misread windows are outvoted. Only a `trusted` upload's vote
    counts. A label that a user gave has the last word. It also holds for the uploads that are like it,
    unless one of those has another label.
    """
    votes = _one_to_one(logits, uploads, model)
    if votes is None:
        votes = uploads.means(logits.softmax(1), uploads.groups).argmax(1)[uploads.groups]
    classes = torch.where(trusted & _accepted(votes, uploads, model, noise), votes, REJECTED)
    kinds, labelled = uploads.clusters * logits.shape[1] + votes, uploads.labels != UNLABELLED
    for kind in kinds[labelled].unique():
        if len(given := uploads.labels[labelled & (kinds == kind)].unique()) == 1:
            classes[kinds == kind] = given
    return torch.where(labelled, uploads.labels, classes)


def _one_to_one(logits: Tensor, uploads: Uploads, model: Model) -> Tensor | None:
    """Where the uploads form exactly as many clusters as there are classes, give each cluster its own.

    A new condition can make two classes look like one, and voting alone would lock that mistake in.
    """
    parts = model.description.parts
    clusters = uploads.split(len(parts))
    if clusters is None or uploads.split(len(parts) + 1) is not None:
        return None
    order = torch.tensor(linear_sum_assignment(uploads.means(logits.log_softmax(1), clusters), True)[1])
    # Several healthy machines are distinct clusters too, so the network must see something of each part.
    same_part = torch.tensor([[parts[each] == part for part in parts] for each in order.tolist()])
    probabilities = (uploads.means(logits.softmax(1), clusters) * same_part).sum(1)
    return order[clusters] if probabilities.min() >= _LEAST_PROBABILITY else None


def _accepted(votes: Tensor, uploads: Uploads, model: Model, noise: float) -> Tensor:
    """Whether each upload's spectrum fits its vote. It is strictest on healthy, the costliest mistake."""
    spectra = spectra_by(uploads.log_spectra, uploads.groups[uploads.recording_index])
    gaps, similarity = (each[uploads.groups, votes] for each in compare(spectra, model.bank, noise))
    spectra, healthy = spectra[uploads.groups], model.is_healthy(votes)
    accepted = (gaps < _ANOTHER_CLASS) & (~healthy | (similarity >= SAME_MACHINE))
    # Of two different spectra with one vote, the further from the source may be a fault that it lacks.
    # Short uploads of a fault are spared: they differ by how many impacts they happened to catch.
    spared = (torch.bincount(uploads.recording_index) < LONG) & ~healthy
    for name in votes[accepted].unique():
        voted, anchors = accepted & (votes == name), uploads.labels == name
        if not anchors.any():
            anchors = voted & (uploads.clusters == uploads.clusters[gaps.where(voted, torch.inf).argmin()])
        alike = torch.isin(uploads.clusters, uploads.clusters[anchors])
        alike |= distance(spectra, spectra[anchors].mean(0)) < SAME_CONDITION
        accepted &= alike | ~voted | spared
    return accepted
