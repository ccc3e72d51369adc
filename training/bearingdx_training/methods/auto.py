"""The default method: re-time the source, pseudo-label the uploads, and align what they hold with JMMD."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from bearingdx_training.adaptation.gate import SCORERS, objections
from bearingdx_training.adaptation.proposal import Proposal, Trial
from bearingdx_training.adaptation.task import Task
from bearingdx_training.augment.augmentation import over_background
from bearingdx_training.loop import Schedule, Tick, fit, within
from bearingdx_training.losses import jmmd
from bearingdx_training.methods.base import training_setup

ALIGNMENT = Schedule(300, 2e-3, batch=48)
PARTIAL_ALIGNMENT = Schedule(200, 5e-4, batch=48)
"""Gentler, as nothing in the uploads holds the classes that they lack in place."""

_RAMP = 0.4
"""The share of the schedule over which JMMD's weight rises from 0."""


def adapt(task: Task, tick: Tick) -> Proposal:
    baseline = task.baseline(within(tick, 0, 0.55))
    propose = partial(Proposal, from_baseline=True)
    if task.uploads is None:
        return propose(baseline, "There are no uploads, so there is nothing to align with.")
    if not task.seen_classes:
        return propose(baseline, "No upload resembles a class that the model knows.")
    before = task.validator.scores(baseline.network)
    misread = min(before["agreement"], before.get("labels_matched", 1)) < 1 - SCORERS["agreement"].tolerance
    if len(task.seen_classes) < baseline.network.classes and not misread:
        reason = "This version already classifies the uploads well, so it was not aligned with them."
        return propose(baseline, reason)
    aligned = align(task, within(tick, 0.55, 1))
    if found := objections(task.validator.scores(aligned.network), before):
        return propose(
            baseline,
            "Aligning with the uploads made the version worse, so that step was undone.",
            (replace(aligned, objections=found),),
        )
    return propose(aligned, "The version was aligned with the uploads, and passed every check.", (baseline,))


def align(task: Task, tick: Tick) -> Trial:
    """The baseline, self-trained on the pseudo-labels, with JMMD over the classes that both sides have."""
    setup = training_setup(task, task.baseline().network, at_target=True)
    target, classes, healthy = setup.target(task.pseudo_labels), setup.network.classes, task.model.healthy
    seen = task.seen_classes
    lacking = len(seen) < classes and task.source.follows_speed
    schedule = PARTIAL_ALIGNMENT if lacking else ALIGNMENT

    def objective(done: float) -> dict[str, Tensor]:
        windows, labels = setup.source.draw(schedule.batch)
        theirs = target.draw(max(8, schedule.batch * len(seen) // classes))
        if lacking and healthy in seen:
            # Without this the network learns that whatever is like the new condition is healthy.
            half = len(windows) // 2
            windows[:half] = over_background(windows[:half], target.draw(half, torch.tensor(healthy)).inputs)
        source, output = setup.together(windows, theirs.inputs)
        terms = {
            "source": setup.label_loss(source, labels),
            "uploads": setup.label_loss(output, theirs.labels),
        }
        shared = torch.isin(labels, theirs.labels)
        if shared.any():
            discrepancy = jmmd(source.features[shared], labels[shared], output.features, theirs.labels)
            terms["jmmd"] = min(1, done / _RAMP) * discrepancy / classes
        return terms

    summary = "Tuned with JMMD on the classes found in the uploads."
    return Trial("aligned", summary, setup.network, fit(setup.network, objective, schedule, tick))
