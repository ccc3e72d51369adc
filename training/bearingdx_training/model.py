"""A trained model in memory, and its bundle on disk."""

import copy
import io
import warnings
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from bearingdx.core.bundle import (
    DESCRIPTION_FILE,
    GRAPH_FILE,
    WEIGHTS_FILE,
    Description,
    healthy_class,
    read_description,
)
from bearingdx.core.errors import InvalidInput, TrainingFailed
from bearingdx.core.graph import open_graph
from bearingdx_training.networks import network_named
from bearingdx_training.networks.base import Network
from bearingdx_training.networks.front_ends import LogSpectrum, standardise
from bearingdx_training.novelty.detector import Detector
from bearingdx_training.observation import Bank

_STORED_NAMES = {
    "envelope_layer.": "rhythm_layer.",
    "envelope_head.": "rhythm_head.",
    "spectrum_layers.": "colour_layers.",
    "spectrum_head.": "colour_head.",
    "bank.log_spectra": "bank.colours",
}
"""How the names of these tensors begin in a bundle of format 1."""


@dataclass(frozen=True)
class Model:
    description: Description
    network: Network
    bank: Bank

    @property
    def healthy(self) -> int | None:
        return healthy_class(self.description.classes)

    def comparable(self, other: "Model | None") -> bool:
        """Whether `other` reads the same windows, and gives the same classes."""
        ours, theirs = self.description, other.description if other else None
        return bool(theirs and (theirs.classes, theirs.framing) == (ours.classes, ours.framing))

    def is_healthy(self, classes: Tensor) -> Tensor:
        if self.healthy is None:
            return torch.zeros_like(classes, dtype=torch.bool)
        return classes == self.healthy


def round_for_storage(network: Network) -> None:
    """Round the weight matrices to 16 bits, as a bundle stores them, before anything is measured."""
    with torch.no_grad():
        for each in network.parameters():
            each.copy_(_compact(each))


def load(bundle: Path, device: torch.device) -> Model:
    description = read_description(bundle)
    network = network_named(description.network)(len(description.classes), description.window)
    try:
        tensors = load_file(bundle / WEIGHTS_FILE)
        embeddings, log_spectra, labels = (tensors.pop(_stored(f"bank.{each.name}")) for each in fields(Bank))
        bank = Bank(embeddings.float(), log_spectra.float(), labels)
        own = {_stored(name): name for name in network.state_dict()}
        network.load_state_dict({own.get(name, name): each for name, each in tensors.items()})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise InvalidInput(
            f"{WEIGHTS_FILE} does not hold a {description.network} network: {error}"
        ) from error
    return Model(description, network.to(device).eval(), bank)


def export(model: Model, detector: Detector, examples: Tensor, bundle: Path) -> None:
    """Write the bundle, unless ONNX Runtime and torch disagree on the windows `examples`."""
    graph = _Graph(copy.deepcopy(model.network).cpu(), detector).eval()
    examples = examples.cpu()
    onnx_bytes = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a tenth of a second where its successor takes many.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            graph,
            (examples[:2],),
            onnx_bytes,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["windows"],
            output_names=["probabilities", "novelty"],
            dynamic_axes={name: {0: "batch"} for name in ("windows", "probabilities", "novelty")},
        )
    _check(graph, onnx_bytes.getvalue(), examples)
    tensors = model.network.state_dict() | {f"bank.{name}": each for name, each in vars(model.bank).items()}
    bundle.mkdir(parents=True, exist_ok=True)
    (bundle / GRAPH_FILE).write_bytes(onnx_bytes.getvalue())
    (bundle / WEIGHTS_FILE).write_bytes(
        save({_stored(name): _compact(each).cpu().contiguous() for name, each in tensors.items()})
    )
    write_description(model.description, bundle)


def write_description(description: Description, bundle: Path) -> None:
    (bundle / DESCRIPTION_FILE).write_text(description.model_dump_json(indent=2) + "\n", "utf-8")


class _Graph(nn.Module):
    """All that serving runs, preprocessing included, so that training and serving cannot differ."""

    def __init__(self, network: Network, detector: Detector) -> None:
        super().__init__()
        self.network = network
        self.spectrum = LogSpectrum()
        self.detector = detector

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.network.extract(windows)
        log_spectra, features = self.spectrum(standardise(windows)), self.network.novelty_features(embeddings)
        logits = self.network.classify(embeddings).logits
        probabilities = self.detector.probabilities(log_spectra, logits)
        return probabilities, self.detector.novelty(log_spectra, features, logits)


def _check(graph: _Graph, onnx_bytes: bytes, examples: Tensor) -> None:
    session = open_graph(onnx_bytes)
    for windows in (examples, examples[:1]):
        with torch.no_grad():
            expected = graph(windows)
        got = session.run(None, {"windows": windows.numpy()})
        for name, ours, theirs in zip(("probabilities", "novelty"), expected, got, strict=True):
            if not np.allclose(theirs, ours.numpy(), rtol=1e-2, atol=1e-3):
                gap = np.abs(theirs - ours.numpy()).max()
                raise TrainingFailed(
                    f"ONNX Runtime and torch differ by {gap:.2g} in {name}, so nothing was kept."
                )


def _stored(name: str) -> str:
    ours = next((each for each in _STORED_NAMES if name.startswith(each)), "")
    return _STORED_NAMES.get(ours, "") + name.removeprefix(ours)


def _compact(tensor: Tensor) -> Tensor:
    return tensor.half() if tensor.ndim > 1 else tensor
