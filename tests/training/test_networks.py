"""Every network in the table goes through the same checks."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tests.training.bench import quiet, source_of

from bearingdx.core.bundle import BUNDLE_FILES, GRAPH_FILE, WEIGHTS_FILE, read_description
from bearingdx.core.errors import TrainingFailed
from bearingdx.core.graph import open_graph
from bearingdx.core.registry import NETWORKS
from bearingdx.core.windows import Framing
from bearingdx.resources import SHIPPED_MODELS
from bearingdx_training import model
from bearingdx_training.loop import Schedule, fit
from bearingdx_training.networks import network_named
from bearingdx_training.observation import observe
from bearingdx_training.shipped import SHIPPED
from bearingdx_training.train import TrainingOptions, train


def briefly_trained(name, folder, seed=0):
    source = source_of(("normal", "outer"), framing=Framing(12_000, network_named(name).default_window))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network_named(name), "pretrain", lambda *_: None)
        train(
            replace(source, held_out=()),
            TrainingOptions(name, steps=4, seed=seed, device="cpu"),
            folder,
            quiet,
        )
    return source.framing.cut(source.held_out[1])


@pytest.mark.parametrize("name", NETWORKS.built_in)
def test_the_graph_is_the_stored_network_whatever_the_batch_gain_or_offset(name, tmp_path):
    windows = briefly_trained(name, tmp_path)
    session = open_graph((tmp_path / GRAPH_FILE).read_bytes())
    (only_input,) = session.get_inputs()

    def run(batch):
        return session.run(None, {only_input.name: batch.astype(np.float32)})[0]

    together = run(windows)
    assert together.shape == (len(windows), 2)
    assert together.sum(1) == pytest.approx(1)
    assert run(windows[3:4]) == pytest.approx(together[3:4], abs=1e-5)
    for gain, offset in ((1e-6, 0), (1e4, 0), (9.81, 30)):
        assert run(windows * gain + offset) == pytest.approx(together, abs=2e-3)
    assert np.isfinite(run(np.zeros_like(windows))).all()
    logits = observe(model.load(tmp_path, torch.device("cpu")).network, torch.from_numpy(windows)).logits
    margins = (logits[:, 1] - logits[:, 0]).numpy()
    odds = np.log(together[:, 1] / together[:, 0])
    assert odds == pytest.approx(
        margins * (odds @ margins) / (margins @ margins), abs=1e-3
    )  # one temperature


def test_a_seed_gives_the_same_bundle_and_another_seed_another(tmp_path):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        briefly_trained("envelope", tmp_path / folder, seed)
    a, b, c = ([(tmp_path / folder / name).read_bytes() for name in BUNDLE_FILES] for folder in "abc")
    assert a == b
    assert a[2] != c[2]


def test_a_new_bundle_names_its_tensors_as_the_released_ones_do(tmp_path):
    briefly_trained("envelope", tmp_path)
    new, released = (load_file(each / WEIGHTS_FILE) for each in (tmp_path, SHIPPED_MODELS / "cwru"))
    assert new.keys() == released.keys()
    network = model.load(SHIPPED_MODELS / "cwru", torch.device("cpu")).network
    assert torch.equal(network.spectrum_head.weight, released["colour_head.weight"].float())


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_models_card_and_recipe_describe_its_bundle(name):
    own, card = (
        read_description(SHIPPED_MODELS / name),
        (SHIPPED_MODELS / name / "README.md").read_text("utf-8"),
    )
    assert (own.network, own.dataset) == SHIPPED[name][:2]
    ((slowest, fastest),) = own.calibration.rpm_ranges
    facts = (own.network, own.dataset, f"{own.window} points", ", ".join(own.labels))
    for fact in (*facts, f"{slowest:.0f} to {fastest:.0f} rpm", f"{own.held_back_accuracy:.2f}%"):
        assert fact in card


def test_export_keeps_nothing_where_the_runtimes_differ(tmp_path, monkeypatch):
    class Skewed:
        def __init__(self, graph):
            self.session = open_graph(graph)

        def run(self, *arguments):
            probabilities, novelty = self.session.run(*arguments)
            return probabilities + 0.05, novelty

    monkeypatch.setattr(model, "open_graph", Skewed)
    with pytest.raises(TrainingFailed, match="differ"):
        briefly_trained("envelope", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_loss_that_is_not_a_number_fails_the_run():
    layer = torch.nn.Linear(1, 1)
    with pytest.raises(TrainingFailed, match="step 3"):
        fit(
            layer,
            lambda done: {"loss": layer.weight.sum() * (torch.nan if done >= 0.5 else 1)},
            Schedule(4, 0.1),
        )
