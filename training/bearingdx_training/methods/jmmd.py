"""JMMD as Yang, Geng and Liu give it: the source's cross-entropy, plus marginal and per-class MMD.

    L = CE(source) + gamma * (MMD(source, target) + mean over classes of MMD(source | class, target | class))

The target's classes are pseudo-labels, so their terms start late. The paper sums them; the mean
lets one weight serve any number of classes. Its baselines, below, have the same schedule and gamma.
"""

import torch
from torch import Tensor

from bearingdx_training.losses import jmmd, mmd, mmd_of_gram, multi_kernel, single_kernel
from bearingdx_training.methods.base import Side
from bearingdx_training.methods.transfer import MARGINAL_WEIGHT, Alignment, pseudo_label_weight


def discrepancy(source: Side, labels: Tensor, target: Side, done: float) -> dict[str, Tensor]:
    marginal = mmd(source.features, target.features)
    per_class = jmmd(source.features, labels, target.features, target.logits.argmax(1)) - marginal
    return {
        "marginal": MARGINAL_WEIGHT * marginal,
        "per class": MARGINAL_WEIGHT * pseudo_label_weight(done) * per_class / source.logits.shape[1],
    }


def one_kernel(source: Side, labels: Tensor, target: Side, done: float) -> dict[str, Tensor]:
    """Deep domain confusion (Tzeng and others): one Gaussian, on the fully connected layer."""
    return {"marginal": MARGINAL_WEIGHT * mmd(source.features, target.features, single_kernel)}


def five_kernels(source: Side, labels: Tensor, target: Side, done: float) -> dict[str, Tensor]:
    """`discrepancy` without its per-class terms."""
    return {"marginal": MARGINAL_WEIGHT * mmd(source.features, target.features)}


def three_layers(source: Side, labels: Tensor, target: Side, done: float) -> dict[str, Tensor]:
    """The deep adaptation network (Long and others, 2015): MK-MMD on each of the last three layers."""
    layers = [mmd(ours, theirs) for ours, theirs in zip(source, target, strict=True)]
    return {"marginal": MARGINAL_WEIGHT * torch.stack(layers).mean()}


def product_kernel(source: Side, labels: Tensor, target: Side, done: float) -> dict[str, Tensor]:
    """The joint adaptation network (Long and others, 2017): k(features) x k(probabilities)."""
    features = multi_kernel(torch.cat([source.features, target.features]))
    probabilities = single_kernel(torch.cat([source.logits, target.logits]).softmax(1))
    return {"joint": MARGINAL_WEIGHT * mmd_of_gram(features * probabilities, len(labels))}


adapt = Alignment("jmmd", "The model, tuned with marginal and per-class MMD on pseudo-labels.", discrepancy)
ddc = Alignment("ddc", "The model, tuned with MMD of one kernel.", one_kernel)
marginal = Alignment("mmd", "The model, tuned with marginal MMD alone.", five_kernels)
dan = Alignment("dan", "The model, tuned with MK-MMD on three layers.", three_layers)
jan = Alignment("jan", "The model, tuned with MMD of features and probabilities together.", product_kernel)
