"""Source networks for the papers' experiments. Each is trained once, and never served, so it has no graph."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from bearingdx.core.bundle import Calibration, Description
from bearingdx.readers.source import Source
from bearingdx_training import runtime
from bearingdx_training.augment.augmentation import EVERYDAY, Augmentation
from bearingdx_training.benchmarks.papers.protocols import Noisy, PaperSchedules, Sigma
from bearingdx_training.benchmarks.rigs import Rig, recordings_at
from bearingdx_training.benchmarks.runner import Row, Setting, file_name
from bearingdx_training.data.pool import Pool
from bearingdx_training.evaluation import figures
from bearingdx_training.loop import Curves, silent
from bearingdx_training.model import Model
from bearingdx_training.networks import network_named
from bearingdx_training.networks.base import Network, Recipe
from bearingdx_training.networks.dae_cnn import CELLS, DaeCnnTime
from bearingdx_training.observation import Bank
from bearingdx_training.train import everyday_windows, supervise

_UNCALIBRATED = Calibration(window_novelty=0, recording_novelty=0, agreement=0, band_hz=0)
_RECONSTRUCTED_WINDOWS = 600


class Checkpoint(NamedTuple):
    weights: dict[str, Tensor]
    losses: Curves
    reconstruction_errors: dict[str, float]
    reconstruction_charts: list[str]
    """Both are of the autoencoder, before the classifier's training changes it. Empty where there is none."""


@dataclass(frozen=True)
class Pretrained:
    network: str
    rig: Rig
    condition: str
    seed: int
    schedules: PaperSchedules | None
    """None for the network's own."""
    noise: float = 0.0
    sigma: Sigma = "deviation"

    @property
    def key(self) -> str:
        noise = f" k={self.noise:g} {self.sigma}" if self.noise else ""
        schedule = " paper schedule" if self.schedules else ""
        return f"source {self.network} {self.rig.name} {self.condition}{noise} seed {self.seed}{schedule}"

    def recordings(self, setting: Setting) -> Source:
        return recordings_at(setting.data, self.rig, self.condition)

    def train(self, setting: Setting) -> list[Row]:
        source, (network, pool) = self.recordings(setting), self._begin(setting)
        losses, errors, charts = network.pretrain(pool, silent), dict[str, float](), []
        if isinstance(network, DaeCnnTime):
            unseen = Pool.of_recordings(source.held_out, source.labels, self.rig.window, network.device)
            errors, example = _reconstruct(network, unseen)
            curve = {"mean squared error": losses["reconstruction"]}
            charts = [
                figures.curves(self.network, example, "cell", CELLS),
                figures.curves(self.network, curve),
            ]
        losses |= supervise(network, pool, network.recipe)
        torch.save(tuple(Checkpoint(network.state_dict(), losses, errors, charts)), self._file(setting))
        return []

    def checkpoint(self, setting: Setting) -> Checkpoint:
        return Checkpoint(*torch.load(self._file(setting), "cpu", weights_only=True))

    def load(self, setting: Setting) -> Model:
        """It also seeds what follows."""
        source, (network, pool) = self.recordings(setting), self._begin(setting)
        network.load_state_dict(self.checkpoint(setting).weights)
        description = Description(
            network=self.network,
            sample_rate_hz=self.rig.sample_rate_hz,
            window=self.rig.window,
            classes=source.classes,
            calibration=_UNCALIBRATED,
            seed=self.seed,
        )
        return Model(description, network, Bank.of(network, everyday_windows(pool, self.noisy(EVERYDAY))))

    def noisy(self, usual: Augmentation) -> Augmentation:
        return Noisy(**vars(usual), k=self.noise, sigma=self.sigma) if self.noise else usual

    def _begin(self, setting: Setting) -> tuple[Network, Pool]:
        source, device = self.recordings(setting), runtime.start(self.seed, setting.device)
        network = network_named(self.network)(len(source.classes), self.rig.window).to(device)
        schedule = self.schedules.source if self.schedules else network.recipe.schedule
        network.recipe = Recipe(schedule, self.noisy(network.recipe.augmentation))
        if isinstance(network, DaeCnnTime):
            if self.noise:
                network.denoising = replace(network.denoising, augmentation=self.noisy(Augmentation()))
            if self.schedules and self.schedules.denoising:
                network.denoising = replace(network.denoising, schedule=self.schedules.denoising)
        return network, Pool.of_recordings(source.training, source.labels, self.rig.window, device)

    def _file(self, setting: Setting) -> Path:
        return setting.cache / "runs" / f"{file_name(self.key)}.pt"


@torch.no_grad()
def _reconstruct(network: DaeCnnTime, unseen: Pool) -> tuple[dict[str, float], Curves]:
    """Errors against the cells of the clean windows, which lie in [0, 1]; and one window's cells."""
    windows, labels = unseen.draw(_RECONSTRUCTED_WINDOWS)
    noisy = network.denoising.augmentation(windows)
    clean, given, rebuilt = network.cells(windows), network.cells(noisy), network.reconstruct(noisy)
    errors = {
        "mean absolute error": (rebuilt - clean).abs().mean().item(),
        "mean squared error": (rebuilt - clean).square().mean().item(),
        "absolute error of the noisy input": (given - clean).abs().mean().item(),
        "absolute error of the mean window": (clean.mean(0) - clean).abs().mean().item(),
    }
    cells = {"noisy": given, "clean": clean, "rebuilt": rebuilt}
    return errors, {name: tuple(each[labels.argmax()].tolist()) for name, each in cells.items()}
