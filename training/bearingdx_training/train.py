"""From labelled recordings to a source model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from bearingdx.core.adaptation import OnProgress
from bearingdx.core.bundle import Calibration, Description, healthy_class
from bearingdx.core.errors import InvalidInput
from bearingdx.core.registry import DEFAULT_NETWORK
from bearingdx.readers.manifest import ManifestRow
from bearingdx.readers.source import Source, load_source
from bearingdx.signal.speed import SAME_SPEED
from bearingdx_training import runtime
from bearingdx_training.augment.augmentation import EVERYDAY, Augmentation
from bearingdx_training.data.pool import Batch, Pool, Sampler
from bearingdx_training.evaluation.scoring import score
from bearingdx_training.loop import Curves, Tick, fit, silent, within
from bearingdx_training.model import Model, export, round_for_storage, write_description
from bearingdx_training.networks import network_named, window_for
from bearingdx_training.networks.base import Network, Recipe
from bearingdx_training.networks.front_ends import SPECTRUM_FRAME
from bearingdx_training.novelty.detector import calibrate
from bearingdx_training.observation import Bank

_BANK_WINDOWS_A_CLASS = 128
AGREEMENT = 0.7


@dataclass(frozen=True)
class TrainingOptions:
    network: str = DEFAULT_NETWORK
    sample_rate_hz: float | None = None
    window: int | None = None
    steps: int | None = None
    seed: int = 0
    device: str = "auto"
    dataset: str | None = None


def prepare(rows: Sequence[ManifestRow], options: TrainingOptions) -> Source:
    """Load the rows as the network needs them, and refuse a set that cannot train it."""
    source = load_source(rows, window_for(options.network, options.window), options.sample_rate_hz)
    if len(source.classes) < 2:
        raise InvalidInput(
            f"Training needs two classes or more, but there is only {source.labels[0]!r}.", field="label"
        )
    if missing := set(source.labels) - {each.label for each in source.training}:
        raise InvalidInput(
            f"No row trains these classes, as all have split test: {', '.join(sorted(missing))}.",
            field="split",
        )
    return source


def train(source: Source, options: TrainingOptions, bundle: Path, on_progress: OnProgress) -> Description:
    """Train a network on `source`, calibrate it, score it on the held-out part, and write its bundle."""
    device = runtime.start(options.seed, options.device)
    window = source.framing.window
    network = network_named(options.network)(len(source.classes), window).to(device)
    pool = Pool.of_recordings(source.training, source.labels, window, device)
    recipe = network.recipe
    if options.steps:
        recipe = replace(recipe, schedule=replace(recipe.schedule, steps=options.steps))
    network.pretrain(pool, lambda done: on_progress(0.1 * done, "training the autoencoder"))
    supervise(network, pool, recipe, within(lambda done: on_progress(done, "training"), 0.1, 0.95))
    on_progress(0.95, "exporting")
    round_for_storage(network)
    windows = everyday_windows(pool, EVERYDAY)
    bank = Bank.of(network, windows)
    detector = calibrate(network, healthy_class(source.classes), bank)
    description = Description(
        network=options.network,
        sample_rate_hz=source.framing.sample_rate_hz,
        window=window,
        classes=source.classes,
        calibration=Calibration(
            window_novelty=detector.window_limit,
            recording_novelty=1,
            agreement=AGREEMENT,
            band_hz=band_relied_on(bank, source.framing.sample_rate_hz),
            rpm_ranges=rpm_ranges(each.rpm for each in source.training),
        ),
        seed=options.seed,
        source_conditions=source.conditions,
        dataset=options.dataset,
    )
    export(Model(description, network, bank), detector, windows.inputs[:32], bundle)
    if source.held_out:
        accuracy = score(bundle, source.held_out).balanced_accuracy
        description = description.model_copy(update={"held_back_accuracy": accuracy})
        write_description(description, bundle)
    on_progress(1.0, "done")
    return description


def supervise(network: Network, pool: Sampler, recipe: Recipe, tick: Tick = silent) -> Curves:
    def objective(done: float) -> dict[str, Tensor]:
        windows, labels = pool.draw(recipe.schedule.batch)
        return {"source": network.classification_loss(network(recipe.augmentation(windows)), labels)}

    return fit(network, objective, recipe.schedule, tick)


def everyday_windows(pool: Sampler, augmentation: Augmentation) -> Batch:
    """As many windows of each of the pool's classes, class by class, varied as from day to day."""
    batches = [pool.draw(_BANK_WINDOWS_A_CLASS, each) for each in pool.classes]
    windows, labels = (torch.cat(column) for column in zip(*batches, strict=True))
    return Batch(augmentation(windows), labels)


def band_relied_on(bank: Bank, sample_rate_hz: float) -> float:
    """The frequency under which every class has 95% of its power."""
    power = torch.stack(
        [bank.log_spectra[bank.labels == each].exp().mean(0) for each in bank.labels.unique()]
    )
    bands = (power.cumsum(1) < 0.95 * power.sum(1, keepdim=True)).sum(1).max() + 1
    return round(float(bands) * sample_rate_hz / SPECTRUM_FRAME, 1)


def rpm_ranges(speeds: Iterable[float | None]) -> tuple[tuple[float, float], ...]:
    """The speeds with their tolerance, joined where they overlap."""
    ranges: list[tuple[float, float]] = []
    for rpm in sorted({each for each in speeds if each}):
        low, high = round(rpm / (1 + SAME_SPEED), 1), round(rpm * (1 + SAME_SPEED), 1)
        ranges.append((ranges.pop()[0] if ranges and low <= ranges[-1][1] else low, high))
    return tuple(ranges)
