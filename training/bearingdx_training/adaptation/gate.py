"""Whether a network may serve, judged without the target's labels by one table of scorers."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from bearingdx.core.adaptation import Gate
from bearingdx_training.adaptation.proposal import Proposal
from bearingdx_training.adaptation.source import SourceDomain
from bearingdx_training.adaptation.uploads import Uploads
from bearingdx_training.augment.augmentation import EVERYDAY, over_background
from bearingdx_training.data.pool import Batch
from bearingdx_training.networks.base import Network
from bearingdx_training.observation import Bank, classify, observe, recalls
from bearingdx_training.train import everyday_windows


class Scorer(NamedTuple):
    windows: str
    """Which of the validator's sets it reads."""
    score: Callable[[Tensor, Tensor], Tensor]
    """From the classes given and those expected to a share, where higher is better."""
    tolerance: float
    """A fall of more than this is an objection."""
    subject: str


def _balanced(given: Tensor, expected: Tensor) -> Tensor:
    return recalls(given, expected).mean()


def _worst(given: Tensor, expected: Tensor) -> Tensor:
    return recalls(given, expected).min()


def _matched(given: Tensor, expected: Tensor) -> Tensor:
    return (given == expected).float().mean()


# The tolerances are set by judgement. Sound networks differ by a point or two on what they were trained for,
# and by up to ten on faults over a background. One that has lost a class falls by far more than thirty.
SCORERS = {
    "source_recall": Scorer("source", _balanced, 0.03, "Recall on the source"),
    "weakest_class": Scorer("source", _worst, 0.3, "Recall of the worst class"),
    "labels_matched": Scorer("labelled", _balanced, 0.03, "Agreement with the uploads' labels"),
    "faults_heard": Scorer("mixed", _matched, 0.1, "Recall of faults laid over the healthy uploads"),
    "agreement": Scorer("uploads", _matched, 0.03, "Agreement with the uploads' pseudo-labels"),
}

_LEAST_AGREEMENT = 0.9
"""It falls below this if one class of nine or fewer is misread."""


def objections(new: dict[str, float], old: dict[str, float]) -> tuple[str, ...]:
    """Each score that fell by more than its tolerance, in words."""
    return tuple(
        f"{SCORERS[name].subject} fell from {before:.0%} to {new[name]:.0%}."
        for name, before in old.items()
        if new[name] < before - SCORERS[name].tolerance
    )


class Validator:
    """Puts every network through the same windows, once."""

    def __init__(self, source: SourceDomain, uploads: Uploads | None, pseudo_labels: Tensor) -> None:
        self._source, self._uploads, self._sets = source, uploads, {}
        self._seen = pseudo_labels[pseudo_labels >= 0].unique().tolist()
        self._scores: dict[Network, dict[str, float]] = {}
        if windows := source.windows(at_target=source.far):
            self._sets["source"] = everyday_windows(windows, replace(EVERYDAY, white_noise=source.noise))
        if uploads is None:
            return
        for name, labels in (("uploads", pseudo_labels), ("labelled", uploads.labels)):
            if (labels >= 0).any():
                self._sets[name] = uploads.labelled(uploads.windows, labels)
        # Where the uploads lack faults, a network can learn that whatever is like them is healthy.
        healthy = source.model.healthy
        if windows and healthy in self._seen and len(self._seen) < source.model.network.classes:
            inputs, labels = self._sets["source"]
            faults, pool = ~source.model.is_healthy(labels), uploads.pool(pseudo_labels, inputs.device)
            background = pool.draw(int(faults.sum()), torch.tensor(healthy)).inputs
            self._sets["mixed"] = Batch(over_background(inputs[faults], background), labels[faults])

    def scores(self, network: Network, bank: Bank | None = None) -> dict[str, float]:
        """By each scorer that has windows to read. `bank` is the network's own, if not the model's."""
        if network not in self._scores:
            classes = {
                name: (observe(network, inputs).logits.argmax(1), labels.cpu())
                for name, (inputs, labels) in self._sets.items()
            }
            if "source" not in classes:
                bank = bank or self._source.model.bank
                classes["source"] = classify(network, bank.embeddings).logits.argmax(1), bank.labels
            self._scores[network] = {
                name: round(float(each.score(*classes[each.windows])), 4)
                for name, each in SCORERS.items()
                if each.windows in classes
            }
        return self._scores[network]

    def judge(self, proposal: Proposal, serving: dict[str, float]) -> Gate:
        """`serving` holds the scores of what is serving, and is empty where nothing comparable is."""
        scores, source = self.scores(proposal.picked.network), self._source
        reasons = list(objections(scores, serving))
        rpm, ratio = source.speed.rpm, source.speed.ratio
        if source.match and rpm and ratio and source.match.refutes(ratio):
            reasons.append(
                f"The impacts in the uploads fit about {rpm / ratio * source.match.ratio:.0f} rpm, not "
                f"{rpm:.0f}. Check that the rpm is that of the bearing's own shaft."
            )
        if self._uploads and (unmet := self._unmet_assumption(proposal, scores, serving)):
            reasons.append(unmet)
        return Gate(passed=not reasons, reasons=(*reasons, *source.remedies()) if reasons else ())

    def _unmet_assumption(
        self, proposal: Proposal, scores: dict[str, float], serving: dict[str, float]
    ) -> str | None:
        """A method can score no worse than what is serving, and still have had no chance to work."""
        seen, classes = len(self._seen), proposal.picked.network.classes
        agreement = scores.get("agreement", 0)
        if proposal.from_baseline and self._source.follows_speed:
            return None
        if not seen:
            return (
                "No upload resembles a class that the model knows, so there was nothing to learn from. Label "
                "the uploads whose state is known, or train a model on this machine."
            )
        # At another speed one fault has another's impact rate, so a network can be consistent and wrong.
        if self._source.far and agreement < _LEAST_AGREEMENT:
            return (
                f"At this speed, the new version gives only {agreement:.0%} of the uploads their likeliest "
                "class. Use the method auto."
            )
        gained = agreement >= serving.get("agreement", 0) + SCORERS["agreement"].tolerance
        if not proposal.from_baseline and seen <= classes / 2 and not gained:
            return (
                f"The uploads seem to hold {seen} of {classes} classes, but this method assumes that they "
                "hold all. The new version is no better on those, and may be worse on the others. Use the "
                "method auto."
            )
        return None
