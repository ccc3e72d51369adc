"""A bundle's scores against true labels, through the graph that is served. They never choose anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray

from bearingdx.core.bundle import GRAPH_FILE, Description, read_description
from bearingdx.core.graph import open_graph
from bearingdx.core.recording import Recording, Signal
from bearingdx_training.data.pool import Batch

_CHUNK = 64
_CONFIDENCE_BINS = 15


@dataclass(frozen=True)
class Scores:
    """Shares are in per cent."""

    model: Description
    probabilities: NDArray[np.float32]
    """(windows, classes)."""
    labels: NDArray[np.int64]

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts of windows: (true class, class given)."""
        classes, given = len(self.model.classes), self.probabilities.argmax(1)
        return np.bincount(self.labels * classes + given, minlength=classes**2).reshape(classes, classes)

    @property
    def recall(self) -> dict[str, float]:
        """For each class that occurs, the share of its windows that were classified correctly."""
        rows = enumerate(zip(self.model.labels, self.confusion, strict=True))
        return {label: 100 * float(row[index] / row.sum()) for index, (label, row) in rows if row.any()}

    @property
    def balanced_accuracy(self) -> float:
        return round(fmean(self.recall.values()), 3)

    @property
    def false_alarms(self) -> float | None:
        truly, said = self._healthy()
        return _share(~said[truly])

    @property
    def missed_faults(self) -> float | None:
        truly, said = self._healthy()
        return _share(said[~truly])

    @property
    def calibration_error(self) -> float:
        return calibration_error(self.probabilities.max(1), self.probabilities.argmax(1) == self.labels)

    def summary(self) -> dict[str, object]:
        """As `scores.json` has them. A share is None where no window could count in it."""
        return {
            "windows": len(self.labels),
            "accuracy": self.balanced_accuracy,
            "false_alarms": self.false_alarms,
            "missed_faults": self.missed_faults,
            "calibration_error": self.calibration_error,
            "recall": {label: round(each, 3) for label, each in self.recall.items()},
        }

    def _healthy(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        healthy = np.array([each.part == "none" for each in self.model.classes])
        return healthy[self.labels], healthy[self.probabilities.argmax(1)]


def calibration_error(confidence: NDArray[np.floating], right: NDArray[np.bool_]) -> float:
    """The expected gap between confidence and accuracy, 0 to 1, over 15 equal bins of confidence."""
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    return round(float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right)), 4)


def _windows(recording: Recording, model: Description) -> Signal:
    """A view of them, a quarter of a window apart: (windows, points)."""
    signal = model.framing.slowed(recording.signal, recording.rpm)
    return np.lib.stride_tricks.sliding_window_view(signal, model.window)[:: model.window // 4]


def scored_windows(recordings: Sequence[Recording], model: Description) -> Batch:
    """The windows that `score` scores, with their classes."""
    pieces = [torch.tensor(_windows(each, model)) for each in recordings]
    labels = torch.tensor([model.class_index(str(each.label)) for each in recordings])
    return Batch(torch.cat(pieces), labels.repeat_interleave(torch.tensor([len(each) for each in pieces])))


def score(bundle: Path, recordings: Sequence[Recording]) -> Scores:
    """Over the windows of labelled recordings at the model's rate."""
    model, session = read_description(bundle), open_graph((bundle / GRAPH_FILE).read_bytes())
    probabilities, labels = [], []
    for each in recordings:
        windows = _windows(each, model)
        labels += [model.class_index(str(each.label))] * len(windows)
        for start in range(0, len(windows), _CHUNK):
            probabilities.append(session.run(None, {"windows": windows[start : start + _CHUNK].copy()})[0])
    return Scores(model, np.concatenate(probabilities), np.array(labels))


def _share(flags: NDArray[np.bool_]) -> float | None:
    return round(100 * float(flags.mean()), 3) if len(flags) else None
