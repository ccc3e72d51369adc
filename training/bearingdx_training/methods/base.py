"""What a method is, and what it trains on."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from bearingdx_training.adaptation.proposal import Proposal
from bearingdx_training.adaptation.task import Task
from bearingdx_training.augment.augmentation import EVERYDAY
from bearingdx_training.data.pool import Pool, Sampler
from bearingdx_training.loop import Tick
from bearingdx_training.networks.base import Network, Output
from bearingdx_training.observation import embed

MethodFunction = Callable[[Task, Tick], Proposal]


class Side(NamedTuple):
    """The last three layers, for one side's batch."""

    embeddings: Tensor
    features: Tensor
    logits: Tensor


@dataclass(frozen=True)
class TrainingSetup:
    """A fresh copy of a network and what to train it on, so that a method need not ask what there is.

    Where the source has windows, batches are windows and the whole network learns. Otherwise batches are
    embeddings and only its fully connected half does.
    """

    network: Network
    extract: Callable[[Tensor], Tensor]
    """From a batch to its embeddings."""
    source: Sampler
    target: Callable[[Tensor], Pool]
    """From a label for each upload to a pool of those whose label is not negative."""
    augmentation: Callable[[Tensor], Tensor]
    target_augmentation: Callable[[Tensor], Tensor]

    def together(self, source: Tensor, target: Tensor) -> tuple[Side, Side]:
        """Both sides as one batch. Batch norm on the target alone would assume the source's class mix."""
        embeddings = self.extract(torch.cat([self.augmentation(source), self.target_augmentation(target)]))
        layers, cut = (embeddings, *self.network.classify(embeddings)), len(source)
        return Side(*(each[:cut] for each in layers)), Side(*(each[cut:] for each in layers))

    def label_loss(self, side: Side, labels: Tensor) -> Tensor:
        return self.network.classification_loss(Output(side.features, side.logits), labels)


def training_setup(task: Task, start: Network, *, at_target: bool = False) -> TrainingSetup:
    """Source windows are made as noisy as the uploads."""
    network, uploads, device = copy.deepcopy(start), task.uploads, start.device
    assert uploads
    if windows := task.source.windows(at_target=at_target):
        noisy = replace(network.recipe.augmentation, white_noise=task.source.noise)
        # A change this large must be made to both sides, or it is itself the shift that gets aligned.
        varied = replace(EVERYDAY, low_equaliser=noisy.low_equaliser)
        return TrainingSetup(
            network, network.extract, windows, lambda labels: uploads.pool(labels, device), noisy, varied
        )
    bank, embeddings = task.model.bank, embed(network, uploads.windows)

    def target(labels: Tensor) -> Pool:
        return Pool.of_rows(*uploads.labelled(embeddings, labels), device)

    source = Pool.of_rows(bank.embeddings, bank.labels, device)
    return TrainingSetup(network, torch.clone, source, target, torch.clone, torch.clone)
