"""What a network makes of many windows, gathered without gradients and kept on the CPU."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from bearingdx_training.data.pool import Batch
from bearingdx_training.networks.base import Network, Output
from bearingdx_training.networks.front_ends import LogSpectrum, standardise

_CHUNK = 128
_LOG_SPECTRUM = LogSpectrum()


@torch.no_grad()
def in_chunks(
    function: Callable[[Tensor], Tensor], rows: Tensor, device: torch.device | str = "cpu"
) -> Tensor:
    return torch.cat([function(chunk.to(device)).cpu() for chunk in rows.split(_CHUNK)])


def embed(network: Network, windows: Tensor) -> Tensor:
    return in_chunks(network.eval().extract, windows, network.device)


def log_spectra_of(windows: Tensor) -> Tensor:
    return in_chunks(lambda chunk: _LOG_SPECTRUM(standardise(chunk)), windows)


@torch.no_grad()
def classify(network: Network, embeddings: Tensor) -> Output:
    features, logits = network.eval().classify(embeddings.to(network.device))
    return Output(features.cpu(), logits.cpu())


def observe(network: Network, windows: Tensor) -> Output:
    return classify(network, embed(network, windows))


def recalls(given: Tensor, labels: Tensor) -> Tensor:
    """For each class that occurs in `labels`, the share of its windows that were given it."""
    return torch.stack([(given[labels == each] == each).float().mean() for each in labels.unique()])


@dataclass(frozen=True)
class Bank:
    """Labelled windows as one network's extractor saw them. The windows cannot be rebuilt from it."""

    embeddings: Tensor
    log_spectra: Tensor
    labels: Tensor

    @classmethod
    def of(cls, network: Network, batch: Batch) -> "Bank":
        return cls(embed(network, batch.inputs), log_spectra_of(batch.inputs), batch.labels.cpu())

    def __getitem__(self, rows: Tensor | slice) -> "Bank":
        return Bank(self.embeddings[rows], self.log_spectra[rows], self.labels[rows])

    def __add__(self, other: "Bank") -> "Bank":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Bank(*map(torch.cat, pairs))
