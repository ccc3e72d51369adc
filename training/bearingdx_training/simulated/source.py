"""Simulated faults over the healthy uploads, as a source domain that any method can align with real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from bearingdx.core.adaptation import AdaptationRequest, OnProgress, Speed
from bearingdx.core.bundle import PART_CLASSES, Calibration, Description
from bearingdx.core.recording import Recording, Signal
from bearingdx.core.windows import side_by_side
from bearingdx.signal.speed import SAME_SPEED, same_speed
from bearingdx_training import runtime
from bearingdx_training.adaptation.proposal import Trial
from bearingdx_training.adaptation.pseudo_labels import REJECTED
from bearingdx_training.adaptation.source import SourceDomain
from bearingdx_training.adaptation.task import Task
from bearingdx_training.adaptation.uploads import Uploads, gather
from bearingdx_training.augment.augmentation import EVERYDAY
from bearingdx_training.augment.retiming import median_rpm
from bearingdx_training.data.grouping import means_by
from bearingdx_training.loop import Curves, Tick, within
from bearingdx_training.model import Model
from bearingdx_training.networks import name_of
from bearingdx_training.networks.base import Network
from bearingdx_training.networks.front_ends import BAND_SHARE
from bearingdx_training.networks.simulated import EnvelopeSpectrum
from bearingdx_training.novelty.detector import Detector
from bearingdx_training.observation import Bank, log_spectra_of, observe
from bearingdx_training.simulated import detector
from bearingdx_training.simulated.detector import ChangeDetector, Clusters, shapes_db
from bearingdx_training.simulated.faults import SimulatedWindows
from bearingdx_training.simulated.screening import Screening, screen
from bearingdx_training.train import AGREEMENT, everyday_windows, rpm_ranges, supervise

_HARMONICS = 4.3
"""The envelope spectrum holds four harmonics of the inner race's line, with a sideband."""
_WINDOWS_AN_UPLOAD = 32
_UPLOADS_A_SPEED = 64
_SURE = 0.65


@dataclass
class SimulatedFaults(SourceDomain):
    """Its model is the network as trained on `simulated`, with `losses`."""

    kind = "simulated"

    screening: Screening = field(kw_only=True)
    simulated: SimulatedWindows = field(kw_only=True)
    losses: Curves = field(kw_only=True)

    def fit_baseline(self, tick: Tick) -> Trial:
        summary = "Trained on simulated faults, laid over the healthy uploads."
        return Trial("simulated", summary, self.model.network, self.losses)

    def windows(self, *, at_target: bool) -> SimulatedWindows:
        return self.simulated

    def pseudo_label(self, network: Network, uploads: Uploads) -> Tensor:
        """By the user's label, the screening or the evidence; else by the network, if it is sure."""
        screened, classes = self.screening.uploads, self.model.description.labels
        logits = observe(network, uploads.windows).logits + detector.CHANGED_LOG_ODDS
        probabilities = means_by(logits.softmax(1), uploads.recording_index)
        labels = torch.full((len(screened),), REJECTED)
        for index, each in enumerate(screened):
            known = "normal" if each.healthy else each.label or (each.evidence and each.evidence.part)
            if known in classes:
                labels[index] = classes.index(known)
            elif not each.label and probabilities[index, 1:].max() >= _SURE:
                labels[index] = probabilities[index].argmax()
        return labels

    def calibrate(self, network: Network, seen: Bank, *, at_target: bool) -> Detector:
        faults = [
            Clusters.fit(shapes_db(seen.log_spectra[seen.labels == label]).split(1), label)
            for label in seen.labels[seen.labels > 0].unique().tolist()
        ]
        return ChangeDetector([*self._healthy_clusters(), *faults])

    def _healthy_clusters(self) -> Iterator[Clusters]:
        """Over a range of speeds, the nearest uploads stand in at each: resonances stay where they are."""
        healthy, framing = self.screening.healthy, self.screening.framing
        if framing.reference_rpm is None:
            yield Clusters.fit([self._shapes(each.signal) for each in healthy], 0)
            return
        speeds = [each.rpm for each in healthy]
        steps = np.arange(np.log(min(speeds)), np.log(max(speeds) * (1 + SAME_SPEED)), SAME_SPEED / 2)
        for rpm in sorted({*np.exp(steps).tolist(), *speeds[:_UPLOADS_A_SPEED]}):
            nearest = min(speeds, key=lambda each: abs(np.log(each / rpm)))
            alike = [each for each in healthy if same_speed(each.rpm, nearest)][:_UPLOADS_A_SPEED]
            points = _WINDOWS_AN_UPLOAD * framing.window // len(alike) + framing.window
            shapes = [self._shapes(framing.slowed(each.recorded[:points], rpm)) for each in alike]
            yield Clusters.fit(shapes, 0, 0 if same_speed(rpm, nearest) else detector.WIDEST_DB)

    def _shapes(self, signal: Signal) -> Tensor:
        windows = torch.from_numpy(side_by_side(signal, self.screening.framing.window))
        return shapes_db(log_spectra_of(windows[:: 1 + len(windows) // _WINDOWS_AN_UPLOAD]))


def simulated_task(uploads: Sequence[Recording], request: AdaptationRequest, on_progress: OnProgress) -> Task:
    """Screen the uploads, and train a network on faults simulated over the healthy ones.

    `uploads` are at their own rate and level. Where the request has no rpm, theirs serves.
    """
    assert request.bearing
    on_progress(0.0, "looking for damage in the uploads")
    device, bearing = runtime.start(request.seed, request.device), request.bearing
    request = request.model_copy(update={"rpm": request.rpm or median_rpm(uploads)})
    screening = screen(uploads, request)
    framing, healthy = screening.framing, screening.healthy

    on_progress(0.1, "simulating faults")
    simulated = SimulatedWindows(healthy, bearing, framing, request.seed, device)
    shaft_hz = max(each.rpm / each.slowing for each in healthy) / 60
    top_frequency = _HARMONICS * simulated.top_order * shaft_hz / framing.sample_rate_hz
    network = EnvelopeSpectrum(len(PART_CLASSES), framing.window, top_frequency).to(device)
    tick = within(lambda done: on_progress(done, "training"), 0.15, 0.6)
    losses = supervise(network, simulated, network.recipe, tick)

    ranges = rpm_ranges(rpm for each in healthy for rpm in (each.rpm, each.found_rpm))
    description = Description(
        network=name_of(network),
        sample_rate_hz=framing.sample_rate_hz,
        window=framing.window,
        reference_rpm=framing.reference_rpm,
        classes=PART_CLASSES,
        calibration=Calibration(
            window_novelty=1,  # Both are set once the network is final.
            recording_novelty=1,
            agreement=AGREEMENT,
            band_hz=BAND_SHARE * framing.sample_rate_hz / 2,
            rpm_ranges=((ranges[0][0], ranges[-1][1]),),
        ),
        seed=request.seed,
        bearing=bearing,
        usual_families=screening.usual_families,
    )
    model = Model(description, network, Bank.of(network, everyday_windows(simulated, EVERYDAY)))
    speed = Speed(rpm=request.rpm, ratio=None, origin="given")
    source = SimulatedFaults(model, speed, screening=screening, simulated=simulated, losses=losses)
    recordings = [
        Recording(each.signal, rpm=each.rpm, label=each.label if each.label in description.labels else None)
        for each in screening.uploads
    ]
    return Task(source, gather(recordings, description), request, screening.notes)
