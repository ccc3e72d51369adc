"""The source domain: labelled examples of every class, in whatever form a job has them."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from bearingdx.core.adaptation import Speed, how_to_get_source
from bearingdx.core.recording import Recording
from bearingdx.signal.speed import same_speed
from bearingdx.signal.speed_ratio import Match
from bearingdx_training.adaptation.proposal import Trial
from bearingdx_training.adaptation.pseudo_labels import pseudo_label
from bearingdx_training.adaptation.uploads import Uploads
from bearingdx_training.augment import retiming
from bearingdx_training.augment.augmentation import EVERYDAY
from bearingdx_training.data.pool import Pool, Sampler
from bearingdx_training.loop import Schedule, Tick
from bearingdx_training.model import Model
from bearingdx_training.networks.base import Network
from bearingdx_training.networks.envelope import Envelope
from bearingdx_training.novelty.detector import Detector, calibrate
from bearingdx_training.observation import Bank, classify, embed
from bearingdx_training.train import everyday_windows, supervise

RETIMING = Schedule(500, 4e-3)


@dataclass
class SourceDomain(ABC):
    """A kind gives its windows and its baseline. The rest has defaults that are built on those."""

    kind: ClassVar[Literal["recordings", "embedding-bank", "simulated"]]
    """As the report names it."""
    follows_speed: ClassVar[bool] = True
    """Whether it has windows at the condition's speed and noise."""

    model: Model
    speed: Speed
    noise: float = 0.0
    """The uploads' white noise beyond the source's, in standard deviations of the signal."""
    match: Match | None = None
    """What the uploads themselves say of the speed."""

    @abstractmethod
    def fit_baseline(self, tick: Tick) -> Trial:
        """The best network for the condition that the source alone gives."""

    @abstractmethod
    def windows(self, *, at_target: bool) -> Sampler | None:
        """Labelled windows, as recorded or at the condition's speed. None where there are only embeddings."""

    @property
    def far(self) -> bool:
        """Whether the condition's speed is known to be unlike any that the model was trained at."""
        return False

    def bank(self, network: Network, *, at_target: bool) -> Bank:
        """The source as `network` sees it: as recorded, or at the condition's speed and noise."""
        if (windows := self.windows(at_target=at_target)) is None:
            return self.model.bank
        noisy = replace(EVERYDAY, white_noise=self.noise if at_target else 0)
        return Bank.of(network, everyday_windows(windows, noisy))

    def pseudo_label(self, network: Network, uploads: Uploads) -> Tensor:
        """Each upload's class, or REJECTED: (uploads,). `network` is the baseline."""
        embeddings = embed(network, uploads.windows)
        logits = classify(network, embeddings).logits
        # At another speed one fault has another's impact rate. A source that could not follow the speed
        # names nothing, and where the speed is unknown it names no fault that is novel.
        trusted = torch.tensor(self.follows_speed or not self.far)
        if self.speed.origin == "unknown":
            detector = calibrate(network, None, self.bank(network, at_target=True))
            novelty = detector.novelty(uploads.log_spectra, network.novelty_features(embeddings), logits)
            novelty[self.model.is_healthy(logits.argmax(1))] = 0
            trusted = uploads.means(novelty[:, None], uploads.groups)[uploads.groups, 0] <= 1
        return pseudo_label(logits, uploads, self.model, self.noise, trusted)

    def calibrate(self, network: Network, seen: Bank, *, at_target: bool) -> Detector:
        """`seen` holds the uploads' windows under their pseudo-labels. The source stands in for the rest."""
        healthy = self.model.healthy
        healthy_seen = not at_target or self.speed.origin == "unknown" or healthy in seen.labels.tolist()
        return calibrate(network, healthy, seen + self.bank(network, at_target=at_target), healthy_seen)

    def remedies(self) -> list[str]:
        """What a user can do where the gate objects."""
        return []


@dataclass
class Recordings(SourceDomain):
    """The recordings that the model was trained on. They can be re-timed to any speed."""

    kind = "recordings"

    recordings: Sequence[Recording] = field(kw_only=True)
    seed: int = field(kw_only=True)

    def fit_baseline(self, tick: Tick) -> Trial:
        """The default network, whatever the model's: one that reads raw waveforms gains little from this."""
        old = self.model.network
        noisy = replace(Envelope.recipe.augmentation, white_noise=self.noise)
        network = copy.deepcopy(old) if isinstance(old, Envelope) else Envelope(old.classes, old.window)
        recipe = replace(network.recipe, schedule=RETIMING, augmentation=noisy)
        losses = supervise(network.to(old.device), self._retimed, recipe, tick)
        summary = "Trained on the source recordings, re-timed to the condition's speed and noise level."
        return Trial("re-timed", summary, network, losses)

    def windows(self, *, at_target: bool) -> Pool:
        return self._retimed if at_target else self._as_recorded

    @property
    def far(self) -> bool:
        return not all(same_speed(ratio, 1) for _, ratio in self._nearest)

    @cached_property
    def _nearest(self) -> list[tuple[Recording, float]]:
        return retiming.nearest(self.recordings, self.speed.ratio, self.model.description.window)

    @cached_property
    def _retimed(self) -> Pool:
        rng, window = np.random.default_rng(self.seed), self.model.description.window
        return self._pool(list(retiming.at_speed(self._nearest, window, rng, noisy=self.noise > 0)))

    @cached_property
    def _as_recorded(self) -> Pool:
        return self._pool(self.recordings)

    def _pool(self, recordings: Sequence[Recording]) -> Pool:
        model = self.model.description
        return Pool.of_recordings(recordings, model.labels, model.window, self.model.network.device)


class EmbeddingBank(SourceDomain):
    """The embeddings in the model's bundle. They serve for another load, but not for another speed."""

    kind = "embedding-bank"
    follows_speed = False

    def fit_baseline(self, tick: Tick) -> Trial:
        return Trial("model", "The model as it is.", self.model.network)

    def windows(self, *, at_target: bool) -> None:
        return None

    @property
    def far(self) -> bool:
        rpm, ranges = self.speed.rpm, self.model.description.calibration.rpm_ranges
        return bool(rpm and ranges and not any(low <= rpm <= high for low, high in ranges))

    def calibrate(self, network: Network, seen: Bank, *, at_target: bool) -> Detector:
        if self.far and len(seen.labels):
            # Only what was labelled at this speed may be named.
            return calibrate(network, self.model.healthy, seen)
        return super().calibrate(network, seen, at_target=at_target)

    def remedies(self) -> list[str]:
        remedy = how_to_get_source(self.model.description)
        return [f"The model has no source recordings, which another speed or noise level needs. {remedy}"]
