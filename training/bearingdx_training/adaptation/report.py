"""The account of an adaptation that its user reads."""

import torch

from bearingdx.core.adaptation import Candidate, Discrepancy, FeaturePoint, Gate, Report
from bearingdx_training.adaptation.proposal import Proposal, Trial
from bearingdx_training.adaptation.task import Task
from bearingdx_training.adaptation.uploads import UNLABELLED
from bearingdx_training.data.pool import Batch
from bearingdx_training.losses import jmmd
from bearingdx_training.networks import name_of
from bearingdx_training.networks.base import Network
from bearingdx_training.observation import Bank, classify, observe

_COMPARED = 512
_DRAWN = 120


def write_report(task: Task, proposal: Proposal, serving: dict[str, float], gate: Gate, bank: Bank) -> Report:
    """`serving` holds the scores of what was serving, and `bank` the source as the picked network sees it."""
    labels, uploads, picked = task.model.description.labels, task.uploads, proposal.picked
    by_window = task.pseudo_labels[uploads.recording_index] if uploads else task.pseudo_labels
    mix = torch.bincount(by_window[by_window >= 0], minlength=len(labels)) / max(1, len(by_window))
    before: list[FeaturePoint] = []
    discrepancy, after = None, before
    if uploads and mix.any():
        windows, classes = uploads.labelled(uploads.windows, task.pseudo_labels)
        rows = torch.randperm(len(classes))[:_COMPARED]
        target = Batch(windows[rows], classes[rows])
        gap_before, before = _compare(task.model.network, task.model.bank, target, labels)
        gap_after, after = _compare(picked.network, bank, target, labels)
        discrepancy = Discrepancy(before=gap_before, after=gap_after)
    candidates = [_candidate(task, each) for each in (*proposal.others, picked)]
    if serving:
        summary = "What answered for this condition before the job."
        candidates.insert(0, Candidate(name="serving", summary=summary, checks=serving, losses={}))
    notes = list(task.notes)
    if (by_window < 0).any():
        notes.append(
            "Some uploads are unlike any class and were left out, so signals like them will be `uncertain`. "
            "Upload them with a label if their state is known."
        )
    if type(picked.network) is not type(task.model.network):
        name = name_of(picked.network)
        notes.append(f"This version uses the {name} network, as the model's own gains little from re-timing.")
    return Report(
        method=task.request.method,
        network=name_of(picked.network),
        source=task.source.kind,
        speed=task.source.speed,
        uploads=len(uploads.labels) if uploads else 0,
        labelled_uploads=int((uploads.labels != UNLABELLED).sum()) if uploads else 0,
        noise_level=task.source.noise if uploads else None,
        candidates=tuple(candidates),
        picked=picked.name,
        reason=proposal.reason,
        gate=gate,
        class_mix={label: round(float(share), 4) for label, share in zip(labels, mix, strict=True) if share},
        unrecognised_share=round(float((by_window < 0).sum()) / max(1, len(by_window)), 4),
        unseen_classes=tuple(label for label, share in zip(labels, mix, strict=True) if not share),
        discrepancy=discrepancy,
        features_before=tuple(before),
        features_after=tuple(after),
        notes=tuple(notes),
    )


def _candidate(task: Task, trial: Trial) -> Candidate:
    return Candidate(
        name=trial.name,
        summary=trial.summary,
        checks=task.validator.scores(trial.network),
        objections=trial.objections,
        losses=trial.losses,
    )


def _compare(
    network: Network, bank: Bank, target: Batch, names: tuple[str, ...]
) -> tuple[float, list[FeaturePoint]]:
    """The JMMD between the bank and the pseudo-labelled windows `target`, and a picture of both."""
    bank = bank[torch.randperm(len(bank.labels))]
    ours, theirs = classify(network, bank.embeddings).features, observe(network, target.inputs).features
    shared = torch.isin(bank.labels, target.labels)
    gap = jmmd(ours[shared][:_COMPARED], bank.labels[shared][:_COMPARED], theirs, target.labels)
    both = torch.cat([ours[:_DRAWN], theirs[:_DRAWN]])
    both = both - both.mean(0)
    places = (both @ torch.linalg.svd(both, full_matrices=False).Vh[:2].T).double().round(decimals=3)
    labels = torch.cat([bank.labels[:_DRAWN], target.labels[:_DRAWN]])
    return round(float(gap), 4), [
        FeaturePoint(x=x, y=y, domain="source" if row < _DRAWN else "target", label=names[labels[row]])
        for row, (x, y) in enumerate(places.tolist())
    ]
