"""Rebuild the shipped models: `python -m bearingdx_training.shipped DATA MODELS [NAME]...`."""

import sys
from pathlib import Path
from typing import NamedTuple

from bearingdx.core.bundle import DEFAULT_900_POINT_MODEL, DEFAULT_MODEL
from bearingdx.readers.manifest import read_manifest
from bearingdx_training.train import TrainingOptions, prepare, train


class Shipped(NamedTuple):
    network: str
    dataset: str
    steps: int


SHIPPED = {
    DEFAULT_MODEL: Shipped("envelope", "cwru/ten-classes.csv", 1500),
    "cwru-multiscale": Shipped("multiscale", "cwru/ten-classes.csv", 600),
    DEFAULT_900_POINT_MODEL: Shipped("dae-cnn", "cwru/six-classes.csv", 1000),
}

if __name__ == "__main__":
    data, models, *names = sys.argv[1:]
    for name in names or SHIPPED:
        network, dataset, steps = SHIPPED[name]
        options = TrainingOptions(network, 12_000, steps=steps, device="cpu", dataset=dataset)
        source = prepare(read_manifest(Path(data, dataset)), options)
        model = train(source, options, Path(models, name), lambda done, stage: None)
        print(f"{name}: {model.held_back_accuracy:.2f}% on the held-out windows. Put that in its README.md.")
