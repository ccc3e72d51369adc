"""From a task and a method to a bundle and its report."""

from collections.abc import Callable
from pathlib import Path

import torch

from bearingdx.core.adaptation import OnProgress, Report
from bearingdx.core.bundle import Description
from bearingdx.signal.speed import same_speed
from bearingdx_training.adaptation.proposal import Proposal
from bearingdx_training.adaptation.report import write_report
from bearingdx_training.adaptation.task import Task
from bearingdx_training.adaptation.uploads import LONG
from bearingdx_training.augment.augmentation import EVERYDAY
from bearingdx_training.loop import Tick, within
from bearingdx_training.model import Model, export, round_for_storage
from bearingdx_training.networks import name_of
from bearingdx_training.networks.base import Network
from bearingdx_training.novelty.detector import Detector
from bearingdx_training.observation import Bank
from bearingdx_training.train import everyday_windows, rpm_ranges


def make_version(
    task: Task,
    method: Callable[[Task, Tick], Proposal],
    serving: Model | None,
    result: Path,
    on_progress: OnProgress,
) -> Report:
    """Write the bundle to `result`, whatever the gate says of it.

    The gate compares with `serving` if that has the task's classes and windows.
    """
    proposal = method(task, within(lambda done: on_progress(done, "training"), 0.05, 0.85))
    network = proposal.picked.network
    round_for_storage(network)

    on_progress(0.85, "checking the result")
    before = {}
    if serving and task.model.comparable(serving):
        before = task.validator.scores(serving.network, serving.bank)
    gate = task.validator.judge(proposal, before)

    on_progress(0.92, "exporting")
    at_target = proposal.from_baseline and task.source.follows_speed
    bank, detector = task.source.bank(network, at_target=at_target), _calibrate(task, network, at_target)
    examples = task.uploads.windows[:32] if task.uploads else torch.randn(32, network.window)
    export(Model(_describe(task, network, detector), network, bank), detector, examples, result)
    report = write_report(task, proposal, before, gate, bank)
    on_progress(1.0, "done")
    return report


def _calibrate(task: Task, network: Network, at_target: bool) -> Detector:
    """Uploads that were rejected stay `uncertain`, even where the network would name them."""
    uploads, labels, seen = task.uploads, task.pseudo_labels, task.model.bank[:0]
    if uploads and task.seen_classes:
        seen = Bank.of(network, everyday_windows(uploads.pool(labels, network.device), EVERYDAY))
    detector = task.source.calibrate(network, seen, at_target=at_target)
    if uploads is None:
        return detector
    rejected = ~torch.isin(uploads.groups, uploads.groups[labels >= 0])[uploads.recording_index]
    return detector.rejecting(uploads.log_spectra[rejected]) if rejected.sum() >= LONG else detector


def _describe(task: Task, network: Network, detector: Detector) -> Description:
    old, speed = task.model.description, task.source.speed
    # It claims the condition's speed only where it is known how that speed relates to the source's.
    recordings = task.uploads.recordings if task.uploads else ()
    speeds = [speed.rpm, *(each.rpm for each in recordings)] if speed.ratio else []
    limits = {
        "window_novelty": detector.window_limit,
        "recording_novelty": 1.0,
        "rpm_ranges": rpm_ranges(each for each in speeds if each and same_speed(each, speed.rpm or each))
        or old.calibration.rpm_ranges,
    }
    changes = {
        "network": name_of(network),
        "method": task.request.method,
        "seed": task.request.seed,
        "speed_ratio": speed.ratio,
        "held_back_accuracy": None,
        "calibration": old.calibration.model_copy(update=limits),
    }
    return old.model_copy(update=changes)
