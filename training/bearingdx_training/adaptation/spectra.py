"""The uploads' power spectra beside the source's: whether they are of one machine, and how much noisier."""

from typing import NamedTuple

import torch
from torch import Tensor

from bearingdx.core.errors import InvalidInput
from bearingdx_training.adaptation.uploads import LONG, UNLABELLED, Uploads
from bearingdx_training.data.grouping import means_by
from bearingdx_training.model import Model
from bearingdx_training.networks.front_ends import SPECTRUM_FLOOR
from bearingdx_training.novelty.detector import resonances
from bearingdx_training.observation import Bank

SAME_CONDITION = 0.5
"""In `distance`. On the public rigs, the recordings of one class at one condition stay within it."""
SAME_MACHINE = 0.38
"""In `Comparison.similarity`. It lies between the public rigs' own conditions and the other rigs."""

_DISTANCE_WEIGHT = 0.2
"""Tuned with `SAME_MACHINE`."""
_NEGLIGIBLE_NOISE = 0.6
"""Training always allows for about this much."""
_NOISE_SHARES = torch.linspace(0, 0.95, 39)


class AnotherMachine(InvalidInput):
    """A model's faults say nothing of another machine's, so a version made from it would miss them."""


class Comparison(NamedTuple):
    """Each is (spectra, classes)."""

    distance: Tensor
    similarity: Tensor
    """The correlation of their resonances, less a share of the distance."""


def spectra_by(log_spectra: Tensor, index: Tensor) -> Tensor:
    """Mean power spectra, each with a mean of 1: (values of index, bands)."""
    return means_by(log_spectra.exp() - SPECTRUM_FLOOR, index).clamp_min(0)


def distance(a: Tensor, b: Tensor) -> Tensor:
    """The log-spectral distance, in nepers, over the last axis."""
    return torch.log((a + SPECTRUM_FLOOR) / (b + SPECTRUM_FLOOR)).square().mean(-1).sqrt()


def compare(spectra: Tensor, source: Bank, noise: float | None = None) -> Comparison:
    """Each spectrum with each class, under the white noise that suits it best: about `noise` at most."""
    shares = _NOISE_SHARES[:, None, None]
    if noise is not None:
        shares = shares[(1.2 * noise) ** 2 >= _NOISE_SHARES / (1 - _NOISE_SHARES)]
    classes = spectra_by(source.log_spectra, source.labels) * (1 - shares) + shares
    distances, best = torch.stack([distance(spectra[:, None], each) for each in classes], 1).min(1)
    ours, theirs = (resonances((each + SPECTRUM_FLOOR).log()) for each in (classes, spectra))
    correlations = torch.einsum("nb,scb->nsc", theirs, ours).gather(1, best[:, None])[:, 0]
    return Comparison(distances, correlations - _DISTANCE_WEIGHT * distances)


def check_same_machine(model: Model, uploads: Uploads) -> None:
    """Refuse uploads that lack the resonances of the model's machine, whatever their speed, load or noise.

    Those labelled healthy must also pass by themselves, as pseudo-labelling would never reject them.
    """
    similarity = compare(_cluster_spectra(uploads), model.bank).similarity.amax(1)
    healthy = uploads.clusters[model.is_healthy(uploads.labels)]
    if any(len(each) and each.mean() < SAME_MACHINE for each in (similarity, similarity[healthy])):
        raise AnotherMachine(
            "The uploads seem to be from another machine: they lack the resonances of the one that the model "
            "was trained on. Give the condition a `bearing` and an `rpm` (offline: --bearing and --rpm), and "
            "the job will train on simulated faults. Or train a model on this machine's labelled faults. If "
            "it is the same machine, check the sample rate, and add recordings of it in good health.",
            field="uploads",
        )


def noise_level(uploads: Uploads, source: Bank) -> float:
    """White noise beyond the source's, in standard deviations of the signal under it.

    Noise of level k lifts the valleys of a spectrum with a mean of 1 from f to (f + k^2) / (1 + k^2). A
    plant's noise is as loud under a quiet bearing as under a damaged one, so the noisiest cluster sets it.
    """
    ours, theirs = spectra_by(source.log_spectra, source.labels), _cluster_spectra(uploads)
    nearest = compare(theirs, source).distance.argmin(1)
    before, after = ours.quantile(0.1, 1)[nearest], theirs.quantile(0.1, 1).clamp_max(0.94)
    levels = ((after - before).clamp_min(0) / (1 - after)).sqrt()
    sizes = torch.bincount(uploads.clusters[uploads.recording_index])
    level = float(levels[sizes >= min(LONG, int(sizes.max()))].max())
    return round(level, 1) if level >= _NEGLIGIBLE_NOISE else 0.0


def mislabelled(uploads: Uploads, model: Model) -> Tensor:
    """Whether each upload has the very spectrum of one fault, and the label of a quite different class.

    Early damage has the spectrum of health, so that never outweighs a label.
    """
    distances = compare(spectra_by(uploads.log_spectra, uploads.recording_index), model.bank, 0).distance
    to_label = distances.gather(1, uploads.labels.clamp_min(0)[:, None])[:, 0]
    disputable = (uploads.labels != UNLABELLED) & ~model.is_healthy(distances.argmin(1))
    return disputable & (to_label > (3 * distances.amin(1)).clamp_min(SAME_CONDITION))


def _cluster_spectra(uploads: Uploads) -> Tensor:
    return spectra_by(uploads.log_spectra, uploads.clusters[uploads.recording_index])
