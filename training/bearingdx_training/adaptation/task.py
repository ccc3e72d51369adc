"""Everything that a method may know about one adaptation. A target's true labels are not part of it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor

from bearingdx.core.adaptation import AdaptationRequest, Speed, check_adaptable
from bearingdx.core.recording import Recording
from bearingdx.signal.speed_ratio import Match, autocorrelation, find_ratio
from bearingdx_training.adaptation.gate import Validator
from bearingdx_training.adaptation.proposal import Trial
from bearingdx_training.adaptation.source import EmbeddingBank, Recordings, SourceDomain
from bearingdx_training.adaptation.spectra import check_same_machine, mislabelled, noise_level
from bearingdx_training.adaptation.uploads import UNLABELLED, Uploads, band_envelopes, gather
from bearingdx_training.augment.retiming import median_rpm
from bearingdx_training.loop import Tick, silent
from bearingdx_training.model import Model
from bearingdx_training.observation import in_chunks

_MOST_MATCHED, _MATCHED_POINTS = 200, 2**17
"""The speed search reads this many source recordings at most, and this much of each."""


@dataclass
class Task:
    """The baseline, the pseudo-labels and the validator are each made once, when first asked for."""

    source: SourceDomain
    uploads: Uploads | None
    request: AdaptationRequest
    notes: tuple[str, ...] = ()
    """For the report: what had to be assumed or set aside."""
    _baseline: Trial | None = field(default=None, init=False)

    @property
    def model(self) -> Model:
        return self.source.model

    def baseline(self, tick: Tick = silent) -> Trial:
        self._baseline = self._baseline or self.source.fit_baseline(tick)
        return self._baseline

    @cached_property
    def pseudo_labels(self) -> Tensor:
        """Each upload's class, or REJECTED: (uploads,)."""
        if self.uploads is None:
            return torch.empty(0, dtype=torch.long)
        return self.source.pseudo_label(self.baseline().network, self.uploads)

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.source, self.uploads, self.pseudo_labels)

    @property
    def seen_classes(self) -> list[int]:
        """Those that the uploads show."""
        return sorted({each for each in self.pseudo_labels.tolist() if each >= 0})


def task_for(
    model: Model,
    source: Sequence[Recording],
    recordings: Sequence[Recording],
    request: AdaptationRequest,
    serving_ratio: float | None = None,
    *,
    same_machine: bool = False,
) -> Task:
    """Refuses too few uploads, and with `same_machine`, another machine's.

    With no `source` recordings, the model's embedding bank stands in. Where the request has no rpm, the
    uploads' own serves. `serving_ratio` is the serving version's speed over the source's.
    """
    request = request.model_copy(update={"rpm": request.rpm or median_rpm(recordings)})
    uploads, noise, notes = gather(recordings, model.description) if recordings else None, 0.0, []
    if uploads and same_machine:
        check_same_machine(model, uploads)
    check_adaptable(request, model.description, len(uploads.windows) if uploads else 0, bool(source))
    if uploads:
        wrong, noise = mislabelled(uploads, model), noise_level(uploads, model.bank)
        uploads = replace(uploads, labels=torch.where(wrong, UNLABELLED, uploads.labels))
        if wrong.any():
            notes.append(
                f"The label was ignored on {int(wrong.sum())} of the uploads, which have another fault's "
                "spectrum. Check their labels."
            )
    middles = [math.sqrt(low * high) for low, high in model.description.calibration.rpm_ranges]
    source_rpm = median_rpm(source) or (statistics.median(middles) if middles else None)
    match = _match_speed(source, uploads) if source and uploads else None
    speed = _speed(request.rpm, source_rpm, match, serving_ratio)
    if speed.origin == "unknown":
        remedy = "Train the model with an rpm in its manifest" if request.rpm else "Give the condition an rpm"
        notes.append(f"The uploads do not show the speed, so it was taken to be the source's. {remedy}.")
    if not source:
        return Task(EmbeddingBank(model, speed, noise), uploads, request, tuple(notes))
    domain = Recordings(model, speed, noise, match, recordings=source, seed=request.seed)
    return Task(domain, uploads, request, tuple(notes))


def _speed(
    rpm: float | None, source_rpm: float | None, match: Match | None, serving_ratio: float | None
) -> Speed:
    if rpm and source_rpm:
        return Speed(rpm=rpm, ratio=rpm / source_rpm, origin="given")
    if (ratio := match.ratio if match else serving_ratio) is None:
        return Speed(rpm=rpm, ratio=None, origin="unknown")
    rpm = rpm or (source_rpm and round(ratio * source_rpm))
    return Speed(rpm=rpm, ratio=ratio, origin="searched" if match else "inherited")


def _match_speed(source: Sequence[Recording], uploads: Uploads) -> Match | None:
    """What the impacts in the uploads say of their speed over the source's."""

    def periods(signals: Tensor) -> Tensor:
        return torch.from_numpy(autocorrelation(band_envelopes(signals)))

    rpm, sources = median_rpm(source), []
    for each in source[:: len(source) // _MOST_MATCHED + 1]:
        own = periods(torch.tensor(each.signal[None, :_MATCHED_POINTS]))[0].numpy()
        sources.append((own, rpm / each.rpm if rpm and each.rpm else 1.0))
    return find_ratio(sources, uploads.means(in_chunks(periods, uploads.windows), uploads.clusters).numpy())
