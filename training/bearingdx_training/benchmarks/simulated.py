"""The suite `simulated`: a classifier from a machine's healthy uploads and its bearing's orders alone.

Every answer comes from the exported bundle, through `diagnose`. Labels only score.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from bearingdx.core.adaptation import AdaptationRequest
from bearingdx.core.bearing import Bearing
from bearingdx.core.recording import Recording
from bearingdx.diagnosis.classifier import Classifier
from bearingdx.diagnosis.verdict import diagnose
from bearingdx.readers.source import split
from bearingdx_training.adapt import train_on_simulated_faults
from bearingdx_training.benchmarks.evidence import EIGHT_BALLS
from bearingdx_training.benchmarks.records import Record, records, run_to_failure
from bearingdx_training.benchmarks.runner import Row, Run, Setting, Suite, markdown

_BEARINGS: dict[str, Bearing] = {
    "hit_sm": "6205",
    "cwru": "6205",
    "ims": "ZA-2115",
    "adi": EIGHT_BALLS,
    "uestc": "UER204",
    "gearbox": "6205",
}
_TARGETED = {
    "hit_sm": ("900rpm", "600rpm", "1200rpm"),
    "cwru": ("0hp", "1hp", "2hp", "3hp"),
    "ims": ("",),
    "adi": ("1800rpm", "600rpm", "3000rpm"),
}


@dataclass(frozen=True)
class Trial:
    rig: str
    conditions: tuple[str, ...]
    """Those that are uploaded. With several, all of the rig's are scored."""
    with_faults: bool = False
    window: int | None = None

    @property
    def title(self) -> str:
        return self.rig + ", speed range" * (len(self.conditions) > 1) + ", 900 points" * bool(self.window)


def plan(setting: Setting) -> list[list[Run]]:
    trials = [
        Trial(rig, (condition,), with_faults)
        for rig, conditions in _TARGETED.items()
        for condition in (conditions[:1] if setting.quick else conditions)
        for with_faults in (False, True)
    ]
    others = [
        Trial("uestc", ("800rpm",)),
        Trial("uestc", ("1400rpm",)),
        Trial("gearbox", ("",)),
        Trial("hit_sm", _TARGETED["hit_sm"]),
        Trial("uestc", ("800rpm", "1400rpm")),
        Trial("cwru", ("1hp",), window=900),
        Trial("hit_sm", ("900rpm",), window=900),
    ]
    seeded = [(each, seed) for seed in range(1 if setting.quick else 3) for each in trials]
    seeded += [] if setting.quick else [(each, 0) for each in others]
    return [[Run(f"{each} {seed}", partial(measure, each, seed)) for each, seed in seeded]]


def measure(trial: Trial, seed: int, setting: Setting) -> list[Row]:
    known = _ims(setting.data) if trial.rig == "ims" else records(setting.data, trial.rig)
    pieces = [
        (each, *split(each.recording, each.split, 1))
        for each in known
        if each.condition in trial.conditions or len(trial.conditions) > 1
    ]
    uploads = [
        replace(piece, label=None)
        for each, early, _ in pieces
        for piece in early
        if each.condition in trial.conditions
        and (_kind(each) == "healthy" or (trial.with_faults and each.part != "none"))
    ]
    bearing = _BEARINGS[trial.rig]
    request = AdaptationRequest(seed=seed, device=setting.device, bearing=bearing, window=trial.window)
    with tempfile.TemporaryDirectory() as folder:
        report = train_on_simulated_faults(uploads, request, Path(folder), lambda done, stage: None)
        classifier = Classifier(Path(folder), "simulated")
    about = {
        "task": trial.title,
        "condition": " ".join(trial.conditions),
        "uploads": "with faults" if trial.with_faults else "healthy",
        "seed": seed,
        "picked": report.picked,
    }
    rows = []
    for record, _, late in pieces:
        scored = [("held out", each) for each in late]
        if not trial.with_faults:  # A recording of which nothing was uploaded is also scored whole.
            scored += [
                ("whole", each) for each in (late if _kind(record) == "healthy" else [record.recording])
            ]
        rows += [about | {"piece": piece} | _score(classifier, record, each) for piece, each in scored]
    return rows


def _score(classifier: Classifier, record: Record, recording: Recording) -> Row:
    model = classifier.description
    given = classifier.run(model.framing.cut(recording)).probabilities.argmax(1)
    answer = diagnose(classifier, recording, model.bearing)
    # With no speed there is no evidence. A version for a range of speeds cannot do without it.
    alone = answer if model.reference_rpm else diagnose(classifier, replace(recording, rpm=None))
    return {
        "recording": record.name,
        "part": record.part,
        "kind": _kind(record),
        "windows_right": 100 * float((given == model.parts.index(record.part)).mean()),
        "status": answer.status,
        "right": answer.status in ("healthy", "fault") and answer.part == record.part,
        "named": answer.part is not None,
        "basis": answer.basis,
        "status_without_evidence": alone.status,
    }


def _kind(record: Record) -> str:
    """`race` is damage that classical methods can diagnose; `trouble`, a faulty machine's sound bearing."""
    if record.part == "none":
        return "trouble" if record.trouble else "healthy"
    return "race" if record.part in ("inner", "outer") and record.grade in ("Y", "") else "other"


def _ims(data: Path) -> Iterator[Record]:
    """Bearing 1 is sound until hour 80, and damaged from hour 95 until the machine stops."""
    for number, (hours, (first, *_)) in enumerate(run_to_failure(data)):
        if hours < 80:
            yield Record(f"{hours:.1f} h", first, "none", split="train" if hours <= 40 else "test")
        elif hours > 95:
            yield Record(f"{hours:.1f} h", first, "outer", split="train" if number % 2 else "test")


def summarise(results: pd.DataFrame, setting: Setting) -> str:
    groups = results.groupby(["task", "uploads", "piece"], sort=False)
    table = pd.DataFrame({key: _figures(rows) for key, rows in groups}).T
    return (
        "Windows: balanced accuracy in per cent, as the mean over conditions and seeds. "
        "Recordings are counted once for each seed.\n\n"
        + markdown(table.rename_axis(["task", "uploads", "scored on"]), 1)
    )


def _figures(rows: pd.DataFrame) -> dict[str, object]:
    def windows(*kinds: str) -> "pd.Series[float]":
        chosen = rows[rows["kind"].isin(kinds)]
        by_part = chosen.groupby(["condition", "seed", "part"])["windows_right"].mean()
        return by_part.groupby(["condition", "seed"]).mean()

    def count(flags: "pd.Series[bool]") -> str:
        return f"{flags.sum()} of {len(flags)}"

    sound, damaged = rows[rows["part"] == "none"], rows[rows["part"] != "none"]
    return {
        "windows: healthy and races": windows("healthy", "race").mean(),
        "worst": windows("healthy", "race").min(),
        "races": windows("race").mean(),
        "all parts": windows("healthy", "race", "other").mean(),
        "healthy right": count(rows.loc[rows["kind"] == "healthy", "right"]),
        "races right": count(rows.loc[rows["kind"] == "race", "right"]),
        "wrong part": count((damaged["status"] == "fault") & damaged["named"] & ~damaged["right"]),
        "damaged, healthy": count(damaged["status"] == "healthy"),
        "without evidence": count(damaged["status_without_evidence"] == "healthy"),
        "sound, fault": count(sound["status"] == "fault"),
    }


SUITE = Suite(plan, summarise)
