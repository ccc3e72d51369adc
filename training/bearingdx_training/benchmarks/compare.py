"""Methods and networks side by side on a user's own labelled recordings, by the papers' suites' protocol."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from bearingdx.core.adaptation import MIN_UPLOAD_WINDOWS, OnProgress
from bearingdx.core.errors import InvalidInput
from bearingdx.readers.manifest import ManifestRow, read_manifest
from bearingdx_training.benchmarks import runner
from bearingdx_training.benchmarks.papers import report
from bearingdx_training.benchmarks.papers.experiments import Entry, Experiment, stages
from bearingdx_training.benchmarks.papers.protocols import PaperTransfer
from bearingdx_training.benchmarks.rigs import Rig, recordings_at
from bearingdx_training.evaluation.page import Section
from bearingdx_training.methods import method_named
from bearingdx_training.train import TrainingOptions, prepare

_ERRORS = {
    "false_alarms": ("False alarms", "The per cent of healthy windows that were called a fault."),
    "missed_faults": ("Missed faults", "The per cent of faulty windows that were called healthy."),
}


@dataclass(frozen=True)
class Comparison:
    manifest: Path
    methods: Sequence[str]
    networks: Sequence[TrainingOptions]
    sources: Sequence[str]
    """Conditions to train on. With none, each of the manifest's in turn."""
    targets: Sequence[str]
    seeds: int

    def run(self, out: Path, resume: bool, processes: int | None, on_progress: OnProgress) -> str:
        """Write `results.csv`, `summary.md` and `report.html`, and give the summary.

        Earlier runs are kept only on request, as the code of a method under study changes between calls.
        """
        for name in self.methods:
            method_named(name)
        rows, options = read_manifest(self.manifest), self.networks[0]
        experiments = self._experiments(rows)
        cache = f"cache-{_fingerprint(rows, experiments[0].transfer.rig.sample_rate_hz, options.window)}"
        setting = runner.Setting(self.manifest.parent, out, device=options.device, subfolder=cache)
        if not resume and setting.cache.exists():
            shutil.rmtree(setting.cache)
        suite = runner.Suite(lambda _: stages(experiments), partial(self._summarise, experiments))
        return runner.run(suite, setting, processes, on_progress)

    def _experiments(self, rows: Sequence[ManifestRow]) -> list[Experiment]:
        pairs, experiments = self._pairs(rows), []
        conditions = tuple(dict.fromkeys(each for pair in pairs for each in pair))
        for options in self.networks:
            framing = prepare([row for row in rows if row.condition in conditions], options).framing
            rig = Rig(
                self.manifest.stem, self.manifest.name, framing.sample_rate_hz, framing.window, conditions
            )
            tasks = [_checked(PaperTransfer(rig, *pair), self.manifest.parent) for pair in pairs]
            prefix = f"{options.network}, " if len(self.networks) > 1 else ""
            for seed, task, method in product(range(self.seeds), tasks, (None, *self.methods)):
                entry = Entry(prefix + (method or "no adaptation"), options.network, method)
                experiments.append(Experiment(entry, task, seed, illustrated=task == tasks[0] and not seed))
        return experiments

    def _pairs(self, rows: Sequence[ManifestRow]) -> list[tuple[str, str]]:
        """Each task's source and target."""
        if chosen := [*self.sources, *self.targets]:
            read_manifest(self.manifest, chosen)  # Refuses a condition that it lacks.
        known = [row.condition for row in rows if row.condition]
        sources, targets = (dict.fromkeys(each or known) for each in (self.sources, self.targets))
        if pairs := [(source, target) for source, target in product(sources, targets) if source != target]:
            return pairs
        raise InvalidInput(
            "A comparison trains on one condition and adapts to another, so it needs two. "
            "Name each recording's speed or load in the manifest's `condition` column"
            + (", and choose a --target that is not the --source." if chosen else "."),
            field="condition",
        )

    def _summarise(
        self, experiments: Sequence[Experiment], results: pd.DataFrame, setting: runner.Setting
    ) -> str:
        by_task = partial(
            report.by_method, results, [*dict.fromkeys(each.entry for each in experiments)], "task"
        )
        seeds = (
            f"The mean of {self.seeds} seeds."
            if self.seeds > 1
            else "One seed; give --seeds 3 to trust a small gap."
        )
        sections = [
            report.accuracy("Accuracy", f"Balanced accuracy per window, in per cent. {seeds}", by_task())
        ]
        sections += [
            Section(*words, by_task(score=score))
            for score, words in _ERRORS.items()
            if results[score].count()
        ]
        if self.seeds > 1:
            sections.append(report.seeds(results, "method"))
        introduction = (
            f"Each task trains a network ({', '.join(each.network for each in self.networks)}) on one "
            "condition. Each method adapts it to the other's first 70%, without labels, and is scored on the "
            "last 30%. A `split` in the manifest takes the place of those parts. No gate is applied."
        )
        return report.write("Comparison of methods", introduction, sections, experiments, setting)


def _checked(task: PaperTransfer, folder: Path) -> PaperTransfer:
    """Refuse a task that cannot run, before anything is trained."""
    source, target = (recordings_at(folder, task.rig, each) for each in (task.source, task.target))
    trained = {each.label for each in source.training}
    windows = sum(len(each.signal) // task.rig.window for each in target.training)
    if len(trained) < 2:
        problem = "the source has fewer than two classes to train on"
    elif missing := {*source.labels, *target.labels} - trained:
        problem = f"the source has no training recording of {', '.join(sorted(missing))}"
    elif not target.held_out:
        problem = "the target has no part to score: no row has split test, or a last 30% of a window or more"
    elif windows < MIN_UPLOAD_WINDOWS:
        problem = f"the target has {windows} windows to adapt to, and a method needs {MIN_UPLOAD_WINDOWS}"
    else:
        return task
    remedy = "Add recordings, or choose other tasks with --source and --target."
    raise InvalidInput(f"The task {task} cannot run, as {problem}. {remedy}", field="manifest")


def _fingerprint(rows: Sequence[ManifestRow], *options: object) -> str:
    """It changes with the recordings and their framing, so that a resumed run never mixes in others."""
    files = [(row.path.stat().st_size, row.path.stat().st_mtime_ns) for row in rows if row.path.exists()]
    return hashlib.sha256(repr((rows, files, options)).encode()).hexdigest()[:12]
