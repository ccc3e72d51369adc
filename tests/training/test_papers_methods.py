"""The papers' methods and baselines: their parts against values found another way, and each form of input."""

import itertools
import math
from dataclasses import replace

import pytest
import torch
from tests.training.bench import quiet, source_of, uploads_at

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.core.simulation import simulate
from bearingdx.core.windows import Framing
from bearingdx_training.adaptation.task import task_for
from bearingdx_training.evaluation.scoring import scored_windows
from bearingdx_training.loop import Schedule, fit, silent
from bearingdx_training.losses import SCALES
from bearingdx_training.methods import jmmd, method_named, mk_mmd
from bearingdx_training.methods.base import Side, training_setup
from bearingdx_training.methods.transfer import MARGINAL_WEIGHT
from bearingdx_training.model import load
from bearingdx_training.networks import network_named
from bearingdx_training.networks.dense import Rbm
from bearingdx_training.networks.multiscale import APReLU
from bearingdx_training.observation import observe, recalls
from bearingdx_training.train import TrainingOptions, train

STATES = ("normal", "outer")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module", params=["multiscale", "dae-cnn"])
def trained(request, tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("model"), network_named(request.param)
    source = source_of(STATES, framing=Framing(12_000, kind.default_window))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "pretrain", lambda *_: {})
        train(
            replace(source, held_out=()),
            TrainingOptions(request.param, steps=30, device="cpu"),
            folder,
            quiet,
        )
    return load(folder, torch.device("cpu")), source.training


def adapted(method, model, source, uploads):
    short = replace(method_named(method), schedule=Schedule(15, 1e-3, batch=24))
    return short(task_for(model, source, uploads, AdaptationRequest()), silent).picked.network


def accuracy(network, model, rpm):
    windows, labels = scored_windows(
        [simulate(each, rpm, seconds=1, seed=3) for each in STATES], model.description
    )
    return float(recalls(observe(network, windows).logits.argmax(1), labels).mean())


def kernel(rows, scales=SCALES):
    width = sum(math.dist(a, b) ** 2 for a in rows for b in rows) / len(rows) ** 2
    return lambda a, b: sum(math.exp(-(math.dist(a, b) ** 2) / (s * width)) for s in scales) / len(scales)


def looped_mmd(k, ours, theirs):
    def mean(first, second):
        return sum(k(a, b) for a in first for b in second) / (len(first) * len(second))

    return mean(ours, ours) + mean(theirs, theirs) - 2 * mean(ours, theirs)


def sides():
    return (Side(*(torch.randn(count, size).double() for size in (5, 4, 3))) for count in (7, 6))


def test_jan_multiplies_the_kernels_of_features_and_probabilities():
    source, target = sides()
    ours, theirs = (
        list(zip(each.features.tolist(), each.logits.softmax(1).tolist(), strict=True))
        for each in (source, target)
    )
    first, second = kernel([a for a, _ in ours + theirs]), kernel([b for _, b in ours + theirs], [1])
    expected = looped_mmd(lambda a, b: first(a[0], b[0]) * second(a[1], b[1]), ours, theirs)
    (term,) = jmmd.product_kernel(source, torch.zeros(7), target, 1).values()
    assert float(term) == pytest.approx(MARGINAL_WEIGHT * expected)


def test_dan_is_the_mean_over_three_layers():
    source, target = sides()
    layers = [(a.tolist(), b.tolist()) for a, b in zip(source, target, strict=True)]
    expected = sum(looped_mmd(kernel(a + b), a, b) for a, b in layers) / 3
    (term,) = jmmd.three_layers(source, torch.zeros(7), target, 1).values()
    assert float(term) == pytest.approx(MARGINAL_WEIGHT * expected)


def test_jmmd_trusts_no_pseudo_label_at_the_start():
    (source, target), labels = sides(), torch.arange(7) % 3
    first, last = (jmmd.discrepancy(source, labels, target, done) for done in (0, 1))
    assert first["per class"] == 0 < last["per class"]
    assert first["marginal"] == last["marginal"] > 0


