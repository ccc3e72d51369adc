"""The folder through which a worker and its training child talk.

The worker writes the request, the bundles and the recordings, then runs
`python -m bearingdx_training.job FOLDER`. The child prints one `Progress` a line, as JSON. It ends with
status 0 having written `result/` and `report.json`, or with `REFUSED` having written `error.txt`. It also
ends when its standard input closes, so that a killed worker leaves no child behind.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bearingdx.core.frozen import Frozen
from bearingdx.core.recording import Recording
from bearingdx.core.windows import Framing

REFUSED = 3

MAX_RECORDINGS = 4096
"""The most uploads that one adaptation reads. Of more, the caller takes the labelled, then an even spread."""
MAX_SCREENED = 512
"""The same for simulated faults, where each upload is searched for damage and so must stay long."""
POINT_BUDGET = 2**24
"""The most points that one adaptation holds of its uploads, and again of its source: 64 MB each."""


class Progress(Frozen):
    done: float
    stage: str


class _Entry(Frozen):
    sample_rate_hz: float | None
    rpm: float | None
    label: str | None
    unit: str | None


def shortened(recordings: Iterable[Recording], count: int, framing: Framing) -> Iterator[Recording]:
    """Each of `count` recordings as it is, but no longer than its share of the budget lasts."""
    share = max(framing.window, POINT_BUDGET // max(count, 1))
    for each in recordings:
        rate_hz = framing.rate_of(each)
        points = math.ceil(share * rate_hz / framing.sample_rate_hz)
        yield replace(each, signal=each.signal[:points], sample_rate_hz=rate_hz)


def within_budget(recordings: Iterable[Recording], count: int, framing: Framing) -> Iterator[Recording]:
    """The same at the model's rate, one at a time."""
    for each in shortened(recordings, count, framing):
        yield replace(each, signal=framing.resample(each).copy(), sample_rate_hz=framing.sample_rate_hz)


def write_recordings(folder: Path, recordings: Iterable[Recording]) -> None:
    folder.mkdir()
    for number, each in enumerate(recordings):
        np.save(folder / f"{number:06}.npy", each.signal)
        entry = _Entry(sample_rate_hz=each.sample_rate_hz, rpm=each.rpm, label=each.label, unit=each.unit)
        (folder / f"{number:06}.json").write_text(entry.model_dump_json(), "utf-8")


class StoredRecordings(Sequence[Recording]):
    """What `write_recordings` wrote. Each is read from disk when it is asked for."""

    def __init__(self, folder: Path, renamed: Mapping[str, str] | None = None) -> None:
        """`renamed` gives other labels in place of those stored."""
        self._paths, self._renamed = sorted(folder.glob("*.json")), renamed or {}

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: int) -> Recording:  # type: ignore[override]
        path = self._paths[index]
        entry = _Entry.model_validate_json(path.read_bytes())
        label = entry.label and self._renamed.get(entry.label, entry.label)
        signal = np.load(path.with_suffix(".npy"))
        return Recording(signal, entry.sample_rate_hz, entry.rpm, unit=entry.unit, label=label)


class JobFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.request = root / "request.json"
        """An `AdaptationRequest`, as JSON."""
        self.model = root / "model"
        """Absent where the job is to train on simulated faults."""
        self.serving = root / "serving"
        """The active version's bundle. Absent where the model itself is serving."""
        self.source = root / "source"
        self.uploads = root / "uploads"
        """At their own rate and level, which the evidence needs."""
        self.result = root / "result"
        self.report = root / "report.json"
        self.error = root / "error.txt"