def test_an_upload_gets_the_class_of_least_mk_mmd():
    source = torch.randn(4, 6, 3).double() * torch.arange(1, 5)[:, None, None] / 2
    target, recording_index = torch.randn(40, 3).double() * torch.rand(40, 1) * 3, torch.arange(40) // 2
    k = kernel(source.flatten(0, 1).tolist())
    expected = [
        min(range(4), key=lambda c: looped_mmd(k, source[c].tolist(), each.tolist()))
        for each in target.split(2)
    ]
    assert len(set(expected)) > 1
    assert mk_mmd.least_mk_mmd(source, target, recording_index).tolist() == expected


def test_aprelu_keeps_the_positive_part_and_scales_the_negative_by_one_slope_a_channel():
    maps = torch.randn(4, 3, 1, 40)
    ratio = APReLU(3)(maps).detach() / maps
    assert (ratio[maps > 0] == 1).all()
    slopes = [ratio[row, channel][maps[row, channel] < 0] for row in range(4) for channel in range(3)]
    assert all(each.min() > 0 and each.max() < min(1, each.min() + 1e-5) for each in slopes)
    assert len({round(float(each[0]), 4) for each in slopes}) > 6


def test_the_free_energy_of_an_rbm_sums_out_its_hidden_units():
    layer, visible = torch.nn.Linear(4, 3).requires_grad_(False), torch.tensor([1.0, 0, 1, 1])
    machine = Rbm(layer, gaussian=False).requires_grad_(False)
    machine.visible_bias.normal_()
    total = sum(
        math.exp(
            visible @ machine.visible_bias + torch.tensor(hidden) @ (layer.weight @ visible + layer.bias)
        )
        for hidden in itertools.product([0.0, 1.0], repeat=3)
    )
    assert float(machine.free_energy(visible[None])) == pytest.approx(-math.log(total), abs=1e-5)


@pytest.mark.parametrize("gaussian", [False, True])
def test_an_rbm_learns_its_patterns(gaussian):
    patterns = torch.rand(4, 30).bernoulli() * (3 if gaussian else 1)
    machine = Rbm(torch.nn.Linear(30, 16), gaussian)
    before = (machine.rebuild(patterns) - patterns).abs().mean()
    fit(machine, lambda _: {"cd": machine.contrastive_divergence(patterns.repeat(8, 1))}, Schedule(200, 3e-2))
    assert (machine.rebuild(patterns) - patterns).abs().mean() < before / 3


@pytest.mark.parametrize("method", ["jmmd", "mk-mmd"])
@pytest.mark.parametrize("recordings", [True, False], ids=["recordings", "bank"])
def test_single_windows_adapt_either_network_and_a_bank_leaves_the_extractor_alone(
    trained, method, recordings
):
    model, source = trained
    uploads = [
        replace(each, signal=each.signal[: model.description.window])
        for each in uploads_at(1750, STATES, single_windows=True)
    ]
    network = adapted(method, model, source if recordings else (), uploads)
    assert accuracy(network, model, 1750) > 0.9
    windows = torch.randn(2, model.description.window)
    assert torch.equal(network.extract(windows), model.network.extract(windows)) != recordings
    assert not torch.equal(network.head.weight, model.network.head.weight)


@pytest.mark.parametrize("method", ["jmmd", "mk-mmd"])
def test_an_uploads_label_is_believed(trained, method):
    """A sound unlike any in the source takes its label's class, though the model gave it the other."""
    model, _ = trained
    known, time = uploads_at(1800, STATES), torch.arange(48_000)
    whine = replace(known[0], signal=(torch.sin(2.5 * time) + 0.1 * torch.randn(48_000)).numpy())
    windows = scored_windows([replace(whine, label="normal")], model.description).inputs
    other = 1 - int(observe(model.network, windows).logits.mean(0).argmax())
    task = task_for(model, (), [*known, replace(whine, label=STATES[other])], AdaptationRequest())
    network = method_named(method)(task, silent).picked.network
    assert (observe(network, windows).logits.argmax(1) == other).all()


def test_the_feature_based_baseline_forgets_the_classifier_alone(trained):
    model, source = trained
    setup = training_setup(
        task_for(model, source, uploads_at(1800, STATES), AdaptationRequest()), model.network
    )
    mk_mmd._forget_classifier(setup)
    windows = torch.randn(2, model.description.window)
    assert torch.equal(setup.network.extract(windows), model.network.extract(windows))
    weights = torch.stack([each.head.weight.detach().flatten() for each in (setup.network, model.network)])
    assert abs(torch.corrcoef(weights)[0, 1]) < 0.3
